// SPDX-License-Identifier: GPL-2.0
/* Lets an event's filter use the names that perf trace prints for its fields. */
#include "trace/tp_filter.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <linux/ctype.h>
#include <linux/string.h>
#include "trace/ksyms.h"
#include "trace/tp_plan.h"
#include "util/debug.h"
#include "util/strbuf.h"

/**
 * struct comparison - "field == name+0xoffset", and its variants
 * @item: the field
 * @has_suffix: it was spelled "field.function"
 * @op: "==", "!=" or "&"
 * @name: without quotes; flags can be several, as in "A|B"
 * @name_len: its length
 * @has_offset: one address is meant, and not all of the function
 * @offset: which one
 * @end: what follows in the filter
 */
struct comparison {
	const struct tp_item	*item;
	bool			has_suffix;
	const char		*op;
	const char		*name;
	int			name_len;
	bool			has_offset;
	u64			offset;
	const char		*end;
};

static size_t word_length(const char *word, const char *others)
{
	size_t len = 0;

	while (isalnum(word[len]) || (word[len] && strchr(others, word[len])))
		len++;
	return len;
}

static bool comparison__parse(struct comparison *cmp, const char *pos, const struct tp_plan *plan)
{
	size_t len = word_length(pos, "_");
	char quote = '\0', *end;

	memset(cmp, 0, sizeof(*cmp));
	for (int i = 0; i < plan->nr_items; i++) {
		const char *name = plan->items[i].field->name;

		if (!strncmp(name, pos, len) && !name[len])
			cmp->item = &plan->items[i];
	}
	if (!cmp->item)
		return false;

	pos += len;
	cmp->has_suffix = strstarts(pos, TP_FILTER_FUNCTION_SUFFIX);
	pos = skip_spaces(pos + (cmp->has_suffix ? strlen(TP_FILTER_FUNCTION_SUFFIX) : 0));

	cmp->op = *pos == '=' ? "==" : *pos == '!' ? "!=" : "&";
	if (!strstarts(pos, cmp->op))
		return false;
	pos = skip_spaces(pos + strlen(cmp->op));

	if (*pos == '"' || *pos == '\'')
		quote = *pos++;
	if (!isalpha(*pos) && *pos != '_')
		return false;
	cmp->name = pos;
	pos += word_length(pos, "_.$");
	while (cmp->item->nr_pieces && pos[0] == '|' && word_length(pos + 1, "_"))
		pos += 1 + word_length(pos + 1, "_");
	cmp->name_len = pos - cmp->name;

	if (pos[0] == '+' && isdigit(pos[1])) {
		cmp->has_offset = true;
		cmp->offset = strtoull(pos + 1, &end, 0);
		pos = end;
	}
	cmp->end = pos + !!quote;
	return !quote || *pos == quote;
}

static int add_range(struct strbuf *out, const struct comparison *cmp, u64 start, u64 end)
{
	const char *field = cmp->item->field->name;
	bool equal = cmp->op[0] == '=';

	if (cmp->item->number.type.is_signed && cmp->item->code == TP_CODE_TEXT_OFFSET)
		return strbuf_addf(out, equal ? "(%s >= %" PRId64 " && %s < %" PRId64 ")" :
						"(%s < %" PRId64 " || %s >= %" PRId64 ")",
				   field, (s64)start, field, (s64)end);

	return strbuf_addf(out, equal ? "(%s >= %#" PRIx64 " && %s < %#" PRIx64 ")" :
					"(%s < %#" PRIx64 " || %s >= %#" PRIx64 ")",
			   field, start, field, end);
}

/* Static functions can share a name, and then it means any of them. */
static int add_ranges(struct strbuf *out, const struct comparison *cmp, const struct ksymtab *tab,
		      u64 base, int *nr)
{
	const struct ksym *sym;

	ksymtab__for_each(tab, sym) {
		const char *name = ksymtab__name(tab, sym);
		u64 start = sym->start - base + cmp->offset;

		if (cmp->offset >= sym->size ||
		    strncmp(name, cmp->name, cmp->name_len) || name[cmp->name_len])
			continue;
		if ((*nr)++ && strbuf_addstr(out, cmp->op[0] == '=' ? " || " : " && "))
			return -ENOMEM;
		if (add_range(out, cmp, start, start + (cmp->has_offset ? 1 : sym->size)))
			return -ENOMEM;
	}
	return 0;
}

