// SPDX-License-Identifier: GPL-2.0
/*
 * Evaluates the arguments of "print fmt" with C's integer rules. libtraceevent's
 * tree is all strings, and would be interpreted anew for every event.
 */
#include "trace/tp_expr.h"

#include <limits.h>
#include <stdlib.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include "trace/put.h"
#include "trace/tp_format.h"

/* Real formats nest about 20 deep. */
#define MAX_EXPR_DEPTH	128

#define TYPE_INT	((struct tp_type){ 4, true })

enum tp_op {
	OP_CONSTANT, OP_FIELD, OP_LENGTH, OP_CAST, OP_CHOICE,
	OP_LITERAL, OP_FLAGS, OP_SYMBOLIC,
	/* These give a truth value. */
	OP_NOT, OP_LOGICAL_AND, OP_LOGICAL_OR, OP_EQ, OP_NE, OP_LT, OP_LE, OP_GT, OP_GE,
	OP_COMPLEMENT, OP_SHL, OP_SHR, OP_ADD, OP_SUB, OP_MUL, OP_DIV, OP_MOD,
	OP_AND, OP_OR, OP_XOR,
};

static const char * const op_spellings[] = {
	[OP_NOT] = "!", [OP_LOGICAL_AND] = "&&", [OP_LOGICAL_OR] = "||",
	[OP_EQ] = "==", [OP_NE] = "!=", [OP_LT] = "<", [OP_LE] = "<=", [OP_GT] = ">",
	[OP_GE] = ">=", [OP_COMPLEMENT] = "~", [OP_SHL] = "<<", [OP_SHR] = ">>",
	[OP_ADD] = "+", [OP_SUB] = "-", [OP_MUL] = "*", [OP_DIV] = "/", [OP_MOD] = "%",
	[OP_AND] = "&", [OP_OR] = "|", [OP_XOR] = "^",
};

struct tp_name {
	u64		value;
	const char	*name;
};

/**
 * struct tp_expr
 * @op: what it does
 * @type: of the result, or of the values in @names
 * @operand_type: what both operands are converted to
 * @left: the first or only operand; a zero for a unary operator
 * @right: the second operand
 * @condition: chooses between @left and @right
 * @value: of a constant
 * @field: what is read
 * @text: a literal, or the delimiter of flags
 * @names: the table of a helper
 * @nr_names: its length
 */
struct tp_expr {
	enum tp_op			op;
	struct tp_type			type, operand_type;
	struct tp_expr			*left, *right, *condition;
	u64				value;
	const struct tep_format_field	*field;
	const char			*text;
	struct tp_name			*names;
	int				nr_names;
};

struct tp_type tp_type__parse(const char *name, int long_size)
{
	/* A size of 0 stands for long. */
	static const struct {
		const char *name;
		struct tp_type type;
	} words[] = {
		{ "char", { 1, false } }, { "bool", { 1, false } }, { "short", { 2, true } },
		{ "long", { 0, true } }, { "uint", { 4, false } }, { "ulong", { 0, false } },
		{ "size_t", { 0, false } }, { "ssize_t", { 0, true } }, { "loff_t", { 8, true } },
		{ "gfp_t", { 4, false } }, { "pid_t", { 4, true } },
	};
	struct tp_type type = {};
	const char *pos = name;
	int nr_longs = 0;

	if (strchr(name, '*'))
		return (struct tp_type){ long_size, false };

	while (*pos && *pos != '[') {
		char word[32], sign[5];
		int len, bits;

		if (sscanf(pos, " %31[A-Za-z0-9_]%n", word, &len) != 1)
			break;
		pos += len;

		if (!strcmp(word, "long") && nr_longs++) {
			type.size = 8;
		} else if (!type.size && (!strcmp(word, "int") || strstr(word, "signed"))) {
			type = TYPE_INT;
		} else if (sscanf(word + strspn(word, "_"), "%4[usintleb]%d", sign, &bits) == 2 &&
			   bits % 8 == 0 && tp_size_is_integer(bits / 8)) {
			/* u8, __s16, __le32, uint64_t */
			type = (struct tp_type){ bits / 8, sign[0] == 's' || sign[0] == 'i' };
		} else {
			for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
				if (strcmp(word, words[i].name))
					continue;
				type = words[i].type;
				type.size = type.size ?: long_size;
			}
		}
	}

	if (strstr(name, "signed"))
		type.is_signed = !strstr(name, "unsigned");
	return type;
}

