#!/bin/bash
# perf trace names kernel functions
# SPDX-License-Identifier: GPL-2.0

# Every trace follows a workload of its own that ends by itself.

# shellcheck source=lib/probe.sh
. "$(dirname "$0")"/lib/probe.sh
skip_if_no_perf_trace || exit 2

skip()
{
	echo "Skip: $1"
	exit 2
}

[ "$(id -u)" = 0 ] || skip "tracing needs root"
grep -q '^0*[1-9a-f][0-9a-f]* [tT] hrtimer_wakeup$' /proc/kallsyms ||
	skip "/proc/kallsyms has no addresses"

tmp=$(mktemp -d /tmp/__perf_test.trace_ksym.XXXXX) || exit 1
trap 'rm -rf "$tmp"' EXIT
trap 'exit 1' TERM INT
export PERF_CONFIG=$tmp/config
: > "$PERF_CONFIG"

fail()
{
	echo "$1, in:"
	head -n 20 "$tmp/out"
	exit 1
}

trace()
{
	rm -f "$tmp/out"
	perf trace -o "$tmp/out" "$@" > /dev/null || fail "perf trace $* failed"
}

expect()
{
	grep -Eq -- "$1" "$tmp/out" || fail "Didn't find '$1'"
}

test_function()
{
	trace -e timer:hrtimer_start -- sleep 0.01
	expect 'hrtimer_start\(hrtimer: 0x[0-9a-f]+, function: hrtimer_wakeup, '
}

# The kernel's filter is the judge: it must find events at the address that
# kallsyms gives for the name and offset, and they must have that name again.
test_offset()
{
	local workload=(cat /proc/self/status) site start address

	trace -e kmem:kmalloc -- "${workload[@]}"
	grep -q 'call_site: 0x' "$tmp/out" && fail "A call site has no name"

	while read -r site; do
		start=$(awk -v name="${site%+*}" '$3 == name { print $1 }' /proc/kallsyms)
		[ -n "$start" ] || fail "kallsyms has no ${site%+*}"
		[ "$(wc -w <<< "$start")" = 1 ] && break
	done < <(grep -Eo 'call_site: [^,]+\+0x[0-9a-f]+' "$tmp/out" | cut -d' ' -f2 |
		 sort | uniq -c | sort -rn | awk '{ print $2 }')
	[ -n "$site" ] || fail "No call site has an offset"

	address=$(printf '%#x' $((0x$start + ${site#*+})))
	trace -e kmem:kmalloc --filter "call_site == $address" -- "${workload[@]}"
	expect "call_site: ${site/+/\\+},"
	grep -vqF "call_site: $site," "$tmp/out" && fail "$address is not always $site"
}

# The format prints these with %ps too, but no kernel symbol covers them.
test_user_address()
{
	[ -d /sys/kernel/tracing/events/exceptions/page_fault_user ] || return 0
	trace -e exceptions:page_fault_user -- true
	expect 'address: 0x[0-9a-f]+, ip: 0x[0-9a-f]+'
}

# "ip" is code by its format alone.
test_format()
{
	[ -d /sys/kernel/tracing/events/exceptions/page_fault_kernel ] || return 0
	trace -e exceptions:page_fault_kernel -- dd if=/dev/zero of=/dev/null bs=1M count=1 \
		status=none
	expect 'address: 0x[0-9a-f]+, ip: [a-z_][a-z_0-9.]*(\+0x[0-9a-f]+)?[,)]'
}

test_function
test_offset
test_user_address
test_format
exit 0
