/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_AUTOFDO_TALLY_H
#define __PERF_AUTOFDO_TALLY_H

#include "pairs.h"

/* The source of a branch that comes from other code. */
#define AUTOFDO_OUTSIDE (~0U)

/* What samples say about one binary. Offsets count from its first byte of code. */
struct autofdo_tally {
	/*
	 * Code that ran straight through: the offsets of the first and the last
	 * instruction. A sample without a branch stack is a range of one.
	 */
	struct autofdo_pairs ranges;
	struct autofdo_pairs branches;
	u64 nr_samples;
	/* The number of the last one, so that each is counted once. */
	u64 last_sample;
	/* Ranges that run backwards, or have only one end in the binary. */
	u64 nr_impossible;
};

static inline int autofdo_tally__merge(struct autofdo_tally *tally,
				       const struct autofdo_tally *other)
{
	tally->nr_samples += other->nr_samples;
	tally->nr_impossible += other->nr_impossible;
	return autofdo_pairs__merge(&tally->ranges, &other->ranges) ?:
	       autofdo_pairs__merge(&tally->branches, &other->branches);
}

static inline void autofdo_tally__exit(struct autofdo_tally *tally)
{
	autofdo_pairs__exit(&tally->ranges);
	autofdo_pairs__exit(&tally->branches);
}

#endif /* __PERF_AUTOFDO_TALLY_H */
