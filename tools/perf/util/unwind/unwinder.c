// SPDX-License-Identifier: GPL-2.0
#include "unwinder.h"

#include <errno.h>
#include <stdlib.h>
#include <linux/compiler.h>
#include <linux/zalloc.h>

#include "backend.h"
#include "stats.h"
#include "util/event.h"
#include "util/mutex.h"
#ifdef HAVE_DWARF_UNWIND_SUPPORT
#include "image.h"
#include "join.h"
#include "trail.h"
#include "x86/x86.h"
#endif

struct unwinder {
	/* Held for a whole sample. */
	struct mutex		lock;
	struct unwind_caches	caches;
	struct unwind_stats	stats;
	struct unwind_trail	*trail;
	struct unwind_joiner	*joiner;
};

struct unwinder *unwinder__new(void)
{
	struct unwinder *unwinder = zalloc(sizeof(*unwinder));

	if (unwinder)
		mutex_init(&unwinder->lock);
	return unwinder;
}

void unwinder__delete(struct unwinder *unwinder)
{
	if (!unwinder)
		return;

#ifdef HAVE_DWARF_UNWIND_SUPPORT
	unwind_images__delete(&unwinder->caches);
	unwind_joiner__delete(unwinder->joiner);
#endif
	free(unwinder->trail);
	free(unwinder->caches.callees);
	free(unwinder->caches.cached);
	unwind_stats__reset(&unwinder->stats);
	mutex_destroy(&unwinder->lock);
	free(unwinder);
}

#ifdef HAVE_DWARF_UNWIND_SUPPORT
static bool has_user_callchain(const struct perf_sample *sample)
{
	for (u64 i = 0; sample->callchain && i < sample->callchain->nr; i++) {
		if (sample->callchain->ips[i] == PERF_CONTEXT_USER)
			return true;
	}
	return false;
}

/* A sample may be walked several times, and the last walk need not be the one that won. */
static bool ends_alike(const struct unwind_trail *trail, const struct unwind_chain *chain)
{
	int skipped = chain->nr - trail->nr;

	if (!trail->nr || skipped < 0)
		return false;

	/* A precise sample's own address is not the one that was walked from. */
	for (int i = skipped || trail->nr == 1 ? 0 : 1; i < trail->nr; i++) {
		if (trail->frames[i].ip != chain->ips[skipped + i])
			return false;
	}
	return true;
}

static int walk(struct unwinder *unwinder, struct unwind_request *req,
		const struct unwinder_opts *opts, struct unwind_chain *chain)
{
	int err;

	if (!opts->best_effort && (opts->join || has_user_callchain(req->sample))) {
		if (!unwinder->trail)
			unwinder->trail = malloc(sizeof(*unwinder->trail));
		if (!unwinder->trail)
			return -ENOMEM;
		req->trail = unwinder->trail;
		req->trail->nr = 0;
	}

	err = opts->adjust_precise ? x86_precise__walk(req, chain) : x86_stub__walk(req, chain);
	if (err || !req->trail || !ends_alike(req->trail, chain))
		return err;

	if (opts->join) {
		if (!unwinder->joiner)
			unwinder->joiner = unwind_joiner__new();
		if (!unwinder->joiner)
			return -ENOMEM;
		unwinder->stats.joined += unwind_joiner__join(unwinder->joiner, req, chain);
	}
	unwinder->stats.continued += x86_fp_chain__continue(req, chain);
	return 0;
}
#else
static int walk(struct unwinder *unwinder __maybe_unused, struct unwind_request *req,
		const struct unwinder_opts *opts __maybe_unused, struct unwind_chain *chain)
{
	return unwind_backend__walk(req, chain);
}
#endif

int unwinder__unwind(struct unwinder *unwinder, struct thread *thread, struct perf_sample *sample,
		     const struct unwinder_opts *opts, struct unwind_chain *chain)
{
	struct unwind_request req;
	int err;

	chain->nr = 0;
	if (!unwind_request__init(&req, thread, sample))
		return 0;
	req.caches = &unwinder->caches;
	req.best_effort = opts->best_effort;
	req.cache_rules = opts->cache_rules;

	mutex_lock(&unwinder->lock);
	unwinder->caches.held_files = opts->held_files;
	err = walk(unwinder, &req, opts, chain);
	if (!err && !opts->best_effort)
		unwind_stats__add(&unwinder->stats, &req, chain);
	mutex_unlock(&unwinder->lock);
	return err;
}

void unwinder__get_counts(struct unwinder *unwinder, struct unwinder_counts *counts)
{
	mutex_lock(&unwinder->lock);
	counts->total = unwinder->stats.total;
	memcpy(counts->stops, unwinder->stats.count, sizeof(counts->stops));
	counts->joined = unwinder->stats.joined;
	counts->continued = unwinder->stats.continued;
	mutex_unlock(&unwinder->lock);
}

void unwinder__report(struct unwinder *unwinder)
{
	mutex_lock(&unwinder->lock);
	unwind_stats__report(&unwinder->stats);
	mutex_unlock(&unwinder->lock);
}
