/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_RET_H
#define __PERF_UNWIND_RET_H

struct unwind_chain;
struct unwind_request;

/*
 * @req is at an x86 "ret" that may have run already, and @plain is its chain
 * if it has not. Fills in @chain if that is better, or else leaves it empty.
 * Returns 0, or a negative error.
 */
int unwind__walk_after_ret(const struct unwind_request *req, const struct unwind_chain *plain,
			   struct unwind_chain *chain);

#endif /* __PERF_UNWIND_RET_H */
