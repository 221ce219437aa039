/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_EXPORT_STACKS_H
#define __PERF_EXPORT_STACKS_H

/* The samples of one event, summed by their stacks. This outlives the session. */
#include <linux/hashtable.h>
#include <linux/list.h>
#include <linux/rbtree.h>

#include "addr-cache.h"
#include "build-id.h"
#include "export.h"
#include "hashmap.h"

struct map;

/* What tells two frames apart. Less of it takes less time, and makes fewer stacks. */
enum stack_detail {
	STACK_DETAIL_NAME,
	/* Also its kind, and whether its callchain is cut. */
	STACK_DETAIL_KIND,
	/* Its address and its thread. Only then are source lines read. */
	STACK_DETAIL_ADDRESS,
};

enum stack_kind {
	STACK_USER,
	STACK_KERNEL,
	STACK_JIT,
	STACK_INLINED,
	/* These two are no code. */
	STACK_COMM,
	STACK_CUT,
};

struct stack_function {
	/* Both are printable UTF-8. Only @file can be empty. */
	const char *name, *file;
	u32 start_line;
	enum stack_kind kind;
	u32 id, hash;
	struct list_head node;
};

/* One part of a file. The first process that has it gives the addresses for all. */
struct stack_mapping {
	struct dso *dso;
	u64 start, size, pgoff;
	const char *path;
	char build_id[SBUILD_ID_SIZE];
	u32 id, nr_locations;
	/* By the start of their symbol, those functions that have no source lines. */
	struct addr_cache functions;
	struct list_head node;
};

struct stack_location {
	/* NULL if nothing was mapped there. */
	struct stack_mapping *mapping;
	u64 address;
	struct hlist_node node;
	u32 id, nr_frames;
	/* Innermost first. All but the last are inlined. */
	struct stack_frame {
		const struct stack_function *function;
		u32 line;
	} frames[];
};

/* Has each of the above once. IDs count from 1, in the order of the lists. */
struct stack_table {
	enum stack_detail detail;
	struct list_head functions, mappings;
	struct hashmap function_index, mapping_index;
	/* Searched for each frame of each sample. A hashmap takes one more cache miss. */
	DECLARE_HASHTABLE(locations, 17);
	u32 nr_locations;
	struct stack_block *blocks;
};

/* @table starts zeroed. */
void stack_table__init(struct stack_table *table, enum stack_detail detail);
void stack_table__exit(struct stack_table *table);

/* These return NULL if out of memory. What they return is freed with the table. */
void *stack_table__zalloc(struct stack_table *table, size_t size);
const char *stack_table__text(struct stack_table *table, const char *text);
const struct stack_function *stack_table__label(struct stack_table *table, const char *name,
						enum stack_kind kind);
struct stack_mapping *stack_table__mapping(struct stack_table *table, struct map *map);
/* @map is what gave @mapping, or both are NULL. In a caller, @ip lies within the call. */
const struct stack_location *stack_table__location(struct stack_table *table,
						   struct stack_mapping *mapping, struct map *map,
						   u64 ip);

struct stack_count {
	u64 samples, period;
};

/*
 * The call tree. Below its root come the comms, and then their frames from the
 * outermost. With STACK_DETAIL_ADDRESS, stacks have too little in common for
 * that. Then come the threads, and below each a single node for each stack.
 */
struct stack_node {
	struct rb_node rb_node;
	/* Sorted by name. */
	struct rb_root children;
	struct stack_node *parent;
	const struct stack_function *function;
	/* With that of its children. */
	struct stack_count total;
	/* A thread's pid and tid, or the IDs of a stack's locations from the innermost. */
	u32 nr_ids, ids[];
};

struct stacks {
	struct stack_table table;
	struct stack_node *root;
	const char *event;
	/* Periods are nanoseconds, on or off the CPU, rather than a number of events. */
	bool is_clock, is_off_cpu;
	u64 duration;
};

static inline struct stack_node *stack_node__first_child(const struct stack_node *node)
{
	return rb_entry_safe(rb_first(&node->children), struct stack_node, rb_node);
}

static inline struct stack_node *stack_node__sibling(const struct stack_node *node)
{
	return rb_entry_safe(rb_next(&node->rb_node), struct stack_node, rb_node);
}

#define stack_node__for_each_child(node, child) \
	for (child = stack_node__first_child(node); child; child = stack_node__sibling(child))

/* Of the stacks that end in @node. */
static inline struct stack_count stack_node__self(const struct stack_node *node)
{
	struct stack_count self = node->total;
	const struct stack_node *child;

	stack_node__for_each_child(node, child) {
		self.samples -= child->total.samples;
		self.period -= child->total.period;
	}
	return self;
}

/* Walks the tree, parents first, and follows the @depth. Stacks are too deep to recurse. */
static inline const struct stack_node *stack_node__next(const struct stack_node *node, int *depth)
{
	const struct stack_node *next = stack_node__first_child(node);

	for (++*depth; !next && node->parent; node = node->parent) {
		next = stack_node__sibling(node);
		--*depth;
	}
	return next;
}

struct stack_format {
	enum stack_detail detail;
	bool is_binary;
	/* Returns 0 or -ENOMEM. */
	int (*print)(struct stacks *stacks, FILE *out);
};

extern const char flamegraph_js[];

#endif /* __PERF_EXPORT_STACKS_H */
