#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Callers are looked up at the call

set -e -o pipefail

skip()
{
	echo "Skip: $1"
	exit 2
}

[ "$(uname -m)" = x86_64 ] || skip "the workload is for x86-64"
command -v cc > /dev/null || skip "no cc"
perf check feature -q dwarf || skip "perf was built without libdw"

scratch=$(mktemp -d /tmp/__perf_test.callchain_return.XXXXX)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export HOME=$scratch

cat > prog.c << 'END'
#include <signal.h>
#include <unistd.h>

#define INLINE static inline __attribute__((always_inline))
#define KEEP __attribute__((noinline))

volatile long sink;

KEEP void spin(int quit)
{
	sink = (long)__builtin_frame_address(0);
	for (long i = 0; i < 50000000; i++) sink += i;
	if (quit == 1) _exit(0);
}
INLINE void bystander(void) { sink = 1; }
INLINE void wrapper(void) { spin(0); }
KEEP void after(void) { spin(0);
	bystander(); }
KEEP void inside(void) { wrapper();
	sink = 2; }
KEEP void handler(int sig) { spin(sig); sink = 3; }
KEEP void last(void) { spin(1); __builtin_unreachable(); }
KEEP void neighbour(void) { sink = 4; }
int main(void) { after(); inside(); signal(SIGUSR1, handler); raise(SIGUSR1); last(); }
END
# Static, to have a symbol for the signal trampoline.
cc -O1 -g -fno-omit-frame-pointer -fno-toplevel-reorder -static prog.c -o prog
perf record -q -N -g -e cpu-clock:u -o perf.data ./prog

# The two frames above spin.
callers()
{
	perf script -i perf.data -F ip,sym | sed 's/ (inlined)//' |
		awk -v RS= '$2 == "spin" && $4 != "main" { print $4, $6 }' | sort -u
}

diff -u <(printf '%s\n' 'after main' 'handler __restore_rt' 'last main' 'wrapper inside') \
	<(callers)

perf report -i perf.data --stdio --no-children -g folded,0,caller -s sym > report
grep -q '__restore_rt;handler;spin' report

# The address and its offset are still those that the call returns to.
read -r start size < <(nm -P prog | awk '$1 == "last" { print $3, $4 }')
perf script -i perf.data -F ip,sym,symoff > script
grep -q "$(printf ' %x last+0x%x$' $((0x$start + 0x$size)) $((0x$size)))" script

for inline in --inline --no-inline; do
	diff -u <(printf 'prog.c:17\n') <(perf script -i perf.data -F ip,sym,srcline $inline |
		awk '$2 == "after" && getline { print $1 }' | sort -u)
	perf report -i perf.data --stdio -g none --children -s srcline $inline > report
	grep -qw prog.c:17 report
done

perf record -q -N --call-graph dwarf -e cpu-clock/stack-size=1024/u -o sized.data true
perf evlist -v -i sized.data > attrs
grep -q 'sample_stack_user: 1024' attrs

# The JSON converter has the callchains of 'perf script'.
same_in_json()
{
	perf data convert -f -i perf.data --to-json perf.json
	perf script -i perf.data -F ip,sym --no-inline > script
	diff -u <(awk '$2 ~ /^[^[]/ { print $2 }' script) \
		<(awk -F'"' '$2 == "symbol" { print $4 }' perf.json)
	grep -q '"symbol"' perf.json
}

perf record -q -N -F 200 --call-graph dwarf -e cpu-clock:u -o perf.data ./prog
same_in_json

# Only a sample in the kernel is deferred. Not every kernel or user can have that.
if perf record -q -N --call-graph fp,defer -e cpu-clock:k -o perf.data \
	dd if=/dev/zero of=/dev/null count=100000 2> /dev/null; then
	same_in_json
fi
