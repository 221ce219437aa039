// SPDX-License-Identifier: GPL-2.0
/* A cut call chain looks like a short one, so tell the user about them. */
#include "stats.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/zalloc.h>

#include "ui/ui.h"
#include "util/debug.h"
#include "util/dso.h"
#include "util/evsel.h"
#include "util/hashmap.h"
#include "util/map.h"
#include "util/maps.h"
#include "util/thread.h"
#include "util/vdso.h"
#ifdef HAVE_LIBDW_SUPPORT
#include <elfutils/libdw.h>
#include "image.h"
#endif

#define WARN_ABOVE_PERCENT	5
#define DSOS_PER_REASON		10
#define LARGE_STACK_DUMP	32768
/* The largest that 'perf record' accepts. */
#define MAX_STACK_DUMP		round_down(USHRT_MAX, sizeof(u64))

/* The chains whose last frame is in one DSO. */
struct dso_stops {
	struct hlist_node node;
	u64 count[UNWIND_STOP__MAX];
	char name[];
};

static const char * const stop_names[UNWIND_STOP__MAX] = {
	[UNWIND_STOP__COMPLETE]		= "complete",
	[UNWIND_STOP__DUMP_TOO_SMALL]	= "stack dump too small",
	[UNWIND_STOP__OUT_OF_REACH]	= "another stack, or a huge frame",
	[UNWIND_STOP__NO_INFO]		= "no unwind information",
	[UNWIND_STOP__NO_BINARY]	= "binary missing or changed",
	[UNWIND_STOP__LIMIT]		= "limit reached",
	[UNWIND_STOP__PAGE_MISSING]	= "stack page not in memory",
	[UNWIND_STOP__NO_FILE]		= "generated code",
	[UNWIND_STOP__DEAD_END]		= "frame rules lead to no caller",
};

const char *unwind_stop__name(enum unwind_stop stop)
{
	return stop_names[stop];
}

static struct dso_stops *findnew_dso_stops(struct unwind_stats *stats, const char *name)
{
	size_t key = str_hash(name);
	struct dso_stops *stops;

	hash_for_each_possible(stats->dsos, stops, node, key) {
		if (!strcmp(stops->name, name))
			return stops;
	}

	stops = zalloc(sizeof(*stops) + strlen(name) + 1);
	if (!stops)
		return NULL;
	memcpy(stops->name, name, strlen(name));
	hash_add(stats->dsos, &stops->node, key);
	return stops;
}

static const char *name_of(struct dso *dso)
{
	if (!dso)
		return "[unknown]";
	/* The vdso's long name is that of a temporary file. */
	return dso__is_vdso(dso) ? dso__short_name(dso) : dso__long_name(dso);
}

/* The kernel copies the stack up to the first page that it would have to fault in. */
static bool dump_ends_at_missing_page(const struct unwind_request *req)
{
	const struct perf_sample *sample = req->sample;

	return sample->evsel &&
	       sample->user_stack.size < sample->evsel->core.attr.sample_stack_user &&
	       (!sample->user_stack.size || (req->sp + sample->user_stack.size) % SZ_4K == 0);
}

/* Why the unwinder found no caller for the frame at @ip. */
static enum unwind_stop blame_rules(const struct unwind_request *req __maybe_unused,
				    u64 ip __maybe_unused, bool is_caller __maybe_unused)
{
#ifdef HAVE_LIBDW_SUPPORT
	struct Dwarf_Frame_s *rule;
	struct unwind_code code;

	if (!unwind_code__find(&code, req, ip))
		return UNWIND_STOP__NO_INFO;

	if (is_caller && unwind_code__starts_function(&code, ip + 1))
		return UNWIND_STOP__COMPLETE;

	rule = unwind_code__frame(&code, ip);
	if (rule) {
		Dwarf_Addr start;

		/* No call is one byte long. A goroutine starts with runtime.goexit+1. */
		dwarf_frame_info(rule, &start, /*end=*/NULL, /*signalp=*/NULL);
		free(rule);
		return is_caller && start == ip - code.bias ? UNWIND_STOP__COMPLETE :
							      UNWIND_STOP__DEAD_END;
	}
#endif
	return UNWIND_STOP__NO_INFO;
}

void unwind_stats__add(struct unwind_stats *stats, const struct unwind_request *req,
		       struct unwind_chain *chain)
{
	struct evsel *evsel = req->sample->evsel;
	enum unwind_stop stop = chain->stop;
	struct dso_stops *stops;
	struct map *map;

	stats->total++;
	if (stop == UNWIND_STOP__COMPLETE) {
		stats->count[stop]++;
		return;
	}

	map = maps__find(thread__maps(req->thread), chain->ips[chain->nr - 1]);
	if (stop == UNWIND_STOP__DUMP_TOO_SMALL && dump_ends_at_missing_page(req))
		stop = UNWIND_STOP__PAGE_MISSING;
	if (stop == UNWIND_STOP__NO_INFO && map && map__mapping_type(map) != MAPPING_TYPE__DSO)
		stop = UNWIND_STOP__NO_FILE;
	if (stop == UNWIND_STOP__NO_INFO)
		stop = blame_rules(req, chain->ips[chain->nr - 1], chain->nr > 1);
	stats->count[stop]++;
	chain->stop = stop;

