// SPDX-License-Identifier: GPL-2.0
#include "unnamed-functions.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/unaligned.h>
#include <linux/zalloc.h>

#include "dso.h"
#include "namespaces.h"
#include "path.h"
#include "symbol.h"
#include "symsrc.h"

/* Its length, its CIE, and the start and size of its function. */
#define MIN_FDE_SIZE	(4 * sizeof(u32))

struct unnamed_function {
	u64 offset, addr;
	/* If @fde is not 0, @size is a bound, and the real one is at that file offset. */
	u32 size, fde;
	/* Created when it is first asked for. */
	struct symbol *sym;
};

struct unnamed_functions {
	struct unnamed_function *by_offset;
	size_t nr;
	bool big_endian;
};

static int unnamed_function__cmp(const void *a, const void *b)
{
	const struct unnamed_function *left = a, *right = b;

	return left->offset < right->offset ? -1 : left->offset > right->offset;
}

static int unnamed_function__cmp_offset(const void *key, const void *entry)
{
	const struct unnamed_function *function = entry;
	u64 offset = *(const u64 *)key;

	return offset < function->offset ? -1 : offset - function->offset >= function->size;
}

/* Do the FDEs of the CIE at @offset have the addresses that compilers emit? */
static bool cie_is_pcrel(const u8 *ident, Elf_Data *data, Dwarf_Off offset)
{
	Dwarf_CFI_Entry entry;
	const Dwarf_CIE *cie = &entry.cie;

	/* 'R' is the last letter that has data. */
	return !dwarf_next_cfi(ident, data, true, offset, &offset, &entry) &&
	       dwarf_cfi_cie_p(&entry) && strchr(cie->augmentation, 'R') &&
	       cie->augmentation_data_size &&
	       cie->augmentation_data[cie->augmentation_data_size - 1] ==
	       (DW_EH_PE_pcrel | DW_EH_PE_sdata4);
}

static u32 read_u32(const struct unnamed_functions *functions, const u8 *pos)
{
	return functions->big_endian ? get_unaligned_be32(pos) : get_unaligned_le32(pos);
}

/* Leaves @phdr at the segment that holds @addr. It is tried first. */
static bool find_segment(Elf *elf, u64 addr, GElf_Phdr *phdr)
{
	for (int i = 0; phdr->p_type != PT_LOAD || addr - phdr->p_vaddr >= phdr->p_filesz; i++) {
		if (!gelf_getphdr(elf, i, phdr))
			return false;
	}
	return true;
}

static Elf_Data *read_section(struct symsrc *ss, const char *name, GElf_Shdr *shdr)
{
	Elf_Data *data = elf_rawdata(elf_section_by_name(ss->elf, &ss->ehdr, shdr, name, NULL),
				     NULL);

	return data && data->d_buf ? data : NULL;
}

/* The linker's sorted table spares reading and sorting all of .eh_frame. */
static void unnamed_functions__read_index(struct unnamed_functions *functions, struct symsrc *ss)
{
	static const u8 format[] = {
		1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
		DW_EH_PE_datarel | DW_EH_PE_sdata4,
	};
	/* The format, the address of .eh_frame, and a count. Then starts and FDEs. */
	const size_t header_size = 3 * sizeof(u32), entry_size = 2 * sizeof(u32);
	GElf_Shdr shdr, frames;
	Elf_Data *data = read_section(ss, ".eh_frame_hdr", &shdr);
	struct unnamed_function *last = NULL;
	GElf_Phdr phdr = {};
	size_t nr;

	if (!data || data->d_size < header_size || memcmp(data->d_buf, format, sizeof(format)) ||
	    !elf_section_by_name(ss->elf, &ss->ehdr, &frames, ".eh_frame", NULL) ||
	    frames.sh_offset + frames.sh_size > UINT_MAX)
		return;

	nr = min_t(size_t, read_u32(functions, data->d_buf + header_size - sizeof(u32)),
		   (data->d_size - header_size) / entry_size);
	if (nr)
		functions->by_offset = calloc(nr, sizeof(functions->by_offset[0]));

	for (size_t i = 0; functions->by_offset && i < nr; i++) {
		const u8 *entry = data->d_buf + header_size + i * entry_size;
		u64 addr = shdr.sh_addr + (s32)read_u32(functions, entry);
		u64 fde = shdr.sh_addr + (s32)read_u32(functions, entry + sizeof(u32));

		if (!find_segment(ss->elf, addr, &phdr))
			continue;

		if (last)
			last->size = min_t(u64, last->size, addr - last->addr);
		last = &functions->by_offset[functions->nr++];
		*last = (struct unnamed_function) {
			.offset = addr - phdr.p_vaddr + phdr.p_offset,
			.addr = addr,
			.size = min_t(u64, phdr.p_vaddr + phdr.p_filesz - addr, UINT_MAX),
			.fde = fde - frames.sh_addr + frames.sh_offset + MIN_FDE_SIZE - sizeof(u32),
		};
	}
}

