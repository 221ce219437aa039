/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TRACEPOINT_INTERNAL_H
#define __PERF_TRACEPOINT_INTERNAL_H

#include <event-parse.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "util/outbuf.h"
#include "util/trace-event.h"
#include "tp.h"

/* Of fields, and of arguments other than array elements. The kernel's probes allow 128. */
#define TP_MAX_ARGS	256
/* Of expressions and filters. */
#define TP_MAX_DEPTH	128
/* The kernel's own dev_t differs from that of user space. */
#define TP_MINOR_BITS	20

/* Both return NULL if the text was not kept. */
const char *tp_text__print_fmt(const struct tep_event *event);
const char *tp_text__string(struct tep_handle *tep, u64 addr);

static inline size_t tp_word_length(const char *pos)
{
	return strspn(pos, "abcdefghijklmnopqrstuvwxyz_ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789");
}

static inline bool tp_word_is(const char *word, size_t len, const char *str)
{
	return !strncmp(str, word, len) && !str[len];
}

/* Steps over spaces, and over @token if it comes next. */
static inline bool tp_take(char **pos, const char *token)
{
	*pos = skip_spaces(*pos);
	if (!strstarts(*pos, token))
		return false;
	*pos += strlen(token);
	return true;
}

/* The size of the kernel's long. A damaged recording can claim any. */
static inline int tp_long_size(struct tep_handle *tep)
{
	return tep_get_long_size(tep) == 4 ? 4 : 8;
}

/* A C integer type. */
struct tp_type {
	u8	size;
	bool	is_signed;
};

static inline bool tp_size_is_integer(int size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

/* Converts as C does, and extends the result to 64 bits. */
static inline u64 tp_type__convert(struct tp_type type, u64 value)
{
	int unused = 64 - 8 * type.size;

	value <<= unused;
	return type.is_signed ? (u64)((s64)value >> unused) : value >> unused;
}

static inline struct tp_type tp_type__of(const struct tep_format_field *field)
{
	return (struct tp_type){ field->size, field->flags & TEP_FIELD_IS_SIGNED };
}

static inline bool tp_is_integer(const struct tep_format_field *field)
{
	return !(field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC)) &&
	       tp_size_is_integer(field->size);
}

/* @field must be an integer. Gives 0 if the record ends before it. */
static inline u64 tp_record__integer(const struct tp_record *record,
				     const struct tep_format_field *field)
{
	if (!tp_record__has(record, field->offset, field->size))
		return 0;
	return tp_type__convert(tp_type__of(field),
				tp_record__read(record, record->data + field->offset, field->size));
}

/* A comparison is the set of the outcomes for which it is true. */
enum { TP_LT = 1, TP_EQ = 2, TP_GT = 4 };

static inline bool tp_compare(int outcomes, u64 a, u64 b, bool is_signed)
{
	return outcomes & (a == b ? TP_EQ : (is_signed ? (s64)a < (s64)b : a < b) ? TP_LT : TP_GT);
}

struct tp_bytes {
	const u8	*data;
	u32		len;
};

/* Follows a __data_loc word, which counts from @base. Returns false if it leaves the record. */
static inline bool tp_record__follow(const struct tp_record *record, const u8 *word, u32 base,
				     struct tp_bytes *bytes)
{
	u32 location = tp_record__read(record, word, sizeof(location));

	if (!tp_record__has(record, base + (location & 0xffff), location >> 16))
		return false;
	*bytes = (struct tp_bytes){ record->data + base + (location & 0xffff), location >> 16 };
	return true;
}

/* Finds the data of any field. Returns false if it is not all inside the record. */
static inline bool tp_record__bytes(const struct tp_record *record,
				    const struct tep_format_field *field, struct tp_bytes *bytes)
{
	u32 offset = field->offset, size = field->size;

	if (!tp_record__has(record, field->offset, field->size))
		return false;
	if (field->flags & TEP_FIELD_IS_DYNAMIC)
		return size == sizeof(u32) &&
		       tp_record__follow(record, record->data + offset,
					 tep_field_is_relative(field->flags) ? offset + size : 0,
					 bytes);

	/* A flexible array member has no size. */
	*bytes = (struct tp_bytes){ record->data + offset, size ?: record->size - offset };
	return true;
}

