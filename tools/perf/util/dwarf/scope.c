// SPDX-License-Identifier: GPL-2.0
/* What is known of a function, from its own DIE or from those that it refers to. */
#include "dwarf/dwarf.h"

#include <dwarf.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "dwarf-aux.h"

/* Older versions of <dwarf.h> lack DWARF 5. */
#define FORM_REF_SUP4 0x1c
#define AT_GNU_ENTRY_VIEW 0x2138

/* An instance refers to an origin, and that to a declaration. Damaged DIEs may loop. */
#define MAX_REFERENCES 16

/* Replaces @die with the one that its attribute @name refers to. */
static bool follow(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attr;

	if (!dwarf_attr(die, name, &attr))
		return false;

	/* They mean the same, but libdw looks only for the second in the dwz file. */
	if (attr.form == FORM_REF_SUP4)
		attr.form = DW_FORM_GNU_ref_alt;
	return dwarf_formref_die(&attr, die);
}

/* Finds the DIE from which dwarf_attr_integrate() should take the attribute @name. */
static bool find_die_with(struct dwarf_scope *scope, unsigned int name, Dwarf_Die *die)
{
	*die = scope->die;
	for (int i = 0; i < MAX_REFERENCES; i++) {
		if (dwarf_hasattr(die, name))
			return true;
		if (!follow(die, DW_AT_abstract_origin) && !follow(die, DW_AT_specification))
			break;
	}
	return false;
}

const char *dwarf_scope__name(struct dwarf_scope *scope)
{
	/* The second is from before DWARF 4. */
	static const unsigned int names[] = {
		DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name,
	};
	Dwarf_Attribute attr;
	Dwarf_Die die;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (find_die_with(scope, names[i], &die))
			return dwarf_formstring(dwarf_attr(&die, names[i], &attr));
	}
	return NULL;
}

/* GCC starts a function, and an inlined copy, with a row for the declaration. */
static bool find_entry_row(struct dwarf_index *index, struct dwarf_scope *scope, u64 start,
			   struct source_pos *pos)
{
	Dwarf_Attribute attr;
	Dwarf_Addr entry = start;
	Dwarf_Word view = 0;

	if (scope->caller &&
	    (dwarf_formaddr(dwarf_attr(&scope->die, DW_AT_entry_pc, &attr), &entry) ||
	     dwarf_formudata(dwarf_attr(&scope->die, AT_GNU_ENTRY_VIEW, &attr), &view)))
		return false;
	return dwarf_index__find_view(index, entry, view, pos);
}

/* The class of a lambda is declared at its "]", which is mostly on the line of the "[". */
static bool find_class(struct dwarf_scope *scope, Dwarf_Die *die)
{
	if (!find_die_with(scope, DW_AT_object_pointer, die) || !follow(die, DW_AT_object_pointer))
		return false;

	for (int i = 0; i < MAX_REFERENCES; i++) {
		if (!follow(die, DW_AT_type) && !follow(die, DW_AT_abstract_origin))
			break;
	}
	return dwarf_hasattr(die, DW_AT_decl_line);
}

/* For a function that the compiler has made, and for which it gives no declaration. */
static bool find_implied(struct dwarf_index *index, struct dwarf_scope *scope,
			 struct source_pos *pos, bool with_file)
{
	Dwarf_Addr base, start, end;
	Dwarf_Die die;

	*pos = (struct source_pos){};
	if (!find_die_with(scope, DW_AT_artificial, &die) ||
	    dwarf_ranges(&scope->die, 0, &base, &start, &end) <= 0)
		return false;

	/* LLVM leaves out a line that is 0. */
	if (!strstarts(dwarf_index__producer(index, start) ?: "", "GNU ") ||
	    find_entry_row(index, scope, start, pos))
		return true;

	if (!find_class(scope, &die))
		return false;
	pos->file = with_file ? die_get_decl_file(&die) : NULL;
	return !dwarf_decl_line(&die, (int *)&pos->line);
}

bool dwarf_index__decl_line(struct dwarf_index *index, struct dwarf_scope *scope,
			    unsigned int *line)
{
	struct source_pos pos = { .line = scope->decl_line };
	bool found = pos.line;
	Dwarf_Die die;

	if (!found)
		found = find_die_with(scope, DW_AT_decl_line, &die) ?
			!dwarf_decl_line(&die, (int *)&pos.line) :
			find_implied(index, scope, &pos, /*with_file=*/false);
	scope->decl_line = pos.line;
	*line = pos.line;
	return found;
}

const char *dwarf_index__decl_file(struct dwarf_index *index, struct dwarf_scope *scope)
{
	struct source_pos pos;
	Dwarf_Die die;

	/* Not dwarf_decl_file(), which aborts on split DWARF in libdw 0.188. */
	if (find_die_with(scope, DW_AT_decl_file, &die))
		return die_get_decl_file(&die);
	return find_implied(index, scope, &pos, /*with_file=*/true) ? pos.file : NULL;
}
