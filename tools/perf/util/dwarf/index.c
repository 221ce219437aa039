// SPDX-License-Identifier: GPL-2.0
/*
 * Three levels of range maps, each made when a lookup first reaches it: the
 * binary's units, a unit's functions, and the calls inlined into a function.
 */
#include "dwarf/dwarf.h"

#include <dwarf.h>
#include <elfutils/version.h>
#include <errno.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "bisect.h"
#include "debug.h"
#include "dwarf/dwz.h"
#include "dwarf/lines.h"
#include "range-map.h"
#include "util.h"

/* DIEs nested deeper than this are ignored, which bounds the recursion. */
#define MAX_DIE_DEPTH 1024

/* DIEs can share a list of ranges, so there may be far more than the file is long. */
#define MIN_RANGES_ALLOWED 1000000
#define RANGES_PER_BYTE 4

/* Missing from <dwarf.h>. */
#define AT_GNU_DISCRIMINATOR 0x2136

struct function {
	struct dwarf_scope scope;
	/* Parents come before their children, which so win in @inlined_map. */
	struct dwarf_scope **inlined;
	size_t nr_inlined, inlined_capacity;
	struct range_map inlined_map;
	bool indexed;
};

struct function_table {
	struct function *functions;
	size_t nr, capacity;
	struct range_map map;
	bool indexed;
};

struct unit {
	/* With split DWARF, @die is the skeleton and @root is in the .dwo file. */
	Dwarf_Die die, root;
	const char *missing_dwo;
	struct dwarf_lines *lines;
	/*
	 * Nearly all functions are in the unit itself or in a namespace.
	 * Finding the rest, such as lambdas, takes a look at every DIE.
	 */
	struct function_table outer, all;
};

struct unit_slot {
	Dwarf_Off offset;
	bool has_ranges;
	struct unit *unit;
};

struct dwarf_index {
	Dwarf *dwarf;
	/* Add this to an address to get the one that the DWARF uses. */
	u64 bias;
	struct dwarf_line_sections sections;
	struct unit_slot *slots;
	size_t nr_slots, slots_capacity;
	/* Holds negated slot numbers: of several copies of a function, the first is linked. */
	struct range_map unit_map;
	u64 ranges_left;
};

static Dwarf_Word attr_number(Dwarf_Die *die, unsigned int name, Dwarf_Word otherwise)
{
	Dwarf_Attribute attr;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attr), &value) ? otherwise : value;
}

static const char *attr_string(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attr;

	return dwarf_formstring(dwarf_attr(die, name, &attr));
}

/* Returns how many ranges of code @die has, or -ENOMEM. */
static int add_ranges(struct dwarf_index *index, struct range_map *map, Dwarf_Die *die, long value)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t offset = 0;
	int nr = 0;

	while (index->ranges_left &&
	       (offset = dwarf_ranges(die, offset, &base, &start, &end)) > 0) {
		if (!--index->ranges_left)
			pr_warning_once("Ignoring DWARF with too many address ranges for its size\n");
		if (start < index->sections.code_start || start >= end)
			continue;
		if (range_map__add(map, start, end, value))
			return -ENOMEM;
		nr++;
	}
	return nr;
}

static struct dwarf_lines *unit__lines(struct dwarf_index *index, struct unit *unit)
{
	if (!unit->lines) {
		unit->lines = dwarf_lines__new(&index->sections,
					       attr_number(&unit->die, DW_AT_stmt_list, ~0ULL),
					       attr_string(&unit->die, DW_AT_comp_dir));
	}
	return unit->lines;
}

/*
 * A damaged DW_AT_sibling can lead into a DIE's own children. Visiting those
 * twice at every level would take exponential time.
 */
static bool is_first_visit(Dwarf_Die *die, Dwarf_Off *last)
{
	Dwarf_Off offset = dwarf_dieoffset(die);

	if (offset <= *last)
		return false;
	*last = offset;
	return true;
}

