#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf trace's fields agree with ftrace's text.
exec "$(dirname "$0")/trace/run" --live trace_vs_ftrace.py trace
