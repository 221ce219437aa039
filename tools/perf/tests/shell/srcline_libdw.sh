#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Source lines and inline frames with libdw

set -eu -o pipefail

skip() {
	echo "Skip: $1"
	exit 2
}

perf check feature -q dwarf || skip "perf was built without libdw"
for tool in gcc objcopy; do
	command -v "$tool" > /dev/null || skip "$tool is not installed"
done

dir=$(mktemp -d /tmp/perf-test-srcline.XXXXXXXXXX)
trap 'rm -rf "$dir"' EXIT
trap 'exit 1' TERM INT
cd "$dir"
export PERF_CONFIG=/dev/null HOME=$dir DEBUGINFOD_URLS=
err=0

cat > spin.h << 'END'
#include <time.h>
#define INLINE static inline __attribute__((always_inline))
extern volatile int sink;
INLINE void spin(void) { for (int i = 0; i < 1000000; i++) sink++; }
#define SPIN for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 4;) spin()
END
cat > main.c << 'END'
#include "spin.h"
volatile int sink;
void last(void);
int main(void) { SPIN; last(); return 0; }
END
cat > last.c << 'END'
#include "spin.h"
__attribute__((noinline)) void last(void) { SPIN; }
END
cc=(gcc -O2 -g -fPIE -pie -fno-omit-frame-pointer "-Wl,--build-id")

record() {
	perf record -q -N -g -e cpu-clock:u -F 4000 -o perf.data ./prog
}

# Prints the frames of each sample on one line, as name@position.
chains() {
	perf script -i perf.data -F ip,sym,srcline "$@" | awk -v RS= '
		{ gsub(/\t *[0-9a-f]+ /, ""); gsub(/\n  /, "@"); gsub(/\n/, " "); print }'
}

# expect DESCRIPTION PATTERN: a line of the file "out" has to match.
expect() {
	grep -qE "$2" out && return
	echo "$1: nothing matches '$2' in:"
	sort out | uniq -c | sort -rn | sed -n 1,10p
	err=1
}

in_last='^spin@spin.h:4 \(inlined\) last@last.c:2 '

expect_last() {
	record
	chains > out
	expect "$1" "$in_last"
}

"${cc[@]}" main.c last.c -o prog
expect_last "a small PIE"

"${cc[@]}" -g0 -c main.c
"${cc[@]}" main.o last.c -o prog
expect_last "after code without DWARF"

"${cc[@]}" -flto main.c last.c -o prog
expect_last "LTO"
expect "LTO" '^spin@spin.h:4 \(inlined\) main@main.c:4 '

count_real_walks() {
	sed 's/[^ ]* (inlined)//g' | awk '{ print gsub(/walk@/, "") }'
}

cat > walk.c << 'END'
#include "spin.h"
volatile int sink;
static inline void walk(int depth) { if (depth) walk(depth - 1); else SPIN; sink++; }
void (*volatile entry)(int) = walk;
int main(void) { entry(3); return 0; }
END
"${cc[@]}" walk.c -o prog
record
for style in libdw llvm addr2line; do
	[ $style != llvm ] || perf check feature -q libLLVM || continue
	printf '[addr2line]\nstyle = %s\n' $style > config
	PERF_CONFIG=$dir/config chains > out
	expect "inlined into itself, $style" 'walk@walk.c:3 \(inlined\) walk@walk.c:3 main'
	diff <(chains --no-inline | count_real_walks) <(count_real_walks < out) |
		sed -n 1,5p || err=1
done
perf report -i perf.data --stdio --no-children -s dso -g folded,0,caller > out
expect "inlined into itself, report" 'main;walk;walk \(inlined\);'

# Shrinks the files while perf waits to write. It has not got to last() by then.
shrink() {
	local script=(perf script -i perf.data -F +srcline)

	"${script[@]}" > before
	[ "$(sed '/ last+/,$d' before | wc -c)" -gt 140000 ] || { echo "too few samples"; exit 1; }
	"${script[@]}" | {
		sed -u '/(inlined)/q'
		truncate -s 0 "$@"
		cat
	} > after || { echo "perf died when $* shrank"; err=1; }
	cp after out
}

