// SPDX-License-Identifier: GPL-2.0
/* Has binutils, LLVM and perf itself read the files that genelf writes. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <linux/compiler.h>
#include <linux/kernel.h>

#include "debug.h"
#include "dso.h"
#include "srcline.h"
#include "tests.h"

#if defined(HAVE_JITDUMP) && defined(HAVE_LIBDW_SUPPORT)
#include "../util/genelf.h"
#include "../util/jitdump.h"

#define CODE_SIZE	1024
#define LOAD_ADDR	0x7000000

static const struct machine_case {
	struct jit_elf_target target;
	/* As readelf and objdump put it. */
	const char *class, *order, *machine, *mnemonic;
	u8 insn[4];
} machines[] = {
	{ { EM_X86_64, 0, true, false, 0xffffffffc0001234 },
	  "ELF64", "little endian", "X86-64", "endbr64", { 0xf3, 0x0f, 0x1e, 0xfa } },
	{ { EM_AARCH64, 0, true, false, 0xffff800080001004 },
	  "ELF64", "little endian", "AArch64", "ret", { 0xc0, 0x03, 0x5f, 0xd6 } },
	{ { EM_S390, 0, true, true, 0x3ff80002002 },
	  "ELF64", "big endian", "S/390", "lgr", { 0xb9, 0x04, 0x00, 0x23 } },
	{ { EM_386, 0, false, false, 0xf8001001 },
	  "ELF32", "little endian", "80386", "endbr32", { 0xf3, 0x0f, 0x1e, 0xfb } },
	{ { EM_PPC, 0, false, true, 0xc0001000 },
	  "ELF32", "big endian", "PowerPC", "blr", { 0x4e, 0x80, 0x00, 0x20 } },
};

/* Out of order, out of range, back to a file, and with steps large and small. */
static const struct {
	int offset, line;
	const char *file;
} entries[] = {
	{ 0, 1, "a.js" }, { 4, 2, "\xff" }, { 600, 100000, "b.js" }, { 8, 7, "a.js" },
	{ CODE_SIZE, 9, "\xff" }, { -4, 9, "\xff" }, { 700, 3, "\xff" },
};

static const struct {
	int offset;
	const char *srcline;
} lookups[] = {
	{ 0, "a.js:1" }, { 3, "a.js:1" }, { 4, "a.js:2" }, { 599, "a.js:7" },
	{ 600, "b.js:100000" }, { 700, "a.js:3" }, { CODE_SIZE - 1, "a.js:3" },
};

static int write_file(char *path, const struct jit_elf_target *target, const u8 insn[4])
{
	u8 code[CODE_SIZE], debug[256], *pos = debug;
	int fd = mkstemp(path), err;

	if (fd < 0)
		return -1;

	for (size_t i = 0; i < sizeof(code); i++)
		code[i] = insn[i % 4];

	for (size_t i = 0; i < ARRAY_SIZE(entries); i++) {
		struct debug_entry entry = {
			.addr = LOAD_ADDR + entries[i].offset,
			.lineno = entries[i].line,
		};

		pos = mempcpy(pos, &entry, sizeof(entry));
		pos = mempcpy(pos, entries[i].file, strlen(entries[i].file) + 1);
	}

	err = jit_write_elf(fd, target, LOAD_ADDR, "jitted", code, sizeof(code),
			    debug, ARRAY_SIZE(entries), NULL, 0, 0);
	close(fd);
	return err;
}

__printf(1, 2)
static bool succeeds(const char *fmt, ...)
{
	char command[512];
	va_list args;

	va_start(args, fmt);
	vsnprintf(command, sizeof(command), fmt, args);
	va_end(args);

	if (!system(command))
		return true;
	pr_debug("Failed: %s\n", command);
	return false;
}

typedef bool (*check_fn)(const struct machine_case *m, const char *path);

