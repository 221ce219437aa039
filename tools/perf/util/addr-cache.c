// SPDX-License-Identifier: GPL-2.0
#include "addr-cache.h"

#include <stdlib.h>
#include <linux/hash.h>

#include "util.h"

#define ADDR_CACHE_MIN_BITS 6

/* Open addressing. Address 0 marks a free slot, and so is never cached. */
struct addr_cache_slot {
	u64 addr;
	void *value;
};

/* The slot that holds @addr, or else the free one where it belongs. */
static struct addr_cache_slot *find_slot(const struct addr_cache *cache, u64 addr)
{
	u32 i = hash_64(addr, cache->bits);

	while (cache->slots[i].addr && cache->slots[i].addr != addr)
		i = (i + 1) & ((1U << cache->bits) - 1);
	return &cache->slots[i];
}

bool addr_cache__find(const struct addr_cache *cache, u64 addr, void **value)
{
	const struct addr_cache_slot *slot;

	if (!perf_singlethreaded || !cache->slots)
		return false;

	slot = find_slot(cache, addr);
	*value = slot->value;
	return slot->addr;
}

static bool make_room(struct addr_cache *cache)
{
	struct addr_cache grown;

	if (cache->slots && cache->nr < 1U << (cache->bits - 1))
		return true;
	if (cache->bits == ADDR_CACHE_MAX_BITS)
		addr_cache__clear(cache);

	grown.nr = cache->nr;
	grown.bits = cache->slots ? cache->bits + 1 : ADDR_CACHE_MIN_BITS;
	grown.slots = calloc(1U << grown.bits, sizeof(*grown.slots));
	if (!grown.slots)
		return false;

	for (u32 i = 0; cache->slots && i < 1U << cache->bits; i++) {
		if (cache->slots[i].addr)
			*find_slot(&grown, cache->slots[i].addr) = cache->slots[i];
	}
	free(cache->slots);
	*cache = grown;
	return true;
}

void addr_cache__store(struct addr_cache *cache, u64 addr, void *value)
{
	struct addr_cache_slot *slot;

	if (!perf_singlethreaded || !addr || !make_room(cache))
		return;

	slot = find_slot(cache, addr);
	cache->nr += !slot->addr;
	*slot = (struct addr_cache_slot){ addr, value };
}

void addr_cache__clear(struct addr_cache *cache)
{
	if (!cache->slots)
		return;

	free(cache->slots);
	*cache = (struct addr_cache){};
}
