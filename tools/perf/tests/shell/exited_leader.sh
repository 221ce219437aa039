#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Threads that outlive the main thread

if ! command -v cc > /dev/null; then
	echo "Skip: needs a C compiler"
	exit 2
fi

set -e
dir=$(mktemp -d /tmp/__perf_test.leader.XXXXX)
pid=
trap '[ -z "$pid" ] || kill $pid; rm -rf "$dir"' EXIT
trap 'exit 1' TERM INT
cd "$dir"

cc -pthread -o prog -x c - << 'END'
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

static pthread_t leader, thread;
static long ms;

void *late_thread(void *arg)
{
	while (clock() < ms * 1000)
		for (volatile int i = 0; i < 200000; i++)
			;
	return arg;
}

void *first_thread(void *arg)
{
	pthread_join(leader, NULL);
	pthread_create(&thread, NULL, late_thread, NULL);
	return arg;
}

int main(int argc, char **argv)
{
	ms = atol(argv[1]);
	leader = pthread_self();
	pthread_create(&thread, NULL, first_thread, NULL);
	pthread_exit(NULL);
}
END

has_symbols()
{
	perf record -q -N -e cpu-clock:u -o data "$@"
	perf script -i data -F ip,sym > symbols
	grep -q late_thread symbols || { echo "No symbols with 'perf record $*'"; exit 1; }
}

has_symbols ./prog 100

./prog 60000 &
pid=$!
until grep -q '^State:.*zombie' /proc/$pid/status; do
	sleep 0.1
done
has_symbols -p $pid sleep 0.5
if [ "$(id -u)" = 0 ]; then
	has_symbols -a sleep 0.5
fi
