#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf annotate BPF programs (exclusive)

set -e

skip() { echo "Skip: $1"; exit 2; }
fail() { echo "Failed: $1"; cat listing; exit 1; }

[ "$(id -u)" = 0 ] || skip "loading BPF programs needs root"
perf check feature -q bpf || skip "perf has no libbpf"
clang --print-targets 2> /dev/null | grep -qw bpf || skip "no clang for BPF"
grep -qs 1 /proc/sys/net/core/bpf_jit_kallsyms || skip "kallsyms has no JITed programs"

dir=$(mktemp -d /tmp/__perf_test.annotate_bpf.XXXXXX)
workload=
trap '[ -z "$workload" ] || kill "$workload"; rm -rf "$dir"' EXIT
trap 'exit 1' INT TERM
cd "$dir"
touch listing
export PERF_CONFIG=$dir/config

cat > prog.c << EOT
struct __sk_buff { unsigned int len; };
static __attribute__((noinline)) int sub_$$(volatile unsigned int x) {
	for (int i = 0; i < 50; i++) x ^= 0x2345;
	return x + ((unsigned int (*)(void))7)(); /* bpf_get_prandom_u32() */
}
struct { int (*type)[1], (*max_entries)[1], *key, *value; }
counts __attribute__((section(".maps")));
long first = 1, total = 1;
__attribute__((section("tc"))) int main_$$(struct __sk_buff *skb) {
	volatile unsigned int x = skb->len;
	volatile unsigned long like_a_map = 0xffff888012345678;
	int key = 0;
	total += !((void *(*)(void *, void *))1)(&counts, &key); /* bpf_map_lookup_elem() */
	for (int i = 0; i < 50; i++) x ^= 0x1234;
	return sub_$$(x) & 1;
}
EOT
clang --target=bpf -O2 -g -fno-unroll-loops -c prog.c
rm prog.c

record() { perf record -q -B -N -e cpu-clock:k "$@"; }

# annotate FUNCTION OPTION...: writes its listing, and checks that this has its samples.
annotate()
{
	local listed

	perf script -i data -F ip,sym | grep -o "bpf_prog_.*_$1_$$" > samples ||
		fail "no samples in $1"
	perf annotate -i data --stdio -n "${@:2}" "$(head -n 1 samples)" > listing ||
		fail "cannot annotate $1"
	listed=$(awk '$2 == ":" { sum += $1 } END { print sum }' listing)
	[ "$listed" = "$(wc -l < samples)" ] || fail "the listing lacks samples of $1"
}

has() { grep -Eq "$1" listing || fail "nothing matches '$1'"; }
lacks() { ! grep -Eq "$1" listing || fail "something matches '$1'"; }

# Each function has its own constant, which some disassemblers print in decimal.
check_code()
{
	local main='\b(0x1234|4660)\b' sub='\b(0x2345|9029)\b'

	annotate main
	has ' : +0: '
	has ": .*: .*$main"
	lacks ": .*: .*$sub"
	# Other JITs may call through a register or a PLT.
	[ "$(uname -m)" != x86_64 ] || has "call.*<bpf_prog_\w+_sub_$$>"
	annotate sub
	has ' : +0: '
	has ": .*: .*$sub"
	lacks ": .*: .*$main"
	[ "$(uname -m)" != x86_64 ] || has 'call.*<bpf_user_rnd_u32>'
}

check_maps()
{
	uname -m | grep -Eqx 'x86_64|aarch64' || return 0
	annotate main
	has '# map counts \(id [0-9]+\)$'
	has '# total in map prog.data \(id [0-9]+\)$'
	[ "$(grep -c 'map .*(id' listing)" = 2 ] || fail "a number has a name"
}

check_source()
{
	annotate sub --source
	has ': 3 +for \(int i = 0; i < 50; i\+\+\) x \^= 0x2345;'
	lacks 0x1234\;
	annotate sub --print-line
	has ' prog.c:3$'
}

perf test -w bpf_run prog.o 60000 &
workload=$!
for _ in $(seq 100); do
	grep -q "_main_$$" /proc/kallsyms && break
	sleep 0.1
done
record -o data -p "$workload" -- sleep 1
kill "$workload"
wait "$workload" || true
workload=

disassemblers=()
perf check feature -q libLLVM && disassemblers+=(llvm)
perf check feature -q libcapstone && disassemblers+=(capstone)
perf inject -h 2>&1 | grep -q -e --jit && command -v objdump && disassemblers+=(objdump)
[ ${#disassemblers[@]} -gt 0 ] || skip "no disassembler"

for disassembler in "${disassemblers[@]}"; do
	echo "With $disassembler"
	printf '[annotate]\ndisassemblers = %s\n' "$disassembler" > config
	check_code
	check_maps
	check_source
done

echo "Two loads of one object during the recording"
record -o data -- perf test -w bpf_run prog.o 500 report 2
annotate sub
[ "$(grep -c 'Disassembly of' listing)" = 2 ] || fail "not a listing for each load"
grep -qF "$(head -n 1 samples)" report || fail "not the name that kallsyms had"
perf annotate -i data --stdio -n "sub_$$" | cmp - listing || fail "the plain name differs"

echo "Through a pipe"
record -o - -- perf test -w bpf_run prog.o 500 > data
check_code
check_maps
check_source
