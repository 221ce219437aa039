/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TRACE_TP_PLAN_H
#define __PERF_TRACE_TP_PLAN_H

#include "trace/tp_code.h"
#include "trace/tp_expr.h"
#include "trace/tp_format.h"

enum tp_style {
	/* One integer. */
	TP_DECIMAL,
	TP_HEX,
	TP_OCTAL,
	TP_CHAR,
	TP_POINTER,
	TP_DEVICE,
	TP_NAMES,
	TP_CONSTANT_STRING,
	/* Bytes. */
	TP_STRING,
	TP_ARRAY,
	TP_HEX_DUMP,
	TP_IPV4,
	TP_IPV6,
	TP_SOCKADDR,
	TP_MAC,
	TP_UUID,
	TP_BITMAP,
	TP_BITMAP_LIST,
	/* Shown in another field's place, or not at all. */
	TP_HIDDEN,
};

/* How to print a number: TP_DECIMAL to TP_POINTER, after conversion to @type. */
struct tp_number {
	enum tp_style	style;
	struct tp_type	type;
};

/* One of the arguments that together name a field's value, after @glue. */
struct tp_piece {
	char			*glue;
	struct tp_expr		*expr;
	bool			is_text;
	struct tp_number	number;
};

/**
 * struct tp_item - How to print one field
 * @field: the field
 * @style: its form
 * @number: the form of the integer where it has no name, or of an array's elements
 * @has_conversion: the format prints the field as a number, and @number is how
 * @swapped: the integer is not in the kernel's byte order, like a __be16 on x86
 * @code: what kind of code address the integer, or each element, is
 * @modifiers: what follows %p; for TP_HEX_DUMP, the separator
 * @expr: the integer with its casts, or the count of characters, elements or bits; or NULL
 * @pieces: for TP_NAMES
 * @nr_pieces: their number
 * @label: what the first piece is, where that is not obvious; or NULL
 * @captured: for a system call's pointer, the field with what the kernel copied from it
 * @captured_is_string: that ends at a NUL, unlike the buffer of a write()
 */
struct tp_item {
	struct tep_format_field		*field;
	enum tp_style			style;
	struct tp_number		number;
	bool				has_conversion;
	bool				swapped;
	enum tp_code			code;
	char				modifiers[8];
	struct tp_expr			*expr;
	struct tp_piece			*pieces;
	int				nr_pieces;
	const char			*label;
	const struct tep_format_field	*captured;
	bool				captured_is_string;
};

/* An item for each of an event's own fields, in their order. */
struct tp_plan {
	struct tp_format	format;
	int			nr_items;
	struct tp_item		items[];
};

/* With @raw, integers get no names of any kind. Returns NULL if out of memory. */
struct tp_plan *tp_plan__new(struct tep_event *event, bool raw);
void tp_plan__delete(struct tp_plan *plan);

#endif /* __PERF_TRACE_TP_PLAN_H */
