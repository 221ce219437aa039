#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Symbols of a binary with damaged section headers

set -e -o pipefail

skip()
{
	echo "Skip: $1"
	exit 2
}

for tool in cc readelf; do
	command -v "$tool" > /dev/null || skip "no $tool"
done
perf check feature -q libelf || skip "perf was built without libelf"

scratch=$(mktemp -d /tmp/__perf_test.damaged.XXXXX)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export LC_ALL=C

echo 'int main(void) { for (volatile int i = 0; i < 50000000; i++); }' > prog.c
cc prog.c -o whole
cp whole prog
readelf -hSW prog > headers
grep -q ELF64 headers || skip "not a 64-bit machine"
perf --buildid-dir cache record -q -N -e cpu-clock:u -o perf.data ./prog

# damage SECTION FIELD_OFFSET BYTES PATTERN
damage()
{
	local start index

	start=$(awk '/Start of section headers/ { print $5 }' headers)
	index=$(sed -n "s/^ *\[ *\([0-9]*\)\] $1 .*/\1/p" headers)
	cp whole prog
	printf '%b' "$3" |
		dd of=prog bs=1 seek=$((start + 64 * index + $2)) conv=notrunc status=none
	perf --buildid-dir cache script -i perf.data -F ip,sym,dso > out
	grep -q "$4 (.*/prog)" out
}

damage .data 0 '\x7f\xff\xff\x7f' main			# sh_name
damage .symtab 56 '\0\0\0\0\0\0\0\0' 'unknown]'		# sh_entsize
