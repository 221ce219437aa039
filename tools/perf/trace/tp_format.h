/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TRACE_TP_FORMAT_H
#define __PERF_TRACE_TP_FORMAT_H

#include <stdbool.h>
#include <event-parse.h>

/* The most fields, and arguments, that are paired. The kernel's probes allow 128. */
#define TP_FORMAT_MAX_ARGS	256

/* The size of the kernel's long. A damaged recording can claim any. */
static inline int tp_long_size(struct tep_handle *tep)
{
	return tep_get_long_size(tep) == 4 ? 4 : 8;
}

/* libtraceevent keeps the fields before a damaged one, but leaves its own count at 0. */
static inline int tp_count_fields(const struct tep_event *event)
{
	int nr = 0;

	for (const struct tep_format_field *pos = event->format.fields; pos; pos = pos->next)
		nr++;
	return nr;
}

/**
 * struct tp_conversion - One conversion in an event's "print fmt"
 * @literal: the text between the previous conversion and this one
 * @literal_len: its length
 * @type: 'd', 'x', 's', 'p' and so on
 * @extension: what follows %p, as in "I6c"
 * @size: the bytes that an integer conversion takes from its argument
 * @width: the argument of a '*' width, or NULL
 * @fixed_width: a width given in digits, or 0
 * @precision: the argument of a '*' precision, or NULL
 * @arg: what is printed
 */
struct tp_conversion {
	const char			*literal;
	int				literal_len;
	char				type;
	char				extension[8];
	int				size;
	const struct tep_print_arg	*width;
	int				fixed_width;
	const struct tep_print_arg	*precision;
	const struct tep_print_arg	*arg;
};

/*
 * Ends early at the first argument that libtraceevent could not parse. Is empty
 * if the event has too many fields or arguments.
 */
struct tp_format {
	struct tp_conversion	*conversions;
	int			nr;
};

#define tp_format__for_each(format, conv) \
	for (int __i = 0; __i < (format)->nr && ((conv) = &(format)->conversions[__i]); __i++)

/* Returns 0 or -ENOMEM. @event must outlive @format. */
int tp_format__init(struct tp_format *format, const struct tep_event *event);
void tp_format__exit(struct tp_format *format);

const struct tep_print_arg *tp_arg__uncast(const struct tep_print_arg *arg);
/* Is @arg, under any casts, the operator @op? If so, returns it without them. */
const struct tep_print_arg *tp_arg__op(const struct tep_print_arg *arg, const char *op);
/* Is @arg, under any casts, all of @field? */
bool tp_arg__is_field(const struct tep_print_arg *arg, const struct tep_format_field *field);
/* Does @field occur anywhere in @arg? */
bool tp_arg__uses(const struct tep_print_arg *arg, const struct tep_format_field *field);

#endif /* __PERF_TRACE_TP_FORMAT_H */
