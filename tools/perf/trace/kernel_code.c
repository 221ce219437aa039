// SPDX-License-Identifier: GPL-2.0
/* Loads the kernel's functions into maps that name them as the kernel does. */
#include "trace/kernel_code.h"

#include <elf.h>
#include <errno.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <symbol/kallsyms.h>
#include "util/dso.h"
#include "util/map.h"
#include "util/maps.h"
#include "util/symbol.h"
#include "util/symsrc.h"

/* kallsyms has no sizes. As in symbols__fixup_end(), a last function gets a page or so. */
#define LAST_FUNCTION_SIZE	4096

static bool is_text(const struct symbol *sym)
{
	return symbol__type(sym) == STT_FUNC;
}

/* "\t[module]" or "\t[bpf]", as kallsyms has it. "" in the image. */
static char *owner_of(struct symbol *sym)
{
	return strchrnul(sym->name, '\t');
}

static bool ends_text(const char *name)
{
	return name[0] == '_' && (!strcmp(name, "_etext") || !strcmp(name, "_einittext"));
}

static bool starts_text(const char *name)
{
	return name[0] == '_' && (!strcmp(name, "_stext") || !strcmp(name, "_sinittext"));
}

static u8 symbol_type(const char *name, bool in_text)
{
	return in_text && !ends_text(name) ? STT_FUNC : STT_OBJECT;
}

/* Aliases stay in the order that they are added in. @last, at first NULL, follows the highest. */
static int dso__add_symbol(struct dso *dso, struct symbol **last, const char *name, u64 start,
			   bool text)
{
	struct symbol *sym = symbol__new(start, /*len=*/0, STB_GLOBAL, symbol_type(name, text),
					 name);

	if (!sym)
		return -ENOMEM;

	if (*last && start >= (*last)->start) {
		/* The image comes in order, so spare the search. */
		rb_link_node(&sym->rb_node, &(*last)->rb_node, &(*last)->rb_node.rb_right);
		rb_insert_color_cached(&sym->rb_node, dso__symbols(dso), /*leftmost=*/false);
		*last = sym;
	} else {
		__symbols__insert(dso__symbols(dso), sym);
		*last = *last ?: sym;
	}
	return 0;
}

static u64 room_between(struct symbol *sym, struct symbol *next)
{
	u64 guess = 2 * LAST_FUNCTION_SIZE - sym->start % LAST_FUNCTION_SIZE;
	const char *owner = owner_of(sym);
	u64 gap;

	if (!next)
		return guess;

	gap = next->start - sym->start;
	/* Another module, or this module's data, lies in a mapping of its own. */
	if (*owner && (!is_text(next) || strcmp(owner, owner_of(next))))
		return min(gap, guess);
	return gap > UINT_MAX ? guess : gap;
}

/* Gives a size to each function and its aliases, and sets the range that they span. */
static void dso__size_functions(struct dso *dso, u64 *start, u64 *end)
{
	struct symbol *alias = dso__first_symbol(dso), *next;
	/* Types cannot be trusted past the text: linker markers in data can be 'T' too. */
	bool past_text = false, text = false;

	*start = 0;
	*end = 0;
	for (struct symbol *sym = alias; sym; sym = next) {
		next = dso__next_symbol(sym);
		past_text = ends_text(sym->name) || (past_text && !starts_text(sym->name));
		text |= is_text(sym);
		if (next && next->start == sym->start)
			continue;

		if (text && !past_text) {
			sym->end = sym->start + room_between(sym, next);
			for (; alias != sym; alias = dso__next_symbol(alias))
				alias->end = sym->end;
			*start = *start ?: sym->start;
			*end = sym->end;
		}
		alias = next;
		text = false;
	}
}

/* A map that puts the symbols of @dso at the addresses that they have. */
static struct map *map_in_place(struct dso *dso, u64 start, u64 end)
{
	struct map *map = map__new2(start, dso);

	if (map) {
		map__set_end(map, end);
		map__set_pgoff(map, start);
		dso__set_loaded(dso);
	}
	return map;
}

