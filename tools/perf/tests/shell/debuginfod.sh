#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Files from a debuginfod server

set -eu -o pipefail

skip() {
	echo "Skip: $1"
	exit 2
}

perf check feature -q debuginfod || skip "perf was built without debuginfod"
for tool in gcc objcopy python3; do
	command -v "$tool" > /dev/null || skip "$tool is not installed"
done

server=
dir=$(mktemp -d /tmp/perf-test-debuginfod.XXXXXXXXXX)
trap 'kill $server 2> /dev/null || true; rm -rf "$dir"' EXIT
trap 'exit 1' TERM INT
cd "$dir"
export PERF_CONFIG=/dev/null HOME=$dir DEBUGINFOD_URLS=
unset PERF_BUILDID_DIR XDG_CACHE_HOME DEBUGINFOD_CACHE_PATH
err=0

cat > prog.c << 'END'
#include <time.h>
volatile int sink;
__attribute__((noinline)) void spin(void) { for (int i = 0; i < 3000000; i++) sink++; }
int main(void) { while (clock() < CLOCKS_PER_SEC / 20) spin(); return 0; }
END
id=0123456789abcdef
files=served/buildid/$id
mkdir -p $files
gcc -O1 -g -Wl,--build-id=0x$id prog.c -o prog
objcopy --only-keep-debug prog $files/debuginfo
objcopy --strip-all prog
cp prog $files/executable

# The protocol is that of a plain web server, which unlike debuginfod can stay on loopback.
mkfifo greeting
python3 -u -m http.server -b 127.0.0.1 -d served 0 > greeting 2>> requests &
server=$!
read -r _ _ _ _ _ port _ < greeting
url=http://127.0.0.1:$port
export no_proxy=127.0.0.1

record() {
	rm -rf .debug .cache .debuginfod_client_cache
	perf record -q -e cpu-clock:u -o perf.data "$@" ./prog
}

fail() { echo "Failed: $1"; head -n 5 out; err=1; }

# expect WHAT PATTERN [OPTION...]
expect() {
	perf script -i perf.data -F ip,sym "${@:3}" > out 2>&1
	grep -q "$2" out || fail "$1"
}

DEBUGINFOD_URLS=$url record
expect "no server" unknown
! grep GET requests || fail "a request that nobody asked for"

if perf check feature -q dwarf; then
	mkdir -p "$files/source$dir"
	mv prog.c "$files/source$dir"
	DEBUGINFOD_URLS=$url perf probe -x $files/debuginfo -L spin > out 2>&1 || true
	grep -q 'sink++' out || fail "the source for perf probe"
	mv "$files/source$dir/prog.c" .
fi

record --debuginfod="$url"
expect "record --debuginfod" spin

record -N
DEBUGINFOD_URLS=$url expect "a stripped binary" spin
record -N
mv prog gone
DEBUGINFOD_URLS=$url expect "a missing binary" spin
DEBUGINFOD_URLS=$url perf annotate -i perf.data --stdio -s spin > out 2>&1 || true
grep -q 'Disassembly of prog' out || fail "annotate of a missing binary"
mv gone prog

if perf check feature -q dwarf-unwind; then
	record -N --call-graph dwarf
	mv prog gone
	DEBUGINFOD_URLS=$url expect "unwinding through a missing binary" ' _start$'
	mv gone prog
fi

padded=${id}000000000000000000000000
gcc -O1 -s -Wl,--build-id=0x$padded prog.c -o prog
record -N
rm prog
DEBUGINFOD_URLS=$url expect "a padded build ID" spin
cp $files/executable prog

record -N
kill $server
wait $server || true
server=
DEBUGINFOD_URLS=$url expect "a server that is down" unknown
[ "$(grep -c 'Cannot download' out)" = 1 ] || fail "one warning about the server"

exit $err
