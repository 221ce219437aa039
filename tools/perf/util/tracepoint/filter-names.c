// SPDX-License-Identifier: GPL-2.0
/* Rewrites a filter that has values as perf prints them into one that the kernel accepts. */
#include "filter.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <linux/bits.h>
#include "util/strbuf.h"
#include "util/string2.h"

struct expansion {
	struct tp_parser	parser;
	const struct tp_plan	*plan;
	/* The new filter, as far as "copied" in the old one. */
	struct strbuf		out;
	const char		*copied;
	/* The problem is not one that can be left to the kernel. */
	bool			failed;
};

/* The add_*() functions return 0, -ENOMEM, or what tp_parser__fail() does. */
static int add_comparison(struct expansion *x, const struct tep_format_field *field,
			  enum tp_match op, u64 value)
{
	value = tp_type__convert(tp_type__of(field), value);
	return strbuf_addf(&x->out, tp_type__of(field).is_signed ? "%s %s %" PRId64 :
								   "%s %s %#" PRIx64,
			   field->name, tp_match__spellings[op], value);
}

/* The kernel has no "(field & mask) == value". Bit by bit, it can be said. */
static int add_masked(struct expansion *x, const struct tep_format_field *field, enum tp_match op,
		      u64 value, u64 mask)
{
	if (!tp_match__is_equality(op) || mask == GENMASK_ULL(8 * field->size - 1, 0))
		return add_comparison(x, field, op, value);

	if (strbuf_addstr(&x->out, op == MATCH_NE ? "!(!(" : "(!(") ||
	    add_comparison(x, field, MATCH_BITS, mask & ~value) || strbuf_addch(&x->out, ')'))
		return -ENOMEM;
	for (value &= mask; value; value &= value - 1) {
		if (strbuf_addstr(&x->out, " && ") ||
		    add_comparison(x, field, MATCH_BITS, value & -value))
			return -ENOMEM;
	}
	return strbuf_addch(&x->out, ')');
}

/* Static functions can share a name, and then it means any of them. */
static int add_function(struct expansion *x, const struct tp_item *item, struct tp_filter *term)
{
	const struct tp_printer_opts *opts = &x->plan->printer->opts;
	char *plus = strchr(term->text, '+'), *end = NULL;
	u64 start, size, offset = plus ? strtoull(plus + 1, &end, 0) : 0;
	bool equal = term->op == MATCH_EQ;
	int err = -ENODATA, nr = 0;
	size_t cursor = 0;

	if (plus && !*end)
		*plus = '\0';

	while (opts->find_function &&
	       !(err = opts->find_function(opts->ctx, &item->user, term->text, &cursor, &start,
					   &size))) {
		if (offset < size &&
		    (strbuf_addstr(&x->out, !nr++ ? "((" : equal ? ") || (" : ") && (") ||
		     add_comparison(x, item->field, equal ? MATCH_GE : MATCH_LT, start + offset) ||
		     strbuf_addstr(&x->out, equal ? " && " : " || ") ||
		     add_comparison(x, item->field, equal ? MATCH_LT : MATCH_GE,
				    start + (plus ? offset + 1 : size))))
			return -ENOMEM;
	}
	if (nr)
		return strbuf_addstr(&x->out, "))");

	if (err == -EOPNOTSUPP)
		return tp_parser__fail(&x->parser, x->parser.value,
				       "User-space code can be matched only by its address");

	/* The kernel knows its own addresses. It wants a space after the name. */
	if (err == -ENODATA && !plus)
		return strbuf_addf(&x->out, "%s.function %s %s ", item->field->name,
				   tp_match__spellings[term->op], term->text);

	return tp_parser__fail(&x->parser, x->parser.value, "Unknown kernel function \"%s\"%s",
			       term->text, plus ? " or offset in it" : "");
}

/* To the kernel, each argument of a system call is an unsigned long, whatever its type. */
static int add_number(struct expansion *x, const struct tep_format_field *field, enum tp_match op,
		      u64 value, bool negative)
{
	u64 mask = GENMASK_ULL(8 * field->size - 1, 0);

	if (negative && !tp_type__of(field).is_signed) {
		struct tp_type type = tp_type__parse(field->type, tp_long_size(field->event->tep));

		if (!tp_match__is_equality(op) && op != MATCH_BITS)
			return tp_parser__fail(&x->parser, x->parser.value,
					       "To the kernel, the field has no sign");
		/* Above an int, a register may hold anything. */
		if (!strcmp(field->event->system, "syscalls") && (s64)value >= INT_MIN &&
		    (type.size < 8 || !type.is_signed))
			mask &= UINT_MAX;
	}
	return add_masked(x, field, op, value, mask);
}

