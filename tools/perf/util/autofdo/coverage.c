// SPDX-License-Identifier: GPL-2.0
#include "profile.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "binary.h"
#include "bisect.h"
#include "dwarf/dwarf.h"
#include "intlist.h"

/* Up to the next step's address, code ran @count times. */
struct autofdo_step {
	u64 addr, count;
};

const char *autofdo_scope__name(struct dwarf_scope *scope)
{
	const char *name = dwarf_scope__name(scope);

	return name && *name ? name : NULL;
}

static bool is_symbol_of(const char *symbol, const char *name)
{
	size_t len = strlen(name);

	return !strncmp(symbol, name, len) && (!symbol[len] || symbol[len] == '.');
}

/* The compiler's name for the function at @entry, or NULL, and the symbol that goes with it. */
static const char *find_name(const struct autofdo_binary *binary, struct dwarf_scope *scope,
			     u64 entry, const char **symbol)
{
	const char *name = autofdo_scope__name(scope);
	const struct autofdo_symbol *symbols = binary->symbols;
	size_t first = bisect(n, binary->nr_symbols, symbols[n].addr < entry), i;

	for (i = first; i < binary->nr_symbols && symbols[i].addr == entry; i++) {
		if (name && is_symbol_of(symbols[i].name, name))
			*symbol = symbols[i].name;
	}
	/* GCC's DWARF lacks the mangled names of local C++ functions. */
	if (!*symbol && i > first && (!name || strstarts(symbols[first].name, "_Z"))) {
		*symbol = symbols[first].name;
		return NULL;
	}
	return name;
}

/* The length without the suffixes that a function gets after its profile is read. */
static size_t original_length(const char *symbol)
{
	static const char * const suffixes[] = {
		".cold", ".constprop.", ".isra.", ".llvm.", ".localalias", ".lto_priv.", ".part.",
	};

	for (const char *dot = strchr(symbol, '.'); dot; dot = strchr(dot + 1, '.')) {
		for (size_t i = 0; dot > symbol && i < ARRAY_SIZE(suffixes); i++) {
			if (strstarts(dot, suffixes[i]))
				return dot - symbol;
		}
	}
	return strlen(symbol);
}

static struct autofdo_body *new_body(const struct autofdo_binary *binary, struct dwarf_scope *scope)
{
	const char *name = NULL, *symbol = NULL;
	Dwarf_Addr base, entry = 0, end;
	struct autofdo_body *body;
	unsigned int line;
	size_t len = 0;

	/*
	 * Lines count from the declaration. A body without one stays nameless, and
	 * unused. The .cold part may lie lower, but it is never listed first.
	 */
	if (dwarf_index__decl_line(binary->index, scope, &line) &&
	    dwarf_ranges(&scope->die, 0, &base, &entry, &end) > 0)
		name = find_name(binary, scope, entry, &symbol);
	if (name || symbol)
		len = name ? strlen(name) : original_length(symbol);

	body = zalloc(sizeof(*body) + len + 1);
	if (!body)
		return NULL;
	body->scope = scope;
	body->entry = entry;
	body->is_tail = symbol && strstr(symbol, ".part.");
	memcpy(body->name, name ?: symbol ?: "", len);
	return body;
}

int autofdo_coverage__find(struct autofdo_coverage *coverage, u64 addr, struct autofdo_body **body)
{
	struct dwarf_index *index = coverage->binary->index;
	struct autofdo_body *found;
	struct dwarf_scope *scope;
	struct int_node *node;
	int err = dwarf_index__find_scope(index, addr, &scope);

	*body = NULL;
	if (err)
		return err == -ENOENT ? 0 : err;

	while (scope->caller)
		scope = scope->caller;
	node = intlist__findnew(coverage->by_scope, (unsigned long)scope);
	found = node ? node->priv ?: new_body(coverage->binary, scope) : NULL;
	if (!found)
		return -ENOMEM;
	if (!node->priv)
		found->format = autofdo_producer__format(dwarf_index__producer(index, addr));
	node->priv = found;
	*body = found->name[0] ? found : NULL;
	return 0;
}

void autofdo_coverage__mark(struct autofdo_coverage *coverage, struct autofdo_body *body)
{
	if (!body->rank) {
		body->rank = ++coverage->nr_bodies;
		list_add_tail(&body->node, &coverage->bodies);
	}
}

/* Nothing falls out of a function, or from its hot part into the cold one. */
static bool is_straight(struct autofdo_body *body, u64 first, u64 last)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t offset = 0;

	while ((offset = dwarf_ranges(&body->scope->die, offset, &base, &start, &end)) > 0) {
		if (start <= first && last < end)
			return true;
	}
	return false;
}

