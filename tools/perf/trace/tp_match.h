/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TRACE_TP_MATCH_H
#define __PERF_TRACE_TP_MATCH_H

#include "trace/tp_record.h"

/* An event filter in the kernel's syntax, for records that the kernel did not filter. */
struct tp_match;

/* Returns NULL after saying what is wrong with @filter. */
struct tp_match *tp_match__new(const char *filter, struct tep_event *event);
void tp_match__delete(struct tp_match *match);

bool tp_match__test(const struct tp_match *match, const struct tp_record *record);

#endif /* __PERF_TRACE_TP_MATCH_H */
