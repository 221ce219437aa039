#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf data convert --to-autofdo

set -e

skip() {
	echo "[Skip] $*"
	exit 2
}

perf check feature -q dwarf || skip "perf was built without libdw"

dir=$(mktemp -d /tmp/__perf_test.autofdo.XXXXX)
trap 'rm -rf "$dir"' EXIT
trap 'exit 1' TERM INT
cd "$dir"

fail() {
	echo "[Failed] $*"
	tail -n 40 log profile 2>/dev/null
	exit 1
}

format=(--format llvm)
convert() {
	rm -f profile
	perf data convert --to-autofdo profile "${format[@]}" "$@" 2> log
}

# expect_line FUNCTION PATTERN: in the LLVM profile of that function.
expect_line() {
	awk -F: -v name="$1" '/^[^ ]/ { inside = $1 == name } inside' profile |
		grep -qxE "$2" || fail "$1 has no line '$2'"
}

# expect_refusal CAUSE OPTION...
expect_refusal() {
	if convert "${@:2}" || [ -e profile ] || ! grep -q "$1" log
	then
		fail "not refused with '$1': ${*:2}"
	fi
}

cat > prog.c << 'END'
#include <stdlib.h>
#include <unistd.h>
volatile int sink;
static inline __attribute__((always_inline)) void inlined(void) {
	sink++;
}
void often(void) { sink++; }
void seldom(void) { sink--; }
void step(int i) {
	void (*volatile call)(void) = i % 4 ? often : seldom;
	call();
	inlined();
	if (i < 0)
		sink = 0;
}
int main(int argc, char **argv) {
	for (int i = atoi(argv[1]); i > 0; i--)
		step(i);
	_exit(0);
}
END

command -v cc > /dev/null || skip "there is no C compiler"
perf record -q -N -e cpu-clock:u -o sampled true || skip "not allowed to record"
cc -O0 -g -Wl,--build-id prog.c -o prog

test_plain_samples() {
	perf record -q -N -e cpu-clock:u -o sampled ./prog 20000000
	cp prog renamed
	convert -i sampled --binary renamed || fail "plain samples"
	expect_line step ' [0-9.]+: [1-9][0-9]*'
	expect_line step ' 3(\.[0-9]+)?: inlined:[0-9]+'
	# What got no sample is rare, but not cold.
	expect_line step ' 5(\.[0-9]+)?: ([2-9]|[1-9][0-9]{1,3})'

	perf record -q -e cpu-clock:u -o - ./prog 20000000 |
		convert --binary prog || fail "piped samples"
	expect_line step ' [0-9.]+: [1-9][0-9]*'
	echo "Plain samples [Success]"
}

test_gcov() {
	for version in 1 2 3
	do
		convert -i sampled --binary prog --format gcov --gcov-version $version ||
			fail "gcov version $version"
		[ "$(od -An -tx4 -N8 profile)" = " 67636461 0000000$version" ] ||
			fail "the header of gcov version $version"
	done
	echo "gcov [Success]"
}

test_branch_stacks() {
	local status=0

	# Every pair of branches is a sample: each range is seen once, each branch twice.
	perf test -w step_branches -- -o stepped --depth 2 ./prog 100 > /dev/null || status=$?
	if [ $status = 2 ]
	then
		echo "Branch stacks [Skipped: cannot single-step here]"
		return
	fi
	[ $status = 0 ] || fail "single-stepping"

	convert -i stepped --binary prog || fail "branch stacks"
	expect_line step 'step:[0-9]+:200'
	expect_line step ' 2(\.[0-9]+)?: 100 often:150 seldom:50'
	expect_line step '  1(\.[0-9]+)?: 100'
	expect_line step ' 5(\.[0-9]+)?: 0'

	convert -i stepped -i stepped --binary prog || fail "two recordings"
	expect_line step '  1(\.[0-9]+)?: 200'
	echo "Branch stacks [Success]"
}

test_dropped() {
	echo 'int main(void) { return 0; }' > declared.c
	cc -g -Dmain=unused -c declared.c
	cc -O0 prog.c declared.o -o partly
	perf record -q -N -e cpu-clock:u -o partly.data ./partly 20000000
	expect_refusal "for one, has no line tables" -i partly.data --binary partly
	echo "Dropped samples [Success]"
}

test_lambda() {
	if ! command -v g++ > /dev/null
	then
		echo "Lambda [Skipped: there is no g++]"
		return
	fi
	cat > lambda.cc <<- 'END'
	volatile int sink;
	int main(int argc, char **argv) {
		[argc,
		 argv]() __attribute__((ATTR)) {
			for (int i = 0; i < 200000000; i++) sink += argc;
		}();
	}
	END
	for attribute in noinline always_inline
	do
		g++ -O2 -g -DATTR=$attribute lambda.cc -o lambda
		perf record -q -N -e cpu-clock:u -o lambda.data ./lambda
		convert -i lambda.data --binary lambda || fail "a lambda with $attribute"
		grep -qE '^ +2(\.[0-9]+)?: [1-9]' profile || fail "its lines with $attribute"
	done
	echo "Lambda [Success]"
}

test_two_binaries() {
	cc -O0 -g -Wl,--build-id -Dstep=hop prog.c -o second
	perf record -q -N -e cpu-clock:u -o both sh -c './prog 20000000; ./second 20000000'
	convert -i both --binary prog --binary second || fail "two binaries"
	expect_line step ' [0-9.]+: [1-9][0-9]*'
	expect_line hop ' [0-9.]+: [1-9][0-9]*'
	echo "Two binaries [Success]"
}

test_stdout() {
	convert -i sampled --binary prog || fail "a file"
	echo old > appended
	perf data convert -i sampled --binary prog --format llvm --to-autofdo - >> appended 2> log
	{ echo old; cat profile; } | cmp - appended || fail "standard output differs from a file"
	echo "Standard output [Success]"
}

test_refusals() {
	head -c "$(($(wc -c < sampled) / 2))" sampled > cut-off
	expect_refusal truncated -i cut-off --binary prog

	perf record -q -N --threads -e cpu-clock:u -o threads ./prog 20000000
	find threads -name 'data.*' -size +0 -exec truncate -s -4 {} +
	expect_refusal truncated -i threads --binary prog

	cc -O1 -Wl,--build-id prog.c -o bare
	expect_refusal "no line tables" -i sampled --binary bare

	if command -v dwz > /dev/null
	then
		cp prog small
		cp prog twin
		dwz -m common small twin
		rm common
		expect_refusal "dwz file common" -i sampled --binary small
	fi

	cc -O1 -g -Wl,--build-id prog.c -o other
	expect_refusal "never ran" -i sampled --binary other
	mv other prog
	expect_refusal rebuilt -i sampled --binary prog

	echo old > profile
	if perf data convert -i sampled --binary renamed --to-autofdo profile 2> log ||
	   [ "$(cat profile)" != old ] || ! grep -q "Use -f" log
	then
		fail "replaced the output without -f"
	fi
	echo "Refusals [Success]"
}

test_plain_samples
test_gcov
test_branch_stacks
test_dropped
test_lambda
test_two_binaries
test_stdout
test_refusals
