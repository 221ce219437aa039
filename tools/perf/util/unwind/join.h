/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_JOIN_H
#define __PERF_UNWIND_JOIN_H

#include "request.h"

/* What has been seen of the stacks of all threads. */
struct unwind_joiner;

/* Returns NULL if out of memory. */
struct unwind_joiner *unwind_joiner__new(void);
void unwind_joiner__delete(struct unwind_joiner *joiner);

/*
 * Learns from a whole @chain, or tries to complete one that its dump has cut.
 * req->trail must end as @chain does. Returns whether frames were added.
 */
bool unwind_joiner__join(struct unwind_joiner *joiner, const struct unwind_request *req,
			 struct unwind_chain *chain);

#endif /* __PERF_UNWIND_JOIN_H */
