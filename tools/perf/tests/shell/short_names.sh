#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Short C names are not demangled

perf check feature -q libelf || { echo "Skip: no libelf"; exit 2; }
command -v cc > /dev/null || { echo "Skip: no C compiler"; exit 2; }

tmp=$(mktemp -d /tmp/__perf_test.names.XXXXXX) || exit 1
trap 'rm -rf "$tmp"' EXIT

echo 'void f(void) { for (int i = 0; i < 100000000; i++); } int main(void) { f(); }' |
	cc -x c -o "$tmp/prog" - &&
perf record -qN -e cpu-clock:u -o "$tmp/data" "$tmp/prog" &&
perf script -i "$tmp/data" -F ip,sym | sort | uniq -c | sort -rn > "$tmp/out" || exit 1

head -n 1 "$tmp/out" | grep ' f$' || { head "$tmp/out"; exit 1; }
