/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_EXPORT_H
#define __PERF_EXPORT_H

/*
 * The parts of turning recordings into a profile that do not depend on its
 * format. Functions return 0 or a negative errno, and print the cause of any
 * error but -ENOMEM.
 */
#include <stdbool.h>
#include <stdio.h>

#include "evsel.h"
#include "sample.h"
#include "tool.h"

struct export_opts {
	const char **inputs;
	size_t nr_inputs;
	/* A path, or "-" for standard output. */
	const char *output;
	/* --time, or NULL. */
	const char *time_str;
	bool force;
};

/* The recording that is being read. */
struct export_recording {
	const char *path;
	struct perf_session *session;
	struct perf_tool tool;
	/* All samples, and those that were dropped. */
	u64 nr_samples, nr_other_event, nr_other_time;
	u64 nr_unmapped;
	/* Changes whenever threads or maps may have. */
	u64 generation;
	/* ->start() may set this, to go on with a warning and the samples that are there. */
	bool may_be_truncated;
};

#define EXPORT_UNMAPPED 1

struct export_ops {
	/* Comes first for each recording. It may adjust @recording->tool. */
	void (*start)(struct export_recording *recording, void *arg);
	/* Are the samples of this event of any use? */
	bool (*wants)(struct evsel *evsel, void *arg);
	/*
	 * Called while the maps of the sample's time are in place. Returns 0,
	 * -ENOMEM, or EXPORT_UNMAPPED if no map covers the sample.
	 * It may then be offered again, once more maps are known.
	 */
	int (*sample)(struct perf_sample *sample, void *arg);
	/*
	 * Comes last. If @err is set, what was gathered since ->start() must be
	 * discarded, and @err returned.
	 */
	int (*finish)(int err, void *arg);
};

int export__read(const struct export_opts *opts, const struct export_ops *ops, void *arg);

/* To fail before the work rather than after. @other is one more input file, or NULL. */
int export__check_output(const struct export_opts *opts, const char *other);

/* Has @print write the output. A file appears whole, or nothing changes. */
int export__write(const struct export_opts *opts, bool is_binary,
		  int (*print)(FILE *out, void *arg), void *arg);

extern const struct stack_format stack_format__folded, stack_format__flamegraph,
				 stack_format__pprof;

/* Writes the stacks of @event, or if that is NULL, of the first event that has samples. */
int export__stacks(const struct export_opts *opts, const struct stack_format *format,
		   const char *event);

/* Shows a status line, if stderr is a terminal and the run has not been quick. */
void export__progress(const char *fmt, ...) __printf(1, 2);
void export__clear_progress(void);

#endif /* __PERF_EXPORT_H */
