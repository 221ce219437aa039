#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What perf trace prints for a field selects it in a filter.
exec "$(dirname "$0")/trace/run" --live trace_typed_back.py "$@"
