// SPDX-License-Identifier: GPL-2.0
/*
 * Parses an event's "print fmt": a C format string and its arguments. libtraceevent's
 * tree of them cannot be used. It lacks all arguments after one that it does not
 * understand, takes unresolved enumerators for zero, and does not group as C does.
 */
#include "internal.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <tools/libc_compat.h>

#define TYPE_INT	((struct tp_type){ 4, true })
#define LEVEL_UNARY	11

struct parser {
	struct tep_event		*event;
	const struct tp_printer_opts	*opts;
	struct tp_format		*format;
	/* In the current argument, and at the next one or NULL. */
	char				*pos, *rest;
	/* The field whose table of names is being read. */
	const struct tep_format_field	*named;
	int				long_size, depth, nr_args, arg_len, err;
	/* The current argument is not understood. That costs no other. */
	bool				failed;
	bool				in_table;
};

static const struct tp_expr not_understood;

/* A higher level binds more tightly. None comes after one that it starts with. */
static const struct binary_op {
	const char	*token;
	enum tp_op	op;
	int		level, outcomes;
} binary_ops[] = {
	{ "||", OP_LOGICAL_OR, 1, 0 }, { "&&", OP_LOGICAL_AND, 2, 0 },
	{ "|", OP_OR, 3, 0 }, { "^", OP_XOR, 4, 0 }, { "&", OP_AND, 5, 0 },
	{ "==", OP_COMPARE, 6, TP_EQ }, { "!=", OP_COMPARE, 6, TP_LT | TP_GT },
	{ "<<", OP_SHL, 8, 0 }, { ">>", OP_SHR, 8, 0 },
	{ "<=", OP_COMPARE, 7, TP_LT | TP_EQ }, { "<", OP_COMPARE, 7, TP_LT },
	{ ">=", OP_COMPARE, 7, TP_GT | TP_EQ }, { ">", OP_COMPARE, 7, TP_GT },
	{ "+", OP_ADD, 9, 0 }, { "-", OP_SUB, 9, 0 },
	{ "*", OP_MUL, 10, 0 }, { "/", OP_DIV, 10, 0 }, { "%", OP_MOD, 10, 0 },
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
	const char *pos = skip_spaces(name), *sign = NULL;
	struct tp_type type = {};
	int nr_longs = 0;

	for (size_t len; (len = tp_word_length(pos)); pos = skip_spaces(pos + len)) {
		const char *bare = pos + strspn(pos, "_");
		const char *digits = bare + strspn(bare, "usintleb");
		long bits = digits > bare && isdigit(*digits) ? strtol(digits, NULL, 10) : 0;

		if (tp_word_is(pos, len, "signed") || tp_word_is(pos, len, "unsigned"))
			sign = pos;

		if (tp_word_is(pos, len, "long") && nr_longs++)
			type.size = 8;
		else if (!type.size && (sign == pos || tp_word_is(pos, len, "int")))
			type = TYPE_INT;
		else if (bits == 8 || bits == 16 || bits == 32 || bits == 64)	/* u8, __le32 */
			type = (struct tp_type){ bits / 8, *bare == 's' || *bare == 'i' };

		for (size_t i = 0; nr_longs < 2 && i < ARRAY_SIZE(words); i++) {
			if (tp_word_is(pos, len, words[i].name)) {
				type = words[i].type;
				type.size = type.size ?: long_size;
			}
		}
	}

	if (sign)
		type.is_signed = *sign == 's';
	return memchr(name, '*', strcspn(name, "[)")) ? (struct tp_type){ long_size, false } : type;
}

struct tp_type tp_type__of_element(const struct tep_format_field *field)
{
	struct tp_type type = tp_type__parse(field->type, tp_long_size(field->event->tep));

	if (!(field->flags & TEP_FIELD_IS_DYNAMIC) && field->arraylen &&
	    tp_size_is_integer(field->size / field->arraylen))
		type.size = field->size / field->arraylen;
	else if (!tp_size_is_integer(type.size) || !(field->flags & TEP_FIELD_IS_ARRAY))
		type.size = 1;
	type.is_signed |= !!(field->flags & TEP_FIELD_IS_SIGNED);
	return type;
}