enum tp_op {
	/* These cannot be evaluated, but tell what becomes of a field. */
	OP_UNKNOWN, OP_ADDRESS, OP_STRING_AT, OP_BITMASK, OP_HEX, OP_HEX_STR, OP_ARRAY,
	OP_UNTRUSTED,
	/* These can, if their operands can. */
	OP_LITERAL, OP_FLAGS, OP_SYMBOLIC, OP_CONSTANT, OP_FIELD, OP_INDEX, OP_LENGTH, OP_CAST,
	OP_CHOICE,
	/* These give a truth value. */
	OP_LOGICAL_AND, OP_LOGICAL_OR, OP_COMPARE,
	OP_SHL, OP_SHR, OP_ADD, OP_SUB, OP_MUL, OP_DIV, OP_MOD, OP_AND, OP_OR, OP_XOR,
};

/* What an expression can be evaluated to, from a record alone. */
enum tp_yield { TP_YIELDS_NOTHING, TP_YIELDS_NUMBER, TP_YIELDS_TEXT };

/* An argument of "print fmt", with its constants folded and its names looked up. */
struct tp_expr {
	enum tp_op			op;
	enum tp_yield			yields;
	/* Of the result or of the values in names; and what both operands are converted to. */
	struct tp_type			type, operand_type;
	/* The only operand is left. The count is that of a hex dump or an array. */
	const struct tp_expr		*left, *right, *condition, *count;
	const struct tep_format_field	*field;
	/* A constant, the outcomes of a comparison, or the size of an array's elements. */
	u64				value;
	/* A literal, the delimiter of flags, or an unknown name and all that follows it. */
	const char			*text;
	struct tp_name {
		u64		value;
		const char	*name;
	}				*names;
	int				nr_names;
	struct tp_expr			*older;
};

/* What a %s argument came to, from least to most telling. Unnamed is punctuation, or hex. */
enum tp_text { TP_TEXT_EMPTY, TP_TEXT_UNNAMED, TP_TEXT_NAMED };

u64 tp_expr__number(const struct tp_expr *expr, const struct tp_record *record);
/* With a NULL @out, only tells what would be printed. */
enum tp_text tp_expr__print(const struct tp_expr *expr, const struct tp_record *record,
			    struct outbuf *out);
const struct tp_expr *tp_expr__uncast(const struct tp_expr *expr);
/* Is @expr, under any casts, all of @field? */
bool tp_expr__is_field(const struct tp_expr *expr, const struct tep_format_field *field);
bool tp_expr__uses(const struct tp_expr *expr, const struct tep_format_field *field);
bool tp_expr__uses_only(const struct tp_expr *expr, const struct tep_format_field *field);
/* For 'field ? "write" : "read"', returns the first word. Otherwise NULL. */
const char *tp_expr__word_if_set(const struct tp_expr *expr, const struct tep_format_field *field);

/* The flags of a conversion, and their bits. */
#define TP_FLAGS	"-+ #0"
enum { TP_LEFT = 1, TP_PLUS = 2, TP_SPACE = 4, TP_PREFIX = 8, TP_ZEROS = 16 };

/* One conversion of "print fmt", such as "%*pbl", after its literal text. */
struct tp_conversion {
	const char		*literal;
	int			literal_len;
	/* 'd', 'x', 's', 'p' and so on; and what follows %p. */
	char			type, extension[8];
	/* The bytes that an integer conversion takes from its argument. */
	int			size;
	/* The precision is NULL unless it is a '*'. Without any, the fixed one is -1. */
	const struct tp_expr	*width, *precision, *arg;
	int			flags, fixed_precision;
	/* Where the argument is in tp_text__print_fmt(). */
	int			source, source_len;
};

struct tp_format {
	/* One more follows the last, and has only the text after that. */
	struct tp_conversion	*conversions;
	int			nr;
	/* The string was read to its end, and each conversion has an argument. */
	bool			is_whole;
	/* What the conversions point into. */
	char			*text;
	struct tp_expr		*newest;
};

#define tp_format__for_each(format, conv)				\
	for (const struct tp_conversion *conv = (format)->conversions;	\
	     conv < (format)->conversions + (format)->nr; conv++)

/* @format starts zeroed, and needs tp_format__exit() whether this returns 0 or -ENOMEM. */
int tp_format__init(struct tp_format *format, struct tep_event *event,
		    const struct tp_printer_opts *opts);
void tp_format__exit(struct tp_format *format);
/* Reads a type's name, up to any '[' or ')'. The size is 0 if the type is unknown. */
struct tp_type tp_type__parse(const char *name, int long_size);
/* What is not an array of integers counts as one of bytes. */
struct tp_type tp_type__of_element(const struct tep_format_field *field);
/* Finds one of the event's own or common fields by the word at @pos. */
const struct tep_format_field *tp_find_field(struct tep_event *event, const char *pos);

