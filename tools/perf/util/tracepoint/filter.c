// SPDX-License-Identifier: GPL-2.0
/*
 * Parses event filters in the kernel's syntax, and knows which comparisons the kernel
 * accepts. libtraceevent's filters are another dialect: they compare without sign,
 * and have no globs.
 */
#include "filter.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <linux/zalloc.h>
#include <perf/cpumap.h>
#include "util/debug.h"

/* The kernel's limits. */
#define MAX_STRING	255
#define MAX_NUMBER	23
/* How much of a filter is shown on each side of a problem. */
#define MAX_CONTEXT	60

const char * const tp_match__spellings[] = {
	[MATCH_ANY] = "||", [MATCH_ALL] = "&&",
	[MATCH_EQ] = "==", [MATCH_NE] = "!=", [MATCH_GLOB] = "~", [MATCH_LE] = "<=",
	[MATCH_LT] = "<", [MATCH_GE] = ">=", [MATCH_GT] = ">", [MATCH_BITS] = "&",
};

int tp_parser__fail(struct tp_parser *p, const char *place, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(p->problem, sizeof(p->problem), fmt, args);
	va_end(args);
	p->place = place;
	return -EINVAL;
}

void tp_parser__report(const struct tp_parser *p)
{
	int before = min_t(size_t, (p->place - p->filter), MAX_CONTEXT);
	const char *cut = p->place - before > p->filter ? "..." : "";
	int caret = strlen(cut) + before, column = 0;
	char line[2 * MAX_CONTEXT + 4];

	scnprintf(line, sizeof(line), "%s%s", cut, p->place - before);
	for (int i = 0; line[i]; i++) {
		if (iscntrl(line[i]))
			line[i] = isspace(line[i]) ? ' ' : '?';
		/* Only the first byte of a character in UTF-8 takes a column. */
		column += i < caret && (line[i] & 0xc0) != 0x80;
	}
	pr_err("%s, can't set filter on %s:%s:\n  %s\n  %*s^\n", p->problem, p->event->system,
	       p->event->name, line, column, "");
}

/* Besides numbers, this passes what perf prints: "A|B", "8:0", "a=1 b=2", "42 (bash)". */
static char *skip_unquoted(char *pos)
{
	for (;;) {
		char *next;

		while (isalnum(*pos) || (*pos && strchr("_.$+-:,/", *pos)))
			pos++;
		next = skip_spaces(pos);

		if ((*next == '|' && next[1] != '|') || (*pos == '=' && pos[1] != '='))
			pos = skip_spaces(next + 1);
		else if (next > pos && tp_word_length(next) && next[tp_word_length(next)] == '=')
			pos = next;
		else if (*pos == '<' || (*pos == ' ' && pos[1] == '('))
			return (strchr(pos, *pos == '<' ? '>' : ')') ?: pos - 1) + 1;
		else if (strstarts(pos, " /*"))
			return (strstr(pos, "*/") ?: pos - 2) + 2;
		else
			return pos;
	}
}

static int parse_value(struct tp_parser *p, struct tp_filter *term)
{
	char *start = skip_spaces(p->pos), *end;

	p->value = start;
	term->quoted = *start == '"' || *start == '\'';
	if (term->quoted) {
		end = strchr(start + 1, *start);
		if (!end)
			return tp_parser__fail(p, start, "The quote is not closed");
	} else if (strstarts(start, TP_CPUS)) {
		end = strchr(start, '}');
		if (!end++)
			return tp_parser__fail(p, start, "The brace is not closed");
	} else {
		end = p->for_ftrace ? start + strcspn(start, ")&|") : skip_unquoted(start);
		if (end == start)
			return tp_parser__fail(p, start, "Expected a value");
	}
	p->pos = end + term->quoted;
	start += term->quoted;
	term->text = strndup(start, end - start);
	return term->text ? 0 : tp_parser__fail(p, start, "Not enough memory");
}

static enum tp_subject subject_of(const struct tep_format_field *field, const char *name)
{
	size_t len = tp_word_length(name);

	if (!field && (tp_word_is(name, len, "COMM") || tp_word_is(name, len, "comm")))
		return SUBJECT_COMM;
	if (!field)
		return tp_word_is(name, len, "CPU") || tp_word_is(name, len, "cpu") ||
		       tp_word_is(name, len, "common_cpu") ? SUBJECT_CPU : SUBJECT_UNKNOWN;

	if (field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC) &&
	    strstr(field->type, "char"))
		return SUBJECT_STRING;
	if (tp_is_integer(field) &&
	    (!strcmp(field->type, "char *") || !strcmp(field->type, "const char *")))
		return SUBJECT_POINTER;
	return field->flags & TEP_FIELD_IS_DYNAMIC && strstr(field->type, "cpumask_t") ?
	       SUBJECT_CPUMASK : SUBJECT_NUMBER;
}

static int parse_list(struct tp_parser *p, struct tp_filter *list, enum tp_match op);

