// SPDX-License-Identifier: GPL-2.0
/*
 * Turns an event's "print fmt", which is a sentence, into a way to print each of
 * its fields. What the sentence does not settle, the field's type does.
 */
#include "internal.h"

#include <errno.h>
#include <stdlib.h>
#include <linux/zalloc.h>

/* Is @expr, under any casts, @op of all of @field? If so, returns the other operand. */
static const struct tp_expr *operand_with(const struct tp_expr *expr, enum tp_op op,
					  const struct tep_format_field *field)
{
	expr = tp_expr__uncast(expr);
	return expr->op == op && tp_expr__is_field(expr->left, field) ? expr->right : NULL;
}

static bool is_constant(const struct tp_expr *expr, u64 value)
{
	return expr && expr->op == OP_CONSTANT && expr->value == value;
}

static bool tp_number__init(struct tp_number *number, const struct tp_conversion *conv)
{
	static const char * const types[] = {
		[TP_DECIMAL] = "diu", [TP_HEX] = "xX", [TP_OCTAL] = "o", [TP_CHAR] = "c",
		[TP_POINTER] = "p",
	};

	for (size_t style = 0; style < ARRAY_SIZE(types); style++) {
		if (strchr(types[style], conv->type)) {
			number->style = style;
			number->type = (struct tp_type){ conv->size, strchr("di", conv->type) };
			return true;
		}
	}
	return false;
}

static int nr_uses(const struct tp_format *format, const struct tep_format_field *field)
{
	int nr = 0;

	for (int i = 0; i < format->nr; i++)
		nr += tp_expr__uses(format->conversions[i].arg, field);
	return nr;
}

static void plan_number(struct tp_item *item, const struct tp_format *format)
{
	bool printed_again = nr_uses(format, item->field) > 1;

	tp_format__for_each(format, conv) {
		int size = conv->size;

		/* For "pfn != -1 ? pfn : 0", only the base is taken over. */
		if (conv->type == 'x' && conv->arg->op == OP_CHOICE &&
		    tp_expr__is_field(conv->arg->left, item->field))
			item->number = (struct tp_number){ TP_HEX, { item->field->size, false } };
		if (!tp_expr__is_field(conv->arg, item->field))
			continue;
		for (const struct tp_expr *cast = conv->arg; cast; cast = cast->left)
			size = min_t(int, size, cast->type.size);
		/* Not half of a value whose other half is printed too. */
		if ((size >= item->field->size || !printed_again) &&
		    tp_number__init(&item->number, conv)) {
			item->expr = conv->arg;
			item->has_conversion = true;
			return;
		}
	}
}

static bool is_device(const struct tep_format_field *field, const struct tp_format *format)
{
	/* MAJOR() and MINOR() of some other type. */
	for (int i = 0; i + 1 < format->nr; i++) {
		if (is_constant(operand_with(format->conversions[i].arg, OP_SHR, field),
				TP_MINOR_BITS) &&
		    operand_with(format->conversions[i + 1].arg, OP_AND, field))
			return true;
	}
	return !strcmp(field->type, "dev_t");
}

enum tp_code tp_conversion__code(const struct tp_conversion *conv)
{
	const char *ext = conv->extension;

	if (ext[0] == 'B')
		return TP_CODE_RETURN_ADDRESS;
	/* Before v5.5, %pf and %pF were symbols too. */
	if (ext[0] == 's' || ext[0] == 'S' || !strcmp(ext, "f") || !strcmp(ext, "F"))
		return TP_CODE_ADDRESS;
	return TP_CODE_NONE;
}

static bool is_stext(const struct tp_expr *expr)
{
	return expr->op == OP_UNKNOWN && expr->text &&
	       tp_word_is(expr->text, tp_word_length(expr->text), "_stext");
}

static enum tp_code field_code(const struct tep_format_field *field, const struct tp_format *format)
{
	enum tp_code verdict = TP_CODE_UNKNOWN;

