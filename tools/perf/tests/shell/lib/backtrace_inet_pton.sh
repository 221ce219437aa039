#!/bin/bash
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=backtrace.sh
. "$(dirname "${BASH_SOURCE[0]}")/backtrace.sh"

# match_inet_pton_backtrace FILE EVENT LIBC PING
#
# Succeed if FILE has a sample of EVENT that starts in LIBC's inet_pton() and
# leads back to ping. PING is the file that the ping command resolves to.
match_inet_pton_backtrace() {
	# glibc's aliases and symbol versions, and the dot symbols of ppc64.
	local inet_pton='\.?(__GI_)?(__)?inet_pton(@@?[A-Za-z0-9_.]+)?'

	backtrace_match -s "^ *ping +[][0-9 .:/-]+$(backtrace_literal "$2"): " "$1" \
		"^$inet_pton in $(backtrace_literal "$3")|inlined" \
		".* in .*/ping|$(backtrace_literal "$4")"
}
