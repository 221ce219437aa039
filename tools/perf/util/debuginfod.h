/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_DEBUGINFOD_H
#define __PERF_DEBUGINFOD_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/compiler.h>

struct dso;

enum debuginfod_file {
	DEBUGINFOD_FILE__DEBUGINFO,
	DEBUGINFOD_FILE__EXECUTABLE,
	DEBUGINFOD_FILE__SOURCE,
};

#ifdef HAVE_DEBUGINFOD_SUPPORT
/*
 * Asks the servers in $DEBUGINFOD_URLS, if any, for a file of that build.
 * @source is the path of a source file, and NULL for other files.
 *
 * Returns the path of the download, which the caller frees, or NULL.
 */
char *debuginfod__fetch(enum debuginfod_file file, const char *sbuild_id, const char *source);

/* The same for a user space DSO. Stores the path in @path, if it returns true. */
bool dso__fetch(struct dso *dso, enum debuginfod_file file, char *path, size_t size);
#else
static inline char *debuginfod__fetch(enum debuginfod_file file __maybe_unused,
				      const char *sbuild_id __maybe_unused,
				      const char *source __maybe_unused)
{
	return NULL;
}

static inline bool dso__fetch(struct dso *dso __maybe_unused,
			      enum debuginfod_file file __maybe_unused,
			      char *path __maybe_unused, size_t size __maybe_unused)
{
	return false;
}
#endif

#endif /* __PERF_DEBUGINFOD_H */
