#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf trace shows zeros and counts of tracepoints (exclusive)

# shellcheck source=lib/trace_live.sh disable=SC2154
. "$(dirname "$0")"/lib/trace_live.sh

workload=(sh -c 'trap "" USR1; for i in 1 2 3; do kill -USR1 $$; done')

trace -e signal:signal_generate,exit_group -- "${workload[@]}"
expect 'signal_generate\(sig: [0-9]+, errno: 0, code: 0,'
expect 'exit_group\(\)'
perf config trace.show_zeros=false
trace -e signal:signal_generate -- "${workload[@]}"
expect_only 'signal_generate\(sig: [0-9]+, comm:'

need_kernel_addresses
events=signal:signal_generate,timer:hrtimer_start
workload[2]+='; exec sleep 0.01'
perf record -N -e "$events" -o "$tmp/data" -- "${workload[@]}" > "$tmp/out" 2>&1 ||
	fail "No recording"

for source in live replay; do
	if [ $source = live ]; then
		trace -s -e "$events" -- "${workload[@]}"
	else
		perf trace -s -i "$tmp/data" > "$tmp/out" 2>&1
	fi
	expect '^ +signal:signal_generate +3$'
	expect '^ +function: hrtimer_wakeup +1$'
	expect_none 'signal_generate\('
done
exit 0
