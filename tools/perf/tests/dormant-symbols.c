// SPDX-License-Identifier: GPL-2.0
/* With symbol_conf.lazy_symbols, every lookup has to give what it gives without. */
#include <elf.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "util/debug.h"
#include "util/dso.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/symbol.h"
#include "util/util.h"
#include "tests.h"

#define NR_KERNELS	200
#define TEXT_START	0x100000
#define TEXT_SIZE	0x1000
#define MODULE_SIZE	0x100

static bool is_same(const struct symbol *eager, const struct symbol *lazy)
{
	if (!eager && !lazy)
		return true;
	if (eager && lazy && eager->start == lazy->start && eager->end == lazy->end &&
	    symbol__type(eager) == symbol__type(lazy) &&
	    symbol__binding(eager) == symbol__binding(lazy) && !strcmp(eager->name, lazy->name))
		return true;

	if (eager)
		pr_debug("wanted %#" PRIx64 "-%#" PRIx64 " %s\n", eager->start, eager->end,
			 eager->name);
	if (lazy)
		pr_debug("found %#" PRIx64 "-%#" PRIx64 " %s\n", lazy->start, lazy->end,
			 lazy->name);
	return false;
}

static size_t nr_awake(struct dso *dso)
{
	size_t nr = 0;

	for (struct rb_node *nd = rb_first_cached(dso__symbols(dso)); nd; nd = rb_next(nd))
		nr++;
	return nr;
}

/* Looks up some of the symbols' edges, and then walks through them all. */
static int compare_dsos(struct dso *eager, struct dso *lazy, size_t *nr_dormant)
{
	struct symbol *sym, *other;

	*nr_dormant += nr_awake(eager) - nr_awake(lazy);

	for (sym = dso__first_symbol(eager); sym; sym = dso__next_symbol(sym)) {
		u64 edges[] = { sym->start - 1, sym->start, sym->end - 1, sym->end };
		u64 addr = edges[rand() % ARRAY_SIZE(edges)];

		other = dso__find_symbol(lazy, addr);
		TEST_ASSERT_VAL("lookups differ", is_same(dso__find_symbol(eager, addr), other));
	}

	other = dso__first_symbol(lazy);
	for (sym = dso__first_symbol(eager); sym || other; sym = dso__next_symbol(sym)) {
		TEST_ASSERT_VAL("walks differ", is_same(sym, other));
		other = dso__next_symbol(other);
	}
	return TEST_OK;
}

static struct dso *load_elf(const char *path, bool lazy)
{
	struct dso *dso = dso__new(path);
	struct map *map = dso ? map__new2(0, dso) : NULL;

	symbol_conf.lazy_symbols = lazy;
	if (!map || dso__load(dso, map) < 0)
		dso__zput(dso);
	map__put(map);
	return dso;
}

static int compare_elf(struct dl_phdr_info *info, size_t size __maybe_unused, void *nr_dormant)
{
	const char *path = *info->dlpi_name ? info->dlpi_name : "/proc/self/exe";
	struct dso *eager = load_elf(path, /*lazy=*/false), *lazy = load_elf(path, /*lazy=*/true);
	int ret = !eager == !lazy ? TEST_OK : TEST_FAIL;

	pr_debug("%s\n", path);
	if (eager && lazy)
		ret = compare_dsos(eager, lazy, nr_dormant);
	dso__put(eager);
	dso__put(lazy);
	return ret;
}

static int test__elf(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	size_t nr_dormant = 0;
	int ret;

#ifndef HAVE_LIBELF_SUPPORT
	return TEST_SKIP;
#endif
	srand(1);
	ret = dl_iterate_phdr(compare_elf, &nr_dormant);
	symbol_conf.lazy_symbols = false;
	TEST_ASSERT_VAL("no symbol was dormant", ret || nr_dormant);
	return ret;
}

static FILE *create(const char *root, const char *name)
{
	char path[PATH_MAX];

	scnprintf(path, sizeof(path), "%s/proc/%s", root, name);
	return fopen(path, "w");
}

/* The same @seed gives the same kernel: with aliases, and sometimes out of order. */
static int write_kallsyms(const char *root, unsigned int seed, int slide, int module)
{
	FILE *file = create(root, "kallsyms");
	int text = TEXT_START + slide;

	if (!file)
		return -1;

	fprintf(file, "%x T _text\n%x T _stext\n", text, text);
	for (int offset = 0; offset < TEXT_SIZE; offset += rand_r(&seed) % 4 * 16)
		fprintf(file, "%x %c %sf%d\n", text + offset, "tTWdr"[rand_r(&seed) % 5],
			rand_r(&seed) % 2 ? "__" : "", rand_r(&seed) % 1000);
	fprintf(file, "%x T _etext\n%x D after\n", text + TEXT_SIZE, text + 2 * TEXT_SIZE);

	if (rand_r(&seed) % 4 == 0)
		fprintf(file, "%x t late\n", text + rand_r(&seed) % (TEXT_SIZE / 8) * 8);
	fprintf(file, "%x t second\t[mod]\n%x t first\t[mod]\n", module + 16, module);
	return fclose(file);
}