static int add_inlined(struct dwarf_index *index, struct unit *unit, struct function *function,
		       Dwarf_Die *die, struct dwarf_scope **caller)
{
	struct dwarf_scope *scope;
	size_t nr = function->nr_inlined;

	if (realloc_array_as_needed(function->inlined, function->inlined_capacity, nr, NULL))
		return -ENOMEM;
	scope = malloc(sizeof(*scope));
	if (!scope)
		return -ENOMEM;

	*scope = (struct dwarf_scope){ .caller = *caller, .die = *die };
	scope->call.file = dwarf_lines__file(unit->lines, attr_number(die, DW_AT_call_file, ~0ULL));
	scope->call.line = attr_number(die, DW_AT_call_line, 0);
	scope->call.discriminator = attr_number(die, AT_GNU_DISCRIMINATOR, 0);
	function->inlined[function->nr_inlined++] = scope;
	*caller = scope;
	return min(add_ranges(index, &function->inlined_map, die, nr), 0);
}

static int collect_inlined(struct dwarf_index *index, struct unit *unit, struct function *function,
			   Dwarf_Die *parent, struct dwarf_scope *caller, int depth,
			   Dwarf_Off *last)
{
	Dwarf_Die die;
	int err = 0;

	if (depth > MAX_DIE_DEPTH || dwarf_child(parent, &die))
		return 0;

	do {
		struct dwarf_scope *scope = caller;

		if (!is_first_visit(&die, last))
			break;

		switch (dwarf_tag(&die)) {
		case DW_TAG_inlined_subroutine:
			err = add_inlined(index, unit, function, &die, &scope) ?:
			      collect_inlined(index, unit, function, &die, scope, depth + 1, last);
			break;
		case DW_TAG_lexical_block:
		case DW_TAG_try_block:
		case DW_TAG_catch_block:
		case DW_TAG_with_stmt:
			err = collect_inlined(index, unit, function, &die, scope, depth + 1, last);
			break;
		default:
			break;
		}
	} while (!err && !dwarf_siblingof(&die, &die));
	return err;
}

static void function__exit(struct function *function)
{
	while (function->nr_inlined)
		free(function->inlined[--function->nr_inlined]);
	zfree(&function->inlined);
	function->inlined_capacity = 0;
	range_map__exit(&function->inlined_map);
}

static int function__index(struct dwarf_index *index, struct unit *unit, struct function *function)
{
	struct dwarf_scope *scope = &function->scope;
	Dwarf_Off last = 0;

	if (function->indexed)
		return 0;

	if (!unit__lines(index, unit) ||
	    collect_inlined(index, unit, function, &scope->die, scope, 0, &last) ||
	    range_map__finish(&function->inlined_map)) {
		function__exit(function);
		return -ENOMEM;
	}
	function->indexed = true;
	return 0;
}

static int add_function(struct dwarf_index *index, struct function_table *table, Dwarf_Die *die)
{
	int nr_ranges;

	if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
		return 0;

	nr_ranges = add_ranges(index, &table->map, die, table->nr);
	if (nr_ranges <= 0)
		return nr_ranges;
	if (realloc_array_as_needed(table->functions, table->capacity, table->nr, NULL))
		return -ENOMEM;

	table->functions[table->nr++] = (struct function){ .scope.die = *die };
	return 0;
}

static int collect_functions(struct dwarf_index *index, struct function_table *table,
			     Dwarf_Die *parent, bool everywhere, int depth, Dwarf_Off *last)
{
	Dwarf_Die die;
	int err = 0;

	if (depth > MAX_DIE_DEPTH || dwarf_child(parent, &die))
		return 0;

	do {
		int tag = dwarf_tag(&die);

		if (!is_first_visit(&die, last))
			break;
		if (tag == DW_TAG_subprogram)
			err = add_function(index, table, &die);
		if (!err && (everywhere || tag == DW_TAG_namespace || tag == DW_TAG_module))
			err = collect_functions(index, table, &die, everywhere, depth + 1, last);
	} while (!err && !dwarf_siblingof(&die, &die));
	return err;
}

