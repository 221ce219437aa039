/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BPF_JIT_INTERNAL_H
#define __PERF_BPF_JIT_INTERNAL_H

#include <linux/bits.h>

#include "bpf-jit.h"

/* The kernel allows 256. Info with more than this is damaged. */
#define BPF_PROG_MAX_FUNCS 4096

/* In perf_bpil.arrays: the data ends in struct bpf_constant entries and this tail. */
#define PERF_BPIL_HAS_CONSTANTS	BIT_ULL(63)
#define BPF_CONSTANTS_VERSION	1

struct bpf_constants_tail {
	u32 size;
	u32 version;
};

struct bpf_funcs;

/* Finishes machine__process_bpf_load() for info that came late. */
void bpf_funcs__bind(struct bpf_funcs *funcs);
/* Fills in bytes, size and addr. Returns as dso__bpf_code() does. */
int bpf_image__code(struct dso *dso, struct bpf_code *code);
/* Hands a malloc()ed @copy over to @env. */
void perf_env__add_bpf_image(struct perf_env *env, struct bpf_image_copy *copy);

#endif /* __PERF_BPF_JIT_INTERNAL_H */
