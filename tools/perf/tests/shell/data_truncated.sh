#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Truncated recordings

set -e

dir=$(mktemp -d /tmp/__perf_test.truncated.XXXXX)
trap 'rm -rf "$dir"' EXIT
trap 'exit 1' TERM INT
cd "$dir"

fail() {
	echo "[Failed] $*"
	exit 1
}

record() {
	perf record -q -N -e cpu-clock:u "$@" perf test -w brstack 30000000
}

if ! record -o whole
then
	echo "[Skip] not allowed to record"
	exit 2
fi

samples() {
	perf script -F tid,time,ip --ns -i "$1" 2> log | sort
}

warned_once() {
	if [ "$(wc -l < log)" != 1 ] || ! grep -q "is truncated: .*$1" log
	then
		cat log
		fail "expected one warning about $1"
	fi
}

# Zeroes the size of the data, as it is until perf record ends.
unfinish() {
	dd if=/dev/zero of="$1" bs=8 seek=6 count=1 conv=notrunc status=none
}

# test_unfinished <file with the header> <options of perf record>
test_unfinished() {
	record "${@:2}" -o unfinished
	samples unfinished > expected
	[ -s expected ] || fail "no samples"
	unfinish "$1"
	samples unfinished | diff expected - || fail "unfinished ${*:2}"
	warned_once "not finished"
}

test_cut() {
	samples whole > expected
	head -c -40 whole > short
	samples short | diff expected - || fail "cut in the features"
	warned_once "header features from"

	# Three bytes into the 20th sample
	at=$(perf script -D -i whole | sed -n 's/^\(0x[0-9a-f]*\)@.*: event: 9$/\1/p' |
	     xargs printf '%d\n' | sort -n | sed -n 20p)
	head -c $((at + 3)) whole > short
	[ "$(samples short | comm -12 expected - | wc -l)" = 19 ] || fail "cut in the data"
	warned_once "bytes of events"
}

test_tracepoints() {
	perf record -q -N -e sched:sched_process_exec -o traced true 2> /dev/null || return 0
	perf script -i traced > expected
	grep -q "sched_process_exec: filename=" expected
	unfinish traced
	perf script -i traced 2> log | diff expected - || fail "tracepoints"
	warned_once "features are missing.$"

	perf inject -i traced -o mended 2> log
	perf script -i mended 2> log | diff expected - || fail "perf inject of tracepoints"

	# Spoil the copy of the formats. The kernel has to be known by its build id.
	perf script -i traced --show-mmap-events 2> log | grep -q 'MMAP2 -1.*>.*_text' || return 0
	at=$(grep -abo tracing0 traced | sed 's/:.*//;q')
	printf X | dd of=traced bs=1 seek="$at" conv=notrunc status=none
	perf script -i traced 2> log | diff expected - || fail "formats of the running kernel"
	warned_once "running kernel"
}

test_cut
test_tracepoints
test_unfinished unfinished
test_unfinished unfinished/data --threads
if perf check feature -q zstd
then
	test_unfinished unfinished -z
fi