const struct tep_format_field *tp_find_field(struct tep_event *event, const char *pos)
{
	char name[256];

	scnprintf(name, sizeof(name), "%.*s", (int)tp_word_length(pos), pos);
	return tep_find_any_field(event, name);
}

static struct tp_type common_type(struct tp_type a, struct tp_type b)
{
	a = a.size < 4 ? TYPE_INT : a;
	b = b.size < 4 ? TYPE_INT : b;
	if (a.size != b.size)
		return a.size > b.size ? a : b;
	return a.is_signed ? b : a;
}

/* Gives the format a copy of @model, or of its value if that is constant. */
static const struct tp_expr *add(struct parser *p, struct tp_expr model)
{
	struct tp_expr *expr;

	if (model.yields == TP_YIELDS_NUMBER && tp_expr__uses_only(&model, NULL))
		model = (struct tp_expr){ OP_CONSTANT, TP_YIELDS_NUMBER, model.type,
					  .value = tp_expr__number(&model, NULL) };

	model.older = p->format->newest;
	expr = memdup(&model, sizeof(model));
	if (!expr) {
		free(model.names);
		p->err = -ENOMEM;
		return &not_understood;
	}
	p->format->newest = expr;
	return expr;
}

static const struct tp_expr *add_constant(struct parser *p, struct tp_type type, u64 value)
{
	return add(p, (struct tp_expr){ OP_CONSTANT, TP_YIELDS_NUMBER, type, .value = value });
}

static const struct tp_expr *add_binary(struct parser *p, enum tp_op op, int outcomes,
					const struct tp_expr *left, const struct tp_expr *right)
{
	struct tp_expr expr = { .op = op, .left = left, .right = right, .value = outcomes };

	p->failed |= (op == OP_DIV || op == OP_MOD) && right->op == OP_CONSTANT && !right->value;
	if (left->yields == TP_YIELDS_NUMBER && right->yields == TP_YIELDS_NUMBER)
		expr.yields = TP_YIELDS_NUMBER;
	expr.operand_type = common_type(left->type, op == OP_SHL || op == OP_SHR ? TYPE_INT :
										   right->type);
	expr.type = op <= OP_COMPARE ? TYPE_INT : expr.operand_type;
	return add(p, expr);
}

static void expect(struct parser *p, const char *token)
{
	p->failed |= !tp_take(&p->pos, token);
}

/* Steps over a quoted string or character, or else over one character. */
static char *skip_quoted(char *pos)
{
	char quote = *pos++;

	if (quote != '"' && quote != '\'')
		return pos;
	for (; *pos && *pos != quote; pos++)
		pos += pos[0] == '\\' && pos[1];
	return pos + !!*pos;
}

/* Copies the character at @pos, which may be an escape. Returns what follows it. */
static char *unescape(char *out, char *pos)
{
	if (*pos != '\\' || !pos[1]) {
		*out = *pos;
		return pos + 1;
	}
	*out = pos[1] == 'n' ? '\n' : pos[1] == 't' ? '\t' : pos[1] == 'r' ? '\r' : pos[1];
	return pos + 2;
}

/* Joins adjacent strings in place. */
static const char *parse_string(struct parser *p)
{
	char *text = skip_spaces(p->pos), *out = text;

	for (p->pos = text; p->pos[0] == '"' && p->pos[1]; p->pos = skip_spaces(p->pos)) {
		char *pos = p->pos + 1;

		p->pos = skip_quoted(p->pos);
		while (pos < p->pos - 1)
			pos = unescape(out++, pos);
	}
	p->failed |= p->pos == text;
	*out = '\0';
	return text;
}

static const struct tp_expr *parse_number(struct parser *p)
{
	bool is_decimal = *p->pos != '0', is_unsigned = false;
	u64 value = strtoull(p->pos, &p->pos, 0);
	struct tp_type type = TYPE_INT;

	for (int nr_longs = 0; *p->pos && strchr("uUlL", *p->pos); p->pos++) {
		if (tolower(*p->pos) == 'u')
			is_unsigned = true;
		else
			type.size = nr_longs++ ? 8 : p->long_size;
	}
	if (value > (is_decimal && !is_unsigned ? INT_MAX : UINT_MAX))
		type.size = 8;
	type.is_signed = !is_unsigned && !(value >> (8 * type.size - 1));
	return add_constant(p, type, value);
}

