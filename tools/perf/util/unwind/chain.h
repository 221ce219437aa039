/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_CHAIN_H
#define __PERF_UNWIND_CHAIN_H

#include <stdbool.h>
#include <linux/types.h>

/* No stack dump has room for more return addresses. */
#define UNWIND_MAX_FRAMES 16384

/* Why a chain has no more frames. */
enum unwind_stop {
	UNWIND_STOP__COMPLETE,
	UNWIND_STOP__DUMP_TOO_SMALL,
	UNWIND_STOP__OUT_OF_REACH,
	UNWIND_STOP__NO_INFO,
	UNWIND_STOP__NO_BINARY,
	UNWIND_STOP__LIMIT,
	/* Only the statistics tell these from DUMP_TOO_SMALL and NO_INFO. */
	UNWIND_STOP__PAGE_MISSING,
	UNWIND_STOP__NO_FILE,
	UNWIND_STOP__DEAD_END,
	UNWIND_STOP__MAX
};

const char *unwind_stop__name(enum unwind_stop stop);

struct unwind_chain {
	/*
	 * Innermost first. A caller's address is the last byte of its call, not
	 * the return address, which may be in the next function or source line.
	 */
	u64			*ips;
	int			nr;
	int			max;
	enum unwind_stop	stop;
	/* No frame rule covers ips[0], so the frames after it are guesses. */
	bool			top_has_no_rule;
};

/* Returns false if the chain is full, which ends it. */
static inline bool unwind_chain__add(struct unwind_chain *chain, u64 ip)
{
	if (chain->nr == chain->max) {
		chain->stop = UNWIND_STOP__LIMIT;
		return false;
	}
	chain->ips[chain->nr++] = ip;
	return true;
}

#endif /* __PERF_UNWIND_CHAIN_H */
