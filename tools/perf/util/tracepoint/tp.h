/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TRACEPOINT_TP_H
#define __PERF_TRACEPOINT_TP_H

/*
 * Prints and filters the fields of tracepoint records as the kernel would. A
 * command has one tp_printer, and a tp_plan for each event. What a format cannot
 * tell, such as the names of functions, comes from the command's callbacks.
 */

#include <byteswap.h>
#include <stdbool.h>
#include <stddef.h>
#include <linux/kernel.h>
#include <linux/types.h>
#include <linux/unaligned.h>

struct outbuf;
struct tep_event;
struct tep_format_field;
struct tep_handle;
struct tp_filter;
struct tp_message;
struct tp_plan;
struct tp_printer;

/* libtraceevent has no way to give this text back. Without memory, it is not kept. */
void tp_text__add_format(struct tep_event *event, const char *file, size_t size);
/* @quoted is spelled as in printk_formats. */
void tp_text__add_string(struct tep_handle *tep, u64 addr, const char *quoted);
void tp_text__forget(struct tep_handle *tep);

/* A sample's raw data. None of the lengths in it is trusted. */
struct tp_record {
	const u8	*data;
	u32		size;
	bool		needs_swap;
};

static inline bool tp_record__has(const struct tp_record *record, s64 offset, s64 len)
{
	return offset >= 0 && len >= 0 && offset + len <= record->size;
}

/* Reads an unsigned integer of 1, 2, 4 or 8 bytes, which must be inside the record. */
static inline u64 tp_record__read(const struct tp_record *record, const u8 *pos, int size)
{
	u64 value = size == 8 ? get_unaligned((const u64 *)pos) :
		    size == 4 ? get_unaligned((const u32 *)pos) :
		    size == 2 ? get_unaligned((const u16 *)pos) : *pos;

	return record->needs_swap ? bswap_64(value) >> (64 - 8 * size) : value;
}

enum tp_code {
	TP_CODE_NONE,
	TP_CODE_ADDRESS,
	/* %pB: after a call, which may be the last instruction of its function. */
	TP_CODE_RETURN_ADDRESS,
	/* Counts from _stext. */
	TP_CODE_TEXT_OFFSET,
	/* The format prints it in hex, or not at all. Counts as TP_CODE_NONE. */
	TP_CODE_UNKNOWN,
};

/**
 * struct tp_column - What a plan tells the command about a field, and what it may change
 * @format: the field
 * @index: its place among the event's own fields
 * @is_number: the format has no more to show for it than one number
 * @code: whether it, or each of its elements, is the address of kernel code; may be changed
 * @is_address: set to have it in hex where the format does not print it
 * @show_zero: set to have it shown even if it is zero
 * @hidden: set to leave it out
 * @beautify: set to have the beautify() callback print it, or each of its elements
 * @priv: for the callbacks
 */
struct tp_column {
	const struct tep_format_field	*format;
	int				index;
	bool				is_number;
	enum tp_code			code;
	bool				is_address, show_zero, hidden, beautify;
	void				*priv;
};

/**
 * struct tp_printer_opts - Any callback may be NULL
 * @raw: integers get no names from the format
 * @show_zeros: show zeros even if they have no name
 * @hide_names: print "1, 2" for "a: 1, b: 2"
 * @bitmask_list: print a mask of CPUs as "0-1" instead of "0x3"
 * @ctx: the first argument of the callbacks, except of @beautify
 * @init_field: called for each field of a new plan, with the @priv of tp_plan__new()
 * @find_variable: for any other name, except in a table. Returns false if unknown.
 * @find_symbol: for a message. Returns the name of the function at @addr, or NULL.
 * @beautify: prints @value and returns true, or leaves it to the plan. The text is
 *	used again for the same value, unless it clears @lasting.
 * @find_enumerator: for one that the kernel left in a format. Sets @value and
 *	returns the name of its enum, which may be "", or returns NULL.
 * @find_value: for a name in a filter, if the command has a table. Returns false if unknown.
 * @spell_value: for a filter. Prints @value if the command has names for the field's
 *	values, with or without their common prefix, and has no other effect.
 * @find_function: for a filter. Finds the next function called @name, from @cursor
 *	on, which starts at 0. @start is as @field would hold it. Returns 0, -ENOENT
 *	after the last, -ENODATA if no functions are known at all, or -EOPNOTSUPP
 *	for a field with user-space code.
 */
