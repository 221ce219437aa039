#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Attach to short-lived threads

set -e

dir=$(mktemp -d /tmp/__perf_test.attach.XXXXX)
pid=
trap '[ -z "$pid" ] || kill $pid; rm -rf "$dir"' EXIT
trap 'exit 1' TERM INT
cd "$dir"

fail() {
	echo "[Failed] $*"
	exit 1
}

cat > churn.c <<'EOF'
#include <pthread.h>
#include <unistd.h>

static void *request(void *arg)
{
	usleep(1000);
	return arg;
}

int main(void)
{
	pthread_t threads[16];

	for (alarm(120);;) {
		for (int i = 0; i < 16; i++)
			pthread_create(&threads[i], NULL, request, NULL);
		for (int i = 0; i < 16; i++)
			pthread_join(threads[i], NULL);
	}
}
EOF

if ! command -v cc > /dev/null || ! perf record -q -N -e cpu-clock:u -o probe true
then
	echo "[Skip] no compiler, or not allowed to record"
	exit 2
fi
cc -pthread churn.c -o churn
./churn &
pid=$!

attach() {
	for _ in 1 2 3
	do
		# perf top throws the first key away.
		timeout 60 perf "$1" -p $pid "${@:2}" > log 2>&1 <<< qq &&
			! grep -q "not supported" log && continue
		cat log
		fail "perf $*"
	done
}

attach top --stdio -e cpu-clock:u
attach stat -e "$(printf 'cs:u,%.0s' {1..30})task-clock:u" true

filtered=(-N -e sched:sched_switch --filter 'prev_prio > 0' -o filtered true)
if perf record -q "${filtered[@]}" 2> /dev/null
then
	attach record "${filtered[@]}"
	attach trace --max-events 1
fi
