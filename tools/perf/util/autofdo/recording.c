// SPDX-License-Identifier: GPL-2.0
/* Reads one recording, and hands each sample to the counter while its maps are in place. */
#include "recording.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/sizes.h>

#include "branch.h"
#include "console.h"
#include "data-convert.h"
#include "debug.h"
#include "event.h"
#include "evlist.h"
#include "evsel.h"
#include "header.h"
#include "maps.h"
#include "session.h"
#include "thread.h"
#include "time-utils.h"
#include "tool.h"
#include "truncated.h"

/*
 * Without FINISHED_ROUND records, all of a recording would be queued to be
 * sorted. This much holds 800,000 records of a file.
 */
#define MAX_QUEUE_WITHOUT_ROUNDS SZ_32M

/* Damaged FORK records can form a loop. Real processes nest far less. */
#define MAX_FORK_DEPTH 64

#define NEVER ULLONG_MAX

/* Enough that reading the clock costs nothing. */
#define SAMPLES_PER_PROGRESS 1024

/* The bits of branch_sample_type that select some kind of branch. */
#define BRANCH_FILTERS (PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN | \
			PERF_SAMPLE_BRANCH_IND_CALL | PERF_SAMPLE_BRANCH_IND_JUMP | \
			PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_CALL | \
			PERF_SAMPLE_BRANCH_ABORT_TX)

/* Only the events of the last of these kinds that a recording has are used. */
enum event_kind {
	EVENT_USELESS,
	EVENT_OTHER_IPS,
	EVENT_TIME_IPS,
	EVENT_CALL_STACKS,
	EVENT_SOME_BRANCHES,
	EVENT_ALL_BRANCHES,
};

struct recording {
	struct perf_tool tool;
	struct perf_data data;
	struct perf_session *session;
	struct autofdo_counter counter;
	enum event_kind kind;
	u64 fates[AUTOFDO_NR_FATES];
	u64 nr_samples;

	struct perf_time_interval *times;
	int nr_times;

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

	/* Why a sample could not be counted, which is no fault of the file. */
	int error;
};

static struct recording *to_recording(const struct perf_tool *tool)
{
	return container_of(tool, struct recording, tool);
}

static enum event_kind event_kind(struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->core.attr;
	u64 config = attr->config & PERF_HW_EVENT_MASK;

	if (evsel__is_dummy_event(evsel))
		return EVENT_USELESS;

	if (evsel__has_br_stack(evsel)) {
		if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
			return EVENT_CALL_STACKS;
		/* What 'perf inject' makes of a hardware trace has no filter bit at all. */
		if (!(attr->branch_sample_type & PERF_SAMPLE_BRANCH_ANY) &&
		    (attr->branch_sample_type & BRANCH_FILTERS))
			return EVENT_SOME_BRANCHES;
		return EVENT_ALL_BRANCHES;
	}

	if (!(attr->sample_type & PERF_SAMPLE_IP) || attr->type == PERF_TYPE_TRACEPOINT ||
	    attr->type == PERF_TYPE_BREAKPOINT)
		return EVENT_USELESS;
	if (evsel__is_clock(evsel) ||
	    (attr->type == PERF_TYPE_HARDWARE &&
	     (config == PERF_COUNT_HW_CPU_CYCLES || config == PERF_COUNT_HW_INSTRUCTIONS)))
		return EVENT_TIME_IPS;
	return EVENT_OTHER_IPS;
}

static void choose_events(struct recording *rec)
{
	struct evsel *evsel;

	evlist__for_each_entry(rec->session->evlist, evsel)
		rec->kind = max(rec->kind, event_kind(evsel));
}

static bool has_bad_filter(const struct recording *rec)
{
	return rec->kind == EVENT_CALL_STACKS || rec->kind == EVENT_SOME_BRANCHES;
}

static bool is_timed(const struct recording *rec, const struct perf_sample *sample)
{
	return rec->tool.ordered_events && sample->time && sample->time != ~0ULL;
}

/* Has every record from before this one's time been seen? */
static bool is_in_order(const struct recording *rec, const struct perf_sample *sample)
{
	if (!is_timed(rec, sample))
		return false;
	/* Otherwise it is delivered because the queue is full. */
	return rec->has_rounds || rec->session->ordered_events.next_flush == ULLONG_MAX;
}

