/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BPF_CODE_H
#define __PERF_BPF_CODE_H

#include <linux/types.h>
#include <stdbool.h>

struct dso_bpf_prog;
struct perf_env;

/* The kernel allows 256. Info with more than this is damaged. */
#define BPF_PROG_MAX_FUNCS 4096

/**
 * struct bpf_code - The machine code of one BPF function.
 * @bytes: The code. It lives as long as the DSO and its perf_env.
 * @size: The number of @bytes.
 * @addr: Where the kernel ran it.
 */
struct bpf_code {
	const u8 *bytes;
	u32 size;
	u64 addr;
};

/**
 * bpf_prog__code() - Find one function in its program's recorded info.
 *
 * Return: 0, or the SYMBOL_ANNOTATE_ERRNO__BPF_* that says why there is no code.
 */
int bpf_prog__code(const struct dso_bpf_prog *prog, struct bpf_code *code);

/* BPF code is for the recorded kernel, whatever kind of task was running it. */
struct bpf_machine {
	u16 e_machine;
	u32 e_flags;
	bool is_64_bit;
	bool big_endian;
};

/** bpf_machine__of() - The machine of the recording @env, given a BPF function's @addr. */
struct bpf_machine bpf_machine__of(struct perf_env *env, u64 addr);

#endif /* __PERF_BPF_CODE_H */
