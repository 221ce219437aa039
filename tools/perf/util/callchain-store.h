/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CALLCHAIN_STORE_H
#define __PERF_CALLCHAIN_STORE_H

#include <stdbool.h>
#include <linux/types.h>

struct callchain_cursor;
struct callchain_node;
struct callchain_root;

/*
 * With --children, a chain of N frames is added to N trees, and most of what
 * that builds is too rare to be shown. A store keeps each distinct chain once,
 * and a tree only notes which tails of them it is owed. Its nodes are made when
 * sorting finds their parent above the threshold, just as callchain_append()
 * would have made them.
 *
 * For one thread only.
 */
struct callchain_store;

struct callchain_store *callchain_store__new(void);
/* Trees that were given its chains can then only be freed. */
void callchain_store__delete(struct callchain_store *store);

/*
 * Make callchain_append() defer the chain now in @cursor, and snapshots of it.
 * Does nothing for chains with branch data, or if memory is short.
 */
void callchain_store__add(struct callchain_store *store, struct callchain_cursor *cursor);

/* Note the chain for later. Returns false if it must be added to the tree now. */
bool callchain_root__defer(struct callchain_root *root, struct callchain_cursor *cursor,
			   u64 period);

/* Complete the frames and hits of @node, and make its children. 0 or -ENOMEM. */
int callchain_node__expand(struct callchain_node *node);
/* Make all the nodes that @root is owed. 0 or -ENOMEM. */
int callchain_root__expand_all(struct callchain_root *root);

#endif /* __PERF_CALLCHAIN_STORE_H */
