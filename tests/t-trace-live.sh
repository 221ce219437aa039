#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf trace with new kernel code, an exec in a thread, many threads, page faults and filters.

repository=$(cd "$(dirname "$0")/.." && pwd -P)
PATH=$(dirname "${PERF:-$repository/build/perf}"):$PATH
# shellcheck source=tools/perf/tests/shell/lib/trace_live.sh disable=SC2154
. "$repository/tools/perf/tests/shell/lib/trace_live.sh"
need_kernel_addresses

wakeup=$((0x$(awk '$3 == "hrtimer_wakeup" { print $1 }' /proc/kallsyms)))

# A kallsyms whose image lies elsewhere, and in which the module $1 has hrtimer_wakeup().
kallsyms_with()
{
	printf '%x %s\n' $((wakeup - 0x200000)) 'T _text' $((wakeup - 0x200000)) 'T _stext' \
		$((wakeup - 0x100000)) 'T _etext' \
		"$wakeup" "t $1_timer"$'\t'"[$1]" "$wakeup" "t $1_alias"$'\t'"[$1]"
}

# Loading a BPF program makes perf read kallsyms again, as loading a module does.
test_code_in_the_place_of_other_code()
{
	perf check feature -q bpf_skeletons || { left_out "no BPF skeletons"; return; }
	kallsyms_with old > "$tmp/kallsyms"
	kallsyms_with new > "$tmp/next"
	cat > "$tmp/workload" <<- 'EOF'
		seen() { for _ in $(seq 300); do sleep 0.1; grep -q "$1" out && return; done; }
		[ $# = 0 ] || { seen "$1"; exit 0; }
		seen old_timer
		cat next > kallsyms
		perf trace -o /dev/null -a -s --bpf-summary -- sh workload new_timer
	EOF
	(cd "$tmp" && unshare -m sh -c 'mount --bind kallsyms /proc/kallsyms &&
		perf trace -e timer:hrtimer_start --filter "comm == \"sleep\"" -- sh workload') \
		2> "$tmp/out" || fail "perf trace failed"
	[ "$(grep -Eo '(old|new)_[a-z]+' "$tmp/out" | uniq | xargs)" = 'old_timer new_timer' ] ||
		fail "Expected old_timer, and then new_timer"
}

# The leader exits, and the process lives on under its tid while many others exit.
test_exec_in_a_thread()
{
	cat > "$tmp/exec.py" <<- 'EOF'
		import os, signal, sys, threading
		if len(sys.argv) == 1:
		    again = [sys.executable, sys.argv[0], "again"]
		    threading.Thread(target=os.execv, args=(again[0], again)).start()
		    signal.pause()
		for _ in range(1100):
		    thread = threading.Thread()
		    thread.start()
		    thread.join()
		signal.signal(signal.SIGUSR1, signal.SIG_IGN)
		os.kill(os.getpid(), signal.SIGUSR1)
	EOF
	trace -e signal:signal_generate --filter "sig == $(kill -l USR1)" -- python3 "$tmp/exec.py"
	expect_only ' python[^ ]*/[0-9]+ signal:signal_generate'
}

wait_for()
{
	for _ in {1..600}; do
		"$@" && return
		sleep 0.05
	done
	fail "Timed out waiting for: $*"
}

# With -p, each thread has a ring buffer of its own.
test_locked_memory()
{
	local pids=() kbytes

	for _ in {1..63}; do
		sleep 60 &
		pids+=($!)
	done
	bash -c "trap '' USR1; for _ in {1..600}; do kill -USR1 \$\$; sleep 0.1; done" &
	pids+=($!)

	: > "$tmp/out"
	perf trace -e signal:signal_generate --filter "sig == $(kill -l USR1)" \
		-p "$(IFS=,; echo "${pids[*]}")" 2> "$tmp/out" &
	perf_pid=$!
	wait_for grep -q signal_generate "$tmp/out"
	kbytes=$(awk '$1 == "VmPin:" { print $2 }' "/proc/$perf_pid/status")
	kill "$perf_pid" "${pids[@]}"
	wait 2> /dev/null
	[ "$kbytes" -lt $((140 * 1024)) ] || fail "64 threads lock $kbytes KiB"
}

# "ip" is code by its format alone. In user space, no kernel symbol covers it.
test_page_faults()
{
	has_event exceptions/page_fault_user || return 0
	trace -e exceptions:page_fault_user -- true
	expect 'address: 0x[0-9a-f]+, ip: 0x[0-9a-f]+'
	trace -e exceptions:page_fault_kernel -- dd if=/dev/zero of=/dev/null bs=1M count=1 \
		status=none
	expect 'address: 0x[0-9a-f]+, ip: [a-z_][a-z_0-9.]*(\+0x[0-9a-f]+)?[,)]'
}

test_filter_on_a_word()
{
	has_event sched/sched_process_exit || return 0
	grep -q group_dead "$event_dir/format" || { left_out "no field group_dead"; return; }
	trace -e sched:sched_process_exit --filter 'group_dead == true' -- true
	expect_only 'group_dead: true'
	trace -e sched:sched_process_exit --filter 'group_dead == false' -- true
	expect_none 'group_dead: '
}

test_filter_inside_a_function()
{
	local name

	trace -e kmem:kmalloc -- cat /proc/self/status
	name=$(grep -Eo 'call_site: [^,+]+\+' "$tmp/out" | sort | uniq -c | sort -rn |
	       sed -n '1s/.* \(.*\)+/\1/p')
	trace -e kmem:kmalloc --filter "call_site == $name" -- cat /proc/self/status
	expect_only "call_site: $name\+0x"
	trace -e kmem:kmalloc --filter "call_site != $name" -- cat /proc/self/status
	expect 'call_site: '
	expect_none "call_site: $name\+"
}

test_renamed_kallsyms()
{
	sed 's/ hrtimer_wakeup$/ renamed/' /proc/kallsyms > "$tmp/kallsyms"
	trace -e timer:hrtimer_start --filter 'function == renamed' --kallsyms "$tmp/kallsyms" \
		-- sleep 0.01
	expect_only 'function: renamed, '
}

test_code_in_the_place_of_other_code
test_exec_in_a_thread
test_locked_memory
test_page_faults
test_filter_on_a_word
test_filter_inside_a_function
test_renamed_kallsyms
exit 0
