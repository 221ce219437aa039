// SPDX-License-Identifier: GPL-2.0
#include "debug-sections.h"

#include <dlfcn.h>
#include <elfutils/version.h>
#include <gelf.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <linux/compiler.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/string.h>

struct debug_sections {
	struct debug_sections *next;
	char bytes[] __aligned(8);
};

void debug_sections__delete(struct debug_sections *sections)
{
	while (sections) {
		struct debug_sections *next = sections->next;

		free(sections);
		sections = next;
	}
}

#if _ELFUTILS_PREREQ(0, 165)

/* The format cannot compress better, so a header that claims more is damaged. */
#define DEFLATE_MAX_RATIO 1032

#define HUGE_PAGE_SIZE SZ_2M

static struct {
	void *(*alloc)(void);
	int (*inflate)(void *decompressor, const void *in, size_t in_size,
		       void *out, size_t out_size, size_t *actual_out_size);
	void (*free)(void *decompressor);
} libdeflate;

static void load_libdeflate(void)
{
	void *library = dlopen("libdeflate.so.0", RTLD_LAZY);

	if (!library)
		return;
	libdeflate.alloc = dlsym(library, "libdeflate_alloc_decompressor");
	libdeflate.inflate = dlsym(library, "libdeflate_zlib_decompress");
	libdeflate.free = dlsym(library, "libdeflate_free_decompressor");
}

static bool inflate_exactly(const void *in, size_t in_size, void *out, size_t out_size)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	void *decompressor;
	int err;

	pthread_once(&once, load_libdeflate);
	if (!libdeflate.alloc || !libdeflate.inflate || !libdeflate.free)
		return false;

	decompressor = libdeflate.alloc();
	if (!decompressor)
		return false;
	err = libdeflate.inflate(decompressor, in, in_size, out, out_size, NULL);
	libdeflate.free(decompressor);
	return !err;
}

/* Page faults would add a fifth to the time that inflating takes. */
static void *alloc_section(size_t size)
{
	void *section;

	if (size < HUGE_PAGE_SIZE / 2)
		return malloc(size);

	size = round_up(size, HUGE_PAGE_SIZE);
	section = aligned_alloc(HUGE_PAGE_SIZE, size);
	if (section)
		madvise(section, size, MADV_HUGEPAGE);
	return section;
}

/* Replace the contents of @scn, and add their memory to @list. */
static void inflate_section(Elf *elf, Elf_Scn *scn, GElf_Shdr *shdr, struct debug_sections **list)
{
	size_t header_size = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
	Elf_Data *data = elf_getdata(scn, NULL), *raw = elf_rawdata(scn, NULL);
	struct debug_sections *section;
	GElf_Chdr chdr;

	if (!data || !raw || data->d_size < header_size || !gelf_getchdr(scn, &chdr) ||
	    chdr.ch_type != ELFCOMPRESS_ZLIB || chdr.ch_size > SIZE_MAX / 2 ||
	    chdr.ch_size / DEFLATE_MAX_RATIO > data->d_size)
		return;

	section = alloc_section(sizeof(*section) + chdr.ch_size);
	shdr->sh_flags &= ~SHF_COMPRESSED;
	shdr->sh_size = chdr.ch_size;
	if (!section ||
	    !inflate_exactly(data->d_buf + header_size, data->d_size - header_size,
			     section->bytes, chdr.ch_size) ||
	    !gelf_update_shdr(scn, shdr)) {
		free(section);
		return;
	}

	/* libdw reads the first up to 0.188, and the second since. */
	data->d_buf = section->bytes;
	data->d_size = chdr.ch_size;
	data->d_type = ELF_T_BYTE;
	*raw = *data;
	section->next = *list;
	*list = section;
}

static bool is_unneeded(const char *name)
{
	static const char * const prefixes[] = {
		".debug_loc", ".debug_mac", ".debug_pub", ".debug_gnu_pub", ".debug_names",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (strstarts(name, prefixes[i]))
			return true;
	}
	return false;
}

struct debug_sections *debug_sections__prepare(Elf *elf, bool with_lines)
{
	struct debug_sections *list = NULL;
	Elf_Scn *scn = NULL;
	GElf_Ehdr ehdr;
	size_t names;

	/* libdwfl has its own way with sections that need relocating. */
	if (!gelf_getehdr(elf, &ehdr) || ehdr.e_type == ET_REL || elf_getshdrstrndx(elf, &names))
		return NULL;

	while ((scn = elf_nextscn(elf, scn))) {
		const char *name;
		GElf_Shdr shdr;

		if (!gelf_getshdr(scn, &shdr) || !(shdr.sh_flags & SHF_COMPRESSED))
			continue;
		name = elf_strptr(elf, names, shdr.sh_name);
		if (!name || !strstarts(name, ".debug_"))
			continue;

		if (is_unneeded(name) || (!with_lines && !strcmp(name, ".debug_line"))) {
			shdr.sh_type = SHT_NOBITS;
			gelf_update_shdr(scn, &shdr);
		} else {
			inflate_section(elf, scn, &shdr, &list);
		}
	}
	return list;
}

#else

struct debug_sections *debug_sections__prepare(Elf *elf __maybe_unused,
					       bool with_lines __maybe_unused)
{
	return NULL;
}

#endif
