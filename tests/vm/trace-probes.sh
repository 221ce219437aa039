#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# perf trace with kprobes, a BPF program as the caller, and kptr_restrict.

# shellcheck source=tools/perf/tests/shell/lib/trace_live.sh disable=SC2154
. /usr/bin/tests/shell/lib/trace_live.sh
cd "$tmp" || exit 1

probes=/sys/kernel/tracing/kprobe_events
restrict=/proc/sys/kernel/kptr_restrict
was=$(cat $restrict)
trap ': > $probes; echo "$was" > $restrict; rm -rf "$tmp"' EXIT

echo "__probe_ip is a symbol, and only with -v"
echo 'p:test/sleep hrtimer_nanosleep' > $probes
trace -e test:sleep -- sleep 0.01
expect 'test:sleep\(\)'
trace -v -e test:sleep -- sleep 0.01
expect 'test:sleep\(__probe_ip: hrtimer_nanosleep(\+0x4)?\)'

echo "A BPF program that is loaded during the trace"
# shellcheck disable=SC2016
echo 'p:test/helper bpf_get_current_pid_tgid caller=$stack0:symbol' > $probes
trace -e test:helper -- perf trace -o /dev/null -a -s --bpf-summary -- sleep 1
expect 'caller: bpf_prog_[0-9a-f]{16}_[a-z_]+\+0x'

echo "kptr_restrict gives hex, one hint, and filters that still work"
echo 2 > $restrict
trace -e timer:hrtimer_start --filter 'function == hrtimer_wakeup' -- sleep 0.01
[ "$(grep -c kptr_restrict out)" = 1 ] || fail "Expected one hint"
[ "$(grep -Ec '^ *[0-9.]+ sleep/.*, function: 0xffff[0-9a-f]+, .*\)$' out)" = 1 ] ||
	fail "Expected one event, in hex"