static void function_table__exit(struct function_table *table)
{
	for (size_t i = 0; i < table->nr; i++)
		function__exit(&table->functions[i]);
	free(table->functions);
	range_map__exit(&table->map);
	*table = (struct function_table){};
}

static int unit__find_function(struct dwarf_index *index, struct unit *unit, bool everywhere,
			       u64 addr, struct function **function)
{
	struct function_table *table = everywhere ? &unit->all : &unit->outer;
	const struct range_map_entry *range;
	Dwarf_Off last = 0;

	if (!table->indexed) {
		if (collect_functions(index, table, &unit->root, everywhere, 0, &last) ||
		    range_map__finish(&table->map)) {
			function_table__exit(table);
			return -ENOMEM;
		}
		table->indexed = true;
	}

	range = range_map__find(&table->map, addr);
	if (!range)
		return -ENOENT;
	*function = &table->functions[range->value];
	return 0;
}

static void unit__find_dwo(struct unit *unit)
{
#if _ELFUTILS_PREREQ(0, 171)
	Dwarf_Die split;
	u8 type;

	if (!dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) &&
	    type == DW_UT_skeleton) {
		if (split.addr)
			unit->root = split;
		else
			unit->missing_dwo = attr_string(&unit->die, DW_AT_dwo_name) ?:
					    attr_string(&unit->die, DW_AT_GNU_dwo_name);
	}
#endif
}

static int open_unit(struct dwarf_index *index, const struct range_map_entry *range,
		     struct unit **unit)
{
	struct unit_slot *slot;
	Dwarf_Die die;

	if (!range)
		return -ENOENT;

	slot = &index->slots[-range->value];
	if (!slot->unit) {
		if (!dwarf_offdie(index->dwarf, slot->offset, &die))
			return -ENOENT;
		slot->unit = zalloc(sizeof(*slot->unit));
		if (!slot->unit)
			return -ENOMEM;
		slot->unit->die = die;
		slot->unit->root = die;
		unit__find_dwo(slot->unit);
	}
	*unit = slot->unit;
	return 0;
}

static int find_unit(struct dwarf_index *index, u64 addr, struct unit **unit)
{
	return open_unit(index, range_map__find(&index->unit_map, addr + index->bias), unit);
}

/* .debug_aranges saves opening the units that it lists. It may list any, or none. */
static int add_aranges(struct dwarf_index *index)
{
	Dwarf_Aranges *aranges;
	size_t nr;

	if (!index->nr_slots || dwarf_getaranges(index->dwarf, &aranges, &nr))
		return 0;

	for (size_t i = 0; i < nr; i++) {
		struct unit_slot *slot = index->slots;
		Dwarf_Addr start;
		Dwarf_Word size;
		Dwarf_Off offset;

		if (dwarf_getarangeinfo(dwarf_onearange(aranges, i), &start, &size, &offset) ||
		    start < index->sections.code_start)
			continue;

		slot += bisect(j, index->nr_slots - 1, slot[j].offset < offset);
		if (slot->offset != offset)
			continue;
		slot->has_ranges = true;
		if (range_map__add(&index->unit_map, start, start + size, index->slots - slot))
			return -ENOMEM;
	}
	return 0;
}

