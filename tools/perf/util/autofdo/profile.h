/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_AUTOFDO_PROFILE_H
#define __PERF_AUTOFDO_PROFILE_H

/* From counts by offset to counts by source position, and to their file formats. */
#include <stdio.h>
#include <linux/list.h>
#include <linux/rbtree.h>

#include "samples.h"

struct dwarf_scope;

/* A gcov format's value is its version. */
enum autofdo_format {
	AUTOFDO_FORMAT_UNKNOWN,
	AUTOFDO_FORMAT_GCOV1,
	AUTOFDO_FORMAT_GCOV2,
	AUTOFDO_FORMAT_GCOV3,
	AUTOFDO_FORMAT_LLVM,
	AUTOFDO_NR_FORMATS
};

/* What the compiler reads that wrote this DW_AT_producer, which may be NULL. */
enum autofdo_format autofdo_producer__format(const char *text);

struct autofdo_discriminator {
	/* What the compiler looks up when it reads a profile. */
	u32 base;
	/* How many runs of the source line one run of the instruction stands for. */
	u32 factor;
	/* Tells apart copies of the code, whose counts add up. */
	u32 copy;
};

/* Unpacks a DWARF discriminator from the compiler that reads @format. */
struct autofdo_discriminator autofdo_discriminator__decode(enum autofdo_format format, u32 value);

/* One compiled body: a function together with its .cold part, or a clone. */
struct autofdo_body {
	struct list_head node;
	struct dwarf_scope *scope;
	/* What its compiler reads. */
	enum autofdo_format format;
	u64 entry;
	/* Set by autofdo_coverage__estimate(). */
	u64 nr_entries;
	/* A .part clone: the tail of a function, which the rest of it calls. */
	bool is_tail;
	/* From 1, in the order in which bodies were first seen to run. 0 if it was not. */
	u32 rank;
	/* What the compiler calls the function, without the suffix of a clone. */
	char name[];
};

/* Which bodies ran, and how often each address in them did. */
struct autofdo_coverage {
	const struct autofdo_binary *binary;
	/* Those that have a rank, in its order. */
	struct list_head bodies;
	u32 nr_bodies;
	struct intlist *by_scope;
	struct autofdo_step *steps;
	size_t nr_steps;

	/* What became of the ranges. */
	u64 nr_used, nr_impossible, nr_without_line;
	/* A .dwo file whose absence is a cause of the last, or NULL. */
	const char *missing_dwo;
	/* Some used ranges are in inlined functions whose lines cannot be numbered. */
	bool has_undeclared;
	/* What the compiler of most of the used ranges reads. */
	enum autofdo_format format;
	/* Samples alone in their basic block. Set by autofdo_coverage__estimate(). */
	u64 nr_lone;
};

/* @coverage starts zeroed. Returns 0 or -ENOMEM. It is always safe to exit it. */
int autofdo_coverage__init(struct autofdo_coverage *coverage, const struct autofdo_binary *binary,
			   const struct autofdo_tally *tally);
void autofdo_coverage__exit(struct autofdo_coverage *coverage);
/* Sets *@body to the one at @addr, or to NULL. Returns 0 or -ENOMEM. */
int autofdo_coverage__find(struct autofdo_coverage *coverage, u64 addr, struct autofdo_body **body);
/* Gives @body a rank if it has none. */
void autofdo_coverage__mark(struct autofdo_coverage *coverage, struct autofdo_body *body);
/*
 * Turns the samples of plain IPs into how often code ran. They are spread by
 * time if @of_time, and else by instruction. Returns 0 or -ENOMEM.
 */
int autofdo_coverage__estimate(struct autofdo_coverage *coverage, bool of_time,
			       enum autofdo_format format);
/* Gives the code the counts of @ranges instead. Returns 0 or -ENOMEM. */
int autofdo_coverage__replace(struct autofdo_coverage *coverage,
			      const struct autofdo_pairs *ranges);
/* The highest count in [@start, @end). Sets *@sum to that of all its bytes. */
u64 autofdo_coverage__max(const struct autofdo_coverage *coverage, u64 start, u64 end, u64 *sum);
/* The linkage name of a function or an inlined copy, or else its plain name, or NULL. */
const char *autofdo_scope__name(struct dwarf_scope *scope);

struct autofdo_position {
	u32 line, discriminator;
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

#define autofdo_node__of(rb) rb_entry_safe(rb, struct autofdo_node, rb_node)
#define autofdo_set__for_each(set, node)			\
	for (node = autofdo_node__of(rb_first(&(set)->root)); node;	\
	     node = autofdo_node__of(rb_next(&node->rb_node)))

/* Copies @name, which is "" for a line. Returns NULL if out of memory. */
struct autofdo_node *autofdo_set__findnew(struct autofdo_set *set, struct autofdo_position pos,
					  const char *name);
#define autofdo_set__findnew_name(set, name) \
	autofdo_set__findnew(set, (struct autofdo_position){}, name)
/* Returns the nodes in an array to free(), ordered by @cmp. NULL if out of memory. */
struct autofdo_node **autofdo_set__sorted(const struct autofdo_set *set,
					  int (*cmp)(const void *, const void *));
/* Static functions may share a name, and so a node. @file may be NULL. */
void autofdo_node__add_file(struct autofdo_node *node, const char *file);
/* Frees the nodes and all below them. */
void autofdo_set__exit(struct autofdo_set *set);

/*
 * Adds the source positions of what ran to @functions. Returns 0 or -ENOMEM.
 * Source files are looked up only if @format has them, and last as long as the binary.
 * @branches is NULL if the samples were plain IPs. @earlier is the number of
 * bodies that @functions has from other binaries.
 */
int autofdo__attribute(struct autofdo_coverage *coverage, const struct autofdo_pairs *branches,
		       enum autofdo_format format, u32 earlier, struct autofdo_set *functions);

/* The ranges of a binary that have no source position. */
struct autofdo_loss {
	u64 count;
	/* Some code that the chief cause applies to, and the rest of a sentence about it. */
	char example[128];
	const char *explanation;
};

void autofdo_loss__find(struct autofdo_loss *loss, const struct autofdo_binary *binary,
			const struct autofdo_tally *tally, bool with_branches);

struct autofdo_declaration {
	const struct autofdo_binary *binary;
	struct autofdo_body *body;
	const char *file;
	unsigned int line;
};

/* Returns how many names belong to several functions that ran, or -ENOMEM. Gives one pair. */
int autofdo__find_namesakes(const struct autofdo_coverage *coverages, size_t nr_coverages,
			    struct autofdo_declaration example[2]);

/* A writer returns 0 or -ENOMEM, and leaves other errors in @out. */
int autofdo__write_llvm_text(FILE *out, const struct autofdo_set *functions);
int autofdo__write_gcov(FILE *out, const struct autofdo_set *functions, unsigned int version,
			bool estimated);

#endif /* __PERF_AUTOFDO_PROFILE_H */
