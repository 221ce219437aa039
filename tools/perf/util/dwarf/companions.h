/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_DWARF_COMPANIONS_H
#define __PERF_DWARF_COMPANIONS_H

/* Files that hold part of a binary's DWARF, and have no entry in the build ID cache. */

#include <stdbool.h>
#include <linux/compiler.h>

struct dso;

#ifdef HAVE_LIBDW_SUPPORT
/* Copies those of @binary and of @debug, which may be NULL, to their cache entry @dir. */
void dwarf_companions__cache(const char *binary, const char *debug, const char *dir);
#else
static inline void dwarf_companions__cache(const char *binary __maybe_unused,
					   const char *debug __maybe_unused,
					   const char *dir __maybe_unused)
{
}
#endif

/* Is there a package of split DWARF where libdw looks for that of @path? */
bool filename__has_dwp(const char *path);

/* Of the copies of @dso's DWARF, picks one that has a package. @path takes PATH_MAX bytes. */
bool dso__find_file_with_dwp(struct dso *dso, char *path);

/* Opens the dwz file that was cached with @path. Returns -1 if there is none. */
int filename__open_cached_dwz(const char *path);

#endif /* __PERF_DWARF_COMPANIONS_H */
