// SPDX-License-Identifier: GPL-2.0
/*
 * libtraceevent gives up on all arguments after one that it cannot parse, and
 * takes an enumerator that the kernel left in a format for zero. So put in the
 * values of enumerators and of sizeof, and a 0 for each argument that is still
 * no good. It also reads "a & (b | c)" as "(a & b) | c", unless a cast to an
 * unknown type, which changes nothing, comes before the parenthesis.
 */
#include "trace/tp_repair.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <event-parse.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>
#ifdef HAVE_LIBBPF_SUPPORT
#include <bpf/btf.h>
#endif
#include "trace/btf_arg.h"
#include "trace/tp_expr.h"
#include "trace/tp_format.h"
#include "util/strbuf.h"
#include "util/trace-event-text.h"

#define MAX_SIZEOF_OPERAND	127
#define MAX_NESTING		128

#define PRINT_FMT	"\nprint fmt: "

/**
 * struct repair
 * @event: as first parsed
 * @text: its format file
 * @fields_len: the length of the part before the format string
 * @get_btf: see tp_repair()
 * @ctx: see tp_repair()
 * @last_enum: where the last enumerator was found, as the next is likely there too
 */
struct repair {
	const struct tep_event	*event;
	const char		*text;
	size_t			fields_len;
	const struct btf	*(*get_btf)(void *ctx);
	void			*ctx;
	u32			last_enum;
};

#ifdef HAVE_LIBBPF_SUPPORT
/* Returns the name of the enum that has it, which may be "", or NULL. */
static const char *find_enumerator(struct repair *repair, const char *name, size_t len, u64 *value)
{
	const struct btf *btf = repair->get_btf(repair->ctx);
	u32 nr = btf ? btf__type_cnt(btf) : 0;

	for (u32 i = 0; i < nr; i++) {
		u32 id = (repair->last_enum + i) % nr;
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (btf_is_any_enum(type) && btf_enum__value(btf, type, name, len, value)) {
			repair->last_enum = id;
			return btf__name_by_offset(btf, type->name_off);
		}
	}
	return NULL;
}
#else
static const char *find_enumerator(struct repair *repair __maybe_unused,
				   const char *name __maybe_unused, size_t len __maybe_unused,
				   u64 *value __maybe_unused)
{
	return NULL;
}
#endif

/* The kernel's isalnum() knows Latin-1, and libtraceevent does not. */
static bool is_word_char(char c)
{
	return isascii(c) && (isalnum(c) || c == '_');
}

/* Steps over a word, a quoted string or character, or else one character. */
static const char *next_token(const char *pos)
{
	char quote = *pos;

	if (is_word_char(*pos)) {
		while (is_word_char(*pos))
			pos++;
		return pos;
	}
	if (quote != '"' && quote != '\'')
		return pos + 1;

	for (pos++; *pos && *pos != quote; pos++)
		pos += pos[0] == '\\' && pos[1];
	return pos + !!*pos;
}

static const char *end_of_arg(const char *pos)
{
	int depth = 0;

	for (; *pos && (depth || !strchr(",\n", *pos)); pos = next_token(pos))
		depth += !!strchr("([{", *pos) - !!strchr(")]}", *pos);
	return pos;
}

/* Capitals, and not a member or a call. @pos is inside the format, after other text. */
static bool is_enumerator(const char *pos, const char *end)
{
	return isupper(pos[strspn(pos, "_")]) && end - pos > 1 && *end != '(' &&
	       !strstarts(pos, "REC->") && !strstarts(pos, "REC)") &&
	       !(end - pos == 4 && strstarts(pos, "NULL")) &&
	       pos[-1] != '.' && !strstarts(pos - 2, "->");
}

/* libtraceevent has no unary '&'. In "&REC->addr", the %p extension implies it. */
static const char *skip_address_of(const char *pos, const char *end)
{
	const char *rest = skip_spaces(pos);

	if (strstarts(rest, "&REC->") && next_token(rest + strlen("&REC->")) == end)
		return rest + 1;
	return pos;
}

static bool has_field_of_enum(const struct tep_event *event, const char *name)
{
	const struct tep_format_field *field;

	for (field = event->format.fields; field; field = field->next) {
		if (strstarts(field->type, "enum ") && !strcmp(field->type + strlen("enum "), name))
			return true;
	}
	return false;
}

/* @pos is after "sizeof". Returns the end of "(type)" or "(REC->field)", or NULL if unknown. */
static const char *resolve_sizeof(const struct repair *repair, const char *pos, u64 *size)
{
	const struct tep_format_field *field;
	const char *close = strchr(pos, ')');
	char operand[MAX_SIZEOF_OPERAND + 1];

	pos = skip_spaces(pos);
	if (*pos++ != '(' || !close || close - pos > MAX_SIZEOF_OPERAND)
		return NULL;
	snprintf(operand, sizeof(operand), "%.*s", (int)(close - pos), pos);

	*size = strpbrk(operand, "*[(-.") ? 0 :
		tp_type__parse(operand, tp_long_size(repair->event->tep)).size;
	for (field = repair->event->format.fields; field; field = field->next) {
		if (strstarts(operand, "REC->") && !strcmp(operand + strlen("REC->"), field->name))
			*size = field->size;
	}
	return *size ? close + 1 : NULL;
}

