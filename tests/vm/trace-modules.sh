#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# perf trace names the functions of modules, live and in a recording.
# Modules: loop brd dummy

# shellcheck source=tools/perf/tests/shell/lib/trace_live.sh disable=SC2154
. /usr/bin/tests/shell/lib/trace_live.sh
cd "$tmp" || exit 1

address_of() { awk -v name="$1" '$3 == name { print $1 }' /proc/kallsyms; }

trap 'rmmod loop brd dummy 2> /dev/null; rm -rf "$tmp"' EXIT

echo "Modules that are loaded during the trace, one in the other's place"
# An emulated kernel takes seconds to list its symbols, so wait for the names.
cat > load <<- 'EOF'
	seen() { for _ in $(seq 60); do grep -q "call_site: $1" out && return; sleep 1; done; }
	modprobe loop max_loop=2
	seen loop_
	rmmod loop
	modprobe brd rd_nr=2
	seen brd_
EOF
trace -e kmem:kmalloc -- sh load
expect 'call_site: loop_add\+0x'
expect 'call_site: brd_[a-z_.0-9]*\+0x'
grep -Eo 'call_site: (loop|brd)_' out | uniq > sites
[ "$(wc -l < sites)" = 2 ] || fail "One module's calls have the other's names"
rmmod brd

# Opening a node that has no device yet makes the loop module add one.
add_device() { echo "mknod /tmp/loop$1 b 7 $1; head -c 1 /tmp/loop$1; rm /tmp/loop$1"; }

echo "A module's function in a filter, against the kernel's own text"
modprobe loop
instance=/sys/kernel/tracing/instances/modules
mkdir $instance
echo 1 > $instance/events/kmem/kmalloc/enable
trace -e kmem:kmalloc --filter 'call_site == loop_add' -- sh -c "$(add_device 100)"
site=$(sed -n 's,.*call_site=\(loop_add+0x[0-9a-f]*\)/.*,\1,p' $instance/trace | head -n 1)
rmdir $instance
grep -qF "call_site: ${site:?}," out || fail "Didn't find $site"
! grep kmalloc out | grep -qv 'call_site: loop_add+' || fail "The filter lets others through"

echo "A recording, after the module has moved"
perf record -q -N -o data -e kmem:kmalloc -- sh -c "$(add_device 101)" || exit 1
before=$(address_of loop_add)
rmmod loop
modprobe -a brd dummy loop
[ "$(address_of loop_add)" != "$before" ] || fail "The module did not move"
trace -i data
grep -qF "call_site: $site," out || fail "Didn't find $site"
! grep -Eq 'call_site: (brd|dummy)_' out || fail "A name is of a module that came later"
