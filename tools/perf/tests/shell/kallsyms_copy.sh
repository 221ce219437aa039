#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Kernel symbols from an edited copy of kallsyms

set -e -o pipefail

skip()
{
	echo "Skip: $1"
	exit 2
}

grep -q '^0*[1-9a-f]' /proc/kallsyms || skip "kernel addresses are hidden"

scratch=$(mktemp -d /tmp/__perf_test.kallsyms_copy.XXXXX)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export HOME=$scratch

perf record -q -N -e cpu-clock:k -o perf.data -- \
	dd if=/dev/zero of=/dev/null count=200000 status=none || skip "cannot sample the kernel"
cat /proc/kallsyms > clean

names()
{
	perf script -i perf.data --kallsyms "$1" -F ip,sym 2> warnings
}

names clean > expected
grep -qv unknown expected

for edit in 's/$/\r/' 's/$/  /' 's/[ \t]/   /g' 's/^/ 0x/' G '1s/^/\xef\xbb\xbf/'; do
	sed "$edit" clean > copy
	names copy > actual
	diff -u /dev/null warnings
	diff -u expected actual
done

sed '2i $ cat /proc/kallsyms' clean > copy
names copy > actual
diff -u expected actual
diff -u <(echo 1) <(grep -c '^copy:2:' warnings)

names /dev/null > actual
grep -q 'Cannot take kernel symbols from /dev/null' warnings

names <(cat clean) > actual
grep -q 'must be a regular file' warnings
