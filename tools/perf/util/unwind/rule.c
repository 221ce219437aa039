// SPDX-License-Identifier: GPL-2.0
/*
 * To find a frame rule, libdw runs the function's CFI program from its start.
 * A profile asks about the same few thousand addresses over and over, and
 * nearly every answer is of one simple form. Keep those, by image and address,
 * so that all processes share them and no change of mapping can outdate them.
 */
#include "rule.h"

#include <dwarf.h>
#include <stdlib.h>
#include <linux/hash.h>
#include <linux/kernel.h>

/* Recognises how libdw spells the offset(N) and val_offset(N) rules. */
static bool is_cfa_offset(const Dwarf_Op *ops, size_t nr_ops, s64 *offset)
{
	if (ops[0].atom != DW_OP_call_frame_cfa ||
	    (nr_ops != 1 && (nr_ops != 2 || ops[1].atom != DW_OP_plus_uconst)))
		return false;

	*offset = nr_ops == 2 ? (s64)ops[1].number : 0;
	return true;
}

static enum unwind_rule_kind compact_register(struct unwind_rule *rule, Dwarf_Frame *frame,
					      int column, int reg, bool is_sp)
{
	Dwarf_Op buffer[3], *ops;
	size_t nr_ops;
	s64 offset;

	if (dwarf_frame_register(frame, column, buffer, &ops, &nr_ops))
		return UNWIND_RULE__UNUSUAL;

	if (!nr_ops) {
		bool undefined = ops;

		/*
		 * Other undefined registers keep their values too. Sound rules
		 * do not use them, and older libdw counts %rbx among them.
		 */
		if (undefined && reg == rule->return_reg)
			return UNWIND_RULE__OUTERMOST;
		if (undefined && is_sp)
			rule->sp_is_cfa = true;
		return UNWIND_RULE__COMPACT;
	}

	if (is_sp && nr_ops == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
	    ops[1].atom == DW_OP_stack_value) {
		rule->sp_is_cfa = true;
		return UNWIND_RULE__COMPACT;
	}

	if (!is_cfa_offset(ops, nr_ops, &offset) || offset != (s16)offset ||
	    rule->nr_saved == UNWIND_RULE_MAX_SAVED)
		return UNWIND_RULE__UNUSUAL;

	rule->saved_reg[rule->nr_saved] = reg;
	rule->saved_offset[rule->nr_saved++] = offset;
	return UNWIND_RULE__COMPACT;
}

static enum unwind_rule_kind compact(struct unwind_rule *rule, Dwarf_Frame *frame,
				     const struct unwind_reg_set *set)
{
	int column = dwarf_frame_info(frame, NULL, NULL, &rule->is_signal_frame);
	enum unwind_rule_kind kind;
	size_t nr_ops;
	Dwarf_Op *ops;

	if (column < 0)
		return UNWIND_RULE__NONE;

	rule->return_reg = column < UNWIND_REG_LINK ? column : UNWIND_REG_LINK;
	kind = compact_register(rule, frame, column, rule->return_reg, /*is_sp=*/false);

	for (int reg = 0; reg < set->nr && kind == UNWIND_RULE__COMPACT; reg++) {
		if (reg != column)
			kind = compact_register(rule, frame, reg, reg, reg == set->sp);
	}
	if (kind != UNWIND_RULE__COMPACT)
		return kind;

	if (dwarf_frame_cfa(frame, &ops, &nr_ops) || nr_ops != 1 || ops->atom != DW_OP_bregx ||
	    ops->number >= UNWIND_REG_LINK || (s64)ops->number2 != (s32)ops->number2)
		return UNWIND_RULE__UNUSUAL;

	rule->cfa_reg = ops->number;
	rule->cfa_offset = ops->number2;
	return UNWIND_RULE__COMPACT;
}

/* Go has its rules in .debug_frame, and C code that is linked with it does not. */
static bool is_go(const struct unwind_image *image, u64 addr)
{
	Dwarf_Frame *frame = NULL;
	bool found = image->has_go && image->ehdr.e_machine == EM_X86_64 &&
		     dwarf_cfi_addrframe(image->eh_cfi, addr, &frame);

	free(frame);
	return found;
}

const struct unwind_rule *unwind_rules__find(struct unwind_rules *cache,
					     const struct unwind_code *code,
					     const struct unwind_reg_set *set, u64 ip)
{
	const struct unwind_image *image = code->image;
	u64 addr = ip - code->bias;
	u32 home = hash_64(addr + ((u64)(uintptr_t)image << 16), UNWIND_RULES_INDEX_BITS), slot;
	struct unwind_rule *rule;
	Dwarf_Frame *frame;

	/* The index is never more than half full, so this ends soon. */
	for (slot = home; cache->index[slot]; slot = (slot + 1) % ARRAY_SIZE(cache->index)) {
		rule = &cache->rules[cache->index[slot]];
		if (rule->addr == addr && rule->image == image)
			return rule;
	}

	if (cache->nr == UNWIND_MAX_RULES) {
		memset(cache->index, 0, sizeof(cache->index));
		cache->nr = 0;
		slot = home;
	}

	cache->index[slot] = ++cache->nr;
	rule = &cache->rules[cache->nr];
	*rule = (struct unwind_rule){ .image = image, .addr = addr };

	frame = unwind_code__frame(code, ip);
	rule->kind = frame ? compact(rule, frame, set) : UNWIND_RULE__NONE;
	rule->is_go = rule->kind == UNWIND_RULE__COMPACT && is_go(image, addr);
	free(frame);
	return rule;
}
