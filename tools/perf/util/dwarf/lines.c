// SPDX-License-Identifier: GPL-2.0
/*
 * Line tables, DWARF 2 to 5.
 *
 * A table consists of sequences, each for one piece of contiguous code. libdw
 * sorts the rows of all sequences together, after which neither the rows of a
 * discarded function nor a row at the very end of a sequence can be told from
 * those of the code that really is at that address. Keep the sequences apart.
 */
#include "dwarf/lines.h"

#include <dwarf.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "bisect.h"
#include "range-map.h"
#include "util.h"

/* Older versions of <dwarf.h> lack DWARF 5. */
enum {
	FORM_DATA16		= 0x1e,
	FORM_LINE_STRP		= 0x1f,
	CONTENT_PATH		= 1,
	CONTENT_DIRECTORY	= 2,
};

/* An initial length that announces 64-bit DWARF. */
#define LENGTH_64BIT 0xffffffff

struct line_row {
	u64 addr;
	u32 file;
	u32 line;
	u32 discriminator;
	/* In the first row of a sequence: how many follow. The last only ends the code. */
	u32 nr_following;
};

struct path_entry {
	const char *name;
	u64 dir;
	char *joined;
};

struct path_table {
	struct path_entry *entries;
	size_t nr, capacity;
};

struct dwarf_lines {
	struct path_table dirs, files;
	struct line_row *rows;
	size_t nr_rows, rows_capacity;
	/* Holds the number of each sequence's first row. */
	struct range_map sequence_map;
};

/* Reading past @end gives zeroes and sets @damaged. */
struct reader {
	const u8 *pos, *end;
	bool big_endian;
	bool damaged;
};

struct line_header {
	const struct dwarf_line_sections *sections;
	const u8 *operand_counts;
	u16 version;
	u8 offset_size;
	u8 insn_size;
	s8 line_base;
	u8 line_range;
	u8 opcode_base;
};

static void give_up(struct reader *r)
{
	r->pos = r->end;
	r->damaged = true;
}

static const u8 *read_bytes(struct reader *r, u64 size)
{
	const u8 *bytes = r->pos;

	if (size > (u64)(r->end - r->pos)) {
		give_up(r);
		return NULL;
	}
	r->pos += size;
	return bytes;
}

/* Take the next @size bytes from @r, as a reader of their own. */
static struct reader read_part(struct reader *r, u64 size)
{
	struct reader part = *r;

	if (read_bytes(r, size))
		part.end = r->pos;
	else
		give_up(&part);
	return part;
}

static u64 read_uint(struct reader *r, size_t size)
{
	const u8 *bytes = read_bytes(r, size);
	u64 value = 0;

	for (size_t i = 0; bytes && i < size; i++)
		value = value << 8 | bytes[r->big_endian ? i : size - 1 - i];
	return value;
}

static u64 read_leb128(struct reader *r, bool is_signed)
{
	unsigned int shift = 0;
	u64 value = 0;
	u8 byte;

	do {
		byte = read_uint(r, 1);
		if (shift < 64) {
			value |= (u64)(byte & 0x7f) << shift;
			shift += 7;
		}
	} while (byte & 0x80);

	if (is_signed && (byte & 0x40) && shift < 64)
		value |= ~0ULL << shift;
	return value;
}

static u64 read_uleb(struct reader *r)
{
	return read_leb128(r, /*is_signed=*/false);
}

static const char *read_string(struct reader *r)
{
	return (const char *)read_bytes(r, strnlen((const char *)r->pos, r->end - r->pos) + 1);
}

static const char *section_string(const struct dwarf_section *section, u64 offset)
{
	if (offset >= section->size || section->data[section->size - 1])
		return NULL;
	return (const char *)section->data + offset;
}

static int path_table__add(struct path_table *table, const char *name, u64 dir)
{
	if (realloc_array_as_needed(table->entries, table->capacity, table->nr, NULL))
		return -ENOMEM;
	table->entries[table->nr++] = (struct path_entry){ .name = name, .dir = dir };
	return 0;
}

/* Before DWARF 5, an empty name ends a table, and entry 0 is implied. */
static int read_paths_v2(struct reader *r, struct dwarf_lines *lines, const char *comp_dir)
{
	const char *name;

	if (path_table__add(&lines->dirs, comp_dir, 0) || path_table__add(&lines->files, NULL, 0))
		return -ENOMEM;

	while ((name = read_string(r)) && *name) {
		if (path_table__add(&lines->dirs, name, 0))
			return -ENOMEM;
	}
	while ((name = read_string(r)) && *name) {
		if (path_table__add(&lines->files, name, read_uleb(r)))
			return -ENOMEM;
		read_uleb(r); /* time */
		read_uleb(r); /* size */
	}
	return 0;
}

