// SPDX-License-Identifier: GPL-2.0
/* libelf decompresses sections of type ELFCOMPRESS_ZSTD from version 0.189 on. */
#include "dwarf/zstd.h"

#include <elfutils/version.h>
#include <gelf.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef HAVE_ZSTD_SUPPORT
#include <zstd.h>
#endif
#include <internal/lib.h>
#include <linux/kernel.h>

#include "copyfile.h"
#include "symbol.h"

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

static bool is_zstd(Elf_Scn *scn, GElf_Chdr *chdr)
{
	return gelf_getchdr(scn, chdr) && chdr->ch_type == ELFCOMPRESS_ZSTD;
}

bool dwarf_zstd__is_unread(Elf *elf)
{
	static const char * const names[] = {
		".debug_abbrev", ".debug_info", ".debug_line", ".debug_str",
	};
	GElf_Ehdr ehdr;
	GElf_Shdr shdr;
	GElf_Chdr chdr;

	for (size_t i = 0; i < ARRAY_SIZE(names) && gelf_getehdr(elf, &ehdr); i++) {
		if (is_zstd(elf_section_by_name(elf, &ehdr, &shdr, names[i], NULL), &chdr))
			return true;
	}
	return false;
}

#if defined(HAVE_ZSTD_SUPPORT) && !_ELFUTILS_PREREQ(0, 189)
/* As in libelf, a section that claims to grow more than this is taken to be damaged. */
#define MAX_GROWTH 1032

static bool write_header(Elf *elf, Elf_Scn *scn, GElf_Shdr *shdr, int fd)
{
	size_t size = gelf_fsize(elf, ELF_T_SHDR, 1, EV_CURRENT);
	Elf_Data from = { .d_type = ELF_T_SHDR, .d_version = EV_CURRENT, .d_size = size };
	Elf_Data to = from;
	Elf64_Shdr buffer;
	GElf_Ehdr ehdr;

	if (!gelf_getehdr(elf, &ehdr) || !gelf_update_shdr(scn, shdr))
		return false;

	from.d_buf = gelf_getclass(elf) == ELFCLASS32 ? (void *)elf32_getshdr(scn) : shdr;
	to.d_buf = &buffer;
	return gelf_xlatetof(elf, &to, &from, ehdr.e_ident[EI_DATA]) &&
	       pwrite(fd, &buffer, size, ehdr.e_shoff + elf_ndxscn(scn) * size) == (ssize_t)size;
}

/* Appends the contents of @scn to @copy, and points its header there. */
static bool unpack_section(Elf *elf, Elf_Scn *scn, const GElf_Chdr *chdr, int copy)
{
	size_t skip = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT), size = chdr->ch_size;
	Elf_Data *in = elf_getdata(scn, NULL);
	GElf_Shdr shdr;
	void *out;
	bool done;

	if (!in || !gelf_getshdr(scn, &shdr) || size / MAX_GROWTH > in->d_size)
		return false;

	shdr.sh_flags &= ~SHF_COMPRESSED;
	shdr.sh_offset = lseek(copy, 0, SEEK_END);
	shdr.sh_size = size;
	shdr.sh_addralign = 1;
	out = malloc(size);
	done = out && ZSTD_decompress(out, size, in->d_buf + skip, in->d_size - skip) == size &&
	       writen(copy, out, size) >= 0 && write_header(elf, scn, &shdr, copy);
	free(out);
	return done;
}

int dwarf_zstd__unpack(int fd)
{
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	Elf_Scn *scn = NULL;
	GElf_Chdr chdr;
	struct stat st;
	int copy = -1;
	bool ok = true;

	while (ok && (scn = elf_nextscn(elf, scn))) {
		if (!is_zstd(scn, &chdr))
			continue;
		if (copy < 0) {
			copy = memfd_create("perf-dwarf", MFD_CLOEXEC);
			ok = copy >= 0 && !fstat(fd, &st) &&
			     !copyfile_offset(fd, 0, copy, 0, st.st_size);
		}
		ok = ok && unpack_section(elf, scn, &chdr, copy);
	}
	elf_end(elf);

	if (copy < 0)
		return fd;
	close(ok ? fd : copy);
	return ok ? copy : fd;
}
#else
int dwarf_zstd__unpack(int fd)
{
	return fd;
}
#endif
