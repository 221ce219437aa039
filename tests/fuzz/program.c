// SPDX-License-Identifier: GPL-2.0
/* A tiny program with each kind of call and frame. The seeds are made of its runs. */

#include <stdalign.h>

/* seeds.py defines "noinline". */

int sink;
int (*pointer)(int n);

static inline int inner(int n)
{
	return n & 1 ? sink += n : sink--;
}

static inline int outer(int n)
{
	return inner(n) + inner(n + 3);
}

noinline int leaf(int n)
{
	return outer(n);
}

noinline int tail(int n)
{
	return leaf(n + 1);
}

noinline int dynamic(int n)
{
	alignas(32) int aligned = n;

	/* Makes the compiler keep both on the stack. */
	asm("" : : "r" (&aligned), "r" (__builtin_alloca(n)) : "memory");
	return pointer(aligned) + 1;
}

noinline int recurse(int n)
{
	return n ? recurse(n - 1) ^ tail(n) : dynamic(sink & 7);
}

void _start(void)
{
	pointer = tail;
	recurse(2);
#ifdef __x86_64__
	asm("syscall" : : "a" (60), "D" (0));
#else
	asm("int $0x80" : : "a" (1), "b" (0));
#endif
}
