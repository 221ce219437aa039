// SPDX-License-Identifier: GPL-2.0
/* Pairs the conversions of an event's "print fmt" with their arguments. */
#include "trace/tp_format.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/zalloc.h>

static const struct tep_print_arg *take_arg(const struct tep_print_arg **args)
{
	const struct tep_print_arg *arg = *args;

	if (arg)
		*args = arg->next;
	return arg;
}

static const char *parse_size(const char *pos, int long_size, int *size)
{
	if (pos[0] == 'h') {
		*size = pos[1] == 'h' ? 1 : 2;
		return pos + (pos[1] == 'h' ? 2 : 1);
	}
	if (pos[0] == 'l' && pos[1] == 'l') {
		*size = 8;
		return pos + 2;
	}
	if (*pos && strchr("LlzZt", *pos)) {
		*size = *pos == 'L' ? 8 : long_size;
		return pos + 1;
	}
	*size = 4;
	return pos;
}

/* @pos is just past the '%'. Returns the end of the conversion. */
static const char *tp_conversion__parse(struct tp_conversion *conv, const char *pos,
					const struct tep_print_arg **args, int long_size)
{
	pos += strspn(pos, "-+ #0");
	if (*pos == '*')
		conv->width = take_arg(args);
	else
		conv->fixed_width = strtol(pos, NULL, 10);
	pos += strspn(pos, "*0123456789");

	if (*pos == '.') {
		if (*++pos == '*')
			conv->precision = take_arg(args);
		pos += strspn(pos, "*0123456789");
	}

	pos = parse_size(pos, long_size, &conv->size);
	if (!*pos)
		return pos;
	conv->type = *pos++;
	conv->arg = take_arg(args);

	if (conv->type == 'p') {
		conv->size = long_size;
		for (size_t i = 0; isalnum(*pos); pos++) {
			if (i < sizeof(conv->extension) - 1)
				conv->extension[i++] = *pos;
		}
	}
	return pos;
}

int tp_format__init(struct tp_format *format, const struct tep_event *event)
{
	const struct tep_print_arg *args = event->print_fmt.args;
	const char *literal = event->print_fmt.format, *pos = literal;
	size_t nr_args = 0;

	for (const struct tep_print_arg *arg = args; arg; arg = arg->next)
		nr_args++;

	format->nr = 0;
	format->conversions = NULL;
	if (nr_args > TP_FORMAT_MAX_ARGS || tp_count_fields(event) > TP_FORMAT_MAX_ARGS)
		return 0;

	format->conversions = calloc(nr_args + 1, sizeof(*format->conversions));
	if (!format->conversions)
		return -ENOMEM;

	while (pos && (pos = strchr(pos, '%'))) {
		struct tp_conversion *conv = &format->conversions[format->nr];

		if (pos[1] == '%') {
			pos += 2;
			continue;
		}
		conv->literal = literal;
		conv->literal_len = pos - literal;
		pos = tp_conversion__parse(conv, pos + 1, &args, tp_long_size(event->tep));
		if (!conv->arg)
			break;
		literal = pos;
		format->nr++;
	}
	return 0;
}

void tp_format__exit(struct tp_format *format)
{
	zfree(&format->conversions);
	format->nr = 0;
}

const struct tep_print_arg *tp_arg__uncast(const struct tep_print_arg *arg)
{
	while (arg && arg->type == TEP_PRINT_TYPE)
		arg = arg->typecast.item;
	return arg;
}

const struct tep_print_arg *tp_arg__op(const struct tep_print_arg *arg, const char *op)
{
	arg = tp_arg__uncast(arg);
	return arg && arg->type == TEP_PRINT_OP && !strcmp(arg->op.op, op) ? arg : NULL;
}

bool tp_arg__is_field(const struct tep_print_arg *arg, const struct tep_format_field *field)
{
	const char *name = NULL;

	arg = tp_arg__uncast(arg);
	if (!arg)
		return false;

	if (arg->type == TEP_PRINT_FIELD)
		name = arg->field.name;
	else if (arg->type == TEP_PRINT_STRING)
		name = arg->string.string;
	else if (arg->type == TEP_PRINT_BITMASK)
		name = arg->bitmask.bitmask;
	else if (arg->type == TEP_PRINT_DYNAMIC_ARRAY && arg->dynarray.field)
		name = arg->dynarray.field->name;

	return name && !strcmp(name, field->name);
}

bool tp_arg__uses(const struct tep_print_arg *arg, const struct tep_format_field *field)
{
	arg = tp_arg__uncast(arg);
	if (!arg)
		return false;

	if (arg->type == TEP_PRINT_OP)
		return tp_arg__uses(arg->op.left, field) || tp_arg__uses(arg->op.right, field);
	if (arg->type == TEP_PRINT_FLAGS)
		return tp_arg__uses(arg->flags.field, field);
	if (arg->type == TEP_PRINT_SYMBOL)
		return tp_arg__uses(arg->symbol.field, field);
	if (arg->type == TEP_PRINT_HEX || arg->type == TEP_PRINT_HEX_STR)
		return tp_arg__uses(arg->hex.field, field);
	if (arg->type == TEP_PRINT_INT_ARRAY)
		return tp_arg__uses(arg->int_array.field, field);
	return tp_arg__is_field(arg, field);
}
