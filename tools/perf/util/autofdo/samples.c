// SPDX-License-Identifier: GPL-2.0
/* Chooses the events of a recording that make a profile, and sums their samples. */
#include "samples.h"

#include <errno.h>
#include <linux/kernel.h>

#include "binary.h"
#include "debug.h"
#include "evlist.h"
#include "session.h"
#include "thread.h"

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

struct sampling {
	struct autofdo_samples *sum;
	const struct autofdo_binary *binaries;
	size_t nr_binaries;
	/* The rest is about the recording at hand. */
	struct export_recording *recording;
	struct autofdo_counter counter;
	enum event_kind kind;
	u64 nr_taken, nr_used, nr_no_range;
};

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

/* A pipe describes its events as it goes. Once counting has begun, it goes on in one unit. */
static enum event_kind chosen_kind(struct sampling *s)
{
	struct evlist *evlist = s->recording->session->evlist;
	struct evsel *evsel;

	if (evlist && !s->counter.nr_samples) {
		evlist__for_each_entry(evlist, evsel)
			s->kind = max(s->kind, event_kind(evsel));
	}
	return s->kind;
}

static bool wants(struct evsel *evsel, void *arg)
{
	enum event_kind kind = chosen_kind(arg);

	return kind != EVENT_USELESS && kind != EVENT_CALL_STACKS && kind != EVENT_SOME_BRANCHES &&
	       kind == event_kind(evsel);
}

/* A sample counts once whatever its period, which throttling and -F keep changing. */
static int take_sample(struct perf_sample *sample, void *arg)
{
	struct sampling *s = arg;
	int fate = AUTOFDO_OTHER_BINARY;

	if (sample->cpumode != PERF_RECORD_MISC_GUEST_KERNEL &&
	    sample->cpumode != PERF_RECORD_MISC_GUEST_USER)
		fate = autofdo_counter__add(&s->counter, sample, s->recording->generation);

	if (fate == AUTOFDO_UNMAPPED)
		return EXPORT_UNMAPPED;
	s->nr_used += fate == AUTOFDO_USED;
	s->nr_no_range += fate == AUTOFDO_NO_RANGE;
	s->nr_taken++;
	s->sum->of_time |= !evsel__match(sample->evsel, HARDWARE, HW_INSTRUCTIONS);
	return min(fate, 0);
}

static int ignore_event(const struct perf_tool *tool __maybe_unused,
			union perf_event *event __maybe_unused,
			struct perf_sample *sample __maybe_unused,
			struct machine *machine __maybe_unused)
{
	return 0;
}

static void start(struct export_recording *recording, void *arg)
{
	struct sampling *s = arg;

	*s = (struct sampling){ s->sum, s->binaries, s->nr_binaries, .recording = recording };
	s->counter.matcher.binaries = s->binaries;
	s->counter.matcher.nr_binaries = s->nr_binaries;
	s->counter.matcher.machine = &recording->session->machines.host;
	INIT_LIST_HEAD(&s->counter.matcher.candidates);

	/* Neither call chains nor code that is made at run time have a place in the profile. */
	recording->tool.merge_deferred_callchains = false;
	recording->tool.ksymbol = ignore_event;
	recording->tool.bpf = ignore_event;
	recording->tool.text_poke = ignore_event;
}

static int check_events(struct sampling *s)
{
	const struct export_recording *recording = s->recording;
	enum event_kind kind = chosen_kind(s);

	if (kind == EVENT_CALL_STACKS || kind == EVENT_SOME_BRANCHES) {
		pr_err("The branch filter of '%s' yields no ranges: %s. Record with -b or '-j any'.\n",
		       recording->path, kind == EVENT_CALL_STACKS ? "it is in call-stack mode" :
		       "it keeps only some kinds of branch, such as calls");
		return -EINVAL;
	}
	if (!recording->nr_samples &&
	    perf_header__has_feat(&recording->session->header, HEADER_AUXTRACE)) {
		pr_err("'%s' is a hardware trace. Make samples of it with 'perf inject --itrace=i100000il --strip'.\n",
		       recording->path);
		return -EINVAL;
	}
	return 0;
}

static int add_to_sum(struct sampling *s)
{
	const struct export_recording *recording = s->recording;
	struct autofdo_samples *sum = s->sum;
	u64 used = 0, usable = s->nr_taken - s->nr_no_range;

	for (size_t i = 0; i < s->nr_binaries; i++) {
		struct autofdo_tally *tally = &sum->tallies[i];
		u64 before = tally->nr_samples;
		int err = autofdo_matcher__choose(&s->counter.matcher, &s->binaries[i],
						  recording->path, tally);

		if (err)
			return err;
		used += tally->nr_samples - before;
	}

	/*
	 * A branch stack may be in several tallies. The rest went to other code, or
	 * to candidates that were not chosen.
	 */
	used = min(used, s->nr_used);
	sum->fates[AUTOFDO_USED] += used;
	sum->fates[AUTOFDO_OTHER_BINARY] += usable - used;
	sum->fates[AUTOFDO_UNMAPPED] += recording->nr_unmapped;
	sum->fates[AUTOFDO_NO_RANGE] += s->nr_no_range;
	sum->fates[AUTOFDO_OTHER_EVENT] += recording->nr_other_event;
	sum->fates[AUTOFDO_OTHER_TIME] += recording->nr_other_time;

	if (used && s->kind == EVENT_ALL_BRANCHES)
		sum->with_branches = recording->path;
	else if (used)
		sum->with_ips = recording->path;
	if (sum->with_branches && sum->with_ips) {
		pr_err("'%s' has branch stacks and '%s' has none, so their counts cannot be added.\n",
		       sum->with_branches, sum->with_ips);
		return -EINVAL;
	}
	return 0;
}

static int finish(int err, void *arg)
{
	struct sampling *s = arg;

	err = err ?: check_events(s) ?: add_to_sum(s);
	thread__put(s->counter.thread);
	autofdo_matcher__exit(&s->counter.matcher);
	return err;
}

int autofdo_samples__read(struct autofdo_samples *samples, const struct export_opts *files,
			  const struct autofdo_binary *binaries, size_t nr_binaries)
{
	static const struct export_ops ops = {
		.start = start,
		.wants = wants,
		.sample = take_sample,
		.finish = finish,
	};
	struct sampling s = { .sum = samples, .binaries = binaries, .nr_binaries = nr_binaries };

	return export__read(files, &ops, &s);
}
