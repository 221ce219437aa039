#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Symbols of text that was moved to anonymous memory

set -e -o pipefail

skip()
{
	echo "Skip: $1"
	exit 2
}

command -v cc > /dev/null || skip "no cc"
perf check feature -q libelf || skip "perf was built without libelf"

scratch=$(mktemp -d /tmp/__perf_test.symbols_moved_text.XXXXX)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export HOME=$scratch

cat > spin.c << 'END'
__attribute__((aligned(65536))) void spin(void) { for (volatile int i = 0; i < 30000000; i++); }
__attribute__((aligned(65536))) void spin_end(void) { }
END
cat > prog.c << 'END'
#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SIZE 65536
#define RW (PROT_READ | PROT_WRITE)
#define ANON (MAP_PRIVATE | MAP_ANONYMOUS)

void spin(void);

int main(int argc, char **argv)
{
	void *copy = memcpy(mmap(NULL, SIZE, RW, ANON, -1, 0), spin, SIZE);

	if (!strcmp(argv[1], "mremap"))
		mremap(copy, SIZE, SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, spin);
	else
		memcpy(mmap(spin, SIZE, RW, ANON | MAP_FIXED, -1, 0), copy, SIZE);
	mprotect(spin, SIZE, PROT_READ | PROT_EXEC);
	printf("%d %p\n", getpid(), spin);
	fflush(stdout);
	do
		spin();
	while (argc > 2 && access("stop", F_OK) && !access("prog.c", F_OK));
	return 0;
}
END
cc -fPIE -pie prog.c spin.c -o prog
cc -fPIC -shared spin.c -o libspin.so
cc -fPIE -pie prog.c ./libspin.so -o with-lib

hottest_is()
{
	diff -u <(echo "$1") <(perf script -i perf.data -F ip,sym |
		awk '++count[$2] > count[best] { best = $2 } END { print best }')
}

record()
{
	perf record -q -N -e cpu-clock:u -o perf.data "$@" > where
}

for prog in ./prog ./with-lib; do
	rm -f stop
	$prog mmap forever | {
		read -r pid _
		record -p "$pid" -- sleep 0.3
		touch stop
	}
	hottest_is spin
done

if [ "$(id -u)" = 0 ]; then
	rm stop
	cp prog deleted
	./deleted mmap forever | {
		read -r pid _
		rm deleted
		record -p "$pid" -- sleep 0.3
		touch stop
	}
	cp prog 'deleted (deleted)'
	hottest_is spin
fi

record ./with-lib mremap
hottest_is spin
# That could be a JIT which reuses the addresses of a library.
record ./with-lib mmap
hottest_is '[unknown]'
record -d ./prog mmap
hottest_is spin
record ./prog mmap
hottest_is spin

read -r pid addr < where
trap 'rm -rf "$scratch" "/tmp/perf-$pid.map"' EXIT
echo "$addr 1000 jitted" > "/tmp/perf-$pid.map"
hottest_is jitted
