/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_AUTOFDO_CONVERT_H
#define __PERF_AUTOFDO_CONVERT_H

#include <errno.h>
#include <linux/compiler.h>

#include "debug.h"

struct perf_data_convert_opts;

/* As given on the command line. @format and @gcov_version may be NULL. */
struct autofdo_opts {
	const char **inputs;
	size_t nr_inputs;
	const char *output;
	const char *binary;
	const char *format;
	const char *gcov_version;
};

#ifdef HAVE_LIBDW_SUPPORT
/* Writes a profile and prints a summary, or else says why not. */
int autofdo__convert(const struct autofdo_opts *opts, const struct perf_data_convert_opts *common);
#else
static inline int autofdo__convert(const struct autofdo_opts *opts __maybe_unused,
				   const struct perf_data_convert_opts *common __maybe_unused)
{
	pr_err("--to-autofdo needs libdw, and this perf was built without it.\n");
	return -EOPNOTSUPP;
}
#endif

#endif /* __PERF_AUTOFDO_CONVERT_H */
