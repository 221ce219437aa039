#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf trace fields agree with ftrace

# shellcheck source=lib/trace_live.sh
. "$(dirname "$0")"/lib/trace_live.sh
# shellcheck source=lib/setup_python.sh
. "$(dirname "$0")"/lib/setup_python.sh

"$PYTHON" -B "$(dirname "$0")"/lib/trace_vs_ftrace.py
