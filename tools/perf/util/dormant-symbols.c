// SPDX-License-Identifier: GPL-2.0
#include "dormant-symbols.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <linux/zalloc.h>

#include "bisect.h"
#include "strbuf.h"
#include "symbol.h"

#define SIZE_BITS 24

struct dormant_symbol {
	u64 start;
	u32 name;
	/* 0 once it is awake. */
	u32 size:SIZE_BITS;
	u32 binding:4;
	u32 type:4;
};

struct dormant_symbols {
	struct rb_root_cached *tree;
	/* In order. Only aliases overlap, which have the same start and size. */
	struct dormant_symbol *entries;
	size_t nr, capacity;
	u64 end;
	struct strbuf names;
	bool mangled;
};

struct dormant_symbols *dormant_symbols__new(struct rb_root_cached *tree, bool mangled)
{
	struct dormant_symbols *dormant = zalloc(sizeof(*dormant));

	if (dormant) {
		dormant->tree = tree;
		dormant->mangled = mangled;
	}
	return dormant;
}

void dormant_symbols__delete(struct dormant_symbols *dormant)
{
	if (!dormant)
		return;
	free(dormant->entries);
	strbuf_release(&dormant->names);
	free(dormant);
}

int dormant_symbols__add_names(struct dormant_symbols *dormant, const char *text, size_t len,
			       u32 *offset)
{
	*offset = dormant->names.len;
	if (len >= UINT_MAX - *offset || strbuf_grow(&dormant->names, len + 1))
		return -ENOMEM;

	memcpy(dormant->names.buf + *offset, text, len);
	dormant->names.buf[*offset + len] = '\0';
	dormant->names.len += len + 1;
	return 0;
}

const char *dormant_symbols__name(const struct dormant_symbols *dormant, u32 offset)
{
	return dormant->names.buf + offset;
}

bool dormant_symbols__add(struct dormant_symbols *dormant, u64 start, u64 size,
			  u8 binding, u8 type, u32 name)
{
	const struct dormant_symbol *last = dormant->nr ? &dormant->entries[dormant->nr - 1] : NULL;

	if (!size || size >> SIZE_BITS || start + size < start || name >= dormant->names.len)
		return false;
	if (start < dormant->end && (!last || start != last->start || size != last->size))
		return false;
	/* Unlike realloc_array_as_needed(), this neither copies nor touches the pages. */
	if (dormant->nr == dormant->capacity) {
		size_t capacity = 2 * dormant->capacity ?: 64;
		void *grown = realloc(dormant->entries, capacity * sizeof(*last));

		if (!grown)
			return false;
		dormant->entries = grown;
		dormant->capacity = capacity;
	}

	dormant->entries[dormant->nr++] = (struct dormant_symbol){
		start, name, size, binding, type
	};
	dormant->end = start + size;
	return true;
}

/* Wakes the best of @entry and its aliases. */
static int wake(struct dormant_symbols *dormant, struct dormant_symbol *entry)
{
	struct dormant_symbol *end = dormant->entries + dormant->nr;
	struct rb_root_cached aliases = RB_ROOT_CACHED;
	u64 start = entry->start;
	struct rb_node *node;

	if (!entry->size)
		return 0;

	while (entry > dormant->entries && entry[-1].start == start)
		entry--;
	for (; entry < end && entry->start == start; entry++) {
		struct symbol *sym = symbol__new(start, entry->size, entry->binding, entry->type,
						 dormant_symbols__name(dormant, entry->name));

		entry->size = 0;
		if (!sym)
			continue;
		if (dormant->mangled)
			symbol__defer_demangle(sym);
		symbols__insert(&aliases, sym);
	}
	if (RB_EMPTY_ROOT(&aliases.rb_root))
		return -ENOMEM;

	symbols__fixup_duplicate(&aliases);
	while ((node = rb_first_cached(&aliases))) {
		rb_erase_cached(node, &aliases);
		symbols__insert(dormant->tree, rb_entry(node, struct symbol, rb_node));
	}
	return 0;
}

static size_t first_after(const struct dormant_symbols *dormant, u64 addr)
{
	return bisect(i, dormant->nr, dormant->entries[i].start <= addr);
}

int dormant_symbols__wake(struct dormant_symbols *dormant, u64 addr)
{
	size_t next = dormant && addr < dormant->end ? first_after(dormant, addr) : 0;
	struct dormant_symbol *entry;

	if (!next)
		return 0;
	entry = &dormant->entries[next - 1];
	return addr - entry->start < entry->size ? wake(dormant, entry) : 0;
}

int dormant_symbols__wake_next(struct dormant_symbols *dormant, u64 addr)
{
	size_t next;

	if (!dormant || addr >= dormant->end)
		return 0;
	next = first_after(dormant, addr);
	return next < dormant->nr ? wake(dormant, &dormant->entries[next]) : 0;
}

int dormant_symbols__wake_outside(struct dormant_symbols *dormant, u64 start, u64 end)
{
	size_t kept = 0;
	int err = 0;

	if (!dormant)
		return 0;

	for (size_t i = 0; i < dormant->nr; i++) {
		struct dormant_symbol *entry = &dormant->entries[i];

		if (entry->start < start || entry->start + entry->size > end)
			err = wake(dormant, entry) ?: err;
	}
	for (size_t i = 0; i < dormant->nr; i++) {
		if (dormant->entries[i].size)
			dormant->entries[kept++] = dormant->entries[i];
	}
	dormant->nr = kept;
	return err;
}

void dormant_symbols__move(struct dormant_symbols *dormant, u64 delta)
{
	const struct dormant_symbol *last;

	if (!dormant || !dormant->nr || !delta)
		return;

	for (size_t i = 0; i < dormant->nr; i++)
		dormant->entries[i].start -= delta;
	last = &dormant->entries[dormant->nr - 1];
	dormant->end = last->start + last->size;
}
