#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf record --call-graph unwind (exclusive)

if ! perf check feature -q dwarf-unwind || ! command -v cc > /dev/null; then
	echo "Skip: needs DWARF unwinding and a C compiler"
	exit 2
fi

set -e
dir=$(mktemp -d /tmp/perf-test-unwind.XXXXXX)
pid=
trap '[ -z "$pid" ] || kill "$pid"; rm -rf "$dir"' EXIT
trap 'exit 1' TERM INT
cd "$dir"
err=0

# prog DEPTH MILLISECONDS: spins under that many calls, which take 32 kB at 200.
cc -O1 -fomit-frame-pointer -fasynchronous-unwind-tables -fno-inline -Wl,--build-id \
	-o prog -x c - << 'END'
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
void spin(long ms)
{
	while (clock() < ms * 1000)
		for (volatile int i = 0; i < 200000; i++)
			;
	getppid();
}
int descend(int depth, long ms)
{
	volatile char frame[128] = { 0 };

	depth > 1 ? descend(depth - 1, ms) : spin(ms);
	return frame[0];
}
int main(int argc, char **argv) { return descend(atoi(argv[1]), atol(argv[2])); }
END
record=(perf record -N -F 499 -o data)

# check NAME [FILE]: all chains through spin() have 200 calls of descend(), and main().
check()
{
	found=$(perf script -i "${2:-data}" -F ip,sym --max-stack 1000 --no-inline |
		awk -v RS= '/ spin\n/ { print gsub(/ descend/, ""), gsub(/ main\n/, "") }' |
		sort -u)
	if [ "$found" != "200 1" ]; then
		echo "$1: expected descend() 200 times and main() once, not: ${found:-no chain}"
		err=1
	fi
}

# expect NAME PATTERN FILE
expect()
{
	grep -qE -- "$2" "$3" || { echo "$1: no '$2' in:"; head -n 20 "$3"; err=1; }
}

"${record[@]}" -e cpu-clock:u --call-graph unwind ./prog 200 100 2> log
check "workload"
expect "summary" '% of [0-9]+ call chains are whole' log
perf evlist -v -i data > log
expect "no dumps" 'sample_type: IP\|TID\|TIME\|CALLCHAIN\|PERIOD,' log

"${record[@]}" -e cpu-clock:u --call-graph unwind,1024 ./prog 200 100 2> log
expect "small dump" 'cut .*: stack dump too small' log

# It is put back only for its symbols.
cp prog short-lived
"${record[@]}" -q -e cpu-clock:u --call-graph unwind sh -c \
	'exec 3< short-lived; rm short-lived; exec /proc/self/fd/3 200 100'
cp prog 'short-lived (deleted)'
check "deleted binary"

"${record[@]}" -q -e cpu-clock:u --call-graph unwind -o - ./prog 200 100 > piped
check "pipe" - < piped

if perf check feature -q zstd; then
	"${record[@]}" -q -e cpu-clock:u --call-graph unwind -z ./prog 200 100
	check "compressed"
fi

printf '[record]\n\tcall-graph = unwind\n' > config
PERF_CONFIG=$dir/config "${record[@]}" -q -e cpu-clock:u -g ./prog 200 100
check "record.call-graph"

"${record[@]}" -q -e cpu-clock/call-graph=unwind/u -e page-faults:u ./prog 200 100
check "one event of two"

"${record[@]}" -q -e cpu-clock/max-stack=3/u --call-graph unwind ./prog 200 100
perf script -i data -F ip,sym --no-inline | awk -v RS= '$2 == "spin" { print $4, $6, NF }' > log
expect "max-stack term" '^descend descend 6$' log

# These fields stand before and after the dump.
"${record[@]}" -q -e cpu-clock:u -e task-clock:u --call-graph unwind --user-regs \
	--code-page-size ./prog 200 100
check "other fields"
perf script -i data -G -F ip,sym,code_page_size,uregs | grep spin > log
expect "other fields" '(ABI:[12] .* [0-9]+[KM]|[0-9]+[KM] .*ABI:[12] )' log

./prog 200 30000 &
pid=$!
"${record[@]}" -q -e cpu-clock:u --call-graph unwind -p $pid sleep 0.3
check "running process"
"${record[@]}" -q -e cpu-clock:u --call-graph unwind -p $pid --switch-output=signal \
	sh -c 'sleep 0.3; kill -USR2 $PPID; sleep 0.5'
set -- data.2*
[ $# = 2 ] || { echo "--switch-output: expected two files, found $*"; err=1; }
for file; do
	check "--switch-output" "$file"
done
kill $pid
pid=

# The mappings of a workload's child are not in what perf reads from /proc.
rm data.2*
"${record[@]}" -q -e cpu-clock:u --call-graph unwind --switch-output=signal \
	sh -c './prog 200 30000 & sleep 0.3; kill -USR2 $PPID
	       until [ -e data.2* ]; do sleep 0.1; done; sleep 0.3; kill $!'
for file in data.2*; do
	check "--switch-output of a child" "$file"
done

if [ "$(id -u)" = 0 ]; then
	"${record[@]}" -q -e cpu-clock --call-graph unwind -a ./prog 200 100
	perf script -i data --comms prog -F ip,sym --max-stack 1000 --no-inline |
		awk -v RS= '$2 == "spin" { print gsub(/ descend/, "") }' | sort -u > log
	expect "all CPUs" '^200$' log
fi

if [ "$(id -u)" = 0 ] && perf check feature -q libtraceevent &&
   perf list tracepoint | grep -q sys_enter_getppid; then
	perf record -qN -o data -e syscalls:sys_enter_getppid --call-graph unwind ./prog 200 1
	check "tracepoint"
	perf record -qN -o data -e sched:sched_process_exit --call-graph unwind ./prog 1 1
	perf script -i data -F event,ip,sym --no-inline | tr -s ' \t\n' ' ' > log
	expect "kernel frames" 'process_exit: .* do_exit .* _start' log
fi

for option in --overwrite --tail-synthesize --threads --no-timestamp; do
	if perf record -o refused --call-graph unwind $option true 2> log || [ -e refused ]; then
		echo "$option: not refused in time"
		err=1
	fi
	expect "$option" "cannot work with $option: " log
done

exit $err
