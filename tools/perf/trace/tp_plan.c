// SPDX-License-Identifier: GPL-2.0
/*
 * Turns an event's "print fmt", which is a sentence, into a way to print each of
 * its fields. What the sentence does not settle, the field's type does.
 */
#include "trace/tp_plan.h"

#include <errno.h>
#include <stdlib.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

/* MINORBITS: the kernel's own dev_t differs from that of user space. */
#define MINOR_SHIFT	"20"

static bool tp_number__init(struct tp_number *number, const struct tp_conversion *conv)
{
	static const struct {
		const char *types;
		enum tp_style style;
	} styles[] = {
		{ "diu", TP_DECIMAL }, { "xX", TP_HEX }, { "o", TP_OCTAL }, { "c", TP_CHAR },
		{ "p", TP_POINTER },
	};

	for (size_t i = 0; i < ARRAY_SIZE(styles); i++) {
		if (!strchr(styles[i].types, conv->type) || !tp_size_is_integer(conv->size))
			continue;
		number->style = styles[i].style;
		number->type = (struct tp_type){ conv->size, strchr("di", conv->type) };
		return true;
	}
	return false;
}

static int nr_uses(const struct tp_format *format, const struct tep_format_field *field)
{
	const struct tp_conversion *conv;
	int nr = 0;

	tp_format__for_each(format, conv)
		nr += tp_arg__uses(conv->arg, field);
	return nr;
}

static void tp_item__plan_number(struct tp_item *item, const struct tp_format *format)
{
	struct tep_format_field *field = item->field;
	bool printed_again = nr_uses(format, field) > 1;
	const struct tp_conversion *conv;

	tp_format__for_each(format, conv) {
		struct tp_number number;
		struct tp_expr *expr;

		if (!tp_arg__is_field(conv->arg, field) || !tp_number__init(&number, conv))
			continue;
		expr = tp_expr__new_number(conv->arg, field->event);
		if (!expr)
			continue;

		/* Half of a value whose other half is printed too. */
		if (min(tp_expr__narrowest(expr), conv->size) < field->size && printed_again) {
			tp_expr__delete(expr);
			continue;
		}
		item->expr = expr;
		item->number = number;
		item->has_conversion = true;
		return;
	}
}

static bool is_device(const struct tep_format_field *field, const struct tp_format *format)
{
	if (!strcmp(field->type, "dev_t"))
		return true;

	/* MAJOR() and MINOR() of some other type. */
	for (int i = 0; i + 1 < format->nr; i++) {
		const struct tep_print_arg *major = tp_arg__op(format->conversions[i].arg, ">>");
		const struct tep_print_arg *minor = tp_arg__op(format->conversions[i + 1].arg, "&");

		if (major && minor && tp_arg__is_field(major->op.left, field) &&
		    tp_arg__is_field(minor->op.left, field) && major->op.right &&
		    major->op.right->type == TEP_PRINT_ATOM &&
		    !strcmp(major->op.right->atom.atom, MINOR_SHIFT))
			return true;
	}
	return false;
}

/* Keeps punctuation between neighbours, as in "be,0,4". Otherwise keeps a "label=". */
static char *make_glue(const struct tp_conversion *conv, bool adjacent)
{
	const char *end = conv->literal + conv->literal_len, *label = end;
	char *glue;

	if (adjacent && (int)strspn(conv->literal, ",:|/+-.") >= conv->literal_len)
		return strndup(conv->literal, conv->literal_len);

	while (label > conv->literal && !isalnum(label[-1]))
		label--;
	end = label;
	while (label > conv->literal && (isalnum(label[-1]) || label[-1] == '_'))
		label--;

	if (asprintf(&glue, " %.*s%s", (int)(end - label), label, end > label ? "=" : "") < 0)
		return NULL;
	return glue;
}

static struct tp_expr *compile_use(const struct tp_conversion *conv, struct tep_format_field *field,
				   struct tp_number *number)
{
	if (!tp_arg__uses(conv->arg, field))
		return NULL;
	if (conv->type == 's')
		return tp_expr__new_text(conv->arg, field->event);
	return tp_number__init(number, conv) ? tp_expr__new_number(conv->arg, field->event) : NULL;
}

