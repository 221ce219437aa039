// SPDX-License-Identifier: GPL-2.0
/*
 * Prints the conversions of "print fmt". The values are the kernel's. Where
 * libtraceevent spells a right value differently, as it does pointers, symbols and
 * arrays, its spelling is kept: scripts parse it.
 */
#include "internal.h"

/* Of a width, or the precision of a number. A damaged recording can claim any. */
#define MAX_WIDTH	1024

static bool is_number(const struct tp_expr *expr)
{
	return expr->yields == TP_YIELDS_NUMBER;
}

static bool is_number_or_absent(const struct tp_expr *expr)
{
	return !expr || is_number(expr);
}

/* Returns the field that @expr is the address of, or NULL. */
static const struct tep_format_field *pointee(const struct tp_expr *expr)
{
	if (expr->op == OP_ADDRESS)
		return expr->left->op == OP_FIELD ? expr->left->field : NULL;
	return expr->op == OP_FIELD && !is_number(expr) ? expr->field : NULL;
}

static bool is_string(const struct tp_expr *expr, const struct tp_conversion *conv,
		      const struct tep_event *event)
{
	expr = tp_expr__uncast(expr);

	if (expr->op == OP_CHOICE)
		return is_number(expr->condition) && is_string(expr->left, conv, event) &&
		       is_string(expr->right, conv, event);
	/* As in '"%.*s", len, len ? name : NULL'. Elsewhere, it may be an unknown variable. */
	if (expr->op == OP_CONSTANT)
		return !expr->value && conv->precision;
	if (expr->op == OP_FLAGS || expr->op == OP_SYMBOLIC)
		return is_number(expr->left);
	if (expr->op == OP_STRING_AT)
		return is_number(expr->right) && expr->left->op == OP_FIELD &&
		       !(expr->left->field->flags & TEP_FIELD_IS_DYNAMIC);
	if (expr->op >= OP_HEX && expr->op <= OP_UNTRUSTED)
		return pointee(expr->left) && is_number_or_absent(expr->count) &&
		       (expr->op != OP_ARRAY || tp_size_is_integer(expr->value));
	if (expr->op == OP_FIELD)
		return !is_number(expr) || expr->type.size == tp_long_size(event->tep);
	return expr->op == OP_LITERAL || expr->op == OP_BITMASK;
}

static bool is_plain_pointer(const struct tp_conversion *conv)
{
	return !*conv->extension || strchr("xK", *conv->extension);
}

/* Does the extension of %p take bytes, and does a plan spell them as the kernel does? */
static bool is_shared_extension(const struct tp_conversion *conv)
{
	struct tp_item item = { .field = pointee(conv->arg) };
	const char *ext = conv->extension;

	if (!item.field || !tp_item__plan_extension(&item, conv) || *ext == 'i')
		return false;
	if (item.style == TP_IPV6 || item.style == TP_SOCKADDR)
		return strchr(ext, 'c') && !strpbrk(ext, "fshl");
	return *ext == 'U' ? !isupper(ext[1]) : *ext != 'h' || conv->width;
}

bool tp_conversion__is_understood(const struct tp_conversion *conv, const struct tep_event *event)
{
	if (!is_number_or_absent(conv->width) || !is_number_or_absent(conv->precision))
		return false;
	if (conv->type == 's')
		return is_string(conv->arg, conv, event);
	if (conv->type == 'p' && !is_plain_pointer(conv) && !tp_conversion__code(conv))
		return is_shared_extension(conv);
	return strchr("diuxXocp", conv->type) && is_number(conv->arg);
}

/* A conversion that is being printed. */
struct job {
	const struct tp_message		*message;
	const struct tp_record		*record;
	const struct tp_conversion	*conv;
	int				flags, width, precision;
};

static void pad(char c, int len, struct outbuf *out)
{
	while (len-- > 0)
		outbuf__addch(out, c);
}

