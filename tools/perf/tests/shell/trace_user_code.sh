#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf trace names user-space functions

# shellcheck source=lib/trace_live.sh disable=SC2154
. "$(dirname "$0")"/lib/trace_live.sh

perf check feature -q libelf || skip "perf was built without libelf"
command -v cc > /dev/null || skip "no C compiler"

cat > "$tmp/prog.c" <<- 'EOF'
	#include <signal.h>
	#include <sys/mman.h>
	#include <sys/stat.h>
	void leaf(void);
	void on_signal(int sig) {}
	void toucher(char *page) { *page = 1; }
	void caller(void) { leaf(); }
	int main(void)
	{
		signal(SIGUSR1, on_signal);
		raise(SIGUSR1);
		toucher(mmap(0, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
		caller();
		umask(0123);
		return 0;
	}
EOF
echo 'void leaf(void) {}' | cc -x c -shared -fPIC -o "$tmp/libleaf.so" - &&
cc -g -o "$tmp/prog" "$tmp/prog.c" "$tmp/libleaf.so" || exit 1

# Usage: expect_both EVENT PATTERN
expect_both()
{
	trace -e "$1" -- "$tmp/prog"
	expect "$2"
	perf record -N -e "$1" -o "$tmp/data" "$tmp/prog" > "$tmp/out" 2>&1 || fail "No recording"
	perf trace -i "$tmp/data" > "$tmp/out" 2>&1
	expect "$2"
}

expect_both signal:signal_deliver 'sa_handler: on_signal,'
trace -D 100 -e signal:signal_deliver -- sh -c 'trap : USR1; sleep 2; kill -USR1 $$'
expect ' sh/[0-9]+ '

if has_event exceptions/page_fault_user; then
	expect_both exceptions:page_fault_user 'address: 0x[0-9a-f]+, ip: toucher\+0x[0-9a-f]+,'
	expect_none 'address: [^0]'
	# The kernel has a function of that name too.
	perf trace -e exceptions:page_fault_user --filter 'ip == strcmp' true > "$tmp/out" 2>&1
	expect 'User-space code can be matched only by its address'
fi

group=perf_test_$$
if perf probe -q -x "$tmp/libleaf.so" "$group:leaf=leaf%return"; then
	trap 'perf probe -q -d "$group:*"; rm -rf "$tmp"' EXIT
	expect_both "$group:*" '__probe_func: leaf, __probe_ret_ip: caller\+0x[0-9a-f]+\)'
else
	left_out "no uprobes"
fi

trace -e rt_sigaction -- "$tmp/prog"
! grep -q sa_handler "$tmp/out" || expect '\.sa_handler = \(__sighandler_t\)on_signal,\.sa_'

if perf check feature -q dwarf-unwind; then
	trace -e umask --call-graph dwarf --symoff --srcline -- "$tmp/prog"
	expect ' main\+0x[0-9a-f]+ \('
	expect ' prog\.c:14$'
fi
exit 0
