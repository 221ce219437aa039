#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Source lines from a jitdump

set -e -o pipefail

skip()
{
	echo "Skip: $1"
	exit 2
}

[ "$(uname -m)" = x86_64 ] || skip "the dump is for x86-64"
for tool in cc readelf; do
	command -v "$tool" > /dev/null || skip "no $tool"
done
perf check feature -q dwarf || skip "perf was built without libdw"
perf inject -h 2>&1 | grep -e --jit > /dev/null || [ "${PIPESTATUS[1]}" = 0 ] ||
	skip "perf was built without jitdump"

scratch=$(mktemp -d /tmp/__perf_test.jit_dump_lines.XXXXX)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export HOME=$scratch

# Dumps a function of 0x100 bytes for each argument, with line 7 at that offset.
cat > jit.c << 'END'
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define PUT(type, ...) fwrite((type[]){ __VA_ARGS__ }, sizeof((type[]){ __VA_ARGS__ }), 1, dump)

int main(int argc, char **argv)
{
	static char path[32], file[8] = "/a/b.js", name[8] = "jitted", code[0x100];
	FILE *dump;

	sprintf(path, "jit-%d.dump", getpid());
	dump = fopen(path, "w+");
	mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0);
	PUT(uint32_t, 0x4a695444, 1, 40, 62, getenv("V8") ? 0xdeadbeef : 0, getpid(), 1, 0, 0, 0);
	if (getenv("V8"))
		file[1] = 0;

	for (int i = 1; i < argc; i++) {
		uint64_t addr = 0x10000000 * i;

		PUT(uint32_t, 2, 32 + 2 * 24, 1, 0);
		PUT(uint64_t, addr, 2);
		for (int entry = 0; entry < 2; entry++) {
			PUT(uint64_t, addr + strtol(argv[i], NULL, 16) + entry, 7 + entry);
			fwrite(file, sizeof(file), 1, dump);
		}
		PUT(uint32_t, 0, 56 + sizeof(name) + sizeof(code), 1, 0, getpid(), getpid());
		PUT(uint64_t, addr, addr, sizeof(code), i);
		fwrite(name, sizeof(name), 1, dump);
		fwrite(code, sizeof(code), 1, dump);
	}
	return fclose(dump);
}
END
cc jit.c -o jit

# check DUMPED EXPECTED [LINE]: the offsets of the line in the dump, and in the ELF files.
check()
{
	local file text line found=()

	rm -f jitted-*
	# shellcheck disable=SC2086
	perf record -q -k mono -e cpu-clock:u -o perf.data ./jit $1
	perf inject --jit -i perf.data -o jitted.data
	for file in jitted-*.so; do
		text=$(readelf -SW "$file" | sed -n 's/.* \.text *PROGBITS *\([^ ]*\).*/0x\1/p')
		line=$(readelf -wL "$file" 2> /dev/null |
			awk -v line="${3-7}" '/b\.js/ && $2 == line { print $3 }')
		found+=("$(printf %x $((line - text)))")
	done
	diff -u <(echo "$2") <(echo "${found[*]}")
}

check '48 40' '8 0'
check '48 130' '8 f0'
check '40 20' '40 20'
check '48 50' '48 50'
V8=1 check '48 40' '9 1' 8
