// SPDX-License-Identifier: GPL-2.0
#include "binary.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/unaligned.h>

#include "debug.h"
#include "dso.h"
#include "dwarf/dwarf.h"
#include "dwarf/zstd.h"
#include "intel-pt-decoder/intel-pt-insn-decoder.h"
#include "symbol.h"

static int open_elf(struct autofdo_binary *binary)
{
	struct stat st;

	binary->path = realpath(binary->name, NULL);
	if (!binary->path || stat(binary->path, &st)) {
		pr_err("Cannot open '%s': %m\n", binary->name);
		return -ENOENT;
	}
	if (!S_ISREG(st.st_mode)) {
		pr_err("'%s' is not a regular file.\n", binary->name);
		return -EINVAL;
	}

	symbol__elf_init();
	binary->dso = dso__new(binary->path);
	if (!binary->dso)
		return -ENOMEM;
	if (symsrc__init(&binary->file, binary->dso, binary->path, DSO_BINARY_TYPE__NOT_FOUND)) {
		pr_err("Cannot read '%s': %s\n", binary->name,
		       access(binary->path, R_OK) ? strerror(errno) : "not a valid ELF file");
		return -EINVAL;
	}
	if (binary->file.ehdr.e_type != ET_EXEC && binary->file.ehdr.e_type != ET_DYN) {
		pr_err("'%s' is not a program, a shared library or vmlinux. Kernel modules and object files are not supported.\n",
		       binary->name);
		return -EINVAL;
	}

	/* The way that 'perf record' reads it. It is all right to have none. */
	filename__read_build_id(binary->path, &binary->build_id);
	return 0;
}

static int read_segments(struct autofdo_binary *binary)
{
	size_t nr;

	if (elf_getphdrnum(binary->file.elf, &nr))
		nr = 0;
	binary->segments = calloc(nr + 1, sizeof(*binary->segments));
	if (!binary->segments)
		return -ENOMEM;

	binary->code_start = ~0ULL;
	for (size_t i = 0; i < nr; i++) {
		GElf_Phdr phdr;

		if (!gelf_getphdr(binary->file.elf, i, &phdr) || phdr.p_type != PT_LOAD ||
		    !(phdr.p_flags & PF_X) || phdr.p_vaddr + phdr.p_memsz <= phdr.p_vaddr)
			continue;

		binary->segments[binary->nr_segments++] = phdr;
		binary->code_start = min_t(u64, binary->code_start, phdr.p_vaddr);
		binary->code_end = max_t(u64, binary->code_end, phdr.p_vaddr + phdr.p_memsz);
	}

	if (!binary->nr_segments) {
		pr_err("'%s' has no code.\n", binary->name);
		return -EINVAL;
	}
	if (binary->code_end - binary->code_start >= UINT32_MAX) {
		pr_err("The code of '%s' spans 4 GiB or more, which is not supported.\n",
		       binary->name);
		return -EFBIG;
	}
	return 0;
}

/* Backwards by name: of a constructor's aliases C1 and C2, C2 has the body. */
static int symbol_cmp(const void *va, const void *vb)
{
	const struct autofdo_symbol *a = va, *b = vb;

	if (a->addr != b->addr)
		return a->addr < b->addr ? -1 : 1;
	return strcmp(b->name, a->name);
}

static int read_symbols(struct autofdo_binary *binary)
{
	const struct symsrc *ss = !binary->file.symtab && binary->debug_file.symtab ?
				  &binary->debug_file : &binary->file;
	Elf_Data *data = elf_getdata(ss->symtab ?: ss->dynsym, NULL);
	size_t names = ss->symtab ? ss->symshdr.sh_link : ss->dynshdr.sh_link, kept = 0;
	GElf_Sym sym;

	binary->symbols = calloc(data ? data->d_size / sizeof(Elf32_Sym) + 1 : 1,
				 sizeof(*binary->symbols));
	if (!binary->symbols)
		return -ENOMEM;

	binary->is_kernel = (s64)binary->code_start < 0 ||
			    strstarts(strrchr(binary->path, '/'), "/vmlinux");
	for (int i = 1; gelf_getsym(data, i, &sym); i++) {
		const char *name = elf_strptr(ss->elf, names, sym.st_name);
		/* Bit 0 marks Thumb code. */
		u64 addr = ss->ehdr.e_machine == EM_ARM ? sym.st_value & ~1ULL : sym.st_value;

		if (!name || sym.st_shndx == SHN_UNDEF)
			continue;
		if (GELF_ST_TYPE(sym.st_info) == STT_FUNC)
			binary->symbols[kept++] =
				(struct autofdo_symbol){ addr, sym.st_size, name };
		binary->fs_discriminators |= !strcmp(name, "__llvm_fs_discriminator__");
		binary->is_kernel |= !strcmp(name, "linux_banner");
		if (!strcmp(name, "_text"))
			binary->text = addr;
		if (!strcmp(name, "_stext"))
			binary->stext = addr;
	}
	binary->nr_symbols = kept;
	qsort(binary->symbols, kept, sizeof(*binary->symbols), symbol_cmp);
	return 0;
}

