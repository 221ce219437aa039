#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Data that ends inside a record

set -e

dir=$(mktemp -d /tmp/__perf_test.cut_record.XXXXX)
trap 'rm -rf "$dir"' EXIT
trap 'exit 1' TERM INT
cd "$dir"

if ! perf record -q -N -e cpu-clock:u -o probe true
then
	echo "[Skip] not allowed to record"
	exit 2
fi

# The samples before the cut are reported, and the cut is too.
check() {
	if ! perf report --stdio --sort sym "$@" > out 2> log || ! grep -qw noploop out ||
	   [ "$(grep -c "is truncated: unexpected end of event stream" log)" != 1 ]
	then
		echo "[Failed] perf report $*"
		head -n 20 log out
		exit 1
	fi
}

perf record -q -N --threads -e cpu-clock:u -o threads perf test -w noploop
find threads -name 'data.*' -size +0 -exec truncate -s -20 {} +
check -i threads

# Three bytes of one more record.
perf record -q -e cpu-clock:u -o - perf test -w noploop > piped
printf '\11\0\0' | cat piped - | check -i -
