#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf trace -i with filters, call chains, groups, and the files of perf trace record.

repository=$(cd "$(dirname "$0")/.." && pwd -P)
PATH=$(dirname "${PERF:-$repository/build/perf}"):$PATH
# shellcheck source=tools/perf/tests/shell/lib/trace_live.sh disable=SC2154
. "$repository/tools/perf/tests/shell/lib/trace_live.sh"
need_kernel_addresses

events=kmem:kmalloc,timer:hrtimer_start,sched:sched_process_exec

expect_tracepoints()
{
	expect 'hrtimer_start\(.*function: hrtimer_wakeup, '
	expect 'sched_process_exec\(filename: "/.*/sleep", '
}

perf record -q -N -o "$tmp/data" -e "$events" -- sleep 0.01 || fail "perf record failed"

# The lines that pass the filter $2 are those of event $1 that grep finds with the rest.
expect_filter()
{
	trace -T -i "$tmp/data" -e "$1" --filter "$2"
	grep -F " $1(" "$tmp/all" | grep -E "${@:3}" | diff - "$tmp/out" ||
		fail "Wrong lines for the filter '$2'"
}

test_filters()
{
	local exec=sched:sched_process_exec filter

	trace -T -i "$tmp/data"
	mv "$tmp/out" "$tmp/all"

	expect_filter timer:hrtimer_start 'function == hrtimer_wakeup' 'function: hrtimer_wakeup,'
	expect 'hrtimer_wakeup'
	expect_filter timer:hrtimer_start 'function != hrtimer_wakeup' -v ' hrtimer_wakeup,'
	expect_filter kmem:kmalloc 'node < 0 && !(bytes_req >= 1000 || bytes_req <= 9)' \
		'bytes_req: [0-9]{2,3},.*node: -'
	expect_filter kmem:kmalloc 'bytes_req == 4096 || node > 0 && node < 0' 'bytes_req: 4096,'
	expect_filter kmem:kmalloc 'gfp_flags & __GFP_ZERO' '__GFP_ZERO'
	expect_filter $exec 'filename ~ "*/sl??p"' .
	expect_filter $exec 'filename != "sleep"' .
	expect_filter $exec 'filename == "sleep"' -v .

	for filter in 'call_site == no_such_fn' 'no_such_field == 1' 'node == "a"' '(node == 1'; do
		perf trace -i "$tmp/data" -e kmem:kmalloc --filter "$filter" 2> "$tmp/out" &&
			fail "The filter '$filter' was accepted"
		expect "[cC]an't set filter"
	done
}

test_renamed_kallsyms()
{
	sed 's/ hrtimer_wakeup$/ renamed/' /proc/kallsyms > "$tmp/kallsyms"
	trace -i "$tmp/data" --kallsyms "$tmp/kallsyms"
	expect 'function: renamed, '
}

test_perf_trace_record()
{
	perf trace record -q -N -o "$tmp/data" -e "$events" -- sleep 0.01 ||
		fail "perf trace record failed"
	trace -i "$tmp/data"
	expect_tracepoints
	expect 'nanosleep\('
}

# perf would mount tracefs again, if it were allowed to.
test_without_tracefs()
{
	local -a replay=(unshare -m sh -c 'umount -a -l -t tracefs,debugfs
		exec setpriv --bounding-set -sys_admin perf trace "$@"' sh)

	perf trace record -q -N -o "$tmp/data" -e "$events" -- sleep 0.01 ||
		fail "perf trace record failed"
	"${replay[@]}" -e 'timer:*/nr=9/' --filter 'COMM == "sleep"' -i "$tmp/data" 2> "$tmp/out"
	expect_only 'timer:hrtimer_start\('
	"${replay[@]}" -e '*nanosleep' -i "$tmp/data" 2> "$tmp/out"
	expect_only 'nanosleep'
	"${replay[@]}" -e no:such -i "$tmp/data" 2> "$tmp/out" && fail "no:such was accepted"
	expect 'no event no:such'
}

# A system call's chain loads the kernel's symbols, which changes its maps.
test_after_a_call_chain()
{
	perf record -q -N -g -o "$tmp/data" -e 'timer:hrtimer_start,raw_syscalls:*' -- sleep 0.01 ||
		fail "perf record failed"
	trace -i "$tmp/data"
	expect 'function: hrtimer_wakeup, '
}

test_leader_sampling()
{
	perf record -q -N -o "$tmp/data" -e '{sched:sched_switch,timer:hrtimer_start}:S' \
		-- sleep 0.01 || fail "perf record failed"
	trace -i "$tmp/data"
	expect_only 'sched:sched_switch'
}

test_filters
test_renamed_kallsyms
test_perf_trace_record
test_without_tracefs
test_after_a_call_chain
test_leader_sampling
exit 0
