/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORD_UNWIND_CHUNKS_H
#define __PERF_RECORD_UNWIND_CHUNKS_H

#include <stdbool.h>
#include <linux/list.h>
#include <linux/sizes.h>
#include <linux/types.h>

#include "util/mutex.h"

#define CHUNK_SIZE SZ_1M

struct chunk {
	struct list_head	node;
	/* For the consumer: the time of the newest record. */
	u64			time;
	u64			used;
	char			data[CHUNK_SIZE];
};

/*
 * Carries bytes from one thread to another. Chunks are used again, as memory
 * that went back to the kernel would cost a page fault for every 4 kB of stack.
 */
struct chunk_queue {
	/* The producer's own. */
	struct chunk		*filling;
	/* For all that follows. */
	struct mutex		lock;
	struct cond		changed;
	struct list_head	ready;
	struct list_head	spare;
	/* All but the spare ones. */
	unsigned int		nr_in_use;
	bool			closed;
};

void chunk_queue__init(struct chunk_queue *queue);
void chunk_queue__exit(struct chunk_queue *queue);
/* Ends all waiting, and nothing is popped any more. */
void chunk_queue__close(struct chunk_queue *queue);

/* Returns room for @size bytes, or NULL. What is committed of them is pushed later. */
void *chunk_queue__reserve(struct chunk_queue *queue, size_t size);

static inline void chunk_queue__commit(struct chunk_queue *queue, size_t size)
{
	queue->filling->used += size;
}

void chunk_queue__push(struct chunk_queue *queue);
bool chunk_queue__all_popped(struct chunk_queue *queue);
unsigned int chunk_queue__nr_in_use(struct chunk_queue *queue);
void chunk_queue__wait_for_room(struct chunk_queue *queue, unsigned int max_in_use);

/* Returns the oldest chunk, or NULL. It is in use until it is released. */
struct chunk *chunk_queue__pop(struct chunk_queue *queue, bool wait);
void chunk_queue__release(struct chunk_queue *queue, struct chunk *chunk);

#endif /* __PERF_RECORD_UNWIND_CHUNKS_H */