static int write_modules(const char *root, int module)
{
	FILE *file = create(root, "modules");

	if (!file)
		return -1;
	fprintf(file, "mod %d 0 - Live %#x\n", MODULE_SIZE, module);
	return fclose(file);
}

/* Its first segment may end before the text does. */
static int write_kcore(const char *root, u64 size, int module)
{
	struct {
		Elf64_Ehdr ehdr;
		Elf64_Phdr phdrs[2];
	} core = {
		.ehdr = {
			.e_ident = {
				ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
				host_is_bigendian() ? ELFDATA2MSB : ELFDATA2LSB,
				EV_CURRENT,
			},
			.e_type = ET_CORE,
			.e_version = EV_CURRENT,
			.e_phoff = sizeof(core.ehdr),
			.e_phentsize = sizeof(core.phdrs[0]),
			.e_phnum = ARRAY_SIZE(core.phdrs),
		},
		.phdrs = {
			{ PT_LOAD, PF_R | PF_X, 0x1000, TEXT_START, 0, size, size, 0 },
			{ PT_LOAD, PF_R | PF_X, 0x8000, module, 0, MODULE_SIZE, MODULE_SIZE, 0 },
		},
	};
	FILE *file = create(root, "kcore");

	if (!file)
		return -1;
	fwrite(&core, sizeof(core), 1, file);
	return fclose(file);
}

static int load_kernel(struct machine *machine, const char *root, unsigned int seed, bool lazy)
{
	static const int slides[] = { 0, 0, 0x8000, -0x8000 };
	int module = seed % 3 ? 2 * TEXT_START : TEXT_START / 2;
	char path[PATH_MAX];
	struct map *map;

	if (machine__init(machine, root, HOST_KERNEL_ID) || write_modules(root, module) ||
	    write_kcore(root, TEXT_SIZE / 2 * (1 + seed % 5), module) ||
	    write_kallsyms(root, seed, /*slide=*/0, module) ||
	    machine__create_kernel_maps(machine) ||
	    write_kallsyms(root, seed, slides[seed % ARRAY_SIZE(slides)], module))
		return -1;

	map = machine__kernel_map(machine);
	symbol_conf.lazy_symbols = lazy;
	scnprintf(path, sizeof(path), "%s/proc/kallsyms", root);
	return __dso__load_kallsyms(map__dso(map), path, map, /*no_kcore=*/seed % 4) <= 0;
}

/* Without the reference symbol, nothing says where these functions were. */
static int check_rejected(const char *root)
{
	struct machine machine = {};
	char path[PATH_MAX];
	int ret = TEST_FAIL;
	FILE *file = NULL;

	if (!machine__init(&machine, root, HOST_KERNEL_ID) &&
	    !machine__create_kernel_maps(&machine))
		file = create(root, "kallsyms");
	if (file) {
		struct map *map = machine__kernel_map(&machine);

		fputs("1000 T a\n2000 T b\n3000 T c\n", file);
		fclose(file);
		symbol_conf.lazy_symbols = true;
		scnprintf(path, sizeof(path), "%s/proc/kallsyms", root);
		if (dso__load_kallsyms(map__dso(map), path, map) < 0 &&
		    is_same(NULL, dso__find_symbol(map__dso(map), 0x2010)))
			ret = TEST_OK;
	}
	machine__exit(&machine);
	return ret;
}

static int test__kallsyms(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	char root[] = "/tmp/perf-test-dormant.XXXXXX";
	/* Without and with kcore. */
	size_t nr_dormant[2] = {};
	char path[PATH_MAX];
	int ret;

	TEST_ASSERT_VAL("cannot create a root", mkdtemp(root));
	scnprintf(path, sizeof(path), "%s/proc", root);
	ret = mkdir(path, 0700) ? TEST_FAIL : TEST_OK;

	srand(1);
	for (unsigned int seed = 0; seed < NR_KERNELS && ret == TEST_OK; seed++) {
		struct machine eager = {}, lazy = {};

		pr_debug2("kernel %u\n", seed);
		if (load_kernel(&eager, root, seed, /*lazy=*/false) ||
		    load_kernel(&lazy, root, seed, /*lazy=*/true)) {
			pr_debug("cannot load kernel %u\n", seed);
			ret = TEST_FAIL;
		} else {
			struct dso *dso = map__dso(machine__kernel_map(&eager));

			ret = compare_dsos(dso, map__dso(machine__kernel_map(&lazy)),
					   &nr_dormant[dso__is_kcore(dso)]);
		}
		machine__exit(&eager);
		machine__exit(&lazy);
	}
	ret = ret ?: check_rejected(root);

	symbol_conf.lazy_symbols = false;
	rm_rf(root);
	TEST_ASSERT_VAL("no symbol was dormant", ret || nr_dormant[0]);
#ifdef HAVE_LIBELF_SUPPORT
	TEST_ASSERT_VAL("no symbol was dormant with kcore", ret || nr_dormant[1]);
#endif
	return ret;
}

static struct test_case tests__dormant_symbols[] = {
	TEST_CASE_REASON("ELF files", elf, "not built with libelf"),
	TEST_CASE("kallsyms", kallsyms),
	{ .name = NULL, }
};

struct test_suite suite__dormant_symbols = {
	.desc = "Dormant symbols",
	.test_cases = tests__dormant_symbols,
};
