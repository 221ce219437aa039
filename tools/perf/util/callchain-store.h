/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CALLCHAIN_STORE_H
#define __PERF_CALLCHAIN_STORE_H

#include "callchain.h"

struct stored_frame {
	/* While a node's children are being made: the one that begins with this frame. */
	struct callchain_node *child;
	/* Which node that was for, see make_children(). */
	u64 pass;
	/* The first one seen of those that look alike. */
	struct callchain_cursor_node node;
};

struct stored_chain {
	size_t hash;
	u32 nr;
	struct stored_frame **frames;
	/*
	 * For each frame, the index of the suffix that last began there, in whichever
	 * tree that was. A whole chain goes to two trees, so the first has a spare.
	 */
	u32 *suffix_hints;
};

/* Holds each distinct frame and callchain once. For one thread only. */
struct callchain_store *callchain_store__new(void);
/* Trees that were given its chains can then only be freed. */
void callchain_store__delete(struct callchain_store *store);

/* Sets @cursor->stored, unless the chain has branch data or memory is short. */
void callchain_store__add(struct callchain_store *store, struct callchain_cursor *cursor);

/* Announces that @chain, from its frame @first on, is about to be appended to @root. */
void stored_chain__prefetch(const struct stored_chain *chain, u32 first,
			    const struct callchain_root *root);

#endif /* __PERF_CALLCHAIN_STORE_H */
