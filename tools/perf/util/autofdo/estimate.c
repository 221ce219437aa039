// SPDX-License-Identifier: GPL-2.0
/*
 * Samples of plain IPs tell where time went, but a compiler wants to know how
 * often code ran. It subtracts the counts of blocks to get those of branches,
 * so one slow load can make the way around it look as if it was never taken.
 *
 * Take a block's samples as Poisson distributed about its runs times its size,
 * and find the most likely runs with which every block is left as often as it
 * is entered. The graph has two nodes for each block, and one for the outside.
 */
#include "profile.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <linux/kernel.h>

#include "binary.h"
#include "blocks.h"
#include "flow.h"

/* Getting to a block takes about as long as this many instructions. */
#define BLOCK_COST	4
/* The samples credited to each way of a branch, and of a function, that none is seen to take. */
#define BRANCH_PRIOR	0.3
#define ENTRY_PRIOR	0.03
#define NO_PRIOR	0.0001
/* What keeps flow from entering or leaving a block where the code shows no way. */
#define LEAK_COST	1000
#define NR_ROUNDS	30
/* The most instructions of a callee that count for its call. */
#define MAX_CALL_COST	100
/* A function that is entered more often than this per known call has other callers. */
#define MAX_CALL_RATIO	8.0
/* A rare block runs this many times less than the busiest, whose flow must be at least 1. */
#define RARE_RATIO	100

/* Counts are whole numbers, and GCC optimizes what has less than 2 for size. */
#define SCALE		10000
#define MIN_COUNT	2

#define OUTSIDE		0
#define TOP(block)	(2 * (block) + 1)
#define BOTTOM(block)	(2 * (block) + 2)

/* Block n has arcs from n * NR_OWN_ARCS. Those between blocks follow them all. */
enum { ARC_RUN, ARC_ENTER, ARC_LEAVE, NR_OWN_ARCS };

struct graph {
	struct autofdo_body *body;
	struct autofdo_blocks blocks;
	struct flow_arc *arcs;
	u32 nr_arcs;
	u32 entry;
	u64 nr_samples;
	/* What a block costs beyond its instructions. */
	u32 block_cost;
	bool is_too_big;
	/* The runs of the blocks that call it. */
	double calls;
};

static struct flow_arc *arc_of(const struct graph *graph, u32 block, int kind)
{
	return &graph->arcs[block * NR_OWN_ARCS + kind];
}

static bool forks(const struct autofdo_block *block)
{
	return block->falls && block->target;
}

static double cost_of(const struct graph *graph, u32 block)
{
	return graph->blocks.entries[block].nr_insns + graph->block_cost;
}

static void add_block(struct graph *graph, u32 nr, u64 nr_samples, double flow)
{
	const struct autofdo_block *block = &graph->blocks.entries[nr];
	struct flow_arc *arcs = arc_of(graph, nr, 0);
	bool is_entry = block->start == graph->body->entry;

	arcs[ARC_RUN] = (struct flow_arc){ TOP(nr), BOTTOM(nr), flow, nr_samples + NO_PRIOR, 0 };
	arcs[ARC_ENTER] = (struct flow_arc){ OUTSIDE, TOP(nr), flow, NO_PRIOR, LEAK_COST };
	arcs[ARC_LEAVE] = (struct flow_arc){ BOTTOM(nr), OUTSIDE, flow, NO_PRIOR, LEAK_COST };

	if (is_entry)
		graph->entry = nr;
	/* Jump tables and exceptions lead to the blocks that nothing else does. */
	if (is_entry || block->is_case || !(block->is_target || (nr && block[-1].falls))) {
		arcs[ARC_ENTER].gain = ENTRY_PRIOR;
		arcs[ARC_ENTER].cost = 0;
	}
}