overwrite() {
	shrink "$@"
	cmp before after || err=1
	expect "$* shrank" 'last.c:2'
}

"${cc[@]}" main.c last.c -o prog
record
overwrite prog

# Without a debug link, it is not perf but libdw that finds the debug file.
for keep in --strip-all --strip-debug; do
	"${cc[@]}" main.c last.c -o prog
	objcopy --only-keep-debug prog ./prog.debug
	objcopy $keep prog
	[ $keep = --strip-debug ] || objcopy --add-gnu-debuglink=prog.debug prog
	record
	overwrite prog ./prog.debug
done

if command -v dwz > /dev/null; then
	"${cc[@]}" main.c last.c -o prog
	cp prog twin
	dwz -m "$dir/common" prog twin
	expect_last "dwz"
	overwrite common

	"${cc[@]}" -Dspin=turn main.c last.c -o other
	cp other twin
	dwz -m common other twin
	for state in "of another build" "that is missing"; do
		chains > out 2> said
		expect "a dwz file $state" '^(\?\?|<unknown>)@spin.h:4 \(inlined\) last@last.c:2 '
		grep -c "dwz file $dir/common is missing" said > out || true
		expect "one warning about a dwz file $state" '^1$'
		rm -f common
	done

	"${cc[@]}" main.c last.c -o prog
	cp prog twin
	if dwz -5 -m common prog twin; then
		expect_last "dwz -5"
		printf '[addr2line]\nstyle = addr2line\n' > config
		PERF_CONFIG=$dir/config chains 2> out > /dev/null
		expect "dwz and another style" 'dwz has moved DWARF'
	fi
else
	echo "dwz is not installed: its files are not tested"
fi

"${cc[@]}" main.c last.c -o prog
record
"${cc[@]}" last.c main.c -o prog
chains > out
expect "another build" '^\[unknown\]@prog\['
! grep -E -m5 '(spin.h|last.c|main.c):' out || { echo "lines of another build"; err=1; }

# LLVM maps a file if it has 16 KiB, which the macros of -g3 see to.
if perf check feature -q libLLVM; then
	"${cc[@]}" -g3 -gdwarf-4 main.c last.c -o prog
	record
	printf '[addr2line]\nstyle = llvm\n' > config
	PERF_CONFIG=$dir/config shrink prog
	expect "a file that LLVM has mapped" ' last\+'
fi

# As in what clang builds.
"${cc[@]}" main.c last.c -o prog
objcopy --remove-section .debug_aranges prog
record
chains --no-inline > out
expect "no .debug_aranges" '^last@spin.h:4 '
expect_last "no .debug_aranges"

# The .dwo files are beside the program, not where it says that it was built.
"${cc[@]}" -gz -gsplit-dwarf -fdebug-prefix-map="$dir"=/elsewhere -c main.c last.c
"${cc[@]}" -gz main.o last.o -o prog
expect_last "split DWARF"
rm ./*.dwo
chains 2>&1 > /dev/null | grep -c 'no inline frames' > out || true
expect "one warning about .dwo files" '^1$'

"${cc[@]}" -gz main.c last.c -o prog
expect_last "compressed sections"
perf script -i perf.data > out
expect "without line tables" ' spin\+0x[0-9a-f]+ \(inlined\)'

"${cc[@]}" main.c last.c -o prog
if perf check feature -q zstd && objcopy --compress-debug-sections=zstd prog; then
	expect_last "zstd"
	at=$(objdump -h prog | awk '$2 == ".debug_info" { print $6 }')
	printf damage | dd of=prog bs=1 seek=$((0x$at + 24)) conv=notrunc status=none
	chains 2> out > /dev/null
	expect "damaged zstd" 'compressed with zstd'
fi

exit $err