static int keep_early_sample(struct recording *rec, const struct autofdo_sample *sample,
			     const struct branch_entry *branches)
{
	size_t nr = sample->nr_branches;

	if (!rec->early)
		rec->early = tmpfile();
	if (!rec->early || fwrite(sample, sizeof(*sample), 1, rec->early) != 1 ||
	    (nr && fwrite(branches, sizeof(*branches), nr, rec->early) != nr)) {
		pr_err("Cannot write a temporary file: %m\n");
		return -EIO;
	}
	rec->nr_early++;
	return 0;
}

/* Makes @sample one of its process's parent. Returns false if there is none. */
static bool move_to_parent(struct machine *machine, struct autofdo_sample *sample)
{
	struct thread *child = machine__find_thread(machine, sample->pid, sample->pid);
	struct thread *parent = NULL;
	bool found;

	if (child && thread__ppid(child) > 0)
		parent = machine__find_thread(machine, -1, thread__ppid(child));
	found = parent && thread__pid(parent) != sample->pid;
	if (found) {
		sample->pid = thread__pid(parent);
		sample->tid = thread__tid(parent);
	}
	thread__put(parent);
	thread__put(child);
	return found;
}

static int count_early_sample(struct recording *rec, struct autofdo_sample *sample,
			      const struct branch_entry *branches)
{
	int fate, depth = 0;

	/* Without timestamps, a FORK record may precede the MMAP that it should inherit. */
	do {
		fate = autofdo_counter__add(&rec->counter, sample, branches);
	} while (fate == AUTOFDO_UNMAPPED && rec->early_untimed && depth++ < MAX_FORK_DEPTH &&
		 move_to_parent(&rec->session->machines.host, sample));
	return fate;
}

static int count_early_samples(struct recording *rec)
{
	struct branch_entry *branches;
	struct autofdo_sample sample;
	int fate = 0;

	if (!rec->early)
		return 0;
	branches = malloc(PERF_SAMPLE_MAX_SIZE);
	if (!branches)
		return -ENOMEM;

	rewind(rec->early);
	for (; rec->nr_early && fate >= 0; rec->nr_early--) {
		if (fread(&sample, sizeof(sample), 1, rec->early) != 1 ||
		    fread(branches, sizeof(*branches), sample.nr_branches, rec->early) !=
		    sample.nr_branches) {
			pr_err("Cannot read back a temporary file. Is its file system full?\n");
			fate = -EIO;
		} else {
			fate = count_early_sample(rec, &sample, branches);
		}
		if (fate >= 0)
			rec->fates[fate]++;
	}
	free(branches);
	return min(fate, 0);
}

static void show_progress(struct recording *rec, const struct perf_sample *sample)
{
	u64 size = rec->data.file.size;

	if (size && !perf_data__is_dir(&rec->data)) {
		autofdo_console__progress("Reading %s: %" PRIu64 "%%", rec->data.path,
					  sample->file_offset * 100 / size);
	} else {
		autofdo_console__progress("Reading: %" PRIu64 " samples", rec->nr_samples);
	}
}

/* A sample counts once whatever its period, which throttling and -F keep changing. */
static int process_sample(const struct perf_tool *tool, union perf_event *event,
			  struct perf_sample *sample, struct machine *machine __maybe_unused)
{
	struct autofdo_sample brief = { .ip = sample->ip, .pid = sample->pid, .tid = sample->tid };
	const struct branch_entry *branches = perf_sample__branch_entries(sample);
	struct recording *rec = to_recording(tool);
	int fate;

	if (rec->nr_samples++ % SAMPLES_PER_PROGRESS == 0)
		show_progress(rec, sample);
	/* Raw data before the branches has lost its padding. */
	if (branches && ((const void *)branches - (void *)event) % sizeof(u64))
		return -EFAULT;
	if (branches)
		brief.nr_branches = sample->branch_stack->nr;

	if (!rec->kind || has_bad_filter(rec) || event_kind(sample->evsel) != rec->kind)
		fate = AUTOFDO_OTHER_EVENT;
	else if (perf_time__ranges_skip_sample(rec->times, rec->nr_times, sample->time))
		fate = AUTOFDO_OTHER_TIME;
	else if (sample->cpumode == PERF_RECORD_MISC_GUEST_KERNEL ||
		 sample->cpumode == PERF_RECORD_MISC_GUEST_USER)
		fate = AUTOFDO_OTHER_BINARY;
	else if (branches && brief.nr_branches < 2)
		fate = AUTOFDO_NO_RANGE;
	else
		fate = autofdo_counter__add(&rec->counter, &brief, branches);

