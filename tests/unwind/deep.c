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

#define DEPTH		30
#define noinline	__attribute__((__noipa__))
#define barrier()	asm("" ::: "memory")

static int is_b, dives, round_nr, rounds, work;
static void (*shape)(int depth);
static const char *pattern;

static __always_inline void spin(int times)
{
	for (int i = 0; i < times * work; i++)
		barrier();
}

static noinline void on_the_way(void) { spin(1); }
static noinline void leaf_a(void) { spin(10); }
static noinline void leaf_b(void) { spin(10); }

static __always_inline void step(int depth, void (*next)(int depth))
{
	char room[FRAME];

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
	asm("" :: "m"(room));
}

static noinline void recursion(int depth) { step(depth, recursion); }

static void ping(int depth);
static noinline void pong(int depth) { step(depth, ping); }
static noinline void ping(int depth) { step(depth, pong); }

/* No function is on this stack twice. */
#define RUNG(name, next) static noinline void name(int depth) { step(depth, next); }
RUNG(rung30, recursion) RUNG(rung29, rung30) RUNG(rung28, rung29) RUNG(rung27, rung28)
RUNG(rung26, rung27) RUNG(rung25, rung26) RUNG(rung24, rung25) RUNG(rung23, rung24)
RUNG(rung22, rung23) RUNG(rung21, rung22) RUNG(rung20, rung21) RUNG(rung19, rung20)
RUNG(rung18, rung19) RUNG(rung17, rung18) RUNG(rung16, rung17) RUNG(rung15, rung16)
RUNG(rung14, rung15) RUNG(rung13, rung14) RUNG(rung12, rung13) RUNG(rung11, rung12)
RUNG(rung10, rung11) RUNG(rung9, rung10) RUNG(rung8, rung9) RUNG(rung7, rung8)
RUNG(rung6, rung7) RUNG(rung5, rung6) RUNG(rung4, rung5) RUNG(rung3, rung4)
RUNG(rung2, rung3) RUNG(rung1, rung2) RUNG(ladder, rung1)

static noinline void caller_a(void) { shape(DEPTH); barrier(); }
static noinline void caller_b(void) { shape(DEPTH); barrier(); }

static int is(const char *name)
{
	return !strcmp(pattern, name);
}

static noinline void plan_round(void)
{
	if (is("phases") || is("hides-late"))
		is_b = round_nr >= rounds / 2;
	else
		is_b = !is("one") && round_nr % 2;
	dives = is("dives") || (is_b && strstr(pattern, "hides"));
}

int main(int argc, char **argv)
{
	pattern = argv[1];
	shape = !strcmp(argv[2], "ladder") ? ladder : !strcmp(argv[2], "mutual") ? ping : recursion;
	rounds = atoi(argv[3]);
	work = atoi(argv[4]);

	for (round_nr = 0; round_nr < rounds; round_nr++) {
		plan_round();
		(is_b ? caller_b : caller_a)();
	}
	return 0;
}
