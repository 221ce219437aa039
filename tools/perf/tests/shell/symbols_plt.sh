#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# PLT entries are named after their relocations

set -e -o pipefail

skip()
{
	echo "Skip: $1"
	exit 2
}

[ "$(uname -m)" = x86_64 ] || skip "the workload is for x86"
command -v cc > /dev/null || skip "no cc"
perf check feature -q libelf || skip "perf was built without libelf"

scratch=$(mktemp -d /tmp/__perf_test.symbols_plt.XXXXX)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export HOME=$scratch

# Drops the pages around main(), so that each call faults on its PLT entry.
cat > prog.c << 'END'
#include <stddef.h>

#define MADV_DONTNEED 4

int abs(int);
long labs(long);
size_t strspn(const char *, const char *);
extern char __ehdr_start[], etext[];
void *volatile taken;

static inline __attribute__((always_inline)) void drop(void *start, void *end)
{
	long nr = sizeof(long) == 4 ? 219 : 28;	/* madvise */

#ifdef __i386__
	asm volatile("xchg %1, %%ebx; int $0x80; xchg %1, %%ebx"
		     : "+a"(nr) : "S"(start), "c"(end - start), "d"(MADV_DONTNEED));
#else
	asm volatile("syscall" : "+a"(nr) : "D"(start), "S"(end - start), "d"(MADV_DONTNEED)
		     : "rcx", "r11");
#endif
}

#define CALL(call) (drop(__ehdr_start, main), drop((char *)main + 4096, etext), call)

__attribute__((aligned(4096))) int main(void)
{
	/* This moves an entry to .plt.got. */
	taken = abs;
	CALL(labs(0));
	CALL(abs(0));
	CALL(strspn("", ""));
	return 0;
}

__attribute__((aligned(4096))) void next_page(void) { }
END

check()
{
	local expected=$1

	shift
	if ! cc -x c - -o prog "$@" <<< 'int main(void) { return 0; }' 2> /dev/null; then
		echo "Cannot link with $*"
		return
	fi
	echo "Linking with $*"
	cc -O1 -fno-builtin prog.c -o prog "$@"
	perf record -q -N -e page-faults:u -c 1 -o perf.data ./prog
	perf script -i perf.data -F ip,sym,symoff | grep -o '[^ ]*@plt.*' | paste -sd' ' > faults
	grep -q "$expected" faults || diff -u <(echo "$expected") faults
}

all='labs@plt+0x0 abs@plt+0x0 strspn@plt+0x0'
check "$all" -s
for bits in -m64 -m32; do
	check "$all" $bits -s -Wl,-z,now
	check "$all" $bits -s -fcf-protection -Wl,-z,ibtplt
	check "$all" $bits -s -fuse-ld=gold
	for bind in lazy now; do
		check "$all" $bits -s -fuse-ld=lld -Wl,-z,retpolineplt,-z,$bind
		check "$all" $bits -s -fuse-ld=mold -Wl,-z,$bind
	done
	check "$all" $bits -fuse-ld=mold -no-pie
	for linker in bfd gold mold; do
		check 'strspn[a-z_]*@plt+0x0' $bits -static -fuse-ld=$linker
	done
done