int kernel_code__add_module(struct kernel_code *code, struct map *map)
{
	code->modules = code->modules ?: maps__new(/*machine=*/NULL);
	if (!map || !code->modules)
		return -ENOMEM;
	/* An address near the top of a damaged file leaves no room. */
	if (map__end(map) <= map__start(map))
		return 0;
	return maps__fixup_overlap_and_insert(code->modules, map);
}

static int kernel_code__map_image(struct kernel_code *code, struct dso *dso)
{
	u64 start, end;

	dso__size_functions(dso, &start, &end);
	if (!start)
		return 0;
	code->image = map_in_place(dso, start, end);
	return code->image ? 0 : -ENOMEM;
}

/* Moves each run of functions that have one owner from @all to a dso of its own. */
static int kernel_code__map_modules(struct kernel_code *code, struct dso *all)
{
	struct map *map = NULL;
	u64 start, end;
	int err = 0;

	dso__size_functions(all, &start, &end);
	for (struct symbol *sym = dso__first_symbol(all), *next; sym; sym = next) {
		char *owner = owner_of(sym);

		next = dso__next_symbol(sym);
		if (!is_text(sym))
			continue;

		if (!map || strcmp(owner + 1, dso__name(map__dso(map)))) {
			struct dso *dso = dso__new(owner + 1);

			map__put(map);
			map = dso ? map_in_place(dso, sym->start, sym->end) : NULL;
			dso__put(dso);
			err = kernel_code__add_module(code, map);
			if (err)
				break;
		}

		*owner = '\0';
		sym->namelen = owner - sym->name;
		rb_erase_cached(&sym->rb_node, dso__symbols(all));
		__symbols__insert(dso__symbols(map__dso(map)), sym);
		map__set_end(map, max(map__end(map), sym->end));
	}
	map__put(map);
	return err;
}

struct kallsyms_dsos {
	struct dso	*image, *modules;
	bool		with_image;
	struct symbol	*last_in_image, *last_in_modules;
};

static int add_kallsyms_line(void *arg, const char *name, char type, u64 start)
{
	const char *owner = strchr(name, '\t');
	struct kallsyms_dsos *dsos = arg;

	if (!start || (!owner && !dsos->with_image) ||
	    is_ignored_kernel_symbol(name) || is_livepatch_symbol(name))
		return 0;

	return dso__add_symbol(owner ? dsos->modules : dsos->image,
			       owner ? &dsos->last_in_modules : &dsos->last_in_image, name, start,
			       kallsyms__is_function(type));
}

int kernel_code__read_kallsyms(struct kernel_code *code, const char *path, bool with_image)
{
	struct kallsyms_dsos dsos = { dso__new(path), dso__new(path), .with_image = with_image };
	int err = -ENOMEM;

	if (dsos.image && dsos.modules)
		err = kallsyms__parse(path, &dsos, add_kallsyms_line);
	if (err == -1)
		err = -errno;

	err = err ?: kernel_code__map_image(code, dsos.image) ?:
		     kernel_code__map_modules(code, dsos.modules);
	dso__put(dsos.image);
	dso__put(dsos.modules);
	return err;
}

#ifdef HAVE_LIBELF_SUPPORT
static bool is_section_marker(const char *name)
{
	size_t len = strlen(name);

	return len >= 8 && strstarts(name, "__") &&
	       (strstarts(name, "__start_") || strstarts(name, "__stop_") ||
		strstarts(name, "__end_") || !strcmp(name + len - 6, "_start") ||
		!strcmp(name + len - 4, "_end"));
}

/* The order of aliases in kallsyms: strong, no marker, few leading underscores. */
static bool comes_before(struct rb_node *node, const struct rb_node *other)
{
	const struct symbol *a = rb_entry(node, struct symbol, rb_node);
	const struct symbol *b = rb_entry(other, struct symbol, rb_node);

	if (a->start != b->start)
		return a->start < b->start;
	return ((symbol__binding(a) == STB_WEAK) - (symbol__binding(b) == STB_WEAK) ?:
		is_section_marker(a->name) - is_section_marker(b->name) ?:
		(int)strspn(a->name, "_") - (int)strspn(b->name, "_") ?:
		strcmp(a->name, b->name)) < 0;
}