static int expand_function(struct strbuf *out, const struct comparison *cmp, struct ksyms *ksyms)
{
	const char *field = cmp->item->field->name;
	u64 base;
	int nr = 0;

	if (cmp->name_len == 4 && strstarts(cmp->name, "NULL"))
		return strbuf_addf(out, "%s %s 0", field, cmp->op);

	ksyms__load_running(ksyms);
	/* The kernel knows its own addresses. It wants a space after the name. */
	if (!ksyms->image.nr && !cmp->has_offset)
		return strbuf_addf(out, "%s" TP_FILTER_FUNCTION_SUFFIX " %s %.*s ",
				   field, cmp->op, cmp->name_len, cmp->name);

	base = cmp->item->code == TP_CODE_TEXT_OFFSET ? ksyms->stext : 0;
	if (strbuf_addch(out, '(') || add_ranges(out, cmp, &ksyms->image, base, &nr) ||
	    add_ranges(out, cmp, &ksyms->loadable, base, &nr) || strbuf_addch(out, ')'))
		return -ENOMEM;
	return nr ? 0 : -ENOENT;
}

static bool find_name(const struct tp_item *item, const char *name, size_t len, u64 *value)
{
	char *end;

	for (int i = 0; i < item->nr_pieces; i++) {
		if (tp_expr__value_of(item->pieces[i].expr, item->field, name, len, value))
			return true;
	}

	/* Bits that have no name. */
	*value = strtoull(name, &end, 0);
	return end == name + len;
}

static bool find_names(const struct comparison *cmp, u64 *value)
{
	const char *name = cmp->name, *end = name + cmp->name_len;

	for (*value = 0; name < end; name++) {
		size_t len = word_length(name, "_.$");
		u64 bits;

		if (!find_name(cmp->item, name, len, &bits))
			return false;
		*value |= bits;
		name += len;
	}
	return true;
}

static bool is_word_if_set(const struct comparison *cmp)
{
	const char *word = tp_expr__word_if_set(cmp->item->pieces[0].expr, cmp->item->field);

	return word && !strncmp(word, cmp->name, cmp->name_len) && !word[cmp->name_len];
}

static int comparison__expand(const struct comparison *cmp, const char *start, struct ksyms *ksyms,
			      struct strbuf *out)
{
	const struct tep_format_field *field = cmp->item->field;
	bool has_names = cmp->item->nr_pieces && !cmp->has_offset;
	u64 value;

	if (cmp->op[0] != '&' && tp_field__is_integer(field) &&
	    (cmp->has_suffix || cmp->item->code))
		return expand_function(out, cmp, ksyms);

	if (has_names && is_word_if_set(cmp))
		return strbuf_addf(out, "%s %s 0", field->name, cmp->op[0] == '!' ? "==" : "!=");
	/* BTF or a beautifier may still know the name. */
	if (!has_names || !find_names(cmp, &value))
		return strbuf_add(out, start, cmp->end - start);

	value = tp_type__convert(tp_field__type(field), value);
	if (tp_field__type(field).is_signed)
		return strbuf_addf(out, "%s %s %" PRId64, field->name, cmp->op, (s64)value);
	return strbuf_addf(out, "%s %s %#" PRIx64, field->name, cmp->op, value);
}

/* A word, a quoted string, or one character. */
static size_t token_length(const char *pos)
{
	const char *end = *pos == '"' || *pos == '\'' ? strchr(pos + 1, *pos) : NULL;

	return end ? (size_t)(end + 1 - pos) : word_length(pos, "_") ?: 1;
}

char *tp_filter__expand(const char *filter, const struct tp_plan *plan, struct ksyms *ksyms)
{
	struct strbuf out = STRBUF_INIT;
	struct comparison cmp;
	const char *pos = filter;
	int err = strbuf_setlen(&out, 0);

	while (*pos && !err) {
		if (comparison__parse(&cmp, pos, plan)) {
			err = comparison__expand(&cmp, pos, ksyms, &out);
			pos = cmp.end;
		} else {
			err = strbuf_add(&out, pos, token_length(pos));
			pos += token_length(pos);
		}
	}
	if (!err)
		return strbuf_detach(&out, NULL);

	if (err == -ENOENT)
		pr_err("Unknown kernel function \"%.*s\"%s, can't set filter \"%s\"\n",
		       cmp.name_len, cmp.name, cmp.has_offset ? " or offset in it" : "", filter);
	else
		pr_err("Not enough memory for filter \"%s\"\n", filter);
	strbuf_release(&out);
	return NULL;
}
