/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ADDR_CACHE_H
#define __PERF_ADDR_CACHE_H

#include <stdbool.h>
#include <linux/types.h>

/* A cache holds half of 1 << this many entries, in 4 MiB, and then starts afresh. */
#define ADDR_CACHE_MAX_BITS 18

struct addr_cache_slot;

/*
 * Remembers the results of a slower lookup by address, including NULL. All
 * zeroes is an empty cache. It has no lock: while perf runs several threads,
 * see perf_set_multithreaded(), it finds nothing and stores nothing.
 */
struct addr_cache {
	struct addr_cache_slot *slots;
	u32 nr;
	u32 bits;
};

/* Returns whether @addr is cached, and if so sets @value. */
bool addr_cache__find(const struct addr_cache *cache, u64 addr, void **value);
/* Adds or replaces an entry, if memory allows. */
void addr_cache__store(struct addr_cache *cache, u64 addr, void *value);
/* Forgets all entries and frees their memory. */
void addr_cache__clear(struct addr_cache *cache);

#endif /* __PERF_ADDR_CACHE_H */
