/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TRACE_TP_EXPR_H
#define __PERF_TRACE_TP_EXPR_H

#include <stdio.h>
#include "trace/tp_record.h"

/* An argument of "print fmt", with its constants folded and its names looked up. */
struct tp_expr;

/* What a %s argument came to, from least to most telling. */
enum tp_text {
	TP_TEXT_EMPTY,
	/* Punctuation, or a value that its table lacks. */
	TP_TEXT_UNNAMED,
	TP_TEXT_NAMED,
};

/* How much of a field goes through __print_flags() or __print_symbolic(). */
enum tp_naming {
	TP_NAMES_NOTHING,
	TP_NAMES_PART,
	TP_NAMES_ALL,
};

/* Both return NULL for what cannot be worked out from a record alone. */
struct tp_expr *tp_expr__new_number(const struct tep_print_arg *arg, struct tep_event *event);
struct tp_expr *tp_expr__new_text(const struct tep_print_arg *arg, struct tep_event *event);
void tp_expr__delete(struct tp_expr *expr);

u64 tp_expr__number(const struct tp_expr *expr, const struct tp_record *record);
/* With a NULL @fp, only tells what would be printed. */
enum tp_text tp_expr__print(const struct tp_expr *expr, const struct tp_record *record, FILE *fp);

enum tp_naming tp_expr__naming(const struct tp_expr *expr, const struct tep_format_field *field);
bool tp_expr__uses_only(const struct tp_expr *expr, const struct tep_format_field *field);
/* For 'field ? "write" : "read"', returns the first word. Otherwise NULL. */
const char *tp_expr__word_if_set(const struct tp_expr *expr, const struct tep_format_field *field);
/* Finds the value of @field that @expr prints as the @len characters at @name. */
bool tp_expr__value_of(const struct tp_expr *expr, const struct tep_format_field *field,
		       const char *name, size_t len, u64 *value);
/* The size of the narrowest type in a chain of casts. */
int tp_expr__narrowest(const struct tp_expr *expr);

/* Reads a type's name, up to any '['. The size is 0 if the type is unknown. */
struct tp_type tp_type__parse(const char *name, int long_size);

#endif /* __PERF_TRACE_TP_EXPR_H */
