#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf annotate options and failures (exclusive)

# shellcheck source=lib/perf_has_symbol.sh
. "$(dirname "$0")/lib/perf_has_symbol.sh"
skip_test_missing_symbol noploop
objdump=$(command -v objdump) || { echo "Skip: no objdump"; exit 2; }

err=0
dir=$(mktemp -d /tmp/__perf_test.annotate_options.XXXXXX) || exit 1
trap '[ ! -S "$dir/tmux" ] || tui kill-server 2> /dev/null; rm -rf "$dir"' EXIT
trap 'exit 1' TERM INT
export PERF_CONFIG=$dir/config
: > "$PERF_CONFIG"

fail() {
	echo "FAILED in ${FUNCNAME[1]}: $1"
	head -n 40 "$dir/out"
	err=1
}

annotate() {
	perf annotate -i "$dir/data" --stdio "$@" > "$dir/out" 2>&1
}

has() {
	grep -qE -- "$1" "$dir/out"
}

# Writes an objdump that runs these commands.
fake_objdump() {
	printf '#!/bin/sh\n%s\n' "$1" > "$dir/objdump"
	chmod +x "$dir/objdump"
}

test_source() {
	# This way, the test needs neither debug info nor the source of perf.
	fake_objdump "echo 'line_of_source();'; '$objdump' \"\$@\""
	PATH=$dir:$PATH annotate --stdio2 noploop && ! has line_of_source ||
		fail "source by default"
	PATH=$dir:$PATH annotate --stdio2 --source noploop && has line_of_source ||
		fail "no source with --source"
}

test_print_line() {
	# There is a listing for each event, and the second starts like the first.
	annotate --print-line noploop || fail "perf annotate"
	[ "$(awk '/Percent/ { new = 1 } new && / \/\/ / { n++; new = 0 } END { print n }' \
		"$dir/out")" = 2 ] || fail "a listing has no file:line"
}

test_kernel_symbols() {
	local name

	if ! perf record -o "$dir/kernel" -e cpu-clock:k -- \
		dd if=/dev/zero of=/dev/null bs=1M count=2000 2> "$dir/out"; then
		[ "$(id -u)" != 0 ] || fail "perf record"
		echo "Skip: no permission to sample the kernel"
		return
	fi
	name=$(perf script -i "$dir/kernel" -F ip,sym | awk '$2 !~ /unknown/ { print $2; exit }')
	if [ -z "$name" ]; then
		echo "Skip: the kernel's symbols are hidden"
		return
	fi
	# -vvv lists the symbols that are left to name the targets of calls.
	perf annotate -i "$dir/kernel" --stdio -vvv noploop > "$dir/out" 2> /dev/null
	has "^ [0-9a-f]+-[0-9a-f]+ . $name\$" || fail "$name is gone"
}

test_next_disassembler() {
	local once

	if ! perf check feature -q libLLVM && ! perf check feature -q libcapstone; then
		echo "Skip: perf has neither llvm nor capstone"
		return
	fi
	annotate noploop && has '<noploop>' || fail "no listing"
	once=$(cat "$dir/out")
	printf '[annotate]\ndisassemblers = objdump,llvm,capstone\n' > "$dir/fallback"
	fake_objdump "'$objdump' \"\$@\"; exit 1"
	PATH=$dir:$PATH PERF_CONFIG=$dir/fallback annotate noploop || fail "perf annotate"
	grep -v '^Error running' "$dir/out" | diff -u <(echo "$once") - || fail "lines of objdump"
}

test_exit_status() {
	! annotate no_such_symbol && has 'no samples in no_such_symbol' || fail "missing symbol"
	! annotate --objdump=false && has "Couldn't annotate" || fail "every symbol failed"
	annotate --percent-limit 101 || fail "nothing is above the limit"
}

test_suggestions() {
	local word

	for word in nolpoop PLOO noploop.part.0; do
		! annotate "$word" && grep -A 1 'nearest names' "$dir/out" | grep -qx '  noploop' ||
			fail "noploop is not the first suggestion for $word"
	done
}

tui() {
	tmux -S "$dir/tmux" -f /dev/null "$@"
}

# Waits for the screen to show this.
shows() {
	for _ in $(seq 300); do
		tui capture-pane -p > "$dir/out" || return 1
		has "$1" && return
		sleep 0.1
	done
	return 1
}

test_tui_goes_on() {
	local copy=$dir/hotter

	if ! command -v tmux > /dev/null || ! perf annotate -h 2>&1 | grep -q -e --tui; then
		echo "Skip: no tmux, or no TUI"
		return
	fi
	cp "$(command -v perf)" "$copy"
	perf record -o "$dir/two" -N -e cpu-clock:u -c 1000000 -- \
		sh -c "'$copy' test -w noploop 1 & perf test -w noploop 0.2; wait" 2> "$dir/out" ||
		fail "perf record"
	fake_objdump "case \"\$*\" in *hotter*) exit 1; esac; exec '$objdump' \"\$@\""
	printf '[annotate]\ndisassemblers = objdump\n[buildid]\ndir = /dev/null\n' > "$dir/only"

	PATH=$dir:$PATH PERF_CONFIG=$dir/only tui new-session -d -x 200 -y 24 \
		perf annotate -i "$dir/two" --tui noploop
	shows "Couldn't annotate noploop" || fail "no message"
	tui send-keys Enter
	shows 'noploop .*Percent' || fail "no listing after the failure"
	# There is nothing to the left but what was skipped.
	tui send-keys '<' h
	shows 'Toggle source code' || fail "the listing is gone"
}

test_vdso_copy() {
	local copy

	if ! grep -qF '[vdso]' /proc/self/maps; then
		echo "Skip: there is no vdso"
		return
	fi
	annotate -vvv noploop
	copy=$(grep -o -m 1 '/tmp/perf-vdso\.so-[[:alnum:]]*' "$dir/out") || fail "no copy is named"
	! rm "$copy" 2> /dev/null || fail "$copy is left"
}

perf record -o "$dir/data" -B -e cpu-clock:u,task-clock:u -- perf test -w noploop || exit 1

test_source
test_print_line
test_kernel_symbols
test_next_disassembler
test_exit_status
test_suggestions
test_tui_goes_on
test_vdso_copy
exit $err
