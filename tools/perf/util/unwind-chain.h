/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_CHAIN_H
#define __PERF_UNWIND_CHAIN_H

/* What an unwinder is asked, and what it answers. */

#include <stdbool.h>
#include <string.h>
#include <linux/types.h>
#include "sample.h"

struct thread;

struct unwind_request {
	struct thread		*thread;
	struct perf_sample	*sample;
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
};

/* Why a chain has no more frames. */
enum unwind_stop {
	UNWIND_STOP__COMPLETE,
	UNWIND_STOP__DUMP_TOO_SMALL,
	UNWIND_STOP__NO_INFO,
	UNWIND_STOP__NO_BINARY,
	UNWIND_STOP__LIMIT,
	UNWIND_STOP__MAX
};

struct unwind_chain {
	/*
	 * Innermost first. A caller's address is the last byte of its call, not
	 * the return address, which may be in the next function or source line.
	 */
	u64			*ips;
	int			nr;
	int			max;
	enum unwind_stop	stop;
	/* No frame rule covers ips[0], so the frames after it are guesses. */
	bool			top_has_no_rule;
};

/* Returns false if the chain is full, which ends it. */
static inline bool unwind_chain__add(struct unwind_chain *chain, u64 ip)
{
	if (chain->nr == chain->max) {
		chain->stop = UNWIND_STOP__LIMIT;
		return false;
	}
	chain->ips[chain->nr++] = ip;
	return true;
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

/* Why a chain ends for want of the word at @addr. */
static inline enum unwind_stop unwind_request__blame(const struct unwind_request *req, u64 addr)
{
	return addr >= req->sp ? UNWIND_STOP__DUMP_TOO_SMALL : UNWIND_STOP__NO_INFO;
}

#endif /* __PERF_UNWIND_CHAIN_H */
