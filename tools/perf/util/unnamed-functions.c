// SPDX-License-Identifier: GPL-2.0
#include "unnamed-functions.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <inttypes.h>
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

/* An FDE begins with its length, its CIE, and the start and size of its function. */
#define FDE_START	(2 * sizeof(u32))
#define FDE_SIZE	(3 * sizeof(u32))
#define MIN_FDE_SIZE	(4 * sizeof(u32))

/* An entry of the table in .eh_frame_hdr. Both are addresses, less a base. */
struct unnamed_function {
	s32 start, fde;
};

struct unnamed_functions {
	/* Sorted by start. */
	struct unnamed_function *table;
	/* One for each entry, created when it is first asked for. */
	struct symbol **syms;
	size_t nr;
	u64 base;
	GElf_Phdr *segments;
	size_t nr_segments;
	/* What to add to an entry's fde for its offset in the file. */
	u64 fde_offset;
	bool big_endian;
};

static int unnamed_function__cmp(const void *a, const void *b)
{
	const struct unnamed_function *left = a, *right = b;

	return left->start < right->start ? -1 : left->start > right->start;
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
	size_t nr;

	if (!data || data->d_size < header_size || memcmp(data->d_buf, format, sizeof(format)) ||
	    !elf_section_by_name(ss->elf, &ss->ehdr, &frames, ".eh_frame", NULL))
		return;

	nr = min_t(size_t, read_u32(functions, data->d_buf + header_size - sizeof(u32)),
		   (data->d_size - header_size) / entry_size);
	if (nr)
		functions->table = calloc(nr, sizeof(functions->table[0]));
	functions->base = shdr.sh_addr;
	functions->fde_offset = shdr.sh_addr - frames.sh_addr + frames.sh_offset;

	for (size_t i = 0; functions->table && i < nr; i++) {
		const u8 *entry = data->d_buf + header_size + i * entry_size;

		functions->table[functions->nr++] = (struct unnamed_function) {
			.start = read_u32(functions, entry),
			.fde = read_u32(functions, entry + sizeof(u32)),
		};
	}
	/* lld puts the functions that lie below the table last. */
	if (functions->nr && functions->table[0].start > functions->table[nr - 1].start)
		qsort(functions->table, nr, sizeof(functions->table[0]), unnamed_function__cmp);
}

/* A static program has no index. */
static void unnamed_functions__read_frames(struct unnamed_functions *functions, struct symsrc *ss)
{
	const u8 *ident = ss->ehdr.e_ident;
	Dwarf_Off offset = 0, cie = -1;
	Dwarf_CFI_Entry entry;
	bool pcrel = false;
	GElf_Shdr shdr;
	Elf_Data *data;

	data = read_section(ss, ".eh_frame", &shdr);
	if (data)
		functions->table = calloc(data->d_size / MIN_FDE_SIZE, sizeof(functions->table[0]));
	if (!functions->table)
		return;
	functions->base = shdr.sh_addr;
	functions->fde_offset = shdr.sh_offset;

	while (!dwarf_next_cfi(ident, data, true, offset, &offset, &entry)) {
		const Dwarf_FDE *fde = &entry.fde;
		u32 pos;

		if (dwarf_cfi_cie_p(&entry) || fde->end - fde->start < 8)
			continue;

		if (fde->CIE_pointer != cie) {
			cie = fde->CIE_pointer;
			pcrel = cie_is_pcrel(ident, data, cie);
		}
		pos = fde->start - (u8 *)data->d_buf;
		if (pcrel && read_u32(functions, fde->start + sizeof(u32))) {
			functions->table[functions->nr++] = (struct unnamed_function) {
				.start = pos + read_u32(functions, fde->start),
				.fde = pos - FDE_START,
			};
		}
	}
	qsort(functions->table, functions->nr, sizeof(functions->table[0]), unnamed_function__cmp);
}