static const struct tp_expr *parse_expr(struct parser *p, int level);

/* Parses an expression, and the @token that has to end it. */
static const struct tp_expr *parse_until(struct parser *p, const char *token)
{
	const struct tp_expr *expr = parse_expr(p, 0);

	expect(p, token);
	return expr;
}

/* Gives @op if "[index]" follows @array. */
static const struct tp_expr *parse_index(struct parser *p, enum tp_op op,
					 const struct tp_expr *array)
{
	struct tp_expr expr = { op, .left = array };

	if (!tp_take(&p->pos, "["))
		return array;

	expr.right = parse_until(p, "]");
	if (op == OP_INDEX && array->op == OP_FIELD && expr.right->yields == TP_YIELDS_NUMBER &&
	    (array->field->flags & TEP_FIELD_IS_ARRAY)) {
		expr.yields = TP_YIELDS_NUMBER;
		expr.type = tp_type__of_element(array->field);
	}
	return add(p, expr);
}

/* "name" gives @op, and "name[index]" gives @indexed. */
static const struct tp_expr *parse_field(struct parser *p, enum tp_op op, enum tp_op indexed)
{
	const char *name = tp_take(&p->pos, "ent.pid") ? "common_pid" : p->pos;
	struct tp_expr expr = { .op = op, .field = tp_find_field(p->event, name) };

	p->failed |= !expr.field;
	if (p->failed)
		return &not_understood;
	if (name == p->pos)
		expect(p, expr.field->name);

	if (op == OP_LENGTH || (op == OP_FIELD && tp_is_integer(expr.field))) {
		expr.yields = TP_YIELDS_NUMBER;
		expr.type = op == OP_FIELD ? tp_type__of(expr.field) : (struct tp_type){ 4, 0 };
	}
	return parse_index(p, indexed, add(p, expr));
}

/* The arguments of __print_flags() or __print_symbolic(). */
static const struct tp_expr *parse_table(struct parser *p, enum tp_op op)
{
	struct tp_expr table = { .op = op, .left = parse_expr(p, 0) };
	bool ended = false;

	if (op == OP_FLAGS) {
		expect(p, ",");
		table.text = parse_string(p);
	}
	/* The helpers take an unsigned long, or a u64 where that is wider. */
	table.type.size = table.left->type.size == 8 ? 8 : p->long_size;
	p->named = op == OP_SYMBOLIC ? tp_expr__uncast(table.left)->field : NULL;
	p->in_table = true;

	while (!p->failed && tp_take(&p->pos, ",") && tp_take(&p->pos, "{") &&
	       !tp_take(&p->pos, "}")) {
		const struct tp_expr *value = parse_until(p, ","), *name = parse_until(p, "}");
		struct tp_name *names;

		/* A null pointer ends the table. An unknown enumerator spoils only its entry. */
		ended |= name->op != OP_LITERAL;
		if (ended || value->op != OP_CONSTANT)
			continue;
		names = reallocarray(table.names, table.nr_names + 1, sizeof(*names));
		if (!names) {
			p->err = -ENOMEM;
			break;
		}
		names[table.nr_names].name = name->text;
		names[table.nr_names++].value = tp_type__convert(table.type, value->value);
		table.names = names;
	}

	p->named = NULL;
	p->in_table = false;
	if (table.names && table.left->yields == TP_YIELDS_NUMBER)
		table.yields = TP_YIELDS_TEXT;
	return add(p, table);
}

static const struct tp_expr *parse_sizeof(struct parser *p)
{
	int size = 0;

	if (tp_take(&p->pos, "REC->")) {
		const struct tep_format_field *field = parse_field(p, OP_FIELD, OP_INDEX)->field;

		size = field ? field->size : 0;
	} else if (p->pos[strcspn(p->pos, "([)")] == ')') {
		size = tp_type__parse(p->pos, p->long_size).size;
		p->pos = strchr(p->pos, ')');
	}
	p->failed |= size <= 0;
	return add_constant(p, (struct tp_type){ p->long_size, false }, size);
}