	tp_format__for_each(format, conv) {
		const struct tp_expr *arg = tp_expr__uncast(conv->arg);
		bool direct = tp_expr__is_field(arg, field);
		enum tp_code code = tp_conversion__code(conv);

		if (code && direct)
			return code;
		if (code && arg->op == OP_ADD &&
		    ((is_stext(arg->left) && tp_expr__is_field(arg->right, field)) ||
		     (is_stext(arg->right) && tp_expr__is_field(arg->left, field))))
			return TP_CODE_TEXT_OFFSET;
		/* Hex says nothing about what an address points to. Anything else does. */
		if (tp_expr__uses(arg, field) && !(direct && strchr("pxX", conv->type)))
			verdict = TP_CODE_NONE;
	}
	return verdict;
}

/* How much of a field goes through __print_flags() or __print_symbolic(). */
enum naming { NAMES_NOTHING, NAMES_PART, NAMES_ALL };

static enum naming naming_of(const struct tp_expr *expr, const struct tep_format_field *field)
{
	if (expr->op == OP_CHOICE)
		return max(naming_of(expr->left, field), naming_of(expr->right, field));
	if (!expr->names || !tp_expr__uses(expr, field) || !tp_expr__uses_only(expr, field))
		return NAMES_NOTHING;
	return tp_expr__is_field(expr->left, field) ? NAMES_ALL : NAMES_PART;
}

/* Keeps punctuation between neighbours, as in "be,0,4". Otherwise keeps the last word. */
static void set_glue(struct tp_piece *piece, const struct tp_conversion *conv, bool adjacent)
{
	const char *start = conv->literal, *end = start + conv->literal_len;

	piece->glue_is_label = !adjacent || start + strspn(start, ",:|/+-.") < end;
	if (piece->glue_is_label) {
		while (end > conv->literal && !isalnum(end[-1]))
			end--;
		start = end;
		while (start > conv->literal && (isalnum(start[-1]) || start[-1] == '_'))
			start--;
	}
	piece->glue = start;
	piece->glue_len = end - start;
}

static bool is_text(const struct tp_piece *use)
{
	return use->expr && use->expr->yields == TP_YIELDS_TEXT;
}

static bool continues_text(const struct tp_format *format, const struct tp_piece *uses, int i)
{
	return i > 0 && i < format->nr && !format->conversions[i].literal_len &&
	       is_text(&uses[i - 1]) && is_text(&uses[i]);
}

/* Is conversion @i one of a run like "%s%s" that has names in it? */
static bool touches_names(const struct tp_format *format, const struct tp_piece *uses, int i,
			  const struct tep_format_field *field)
{
	while (continues_text(format, uses, i))
		i--;
	do {
		if (naming_of(uses[i].expr, field))
			return true;
	} while (continues_text(format, uses, ++i));
	return false;
}

/* Is all that the format says 'field ? "write" : "read"', or "%d/%d" of the field's parts? */
static bool is_words_or_parts(const struct tp_format *format, const struct tp_piece *uses,
			      const struct tep_format_field *field)
{
	int nr = 0;

	for (int i = 0; i < format->nr; i++) {
		const struct tp_conversion *conv = &format->conversions[i];

		if (!tp_expr__uses(conv->arg, field))
			continue;
		if (is_text(&uses[i]))
			return tp_expr__word_if_set(conv->arg, field) &&
			       nr_uses(format, field) == 1;
		if (!uses[i].expr || !tp_expr__uses_only(conv->arg, field))
			return false;
		if (nr++ && (!uses[i - 1].expr || conv->literal_len != 1 ||
			     !strchr(":/", *conv->literal)))
			return false;
	}
	return nr > 1;
}

/*
 * If a helper names the whole field, its text is the value. If helpers name only
 * some bits, whatever else the format says about the field is needed too.
 */
