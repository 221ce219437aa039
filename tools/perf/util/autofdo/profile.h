/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_AUTOFDO_PROFILE_H
#define __PERF_AUTOFDO_PROFILE_H

#include <stddef.h>
#include <linux/rbtree.h>
#include <linux/types.h>

/* Both compilers keep this much of the distance from a function's declaration. */
#define AUTOFDO_LINE_MASK 0xffff

struct autofdo_position {
	u32 line;
	u32 discriminator;
};

/* Nodes in the order of their position, and then of their name. */
struct autofdo_set {
	struct rb_root root;
	u32 nr;
};

/*
 * A profile is a set of functions, and what hangs from them:
 *
 *   function	name		@lines, @callees
 *   callee	position, name	@lines, @callees: a function as inlined there
 *   line	position	@callees: the targets of its calls
 *   target	name
 */
struct autofdo_node {
	struct rb_node rb_node;
	struct autofdo_position pos;
	/* How often a function was entered, a line ran or a target was called. */
	u64 count;
	/* For a function or callee: how much of the profile is in it, callees included. */
	u64 weight;
	struct autofdo_set lines, callees;

	/* For a function or callee: the source file, NULL if unknown, "" if there are several. */
	const char *file;
	/* For a function: from 1, in the order in which they were first seen to run. */
	u32 rank;
	char name[];
};

#define autofdo_set__for_each(set, node)						\
	for (struct rb_node *__rb = rb_first(&(set)->root);				\
	     __rb && (node = rb_entry(__rb, struct autofdo_node, rb_node));		\
	     __rb = rb_next(__rb))

/* Static functions may share a name, and so a node. @file may be NULL. */
void autofdo_node__add_file(struct autofdo_node *node, const char *file);

/* Copies @name, which is "" for a line. Returns NULL if out of memory. */
struct autofdo_node *autofdo_set__findnew(struct autofdo_set *set, struct autofdo_position pos,
					  const char *name);
struct autofdo_node *autofdo_set__findnew_name(struct autofdo_set *set, const char *name);

/* Returns the nodes in an array to free(), ordered by @cmp. NULL if out of memory. */
struct autofdo_node **autofdo_set__sorted(const struct autofdo_set *set,
					  int (*cmp)(const void *, const void *));

/* Frees the nodes and all below them. */
void autofdo_set__exit(struct autofdo_set *set);

#endif /* __PERF_AUTOFDO_PROFILE_H */
