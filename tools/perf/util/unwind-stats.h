/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_STATS_H
#define __PERF_UNWIND_STATS_H

struct unwind_chain;
struct unwind_request;

/* Counts why @chain ended, and where. Called under the lock in unwind.c. */
void unwind_stats__add(const struct unwind_request *req, const struct unwind_chain *chain);

/*
 * Warns if many chains were cut, and with -v prints the counts. Forgets them.
 * Call when no other thread is unwinding.
 */
void unwind_stats__report(void);

#endif /* __PERF_UNWIND_STATS_H */
