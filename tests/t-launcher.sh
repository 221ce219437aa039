#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Set-up, the base, the build and ./perf, on a toy kernel.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"

[ "$EUID" -eq 0 ] || skip "installing packages and changing owners needs root"

# An apt-get that logs its calls, and "installs" the command "widget".
fake_apt()
{
	mkdir ../bin
	export PATH=$PWD/../bin:$PATH
	cat > ../bin/apt-get <<- 'EOF'
	#!/bin/sh
	echo "$*" >> "$0.log"
	case $* in *install*) ln -s /bin/true "${0%/*}/widget" ;; esac
	EOF
	chmod +x ../bin/apt-get
	printf 'build widget-tools cmd:widget\nother unwanted cmd:unwanted\n' >> scripts/packages
}

check_first_use_sets_up_and_later_use_does_not()
{
	toy_checkout
	fake_apt
	same '<a b><c>' "$(./perf 'a b' c 2> ../said < /dev/null)"
	has 'Missing packages: widget-tools' ../said
	has 'install -y --no-install-recommends widget-tools' ../bin/apt-get.log
	mv scripts/setup scripts/build ..
	same '<again>' "$(cd / && "$OLDPWD/perf" again 2>&1)"
}

check_asks_on_a_terminal()
{
	toy_checkout
	fake_apt
	for answer in n No ' no ' what; do
		echo "$answer" | script -qec 'scripts/setup build' /dev/null > ../said && fail "took '$answer'"
		has 'nothing was installed' ../said
	done
	test ! -e ../bin/apt-get.log
	echo ' Yes' | script -qec 'scripts/setup build' /dev/null
	test -e ../bin/widget
}

check_names_what_is_missing_without_apt()
{
	toy_checkout
	mkdir ../bin
	ln -s /usr/bin/{dirname,grep,sh} ../bin
	echo 'build libwidget-dev header:widget.h' >> scripts/packages
	sed -i 's,^PATH=.*,,' scripts/setup
	refuses 'widget.h (in Debian: libwidget-dev)' env PATH="$PWD/../bin" scripts/setup build
}

check_goes_on_without_a_test_package_that_apt_lacks()
{
	toy_checkout
	fake_apt
	printf '#!/bin/sh\ncase $* in *unwanted) ;; *) echo Filename: x ;; esac\n' > ../bin/apt-cache
	chmod +x ../bin/apt-cache
	scripts/setup build other 2> ../said < /dev/null
	has 'apt has no unwanted' ../said
	same 'widget-tools' "$(sed -n 's/.*recommends //p' ../bin/apt-get.log)"
}

check_changed_sources_are_built()
{
	toy_checkout
	./perf once
	mkdir patches/t
	printf 'toy: New\n---\nAdds: tools/perf/new\n' > patches/t/new.patch
	echo t/new > patches/series
	touch tools/perf/new
	./perf twice
	test -e build/linux/tools/perf/new
}

check_test_runs_in_the_kernel_tree()
{
	toy_checkout
	status=0
	./perf test > ../said || status=$?
	same "7 $PWD/build/linux/tools/perf $PWD/build/out/perf/perf" "$status $(xargs < ../said)"
}

check_every_source_is_verified()
{
	toy_checkout
	touch ../kernel/tools/perf/built.o
	for source in ../kernel ../mirror.tar; do
		rm -rf build
		make LINUX="$source"
	done
	rm -rf build
	refuses 'no such file' make LINUX=../absent
	refuses 'not a Linux tree' make LINUX="$HOME"
	echo 61 >> ../kernel/tools/perf/numbers
	refuses 'not pristine' make LINUX=../kernel
	test ! -e build/linux
}

check_recovers_from_a_failed_download()
{
	toy_checkout
	mv ../mirror.tar ../whole.tar
	refuses 'cannot get Linux' ./perf version
	# Compressed, since tar takes a cut inside a header for the end.
	gzip < ../whole.tar > ../mirror.tar
	truncate -s 100 ../mirror.tar
	refuses 'cut short' ./perf version
	mv ../whole.tar ../mirror.tar
	same '<version>' "$(./perf version)"
}

check_the_cache_spares_a_download_unless_damaged()
{
	toy_checkout
	scripts/base
	rm -r build
	truncate -s 100 ~/.cache/perf-truth/*
	scripts/base
	rm -r build ../mirror.tar
	scripts/base
}

check_recovers_from_a_failed_or_killed_build()
{
	toy_checkout
	TOY_BUILD_STEP='rm $@; echo "toy.c: error: no luck"; false' refuses 'no luck' ./perf version
	# As a power cut would: make cannot remove the half-written file.
	TOY_BUILD_STEP='sleep 0.1; touch $@; kill -KILL 0' setsid -w ./perf version || true
	has cut build/out/perf/perf
	same '<version>' "$(./perf version)"
}

check_sudo_leaves_nothing_to_root()
{
	toy_checkout
	chown -R 54321:54321 .
	./perf version
	./perf test || same 7 $?
	test -e build/linux/tools/perf/litter.o
	make stock series
	same '' "$(find . ! -uid 54321)"
}

check_clean_spares_the_kernel_tree()
{
	toy_checkout
	make perf stock
	make clean
	same 'linux lock' "$(cd build && echo *)"
}

run_checks
