#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What Debian's perf can do, ours can: through ./perf, and without slowing every start.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

export HOME=$sandbox PERF_CONFIG=/dev/null
perf() { "$repository/perf" "$@"; }

record()
{
	# shellcheck disable=SC2016 # for the workload
	perf record -q -e cpu-clock:u sh -c 'for i in $(seq 50000); do :; done'
	samples=$(perf script -F ip | wc -l)
	test "$samples" -gt 0
}

check_archive()
{
	record
	perf archive
	tar tf perf.data.tar.bz2 > files
	has /elf files
}

check_ctf()
{
	record
	perf data convert --to-ctf ctf
	same "$samples" "$(babeltrace2 ctf | grep -c perf_ip)"
}

check_perl()
{
	record
	# shellcheck disable=SC2016 # Perl's
	echo 'my $n; sub process_event { $n++ } sub trace_end { print $n }' > count.pl
	same "$samples" "$(perf script -s count.pl)"
}

check_large_libraries_are_loaded_on_demand()
{
	record
	LD_DEBUG=files "$repository/build/perf" script -F ip,sym,srcline 2> loaded > /dev/null
	same '' "$(grep -E 'file=lib(curl|capstone|LLVM)' loaded || true)"
	LD_DEBUG=files "$repository/build/perf" script -F ip,disasm 2> loaded > /dev/null
	has file=libcapstone.so. loaded
}

check_llvm_is_found_or_missed()
{
	local annotate=(annotate --stdio -v) library=$repository/build/libperf-llvm.so

	record
	perf "${annotate[@]}" > log 2>&1
	has 'Disassembled with llvm' log

	# As installed, but away from the prefix.
	install -D "$repository/build/perf" bin/perf
	install -D -t lib "$library"
	ln -s lib lib64
	bin/perf "${annotate[@]}" > log 2>&1
	has 'Disassembled with llvm' log

	rm -r lib
	bin/perf "${annotate[@]}" > log 2>&1
	# Unless "make install" has left one for it.
	compgen -G '/usr/local/lib*/libperf-llvm.so' && return
	same 1 "$(grep -c 'without LLVM, as libperf-llvm.so cannot be loaded' log)"
	has 'Disassembled with capstone' log
}

run_checks
