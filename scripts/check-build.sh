# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
# Build many commits and configurations of perf, compiling little twice.
# Needs lib.sh, $work, $quick, and a git directory $work/git.
# shellcheck disable=SC2154 # variables of lib.sh and check-series

# The same paths for every build, because ccache tells files apart by them.
tree=$work/linux
out=$work/out
tools=$work/bin

# wrap NAME COMMAND...: perf's build finds NAME first, and so runs COMMAND.
wrap()
{
	printf '#!/bin/bash\nexec %s"$@"\n' "$(printf '%q ' "${@:2}")" > "$tools/$1"
	chmod +x "$tools/$1"
}

# wrap_compiler NAME [FLAG...]. Only a wrapper reaches the libraries, bpftool
# and the Python module, and has the last word on optimisation.
wrap_compiler()
{
	local real cache

	real=$(command -v "$1") || return 0
	cache=$(command -v ccache) || true
	wrap "$1" ${cache:+"$cache"} "$real" "${@:2}"
	[ -n "$quick" ] || return 0
	# shellcheck disable=SC2016 # for the wrapper
	sed -i '1a [[ " $* " == *" --target=bpf"* ]] || set -- "$@" -O0 -g0 -U_FORTIFY_SOURCE' "$tools/$1"
}

prepare_builds()
{
	local name

	rm -rf "$tools"
	mkdir -p "$tools" "$tree"
	for name in gcc g++ clang clang++; do
		wrap_compiler "$name"
	done
}

# prepare_cross DEBIAN_ARCH TRIPLET
prepare_cross()
{
	local sysroot=$build/sysroot/$1 libraries loader

	"$top/scripts/sysroot" "$1" || return
	libraries=$(echo "$sysroot"/usr/lib/*-linux-gnu)
	loader=$(echo "$libraries"/ld-linux*.so.?)
	# The program names its own loader and libraries, so that it runs as it is.
	printf '*link:\n+ %%{!shared:%%{!r:-dynamic-linker %s}} -rpath %s --disable-new-dtags\n' \
		"$loader" "$libraries" > "$tools/$2.specs"
	wrap_compiler "$2-gcc" --sysroot="$sysroot" -specs="$tools/$2.specs"
	wrap "$2-clang" "$tools/clang" --sysroot="$sysroot"
	wrap "$2-pkg-config" env PKG_CONFIG_SYSROOT_DIR="$sysroot" \
		PKG_CONFIG_LIBDIR="$libraries/pkgconfig:$sysroot/usr/share/pkgconfig" pkg-config
}

# Rewrites only the files that differ. The tree has no .git, or the commit
# would be in perf's version, and every BPF skeleton would be rebuilt.
switch_to()
{
	GIT_INDEX_FILE=$work/index git --git-dir="$work/git/.git" --work-tree="$tree" \
		read-tree -u --reset "$1"
}

# builds LOG OPTION...
builds()
{
	mkdir -p "$out"
	PATH=$tools:$PATH perf_make "$tree" "$out" -k WERROR=1 NO_JVMTI=1 ${quick:+NO_JEVENTS=1} "${@:2}" \
		> "$1" 2>&1 &&
	# perf's makefile goes on when the Python module does not compile.
	! grep -qE '(^|: )error: ' "$1" && return
	grep -E -A3 'error|undefined reference|\*\*\*' "$1" | head -n 60 >&2 || true
	return 1
}

imports_module() { PYTHONPATH=$out/python /usr/bin/python3 -c 'import perf; perf.cpu_map'; }
