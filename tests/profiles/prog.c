// SPDX-License-Identifier: GPL-2.0
/* The tests know the lines of this file by their comments. */
#include <unistd.h>

#define noinline __attribute__((__noipa__))

static volatile long sink;

noinline void spin(long rounds)
{
	while (rounds--)
		sink++;
}

static __always_inline void wrapper(void)
{
	/* wrapper starts */
	spin(30000000); /* wrapper calls */
	sink++;
}

noinline void nap(void)
{
	usleep(20000);
	sink++;
}

noinline void deep(int levels)
{
	volatile char pad[512];

	if (levels)
		deep(levels - 1);
	else
		spin(30000000);
	pad[0] = 0;
}

noinline void outer(void)
{
	/* outer starts */
	wrapper(); /* outer calls */
	for (int i = 0; i < 3; i++)
		nap();
}

int main(void)
{
	outer();
	deep(200);
	return 0;
}
