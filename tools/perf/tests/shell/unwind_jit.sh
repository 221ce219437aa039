#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# DWARF call chains through JIT code

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")/lib/unwind.sh"

perf inject -h 2>&1 | grep -q -e --jit || skip "perf was built without jitdump support"
gcc -O1 -fomit-frame-pointer -o jit "$LIB/unwind_jit.c" || skip "cannot build the workload"
perf record -q -k 1 -e cpu-clock:u --call-graph dwarf -o raw.data ./jit ||
	skip "cannot record: see kernel.perf_event_paranoid"

# The JIT's files land beside its dump, which is here and not in /tmp itself.
perf inject --jit -i raw.data -o perf.data || fail "perf inject --jit"

for style in "${STYLES[@]}"; do
	"$PERF" script -F ip,sym --no-inline --unwind-style "$style" |
	awk -v RS= '$2 == "spin" { n++; whole += $4 == "jitted" && $6 == "main" && $NF == "_start" }
		    END { print whole + 0, "of", n + 0, "whole"; exit !(n && whole == n) }' ||
		fail "$style: not every chain is spin, jitted, main, ..., _start"
done
finish
