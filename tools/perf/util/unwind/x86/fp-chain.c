// SPDX-License-Identifier: GPL-2.0
/*
 * Code without frame rules is unwound by its frame pointer, as far as the dump
 * goes. The kernel could read on: further up the stack, and on other stacks, such
 * as that of the goroutine which has called C. Code that has rules need not keep a
 * frame pointer, and the kernel then skips a caller or goes astray.
 */
#include "x86.h"

#include <linux/kernel.h>
#include <linux/string.h>

#include "../../../../arch/x86/include/uapi/asm/perf_regs.h"
#include "../backend.h"
#include "../trail.h"
#include "util/dso.h"
#include "util/event.h"
#include "util/evsel.h"
#include "util/perf_regs.h"

static const struct unwind_frame *last_frame(const struct unwind_request *req)
{
	return &req->trail->frames[req->trail->nr - 1];
}

/* Returns the index of the first caller in user space, after the sample's own IP. */
static u64 first_user_caller(const struct ip_callchain *callchain)
{
	u64 i = 0;

	while (i < callchain->nr && callchain->ips[i] != PERF_CONTEXT_USER)
		i++;
	return i + 2;
}

/*
 * Repeats the kernel's walk within the dump, until it gets to the last frame of
 * ours. Returns the index of that frame's caller, or 0 if the walks do not meet.
 */
static u64 find_meeting(const struct unwind_request *req, const struct ip_callchain *callchain)
{
	const struct unwind_frame *last = last_frame(req);
	u64 fp, pc;

	if (perf_reg_value(&fp, req->sample->user_regs, PERF_REG_X86_BP))
		return 0;

	for (u64 i = first_user_caller(callchain); i < callchain->nr; i++) {
		if (!unwind_request__read(req, fp + req->word_size, &pc))
			return fp == last->fp ? i : 0;
		if (pc != callchain->ips[i])
			return 0;
		if (pc - 1 == last->ip && fp + 2 * req->word_size == last->sp)
			return i + 1;
		if (!unwind_request__read(req, fp, &fp))
			return 0;
	}
	return 0;
}

static bool kernel_ran_out_of_room(const struct perf_sample *sample)
{
	u64 limit = sample->evsel ? sample->evsel->core.attr.sample_max_stack : 0, nr = 0;

	for (u64 i = 0; i < sample->callchain->nr; i++)
		nr += sample->callchain->ips[i] < PERF_CONTEXT_MAX;
	return nr >= (limit ?: PERF_MAX_STACK_DEPTH);
}

bool x86_fp_chain__continue(const struct unwind_request *req, struct unwind_chain *chain)
{
	const struct ip_callchain *callchain = req->sample->callchain;
	struct unwind_code code = {};
	bool dump_ended = chain->stop == UNWIND_STOP__DUMP_TOO_SMALL ||
			  chain->stop == UNWIND_STOP__OUT_OF_REACH;
	bool omits_fp = false;
	int nr = chain->nr;
	u64 i;

	if (!callchain || !unwind_request__is_x86(req) ||
	    (!dump_ended && chain->stop != UNWIND_STOP__NO_INFO))
		return false;

	i = find_meeting(req, callchain);
	if (!i)
		return false;

	if (dump_ended) {
		unwind_code__find(&code, req, last_frame(req)->ip);
		omits_fp = unwind_cached__omits_fp(req, &code, last_frame(req)->ip);
	}

	for (; i < callchain->nr && callchain->ips[i]; i++) {
		u64 ip = callchain->ips[i] - 1;

		/* The kernel follows whatever is in BP. */
		if (ip < code.start || ip >= code.end)
			unwind_code__find(&code, req, ip);
		if (omits_fp || !code.executable || !unwind_chain__add(chain, ip))
			return chain->nr > nr;
		omits_fp = unwind_cached__omits_fp(req, &code, ip);
	}

	/* The walk has gone on past a null, so that was no return address. */
	if (i + 1 < callchain->nr)
		return chain->nr > nr;

	/* That has a caller, unless it is where glibc calls main() or a thread's function. */
	if (omits_fp && !strstarts(dso__short_name(code.image->dso), "libc.so"))
		return chain->nr > nr;

	/* Without rules, a null BP marks the outermost frame. */
	if ((chain->nr > nr || (!dump_ended && !last_frame(req)->fp)) &&
	    !kernel_ran_out_of_room(req->sample))
		chain->stop = UNWIND_STOP__COMPLETE;
	return chain->nr > nr;
}
