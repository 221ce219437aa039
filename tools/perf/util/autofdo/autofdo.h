/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_AUTOFDO_H
#define __PERF_AUTOFDO_H

#include <errno.h>
#include <linux/compiler.h>

#include "debug.h"
#include "export/export.h"

/* As given on the command line, or NULL. */
struct autofdo_opts {
	const char **binaries;
	size_t nr_binaries;
	const char *format;
	const char *gcov_version;
};

#ifdef HAVE_LIBDW_SUPPORT
/* Writes a profile and prints a summary. Else says why not, and returns a negative errno. */
int autofdo__convert(const struct export_opts *files, const struct autofdo_opts *opts);
#else
static inline int autofdo__convert(const struct export_opts *files __maybe_unused,
				   const struct autofdo_opts *opts __maybe_unused)
{
	pr_err("--to-autofdo needs libdw, and this perf was built without it.\n");
	return -EOPNOTSUPP;
}
#endif

#endif /* __PERF_AUTOFDO_H */
