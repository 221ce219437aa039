/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_RULE_H
#define __PERF_UNWIND_RULE_H

#include "unwind-expr.h"

struct unwind_code;

#define UNWIND_RULE_MAX_SAVED 20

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
	u64	image_id;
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
	u8	saved_reg[UNWIND_RULE_MAX_SAVED];
	s16	saved_offset[UNWIND_RULE_MAX_SAVED];
};

/* The registers of an architecture that rules are kept for. */
struct unwind_reg_set {
	int	sp;
	/* Those from 0 to nr - 1, and the return address. */
	int	nr;
};

/*
 * The rule for @ip in @code, which must have an image. It is valid until the
 * next call. Only to be used under the lock in unwind.c.
 */
const struct unwind_rule *unwind_rule__find(const struct unwind_code *code,
					    const struct unwind_reg_set *set, u64 ip);

#endif /* __PERF_UNWIND_RULE_H */
