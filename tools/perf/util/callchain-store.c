// SPDX-License-Identifier: GPL-2.0
#include "callchain-store.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "callchain.h"
#include "dso.h"
#include "hashmap.h"
#include "map.h"
#include "util.h"

/* Frames that agree in this look alike in a tree. */
struct frame_key {
	const void *dso;
	const struct symbol *sym;
	const char *srcline;
	u64 ip;
};

struct stored_frame {
	struct frame_key key;
	/* Where the frame leads from the node that expansion number @expansion is about. */
	struct callchain_node *child;
	u64 expansion;
	/* The first frame seen with this key. */
	struct callchain_cursor_node node;
};

struct stored_chain {
	size_t hash;
	u32 nr;
	struct stored_frame **frames;
	/*
	 * For each frame, the index of the tail that last began there, in whichever
	 * tree that was. A whole chain goes to two trees, so the first has a spare.
	 */
	u32 *tail_hints;
};

/* The last @nr frames of a stored chain, and the samples that had them. */
struct callchain_tail {
	struct stored_frame **frames;
	u32 nr;
	u32 count;
	u64 period;
};

struct callchain_store {
	/* In both, an object is its own key. */
	struct hashmap frames, chains;
	struct stored_frame **scratch;
	size_t scratch_capacity;
};

static size_t frame_key__hash(long key, void *ctx __maybe_unused)
{
	const struct frame_key *k = (void *)key;

	return (uintptr_t)k->sym + (uintptr_t)k->srcline + k->ip;
}

static bool frame_key__equal(long key1, long key2, void *ctx __maybe_unused)
{
	const struct frame_key *a = (void *)key1, *b = (void *)key2;

	return a->sym == b->sym && a->ip == b->ip && a->dso == b->dso && a->srcline == b->srcline;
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
		hashmap__init(&store->frames, frame_key__hash, frame_key__equal, NULL);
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
	free(store->scratch);
	free(store);
}

static struct stored_frame *findnew_frame(struct callchain_store *store,
					  struct callchain_cursor_node *node)
{
	struct dso *dso = node->ms.map ? map__dso(node->ms.map) : NULL;
	struct frame_key key = { .dso = dso ? RC_CHK_ACCESS(dso) : NULL, .sym = node->ms.sym };
	struct stored_frame *frame;

	if (callchain_param.key != CCKEY_FUNCTION || !key.sym) {
		key.ip = node->ip;
		key.srcline = node->srcline;
	}
	if (hashmap__find(&store->frames, &key, &frame))
		return frame;

	frame = zalloc(sizeof(*frame));
	if (!frame)
		return NULL;
	frame->key = key;
	if (hashmap__add(&store->frames, &frame->key, frame)) {
		free(frame);
		return NULL;
	}
	frame->node.ip = node->ip;
	frame->node.srcline = node->srcline;
	map_symbol__copy(&frame->node.ms, &node->ms);
	return frame;
}

static struct stored_chain *findnew_chain(struct callchain_store *store,
					  const struct stored_chain *key)
{
	size_t frames_size = key->nr * sizeof(*key->frames);
	struct stored_chain *chain;

	if (hashmap__find(&store->chains, key, &chain))
		return chain;

	chain = zalloc(sizeof(*chain) + frames_size + (key->nr + 1) * sizeof(*chain->tail_hints));
	if (!chain)
		return NULL;
	*chain = *key;
	chain->frames = memcpy(chain + 1, key->frames, frames_size);
	chain->tail_hints = (void *)chain->frames + frames_size;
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
		key.frames[i] = node->branch ? NULL : findnew_frame(store, node);
		if (!key.frames[i])
			return;
		hash = (hash + (uintptr_t)key.frames[i]) * GOLDEN_RATIO_64;
		hash ^= hash >> 32;
	}
	key.hash = hash;
	cursor->stored = findnew_chain(store, &key);
}

static struct callchain_tail *hinted_tail(struct callchain_node *node, u32 hint,
					  struct stored_frame **frames)
{
	if (hint >= node->nr_tails || node->tails[hint].frames != frames)
		return NULL;
	return &node->tails[hint];
}

static struct callchain_tail *new_tail(struct callchain_root *root)
{
	struct callchain_node *node = &root->node;

	if (node->nr_tails == root->tails_capacity) {
		size_t capacity = root->tails_capacity * 2 ?: 1;
		struct callchain_tail *tails = realloc(root->tails, capacity * sizeof(*tails));

		if (!tails)
			return NULL;
		root->tails = tails;
		root->tails_capacity = capacity;
		node->tails = tails;
	}
	return &node->tails[node->nr_tails++];
}

