/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TRACE_TP_REPAIR_H
#define __PERF_TRACE_TP_REPAIR_H

struct btf;
struct tep_event;

/**
 * tp_repair() - Parse an event again, without what defeats libtraceevent
 * @event: as first parsed
 * @get_btf: gives the BTF of the event's kernel, or NULL; called only if needed
 * @ctx: for @get_btf
 *
 * Return: an event with the same fields and better print_fmt.args, to be freed
 * with tep_free(repaired->tep); or NULL if @event is as good as it gets.
 */
struct tep_event *tp_repair(const struct tep_event *event, const struct btf *(*get_btf)(void *ctx),
			    void *ctx);

#endif /* __PERF_TRACE_TP_REPAIR_H */
