/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_EXPR_H
#define __PERF_UNWIND_EXPR_H

#include <elfutils/libdw.h>
#include "unwind-chain.h"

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

#endif /* __PERF_UNWIND_EXPR_H */
