#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Names from the build ID cache and from archives

set -eu -o pipefail

skip() {
	echo "Skip: $1"
	exit 2
}

perf check feature -q dwarf || skip "perf was built without libdw"
for tool in gcc objcopy bzip2 xz; do
	command -v "$tool" > /dev/null || skip "$tool is not installed"
done

dir=$(mktemp -d /tmp/perf-test-cache.XXXXXXXXXX)
trap 'rm -rf "$dir"' EXIT
trap 'exit 1' TERM INT
cd "$dir"
export PERF_CONFIG=/dev/null HOME=$dir DEBUGINFOD_URLS=
unset PERF_BUILDID_DIR XDG_CACHE_HOME DEBUGINFOD_CACHE_PATH
err=0

cat > prog.c << 'END'
#include <time.h>
volatile int sink;
__attribute__((noinline)) void HOT(void) { for (int i = 0; i < 3000000; i++) sink += STEP; }
int main(void) { while (clock() < CLOCKS_PER_SEC / 20) HOT(); return 0; }
END
cc=(gcc -O1 -g -no-pie "-Wl,--build-id" prog.c)
"${cc[@]}" -DHOT=impostor -DSTEP=0x22 -o other

# Starts afresh, with an empty cache.
build() {
	rm -rf prog.debug prog .debug
	"${cc[@]}" -DHOT=spin -DSTEP=0x11 -o prog "$@"
}

record() { perf record -q -e cpu-clock:u -o perf.data "$@"; }
id_of() { readelf -n "$1" | sed -n 's/.*Build ID: //p'; }
fail() { echo "Failed: $1"; head -n 5 out; err=1; }

# expect WHAT PATTERN [OPTION...]
expect() {
	perf script -i perf.data -F ip,sym "${@:3}" > out
	grep -q "$2" out && ! grep -q impostor out || fail "$1"
}

short=0123456789abcdef
padded=${short}000000000000000000000000
build -Wl,--build-id=0x$short
record ./prog
rm prog
mv .debug/.build-id/01/{${short:2},${padded:2}}
expect "short ID, padded in the cache" spin

"${cc[@]}" -DHOT=spin -DSTEP=0x11 -Wl,--build-id=0x$padded -o prog
record -N ./prog
rm prog
mv .debug/.build-id/01/{${padded:2},${short:2}}
expect "short ID, padded in the recording" spin

build -Wl,--build-id=0x$short
perf buildid-list -i prog > out || true
grep -qx $short out || fail "buildid-list of a short ID"
perf buildid-cache -a prog
perf buildid-cache -l > out
grep -q "^$short " out || fail "list of the cache with a short ID"
perf buildid-cache -P
[ ! -e ".debug/.build-id/01/${short:2}" ] || fail "purge of a short ID"

build
cp other a_first
record sh -c './a_first; rm a_first; ./prog'
rm prog
expect "a binary after one that is gone" ' spin$' --comms prog

build
record ./prog
cp other prog
expect "overwritten after recording" spin

for damage in true "cp other prog"; do
	build
	cp prog saved
	record ./prog
	ln -f prog ".debug/$dir/prog/$(id_of prog)/elf"
	$damage
	[ "$damage" = true ] || { rm prog; cp saved prog; }
	record ./prog
	cp other prog
	expect "a hard link in the cache, then $damage" spin
done

# split OPTION: moves what that option of objcopy strips to prog.debug.
split() {
	objcopy --only-keep-debug prog ./prog.debug
	objcopy "$1" --add-gnu-debuglink=prog.debug prog
}

build
split --strip-all
record ./prog
cp other prog.debug
expect "debug link" 'prog.c:3' -F +srcline

if build -static 2> /dev/null; then
	split --strip-all
	record ./prog
	expect "a static binary" spin
fi

build
split --strip-all
record ./prog
rm prog ".debug/$dir"/prog/*/elf
perf script -i perf.data -F ip,sym,dso > out || fail "a debug file alone"
! grep "$dir/prog" out | grep -vE 'spin|main|unknown' || fail "names from a debug file alone"

build
split --strip-debug
record ./prog
rm prog.debug prog
expect "symbols in the binary, lines in the debug file" 'prog.c:3' -F +srcline

if perf check feature -q lzma; then
	build
	objcopy --only-keep-debug prog mini
	xz -f mini
	objcopy --strip-all --add-section .gnu_debugdata=mini.xz prog
	record ./prog
	rm prog
	expect MiniDebugInfo spin
fi

build
split --strip-all
record ./prog
cp other ".debug/$dir/prog/$(id_of prog)/elf"
perf annotate -i perf.data --stdio -s spin > out 2>&1 || true
grep -q 'add.*0x11' out || fail "annotate with a damaged cache"
cp other prog
perf annotate -i perf.data --stdio -s spin > out 2>&1 || true
! grep -q 'add.*0x22' out || fail "annotate of another build"

# move WHAT: the output must be the same with nothing but an archive.
move() {
	perf script -i perf.data -F ip,sym,srcline > wanted
	grep -q prog.c:3 wanted
	perf archive perf.data > out 2>&1 || fail "archive of $1"
	rm -rf prog.debug prog "new home"
	mkdir "new home"
	HOME="$dir/new home" perf archive --unpack perf.data.tar.bz2 > out 2>&1
	HOME="$dir/new home" perf script -i perf.data -F ip,sym,srcline | diff wanted - > out ||
		fail "$1 in another home"
}

build
split --strip-all
record --call-graph dwarf ./prog
move "a debug link"
! perf archive --unpack prog.c > out 2>&1 || fail "unpacking what is no archive"

build -Wl,--build-id=0x${short%??}00
split --strip-all
record -N --call-graph dwarf ./prog
move "what is not cached"

# expect_inlined WHAT: or else perf has to say that libdw is too old.
expect_inlined() {
	perf script -i perf.data -F ip,sym,srcline > out 2> warnings
	grep -q ' spin$' out || [ "$(grep -c 'libdw 0.191' warnings)" = 1 ] || fail "$1"
}

inlined=(-g "-Wl,--build-id" -O2 -DSTEP=1 -DHOT=spin "-Dnoinline=always_inline" -w prog.c -o prog)
if command -v dwp > /dev/null; then
	for strip in true "split --strip-all"; do
		rm -rf .debug prog.dwp
		gcc -gdwarf-4 -gsplit-dwarf "${inlined[@]}"
		record -g ./prog
		dwp -o prog.dwp ./*.dwo
		rm ./*.dwo
		expect_inlined "a package made after recording"

		$strip
		record -g ./prog
		rm -f prog.dwp prog.debug prog
		expect_inlined "a cached package, $strip"
	done
else
	echo "dwp is not installed: its files are not tested"
fi

if command -v dwz > /dev/null; then
	rm -rf .debug
	gcc "${inlined[@]}"
	cp prog twin
	dwz -m common -M common prog twin
	record -g ./prog
	rm prog common
	expect "a cached dwz file" ' spin$' -F +srcline
fi

exit $err
