#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The maps and globals in listings are those that the source and the loader have.
exec "$(dirname "$0")/bpf/run" bpf_maps.py "$@"
