/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_AUTOFDO_RECORDING_H
#define __PERF_AUTOFDO_RECORDING_H

#include "counter.h"

struct perf_data_convert_opts;

/* The sum of the recordings read so far. Start from all zeroes. */
struct autofdo_samples {
	struct autofdo_tally tally;
	u64 fates[AUTOFDO_NR_FATES];
	/* The last recording of either kind that had samples of the binary. */
	const char *with_branches, *with_ips;
	/* How many recordings had the binary mapped. */
	unsigned int nr_mapped;
};

/*
 * Adds the recording @input to @samples. It is no error if @binary never ran
 * in it. Says why for errors but -ENOMEM.
 */
int autofdo_samples__read(struct autofdo_samples *samples, const char *input,
			  const struct autofdo_binary *binary,
			  const struct perf_data_convert_opts *opts);

#endif /* __PERF_AUTOFDO_RECORDING_H */
