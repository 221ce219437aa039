#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# DWARF call chains that are deeper than the stack dump

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")/lib/unwind.sh"

[ "${STYLES[0]}" = libdw ] || skip "perf was built without libdw"
perf record -q -N -B -e cpu-clock:u -o perf.data true ||
	skip "cannot record: see kernel.perf_event_paranoid"

# slow() works at every depth. fast() is only ever sampled at the bottom.
cat > prog.c << 'END'
static int hurry;

void on_the_way(void) { for (volatile int i = 0; i < 1000000; i++); }
void fast_bottom(void) { for (volatile int i = 0; i < 10000000; i++); }

void descend(int depth)
{
	volatile char room[200];

	if (!hurry)
		on_the_way();
	if (depth)
		descend(depth - 1);
	else if (hurry)
		fast_bottom();
}

void slow(void) { hurry = 0; descend(40); }
void fast(void) { hurry = 1; descend(40); }

int main(void)
{
	for (int i = 0; i < 10; i++)
		slow();
	fast();
	return 0;
}
END
must gcc -O0 prog.c -o prog
must perf record -q -N -e cpu-clock:u -F 2000 --call-graph dwarf,4096 -o perf.data ./prog

# count PATTERN: the chains that match, and have more frames than a dump has room for.
count()
{
	perf script -i perf.data -F ip,sym 2> /dev/null |
		awk -v RS= -v pattern="$1" '$0 ~ pattern && NF > 2 * 30 { n++ } END { print n + 0 }'
}

[ "$(count .)" = 0 ] || fail "chains are joined unasked"

printf '%s\n' '[unwind]' join=true >> "$PERF_CONFIG"
[ "$(count 'on_the_way.* slow.* main')" -gt 0 ] || fail "no deep chain reaches main()"
[ "$(count 'fast_bottom.* slow')" = 0 ] || fail "slow() is taken for the caller of fast_bottom()"

finish
