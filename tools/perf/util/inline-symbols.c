// SPDX-License-Identifier: GPL-2.0
#include "inline-symbols.h"

#include <stdlib.h>
#include <string.h>
#include <linux/err.h>

#include "dso.h"
#include "hashmap.h"
#include "symbol.h"

/* In the table, the name follows its key in the same allocation. */
struct inline_key {
	u64 start, end;
	const char *name;
};

static size_t inline_key__hash(long key, void *ctx __maybe_unused)
{
	const struct inline_key *k = (void *)key;

	return str_hash(k->name) + k->start;
}

static bool inline_key__equal(long key1, long key2, void *ctx __maybe_unused)
{
	const struct inline_key *a = (void *)key1, *b = (void *)key2;

	return a->start == b->start && a->end == b->end && !strcmp(a->name, b->name);
}

static struct symbol *add_symbol(struct dso *dso, const struct symbol *base,
				 const struct inline_key *key)
{
	size_t name_size = strlen(key->name) + 1;
	struct inline_key *copy = malloc(sizeof(*copy) + name_size);
	char *demangled = dso__demangle_sym(dso, /*kmodule=*/0, key->name);
	struct symbol *sym = symbol__new(key->start, key->end - key->start,
					 base ? symbol__binding(base) : 0,
					 base ? symbol__type(base) : 0, demangled ?: key->name);

	free(demangled);
	if (copy && sym) {
		*copy = *key;
		copy->name = memcpy(copy + 1, key->name, name_size);
		symbol__set_inlined(sym, true);
		if (!hashmap__add(dso__inline_symbols(dso), copy, sym))
			return sym;
	}

	if (sym)
		symbol__delete(sym);
	free(copy);
	return NULL;
}

struct symbol *dso__findnew_inline_symbol(struct dso *dso, const struct symbol *base,
					  const char *name)
{
	const struct inline_key key = { base ? base->start : 0, base ? base->end : 0, name };
	struct hashmap *table = dso__inline_symbols(dso);
	struct symbol *sym;

	if (!table) {
		table = hashmap__new(inline_key__hash, inline_key__equal, /*ctx=*/NULL);
		if (IS_ERR(table))
			return NULL;
		dso__set_inline_symbols(dso, table);
	}
	return hashmap__find(table, &key, &sym) ? sym : add_symbol(dso, base, &key);
}

void dso__free_inline_symbols(struct dso *dso)
{
	struct hashmap *table = dso__inline_symbols(dso);
	struct hashmap_entry *entry;
	size_t bucket;

	if (!table)
		return;

	hashmap__for_each_entry(table, entry, bucket) {
		symbol__delete(entry->pvalue);
		free((void *)entry->pkey);
	}
	hashmap__free(table);
	dso__set_inline_symbols(dso, NULL);
}
