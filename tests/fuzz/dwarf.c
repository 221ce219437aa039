// SPDX-License-Identifier: GPL-2.0
/*
 * Line tables and inlined calls, as far as the profile that is made of them.
 *
 *   an ELF file, or else: flags, .debug_line
 */
#include "fuzz.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "util/autofdo/binary.h"
#include "util/autofdo/profile.h"
#include "util/dwarf/lines.h"
#include "util/symbol.h"

#define MAX_FILES	8
/* The code of the seeds' programs is in here, counting from the start of its segment. */
#define SAMPLED_START	0x100
#define SAMPLED_END	0x400

void fuzz__init(void)
{
	symbol__elf_init();
}

static void read_line_table(struct input in)
{
	struct dwarf_line_sections sections = { .big_endian = input__number(&in, 1) & 1 };
	void *copy = input__copy(in);
	struct dwarf_lines *lines;
	u64 next;

	sections.line = (struct dwarf_section){ copy, in.size };
	sections.line_str = sections.line;
	lines = dwarf_lines__new(&sections, 0, "/directory");

	for (u64 addr = 0; addr != ~0ULL; addr = next) {
		struct source_pos pos;

		if (dwarf_lines__find(lines, addr, &pos, &next))
			fuzz__use(pos.file);
		fuzz__assert(next > addr);
	}
	for (int i = 0; i < MAX_FILES; i++)
		fuzz__use(dwarf_lines__file(lines, i));

	dwarf_lines__delete(lines);
	free(copy);
}

static void write_profiles(const struct autofdo_set *functions)
{
	size_t size;
	char *text;
	FILE *fp = open_memstream(&text, &size);

	autofdo__write_llvm_text(fp, functions);
	autofdo__write_gcov(fp, functions, 3, /*estimated=*/false);
	autofdo__write_gcov(fp, functions, 2, /*estimated=*/true);
	fclose(fp);
	free(text);
}

static void make_profile(const struct autofdo_binary *binary)
{
	struct autofdo_set functions = {};
	struct autofdo_coverage coverage = {};
	struct autofdo_tally tally = {};

	for (u32 offset = SAMPLED_START; offset < SAMPLED_END; offset += 16) {
		autofdo_pairs__add(&tally.ranges, offset, offset + 3, offset);
		autofdo_pairs__add(&tally.branches, offset + 21, offset, 1);
	}

	if (!autofdo_coverage__init(&coverage, binary, &tally) &&
	    !autofdo_coverage__estimate(&coverage, /*of_time=*/true, AUTOFDO_FORMAT_GCOV2) &&
	    !autofdo__attribute(&coverage, &tally.branches, AUTOFDO_FORMAT_GCOV3, 0, &functions))
		write_profiles(&functions);

	autofdo_set__exit(&functions);
	autofdo_coverage__exit(&coverage);
	autofdo_tally__exit(&tally);
}

static void extract_sections(const char *path)
{
	int fd = open(path, O_RDONLY);
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	void *image = NULL;
	Elf *extract = dwarf_sections__extract(elf, fd, /*with_lines=*/true, &image);

	if (extract)
		dwarf_end(dwarf_begin_elf(extract, DWARF_C_READ, NULL));
	elf_end(extract);
	free(image);
	elf_end(elf);
	close(fd);
}

void fuzz__run(struct input in)
{
	struct autofdo_binary binary;

	if (in.size < SELFMAG || memcmp(in.data, ELFMAG, SELFMAG)) {
		read_line_table(in);
		return;
	}

	input__write_file(in, "binary");
	extract_sections("binary");
	if (!autofdo_binary__open(&binary, "binary"))
		make_profile(&binary);
	autofdo_binary__close(&binary);
}