static int dso__add_elf_symbols(struct dso *dso, const struct symsrc *ss)
{
	Elf_Data *data = elf_getdata(ss->symtab, NULL);
	GElf_Sym entry;

	for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
		const char *name = elf_strptr(ss->elf, ss->symshdr.sh_link, entry.st_name);
		struct symbol *sym;
		GElf_Shdr section;

		if (!name || !*name || is_ignored_kernel_symbol(name) ||
		    entry.st_shndx == SHN_UNDEF || entry.st_shndx >= SHN_LORESERVE ||
		    !gelf_getshdr(elf_getscn(ss->elf, entry.st_shndx), &section) ||
		    !(section.sh_flags & SHF_ALLOC))
			continue;

		/* The lowest bit marks Thumb code. */
		if (ss->ehdr.e_machine == EM_ARM && GELF_ST_TYPE(entry.st_info) == STT_FUNC)
			entry.st_value &= ~1ULL;
		sym = symbol__new(entry.st_value, /*len=*/0, GELF_ST_BIND(entry.st_info),
				  symbol_type(name, section.sh_flags & SHF_EXECINSTR), name);
		if (!sym)
			return -ENOMEM;
		rb_add_cached(&sym->rb_node, dso__symbols(dso), comes_before);
	}
	return 0;
}

int kernel_code__read_vmlinux(struct kernel_code *code, const char *path)
{
	struct dso *image = dso__new(path);
	struct symsrc ss = {};
	int err;

	if (!image)
		return -ENOMEM;

	symbol__elf_init();
	if (symsrc__init(&ss, image, path, DSO_BINARY_TYPE__VMLINUX)) {
		err = *dso__load_errno(image) > 0 ? -*dso__load_errno(image) : -ENOEXEC;
	} else {
		err = dso__add_elf_symbols(image, &ss) ?: kernel_code__map_image(code, image);
		symsrc__destroy(&ss);
	}
	dso__put(image);
	return err;
}
#else
int kernel_code__read_vmlinux(struct kernel_code *code __maybe_unused,
			      const char *path __maybe_unused)
{
	return -EOPNOTSUPP;
}
#endif

void kernel_code__exit(struct kernel_code *code)
{
	map__zput(code->image);
	maps__zput(code->modules);
}

/* Of several names for one address, the kernel prints the first. */
static struct symbol *first_text_alias(struct symbol *sym)
{
	struct symbol *found = NULL;

	for (struct rb_node *node = &sym->rb_node; node; node = rb_prev(node)) {
		struct symbol *alias = rb_entry(node, struct symbol, rb_node);

		if (alias->start != sym->start)
			break;
		if (is_text(alias))
			found = alias;
	}
	return found;
}

bool kernel_code__in_image(const struct kernel_code *code, u64 addr)
{
	return code->image && addr >= map__start(code->image) && addr < map__end(code->image);
}

const char *kernel_code__find(struct kernel_code *code, u64 addr, u64 *start)
{
	struct map *map = kernel_code__in_image(code, addr) ? map__get(code->image) :
			  code->modules ? maps__find(code->modules, addr) : NULL;
	struct symbol *sym = map ? map__find_symbol(map, map__map_ip(map, addr)) : NULL;

	sym = sym && symbol__size(sym) ? first_text_alias(sym) : NULL;
	if (sym)
		*start = map__unmap_ip(map, sym->start);
	map__put(map);
	return sym ? sym->name : NULL;
}

u64 kernel_code__address_of(struct kernel_code *code, const char *name)
{
	struct symbol *sym = code->image ? dso__first_symbol(map__dso(code->image)) : NULL;

	while (sym && strcmp(sym->name, name))
		sym = dso__next_symbol(sym);
	return sym ? map__unmap_ip(code->image, sym->start) : 0;
}
