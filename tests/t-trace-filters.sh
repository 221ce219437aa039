#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Random filters keep the same events in a replay as in the kernel.
exec "$(dirname "$0")/trace/run" --live trace_random_filters.py "$@"
