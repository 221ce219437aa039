// SPDX-License-Identifier: GPL-2.0
/*
 * Stacks of about 30 * FRAME bytes, most of them made to mislead the join.
 *
 *   deep <pattern> <shape> <rounds> <work>
 *
 *   one         Only caller_a(), which works at every depth.
 *   turns       caller_a() and caller_b() take turns at that.
 *   phases      caller_b() takes over half way.
 *   dives       They take turns, and only work at the bottom.
 *   hides       They take turns, and only caller_a() works on the way down.
 *   hides-late  The same, but caller_b() takes over half way.
 *
 * caller_a() and caller_b() have equal frames, and leave no trace in a register.
 * At the bottom, the stack of each calls its own leaf, unless ONE_LEAF is defined.
 */
#include <stdlib.h>
#include <string.h>

#define DEPTH	30
#define KEEP	__attribute__((noipa))

static volatile int is_b, dives, sink;
static void (*shape)(int depth);
static const char *pattern;
static int rounds, work;

#define SPIN(name, times) \
	KEEP static void name(void) { for (int i = 0; i < (times) * work; i++) sink++; }
SPIN(on_the_way, 1)
SPIN(leaf_a, 10)
SPIN(leaf_b, 10)

static inline __attribute__((always_inline)) void step(int depth, void (*next)(int depth))
{
	volatile char room[FRAME];

	room[FRAME / 2] = 0;
	if (!dives)
		on_the_way();
	if (depth)
		next(depth - 1);
	else
#ifdef ONE_LEAF
		leaf_a();
#else
		(is_b ? leaf_b : leaf_a)();
#endif
	sink += room[FRAME / 2];
}

KEEP static void recursion(int depth) { step(depth, recursion); }

static void ping(int depth);
KEEP static void pong(int depth) { step(depth, ping); }
KEEP static void ping(int depth) { step(depth, pong); }

/* No function is on this stack twice. */
#define RUNG(name, next) KEEP static void name(int depth) { step(depth, next); }
#define RUNGS(name, next) RUNG(name##4, next) RUNG(name##3, name##4) RUNG(name##2, name##3) \
			  RUNG(name##1, name##2) RUNG(name, name##1)
RUNGS(fifth, recursion)
RUNGS(fourth, fifth)
RUNGS(third, fourth)
RUNGS(second, third)
RUNGS(first, second)
RUNGS(ladder, first)

KEEP static void caller_a(void) { is_b = 0; shape(DEPTH); sink++; }
KEEP static void caller_b(void) { is_b = 1; shape(DEPTH); sink++; }

static int is(const char *name)
{
	return !strcmp(pattern, name);
}

int main(int argc, char **argv)
{
	static volatile int round, b;

	pattern = argv[1];
	shape = !strcmp(argv[2], "ladder") ? ladder : !strcmp(argv[2], "mutual") ? ping : recursion;
	rounds = atoi(argv[3]);
	work = atoi(argv[4]);

	for (round = 0; round < rounds; round++) {
		b = is("phases") || is("hides-late") ? round >= rounds / 2 : !is("one") && round % 2;
		dives = is("dives") || (b && strstr(pattern, "hides"));
		(b ? caller_b : caller_a)();
	}
	return 0;
}
