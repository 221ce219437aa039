/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_AUTOFDO_SAMPLES_H
#define __PERF_AUTOFDO_SAMPLES_H

/* From recordings to counts by offset in the binary. */
#include <linux/hash.h>
#include <linux/list.h>

#include "export/export.h"

struct autofdo_binary;
struct map;

struct autofdo_pair {
	u32 from, to;
	u64 count;
};

/*
 * Counts pairs of code offsets. Start zeroed. This is updated for every branch
 * that was recorded, so unlike a struct hashmap it is inlined, and allocates
 * nothing per entry.
 */
struct autofdo_pairs {
	/* In the order in which they were first seen. */
	struct autofdo_pair *entries;
	u32 nr;
	/* 1 << @bits slots, probed linearly. Each is 0, or an entry's index + 1. */
	u32 *slots;
	unsigned int bits;
};

int autofdo_pairs__insert(struct autofdo_pairs *pairs, u32 from, u32 to, u64 count);
int autofdo_pairs__merge(struct autofdo_pairs *pairs, const struct autofdo_pairs *other);

/* The slot that holds the pair, or the free one where it belongs. */
static inline u32 *autofdo_pairs__slot(const struct autofdo_pairs *pairs, u32 from, u32 to)
{
	u32 i = hash_64((u64)from << 32 | to, pairs->bits);

	while (pairs->slots[i]) {
		const struct autofdo_pair *pair = &pairs->entries[pairs->slots[i] - 1];

		if (pair->from == from && pair->to == to)
			break;
		i = (i + 1) & ((1U << pairs->bits) - 1);
	}
	return &pairs->slots[i];
}

/* Returns 0 or -ENOMEM. */
static inline int autofdo_pairs__add(struct autofdo_pairs *pairs, u32 from, u32 to, u64 count)
{
	u32 found = pairs->nr ? *autofdo_pairs__slot(pairs, from, to) : 0;

	if (unlikely(!found))
		return autofdo_pairs__insert(pairs, from, to, count);
	pairs->entries[found - 1].count += count;
	return 0;
}

/* The source of a branch that comes from other code. */
#define AUTOFDO_OUTSIDE (~0U)

/* What samples say about one binary. Offsets count from its first byte of code. */
struct autofdo_tally {
	/* The first and last instruction of code that ran straight through. An IP is both. */
	struct autofdo_pairs ranges;
	struct autofdo_pairs branches;
	u64 nr_samples;
	/* The number of the last one, so that each is counted once. */
	u64 last_sample;
	/* Ranges that run backwards, or have only one end in the binary. */
	u64 nr_impossible;
	/* In a sum: how many recordings had the binary mapped. */
	unsigned int nr_mapped;
};

void autofdo_tally__exit(struct autofdo_tally *tally);

/*
 * Finds binaries among the DSOs of one recording. A weak match only stands if
 * no better one turns up, so each candidate is tallied on its own, and the
 * choice is made at the end.
 */
struct autofdo_matcher {
	const struct autofdo_binary *binaries;
	size_t nr_binaries;
	struct machine *machine;
	struct list_head candidates;
};

/* The @size addresses from @start, which are all of one binary or of none. */
struct autofdo_window {
	u64 start, size;
	/* NULL for other code. */
	struct autofdo_tally *tally;
	/* What @start is in @tally. */
	u32 offset;
};

/* Gives a window that holds @addr, which is in @map. Returns 0 or -ENOMEM. */
int autofdo_matcher__window(struct autofdo_matcher *matcher, struct map *map, u64 addr,
			    struct autofdo_window *window);
/* Adds the tallies of the best match for @binary, if there is any, to @total. */
int autofdo_matcher__choose(struct autofdo_matcher *matcher, const struct autofdo_binary *binary,
			    const char *input, struct autofdo_tally *total);
void autofdo_matcher__exit(struct autofdo_matcher *matcher);

/* What became of a sample. */
enum autofdo_fate {
	AUTOFDO_USED,
	AUTOFDO_OTHER_BINARY,
	AUTOFDO_UNMAPPED,
	AUTOFDO_NO_RANGE,
	AUTOFDO_OTHER_EVENT,
	AUTOFDO_OTHER_TIME,
	AUTOFDO_NO_LINE,
	AUTOFDO_NR_FATES
};

/* Few samples in a row touch more mappings than this. More only cost time. */
#define AUTOFDO_NR_WINDOWS 8

/* Adds samples to the tallies of a matcher. Start zeroed but for that. */
struct autofdo_counter {
	struct autofdo_matcher matcher;
	/* The mappings of @thread that were last looked up, in that generation of the maps. */
	struct thread *thread;
	struct autofdo_window windows[AUTOFDO_NR_WINDOWS];
	unsigned int nr_lookups;
	u64 generation, nr_samples;
};

/* Returns an enum autofdo_fate, or -ENOMEM. Only a sample that is used leaves a mark. */
int autofdo_counter__add(struct autofdo_counter *counter, struct perf_sample *sample,
			 u64 generation);

/* The sum of the recordings. Start zeroed. */
struct autofdo_samples {
	/* One for each binary, which the caller provides. */
	struct autofdo_tally *tallies;
	u64 fates[AUTOFDO_NR_FATES];
	/* The last recording of either kind that had samples of a binary. */
	const char *with_branches, *with_ips;
	/* Does some event count anything but instructions? */
	bool of_time;
};

/* It is no error if a binary never ran. Says why for errors but -ENOMEM. */
int autofdo_samples__read(struct autofdo_samples *samples, const struct export_opts *files,
			  const struct autofdo_binary *binaries, size_t nr_binaries);

#endif /* __PERF_AUTOFDO_SAMPLES_H */