static bool continues_text(const struct tp_format *format, const struct tp_piece *uses, int i)
{
	return i > 0 && i < format->nr && !format->conversions[i].literal_len &&
	       uses[i - 1].expr && uses[i - 1].is_text && uses[i].expr && uses[i].is_text;
}

/* Is conversion @i one of a run like "%s%s" that has names in it? */
static bool touches_names(const struct tp_format *format, const struct tp_piece *uses, int i,
			  const struct tep_format_field *field)
{
	while (continues_text(format, uses, i))
		i--;
	do {
		if (tp_expr__naming(uses[i].expr, field))
			return true;
	} while (continues_text(format, uses, ++i));
	return false;
}

/* Is all that the format says about @field 'field ? "write" : "read"'? */
static bool is_two_words(const struct tp_format *format, const struct tp_piece *uses,
			 const struct tep_format_field *field)
{
	for (int i = 0; i < format->nr; i++) {
		if (uses[i].expr && uses[i].is_text && tp_expr__word_if_set(uses[i].expr, field))
			return nr_uses(format, field) == 1;
	}
	return false;
}

/* Is @field only printed in parts, as in "%d/%d" of its two halves? */
static bool is_split(const struct tp_format *format, const struct tp_piece *uses,
		     const struct tep_format_field *field)
{
	int nr = 0;

	for (int i = 0; i < format->nr; i++) {
		const struct tp_conversion *conv = &format->conversions[i];

		if (!tp_arg__uses(conv->arg, field))
			continue;
		if (!uses[i].expr || uses[i].is_text || !tp_expr__uses_only(uses[i].expr, field))
			return false;
		if (nr++ && (!uses[i - 1].expr || conv->literal_len != 1 ||
			     !strchr(":/", *conv->literal)))
			return false;
	}
	return nr > 1;
}

/* In "cpu=1 idx=228 flags=D", the field's name does not say what the 1 is. */
static const char *first_label(const struct tp_item *item)
{
	const struct tp_piece *pieces = item->pieces;
	const char *label = skip_spaces(pieces[0].glue), *name = item->field->name;

	if (item->nr_pieces < 2 || pieces[0].is_text || !strchr(pieces[1].glue, '=') ||
	    !strchr(label, '=') || (strstarts(label, name) && label[strlen(name)] == '='))
		return NULL;
	return label;
}

/*
 * If a helper names the whole field, its text is the value. If helpers name only
 * some bits, whatever else the format says about the field is needed too.
 */
static int tp_item__plan_names(struct tp_item *item, const struct tp_format *format)
{
	struct tp_piece *uses = calloc(format->nr + 1, sizeof(*uses));
	struct tep_format_field *field = item->field;
	enum tp_naming naming = TP_NAMES_NOTHING;
	bool all_named = false;
	int err = 0, last = -1;

	if (!uses)
		return -ENOMEM;

	for (int i = 0; i < format->nr; i++) {
		uses[i].is_text = format->conversions[i].type == 's';
		uses[i].expr = compile_use(&format->conversions[i], field, &uses[i].number);
		if (uses[i].expr)
			naming = max(naming, tp_expr__naming(uses[i].expr, field));
	}

	if (!naming && !item->has_conversion && item->style != TP_POINTER &&
	    (is_two_words(format, uses, field) || is_split(format, uses, field)))
		naming = TP_NAMES_PART;

	/* The uses that are wanted get glue. */
	for (int i = 0; naming && i < format->nr; i++) {
		if (!uses[i].expr)
			continue;
		/* Once is enough. */
		if (all_named && !continues_text(format, uses, i))
			break;
		if (!touches_names(format, uses, i, field) &&
		    (naming == TP_NAMES_ALL || !tp_expr__uses_only(uses[i].expr, field)))
			continue;
		uses[i].glue = make_glue(&format->conversions[i], last == i - 1);
		if (!uses[i].glue)
			err = -ENOMEM;
		all_named |= tp_expr__naming(uses[i].expr, field) == TP_NAMES_ALL;
		last = i;
	}

	for (int i = 0; i < format->nr; i++) {
		if (uses[i].glue)
			uses[item->nr_pieces++] = uses[i];
		else
			tp_expr__delete(uses[i].expr);
	}

	if (item->nr_pieces) {
		item->style = TP_NAMES;
		item->pieces = uses;
		item->label = first_label(item);
	} else {
		free(uses);
	}
	return err;
}

