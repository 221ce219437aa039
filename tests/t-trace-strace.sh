#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf trace's system calls agree with strace's.
exec "$(dirname "$0")/trace/run" --live trace_vs_strace.py
