#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Chains deeper than the dump are joined, and stacks made to mislead get no false frame

# shellcheck source=tests/unwind/lib.sh
. "$(dirname "$0")/unwind/lib.sh"

has_libdw "joining" || skip "perf was built without libdw"
configure join=true

# stepped WHAT MIN_WHOLE [OPTION]... COMMAND...: no chain may have a frame that the
# shadow stack lacks, and at least MIN_WHOLE percent must have them all.
stepped()
{
	step --stack-size 1024 "${@:3}"
	chains
	awk -v what="$1" -v wanted="$2" '
		NR == FNR { time = $1; $1 = $2 = ""; $0 = $0; $1 = $1; truth[time] = $0 " "; next }
		{
			time = $1; gsub(/^[0.]*|:/, "", time); $1 = ""; $0 = $0; $1 = $1
			samples++
			whole += truth[time] == $0 " "
			wrong += index(truth[time], $0 " ") != 1
		}
		END {
			printf "%s: %d chains, %d whole, %d false\n", what, samples, whole, wrong
			exit samples < 100 || wrong || whole * 100 < samples * wanted
		}' truth RS= chains || fail "$1"
}

# sampled WHAT COMMAND...: with real samples, a thread can get to the bottom
# between two of them. The leaf tells who the caller is.
sampled()
{
	must perf record -qN -o perf.data -e cpu-clock:u -F 5000 -m 128 \
		--call-graph dwarf,1024 "${@:2}"
	must "$PERF" script -i perf.data -F ip,sym --no-inline > chains 2> warnings
	awk -v RS= -v what="$1" '
		/leaf_b/ { bottom++ }
		/leaf_a.*caller_b|leaf_b.*caller_a/ { wrong++ }
		END {
			printf "%s: %d chains, %d false\n", what, NR, wrong
			exit !bottom || wrong
		}' chains || fail "$1"
}

for level in -O2 -O0; do
	must gcc $level -DFRAME=64 "$LIB/deep.c" -o deep
	must gcc $level -DFRAME=64 -DONE_LEAF "$LIB/deep.c" -o alike

	stepped "$level, one caller" 50 --period 5 ./alike one recursion 6 2
	configure
	mv chains joined
	chains
	[ "$(wc -w < chains)" -lt "$(wc -w < joined)" ] || fail "chains are joined unasked"
	configure join=true

	stepped "$level, precise" 50 --period 5 --exact ./alike one mutual 6 2
	for pattern in turns phases hides; do
		stepped "$level, $pattern" 0 --period 20 ./alike $pattern recursion 6 2
	done
	stepped "$level, turns, seldom sampled" 0 --period 200 ./alike turns recursion 60 2
	stepped "$level, ladder" 0 --period 20 ./alike turns ladder 6 2

	for shape in recursion mutual ladder; do
		for pattern in dives hides hides-late; do
			sampled "$level, $pattern, $shape" ./deep $pattern $shape 6 300000
		done
	done
done

finish
