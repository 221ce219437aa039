// SPDX-License-Identifier: GPL-2.0
/*
 * After "ret" the registers are the caller's, but the address that it returned
 * to lies just below the stack dump, so nothing says who the caller is:
 *
 *	| return address of the caller	|  <- a slot to be found
 *	| the caller's frame		|  <- may hold old return addresses
 *	+-------------------------------+  <- SP, and the start of the dump
 *	| return address of the sample	|
 *
 * Scan upwards for that slot. The call before the address in it names the
 * caller, and if unwinding from one of the caller's own calls leads to the same
 * slot, the guess is proven. If the caller was called through a pointer, settle
 * for a slot from which the rest of the chain is sound.
 */
#include "x86.h"

#include "../../../../arch/x86/include/uapi/asm/perf_regs.h"
#include "../backend.h"
#include "reach.h"
#include "util/perf_regs.h"

/* Bounds on the work for one sample. */
#define MAX_SLOTS_TRIED		32
#define MAX_SITES_TRIED		64
#define MAX_CALLER_SIZE		(32 * 1024)

/* A chain that starts from an old return address is soon over. */
#define MAX_FALSE_FRAMES	4

/* A function's first pushes are the registers that it must preserve. */
#define MAX_SAVED_REGS		6

/* A word on the stack that points after a call, or to a signal's trampoline. */
struct slot {
	u64 addr;
	u64 return_address;
	struct unwind_code code;
	struct x86_insn call;
	bool is_signal;
};

struct search {
	const struct unwind_request *req;
	/* The result, of which the first frame is the sample's own. */
	struct unwind_chain *chain;
	int err;
};

static bool read_slot(struct slot *slot, const struct unwind_request *req, u64 addr)
{
	slot->addr = addr;
	if (!unwind_request__read(req, addr, &slot->return_address) ||
	    !unwind_code__find(&slot->code, req, slot->return_address - 1) ||
	    !slot->code.executable)
		return false;

	/* The kernel calls a handler as if through a pointer. */
	slot->call.target = 0;
	slot->is_signal = x86_code__is_sigreturn(&slot->code, slot->return_address);
	return slot->is_signal ||
	       x86_insn__call_before(&slot->call, &slot->code, slot->return_address);
}

static bool is_sound(const struct x86_chain_score *score)
{
	return !score->broken && score->stop != UNWIND_STOP__NO_INFO;
}

/* Unwinds @from into the result, after the sample's own frame. */
static bool walk_outer_frames(struct search *search, const struct unwind_request *from,
			      struct x86_chain_score *score)
{
	struct unwind_chain *chain = search->chain;
	struct unwind_chain outer = { .ips = chain->ips + 1, .max = chain->max - 1 };

	search->err = search->err ?: x86_stub__walk(from, &outer);
	if (search->err)
		return false;

	chain->nr = outer.nr + 1;
	chain->stop = outer.stop;
	*score = x86_chain__score(from, &outer);
	return true;
}

/* If "ret" had gone to @site, would the next return be by way of @slot? */
static bool site_fits(struct search *search, u64 site, const struct slot *slot)
{
	u64 ips[2];
	struct unwind_chain two = { .ips = ips, .max = 2 };
	struct unwind_variant caller;

	unwind_variant__init_caller(&caller, search->req, site, search->req->sp);
	/* Recursion puts the same address in higher slots too. */
	caller.sample.user_stack.size = slot->addr + caller.req.word_size - caller.req.sp;

	search->err = search->err ?: unwind_backend__walk(&caller.req, &two);
	return !search->err && !two.top_has_no_rule && two.nr == 2 &&
	       ips[1] == slot->return_address - 1;
}

/* Counts, up to two, the calls in @callers that "ret" can have returned from. */
static int find_sites(struct search *search, const struct slot *slot,
		      struct x86_callees *callers, u64 *site)
{
	int tries = MAX_SITES_TRIED, found = 0;
	struct x86_insn insn;

	for (int i = 0; i < callers->nr; i++) {
		u64 start = callers->functions[i].start, end = callers->functions[i].end;

		for (u64 ip = start; ip < end; ip += insn.length) {
			if (!tries || ip - start > MAX_CALLER_SIZE ||
			    !x86_insn__decode(&insn, &slot->code, ip)) {
				callers->open_ended = true;
				break;
			}

			if (insn.op != X86_OP__CALL)
				continue;

			tries--;
			if (x86_call__reaches(&insn, search->req, &slot->code, search->req->ip) &&
			    site_fits(search, ip + insn.length, slot)) {
				*site = ip + insn.length;
				if (++found == 2)
					return found;
			}
		}
	}
	return found;
}

