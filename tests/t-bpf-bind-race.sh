#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A BPF program gains a map between two of perf's reads of its info.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

[ "$EUID" -eq 0 ] || skip "listing BPF programs needs root"

perf=${PERF:-$repository/build/perf}
cc -Wall -Werror -shared -fPIC -o "$sandbox/bind.so" "$repository/tests/bpf/bind-between-reads.c" || exit

record_with_binds()
{
	BINDS=$1 LD_PRELOAD=$sandbox/bind.so "$perf" record -B -N -e cpu-clock true > binds 2> errors
	"$perf" report --header-only > header
}

check_program_is_recorded()
{
	record_with_binds 3
	has _gains_maps header
	same 3 "$(grep -c bound binds)"
}

check_endless_change_is_reported()
{
	record_with_binds 1000
	has 'counts keep changing' errors
	[ "$(grep -c bound binds)" -lt 100 ] || fail "perf read the info without a bound"
}

run_checks
