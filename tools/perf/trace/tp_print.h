/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TRACE_TP_PRINT_H
#define __PERF_TRACE_TP_PRINT_H

#include "trace/tp_plan.h"

/* Is the field an integer that is zero, with no name for that? */
bool tp_item__is_plain_zero(const struct tp_item *item, const struct tp_record *record);

/* What the kernel copied from a system call's pointer. Returns false if nothing. */
bool tp_item__captured(const struct tp_item *item, const struct tp_record *record,
		       struct tp_bytes *text);

/* Prints the value. @bytes is what tp_record__bytes() gave for the field. */
void tp_item__print(const struct tp_item *item, const struct tp_record *record,
		    struct tp_bytes bytes, FILE *fp);

#endif /* __PERF_TRACE_TP_PRINT_H */
