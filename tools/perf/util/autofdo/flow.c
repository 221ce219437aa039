// SPDX-License-Identifier: GPL-2.0
/*
 * Flow that is pushed around a cycle leaves every node balanced. So build a
 * spanning tree, and take a Newton step around the cycle that each other arc
 * closes. The tree is made of the arcs that mind a change least, so that the
 * cycles which share them hardly disturb each other.
 *
 * The tree is an array with each node's arc to its parent, NULL for a root.
 */
#include "flow.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

/* A step takes at most this share of an arc's flow. */
#define MAX_DRAIN	0.75
/* The longest that cycles may be on average. It keeps the time linear. */
#define MAX_CYCLE	500

static double slope(const struct flow_arc *arc)
{
	return arc->gain / arc->flow - arc->cost;
}

/* The second derivative, or more where the flow is too high, lest a step overshoot. */
static double stiffness(const struct flow_arc *arc)
{
	return fmax(arc->gain / arc->flow, arc->cost) / arc->flow;
}

struct ranked_arc {
	double stiffness;
	u32 index;
};

static int softest_first(const void *va, const void *vb)
{
	const struct ranked_arc *a = va, *b = vb;

	if (a->stiffness != b->stiffness)
		return a->stiffness < b->stiffness ? -1 : 1;
	return (a->index > b->index) - (a->index < b->index);
}

static u32 other_end(const struct flow_arc *arc, u32 node)
{
	return arc->from == node ? arc->to : arc->from;
}

static void make_root(struct flow_arc **tree, u32 node, u64 *work)
{
	struct flow_arc *below = NULL, *above;

	for (; (above = tree[node]); node = other_end(above, node), ++*work) {
		tree[node] = below;
		below = above;
	}
	tree[node] = below;
}

/* The tree leads from the end of @last up to its start. */
static void push_around(struct flow_arc **tree, struct flow_arc *last)
{
	double sum = slope(last), curve = stiffness(last), step;
	double least_along = last->flow, least_against = HUGE_VAL;
	struct flow_arc *arc;

	for (u32 node = last->to; (arc = tree[node]); node = other_end(arc, node)) {
		curve += stiffness(arc);
		if (arc->from == node) {
			sum += slope(arc);
			least_along = fmin(least_along, arc->flow);
		} else {
			sum -= slope(arc);
			least_against = fmin(least_against, arc->flow);
		}
	}

	step = fmin(fmax(sum / curve, -MAX_DRAIN * least_along), MAX_DRAIN * least_against);
	last->flow += step;
	for (u32 node = last->to; (arc = tree[node]); node = other_end(arc, node))
		arc->flow += arc->from == node ? step : -step;
}

int flow__improve(struct flow_arc *arcs, u32 nr_arcs, u32 nr_nodes)
{
	struct ranked_arc *order = calloc(nr_arcs, sizeof(*order));
	struct flow_arc **tree = calloc(nr_nodes, sizeof(*tree));
	int err = order && tree ? 0 : -ENOMEM;
	u64 work = 0;

	for (u32 i = 0; !err && i < nr_arcs; i++)
		order[i] = (struct ranked_arc){ stiffness(&arcs[i]), i };
	if (!err)
		qsort(order, nr_arcs, sizeof(*order), softest_first);

	for (u32 i = 0; !err && i < nr_arcs; i++) {
		struct flow_arc *arc = &arcs[order[i].index];
		u32 root = arc->to;

		make_root(tree, arc->from, &work);
		for (; tree[root]; work++)
			root = other_end(tree[root], root);
		if (root == arc->from)
			push_around(tree, arc);
		else
			tree[arc->from] = arc;
		if (work > (u64)MAX_CYCLE * nr_arcs)
			err = -E2BIG;
	}
	free(tree);
	free(order);
	return err;
}