	if (fate < 0) {
		rec->error = fate;
	} else if (fate != AUTOFDO_UNMAPPED) {
		rec->fates[fate]++;
	} else if (is_in_order(rec, sample) && sample->time < rec->keep_from) {
		rec->fates[fate]++;
		rec->last_unmapped = max(rec->last_unmapped, sample->time);
	} else {
		rec->early_untimed |= !is_timed(rec, sample);
		rec->error = keep_early_sample(rec, &brief, branches);
	}
	return rec->error;
}

static bool any_map(struct map *map __maybe_unused, void *arg __maybe_unused)
{
	return true;
}

/* The machine keeps the old program's maps until new ones replace them. */
static void forget_maps(struct machine *machine, pid_t pid, pid_t tid)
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
	struct recording *rec = to_recording(tool);
	bool in_order = is_in_order(rec, sample);

	autofdo_counter__flush(&rec->counter);

	if ((event->header.type == PERF_RECORD_MMAP || event->header.type == PERF_RECORD_MMAP2) &&
	    sample->time < rec->last_unmapped)
		rec->late_mmap = min(rec->late_mmap, sample->time);
	/* What perf synthesizes has no timestamp either, but is in order. */
	if (event->header.type == PERF_RECORD_FORK && !is_timed(rec, sample) &&
	    !(event->header.misc & PERF_RECORD_MISC_FORK_EXEC) &&
	    take_late_fork(machine, &event->fork))
		return 0;

	/* Out of order, the process may have samples yet to come. */
	if (event->header.type == PERF_RECORD_EXIT && (!in_order || rec->early))
		return 0;
	if (event->header.type == PERF_RECORD_COMM && in_order &&
	    (event->header.misc & PERF_RECORD_MISC_COMM_EXEC))
		forget_maps(machine, event->comm.pid, event->comm.tid);

	return machine__process_event(machine, event, sample);
}

static int ignore_event(const struct perf_tool *tool __maybe_unused,
			union perf_event *event __maybe_unused,
			struct perf_sample *sample __maybe_unused,
			struct machine *machine __maybe_unused)
{
	return 0;
}

static int process_round(const struct perf_tool *tool, union perf_event *event,
			 struct ordered_events *queue)
{
	to_recording(tool)->has_rounds = true;
	ordered_events__set_alloc_size(queue, ~0ULL);
	return perf_event__process_finished_round(tool, event, queue);
}

/* A pipe describes its events as it goes. */
static int process_attr(const struct perf_tool *tool, union perf_event *event,
			struct evlist **evlist)
{
	struct recording *rec = to_recording(tool);
	int err = perf_event__process_attr(tool, event, evlist);

	if (err || !evlist__nr_entries(*evlist))
		return err;

	if (!evlist__sample_id_all(*evlist))
		rec->tool.ordered_events = false;
	/* Once counting has begun, it goes on in the same unit. */
	if (!rec->counter.nr_samples)
		rec->kind = max(rec->kind, event_kind(evlist__last(*evlist)));
	return 0;
}

static void init_tool(struct perf_tool *tool)
{
	perf_tool__init(tool, /*ordered_events=*/true);
	tool->ordering_requires_timestamps = true;
	tool->dont_split_sample_group = true;
	tool->merge_deferred_callchains = false;

	tool->sample		= process_sample;
	tool->mmap		= process_side_band;
	tool->mmap2		= process_side_band;
	tool->comm		= process_side_band;
	tool->fork		= process_side_band;
	tool->exit		= process_side_band;
	tool->ksymbol		= ignore_event;
	tool->bpf		= ignore_event;
	tool->text_poke		= ignore_event;
	tool->finished_round	= process_round;
	tool->attr		= process_attr;
	tool->build_id		= perf_event__process_build_id;
	tool->feature		= perf_event__process_feature;
	tool->id_index		= perf_event__process_id_index;
#ifdef HAVE_LIBTRACEEVENT
	tool->tracing_data	= perf_event__process_tracing_data;
#endif
}

static int check_events(const struct recording *rec)
{
	const char *input = rec->data.path;

	if (has_bad_filter(rec)) {
		pr_err("The branch filter of '%s' yields no ranges: %s. Record with -b or '-j any'.\n",
		       input, rec->kind == EVENT_CALL_STACKS ? "it is in call-stack mode" :
		       "it keeps only some kinds of branch, such as calls");
		return -EINVAL;
	}
	if (!rec->nr_samples && perf_header__has_feat(&rec->session->header, HEADER_AUXTRACE)) {
		pr_err("'%s' is a hardware trace. Make samples of it with 'perf inject --itrace=i100000il --strip'.\n",
		       input);
		return -EINVAL;
	}
	return 0;
}

