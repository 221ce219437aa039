/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TRACE_TP_FILTER_H
#define __PERF_TRACE_TP_FILTER_H

struct ksyms;
struct tp_plan;

/* The kernel's way to compare a field with a function. */
#define TP_FILTER_FUNCTION_SUFFIX	".function"

/*
 * Returns a copy of @filter, to be freed, in which the functions and table names
 * that fields are compared with are numbers. Returns NULL after saying what is wrong.
 */
char *tp_filter__expand(const char *filter, const struct tp_plan *plan, struct ksyms *ksyms);

#endif /* __PERF_TRACE_TP_FILTER_H */