/* "0x3", or "0-1" with bitmask_list. */
static int add_cpumask(struct expansion *x, const struct tp_filter *term)
{
	int len = strlen(term->text), nr = 0;
	int err = strbuf_addf(&x->out, "%s %s " TP_CPUS, term->field->name,
			      tp_match__spellings[term->op]);

	if (!strstarts(term->text, "0x"))
		return err ?: strbuf_addf(&x->out, "%s}", term->text);

	for (int cpu = 0; !err && cpu < 4 * (len - 2); cpu++) {
		char digit = term->text[len - 1 - cpu / 4];

		if (!isxdigit(digit))
			return tp_parser__fail(&x->parser, x->parser.value, "Expected a mask");
		if (hex(digit) & BIT(cpu % 4))
			err = strbuf_addf(&x->out, "%s%d", nr++ ? "," : "", cpu);
	}
	return err ?: strbuf_addch(&x->out, '}');
}

static int add_value(struct expansion *x, const struct tp_item *item, struct tp_filter *term)
{
	const struct tep_format_field *field = item->field;
	const char *word = item->pieces ? tp_expr__word_if_set(item->pieces->expr, field) : NULL;
	bool equality = tp_match__is_equality(term->op);
	char *text = term->text, *end;
	u64 value, mask;

	if (term->subject == SUBJECT_CPUMASK)
		return add_cpumask(x, term);
	if (term->quoted && item->style == TP_CHAR && strlen(text) == 1)
		return add_comparison(x, field, term->op, *text);
	if (!strcmp(text, "NULL"))
		return add_comparison(x, field, term->op, 0);

	/* A number may be printed with a path, the name of a task, or a comment. */
	errno = 0;
	value = strtoull(text, &end, 0);
	if (end > text && (!*end || *end == '<' || (*end == ' ' && strchr("(/", end[1])))) {
		if (errno || term->quoted || !tp_number__fits(value, field->size))
			return tp_parser__fail(&x->parser, x->parser.value,
					       "Expected a number of %d bits%s", 8 * field->size,
					       term->quoted ? ", without quotes" : "");
		return add_number(x, field, term->op, value, *text == '-');
	}

	if (equality && (term->function || item->user.code))
		return add_function(x, item, term);
	if ((equality || term->op == MATCH_BITS) && word && !strcmp(word, text))
		return add_comparison(x, field, term->op == MATCH_NE ? MATCH_EQ : MATCH_NE, 0);

	if (!tp_item__parse(x->plan, item, text, &value, &mask))
		return tp_parser__fail(&x->parser, x->parser.value, "\"%s\" not found for \"%s\"",
				       text, field->name);
	if (term->op == MATCH_BITS && !value)
		return tp_parser__fail(&x->parser, x->parser.op, "\"%s\" has no bits", text);
	return add_masked(x, field, term->op, value, mask);
}

/* Copies the filter up to the comparison, which the caller replaces. */
static int replace(struct expansion *x)
{
	const char *from = x->copied;

	x->copied = x->parser.pos;
	return strbuf_add(&x->out, from, x->parser.start - from);
}

static int expand_comparison(struct tp_parser *p, struct tp_filter *term)
{
	struct expansion *x = container_of(p, struct expansion, parser);
	const struct tp_item *item = x->plan->items, *end = item + x->plan->nr_items;
	int err = tp_parser__check(p, term);
	bool is_cpus = strstarts(term->text, TP_CPUS);

	while (item < end && item->field != term->field)
		item++;

	if (p->for_ftrace && (!err || p->place == p->value)) {
		/* ftrace looks up names and globs by itself, and knows no offsets or quotes. */
		err = replace(x) ?: strbuf_addf(&x->out, "ip %.2s %.*s", p->op,
						(int)strcspn(term->text, "+"), term->text);
	} else if (!err && item < end && item->captured && term->subject == SUBJECT_POINTER) {
		/* Otherwise the kernel looks in its own memory, and finds no string. */
		err = replace(x) ?: strbuf_addf(&x->out, "%s.ustring %.*s", item->field->name,
						(int)(p->pos - p->op), p->op);
	} else if (p->for_ftrace || item == end || is_cpus || (err && p->place != p->value) ||
		   term->subject >= SUBJECT_STRING) {
		/* The kernel, which may know more than we do, gets these as they are. */
		return 0;
	} else if (err || term->subject == SUBJECT_CPUMASK ||
		   (term->function && !isdigit(*term->text))) {
		err = replace(x) ?: add_value(x, item, term);
	}

	if (err && err != -EINVAL)
		tp_parser__fail(p, p->start, "Not enough memory");
	x->failed = err;
	return err;
}

char *tp_filter__expand(const struct tp_plan *plan, const char *text, bool for_kernel)
{
	struct expansion x = {
		.parser = {
			.event = plan->event, .filter = text, .compare = expand_comparison,
			.for_ftrace = for_kernel && tp_event__is_function(plan->event),
		},
		.plan = plan, .out = STRBUF_INIT, .copied = text,
	};

	tp_filter__delete(tp_parser__parse(&x.parser));
	if (!x.failed && !strbuf_addstr(&x.out, x.copied))
		return strbuf_detach(&x.out, NULL);

	if (!x.failed)
		tp_parser__fail(&x.parser, x.copied, "Not enough memory");
	tp_parser__report(&x.parser);
	strbuf_release(&x.out);
	return NULL;
}
