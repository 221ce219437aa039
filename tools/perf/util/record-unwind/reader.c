// SPDX-License-Identifier: GPL-2.0
/* The main thread's side: from the ring buffers to the worker, and from there to the file. */
#include "record-unwind.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include <perf/mmap.h>

#include "util/callchain.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/machine.h"
#include "util/mmap.h"
#include "util/record.h"
#include "util/sample.h"
#include "util/unwind-sample.h"
#include "worker.h"

#define MIN_INPUT_CHUNKS	64
#define INPUT_CHUNKS_PER_RING	4
/* What is kept of a dump when the queue is half full, and when three quarters are. */
#define SHORT_DUMP		SZ_8K
#define SHORTEST_DUMP		256
/* With this much unread, and half of the ring buffer, the copying itself is too slow. */
#define LARGE_BACKLOG		SZ_4M
#define WRITE_DELAY_MS		50
#define BACKGROUND_PAUSE_US	1000

struct source {
	/* If its samples are unwound: the event with the attributes that the kernel got. */
	struct evsel	*with_dump;
	u64		dropped;
};

struct record_unwinder {
	struct evlist		*evlist;
	struct unwind_worker	worker;
	unsigned int		max_chunks;
	/* Rounds that have been queued, that are in the file, and the last with a record. */
	unsigned long		nr_rounds;
	unsigned long		nr_written;
	unsigned long		last_busy;
	/* While files are changed: the last round of the old one. */
	bool			held;
	unsigned long		last_round;
	pthread_t		background;
	bool			in_background;
	int			background_err;
	u64			lost;
	u64			shortened;
	u64			dropped;
	/* By the index of the evsel. */
	struct source		sources[];
};

static void free_unwinder(struct record_unwinder *ru)
{
	for (int i = 0; i < evlist__nr_entries(ru->evlist); i++)
		evsel__put(ru->sources[i].with_dump);
	free(ru);
}

struct record_unwinder *record_unwinder__new(struct evlist *evlist, const struct record_opts *opts)
{
	struct record_unwinder *ru;
	struct evsel *evsel;
	int err = 0;

	ru = zalloc(sizeof(*ru) + evlist__nr_entries(evlist) * sizeof(ru->sources[0]));
	if (!ru)
		return NULL;
	ru->evlist = evlist;
	ru->max_chunks = max(MIN_INPUT_CHUNKS,
			     INPUT_CHUNKS_PER_RING * evlist__core(evlist)->nr_mmaps);

	evlist__for_each_entry(evlist, evsel) {
		struct source *source = &ru->sources[evsel->core.idx];

		if (!evsel__in_unwind_mode(evsel))
			continue;

		source->with_dump = evsel__new(&evsel->core.attr);
		if (!source->with_dump)
			err = -ENOMEM;
		evsel__set_unwound(evsel, opts->sample_user_regs);
	}

	if (!err)
		err = unwind_worker__start(&ru->worker, opts->sample_user_regs);
	if (!err)
		return ru;

	free_unwinder(ru);
	errno = -err;
	return NULL;
}

void record_unwinder__delete(struct record_unwinder *ru)
{
	if (!ru)
		return;

	unwind_worker__stop(&ru->worker);
	free_unwinder(ru);
}

void record_unwinder__use_held_files(struct record_unwinder *ru, struct held_files *held)
{
	ru->worker.opts.held_files = held;
}

void record_unwinder__add_synthesized(struct record_unwinder *ru, union perf_event *event)
{
	/* Later ones start a new file, and repeat what the worker has followed. */
	if (ru && !ru->held && !ru->last_busy)
		unwind_worker__track(&ru->worker, event, 0);
}

static struct queued_record *reserve(struct record_unwinder *ru, size_t size, u64 time)
{
	struct queued_record *record;

	record = chunk_queue__reserve(&ru->worker.input, sizeof(*record) + size);
	if (record) {
		*record = (struct queued_record){ .time = time };
		chunk_queue__commit(&ru->worker.input, sizeof(*record) + size);
	}
	return record;
}

static int queue_record(struct record_unwinder *ru, const void *event, u64 time)
{
	size_t size = ((const struct perf_event_header *)event)->size;
	struct queued_record *record = reserve(ru, size, time);

	if (!record)
		return -ENOMEM;
	memcpy(record + 1, event, size);
	return 0;
}

