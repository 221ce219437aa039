// SPDX-License-Identifier: GPL-2.0
/* Evaluates the arguments of "print fmt", with C's integer rules and the kernel's helpers. */
#include "internal.h"

static u64 divide(u64 a, u64 b, bool is_signed)
{
	if (!b)
		return 0;
	if (!is_signed)
		return a / b;
	return b == -1ULL ? -a : (u64)((s64)a / (s64)b);
}

static u64 apply(const struct tp_expr *expr, u64 a, u64 b)
{
	bool is_signed = expr->operand_type.is_signed;

	switch (expr->op) {
	case OP_LOGICAL_AND:
		return a && b;
	case OP_LOGICAL_OR:
		return a || b;
	case OP_COMPARE:
		return tp_compare(expr->value, a, b, is_signed);
	case OP_SHL:
		return a << (b & 63);
	case OP_SHR:
		return is_signed ? (u64)((s64)a >> (b & 63)) : a >> (b & 63);
	case OP_ADD:
		return a + b;
	case OP_SUB:
		return a - b;
	case OP_MUL:
		return a * b;
	case OP_DIV:
		return divide(a, b, is_signed);
	case OP_MOD:
		return a - divide(a, b, is_signed) * b;
	case OP_AND:
		return a & b;
	case OP_OR:
		return a | b;
	case OP_XOR:
		return a ^ b;
	case OP_UNKNOWN ... OP_CHOICE:
	default:
		return 0;
	}
}

static const struct tp_expr *choose(const struct tp_expr *expr, const struct tp_record *record)
{
	return tp_expr__number(expr->condition, record) ? expr->left : expr->right;
}

static u64 element(const struct tp_expr *expr, const struct tp_record *record)
{
	u64 index = tp_expr__number(expr->right, record);
	int size = expr->type.size;
	struct tp_bytes bytes;

	if (!tp_record__bytes(record, expr->left->field, &bytes) || index >= bytes.len / size)
		return 0;
	return tp_type__convert(expr->type,
				tp_record__read(record, bytes.data + index * size, size));
}

u64 tp_expr__number(const struct tp_expr *expr, const struct tp_record *record)
{
	struct tp_bytes bytes;
	u64 a, b;

	if (expr->op == OP_FIELD)
		return tp_record__integer(record, expr->field);
	if (expr->op == OP_CONSTANT)
		return expr->value;
	if (expr->op == OP_INDEX)
		return element(expr, record);
	if (expr->op == OP_LENGTH)
		return tp_record__bytes(record, expr->field, &bytes) ? bytes.len : 0;
	if (expr->op == OP_CAST)
		return tp_type__convert(expr->type, tp_expr__number(expr->left, record));
	if (expr->op == OP_CHOICE)
		return tp_type__convert(expr->type, tp_expr__number(choose(expr, record), record));

	a = tp_type__convert(expr->operand_type, tp_expr__number(expr->left, record));
	b = tp_type__convert(expr->operand_type, tp_expr__number(expr->right, record));
	return tp_type__convert(expr->type, apply(expr, a, b));
}

/* Returns @kind, unless there is no text. */
static enum tp_text print_text(const char *text, enum tp_text kind, struct outbuf *out)
{
	if (out)
		outbuf__add_escaped(out, text, strlen(text));
	return *text ? kind : TP_TEXT_EMPTY;
}

/* Order matters: a flag for several bits comes first, and takes them. */
static enum tp_text print_names(const struct tp_expr *expr, u64 value, struct outbuf *out)
{
	bool as_flags = expr->op == OP_FLAGS && value, named = false;

	for (int i = 0; i < expr->nr_names; i++) {
		const struct tp_name *pos = &expr->names[i];

		if (as_flags ? pos->value & ~value : pos->value != value)
			continue;
		if (!as_flags || !out)
			return print_text(pos->name, TP_TEXT_NAMED, out);

		print_text(named ? expr->text : "", TP_TEXT_UNNAMED, out);
		print_text(pos->name, TP_TEXT_NAMED, out);
		named = true;
		value &= ~pos->value;
		if (!value)
			return TP_TEXT_NAMED;
	}

	if (!value && expr->op == OP_FLAGS)
		return TP_TEXT_EMPTY;
	print_text(named ? expr->text : "", TP_TEXT_UNNAMED, out);
	if (out)
		outbuf__add_hex(out, value);
	return named ? TP_TEXT_NAMED : TP_TEXT_UNNAMED;
}

enum tp_text tp_expr__print(const struct tp_expr *expr, const struct tp_record *record,
			    struct outbuf *out)
{
	while (expr->op == OP_CHOICE)
		expr = choose(expr, record);

	if (expr->op == OP_LITERAL)
		return print_text(expr->text, isalpha(expr->text[strspn(expr->text, " (<[_")]) ?
					      TP_TEXT_NAMED : TP_TEXT_UNNAMED, out);
	return print_names(expr, tp_type__convert(expr->type, tp_expr__number(expr->left, record)),
			   out);
}

const struct tp_expr *tp_expr__uncast(const struct tp_expr *expr)
{
	while (expr->op == OP_CAST)
		expr = expr->left;
	return expr;
}

bool tp_expr__is_field(const struct tp_expr *expr, const struct tep_format_field *field)
{
	expr = tp_expr__uncast(expr);
	return expr->op == OP_FIELD && expr->field == field;
}

bool tp_expr__uses(const struct tp_expr *expr, const struct tep_format_field *field)
{
	return expr && (expr->field == field || tp_expr__uses(expr->left, field) ||
			tp_expr__uses(expr->right, field) || tp_expr__uses(expr->condition, field));
}

bool tp_expr__uses_only(const struct tp_expr *expr, const struct tep_format_field *field)
{
	return !expr || ((!expr->field || expr->field == field) &&
			 tp_expr__uses_only(expr->left, field) &&
			 tp_expr__uses_only(expr->right, field) &&
			 tp_expr__uses_only(expr->condition, field));
}

const char *tp_expr__word_if_set(const struct tp_expr *expr, const struct tep_format_field *field)
{
	if (expr->op == OP_CHOICE && tp_expr__is_field(expr->condition, field) &&
	    expr->left->op == OP_LITERAL && isalpha(*expr->left->text) &&
	    expr->right->op == OP_LITERAL && isalpha(*expr->right->text))
		return expr->left->text;
	return NULL;
}
