// SPDX-License-Identifier: GPL-2.0
/*
 * Names the maps and global variables whose addresses BPF code loads.
 *
 * The recording lists the loads of wide constants that the JIT was given, and the
 * JIT keeps their order. Its own constants go to registers that BPF cannot name.
 * Unless each load in the code is in the list, and each address in the list has its
 * load, nothing is named.
 */
#include <elf.h>
#include <inttypes.h>
#include <string.h>

#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/unaligned.h>
#include <perf/event.h>

#include "annotate-bpf.h"
#include "util/debug.h"
#include "util/map.h"
#include "util/symbol.h"

#define X86_REX_W	0x48
#define X86_REX_B	0x01
#define X86_MOVABS	0xb8
#define X86_MOV_IMM32	0xc7
#define X86_MOD_REG	0xc0
#define X86_JIT_REGS	GENMASK(12, 9)

#define A64_OP_MASK	0xff800000
#define A64_MOVN	0x92800000
#define A64_MOVZ	0xd2800000
#define A64_MOVK	0xf2800000
#define A64_REG_MASK	0x1f
/* r0 has moved from x7 to x8. */
#define A64_BPF_REGS	(GENMASK(4, 0) | GENMASK(8, 7) | GENMASK(22, 19))

/* These return the constant that the code at @insn puts in a BPF register, or 0. */
static u64 x86_64_constant(const u8 *insn, size_t size)
{
	unsigned int reg;
	u64 value;

	if (size < 7 || (insn[0] & ~X86_REX_B) != X86_REX_W)
		return 0;

	if (size >= 10 && (insn[1] & ~7) == X86_MOVABS) {
		reg = insn[1] & 7;
		value = get_unaligned_le64(insn + 2);
	} else if (insn[1] == X86_MOV_IMM32 && (insn[2] & ~7) == X86_MOD_REG) {
		reg = insn[2] & 7;
		value = (s32)get_unaligned_le32(insn + 3);
	} else {
		return 0;
	}

	reg += insn[0] & X86_REX_B ? 8 : 0;
	return BIT(reg) & X86_JIT_REGS ? 0 : value;
}

static u64 arm64_constant(const u8 *insn, size_t size)
{
	u32 reg = insn[0] & A64_REG_MASK;
	u64 value = 0;

	if (!(BIT(reg) & A64_BPF_REGS))
		return 0;

	/* The last 8 bytes are the target of the PLT, or else part of the epilogue. */
	for (size_t pos = 0; pos + sizeof(u32) + sizeof(u64) <= size; pos += sizeof(u32)) {
		u32 word = get_unaligned_le32(insn + pos), op = word & A64_OP_MASK;
		unsigned int shift = 16 * (word >> 21 & 3);
		u64 bits = (u64)(word >> 5 & 0xffff) << shift;

		if (!pos && (op == A64_MOVN || op == A64_MOVZ))
			value = op == A64_MOVN ? ~bits : bits;
		else if (pos && op == A64_MOVK && (word & A64_REG_MASK) == reg)
			value = (value & ~(0xffffULL << shift)) | bits;
		else
			break;
	}
	return value;
}

static u64 loaded_constant(const struct bpf_code *code, s64 offset)
{
	if (offset < 0 || offset >= code->size)
		return 0;

	switch (code->e_machine) {
	case EM_X86_64:
		return x86_64_constant(code->bytes + offset, code->size - offset);
	case EM_AARCH64:
		return arm64_constant(code->bytes + offset, code->size - offset);
	default:
		return 0;
	}
}

static char *describe(const struct bpf_constant *constant)
{
	int len = min_t(size_t, constant->size - sizeof(*constant), KSYM_NAME_LEN);
	char text[128 + KSYM_NAME_LEN];
	int printed = 0;

	if (constant->kind == BPF_CONSTANT_MAP_VALUE) {
		if (!len)
			printed = scnprintf(text, sizeof(text), "offset %#" PRIx64 " in ",
					    constant->value);
		else if (constant->value)
			printed = scnprintf(text, sizeof(text), "%.*s+%#" PRIx64 " in ", len,
					    constant->variable, constant->value);
		else
			printed = scnprintf(text, sizeof(text), "%.*s in ", len,
					    constant->variable);
	}

	/* The ID tells maps of one name apart, and is what bpftool takes. */
	scnprintf(text + printed, sizeof(text) - printed, "map %.*s%s(id %u)",
		  (int)sizeof(constant->map_name), constant->map_name,
		  constant->map_name[0] ? " " : "", constant->map_id);

	/* Text from a recording must not move the cursor. */
	for (char *c = text; *c; c++) {
		if (*c < ' ' || *c > '~')
			*c = '?';
	}
	return strdup(text);
}

/* A JIT may fold a number into a later instruction, as with the address of a per-CPU variable. */
static void skip_other_numbers(struct bpf_constants *left, u64 value)
{
	while (left->first != left->end && left->first->kind == BPF_CONSTANT_NUMBER &&
	       left->first->value != value)
		left->first = bpf_constant__next(left->first);
}

/* Returns whether the loads in the listing agree with @left. */
static bool pair_loads(struct annotate_args *args, struct bpf_constants left, bool name_them)
{
	struct disasm_line *dl;

	list_for_each_entry(dl, &symbol__annotation(args->ms->sym)->src->source, al.node) {
		u64 value = loaded_constant(args->bpf, dl->al.offset);
		const struct bpf_constant *next;

		if (value <= UINT32_MAX)
			continue;

		skip_other_numbers(&left, value);
		next = left.first;
		if (next == left.end)
			return false;

		if (name_them &&
		    (next->kind == BPF_CONSTANT_MAP || next->kind == BPF_CONSTANT_MAP_VALUE))
			dl->comment = describe(next);
		left.first = bpf_constant__next(next);
	}
	skip_other_numbers(&left, 0);
	return left.first == left.end;
}

void annotate_bpf__name_maps(struct annotate_args *args)
{
	struct bpf_constants constants = dso__bpf_constants(map__dso(args->ms->map));

	if (!constants.first)
		return;

	if (pair_loads(args, constants, /*name_them=*/false))
		pair_loads(args, constants, /*name_them=*/true);
	else
		pr_debug("Cannot tell which instructions of %s load maps\n", args->ms->sym->name);
}
