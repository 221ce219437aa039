// SPDX-License-Identifier: GPL-2.0
/* Chooses one event of a recording, and sums its samples by their stacks. */
#include "stacks.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "addr_location.h"
#include "branch.h"
#include "callchain.h"
#include "debug.h"
#include "evlist.h"
#include "map.h"
#include "session.h"
#include "srcline.h"
#include "strbuf.h"
#include "symbol.h"
#include "thread.h"
#include "unwind.h"
#include "unwind/unwinder.h"

#define SUMMARY "[ perf data convert: "

struct summing {
	struct stacks stacks;
	const struct stack_format *format;
	/* --event, or NULL. */
	const char *wanted;
	struct export_recording *recording;
	struct evsel *evsel;
	/* The frames of the sample at hand go from @top to the end of @frames. */
	union stack_frame *top, frames[STACK_MAX_FRAMES];
	bool is_cut;
	u64 ips[UNWIND_MAX_FRAMES];
	int err;
};

/* Lower is better. "cycles" also stands for "cycles:u" and "cpu_core/cycles/". */
static u64 rank(const struct summing *s, struct evsel *evsel)
{
	const char *name = evsel__name(evsel);

	if (!s->wanted || !strcmp(name, s->wanted))
		return evsel->core.idx;

	for (const char *at = name; *s->wanted && (at = strstr(at, s->wanted)); at++) {
		if ((at == name || strchr(":/", at[-1])) && strchr(":/,", at[strlen(s->wanted)]))
			return 1ULL << 32 | evsel->core.idx;
	}
	return ULLONG_MAX;
}

static bool wants(struct evsel *evsel, void *arg)
{
	const struct summing *s = arg;

	return evsel == s->evsel || rank(s, evsel) < (s->evsel ? rank(s, s->evsel) : ULLONG_MAX);
}

/* Which events have samples is only known at the end, so a better one may turn up. */
static void start_afresh(struct summing *s, const struct perf_sample *sample)
{
	struct stacks *stacks = &s->stacks;

	if (s->evsel) {
		stack_table__exit(&stacks->table);
		memset(stacks, 0, sizeof(*stacks));
		stack_table__init(&stacks->table);
	}
	s->evsel = sample->evsel;
	stacks->table.detail = s->format->detail;
	stacks->is_clock = evsel__is_clock(s->evsel);
	stacks->is_off_cpu = evsel__is_offcpu_event(s->evsel);
	stacks->first_time = sample->time;
	callchain_param_setup(s->evsel->core.attr.sample_type,
			      perf_session__e_machine(s->recording->session, /*e_flags=*/NULL));
}

static void add_label(struct summing *s, const char *text, enum stack_kind kind)
{
	(--s->top)->name = stack_table__name(&s->stacks.table, text, kind);
	if (!s->top->name)
		s->err = -ENOMEM;
}

static void add_frame(struct summing *s, struct map *map, u64 ip, bool with_inlined)
{
	const struct stack_location *location = stack_table__location(&s->stacks.table, map, ip);
	int nr = location ? location->nr_frames : 0;

	if (!location) {
		s->err = -ENOMEM;
	} else if (s->top - s->frames < STACK_NR_LABELS + nr) {
		s->is_cut = true;
	} else if (s->format->detail == STACK_LOCATIONS) {
		(--s->top)->id = location->id;
	} else {
		for (int i = with_inlined ? 0 : nr - 1; i < nr; i++)
			(--s->top)->name = location->frames[i].name;
	}
}

static bool has_stack_dump(const struct perf_sample *sample)
{
	return (sample->evsel->core.attr.sample_type & PERF_SAMPLE_STACK_USER) &&
	       sample->user_regs && sample->user_regs->regs;
}

static bool is_recorded_cut(const struct summing *s, const struct perf_sample *sample)
{
	const struct perf_event_attr *attr = &sample->evsel->core.attr;
	const struct ip_callchain *chain = sample->callchain;
	u64 nr = 0;

	if (evsel__has_branch_callstack(sample->evsel) && sample->branch_stack) {
		nr = perf_session__env(s->recording->session)->max_branches;
		return nr && sample->branch_stack->nr >= nr;
	}

	for (u64 i = 0; i < chain->nr; i++)
		nr += chain->ips[i] < PERF_CONTEXT_MAX;
	/* See sample__unwind_callchain(). */
	if (attr->sample_stack_user)
		return !has_stack_dump(sample) && nr &&
		       chain->ips[chain->nr - 1] == PERF_CONTEXT_USER;
	/* The limits of perf's BPF program, and of the kernel's deferred unwinder. */
	if (evsel__is_offcpu_event(sample->evsel))
		return nr == 32;
	if (sample->merged_callchain)
		return nr >= 510;
	/* A recording does not tell if kernel.perf_event_max_stack was changed. */
	return nr == (u64)(attr->sample_max_stack ?: PERF_MAX_STACK_DEPTH);
}

