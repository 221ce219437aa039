// SPDX-License-Identifier: GPL-2.0
/* Replays the records in order, so that a sample meets the mappings of its moment. */
#include "worker.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/debug.h"
#include "util/event.h"
#include "util/evsel.h"
#include "util/machine.h"
#include "util/maps.h"
#include "util/namespaces.h"
#include "util/sample.h"
#include "util/thread.h"
#include "util/unwind-sample.h"
#include "util/unwind.h"
#include "util/util.h"

#define MAX_OUTPUT_CHUNKS	16
/* Events that count a whole CPU sample a task for a little longer than its exit record. */
#define EXIT_GRACE_NS		(100 * NSEC_PER_MSEC)

struct exited_thread {
	struct list_head	node;
	struct thread		*thread;
	u64			time;
};

static void note_exit(struct unwind_worker *worker, struct thread *thread, u64 time)
{
	struct exited_thread *exited = malloc(sizeof(*exited));

	if (!exited)
		return;

	thread__set_exited(thread, true);
	exited->thread = thread__get(thread);
	exited->time = time;
	list_add_tail(&exited->node, &worker->exits);
}

static void exited_thread__delete(struct exited_thread *exited)
{
	list_del(&exited->node);
	thread__put(exited->thread);
	free(exited);
}

static void forget_exited(struct unwind_worker *worker, u64 now)
{
	struct exited_thread *exited, *next;

	list_for_each_entry_safe(exited, next, &worker->exits, node) {
		struct thread *thread = exited->thread, *current;

		if (exited->time + EXIT_GRACE_NS > now)
			break;

		current = machine__find_thread(worker->machine, -1, thread__tid(thread));
		if (RC_CHK_EQUAL(current, thread) && RC_CHK_ACCESS(thread)->exited) {
			/* While the process lives, new threads get their maps from the leader. */
			if (thread__pid(thread) == thread__tid(thread) &&
			    refcount_read(maps__refcnt(thread__maps(thread))) > 1)
				note_exit(worker, thread, now);
			else
				machine__remove_thread(worker->machine, thread);
		}
		thread__put(current);
		exited_thread__delete(exited);
	}
}

static void note_exec(struct unwind_worker *worker, struct thread *thread)
{
	struct stat ns;
	char path[32];

	/* A thread that calls exec takes over the ID of the leader, which has exited. */
	thread__set_exited(thread, false);

	/* A container's first process has changed its namespace since the fork. */
	scnprintf(path, sizeof(path), "/proc/%d/ns/mnt", thread__pid(thread));
	if (!stat(path, &ns) && ns.st_ino != worker->mount_ns.st_ino) {
		nsinfo__put(thread__nsinfo(thread));
		RC_CHK_ACCESS(thread)->nsinfo = nsinfo__new(thread__pid(thread));
	}
}

void unwind_worker__track(struct unwind_worker *worker, union perf_event *event, u64 time)
{
	struct machine *machine = worker->machine;
	struct perf_sample sample = {
		.time = time,
		.cpumode = event->header.misc & PERF_RECORD_MISC_CPUMODE_MASK,
	};
	struct thread *thread = NULL;

	switch (event->header.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if (sample.cpumode == PERF_RECORD_MISC_USER)
			machine__process_event(machine, event, &sample);
		break;
	case PERF_RECORD_FORK:
		machine__process_event(machine, event, &sample);
		break;
	case PERF_RECORD_COMM:
		machine__process_event(machine, event, &sample);
		thread = machine__find_thread(machine, event->comm.pid, event->comm.tid);
		if (thread && (event->header.misc & PERF_RECORD_MISC_COMM_EXEC))
			note_exec(worker, thread);
		break;
	case PERF_RECORD_EXIT:
		thread = machine__find_thread(machine, event->fork.pid, event->fork.tid);
		if (thread)
			note_exit(worker, thread, time);
		break;
	default:
		break;
	}
	thread__put(thread);
}

static void *append(void *to, const void *start, const void *end)
{
	memcpy(to, start, end - start);
	return to + (end - start);
}

/* Copies the other fields as they are, as perf_event__synthesize_sample() lacks some. */
static int replace_dump(struct unwind_worker *worker, const union perf_event *event,
			struct perf_sample *sample, struct thread *thread, union perf_event *out)
{
	const struct ip_callchain *old = sample->callchain;
	const void *end = (const void *)event + event->header.size;
	const u64 *dump = (const void *)event + sample->user_stack.offset;
	const void *gap = worker->keep_regs ? dump : dump - hweight64(sample->user_regs->mask) - 1;
	struct ip_callchain *new = append(out, event, old);
	int room = PERF_SAMPLE_MAX_SIZE - 1 - (event->header.size - (stack_dump__end(dump) - gap));
	struct unwind_chain chain;
	int err;

	/* PERF_CONTEXT_USER takes room too, and may come twice. */
	chain.max = min(sample->evsel->core.attr.sample_max_stack ?: UNWIND_MAX_FRAMES,
			room / (int)sizeof(u64) - 2);
	err = sample__unwind_callchain(sample, chain.max > 0 ? thread : NULL, &worker->opts, new,
				       &chain);

	end = append(append(&new->ips[new->nr], &old->ips[old->nr], gap),
		     stack_dump__end(dump), end);
	out->header.size = end - (void *)out;
	return err;
}

static int unwind(struct unwind_worker *worker, const struct queued_record *record,
		  union perf_event *event, union perf_event *out)
{
	struct thread *thread = NULL;
	struct perf_sample sample;
	int err = evsel__parse_sample(record->evsel, event, &sample);