static int process_events(struct recording *rec, const char *time_str)
{
	struct perf_session *session = rec->session;
	int err, nr_allocated;

	if (time_str &&
	    perf_time__parse_for_ranges(time_str, session, &rec->times, &nr_allocated,
					&rec->nr_times) < 0)
		return -EINVAL;

	choose_events(rec);
	if (has_bad_filter(rec))
		return check_events(rec);

	ordered_events__set_alloc_size(&session->ordered_events, MAX_QUEUE_WITHOUT_ROUNDS);
	autofdo_console__limit();
	err = perf_session__process_events(session);
	autofdo_console__unlimit();
	autofdo_console__clear_progress();

	if (rec->error)
		return rec->error;
	if (session->truncated) {
		pr_err("'%s' is truncated: it ends inside a record.\n", rec->data.path);
		return -EINVAL;
	}
	if (err) {
		pr_err("'%s' is damaged: not all of its records can be read.\n", rec->data.path);
		return -EINVAL;
	}
	return check_events(rec) ?: count_early_samples(rec);
}

static int add_to_sum(struct recording *rec, struct autofdo_samples *samples)
{
	u64 used = samples->tally.nr_samples;
	int err = autofdo_matcher__choose(&rec->counter.matcher, rec->data.path, &samples->tally);

	if (err && err != -ENOENT)
		return err;
	samples->nr_mapped += !err;

	/* The rest went to candidates that were not chosen. */
	used = min(samples->tally.nr_samples - used, rec->fates[AUTOFDO_USED]);
	rec->fates[AUTOFDO_OTHER_BINARY] += rec->fates[AUTOFDO_USED] - used;
	rec->fates[AUTOFDO_USED] = used;
	for (int fate = 0; fate < AUTOFDO_NR_FATES; fate++)
		samples->fates[fate] += rec->fates[fate];

	if (used && rec->kind == EVENT_ALL_BRANCHES)
		samples->with_branches = rec->data.path;
	else if (used)
		samples->with_ips = rec->data.path;
	return 0;
}

static bool can_read_again(const char *input)
{
	struct stat st;

	return strcmp(input, "-") && !stat(input, &st) &&
	       (S_ISREG(st.st_mode) || S_ISDIR(st.st_mode));
}

/* Returns -EAGAIN, having added nothing, if it has to be called again with a new *@keep_from. */
static int read_once(struct autofdo_samples *samples, const char *input,
		     const struct autofdo_binary *binary,
		     const struct perf_data_convert_opts *opts, u64 *keep_from)
{
	struct recording rec = {
		.data = { .path = input, .mode = PERF_DATA_MODE_READ, .force = opts->force },
		.late_mmap = NEVER,
		.keep_from = *keep_from,
	};
	int err;

	init_tool(&rec.tool);
	autofdo_console__limit();
	rec.session = perf_session__new(&rec.data, &rec.tool);
	autofdo_console__unlimit();
	if (IS_ERR(rec.session)) {
		pr_err("Cannot read the recording '%s'.\n", input);
		return -EINVAL;
	}

	autofdo_matcher__init(&rec.counter.matcher, binary, &rec.session->machines.host);
	err = process_events(&rec, opts->time_str);
	if (!err && rec.late_mmap < *keep_from) {
		*keep_from = rec.late_mmap;
		if (rec.keep_from == NEVER && can_read_again(input))
			err = -EAGAIN;
		else
			pr_warning("Warning: some MMAP records of '%s' came too late for their samples. Convert from a file.\n",
				   input);
	}
	if (!err)
		err = add_to_sum(&rec, samples);

	if (rec.early)
		fclose(rec.early);
	free(rec.times);
	autofdo_counter__flush(&rec.counter);
	autofdo_matcher__exit(&rec.counter.matcher);
	perf_session__delete(rec.session);
	return err;
}

int autofdo_samples__read(struct autofdo_samples *samples, const char *input,
			  const struct autofdo_binary *binary,
			  const struct perf_data_convert_opts *opts)
{
	const char *missing = autofdo__find_truncation(input);
	u64 keep_from = NEVER;
	int err;

	if (missing) {
		pr_err("'%s' is truncated: %s.\n", input, missing);
		return -EINVAL;
	}

	err = read_once(samples, input, binary, opts, &keep_from);
	return err == -EAGAIN ? read_once(samples, input, binary, opts, &keep_from) : err;
}
