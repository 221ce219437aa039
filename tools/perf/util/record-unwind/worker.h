/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORD_UNWIND_WORKER_H
#define __PERF_RECORD_UNWIND_WORKER_H

#include <pthread.h>
#include <sys/stat.h>

#include "chunks.h"
#include "util/env.h"
#include "util/ordered-events.h"
#include "util/unwind/unwinder.h"

struct evsel;
struct machine;

/* In the input, this precedes each record. A PERF_RECORD_FINISHED_ROUND ends a round. */
struct queued_record {
	/* 0 if it has none. */
	u64		time;
	/* For a sample that is to be unwound: its event, as the kernel knows it. */
	struct evsel	*evsel;
} __aligned(8);

/* A dump that is not empty stands between its size, at @dump, and the size that is valid. */
static inline const void *stack_dump__end(const u64 *dump)
{
	return (const void *)(dump + (*dump ? 2 : 1)) + *dump;
}

/* The thread that sorts and unwinds. */
struct unwind_worker {
	struct chunk_queue	input;
	/* Records as they go to the file. */
	struct chunk_queue	output;
	/* Atomic. All rounds before the last of these are in the output. */
	unsigned long		nr_rounds;
	/* Atomic. Set when the thread gives up. */
	int			err;

	/* The rest is the thread's own, while it has input. */
	pthread_t		thread;
	struct unwinder_opts	opts;
	bool			keep_regs;
	struct stat		mount_ns;
	struct perf_env		env;
	struct machine		*machine;
	struct ordered_events	sorted;
	/* The input chunks that @sorted points into. */
	struct list_head	held;
	struct list_head	exits;
	unsigned long		rounds_seen;
	u64			newest_time;
	u64			last_round_time;
};

/* Returns 0, or a negative errno. @worker starts out as zeroes. */
int unwind_worker__start(struct unwind_worker *worker, bool keep_regs);
void unwind_worker__stop(struct unwind_worker *worker);

/* Follows tasks and their mappings. Other threads may call this before the first input. */
void unwind_worker__track(struct unwind_worker *worker, union perf_event *event, u64 time);

/* Writes a record for each of those. Another thread may call this between rounds. */
int unwind_worker__snapshot(struct unwind_worker *worker, u16 id_hdr_size,
			    int (*write)(void *arg, void *buf, size_t size), void *arg);

#endif /* __PERF_RECORD_UNWIND_WORKER_H */
