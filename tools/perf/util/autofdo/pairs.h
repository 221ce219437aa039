/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_AUTOFDO_PAIRS_H
#define __PERF_AUTOFDO_PAIRS_H

#include <linux/compiler.h>
#include <linux/hash.h>
#include <linux/types.h>

struct autofdo_pair {
	u32 from;
	u32 to;
	u64 count;
};

/*
 * Counts pairs of code offsets. Start from all zeroes.
 *
 * This is updated twice for every recorded branch, so unlike a struct hashmap
 * it is inlined, and allocates nothing per entry.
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
void autofdo_pairs__exit(struct autofdo_pairs *pairs);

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

#endif /* __PERF_AUTOFDO_PAIRS_H */
