// SPDX-License-Identifier: GPL-2.0
/* Chooses one event of a recording, and sums its samples in a call tree. */
#include "stacks.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <linux/kernel.h>

#include "addr_location.h"
#include "branch.h"
#include "callchain.h"
#include "debug.h"
#include "event.h"
#include "evlist.h"
#include "map.h"
#include "maps.h"
#include "session.h"
#include "srcline.h"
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
	u64 first_time, last_time;
	struct sigaction old_sigint;
	int err;

	/* The sample at hand, innermost first. */
	const struct stack_location *chain[UNWIND_MAX_FRAMES];
	int nr;
	bool is_cut;
	u64 period;
	u64 ips[UNWIND_MAX_FRAMES];
	u32 ids[UNWIND_MAX_FRAMES];
};

/* Lower is better. "cycles" also stands for "cycles:u" and "cpu_core/cycles/". */
static u64 rank(const struct summing *s, struct evsel *evsel)
{
	const char *name, *found;

	if (!s->wanted || evsel__name_is(evsel, s->wanted))
		return evsel->core.idx;

	name = evsel__name(evsel);
	for (found = name; *s->wanted && (found = strstr(found, s->wanted)); found++) {
		if ((found == name || strchr(":/", found[-1])) &&
		    strchr(":/,", found[strlen(s->wanted)]))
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
static void start_afresh(struct summing *s, struct evsel *evsel)
{
	if (s->evsel) {
		stack_table__exit(&s->stacks.table);
		memset(&s->stacks, 0, sizeof(s->stacks));
		stack_table__init(&s->stacks.table, s->format->detail);
	}
	s->evsel = evsel;
	s->stacks.is_clock = evsel__is_clock(evsel);
	s->stacks.is_off_cpu = evsel__is_offcpu_event(evsel);
	s->first_time = ULLONG_MAX;
	s->last_time = 0;
	callchain_param_setup(evsel->core.attr.sample_type,
			      perf_session__e_machine(s->recording->session, /*e_flags=*/NULL));
}

static int add_frame(struct summing *s, struct map *map, struct stack_mapping *mapping, u64 ip)
{
	if (map && !mapping)
		return -ENOMEM;
	if (s->nr == UNWIND_MAX_FRAMES) {
		s->is_cut = true;
		return 0;
	}
	s->chain[s->nr] = stack_table__location(&s->stacks.table, mapping, map, ip);
	return s->chain[s->nr++] ? 0 : -ENOMEM;
}

static struct stack_mapping *mapping_of(struct summing *s, struct map *map)
{
	return map ? stack_table__mapping(&s->stacks.table, map) : NULL;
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
	/* A recording does not tell if kernel.perf_event_max_stack was changed. */
	return nr == (u64)(attr->sample_max_stack ?: PERF_MAX_STACK_DEPTH);
}

/* The frames that are in the recording, from frame pointers, LBR or an earlier unwinding. */
static int add_recorded(struct summing *s, struct thread *thread, struct perf_sample sample)
{
	struct callchain_cursor *cursor = get_tls_callchain_cursor();
	struct callchain_cursor_node *node;
	int err;

	s->is_cut = is_recorded_cut(s, &sample);
	/* Leave the dump to add_unwound(). */
	if (has_stack_dump(&sample))
		sample.user_regs = NULL;
	err = thread__resolve_callchain(thread, cursor, &sample, /*parent=*/NULL, /*root_al=*/NULL,
					INT_MAX);
	if (err)
		return err == -ENOMEM ? err : 0;

	callchain_cursor_commit(cursor);
	while (!err && (node = callchain_cursor_current(cursor))) {
		err = add_frame(s, node->ms.map, mapping_of(s, node->ms.map),
				node->ip - node->is_return);
		callchain_cursor_advance(cursor);
	}
	return err;
}

/* Unlike a cursor, the unwinder says why the chain ends, and looks up no symbols. */
static int add_unwound(struct summing *s, struct thread *thread, struct perf_sample *sample)
{
	struct unwind_chain chain = { .ips = s->ips, .max = UNWIND_MAX_FRAMES };
	struct stack_mapping *mapping = NULL;
	struct maps *maps = thread__maps(thread);
	struct unwinder_opts opts;
	struct map *map = NULL;
	int err;

	if (!sample->user_stack.size && sample->cpumode != PERF_RECORD_MISC_USER)
		return 0;

	unwind__get_opts(&opts, /*join_by_default=*/false);
	err = unwinder__unwind(maps__machine(maps)->unwinder, thread, sample, &opts, &chain);
	s->is_cut |= chain.nr && chain.stop != UNWIND_STOP__COMPLETE;

	for (int i = 0; !err && i < chain.nr; i++) {
		u64 ip = chain.ips[i];

		if (!map || ip < map__start(map) || ip >= map__end(map)) {
			map__put(map);
			map = maps__find(maps, ip);
			mapping = mapping_of(s, map);
		}
		if (ip)
			err = add_frame(s, map, mapping, ip);
	}
	map__put(map);
	return err;
}

static int add_own_ip(struct summing *s, struct thread *thread, const struct perf_sample *sample)
{
	struct addr_location al;
	int err;

	addr_location__init(&al);
	thread__find_map(thread, sample->cpumode, sample->ip, &al);
	err = add_frame(s, al.map, mapping_of(s, al.map), sample->ip);
	addr_location__exit(&al);
	return err;
}

struct node_key {
	const struct stack_function *function;
	const u32 *ids;
	u32 nr_ids;
};

static int compare(const struct node_key *key, const struct stack_node *node)
{
	if (key->function != node->function)
		return strcmp(key->function->name, node->function->name) ?:
		       (int)key->function->kind - (int)node->function->kind;
	if (key->nr_ids != node->nr_ids || !key->nr_ids)
		return key->nr_ids - node->nr_ids;
	return memcmp(key->ids, node->ids, key->nr_ids * sizeof(u32));
}

/* Counts the sample in a child of @parent, and returns that. NULL is passed on. */
static struct stack_node *descend(struct summing *s, struct stack_node *parent, struct node_key key)
{
	struct rb_node **link, *above = NULL;
	struct stack_node *node = NULL;

	if (!parent || !key.function)
		return NULL;

	for (link = &parent->children.rb_node; *link;) {
		int order;

		above = *link;
		node = rb_entry(above, struct stack_node, rb_node);
		order = compare(&key, node);
		if (!order)
			break;
		link = order < 0 ? &above->rb_left : &above->rb_right;
	}
	if (!*link) {
		node = stack_table__zalloc(&s->stacks.table,
					   sizeof(*node) + key.nr_ids * sizeof(u32));
		if (!node)
			return NULL;
		node->parent = parent;
		node->function = key.function;
		for (; node->nr_ids < key.nr_ids; node->nr_ids++)
			node->ids[node->nr_ids] = key.ids[node->nr_ids];
		rb_link_node(&node->rb_node, above, link);
		rb_insert_color(&node->rb_node, &parent->children);
	}
	node->total.samples++;
	node->total.period += s->period;
	return node;
}

static int add_by_address(struct summing *s, const struct stack_function *comm,
			  const struct perf_sample *sample)
{
	const u32 thread[] = { sample->pid, sample->tid };
	struct stack_node *node = descend(s, s->stacks.root, (struct node_key){ comm, thread, 2 });

	for (int i = 0; i < s->nr; i++)
		s->ids[i] = s->chain[i]->id;
	return descend(s, node, (struct node_key){ comm, s->ids, s->nr }) ? 0 : -ENOMEM;
}

static int add_by_name(struct summing *s, const struct stack_function *comm,
		       const struct perf_sample *sample)
{
	struct stack_table *table = &s->stacks.table;
	struct stack_node *node = s->stacks.root;
	struct node_key key = {};

	if (s->is_cut && table->detail == STACK_DETAIL_KIND) {
		key.function = stack_table__label(table, "[cut]", STACK_CUT);
		node = descend(s, node, key);
	}
	key.function = comm;
	node = descend(s, node, key);

	for (int i = s->nr - 1; i >= 0; i--) {
		int outermost = s->chain[i]->nr_frames - 1;

		/* As in 'perf script', only callchains show inline frames. */
		for (int j = outermost; j >= (sample->callchain ? 0 : outermost); j--) {
			key.function = s->chain[i]->frames[j].function;
			node = descend(s, node, key);
		}
	}
	return node ? 0 : -ENOMEM;
}

static int add_to_tree(struct summing *s, struct thread *thread, const struct perf_sample *sample)
{
	struct stacks *stacks = &s->stacks;
	const struct stack_function *comm =
		stack_table__label(&stacks->table, thread__comm_str(thread) ?: "", STACK_COMM);

	stacks->root = stacks->root ?: stack_table__zalloc(&stacks->table, sizeof(*stacks->root));
	if (!stacks->root)
		return -ENOMEM;

	s->period = sample->period;
	stacks->root->total.samples++;
	stacks->root->total.period += s->period;
	if (stacks->table.detail == STACK_DETAIL_ADDRESS)
		return add_by_address(s, comm, sample);
	return add_by_name(s, comm, sample);
}

static int take_sample(struct perf_sample *sample, void *arg)
{
	struct summing *s = arg;
	struct thread *thread = machine__findnew_thread(&s->recording->session->machines.host,
							sample->pid, sample->tid);
	int err = 0;

	if (!thread)
		return -ENOMEM;
	if (sample->evsel != s->evsel)
		start_afresh(s, sample->evsel);
	s->first_time = min(s->first_time, sample->time);
	s->last_time = max(s->last_time, sample->time);

	s->nr = 0;
	s->is_cut = false;
	if (sample->callchain)
		err = add_recorded(s, thread, *sample);
	if (!err && sample->callchain && has_stack_dump(sample))
		err = add_unwound(s, thread, sample);
	if (!err && !s->nr)
		err = add_own_ip(s, thread, sample);
	err = err ?: add_to_tree(s, thread, sample);
	thread__put(thread);
	return err;
}

/* ^C is how 'perf record -o - | perf data convert' is ended. The second one ends this side. */
static void await_writer(int sig, siginfo_t *info, void *context __maybe_unused)
{
	if (info->si_code != SI_KERNEL)
		raise(sig);
}

static void catch_sigint(struct summing *s)
{
	const struct sigaction action = {
		.sa_sigaction = await_writer,
		.sa_flags = SA_SIGINFO | SA_RESTART | SA_RESETHAND,
	};
	struct stat st;

	sigaction(SIGINT, NULL, &s->old_sigint);
	if (s->old_sigint.sa_handler == SIG_DFL &&
	    !fstat(perf_data__fd(s->recording->session->data), &st) && S_ISFIFO(st.st_mode))
		sigaction(SIGINT, &action, NULL);
}

static void start(struct export_recording *recording, void *arg)
{
	struct summing *s = arg;
	struct perf_tool *tool = &recording->tool;

	s->recording = recording;
	catch_sigint(s);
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
	srcline_never_shown = s->format->detail != STACK_DETAIL_ADDRESS;
	srcline_full_filename = true;
	symbol_conf.use_callchain = true;
	/* The table looks them up, once for each address. */
	symbol_conf.inline_name = false;
	symbol_conf.lazy_symbols = true;
	s->err = symbol__init(perf_session__env(recording->session)) < 0 ? -EINVAL : 0;
}

static void list_other_events(const struct summing *s)
{
	const char *separator = "";
	struct evsel *evsel;

	evlist__for_each_entry(s->recording->session->evlist, evsel) {
		if (evsel != s->evsel && !evsel__is_dummy_event(evsel)) {
			pr_warning("%s%s", separator, evsel__name(evsel));
			separator = ", ";
		}
	}
	pr_warning(".\n");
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
		pr_err("'%s' has no samples of '%s'. Its events are: ", path, s->wanted);
		list_other_events(s);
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

	sigaction(SIGINT, &s->old_sigint, NULL);
	err = err ?: s->err;
	if (err || !s->evsel || !stacks->root->total.period)
		return err ?: explain_empty(s);

	unwinder__report(recording->session->machines.host.unwinder);
	if (!s->wanted && stacks->root->total.samples + recording->nr_other_time <
			  recording->nr_samples) {
		pr_warning("Warning: only %s is converted. Choose another with --event: ",
			   evsel__name(s->evsel));
		list_other_events(s);
	}

	/* The times of off-CPU samples are made up. */
	stacks->duration = stacks->is_off_cpu ? 0 : s->last_time - s->first_time;
	stacks->event = stack_table__text(&stacks->table, evsel__name(s->evsel));
	return stacks->event ? 0 : -ENOMEM;
}

static int print(FILE *out, void *arg)
{
	struct summing *s = arg;

	return s->format->print(&s->stacks, out);
}

int export__stacks(const struct export_opts *opts, const struct stack_format *format,
		   const char *event)
{
	static const struct export_ops ops = {
		.start = start,
		.wants = wants,
		.sample = take_sample,
		.finish = finish,
	};
	struct summing *s = calloc(1, sizeof(*s));
	int err = -ENOMEM;

	if (s) {
		s->format = format;
		s->wanted = event;
		stack_table__init(&s->stacks.table, format->detail);
		err = export__check_output(opts, /*other=*/NULL) ?:
		      export__read(opts, &ops, s) ?:
		      export__stream(opts, format->is_binary, print, s);
		if (!err)
			pr_warning(SUMMARY "Wrote %" PRIu64 " sample%s of %s to '%s' ]\n",
				   s->stacks.root->total.samples,
				   s->stacks.root->total.samples == 1 ? "" : "s", s->stacks.event,
				   opts->output);
		stack_table__exit(&s->stacks.table);
	}
	if (err == -ENOMEM)
		pr_err("Out of memory.\n");
	free(s);
	return err;
}
