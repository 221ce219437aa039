#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The kernel image's symbols from the build-id cache give the names that stock perf gives.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

PERF=${PERF:-$repository/build/perf}
[ "$EUID" -eq 0 ] || skip "sampling the kernel needs root"

names() { "$1" script -i data --no-inline -F ip,sym,symoff,dso "${@:2}"; }

record()
{
	export HOME=$PWD
	"$PERF" record -q -o data -e cpu-clock:k -c 100000 -- dd if=/dev/zero of=/dev/null count=300k status=none
	names "$repository/build/perf-stock" > wanted
	has vfs_read+ wanted
	copy=$(echo .debug/\[kernel.kallsyms\]/*/kallsyms)
	test -s "$copy"
}

check_the_copy_is_read_unless_a_file_is_named()
{
	record
	names "$PERF" | diff -u wanted -
	sed -i 's/ vfs_read$/ from_the_copy/' "$copy"
	names "$PERF" | diff -u <(sed 's/ vfs_read+/ from_the_copy+/' wanted) -
	names "$PERF" --kallsyms /proc/kallsyms | diff -u wanted -
}

copy_from_another_boot()
{
	python3 -c '
for line in open("/proc/kallsyms"):
    address, rest = line.split(" ", 1)
    print("%x" % abs(int(address, 16) - 0x600000), rest, end="")' > "$copy"
}

check_a_copy_from_another_boot_is_shifted()
{
	record
	copy_from_another_boot
	names "$PERF" -v 2> log | diff -u wanted -
	has 'for the kernel image' log
}

check_a_copy_without_addresses_is_passed_over()
{
	record
	sed -i 's/^[0-9a-f]*/0000000000000000/' "$copy"
	names "$PERF" | diff -u wanted -
}

kernel_map()
{
	"$1" record -q -N -o map -e dummy true
	"$PERF" script -i map --show-mmap-events | grep -o '\[0x.*kernel.kallsyms.*'
}

check_the_recorded_kernel_map_is_that_of_stock()
{
	record
	map=$(kernel_map "$repository/build/perf-stock")
	same "$map" "$(kernel_map "$PERF")"
	copy_from_another_boot
	same "$map" "$(kernel_map "$PERF")"
	sed -i -E 's/^[0-9a-f]*( . _e(text|data))$/fffffffff0000000\1/' "$copy"
	[ "$map" != "$(kernel_map "$PERF")" ] || fail "the copy is not read"
	sed -i '/ _etext$/q' "$copy"
	same "$map" "$(kernel_map "$PERF")"
	sed 's/^[0-9a-f]*/0000000000000000/' /proc/kallsyms > "$copy"
	same "$map" "$(kernel_map "$PERF")"
}

run_checks