static struct tp_type promote(struct tp_type type)
{
	return type.size < 4 ? TYPE_INT : type;
}

static struct tp_type common_type(struct tp_type a, struct tp_type b)
{
	a = promote(a);
	b = promote(b);
	if (a.size != b.size)
		return a.size > b.size ? a : b;
	return a.is_signed ? b : a;
}

static bool parse_constant(const char *text, int long_size, u64 *value, struct tp_type *type)
{
	const char *long_suffix;
	char *suffix;

	*type = TYPE_INT;
	/* libtraceevent drops the quotes of a character. */
	if (*text && !text[1] && !isdigit(*text)) {
		*value = *text;
		return true;
	}

	*value = strtoull(text, &suffix, 0);
	if (suffix == text || suffix[strspn(suffix, "uUlL")])
		return false;

	long_suffix = strpbrk(suffix, "lL");
	if (long_suffix)
		type->size = tolower(long_suffix[1]) == 'l' ? 8 : long_size;
	if (*value > (*text == '0' || strpbrk(suffix, "uU") ? UINT_MAX : INT_MAX))
		type->size = 8;
	type->is_signed = !strpbrk(suffix, "uU") && !(*value >> (8 * type->size - 1));
	return true;
}

void tp_expr__delete(struct tp_expr *expr)
{
	if (!expr)
		return;
	tp_expr__delete(expr->left);
	tp_expr__delete(expr->right);
	tp_expr__delete(expr->condition);
	free(expr->names);
	free(expr);
}

static struct tp_expr *compile(const struct tep_print_arg *arg, struct tep_event *event,
			       bool is_text, int depth);

static bool compile_choice(struct tp_expr *expr, const struct tep_print_arg *arg,
			   struct tep_event *event, bool is_text, int depth)
{
	const struct tep_print_arg *branches = tp_arg__op(arg->op.right, ":");

	if (!branches)
		return false;

	expr->op = OP_CHOICE;
	expr->condition = compile(arg->op.left, event, false, depth);
	expr->left = compile(branches->op.left, event, is_text, depth);
	expr->right = compile(branches->op.right, event, is_text, depth);
	if (!expr->condition || !expr->left || !expr->right)
		return false;
	expr->type = common_type(expr->left->type, expr->right->type);
	return true;
}

static bool compile_operator(struct tp_expr *expr, const struct tep_print_arg *arg,
			     struct tep_event *event, int depth)
{
	bool unary = !arg->op.left || arg->op.left->type == TEP_PRINT_NULL;

	for (expr->op = OP_NOT; strcmp(op_spellings[expr->op], arg->op.op); expr->op++) {
		if (expr->op == ARRAY_SIZE(op_spellings) - 1)
			return false;
	}
	/* Addresses and what they point to are not in the record. */
	if (unary && (expr->op == OP_AND || expr->op == OP_MUL))
		return false;

	expr->left = unary ? zalloc(sizeof(*expr)) : compile(arg->op.left, event, false, depth);
	expr->right = compile(arg->op.right, event, false, depth);
	if (!expr->left || !expr->right)
		return false;

	expr->operand_type = common_type(expr->left->type, expr->right->type);
	if (expr->op == OP_SHL || expr->op == OP_SHR)
		expr->operand_type = promote(expr->left->type);
	expr->type = expr->op < OP_COMPLEMENT ? TYPE_INT : expr->operand_type;

	if (expr->left->op == OP_CONSTANT && expr->right->op == OP_CONSTANT) {
		expr->value = tp_expr__number(expr, NULL);
		expr->op = OP_CONSTANT;
	}
	return true;
}

