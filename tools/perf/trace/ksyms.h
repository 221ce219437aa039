/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TRACE_KSYMS_H
#define __PERF_TRACE_KSYMS_H

#include "trace/ksymtab.h"

struct dso;
struct perf_record_ksymbol;

/**
 * struct ksyms - The functions of the kernel whose events are being shown
 * @image: those of vmlinux
 * @loadable: those of modules and BPF programs
 * @previous: @loadable before it was last read, for events that outlive their code
 * @announced: those from PERF_RECORD_KSYMBOL
 * @stext: the address of _stext, or 0
 * @modules_hash: identifies the modules that @loadable was read with
 * @last_bpf_id: the newest BPF program at that time
 * @loaded: loading was tried; the tables are empty if it failed
 * @follow: keep @loadable in step with the running kernel
 * @checked: @loadable is known to be new enough for the events at hand
 *
 * Zeroed memory names nothing.
 */
struct ksyms {
	struct ksymtab	image, loadable, previous;
	struct dso	*announced;
	u64		stext;
	size_t		modules_hash;
	u32		last_bpf_id;
	bool		loaded, follow, checked;
};

/* Loads the running kernel's symbols, once. If it cannot, it says why. */
void ksyms__load_running(struct ksyms *ksyms);
void ksyms__exit(struct ksyms *ksyms);

/* Tells the user that addresses stay in hex, and why. */
void ksyms__warn(const char *fmt, ...) __printf(1, 2);

/* The events from here on may come from code that was loaded since the last look-up. */
static inline void ksyms__expect_new_code(struct ksyms *ksyms)
{
	ksyms->checked = false;
}

void ksyms__process_ksymbol(struct ksyms *ksyms, const struct perf_record_ksymbol *event);

/*
 * Returns the name of the function that covers @addr, valid until the next
 * call, and sets @start. Returns NULL for data and for unknown addresses.
 */
const char *ksyms__find(struct ksyms *ksyms, u64 addr, u64 *start);

#endif /* __PERF_TRACE_KSYMS_H */