static bool try_as_proven(struct search *search, const struct slot *slot,
			  struct x86_callees *callers)
{
	struct unwind_chain *chain = search->chain;
	struct x86_chain_score score;
	struct unwind_variant caller;
	u64 site = 0;
	int nr_sites = find_sites(search, slot, callers, &site);

	if (!nr_sites)
		return false;

	unwind_variant__init_caller(&caller, search->req, site, search->req->sp);
	if (!walk_outer_frames(search, &caller.req, &score) || score.broken)
		return false;

	/* Show the caller only if there is no other call that it could be. */
	if (nr_sites > 1 || callers->open_ended) {
		chain->nr--;
		memmove(chain->ips + 1, chain->ips + 2, (chain->nr - 1) * sizeof(chain->ips[0]));
	}
	return true;
}

static bool try_as_plausible(struct search *search, const struct slot *slot)
{
	const struct unwind_request *req = search->req;
	struct x86_chain_score score;
	struct unwind_variant outer;
	u64 addr = slot->addr, sp = addr + req->word_size, bp;

	if (slot->is_signal ? !unwind_variant__init(&outer, req, slot->return_address, sp) :
			      !unwind_variant__init_caller(&outer, req, slot->return_address, sp))
		return false;

	/* The outer frames may need the BP that the unknown caller has saved. */
	if (!perf_reg_value(&bp, req->sample->user_regs, PERF_REG_X86_BP) &&
	    bp == addr - req->word_size && unwind_request__read(req, bp, &bp))
		unwind_variant__set_reg(&outer, PERF_REG_X86_BP, bp);

	for (int tries = 0; walk_outer_frames(search, &outer.req, &score); ) {
		if (is_sound(&score))
			return true;

		do {
			addr -= req->word_size;
			if (tries++ == MAX_SAVED_REGS || !unwind_request__read(req, addr, &bp))
				return false;
		} while (bp - slot->addr >= req->sample->user_stack.size);
		unwind_variant__set_reg(&outer, PERF_REG_X86_BP, bp);
	}
	return false;
}

static bool scan(struct search *search)
{
	const struct unwind_request *req = search->req;
	u64 size = req->sample->user_stack.size;
	struct slot slot, plausible = { .addr = 0 };
	int tries = MAX_SLOTS_TRIED;
	bool complete = false;

	for (u64 offset = 0; offset < size && tries && !search->err; offset += req->word_size) {
		struct x86_callees callers;

		if (!read_slot(&slot, req, req->sp + offset))
			continue;

		tries--;
		x86_callees__find(&callers, req, &slot.code, slot.call.target);
		if (try_as_proven(search, &slot, &callers))
			return true;
		if (complete || !callers.open_ended || !try_as_plausible(search, &slot))
			continue;

		/* An old return address can lead out of the dump before it shows as false. */
		complete = search->chain->stop == UNWIND_STOP__COMPLETE;
		if (complete || !plausible.addr)
			plausible = slot;
	}
	return plausible.addr && try_as_plausible(search, &plausible);
}

int x86_ret__walk(const struct unwind_request *req, const struct unwind_chain *plain,
		  struct unwind_chain *chain)
{
	struct x86_chain_score score = x86_chain__score(req, plain);
	struct search search = { .req = req, .chain = chain };
	bool left_dump = plain->stop == UNWIND_STOP__DUMP_TOO_SMALL ||
			 plain->stop == UNWIND_STOP__OUT_OF_REACH;

	chain->ips[0] = req->ip;

	/*
	 * The top of the stack is a return address that fits. The only sign of
	 * skew then is that it leads out of a dump which holds a whole chain.
	 */
	if (score.links && is_sound(&score)) {
		if (!left_dump || plain->nr > MAX_FALSE_FRAMES ||
		    !scan(&search) || chain->stop != UNWIND_STOP__COMPLETE)
			chain->nr = 0;
		return search.err;
	}

	if (scan(&search))
		return search.err;

	/* Better no callers than one that cannot be. */
	chain->nr = !score.links && (score.broken || plain->nr == 1);
	chain->stop = left_dump && plain->nr == 1 ? plain->stop : UNWIND_STOP__NO_INFO;
	return search.err;
}
