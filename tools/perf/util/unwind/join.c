// SPDX-License-Identifier: GPL-2.0
/*
 * Completes a chain that is deeper than its stack dump, with the outer frames of
 * the same thread's last whole chain. The idea is from simpleperf's
 * CallChainJoiner, which takes an equal IP and SP for the same frame.
 *
 * That is too little: between two samples the thread may have returned, and come
 * back to the same place from another caller. Nothing in the dump can prove that
 * it has not, so ask for all the evidence there is. See judge().
 */
#include "join.h"

#include <stdlib.h>
#include <linux/bitmap.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "image.h"
#include "trail.h"
#include "util/comm.h"
#include "util/thread.h"

#define NR_STACKS		1024
#define PLACES_BITS		16
#define FAMILIAR_BITS		14
#define SEEN_BITS		12
/* In all stacks together. */
#define MAX_KNOWN_FRAMES	262144
#define LOCALS_WORDS		8
/* Two callers that take turns are unlikely to hide for so many whole chains. */
#define MIN_SIGHTINGS		8
/* More than most recursions go through. */
#define MANY_CALLS		6
/* In a thread that runs so much code, a new address is no surprise. */
#define MANY_ADDRESSES		512

/* A call at one depth of one thread's stack, and who has been seen to lead there. */
struct place {
	u32 key;
	u32 callers;
	u8 sightings;
	bool ambiguous;
};

struct known_frame {
	struct unwind_frame frame;
	/* A hash of the words at SP. Callees may change them, so it only counts if equal. */
	u32 locals;
	/* It has had the same callers in MIN_SIGHTINGS chains, or is joined to one that has. */
	bool settled;
	/* This place or one further out has been reached in two ways. */
	bool ambiguous;
};

/* A thread's stack, as of its last chain that was whole or joined. */
struct known_stack {
	u64 owner;
	/* Outermost first. */
	struct known_frame *frames;
	int nr;
	int allocated;
	/* The thread's previous sample had a whole chain. */
	bool fresh;
	/* The hashed addresses of its whole chains, and of all its chains. */
	DECLARE_BITMAP(familiar, 1 << FAMILIAR_BITS);
	DECLARE_BITMAP(seen, 1 << SEEN_BITS);
	int nr_seen;
};

/* In both tables a newcomer takes over the slot, and starts with no evidence. */
struct unwind_joiner {
	struct known_stack stacks[NR_STACKS];
	struct place places[1 << PLACES_BITS];
	int allocated;
};

struct unwind_joiner *unwind_joiner__new(void)
{
	return calloc(1, sizeof(struct unwind_joiner));
}

static void forget_frames(struct unwind_joiner *joiner, struct known_stack *stack)
{
	joiner->allocated -= stack->allocated;
	stack->allocated = 0;
	stack->nr = 0;
	zfree(&stack->frames);
}

static void forget_all_frames(struct unwind_joiner *joiner)
{
	for (int i = 0; i < NR_STACKS; i++) {
		if (joiner->stacks[i].frames)
			forget_frames(joiner, &joiner->stacks[i]);
	}
}

void unwind_joiner__delete(struct unwind_joiner *joiner)
{
	if (joiner)
		forget_all_frames(joiner);
	free(joiner);
}

static struct known_stack *find_stack(struct unwind_joiner *joiner, struct thread *thread)
{
	struct known_stack *stack = &joiner->stacks[(u32)thread__tid(thread) % NR_STACKS];
	/* An exec brings a new comm, and so does the fork that reuses a dead thread's ID. */
	const struct comm *comm = thread__comm(thread);
	u64 owner = unwind_hash(unwind_hash((uintptr_t)comm, thread__tid(thread)), comm->start);

	if (stack->owner != owner) {
		forget_frames(joiner, stack);
		*stack = (struct known_stack){ .owner = owner };
	}
	return stack;
}

/* Returns false, with the stack forgotten, if there is no room for @nr frames. */
static bool reserve(struct unwind_joiner *joiner, struct known_stack *stack, int nr)
{
	struct known_frame *frames = NULL;

	if (nr <= stack->allocated)
		return true;

	if (joiner->allocated - stack->allocated + nr > MAX_KNOWN_FRAMES)
		forget_all_frames(joiner);
	else if (nr <= UNWIND_MAX_FRAMES)
		frames = realloc(stack->frames, nr * sizeof(*frames));
	if (!frames) {
		forget_frames(joiner, stack);
		return false;
	}

	joiner->allocated += nr - stack->allocated;
	stack->allocated = nr;
	stack->frames = frames;
	return true;
}

/* Returns 0 if they are not all in the dump. */
static u32 hash_locals(const struct unwind_request *req, u64 sp)
{
	u64 hash = 0, word;

	for (int i = 0; i < LOCALS_WORDS; i++) {
		if (!unwind_request__read(req, sp + i * req->word_size, &word))
			return 0;
		hash = unwind_hash(hash, word);
	}
	return hash | 1;
}

static const struct place *visit(struct unwind_joiner *joiner, const struct known_stack *stack,
				 const struct unwind_frame *frame, u32 callers)
{
	u64 hash = unwind_hash(unwind_hash(stack->owner, frame->sp), frame->ip);
	struct place *place = &joiner->places[hash_64(hash, PLACES_BITS)];

	if (place->key != hash >> 32)
		*place = (struct place){ .key = hash >> 32, .callers = callers };

	if (place->callers != callers)
		place->ambiguous = true;
	else if (place->sightings < MIN_SIGHTINGS)
		place->sightings++;
	return place;
}

