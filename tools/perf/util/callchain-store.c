// SPDX-License-Identifier: GPL-2.0
#include "callchain-store.h"

#include <stdlib.h>
#include <string.h>
#include <linux/hash.h>
#include <linux/zalloc.h>

#include "addr-cache.h"
#include "dso.h"
#include "hashmap.h"
#include "map.h"
#include "util.h"

struct callchain_store {
	/* In both, an object is its own key. */
	struct hashmap frames, chains;
	/* The frames that go by their symbol, which is quicker to search. */
	struct addr_cache frames_by_symbol;
	struct stored_frame **scratch;
	size_t scratch_capacity;
};

static bool goes_by_symbol(const struct callchain_cursor_node *frame)
{
	return callchain_param.key == CCKEY_FUNCTION && frame->ms.sym;
}

static size_t frame__hash(long key, void *ctx __maybe_unused)
{
	const struct callchain_cursor_node *frame = (void *)key;

	return goes_by_symbol(frame) ? (uintptr_t)frame->ms.sym : frame->ip;
}

/* Do they look alike in a callchain tree? */
static bool frame__equal(long key1, long key2, void *ctx __maybe_unused)
{
	const struct callchain_cursor_node *a = (void *)key1, *b = (void *)key2;
	struct dso *dso_a = a->ms.map ? map__dso(a->ms.map) : NULL;
	struct dso *dso_b = b->ms.map ? map__dso(b->ms.map) : NULL;

	return a->ms.sym == b->ms.sym && RC_CHK_EQUAL(dso_a, dso_b) &&
	       (goes_by_symbol(a) || (a->ip == b->ip && a->srcline == b->srcline));
}

static size_t stored_chain__hash(long key, void *ctx __maybe_unused)
{
	return ((const struct stored_chain *)key)->hash;
}

static bool stored_chain__equal(long key1, long key2, void *ctx __maybe_unused)
{
	const struct stored_chain *a = (void *)key1, *b = (void *)key2;

	return a->hash == b->hash && a->nr == b->nr &&
	       !memcmp(a->frames, b->frames, a->nr * sizeof(*a->frames));
}

struct callchain_store *callchain_store__new(void)
{
	struct callchain_store *store = zalloc(sizeof(*store));

	if (store) {
		hashmap__init(&store->frames, frame__hash, frame__equal, NULL);
		hashmap__init(&store->chains, stored_chain__hash, stored_chain__equal, NULL);
	}
	return store;
}

void callchain_store__delete(struct callchain_store *store)
{
	struct hashmap_entry *entry;
	size_t bucket;

	if (!store)
		return;

	hashmap__for_each_entry(&store->frames, entry, bucket) {
		struct stored_frame *frame = entry->pvalue;

		map_symbol__exit(&frame->node.ms);
		free(frame);
	}
	hashmap__for_each_entry(&store->chains, entry, bucket)
		free(entry->pvalue);
	hashmap__clear(&store->frames);
	hashmap__clear(&store->chains);
	addr_cache__clear(&store->frames_by_symbol);
	free(store->scratch);
	free(store);
}

static struct stored_frame *findnew_frame(struct callchain_store *store,
					  struct callchain_cursor_node *node)
{
	struct stored_frame *frame;

	if (hashmap__find(&store->frames, node, &frame))
		return frame;

	frame = zalloc(sizeof(*frame));
	if (!frame)
		return NULL;
	frame->node.ip = node->ip;
	frame->node.srcline = node->srcline;
	map_symbol__copy(&frame->node.ms, &node->ms);
	if (hashmap__add(&store->frames, &frame->node, frame)) {
		map_symbol__exit(&frame->node.ms);
		zfree(&frame);
	}
	return frame;
}

static struct stored_frame *findnew_frame_cached(struct callchain_store *store,
						 struct callchain_cursor_node *node)
{
	u64 key = goes_by_symbol(node) ? (uintptr_t)node->ms.sym : 0;
	void *frame;

	if (!addr_cache__find(&store->frames_by_symbol, key, &frame)) {
		frame = findnew_frame(store, node);
		addr_cache__store(&store->frames_by_symbol, key, frame);
	}
	return frame;
}

static struct stored_chain *findnew_chain(struct callchain_store *store,
					  const struct stored_chain *key)
{
	size_t frames_size = key->nr * sizeof(*key->frames);
	struct stored_chain *chain;

	if (hashmap__find(&store->chains, key, &chain))
		return chain;

	chain = malloc(sizeof(*chain) + frames_size + (key->nr + 1) * sizeof(*chain->suffix_hints));
	if (!chain)
		return NULL;
	*chain = *key;
	chain->frames = memcpy(chain + 1, key->frames, frames_size);
	chain->suffix_hints = (void *)chain->frames + frames_size;
	memset(chain->suffix_hints, 0xff, (key->nr + 1) * sizeof(*chain->suffix_hints));
	if (hashmap__add(&store->chains, chain, chain))
		zfree(&chain);
	return chain;
}

void callchain_store__add(struct callchain_store *store, struct callchain_cursor *cursor)
{
	struct callchain_cursor_node *node = cursor->first;
	struct stored_chain key = { .nr = cursor->nr };
	u64 hash = 0;

	if (!key.nr ||
	    realloc_array_as_needed(store->scratch, store->scratch_capacity, key.nr, NULL))
		return;

	key.frames = store->scratch;
	for (u32 i = 0; i < key.nr; i++, node = node->next) {
		key.frames[i] = node->branch ? NULL : findnew_frame_cached(store, node);
		if (!key.frames[i])
			return;
		hash = (hash + (uintptr_t)key.frames[i]) * GOLDEN_RATIO_64;
		hash ^= hash >> 32;
	}
	key.hash = hash;
	cursor->stored = findnew_chain(store, &key);
}