/* A new arc's flow comes from the outside and goes back there, which keeps the balance. */
static void add_way(struct graph *graph, u32 from, const struct autofdo_block *next, double flow)
{
	double prior = forks(&graph->blocks.entries[from]) ? BRANCH_PRIOR : NO_PRIOR;
	u32 to;

	/* A call with nothing after it does not return, and so hardly ever runs. */
	if (!next && graph->blocks.entries[from].callee)
		return;
	if (!next) {
		arc_of(graph, from, ARC_LEAVE)->gain = prior;
		arc_of(graph, from, ARC_LEAVE)->cost = 0;
		return;
	}

	to = next - graph->blocks.entries;
	graph->arcs[graph->nr_arcs++] = (struct flow_arc){ BOTTOM(from), TOP(to), flow, prior, 0 };
	arc_of(graph, from, ARC_ENTER)->flow += flow;
	arc_of(graph, from, ARC_RUN)->flow += flow;
	arc_of(graph, to, ARC_RUN)->flow += flow;
	arc_of(graph, to, ARC_LEAVE)->flow += flow;
}

static int build(struct graph *graph, struct autofdo_coverage *coverage)
{
	int err = autofdo_blocks__read(&graph->blocks, coverage->binary, graph->body->scope);
	const struct autofdo_block *blocks = graph->blocks.entries;
	u32 nr = graph->blocks.nr;
	double flow, cost = 0;
	u64 sum;

	/* A block has at most two ways to go on. */
	graph->arcs = calloc(nr + 1, (NR_OWN_ARCS + 2) * sizeof(*graph->arcs));
	if (err || !graph->arcs)
		return -ENOMEM;

	for (u32 i = 0; i < nr; i++) {
		autofdo_coverage__max(coverage, blocks[i].start, blocks[i].end, &sum);
		graph->nr_samples += sum;
		coverage->nr_lone += sum == 1;
		cost += cost_of(graph, i);
	}
	flow = (graph->nr_samples + 1) / (cost + 1);
	for (u32 i = 0; i < nr; i++) {
		autofdo_coverage__max(coverage, blocks[i].start, blocks[i].end, &sum);
		add_block(graph, i, sum, flow);
	}

	graph->nr_arcs = nr * NR_OWN_ARCS;
	for (u32 i = 0; i < nr; i++) {
		u64 target = blocks[i].target;

		if (blocks[i].falls)
			add_way(graph, i, &blocks[i + 1], flow);
		if (target || !blocks[i].falls)
			add_way(graph, i, autofdo_blocks__find(&graph->blocks, target), flow);
	}
	return 0;
}

static int solve(struct graph *graph)
{
	u32 nr = graph->blocks.nr;

	for (int round = 0; nr && !graph->is_too_big && round < NR_ROUNDS; round++) {
		int err;

		for (u32 i = 0; i < nr; i++) {
			struct flow_arc *run = arc_of(graph, i, ARC_RUN);

			run->cost = cost_of(graph, i);
			/* The priors are to even out a branch, and not to draw flow to it. */
			if (forks(&graph->blocks.entries[i]))
				run->cost += 2 * BRANCH_PRIOR / run->flow;
		}
		err = flow__improve(graph->arcs, graph->nr_arcs, 2 * nr + 1);
		if (err == -ENOMEM)
			return err;
		graph->is_too_big = err;
	}

	/* Then each block has to go by its own samples. */
	for (u32 i = 0; graph->is_too_big && i < nr; i++) {
		struct flow_arc *run = arc_of(graph, i, ARC_RUN);

		run->flow = (run->gain + ENTRY_PRIOR) / cost_of(graph, i);
		arc_of(graph, i, ARC_ENTER)->flow = run->flow;
	}
	return 0;
}

/* The function that @block calls, or jumps to in the place of a call, if it has samples. */
static struct graph *callee_of(struct autofdo_coverage *coverage, struct graph *graphs,
			       const struct graph *caller, const struct autofdo_block *block)
{
	u64 addr = block->callee ?: block->falls ? 0 : block->target;
	struct autofdo_body *body;

	if (!addr || autofdo_coverage__find(coverage, addr, &body) || !body || !body->rank ||
	    body->entry != addr || (body == caller->body && !block->callee))
		return NULL;
	return graphs[body->rank - 1].blocks.nr ? &graphs[body->rank - 1] : NULL;
}

/*
 * A call has few samples of its own, and its callee many. Credit each call with
 * its share of those, as if the callee was inlined.
 */