/* Returns how many bytes it has read of the instruction at @addr. */
ssize_t autofdo_binary__read(const struct autofdo_binary *binary, u64 addr, u8 *code, size_t size)
{
	GElf_Phdr phdr;

	for (int i = 0; gelf_getphdr(binary->file.elf, i, &phdr); i++) {
		u64 skip = addr - phdr.p_vaddr;

		if (phdr.p_type == PT_LOAD && skip < phdr.p_filesz && (s64)phdr.p_offset >= 0)
			return pread(binary->file.fd, code, size, phdr.p_offset + skip);
	}
	return 0;
}

/* BL, or BLR with or without pointer authentication. */
static bool a64_is_call(u32 insn)
{
	return (insn & 0xfc000000) == 0x94000000 || (insn & 0xfeff0000) == 0xd63f0000;
}

bool autofdo_binary__is_jump(const struct autofdo_binary *binary, u64 addr)
{
	int machine = binary->file.ehdr.e_machine;
	u8 code[INTEL_PT_INSN_BUF_SZ];
	ssize_t size = autofdo_binary__read(binary, addr, code, sizeof(code));
	struct intel_pt_insn insn;

	if (machine == EM_AARCH64)
		return size >= (ssize_t)sizeof(u32) && !a64_is_call(get_unaligned_le32(code));
	return (machine == EM_386 || machine == EM_X86_64) && size > 0 &&
	       !intel_pt_get_insn(code, size, machine == EM_X86_64, &insn) &&
	       insn.op != INTEL_PT_OP_CALL && insn.op != INTEL_PT_OP_OTHER;
}

static int open_dwarf(struct autofdo_binary *binary)
{
	Dwfl *dwfl = dso__libdw_dwfl(binary->dso);
	Dwfl_Module *mod = dwfl ? dwfl_addrmodule(dwfl, binary->code_start & INT64_MAX) : NULL;
	const char *dwz;
	Dwarf_Addr bias;

	/* dso__libdw_dwfl() has said why. */
	if (mod && dwarf_zstd__is_unread(dwfl_module_getelf(mod, &bias))) {
		pr_err("Cannot read the DWARF of '%s'.\n", binary->name);
		return -EBADMSG;
	}

	binary->index = mod ? dwarf_index__new(mod) : NULL;
	if (mod && !binary->index && errno == ENOMEM)
		return -ENOMEM;
	if (mod && !binary->index && errno == EBADMSG) {
		pr_err("The debug info of '%s' is damaged: its last string is cut.\n",
		       binary->name);
		return -EBADMSG;
	}
	if (!binary->index) {
		pr_err("'%s' has no line tables. Build it with -g, or put its separate debug file beside it.\n",
		       binary->name);
		return -ENODATA;
	}

	dwz = dwarf_index__missing_dwz(binary->index);
	if (dwz) {
		pr_err("Part of the DWARF of '%s' is in the dwz file %s, which is missing or from another build.\n",
		       binary->name, dwz);
		return -ENODATA;
	}

	/* Only for its symbols, so this may fail. */
	symsrc__init(&binary->debug_file, binary->dso,
		     dwfl_module_info(mod, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
		     DSO_BINARY_TYPE__NOT_FOUND);
	return 0;
}

static bool has_section(struct symsrc *ss, const char *name)
{
	GElf_Shdr shdr;

	return ss->elf && elf_section_by_name(ss->elf, &ss->ehdr, &shdr, name, NULL);
}

static int check_probes(struct autofdo_binary *binary)
{
	if (!has_section(&binary->file, ".pseudo_probe") &&
	    !has_section(&binary->debug_file, ".pseudo_probe"))
		return 0;

	pr_err("'%s' has pseudo probes, and needs a profile by probe, which llvm-profgen makes. For one by line, build it without -fpseudo-probe-for-profiling.\n",
	       binary->name);
	return -EINVAL;
}

int autofdo_binary__open(struct autofdo_binary *binary, const char *name)
{
	*binary = (struct autofdo_binary){ .name = name };
	return open_elf(binary) ?: read_segments(binary) ?: open_dwarf(binary) ?:
	       check_probes(binary) ?: read_symbols(binary);
}

void autofdo_binary__close(struct autofdo_binary *binary)
{
	dwarf_index__delete(binary->index);
	if (binary->file.elf)
		symsrc__destroy(&binary->file);
	if (binary->debug_file.elf)
		symsrc__destroy(&binary->debug_file);
	dso__put(binary->dso);
	free(binary->symbols);
	free(binary->segments);
	free(binary->path);
}
