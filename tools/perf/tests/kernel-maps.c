// SPDX-License-Identifier: GPL-2.0
/* The kernel maps that machine__create_kernel_maps() makes of a kallsyms file. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "util/debug.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/maps.h"
#include "util/symbol.h"
#include "util/util.h"
#include "tests.h"

struct kernel_layout {
	const char *desc;
	const char *kallsyms;
	const char *start_name;
	u64 start, end;
	unsigned int nr_maps;
	int max_passes;
};

static const struct kernel_layout layouts[] = {
	{
		"text and data",
		"a1000 T _stext\na1100 T _text\na2000 T _etext\na3000 D _edata\na4000 B _end\n",
		"_text", 0xa1100, 0xa3000, 1, 1,
	}, {
		"text alone",
		"a1000 T _stext\na1010 t first\na2000 T _etext\nc0000 t _edata\t[module]\n",
		"_stext", 0xa1000, 0xa2000, 1, 1,
	}, {
		"_text is an alias",
		"a1000 A _text\na1000 T _stext\na2000 R _etext\n",
		"_text", 0xa1000, 0xa2000, 1, 1,
	}, {
		"_text is not code",
		"a0000 D _text\na1000 T _stext\na2000 T _etext\n",
		"_stext", 0xa1000, 0xa2000, 1, 1,
	}, {
		"repeated names",
		"a1000 T _text\na1100 t _text\na2000 T _etext\na2100 t _etext\n",
		"_text", 0xa1000, 0xa2000, 1, 1,
	},
#ifdef __x86_64__
	{
		"entry trampolines",
		"a1000 T _text\na1800 T _entry_trampoline\na3000 D _edata\n"
		"f0000 t __entry_SYSCALL_64_trampoline\nf8000 t __entry_SYSCALL_64_trampoline\n",
		"_text", 0xa1000, 0xa3000, 3, 2,
	},
#endif
};

static int count_opens(int watcher)
{
	struct inotify_event event;
	int opens = 0;

	while (read(watcher, &event, sizeof(event)) == sizeof(event))
		opens += !!(event.mask & IN_OPEN);
	return opens;
}

static int check_maps(struct machine *machine, const struct kernel_layout *layout, int watcher)
{
	struct map *map;

	TEST_ASSERT_VAL("no kernel maps", !machine__create_kernel_maps(machine));
	map = machine__kernel_map(machine);
	pr_debug("%s: %#" PRIx64 "-%#" PRIx64 "\n", layout->desc, map__start(map), map__end(map));

	TEST_ASSERT_VAL("wrong start", map__start(map) == layout->start);
	TEST_ASSERT_VAL("wrong end", map__end(map) == layout->end);
	TEST_ASSERT_VAL("wrong reference symbol",
			!strcmp(map__kmap(map)->ref_reloc_sym->name, layout->start_name));
	TEST_ASSERT_VAL("wrong number of maps",
			maps__nr_maps(machine__kernel_maps(machine)) == layout->nr_maps);
	TEST_ASSERT_VAL("too many passes", count_opens(watcher) <= layout->max_passes);
	return TEST_OK;
}

static int check_layout(const char *root, const char *path, const struct kernel_layout *layout)
{
	struct machine machine = {};
	FILE *file = fopen(path, "w");
	int watcher, ret = TEST_FAIL;

	TEST_ASSERT_VAL("cannot create kallsyms", file);
	fputs(layout->kallsyms, file);
	TEST_ASSERT_VAL("cannot write kallsyms", !fclose(file));

	watcher = inotify_init1(IN_NONBLOCK);
	if (watcher < 0) {
		pr_debug("Skip: no inotify: %m\n");
		return TEST_SKIP;
	}
	/* Without the closes in between, inotify would merge the opens. */
	if (inotify_add_watch(watcher, path, IN_OPEN | IN_CLOSE) >= 0 &&
	    !machine__init(&machine, root, HOST_KERNEL_ID)) {
		ret = check_maps(&machine, layout, watcher);
		machine__exit(&machine);
	}
	close(watcher);
	return ret;
}

static int test__kernel_maps(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	char root[] = "/tmp/perf-test-kernel-maps.XXXXXX";
	char path[PATH_MAX];
	int ret;

	TEST_ASSERT_VAL("cannot create a root", mkdtemp(root));
	scnprintf(path, sizeof(path), "%s/proc", root);
	ret = mkdir(path, 0700) ? TEST_FAIL : TEST_OK;

	scnprintf(path, sizeof(path), "%s/proc/kallsyms", root);
	for (size_t i = 0; i < ARRAY_SIZE(layouts) && ret == TEST_OK; i++)
		ret = check_layout(root, path, &layouts[i]);

	rm_rf(root);
	return ret;
}

DEFINE_SUITE("Kernel maps from kallsyms", kernel_maps);
