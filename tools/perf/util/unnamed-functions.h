/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNNAMED_FUNCTIONS_H
#define __PERF_UNNAMED_FUNCTIONS_H

/*
 * Functions that have no symbol, but whose bounds are in .eh_frame. They are
 * named after their address, and are kept apart from the symbols of the dso.
 */

#include <linux/compiler.h>
#include <linux/types.h>

struct dso;
struct symbol;
struct unnamed_functions;

#ifdef HAVE_LIBDW_SUPPORT
/* Returns the function around the file offset @addr, or NULL. */
struct symbol *dso__find_unnamed_function(struct dso *dso, u64 addr);
void unnamed_functions__delete(struct unnamed_functions *functions);
#else
static inline struct symbol *dso__find_unnamed_function(struct dso *dso __maybe_unused,
							u64 addr __maybe_unused)
{
	return NULL;
}

static inline void unnamed_functions__delete(struct unnamed_functions *functions __maybe_unused)
{
}
#endif

#endif /* __PERF_UNNAMED_FUNCTIONS_H */