/* __print_dynamic_array(name, size) */
static const struct tp_expr *parse_dynamic_array(struct parser *p)
{
	struct tp_expr array = { OP_ARRAY, .left = parse_field(p, OP_FIELD, OP_UNKNOWN) };
	const struct tp_expr *size;

	expect(p, ",");
	size = parse_expr(p, 0);
	array.value = size->op == OP_CONSTANT ? size->value : 0;
	return add(p, array);
}

/* __trace_print_untrusted_str(p, string, length) */
static const struct tp_expr *parse_untrusted(struct parser *p)
{
	struct tp_expr string = { .op = OP_UNTRUSTED };

	expect(p, "p");
	expect(p, ",");
	string.left = parse_until(p, ",");
	string.count = parse_expr(p, 0);
	return add(p, string);
}

/* What is between the parentheses of the helper @name. */
static const struct tp_expr *parse_call(struct parser *p, const char *name, size_t len)
{
	struct tp_expr dump = { .op = OP_UNKNOWN };

	if (tp_word_is(name, len, "sizeof"))
		return parse_sizeof(p);
	/* These two have _u64 variants, and each __get_x() has a __get_rel_x(). */
	if (strstarts(name, "__print_flags"))
		return parse_table(p, OP_FLAGS);
	if (strstarts(name, "__print_symbolic"))
		return parse_table(p, OP_SYMBOLIC);
	if (strstarts(name, "__get_"))
		return parse_field(p, strstarts(name + len - 4, "_len") ? OP_LENGTH :
				      strstarts(name + len - 4, "mask") ? OP_BITMASK : OP_FIELD,
				   OP_STRING_AT);
	if (tp_word_is(name, len, "__print_dynamic_array"))
		return parse_dynamic_array(p);
	if (tp_word_is(name, len, "__trace_print_untrusted_str"))
		return parse_untrusted(p);

	if (strstarts(name, "__print_hex"))
		dump.op = tp_word_is(name, len, "__print_hex") ? OP_HEX : OP_HEX_STR;
	else if (tp_word_is(name, len, "__print_array"))
		dump.op = OP_ARRAY;
	else if (!tp_word_is(name, len, "__builtin_expect"))
		p->failed = true;

	dump.left = parse_until(p, ",");
	dump.count = parse_expr(p, 0);
	if (dump.op == OP_ARRAY && tp_take(&p->pos, ",")) {
		const struct tp_expr *size = parse_expr(p, 0);

		dump.value = size->op == OP_CONSTANT ? size->value : 0;
	}
	return dump.op == OP_UNKNOWN ? dump.left : add(p, dump);
}

static const struct tp_expr *parse_name(struct parser *p)
{
	const char *name = p->pos, *owner = NULL, *type = p->named ? p->named->type : "";
	size_t len = tp_word_length(name);
	u64 value;

	p->pos += len;
	if (tp_take(&p->pos, "(")) {
		const struct tp_expr *call = parse_call(p, name, len);

		expect(p, ")");
		return parse_index(p, OP_INDEX, call);
	}

	/* Only for capitals, as the first look-up is expensive. */
	if (p->opts->find_enumerator && isupper(name[strspn(name, "_")]) &&
	    !tp_word_is(name, len, "NULL"))
		owner = p->opts->find_enumerator(p->opts->ctx, name, len, &value);

	if (!owner && !p->in_table && p->opts->find_variable &&
	    p->opts->find_variable(p->opts->ctx, p->event, name, len, &value))
		return add_constant(p, (struct tp_type){ p->long_size, false }, value);

	/* The command can name a field of that very enum by itself, and scripts know its names. */
	if (!owner || (strstarts(type, "enum ") && !strcmp(type + strlen("enum "), owner)))
		return add(p, (struct tp_expr){ .op = OP_UNKNOWN, .text = name });
	return add_constant(p, (struct tp_type){ (s64)value == (s32)value ? 4 : 8, true }, value);
}

/* After a '('. Returns what follows the ')' if that ends a type, else NULL. */
static char *skip_type(const struct parser *p)
{
	char *pos = skip_spaces(p->pos), *next;

	if (!islower(pos[strspn(pos, "_")]))
		return NULL;
	while (tp_word_length(pos))
		pos = skip_spaces(pos + tp_word_length(pos));
	pos += strspn(pos, "* ");
	if (*pos != ')')
		return NULL;

	/* "(_stext) + 1" has none. Most typedefs are not known here. */
	next = skip_spaces(pos + 1);
	return tp_word_length(next) || *next == '(' || *next == '~' || strstarts(pos - 2, "_t") ||
	       tp_type__parse(p->pos, p->long_size).size ? next : NULL;
}