static void credit_calls(struct autofdo_coverage *coverage, struct graph *graphs, struct graph *end)
{
	struct graph *graph, *callee;

	for (graph = graphs; graph < end; graph++) {
		for (u32 i = 0; i < graph->blocks.nr; i++) {
			callee = callee_of(coverage, graphs, graph, &graph->blocks.entries[i]);
			if (callee)
				callee->calls += arc_of(graph, i, ARC_RUN)->flow;
		}
	}

	for (graph = graphs; graph < end; graph++) {
		for (u32 i = 0; i < graph->blocks.nr; i++) {
			struct flow_arc *run = arc_of(graph, i, ARC_RUN);
			double entries;
			u32 cost;

			callee = callee_of(coverage, graphs, graph, &graph->blocks.entries[i]);
			if (!callee)
				continue;
			entries = arc_of(callee, callee->entry, ARC_ENTER)->flow;
			cost = fmin(callee->nr_samples / entries, MAX_CALL_COST);
			graph->blocks.entries[i].nr_insns += cost;
			run->gain += cost * run->flow *
				     fmin(entries / callee->calls, MAX_CALL_RATIO);
		}
	}
}

/* Cold is what is rare, and what no direct way leads to from the entry or from busier code. */
static int find_cold(struct graph *graph)
{
	struct autofdo_block *blocks = graph->blocks.entries;
	struct autofdo_block **todo = calloc(2 * graph->blocks.nr + 1, sizeof(*todo));
	double busiest = 0;
	size_t nr = 0;

	if (!todo)
		return -ENOMEM;

	for (u32 i = 0; i < graph->blocks.nr; i++)
		busiest = fmax(busiest, arc_of(graph, i, ARC_RUN)->flow);
	for (u32 i = 0; busiest >= 1 && i < graph->blocks.nr; i++) {
		blocks[i].is_cold = true;
		if (i == graph->entry || arc_of(graph, i, ARC_RUN)->flow * RARE_RATIO >= busiest)
			todo[nr++] = &blocks[i];
	}
	while (nr) {
		struct autofdo_block *block = todo[--nr];

		if (!block || !block->is_cold)
			continue;
		block->is_cold = false;
		todo[nr++] = block->falls ? block + 1 : NULL;
		todo[nr++] = autofdo_blocks__find(&graph->blocks, block->target);
	}
	free(todo);
	return 0;
}

static u64 count_of(const struct graph *graph, u32 block, int kind)
{
	return arc_of(graph, block, kind)->flow * SCALE + MIN_COUNT;
}

static int add_runs(const struct graph *graph, u64 code_start, struct autofdo_pairs *runs)
{
	graph->body->nr_entries = count_of(graph, graph->entry, ARC_ENTER);
	for (u32 i = 0; i < graph->blocks.nr; i++) {
		const struct autofdo_block *block = &graph->blocks.entries[i];

		if (autofdo_pairs__add(runs, block->start - code_start, block->end - 1 - code_start,
				       block->is_cold ? 0 : count_of(graph, i, ARC_RUN)))
			return -ENOMEM;
	}
	return 0;
}

int autofdo_coverage__estimate(struct autofdo_coverage *coverage, bool of_time,
			       enum autofdo_format format)
{
	struct graph *graphs = calloc(coverage->nr_bodies + 1, sizeof(*graphs)), *graph;
	struct graph *end = graphs;
	struct autofdo_tally runs = {};
	struct autofdo_body *body;
	int err = 0;

	if (!graphs)
		return -ENOMEM;

	list_for_each_entry(body, &coverage->bodies, node) {
		*end++ = (struct graph){ .body = body, .block_cost = of_time ? BLOCK_COST : 0 };
	}
	for (graph = graphs; !err && graph < end; graph++) {
		export__progress("Estimating counts: %u of %u functions", graph->body->rank,
				 coverage->nr_bodies);
		err = build(graph, coverage) ?: solve(graph);
	}
	if (!err)
		credit_calls(coverage, graphs, end);
	for (graph = graphs; !err && graph < end; graph++)
		err = solve(graph);
	export__clear_progress();

	for (graph = graphs; graph < end; graph++) {
		if (!err && format < AUTOFDO_FORMAT_GCOV3)
			err = find_cold(graph);
		err = err ?: add_runs(graph, coverage->binary->code_start, &runs.ranges);
		free(graph->blocks.entries);
		free(graph->arcs);
	}
	err = err ?: autofdo_coverage__replace(coverage, &runs.ranges);
	autofdo_tally__exit(&runs);
	free(graphs);
	return err;
}
