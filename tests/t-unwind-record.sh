#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf record --call-graph unwind: changing mappings, overload, limits and other readers.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

export PATH=$repository/build:$PATH PERF_CONFIG=/dev/null
perf check feature -q libdw-dwarf-unwind || skip "perf is built without libdw"
[ "$(id -u)" = 0 ] || skip "not root"
sources=$repository/tests/unwind
cflags=(-O1 -fomit-frame-pointer -fno-inline -fno-optimize-sibling-calls -pthread)
cc "${cflags[@]}" -o "$sandbox/prog" "$sources/recorded.c" -ldl || exit 1
prog=$sandbox/prog
record=(perf record -N -o data --call-graph unwind)
getppid=(-e syscalls:sys_enter_getppid)

# chains [PERF]: each sample's functions of ours, innermost first, as "COUNT CHAIN".
chains()
{
	"${1:-perf}" script -i data -F ip,sym --no-inline --max-stack 1000 |
		awk -v RS= '{ line = ""
			      for (i = 2; i <= NF; i += 2)
				      if ($i ~ /^(main|in_.*|descend)$/ && $i != $(i - 2))
					      line = line " " $i
			      print line }' | sort | uniq -c | tr -s ' ' | sed 's/^ //'
}

check_mappings_of_the_moment()
{
	# One address, and frames of different sizes.
	for lib in a:16 b:400; do
		cc "${cflags[@]}" -shared -fPIC -DLIBRARY="in_${lib%:*}" -DFRAME="${lib#*:}" \
			-o "${lib%:*}.so" "$sources/recorded.c"
	done
	"${record[@]}" -q "${getppid[@]}" "$prog" mappings
	expected='20 in_a main
20 in_b main
20 in_child main
20 in_exec main'
	same "$expected" "$(chains)"
	same "$expected" "$(chains perf-stock)"
}

check_a_debug_file_in_a_chroot()
{
	mkdir root
	# Only a process that lives leads perf to its files.
	cc "${cflags[@]}" -g -static -fno-asynchronous-unwind-tables -x c -o root/prog - <<- 'END'
		#include <unistd.h>
		void inner(void) { volatile char pad[64] = { 0 }; getppid(); sleep(pad[0]); }
		int main(void) { sleep(1); inner(); return sleep(0); }
	END
	objcopy --only-keep-debug root/prog root/prog.debug
	objcopy --strip-all --add-gnu-debuglink=root/prog.debug root/prog
	HOME=$PWD "${record[@]}" "${getppid[@]}" chroot root /prog 2> log
	has '100.0% of 1 call chains are whole' log
}

# It has neither an inode nor a build ID, and no held file may stand in for it.
check_the_vdso_with_an_empty_cache()
{
	cc -O2 -include time.h -x c -o clock - <<- 'END'
		int main(void)
		{
			for (int i = 0; i < 10000000; i++)
				clock_gettime(CLOCK_MONOTONIC, &(struct timespec){});
		}
	END
	HOME=$PWD "${record[@]}" -q -e cpu-clock:u ./clock
	perf script -i data -F ip,sym,dso |
		awk -v RS= '/\[vdso\]/ { print / main / ? "whole" : "cut" }' | sort -u > log
	same whole "$(cat log)"
}

check_threads_outlive_their_leader()
{
	"${record[@]}" "${getppid[@]}" "$prog" leader 2> log
	has '100.0% of 1 call chains are whole' log
	perf report -i data --stdio -s sym > log
	has in_late_thread log
}

# stalled COUNT: that many deep samples, while no binary can be opened.
stalled()
{
	cc -shared -fPIC -DSTALL -o stall.so "$sources/recorded.c" -ldl
	LD_PRELOAD=$PWD/stall.so "${record[@]}" "${getppid[@]}" "$prog" flood "$1" > kilobytes 2> log
	samples=$(perf script -i data -G -F tid | wc -l)
	lost=$(awk '/samples lost/ { sum += $4 } END { print sum + 0 }' log)
	same "$1" $((samples + lost))
}