static int index_units(struct dwarf_index *index)
{
	Dwarf_Off offset = 0, next;
	size_t header_size;

	while (!dwarf_nextcu(index->dwarf, offset, &next, &header_size, NULL, NULL, NULL)) {
		size_t nr = index->nr_slots;

		if (realloc_array_as_needed(index->slots, index->slots_capacity, nr, NULL))
			return -ENOMEM;
		index->slots[index->nr_slots++] = (struct unit_slot){
			.offset = offset + header_size,
		};
		offset = next;
	}

	if (add_aranges(index))
		return -ENOMEM;

	for (size_t i = 0; i < index->nr_slots; i++) {
		Dwarf_Die die;

		if (!index->slots[i].has_ranges &&
		    dwarf_offdie(index->dwarf, index->slots[i].offset, &die) &&
		    add_ranges(index, &index->unit_map, &die, -(long)i) < 0)
			return -ENOMEM;
	}
	return range_map__finish(&index->unit_map);
}

static struct dwarf_section *line_section(struct dwarf_line_sections *sections, const char *name)
{
	name += strstarts(name, ".z") ? 2 : 1;

	if (!strcmp(name, "debug_line"))
		return &sections->line;
	if (!strcmp(name, "debug_line_str"))
		return &sections->line_str;
	if (!strcmp(name, "debug_str"))
		return &sections->str;
	return NULL;
}

/* libdwfl has by now decompressed the sections, and relocated them if need be. */
static void read_sections(struct dwarf_index *index)
{
	struct dwarf_line_sections *sections = &index->sections;
	Elf *elf = dwarf_getelf(index->dwarf);
	u64 code_start = ~0ULL;
	Elf_Scn *scn = NULL;
	GElf_Ehdr ehdr;
	size_t names, file_size;

	if (!gelf_getehdr(elf, &ehdr) || elf_getshdrstrndx(elf, &names))
		return;
	sections->big_endian = ehdr.e_ident[EI_DATA] == ELFDATA2MSB;
	/* Go by how far the file has been read: the sizes that it claims may be damaged. */
	file_size = ehdr.e_shoff;

	while ((scn = elf_nextscn(elf, scn))) {
		struct dwarf_section *section;
		const char *name;
		Elf_Data *data;
		GElf_Shdr shdr;

		name = gelf_getshdr(scn, &shdr) ? elf_strptr(elf, names, shdr.sh_name) : NULL;
		if (!name || !*name)
			continue;

		if (shdr.sh_flags & SHF_EXECINSTR)
			code_start = min_t(u64, code_start, shdr.sh_addr);

		section = line_section(sections, name);
		data = section ? elf_getdata(scn, NULL) : NULL;
		if (data && data->d_buf) {
			*section = (struct dwarf_section){ data->d_buf, data->d_size };
			file_size = max_t(size_t, file_size, shdr.sh_offset);
		}
	}
	index->ranges_left = MIN_RANGES_ALLOWED + RANGES_PER_BYTE * (u64)file_size;
	sections->code_start = code_start == ~0ULL ? 0 : code_start;
}

/* libdw 0.188 hands out a last string that runs off the end of its section. */
static bool is_terminated(const struct dwarf_section *strings)
{
	return !strings->size || !strings->data[strings->size - 1];
}

struct dwarf_index *dwarf_index__new(Dwfl_Module *mod)
{
	Dwarf_Addr elf_bias, dwarf_bias;
	Dwarf *dwarf = dwfl_module_getdwarf(mod, &dwarf_bias);
	struct dwarf_index *index;

	if (!dwarf || !dwfl_module_getelf(mod, &elf_bias)) {
		errno = ENODATA;
		return NULL;
	}

	index = zalloc(sizeof(*index));
	if (!index)
		return NULL;

	index->dwarf = dwarf;
	/* They differ if the binary was prelinked after its debug file was made. */
	index->bias = elf_bias - dwarf_bias;
	read_sections(index);
	if (!is_terminated(&index->sections.str) || !is_terminated(&index->sections.line_str)) {
		free(index);
		errno = EBADMSG;
		return NULL;
	}
	if (index_units(index)) {
		dwarf_index__delete(index);
		errno = ENOMEM;
		return NULL;
	}
	return index;
}

