#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf annotate BPF from pipes and perf top (exclusive)

shelldir=$(dirname "$0")
# shellcheck source=lib/setup_python.sh
. "$shelldir"/lib/setup_python.sh

exec "$PYTHON" -B "$shelldir"/lib/bpf_record.py "$@"