	/* A task without a stack may be long past its exit, and would never be forgotten. */
	if (!err && (sample.user_stack.size || sample.cpumode == PERF_RECORD_MISC_USER))
		thread = machine__findnew_thread(worker->machine, sample.pid, sample.tid);
	if (!err)
		err = replace_dump(worker, event, &sample, thread, out);

	thread__put(thread);
	perf_sample__exit(&sample);
	return err;
}

static int deliver(struct unwind_worker *worker, union perf_event *event)
{
	const struct queued_record *record = (struct queued_record *)event - 1;
	union perf_event *out;

	chunk_queue__wait_for_room(&worker->output, MAX_OUTPUT_CHUNKS);
	out = chunk_queue__reserve(&worker->output, PERF_SAMPLE_MAX_SIZE);
	if (!out)
		return -ENOMEM;

	if (record->evsel) {
		int err = unwind(worker, record, event, out);

		if (err)
			return err;
	} else {
		unwind_worker__track(worker, event, record->time);
		memcpy(out, event, event->header.size);
	}
	chunk_queue__commit(&worker->output, out->header.size);
	return 0;
}

static int deliver_sorted(struct ordered_events *oe, struct ordered_event *event)
{
	return deliver(oe->data, event->event);
}

/* A ring buffer that was read early in the last round has now caught up with the others. */
static int end_round(struct unwind_worker *worker)
{
	int err = ordered_events__flush_time(&worker->sorted, worker->last_round_time);

	forget_exited(worker, worker->last_round_time);
	worker->last_round_time = worker->newest_time;
	worker->rounds_seen++;
	return err;
}

/* Releases the chunks whose records have all been delivered. */
static void release_input(struct unwind_worker *worker)
{
	u64 oldest = ordered_events__first_time(&worker->sorted) ?: UINT64_MAX;
	struct chunk *chunk, *next;

	list_for_each_entry_safe(chunk, next, &worker->held, node) {
		if (chunk->time < oldest)
			chunk_queue__release(&worker->input, chunk);
	}
}

static int process(struct unwind_worker *worker, struct chunk *chunk)
{
	int err = 0;

	list_add_tail(&chunk->node, &worker->held);
	for (char *pos = chunk->data; !err && pos < chunk->data + chunk->used;) {
		struct queued_record *record = (void *)pos;
		union perf_event *event = (void *)(record + 1);

		chunk->time = max(chunk->time, record->time);
		worker->newest_time = max(worker->newest_time, record->time);
		pos = (char *)event + event->header.size;

		if (event->header.type == PERF_RECORD_FINISHED_ROUND)
			err = end_round(worker);
		else if (record->time)
			err = ordered_events__queue(&worker->sorted, event, record->time, 0, NULL);
		else
			err = deliver(worker, event);
	}
	release_input(worker);

	chunk_queue__push(&worker->output);
	__atomic_store_n(&worker->nr_rounds, worker->rounds_seen, __ATOMIC_RELEASE);
	return err;
}

static void *run(void *arg)
{
	struct unwind_worker *worker = arg;
	struct chunk *chunk;
	int err = 0;

	/* Or neither thread could enter the mount namespace of a binary. */
	if (unshare(CLONE_FS))
		pr_debug("Binaries in other mount namespaces cannot be unwound: %m\n");

	while (!err && (chunk = chunk_queue__pop(&worker->input, /*wait=*/true)))
		err = process(worker, chunk);

	__atomic_store_n(&worker->err, err, __ATOMIC_RELAXED);
	return NULL;
}

static void free_state(struct unwind_worker *worker)
{
	struct exited_thread *exited, *next;

	list_for_each_entry_safe(exited, next, &worker->exits, node)
		exited_thread__delete(exited);
	ordered_events__free(&worker->sorted);
	list_splice(&worker->held, &worker->input.spare);
	chunk_queue__exit(&worker->input);
	chunk_queue__exit(&worker->output);
	machine__delete(worker->machine);
	perf_env__exit(&worker->env);
}

int unwind_worker__start(struct unwind_worker *worker, bool keep_regs)
{
	sigset_t blocked, old;
	int err;

	if (stat("/proc/self/ns/mnt", &worker->mount_ns))
		pr_debug("Mount namespaces cannot be told apart: %m\n");

	/* Of its own, as the session's machine serves the search for build IDs meanwhile. */
	worker->machine = malloc(sizeof(*worker->machine));
	if (!worker->machine || machine__init(worker->machine, "", HOST_KERNEL_ID)) {
		free(worker->machine);
		return -ENOMEM;
	}
	perf_env__init(&worker->env);
	worker->machine->env = &worker->env;
	worker->keep_regs = keep_regs;
	unwind__get_opts(&worker->opts, /*join_by_default=*/true);
	chunk_queue__init(&worker->input);
	chunk_queue__init(&worker->output);
	ordered_events__init(&worker->sorted, deliver_sorted, worker);
	INIT_LIST_HEAD(&worker->held);
	INIT_LIST_HEAD(&worker->exits);

	/* Signals have to interrupt the main thread's poll(). */
	sigfillset(&blocked);
	sigdelset(&blocked, SIGSEGV);
	pthread_sigmask(SIG_SETMASK, &blocked, &old);
	perf_set_multithreaded();
	err = pthread_create(&worker->thread, NULL, run, worker);
	pthread_sigmask(SIG_SETMASK, &old, NULL);

	if (err)
		free_state(worker);
	return -err;
}

void unwind_worker__stop(struct unwind_worker *worker)
{
	chunk_queue__close(&worker->input);
	chunk_queue__close(&worker->output);
	pthread_join(worker->thread, NULL);
	free_state(worker);
}
