/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_STUB_H
#define __PERF_UNWIND_STUB_H

struct unwind_chain;
struct unwind_request;

/*
 * Like unwind__run_back_ends(), but also gets through the scraps of code that
 * linkers and the C runtime supply without frame rules.
 */
int unwind__walk(const struct unwind_request *req, struct unwind_chain *chain);

#endif /* __PERF_UNWIND_STUB_H */
