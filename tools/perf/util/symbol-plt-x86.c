// SPDX-License-Identifier: GPL-2.0
/*
 * Linkers agree neither on the size of x86 PLT entries nor on their order. But
 * each entry loads its target from a GOT slot, and the slot's relocation says
 * what that is.
 */
#include "symbol-plt-x86.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/unaligned.h>

#include "dso.h"
#include "symbol.h"
#include "symsrc.h"

#define MIN_ENTRY_SIZE	8
/* An entry that is longer than that starts at a multiple of this. */
#define ENTRY_ALIGN	16

struct plt_entry {
	u64 offset, size;
	/* The address of the GOT slot, or in i386 PIC its distance from %ebx. */
	u64 slot;
	/* The slot's relocation, if any, and the section that it is in. */
	GElf_Rela rela;
	Elf_Scn *rela_scn;
};

struct plt {
	struct dso *dso;
	struct symsrc *ss;
	bool is_i386, uses_ebx;
	struct plt_entry *entries;
	size_t nr;
};

/* Steps over an instruction that starts with @opcode, and has @size bytes more. */
static bool skip_insn(const u8 **pos, const u8 *end, const char *opcode, size_t size)
{
	size_t len = strlen(opcode);

	if ((size_t)(end - *pos) < len + size || memcmp(*pos, opcode, len))
		return false;
	*pos += len + size;
	return true;
}

/* Returns how many bytes it takes the code at @addr to load a slot, or 0 if it does not. */
static size_t decode_entry(struct plt *plt, const u8 *code, const u8 *end, u64 addr, u64 *slot)
{
	const u8 *pos = code;
	bool retpoline;

	skip_insn(&pos, end, "\xf3\x0f\x1e", 1);			/* endbr */
	skip_insn(&pos, end, plt->is_i386 ? "\xb9" : "\x41\xbb", 4);	/* mold: mov $index */
	skip_insn(&pos, end, "\xf2", 0);				/* bnd */

	if (!plt->is_i386) {
		if (!skip_insn(&pos, end, "\xff\x25", 4) &&		/* jmp *slot(%rip) */
		    !skip_insn(&pos, end, "\x4c\x8b\x1d", 4))		/* mov slot(%rip), %r11 */
			return 0;
		*slot = addr + (pos - code) + (s32)get_unaligned_le32(pos - 4);
		return pos - code;
	}

	/* That is "push %eax; mov slot, %eax" in place of "jmp *slot". */
	retpoline = skip_insn(&pos, end, "\x50", 0);
	if (skip_insn(&pos, end, retpoline ? "\x8b\x83" : "\xff\xa3", 4))
		plt->uses_ebx = true;
	else if (!skip_insn(&pos, end, retpoline ? "\xa1" : "\xff\x25", 4))
		return 0;
	*slot = get_unaligned_le32(pos - 4);
	return pos - code;
}

/*
 * An earlier symbol can have been stretched over this one by
 * symbols__fixup_end(), and mold puts symbols of its own in the PLT.
 */
static void replace_symbol(struct dso *dso, u64 start, u64 size, const char *name)
{
	struct symbol *sym = dso__find_symbol_nocache(dso, start);

	if (sym && sym->start < start)
		sym->end = start;
	else if (sym)
		dso__delete_symbol(dso, sym);

	sym = symbol__new(start, size, STB_GLOBAL, STT_FUNC, name);
	if (sym)
		symbols__insert(dso__symbols(dso), sym);
}

static void plt__add_section(struct plt *plt, const char *name)
{
	GElf_Shdr shdr;
	Elf_Scn *scn = elf_section_by_name(plt->ss->elf, &plt->ss->ehdr, &shdr, name, NULL);
	Elf_Data *data = elf_getdata(scn, NULL);
	struct plt_entry *first, *last = NULL;
	u64 header_size;

	if (!data || !data->d_buf)
		return;

	first = reallocarray(plt->entries, plt->nr + data->d_size / MIN_ENTRY_SIZE + 1,
			     sizeof(*first));
	if (!first)
		return;
	plt->entries = first;
	first += plt->nr;

	for (size_t at = 0; at < data->d_size;) {
		struct plt_entry entry = {
			.offset = shdr.sh_offset + at,
			.size = data->d_size - at,
		};
		size_t len = decode_entry(plt, data->d_buf + at, data->d_buf + data->d_size,
					  shdr.sh_addr + at, &entry.slot);

		if (len && last) {
			last->size = entry.offset - last->offset;
			entry.size = min(entry.size, last->size);
		}
		if (len) {
			last = &plt->entries[plt->nr++];
			*last = entry;
		}
		at = round_up(at + (len ?: 1), len ? MIN_ENTRY_SIZE : ENTRY_ALIGN);
	}

	/* With IBT, that is all of .plt: what is called is in .plt.sec. */
	header_size = last ? first->offset - shdr.sh_offset : data->d_size;
	if (header_size)
		replace_symbol(plt->dso, shdr.sh_offset, header_size, name);
}