static bool compile_table(struct tp_expr *expr, const struct tep_print_arg *operand,
			  const struct tep_print_flag_sym *table, struct tep_event *event,
			  int depth)
{
	int long_size = tp_long_size(event->tep), nr = 0;
	const struct tep_print_flag_sym *entry;

	for (entry = table; entry; entry = entry->next)
		nr++;
	expr->names = calloc(nr + 1, sizeof(*expr->names));
	expr->left = compile(operand, event, false, depth);
	if (!expr->names || !expr->left)
		return false;

	/* The helpers take an unsigned long, or a u64 where that is wider. */
	expr->type.size = expr->left->type.size == 8 ? 8 : long_size;
	for (entry = table; entry && entry->value && entry->str; entry = entry->next) {
		struct tp_type type;
		u64 value;

		/* A null pointer ends the table. */
		if (!entry->next && (!strcmp(entry->str, "0") || !strcmp(entry->str, "NULL")))
			break;
		/* An enumerator that the kernel left unresolved. */
		if (!parse_constant(entry->value, long_size, &value, &type))
			continue;
		expr->names[expr->nr_names++] = (struct tp_name){
			tp_type__convert(expr->type, value), entry->str
		};
	}
	return expr->nr_names > 0;
}

static bool compile_text(struct tp_expr *expr, const struct tep_print_arg *arg,
			 struct tep_event *event, int depth)
{
	if (arg->type == TEP_PRINT_ATOM) {
		expr->op = OP_LITERAL;
		expr->text = arg->atom.atom;
		return true;
	}
	if (arg->type == TEP_PRINT_FLAGS) {
		expr->op = OP_FLAGS;
		expr->text = arg->flags.delim ?: "";
		return compile_table(expr, arg->flags.field, arg->flags.flags, event, depth);
	}
	if (arg->type == TEP_PRINT_SYMBOL) {
		expr->op = OP_SYMBOLIC;
		return compile_table(expr, arg->symbol.field, arg->symbol.symbols, event, depth);
	}
	return false;
}

static bool compile_number(struct tp_expr *expr, const struct tep_print_arg *arg,
			   struct tep_event *event, int depth)
{
	int long_size = tp_long_size(event->tep);

	if (arg->type == TEP_PRINT_ATOM)
		return parse_constant(arg->atom.atom, long_size, &expr->value, &expr->type);
	if (arg->type == TEP_PRINT_OP)
		return compile_operator(expr, arg, event, depth);

	if (arg->type == TEP_PRINT_FIELD) {
		expr->op = OP_FIELD;
		expr->field = tep_find_any_field(event, arg->field.name);
		if (!expr->field || !tp_field__is_integer(expr->field))
			return false;
		expr->type = tp_field__type(expr->field);
		return true;
	}
	if (arg->type == TEP_PRINT_DYNAMIC_ARRAY_LEN) {
		expr->op = OP_LENGTH;
		expr->type.size = 4;
		expr->field = arg->dynarray.field;
		return expr->field;
	}
	if (arg->type == TEP_PRINT_TYPE) {
		expr->op = OP_CAST;
		expr->left = compile(arg->typecast.item, event, false, depth);
		if (!expr->left)
			return false;
		expr->type = tp_type__parse(arg->typecast.type, long_size);
		if (!expr->type.size || strstr(arg->typecast.type, "bool"))
			expr->type = expr->left->type;
		if (expr->left->op == OP_CONSTANT) {
			expr->value = tp_expr__number(expr, NULL);
			expr->op = OP_CONSTANT;
		}
		return true;
	}
	return false;
}

/* Of a binary operator: higher binds more loosely. 0 for anything else. */
static int looseness(const struct tep_print_arg *arg)
{
	static const char * const levels[] = {
		" * / % ", " + - ", " << >> ", " < <= > >= ", " == != ",
		" & ", " ^ ", " | ", " && ", " || ", " ? ",
	};
	char op[8];

	if (!arg || arg->type != TEP_PRINT_OP || !arg->op.left ||
	    arg->op.left->type == TEP_PRINT_NULL)
		return 0;

	scnprintf(op, sizeof(op), " %s ", arg->op.op);
	for (size_t i = 0; i < ARRAY_SIZE(levels); i++) {
		if (strstr(levels[i], op))
			return i + 1;
	}
	return 0;
}

