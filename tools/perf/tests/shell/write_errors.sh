#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Interrupted and failed writes

set -e

dir=$(mktemp -d /tmp/__perf_test.write_errors.XXXXX)
trap 'rm -rf "$dir"' EXIT
trap 'exit 1' TERM INT
cd "$dir"

fail() {
	echo "[Failed] $*"
	exit 1
}

record=(perf record -N -e cpu-clock:u)
# A fixed amount of work gives enough samples on a busy machine too.
work=(perf test -w brstack)

if ! "${record[@]}" -o whole "${work[@]}" 50000000
then
	echo "[Skip] not allowed to record"
	exit 2
fi

is_finished() {
	perf report --header-only -i "$1" 2>&1 | grep -q '^# hostname'
}

test_hangup() {
	# The workload signals perf. Being ignored, the signal does not end the second one.
	"${record[@]}" -o hungup sh -c 'kill -HUP $PPID; exec sleep 5' || true
	is_finished hungup || fail "SIGHUP"

	nohup "${record[@]}" -o ignored sh -c 'kill -HUP $PPID; sleep 0.2; : > survived' > log 2>&1
	[ -e survived ] || fail "nohup"
}

# with_room <kB> <command>: fails as on a full disk, and names the cause once.
with_room() {
	local status=0

	(trap '' XFSZ; ulimit -f "$1"; LC_ALL=C timeout -s KILL 60 "${@:2}" > /dev/null) 2>&1 |
		head -n 20 > log
	status=${PIPESTATUS[0]}
	if [ "$status" = 0 ] || [ "$status" = 137 ] || [ "$(grep -c "File too large" log)" != 1 ]
	then
		cat log
		fail "exit status $status of ${*:2}"
	fi
}

test_record() {
	# The events fit, and the features do not.
	with_room 3 "${record[@]}" -c 1000000000 -o full true

	with_room 32 "${record[@]}" -m 4 --threads -o full-dir "${work[@]}" 2000000000
	if perf check feature -q aio
	then
		with_room 32 "${record[@]}" -m 4 --aio -o full "${work[@]}" 2000000000
	fi
}

test_switch_output() {
	perf check feature -q zstd || return 0
	"${record[@]}" -z -m 4 --switch-output=signal -o part sh -c \
		"${work[*]} 30000000; kill -USR2 \$PPID; ${work[*]} 70000000; cp part unfinished"
	perf evlist -i unfinished 2> log | grep -q cpu-clock || fail "no header after a switch"
	for part in part.[0-9]*
	do
		perf script -i "$part" -F ip > /dev/null || fail "-z with --switch-output"
	done
}

test_convert() {
	mkdir out
	echo old > out/json
	with_room 8 perf data convert -f -i whole --to-json out/json
	[ "$(ls -A out) $(cat out/json)" = "json old" ] || fail "JSON was left, or the old one lost"

	perf data convert -i whole --to-ctf ctf 2> /dev/null || return 0
	if (ulimit -c 0 -f 8; perf data convert -i whole --to-ctf out/ctf) 2> /dev/null ||
	   [ -e out/ctf/metadata ]
	then
		fail "CTF was left"
	fi
}

test_timechart() {
	perf record -q -N -e sched:sched_switch -o traced sleep 0.01 2> /dev/null || return 0
	with_room 1 perf timechart -i traced -o chart.svg
	[ ! -e chart.svg ] || fail "a part of the chart was left"
}

test_inject() {
	with_room 8 perf inject -b -i whole -o injected
	with_room $((($(wc -c < whole) - 1) / 1024)) perf inject -i whole -o injected
	! perf inject --convert-callchain -i whole -o injected 2> log || fail "no stack dumps"

	# Once it has taken more than a pipe holds, perf inject is at work.
	"${record[@]}" --call-graph dwarf -o - "${work[@]}" 10000000 > piped
	mkfifo fifo
	perf inject -o injected < fifo 2> log &
	{ head -c 100000 piped; kill -INT $!; tail -c +100001 piped || true; } > fifo
	! wait $! || fail "SIGINT"
	[ ! -e injected ] || fail "the output of perf inject was left"

	perf inject -b -o injected < piped
	perf buildid-list -i injected 2> log | grep -q perf || fail "build ids from a pipe"

	cp whole hungup.old
	perf inject -i hungup.old -o hungup 2> log || true
	cmp whole hungup.old
}

test_hangup
test_inject
test_timechart
test_convert
test_switch_output
test_record
