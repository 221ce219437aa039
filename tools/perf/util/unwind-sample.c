// SPDX-License-Identifier: GPL-2.0
/* Turns a stack dump into a plain callchain. */
#include "unwind-sample.h"

#include "event.h"
#include "evsel.h"
#include "machine.h"
#include "maps.h"
#include "sample.h"
#include "thread.h"
#include "unwind/unwinder.h"

int sample__unwind_callchain(struct perf_sample *sample, struct thread *thread,
			     const struct unwinder_opts *opts, struct ip_callchain *out,
			     struct unwind_chain *chain)
{
	const struct ip_callchain *old = sample->callchain;
	int err = 0;
	u64 nr;

	for (nr = 0; old && nr < old->nr && old->ips[nr] != PERF_CONTEXT_USER; nr++)
		out->ips[nr] = old->ips[nr];
	chain->ips = &out->ips[nr + 1];
	chain->nr = 0;

	/* With no stack, only a user sample's own IP is worth having. */
	if (thread && (sample->user_stack.size || sample->cpumode == PERF_RECORD_MISC_USER)) {
		struct machine *machine = maps__machine(thread__maps(thread));

		err = unwinder__unwind(machine->unwinder, thread, sample, opts, chain);
	}
	if (chain->nr)
		out->ips[nr++] = PERF_CONTEXT_USER;
	out->nr = nr + chain->nr;
	if (chain->nr && chain->stop != UNWIND_STOP__COMPLETE)
		out->ips[out->nr++] = PERF_CONTEXT_USER;
	return err;
}

void evsel__set_unwound(struct evsel *evsel, bool keep_regs)
{
	if (!keep_regs) {
		evsel__reset_sample_bit(evsel, REGS_USER);
		evsel->core.attr.sample_regs_user = 0;
	}
	/* sample_stack_user stays, for sample__callchain_callee(). */
	evsel__reset_sample_bit(evsel, STACK_USER);
	evsel->core.attr.exclude_callchain_user = 0;
}
