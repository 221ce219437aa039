#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf annotate foreign and damaged BPF recordings

shelldir=$(dirname "$0")
# shellcheck source=lib/setup_python.sh
. "$shelldir"/lib/setup_python.sh

exec "$PYTHON" -B "$shelldir"/lib/bpf_synthetic.py "$@"