static void read_form(struct reader *r, const struct line_header *header, u64 form,
		      const char **string, u64 *number)
{
	switch (form) {
	case DW_FORM_string:
		*string = read_string(r);
		break;
	case DW_FORM_strp:
		*string = section_string(&header->sections->str, read_uint(r, header->offset_size));
		break;
	case FORM_LINE_STRP:
		*string = section_string(&header->sections->line_str,
					 read_uint(r, header->offset_size));
		break;
	case DW_FORM_udata:
		*number = read_uleb(r);
		break;
	case DW_FORM_data1:
		*number = read_uint(r, 1);
		break;
	case DW_FORM_data2:
		*number = read_uint(r, 2);
		break;
	case DW_FORM_data4:
		*number = read_uint(r, 4);
		break;
	case DW_FORM_data8:
		*number = read_uint(r, 8);
		break;
	case FORM_DATA16:
		read_bytes(r, 16);
		break;
	case DW_FORM_block:
		read_bytes(r, read_uleb(r));
		break;
	default:
		give_up(r);
	}
}

/* In DWARF 5, a table starts with the content and form of each column. */
static int read_paths_v5(struct reader *r, const struct line_header *header,
			 struct path_table *table)
{
	unsigned int nr_columns = read_uint(r, 1);
	struct {
		u64 content, form;
	} columns[UINT8_MAX];

	for (unsigned int i = 0; i < nr_columns; i++) {
		columns[i].content = read_uleb(r);
		columns[i].form = read_uleb(r);
	}

	for (u64 left = read_uleb(r); left && nr_columns && !r->damaged; left--) {
		const char *name = NULL;
		u64 dir = 0;

		for (unsigned int i = 0; i < nr_columns; i++) {
			const char *string = NULL;
			u64 number = 0;

			read_form(r, header, columns[i].form, &string, &number);
			if (columns[i].content == CONTENT_PATH)
				name = string;
			else if (columns[i].content == CONTENT_DIRECTORY)
				dir = number;
		}
		if (path_table__add(table, name, dir))
			return -ENOMEM;
	}
	return 0;
}

/* Narrows @r to the table's program, which is empty if the header is unusable. */
static int read_header(struct reader *r, struct line_header *header, struct dwarf_lines *lines,
		       const char *comp_dir)
{
	u64 length = read_uint(r, 4);
	struct reader fields;

	header->offset_size = length == LENGTH_64BIT ? 8 : 4;
	if (length == LENGTH_64BIT)
		length = read_uint(r, 8);
	*r = read_part(r, length);

	header->version = read_uint(r, 2);
	if (header->version >= 5)
		read_bytes(r, 2); /* sizes of an address and of a segment selector */

	fields = read_part(r, read_uint(r, header->offset_size));
	header->insn_size = read_uint(&fields, 1);
	if (header->version >= 4)
		read_bytes(&fields, 1); /* operations per VLIW instruction */
	read_bytes(&fields, 1); /* default is_stmt */
	header->line_base = read_uint(&fields, 1);
	header->line_range = read_uint(&fields, 1);
	header->opcode_base = read_uint(&fields, 1);
	header->operand_counts = read_bytes(&fields, header->opcode_base - 1);

	if (fields.damaged || header->version < 2 || header->version > 5 || !header->line_range) {
		give_up(r);
		return 0;
	}
	if (header->version < 5)
		return read_paths_v2(&fields, lines, comp_dir);
	return read_paths_v5(&fields, header, &lines->dirs) ?:
	       read_paths_v5(&fields, header, &lines->files);
}

static int add_row(struct dwarf_lines *lines, struct line_row *row)
{
	if (realloc_array_as_needed(lines->rows, lines->rows_capacity, lines->nr_rows, NULL))
		return -ENOMEM;

	lines->rows[lines->nr_rows++] = *row;
	row->discriminator = 0;
	return 0;
}

static int end_sequence(struct dwarf_lines *lines, size_t first, u64 code_start)
{
	size_t last = lines->nr_rows - 1;
	u64 start = lines->rows[first].addr, end = lines->rows[last].addr;

	if (start < code_start || start >= end) {
		lines->nr_rows = first;
		return 0;
	}

	lines->rows[first].nr_following = last - first;
	return range_map__add(&lines->sequence_map, start, end, first);
}

/* Run the program to the end of one sequence. */
static int read_sequence(struct reader *r, const struct line_header *header,
			 struct dwarf_lines *lines)
{
	struct line_row row = { .file = 1, .line = 1 };
	size_t first = lines->nr_rows;
	int err = 0;

