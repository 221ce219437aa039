// SPDX-License-Identifier: GPL-2.0
/*
 * Cuts a function into basic blocks. Each instruction starts out as a block.
 * One that cannot be decoded stays so, and may lead anywhere.
 */
#include "blocks.h"

#include <errno.h>
#include <stdlib.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/unaligned.h>

#include "binary.h"
#include "bisect.h"
#include "dwarf/dwarf.h"
#include "intel-pt-decoder/intel-pt-insn-decoder.h"
#include "util.h"

/* Keeps the time linear, however many instructions use one table. */
#define MAX_ENTRIES_PER_INSN 16

static void decode_x86(struct autofdo_block *block, const u8 *code, size_t size, bool is_64)
{
	struct intel_pt_insn insn;
	int i = 0;

	if (intel_pt_get_insn(code, size, is_64, &insn))
		return;

	block->end = block->start + insn.length;
	block->falls = insn.op != INTEL_PT_OP_JMP && insn.op != INTEL_PT_OP_RET;
	if (insn.op != INTEL_PT_OP_CALL && (insn.branch == INTEL_PT_BR_CONDITIONAL ||
					    insn.branch == INTEL_PT_BR_UNCONDITIONAL))
		block->target = block->end + insn.rel;
	else if (insn.branch == INTEL_PT_BR_UNCONDITIONAL)
		block->callee = block->end + insn.rel;

	/* An address ends the instruction. That of 'lea' is relative, if code can be moved. */
	if (is_64 && insn.length >= 7) {
		block->table = (s32)get_unaligned_le32(code + insn.length - 4);
		if (code[1] == 0x8d && (code[2] & 0xc7) == 0x05)
			block->table += block->end;
	}

	/* Long NOPs have operand size and segment prefixes. */
	while (i + 1 < insn.length && (code[i] == 0x66 || code[i] == 0x2e))
		i++;
	block->is_nop = code[i] == 0x90 ||
			(i + 1 < insn.length && code[i] == 0x0f && code[i + 1] == 0x1f);
}

static void decode_a64(struct autofdo_block *block, u32 insn)
{
	bool is_b = (insn & 0xfc000000) == 0x14000000;

	if (is_b)
		block->target = block->start + 4 * sign_extend64(insn, 25);
	else if ((insn & 0xff000000) == 0x54000000 ||	/* B.cond */
		 (insn & 0x7e000000) == 0x34000000)	/* CBZ, CBNZ */
		block->target = block->start + 4 * sign_extend64(insn >> 5, 18);
	else if ((insn & 0x7e000000) == 0x36000000)	/* TBZ, TBNZ */
		block->target = block->start + 4 * sign_extend64(insn >> 5, 13);
	else if ((insn & 0xfc000000) == 0x94000000)	/* BL */
		block->callee = block->start + 4 * sign_extend64(insn, 25);

	/* BR or RET, with or without pointer authentication. */
	block->falls = !is_b && (insn & 0xfebf0000) != 0xd61f0000;
	block->is_nop = insn == 0xd503201f;
}

static int add_insns(struct autofdo_blocks *blocks, const struct autofdo_binary *binary,
		     u64 start, u64 end)
{
	int machine = binary->file.ehdr.e_machine;
	size_t size = end - start;
	u8 *code = malloc(size);
	int err = code ? 0 : -ENOMEM;
	bool falls = true;

	/* A debug file has no code. */
	if (code && autofdo_binary__read(binary, start, code, size) != (ssize_t)size)
		machine = EM_NONE;

	for (size_t at = 0; !err && at < size;) {
		struct autofdo_block insn = {
			.start = start + at,
			.end = start + min(at + sizeof(u32), size),
			.nr_insns = 1,
		};

		if (machine == EM_386 || machine == EM_X86_64)
			decode_x86(&insn, code + at, min_t(size_t, size - at, INTEL_PT_INSN_BUF_SZ),
				   machine == EM_X86_64);
		else if (machine == EM_AARCH64 && size - at >= sizeof(u32))
			decode_a64(&insn, get_unaligned_le32(code + at));

		at = insn.end - start;
		if (insn.is_nop && !falls)
			continue;
		insn.falls &= at < size;
		falls = insn.falls;
		err = realloc_array_as_needed(blocks->entries, blocks->capacity, blocks->nr, NULL);
		if (!err)
			blocks->entries[blocks->nr++] = insn;
	}
	free(code);
	return err;
}

struct autofdo_block *autofdo_blocks__find(const struct autofdo_blocks *blocks, u64 addr)
{
	size_t i = bisect(n, blocks->nr, blocks->entries[n].start < addr);

	return i < blocks->nr && blocks->entries[i].start == addr ? &blocks->entries[i] : NULL;
}

static int block_cmp(const void *va, const void *vb)
{
	const struct autofdo_block *a = va, *b = vb;

	return (a->start > b->start) - (a->start < b->start);
}

/* Entries of 4 bytes are relative to the table, and those of 8 are addresses. */
static void mark_cases(struct autofdo_blocks *blocks, const struct autofdo_binary *binary,
		       u64 table, size_t size, size_t *budget)
{
	u8 entry[sizeof(u64)];

	for (u64 at = table; *budget && autofdo_binary__read(binary, at, entry, size) == (int)size;
	     at += size, --*budget) {
		u64 addr = size == sizeof(u64) ? get_unaligned_le64(entry) :
			   table + (s32)get_unaligned_le32(entry);
		struct autofdo_block *insn = autofdo_blocks__find(blocks, addr);

		if (!insn)
			break;
		insn->is_target = true;
		insn->is_case = true;
	}
}

static void join_insns(struct autofdo_blocks *blocks, const struct autofdo_binary *binary)
{
	size_t budget = MAX_ENTRIES_PER_INSN * blocks->nr;
	struct autofdo_block *last = blocks->entries, *end = last + blocks->nr;

	qsort(blocks->entries, blocks->nr, sizeof(*last), block_cmp);
	for (struct autofdo_block *insn = last; insn < end; insn++) {
		struct autofdo_block *target = autofdo_blocks__find(blocks, insn->target);

		if (insn->target && target)
			target->is_target = true;
		for (size_t size = sizeof(s32); insn->table && size <= sizeof(u64); size *= 2)
			mark_cases(blocks, binary, insn->table, size, &budget);
	}

	for (struct autofdo_block *insn = last + 1; insn < end; insn++) {
		if (!last->falls || last->target || last->callee || insn->is_target) {
			*++last = *insn;
			continue;
		}
		last->end = insn->end;
		last->target = insn->target;
		last->callee = insn->callee;
		last->falls = insn->falls;
		last->nr_insns++;
	}
	blocks->nr = last + 1 - blocks->entries;
}

int autofdo_blocks__read(struct autofdo_blocks *blocks, const struct autofdo_binary *binary,
			 struct dwarf_scope *function)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t offset = 0;

	while ((offset = dwarf_ranges(&function->die, offset, &base, &start, &end)) > 0) {
		if (binary->code_start <= start && start < end && end <= binary->code_end &&
		    add_insns(blocks, binary, start, end))
			return -ENOMEM;
	}
	if (blocks->nr) {
		join_insns(blocks, binary);
		blocks->capacity = blocks->nr;
		blocks->entries = reallocarray(blocks->entries, blocks->nr,
					       sizeof(*blocks->entries)) ?: blocks->entries;
	}
	return 0;
}