check_overload_shortens_first()
{
	stalled 3000
	has 'shortened: unwinding fell behind' log
	! grep 'lost: unwinding fell behind' log || fail "samples were dropped"
}

check_overload_is_counted_and_bounded()
{
	stalled 70000
	has 'lost: unwinding fell behind' log
	same "$lost" "$(perf report -i data --stats | awk '/LOST_SAMPLES/ { n = $3 } END { print n }')"
	[ "$(cat kilobytes)" -lt 100000 ] || fail "perf took $(cat kilobytes) kB"
}

check_unprivileged()
{
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" -le 2 ] || return 0
	cp "$(command -v perf)" .
	chmod 777 .
	for kilobytes in 64 "$(ulimit -l)"; do
		(ulimit -l "$kilobytes"
		 setpriv --reuid 64123 --regid 64123 --clear-groups \
			./perf record -N -o data -F 499 -e cpu-clock --call-graph unwind "$prog" spin)
		chown 0 data
		chains > found
		has ' in_spin descend main' found
		rm data
	done
}

check_binary_in_another_mount_namespace()
{
	mkdir private
	"${record[@]}" -F 999 -e cpu-clock:u unshare -m sh -c \
		"mount -t tmpfs none private; cp $prog private; exec private/prog spin" 2> log
	grep -E '(9[0-9]|100)\..% of' log || fail "$(cat log)"
}

# perf starts a program to get their vdso, and must not take its exit for the workload's.
check_32_bit_program_is_recorded_to_its_end()
{
	[ "$(uname -m)" = x86_64 ] || return 0
	cc "${cflags[@]}" -m32 -o prog32 "$sources/recorded.c" -ldl
	"${record[@]}" -q --no-buffering -e sched:sched_process_exit \
		sh -c './prog32 exec; sleep 1; ./prog32 exec; true'
	same 2 "$(perf script -i data -G -F comm | grep -c prog32)"
}

check_off_cpu()
{
	perf check feature -q bpf_skeletons && grep -q sched_exit_tp /sys/kernel/btf/vmlinux ||
		return 0
	"${record[@]}" -q -e dummy --off-cpu "$prog" flood 64 > /dev/null
	chains > found
	has ' in_flood descend main' found
}

check_join_can_be_turned_off()
{
	gcc -O2 -DFRAME=512 -o deep "$sources/deep.c"
	deep=("${record[@]}" -e cpu-clock:u --call-graph "unwind,8192" ./deep one mutual 6 300000)
	"${deep[@]}" 2> log
	has 'joined to earlier ones' log
	printf '[unwind]\n\tjoin = false\n' > config
	PERF_CONFIG=$PWD/config "${deep[@]}" 2> log
	! grep joined log || fail "chains were joined"
	has 'stack dump too small' log
}

check_trace_shows_each_frame_once()
{
	cc "${cflags[@]}" -fno-omit-frame-pointer -o prog "$sources/recorded.c" -ldl
	perf trace "${getppid[@]}" --call-graph unwind --max-stack 1000 -o log ./prog flood 1
	same 100 "$(grep -c ' descend ' log)"
}

# ring_bytes ARGUMENT...: the size of a ring buffer of 'perf trace record'.
ring_bytes()
{
	perf trace record -v -N -o data "$@" true 2>&1 | sed -n 's/^mmap size \([0-9]*\)B/\1/p' | sort -n | tail -n 1
}

check_trace_record_sizes_its_rings()
{
	page=$(getconf PAGESIZE)
	same $((1025 * page)) "$(ring_bytes -g)"
	same $((1025 * page)) "$(ring_bytes --call-graph unwind -m 1024)"
	[ "$(nproc --all)" -gt 16 ] || [ "$(ring_bytes --call-graph unwind)" -gt $((2048 * page)) ]
}

run_checks
