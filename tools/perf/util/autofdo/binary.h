/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_AUTOFDO_BINARY_H
#define __PERF_AUTOFDO_BINARY_H

#include "build-id.h"
#include "symsrc.h"

struct autofdo_symbol {
	u64 addr, size;
	const char *name;
};

/* The file that --binary names. Addresses are those that it was linked for. */
struct autofdo_binary {
	/* As the user wrote it, and without symbolic links. */
	const char *name;
	char *path;
	struct build_id build_id;
	bool is_kernel;
	/* The addresses of a kernel's _text and _stext, or 0. */
	u64 text, stext;
	/* Built with clang's -enable-fs-discriminator, as an AutoFDO kernel is. */
	bool fs_discriminators;

	/* The executable segments, and the addresses that span them all. */
	GElf_Phdr *segments;
	size_t nr_segments;
	u64 code_start, code_end;

	/* The functions, by address. */
	struct autofdo_symbol *symbols;
	size_t nr_symbols;

	struct dwarf_index *index;
	/* Owns what libdw has read. */
	struct dso *dso;
	struct symsrc file;
	/* The file of the DWARF, which may be the same one. */
	struct symsrc debug_file;
};

/* Says why on failure. Call autofdo_binary__close() in either case. */
int autofdo_binary__open(struct autofdo_binary *binary, const char *name);
void autofdo_binary__close(struct autofdo_binary *binary);
/* Returns as pread() does, and 0 if the file has nothing at @addr. */
ssize_t autofdo_binary__read(const struct autofdo_binary *binary, u64 addr, u8 *code, size_t size);
/* Is the branch at @addr known to be something other than a call? */
bool autofdo_binary__is_jump(const struct autofdo_binary *binary, u64 addr);

#endif /* __PERF_AUTOFDO_BINARY_H */
