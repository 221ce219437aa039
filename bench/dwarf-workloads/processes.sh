#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# processes.sh COUNT: run that many short processes.
for ((i = 0; i < $1; i += 4)); do
	ls /usr/bin
	sort "$0"
	grep -c 'r.*t' /etc/passwd
	sed 's/a/b/g' "$0"
done > /dev/null
