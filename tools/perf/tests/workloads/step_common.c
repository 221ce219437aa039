// SPDX-License-Identifier: GPL-2.0
/* The command line and the exit status of the workloads that single-step a program. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <subcmd/parse-options.h>
#include "debug.h"
#include "step_common.h"

#define EXIT_SKIP	2

int step_workload__run(const struct step_workload *workload, int argc, const char **argv)
{
	const char **args = calloc(argc + 2, sizeof(*args));
	int err;

	if (!args)
		return EXIT_FAILURE;

	/* parse_options() skips the command's name, which a workload is not given. */
	memcpy(args + 1, argv, argc * sizeof(*args));
	args[0] = "workload";
	argc = parse_options(argc + 1, args, workload->options, workload->usage,
			     PARSE_OPT_STOP_AT_NON_OPTION);
	if (!argc || !workload->options_are_valid(workload->arg))
		usage_with_options(workload->usage, workload->options);

	err = workload->record(workload->arg, args);
	if (err == -ECHILD)
		pr_err("%s failed\n", args[0]);
	else if (err)
		pr_err("Cannot single-step %s: %s\n", args[0], strerror(-err));
	free(args);

	if (err == -EOPNOTSUPP || err == -EPERM)
		return EXIT_SKIP;
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}
