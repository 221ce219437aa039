// SPDX-License-Identifier: GPL-2.0
/* The cache of frame rules, while it overflows, and with several threads in it. */
#include <linux/compiler.h>
#include "tests.h"

#if defined(HAVE_LIBDW_SUPPORT) && (defined(__x86_64__) || defined(__aarch64__))

#include <limits.h>
#include <pthread.h>
#include <unistd.h>
#include <dwarf-regs.h>
#include <linux/zalloc.h>

#include "debug.h"
#include "env.h"
#include "event.h"
#include "machine.h"
#include "map.h"
#include "maps.h"
#include "thread.h"
#include "util/perf_regs.h"
#include "util/unwind.h"
#include "util/unwind-variant.h"
#include "util/util.h"

#define NR_THREADS	4
#define MAX_FRAMES	64
/* Together, more addresses than the cache has room for. */
#define ADDRS_PER_THREAD 20000

struct frames {
	int nr;
	u64 ips[MAX_FRAMES];
};

struct worker {
	pthread_t pthread;
	const struct unwind_request *req;
	const struct frames *expected;
	u64 first_addr;
	int mismatches;
};

static int add_frame(struct unwind_entry *entry, void *arg)
{
	struct frames *frames = arg;

	frames->ips[frames->nr++] = entry->ip;
	return 0;
}

static void unwind_from(const struct unwind_request *req, u64 ip, int max, struct frames *frames)
{
	struct unwind_variant own_copy;

	*frames = (struct frames){ .nr = 0 };
	unwind_variant__init(&own_copy, req, ip, req->sp);
	unwind__get_entries(add_frame, frames, req->thread, &own_copy.sample, max,
			    /*best_effort=*/true);
}

static void *work(void *arg)
{
	struct worker *worker = arg;
	struct frames frames;

	for (int i = 0; i < ADDRS_PER_THREAD; i++) {
		unwind_from(worker->req, worker->first_addr + i, 1, &frames);
		unwind_from(worker->req, worker->req->ip, MAX_FRAMES, &frames);
		if (frames.nr != worker->expected->nr ||
		    memcmp(frames.ips, worker->expected->ips, sizeof(frames.ips)))
			worker->mismatches++;
	}
	return NULL;
}

static int run_workers(const struct unwind_request *req)
{
	struct map *text = maps__find(thread__maps(req->thread), req->ip);
	struct worker workers[NR_THREADS];
	bool configured = unwind__cache_rules;
	int started, mismatches = 0;
	struct frames expected;

	TEST_ASSERT_VAL("no map for the test's own code", text);

	unwind__cache_rules = false;
	unwind_from(req, req->ip, MAX_FRAMES, &expected);
	unwind__cache_rules = true;

	/* As perf top does: without it, locks are not taken. */
	perf_set_multithreaded();
	for (started = 0; started < NR_THREADS; started++) {
		workers[started] = (struct worker) {
			.req = req,
			.expected = &expected,
			.first_addr = map__start(text) + started * ADDRS_PER_THREAD,
		};
		if (pthread_create(&workers[started].pthread, NULL, work, &workers[started]))
			break;
	}
	for (int i = 0; i < started; i++) {
		pthread_join(workers[i].pthread, NULL);
		mismatches += workers[i].mismatches;
	}
	perf_set_singlethreaded();
	unwind__cache_rules = configured;
	map__put(text);

	TEST_ASSERT_VAL("libdw's own unwinder found too few frames", expected.nr >= 3);
	TEST_ASSERT_EQUAL("threads started", started, NR_THREADS);
	TEST_ASSERT_EQUAL("chains unlike libdw's", mismatches, 0);
	return TEST_OK;
}

static int test__unwind_cache(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct perf_sample sample;
	struct unwind_request req = { .sample = &sample, .e_machine = EM_HOST };
	unsigned int timeout = proc_map_timeout;
	struct perf_env host_env;
	struct machine *machine;
	int err = TEST_FAIL;

	perf_env__init(&host_env);
	perf_sample__init(&sample, /*all=*/true);
	/* On a busy machine, the time limit would cut off the last map: the stack. */
	proc_map_timeout = UINT_MAX;
	machine = machine__new_live(&host_env, /*kernel_maps=*/false, getpid());
	proc_map_timeout = timeout;
	if (machine)
		req.thread = machine__find_thread(machine, getpid(), getpid());

	if (req.thread && !test__arch_unwind_sample(&sample, req.thread)) {
		if (!perf_reg_value(&req.ip, sample.user_regs, perf_arch_reg_ip(EM_HOST)) &&
		    !perf_reg_value(&req.sp, sample.user_regs, perf_arch_reg_sp(EM_HOST)))
			err = run_workers(&req);
	}

	zfree(&sample.user_stack.data);
	if (sample.user_regs)
		zfree(&sample.user_regs->regs);
	perf_sample__exit(&sample);
	thread__put(req.thread);
	machine__delete(machine);
	perf_env__exit(&host_env);
	return err;
}

#else

static int test__unwind_cache(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return TEST_SKIP;
}

#endif

static struct test_case tests__unwind_cache[] = {
	TEST_CASE_REASON("Cache of DWARF frame rules", unwind_cache,
			 "needs libdw, on x86-64 or arm64"),
	{ .name = NULL, }
};

struct test_suite suite__unwind_cache = {
	.desc = "Cache of DWARF frame rules",
	.test_cases = tests__unwind_cache,
};
