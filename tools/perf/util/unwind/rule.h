/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_RULE_H
#define __PERF_UNWIND_RULE_H

#include <elfutils/libdw.h>
#include "image.h"

/*
 * Frame rules only ever compute from the general registers, which all
 * architectures number from 0 to at most 31, and from the return address. If
 * that has a higher number, it is kept in UNWIND_REG_LINK.
 */
#define UNWIND_REG_LINK	32
#define UNWIND_NR_REGS	33

/* The registers of one frame, by DWARF number. */
struct unwind_regs {
	u64 known;
	u64 value[UNWIND_NR_REGS];
};

static inline bool unwind_regs__get(const struct unwind_regs *regs, u64 reg, u64 *value)
{
	if (reg >= UNWIND_NR_REGS || !(regs->known & (1ULL << reg)))
		return false;
	*value = regs->value[reg];
	return true;
}

static inline void unwind_regs__set(struct unwind_regs *regs, int reg, u64 value)
{
	regs->value[reg] = value;
	regs->known |= 1ULL << reg;
}

#define UNWIND_RULE_MAX_SAVED	20
#define UNWIND_MAX_RULES	UINT16_MAX
#define UNWIND_RULES_INDEX_BITS	17

enum unwind_rule_kind {
	/* The file has no rule for this address. */
	UNWIND_RULE__NONE,
	/* The return address is undefined: there is no caller. */
	UNWIND_RULE__OUTERMOST,
	/*
	 *	CFA = cfa_reg + cfa_offset
	 *	saved_reg[i] = *(CFA + saved_offset[i])
	 *	SP = CFA, if sp_is_cfa
	 *
	 * and other registers keep their values.
	 */
	UNWIND_RULE__COMPACT,
	/* Anything else. See unwind_code__frame(). */
	UNWIND_RULE__UNUSUAL,
};

/* How to get from one address in one image to the frame of its caller. */
struct unwind_rule {
	const struct unwind_image *image;
	u64	addr;
	s32	cfa_offset;
	u8	kind;
	u8	cfa_reg;
	/* Holds the return address, once the rule has been applied. */
	u8	return_reg;
	u8	nr_saved;
	bool	sp_is_cfa;
	/* The "caller" was interrupted by a signal, and did not call. */
	bool	is_signal_frame;
	/* Of Go code for x86-64, which saves BP without saying so. */
	bool	is_go;
	u8	saved_reg[UNWIND_RULE_MAX_SAVED];
	s16	saved_offset[UNWIND_RULE_MAX_SAVED];
};

/* The registers of an architecture that rules are kept for. */
struct unwind_reg_set {
	int	sp;
	/* Those from 0 to nr - 1, and the return address. */
	int	nr;
};

/* Starts out as zeroes. When it is full, at under 6 MB, it starts afresh. */
struct unwind_rules {
	u16 index[1 << UNWIND_RULES_INDEX_BITS];
	unsigned int nr;
	/* Filled in from 1 up, so a small profile touches few pages. */
	struct unwind_rule rules[1 + UNWIND_MAX_RULES];
};

/* The rule for @ip in @code, which must have an image. It is valid until the next call. */
const struct unwind_rule *unwind_rules__find(struct unwind_rules *cache,
					     const struct unwind_code *code,
					     const struct unwind_reg_set *set, u64 ip);

enum unwind_expr_result {
	/* The expression gives an address, or with DW_OP_stack_value a value. */
	UNWIND_EXPR__ADDRESS,
	UNWIND_EXPR__VALUE,
	/* It needs the word at the resulting address, which was not dumped. */
	UNWIND_EXPR__NOT_DUMPED,
	UNWIND_EXPR__UNKNOWN_REG,
	UNWIND_EXPR__UNSUPPORTED,
};

/* Evaluates an expression from dwarf_frame_cfa() or dwarf_frame_register(). */
enum unwind_expr_result unwind_expr__eval(const Dwarf_Op *ops, size_t nr_ops,
					  const struct unwind_request *req,
					  const struct unwind_regs *regs, u64 cfa, u64 *result);

#endif /* __PERF_UNWIND_RULE_H */
