/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_X86_H
#define __PERF_UNWIND_X86_H

/* Each of these builds on those below it. */

#include "../request.h"

/*
 * Like x86_stub__walk(), but allows for a precise x86 sample whose registers and
 * stack are from after the instruction at its IP. That IP stays the top frame.
 */
int x86_precise__walk(const struct unwind_request *req, struct unwind_chain *chain);

/*
 * @req is at an x86 "ret" that may have run already, and @plain is its chain
 * if it has not. Fills in @chain if that is better, or else leaves it empty.
 * Returns 0, or a negative error.
 */
int x86_ret__walk(const struct unwind_request *req, const struct unwind_chain *plain,
		  struct unwind_chain *chain);

/*
 * Like unwind_backend__walk(), but also gets through the scraps of code that
 * linkers and the C runtime supply without frame rules.
 */
int x86_stub__walk(const struct unwind_request *req, struct unwind_chain *chain);

/*
 * Goes on with the frame-pointer chain that the kernel put in the sample, if that
 * meets @chain. req->trail must end as @chain does. Returns whether frames were added.
 */
bool x86_fp_chain__continue(const struct unwind_request *req, struct unwind_chain *chain);

#endif /* __PERF_UNWIND_X86_H */
