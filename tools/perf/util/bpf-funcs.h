/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BPF_FUNCS_H
#define __PERF_BPF_FUNCS_H

#include <linux/compiler.h>
#include <linux/types.h>

struct dso;
struct machine;
struct map;
struct perf_record_ksymbol;

/*
 * Every BPF function that a machine has had: programs, subprograms, trampolines
 * and dispatchers. Each is one DSO, map and symbol, which stay until the machine
 * goes. All calls may come from any thread.
 */
struct bpf_funcs;

#ifdef HAVE_LIBBPF_SUPPORT
/** machine__process_bpf_ksymbol() - Add or retire a function. Return: 0 or -ENOMEM. */
int machine__process_bpf_ksymbol(struct machine *machine,
				 const struct perf_record_ksymbol *event, u64 time);

/**
 * bpf_funcs__prog_loaded() - Tie the latest functions to the program @id.
 *
 * The program's info need not have arrived yet. Return: 0 or -ENOMEM.
 */
int bpf_funcs__prog_loaded(struct bpf_funcs *funcs, u32 id);

/** bpf_funcs__bind() - Finish bpf_funcs__prog_loaded() for info that came late. */
void bpf_funcs__bind(struct bpf_funcs *funcs);

/**
 * bpf_funcs__find_target() - Find what @addr meant to the code of @caller.
 *
 * Return: A reference to the map that was there while @caller was loaded, or NULL.
 */
struct map *bpf_funcs__find_target(struct dso *caller, u64 addr);

void bpf_funcs__delete(struct bpf_funcs *funcs);
#else
static inline void bpf_funcs__delete(struct bpf_funcs *funcs __maybe_unused)
{
}
#endif

#endif /* __PERF_BPF_FUNCS_H */
