/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_AUTOFDO_COUNTER_H
#define __PERF_AUTOFDO_COUNTER_H

#include <stdbool.h>
#include <sys/types.h>

#include "match.h"

struct branch_entry;

/* What became of a sample. */
enum autofdo_fate {
	AUTOFDO_USED,
	AUTOFDO_OTHER_BINARY,
	AUTOFDO_UNMAPPED,
	AUTOFDO_NO_RANGE,
	AUTOFDO_OTHER_EVENT,
	AUTOFDO_OTHER_TIME,
	AUTOFDO_NO_LINE,
	AUTOFDO_NR_FATES
};

/* What is needed of a struct perf_sample, but for the branches themselves. */
struct autofdo_sample {
	u64 ip;
	pid_t pid, tid;
	/* If 0, @ip is counted. */
	u64 nr_branches;
};

/* One branch stack seldom touches more mappings than this. More only cost time. */
#define AUTOFDO_NR_WINDOWS 8

/* Adds samples to the tallies of a matcher. Start from all zeroes but for that. */
struct autofdo_counter {
	struct autofdo_matcher matcher;
	/* The mappings of @thread that were last looked up. */
	struct thread *thread;
	struct autofdo_window windows[AUTOFDO_NR_WINDOWS];
	unsigned int nr_lookups;
	u64 nr_samples;
};

/* Returns an enum autofdo_fate, or -ENOMEM. Only a sample that is used leaves a mark. */
int autofdo_counter__add(struct autofdo_counter *counter, const struct autofdo_sample *sample,
			 const struct branch_entry *branches);

/* Call this whenever threads or mappings change, and before the machine goes. */
void autofdo_counter__flush(struct autofdo_counter *counter);

#endif /* __PERF_AUTOFDO_COUNTER_H */
