// SPDX-License-Identifier: GPL-2.0
// Each case runs the same loop in a function for which GCC writes no DW_AT_decl_line.
#include <coroutine>

#ifdef __clang__
#define noipa noinline
#endif

volatile unsigned sink;
extern "C" __attribute__((noipa)) void often() { sink = 1; }
extern "C" __attribute__((noipa)) void seldom() { sink = 2; }

#define ROUNDS 200
#define RARE(i) ((i) % 10 == 9)

template <class F> __attribute__((noipa)) void call(F f) { f(ROUNDS); }

struct Task {
	struct promise_type {
		Task get_return_object() { return {}; }
		std::suspend_never initial_suspend() { return {}; }
		std::suspend_never final_suspend() noexcept { return {}; }
		void return_void() {}
		void unhandled_exception() {}
	};
};

#if defined(LAMBDA)
__attribute__((noipa)) void run(int n)
{
	int first = n - ROUNDS;

	call([&,
	      first]
	     (PARAMETER last) __attribute__((LAMBDA))
	{
		for (int i = first; i < last; i++) {
			if (RARE(i))
				seldom();
			else
				often();
		}
	});
}
#elif defined(_OPENMP)
__attribute__((noipa)) void run(int n)
{
#pragma omp parallel for num_threads(1)
	for (int i = 0; i < n; i++) {
		if (RARE(i))
			seldom();
		else
			often();
	}
}
#else
__attribute__((noipa)) Task run(int n)
{
	for (int i = 0; i < n; i++) {
		if (RARE(i))
			seldom();
		else
			often();
	}
	co_return;
}
#endif

int main()
{
	run(ROUNDS);
}
