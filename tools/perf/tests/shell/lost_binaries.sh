#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Names of binaries that are deleted, replaced or in a container

set -eu -o pipefail

skip() {
	echo "Skip: $1"
	exit 2
}

perf check feature -q libelf || skip "perf was built without libelf"
for tool in gcc objcopy unshare; do
	command -v "$tool" > /dev/null || skip "$tool is not installed"
done

dir=$(mktemp -d /tmp/perf-test-lost.XXXXXXXXXX)
trap 'jobs -pr | xargs -r kill 2> /dev/null || true; rm -rf "$dir"' EXIT
trap 'exit 1' TERM INT
cd "$dir"
export PERF_CONFIG=/dev/null HOME=$dir DEBUGINFOD_URLS=
unset PERF_BUILDID_DIR XDG_CACHE_HOME DEBUGINFOD_CACHE_PATH
err=0

cat > prog.c << 'END'
#include <stdio.h>
#include <time.h>
#include <unistd.h>
volatile int sink;
__attribute__((noinline)) void HOT(void) { for (int i = 0; i < 3000000; i++) sink++; }
int main(int argc, char **argv)
{
	alarm(60);
	puts("ready");
	fflush(stdout);
	while (argc > 1 || clock() < CLOCKS_PER_SEC / 5)
		HOT();
	return 0;
}
END
gcc -O1 -Wl,--build-id -DHOT=spin prog.c -o old
gcc -O1 -Wl,--build-id -DHOT=impostor prog.c -o new
mkfifo ready

fail() { echo "Failed: $1"; head -n 5 out; err=1; }

afresh() {
	rm -rf prog .debug
	cp "${1:-old}" prog
}

# Sets $pid to a process whose binary has been replaced.
start_and_replace() {
	afresh
	./prog forever > ready &
	pid=$!
	read -r < ready
	rm prog
	cp new prog
}

start_and_replace
mkfifo keys
: > out
stdbuf -oL perf top --stdio -d 1 -e cpu-clock:u -p $pid < keys > out 2>&1 &
exec 3> keys
for _ in {1..300}; do
	! grep -qE 'spin|impostor|\] 0x' out || break
	sleep 0.1
done
kill $! $pid
wait
grep -q spin out || fail "perf top"

record() { perf record -q -e cpu-clock:u -o perf.data "$@" > /dev/null; }

# expect WHAT [NAMES]: those are the names of the hot function, in their order.
expect() {
	perf script -i perf.data -F ip,sym,dso |
		awk '$2 ~ /spin|impostor/ && /perf-test-lost/ { print $2 }' | uniq > out
	[ "$(xargs < out)" = "${2-spin}" ] || fail "$1"
}

start_and_replace
record -N -p $pid sleep 0.3
kill $pid
perf buildid-cache -a old
expect "the build ID of a deleted file"

start_and_replace
record -p $pid sleep 0.3
kill $pid
expect "replaced before the recording"

for option in --buildid-mmap --no-buildid-mmap; do
	afresh
	record $option sh -c './prog; rm prog; cp new prog'
	expect "replaced during the recording, $option"
done

if unshare -m true 2> /dev/null; then
	mkdir mnt
	for option in --no-bpf-event -a; do
		afresh
		record $option unshare -m sh -c 'mount -t tmpfs none mnt && cp old mnt && mnt/old'
		expect "a container that exits first, $option"
	done
else
	echo "No mount namespaces: containers are not tested"
fi

afresh
record sh -c './prog; cp new prog; ./prog'
expect "overwritten during the recording" "spin impostor"

afresh
for i in {10..49}; do
	LC_ALL=C sed "s/\x03\x00\x00\x00GNU\x00../\x03\x00\x00\x00GNU\x00$i/" /bin/true > "true$i"
done
chmod +x true??
(
	ulimit -n $((32 + 4 * $(getconf _NPROCESSORS_ONLN)))
	record sh -c 'for p in true??; do ./$p; done; ./prog; rm prog'
)
expect "more binaries than descriptors"

afresh
objcopy --only-keep-debug prog ./prog.debug
objcopy --strip-all --add-gnu-debuglink=prog.debug prog
record sh -c './prog; rm prog.debug prog'
expect "a debug file that goes with its binary"

gcc -O1 -Wl,--build-id=0x"$(printf 'cd%.0s' {1..32})" -DHOT=spin prog.c -o long_id
afresh long_id
record ./prog
rm prog
expect "a build ID that is too long for the kernel"

gcc -O1 -Wl,--build-id=none -DHOT=spin prog.c -o old_without_id
gcc -O1 -Wl,--build-id=none -DHOT=impostor prog.c -o new_without_id
afresh old_without_id
record ./prog
expect "no build ID"
record sh -c './prog; cp new_without_id prog'
expect "no build ID, overwritten" ""
afresh
record --no-buildid-mmap sh -c './prog; rm prog; cp new prog; ./prog'
perf script -i perf.data --comms prog -F pid,ip,sym | awk '!pid { pid = $1 } $1 == pid' > out
[ -s out ] && ! grep -q impostor out || fail "two builds with one name in the header"

exit $err
