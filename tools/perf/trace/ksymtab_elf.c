// SPDX-License-Identifier: GPL-2.0
/* Reads a table of kernel symbols from vmlinux. */
#include "trace/ksymtab_elf.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/string.h>
#include "trace/ksymtab.h"
#include "util/symbol.h"

struct elf_symbol {
	const char	*name;
	u64		start;
	bool		is_text, is_weak;
};

static bool is_section_marker(const char *name)
{
	size_t len = strlen(name);

	return len >= 8 && strstarts(name, "__") &&
	       (strstarts(name, "__start_") || strstarts(name, "__stop_") ||
		strstarts(name, "__end_") || !strcmp(name + len - 6, "_start") ||
		!strcmp(name + len - 4, "_end"));
}

/* The order of aliases in kallsyms: strong, no marker, few leading underscores. */
static int elf_symbol__cmp(const void *va, const void *vb)
{
	const struct elf_symbol *a = va, *b = vb;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return a->is_weak - b->is_weak ?:
	       is_section_marker(a->name) - is_section_marker(b->name) ?:
	       (int)strspn(a->name, "_") - (int)strspn(b->name, "_") ?:
	       strcmp(a->name, b->name);
}

static bool elf_symbol__read(struct elf_symbol *symbol, Elf *elf, const GElf_Sym *sym,
			     size_t names, bool has_thumb_bit)
{
	GElf_Shdr section;

	if (sym->st_shndx == SHN_UNDEF || sym->st_shndx >= SHN_LORESERVE ||
	    !gelf_getshdr(elf_getscn(elf, sym->st_shndx), &section) ||
	    !(section.sh_flags & SHF_ALLOC))
		return false;

	*symbol = (struct elf_symbol){
		.name = elf_strptr(elf, names, sym->st_name),
		.start = sym->st_value,
		.is_text = section.sh_flags & SHF_EXECINSTR,
		.is_weak = GELF_ST_BIND(sym->st_info) == STB_WEAK,
	};
	if (has_thumb_bit && GELF_ST_TYPE(sym->st_info) == STT_FUNC)
		symbol->start &= ~1ULL;
	return symbol->name && *symbol->name && !is_ignored_kernel_symbol(symbol->name);
}

static int ksymtab__add_elf(struct ksymtab *tab, Elf *elf)
{
	struct elf_symbol *symbols;
	Elf_Scn *scn = NULL;
	GElf_Ehdr ehdr;
	GElf_Shdr shdr;
	Elf_Data *data;
	GElf_Sym sym;
	size_t nr = 0;
	int err = 0;

	if (!gelf_getehdr(elf, &ehdr))
		return -ENOEXEC;
	do {
		scn = elf_nextscn(elf, scn);
	} while (scn && (!gelf_getshdr(scn, &shdr) || shdr.sh_type != SHT_SYMTAB));

	data = scn ? elf_getdata(scn, NULL) : NULL;
	if (!data)
		return 0;
	symbols = calloc(data->d_size / sizeof(Elf32_Sym) + 1, sizeof(*symbols));
	if (!symbols)
		return -ENOMEM;

	for (int i = 0; gelf_getsym(data, i, &sym); i++)
		nr += elf_symbol__read(&symbols[nr], elf, &sym, shdr.sh_link,
				       ehdr.e_machine == EM_ARM);

	qsort(symbols, nr, sizeof(*symbols), elf_symbol__cmp);
	for (size_t i = 0; i < nr && !err; i++)
		err = ksymtab__add(tab, symbols[i].name, "", symbols[i].start, symbols[i].is_text);
	ksymtab__finish(tab);
	free(symbols);
	return err;
}

int ksymtab__read_vmlinux(struct ksymtab *tab, const char *path)
{
	int err, fd = open(path, O_RDONLY | O_CLOEXEC);
	Elf *elf;

	if (fd < 0)
		return -errno;

	symbol__elf_init();
	elf = elf_begin(fd, PERF_ELF_C_READ_MMAP, NULL);
	err = elf ? ksymtab__add_elf(tab, elf) : -ENOEXEC;
	elf_end(elf);
	close(fd);
	return err;
}