enum tp_style {
	/* One integer. */
	TP_DECIMAL, TP_HEX, TP_OCTAL, TP_CHAR, TP_POINTER, TP_DEVICE, TP_NAMES, TP_CONSTANT_STRING,
	/* Bytes. */
	TP_STRING, TP_PROBE_STRING, TP_ARRAY, TP_HEX_DUMP, TP_BITMAP, TP_BITMAP_LIST,
	TP_DECIMAL_BYTES, TP_HEX_BYTES, TP_IPV6, TP_SOCKADDR,
};

/* How to print a number: TP_DECIMAL to TP_POINTER, or TP_PROBE_STRING for its location. */
struct tp_number {
	enum tp_style	style;
	struct tp_type	type;
};

/* One of the arguments that together name a field's value, after punctuation or "label=". */
struct tp_piece {
	const struct tp_expr	*expr;
	struct tp_number	number;
	const char		*glue;
	int			glue_len;
	bool			glue_is_label;
};

/* How to print one field. */
struct tp_item {
	const struct tep_format_field	*field;
	struct tp_column		user;
	enum tp_style			style;
	/* For the integer where it has no name, or for an array's elements. */
	struct tp_number		number;
	/* The format prints the field as a number. */
	bool				has_conversion;
	/* The integer is not in the kernel's byte order, like a __be16 on x86. */
	bool				swapped;
	/* For TP_*_BYTES, their places, as in "3.2.1.0". Else a separator, or what follows %p. */
	const char			*layout;
	/* The integer with its casts, or the count of characters, elements or bits; or NULL. */
	const struct tp_expr		*expr;
	/* For TP_NAMES. The first piece has its label only where that is not obvious. */
	struct tp_piece			*pieces;
	int				nr_pieces;
	bool				first_has_label;
	/* Bytes are in the middle of the kernel's sentence, and spelled as they are there. */
	bool				in_message;
	/* For a system call's pointer, the field with what the kernel copied from it. */
	const struct tep_format_field	*captured;
	bool				captured_is_string;
	/* Unique in the printer. 0 unless the text is a function of the field's value alone. */
	u32				memo_id;
};

/* Prints the value alone, and without the command's beautifier. */
void tp_item__print(const struct tp_item *item, const struct tp_record *record, struct outbuf *out);

struct tp_plan {
	struct tp_printer	*printer;
	struct tep_event	*event;
	struct tp_format	format;
	int			nr_items;
	struct tp_item		items[];
};

#define TP_MEMO_BITS	11

struct tp_printer {
	struct tp_printer_opts	opts;
	u32			last_memo_id;
	/* The text of values that fields have had. A new value replaces the one in its slot. */
	struct tp_memo {
		u64	value;
		u32	id;
		u8	state, len;
		char	text[114];
	}			memos[1 << TP_MEMO_BITS];
};

enum tp_code tp_conversion__code(const struct tp_conversion *conv);
/* Sets how @item is printed from what follows %p. Returns false if that is not known. */
bool tp_item__plan_extension(struct tp_item *item, const struct tp_conversion *conv);

/* A part of "print fmt": conversions, with the last and first bytes of the text around them. */
struct tp_span {
	const struct tp_conversion	*first, *end;
	int				before, after;
};

struct tp_message {
	struct tep_event	*event;
	struct tp_printer_opts	opts;
	struct tp_format	format;
	bool			needs_swap;
	/* Only libtraceevent, with its plugins, understands all of the format. */
	bool			needs_library;
	/* For each conversion, whether it can be evaluated. */
	bool			*understood;
	/* For each field, where its value is in the format. A span may be empty. */
	struct tp_value {
		const struct tep_format_field	*field;
		struct tp_span			span, raw_span;
		/* The text depends on this field alone; and differs if the field does. */
		bool				is_own, is_distinct;
	}			values[];
};

/* Without libtraceevent's reading of a format, there is no earlier output to stay true to. */
static inline bool tp_library_parsed(const struct tep_event *event)
{
	return !(event->flags & TEP_EVENT_FL_FAILED);
}

bool tp_conversion__is_understood(const struct tp_conversion *conv, const struct tep_event *event);
void tp_span__print(const struct tp_span *span, const struct tp_message *message,
		    const struct tp_record *record, struct outbuf *out);
/* Prints a field by its type, as libtraceevent does. */
void tp_field__print_raw(const struct tep_format_field *field, const struct tp_record *record,
			 struct outbuf *out);
/* The message's format and @understood must be set. */
void tp_value__init(struct tp_value *value, const struct tep_format_field *field,
		    const struct tp_message *message);

#endif /* __PERF_TRACEPOINT_INTERNAL_H */