static const struct tp_expr *parse_cast(struct parser *p, char *operand)
{
	struct tp_expr cast = { .op = OP_CAST, .yields = TP_YIELDS_NUMBER };

	if (!tp_take(&p->pos, "bool"))
		cast.type = tp_type__parse(p->pos, p->long_size);
	p->pos = operand;
	cast.left = parse_expr(p, LEVEL_UNARY);
	return cast.left->yields == TP_YIELDS_NUMBER && cast.type.size ? add(p, cast) : cast.left;
}

static const struct tp_expr *parse_unary(struct parser *p)
{
	char op = *p->pos++;
	const struct tp_expr *operand = parse_expr(p, LEVEL_UNARY);

	if (op == '&' && operand->op == OP_FIELD && !operand->yields)
		return operand;
	/* Addresses, and what they point to, are not in the record. */
	if (op == '&')
		return add(p, (struct tp_expr){ OP_ADDRESS, .left = operand });
	if (op == '*')
		return add(p, (struct tp_expr){ OP_UNKNOWN, .left = operand });
	if (op == '!')
		return add_binary(p, OP_COMPARE, TP_EQ, operand, add_constant(p, TYPE_INT, 0));
	/* ~x is -1 ^ x, and -x is 0 - x. */
	return add_binary(p, op == '~' ? OP_XOR : op == '-' ? OP_SUB : OP_ADD, 0,
			  add_constant(p, TYPE_INT, op == '~' ? -1 : 0), operand);
}

static const struct tp_expr *parse_operand(struct parser *p)
{
	char *pos = skip_spaces(p->pos);

	if (tp_take(&p->pos, "REC->") || tp_take(&p->pos, "(REC)->"))
		return parse_field(p, OP_FIELD, OP_INDEX);
	if (tp_take(&p->pos, "(")) {
		pos = skip_type(p);
		return pos ? parse_cast(p, pos) : parse_until(p, ")");
	}
	if (tp_word_length(pos))
		return isdigit(*pos) ? parse_number(p) : parse_name(p);
	if (*pos && strchr("+-!~&*", *pos))
		return parse_unary(p);
	if (pos[0] == '\'' && pos[1] && pos[2] == '\'') {
		p->pos += 3;
		return add_constant(p, TYPE_INT, pos[1]);
	}
	return add(p, (struct tp_expr){ OP_LITERAL, TP_YIELDS_TEXT, .text = parse_string(p) });
}

static const struct tp_expr *parse_choice(struct parser *p, const struct tp_expr *condition)
{
	struct tp_expr expr = { OP_CHOICE, .condition = condition, .left = parse_until(p, ":") };

	expr.right = parse_expr(p, 0);
	if (condition->yields == TP_YIELDS_NUMBER && expr.left->yields == expr.right->yields)
		expr.yields = expr.left->yields;
	expr.type = common_type(expr.left->type, expr.right->type);
	return add(p, expr);
}

/* Stops at an operator below @level. "?:" is at level 0. */
static const struct tp_expr *parse_expr(struct parser *p, int level)
{
	const struct tp_expr *expr;
	int depth = p->depth++;

	p->failed |= depth >= TP_MAX_DEPTH;
	expr = p->failed ? &not_understood : parse_operand(p);

	while (!p->failed) {
		const struct binary_op *op = binary_ops, *end = op + ARRAY_SIZE(binary_ops);

		p->pos = skip_spaces(p->pos);
		while (op < end && (*p->pos != *op->token || !strstarts(p->pos, op->token)))
			op++;
		if (op == end || op->level < level)
			break;
		expect(p, op->token);
		expr = add_binary(p, op->op, op->outcomes, expr, parse_expr(p, op->level + 1));
		/* A chain makes the tree deeper too. */
		p->depth += expr->op != OP_CONSTANT;
	}

	if (!level && tp_take(&p->pos, "?"))
		expr = parse_choice(p, expr);
	p->depth = depth;
	return expr;
}

