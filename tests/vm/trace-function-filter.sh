#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Filters on ftrace:function and on user strings reach the kernel in a form that works.

# shellcheck source=tools/perf/tests/shell/lib/trace_live.sh disable=SC2154
. /usr/bin/tests/shell/lib/trace_live.sh
cd "$tmp" || exit 1

echo "A name, as the kernel spells it, as it is printed, and a glob"
for filter in 'ip == do_sys_openat2' 'ip.function == "do_sys_openat2"' \
	      'ip == do_sys_openat2+0x4' '(ip == do_sys_openat* || ip == ksys_sync)'; do
	trace -e ftrace:function --filter "$filter" -- cat /dev/null
	expect_only 'ftrace:function\(ip: do_sys_openat2'
done

echo "System-wide, where other events get a filter for perf's pid"
trace -a -e ftrace:function --filter 'ip == ksys_sync' -- sync
expect_only 'ftrace:function\(ip: ksys_sync'

echo "What the kernel can't do"
perf trace -e ftrace:function --filter 'parent_ip == ksys_sync' true 2> out &&
	fail "A filter on parent_ip was accepted"
expect 'Expected only "ip =="'

echo "A system call's string, without .ustring"
trace -e syscalls:sys_enter_openat --filter 'filename == "/dev/null"' -- cat /dev/null
expect_only 'filename: "/dev/null"'