	while (!err && r->pos < r->end) {
		u8 opcode = *r->pos++;
		struct reader extended;
		const char *name;

		if (opcode >= header->opcode_base) {
			opcode -= header->opcode_base;
			row.addr += opcode / header->line_range * header->insn_size;
			row.line += opcode % header->line_range + header->line_base;
			err = add_row(lines, &row);
			continue;
		}

		switch (opcode) {
		case 0:
			extended = read_part(r, read_uleb(r));
			switch (read_uint(&extended, 1)) {
			case DW_LNE_end_sequence:
				return add_row(lines, &row) ?:
				       end_sequence(lines, first, header->sections->code_start);
			case DW_LNE_set_address:
				row.addr = read_uint(&extended, extended.end - extended.pos);
				/* Views count from here, not from the last function's end. */
				while (lines->nr_rows > first &&
				       lines->rows[lines->nr_rows - 1].addr == row.addr)
					lines->nr_rows--;
				break;
			case DW_LNE_define_file:
				name = read_string(&extended);
				err = path_table__add(&lines->files, name, read_uleb(&extended));
				break;
			case DW_LNE_set_discriminator:
				row.discriminator = read_uleb(&extended);
				break;
			default:
				break;
			}
			break;
		case DW_LNS_copy:
			err = add_row(lines, &row);
			break;
		case DW_LNS_advance_pc:
			row.addr += read_uleb(r) * header->insn_size;
			break;
		case DW_LNS_advance_line:
			row.line += read_leb128(r, /*is_signed=*/true);
			break;
		case DW_LNS_set_file:
			row.file = read_uleb(r);
			break;
		case DW_LNS_const_add_pc:
			row.addr += (255 - header->opcode_base) / header->line_range *
				    header->insn_size;
			break;
		case DW_LNS_fixed_advance_pc:
			row.addr += read_uint(r, 2);
			break;
		default:
			for (int i = 0; i < header->operand_counts[opcode - 1]; i++)
				read_uleb(r);
		}
	}
	return err;
}

struct dwarf_lines *dwarf_lines__new(const struct dwarf_line_sections *sections, u64 offset,
				     const char *comp_dir)
{
	struct dwarf_lines *lines = zalloc(sizeof(*lines));
	struct line_header header = { .sections = sections };
	struct reader r = { .big_endian = sections->big_endian };
	int err;

	if (!lines || offset >= sections->line.size)
		return lines;

	r.pos = sections->line.data + offset;
	r.end = sections->line.data + sections->line.size;
	err = read_header(&r, &header, lines, comp_dir);
	while (!err && r.pos < r.end)
		err = read_sequence(&r, &header, lines);

	if (err || range_map__finish(&lines->sequence_map)) {
		dwarf_lines__delete(lines);
		return NULL;
	}
	return lines;
}

void dwarf_lines__delete(struct dwarf_lines *lines)
{
	if (!lines)
		return;

	for (size_t i = 0; i < lines->files.nr; i++)
		free(lines->files.entries[i].joined);
	free(lines->files.entries);
	free(lines->dirs.entries);
	free(lines->rows);
	range_map__exit(&lines->sequence_map);
	free(lines);
}

const char *dwarf_lines__file(struct dwarf_lines *lines, u64 nr)
{
	struct path_entry *file;
	const char *dir;

	if (nr >= lines->files.nr)
		return NULL;

	file = &lines->files.entries[nr];
	dir = file->dir < lines->dirs.nr ? lines->dirs.entries[file->dir].name : NULL;
	if (!file->name || file->name[0] == '/' || !dir)
		return file->name;

	if (!file->joined && asprintf(&file->joined, "%s/%s", dir, file->name) < 0)
		file->joined = NULL;
	return file->joined;
}

bool dwarf_lines__find(struct dwarf_lines *lines, u64 addr, struct source_pos *pos, u64 *end)
{
	const struct range_map_entry *range = range_map__find_from(&lines->sequence_map, addr);
	const struct line_row *row;

	if (!range || addr < range->start) {
		*end = range ? range->start : ~0ULL;
		return false;
	}

	/*
	 * The first row starts at or below @addr, and the last one above it. Of
	 * several rows for one address, only the last covers any code.
	 */
	row = &lines->rows[range->value];
	row += bisect(i, row->nr_following - 1, row[i + 1].addr <= addr);

	pos->file = dwarf_lines__file(lines, row->file);
	pos->line = row->line;
	pos->discriminator = row->discriminator;
	*end = min(row[1].addr, range->end);
	return true;
}

bool dwarf_lines__find_view(struct dwarf_lines *lines, u64 addr, u64 view, struct source_pos *pos)
{
	const struct range_map_entry *range = range_map__find(&lines->sequence_map, addr);
	const struct line_row *row;
	size_t first;

	if (!range)
		return false;

	row = &lines->rows[range->value];
	first = bisect(i, row->nr_following, row[i].addr < addr);
	if (view >= row->nr_following - first || row[first + view].addr != addr)
		return false;

	row += first + view;
	pos->file = dwarf_lines__file(lines, row->file);
	pos->line = row->line;
	pos->discriminator = row->discriminator;
	return true;
}
