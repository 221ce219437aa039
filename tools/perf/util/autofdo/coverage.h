/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_AUTOFDO_COVERAGE_H
#define __PERF_AUTOFDO_COVERAGE_H

#include <linux/list.h>

#include "hashmap.h"
#include "producer.h"

struct autofdo_binary;
struct autofdo_tally;
struct dwarf_scope;

/* One compiled body: a function together with its .cold part, or a clone. */
struct autofdo_body {
	struct list_head node;
	struct dwarf_scope *scope;
	/* What the compiler calls the function, without the suffix of a clone. */
	char *name;
	struct autofdo_producer producer;
	u64 entry;
	/* A .part clone: the tail of a function, which the rest of it calls. */
	bool is_tail;
	/* From 1, in the order in which bodies were first seen to run. 0 if it was not. */
	u32 rank;
};

/* Up to the next step's address, code ran @count times. */
struct autofdo_step {
	u64 addr;
	u64 count;
};

/* Which bodies ran, and how often each address in them did. */
struct autofdo_coverage {
	const struct autofdo_binary *binary;
	/* Those that have a rank, in its order. */
	struct list_head bodies;
	u32 nr_bodies;
	struct hashmap by_scope;
	struct autofdo_step *steps;
	size_t nr_steps;

	/* What became of the ranges. */
	u64 nr_used, nr_impossible, nr_without_line;
	/* A .dwo file whose absence is a cause of the last, or NULL. */
	const char *missing_dwo;
	/* What the compiler of most of the used ranges reads. */
	enum autofdo_format format;
};

/* Returns 0 or -ENOMEM. Call autofdo_coverage__exit() in either case. */
int autofdo_coverage__init(struct autofdo_coverage *coverage, const struct autofdo_binary *binary,
			   const struct autofdo_tally *tally);
void autofdo_coverage__exit(struct autofdo_coverage *coverage);

/* Sets *@body to the one at @addr, or to NULL. Returns 0 or -ENOMEM. */
int autofdo_coverage__find(struct autofdo_coverage *coverage, u64 addr, struct autofdo_body **body);

/* Gives @body a rank if it has none. */
void autofdo_coverage__mark(struct autofdo_coverage *coverage, struct autofdo_body *body);

/* The highest count in [@start, @end). Sets *@sum to that of all its bytes. */
u64 autofdo_coverage__max(const struct autofdo_coverage *coverage, u64 start, u64 end, u64 *sum);

/* The linkage name of a function or an inlined copy, or else its plain name, or NULL. */
const char *autofdo_scope__name(struct dwarf_scope *scope);

#endif /* __PERF_AUTOFDO_COVERAGE_H */