static struct tp_expr *compile(const struct tep_print_arg *arg, struct tep_event *event,
			       bool is_text, int depth)
{
	struct tp_expr *expr;
	bool ok;

	if (is_text)
		arg = tp_arg__uncast(arg);
	if (!arg || ++depth > MAX_EXPR_DEPTH)
		return NULL;

	/* libtraceevent reads "a - b - c" as "a - (b - c)". tp_repair() marks real groups. */
	if (looseness(arg) && looseness(arg->op.right) >= looseness(arg)) {
		struct tep_print_arg inner = *arg, outer = *arg->op.right;

		inner.op.right = outer.op.left;
		outer.op.left = &inner;
		return compile(&outer, event, is_text, depth);
	}

	expr = zalloc(sizeof(*expr));
	if (!expr)
		return NULL;

	if (arg->type == TEP_PRINT_OP && !strcmp(arg->op.op, "?"))
		ok = compile_choice(expr, arg, event, is_text, depth);
	else if (is_text)
		ok = compile_text(expr, arg, event, depth);
	else
		ok = compile_number(expr, arg, event, depth);

	if (ok)
		return expr;
	tp_expr__delete(expr);
	return NULL;
}

struct tp_expr *tp_expr__new_number(const struct tep_print_arg *arg, struct tep_event *event)
{
	return compile(arg, event, false, 0);
}

struct tp_expr *tp_expr__new_text(const struct tep_print_arg *arg, struct tep_event *event)
{
	return compile(arg, event, true, 0);
}

static u64 divide(u64 a, u64 b, bool is_signed)
{
	if (!b)
		return 0;
	if (!is_signed)
		return a / b;
	return b == -1ULL ? -a : (u64)((s64)a / (s64)b);
}

static u64 apply(enum tp_op op, u64 a, u64 b, bool is_signed)
{
	bool less = is_signed ? (s64)a < (s64)b : a < b;

	switch (op) {
	case OP_NOT:
		return !b;
	case OP_LOGICAL_AND:
		return a && b;
	case OP_LOGICAL_OR:
		return a || b;
	case OP_EQ:
		return a == b;
	case OP_NE:
		return a != b;
	case OP_LT:
		return less;
	case OP_LE:
		return less || a == b;
	case OP_GT:
		return !less && a != b;
	case OP_GE:
		return !less;
	case OP_COMPLEMENT:
		return ~b;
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
	case OP_CONSTANT ... OP_SYMBOLIC:
	default:
		return 0;
	}
}

static const struct tp_expr *choose(const struct tp_expr *expr, const struct tp_record *record)
{
	return tp_expr__number(expr->condition, record) ? expr->left : expr->right;
}

u64 tp_expr__number(const struct tp_expr *expr, const struct tp_record *record)
{
	struct tp_bytes bytes;
	u64 a, b;

	if (expr->op == OP_FIELD)
		return tp_record__integer(record, expr->field);
	if (expr->op == OP_CONSTANT)
		return expr->value;
	if (expr->op == OP_LENGTH)
		return tp_record__bytes(record, expr->field, &bytes) ? bytes.len : 0;
	if (expr->op == OP_CAST)
		return tp_type__convert(expr->type, tp_expr__number(expr->left, record));
	if (expr->op == OP_CHOICE)
		return tp_type__convert(expr->type, tp_expr__number(choose(expr, record), record));

	a = tp_type__convert(expr->operand_type, tp_expr__number(expr->left, record));
	b = tp_type__convert(expr->operand_type, tp_expr__number(expr->right, record));
	return tp_type__convert(expr->type, apply(expr->op, a, b, expr->operand_type.is_signed));
}

static void print_text(FILE *fp, const char *text)
{
	if (fp)
		put_escaped(fp, text, strlen(text));
}

static enum tp_text print_symbolic(const struct tp_expr *expr, u64 value, FILE *fp)
{
	for (int i = 0; i < expr->nr_names; i++) {
		if (expr->names[i].value == value) {
			print_text(fp, expr->names[i].name);
			return *expr->names[i].name ? TP_TEXT_NAMED : TP_TEXT_EMPTY;
		}
	}

	if (!value && expr->op == OP_FLAGS)
		return TP_TEXT_EMPTY;
	if (fp)
		put_hex(fp, value);
	return TP_TEXT_UNNAMED;
}

