/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TRACE_RING_MERGE_H
#define __PERF_TRACE_RING_MERGE_H

#include <stdbool.h>

struct evlist;
struct ring_merge;
union perf_event;

/* @evlist must be mapped. Returns what free() releases, or NULL if out of memory. */
struct ring_merge *ring_merge__new(struct evlist *evlist);

/* Starts a round, which covers at least the events that are in the buffers now. */
void ring_merge__start(struct ring_merge *merge);
/* The oldest event left, valid until the next call; NULL at the end of the round. */
union perf_event *ring_merge__next(struct ring_merge *merge);
/* Did the last round see newer events, and leave them for the next? */
bool ring_merge__has_more(const struct ring_merge *merge);
/* Is the event that was handed out last the newest that there is? */
bool ring_merge__is_drained(const struct ring_merge *merge);

#endif /* __PERF_TRACE_RING_MERGE_H */
