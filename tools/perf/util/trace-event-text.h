/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UTIL_TRACE_EVENT_TEXT_H
#define __PERF_UTIL_TRACE_EVENT_TEXT_H

#include <stddef.h>
#include <linux/types.h>

struct tep_event;
struct tep_handle;

/* Without memory, text is not kept, and the look-ups below return NULL. */
void trace_event_text__add_format(struct tep_handle *tep, const char *text, size_t size);
/* @quoted is spelled as in printk_formats. */
void trace_event_text__add_string(struct tep_handle *tep, u64 addr, const char *quoted);
void trace_event_text__forget(struct tep_handle *tep);

/* Gives the running kernel's printk_formats to @tep, once. A recording brings its own. */
void trace_event_text__read_strings(struct tep_handle *tep);

/* The format file that @event was parsed from. */
const char *trace_event_text__format(const struct tep_event *event);
/* The constant string at a kernel address. */
const char *trace_event_text__string(struct tep_handle *tep, u64 addr);

#endif /* __PERF_UTIL_TRACE_EVENT_TEXT_H */