/* The frames that are in the recording, from frame pointers, LBR or an earlier unwinding. */
static void add_recorded(struct summing *s, struct thread *thread, struct perf_sample sample)
{
	struct callchain_cursor *cursor = get_tls_callchain_cursor();
	struct callchain_cursor_node *node;
	int err;

	/* Leave the dump to add_unwound(). */
	if (has_stack_dump(&sample))
		sample.user_regs = NULL;
	err = thread__resolve_callchain(thread, cursor, &sample, /*parent=*/NULL, /*root_al=*/NULL,
					INT_MAX);
	if (err == -ENOMEM)
		s->err = err;
	if (err)
		return;

	callchain_cursor_commit(cursor);
	for (; (node = callchain_cursor_current(cursor)); callchain_cursor_advance(cursor))
		add_frame(s, node->ms.map, node->ip - node->is_return, /*with_inlined=*/true);
}

/* Unlike a cursor, the unwinder looks up no symbols. */
static void add_unwound(struct summing *s, struct thread *thread, struct perf_sample *sample)
{
	struct unwind_chain chain = { .ips = s->ips, .max = UNWIND_MAX_FRAMES };
	struct maps *maps = thread__maps(thread);
	struct unwinder_opts opts;
	struct map *map = NULL;

	if (!sample->user_stack.size && sample->cpumode != PERF_RECORD_MISC_USER)
		return;

	unwind__get_opts(&opts, /*join_by_default=*/false);
	s->err = unwinder__unwind(maps__machine(maps)->unwinder, thread, sample, &opts, &chain);
	s->is_cut |= chain.nr && chain.stop != UNWIND_STOP__COMPLETE;
	for (int i = 0; !s->err && i < chain.nr; i++) {
		if (!map || s->ips[i] < map__start(map) || s->ips[i] >= map__end(map)) {
			map__put(map);
			map = maps__find(maps, s->ips[i]);
		}
		if (s->ips[i])
			add_frame(s, map, s->ips[i], /*with_inlined=*/true);
	}
	map__put(map);
}

static void make_stack(struct summing *s, struct thread *thread, struct perf_sample *sample)
{
	struct addr_location al;

	s->top = s->frames + STACK_MAX_FRAMES;
	s->is_cut = sample->callchain && is_recorded_cut(s, sample);
	if (sample->callchain)
		add_recorded(s, thread, *sample);
	if (!s->err && sample->callchain && has_stack_dump(sample))
		add_unwound(s, thread, sample);
	if (s->top == s->frames + STACK_MAX_FRAMES) {
		addr_location__init(&al);
		thread__find_map(thread, sample->cpumode, sample->ip, &al);
		/* As in 'perf script', only callchains show inline frames. */
		add_frame(s, al.map, sample->ip, /*with_inlined=*/sample->callchain);
		addr_location__exit(&al);
	}

	if (s->format->detail == STACK_LOCATIONS) {
		(--s->top)->id = (pid_t)sample->tid;
		(--s->top)->id = (pid_t)sample->pid;
	}
	add_label(s, thread__comm_str(thread) ?: "", STACK_LABEL);
	if (s->format->detail == STACK_KINDS && s->is_cut)
		add_label(s, "[cut]", STACK_CUT);
	if (s->format->detail == STACK_KINDS)
		add_label(s, "all", STACK_LABEL);
}

static int compare(const struct summing *s, u32 nr, const struct stack *stack)
{
	const union stack_frame *a = s->top, *b = stack->frames, *end = a + min(nr, stack->nr);

	for (; a < end && a->name == b->name; a++)
		b++;
	if (a == end)
		return stack->nr - nr;
	if (s->format->detail == STACK_LOCATIONS && a != s->top)
		return a->id < b->id ? -1 : 1;
	return strcmp(a->name->text, b->name->text) ?: (int)(a->name->id - b->name->id);
}

static struct stack *findnew_stack(struct summing *s)
{
	struct rb_node **link = &s->stacks.sorted.rb_node, *parent = NULL;
	u32 nr = s->frames + STACK_MAX_FRAMES - s->top;
	struct stack *stack;

	while (*link) {
		int order = compare(s, nr, stack__of(*link));

		if (!order)
			return stack__of(*link);
		parent = *link;
		link = order < 0 ? &parent->rb_left : &parent->rb_right;
	}

	stack = stack_table__zalloc(&s->stacks.table, sizeof(*stack) + nr * sizeof(*s->top));
	if (stack) {
		stack->nr = nr;
		memcpy(stack->frames, s->top, nr * sizeof(*s->top));
		rb_link_node(&stack->node, parent, link);
		rb_insert_color(&stack->node, &s->stacks.sorted);
	}
	return stack;
}

