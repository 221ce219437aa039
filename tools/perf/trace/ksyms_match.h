/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TRACE_KSYMS_MATCH_H
#define __PERF_TRACE_KSYMS_MATCH_H

#include <stdbool.h>

struct ksyms;
struct machine;

/*
 * Reads the file of --kallsyms or --vmlinux, if there is one, into an empty
 * @ksyms. Returns a negative value after saying why it cannot be used.
 */
int ksyms__read_user_file(struct ksyms *ksyms);

/*
 * These settle, once, on the symbols of the kernel that the events come from,
 * at that boot's addresses. If there are none, they say why.
 */
void ksyms__match_running(struct ksyms *ksyms);
void ksyms__match_recording(struct ksyms *ksyms, struct machine *machine);

/* Was @machine recorded on the build that is running now? */
bool machine__is_running_kernel(struct machine *machine);

#endif /* __PERF_TRACE_KSYMS_MATCH_H */
