/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TRACEPOINT_FILTER_H
#define __PERF_TRACEPOINT_FILTER_H

#include <linux/compiler.h>
#include "internal.h"

#define TP_CPUS		"CPUS{"

/* Up to MATCH_GE, these are outcomes for tp_compare(). */
enum tp_match {
	MATCH_LT = TP_LT, MATCH_EQ, MATCH_LE, MATCH_GT, MATCH_NE, MATCH_GE,
	MATCH_BITS, MATCH_GLOB, MATCH_ALL, MATCH_ANY,
};

extern const char * const tp_match__spellings[];

/* What the kernel takes the left side of a comparison for. */
enum tp_subject {
	SUBJECT_UNKNOWN, SUBJECT_NUMBER, SUBJECT_CPU, SUBJECT_CPUMASK,
	/* These are compared with strings. */
	SUBJECT_STRING, SUBJECT_POINTER, SUBJECT_COMM,
};

struct tp_filter {
	enum tp_match			op;
	bool				negated;
	/* What MATCH_ANY and MATCH_ALL join, and the next of the parent's terms. */
	struct tp_filter		*terms, *next;
	/* The others are comparisons. CPU and COMM have no field. */
	enum tp_subject			subject;
	const struct tep_format_field	*field;
	/* What followed the field's name. */
	bool				ustring, function;
	/* The right side as it was typed, and what it stands for. */
	char				*text;
	bool				quoted;
	u64				value;
	struct perf_cpu_map		*cpus;
	/* The kernel takes the end of an array for the end of its string. */
	bool				ends_with_array;
};

struct tp_parser {
	struct tep_event	*event;
	const char		*filter;
	/* The event is ftrace:function, and the filter is for the kernel. */
	bool			for_ftrace;
	/* Called for each comparison. Returns 0, or what tp_parser__fail() does. */
	int			(*compare)(struct tp_parser *p, struct tp_filter *term);
	/* Where that comparison starts, its operator, its right side, and its end. */
	char			*start, *op, *value, *pos;
	int			depth;
	/* What is wrong, and where. */
	char			problem[256];
	const char		*place;
};

static inline bool tp_event__is_function(const struct tep_event *event)
{
	return !strcmp(event->system, "ftrace") && !strcmp(event->name, "function");
}

static inline bool tp_match__is_equality(enum tp_match op)
{
	return op == MATCH_EQ || op == MATCH_NE;
}

/* Is @value a signed or an unsigned number of @size bytes? */
static inline bool tp_number__fits(u64 value, int size)
{
	return value == tp_type__convert((struct tp_type){ size, (s64)value < 0 }, value);
}

/* Returns NULL if there is a problem. */
struct tp_filter *tp_parser__parse(struct tp_parser *p);
/* Fails unless the kernel would accept the comparison. Sets the value of @term. */
int tp_parser__check(struct tp_parser *p, struct tp_filter *term);
/* Notes a problem, and returns -EINVAL. */
int tp_parser__fail(struct tp_parser *p, const char *place, const char *fmt, ...) __printf(3, 4);
void tp_parser__report(const struct tp_parser *p);

/*
 * Finds the value of a field that is printed as @text, and the @mask of the bits
 * that have a part in that. Returns false if there is none.
 */
bool tp_item__parse(const struct tp_plan *plan, const struct tp_item *item, const char *text,
		    u64 *value, u64 *mask);

#endif /* __PERF_TRACEPOINT_FILTER_H */
