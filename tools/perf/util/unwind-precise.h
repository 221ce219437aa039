/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_PRECISE_H
#define __PERF_UNWIND_PRECISE_H

struct unwind_chain;
struct unwind_request;

/*
 * Like unwind__walk(), but allows for a precise x86 sample whose registers and
 * stack are from after the instruction at its IP. That IP stays the top frame.
 */
int unwind__walk_precise(const struct unwind_request *req, struct unwind_chain *chain);

#endif /* __PERF_UNWIND_PRECISE_H */