/*
 * Whether the token at @pos needs a cast before it. That keeps a parenthesis
 * whole. It also keeps libtraceevent from dividing while it parses, when a name
 * counts as zero, and traps.
 */
static bool needs_cast(char previous, const char *pos)
{
	if (*pos == '(')
		return strchr("&|^+-*/%<>=!~", previous);
	return strchr("/%", previous) && (is_word_char(*pos) || strchr("\"'", *pos));
}

/* Appends the argument to @out. Returns false if libtraceevent would miscalculate it. */
static bool resolve_constants(struct repair *repair, const char *pos, const char *end,
			      struct strbuf *out)
{
	bool symbolic = strstarts(skip_spaces(pos), "__print_symbolic");
	char previous = ',';

	for (const char *next; pos < end; pos = next) {
		const char *enum_name = NULL;
		u64 value = 0;

		if (needs_cast(previous, pos) && strbuf_addstr(out, "(same)"))
			return false;

		next = next_token(pos);
		/* libtraceevent knows few types, and before 1.7.2 frees their names twice. */
		if (next - pos == strlen("sizeof") && strstarts(pos, "sizeof")) {
			next = resolve_sizeof(repair, next, &value);
			if (!next || next > end || strbuf_addf(out, "%" PRIu64, value))
				return false;
			previous = ')';
			continue;
		}

		if (is_enumerator(pos, next)) {
			enum_name = find_enumerator(repair, pos, next - pos, &value);
			/* Alone in a table's entry, it spoils only that entry. */
			if (!enum_name && (previous != '{' || *skip_spaces(next) != ','))
				return false;
			/* BTF names such a field by itself, and scripts know those names. */
			if (enum_name && symbolic && previous == '{' &&
			    has_field_of_enum(repair->event, enum_name))
				enum_name = NULL;
		}

		if (enum_name ? strbuf_addf(out, "%" PRId64, (s64)value) :
				strbuf_add(out, pos, next - pos))
			return false;
		if (!isspace(*pos))
			previous = *pos;
	}
	return true;
}

/* Parses the event with other arguments, in a handle of its own. */
static struct tep_event *parse_with(const struct repair *repair, const char *format, int format_len,
				    const char *args)
{
	struct tep_handle *original = repair->event->tep, *tep = tep_alloc();
	struct tep_event *event = NULL;
	char *text;
	int len;

	if (!tep)
		return NULL;
	tep_set_long_size(tep, tep_get_long_size(original));
	tep_set_file_bigendian(tep, tep_is_file_bigendian(original));

	len = asprintf(&text, "%.*s%.*s%s\n", (int)repair->fields_len, repair->text,
		       format_len, format, args);
	if (len >= 0) {
		tep_parse_format(tep, &event, text, len, repair->event->system);
		free(text);
	}

	if (event && !(event->flags & TEP_EVENT_FL_FAILED) &&
	    tp_count_fields(event) == tp_count_fields(repair->event))
		return event;
	tep_free(tep);
	return NULL;
}

static bool has_field(const struct tep_format_field *field, const char *name, size_t len)
{
	while (field && (strncmp(field->name, name, len) || field->name[len]))
		field = field->next;
	return field;
}

/* Steps over the operator at @pos, if it is one that libtraceevent knows there. */
static const char *skip_operator(const char *pos, bool after_operand)
{
	static const char * const pairs[] = { "<<", ">>", "<=", ">=", "==", "!=", "&&", "||" };

	if (strstarts(pos, "++") || strstarts(pos, "--"))
		return NULL;
	for (size_t i = 0; after_operand && i < ARRAY_SIZE(pairs); i++) {
		if (strstarts(pos, pairs[i]))
			return pos + 2;
	}
	return strchr(after_operand ? "+-*/%&|^<>?:,([" : "+-!~({", *pos) ? pos + 1 : NULL;
}

/* Steps over "->name", if the event has that field. */
static const char *skip_member(const struct tep_event *event, const char *pos)
{
	const char *name = skip_spaces(pos + strlen("->"));
	size_t len = *name ? next_token(name) - name : 0;

	return has_field(event->format.fields, name, len) ||
	       has_field(event->format.common_fields, name, len) ? name + len : NULL;
}