static int plt_entry__cmp(const void *a, const void *b)
{
	const struct plt_entry *left = a, *right = b;

	return left->slot < right->slot ? -1 : left->slot > right->slot;
}

static bool get_rela(Elf_Data *data, int idx, GElf_Rela *rela)
{
	GElf_Rel rel;

	if (data->d_type == ELF_T_RELA)
		return gelf_getrela(data, idx, rela);
	if (!gelf_getrel(data, idx, &rel))
		return false;
	*rela = (GElf_Rela){ .r_offset = rel.r_offset, .r_info = rel.r_info };
	return true;
}

static bool plt__is_irelative(const struct plt *plt, const GElf_Rela *rela)
{
	return GELF_R_TYPE(rela->r_info) == (plt->is_i386 ? R_386_IRELATIVE : R_X86_64_IRELATIVE);
}

/* Leaves out the relative relocations that come first: a big library has megabytes of them. */
static Elf_Data *plt__read_relocations(struct plt *plt, const GElf_Shdr *shdr)
{
	Elf_Type type = shdr->sh_type == SHT_RELA ? ELF_T_RELA : ELF_T_REL;
	Elf *elf = plt->ss->elf;
	u64 addr = 0, skip = 0;
	GElf_Shdr dynamic;
	Elf_Data *data;
	GElf_Dyn dyn;

	data = elf_getdata(elf_section_by_name(elf, &plt->ss->ehdr, &dynamic, ".dynamic", NULL),
			   NULL);
	for (int i = 0; data && data->d_buf && gelf_getdyn(data, i, &dyn); i++) {
		if (dyn.d_tag == DT_RELA || dyn.d_tag == DT_REL)
			addr = dyn.d_un.d_ptr;
		if (dyn.d_tag == DT_RELACOUNT || dyn.d_tag == DT_RELCOUNT)
			skip = gelf_fsize(elf, type, dyn.d_un.d_val, EV_CURRENT);
	}

	if (addr != shdr->sh_addr)
		skip = 0;
	if (skip >= shdr->sh_size)
		return NULL;
	return elf_getdata_rawchunk(elf, shdr->sh_offset + skip, shdr->sh_size - skip, type);
}

/* Returns how many entries have a relocation, if %ebx points to the section @got. */
static size_t plt__find_relocations(struct plt *plt, const char *got)
{
	Elf *elf = plt->ss->elf;
	Elf_Scn *scn = NULL;
	size_t found = 0;
	GElf_Shdr shdr;
	u64 ebx = 0;

	if (plt->uses_ebx && elf_section_by_name(elf, &plt->ss->ehdr, &shdr, got, NULL))
		ebx = shdr.sh_addr;
	for (size_t i = 0; i < plt->nr; i++)
		plt->entries[i].rela_scn = NULL;

	while ((scn = elf_nextscn(elf, scn)) && gelf_getshdr(scn, &shdr)) {
		Elf_Data *data = NULL;
		GElf_Rela rela;

		if ((shdr.sh_type == SHT_RELA || shdr.sh_type == SHT_REL) &&
		    (shdr.sh_flags & SHF_ALLOC))
			data = plt__read_relocations(plt, &shdr);

		for (int i = 0; data && get_rela(data, i, &rela); i++) {
			struct plt_entry key, *entry = NULL;

			key.slot = plt->is_i386 ? (u32)(rela.r_offset - ebx) : rela.r_offset;
			if (key.slot >= plt->entries[0].slot &&
			    (GELF_R_SYM(rela.r_info) || plt__is_irelative(plt, &rela)))
				entry = bsearch(&key, plt->entries, plt->nr, sizeof(key),
						plt_entry__cmp);
			if (entry) {
				entry->rela = rela;
				entry->rela_scn = scn;
				found++;
			}
		}
	}
	return found;
}