bool callchain_root__defer(struct callchain_root *root, struct callchain_cursor *cursor,
			   u64 period)
{
	struct stored_chain *chain = cursor->stored;
	struct callchain_node *node = &root->node;
	struct callchain_tail *tail;
	struct stored_frame **frames;
	u32 first;

	if (!chain || !RB_EMPTY_ROOT(&node->rb_root_in))
		return false;

	first = chain->nr - cursor->nr;
	frames = chain->frames + first;
	tail = hinted_tail(node, chain->tail_hints[first], frames);
	if (!tail && !first)
		tail = hinted_tail(node, chain->tail_hints[chain->nr], frames);
	if (!tail) {
		tail = new_tail(root);
		if (!tail)
			return false;
		*tail = (struct callchain_tail){ .frames = frames, .nr = cursor->nr };
		if (!first)
			chain->tail_hints[chain->nr] = chain->tail_hints[0];
		chain->tail_hints[first] = tail - node->tails;
	}

	tail->period += period;
	tail->count++;
	node->children_hit += period;
	node->children_count++;
	return true;
}

/* How many frames all the tails of @node begin with. */
static u32 common_length(const struct callchain_node *node)
{
	struct stored_frame **first = node->tails[0].frames;
	u32 length = node->tails[0].nr;

	for (u32 t = 1; length && t < node->nr_tails; t++) {
		const struct callchain_tail *tail = &node->tails[t];
		u32 i = 0;

		length = min(length, tail->nr);
		while (i < length && (first[i] == tail->frames[i] ||
				      callchain_frames_match(&first[i]->node,
							     &tail->frames[i]->node)))
			i++;
		length = i;
	}
	return length;
}

/* A node runs until its chains diverge or one ends. It starts with one frame. */
static int extend_node(struct callchain_node *node)
{
	u32 length = node->parent && !node->count ? common_length(node) : 0;
	u32 kept = 0;

	if (!length)
		return 0;

	for (u32 i = 0; i < length; i++) {
		if (callchain_node__add_frame(node, &node->tails[0].frames[i]->node))
			return -ENOMEM;
	}

	for (u32 t = 0; t < node->nr_tails; t++) {
		struct callchain_tail tail = node->tails[t];

		tail.frames += length;
		tail.nr -= length;
		if (tail.nr) {
			node->tails[kept++] = tail;
			continue;
		}
		node->hit += tail.period;
		node->count += tail.count;
		node->children_hit -= tail.period;
		node->children_count -= tail.count;
	}
	node->nr_tails = kept;
	return 0;
}

/* Make the children, in the order in which their first samples came. */
static int make_children(struct callchain_node *node)
{
	static u64 expansion;

	expansion++;
	for (u32 t = 0; t < node->nr_tails; t++) {
		const struct callchain_tail *tail = &node->tails[t];
		struct stored_frame *frame = tail->frames[0];
		struct callchain_node *child;

		if (frame->expansion != expansion) {
			frame->child = callchain_node__findnew_child(node, &frame->node);
			frame->expansion = expansion;
		}
		child = frame->child;
		if (!child)
			return -ENOMEM;

		if (tail->nr == 1) {
			child->hit += tail->period;
			child->count += tail->count;
		} else {
			child->children_hit += tail->period;
			child->children_count += tail->count;
			child->nr_tails++;
		}
	}
	return 0;
}

/* Divide the array of tails among the children, keeping their order. */
static int hand_down_tails(struct callchain_node *node)
{
	struct callchain_tail *copy = memdup(node->tails, node->nr_tails * sizeof(*copy));
	struct callchain_tail *next = node->tails;

	if (!copy)
		return -ENOMEM;

	for (u32 t = 0; t < node->nr_tails; t++) {
		struct callchain_tail tail = copy[t];
		struct callchain_node *child = tail.frames[0]->child;

		tail.frames++;
		if (!--tail.nr)
			continue;

		if (!child->tails) {
			child->tails = next;
			next += child->nr_tails;
			child->nr_tails = 0;
		}
		child->tails[child->nr_tails++] = tail;
	}
	free(copy);
	return 0;
}

int callchain_node__expand(struct callchain_node *node)
{
	int err;

	/* A count without an array is left when the parent ran out of memory. */
	if (!node->tails || !node->nr_tails)
		return 0;

	err = extend_node(node);
	if (!err && node->nr_tails)
		err = make_children(node) ?: hand_down_tails(node);
	node->tails = NULL;
	node->nr_tails = 0;
	if (err)
		perror("not enough memory for the code path tree");
	return err;
}

static int expand_subtree(struct callchain_node *node)
{
	int err = callchain_node__expand(node);

	for (struct rb_node *n = rb_first(&node->rb_root_in); n && !err; n = rb_next(n))
		err = expand_subtree(rb_entry(n, struct callchain_node, rb_node_in));
	return err;
}

int callchain_root__expand_all(struct callchain_root *root)
{
	int err = root->tails ? expand_subtree(&root->node) : 0;

	if (!err) {
		zfree(&root->tails);
		root->tails_capacity = 0;
	}
	return err;
}