static void learn(struct unwind_joiner *joiner, struct known_stack *stack,
		  const struct unwind_request *req)
{
	const struct unwind_trail *trail = req->trail;
	bool ambiguous = false;
	u64 callers = 0;

	if (!reserve(joiner, stack, trail->nr))
		return;

	stack->nr = 0;
	for (int i = trail->nr - 1; i >= 0; i--) {
		const struct unwind_frame *frame = &trail->frames[i];
		const struct place *place = visit(joiner, stack, frame, callers);

		ambiguous |= place->ambiguous;
		stack->frames[stack->nr++] = (struct known_frame){
			.frame = *frame,
			.locals = hash_locals(req, frame->sp),
			.settled = place->sightings == MIN_SIGHTINGS,
			.ambiguous = ambiguous,
		};
		__set_bit(hash_64(frame->ip, FAMILIAR_BITS), stack->familiar);
		callers = unwind_hash(callers, frame->ip);
	}
}

static bool same_call(const struct unwind_frame *a, const struct unwind_frame *b)
{
	return a->ip == b->ip && a->sp == b->sp && a->regs == b->regs && a->code == b->code;
}

static bool is_familiar(const struct known_stack *stack, const struct unwind_trail *trail)
{
	for (int i = 0; i < trail->nr; i++) {
		if (!test_bit(hash_64(trail->frames[i].ip, FAMILIAR_BITS), stack->familiar))
			return false;
	}
	return true;
}

/*
 * The last @shared frames of the trail are those of @stack from @seam on, down to
 * their registers. Is that enough to take the frames before @seam for their callers?
 */
static bool judge(const struct known_stack *stack, const struct unwind_request *req, int seam,
		  int shared, bool *settled)
{
	u64 calls = 0;

	if (!shared || stack->frames[seam].ambiguous)
		return false;

	for (int i = seam; i < seam + shared; i++) {
		const struct known_frame *known = &stack->frames[i];

		if (known->locals && known->locals == hash_locals(req, known->frame.sp)) {
			calls |= BIT_ULL(hash_64(known->frame.ip, 6));
			*settled |= known->settled;
		}
	}

	if (hweight64(calls) >= MANY_CALLS && stack->nr_seen >= MANY_ADDRESSES)
		return *settled || stack->fresh;

	/*
	 * A recursion or a small program looks the same under any caller. Code that
	 * has only ever run out of sight of the outer frames may have a caller that
	 * has not been seen.
	 */
	return *settled && is_familiar(stack, req->trail);
}

static bool still_mapped(const struct known_stack *stack, const struct unwind_request *req, int nr)
{
	struct unwind_code code = {};

	for (int i = 0; i < nr; i++) {
		const struct unwind_frame *frame = &stack->frames[i].frame;

		if (frame->ip < code.start || frame->ip >= code.end)
			unwind_code__find(&code, req, frame->ip);
		if (!code.executable || frame->code != unwind_code__hash(&code))
			return false;
	}
	return true;
}

static bool complete(struct unwind_joiner *joiner, struct known_stack *stack,
		     const struct unwind_request *req, struct unwind_chain *chain)
{
	const struct unwind_trail *trail = req->trail;
	const struct unwind_frame *last = &trail->frames[trail->nr - 1];
	int seam = 0, shared = 0;
	bool settled = false;

	while (seam < stack->nr && stack->frames[seam].frame.sp > last->sp)
		seam++;
	while (shared < trail->nr && seam + shared < stack->nr &&
	       same_call(&stack->frames[seam + shared].frame, last - shared))
		shared++;

	/* The others have returned. */
	stack->nr = seam + shared;

	if (!judge(stack, req, seam, shared, &settled))
		return false;
	if (!still_mapped(stack, req, seam)) {
		stack->nr = 0;
		return false;
	}

	chain->stop = UNWIND_STOP__COMPLETE;
	for (int i = seam - 1; i >= 0; i--)
		unwind_chain__add(chain, stack->frames[i].frame.ip);

	/* The new frames are as sure as this join, and can carry the next one deeper. */
	if (!reserve(joiner, stack, seam + trail->nr))
		return true;
	for (int i = shared; i < trail->nr; i++) {
		stack->frames[stack->nr] = (struct known_frame){
			.frame = last[-i],
			.locals = hash_locals(req, last[-i].sp),
			.settled = settled,
			.ambiguous = stack->frames[stack->nr - 1].ambiguous,
		};
		stack->nr++;
	}
	return true;
}

bool unwind_joiner__join(struct unwind_joiner *joiner, const struct unwind_request *req,
			 struct unwind_chain *chain)
{
	struct known_stack *stack = find_stack(joiner, req->thread);
	bool whole = chain->stop == UNWIND_STOP__COMPLETE, joined = false;

	for (int i = 0; i < req->trail->nr && stack->nr_seen < MANY_ADDRESSES; i++) {
		if (!__test_and_set_bit(hash_64(req->trail->frames[i].ip, SEEN_BITS), stack->seen))
			stack->nr_seen++;
	}

	if (whole)
		learn(joiner, stack, req);
	else if (chain->stop == UNWIND_STOP__DUMP_TOO_SMALL)
		joined = complete(joiner, stack, req, chain);

	stack->fresh = whole;
	return joined;
}