/* Returns NULL after the last one. */
static const struct tp_expr *next_arg(struct parser *p)
{
	const struct tp_expr *expr;
	char *end = p->rest;

	if (!end)
		return NULL;
	for (int depth = 0; *end && (depth || *end != ','); end = skip_quoted(end))
		depth += !!strchr("([{", *end) - !!strchr(")]}", *end);

	p->arg_len = end - p->rest;
	p->pos = p->rest;
	p->rest = *end ? end + 1 : NULL;
	*end = '\0';

	p->failed = false;
	expr = parse_expr(p, 0);
	p->nr_args += expr->op != OP_INDEX && expr->op != OP_STRING_AT;
	return p->failed || *p->pos ? &not_understood : expr;
}

/* @pos is just past the '%'. Returns the end of the conversion. */
static const char *read_conversion(struct parser *p, struct tp_conversion *conv, const char *pos)
{
	for (; *pos && strchr(TP_FLAGS, *pos); pos++)
		conv->flags |= 1 << (strchr(TP_FLAGS, *pos) - TP_FLAGS);
	if (*pos == '*')
		conv->width = next_arg(p);
	else if (isdigit(*pos))
		conv->width = add_constant(p, TYPE_INT, strtoul(pos, NULL, 10));
	pos += strspn(pos, "*0123456789");
	if (strstarts(pos, ".*"))
		conv->precision = next_arg(p);
	conv->fixed_precision = *pos == '.' ? strtol(pos + 1, NULL, 10) : -1;
	pos += strspn(pos, ".*0123456789");

	conv->size = *pos && strchr("lzZtp", *pos) ? p->long_size : 4;
	if (*pos == 'h')
		conv->size = pos[1] == 'h' ? 1 : 2;
	if (*pos == 'L' || strstarts(pos, "ll"))
		conv->size = 8;
	pos += strspn(pos, "hlLzZt");
	if (!*pos)
		return pos;

	conv->type = *pos++;
	conv->source = p->rest ? p->rest - p->format->text : 0;
	conv->arg = next_arg(p);
	conv->source_len = p->arg_len;
	for (size_t i = 0; conv->type == 'p' && isalnum(*pos); pos++) {
		if (i < sizeof(conv->extension) - 1)
			conv->extension[i++] = *pos;
	}
	return pos;
}

int tp_format__init(struct tp_format *format, struct tep_event *event,
		    const struct tp_printer_opts *opts)
{
	struct parser p = { event, opts, format, .long_size = tp_long_size(event->tep) };
	const char *literal, *pos;
	size_t most = 1;

	format->text = strdup(tp_text__print_fmt(event) ?: "");
	for (pos = format->text; pos && (pos = strchr(pos, '%')); pos++)
		most++;
	format->conversions = calloc(most, sizeof(*format->conversions));
	if (!format->text || !format->conversions)
		return -ENOMEM;

	p.pos = format->text;
	literal = parse_string(&p);
	if (tp_take(&p.pos, ",") && event->format.nr_fields <= TP_MAX_ARGS)
		p.rest = p.pos;
	format->is_whole = !p.failed && (p.rest || !*p.pos);

	for (pos = literal; (pos = strchr(pos, '%'));) {
		struct tp_conversion *conv = &format->conversions[format->nr];

		if (pos[1] == '%') {
			pos += 2;
			continue;
		}
		conv->literal = literal;
		conv->literal_len = pos - literal;
		pos = read_conversion(&p, conv, pos + 1);
		if (!conv->arg)
			break;
		literal = pos;
		format->nr++;
	}

	format->conversions[format->nr].literal = literal;
	format->conversions[format->nr].literal_len = strlen(literal);
	format->is_whole &= !pos && p.nr_args <= TP_MAX_ARGS;

	/* Planning compares each argument with each field, and with its neighbours. */
	if (p.nr_args > TP_MAX_ARGS)
		format->nr = 0;
	return p.err;
}

void tp_format__exit(struct tp_format *format)
{
	for (struct tp_expr *expr = format->newest, *older; expr; expr = older) {
		older = expr->older;
		free(expr->names);
		free(expr);
	}
	free(format->conversions);
	free(format->text);
}
