// SPDX-License-Identifier: GPL-2.0
/* Reads a recording, and hands over each sample while the maps of its time are in place. */
#include "internal.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/sizes.h>

#include "debug.h"
#include "event.h"
#include "evlist.h"
#include "maps.h"
#include "memswap.h"
#include "session.h"
#include "thread.h"
#include "time-utils.h"

/* Without FINISHED_ROUND, a whole file would be queued. This holds 800,000 records of one. */
#define MAX_QUEUE_WITHOUT_ROUNDS SZ_32M
/* Damaged FORK records can form a loop. Real processes nest far less. */
#define MAX_FORK_DEPTH 64
/* Enough that reading the clock costs nothing. */
#define SAMPLES_PER_PROGRESS 1024
#define NEVER ULLONG_MAX

struct reader {
	struct export_recording rec;
	struct perf_data data;
	const struct export_ops *ops;
	void *arg;
	struct export_warnings *warnings;
	struct perf_time_interval *times;
	int nr_times;
	/* Why a sample could not be taken, which is no fault of the file. */
	int error;
	bool has_rounds;

	/* Samples that may have come ahead of their MMAP record. */
	FILE *early;
	u64 nr_early;
	bool early_untimed;

	/*
	 * An MMAP record can come too late to be sorted, as with --tail-synthesize.
	 * That is too rare to set every unmapped sample aside for. If one is older
	 * than the last that was dropped, the file is read again, keeping those
	 * from its time on.
	 */
	u64 last_unmapped, late_mmap, keep_from;
};

static struct reader *to_reader(const struct perf_tool *tool)
{
	return container_of(tool, struct reader, rec.tool);
}

static bool is_timed(const struct reader *r, const struct perf_sample *sample)
{
	return r->rec.tool.ordered_events && sample->time && sample->time != ~0ULL;
}

/* Has every record from before this one's time been seen? If not, the queue was full. */
static bool is_in_order(const struct reader *r, const struct perf_sample *sample)
{
	return is_timed(r, sample) &&
	       (r->has_rounds || r->rec.session->ordered_events.next_flush == ULLONG_MAX);
}

static int set_aside(struct reader *r, union perf_event *event, struct perf_sample *sample)
{
	/* Parsing has swapped the raw data in place, and will do that again. */
	if (sample->raw_data && r->rec.session->header.needs_swap)
		mem_bswap_64(sample->raw_data - sizeof(u32), sample->raw_size);

	r->nr_early++;
	r->early_untimed |= !is_timed(r, sample);
	r->early = r->early ?: tmpfile();
	return r->early && fwrite(event, event->header.size, 1, r->early) == 1 ? 0 : -EIO;
}

/* Makes @sample one of its process's parent. Returns false if there is none. */
static bool move_to_parent(struct machine *machine, struct perf_sample *sample)
{
	struct thread *child = machine__find_thread(machine, sample->pid, sample->pid);
	struct thread *parent = NULL;
	bool found;

	if (child && thread__ppid(child) > 0)
		parent = machine__find_thread(machine, -1, thread__ppid(child));
	found = parent && thread__pid(parent) != (pid_t)sample->pid;
	if (found) {
		sample->pid = thread__pid(parent);
		sample->tid = thread__tid(parent);
	}
	thread__put(parent);
	thread__put(child);
	return found;
}

static int retry_sample(struct reader *r, union perf_event *event)
{
	struct perf_sample sample;
	int ret;

	if (fread(event, sizeof(event->header), 1, r->early) != 1 ||
	    fread(&event->header + 1, event->header.size - sizeof(event->header), 1, r->early) != 1)
		return -EIO;

	ret = evlist__parse_sample(r->rec.session->evlist, event, &sample) ?:
	      r->ops->sample(&sample, r->arg);
	/* Without timestamps, a FORK record may precede the MMAP that it should inherit. */
	for (int i = 0; ret == EXPORT_UNMAPPED && r->early_untimed && i < MAX_FORK_DEPTH &&
	     move_to_parent(&r->rec.session->machines.host, &sample); i++)
		ret = r->ops->sample(&sample, r->arg);
	perf_sample__exit(&sample);
	r->rec.nr_unmapped += ret == EXPORT_UNMAPPED;
	return min(ret, 0);
}

static int retry_samples(struct reader *r)
{
	union perf_event *event = malloc(PERF_SAMPLE_MAX_SIZE);
	int err = event ? 0 : -ENOMEM;

	rewind(r->early);
	while (!err && r->nr_early--)
		err = retry_sample(r, event);
	free(event);
	return err;
}

static void show_progress(struct reader *r, const struct perf_sample *sample)
{
	u64 size = perf_data__is_dir(&r->data) ? 0 : r->data.file.size;

	if (size)
		export__progress("Reading %s: %" PRIu64 "%%", r->rec.path,
				 sample->file_offset * 100 / size);
	else
		export__progress("Reading: %" PRIu64 " samples", r->rec.nr_samples);
}

