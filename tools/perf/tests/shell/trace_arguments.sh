#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf trace prints strings and pointers (exclusive)

# shellcheck source=lib/trace_live.sh disable=SC2154
. "$(dirname "$0")"/lib/trace_live.sh

test_syscall_payloads()
{
	has_event syscalls/sys_enter_openat || return 0
	trace -e syscalls:sys_enter_openat,syscalls:sys_enter_write -- cat /proc/self/comm
	expect_none '__[a-z]*_val'
	if grep -q __filename_val "$event_dir/format"; then
		expect 'openat\(dfd: CWD, filename: "/proc/self/comm"\)'
		expect 'write\(fd: 1[^,]*, buf: "cat\\n", count: 4\)'
	else
		expect 'write\(fd: 1[^,]*, buf: 0x[0-9a-f]+, count: 4\)'
	fi
}

test_children_of_a_running_process()
{
	sh -c 'for i in $(seq 300); do sleep 0.1; done' &
	perf trace -e sched:sched_process_exec --max-events 1 -p $! 2> "$tmp/out"
	kill $!
	expect 'filename: "/.*/sleep", '
}

test_dynamic_strings()
{
	trace -e sched:sched_process_exec -- sleep 0
	expect_only 'filename: "/.*/sleep", '
}

test_two_long_paths()
{
	local path

	path=/nonexistent$(printf '/%0250d' 1 2 3 4 5)
	trace -e 'rename*' -- mv -T "$path" "$path/end"
	expect 'rename[a-z2]*\('
	if ! grep -q 'oldname: "' "$tmp/out"; then
		left_out "the BPF program that copies paths is not available"
		return
	fi
	expect 'newname: "[^"]*/end"'
}

test_without_btf()
{
	local hide='mount -t tmpfs none /sys/kernel/btf'

	if ! perf check feature -q bpf || ! unshare -m sh -c "$hide" 2> /dev/null; then
		left_out "no libbpf, or BTF cannot be hidden"
		return
	fi
	# Both the event and its filter ask for BTF. The filter may fail without it.
	unshare -m sh -c "$hide && perf trace -v -e timer:hrtimer_start \
		--filter 'mode == HRTIMER_MODE_REL' true" 2> "$tmp/out"
	[ "$(grep -Ec 'load vmlinux BTF|vmlinux BTF loaded' "$tmp/out")" = 1 ] ||
		fail "Expected one search for BTF"
}

test_constant_strings()
{
	has_event rcu/rcu_utilization || return 0
	trace -e rcu:rcu_utilization -- sleep 0.01
	expect_only 's: "(Start|End) '
	trace -e rcu:rcu_utilization --libtraceevent_print -- sleep 0.01
	expect_only '\((Start|End) '
}

test_escapes()
{
	cp "$(type -P sleep)" "$tmp/a"$'\n\e'b || fail "Cannot copy sleep"
	trace -e sched:sched_process_exec -- "$tmp/a"$'\n\e'b 0
	expect_only ' a\\n\\x1bb/[0-9]+ .*filename: ".*/a\\n\\x1bb"'
}

test_syscall_payloads
test_dynamic_strings
test_children_of_a_running_process
test_two_long_paths
test_without_btf
test_constant_strings
test_escapes
exit 0
