// SPDX-License-Identifier: GPL-2.0
/*
 * Branch stacks and the maps that they run in: all of 'perf data convert
 * --to-autofdo', for the program that seeds.py leaves in this directory.
 *
 *   format, the records of a pipe
 */
#include "fuzz.h"

#include <linux/kernel.h>

#include "util/autofdo/autofdo.h"
#include "util/event.h"
#include "util/symbol.h"

void fuzz__init(void)
{
	symbol__elf_init();
}

static bool is_wanted(const union perf_event *event)
{
	switch (event->header.type) {
	case PERF_RECORD_HEADER_ATTR:
	case PERF_RECORD_HEADER_BUILD_ID:
	case PERF_RECORD_FINISHED_ROUND:
	case PERF_RECORD_SAMPLE:
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return true;
	default:
		return false;
	}
}

void fuzz__run(struct input in)
{
	static const char * const versions[] = { NULL, "1", "2", "3" };
	const char *input = "recording", *binary = "program";
	struct export_opts files = { .inputs = &input, .nr_inputs = 1, .output = "/dev/null" };
	struct autofdo_opts opts = {
		.binaries = &binary,
		.nr_binaries = 1,
		.gcov_version = versions[input__number(&in, 1) % ARRAY_SIZE(versions)],
	};

	opts.format = opts.gcov_version ? "gcov" : "llvm";
	input__write_recording(in, input, is_wanted);
	autofdo__convert(&files, &opts);
}
