# SPDX-License-Identifier: GPL-2.0
# The work is done in scripts/; docs/series.md explains the targets.

export LINUX JOBS PERF_OPTIONS

.PHONY: perf stock test lint series clean
.NOTPARALLEL:

perf stock:
	@scripts/setup build
	@scripts/build $@

test:
	@scripts/setup build test
	@scripts/build perf
	@tests/run $(TESTS)

lint:
	@scripts/setup build lint
	@scripts/build perf
	@scripts/lint

series:
	@scripts/queue mail

# build/linux stays: it may hold unsaved work.
clean:
	@test ! -d build || find build -mindepth 1 -maxdepth 1 ! -name linux ! -name lock -exec rm -rf {} +
