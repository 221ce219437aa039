#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Source lines and inline frames agree with llvm-symbolizer

set -e

compare="$(cd "$(dirname "$0")" && pwd)/lib/srcline_compare.py"
err=0

skip() {
	echo "Skip: $1"
	exit 2
}

perf check feature -q dwarf || skip "perf was built without libdw"
for tool in python3 llvm-symbolizer objdump objcopy readelf gcc g++ clang clang++ ld.lld; do
	command -v "$tool" > /dev/null || skip "$tool is not installed"
done

dir=$(mktemp -d /tmp/perf-test-srcline.XXXXXXXXXX)
trap 'rm -rf "$dir"' EXIT
trap 'exit 1' TERM INT
cd "$dir"

cat > shared.h << 'END'
#define INLINE static inline __attribute__((always_inline))
#define TEN(x) x x x x x x x x x x
extern volatile int sink;
void fail(int code) __attribute__((noreturn, cold));
int other(int n);

INLINE void leaf(int n)
{
	if (n == sink)
		fail(n);
	sink += n;
}

INLINE void middle(int n)
{
	for (int i = 0; i < n; i++) {
		int square = i * i;

		leaf(square);
	}
	leaf(n);
}
END

cat > other.c << 'END'
#include "shared.h"
volatile int sink;

/* Discarded by --gc-sections, its debug info overlaps the start of a PIE. */
void unused(void)
{
	TEN(TEN(TEN(sink++;)))
}

void fail(int code)
{
	sink = code;
	__builtin_trap();
}

int other(int n)
{
	middle(n + 1);
	return sink;
}
END

cat > main.c << 'END'
#include "shared.h"

int main(int argc, char **argv)
{
	middle(argc);
#ifdef __cplusplus
	struct local {
		static __attribute__((noinline)) void method(int n) { middle(n); }
	};
	auto lambda = [&](int n) __attribute__((noinline)) { middle(n + argc); };

	try {
		local::method(argc);
		lambda(other(argc));
	} catch (int n) {
		leaf(n);
	}
#endif
	return other(argc) + other(sink);
}
END

check() {
	local name=$1

	shift
	printf '%s: ' "$name"
	python3 "$compare" "$@" || err=1
}

build_and_check() {
	"$@" -g main.c other.c -o prog
	check "$*" prog
}

for cc in gcc clang; do
	lto_linker=bfd
	[ $cc = gcc ] || lto_linker=lld

	for version in 4 5; do
		build_and_check $cc -O2 -gdwarf-$version -flto -fuse-ld=$lto_linker
		build_and_check $cc -O2 -gdwarf-$version -fPIE -pie

		# The same code. Some llvm-symbolizers miss frames in .dwo files.
		$cc -O2 -g -gdwarf-$version -fPIE -gsplit-dwarf -c main.c other.c
		$cc -pie main.o other.o -o split
		check "$cc DWARF $version, split" split --reference prog
	done
	build_and_check $cc -O0 -no-pie
	build_and_check $cc -Os -fPIC -shared -fuse-ld=lld

	$cc -O2 -g main.c other.c -o whole
	objcopy --only-keep-debug --compress-debug-sections whole stripped.debug
	objcopy --strip-all --add-gnu-debuglink=stripped.debug whole stripped
	check "$cc, separate debug file" stripped --reference whole
done
build_and_check g++ -O2 -x c++
build_and_check clang++ -O2 -x c++

# lld can mark the discarded function's addresses so that nothing overlaps.
gc=(-O2 -g -fPIE -pie -ffunction-sections "-Wl,--gc-sections" -fuse-ld=lld other.c main.c)
gcc "${gc[@]}" -o collected
gcc "${gc[@]}" -o marked -Wl,-z,'dead-reloc-in-nonalloc=.debug_*=0x40000000'
check "discarded function" collected --reference marked

# Code without debug info must not make perf give up on the rest.
echo 'extern volatile int sink; void first(void) { TEN(TEN(TEN(sink++;))) }' > first.c
gcc -O2 -include shared.h -c first.c
build_and_check gcc -O2 first.o

gcc -O2 -g -c main.c
clang -O2 -g -c other.c
gcc main.o other.o -o mixed
check ".debug_aranges for some units" mixed

# Each namespace and block names its own first child as its sibling.
cat > damaged.s << 'END'
	.macro	nest abbrev
	.rept	100
	.byte	\abbrev
	.long	. + 4 - .Lunit
	.endr
	.endm

	.file	1 "damaged.c"
	.type	f, %function
f:	.loc	1 7
	nop
.Lend:	.size	f, . - f

	.section .debug_abbrev
	.byte	1, 0x11, 1, 0x11, 1, 0x12, 6, 0x10, 0x17, 0, 0
	.byte	2, 0x2e, 1, 0x11, 1, 0x12, 6, 0, 0
	.byte	3, 0x39, 1, 1, 0x13, 0, 0
	.byte	4, 0x0b, 1, 1, 0x13, 0, 0, 0

	.section .debug_info
.Lunit:	.long	.Lpast - . - 4
	.short	4
	.long	0
	.byte	.Lsize - .Laddr, 1
.Laddr:	.dc.a	f
.Lsize:	.long	.Lend - f, 0
	nest	3
	.byte	2
	.dc.a	f
	.long	.Lend - f
	nest	4
	.skip	202
.Lpast:
END
gcc -nostdlib -static -Wl,-e,0 damaged.s -o damaged
check "siblings that are children" damaged --only damaged.c:7

# 3,000 inlined calls share one list of 3,000 empty ranges.
cat > shared.s << 'END'
	.file	1 "shared.c"
	.type	f, %function
f:	.loc	1 7
	nop
.Lend:	.size	f, . - f

	.section .debug_abbrev
	.byte	1, 0x11, 1, 0x11, 1, 0x12, 6, 0x10, 0x17, 0, 0
	.byte	2, 0x2e, 1, 0x11, 1, 0x12, 6, 0, 0
	.byte	3, 0x1d, 0, 0x55, 0x17, 0, 0, 0

	.section .debug_info
	.long	.Lpast - . - 4
	.short	4
	.long	0
	.byte	.Lsize - .Laddr, 1
.Laddr:	.dc.a	f
.Lsize:	.long	.Lend - f, 0
	.byte	2
	.dc.a	f
	.long	.Lend - f
	.rept	3000
	.byte	3, 0, 0, 0, 0
	.endr
	.byte	0, 0
.Lpast:

	.section .debug_ranges
	.rept	3000
	.dc.a	1, 1
	.endr
	.dc.a	0, 0

	.section .unused
	.skip	12345
END
gcc -nostdlib -static -Wl,-e,0 shared.s -o shared
# What a section claims as its size must not raise the limit.
python3 - << 'END'
import struct
with open("shared", "r+b") as file:
    file.seek(file.read().rindex(struct.pack("L", 12345)))
    file.write(struct.pack("L", 1 << 30))
END
check "a shared range list" shared --only shared.c:7 2> said
grep "too many address ranges" said || { cat said; err=1; }

exit $err
