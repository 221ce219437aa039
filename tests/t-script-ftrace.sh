#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf script's text of tracepoints agrees with ftrace's.
exec "$(dirname "$0")/trace/run" --live trace_vs_ftrace.py script