static int process_sample(const struct perf_tool *tool, union perf_event *event,
			  struct perf_sample *sample, struct machine *machine __maybe_unused)
{
	struct reader *r = to_reader(tool);
	int ret = 0;

	if (r->rec.nr_samples++ % SAMPLES_PER_PROGRESS == 0)
		show_progress(r, sample);
	/* Raw data before the branches has lost its padding. */
	if (sample->branch_stack && ((void *)sample->branch_stack - (void *)event) % sizeof(u64))
		return -EFAULT;

	if (!r->ops->wants(sample->evsel, r->arg))
		r->rec.nr_other_event++;
	else if (perf_time__ranges_skip_sample(r->times, r->nr_times, sample->time))
		r->rec.nr_other_time++;
	else
		ret = r->ops->sample(sample, r->arg);

	if (ret != EXPORT_UNMAPPED) {
		r->error = ret;
	} else if (is_in_order(r, sample) && sample->time < r->keep_from) {
		r->rec.nr_unmapped++;
		r->last_unmapped = max(r->last_unmapped, sample->time);
	} else {
		r->error = set_aside(r, event, sample);
	}
	return r->error;
}

static bool any_map(struct map *map __maybe_unused, void *arg __maybe_unused)
{
	return true;
}

/* The machine keeps the old program's maps until new ones replace them. */
static void remove_maps(struct machine *machine, pid_t pid, pid_t tid)
{
	struct thread *thread = machine__find_thread(machine, pid, tid);

	if (thread && thread__maps(thread))
		maps__remove_maps(thread__maps(thread), any_map, NULL);
	thread__put(thread);
}

/*
 * Without timestamps, a FORK record may follow the child's own MMAP records, and
 * would replace them with the parent's. If so, only note the parent.
 */
static bool take_late_fork(struct machine *machine, const struct perf_record_fork *fork)
{
	struct thread *child = machine__find_thread(machine, fork->pid, fork->tid);
	/* One that has a parent is an earlier process with the same ID. */
	bool late = child && thread__ppid(child) == -1 && thread__maps(child) &&
		    !maps__empty(thread__maps(child));

	if (late)
		thread__set_ppid(child, fork->ptid);
	thread__put(child);
	return late;
}

static int process_side_band(const struct perf_tool *tool, union perf_event *event,
			     struct perf_sample *sample, struct machine *machine)
{
	struct reader *r = to_reader(tool);
	u32 type = event->header.type;

	r->rec.generation++;

	if (type == PERF_RECORD_COMM && (event->header.misc & PERF_RECORD_MISC_COMM_EXEC) &&
	    is_in_order(r, sample))
		remove_maps(machine, event->comm.pid, event->comm.tid);
	/* Out of order, the process may have samples yet to come. */
	if (type == PERF_RECORD_EXIT && (!is_in_order(r, sample) || r->early))
		return 0;
	/* What perf synthesizes has no timestamp either, but is in order. */
	if (type == PERF_RECORD_FORK && !(event->header.misc & PERF_RECORD_MISC_FORK_EXEC) &&
	    !is_timed(r, sample) && take_late_fork(machine, &event->fork))
		return 0;
	if ((type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2) &&
	    sample->time < r->last_unmapped)
		r->late_mmap = min(r->late_mmap, sample->time);

	return machine__process_event(machine, event, sample);
}

static int process_round(const struct perf_tool *tool, union perf_event *event,
			 struct ordered_events *queue)
{
	to_reader(tool)->has_rounds = true;
	ordered_events__set_alloc_size(queue, ~0ULL);
	return perf_event__process_finished_round(tool, event, queue);
}

/* The session makes this check for a file, but a pipe describes its events as it goes. */
static int process_attr(const struct perf_tool *tool, union perf_event *event,
			struct evlist **evlist)
{
	int err = perf_event__process_attr(tool, event, evlist);

	if (!err && evlist__nr_entries(*evlist) && !evlist__sample_id_all(*evlist))
		to_reader(tool)->rec.tool.ordered_events = false;
	return err;
}

static void init_tool(struct perf_tool *tool)
{
	perf_tool__init(tool, /*ordered_events=*/true);
	tool->ordering_requires_timestamps = true;
	tool->dont_split_sample_group = true;

	tool->sample		= process_sample;
	tool->mmap		= process_side_band;
	tool->mmap2		= process_side_band;
	tool->comm		= process_side_band;
	tool->fork		= process_side_band;
	tool->exit		= process_side_band;
	tool->finished_round	= process_round;
	tool->attr		= process_attr;
	tool->build_id		= perf_event__process_build_id;
	tool->feature		= perf_event__process_feature;
	tool->id_index		= perf_event__process_id_index;
#ifdef HAVE_LIBTRACEEVENT
	tool->tracing_data	= perf_event__process_tracing_data;
#endif
}

