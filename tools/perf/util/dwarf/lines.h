/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_DWARF_LINES_H
#define __PERF_DWARF_LINES_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

#include "dwarf/dwarf.h"

struct dwarf_section {
	const u8 *data;
	size_t size;
};

/**
 * struct dwarf_line_sections - what a binary's line tables are read from
 * @code_start: The lowest code address. Rows that start below it describe
 *		functions that the linker has discarded.
 */
struct dwarf_line_sections {
	struct dwarf_section line, line_str, str;
	bool big_endian;
	u64 code_start;
};

/* One unit's line table. */
struct dwarf_lines;

/**
 * dwarf_lines__new - decode the table at @offset in .debug_line
 *
 * The sections and @comp_dir, which may be NULL, must outlive the table.
 *
 * Return: NULL if out of memory. A damaged table keeps the sequences of rows
 * that precede the damage.
 */
struct dwarf_lines *dwarf_lines__new(const struct dwarf_line_sections *sections, u64 offset,
				     const char *comp_dir);
void dwarf_lines__delete(struct dwarf_lines *lines);

/* The path of the file numbered @nr, or NULL. */
const char *dwarf_lines__file(struct dwarf_lines *lines, u64 nr);

/**
 * dwarf_lines__find - the row that covers @addr
 * @end: Set to the next address for which the answer may differ.
 *
 * Return: false if there is none.
 */
bool dwarf_lines__find(struct dwarf_lines *lines, u64 addr, struct source_pos *pos, u64 *end);

/* Of the rows that start at @addr, gives number @view. Returns false if there is none. */
bool dwarf_lines__find_view(struct dwarf_lines *lines, u64 addr, u64 view, struct source_pos *pos);

#endif /* __PERF_DWARF_LINES_H */