/* Copies only the part of the dump that the kernel has filled, up to @max_dump bytes. */
static int queue_dump(struct record_unwinder *ru, const union perf_event *event,
		      const struct perf_sample *sample, u64 max_dump)
{
	size_t before = sample->user_stack.offset;
	const u64 *dump = (const void *)event + before;
	const void *rest = stack_dump__end(dump);
	size_t after = (const void *)event + event->header.size - rest;
	u64 valid = min(sample->user_stack.size, max_dump), padded = round_up(valid, sizeof(u64));
	size_t size = before + (valid ? 2 : 1) * sizeof(u64) + padded + after;
	struct queued_record *record = reserve(ru, size, sample->time == -1ULL ? 0 : sample->time);
	union perf_event *copy;
	u64 *to;

	if (!record)
		return -ENOMEM;
	record->evsel = sample->evsel;
	ru->shortened += valid < sample->user_stack.size;

	copy = memcpy(record + 1, event, before + sizeof(u64) + padded);
	copy->header.size = size;
	to = (void *)copy + before;
	*to++ = padded;
	to += padded / sizeof(u64);
	if (valid)
		*to++ = valid;
	memcpy(to, rest, after);
	return 0;
}

static int read_record(struct record_unwinder *ru, union perf_event *event, bool hurry)
{
	unsigned int used = chunk_queue__nr_in_use(&ru->worker.input), room = ru->max_chunks;
	struct evsel *evsel = evlist__event2evsel(ru->evlist, event) ?: evlist__first(ru->evlist);
	struct source *source = &ru->sources[evsel->core.idx];
	bool is_sample = event->header.type == PERF_RECORD_SAMPLE;
	struct perf_sample sample;
	u64 time = 0, max_dump = UINT64_MAX;
	int err;

	if (event->header.type == PERF_RECORD_LOST)
		ru->lost += event->lost.lost;

	/* The loss of an mmap record would spoil all later chains of its process. */
	if (used > (is_sample ? room : 2 * room)) {
		source->dropped++;
		ru->dropped++;
		return 0;
	}

	if (!is_sample || !source->with_dump) {
		if (evsel__parse_sample_timestamp(evsel, event, &time) || time == -1ULL)
			time = 0;
		return queue_record(ru, event, time);
	}

	if (used > room * 3 / 4)
		max_dump = SHORTEST_DUMP;
	else if (used > room / 2 || hurry)
		max_dump = SHORT_DUMP;

	err = evsel__parse_sample(source->with_dump, event, &sample);
	if (!err)
		err = queue_dump(ru, event, &sample, max_dump);
	perf_sample__exit(&sample);
	return err;
}

int record_unwinder__read(struct record_unwinder *ru, struct mmap *map)
{
	union perf_event *event;
	u64 end, large = max_t(u64, LARGE_BACKLOG, map->core.mask / 2);
	int nr = 0;

	if (perf_mmap__read_init(&map->core))
		return 0;

	/* What arrives meanwhile is for the next round, or one busy CPU would starve the rest. */
	end = map->core.end;
	while ((s64)(end - map->core.start) > 0 && (event = perf_mmap__read_event(&map->core))) {
		int err = read_record(ru, event, map->core.end - map->core.start > large);

		if (err) {
			errno = -err;
			pr_err("Failed to queue a record for unwinding: %m\n");
			return err;
		}
		perf_mmap__consume(&map->core);
		ru->last_busy = ru->nr_rounds + 1;
		nr++;
	}
	return nr;
}

int record_unwinder__end_round(struct record_unwinder *ru,
			       int (*write)(void *arg, void *buf, size_t size), void *arg)
{
	const struct perf_event_header round = {
		.type = PERF_RECORD_FINISHED_ROUND,
		.size = sizeof(round),
	};
	struct unwind_worker *worker = &ru->worker;
	unsigned long nr_done = __atomic_load_n(&worker->nr_rounds, __ATOMIC_ACQUIRE);
	int err = __atomic_load_n(&worker->err, __ATOMIC_RELAXED);
	bool was_empty = ru->last_busy <= ru->nr_rounds;
	struct chunk *chunk;

	if (!err && ru->nr_rounds < record_unwinder__mark(ru)) {
		err = queue_record(ru, &round, 0);
		ru->nr_rounds++;
		if (ru->held)
			chunk_queue__push(&worker->input);
	}
	if (err) {
		errno = -err;
		pr_err("Failed to unwind: %m\n");
		return err;
	}

	/* Only full chunks, unless the caller is about to sleep and the worker may be idle. */
	if (was_empty && chunk_queue__all_popped(&worker->input))
		chunk_queue__push(&worker->input);

	while (!err && (chunk = chunk_queue__pop(&worker->output, /*wait=*/false))) {
		err = write(arg, chunk->data, chunk->used);
		chunk_queue__release(&worker->output, chunk);
	}
	ru->nr_written = nr_done;
	return err;
}

