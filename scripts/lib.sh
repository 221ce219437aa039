# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
# What all our scripts share: paths, messages, the build lock, and who builds.

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
build=$top/build
linux=$build/linux

# shellcheck source=scripts/base.conf
. "$top/scripts/base.conf"

say() { printf '%s\n' "$*" >&2; }

die()
{
	say "${0##*/}: $1"
	shift
	[ $# -eq 0 ] || printf '%s\n' "$@" >&2
	exit 1
}

is_root_in_users_checkout()
{
	[ "$EUID" -eq 0 ] && [ "$(stat -c %u "$top")" -ne 0 ]
}

# Under sudo, restart this script as the checkout's owner: nothing that it
# writes then belongs to root, even if it is killed.
become_owner()
{
	local uid gid home

	is_root_in_users_checkout || return 0
	read -r uid gid < <(stat -c '%u %g' "$top")
	home=$(getent passwd "$uid" | cut -d: -f6) || true
	give_back_to_owner
	exec setpriv --reuid="$uid" --regid="$gid" --clear-groups \
		env -u XDG_CACHE_HOME -u XDG_CONFIG_HOME HOME="${home:-/nonexistent}" \
		"$top/scripts/${0##*/}" "$@"
}

# For what has to run as root inside build/, such as the tests.
give_back_to_owner()
{
	is_root_in_users_checkout && [ -d "$build" ] || return 0
	find "$build" -uid 0 -execdir chown -h --reference="$top" {} +
}

# One writer of build/ at a time. Scripts that we start inherit the lock.
lock_build()
{
	[ "${BUILD_LOCK_HELD-}" != "$build" ] || return 0
	mkdir -p "$build" && exec 9> "$build/lock" || die "cannot write to $build"
	if ! flock -n 9; then
		say "Waiting for another build in $build"
		flock 9
	fi
	export BUILD_LOCK_HELD=$build
}

unlock_build()
{
	exec 9>&-
	unset BUILD_LOCK_HELD
}

# Sets $scratch to a directory under build/ that is removed on exit.
make_scratch()
{
	scratch=$build/scratch.${0##*/}
	rm -rf "$scratch"
	mkdir -p "$scratch"
	trap 'rm -rf "$scratch"' EXIT
	trap 'die interrupted' INT TERM HUP
}

# Our commits and diffs must not depend on anybody's git settings.
isolate_git()
{
	unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_DEFAULT_HASH GIT_DIFF_OPTS
	export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 GIT_ATTR_NOSYSTEM=1
	export GIT_CONFIG_COUNT=2
	export GIT_CONFIG_KEY_0=core.excludesFile GIT_CONFIG_VALUE_0=/dev/null
	export GIT_CONFIG_KEY_1=core.attributesFile GIT_CONFIG_VALUE_1=/dev/null
	export GIT_AUTHOR_NAME=queue GIT_AUTHOR_EMAIL=queue@invalid
	export GIT_COMMITTER_NAME=queue GIT_COMMITTER_EMAIL=queue@invalid
	export GIT_AUTHOR_DATE='@1700000000 +0000' GIT_COMMITTER_DATE='@1700000000 +0000'
}

check_prefix()
{
	[[ $1 =~ ^/[A-Za-z0-9_.+/-]*$ ]] ||
		die "the prefix must be an absolute path without spaces or special characters: '$1'"
}

lgit() { git -C "$linux" "$@"; }

# Options for perf's makefile. A newer rustc's objects break Debian 12's linker
# plugin, and another Python may come first on PATH. Warnings are for "make
# lint" to reject: a user's newer compiler or shellcheck must not stop a build.
# A library that is linked slows the start of every command.
read -ra perf_options <<< "LIBUNWIND=1 CORESIGHT=1 LIBPERL=1 LIBCAPSTONE_DLOPEN=1 \
LIBDEBUGINFOD_DLOPEN=1 LIBLLVM_DLOPEN=1 NO_RUST=1 NO_SHELLCHECK=1 WERROR=${WERROR:-0} \
PYTHON=/usr/bin/python3 prefix=${PERF_PREFIX:-/usr/local} ${PERF_OPTIONS-}"

# The fuzzers link the same objects. DEBUG=1 keeps assert(), and leaves the -O to us.
# shellcheck disable=SC2034 # For the scripts that source this.
sanitizer_options=(CC=clang CXX=clang++ DEBUG=1 LIBLLVM_DLOPEN= "EXTRA_CFLAGS=-O1 -gline-tables-only \
-fno-omit-frame-pointer -fsanitize=address,undefined,fuzzer-no-link -DREFCNT_CHECKING=1"
	"CFLAGS_builtin-test.o=-mllvm -asan-stack=0")

# has_header FILE [FLAG...]
has_header()
{
	printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" | gcc "${@:2}" -E - > /dev/null 2>&1
}

# perf_make TREE OUTPUT [ARGUMENT...]
perf_make()
{
	local -x PKG_CONFIG_PATH=${PKG_CONFIG_PATH-}

	# Debian 12 has that library without its headers.
	has_header babeltrace2-ctf-writer/writer.h ||
		PKG_CONFIG_PATH=$top/scripts/babeltrace1:$PKG_CONFIG_PATH
	env -u MAKEFLAGS -u MFLAGS -u MAKELEVEL -u DESTDIR make -C "$1/tools/perf" -f Makefile.perf \
		--no-print-directory -j"${JOBS:-$(nproc)}" O="$2" "${perf_options[@]}" "${@:3}" < /dev/null
}