struct tp_printer_opts {
	bool	raw, show_zeros, hide_names, bitmask_list;
	void	*ctx;
	void	(*init_field)(void *ctx, struct tp_column *field, void *priv);
	bool	(*find_variable)(void *ctx, const struct tep_event *event, const char *name,
				 size_t len, u64 *value);
	const char *(*find_symbol)(void *ctx, u64 addr, u64 *start);
	bool	(*beautify)(void *sample_ctx, const struct tp_column *field, u64 value,
			    struct outbuf *out, bool *lasting);
	const char *(*find_enumerator)(void *ctx, const char *name, size_t len, u64 *value);
	bool	(*find_value)(void *ctx, const struct tp_column *field, char *name, u64 *value);
	void	(*spell_value)(void *ctx, const struct tp_column *field, u64 value, bool prefix,
			       struct outbuf *out);
	int	(*find_function)(void *ctx, const struct tp_column *field, const char *name,
				 size_t *cursor, u64 *start, u64 *size);
};

/* Room for the text of any record that a kernel writes. */
#define TP_MAX_TEXT	(32 * 1024)

/*
 * A message is the sentence that "print fmt" makes of a record, as perf script shows
 * it. Of @opts, which is copied, it uses the find_*() callbacks. Threads can share a
 * message. Returns NULL if out of memory.
 */
struct tp_message *tp_message__new(struct tep_event *event, const struct tp_printer_opts *opts);
void tp_message__delete(struct tp_message *message);
/* Takes a sample's raw data. */
struct tp_record tp_message__record(const struct tp_message *message, const void *data, u32 size);
/* If a plugin of libtraceevent has a layout for the event, that is used. It is told the @cpu. */
void tp_message__print(const struct tp_message *message, const struct tp_record *record, int cpu,
		       struct outbuf *out);
/* Prints what the sentence has for @field. With @raw, it gets no names from tables. */
void tp_message__print_field(const struct tp_message *message, const struct tep_format_field *field,
			     bool raw, const struct tp_record *record, struct outbuf *out);
/* The same, into a string. Returns its length. */
size_t tp_message__format_field(const struct tp_message *message,
				const struct tep_format_field *field, bool raw,
				const struct tp_record *record, char text[TP_MAX_TEXT]);
/* Orders records, as strcmp() does. They are equal if the text of @field is. */
int tp_message__compare_field(const struct tp_message *message,
			      const struct tep_format_field *field, bool raw,
			      const struct tp_record *a, const struct tp_record *b);

/* Copies @opts. Returns NULL if out of memory. A printer is for one thread at a time. */
struct tp_printer *tp_printer__new(const struct tp_printer_opts *opts);
void tp_printer__delete(struct tp_printer *printer);

/*
 * Works out how to print each field of @event. Returns NULL if out of memory. What
 * is damaged or not understood in the format is left to the fields' types.
 */
struct tp_plan *tp_plan__new(struct tp_printer *printer, struct tep_event *event, void *priv);
void tp_plan__delete(struct tp_plan *plan);

/* Prints "name: value, ...". Returns how many fields lie outside @record, as "<invalid>". */
int tp_plan__print(const struct tp_plan *plan, const struct tp_record *record, void *sample_ctx,
		   struct outbuf *out);
/* If the kernel copied what a system call's argument @name points to, prints that. */
bool tp_plan__print_captured(const struct tp_plan *plan, const struct tp_record *record,
			     const char *name, struct outbuf *out);

/* Says why the kernel refuses the filter @text, and where. Returns false if it sees no reason. */
bool tp_filter__explain(struct tep_event *event, const char *text);
void tp_filter__delete(struct tp_filter *filter);

/*
 * Returns a copy of the filter @text, to be freed, with numbers for the values that
 * are given as they are printed. Returns NULL after saying which of them is wrong.
 */
char *tp_filter__expand(const struct tp_plan *plan, const char *text, bool for_kernel);

/* What a filter can ask about. @cpu is -1 and @comm is NULL if they are not known. */
struct tp_sample {
	struct tp_record	record;
	const char		*comm;
	int			cpu;
	unsigned int		nr_cpus;
	/* Set if a filter asked for something that is missing. */
	bool			guessed;
};

/*
 * For samples that a kernel of @release, which may be NULL, did not filter. Returns
 * NULL after saying what is wrong.
 */
struct tp_filter *tp_filter__new(const struct tp_plan *plan, const char *text, const char *release);
bool tp_filter__match(const struct tp_filter *filter, struct tp_sample *sample);

#endif /* __PERF_TRACEPOINT_TP_H */