static int take_sample(struct perf_sample *sample, void *arg)
{
	struct summing *s = arg;
	struct thread *thread = machine__findnew_thread(&s->recording->session->machines.host,
							sample->pid, sample->tid);
	struct stack *stack;

	if (sample->evsel != s->evsel)
		start_afresh(s, sample);
	if (thread)
		make_stack(s, thread, sample);
	stack = thread && !s->err ? findnew_stack(s) : NULL;
	thread__put(thread);
	if (!stack)
		return s->err ?: -ENOMEM;

	stack_count__add(&stack->count, (struct stack_count){ 1, sample->period });
	stack_count__add(&s->stacks.total, (struct stack_count){ 1, sample->period });
	s->stacks.last_time = max(s->stacks.last_time, sample->time);
	return 0;
}

static void start(struct export_recording *recording, void *arg)
{
	struct summing *s = arg;
	struct perf_tool *tool = &recording->tool;

	s->recording = recording;
	recording->may_be_truncated = true;
	/* With leader sampling, each member of the group is an event to choose from. */
	tool->dont_split_sample_group = false;
	/* Until execve() returns, its callers are in the maps of the old program. */
	tool->comm = perf_event__process_comm;
	tool->namespaces = perf_event__process_namespaces;
	tool->event_update = perf_event__process_event_update;

	callchain_param.order = ORDER_CALLEE;
	callchain_param.key = CCKEY_FUNCTION;
	callchain_param.branch_callstack = false;
	srcline_never_shown = s->format->detail != STACK_LOCATIONS;
	srcline_full_filename = true;
	symbol_conf.use_callchain = true;
	/* The table looks them up, once for each address. */
	symbol_conf.inline_name = false;
	symbol_conf.lazy_symbols = true;
	s->err = symbol__init(perf_session__env(recording->session)) < 0 ? -EINVAL : 0;
}

static void list_events(const struct summing *s)
{
	struct strbuf names = STRBUF_INIT;

	evlist__format_evsels(s->recording->session->evlist, &names, /*max_length=*/2048);
	pr_warning("Its events are: %s\n", names.buf);
	strbuf_release(&names);
}

static int explain_empty(const struct summing *s)
{
	const struct export_recording *recording = s->recording;
	const char *path = recording->path;

	if (s->evsel) {
		pr_err("All samples of '%s' have a period of 0.\n", path);
	} else if (recording->nr_other_time) {
		pr_err("'%s' has no samples in the span of --time.\n", path);
	} else if (recording->nr_other_event) {
		pr_err("'%s' has no samples of '%s'. ", path, s->wanted);
		list_events(s);
	} else if (perf_header__has_feat(&recording->session->header, HEADER_AUXTRACE)) {
		pr_err("'%s' has no samples. Make them from its trace with 'perf inject --itrace'.\n",
		       path);
	} else {
		pr_err("'%s' has no samples.\n", path);
	}
	return -ENODATA;
}

static int finish(int err, void *arg)
{
	struct summing *s = arg;
	const struct export_recording *recording = s->recording;
	struct stacks *stacks = &s->stacks;

	if (err || s->err || !stacks->total.period)
		return err ?: s->err ?: explain_empty(s);

	if (s->evsel->core.attr.sample_type & PERF_SAMPLE_STACK_USER)
		unwinder__report(recording->session->machines.host.unwinder);
	if (!s->wanted &&
	    stacks->total.samples + recording->nr_other_time < recording->nr_samples) {
		pr_warning("Warning: only %s is converted; --event chooses another. ",
			   evsel__name(s->evsel));
		list_events(s);
	}
	stacks->event = stack_table__name(&stacks->table, evsel__name(s->evsel), STACK_LABEL);
	return stacks->event ? 0 : -ENOMEM;
}

int export__stacks(const struct export_opts *opts, const struct stack_format *format,
		   const char *event)
{
	const struct export_ops ops = { start, wants, take_sample, finish };
	struct summing *s = calloc(1, sizeof(*s));
	int err = -ENOMEM;

	if (s) {
		s->format = format;
		s->wanted = event;
		stack_table__init(&s->stacks.table);
		err = export__check_output(opts, /*other=*/NULL) ?:
		      export__read(opts, &ops, s) ?:
		      export__write(opts, format->is_binary, format->print, &s->stacks);
		if (!err)
			pr_warning(SUMMARY "Wrote %" PRIu64 " sample%s of %s to '%s' ]\n",
				   s->stacks.total.samples, s->stacks.total.samples == 1 ? "" : "s",
				   s->stacks.event->text, opts->output);
		stack_table__exit(&s->stacks.table);
	}
	if (err == -ENOMEM)
		pr_err("Out of memory.\n");
	free(s);
	return err;
}
