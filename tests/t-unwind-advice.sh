#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The warning about cut call chains advises only what helps, and fits the TUI

# shellcheck source=tests/unwind/lib.sh
. "$(dirname "$0")/unwind/lib.sh"

has_libdw "all" || skip "perf was built without libdw"
must gcc -O2 -fno-omit-frame-pointer -o prog "$LIB/stacks.c"

# record MODE CASE: writes chains and warnings.
record()
{
	must perf record -q -N -e cpu-clock:u -F 500 --call-graph "$1" -o perf.data ./prog "$2"
	"$PERF" script -F ip,sym > chains 2> warnings || fail "perf script: $(cat warnings)"
}

reaches_start()
{
	awk -v RS= '/ spin/ { n++; whole += /__libc_start/ } END { exit !(whole > n * 0.9) }' chains
}

# advice CASE CAUSE MODE: that is the cause, the mode is advised, and it gets past the cut.
advice()
{
	record dwarf "$1"
	grep -q "Main cause: $2, in .*'--call-graph $3'" warnings ||
		fail "$1: wanted '$2' and '$3', got '$(cat warnings)'"
	reaches_start && fail "$1: the chains are not cut"
	record "$3" "$1"
	reaches_start || fail "$1: --call-graph $3 does not help"
}

advice deep "stack dump too small" unwind
advice deep "stack dump too small" dwarf,32768
advice switched "another stack, or a huge frame" unwind
advice hole "stack page not in memory" unwind
advice misled "frame rules lead to no caller" unwind
advice generated "generated code" unwind
advice generated-deep "stack dump too small" dwarf,32768

# That follows no mappings, and writes the dumps as they are.
perf inject --buildid-all -i perf.data -o injected 2> warnings
[ ! -s warnings ] || fail "perf inject --buildid-all: '$(cat warnings)'"

# With code on both sides of it, lld's search table is out of order.
cat > far.c << 'END'
__attribute__((section(".far"))) void spin(void) { for (volatile int i = 1 << 27; i--;); }
int main(void) { spin(); }
END
must gcc -O1 -fno-inline -fuse-ld=lld -Wl,--section-start=.far=0x8000000 -o far far.c
must perf record -q -N -e cpu-clock:u -F 500 --call-graph dwarf -o far.data ./far
"$PERF" script -i far.data -F ip,sym > chains
reaches_start || fail "lld: the chains are cut"
must strip far
"$PERF" report -i far.data --stdio -g none | grep -q 0x0000000008000000 || fail "lld: no label"

record dwarf makecontext
grep -qw spin chains || fail "makecontext: no samples"
[ ! -s warnings ] || fail "makecontext: '$(cat warnings)'"

# BP there is still main's, which has called nothing on this stack.
record unwind makecontext
awk -v RS= '/ spin/ && /__libc_start/ { exit 1 }' chains || fail "makecontext: a false frame"

record dwarf sigaltstack
grep -q "Main cause: another stack" warnings || fail "sigaltstack: '$(cat warnings)'"

# The window holds all of the text, however narrow the terminal.
if perf check feature -q libslang; then
	command -v tmux > /dev/null || skip "tmux is not installed"
	wanted=$(sed 's/^Warning://' warnings | tr -d ' \n')
	for columns in 80 40; do
		tmux=(tmux -S "$WORK/tmux$columns" -f /dev/null)
		must "${tmux[@]}" new-session -d -x $columns -y 24 "$PERF" report --tui
		for _ in {1..300}; do
			"${tmux[@]}" capture-pane -p > screen
			grep -q 'Press any key' screen && break
			sleep 0.1
		done
		"${tmux[@]}" kill-server
		# The sides of the box are "x" in the alternate character set.
		sed -E 's/^ *(x|│)//; s/(x|│) *$//' screen | tr -d ' \n' | grep -qF "$wanted" ||
			fail "clipped at $columns columns: $(cat screen)"
	done
fi

finish