/* Leaves the change of count in each step, for sum_steps(). */
static int add_range(struct autofdo_coverage *coverage, const struct autofdo_pair *range,
		     u64 *votes)
{
	const struct autofdo_binary *binary = coverage->binary;
	u64 first = binary->code_start + range->from, last = binary->code_start + range->to;
	struct autofdo_step *steps = coverage->steps + coverage->nr_steps;
	struct autofdo_body *body;
	int err = autofdo_coverage__find(coverage, first, &body);

	if (!err && !body)
		err = autofdo_coverage__find(coverage, last, &body);
	if (err)
		return err;

	if (!body) {
		coverage->nr_without_line += range->count;
		if (!coverage->missing_dwo)
			coverage->missing_dwo = dwarf_index__missing_dwo(binary->index, first);
	} else if (!is_straight(body, first, last)) {
		coverage->nr_impossible += range->count;
	} else {
		coverage->nr_used += range->count;
		votes[body->format] += range->count;
		autofdo_coverage__mark(coverage, body);
		steps[0] = (struct autofdo_step){ first, range->count };
		steps[1] = (struct autofdo_step){ last + 1, -range->count };
		coverage->nr_steps += 2;
	}
	return 0;
}

static int step_cmp(const void *va, const void *vb)
{
	const struct autofdo_step *a = va, *b = vb;

	return (a->addr > b->addr) - (a->addr < b->addr);
}

static void sum_steps(struct autofdo_coverage *coverage)
{
	struct autofdo_step *steps = coverage->steps;
	size_t nr = 0;
	u64 count = 0;

	qsort(steps, coverage->nr_steps, sizeof(*steps), step_cmp);
	for (size_t i = 0; i < coverage->nr_steps; i++) {
		count += steps[i].count;
		if (i + 1 == coverage->nr_steps || steps[i + 1].addr != steps[i].addr)
			steps[nr++] = (struct autofdo_step){ steps[i].addr, count };
	}
	coverage->nr_steps = nr;
}

int autofdo_coverage__replace(struct autofdo_coverage *coverage, const struct autofdo_pairs *ranges)
{
	struct autofdo_step *steps = calloc(ranges->nr + 1, 2 * sizeof(*steps));
	u64 base = coverage->binary->code_start;

	if (!steps)
		return -ENOMEM;

	free(coverage->steps);
	coverage->steps = steps;
	coverage->nr_steps = 2 * (size_t)ranges->nr;
	for (u32 i = 0; i < ranges->nr; i++) {
		const struct autofdo_pair *range = &ranges->entries[i];

		*steps++ = (struct autofdo_step){ base + range->from, range->count };
		*steps++ = (struct autofdo_step){ base + range->to + 1, -range->count };
	}
	sum_steps(coverage);
	return 0;
}

u64 autofdo_coverage__max(const struct autofdo_coverage *coverage, u64 start, u64 end, u64 *sum)
{
	const struct autofdo_step *steps = coverage->steps;
	size_t low = bisect(i, coverage->nr_steps, steps[i].addr <= start);
	u64 highest = 0;

	*sum = 0;
	/* The last step is always down to 0. */
	for (size_t i = low ? low - 1 : 0; i + 1 < coverage->nr_steps && steps[i].addr < end; i++) {
		highest = max(highest, steps[i].count);
		*sum += steps[i].count * (min(end, steps[i + 1].addr) - max(start, steps[i].addr));
	}
	return highest;
}

int autofdo_coverage__init(struct autofdo_coverage *coverage, const struct autofdo_binary *binary,
			   const struct autofdo_tally *tally)
{
	u64 votes[AUTOFDO_NR_FORMATS] = {};

	coverage->binary = binary;
	coverage->nr_impossible = tally->nr_impossible;
	INIT_LIST_HEAD(&coverage->bodies);
	coverage->by_scope = intlist__new(NULL);
	coverage->steps = calloc(tally->ranges.nr + 1, 2 * sizeof(*coverage->steps));
	if (!coverage->by_scope || !coverage->steps)
		return -ENOMEM;

	for (u32 i = 0; i < tally->ranges.nr; i++) {
		if (add_range(coverage, &tally->ranges.entries[i], votes))
			return -ENOMEM;
	}
	sum_steps(coverage);

	votes[AUTOFDO_FORMAT_UNKNOWN] = 0;
	for (int format = 0; format < AUTOFDO_NR_FORMATS; format++) {
		if (votes[format] > votes[coverage->format])
			coverage->format = format;
	}
	return 0;
}

void autofdo_coverage__exit(struct autofdo_coverage *coverage)
{
	struct int_node *node = coverage->by_scope ? intlist__first(coverage->by_scope) : NULL;

	for (; node; node = intlist__next(node))
		free(node->priv);
	intlist__delete(coverage->by_scope);
	free(coverage->steps);
}