/* Order matters: a name for several bits comes first, and takes them. */
static enum tp_text print_flags(const struct tp_expr *expr, u64 value, FILE *fp)
{
	bool named = false;

	for (int i = 0; i < expr->nr_names && value; i++) {
		if (expr->names[i].value & ~value)
			continue;
		if (!fp)
			return TP_TEXT_NAMED;
		if (named)
			print_text(fp, expr->text);
		print_text(fp, expr->names[i].name);
		value &= ~expr->names[i].value;
		named = true;
	}

	if (value && fp) {
		if (named)
			print_text(fp, expr->text);
		put_hex(fp, value);
	}
	return named ? TP_TEXT_NAMED : TP_TEXT_UNNAMED;
}

enum tp_text tp_expr__print(const struct tp_expr *expr, const struct tp_record *record, FILE *fp)
{
	u64 value;

	while (expr->op == OP_CHOICE)
		expr = choose(expr, record);

	if (expr->op == OP_LITERAL) {
		print_text(fp, expr->text);
		if (!*expr->text)
			return TP_TEXT_EMPTY;
		return isalpha(expr->text[strspn(expr->text, " (<[_")]) ? TP_TEXT_NAMED :
									  TP_TEXT_UNNAMED;
	}

	value = tp_type__convert(expr->type, tp_expr__number(expr->left, record));
	if (expr->op == OP_FLAGS && value)
		return print_flags(expr, value, fp);
	return print_symbolic(expr, value, fp);
}

static bool tp_expr__uses(const struct tp_expr *expr, const struct tep_format_field *field)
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

static bool is_field(const struct tp_expr *expr, const struct tep_format_field *field)
{
	while (expr->op == OP_CAST)
		expr = expr->left;
	return expr->op == OP_FIELD && expr->field == field;
}

/* Are the bits of @expr those of @field, in their places? */
static bool is_bits_of(const struct tp_expr *expr, const struct tep_format_field *field)
{
	if (expr->op == OP_AND && expr->right->op == OP_CONSTANT)
		expr = expr->left;
	return is_field(expr, field);
}

enum tp_naming tp_expr__naming(const struct tp_expr *expr, const struct tep_format_field *field)
{
	const struct tp_expr *operand = expr->left;

	if (expr->op == OP_CHOICE)
		return max(tp_expr__naming(expr->left, field), tp_expr__naming(expr->right, field));
	if (!expr->names || !tp_expr__uses(operand, field) || !tp_expr__uses_only(operand, field))
		return TP_NAMES_NOTHING;
	return is_field(operand, field) ? TP_NAMES_ALL : TP_NAMES_PART;
}

static bool is_word(const struct tp_expr *expr)
{
	return expr->op == OP_LITERAL && isalpha(*expr->text);
}

const char *tp_expr__word_if_set(const struct tp_expr *expr, const struct tep_format_field *field)
{
	if (expr->op == OP_CHOICE && is_field(expr->condition, field) &&
	    is_word(expr->left) && is_word(expr->right))
		return expr->left->text;
	return NULL;
}

static bool name_is(const char *str, const char *name, size_t len)
{
	return !strncmp(str, name, len) && !str[len];
}

bool tp_expr__value_of(const struct tp_expr *expr, const struct tep_format_field *field,
		       const char *name, size_t len, u64 *value)
{
	if (expr->op == OP_CHOICE) {
		*value = 0;
		return (is_bits_of(expr->condition, field) && is_word(expr->right) &&
			name_is(expr->right->text, name, len)) ||
		       tp_expr__value_of(expr->left, field, name, len, value) ||
		       tp_expr__value_of(expr->right, field, name, len, value);
	}

	/* A symbolic name for some of the bits says nothing about the others. */
	if (!expr->names || !(expr->op == OP_FLAGS ? is_bits_of : is_field)(expr->left, field))
		return false;

	for (int i = 0; i < expr->nr_names; i++) {
		*value = expr->names[i].value;
		if (name_is(expr->names[i].name, name, len))
			return true;
	}
	return false;
}

int tp_expr__narrowest(const struct tp_expr *expr)
{
	int size = expr->type.size;

	return expr->op == OP_CAST ? min(size, tp_expr__narrowest(expr->left)) : size;
}
