#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Lines and code in a second executable segment

set -e -o pipefail

skip()
{
	echo "Skip: $1"
	exit 2
}

for tool in cc objdump; do
	command -v "$tool" > /dev/null || skip "no $tool"
done
perf check feature -q dwarf || skip "perf was built without libdw"

scratch=$(mktemp -d /tmp/__perf_test.symbols_segments.XXXXX)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export HOME=$scratch

cat > prog.c << 'END'
volatile long sink;
__attribute__((noinline)) void near(void) { sink = 1; }
static inline __attribute__((always_inline)) void step(long i) { sink += i; }
__attribute__((noinline, section(".far"))) void far(void)
{
	for (long i = 0; i < 100000000; i++) step(i);
	near();
}
int main(void) { far(); return 0; }
END
cc -O1 -g -no-pie -Wl,--section-start=.far=0x800000 prog.c -o prog
perf record -q -N -g -e cpu-clock:u -o perf.data ./prog

perf script -i perf.data -F ip,sym,srcline > script
grep -q ' step$' script
grep -q 'prog.c:3 (inlined)' script

perf annotate -i perf.data --stdio far > listing
grep -q ' 800000:' listing
grep -q '<near>' listing