static bool is_printed_as_string(const struct tep_format_field *field,
				 const struct tp_format *format)
{
	const struct tp_conversion *conv;

	tp_format__for_each(format, conv) {
		if (conv->type == 's' && tp_arg__is_field(conv->arg, field))
			return true;
	}
	return false;
}

static int tp_item__plan_integer(struct tp_item *item, const struct tp_format *format, bool raw)
{
	struct tep_format_field *field = item->field;

	item->number.type = tp_field__type(field);
	item->number.style = field->flags & TEP_FIELD_IS_POINTER ? TP_POINTER : TP_DECIMAL;
	/* A system call's result is printed with %lx, but -2 says more. */
	if (strcmp(field->event->system, "syscalls") || !item->number.type.is_signed)
		tp_item__plan_number(item, format);

	item->code = tp_field__code(field, format);
	if (is_printed_as_string(field, format) ||
	    (!item->has_conversion && !strcmp(field->type, "const char *"))) {
		item->number.style = TP_POINTER;
		item->style = TP_CONSTANT_STRING;
	} else {
		item->style = is_device(field, format) ? TP_DEVICE : item->number.style;
	}

	/* libtraceevent cannot parse what ntohs() and the like expand to. */
	item->swapped = !raw && !nr_uses(format, field) &&
			strstarts(field->type,
				  tep_is_file_bigendian(field->event->tep) ? "__le" : "__be");

	if (raw) {
		if (item->number.style == TP_CHAR)
			item->number.style = TP_DECIMAL;
		if (item->number.style == TP_POINTER)
			item->number.style = TP_HEX;
		item->style = item->number.style;
		return 0;
	}
	return item->style <= TP_POINTER ? tp_item__plan_names(item, format) : 0;
}

/* "field", "&field" or "&field[0]". */
static bool is_address_of(const struct tep_print_arg *arg, const struct tep_format_field *field)
{
	const struct tep_print_arg *op = tp_arg__op(arg, "&");

	if (op && (!op->op.left || op->op.left->type == TEP_PRINT_NULL))
		return tp_arg__uses(op->op.right, field);
	/* An integer has lost its '&' in tp_repair(). */
	return tp_arg__is_field(arg, field) &&
	       !(tp_field__is_integer(field) && (field->flags & TEP_FIELD_IS_POINTER));
}

static void tp_item__set_count(struct tp_item *item, const struct tep_print_arg *count)
{
	item->expr = tp_expr__new_number(count, item->field->event);
}

static bool tp_item__plan_extension(struct tp_item *item, const struct tp_conversion *conv)
{
	static const struct {
		const char *prefix;
		enum tp_style style;
	} extensions[] = {
		{ "I4", TP_IPV4 }, { "i4", TP_IPV4 }, { "I6", TP_IPV6 }, { "i6", TP_IPV6 },
		{ "IS", TP_SOCKADDR }, { "iS", TP_SOCKADDR }, { "M", TP_MAC }, { "m", TP_MAC },
		{ "U", TP_UUID }, { "h", TP_HEX_DUMP }, { "bl", TP_BITMAP_LIST },
		{ "b", TP_BITMAP },
	};
	const char *ext = conv->extension;

	/* %pa and %pad take a physical or DMA address by reference. */
	if (ext[0] == 'a' && tp_field__is_integer(item->field)) {
		item->style = TP_HEX;
		item->number = (struct tp_number){ TP_HEX, { item->field->size, false } };
		item->has_conversion = true;
		return true;
	}

	for (size_t i = 0; i < ARRAY_SIZE(extensions); i++) {
		if (!strstarts(ext, extensions[i].prefix))
			continue;

		item->style = extensions[i].style;
		tp_item__set_count(item, conv->width);
		if (item->style == TP_HEX_DUMP)
			ext = ext[1] == 'C' ? ":" : ext[1] == 'D' ? "-" : ext[1] == 'N' ? "" : " ";
		strlcpy(item->modifiers, ext, sizeof(item->modifiers));
		return true;
	}
	return false;
}