static void unnamed_functions__read_segments(struct unnamed_functions *functions, Elf *elf)
{
	size_t nr;

	if (!elf_getphdrnum(elf, &nr))
		functions->segments = calloc(nr, sizeof(functions->segments[0]));

	for (size_t i = 0; functions->segments && i < nr; i++) {
		GElf_Phdr *phdr = &functions->segments[functions->nr_segments];

		if (gelf_getphdr(elf, i, phdr) && phdr->p_type == PT_LOAD && (phdr->p_flags & PF_X))
			functions->nr_segments++;
	}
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
		if (!functions->table)
			unnamed_functions__read_frames(functions, &ss);
		if (functions->nr)
			functions->syms = calloc(functions->nr, sizeof(functions->syms[0]));
		if (functions->syms)
			unnamed_functions__read_segments(functions, ss.elf);
		symsrc__destroy(&ss);
	}
	nsinfo__mountns_exit(&nsc);
}

static struct unnamed_functions *unnamed_functions__new(struct dso *dso)
{
	struct unnamed_functions *functions = zalloc(sizeof(*functions));

	if (functions)
		unnamed_functions__load(functions, dso, DSO_BINARY_TYPE__BUILD_ID_CACHE);
	if (functions && !functions->table)
		unnamed_functions__load(functions, dso, DSO_BINARY_TYPE__SYSTEM_PATH_DSO);
	return functions;
}

void unnamed_functions__delete(struct unnamed_functions *functions)
{
	if (!functions)
		return;

	for (size_t i = 0; functions->syms && i < functions->nr; i++) {
		if (functions->syms[i])
			symbol__delete(functions->syms[i]);
	}
	free(functions->syms);
	free(functions->table);
	free(functions->segments);
	free(functions);
}

/* How many functions start at or before @addr. */
static size_t unnamed_functions__up_to(const struct unnamed_functions *functions, u64 addr)
{
	s64 wanted = addr - functions->base;
	size_t low = 0, high = functions->nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (functions->table[middle].start <= wanted)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Takes the lock of @dso. */
static struct symbol *unnamed_functions__symbol(struct unnamed_functions *functions, size_t i,
						const GElf_Phdr *segment, struct dso *dso)
{
	const struct unnamed_function *function = &functions->table[i];
	u64 addr = functions->base + function->start, offset = addr - segment->p_vaddr;
	char name[sizeof("0x") + 16];
	u64 size = segment->p_filesz - offset;
	u8 bytes[sizeof(u32)];
	struct symbol *sym;

	if (offset >= segment->p_filesz)
		return NULL;

	mutex_lock(dso__lock(dso));
	sym = functions->syms[i];
	mutex_unlock(dso__lock(dso));
	if (sym)
		return sym;

	if (i + 1 < functions->nr)
		size = min_t(u64, size, (s64)function[1].start - function->start);
	/* An FDE with 8-byte addresses has 0 or -1 there. */
	if (dso__data_read_offset(dso, /*machine=*/NULL,
				  functions->fde_offset + function->fde + FDE_SIZE,
				  bytes, sizeof(bytes)) == sizeof(bytes))
		size = min_t(u64, size, read_u32(functions, bytes) ?: size);
	snprintf(name, sizeof(name), "0x%016" PRIx64, addr);

	mutex_lock(dso__lock(dso));
	if (!functions->syms[i])
		functions->syms[i] = symbol__new(segment->p_offset + offset, size, STB_LOCAL,
						 STT_FUNC, name);
	sym = functions->syms[i];
	mutex_unlock(dso__lock(dso));
	return sym;
}

struct symbol *dso__find_unnamed_function(struct dso *dso, u64 addr)
{
	struct unnamed_functions *functions;

	mutex_lock(dso__lock(dso));
	if (!*dso__unnamed_functions(dso))
		*dso__unnamed_functions(dso) = unnamed_functions__new(dso);
	functions = *dso__unnamed_functions(dso);
	mutex_unlock(dso__lock(dso));

	for (size_t i = 0; functions && i < functions->nr_segments; i++) {
		const GElf_Phdr *segment = &functions->segments[i];
		u64 offset = addr - segment->p_offset;
		struct symbol *sym;
		size_t nr;

		if (offset >= segment->p_filesz)
			continue;

		nr = unnamed_functions__up_to(functions, segment->p_vaddr + offset);
		sym = nr ? unnamed_functions__symbol(functions, nr - 1, segment, dso) : NULL;
		return sym && addr < sym->end ? sym : NULL;
	}
	return NULL;
}
