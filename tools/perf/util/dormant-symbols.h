/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_DORMANT_SYMBOLS_H
#define __PERF_DORMANT_SYMBOLS_H

/*
 * A profile hits few of a DSO's symbols. Those that need no fixing up can wait
 * in a flat array, and become a struct symbol when their address is asked for.
 * Only for a single thread: see symbol_conf.lazy_symbols.
 *
 * Functions that return an int return 0 or -ENOMEM. Those that wake, move or
 * delete symbols take NULL for none.
 */

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

struct dormant_symbols;
struct rb_root_cached;

/* Woken symbols go to @tree. With @mangled, their names are yet to be demangled. */
struct dormant_symbols *dormant_symbols__new(struct rb_root_cached *tree, bool mangled);
void dormant_symbols__delete(struct dormant_symbols *dormant);

/* Copies a name or a whole string table, and ends it with a NUL. Sets @offset to its place. */
int dormant_symbols__add_names(struct dormant_symbols *dormant, const char *text, size_t len,
			       u32 *offset);
const char *dormant_symbols__name(const struct dormant_symbols *dormant, u32 offset);

/*
 * Returns false if the caller has to create the symbol: it has no size or a huge
 * one, neither lies after all the others nor is the last one's alias, or memory
 * is short.
 */
bool dormant_symbols__add(struct dormant_symbols *dormant, u64 start, u64 size,
			  u8 binding, u8 type, u32 name);

/* Wakes the symbol that holds @addr. */
int dormant_symbols__wake(struct dormant_symbols *dormant, u64 addr);
/* Wakes the first symbol that starts after @addr. */
int dormant_symbols__wake_next(struct dormant_symbols *dormant, u64 addr);
/* Wakes those that do not lie between @start and @end. */
int dormant_symbols__wake_outside(struct dormant_symbols *dormant, u64 start, u64 end);

static inline int dormant_symbols__wake_all(struct dormant_symbols *dormant)
{
	return dormant_symbols__wake_outside(dormant, 0, 0);
}

/* Subtracts @delta from the addresses, which must stay in order. */
void dormant_symbols__move(struct dormant_symbols *dormant, u64 delta);

#endif /* __PERF_DORMANT_SYMBOLS_H */