static int plan_names(struct tp_item *item, const struct tp_format *format)
{
	struct tp_piece *uses = calloc(format->nr + 1, sizeof(*uses));
	const struct tep_format_field *field = item->field;
	enum naming naming = NAMES_NOTHING;
	bool all_named = false;
	int last = -1;

	if (!uses)
		return -ENOMEM;

	for (int i = 0; i < format->nr; i++) {
		const struct tp_conversion *conv = &format->conversions[i];
		bool is_number = tp_number__init(&uses[i].number, conv);

		if (conv->arg->yields == (is_number ? TP_YIELDS_NUMBER : TP_YIELDS_TEXT) &&
		    tp_expr__uses(conv->arg, field)) {
			uses[i].expr = conv->arg;
			naming = max(naming, naming_of(conv->arg, field));
		}
	}

	if (!naming && !item->has_conversion && item->style != TP_POINTER &&
	    is_words_or_parts(format, uses, field))
		naming = NAMES_PART;

	/* The uses that are wanted get glue. */
	for (int i = 0; naming && i < format->nr; i++) {
		if (!uses[i].expr)
			continue;
		/* Once is enough. */
		if (all_named && !continues_text(format, uses, i))
			break;
		if (!touches_names(format, uses, i, field) &&
		    (naming == NAMES_ALL || !tp_expr__uses_only(uses[i].expr, field)))
			continue;
		set_glue(&uses[i], &format->conversions[i], last == i - 1);
		all_named |= naming_of(uses[i].expr, field) == NAMES_ALL;
		last = i;
	}

	for (int i = 0; i < format->nr; i++) {
		if (uses[i].glue)
			uses[item->nr_pieces++] = uses[i];
	}

	if (!item->nr_pieces) {
		free(uses);
		return 0;
	}

	item->style = TP_NAMES;
	item->pieces = uses;
	/* In "cpu=1 idx=228 flags=D", the field's name does not say what the 1 is. */
	item->first_has_label = item->nr_pieces > 1 && !is_text(uses) &&
				uses[0].glue_is_label && uses[0].glue_len &&
				uses[1].glue_is_label && uses[1].glue_len &&
				!tp_word_is(uses->glue, uses->glue_len, field->name);
	return 0;
}

static bool is_printed_as_string(const struct tep_format_field *field,
				 const struct tp_format *format)
{
	tp_format__for_each(format, conv) {
		if (conv->type == 's' && tp_expr__is_field(conv->arg, field))
			return true;
	}
	return false;
}

static int plan_integer(struct tp_item *item, const struct tp_format *format, bool raw)
{
	const struct tep_format_field *field = item->field;

	item->number.type = tp_type__of(field);
	item->number.style = field->flags & TEP_FIELD_IS_POINTER ? TP_POINTER : TP_DECIMAL;
	/* A system call's result is printed with %lx, but -2 says more. */
	if (strcmp(field->event->system, "syscalls") || !item->number.type.is_signed)
		plan_number(item, format);

	item->user.code = field_code(field, format);
	if (is_printed_as_string(field, format) ||
	    (!item->has_conversion && !strcmp(field->type, "const char *"))) {
		item->number.style = TP_POINTER;
		item->style = TP_CONSTANT_STRING;
	} else {
		item->style = is_device(field, format) ? TP_DEVICE : item->number.style;
	}

	/* What ntohs() and the like expand to is not understood. */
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
	return item->style <= TP_POINTER ? plan_names(item, format) : 0;
}

bool tp_item__plan_extension(struct tp_item *item, const struct tp_conversion *conv)
{
	static const struct {
		const char *prefix;
		enum tp_style style;
		const char *layout;
	} extensions[] = {
		{ "I4l", TP_DECIMAL_BYTES, "3.2.1.0" }, { "I4", TP_DECIMAL_BYTES, "0.1.2.3" },
		{ "I6", TP_IPV6, NULL }, { "IS", TP_SOCKADDR, NULL },
		{ "MF", TP_HEX_BYTES, "0-1-2-3-4-5" }, { "MR", TP_HEX_BYTES, "5:4:3:2:1:0" },
		{ "M", TP_HEX_BYTES, "0:1:2:3:4:5" },
		{ "mR", TP_HEX_BYTES, "543210" }, { "m", TP_HEX_BYTES, "012345" },
		{ "Ul", TP_HEX_BYTES, "3210-54-76-89-abcdef" },
		{ "UL", TP_HEX_BYTES, "3210-54-76-89-abcdef" },
		{ "U", TP_HEX_BYTES, "0123-45-67-89-abcdef" },
		{ "hC", TP_HEX_DUMP, ":" }, { "hD", TP_HEX_DUMP, "-" }, { "hN", TP_HEX_DUMP, "" },
		{ "h", TP_HEX_DUMP, " " }, { "bl", TP_BITMAP_LIST, NULL }, { "b", TP_BITMAP, NULL },
	};
	char ext[] = { conv->extension[0], conv->extension[1], conv->extension[2], '\0' };

	/* %pi differs from %pI only in padding. An 'h' asks for the kernel's byte order. */
	if (ext[0] == 'i')
		ext[0] = 'I';
	if (ext[2] == 'h' && !tep_is_file_bigendian(item->field->event->tep))
		ext[2] = 'l';

	/* %pa and %pad take a physical or DMA address by reference. */
	if (ext[0] == 'a' && tp_is_integer(item->field)) {
		item->style = TP_HEX;
		item->number = (struct tp_number){ TP_HEX, { item->field->size, false } };
		item->has_conversion = true;
		return true;
	}

	for (size_t i = 0; i < ARRAY_SIZE(extensions); i++) {
		if (strstarts(ext, extensions[i].prefix)) {
			item->style = extensions[i].style;
			item->layout = extensions[i].layout ?: conv->extension;
			item->expr = conv->width;
			return true;
		}
	}
	return false;
}