/* Is @field what @arg prints, at least in one branch of a "?:"? Returns that branch. */
static const struct tep_print_arg *find_branch(const struct tep_print_arg *arg,
					       const struct tep_format_field *field)
{
	const struct tep_print_arg *op = tp_arg__op(arg, "?");

	if (op)
		return find_branch(op->op.right, field);
	op = tp_arg__op(arg, ":");
	if (op)
		return find_branch(op->op.left, field) ?: find_branch(op->op.right, field);
	return tp_arg__uses(arg, field) ? tp_arg__uncast(arg) : NULL;
}

static void tp_item__plan_int_array(struct tp_item *item, const struct tep_print_arg *arg)
{
	const struct tep_print_arg *size = tp_arg__uncast(arg->int_array.el_size);

	item->style = TP_ARRAY;
	item->number.style = TP_HEX;
	item->number.type.is_signed = false;
	if (size && size->type == TEP_PRINT_ATOM && tp_size_is_integer(atoi(size->atom.atom)))
		item->number.type.size = atoi(size->atom.atom);
	tp_item__set_count(item, arg->int_array.count);
}

/* Returns true if @conv settles how the bytes are printed. */
static bool tp_item__plan_bytes(struct tp_item *item, const struct tp_conversion *conv)
{
	struct tep_format_field *field = item->field;
	const struct tep_print_arg *arg = find_branch(conv->arg, field);
	struct tp_number element;

	if (!arg)
		return false;
	if (conv->type == 'p' && is_address_of(arg, field))
		return tp_item__plan_extension(item, conv);
	if (tp_field__is_integer(field))
		return false;

	if (arg->type == TEP_PRINT_HEX || arg->type == TEP_PRINT_HEX_STR) {
		item->style = TP_HEX_DUMP;
		item->modifiers[0] = arg->type == TEP_PRINT_HEX ? ' ' : '\0';
		tp_item__set_count(item, arg->hex.size);
	} else if (arg->type == TEP_PRINT_INT_ARRAY) {
		tp_item__plan_int_array(item, arg);
	} else if (arg->type == TEP_PRINT_BITMASK) {
		item->style = TP_BITMAP;
	} else if (conv->type == 's' && tp_arg__is_field(arg, field)) {
		item->style = TP_STRING;
		tp_item__set_count(item, conv->precision);
	} else if (tp_arg__op(arg, "[") && conv->type != 'c' && tp_number__init(&element, conv)) {
		item->style = TP_ARRAY;
		item->number.style = element.style;
		item->number.type.is_signed &= element.type.is_signed;
		item->code = tp_conversion__code(conv);
	} else {
		return false;
	}
	return true;
}

static void tp_item__default_bytes(struct tp_item *item)
{
	struct tep_format_field *field = item->field;
	struct tp_type type = tp_type__parse(field->type, tp_long_size(field->event->tep));

	if (!(field->flags & TEP_FIELD_IS_DYNAMIC) && field->arraylen &&
	    tp_size_is_integer(field->size / field->arraylen))
		type.size = field->size / field->arraylen;
	else if (!tp_size_is_integer(type.size) || !(field->flags & TEP_FIELD_IS_ARRAY))
		type.size = 1;
	type.is_signed |= !!(field->flags & TEP_FIELD_IS_SIGNED);

	item->number = (struct tp_number){ type.is_signed ? TP_DECIMAL : TP_HEX, type };
	if (strstr(field->type, "cpumask"))
		item->style = TP_BITMAP;
	else if (type.size == 1 && strstr(field->type, "char") && !strstr(field->type, "signed"))
		item->style = TP_STRING;
	else
		item->style = TP_ARRAY;
}