static void print_integer(const struct job *job, struct outbuf *out)
{
	char type = job->conv->type, digits[24], *end = digits + sizeof(digits), *pos = end;
	struct tp_type c_type = { job->conv->size, type == 'd' || type == 'i' };
	u64 value = tp_type__convert(c_type, tp_expr__number(job->conv->arg, job->record));
	const char *alphabet = type == 'X' ? "0123456789ABCDEF" : "0123456789abcdef", *prefix = "";
	int shift = type == 'o' ? 3 : tolower(type) == 'x' ? 4 : 0, zeros, spaces;

	if (c_type.is_signed && (s64)value < 0) {
		prefix = "-";
		value = -value;
	} else if (c_type.is_signed) {
		prefix = job->flags & TP_PLUS ? "+" : job->flags & TP_SPACE ? " " : "";
	} else if (shift && value && (job->flags & TP_PREFIX)) {
		prefix = type == 'o' ? "0" : type == 'x' ? "0x" : "0X";
	}

	do {
		*--pos = alphabet[shift ? value & ((1 << shift) - 1) : value % 10];
		value = shift ? value >> shift : value / 10;
	} while (value);

	zeros = max(min(job->precision, MAX_WIDTH) - (int)(end - pos), 0);
	spaces = max(job->width - (int)(strlen(prefix) + (end - pos)) - zeros, 0);
	if ((job->flags & (TP_ZEROS | TP_LEFT)) == TP_ZEROS && job->precision < 0) {
		zeros = spaces;
		spaces = 0;
	}

	pad(' ', job->flags & TP_LEFT ? 0 : spaces, out);
	outbuf__addstr(out, prefix);
	pad('0', zeros, out);
	outbuf__add(out, pos, end - pos);
	pad(' ', job->flags & TP_LEFT ? spaces : 0, out);
}

static u64 address(const struct job *job, const struct tp_expr *expr)
{
	return tp_type__convert((struct tp_type){ tp_long_size(job->message->event->tep), false },
				tp_expr__number(expr, job->record));
}

static void print_symbol(const struct job *job, u64 addr, struct outbuf *out)
{
	const struct tp_printer_opts *opts = &job->message->opts;
	bool is_return = tp_conversion__code(job->conv) == TP_CODE_RETURN_ADDRESS;
	const char *name = NULL;
	u64 start;

	if (opts->find_symbol && addr)
		name = opts->find_symbol(opts->ctx, addr - is_return, &start);
	if (!name) {
		outbuf__add_hex(out, addr);
		return;
	}

	outbuf__addstr(out, name);
	if (isupper(*job->conv->extension)) {
		outbuf__addch(out, '+');
		outbuf__add_hex(out, addr - start);
	}
}

static void print_pointer(const struct job *job, struct outbuf *out)
{
	const struct tp_conversion *conv = job->conv;
	struct tp_item item = { .field = pointee(conv->arg), .in_message = true };
	struct tp_bytes bytes;

	if (!item.field) {
		u64 addr = address(job, conv->arg);

		if (!is_plain_pointer(conv))
			print_symbol(job, addr, out);
		else if (addr)
			outbuf__add_hex(out, addr);
		else
			outbuf__addstr(out, "(nil)");
	} else if (tp_record__bytes(job->record, item.field, &bytes)) {
		tp_item__plan_extension(&item, conv);
		if (item.style != TP_HEX) {
			tp_item__print(&item, job->record, out);
			return;
		}
		outbuf__addstr(out, "0x");
		outbuf__add_digits(out, tp_record__read(job->record, bytes.data, bytes.len), 16,
				   2 * bytes.len, '0');
	}
}

static void print_constant_string(const struct job *job, u64 addr, struct outbuf *out)
{
	const char *text = addr ? tp_text__string(job->message->event->tep, addr) : "(null)";
	size_t len = text ? strnlen(text, (u32)job->precision) : 0;

	if (text)
		outbuf__add(out, text, len - (len && text[len - 1] == '\n'));
	else
		outbuf__add_digits(out, addr, 16, 0, 0);
}

/* The kernel escapes it so that it is one word, whatever it holds. */
static void print_untrusted(const u8 *text, u32 len, struct outbuf *out)
{
	static const char special[] = "\f\n\r\t\v\\\a\e\"", letters[] = "fnrtv\\ae\"";

	for (; len--; text++) {
		const char *found = memchr(special, *text, strlen(special));
		bool is_plain = *text > ' ' && *text < 0x7f && !strchr("='", *text);

		outbuf__add(out, "\\", found || !is_plain);
		if (found || is_plain)
			outbuf__addch(out, found ? letters[found - special] : *text);
		else
			outbuf__add_digits(out, *text, 8, 3, '0');
	}
}

