#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# For tests that single-step lib/unwind_workload.c, and compare the call chains
# that perf finds with the calls that were seen to be made. They run in a
# directory of their own, and end with 'finish'.

LIB=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
err=0

skip()
{
	echo "Skip: $*"
	exit 2
}

fail()
{
	echo "FAILED: $*"
	err=1
}

# left_out WHAT CAUSE
left_out()
{
	echo "Left out: $1, as $2"
}

finish()
{
	exit $err
}

perf check feature -q dwarf-unwind || skip "perf was built without a DWARF unwinder"
command -v gcc > /dev/null || skip "gcc is not installed"
[ "$(uname -m)" = x86_64 ] || skip "single-stepping is only written for x86-64"

# A perf from another build may be given, to see which checks it fails.
PERF=${PERF_UNDER_TEST:-$(command -v perf)}

STYLES=()
perf check feature -q libdw-dwarf-unwind && STYLES+=(libdw)
perf check feature -q libunwind && STYLES+=(libunwind)

WORK=$(mktemp -d /tmp/perf-test-unwind.XXXXXX) || exit 1
trap 'rm -rf "$WORK"' EXIT
trap 'exit 1' TERM INT
cd "$WORK" || exit 1
export PERF_CONFIG=$WORK/config

# configure [KEY=VALUE]...: replaces the unwind.* settings.
# shellcheck disable=SC2120 # Only some tests have settings.
configure()
{
	printf '%s\n' '[buildid]' "dir=$WORK/cache" '[unwind]' "$@" > "$PERF_CONFIG"
}
# shellcheck disable=SC2119
configure

# build OUTPUT COMPILER [FLAG]...: fails where the toolchain cannot do that.
build()
{
	local output=$1

	shift
	"$@" -o "$output" "$LIB/unwind_workload.c" -ldl 2> build.log && return
	left_out "$*" "it does not build here"
	return 1
}

# runs PROGRAM: a kernel may not run 32-bit programs.
runs()
{
	"$1" && return
	left_out "$1" "it does not run here"
	return 1
}

# has_libdw WHAT
has_libdw()
{
	[ "${STYLES[0]}" = libdw ] && return
	left_out "$1" "perf was built without libdw"
	return 1
}

# step [OPTION]... COMMAND...: writes perf.data and truth.
step()
{
	rm -f perf.data
	perf test -w step_stacks -- "$@" > truth
	case $? in
	0) ;;
	2) skip "cannot single-step programs" ;;
	*) echo "FAILED: cannot record $*"; exit 1 ;;
	esac
}

# chains [OPTION]...: writes chains and warnings.
chains()
{
	"$PERF" script -i perf.data -F time,ip --ns --no-inline "$@" > chains 2> warnings ||
		fail "perf script $*: $(cat warnings)"
}

# expect WHAT KINDS PERCENT: so many chains must be right, of the instructions
# whose kind matches. After ret, the direct caller need not be there.
expect()
{
	awk -f "$LIB/unwind_score.awk" truth chains |
	awk -v what="$1" -v kinds="$2" -v wanted="$3" '
		$1 ~ kinds { samples += $2; right += $3 + $4 }
		END {
			printf "%s: %d of %d right\n", what, right, samples
			exit !(samples >= 100 && right * 100 >= samples * wanted)
		}' && return

	fail "$1: wanted $3%. The first wrong chains:"
	awk -v show=1 -f "$LIB/unwind_score.awk" truth chains 2>&1 | head -n 12
}

# expect_of_each WHAT KINDS PERCENT: the same, with each back end.
expect_of_each()
{
	local style

	for style in "${STYLES[@]}"; do
		chains --unwind-style "$style"
		expect "$1, $style" "$2" "$3"
	done
}
