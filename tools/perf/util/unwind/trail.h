/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_TRAIL_H
#define __PERF_UNWIND_TRAIL_H

#include <linux/hash.h>
#include "chain.h"
#include "image.h"

/* What a walk knew of a frame, beside its address. */
struct unwind_frame {
	u64 ip;
	u64 sp;
	/* Only on x86. */
	u64 fp;
	/* A hash of the callee-saved registers, which stay as they are until the call returns. */
	u32 regs;
	/* A hash of the file at @ip, and of where it is mapped. */
	u32 code;
};

/* The frames of the last walk by cached rules, innermost first. */
struct unwind_trail {
	int nr;
	struct unwind_frame frames[UNWIND_MAX_FRAMES];
};

static inline u64 unwind_hash(u64 hash, u64 value)
{
	hash = (hash ^ value) * GOLDEN_RATIO_64;
	return hash ^ hash >> 32;
}

static inline u32 unwind_code__hash(const struct unwind_code *code)
{
	return unwind_hash((uintptr_t)code->image, code->bias);
}

#endif /* __PERF_UNWIND_TRAIL_H */