static int on_every_machine(const char *tool, check_fn check)
{
	int result = TEST_OK;

	if (!succeeds("%s > /dev/null 2>&1", tool))
		return TEST_SKIP;

	for (size_t i = 0; i < ARRAY_SIZE(machines); i++) {
		char path[] = "/tmp/perf-test-genelf-XXXXXX";

		if (write_file(path, &machines[i].target, machines[i].insn) ||
		    !check(&machines[i], path)) {
			pr_debug("Bad file for %s\n", machines[i].machine);
			result = TEST_FAIL;
		}
		unlink(path);
	}
	return result;
}

static bool check_readelf(const struct machine_case *m, const char *path)
{
	return succeeds("LC_ALL=C readelf -h %s | tr -d '\\n' | grep -q '%s.*%s.*%s'",
			path, m->class, m->order, m->machine) &&
	       succeeds("readelf -sW %s | grep -q '%" PRIx64 " *%d FUNC.* jitted$'",
			path, m->target.text_addr, CODE_SIZE) &&
	       succeeds("readelf -lW %s | grep -A20 LOAD | grep -q '00 *.text'", path) &&
	       succeeds("LC_ALL=C readelf -n %s | grep -q 'Build ID'", path) &&
	       succeeds("! readelf -aw %s 2>&1 > /dev/null | grep .", path);
}

static bool check_objdump(const struct machine_case *m, const char *path)
{
	return succeeds("test $(objdump -d %s | grep -cw %s) = %d",
			path, m->mnemonic, CODE_SIZE / 4) &&
	       succeeds("objdump -d %s | grep -q '%" PRIx64 ":.*%s'",
			path, m->target.text_addr + CODE_SIZE - 4, m->mnemonic);
}

static bool check_dwarf(const struct machine_case *m, const char *path)
{
	bool ok = succeeds("llvm-dwarfdump --verify --quiet %s", path);

	for (size_t i = 0; i < ARRAY_SIZE(lookups); i++)
		ok &= succeeds("llvm-addr2line -e %s %#" PRIx64 " | grep -qx %s", path,
			       m->target.text_addr + lookups[i].offset, lookups[i].srcline);
	return ok;
}

static int test__readelf(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return on_every_machine("readelf --version", check_readelf);
}

static int test__objdump(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return on_every_machine("objdump --help | grep aarch64 | grep s390", check_objdump);
}

static int test__dwarf(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return on_every_machine("llvm-dwarfdump --version", check_dwarf);
}

/* A file as 'perf inject --jit' writes it. */
static int test__srcline(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	char path[] = "/tmp/perf-test-genelf-XXXXXX";
	int result = write_file(path, NULL, machines[0].insn) ? TEST_FAIL : TEST_OK;
	struct dso *dso = dso__new(path);

	for (size_t i = 0; dso && i < ARRAY_SIZE(lookups); i++) {
		char *srcline = get_srcline(dso, GEN_ELF_TEXT_OFFSET + lookups[i].offset, NULL,
					    /*show_sym=*/false, /*show_addr=*/false, /*ip=*/0);

		if (strcmp(srcline, lookups[i].srcline)) {
			pr_debug("Offset %d is at %s, not %s\n", lookups[i].offset, srcline,
				 lookups[i].srcline);
			result = TEST_FAIL;
		}
		zfree_srcline(&srcline);
	}
	unlink(path);
	TEST_ASSERT_VAL("no memory", dso);
	dso__put(dso);
	return result;
}

static struct test_case tests__genelf_targets[] = {
	TEST_CASE_REASON("readelf", readelf, "no readelf"),
	TEST_CASE_REASON("objdump", objdump, "no multiarch objdump"),
	TEST_CASE_REASON("DWARF", dwarf, "no llvm-dwarfdump"),
	TEST_CASE("Source lines of jitdump code", srcline),
	{ .name = NULL, }
};
#else
static int test__built_out(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return TEST_SKIP;
}

static struct test_case tests__genelf_targets[] = {
	TEST_CASE_REASON("genelf", built_out, "no jitdump or libdw support"),
	{ .name = NULL, }
};
#endif

struct test_suite suite__genelf_targets = {
	.desc = "genelf machines and DWARF",
	.test_cases = tests__genelf_targets,
};
