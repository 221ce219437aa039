# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
# For the tests of our scripts: each check_* function runs in a directory of its own.

repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
sandbox=$(mktemp -d)
trap 'rm -rf "$sandbox"' EXIT
trap 'exit 1' INT TERM
chmod 755 "$sandbox"
unset LINUX JOBS PERF_OPTIONS BUILD_LOCK_HELD MAKEFLAGS MAKELEVEL XDG_CACHE_HOME XDG_CONFIG_HOME

fail() { printf '%s\n' "$@"; exit 1; }
skip() { echo "Skip: $1"; exit 2; }

same() { diff -u --label expected --label actual <(echo "$1") <(echo "$2"); }

has() { grep -qF -- "$1" "$2" || fail "'$1' is not in $2:" "$(cat "$2")"; }

# refuses MESSAGE COMMAND...: an orderly failure that says why, not a crash.
refuses()
{
	local status=0

	"${@:2}" > "$sandbox/refusal" 2>&1 < /dev/null || status=$?
	[ "$status" -eq 1 ] || [ "$status" -eq 2 ] ||
		fail "status $status from: ${*:2}" "$(cat "$sandbox/refusal")"
	has "$1" "$sandbox/refusal"
}

run_checks()
{
	local check status=0

	for check in $(compgen -A function "check_${ONLY-}"); do
		mkdir "$sandbox/$check"
		# Not in an "if": that would turn set -e off inside.
		(cd "$sandbox/$check"; set -eEo pipefail
		 trap 'echo "line $LINENO: $BASH_COMMAND"' ERR; "$check") > "$sandbox/log" 2>&1
		# shellcheck disable=SC2181
		if [ $? -eq 0 ]; then
			echo "ok: $check"
		else
			echo "FAILED: $check"
			sed 's/^/    /' "$sandbox/log"
			status=1
		fi
	done
	return $status
}

# A toy kernel in ./kernel, and in ./repo our scripts, pinned to it. Enters ./repo.
toy_checkout()
{
	export HOME=$PWD/home GIT_CONFIG_NOSYSTEM=1
	mkdir -p "$HOME" kernel/{scripts,tools/perf} repo/{patches,tools/perf}
	echo tools/perf > kernel/tools/perf/MANIFEST
	echo '*.o' > kernel/.gitignore
	touch kernel/MAINTAINERS
	seq 1 60 > kernel/tools/perf/numbers
	printf '#!/bin/sh\necho "A Maintainer <list@example.invalid>"\n' > kernel/scripts/get_maintainer.pl
	chmod +x kernel/scripts/get_maintainer.pl
	cat > kernel/tools/perf/Makefile.perf <<- 'EOF'
	$(O)/perf: perf.sh numbers
	EOF
	# shellcheck disable=SC2016 # make's variables
	printf '\t%s\n' 'ln -sfn $(CURDIR) $(O)/source' 'echo cut > $@' '$(TOY_BUILD_STEP)' \
		'install perf.sh $@' >> kernel/tools/perf/Makefile.perf
	cat > kernel/tools/perf/perf.sh <<- 'EOF'
	#!/bin/sh
	case $1 in
	check) ;;
	test) touch litter.o; pwd; command -v perf; exit 7 ;;
	*) printf '<%s>' "$@" ;;
	esac
	EOF
	git init -q pristine
	cp -a kernel/. pristine
	git -C pristine add -A
	git -C pristine -c user.name=toy -c user.email=toy@example.invalid commit -qm toy

	cp -a "$repository"/{scripts,perf,Makefile} repo
	echo "base_tree=$(git -C pristine write-tree) base_url=file://$PWD/mirror.tar" >> repo/scripts/base.conf
	echo 'debian_mirrors() { :; }' >> repo/scripts/debian.sh
	echo 'build sh cmd:sh' > repo/scripts/packages
	: > repo/patches/series
	tar -cf mirror.tar kernel
	cd repo || exit
}
