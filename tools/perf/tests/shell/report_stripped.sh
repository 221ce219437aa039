#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# One row for each function of a stripped binary

set -e -o pipefail

skip()
{
	echo "Skip: $1"
	exit 2
}

for tool in cc nm strip; do
	command -v "$tool" > /dev/null || skip "no $tool"
done
perf check feature -q dwarf || skip "perf was built without libdw"

scratch=$(mktemp -d /tmp/__perf_test.report_stripped.XXXXX)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export HOME=$scratch

cat > prog.c << 'END'
#define SPIN { for (volatile int i = 0; i < 30000000; i++); }
void one(void) SPIN
void two(void) SPIN
int main(void) { one(); two(); return 0; }
END

labels()
{
	nm full | grep -E " ($1)\$" | while read -r addr _; do
		printf '0x%016x\n' "0x$addr"
	done | sort
}

rows()
{
	perf report -i perf.data --stdio -q -g none -s dso,sym --percent-limit 10 "$@" |
		awk '/ prog / { print $NF }' | sort
}

for link in -pie -no-pie -static; do
	cc -fPIE $link -fasynchronous-unwind-tables prog.c -o full || [ $link = -static ]
	strip full -o prog
	perf record -q -N -g -e cpu-clock:u -o perf.data ./prog

	diff -u <(labels 'one|two') <(rows --no-children)
	diff -u /dev/null <(comm -23 <(labels 'one|two|main') <(rows --children))
	diff -u <(labels 'one|two') <(rows --no-children -S "$(labels 'one|two' | paste -sd,)")
	diff -u /dev/null <(rows --hide-unresolved 2> /dev/null)
	diff -u <(echo '[unknown]') \
		<(perf script -i perf.data -G -F ip,sym --dsos prog | awk '{ print $2 }' | sort -u)
done