static int parse_term(struct tp_parser *p, struct tp_filter *term)
{
	while (tp_take(&p->pos, "!"))
		term->negated = !term->negated;

	if (tp_take(&p->pos, "(")) {
		if (++p->depth > TP_MAX_DEPTH)
			return tp_parser__fail(p, p->pos - 1, "Too many parentheses");
		if (parse_list(p, term, MATCH_ANY))
			return -EINVAL;
		p->depth--;
		return tp_take(&p->pos, ")") ? 0 :
		       tp_parser__fail(p, p->pos, "Expected &&, || or ')'");
	}

	p->start = p->pos;
	if (!tp_word_length(p->start))
		return tp_parser__fail(p, p->start, "Expected a field");
	term->field = tp_find_field(p->event, p->start);
	term->subject = subject_of(term->field, p->start);
	p->pos += tp_word_length(p->start);
	term->ustring = *p->pos == '.' && tp_take(&p->pos, ".ustring");
	term->function = *p->pos == '.' && tp_take(&p->pos, ".function");

	/* Backwards, so that "<=" comes before "<". */
	p->op = skip_spaces(p->pos);
	for (term->op = MATCH_GLOB; !tp_take(&p->pos, tp_match__spellings[term->op]); term->op--) {
		if (term->op == MATCH_LT)
			return tp_parser__fail(p, p->op, "Expected ==, !=, <, <=, >, >=, & or ~");
	}
	return parse_value(p, term) ?: p->compare(p, term);
}

static int parse_list(struct tp_parser *p, struct tp_filter *list, enum tp_match op)
{
	struct tp_filter **term = &list->terms;
	int err;

	list->op = op;
	do {
		*term = zalloc(sizeof(**term));
		if (!*term)
			return tp_parser__fail(p, p->pos, "Not enough memory");
		err = op == MATCH_ANY ? parse_list(p, *term, MATCH_ALL) : parse_term(p, *term);
		term = &(*term)->next;
	} while (!err && tp_take(&p->pos, tp_match__spellings[op]));
	return err;
}

struct tp_filter *tp_parser__parse(struct tp_parser *p)
{
	struct tp_filter *filter = zalloc(sizeof(*filter));

	p->pos = (char *)p->filter;
	if (!filter) {
		tp_parser__fail(p, p->pos, "Not enough memory");
	} else if (!parse_list(p, filter, MATCH_ANY)) {
		if (!*p->pos)
			return filter;
		tp_parser__fail(p, p->pos, "Expected && or ||");
	}
	tp_filter__delete(filter);
	return NULL;
}

void tp_filter__delete(struct tp_filter *filter)
{
	while (filter) {
		struct tp_filter *next = filter->next;

		tp_filter__delete(filter->terms);
		perf_cpu_map__put(filter->cpus);
		free(filter->text);
		free(filter);
		filter = next;
	}
}

static int check_number(struct tp_parser *p, struct tp_filter *term)
{
	bool is_signed = !term->field || term->field->flags & TEP_FIELD_IS_SIGNED;
	const char *text = term->text;
	char *end;

	errno = 0;
	term->value = is_signed ? (u64)strtoll(text, &end, 0) : strtoull(text, &end, 0);
	if (term->quoted || !isdigit(text[*text == '-']) || *end)
		return tp_parser__fail(p, p->value, "Expected a number");
	if (errno || end - text > MAX_NUMBER || (*text == '-' && !is_signed) ||
	    !tp_number__fits(term->value, term->field ? term->field->size : 4))
		return tp_parser__fail(p, p->value, "The number is out of the field's range");
	return 0;
}

int tp_parser__check(struct tp_parser *p, struct tp_filter *term)
{
	bool equality = tp_match__is_equality(term->op);

	if (term->subject == SUBJECT_UNKNOWN)
		return tp_parser__fail(p, p->start, "There is no field \"%.*s\"",
				       (int)tp_word_length(p->start), p->start);
	if (p->for_ftrace) {
		if (!term->field || strcmp(term->field->name, "ip") || !equality || term->negated ||
		    strstarts(skip_spaces(p->pos), "&&"))
			return tp_parser__fail(p, p->start,
					       "Expected only \"ip ==\" or \"ip !=\", joined by ||");
		return term->quoted ? tp_parser__fail(p, p->value, "Expected no quotes") : 0;
	}
	if (term->function && term->field && !tp_size_is_integer(term->field->size))
		return tp_parser__fail(p, p->start, "The field is not an address");
	if (term->function)
		return equality ? 0 : tp_parser__fail(p, p->op, "Expected == or !=");

	if (term->subject >= SUBJECT_STRING) {
		if (!equality && term->op != MATCH_GLOB)
			return tp_parser__fail(p, p->op, "Expected ==, != or ~ for a string");
		if (!term->quoted)
			return tp_parser__fail(p, p->value, "Expected a string in quotes");
		if (strlen(term->text) > MAX_STRING)
			return tp_parser__fail(p, p->value, "The string is over %d bytes long",
					       MAX_STRING);
		return 0;
	}

	if (term->op == MATCH_GLOB)
		return tp_parser__fail(p, p->op, "The field is not a string");
	if (term->field && !tp_size_is_integer(term->field->size))
		return tp_parser__fail(p, p->start, "A field of %d bytes can't be compared",
				       term->field->size);
	if (term->quoted || !strstarts(term->text, TP_CPUS))
		return check_number(p, term);
	return equality || term->op == MATCH_BITS ? 0 :
	       tp_parser__fail(p, p->op, "Expected ==, != or & for CPUs");
}

bool tp_filter__explain(struct tep_event *event, const char *text)
{
	struct tp_parser p = {
		.event = event, .filter = text, .compare = tp_parser__check,
		.for_ftrace = tp_event__is_function(event),
	};

	tp_filter__delete(tp_parser__parse(&p));
	if (p.place)
		tp_parser__report(&p);
	return p.place;
}
