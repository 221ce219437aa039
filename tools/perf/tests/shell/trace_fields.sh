#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf trace system call payloads, raw fields and filters

# shellcheck source=lib/trace_live.sh disable=SC2154
. "$(dirname "$0")"/lib/trace_live.sh

test_syscall_payloads()
{
	has_event syscalls/sys_enter_openat || return 0
	: > "$tmp/file"
	trace -e syscalls:sys_enter_openat,syscalls:sys_enter_write -- \
		cat "$tmp/file" /proc/self/comm
	expect_none '__[a-z]*_val'
	if ! grep -q __filename_val "$event_dir/format"; then
		left_out "the kernel does not copy the strings of system calls"
		return
	fi
	expect "openat\(dfd: CWD, filename: \"$tmp/file\"\)"
	expect 'write\(fd: 1[^,]*, buf: "cat\\n", count: 4\)'
}

test_escapes()
{
	cp "$(type -P sleep)" "$tmp/a"$'\n\e'b
	trace -e sched:sched_process_exec -- "$tmp/a"$'\n\e'b 0
	expect_only ' a\\n\\x1bb/[0-9]+ .*filename: ".*/a\\n\\x1bb"'
}

test_constant_strings()
{
	has_event rcu/rcu_utilization || return 0
	trace -e rcu:rcu_utilization -- sleep 0.01
	expect_only 's: "(Start|End) '
	trace -e rcu:rcu_utilization --libtraceevent_print -- sleep 0.01
	expect_only '\((Start|End) '
}

test_raw_fields()
{
	trace -e kmem:kmalloc --raw-fields -- sleep 0
	expect_only 'call_site: 0x[0-9a-f]+, .* gfp_flags: [0-9]+[,)]'
}

test_function_filters()
{
	local filter name

	for filter in 'function == hrtimer_wakeup' 'function=="hrtimer_wakeup"' \
		      '(function.function == hrtimer_wakeup) && expires != 0'; do
		trace -e timer:hrtimer_start --filter "$filter" -- sleep 0.01
		expect_only 'function: hrtimer_wakeup,'
	done

	trace -e kmem:kmalloc -- cat /proc/self/status
	name=$(grep -Eo 'call_site: [^,+]+\+' "$tmp/out" | sort | uniq -c | sort -rn |
	       sed -n '1s/.* \(.*\)+/\1/p')
	trace -e kmem:kmalloc --filter "call_site == $name" -- cat /proc/self/status
	expect_only "call_site: $name\+0x"
	trace -e kmem:kmalloc --filter "call_site != $name" -- cat /proc/self/status
	expect 'call_site: '
	expect_none "call_site: $name\+"

	perf trace -e kmem:kmalloc --filter 'call_site == no_such_fn' true 2> "$tmp/out" &&
		fail "An unknown function was accepted"
	expect 'Unknown kernel function "no_such_fn"'
}

# Every execve() allocates zeroed memory.
test_flag_filter()
{
	trace -e kmem:kmalloc --filter 'gfp_flags & __GFP_ZERO' -- env true
	expect_only 'gfp_flags: [^,]*__GFP_ZERO'
	trace -e kmem:kmalloc --filter 'gfp_flags == GFP_KERNEL|__GFP_ZERO' -- env true
	expect_only 'gfp_flags: GFP_KERNEL\|__GFP_ZERO[,)]'
	trace -e sched:sched_switch --filter 'prev_state == S' -- sleep 0.1
	expect_only 'prev_state: S,'
	trace -e sched:sched_process_exit -- true
	if grep -q group_dead "$tmp/out"; then
		trace -e sched:sched_process_exit --filter 'group_dead == true' -- true
		expect_only 'group_dead: true'
		trace -e sched:sched_process_exit --filter 'group_dead == false' -- true
		expect_none 'group_dead: '
	fi
}

test_without_btf()
{
	local hide='mount -t tmpfs none /sys/kernel/btf'

	unshare -m sh -c "$hide" 2> /dev/null || { left_out "cannot hide BTF"; return; }
	unshare -m sh -c "$hide && perf trace -v -e timer:hrtimer_start,kmem:kmalloc sleep 0.01" \
		2> "$tmp/out" || fail "perf trace failed"
	expect 'function: hrtimer_wakeup, '
	[ "$(grep -c 'load vmlinux BTF' "$tmp/out")" -le 1 ] || fail "BTF was looked for again"
}

test_syscall_payloads
test_escapes
test_constant_strings
test_raw_fields
test_function_filters
test_flag_filter
test_without_btf
exit 0
