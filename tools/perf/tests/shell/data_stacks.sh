#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf data convert to folded stacks, pprof and flame graphs

set -e -o pipefail

scratch=$(mktemp -d /tmp/__perf_test.data_stacks.XXXXX)
trap 'rm -rf "$scratch"' EXIT
trap 'echo "Failed at line $LINENO: $BASH_COMMAND"' ERR
cd "$scratch"
export HOME=$scratch

record()
{
	perf record -q -N -F 2000 -o perf.data "$@" perf test -w brstack 3000000
}

convert()
{
	perf data convert -f -i perf.data "$@"
}

# Of one event. What has no symbol is named after its file, in brackets.
folded_by_script()
{
	perf script -i perf.data -F comm,period,event,ip,sym | awk -v event="$1:" '
		function end() { if (comm) sum[comm stack] += period; comm = stack = "" }
		{ sub(/ \(inlined\)$/, "") }
		sub(/^\t *[0-9a-f]+ /, ";") { stack = $0 stack; next }
		{ end() }
		$3 == event { comm = $1; period = $2 }
		comm && sub(/^[^:]*:u: +[0-9a-f]+ /, ";") { stack = $0 }
		END { end(); for (s in sum) printf "%s %.0f\n", s, sum[s] }' | sort
}

# same_as_script EVENT [OPTION...]
same_as_script()
{
	convert --to-folded folded "${@:2}"
	grep -q ';brstack' folded
	diff -u <(folded_by_script "$1") <(sed 's/;\[[^];]*\]/;[unknown]/g' folded |
		awk '{ n = $NF; sub(/ [0-9]+$/, ""); sum[$0] += n }
		     END { for (s in sum) printf "%s %.0f\n", s, sum[s] }' | sort)
}

record -e cpu-clock:u
same_as_script cpu-clock:u
record -e cpu-clock:u -g
same_as_script cpu-clock:u

if perf check feature -q dwarf-unwind; then
	record -e cpu-clock:u --call-graph dwarf
	same_as_script cpu-clock:u
fi

record -e cpu-clock:u -e task-clock:u -g
same_as_script cpu-clock:u
same_as_script task-clock:u --event task-clock

if perf check feature -q zlib; then
	convert --to-pprof profile.pb.gz
	gzip -dc profile.pb.gz > profile.pb
	grep -qa brstack profile.pb
fi

convert --to-flamegraph graph.svg
grep -q "<title>all ($(perf script -i perf.data -F event | grep -c cpu-clock) samples" graph.svg

# Of a dump of 8 bytes, no chain is whole.
if perf check feature -q libdw-dwarf-unwind; then
	for mode in dwarf unwind; do
		record -e cpu-clock:u --call-graph $mode,8
		convert --to-flamegraph graph.svg
		grep -q '<title>\[cut\] ' graph.svg
	done
fi
