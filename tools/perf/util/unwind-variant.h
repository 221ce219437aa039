/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_VARIANT_H
#define __PERF_UNWIND_VARIANT_H

#include "perf_regs.h"
#include "unwind-chain.h"

/* A request like another but for some registers. The sample is left as it is. */
struct unwind_variant {
	struct unwind_request	req;
	struct perf_sample	sample;
	struct regs_dump	regs;
};

static inline void unwind_variant__set_reg(struct unwind_variant *variant, int perf_reg, u64 value)
{
	variant->regs.cache_regs[perf_reg] = value;
	variant->regs.cache_mask |= 1ULL << perf_reg;
}

/* Returns false if @sp is not within the stack dump of @req, or just past it. */
static inline bool unwind_variant__init(struct unwind_variant *variant,
					const struct unwind_request *req, u64 ip, u64 sp)
{
	u64 skipped = sp - req->sp;

	if (skipped > req->sample->user_stack.size)
		return false;

	variant->regs = *req->sample->user_regs;
	unwind_variant__set_reg(variant, perf_arch_reg_ip(req->e_machine), ip);
	unwind_variant__set_reg(variant, perf_arch_reg_sp(req->e_machine), sp);

	variant->sample = *req->sample;
	variant->sample.user_regs = &variant->regs;
	/* An empty dump has no data. */
	if (skipped)
		variant->sample.user_stack.data += skipped;
	variant->sample.user_stack.size -= skipped;

	variant->req = *req;
	variant->req.sample = &variant->sample;
	variant->req.ip = ip;
	variant->req.sp = sp;
	return true;
}

/* The same, for the frame that goes on at @return_address. */
static inline bool unwind_variant__init_caller(struct unwind_variant *variant,
					       const struct unwind_request *req,
					       u64 return_address, u64 sp)
{
	if (!unwind_variant__init(variant, req, return_address - 1, sp))
		return false;

	variant->req.in_call = true;
	return true;
}

#endif /* __PERF_UNWIND_VARIANT_H */