/* Is @field what @arg prints, at least in one branch of a "?:"? Returns that branch. */
static const struct tp_expr *find_branch(const struct tp_expr *arg,
					 const struct tep_format_field *field)
{
	arg = tp_expr__uncast(arg);
	if (arg->op == OP_CHOICE)
		return find_branch(arg->left, field) ?: find_branch(arg->right, field);
	return tp_expr__uses(arg, field) ? arg : NULL;
}

/* Returns true if @conv settles how the bytes are printed. */
static bool plan_bytes(struct tp_item *item, const struct tp_conversion *conv)
{
	const struct tep_format_field *field = item->field;
	const struct tp_expr *arg = find_branch(conv->arg, field);
	struct tp_number element;

	if (!arg)
		return false;
	if (conv->type == 'p' && (arg->op == OP_ADDRESS || (arg->op == OP_FIELD && !arg->yields)))
		return tp_item__plan_extension(item, conv);
	if (tp_is_integer(field))
		return false;

	if (arg->op == OP_HEX || arg->op == OP_HEX_STR) {
		item->style = TP_HEX_DUMP;
		item->layout = arg->op == OP_HEX ? " " : "";
		item->expr = arg->count;
	} else if (arg->op == OP_ARRAY) {
		item->style = TP_ARRAY;
		item->number.style = TP_HEX;
		item->number.type.is_signed = false;
		if (tp_size_is_integer(arg->value))
			item->number.type.size = arg->value;
		item->expr = arg->count;
	} else if (arg->op == OP_BITMASK) {
		item->style = TP_BITMAP;
	} else if (conv->type == 's' && arg->op == OP_FIELD) {
		item->style = strstarts(field->event->format.fields->name, "__probe_") ?
			      TP_PROBE_STRING : TP_STRING;
		item->expr = conv->precision;
	} else if (arg->op == OP_STRING_AT) {
		item->style = TP_ARRAY;
		item->number = (struct tp_number){ TP_PROBE_STRING, { sizeof(u32), false } };
	} else if (arg->op == OP_INDEX && (conv->type != 'c' || item->style == TP_ARRAY) &&
		   tp_number__init(&element, conv)) {
		item->style = TP_ARRAY;
		item->number.style = element.style;
		item->number.type.is_signed &= element.type.is_signed;
		item->user.code = tp_conversion__code(conv);
	} else {
		return false;
	}
	return true;
}

static void plan_by_type(struct tp_item *item)
{
	const struct tep_format_field *field = item->field;
	struct tp_type type = tp_type__of_element(field);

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
	int nr = 0;

	tp_format__for_each(format, conv) {
		const struct tp_expr *index = operand_with(conv->arg, OP_INDEX, field);

		if (!index)
			continue;
		if (!is_constant(index, nr) || !strchr(types, conv->type) ||
		    (nr && (conv->literal_len != 1 || *conv->literal != separator)))
			return false;
		nr++;
	}
	return nr > 1 && nr == field->size && !(field->flags & TEP_FIELD_IS_DYNAMIC);
}