	if (stop == UNWIND_STOP__DUMP_TOO_SMALL && evsel)
		stats->dump_size = max(stats->dump_size, evsel->core.attr.sample_stack_user);
	if (stop == UNWIND_STOP__LIMIT)
		stats->max_stack = chain->max;

	stops = findnew_dso_stops(stats, name_of(map ? map__dso(map) : NULL));
	if (stops && stop != UNWIND_STOP__COMPLETE)
		stops->count[stop]++;
	map__put(map);
}

static struct dso_stops *worst_dso(struct unwind_stats *stats, enum unwind_stop stop)
{
	struct dso_stops *worst = NULL, *stops;
	size_t bucket;

	hash_for_each(stats->dsos, bucket, stops, node) {
		if (stops->count[stop] > (worst ? worst->count[stop] : 0))
			worst = stops;
	}
	return worst;
}

static const char *remedy(const struct unwind_stats *stats, enum unwind_stop stop, char *buf,
			  size_t size)
{
	switch (stop) {
	case UNWIND_STOP__DUMP_TOO_SMALL:
		if (stats->dump_size >= MAX_STACK_DUMP)
			return "No dump can be larger: try '--call-graph unwind', 'fp' or 'lbr'";
		scnprintf(buf, size,
			  "Record with '--call-graph unwind', or '--call-graph dwarf,%d'",
			  stats->dump_size < LARGE_STACK_DUMP ? LARGE_STACK_DUMP :
			  (int)MAX_STACK_DUMP);
		return buf;
	case UNWIND_STOP__OUT_OF_REACH:
	case UNWIND_STOP__PAGE_MISSING:
	case UNWIND_STOP__NO_FILE:
	case UNWIND_STOP__DEAD_END:
		return "If it keeps frame pointers, '--call-graph unwind' goes on with those";
	case UNWIND_STOP__NO_INFO:
		return "Build it with -fasynchronous-unwind-tables, or install its debug file";
	case UNWIND_STOP__NO_BINARY:
		return "Add the recorded build with 'perf buildid-cache --add', or use --symfs";
	case UNWIND_STOP__LIMIT:
		scnprintf(buf, size, "Raise --max-stack above %d", stats->max_stack);
		return buf;
	case UNWIND_STOP__COMPLETE:
	case UNWIND_STOP__MAX:
	default:
		return "";
	}
}

static void warn(struct unwind_stats *stats, u64 cut)
{
	enum unwind_stop cause = UNWIND_STOP__COMPLETE + 1;
	char buf[80], message[PATH_MAX + 256];
	/* A window is narrower than this line. */
	char gap = use_browser > 0 ? '\n' : ' ';
	struct dso_stops *dso;

	for (enum unwind_stop stop = cause; stop < UNWIND_STOP__MAX; stop++) {
		if (stats->count[stop] > stats->count[cause])
			cause = stop;
	}

	dso = worst_dso(stats, cause);
	scnprintf(message, sizeof(message),
		  "%.1f%% of call chains are cut. Main cause: %s,%cin %s.%c%s.",
		  100.0 * cut / stats->total, stop_names[cause], gap,
		  dso ? dso->name : "[unknown]", gap, remedy(stats, cause, buf, sizeof(buf)));
	if (use_browser > 0)
		ui__warning("%s\n", message);
	else
		pr_warning("Warning: %s\n", message);
}

/* Uses up the counts of the DSOs that it prints. */
static void print_table(struct unwind_stats *stats)
{
	pr_debug("Why DWARF call chains end:\n");
	for (enum unwind_stop stop = 0; stop < UNWIND_STOP__MAX; stop++) {
		struct dso_stops *dso;

		pr_debug("%10" PRIu64 " %6.1f%%  %s\n", stats->count[stop],
			 100.0 * stats->count[stop] / stats->total, stop_names[stop]);

		for (int i = 0; i < DSOS_PER_REASON && (dso = worst_dso(stats, stop)); i++) {
			pr_debug("%10" PRIu64 " %6.1f%%    in %s\n", dso->count[stop],
				 100.0 * dso->count[stop] / stats->total, dso->name);
			dso->count[stop] = 0;
		}
	}

	if (stats->joined)
		pr_debug("%" PRIu64 " were joined to an earlier chain\n", stats->joined);
	if (stats->continued)
		pr_debug("%" PRIu64 " went on with the kernel's chain\n", stats->continued);
}

void unwind_stats__report(struct unwind_stats *stats)
{
	u64 cut = stats->total - stats->count[UNWIND_STOP__COMPLETE];

	if (cut * 100 > stats->total * WARN_ABOVE_PERCENT)
		warn(stats, cut);
	if (stats->total && verbose > 0)
		print_table(stats);
	unwind_stats__reset(stats);
}

void unwind_stats__reset(struct unwind_stats *stats)
{
	struct hlist_node *next;
	struct dso_stops *stops;
	size_t bucket;

	hash_for_each_safe(stats->dsos, bucket, next, stops, node)
		free(stops);
	memset(stats, 0, sizeof(*stats));
}
