#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf script prints the fields of every format as its "print fmt" says.
exec "$(dirname "$0")/trace/run" --live trace_census.py --script "$@"
