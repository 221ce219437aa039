// SPDX-License-Identifier: GPL-2.0
/*
 * Applies an event filter as the kernel would have. libtraceevent's filters are
 * another dialect: they compare without sign, and have no globs.
 */
#include "trace/tp_match.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>
#include "trace/tp_filter.h"
#include "util/debug.h"
#include "util/trace-event-text.h"

#define MAX_FILTER_DEPTH	128

enum match_op {
	MATCH_ANY, MATCH_ALL,
	MATCH_EQ, MATCH_NE, MATCH_GLOB, MATCH_LE, MATCH_LT, MATCH_GE, MATCH_GT, MATCH_BITS,
};

/* None comes after one that it starts with. */
static const char * const spellings[] = {
	[MATCH_ANY] = "||", [MATCH_ALL] = "&&",
	[MATCH_EQ] = "==", [MATCH_NE] = "!=", [MATCH_GLOB] = "~", [MATCH_LE] = "<=",
	[MATCH_LT] = "<", [MATCH_GE] = ">=", [MATCH_GT] = ">", [MATCH_BITS] = "&",
};

/**
 * struct tp_match
 * @op: what it does
 * @negated: its result is inverted
 * @terms: what MATCH_ANY and MATCH_ALL join
 * @next: the next of its parent's terms
 * @field: what the others compare
 * @text: with this string; or, if that is NULL,
 * @value: with this number
 */
struct tp_match {
	enum match_op			op;
	bool				negated;
	struct tp_match			*terms, *next;
	const struct tep_format_field	*field;
	char				*text;
	u64				value;
};

struct parser {
	const char		*pos;
	struct tep_event	*event;
	int			depth;
};

static const char no_memory[] = "not enough memory";

static bool parser__take(struct parser *parser, const char *token)
{
	parser->pos = skip_spaces(parser->pos);
	if (!strstarts(parser->pos, token))
		return false;
	parser->pos += strlen(token);
	return true;
}

/* The parse_*() functions return what is wrong at parser->pos, or NULL. */
static const char *parse_field(struct parser *parser, struct tp_match *match)
{
	size_t len = 0;
	char *name;

	while (isalnum(parser->pos[len]) || parser->pos[len] == '_')
		len++;
	name = strndup(parser->pos, len);
	if (!name)
		return no_memory;
	match->field = tep_find_any_field(parser->event, name);
	free(name);

	if (!match->field)
		return "expected one of the event's fields";
	if (strstarts(parser->pos + len, TP_FILTER_FUNCTION_SUFFIX))
		return "the recorded kernel's functions are not known";
	parser->pos += len;
	return NULL;
}

static const char *parse_text(struct parser *parser, struct tp_match *match)
{
	const char *start = parser->pos + 1, *end = strchr(start, *parser->pos);

	if (!end)
		return "the quote is not closed";
	if (match->op > MATCH_GLOB || !strstr(match->field->type, "char") ||
	    (tp_field__is_integer(match->field) && !(match->field->flags & TEP_FIELD_IS_POINTER)))
		return "expected a number";

	if (match->op == MATCH_NE || (match->op == MATCH_GLOB && *start == '!')) {
		match->negated = !match->negated;
		start += match->op == MATCH_GLOB;
	}
	match->text = strndup(start, end - start);
	parser->pos = end + 1;
	return match->text ? NULL : no_memory;
}

static const char *parse_number(struct parser *parser, struct tp_match *match)
{
	char *end;

	if (match->op == MATCH_GLOB || !tp_field__is_integer(match->field))
		return "expected a string in quotes";

	errno = 0;
	match->value = tp_type__convert(tp_field__type(match->field),
					strtoull(parser->pos, &end, 0));
	if (errno || end == parser->pos || isalnum(*end))
		return "expected a number";
	parser->pos = end;
	return NULL;
}

static const char *parse_list(struct parser *parser, struct tp_match *match, enum match_op op);

