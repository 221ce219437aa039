/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_IMAGE_H
#define __PERF_UNWIND_IMAGE_H

#include <sys/stat.h>
#include "elf-writer.h"
#include "request.h"

struct dso;

/* The one layout of .eh_frame_hdr that linkers write and unwinders search. */
struct eh_frame_hdr {
	u8 version;
	u8 eh_frame_encoding;
	u8 count_encoding;
	u8 table_encoding;
	u32 eh_frame;
	u32 count;
};

/* It is followed by a table of start address and FDE, both relative to it. */
#define FDE_TABLE_ENTRY_SIZE 8

/* A part of a file, and where that is loaded. */
struct unwind_extent {
	u64 addr;
	u64 offset;
	u64 size;
};

/*
 * The file that a DSO was mapped from, as the back ends need it. There is one
 * for all processes. It holds copies, and no mapping or descriptor, so the file
 * may change at any time. Addresses are the file's own.
 */
struct unwind_image {
	struct hlist_node	node;
	struct dso		*dso;
	char			*path;
	bool			in_build_id_cache;
	struct held_files	*held_files;
	/* The file is one of those, whatever is at @path. */
	bool			is_held;
	struct stat		stat;
	/* The file is missing, or is not or no longer the one that was recorded. */
	bool			lost;
	bool			has_go;
	GElf_Ehdr		ehdr;

	/* Has .eh_frame, and .eh_frame_hdr if that has @nr_fdes to search. */
	struct unwind_elf	eh;
	u32			nr_fdes;

	/* The same with .debug_frame, if some file has that. */
	struct unwind_elf	debug;
	char			*debug_path;
	bool			debug_sought;

	/* libdw's views of those two. */
	Elf			*eh_elf, *debug_elf;
	struct Dwarf_CFI_s	*eh_cfi;
	struct Dwarf		*debug_dwarf;

	/* The pieces of the file that have been asked for. */
	u8			**chunks;

	size_t			nr_segments;
	struct unwind_extent	*segments;
};

/* A run of addresses in a process that come from one segment of an image. */
struct unwind_code {
	u64			start;
	u64			end;
	/* Address in the process = address in the image + bias. */
	u64			bias;
	/* NULL if there is no file to be had. */
	struct unwind_image	*image;
	/* Why a chain ends here if there is no frame rule. */
	enum unwind_stop	stop;
	bool			executable;
};

/* Fills in @code for @ip. Returns whether it has an image. */
bool unwind_code__find(struct unwind_code *code, const struct unwind_request *req, u64 ip);

/* Why a chain ends for want of a frame rule from @image. */
static inline enum unwind_stop unwind_image__blame(const struct unwind_image *image)
{
	return image->lost ? UNWIND_STOP__NO_BINARY : UNWIND_STOP__NO_INFO;
}

/*
 * Reads a word of the process that comes from a file. @near is tried first, and
 * need not have an image. Returns false if the word cannot be had.
 */
bool unwind_code__read(const struct unwind_code *near, const struct unwind_request *req, u64 addr,
		       void *buf, size_t size);

/*
 * The bytes at @addr, or NULL if there are none. @size is set to how many follow:
 * enough for any instruction, unless the segment ends.
 */
const u8 *unwind_image__bytes(struct unwind_image *image, u64 addr, size_t *size);

/* Start of the last FDE at or before @addr, and of the one after it, or ~0. */
bool unwind_image__fde_bounds(const struct unwind_image *image, u64 addr, u64 *start, u64 *end);

/* As a return address, that is no call's: makecontext() has put it on a new stack. */
static inline bool unwind_code__starts_function(const struct unwind_code *code, u64 pc)
{
	u64 start, end;

	return code->image &&
	       unwind_image__fde_bounds(code->image, pc - code->bias, &start, &end) &&
	       start == pc - code->bias;
}

/* Looks for .debug_frame, once. Returns whether @debug and @debug_path are set. */
bool unwind_image__has_debug_frame(struct unwind_image *image);

/* The frame rule for @ip, from .eh_frame or .debug_frame, or NULL. Free it. Needs libdw. */
struct Dwarf_Frame_s *unwind_code__frame(const struct unwind_code *code, u64 ip);

/* Frees the images that unwind_code__find() has made. */
void unwind_images__delete(struct unwind_caches *caches);

#endif /* __PERF_UNWIND_IMAGE_H */
