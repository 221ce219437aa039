/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_HELD_FILES_H
#define __PERF_HELD_FILES_H

#include <stdbool.h>

struct dso;
struct perf_session;
struct perf_thread_map;
struct record_opts;
union perf_event;

/*
 * The build ID cache is filled when a recording ends, and a binary may be gone
 * by then. This opens each one when it is mapped, on a thread of its own.
 * All functions accept NULL, which held_files__new() returns on failure.
 */
struct held_files;

/* Without @use_cache, nothing is written. */
struct held_files *held_files__new(struct perf_thread_map *threads,
				   const struct record_opts *opts, bool use_cache);
void held_files__delete(struct held_files *held);

/* For mappings that were there before. Ignores all but PERF_RECORD_MMAP2. */
void held_files__add_synthesized(struct held_files *held, const union perf_event *event);

/* Returns a new descriptor of the file or debug file of @dso, or -1. For any thread. */
int held_files__open(struct held_files *held, struct dso *dso, bool debug);

/* Caches the DSOs that their paths no longer lead to: @all, or those that were hit. */
void held_files__cache(struct held_files *held, struct perf_session *session, bool all);

#endif /* __PERF_HELD_FILES_H */