/* What __print_hex() and the like make of a field's bytes. */
static void print_helper(const struct job *job, const struct tp_expr *expr, struct outbuf *out)
{
	const struct tep_format_field *field = expr->field ?: pointee(expr->left);
	struct tp_item item = { .field = field, .expr = expr->count, .in_message = true };
	u64 count = expr->count ? tp_expr__number(expr->count, job->record) : -1ULL;
	bool as_library = tp_library_parsed(field->event);
	u32 size = expr->value;
	struct tp_bytes bytes;

	if (!tp_record__bytes(job->record, field, &bytes))
		return;

	if (expr->op == OP_UNTRUSTED) {
		print_untrusted(bytes.data, min_t(u64, count, bytes.len), out);
		return;
	}
	if (expr->op == OP_ARRAY && as_library) {
		for (u32 i = 0; i < count && i < bytes.len / size; i++) {
			outbuf__add(out, " ", !!i);
			outbuf__add_unsigned(out, tp_record__read(job->record,
								  bytes.data + i * size, size));
		}
		return;
	}

	if (expr->op == OP_ARRAY) {
		item.style = TP_ARRAY;
		item.number = (struct tp_number){ TP_HEX, { size, false } };
	} else if (expr->op == OP_BITMASK) {
		item.style = as_library && strstr(field->type, "cpumask") ? TP_BITMAP_LIST :
									    TP_BITMAP;
	} else {
		item.style = TP_HEX_DUMP;
		item.layout = expr->op == OP_HEX ? " " : "";
	}
	tp_item__print(&item, job->record, out);
}

/* Finds the string of an OP_FIELD or OP_STRING_AT. Returns false if it leaves the record. */
static bool find_string(const struct tp_expr *expr, const struct tp_record *record,
			struct tp_bytes *bytes)
{
	u64 index;

	if (expr->op == OP_FIELD)
		return tp_record__bytes(record, expr->field, bytes);

	index = tp_expr__number(expr->right, record);
	return tp_record__bytes(record, expr->left->field, bytes) &&
	       index < bytes->len / sizeof(u32) &&
	       tp_record__follow(record, bytes->data + index * sizeof(u32), 0, bytes);
}

/* The branch of any "?:" that is printed. */
static const struct tp_expr *chosen(const struct tp_expr *expr, const struct tp_record *record)
{
	for (expr = tp_expr__uncast(expr); expr->op == OP_CHOICE;)
		expr = tp_expr__uncast(tp_expr__number(expr->condition, record) ? expr->left :
										  expr->right);
	return expr;
}

static void print_text(const struct job *job, const struct tp_expr *expr, struct outbuf *out)
{
	u32 most = job->precision;
	struct tp_bytes bytes;

	if (job->conv->type == 'c') {
		char c = tp_expr__number(job->conv->arg, job->record);

		outbuf__add(out, &c, !!c);
	} else if (expr->op == OP_LITERAL) {
		outbuf__add(out, expr->text, strnlen(expr->text, most));
	} else if (expr->op == OP_FLAGS || expr->op == OP_SYMBOLIC) {
		/* Without any flags, not even a name for zero is printed. */
		if (expr->op == OP_SYMBOLIC || tp_expr__number(expr->left, job->record))
			tp_expr__print(expr, job->record, out);
	} else if (expr->op != OP_FIELD && expr->op != OP_STRING_AT) {
		print_helper(job, expr, out);
	} else if (find_string(expr, job->record, &bytes)) {
		outbuf__add(out, (const char *)bytes.data,
			    strnlen((const char *)bytes.data, min(most, bytes.len)));
	} else {
		outbuf__addstr(out, "<invalid>");
	}
}

/* For %s and %c. */
static void print_padded(const struct job *job, struct outbuf *out)
{
	const struct tp_expr *expr = chosen(job->conv->arg, job->record);
	int spaces = 0;

	if (job->conv->type == 's' && is_number(expr)) {
		print_constant_string(job, address(job, expr), out);
		return;
	}

	if (job->width) {
		char text[MAX_WIDTH + 1];
		struct outbuf trial;

		outbuf__init(&trial, text, sizeof(text), /*fp=*/NULL);
		print_text(job, expr, &trial);
		spaces = job->width - outbuf__total(&trial);
	}
	pad(' ', job->flags & TP_LEFT ? 0 : spaces, out);
	print_text(job, expr, out);
	pad(' ', job->flags & TP_LEFT ? spaces : 0, out);
}

void tp_field__print_raw(const struct tep_format_field *field, const struct tp_record *record,
			 struct outbuf *out)
{
	struct tp_bytes bytes;
	struct trace_seq seq;
	u32 len = 0;

	if (!tp_record__bytes(record, field, &bytes)) {
		outbuf__addstr(out, "<invalid>");
		return;
	}

	/* libtraceevent would read on past a string that fills its field. */
	while (len < bytes.len && (isprint(bytes.data[len]) || isspace(bytes.data[len])) &&
	       isascii(bytes.data[len]))
		len++;
	if ((field->flags & TEP_FIELD_IS_STRING) && (len == bytes.len || !field->size)) {
		outbuf__add(out, (const char *)bytes.data,
			    strnlen((const char *)bytes.data, bytes.len));
		return;
	}

