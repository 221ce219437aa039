#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Compressed recordings

set -e

dir=$(mktemp -d /tmp/__perf_test.compressed.XXXXX)
trap 'rm -rf "$dir"' EXIT
trap 'exit 1' TERM INT
cd "$dir"

fail() {
	echo "[Failed] $*"
	exit 1
}

record() {
	perf record -q -N -z -e cpu-clock:u "$@"
}

if ! perf check feature -q zstd || ! record -o probe true
then
	echo "[Skip] no zstd, or not allowed to record"
	exit 2
fi

# Each sample unpacks to 60 kB, and perf may have 100 MB.
test_memory() {
	record -F 5000 --call-graph dwarf,60000 -m 8M "$@" -o big perf test -w noploop 2
	(ulimit -d 100000 && perf script -i big -G -F time --ns > stamps) ||
		fail "perf script of a recording with -z $*"
	[ -s stamps ] || fail "no samples with -z $*"
	sort -c -n stamps
}

# inject <options>: the output has the samples and callchains of the input.
inject() {
	perf inject "$@" -i small -o injected
	perf script -i small -F time,ip --no-inline > expected
	perf script -i injected -F time,ip --no-inline | diff expected - > /dev/null ||
		fail "perf inject $*"
}

record --call-graph dwarf -F 200 -o small perf test -w noploop 0.3
inject
inject -b
if perf check feature -q dwarf
then
	inject --convert-callchain
fi

record --threads -F 200 -o small perf test -w noploop 0.3
inject

# A sanitizer needs more than the limit for itself.
if (ulimit -d 100000 && perf version > /dev/null 2>&1)
then
	test_memory
	test_memory --threads=cpu
	test_memory --threads=package
fi
