// SPDX-License-Identifier: GPL-2.0
/*
 * Reads an evlist's ring buffers as one stream in time order, without copying.
 *
 * A round first notes where every ring ends, and only then looks at the first
 * event of each. So when an event from before those ends is due, everything
 * older is in sight, whichever ring it is in.
 */
#include "trace/ring_merge.h"

#include <linux/zalloc.h>
#include <perf/mmap.h>
#include "util/evlist.h"
#include "util/mmap.h"

struct ring {
	struct perf_mmap	*map;
	/* The first unread event, or NULL; and when it happened. */
	union perf_event	*event;
	u64			time;
	/* The position up to which this round has to read. */
	u64			end;
};

struct ring_merge {
	struct evlist	*evlist;
	/* How many rings have an event, and how many of those are not yet at their end. */
	int		nr_rings, heap_size, nr_due;
	/* The event of rings[0] was handed out. */
	bool		top_taken;
	/* Those that have an event come first, as a heap with the oldest on top. */
	struct ring	rings[];
};

struct ring_merge *ring_merge__new(struct evlist *evlist)
{
	int nr = evlist__mmap(evlist) ? evlist__core(evlist)->nr_mmaps : 0;
	struct ring_merge *merge = zalloc(sizeof(*merge) + nr * sizeof(*merge->rings));

	if (!merge)
		return NULL;

	merge->evlist = evlist;
	merge->nr_rings = nr;
	for (int i = 0; i < nr; i++)
		merge->rings[i].map = &evlist__mmap(evlist)[i].core;
	return merge;
}

static bool ring__is_due(const struct ring *ring)
{
	/* The head that the kernel shows wraps like a long. */
	return ring->event && (long)(ring->map->prev - ring->end) <= 0;
}

/* Another CPU wrote the events, so each one starts with cache misses. */
static void ring__prefetch(const struct ring *ring)
{
	if (!ring->event)
		return;
	__builtin_prefetch((char *)ring->event + 256);
	__builtin_prefetch((char *)ring->event + 320);
}

static void ring__read_time(struct ring *ring, struct evlist *evlist)
{
	if (evlist__parse_sample_timestamp(evlist, ring->event, &ring->time))
		ring->time = 0;
}

static void ring__swap(struct ring *a, struct ring *b)
{
	struct ring kept = *a;

	*a = *b;
	*b = kept;
}

static void ring_merge__sift_down(struct ring_merge *merge, int parent)
{
	struct ring *heap = merge->rings;

	for (int child; (child = 2 * parent + 1) < merge->heap_size; parent = child) {
		if (child + 1 < merge->heap_size && heap[child + 1].time < heap[child].time)
			child++;
		if (heap[parent].time <= heap[child].time)
			break;
		ring__swap(&heap[parent], &heap[child]);
	}
}

static void ring_merge__advance(struct ring_merge *merge)
{
	struct ring *ring = &merge->rings[0];

	merge->top_taken = false;
	merge->nr_due -= ring__is_due(ring);
	perf_mmap__consume(ring->map);
	ring->event = perf_mmap__read_event(ring->map);
	merge->nr_due += ring__is_due(ring);
	ring__prefetch(ring);

	if (!ring->event)
		ring__swap(ring, &merge->rings[--merge->heap_size]);
	else if (merge->heap_size > 1)
		ring__read_time(ring, merge->evlist);
	ring_merge__sift_down(merge, 0);
}

void ring_merge__start(struct ring_merge *merge)
{
	if (merge->top_taken)
		ring_merge__advance(merge);

	for (int i = 0; i < merge->nr_rings; i++) {
		perf_mmap__read_init(merge->rings[i].map);
		merge->rings[i].end = merge->rings[i].map->end;
	}

	merge->heap_size = 0;
	merge->nr_due = 0;
	for (int i = 0; i < merge->nr_rings; i++) {
		struct ring *ring = &merge->rings[i];

		if (!ring->event)
			ring->event = perf_mmap__read_event(ring->map);
		if (!ring->event)
			continue;
		ring__read_time(ring, merge->evlist);
		merge->nr_due += ring__is_due(ring);
		ring__swap(ring, &merge->rings[merge->heap_size++]);
	}

	for (int i = merge->heap_size / 2; i-- > 0;)
		ring_merge__sift_down(merge, i);
}

union perf_event *ring_merge__next(struct ring_merge *merge)
{
	if (merge->top_taken)
		ring_merge__advance(merge);
	if (!merge->nr_due)
		return NULL;

	merge->top_taken = true;
	return merge->rings[0].event;
}

bool ring_merge__has_more(const struct ring_merge *merge)
{
	return merge->heap_size;
}

bool ring_merge__is_drained(const struct ring_merge *merge)
{
	for (int i = 0; i < merge->nr_rings; i++) {
		struct perf_mmap *map = merge->rings[i].map;

		if (map->base && perf_mmap__read_head(map) != map->prev)
			return false;
	}
	return merge->heap_size <= 1;
}
