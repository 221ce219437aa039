#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report call graphs

# shellcheck source=lib/perf_has_symbol.sh
. "$(dirname "$0")/lib/perf_has_symbol.sh"
skip_test_missing_symbol leafloop

err=0
dir=$(mktemp -d /tmp/__perf_test.report_callchain.XXXXXX) || exit 1
trap 'rm -rf "$dir"' EXIT
trap 'exit 1' TERM INT

fail() {
	echo "FAILED: $1"
	head -n 60 "$dir/out"
	err=1
}

report() {
	perf report -i "$dir/data" --stdio "$@" > "$dir/out" || fail "perf report $*"
}

test_hierarchy() {
	report --hierarchy -s comm,sym -g graph,0,caller
	grep -qE '^[ |]*(---)?leaf$' "$dir/out" || fail "no symbols in merged callchains"
}

test_two_processes() {
	perf script -i "$dir/data" -F ip,sym,dso > "$dir/out" || fail "perf script"
	if ! grep -q 'middle (inlined)' "$dir/out"; then
		echo "Skip: perf has no debug info, so there are no inlined functions"
		return
	fi
	report -s sym -g none
	[ "$(grep -c '\] middle (inlined)' "$dir/out")" = 1 ] || fail "middle() needs one entry"
	# Each workload has a parent().
	[ "$(grep -c '\] parent' "$dir/out")" -le 2 ] || fail "inlined functions became parent()"
}

test_remainder() {
	# leaf() has a third of the samples, so it is cut off. glibc fills new memory.
	GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.perturb=1 \
		report --no-inline --no-children -s dso -g fractal,45,callee
	grep -q -- '--\[\.\.\.\]$' "$dir/out" || fail "no plain [...]"
}

# The limit gives each the same CPU time, however busy the machine is.
perf record -o "$dir/data" -e cpu-clock:u -F 200 -g --user-callchains -- sh -c '
	ulimit -t 1
	perf test -w inlineloop 600 &
	perf test -w inlineloop 600 &
	perf test -w leafloop 600 &
	wait' || exit 1

test_hierarchy
test_two_processes
test_remainder
exit $err
