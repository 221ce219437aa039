#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The inet_pton test as a whole, with a perf or a ping that misbehaves.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

[ "$EUID" -eq 0 ] || skip "uprobes need root"

pton=${PTON_TEST:-$repository/build/linux/tools/perf/tests/shell/record+probe_libc_inet_pton.sh}
export REAL_PERF=${PERF:-$repository/build/perf}

leftovers()
{
	"$REAL_PERF" probe -l 2> /dev/null | sed -n /inet_pton/p
	find /tmp -maxdepth 1 -name '*inet_pton.*' -o -name 'expected.*'
}

# with_perf COMMAND AFTERWARDS: put a perf on PATH that does more after that command.
with_perf()
{
	# shellcheck disable=SC2016
	printf '#!/bin/bash\n"$REAL_PERF" "$@"\ns=$?\n[[ $* != %q* ]] || { %s; }\nexit $s\n' "$1" "$2" > perf
	chmod +x perf
	export PATH=$PWD:$PATH
}

# Signals the test's process group, or only the test, once ./ready exists.
terminate_when_ready()
{
	local before pid status=0

	before=$(leftovers)
	setsid "$pton" &
	pid=$!
	timeout 60 sh -c 'until [ -e ready ]; do sleep 0.05; done'
	kill -TERM -- "$1$pid"
	touch sent
	wait "$pid" || status=$?
	same "$before" "$(leftovers)"
	same 1 "$status"
}

check_a_crash_of_perf_script_fails()
{
	with_perf script 'kill -SEGV $$'
	refuses 'perf script failed' "$pton"
}

check_sigterm_while_the_probe_is_added()
{
	with_perf 'probe -f' 'touch ready; timeout 60 sh -c "until [ -e sent ]; do sleep 0.05; done"'
	terminate_when_ready -
}

check_sigterm_while_perf_records()
{
	ln -s "$REAL_PERF" perf
	printf '#!/bin/sh\ntouch ready\nexec sleep 100\n' > ping
	chmod +x ping
	PATH=$PWD:$PATH terminate_when_ready ''
}

check_ping_may_be_a_multi_call_binary()
{
	ln -s "$REAL_PERF" perf
	cp "$(command -v ping)" toolbox
	ln -s toolbox ping
	PATH=$PWD:$PATH "$pton"
}

run_checks