/* A static program has no index. */
static void unnamed_functions__read_frames(struct unnamed_functions *functions, struct symsrc *ss)
{
	const u8 *ident = ss->ehdr.e_ident;
	Dwarf_Off offset = 0, cie = -1;
	Dwarf_CFI_Entry entry;
	GElf_Phdr phdr = {};
	bool pcrel = false;
	GElf_Shdr shdr;
	Elf_Data *data;

	data = read_section(ss, ".eh_frame", &shdr);
	if (data)
		functions->by_offset = calloc(data->d_size / MIN_FDE_SIZE,
					      sizeof(functions->by_offset[0]));
	if (!functions->by_offset)
		return;

	while (!dwarf_next_cfi(ident, data, true, offset, &offset, &entry)) {
		const Dwarf_FDE *fde = &entry.fde;
		u64 addr;

		if (dwarf_cfi_cie_p(&entry) || fde->end - fde->start < 8)
			continue;

		if (fde->CIE_pointer != cie) {
			cie = fde->CIE_pointer;
			pcrel = cie_is_pcrel(ident, data, cie);
		}
		addr = shdr.sh_addr + (fde->start - (u8 *)data->d_buf) +
		       (s32)read_u32(functions, fde->start);
		if (pcrel && find_segment(ss->elf, addr, &phdr) && (phdr.p_flags & PF_X)) {
			functions->by_offset[functions->nr++] = (struct unnamed_function) {
				.offset = addr - phdr.p_vaddr + phdr.p_offset,
				.addr = addr,
				.size = read_u32(functions, fde->start + 4),
			};
		}
	}
	qsort(functions->by_offset, functions->nr, sizeof(functions->by_offset[0]),
	      unnamed_function__cmp);
}

static void unnamed_functions__load(struct unnamed_functions *functions, struct dso *dso,
				    enum dso_binary_type type)
{
	char path[PATH_MAX];
	struct nscookie nsc;
	struct symsrc ss;

	nsinfo__mountns_enter(type == DSO_BINARY_TYPE__BUILD_ID_CACHE ? NULL : dso__nsinfo(dso),
			      &nsc);
	/* symsrc__init() refuses the file of another build. */
	if (!dso__read_binary_type_filename(dso, type, /*root_dir=*/"", path, sizeof(path)) &&
	    is_regular_file(path) && !symsrc__init(&ss, dso, path, type)) {
		functions->big_endian = ss.ehdr.e_ident[EI_DATA] == ELFDATA2MSB;
		unnamed_functions__read_index(functions, &ss);
		if (!functions->by_offset)
			unnamed_functions__read_frames(functions, &ss);
		symsrc__destroy(&ss);
	}
	nsinfo__mountns_exit(&nsc);
}

static struct unnamed_functions *unnamed_functions__new(struct dso *dso)
{
	struct unnamed_functions *functions = zalloc(sizeof(*functions));

	if (functions)
		unnamed_functions__load(functions, dso, DSO_BINARY_TYPE__BUILD_ID_CACHE);
	if (functions && !functions->by_offset)
		unnamed_functions__load(functions, dso, DSO_BINARY_TYPE__SYSTEM_PATH_DSO);
	return functions;
}

void unnamed_functions__delete(struct unnamed_functions *functions)
{
	if (!functions)
		return;

	for (size_t i = 0; i < functions->nr; i++) {
		if (functions->by_offset[i].sym)
			symbol__delete(functions->by_offset[i].sym);
	}
	free(functions->by_offset);
	free(functions);
}

/* Takes the lock of @dso. */
static u32 unnamed_function__size(const struct unnamed_function *function, struct dso *dso)
{
	u8 bytes[sizeof(u32)];
	u32 size = 0;

	if (function->fde && dso__data_read_offset(dso, /*machine=*/NULL, function->fde, bytes,
						   sizeof(bytes)) == sizeof(bytes))
		size = read_u32(*dso__unnamed_functions(dso), bytes);

	/* An FDE with 8-byte addresses has 0 or -1 there. */
	return size && size < function->size ? size : function->size;
}

struct symbol *dso__find_unnamed_function(struct dso *dso, u64 addr)
{
	struct unnamed_functions **functions = dso__unnamed_functions(dso);
	struct unnamed_function *function = NULL;
	char name[sizeof("0x") + 16];
	struct symbol *sym;
	u32 size;

	mutex_lock(dso__lock(dso));
	if (!*functions)
		*functions = unnamed_functions__new(dso);
	if (*functions && (*functions)->nr)
		function = bsearch(&addr, (*functions)->by_offset, (*functions)->nr,
				   sizeof(*function), unnamed_function__cmp_offset);
	sym = function ? function->sym : NULL;
	mutex_unlock(dso__lock(dso));

	if (function && !sym) {
		size = unnamed_function__size(function, dso);
		snprintf(name, sizeof(name), "0x%016" PRIx64, function->addr);

		mutex_lock(dso__lock(dso));
		if (!function->sym)
			function->sym = symbol__new(function->offset, size, STB_LOCAL, STT_FUNC,
						    name);
		sym = function->sym;
		mutex_unlock(dso__lock(dso));
	}
	return sym && addr < sym->end ? sym : NULL;
}
