#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A library that is overwritten while perf runs costs its frames at most

# shellcheck source=tests/unwind/lib.sh
. "$(dirname "$0")/unwind/lib.sh"

perf record -q -e cpu-clock:u -o perf.data true || skip "cannot record: see kernel.perf_event_paranoid"

cat > lib.c << 'END'
const char padding[1 << 17] = { 1 };
void first(void) { for (volatile int i = 0; i < 30000000; i++); }
/* Each sample is at an address that has not been looked up yet. */
void second(void) { for (int i = 0; i < 100000; i++) asm(".rept 20000; nop; .endr"); }
END
# Calls first() for a while, or until a file appears. Then second().
cat > main.c << 'END'
#include <dlfcn.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>
void afterwards(void) { for (;;); }
int main(int argc, char **argv)
{
	void *lib = dlopen("./lib.so", RTLD_NOW);
	void (*first)(void) = dlsym(lib, "first"), (*second)(void) = dlsym(lib, "second");

	alarm(300);
	while (argc > 1 ? access(argv[1], F_OK) : clock() < CLOCKS_PER_SEC / 4)
		first();
	second();
	if (argc > 1) {
		fclose(fopen("lib.so", "w"));
		afterwards();
	}
	_exit(0);
}
END
must gcc -o prog main.c -ldl

# script_across_change VICTIM [OPTION]...: overwrites VICTIM after a third of the samples.
script_across_change()
{
	local third=$(($(wc -c < pipe) / 3))

	must cp "$1" saved
	{ head -c $third pipe; echo > "$1"; tail -c +$((third + 1)) pipe; } |
		"$PERF" script -i - -F ip,sym --no-inline "${@:2}" > chains 2> warnings ||
		fail "perf script ${*:2} ends with $? when $1 changes"
	must cp saved "$1"
	grep -q ' second$' chains || fail "no frames after $1 has changed"
}

for flags in -fasynchronous-unwind-tables -fno-asynchronous-unwind-tables; do
	must gcc -g -shared -fPIC $flags -o whole.so lib.c
	must objcopy --only-keep-debug whole.so ./lib.debug
	must objcopy --strip-debug --add-gnu-debuglink=lib.debug whole.so lib.so
	must perf record -q -N -e cpu-clock:u --call-graph dwarf -o - ./prog > pipe
	for setting in style=libunwind cache-rules=false cache-rules=true; do
		configure $setting
		script_across_change lib.so
		script_across_change lib.debug
	done
done

# await COMMAND...
await()
{
	for _ in {1..600}; do
		"$@" && return
		sleep 0.1
	done
	return 1
}

# The program empties the library, while perf top has yet to unwind its last samples.
must gcc -shared -fPIC -o lib.so lib.c
must mkfifo keys
./prog go_on &
program=$!
await grep -q lib.so /proc/$program/maps
"$PERF" top --stdio -d 1 -e cpu-clock:u --call-graph dwarf -p $program < keys > screen 2>&1 &
top=$!
exec 3> keys
await grep -q first screen || fail "perf top does not show the library"
touch go_on
# shellcheck disable=SC2317 # Called by await.
is_over() { grep -q afterwards screen || ! kill -0 "$top" 2> /dev/null; }
await is_over
grep -q afterwards screen || fail "perf top does not get over a change of the library"
kill $top $program 2> /dev/null
wait

# A deleted program is read from its process.
if [ "$EUID" -eq 0 ]; then
	must gcc -shared -fPIC -o lib.so lib.c
	./prog never &
	program=$!
	await grep -q lib.so /proc/$program/maps
	must rm prog lib.so
	HOME=$PWD/empty timeout 60 "$PERF" trace -p $program -e access,faccessat --call-graph dwarf \
		--max-events 1 > traced 2>&1
	kill $program
	grep -q ' _start ' traced || fail "perf trace does not unwind a deleted program"
fi

finish
