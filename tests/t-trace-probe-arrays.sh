#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf trace and perf script print a probe's arrays as ftrace does.
exec "$(dirname "$0")/trace/run" --live trace_probe_arrays.py "$@"
