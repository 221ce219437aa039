/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_REQUEST_H
#define __PERF_UNWIND_REQUEST_H

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <linux/hashtable.h>
#include <linux/types.h>
#include "util/sample.h"
#include "chain.h"

struct thread;

/* What an unwinder keeps between samples. Starts out as zeroes. */
struct unwind_caches {
	/* From DSO to struct unwind_image. */
	DECLARE_HASHTABLE(images, 10);
	struct x86_cached_callees	*callees;
	struct unwind_cached		*cached;
	struct held_files		*held_files;
};

/* A stack that is to be unwound. */
struct unwind_request {
	struct unwind_caches	*caches;
	struct thread		*thread;
	struct perf_sample	*sample;
	/* If set, a walk by cached rules notes its frames here. */
	struct unwind_trail	*trail;
	u64			ip;
	/* Also the address of the first byte of the sample's stack dump. */
	u64			sp;
	u32			e_flags;
	u16			e_machine;
	u8			word_size;
	/* @ip is the last byte of a call that is under way. */
	bool			in_call;
	/* Do not report errors. */
	bool			best_effort;
	bool			cache_rules;
};

/* Returns false if @sample has no user registers to start from. */
bool unwind_request__init(struct unwind_request *req, struct thread *thread,
			  struct perf_sample *sample);

static inline bool unwind_request__is_x86(const struct unwind_request *req)
{
	return req->e_machine == EM_X86_64 || req->e_machine == EM_386;
}

/* Reads a word from the stack dump. Returns false if it is not there. */
static inline bool unwind_request__read(const struct unwind_request *req, u64 addr, u64 *value)
{
	const struct stack_dump *stack = &req->sample->user_stack;
	u64 offset = addr - req->sp;
	u32 narrow;

	if (offset >= stack->size || stack->size - offset < req->word_size)
		return false;

	if (req->word_size == sizeof(narrow)) {
		memcpy(&narrow, stack->data + offset, sizeof(narrow));
		*value = narrow;
	} else {
		memcpy(value, stack->data + offset, sizeof(*value));
	}
	return true;
}

/* If @word is an address of code that arm64 has signed, returns the address. Else @word. */
u64 unwind_request__strip_pac(const struct unwind_request *req, u64 word);

/* Why a chain ends for want of the word at @addr. */
static inline enum unwind_stop unwind_request__blame(const struct unwind_request *req, u64 addr)
{
	u64 offset = addr - req->sp;

	if (addr < req->sp)
		return UNWIND_STOP__NO_INFO;
	/* No dump is that large, and a deep stack would end close to the end of this one. */
	if (offset > UINT16_MAX && offset / 2 > req->sample->user_stack.size)
		return UNWIND_STOP__OUT_OF_REACH;
	return UNWIND_STOP__DUMP_TOO_SMALL;
}

/* A request like another but for some registers. The sample is left as it is. */
struct unwind_variant {
	struct unwind_request	req;
	struct perf_sample	sample;
	struct regs_dump	regs;
};

/* Returns false if @sp is not within the stack dump of @req, or just past it. */
bool unwind_variant__init(struct unwind_variant *variant, const struct unwind_request *req,
			  u64 ip, u64 sp);

static inline void unwind_variant__set_reg(struct unwind_variant *variant, int perf_reg, u64 value)
{
	variant->regs.cache_regs[perf_reg] = value;
	variant->regs.cache_mask |= 1ULL << perf_reg;
}

/* Like unwind_variant__init(), for the frame that goes on at @return_address. */
static inline bool unwind_variant__init_caller(struct unwind_variant *variant,
					       const struct unwind_request *req,
					       u64 return_address, u64 sp)
{
	if (!unwind_variant__init(variant, req, return_address - 1, sp))
		return false;

	variant->req.in_call = true;
	return true;
}

#endif /* __PERF_UNWIND_REQUEST_H */
