/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_AUTOFDO_FLOW_H
#define __PERF_AUTOFDO_FLOW_H

#include <linux/types.h>

struct flow_arc {
	u32 from, to;
	/* Both are above 0. On its own, the arc would have a flow of @gain / @cost. */
	double flow, gain;
	double cost;
};

/**
 * flow__improve - take a step towards the most likely flow through a graph
 *
 * That is the one with the highest sum of gain * log(flow) - cost * flow. As
 * much must flow into each node as out of it, and that stays so.
 *
 * Return: 0, -ENOMEM, or -E2BIG if the graph's cycles are too long.
 */
int flow__improve(struct flow_arc *arcs, u32 nr_arcs, u32 nr_nodes);

#endif /* __PERF_AUTOFDO_FLOW_H */