u64 record_unwinder__mark(const struct record_unwinder *ru)
{
	if (ru && ru->held)
		return ru->last_round;

	/* Records are sorted when the round after theirs has ended. */
	return ru && ru->last_busy ? ru->last_busy + 1 : 0;
}

bool record_unwinder__has_written(const struct record_unwinder *ru, u64 mark)
{
	return !ru || ru->nr_written >= mark;
}

int record_unwinder__poll_timeout(const struct record_unwinder *ru)
{
	return record_unwinder__has_written(ru, record_unwinder__mark(ru)) ? -1 : WRITE_DELAY_MS;
}

void record_unwinder__hold(struct record_unwinder *ru)
{
	if (ru) {
		ru->last_round = record_unwinder__mark(ru);
		ru->held = true;
	}
}

static void *keep_reading(void *arg)
{
	struct record_unwinder *ru = arg;

	/* The main thread cannot call setns() while it shares this. */
	unshare(CLONE_FS);

	while (!ru->background_err && __atomic_load_n(&ru->in_background, __ATOMIC_RELAXED)) {
		for (int i = 0; i < evlist__core(ru->evlist)->nr_mmaps; i++) {
			struct mmap *map = &evlist__mmap(ru->evlist)[i];

			/* With the last reference, emptying it would unmap it. */
			if (refcount_read(&map->core.refcnt) > 1 &&
			    record_unwinder__read(ru, map) < 0)
				ru->background_err = -1;
		}
		usleep(BACKGROUND_PAUSE_US);
	}
	return NULL;
}

int record_unwinder__read_in_background(struct record_unwinder *ru)
{
	int err;

	if (!ru)
		return 0;

	ru->in_background = true;
	err = pthread_create(&ru->background, NULL, keep_reading, ru);
	if (err)
		ru->in_background = false;
	return -err;
}

int record_unwinder__snapshot(struct record_unwinder *ru,
			      int (*write)(void *arg, void *buf, size_t size), void *arg)
{
	return ru ? unwind_worker__snapshot(&ru->worker, evlist__id_hdr_size(ru->evlist), write,
					    arg) : 0;
}

int record_unwinder__resume(struct record_unwinder *ru)
{
	if (!ru)
		return 0;

	if (__atomic_exchange_n(&ru->in_background, false, __ATOMIC_RELAXED))
		pthread_join(ru->background, NULL);
	ru->held = false;
	return ru->background_err;
}

u64 record_unwinder__dropped(const struct record_unwinder *ru, const struct evsel *evsel)
{
	return ru ? ru->sources[evsel->core.idx].dropped : 0;
}

static void print_count(u64 nr, const char *what)
{
	if (nr)
		fprintf(stderr, "[ perf record: %" PRIu64 " %s ]\n", nr, what);
}

void record_unwinder__print_summary(const struct record_unwinder *ru, u64 lost)
{
	struct unwinder_counts counts;

	if (!ru)
		return;

	unwinder__get_counts(ru->worker.machine->unwinder, &counts);
	if (counts.total) {
		/* Rounded down, so that 100% means all. */
		u64 permille = 1000 * counts.stops[UNWIND_STOP__COMPLETE] / counts.total;

		fprintf(stderr, "[ perf record: %.1f%% of %" PRIu64 " call chains are whole",
			permille / 10.0, counts.total);
		if (counts.joined)
			fprintf(stderr, ", %" PRIu64 " joined to earlier ones", counts.joined);
		if (counts.continued)
			fprintf(stderr, ", %" PRIu64 " continued by frame pointers",
				counts.continued);
		fprintf(stderr, " ]\n");
	}
	for (enum unwind_stop stop = UNWIND_STOP__COMPLETE + 1; stop < UNWIND_STOP__MAX; stop++) {
		if (counts.stops[stop])
			fprintf(stderr, "[ perf record: %" PRIu64 " cut (%.1f%%): %s ]\n",
				counts.stops[stop], 100.0 * counts.stops[stop] / counts.total,
				unwind_stop__name(stop));
	}

	print_count(ru->shortened, "stack dumps shortened: unwinding fell behind");
	print_count(ru->dropped, "samples lost: unwinding fell behind. Lower the rate");
	/* The last losses get no record, and older kernels have no counter. */
	print_count(max(lost, ru->lost),
		    "samples lost: ring buffer full. Raise -m, or lower the rate or the dump size");
}
