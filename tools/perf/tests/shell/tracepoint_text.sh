#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf script and perf report print tracepoints as the kernel does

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

expect()
{
	grep -Eq "$1" <<< "$out" || fail "Expected '$1'"
}

perf check feature -q libtraceevent || skip "perf was built without libtraceevent"
perf check feature -q bpf || skip "perf was built without libbpf"
[ "$(id -u)" = 0 ] || skip "tracing needs root"
[ -e /sys/kernel/btf/vmlinux ] || skip "the kernel has no BTF"
grep -q '^0*[1-9a-f][0-9a-f]* [tT] hrtimer_wakeup$' /proc/kallsyms ||
	skip "/proc/kallsyms has no addresses"

tmp=$(mktemp -d /tmp/__perf_test.tracepoint_text.XXXXX) || exit 1
trap 'rm -rf "$tmp"' EXIT

timer_setup=timer:hrtimer_setup
perf list tracepoint | grep -q "$timer_setup" || timer_setup=timer:hrtimer_init

# Records the events $1 of the rest.
record()
{
	out=$(perf record -qBN --no-bpf-event -o "$tmp/data" -e "$1" -- "${@:2}" 2>&1) ||
		fail "perf record failed"
}

test_script()
{
	record "$timer_setup" sleep 0.01
	out=$(perf script -i "$tmp/data")
	expect ' mode=REL$'

	out=$(perf record -qBN --no-bpf-event -o - -e kmem:kfree true | perf script -i -)
	expect ' call_site=\w+\+0x'
}

test_report_trace()
{
	record "$timer_setup" sh -c 'sleep 0.01; sleep 0.01'
	out=$(perf report -i "$tmp/data" --stdio -q --sort trace)
	expect ' mode=REL *$'

	record sched:sched_process_exec true
	out=$(perf report -i "$tmp/data" --stdio -q --sort trace)
	expect 'filename=/.*/true pid=[0-9]+ old_pid=[0-9]+ *$'
}

test_report_fields()
{
	# The second "a b" has what is left of a longer name after its NUL.
	record task:task_rename bash -c 'for name in "a b" "a long name" "a b" "a c"; do
		printf %s "$name" > /proc/self/comm; done'
	out=$(perf report -i "$tmp/data" --stdio -q -n --sort newcomm)
	expect ' 2 +a b$'
	expect ' 1 +a long name$'

	cp "$(type -P true)" "$tmp/a name that is long" || exit 1
	record sched:sched_process_exec "$tmp/a name that is long"
	for key in filename filename/raw; do
		out=$(perf report -i "$tmp/data" --stdio -q --sort "$key")
		expect " $tmp/a name that is long\$"
	done
}

test_script
test_report_trace
test_report_fields
exit 0
