/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_IMAGE_H
#define __PERF_UNWIND_IMAGE_H

#include <linux/compiler.h>
#include "unwind-chain.h"

struct dso;
struct Dwarf;
struct Dwarf_CFI_s;
struct Dwarf_Frame_s;
struct Elf;

struct unwind_segment {
	u64 addr;
	u64 offset;
	u64 size;
};

/*
 * The file that a DSO was mapped from, as the unwinders need it. It is opened
 * once, whichever processes map it, and holds no file descriptor. Addresses
 * are the file's own. Only to be used under the lock in unwind.c.
 */
struct unwind_image {
	/* Never reused, so it can be a key that outlives the image. */
	u64			id;
	/* NULL if the file is missing, or is not the one that was recorded. */
	struct Elf		*elf;
	const u8		*bytes;
	size_t			size;
	char			*path;
	bool			in_build_id_cache;
	u16			e_machine;
	u64			entry;

	/* The search table of .eh_frame_hdr. nr_fdes is 0 if there is none. */
	u64			eh_frame_hdr;
	u64			fde_table;
	u64			fde_table_offset;
	u32			nr_fdes;

	bool			debug_frame_sought;
	bool			debug_frame_in_build_id_cache;
	char			*debug_frame_path;

	/* Opened on demand. */
	struct Dwarf_CFI_s	*eh_cfi;
	struct Dwarf		*debug_dwarf;
	bool			eh_cfi_sought;
	bool			debug_dwarf_sought;

	size_t			nr_segments;
	struct unwind_segment	segments[];
};

/* A run of addresses in a process that come from one segment of an image. */
struct unwind_code {
	u64			start;
	u64			end;
	/* Address in the process = address in the image + bias. */
	u64			bias;
	/* Borrowed from the map. NULL if nothing is mapped there. */
	struct dso		*dso;
	/* NULL if there is no file to be had, and then @stop says why. */
	struct unwind_image	*image;
	enum unwind_stop	stop;
	bool			executable;
};

#ifdef HAVE_DWARF_UNWIND_SUPPORT

/* Fills in @code for @ip. Returns whether it has an image. */
bool unwind_code__find(struct unwind_code *code, const struct unwind_request *req, u64 ip);

/* The bytes at @addr, and how many follow in that segment. NULL if none do. */
const u8 *unwind_image__bytes(const struct unwind_image *image, u64 addr, size_t *size);

/* Start of the last FDE at or before @addr, and of the one after it, or ~0. */
bool unwind_image__fde_bounds(const struct unwind_image *image, u64 addr, u64 *start, u64 *end);

/* Returns a new descriptor for the image's file, or -1. */
int unwind_code__open(const struct unwind_code *code);

/* The same for the file that holds its .debug_frame, which may be another. */
int unwind_code__open_debug_frame(const struct unwind_code *code);

#ifdef HAVE_LIBDW_SUPPORT
/* The frame rule for @ip, from .eh_frame or .debug_frame, or NULL. Free it. */
struct Dwarf_Frame_s *unwind_code__frame(const struct unwind_code *code, u64 ip);
#endif

void unwind_image__delete(struct unwind_image *image);

#else

static inline void unwind_image__delete(struct unwind_image *image __maybe_unused) {}

#endif

#endif /* __PERF_UNWIND_IMAGE_H */
