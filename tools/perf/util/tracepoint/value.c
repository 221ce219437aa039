// SPDX-License-Identifier: GPL-2.0
/* Finds each field's value in the sentence of a "print fmt", for a column of its own. */
#include "internal.h"

static bool is_understood(const struct tp_conversion *conv, const struct tp_message *message)
{
	return message->understood[conv - message->format.conversions];
}

/* How many characters of @conv's literal come before the first of @stops. */
static int length_until(const struct tp_conversion *conv, const char *stops)
{
	int len = 0;

	while (len < conv->literal_len && !strchr(stops, conv->literal[len]))
		len++;
	return len;
}

/* If the literal ends like "name=0x", "name: " or "name ", returns what is left after the label. */
static int after_label(const struct tp_conversion *conv, const char *name)
{
	const char *start = conv->literal, *end = start + conv->literal_len, *pos = end;
	size_t len = strlen(name);
	int left;

	while (pos > start && !strchr("=: ", pos[-1]))
		pos--;
	left = end - pos;
	if (pos == start)
		return -1;
	while (pos > start && strchr("=: ", pos[-1]))
		pos--;

	if ((size_t)(pos - start) < len || memcmp(pos - len, name, len))
		return -1;
	return pos - len == start || tp_word_length(pos - len - 1) == 0 ? left : -1;
}

/* The word after the field's name, such as "%s%s", "%d,%d" or "{%u,%u}". */
static struct tp_span find_labelled(const struct tep_format_field *field,
				    const struct tp_message *message)
{
	const struct tp_conversion *last = message->format.conversions + message->format.nr;

	tp_format__for_each(&message->format, conv) {
		struct tp_span span = { conv, conv, .before = after_label(conv, field->name) };
		bool understood = true, uses = false;

		if (span.before < 0)
			continue;
		do {
			understood &= is_understood(span.end, message);
			uses |= tp_expr__uses(span.end->arg, field);
		} while (++span.end < last &&
			 length_until(span.end, " \t\n=") == span.end->literal_len);

		/* A unit or a closing quote belongs to it, but not the sentence's punctuation. */
		span.after = length_until(span.end, span.before ? " \t\n,;:" : " \t\n,;:)]");
		if (memchr(span.end->literal, '=', span.after))
			span.after = 0;
		if (understood && uses)
			return span;
		conv = span.end - 1;
	}
	return (struct tp_span){};
}

/* The first conversion that is given all of the field. */
static struct tp_span find_direct(const struct tep_format_field *field,
				  const struct tp_message *message)
{
	tp_format__for_each(&message->format, conv) {
		bool has_prefix = conv->literal_len >= 2 &&
				  strstarts(conv->literal + conv->literal_len - 2, "0x");

		if (is_understood(conv, message) && tp_expr__is_field(conv->arg, field))
			return (struct tp_span){ conv, conv + 1, .before = has_prefix ? 2 : 0 };
	}
	return (struct tp_span){};
}

/* Is it one conversion that loses no bit of the field? */
static bool is_distinct(const struct tp_span *span, const struct tep_format_field *field)
{
	const struct tp_conversion *conv = span->first;
	int size = conv->size;

	if (span->end != conv + 1 || !tp_expr__is_field(conv->arg, field) || conv->type == 's' ||
	    conv->type == 'c' || (*conv->extension && *conv->extension != 'S'))
		return false;
	for (const struct tp_expr *cast = conv->arg; cast; cast = cast->left)
		size = min_t(int, size, cast->type.size);
	return size >= field->size;
}

void tp_value__init(struct tp_value *value, const struct tep_format_field *field,
		    const struct tp_message *message)
{
	struct tp_span direct = find_direct(field, message);

	value->field = field;
	value->span = find_labelled(field, message);
	if (!value->span.first)
		value->span = direct;

	/* Raw values are what libtraceevent has shown: it uses the conversions of numbers. */
	if (direct.first && !*direct.first->extension &&
	    (tp_is_integer(field) ? tp_library_parsed(message->event) : direct.first->type == 's'))
		value->raw_span = direct;

	value->is_distinct = !value->span.first || is_distinct(&value->span, field);
	value->is_own = true;
	for (const struct tp_conversion *conv = value->span.first; conv != value->span.end; conv++)
		value->is_own &= tp_expr__uses_only(conv->arg, field) && !conv->precision &&
				 !tp_expr__uncast(conv->arg)->count && !conv->width;
}

/* Returns NULL for the fields that all events have. */
static const struct tp_value *find_value(const struct tp_message *message,
					 const struct tep_format_field *field)
{
	for (int i = 0; i < message->event->format.nr_fields; i++) {
		if (message->values[i].field == field)
			return &message->values[i];
	}
	return NULL;
}

void tp_message__print_field(const struct tp_message *message, const struct tep_format_field *field,
			     bool raw, const struct tp_record *record, struct outbuf *out)
{
	const struct tp_value *value = find_value(message, field);
	const struct tp_span *span = !value ? NULL : raw ? &value->raw_span : &value->span;

	if (span && span->first)
		tp_span__print(span, message, record, out);
	else
		tp_field__print_raw(field, record, out);
}

size_t tp_message__format_field(const struct tp_message *message,
				const struct tep_format_field *field, bool raw,
				const struct tp_record *record, char text[TP_MAX_TEXT])
{
	struct outbuf out;

	outbuf__init(&out, text, TP_MAX_TEXT, /*fp=*/NULL);
	tp_message__print_field(message, field, raw, record, &out);
	return outbuf__flush(&out);
}

static int compare_bytes(const struct tep_format_field *field, const struct tp_record *a,
			 const struct tp_record *b)
{
	struct tp_bytes left = {}, right = {};
	bool has_left = tp_record__bytes(a, field, &left);
	bool has_right = tp_record__bytes(b, field, &right);

	if (!has_left || !has_right)
		return has_left - has_right;
	return memcmp(left.data, right.data, min(left.len, right.len)) ?:
	       (int)left.len - (int)right.len;
}

int tp_message__compare_field(const struct tp_message *message,
			      const struct tep_format_field *field, bool raw,
			      const struct tp_record *a, const struct tp_record *b)
{
	const struct tp_value *value = find_value(message, field);
	char left[TP_MAX_TEXT], right[TP_MAX_TEXT];
	int cmp = compare_bytes(field, a, b);

	/* What follows the NUL of a string is not shown. Raw numbers are told apart. */
	if (!value || (raw ? !value->raw_span.first || tp_is_integer(field) : value->is_distinct) ||
	    (!cmp && value->is_own))
		return cmp;

	tp_message__format_field(message, field, raw, a, left);
	tp_message__format_field(message, field, raw, b, right);
	return strcmp(left, right);
}