static const char *parse_term(struct parser *parser, struct tp_match *match)
{
	const char *problem;

	while (parser__take(parser, "!"))
		match->negated = !match->negated;

	if (parser__take(parser, "(")) {
		if (++parser->depth > MAX_FILTER_DEPTH)
			return "too many parentheses";
		problem = parse_list(parser, match, MATCH_ANY);
		parser->depth--;
		return problem ?: parser__take(parser, ")") ? NULL : "expected ')'";
	}

	problem = parse_field(parser, match);
	if (problem)
		return problem;

	for (match->op = MATCH_EQ; !parser__take(parser, spellings[match->op]); match->op++) {
		if (match->op == ARRAY_SIZE(spellings) - 1)
			return "expected a comparison";
	}

	parser->pos = skip_spaces(parser->pos);
	if (*parser->pos == '"' || *parser->pos == '\'')
		return parse_text(parser, match);
	return parse_number(parser, match);
}

static const char *parse_list(struct parser *parser, struct tp_match *match, enum match_op op)
{
	struct tp_match **term = &match->terms;
	const char *problem;

	match->op = op;
	do {
		*term = zalloc(sizeof(**term));
		if (!*term)
			return no_memory;
		problem = op == MATCH_ANY ? parse_list(parser, *term, MATCH_ALL) :
					    parse_term(parser, *term);
		term = &(*term)->next;
	} while (!problem && parser__take(parser, spellings[op]));
	return problem;
}

struct tp_match *tp_match__new(const char *filter, struct tep_event *event)
{
	struct parser parser = { .pos = filter, .event = event };
	struct tp_match *match = zalloc(sizeof(*match));
	const char *problem = match ? parse_list(&parser, match, MATCH_ANY) : no_memory;

	if (!problem && !*parser.pos)
		return match;

	pr_err("Can't set filter \"%s\" on %s:%s: %s at \"%s\"\n", filter, event->system,
	       event->name, problem ?: "expected && or ||", parser.pos);
	tp_match__delete(match);
	return NULL;
}

void tp_match__delete(struct tp_match *match)
{
	while (match) {
		struct tp_match *next = match->next;

		tp_match__delete(match->terms);
		free(match->text);
		free(match);
		match = next;
	}
}

static bool test_text(const struct tp_match *match, const struct tp_record *record)
{
	const char *text = NULL;
	struct tp_bytes bytes;
	char *copy = NULL;
	bool result;

	if (tp_field__is_integer(match->field))
		text = trace_event_text__string(record->tep,
						tp_record__integer(record, match->field));
	else if (tp_record__bytes(record, match->field, &bytes))
		copy = strndup((const char *)bytes.data, bytes.len);

	text = text ?: copy;
	result = text && !(match->op == MATCH_GLOB ? fnmatch(match->text, text, 0) :
						     strcmp(match->text, text));
	free(copy);
	return result;
}

static bool test_number(const struct tp_match *match, const struct tp_record *record)
{
	u64 a = tp_record__integer(record, match->field), b = match->value;
	bool less = tp_field__type(match->field).is_signed ? (s64)a < (s64)b : a < b;

	if (match->op == MATCH_BITS)
		return a & b;
	if (a == b)
		return match->op == MATCH_EQ || match->op == MATCH_LE || match->op == MATCH_GE;
	if (less)
		return match->op == MATCH_NE || match->op == MATCH_LE || match->op == MATCH_LT;
	return match->op == MATCH_NE || match->op == MATCH_GE || match->op == MATCH_GT;
}

static bool test_terms(const struct tp_match *match, const struct tp_record *record)
{
	bool decisive = match->op == MATCH_ANY;

	for (const struct tp_match *term = match->terms; term; term = term->next) {
		if (tp_match__test(term, record) == decisive)
			return decisive;
	}
	return !decisive;
}

bool tp_match__test(const struct tp_match *match, const struct tp_record *record)
{
	if (match->terms)
		return test_terms(match, record) != match->negated;
	return (match->text ? test_text : test_number)(match, record) != match->negated;
}
