/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_DWARF_DWARF_H
#define __PERF_DWARF_DWARF_H

#include <stdbool.h>
#include <elfutils/libdwfl.h>
#include <linux/types.h>

/**
 * struct source_pos - a place in the source
 * @file: NULL if unknown.
 * @line: 0 for code that the compiler attributes to no line.
 * @discriminator: As the compiler encoded it.
 */
struct source_pos {
	const char *file;
	unsigned int line;
	unsigned int discriminator;
};

/**
 * dwarf_sections__extract - copy only what the index needs out of @elf
 * @fd: The file of @elf.
 * @with_lines: Without, the copy may lack line tables.
 * @image: Set to memory to free() after elf_end() of the copy.
 *
 * Return: the copy, or NULL if libdw has to be given @elf itself.
 */
Elf *dwarf_sections__extract(Elf *elf, int fd, bool with_lines, void **image);

/*
 * What a binary's DWARF says about each code address: its unit, its source
 * line, and the functions that it belongs to.
 *
 * Addresses are those that objdump shows, see map__rip_2objdump(). Units,
 * line tables and functions are each read once, when first asked for, so a
 * lookup modifies the index and calls must be serialized. Whatever a lookup
 * returns stays valid until the index is deleted.
 */
struct dwarf_index;

/**
 * struct dwarf_scope - a function's code, or one inlined copy of a function
 * @caller: What it was inlined into. NULL for the real function.
 * @die: A DW_TAG_inlined_subroutine, or the DW_TAG_subprogram of the real
 *	 function. With split DWARF, it is in the .dwo file.
 * @call: Where @caller calls it. All zero for the real function.
 * @decl_line: What dwarf_index__decl_line() has found, or 0.
 */
struct dwarf_scope {
	struct dwarf_scope *caller;
	Dwarf_Die die;
	struct source_pos call;
	unsigned int decl_line;
};

/* The linkage name, which has a C++ function's class, or else the plain name, or NULL. */
const char *dwarf_scope__name(struct dwarf_scope *scope);

/**
 * dwarf_index__new - index the DWARF of @mod, which must outlive the index
 *
 * Return: NULL with errno set to ENODATA if there is no DWARF, to EBADMSG if its
 * strings are cut, or to ENOMEM.
 */
struct dwarf_index *dwarf_index__new(Dwfl_Module *mod);
void dwarf_index__delete(struct dwarf_index *index);

/* The dwz file that is missing or from another build, as the binary names it, or NULL. */
const char *dwarf_index__missing_dwz(struct dwarf_index *index);

/**
 * dwarf_index__find_line - the source position of the instruction at @addr
 *
 * It lies in the scope that dwarf_index__find_scope() returns.
 *
 * Return: 0, -ENOENT if no line table covers @addr, or -ENOMEM.
 */
int dwarf_index__find_line(struct dwarf_index *index, u64 addr, struct source_pos *pos);

/* Of the rows of the line table that start at @addr, gives number @view, if there is one. */
bool dwarf_index__find_view(struct dwarf_index *index, u64 addr, u64 view, struct source_pos *pos);

/**
 * dwarf_index__find_scope - the innermost function at @addr
 *
 * Following ->caller from it gives the inline stack.
 *
 * Return: 0, -ENOENT if no function covers @addr or its .dwo file is missing,
 * or -ENOMEM.
 */
int dwarf_index__find_scope(struct dwarf_index *index, u64 addr, struct dwarf_scope **scope);

/* Stores the line at which the function of @scope is declared. Returns false if unknown. */
bool dwarf_index__decl_line(struct dwarf_index *index, struct dwarf_scope *scope,
			    unsigned int *line);
/* The file of that line, or NULL. This is much slower. */
const char *dwarf_index__decl_file(struct dwarf_index *index, struct dwarf_scope *scope);

typedef int (*dwarf_index_line_cb)(u64 start, u64 end, const struct source_pos *pos, void *arg);

/**
 * dwarf_index__walk_lines - walk the line table over [@start, @end)
 *
 * Calls @cb in address order for each row that covers code, clipped to the
 * range, with what dwarf_index__find_line() gives for its addresses. @cb may
 * use the index.
 *
 * Return: 0, -ENOMEM, or the first value other than 0 that @cb returns.
 */
int dwarf_index__walk_lines(struct dwarf_index *index, u64 start, u64 end,
			    dwarf_index_line_cb cb, void *arg);

/**
 * dwarf_index__missing_dwo - the .dwo file that the unit at @addr lacks
 *
 * Return: its name as the compiler wrote it, or NULL if nothing is missing.
 */
const char *dwarf_index__missing_dwo(struct dwarf_index *index, u64 addr);

/* The DW_AT_producer of the unit at @addr, or NULL. */
const char *dwarf_index__producer(struct dwarf_index *index, u64 addr);
bool dwarf_index__is_assembly(struct dwarf_index *index, u64 addr);

#endif /* __PERF_DWARF_DWARF_H */
