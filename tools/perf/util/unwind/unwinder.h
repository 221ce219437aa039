/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWINDER_H
#define __PERF_UNWINDER_H

/* The interface of util/unwind/. Its other headers are for the back ends alone. */

#include "chain.h"

struct held_files;
struct perf_sample;
struct thread;

/*
 * Turns samples into addresses, and owns all that is kept between samples.
 * Threads may share an unwinder, and then take turns, or have one each. But a
 * process must always go to the same one: libdw and libunwind keep their state
 * in its maps.
 */
struct unwinder;

struct unwinder_opts {
	/* Allow for precise x86 samples whose state is one instruction ahead. */
	bool adjust_precise;
	/* With libdw, go by cached frame rules rather than by its own unwinder. */
	bool cache_rules;
	/*
	 * Complete a chain that is deeper than its dump from the same thread's
	 * earlier ones, where the evidence allows. It needs @cache_rules, and each
	 * thread's samples in order. Exec, exit and new mappings are noticed.
	 * Only the largest dump, of 65528 bytes, gets 99% of clang's chains whole.
	 */
	bool join;
	/* The chain is only a hint: do not report errors, or count it. */
	bool best_effort;
	/* If set, binaries are taken from here first. */
	struct held_files *held_files;
};

/* Of the chains since the last unwinder__report(). */
struct unwinder_counts {
	u64 total;
	u64 stops[UNWIND_STOP__MAX];
	/* Those that got frames from an earlier chain, or from the kernel's. */
	u64 joined;
	u64 continued;
};

/* Returns NULL if out of memory. */
struct unwinder *unwinder__new(void);
void unwinder__delete(struct unwinder *unwinder);

/*
 * Unwinds the user stack of @sample into @chain, whose @ips and @max (at least
 * 1) the caller sets. The chain has at least the sample's own address, unless
 * the sample has no user registers. Returns 0, or -ENOMEM.
 *
 * If the sample has a user callchain too, that takes over where frame rules or
 * the dump end, provided that the two meet.
 */
int unwinder__unwind(struct unwinder *unwinder, struct thread *thread, struct perf_sample *sample,
		     const struct unwinder_opts *opts, struct unwind_chain *chain);

void unwinder__get_counts(struct unwinder *unwinder, struct unwinder_counts *counts);

/* Warns if many chains were cut, and with -v says why each ended. Then counts anew. */
void unwinder__report(struct unwinder *unwinder);

#endif /* __PERF_UNWINDER_H */
