/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_BACKEND_H
#define __PERF_UNWIND_BACKEND_H

#include <linux/compiler.h>
#include "request.h"

/*
 * Fills in @chain with at least one frame, by the first configured back end
 * that can run. Returns 0, or a negative error.
 */
int unwind_backend__walk(const struct unwind_request *req, struct unwind_chain *chain);

/*
 * A back end fills in an empty chain and returns 0, however soon it has to
 * stop. If it cannot start, it returns -EOPNOTSUPP and the next one is tried.
 */
int libdw__unwind(const struct unwind_request *req, struct unwind_chain *chain);
int libunwind__unwind(const struct unwind_request *req, struct unwind_chain *chain);

/*
 * The libdw back end's first try, by the frame rules that are cached for each DSO.
 * Returns false, with @chain in any state, if the sample needs libdw's own unwinder.
 */
bool unwind_cached__walk(const struct unwind_request *req, struct unwind_chain *chain);

struct unwind_code;

#ifdef HAVE_LIBDW_SUPPORT
/*
 * Do the frame rules show that x86's BP is no frame pointer at @ip in @code?
 * For use after unwind_cached__walk() has walked @req.
 */
bool unwind_cached__omits_fp(const struct unwind_request *req, const struct unwind_code *code,
			     u64 ip);
#else
static inline bool unwind_cached__omits_fp(const struct unwind_request *req __maybe_unused,
					   const struct unwind_code *code __maybe_unused,
					   u64 ip __maybe_unused)
{
	return false;
}
#endif

#endif /* __PERF_UNWIND_BACKEND_H */
