// SPDX-License-Identifier: GPL-2.0
/*
 * Marks the instructions of a BPF program that the kernel rewrites.
 *
 * Only the x86-64 JIT patches tail calls, and only those to a constant slot:
 *
 *		cmp	$MAX_TAIL_CALL_CNT, count
 *		jae	out
 *		jmp	out		nop while the slot is filled
 *		...			count, and unwind the frame
 *		nop			jmp to the program in the slot
 *	out:
 */
#include <elf.h>
#include <string.h>

#include <linux/kernel.h>
#include <linux/unaligned.h>

#include "annotate-bpf.h"
#include "util/symbol.h"

#define SITE_SIZE		5
#define OP_JAE_SHORT		0x73
#define OP_JA_SHORT		0x77
#define OP_JMP_NEAR		0xe9
#define MAX_TAIL_CALL_CNT	33

static bool is_nop(const u8 *insn)
{
	return !memcmp(insn, "\x0f\x1f\x44\x00\x00", SITE_SIZE);
}

/* Returns the offset of "out" if this is the branch that enforces the limit, else 0. */
static s64 limit_branch_target(const struct bpf_code *code, s64 offset)
{
	const u8 *insn = code->bytes + offset;
	s64 out;

	if (!offset || offset + 2 > code->size)
		return 0;

	/* Before Linux 5.17 the same limit was written as "above 32". */
	if (!(insn[0] == OP_JAE_SHORT && insn[-1] == MAX_TAIL_CALL_CNT) &&
	    !(insn[0] == OP_JA_SHORT && insn[-1] == MAX_TAIL_CALL_CNT - 1))
		return 0;

	out = offset + 2 + (s8)insn[1];
	return out > offset && out <= code->size ? out : 0;
}

void annotate_bpf__mark_tail_calls(struct annotate_args *args)
{
	static const char comment[] = "tail call: the kernel may have patched this since";
	struct list_head *lines = &symbol__annotation(args->ms->sym)->src->source;
	const struct bpf_code *code = args->bpf;
	struct disasm_line *dl, *bypass = NULL;
	s64 out = 0;

	if (args->arch->id.e_machine != EM_X86_64)
		return;

	list_for_each_entry(dl, lines, al.node) {
		s64 offset = dl->al.offset, next = offset + SITE_SIZE;
		const u8 *insn;

		if (offset == -1)
			continue;

		if (next > out) {
			out = limit_branch_target(code, offset);
			bypass = NULL;
			continue;
		}

		insn = code->bytes + offset;
		if (!is_nop(insn) && insn[0] != OP_JMP_NEAR)
			continue;

		if (next == out && bypass) {
			bypass->comment = strdup(comment);
			dl->comment = strdup(comment);
		} else if (is_nop(insn) || next + (s32)get_unaligned_le32(insn + 1) == out) {
			bypass = dl;
		}
	}
}
