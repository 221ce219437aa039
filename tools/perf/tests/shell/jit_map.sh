#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Symbols of JIT code from perf-PID.map

set -e -o pipefail

skip()
{
	echo "Skip: $1"
	exit 2
}

[ "$(uname -m)" = x86_64 ] || skip "the JIT is for x86-64"
command -v cc > /dev/null || skip "no cc"

scratch=$(mktemp -d /tmp/__perf_test.jit_map.XXXXX)
trap 'rm -rf "$scratch" "$map"' EXIT
cd "$scratch"

# Runs a loop at each of 0x10000100, 0x10000200 and 0x10000300.
cat > jit.c << 'END'
#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int fd = -1, flags = MAP_PRIVATE | MAP_ANONYMOUS;
	char *text, *data;

	if (argc > 1) {
		fd = memfd_create("code", 0);
		ftruncate(fd, 8192);
		flags = strcmp(argv[1], "private") ? MAP_SHARED : MAP_PRIVATE;
	}
	data = text = mmap((void *)0x10000000, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			   flags | MAP_FIXED, fd, 0);
	if (argc > 1 && !strcmp(argv[1], "twice")) {
		mmap(text, 4096, PROT_READ | PROT_EXEC, flags | MAP_FIXED, fd, 4096);
		data = mmap(NULL, 4096, PROT_READ | PROT_WRITE, flags, fd, 4096);
	}
	printf("/tmp/perf-%d.map\n", getpid());
	for (int at = 0x100; at <= 0x300; at += 0x100) {
		/* 1: dec %rdi; jne 1b; ret */
		memcpy(data + at, "\x48\xff\xcf\x75\xfb\xc3", 6);
		((void (*)(long))(text + at))(50000000);
	}
	return 0;
}
END
cc jit.c -o jit

record()
{
	rm -f "$map"
	map=$(perf record -q -N -e cpu-clock:u -o perf.data ./jit "$@")
}

# check NAMES MAP: with that map, the three loops have those names.
check()
{
	printf '%b' "$2" > "$map"
	diff -u <(echo "$1") <(perf script -i perf.data -F ip,sym 2> warnings |
		sed -n 's/^ *10000[123]0. //p' | uniq | paste -sd,)
}

record
check 'one,b,and three' \
	'\xef\xbb\xbf10000100 10 one\r\n\r\n0x10000200\t0x10  b \r\n10000300 10 and three'
diff -u /dev/null warnings
check 'one,[unknown],three' '10000100 10 one\n10000200 two\n10000300 10 three\n'
grep -q "$map:2:" warnings

live='10000100 10 one\n10000200 10 two\n10000300 10 three\n'
check one,two,three "100000f0 40 dead\n10000200 10 dead\n10000302 40 dead\n$live"
check big,two,big '10000000 1000 big\n10000200 10 two\n'
check big "${live}10000000 1000 big\n"

for memfd in shared private twice; do
	record $memfd
	check one,two,three "$live"
done
