/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_AUTOFDO_BLOCKS_H
#define __PERF_AUTOFDO_BLOCKS_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

struct autofdo_binary;
struct dwarf_scope;

/* Instructions that all run equally often. Calls are taken to return. */
struct autofdo_block {
	u64 start, end;
	/* Where its direct jump goes, or 0. */
	u64 target;
	/* Where the direct call that ends it goes, or 0. */
	u64 callee;
	/* The address of what may be a jump table, in its first instruction. */
	u64 table;
	u32 nr_insns;
	/* Can it go on with the next block? */
	bool falls;
	/* Does a block of the function jump to it? */
	bool is_target;
	/* Does a jump table lead to it? */
	bool is_case;
	bool is_nop;
	/* For the caller's use. */
	bool is_cold;
};

/* The basic blocks of a function by address, without the padding between them. */
struct autofdo_blocks {
	struct autofdo_block *entries;
	size_t nr, capacity;
};

/* @blocks starts zeroed, and the caller frees its entries. Returns 0 or -ENOMEM. */
int autofdo_blocks__read(struct autofdo_blocks *blocks, const struct autofdo_binary *binary,
			 struct dwarf_scope *function);
/* The block that starts at @addr, or NULL. */
struct autofdo_block *autofdo_blocks__find(const struct autofdo_blocks *blocks, u64 addr);

#endif /* __PERF_AUTOFDO_BLOCKS_H */