/* libtraceevent 1.7 crashes on an unknown field after __print_flags or __print_symbolic. */
static bool has_known_fields(const struct tep_event *event, const char *arg)
{
	for (const char *pos = arg; *pos; pos = next_token(pos)) {
		if (strstarts(pos, "->") && !skip_member(event, pos))
			return false;
	}
	return true;
}

/* It crashes on an unknown operator too, after "a ? b : c" or "a[b]". */
static bool has_known_tokens(const struct tep_event *event, const char *arg)
{
	bool after_operand = false, after_word = false, after_rec = false;
	const char *pos, *next;

	/* It takes this byte for the end of the file, even in a string. */
	if (strchr(arg, '\xff'))
		return false;

	for (pos = skip_spaces(arg); *pos; pos = skip_spaces(next)) {
		if (strstarts(pos, "->")) {
			next = after_rec ? skip_member(event, pos) : NULL;
		} else if (is_word_char(*pos) || strchr("\"')]}", *pos)) {
			next = next_token(pos);
			after_operand = true;
		} else {
			next = skip_operator(pos, after_operand);
			after_operand = false;
		}
		if (!next)
			return false;
		/* "(REC)->name" is allowed too. After a word, "REC" would be part of a type. */
		after_rec = (!after_word && next - pos == 3 && strstarts(pos, "REC")) ||
			    (after_rec && *pos == ')');
		after_word = is_word_char(*pos);
	}
	return true;
}

/* To that crash, square brackets and a closing brace are unknown operators too. */
static bool has_safe_brackets(const char *arg)
{
	bool unsafe[MAX_NESTING + 1] = {};
	int depth = 0;

	for (const char *pos = arg; *pos; pos = next_token(pos)) {
		if (strchr("[]}", *pos) && unsafe[depth])
			return false;

		if (strchr("([{", *pos)) {
			if (++depth > MAX_NESTING)
				return false;
			unsafe[depth] = false;
		} else if (strchr(")]}", *pos)) {
			if (--depth < 0)
				return false;
			unsafe[depth] |= *pos == ']';
		} else if (strstarts(pos, "->")) {
			pos++;
		} else if (strchr(":,?+-*/%&|^<>=", *pos)) {
			unsafe[depth] = *pos == ':';
		}
	}
	return true;
}

/* @arg begins with its comma. */
static bool parses_as_one_arg(const struct repair *repair, const char *arg)
{
	struct tep_event *event;
	bool ok;

	if (!has_known_tokens(repair->event, arg + 1) || !has_safe_brackets(arg + 1))
		return false;

	event = parse_with(repair, "\"%s\"", strlen("\"%s\""), arg);
	ok = event && event->print_fmt.args && !event->print_fmt.args->next;
	if (event)
		tep_free(event->tep);
	return ok;
}

/* At some tokens libtraceevent stops, and reports no failure. @args begins with a comma. */
static bool was_parsed_whole(const struct tep_event *event, const char *args)
{
	const struct tep_print_arg *arg = event->print_fmt.args;

	if (event->flags & TEP_EVENT_FL_FAILED)
		return false;

	for (; arg && *args == ','; arg = arg->next)
		args = end_of_arg(args + 1);
	return !arg && *args != ',';
}

struct tep_event *tp_repair(const struct tep_event *event, const struct btf *(*get_btf)(void *ctx),
			    void *ctx)
{
	struct repair repair = {
		.event = event,
		.text = trace_event_text__format(event),
		.get_btf = get_btf,
		.ctx = ctx,
	};
	const char *format = repair.text ? strstr(repair.text, PRINT_FMT) : NULL;
	struct tep_event *repaired = NULL;
	struct strbuf args = STRBUF_INIT;
	const char *first, *pos, *end;
	int nr = 0;
	bool whole;

	/* Each argument is parsed together with all the fields. */
	if (!format || tp_count_fields(event) > TP_FORMAT_MAX_ARGS)
		return NULL;
	format += strlen(PRINT_FMT);
	repair.fields_len = format - repair.text;
	first = end_of_arg(format);
	whole = was_parsed_whole(event, first);

	for (pos = first; *pos == ','; pos = end) {
		size_t start = args.len;

		end = end_of_arg(pos + 1);
		if (++nr > TP_FORMAT_MAX_ARGS || strbuf_addch(&args, ','))
			goto out;
		if (resolve_constants(&repair, skip_address_of(pos + 1, end), end, &args) &&
		    has_known_fields(event, args.buf + start) &&
		    (whole || parses_as_one_arg(&repair, args.buf + start)))
			continue;
		/* The first parse may never have got past this one. */
		whole = false;
		if (strbuf_setlen(&args, start) || strbuf_addstr(&args, ", 0"))
			goto out;
	}

	if (args.len != (size_t)(pos - first) || memcmp(args.buf, first, args.len))
		repaired = parse_with(&repair, format, first - format, args.buf);
out:
	strbuf_release(&args);
	return repaired;
}
