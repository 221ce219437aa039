// SPDX-License-Identifier: GPL-2.0
/* The JITed code of one function of a BPF program. */
#include "bpf-code.h"

#include <elf.h>
#include <string.h>

#include <linux/kernel.h>
#include <linux/unaligned.h>

#include "annotate.h"
#include "bpf-event.h"
#include "bpf-utils.h"
#include "dso.h"
#include "env.h"

#define CODE_ARRAYS	((1UL << PERF_BPIL_JITED_INSNS) | (1UL << PERF_BPIL_JITED_KSYMS) | \
			 (1UL << PERF_BPIL_JITED_FUNC_LENS))

int bpf_prog__code(const struct dso_bpf_prog *prog, struct bpf_code *code)
{
	struct bpf_prog_info_node *node = perf_env__find_bpf_prog_info(prog->env, prog->id);
	const struct bpf_prog_info *info;
	const u64 *addrs;
	const u32 *lens;
	u64 start = 0, total = 0;

	if (!node)
		return SYMBOL_ANNOTATE_ERRNO__BPF_NO_PROG_INFO;
	if (node->damaged & CODE_ARRAYS)
		return SYMBOL_ANNOTATE_ERRNO__BPF_DAMAGED;

	info = &node->info_linear->info;
	addrs = (const u64 *)(uintptr_t)info->jited_ksyms;
	lens = (const u32 *)(uintptr_t)info->jited_func_lens;
	if (!info->jited_prog_insns || !addrs || !lens)
		return SYMBOL_ANNOTATE_ERRNO__BPF_NO_CODE;

	if (info->nr_jited_func_lens != info->nr_jited_ksyms ||
	    info->nr_jited_ksyms > BPF_PROG_MAX_FUNCS || prog->sub_id >= info->nr_jited_ksyms)
		return SYMBOL_ANNOTATE_ERRNO__BPF_DAMAGED;

	/* The functions lie end to end here, though not in the kernel. */
	for (u32 i = 0; i < info->nr_jited_func_lens; i++) {
		if (i == prog->sub_id)
			start = total;
		total += get_unaligned(&lens[i]);
	}

	code->size = get_unaligned(&lens[prog->sub_id]);
	if (!code->size || total != info->jited_prog_len)
		return SYMBOL_ANNOTATE_ERRNO__BPF_DAMAGED;

	code->bytes = (const u8 *)(uintptr_t)info->jited_prog_insns + start;
	code->addr = get_unaligned(&addrs[prog->sub_id]);
	return 0;
}

static u16 widen(u16 e_machine)
{
	switch (e_machine) {
	case EM_386:
		return EM_X86_64;
	case EM_ARM:
		return EM_AARCH64;
	case EM_PPC:
		return EM_PPC64;
	case EM_SPARC:
		return EM_SPARCV9;
	default:
		return e_machine;
	}
}

/*
 * env->e_machine may be that of a task, and env->arch may name just a family
 * such as "x86" or "powerpc". An address of the kernel settles the word size.
 */
struct bpf_machine bpf_machine__of(struct perf_env *env, u64 addr)
{
	const char *arch = env->arch && strcmp(env->arch, "powerpc") ? env->arch : NULL;
	struct bpf_machine machine = {
		.is_64_bit = addr > UINT32_MAX || perf_env__kernel_is_64_bit(env),
		/* If the name does not tell: program info is only read in host order. */
		.big_endian = perf_arch_is_big_endian(arch),
	};

	machine.e_machine = env->arch ? perf_env__e_machine_nocache(env, &machine.e_flags) :
					perf_env__e_machine(env, &machine.e_flags);
	if (machine.is_64_bit)
		machine.e_machine = widen(machine.e_machine);
	return machine;
}
