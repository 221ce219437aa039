#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf trace replays other machines' recordings

if ! perf check feature -q libtraceevent; then
	echo "Skip: perf was built without libtraceevent"
	exit 2
fi
# shellcheck source=lib/setup_python.sh
. "$(dirname "$0")"/lib/setup_python.sh

"$PYTHON" -B "$(dirname "$0")"/lib/trace_replay_test.py
