#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Filters of tracepoints

skip()
{
	echo "Skip: $1"
	exit 2
}

fail()
{
	echo "$1, in:"
	echo "$out"
	exit 1
}

perf check feature -q libtraceevent || skip "perf was built without libtraceevent"
[ "$(id -u)" = 0 ] || skip "tracing needs root"
perf stat -e syscalls:sys_enter_setresuid true 2> /dev/null || skip "no events for system calls"

# Event $2 with filter $3 counts $1 in the rest.
expect_count()
{
	out=$(perf stat -x, -e "$2" --filter "$3" -- "${@:4}" 2>&1)
	grep -q "^$1,.*$2" <<< "$out" || fail "Expected a count of $1 for '$3'"
}

test_uid()
{
	expect_count 1 task:task_rename 'newcomm == "fluid" || newcomm == "a uid"' \
		sh -c 'printf fluid > /proc/self/comm'
	expect_count 1 syscalls:sys_enter_setresuid 'euid == 7' setpriv --euid 7 true
}

test_fsmount()
{
	out=$(perf trace -e syscalls:sys_enter_fsmount --filter 'flags == NO_SUCH' true 2>&1)
	! grep -q 'Segmentation fault' <<< "$out" || fail "perf trace crashed"
}

test_madvise()
{
	out=$(perf trace -e syscalls:sys_enter_madvise --filter 'len_in == 1' -- python3 -c \
		'import ctypes; ctypes.CDLL(None).madvise(1, 1, -2**31)' 2>&1)
	grep -q 'behavior: 0x80000000' <<< "$out" || fail "Expected the advice in hex"
}

test_mistake()
{
	local command

	for command in "record -o /dev/null" stat trace; do
		# shellcheck disable=SC2086
		out=$(perf $command -e task:task_rename --filter 'pid == 1 or 2' true 2>&1) &&
			fail "perf $command accepted a bad filter"
		grep -Eq '^ {11}\^$' <<< "$out" || fail "perf $command didn't show the place"
		! grep -q 'not permitted' <<< "$out" || fail "perf $command blames permissions"
	done
}

# Only x86 has such an event.
test_refused_event()
{
	local refused=irq_vectors:irq_work_exit

	perf stat -e $refused true 2> /dev/null || return 0
	out=$(perf trace -e $refused,sched:sched_process_exit true 2>&1) || fail "perf trace failed"
	grep -q "refuses.* $refused" <<< "$out" || fail "The event is not named"
	grep -q ' true/.*sched_process_exit(' <<< "$out" || fail "The other event is missing"
	out=$(perf trace -e $refused true 2>&1) && fail "perf trace ran without events"
	! grep -q paranoid <<< "$out" || fail "perf trace blames a setting"
}

test_refused_event
test_mistake
test_uid
test_fsmount
! command -v python3 > /dev/null || test_madvise
exit 0
