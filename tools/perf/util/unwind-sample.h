/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_SAMPLE_H
#define __PERF_UNWIND_SAMPLE_H

#include <stdbool.h>

struct evsel;
struct ip_callchain;
struct perf_sample;
struct thread;
struct unwind_chain;
struct unwinder_opts;

/*
 * Writes to @out the kernel's frames of @sample, PERF_CONTEXT_USER, and at most
 * @chain->max frames from its stack dump. Without a @thread there are none.
 * If they do not reach the outermost frame, PERF_CONTEXT_USER follows once more.
 * The rest of @chain tells what was found. Returns 0, or -ENOMEM.
 */
int sample__unwind_callchain(struct perf_sample *sample, struct thread *thread,
			     const struct unwinder_opts *opts, struct ip_callchain *out,
			     struct unwind_chain *chain);

/* Makes @evsel describe samples that have such a callchain in place of the dump. */
void evsel__set_unwound(struct evsel *evsel, bool keep_regs);

#endif /* __PERF_UNWIND_SAMPLE_H */