	trace_seq_init(&seq);
	tep_print_field(&seq, (void *)record->data, (struct tep_format_field *)field);
	if (seq.buffer)
		outbuf__add(out, seq.buffer, seq.len);
	trace_seq_destroy(&seq);
}

/* For what cannot be evaluated, "[a=1 b=2]": the fields that the argument names. */
static void print_operands(const struct job *job, struct outbuf *out)
{
	const struct tep_event *event = job->message->event;
	const char *source = tp_text__print_fmt(event) + job->conv->source;
	const char *end = source + job->conv->source_len;
	int nr = 0;

	outbuf__addch(out, '[');
	for (const struct tep_format_field *field = event->format.fields; field;
	     field = field->next) {
		size_t len = strlen(field->name);
		const char *pos = source + 1;

		/* As in "REC->name" and "__get_str(name)". */
		while (pos < end && (pos = memmem(pos, end - pos, field->name, len)) &&
		       !(strchr(">(", pos[-1]) && tp_word_length(pos) == len))
			pos++;
		if (!pos || pos >= end)
			continue;

		outbuf__add(out, " ", !!nr++);
		outbuf__addstr(out, field->name);
		outbuf__addch(out, '=');
		tp_field__print_raw(field, job->record, out);
	}
	outbuf__addch(out, ']');
}

static bool is_inside(const struct tp_expr *expr, const struct tp_record *record)
{
	struct tp_bytes bytes;

	if (!expr)
		return true;
	if (expr->field)
		return tp_record__bytes(record, expr->field, &bytes);
	return is_inside(expr->left, record) && is_inside(expr->right, record) &&
	       is_inside(expr->condition, record) && is_inside(expr->count, record);
}

static void print_conversion(const struct tp_conversion *conv, const struct tp_message *message,
			     const struct tp_record *record, struct outbuf *out)
{
	struct job job = { message, record, conv, conv->flags, 0, conv->fixed_precision };

	if (!message->understood[conv - message->format.conversions]) {
		print_operands(&job, out);
		return;
	}
	if (!is_inside(conv->arg, record) || !is_inside(conv->precision, record)) {
		outbuf__addstr(out, "<invalid>");
		return;
	}

	if (conv->width) {
		s64 width = (s32)tp_expr__number(conv->width, record);

		job.flags |= width < 0 ? TP_LEFT : 0;
		job.width = min_t(s64, width < 0 ? -width : width, MAX_WIDTH);
	}
	if (conv->precision)
		job.precision = tp_expr__number(conv->precision, record);
	job.precision = max(job.precision, -1);

	if (conv->type == 's' || conv->type == 'c')
		print_padded(&job, out);
	else if (conv->type == 'p')
		print_pointer(&job, out);
	else
		print_integer(&job, out);
}

/* A string that a probe could read has at least its NUL. */
static bool is_fault(const struct tp_conversion *conv, const struct tp_record *record)
{
	const struct tp_expr *arg = conv->arg;
	const struct tep_format_field *field = arg->op == OP_STRING_AT ? arg->left->field :
									 pointee(arg);
	struct tp_bytes bytes;

	return conv->type == 's' && arg->op != OP_ADDRESS && field && field->event->format.fields &&
	       strstarts(field->event->format.fields->name, "__probe_") &&
	       find_string(arg, record, &bytes) && !bytes.len;
}

static void print_literal(const char *text, int len, struct outbuf *out)
{
	const char *end = text + len, *percent;

	/* Each one is doubled. */
	for (; text < end && (percent = memchr(text, '%', end - text)); text = percent + 2)
		outbuf__add(out, text, percent + 1 - text);
	if (text < end)
		outbuf__add(out, text, end - text);
}

void tp_span__print(const struct tp_span *span, const struct tp_message *message,
		    const struct tp_record *record, struct outbuf *out)
{
	const struct tp_conversion *conv = span->first;
	int skip = conv->literal_len - span->before;

	for (; conv < span->end; conv++) {
		/* The quotes of a probe's format go with the string. */
		bool fault = conv[1].literal[0] == '"' && conv->literal_len > skip &&
			     conv->literal[conv->literal_len - 1] == '"' &&
			     message->understood[conv - message->format.conversions] &&
			     is_fault(conv, record);

		print_literal(conv->literal + skip, conv->literal_len - skip - fault, out);
		if (fault)
			outbuf__addstr(out, "(fault)");
		else
			print_conversion(conv, message, record, out);
		skip = fault;
	}
	print_literal(conv->literal + skip, span->after - skip, out);
}