void dwarf_index__delete(struct dwarf_index *index)
{
	if (!index)
		return;

	for (size_t i = 0; i < index->nr_slots; i++) {
		struct unit *unit = index->slots[i].unit;

		if (!unit)
			continue;
		function_table__exit(&unit->outer);
		function_table__exit(&unit->all);
		dwarf_lines__delete(unit->lines);
		free(unit);
	}
	free(index->slots);
	range_map__exit(&index->unit_map);
	free(index);
}

const char *dwarf_index__missing_dwz(struct dwarf_index *index)
{
	struct dwz_link link;

	if (!dwz_link__read(&link, dwarf_getelf(index->dwarf)) ||
	    dwz_link__names(&link, dwarf_getelf(dwarf_getalt(index->dwarf))))
		return NULL;
	return link.path;
}

int dwarf_index__find_line(struct dwarf_index *index, u64 addr, struct source_pos *pos)
{
	struct unit *unit;
	u64 end;
	int err = find_unit(index, addr, &unit);

	if (err)
		return err;
	if (!unit__lines(index, unit))
		return -ENOMEM;
	return dwarf_lines__find(unit->lines, addr + index->bias, pos, &end) ? 0 : -ENOENT;
}

bool dwarf_index__find_view(struct dwarf_index *index, u64 addr, u64 view, struct source_pos *pos)
{
	struct unit *unit;

	return !find_unit(index, addr, &unit) && unit__lines(index, unit) &&
	       dwarf_lines__find_view(unit->lines, addr + index->bias, view, pos);
}

int dwarf_index__find_scope(struct dwarf_index *index, u64 addr, struct dwarf_scope **scope)
{
	const struct range_map_entry *range;
	struct function *function;
	struct unit *unit;
	int err = find_unit(index, addr, &unit);

	if (err)
		return err;

	addr += index->bias;
	err = unit__find_function(index, unit, /*everywhere=*/false, addr, &function);
	if (err == -ENOENT)
		err = unit__find_function(index, unit, /*everywhere=*/true, addr, &function);
	if (!err)
		err = function__index(index, unit, function);
	if (err)
		return err;

	range = range_map__find(&function->inlined_map, addr);
	*scope = range ? function->inlined[range->value] : &function->scope;
	return 0;
}

int dwarf_index__walk_lines(struct dwarf_index *index, u64 start, u64 end,
			    dwarf_index_line_cb cb, void *arg)
{
	u64 addr = start + index->bias, next;

	for (end += index->bias; addr < end; addr = next) {
		const struct range_map_entry *range = range_map__find_from(&index->unit_map, addr);
		struct source_pos pos;
		struct unit *unit;
		bool found;
		int err;

		if (!range)
			break;
		next = range->start;
		if (addr < next)
			continue;

		next = range->end;
		err = open_unit(index, range, &unit);
		if (err == -ENOENT)
			continue;
		if (err || !unit__lines(index, unit))
			return -ENOMEM;

		found = dwarf_lines__find(unit->lines, addr, &pos, &next);
		next = min_t(u64, next, range->end);
		next = min(next, end);
		err = found ? cb(addr - index->bias, next - index->bias, &pos, arg) : 0;
		if (err)
			return err;
	}
	return 0;
}

const char *dwarf_index__missing_dwo(struct dwarf_index *index, u64 addr)
{
	struct unit *unit;

	return find_unit(index, addr, &unit) ? NULL : unit->missing_dwo;
}

const char *dwarf_index__producer(struct dwarf_index *index, u64 addr)
{
	struct unit *unit;

	return find_unit(index, addr, &unit) ? NULL : attr_string(&unit->root, DW_AT_producer);
}

bool dwarf_index__is_assembly(struct dwarf_index *index, u64 addr)
{
	struct unit *unit;

	return !find_unit(index, addr, &unit) &&
	       attr_number(&unit->root, DW_AT_language, 0) == DW_LANG_Mips_Assembler;
}
