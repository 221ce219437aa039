// SPDX-License-Identifier: GPL-2.0
/* What is known of a function, from its own DIE or from those that it refers to. */
#include "dwarf/dwarf.h"

#include <dwarf.h>
#include <linux/kernel.h>

/* Older versions of <dwarf.h> lack DWARF 5. */
#define FORM_REF_SUP4 0x1c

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
