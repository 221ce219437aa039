/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_MMAP_WATCH_H
#define __PERF_MMAP_WATCH_H

#include <stdbool.h>

struct perf_record_mmap2;
struct perf_thread_map;
struct record_opts;

/*
 * Tells of executable mappings as they are made. The rings of a recording
 * cannot: their reader sleeps until one is half full.
 */
struct mmap_watch;

/* Watches as many of @threads as @max_fds descriptors allow. Returns NULL on failure. */
struct mmap_watch *mmap_watch__new(struct perf_thread_map *threads,
				   const struct record_opts *opts, int max_fds);
void mmap_watch__delete(struct mmap_watch *watch);

/* Calls @cb for each new mapping. With @wait, first sleeps until there is one, or a wake-up. */
void mmap_watch__read(struct mmap_watch *watch, bool wait,
		      void (*cb)(const struct perf_record_mmap2 *event, void *data), void *data);

/* For another thread to call. */
void mmap_watch__wake(struct mmap_watch *watch);

#endif /* __PERF_MMAP_WATCH_H */