/* Does the format print each byte of @field in turn, with @separator between them? */
static bool is_spelled_out(const struct tep_format_field *field, const struct tp_format *format,
			   const char *types, char separator)
{
	const struct tp_conversion *conv;
	int nr = 0;

	tp_format__for_each(format, conv) {
		const struct tep_print_arg *op = tp_arg__op(conv->arg, "[");
		const struct tep_print_arg *index = op ? op->op.right : NULL;

		if (!index || !tp_arg__is_field(op->op.left, field))
			continue;
		if (index->type != TEP_PRINT_ATOM || atoi(index->atom.atom) != nr ||
		    !strchr(types, conv->type) ||
		    (nr && (conv->literal_len != 1 || *conv->literal != separator)))
			return false;
		nr++;
	}
	return nr > 1 && nr == field->size && !(field->flags & TEP_FIELD_IS_DYNAMIC);
}

static int tp_item__plan(struct tp_item *item, const struct tp_format *format, bool raw)
{
	const struct tp_conversion *conv;

	if (!tp_field__is_integer(item->field))
		tp_item__default_bytes(item);

	/* Addresses, from before there were %pM and %pI4. */
	if (is_spelled_out(item->field, format, "xX", ':')) {
		item->style = TP_HEX_DUMP;
		item->modifiers[0] = ':';
		return 0;
	}
	if (item->field->size == 4 && is_spelled_out(item->field, format, "du", '.')) {
		item->style = TP_IPV4;
		return 0;
	}

	tp_format__for_each(format, conv) {
		if (tp_item__plan_bytes(item, conv))
			return 0;
	}
	return tp_field__is_integer(item->field) ? tp_item__plan_integer(item, format, raw) : 0;
}

/* Since v6.19, sys_enter_* events put what "name" points to in "__name_val". */
static void tp_plan__pair_captures(struct tp_plan *plan)
{
	for (int i = 0; i < plan->nr_items; i++) {
		struct tp_item *capture = &plan->items[i];
		const char *name = capture->field->name;

		if (!strcmp(name, "__syscall_nr"))
			capture->style = TP_HIDDEN;
		if (!(capture->field->flags & TEP_FIELD_IS_DYNAMIC) || !strstarts(name, "__"))
			continue;

		for (int j = 0; j < i; j++) {
			const char *pointer = plan->items[j].field->name;

			if (strstarts(name + 2, pointer) &&
			    !strcmp(name + 2 + strlen(pointer), "_val")) {
				plan->items[j].captured = capture->field;
				plan->items[j].captured_is_string =
					is_printed_as_string(capture->field, &plan->format);
				capture->style = TP_HIDDEN;
			}
		}
	}
}

struct tp_plan *tp_plan__new(struct tep_event *event, bool raw)
{
	struct tp_plan *plan;

	plan = zalloc(sizeof(*plan) + tp_count_fields(event) * sizeof(*plan->items));
	if (!plan || tp_format__init(&plan->format, event))
		goto out_delete;

	for (struct tep_format_field *field = event->format.fields; field; field = field->next) {
		struct tp_item *item = &plan->items[plan->nr_items++];

		item->field = field;
		if (tp_item__plan(item, &plan->format, raw))
			goto out_delete;
	}

	if (!strcmp(event->system, "syscalls") && strstarts(event->name, "sys_enter_") &&
	    plan->nr_items <= TP_FORMAT_MAX_ARGS)
		tp_plan__pair_captures(plan);
	return plan;

out_delete:
	tp_plan__delete(plan);
	return NULL;
}

void tp_plan__delete(struct tp_plan *plan)
{
	if (!plan)
		return;

	for (int i = 0; i < plan->nr_items; i++) {
		struct tp_item *item = &plan->items[i];

		for (int j = 0; j < item->nr_pieces; j++) {
			free(item->pieces[j].glue);
			tp_expr__delete(item->pieces[j].expr);
		}
		free(item->pieces);
		tp_expr__delete(item->expr);
	}
	tp_format__exit(&plan->format);
	free(plan);
}