static int plan_item(struct tp_item *item, const struct tp_format *format, bool raw)
{
	if (!tp_is_integer(item->field))
		plan_by_type(item);

	/* Addresses, from before there were %pM and %pI4. */
	if (is_spelled_out(item->field, format, "xX", ':')) {
		item->style = TP_HEX_DUMP;
		item->layout = ":";
		return 0;
	}
	if (item->field->size == 4 && is_spelled_out(item->field, format, "du", '.')) {
		item->style = TP_DECIMAL_BYTES;
		item->layout = "0.1.2.3";
		return 0;
	}

	tp_format__for_each(format, conv) {
		if (plan_bytes(item, conv))
			return 0;
	}
	return tp_is_integer(item->field) ? plan_integer(item, format, raw) : 0;
}

/* Since v6.19, sys_enter_* events put what "name" points to in "__name_val". */
static void pair_captures(struct tp_plan *plan)
{
	for (int i = 0; i < plan->nr_items; i++) {
		struct tp_item *capture = &plan->items[i];
		const char *name = capture->field->name;

		if (!strcmp(name, "__syscall_nr"))
			capture->user.hidden = true;
		if (!(capture->field->flags & TEP_FIELD_IS_DYNAMIC) || !strstarts(name, "__"))
			continue;

		for (int j = 0; j < i; j++) {
			const char *pointer = plan->items[j].field->name;

			if (strstarts(name + 2, pointer) &&
			    !strcmp(name + 2 + strlen(pointer), "_val")) {
				plan->items[j].captured = capture->field;
				plan->items[j].captured_is_string =
					is_printed_as_string(capture->field, &plan->format);
				capture->user.hidden = true;
			}
		}
	}
}

/* Lets the command have its say. */
static void finish_item(struct tp_item *item, struct tp_printer *printer, void *priv)
{
	bool by_value = item->style < TP_STRING && !item->captured;

	item->user.is_number = item->style <= TP_POINTER;
	if (printer->opts.init_field)
		printer->opts.init_field(printer->opts.ctx, &item->user, priv);
	if (item->user.code == TP_CODE_UNKNOWN)
		item->user.code = TP_CODE_NONE;

	if (item->style == TP_BITMAP && printer->opts.bitmask_list)
		item->style = TP_BITMAP_LIST;
	if (item->style == TP_DECIMAL && !item->has_conversion && item->user.is_address) {
		item->style = TP_HEX;
		item->number = (struct tp_number){ TP_HEX, { item->field->size, false } };
	}

	for (int i = 0; i < item->nr_pieces; i++)
		by_value &= tp_expr__uses_only(item->pieces[i].expr, item->field);
	item->memo_id = by_value ? ++printer->last_memo_id : 0;
}

struct tp_plan *tp_plan__new(struct tp_printer *printer, struct tep_event *event, void *priv)
{
	const struct tep_format_field *field = event->format.fields;
	int nr = event->format.nr_fields;
	struct tp_plan *plan = zalloc(sizeof(*plan) + nr * sizeof(*plan->items));
	int err = plan ? tp_format__init(&plan->format, event, &printer->opts) : -ENOMEM;

	for (int i = 0; !err && i < nr; i++, field = field->next) {
		struct tp_item *item = &plan->items[plan->nr_items++];

		item->field = field;
		item->user = (struct tp_column){ .format = field, .index = i };
		err = plan_item(item, &plan->format, printer->opts.raw);
	}
	if (err) {
		tp_plan__delete(plan);
		return NULL;
	}

	plan->printer = printer;
	plan->event = event;
	if (!strcmp(event->system, "syscalls") && strstarts(event->name, "sys_enter_") &&
	    nr <= TP_MAX_ARGS)
		pair_captures(plan);
	for (int i = 0; i < nr; i++)
		finish_item(&plan->items[i], printer, priv);
	return plan;
}

void tp_plan__delete(struct tp_plan *plan)
{
	if (!plan)
		return;

	for (int i = 0; i < plan->nr_items; i++)
		free(plan->items[i].pieces);
	tp_format__exit(&plan->format);
	free(plan);
}