/* What is left of a recording suits a report, but its profile would look like any other. */
static bool is_truncated(const struct reader *r)
{
	if (r->rec.may_be_truncated)
		return false;
	if (r->rec.session->truncated)
		pr_err("'%s' is truncated, and a profile needs all of it.\n", r->rec.path);
	return r->rec.session->truncated;
}

/* ^C is how 'perf record -o - | perf data convert' is ended. The second one ends this side. */
static void await_writer(int sig, siginfo_t *info, void *context __maybe_unused)
{
	if (info->si_code != SI_KERNEL)
		raise(sig);
}

static int process_until_eof(struct perf_session *session)
{
	struct sigaction old, action = {
		.sa_sigaction = await_writer,
		.sa_flags = SA_SIGINFO | SA_RESTART | SA_RESETHAND,
	};
	struct stat st;
	int err;

	sigaction(SIGINT, NULL, &old);
	if (old.sa_handler == SIG_DFL && !fstat(perf_data__fd(session->data), &st) &&
	    S_ISFIFO(st.st_mode))
		sigaction(SIGINT, &action, NULL);
	err = perf_session__process_events(session);
	sigaction(SIGINT, &old, NULL);
	return err;
}

static int process_events(struct reader *r, const char *time_str)
{
	struct perf_session *session = r->rec.session;
	int err, nr_allocated;

	if (is_truncated(r))
		return -EINVAL;

	if (time_str &&
	    perf_time__parse_for_ranges(time_str, session, &r->times, &nr_allocated,
					&r->nr_times) < 0)
		return -EINVAL;

	ordered_events__set_alloc_size(&session->ordered_events, MAX_QUEUE_WITHOUT_ROUNDS);
	export_warnings__hold(r->warnings);
	err = process_until_eof(session);
	export_warnings__release(r->warnings);

	if (!err && !r->error && r->early)
		r->error = retry_samples(r);
	if (r->error == -EIO)
		pr_err("Cannot write a temporary file. Is its file system full?\n");
	if (r->error)
		return r->error;
	if (is_truncated(r))
		return -EINVAL;
	if (err)
		pr_err("'%s' is damaged: not all of its records can be read.\n", r->rec.path);
	return err ? -EINVAL : 0;
}

/* Returns -EAGAIN if the recording has to be read once more, from @r->late_mmap on. */
static int check_late_mmap(const struct reader *r)
{
	struct stat st;

	if (r->late_mmap >= r->keep_from)
		return 0;
	if (r->keep_from == NEVER && strcmp(r->rec.path, "-") && !stat(r->rec.path, &st) &&
	    (S_ISREG(st.st_mode) || S_ISDIR(st.st_mode)))
		return -EAGAIN;

	pr_warning("Warning: some MMAP records of '%s' came too late for their samples. Convert from a file.\n",
		   r->rec.path);
	return 0;
}

/* @r is a copy, which has only the path and what is the same for each pass. */
static int read_recording(struct reader r, const struct export_opts *opts, u64 *late_mmap)
{
	struct stat st;
	int err;

	if (!stat(r.rec.path, &st) && S_ISREG(st.st_mode) && !st.st_size) {
		pr_err("'%s' is truncated: it is empty.\n", r.rec.path);
		return -EINVAL;
	}

	r.data.path = r.rec.path;
	r.data.mode = PERF_DATA_MODE_READ;
	r.data.force = opts->force;
	r.keep_from = *late_mmap;
	r.late_mmap = NEVER;
	init_tool(&r.rec.tool);
	export_warnings__hold(r.warnings);
	r.rec.session = perf_session__new(&r.data, &r.rec.tool);
	export_warnings__release(r.warnings);
	if (IS_ERR(r.rec.session)) {
		pr_err("Cannot read the recording '%s'.\n", r.rec.path);
		return -EINVAL;
	}

	r.ops->start(&r.rec, r.arg);
	err = process_events(&r, opts->time_str) ?: check_late_mmap(&r);
	err = r.ops->finish(err, r.arg);
	*late_mmap = r.late_mmap;

	if (r.early)
		fclose(r.early);
	free(r.times);
	perf_session__delete(r.rec.session);
	return err;
}

int export__read(const struct export_opts *opts, const struct export_ops *ops, void *arg)
{
	struct export_warnings warnings = {};
	struct reader r = { .ops = ops, .arg = arg, .warnings = &warnings };
	int err = 0;

	for (size_t i = 0; !err && i < opts->nr_inputs; i++) {
		u64 late_mmap = NEVER;

		r.rec.path = opts->inputs[i];
		err = read_recording(r, opts, &late_mmap);
		if (err == -EAGAIN)
			err = read_recording(r, opts, &late_mmap);
	}
	export_warnings__count_hidden(&warnings);
	return err;
}
