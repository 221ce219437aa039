// SPDX-License-Identifier: GPL-2.0
#include "chunks.h"

#include <stdlib.h>

void chunk_queue__init(struct chunk_queue *queue)
{
	*queue = (struct chunk_queue){ .filling = NULL };
	mutex_init(&queue->lock);
	cond_init(&queue->changed);
	INIT_LIST_HEAD(&queue->ready);
	INIT_LIST_HEAD(&queue->spare);
}

void chunk_queue__exit(struct chunk_queue *queue)
{
	struct chunk *chunk, *next;

	list_splice(&queue->ready, &queue->spare);
	list_for_each_entry_safe(chunk, next, &queue->spare, node)
		free(chunk);
	free(queue->filling);
	cond_destroy(&queue->changed);
	mutex_destroy(&queue->lock);
}

void chunk_queue__close(struct chunk_queue *queue)
{
	mutex_lock(&queue->lock);
	queue->closed = true;
	mutex_unlock(&queue->lock);
	cond_signal(&queue->changed);
}

static struct chunk *take_first(struct list_head *list)
{
	struct chunk *chunk = list_first_entry_or_null(list, struct chunk, node);

	if (chunk)
		list_del_init(&chunk->node);
	return chunk;
}

void *chunk_queue__reserve(struct chunk_queue *queue, size_t size)
{
	struct chunk *chunk = queue->filling;

	if (chunk && chunk->used + size <= CHUNK_SIZE)
		return chunk->data + chunk->used;

	chunk_queue__push(queue);
	mutex_lock(&queue->lock);
	chunk = take_first(&queue->spare) ?: malloc(sizeof(*chunk));
	queue->nr_in_use += !!chunk;
	mutex_unlock(&queue->lock);
	if (!chunk)
		return NULL;

	chunk->time = 0;
	chunk->used = 0;
	queue->filling = chunk;
	return chunk->data;
}

void chunk_queue__push(struct chunk_queue *queue)
{
	if (!queue->filling)
		return;

	mutex_lock(&queue->lock);
	list_add_tail(&queue->filling->node, &queue->ready);
	mutex_unlock(&queue->lock);
	cond_signal(&queue->changed);
	queue->filling = NULL;
}

bool chunk_queue__all_popped(struct chunk_queue *queue)
{
	bool empty;

	mutex_lock(&queue->lock);
	empty = list_empty(&queue->ready);
	mutex_unlock(&queue->lock);
	return empty;
}

unsigned int chunk_queue__nr_in_use(struct chunk_queue *queue)
{
	unsigned int nr;

	mutex_lock(&queue->lock);
	nr = queue->nr_in_use;
	mutex_unlock(&queue->lock);
	return nr;
}

void chunk_queue__wait_for_room(struct chunk_queue *queue, unsigned int max_in_use)
{
	mutex_lock(&queue->lock);
	while (!queue->closed && queue->nr_in_use > max_in_use)
		cond_wait(&queue->changed, &queue->lock);
	mutex_unlock(&queue->lock);
}

struct chunk *chunk_queue__pop(struct chunk_queue *queue, bool wait)
{
	struct chunk *chunk;

	mutex_lock(&queue->lock);
	while (wait && !queue->closed && list_empty(&queue->ready))
		cond_wait(&queue->changed, &queue->lock);
	chunk = queue->closed ? NULL : take_first(&queue->ready);
	mutex_unlock(&queue->lock);
	return chunk;
}

void chunk_queue__release(struct chunk_queue *queue, struct chunk *chunk)
{
	mutex_lock(&queue->lock);
	/* At the front, while it is in the CPU's cache. */
	list_move(&chunk->node, &queue->spare);
	queue->nr_in_use--;
	mutex_unlock(&queue->lock);
	cond_signal(&queue->changed);
}
