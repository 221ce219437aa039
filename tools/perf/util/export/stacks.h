/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_EXPORT_STACKS_H
#define __PERF_EXPORT_STACKS_H

/* The samples of one event, summed by their stacks. This outlives the session. */
#include <linux/hashtable.h>
#include <linux/rbtree.h>

#include "addr-cache.h"
#include "export.h"

struct map;

#define STACK_MAX_FRAMES 32768
/* At most this many of them are no code. */
#define STACK_NR_LABELS 3

/* What a stack consists of. Less takes less time, and makes fewer stacks. */
enum stack_detail {
	/* The comm, and the names of the functions. */
	STACK_NAMES,
	/* The same below a root, and a name differs by its kind. */
	STACK_KINDS,
	/* The comm, pid and tid, and then locations. Only here are source lines read. */
	STACK_LOCATIONS,
};

enum stack_kind { STACK_USER, STACK_KERNEL, STACK_JIT, STACK_INLINED, STACK_CUT, STACK_LABEL };

/* That of a function, or any other text. It is printable UTF-8. */
struct stack_name {
	struct hlist_node hash_node;
	struct list_head node;
	const struct stack_name *file;
	u32 start_line, function_id;
	u32 id, len;
	enum stack_kind kind;
	char text[];
};

/* One part of a file. The first process that has it gives the addresses for all. */
struct stack_mapping {
	struct hlist_node hash_node;
	struct list_head node;
	struct dso *dso;
	u64 start, size, pgoff;
	const struct stack_name *path, *build_id;
	u32 nr_locations;
	u32 id;
};

struct stack_location {
	struct hlist_node hash_node;
	struct list_head node;
	u64 address;
	u32 mapping_id;
	u32 id;
	u32 nr_frames;
	/* Innermost first. All but the last are inlined. */
	struct stack_line {
		const struct stack_name *name;
		u32 line;
	} frames[];
};

/* Has each of the above once. IDs count from 1. */
struct stack_table {
	enum stack_detail detail;
	struct list_head names, mappings, locations;
	u32 nr_names, nr_mappings, nr_functions, nr_locations;
	struct addr_cache name_of_symbol;
	struct stack_block *blocks;
	DECLARE_HASHTABLE(name_index, 15);
	DECLARE_HASHTABLE(mapping_index, 12);
	DECLARE_HASHTABLE(location_index, 16);
};

/* @table starts zeroed. */
void stack_table__init(struct stack_table *table);
void stack_table__exit(struct stack_table *table);
/* These return NULL if out of memory. What they return is freed with the table. */
void *stack_table__zalloc(struct stack_table *table, size_t size);
const struct stack_name *stack_table__name(struct stack_table *table, const char *text,
					   enum stack_kind kind);
/* @map may be NULL. In a caller, @ip lies within the call. */
const struct stack_location *stack_table__location(struct stack_table *table, struct map *map,
						   u64 ip);

struct stack_count {
	u64 samples, period;
};

static inline void stack_count__add(struct stack_count *count, struct stack_count more)
{
	count->samples += more.samples;
	count->period += more.period;
}

struct stack {
	struct rb_node node;
	struct stack_count count;
	u32 nr;
	/* Outermost first. */
	union stack_frame {
		const struct stack_name *name;
		/* A pid, a tid, or the ID of a location. */
		long id;
	} frames[];
};

struct stacks {
	struct stack_table table;
	/* By their names. A stack follows those that go on from it. */
	struct rb_root sorted;
	struct stack_count total;
	const struct stack_name *event;
	/* The periods of both are nanoseconds. */
	bool is_clock, is_off_cpu;
	u64 first_time, last_time;
};

#define stack__of(rb) rb_entry_safe(rb, struct stack, node)
#define stacks__for_each(stacks, stack)					\
	for (stack = stack__of(rb_first(&(stacks)->sorted)); stack;	\
	     stack = stack__of(rb_next(&stack->node)))

struct stack_format {
	enum stack_detail detail;
	bool is_binary;
	/* Returns 0 or -ENOMEM, and leaves other errors in @out. */
	int (*print)(FILE *out, void *stacks);
};

extern const char flamegraph_js[];

#endif /* __PERF_EXPORT_STACKS_H */
