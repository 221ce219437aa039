/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_AUTOFDO_MATCH_H
#define __PERF_AUTOFDO_MATCH_H

#include <linux/list.h>

#include "tally.h"

struct autofdo_binary;
struct machine;
struct map;

/*
 * Finds the binary among the DSOs of one recording. A match by file name only
 * stands if no better one turns up, so each candidate is tallied on its own,
 * and the choice is made at the end.
 */
struct autofdo_matcher {
	const struct autofdo_binary *binary;
	struct machine *machine;
	struct list_head candidates;
	/* Set if a mapping of the binary could not be placed, to say why. */
	const char *obstacle;
};

/* The @size addresses from @start, which are all of the binary or all not. */
struct autofdo_window {
	u64 start;
	u64 size;
	/* NULL for other code. */
	struct autofdo_tally *tally;
	/* What @start is in @tally. */
	u32 offset;
};

void autofdo_matcher__init(struct autofdo_matcher *matcher, const struct autofdo_binary *binary,
			   struct machine *machine);
void autofdo_matcher__exit(struct autofdo_matcher *matcher);

/* Gives a window that holds @addr, which is in @map. Returns 0 or -ENOMEM. */
int autofdo_matcher__window(struct autofdo_matcher *matcher, struct map *map, u64 addr,
			    struct autofdo_window *window);

/*
 * Adds the tallies of the best match in the recording @input to @total.
 * Returns -ENOENT, silently, if the binary was not mapped. Says why for other
 * errors but -ENOMEM.
 */
int autofdo_matcher__choose(struct autofdo_matcher *matcher, const char *input,
			    struct autofdo_tally *total);

#endif /* __PERF_AUTOFDO_MATCH_H */