/* Returns the file offset of @addr, or 0. */
static u64 file_offset(Elf *elf, u64 addr)
{
	GElf_Phdr phdr;

	for (int i = 0; gelf_getphdr(elf, i, &phdr); i++) {
		if (phdr.p_type == PT_LOAD && addr - phdr.p_vaddr < phdr.p_filesz)
			return addr - phdr.p_vaddr + phdr.p_offset;
	}
	return 0;
}

static const char *plt__ifunc_name(struct plt *plt, const GElf_Rela *rela)
{
	Elf *elf = plt->ss->elf;
	u64 resolver = rela->r_addend;
	struct symbol *sym;

	/* i386 has its addend in the slot. */
	if (plt->is_i386) {
		Elf_Data *slot = elf_getdata_rawchunk(elf, file_offset(elf, rela->r_offset),
						      sizeof(u32), ELF_T_BYTE);

		resolver = slot ? get_unaligned_le32(slot->d_buf) : 0;
	}

	resolver = file_offset(elf, resolver);
	sym = dso__find_symbol_nocache(plt->dso, resolver);
	if (!sym || sym->start != resolver ||
	    (symbol__type(sym) != STT_GNU_IFUNC && !symbol__ifunc_alias(sym)))
		return NULL;
	return sym->name;
}

static const char *plt__symbol_name(struct plt *plt, const struct plt_entry *entry)
{
	Elf *elf = plt->ss->elf;
	Elf_Scn *symtab;
	GElf_Shdr shdr;
	GElf_Sym sym;

	if (!gelf_getshdr(entry->rela_scn, &shdr))
		return NULL;

	symtab = elf_getscn(elf, shdr.sh_link);
	if (!gelf_getshdr(symtab, &shdr) ||
	    !gelf_getsym(elf_getdata(symtab, NULL), GELF_R_SYM(entry->rela.r_info), &sym))
		return NULL;
	return elf_strptr(elf, shdr.sh_link, sym.st_name);
}

static void plt__name_entry(struct plt *plt, const struct plt_entry *entry)
{
	const char *target = plt__symbol_name(plt, entry);
	char *demangled = NULL;
	char name[1024];

	if (target && *target)
		demangled = dso__demangle_sym(plt->dso, /*kmodule=*/0, target);
	else if (entry->rela_scn && plt__is_irelative(plt, &entry->rela))
		target = plt__ifunc_name(plt, &entry->rela);

	if (target && *target) {
		snprintf(name, sizeof(name), "%s@plt", demangled ?: target);
		free(demangled);
	} else {
		struct symbol *sym = dso__find_symbol_nocache(plt->dso, entry->offset);

		/* lld moves the symbol of an IFUNC to its entry. */
		if (sym && sym->start == entry->offset) {
			sym->end = entry->offset + entry->size;
			return;
		}
		snprintf(name, sizeof(name), "offset_%#" PRIx64 "@plt", entry->offset);
	}
	replace_symbol(plt->dso, entry->offset, entry->size, name);
}

int dso__synthesize_x86_plt_symbols(struct dso *dso, struct symsrc *ss)
{
	static const char * const sections[] = { ".plt", ".plt.got", ".plt.sec", ".iplt" };
	struct plt plt = { .dso = dso, .ss = ss, .is_i386 = ss->ehdr.e_machine == EM_386 };
	size_t found;

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		plt__add_section(&plt, sections[i]);

	if (plt.nr) {
		qsort(plt.entries, plt.nr, sizeof(plt.entries[0]), plt_entry__cmp);

		/* mold, and GNU ld with -z now, point %ebx at .got instead. */
		found = plt__find_relocations(&plt, ".got.plt");
		if (plt.uses_ebx && found < plt.nr && plt__find_relocations(&plt, ".got") < found)
			plt__find_relocations(&plt, ".got.plt");
	}

	for (size_t i = 0; i < plt.nr; i++)
		plt__name_entry(&plt, &plt.entries[i]);
	free(plt.entries);
	return plt.nr;
}
