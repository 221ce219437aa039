// SPDX-License-Identifier: GPL-2.0
/* Finds out why counts are missing from a profile, or are mixed up in it. */
#include "profile.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "binary.h"
#include "bisect.h"
#include "dwarf/dwarf.h"
#include "symbol.h"
#include "util.h"

enum cause {
	CAUSE_NONE,
	CAUSE_PLT,
	CAUSE_NO_DWARF,
	CAUSE_ASSEMBLY,
	CAUSE_RUST,
	CAUSE_CLANG,
	CAUSE_GCC_INLINED,
	CAUSE_OTHER,
	NR_CAUSES
};

static const char * const explanations[NR_CAUSES] = {
	[CAUSE_PLT] = "is the linker's code for calls to other binaries, and needs no profile",
	[CAUSE_NO_DWARF] = "has no line tables. Build it with -g, unless it is assembly",
	[CAUSE_ASSEMBLY] = "is assembly, and needs no profile",
	[CAUSE_RUST] =
		"has line tables but no function declarations. Build with -C debuginfo=limited, not line-tables-only",
	[CAUSE_CLANG] =
		"has line tables but no function declarations. Build with -g, or add -fdebug-info-for-profiling",
	[CAUSE_GCC_INLINED] =
		"has an inlined lambda or the like without a declaration. Build with -g, not -g1",
	[CAUSE_OTHER] = "has no function declaration in the DWARF",
};

static const char *section_name(const struct autofdo_binary *binary, u64 addr)
{
	Elf *elf = binary->file.elf;
	Elf_Scn *scn = NULL;
	GElf_Shdr shdr;

	while ((scn = elf_nextscn(elf, scn))) {
		if (gelf_getshdr(scn, &shdr) && (shdr.sh_flags & SHF_EXECINSTR) &&
		    addr - shdr.sh_addr < shdr.sh_size)
			return elf_strptr(elf, binary->file.ehdr.e_shstrndx, shdr.sh_name) ?: "";
	}
	return "";
}

static enum cause find_cause(const struct autofdo_binary *binary, u64 addr)
{
	struct dwarf_index *index = binary->index;
	struct dwarf_scope *scope = NULL;
	enum autofdo_format format;
	const char *producer;
	unsigned int line;

	if (!dwarf_index__find_scope(index, addr, &scope) &&
	    dwarf_index__decl_line(index, scope, &line))
		return CAUSE_NONE;
	if (dwarf_index__is_assembly(index, addr))
		return CAUSE_ASSEMBLY;

	producer = dwarf_index__producer(index, addr);
	if (!producer)
		return strstr(section_name(binary, addr), "plt") ? CAUSE_PLT : CAUSE_NO_DWARF;

	format = autofdo_producer__format(producer);
	if (format == AUTOFDO_FORMAT_LLVM)
		return strstr(producer, "rustc") ? CAUSE_RUST : CAUSE_CLANG;
	return format && scope && scope->caller ? CAUSE_GCC_INLINED : CAUSE_OTHER;
}

static void describe(const struct autofdo_binary *binary, u64 addr, char *text, size_t size)
{
	const struct autofdo_symbol *symbols = binary->symbols;
	size_t nr = bisect(i, binary->nr_symbols, symbols[i].addr <= addr);
	const struct autofdo_symbol *symbol = nr ? &symbols[nr - 1] : NULL;
	char *demangled;

	if (!symbol || addr - symbol->addr >= symbol->size) {
		scnprintf(text, size, "%#" PRIx64 " in %s", addr, section_name(binary, addr));
		return;
	}
	demangled = dso__demangle_sym(binary->dso, 0, symbol->name);
	scnprintf(text, size, "%s", demangled ?: symbol->name);
	free(demangled);
}

void autofdo_loss__find(struct autofdo_loss *loss, const struct autofdo_binary *binary,
			const struct autofdo_tally *tally, bool with_branches)
{
	const struct autofdo_pair *hottest[NR_CAUSES] = {};
	enum cause chief = CAUSE_NONE;
	u64 counts[NR_CAUSES] = {};

	*loss = (struct autofdo_loss){};
	for (u32 i = 0; i < tally->ranges.nr; i++) {
		const struct autofdo_pair *range = &tally->ranges.entries[i];
		enum cause cause = find_cause(binary, binary->code_start + range->from);

		/* Every call through the PLT is a range, of one instruction. */
		if (cause == CAUSE_NONE || (cause == CAUSE_PLT && with_branches))
			continue;

		loss->count += range->count;
		counts[cause] += range->count;
		if (counts[cause] > counts[chief])
			chief = cause;
		if (!hottest[cause] || range->count > hottest[cause]->count)
			hottest[cause] = range;
	}
	if (!loss->count)
		return;

	loss->explanation = explanations[chief];
	describe(binary, binary->code_start + hottest[chief]->from, loss->example,
		 sizeof(loss->example));
}

static int name_cmp(const void *va, const void *vb)
{
	const struct autofdo_declaration *a = va, *b = vb;

	return strcmp(a->body->name, b->body->name) ?:
	       (a->binary > b->binary) - (a->binary < b->binary) ?:
	       (a->body->rank > b->body->rank) - (a->body->rank < b->body->rank);
}

static const char *file_of(const struct autofdo_declaration *decl)
{
	return perf_basename(dwarf_index__decl_file(decl->binary->index, decl->body->scope) ?: "");
}

static bool is_other_function(struct autofdo_declaration *a, struct autofdo_declaration *b)
{
	dwarf_index__decl_line(a->binary->index, a->body->scope, &a->line);
	dwarf_index__decl_line(b->binary->index, b->body->scope, &b->line);
	/* Clones are common, and files are slow to look up. */
	if (a->line == b->line && a->body->scope->die.cu == b->body->scope->die.cu)
		return false;

	a->file = file_of(a);
	b->file = file_of(b);
	return a->line != b->line || strcmp(a->file, b->file);
}

int autofdo__find_namesakes(const struct autofdo_coverage *coverages, size_t nr_coverages,
			    struct autofdo_declaration example[2])
{
	struct autofdo_declaration *all;
	const char *last = "";
	struct autofdo_body *body;
	int nr_names = 0;
	size_t nr = 0;

	for (size_t i = 0; i < nr_coverages; i++)
		nr += coverages[i].nr_bodies;
	all = calloc(nr + 1, sizeof(*all));
	if (!all)
		return -ENOMEM;

	nr = 0;
	for (size_t i = 0; i < nr_coverages; i++) {
		list_for_each_entry(body, &coverages[i].bodies, node) {
			all[nr].binary = coverages[i].binary;
			all[nr++].body = body;
		}
	}
	qsort(all, nr, sizeof(*all), name_cmp);

	for (size_t i = 1; i < nr; i++) {
		const char *name = all[i].body->name;

		if (strcmp(all[i - 1].body->name, name) || !strcmp(last, name) ||
		    !is_other_function(&all[i - 1], &all[i]))
			continue;
		if (!nr_names++)
			memcpy(example, &all[i - 1], 2 * sizeof(*all));
		last = name;
	}
	free(all);
	return nr_names;
}
