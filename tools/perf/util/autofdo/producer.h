/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_AUTOFDO_PRODUCER_H
#define __PERF_AUTOFDO_PRODUCER_H

#include <stdbool.h>
#include <linux/types.h>

/* A gcov format's value is its version. */
enum autofdo_format {
	AUTOFDO_FORMAT_UNKNOWN,
	AUTOFDO_FORMAT_GCOV1,
	AUTOFDO_FORMAT_GCOV2,
	AUTOFDO_FORMAT_GCOV3,
	AUTOFDO_FORMAT_LLVM,
	AUTOFDO_NR_FORMATS
};

/* How a compiler packs a DWARF discriminator. */
enum autofdo_encoding {
	AUTOFDO_ENCODING_PLAIN,
	AUTOFDO_ENCODING_GCC16,
	AUTOFDO_ENCODING_LLVM,
	AUTOFDO_ENCODING_LLVM_FS,
};

struct autofdo_producer {
	/* The one that it reads. */
	enum autofdo_format format;
	enum autofdo_encoding encoding;
};

struct autofdo_discriminator {
	/* What the compiler looks up when it reads a profile. */
	u32 base;
	/* How many runs of the source line one run of the instruction stands for. */
	u32 factor;
	/* Tells apart copies of the code, whose counts add up. */
	u32 copy;
};

/* @text is a DW_AT_producer, or NULL. */
struct autofdo_producer autofdo_producer__parse(const char *text, bool fs_discriminators);

struct autofdo_discriminator autofdo_discriminator__decode(enum autofdo_encoding encoding,
							   u32 value);

#endif /* __PERF_AUTOFDO_PRODUCER_H */
