#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Backtrace matcher of the shell tests

# shellcheck source=lib/backtrace.sh
. "$(dirname "$0")/lib/backtrace.sh"

err=0
chains=$(mktemp /tmp/__perf_test.backtrace.XXXXXX) || exit 1
trap 'rm -f "$chains"' EXIT
trap 'exit 1' INT TERM

# given FRAME...: start over with one chain; also FRAME...: add another.
given() {
	: > "$chains"
	also "$@"
}

also() {
	local frame addr=$((0x401000))

	echo "${comm:-demo} 41/42 [000] 1.000000: 1 cpu-clock:"
	for frame; do
		case $frame in
		=*)	printf '\t%16x %s\n' "$addr" "${frame#=}" ;;
		' '*)	echo " $frame" ;;
		*)	printf '\t%16x %s\n' $((addr += 16)) "$frame" ;;
		esac
	done
	echo
} >> "$chains"

failed() {
	printf 'FAIL at line %d: %s\n%s\n' "${BASH_LINENO[1]}" "$1" "$2"
	err=1
}

accepts() {
	local out

	out=$(backtrace_match ${sample:+-s "$sample"} "$chains" "$@" 2>&1) && [ -z "$out" ] ||
		failed "should match, silently" "$out"
}

# rejects FRAME...: a "!" marks the one that should be reported as missing.
rejects() {
	local out frame missing

	for frame; do
		[[ $frame != '!'* ]] || missing=${frame#!}
	done
	out=$(backtrace_match ${sample:+-s "$sample"} "$chains" "${@#!}" 2>&1)
	[ $? -eq 1 ] && [[ $out == "FAIL: Didn't find the "*" entry \"$missing\""* ]] ||
		failed "should miss \"$missing\"" "$out"
}

test_order() {
	given 'leaf+0x4 (/bin/demo)' 'one+0x8 (/bin/demo)' 'two (/bin/demo)' 'main+0x1c (/bin/demo)'
	accepts leaf main
	accepts one
	accepts leaf one two main
	rejects main !leaf
	rejects leaf main !main
	rejects leaf !absent main
}

test_adjacent() {
	given leaf parent+0x1 parent+0x2 leafloop
	accepts ^leaf ^parent leafloop
	rejects !^parent
	rejects ^leaf ^parent !^leafloop
	# Only the second "parent" leads on.
	accepts parent ^leafloop
}

test_whole_fields() {
	given 'not_leaf+0x4 (/bin/demo2)' 'leaf2+0x4 (/opt/bin/demo)'
	rejects !leaf
	rejects '!leaf|main'
	rejects '!.* in /bin/demo'
	accepts 'not_leaf in /bin/demo2' 'leaf. in .*/demo'
}

test_odd_names() {
	local path='/opt/a b (x86)/c++ in [1]/$lib\^.so'
	local symbol='S::operator() (int (*)(char), T<1>)'

	given "$symbol+0x10 ($path)" '[unknown] ([unknown])' 'read+0x1 ([kernel.kallsyms])'
	accepts "^$(backtrace_literal "$symbol") in $(backtrace_literal "$path")" \
		'^\[unknown\]' '^read in \[kernel.kallsyms\]'
	given 'f+0x1 (/lib/libcxso)'
	rejects "!f in $(backtrace_literal /lib/libc.so)"
}

test_inlined() {
	given 'leaf+0x4 (inlined)' '=middle+0x4 (inlined)' '=parent+0x4 (/bin/demo)' \
		'alias+0x8 (inlined)' 'main+0x8 (/bin/demo)'
	accepts '^leaf in /bin/demo' 'alias in inlined'
	rejects '!alias in /bin/demo'

	given leaf+0x4 ' demo.c:21 (inlined)' '=parent+0x4 (/bin/demo)' ' demo.c:33'
	accepts '^leaf at demo.c:2. \(inlined\)' '^parent in /bin/demo at demo.c:3.'
	rejects '!parent at demo.c:2.'
}

test_many_samples() {
	given leaf one
	comm=other also two main
	rejects leaf !main
	accepts two main
	sample=^other accepts two main
	sample=^demo rejects !two main
	sample=^absent rejects !leaf

	: > "$chains"
	rejects !leaf
	given
	rejects '!.*'
}

test_report() {
	local closest

	given leaf 'one+0x8 (/bin/%s%n)' two
	closest=$(cat "$chains")
	also other
	diff -u - <(backtrace_match "$chains" leaf main) <<- EOF || err=1
	FAIL: Didn't find the expected backtrace entry "main" in:
	$closest
	EOF
}

test_order
test_adjacent
test_whole_fields
test_odd_names
test_inlined
test_many_samples
test_report
exit $err
