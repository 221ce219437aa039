// SPDX-License-Identifier: GPL-2.0
/* A little of everything that a profile describes. Tests find lines by their comments. */
#include <stdlib.h>

#define ATTRIBUTE(name) __attribute__((name))
#define NOINLINE ATTRIBUTE(__noinline__)

typedef unsigned int (*operation)(unsigned int);

unsigned int sink, state = 1, table[64];

static inline unsigned int next_random(void)
{
	state = state * 1103515245 + 12345;
	return state >> 16;
}

NOINLINE void often(void)
{
	sink += 3;
}

NOINLINE void seldom(void)
{
	sink ^= 5;
}

NOINLINE ATTRIBUTE(__cold__) void complain(unsigned int value)
{
	sink -= value;
}

NOINLINE void biased(unsigned int i)
{
	if (i % 10 != 0)
		often();
	else
		seldom();
	state++;
}

NOINLINE unsigned int hot_target(unsigned int value)
{
	return value * 7 + 1;
}

NOINLINE unsigned int cold_target(unsigned int value)
{
	return value / 3;
}

operation operations[2] = { hot_target, cold_target };

NOINLINE unsigned int dispatch(operation run, unsigned int value)
{
	unsigned int result = run(value);

	return result + 1;
}

NOINLINE unsigned int checked(unsigned int value)
{
	if (value % 16 == 0) {
		complain(value); /* cold */
		sink++;
	}
	if (value == ~0U)
		abort(); /* never */
	return value + sink;
}

static NOINLINE unsigned int cloned(unsigned int value, unsigned int mode)
{
	for (unsigned int i = 0; i < 3 + (value & 3); i++) {
		if (mode == 1)
			value = value / (mode + 2) + table[i];
		else
			value = value % (mode + 9) ^ table[i];
		table[i] = value;
	}
	return value;
}

NOINLINE unsigned int unrolled(unsigned int nr)
{
	unsigned int sum = 1;

	for (unsigned int i = 0; i < nr; i++)
		sum = sum * 31 + table[i]; /* unrolled */
	return sum;
}

NOINLINE unsigned int recursive(unsigned int depth)
{
	if (depth < 2)
		return sink;
	sink += recursive(depth - 1);
	return sink * 3;
}

int work(int rounds)
{
	for (int i = 0; i < rounds; i++) {
		unsigned int value = next_random();

		biased(i);
		sink += dispatch(operations[i % 20 == 0], value);
		sink += checked(i);
		sink += cloned(value, 1);
		sink += cloned(next_random(), 7);
		if (i % 4 == 0)
			sink += unrolled(16 + (state & 8)) + recursive(value & 3);
	}
	return 0;
}
