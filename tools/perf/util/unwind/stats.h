/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_STATS_H
#define __PERF_UNWIND_STATS_H

#include "request.h"

/* Why chains have ended. Starts out as zeroes. */
struct unwind_stats {
	u64 total;
	u64 count[UNWIND_STOP__MAX];
	u64 joined;
	u64 continued;
	/* From name to struct dso_stops. */
	DECLARE_HASHTABLE(dsos, 8);
	/* The settings that turned out too small. */
	u32 dump_size;
	int max_stack;
};

/* Counts @chain, and may make its reason to stop more exact. */
void unwind_stats__add(struct unwind_stats *stats, const struct unwind_request *req,
		       struct unwind_chain *chain);
/* See unwinder__report(). */
void unwind_stats__report(struct unwind_stats *stats);
void unwind_stats__reset(struct unwind_stats *stats);

#endif /* __PERF_UNWIND_STATS_H */
