// SPDX-License-Identifier: GPL-2.0
/* What has to be settled before the events are opened. */
#include "record-unwind.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <perf/cpumap.h>
#include <perf/threadmap.h>

#include "util/callchain.h"
#include "util/cap.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/evsel_config.h"
#include "util/record.h"
#include "util/synthetic-events.h"

/* A ring buffer should last this part of a second, at a known frequency. */
#define RING_SECOND_PARTS	16
/* In dumps: for a low frequency, for events that come in bursts, and at the least. */
#define RING_DUMPS		64
#define RING_DUMPS_BURSTS	512
#define RING_DUMPS_MIN		16
#define MAX_RING_SIZE		SZ_32M
#define MAX_ALL_RINGS_SIZE	SZ_256M
/* What is copied in one go should fit in the CPU's cache. */
#define MAX_WATERMARK		SZ_1M

static bool wants_unwind(struct evsel *evsel)
{
	struct evsel_config_term *term = evsel__get_config_term(evsel, CALLGRAPH);

	if (term)
		return !strcmp(term->val.str, "unwind");
	return callchain_param.enabled && callchain_param.record_mode == CALLCHAIN_UNWIND;
}

bool record_unwind__wanted(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (wants_unwind(evsel))
			return true;
	}
	return false;
}

static const char *find_conflict(struct evlist *evlist, struct record_opts *opts)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		struct evsel_config_term *term = evsel__get_config_term(evsel, OVERWRITE);

		if (term ? term->val.overwrite : opts->overwrite)
			return "--overwrite: samples are unwound as they arrive";
	}
	if (opts->tail_synthesize)
		return "--tail-synthesize: the mappings are needed from the start";
	if (!(opts->synth & PERF_SYNTH_MMAP) && !target__none(&opts->target))
		return "--synth without 'mmap': the mappings of running tasks are needed";
	if (opts->threads_spec)
		return "--threads: the records of all CPUs have to be put in order";
	if (opts->sample_time_set && !opts->sample_time)
		return "--no-timestamp: samples and mappings have to be put in order";
	if (opts->full_auxtrace)
		return "AUX area tracing: the trace would get ahead of the other records";
#ifdef HAVE_DWARF_UNWIND_SUPPORT
	return NULL;
#else
	return "this build of perf: it has neither libdw nor libunwind";
#endif
}

int record_unwind__check(struct evlist *evlist, struct record_opts *opts)
{
	const char *conflict = find_conflict(evlist, opts);

	if (conflict) {
		pr_err("--call-graph unwind cannot work with %s.\n", conflict);
		return -EINVAL;
	}

	opts->sample_time = true;
	opts->sample_time_set = true;
	/* --aio is for emptying the ring buffers straight into the file. */
	opts->nr_cblocks = 0;
	return 0;
}

static u64 wanted_ring_size(struct evlist *evlist)
{
	struct evsel *evsel;
	u64 size = 0;

	evlist__for_each_entry(evlist, evsel) {
		const struct perf_event_attr *attr = &evsel->core.attr;
		u64 dumps = RING_DUMPS_BURSTS;

		if (!evsel__in_unwind_mode(evsel) || evsel__is_dummy_event(evsel))
			continue;
		if (attr->freq)
			dumps = max_t(u64, RING_DUMPS, attr->sample_freq / RING_SECOND_PARTS);
		size += dumps * attr->sample_stack_user;
	}
	return min_t(u64, size, MAX_RING_SIZE);
}

static unsigned int default_ring_pages(struct evlist *evlist)
{
	struct perf_evlist *core = evlist__core(evlist);
	u64 nr_rings = perf_cpu_map__nr(core->all_cpus), allowed = MAX_ALL_RINGS_SIZE;
	u64 wanted = wanted_ring_size(evlist), pages = perf_event_mlock_kb_in_pages() ?: 1;
	struct rlimit limit;

	if (perf_cpu_map__has_any_cpu_or_is_empty(core->all_cpus))
		nr_rings += perf_thread_map__nr(core->threads) - 1;

	/* perf_event_mlock_kb comes on top, but the user's other sessions may have used that. */
	if (!perf_cap__capable(CAP_IPC_LOCK) && !getrlimit(RLIMIT_MEMLOCK, &limit))
		allowed = min_t(u64, allowed, limit.rlim_cur);

	while (pages * page_size < wanted && (2 * pages + 1) * page_size * nr_rings <= allowed)
		pages *= 2;
	return pages;
}

void record_unwind__size_rings(struct evlist *evlist, struct record_opts *opts)
{
	struct evsel *evsel;
	u64 size;

	if (opts->mmap_pages == UINT_MAX)
		opts->mmap_pages = default_ring_pages(evlist);
	size = (u64)opts->mmap_pages * page_size;

	evlist__for_each_entry(evlist, evsel) {
		struct perf_event_attr *attr = &evsel->core.attr;

		if (!opts->no_buffering) {
			attr->watermark = 1;
			attr->wakeup_watermark = min_t(u64, size / 4, MAX_WATERMARK);
		}
		if (!evsel__in_unwind_mode(evsel))
			continue;

		/* The kernel fits the dump into a sample before it adds these. */
		if (attr->sample_type & PERF_SAMPLE_REGS_INTR)
			attr->sample_stack_user = min(attr->sample_stack_user, 60U * SZ_1K);

		/* A shorter chain is better than a lost sample. */
		if (attr->sample_stack_user > size / RING_DUMPS_MIN) {
			attr->sample_stack_user = size / RING_DUMPS_MIN;
			pr_warning_once("Stack dumps are limited to %u bytes by the ring buffer's size. For more, raise -m or 'ulimit -l'.\n",
					attr->sample_stack_user);
		}
	}
}
