/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TESTS_STEP_COMMON_H
#define __PERF_TESTS_STEP_COMMON_H

#include <stdbool.h>

struct option;

/* A workload that takes options and a command, and single-steps the command. */
struct step_workload {
	const char * const *usage;
	const struct option *options;
	bool (*options_are_valid)(const void *arg);
	/* Returns 0, or a negative error as stepper__run() does. */
	int (*record)(void *arg, const char **command);
	void *arg;
};

/* Returns the exit status, which is 2 if programs cannot be stepped here. */
int step_workload__run(const struct step_workload *workload, int argc, const char **argv);

#endif /* __PERF_TESTS_STEP_COMMON_H */
