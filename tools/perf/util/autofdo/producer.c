// SPDX-License-Identifier: GPL-2.0
#include "producer.h"

#include <stdio.h>
#include <string.h>
#include <linux/bitfield.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/string.h>

/* The first GCC that reads each version of the gcov format. */
#define GCC_WITH_GCOV2	12
#define GCC_WITH_GCOV3	16

#define GCC16_BASE	GENMASK(7, 0)
#define GCC16_FACTOR	GENMASK(14, 8)
#define GCC16_COPY	GENMASK(25, 15)

/*
 * LLVM writes the base and then the factor, from bit 0 up. Each takes one bit
 * if it is 0, seven if it is below 32, and fourteen otherwise.
 */
#define LLVM_IS_ZERO	BIT(0)
#define LLVM_LOW	GENMASK(5, 1)
#define LLVM_HAS_HIGH	BIT(6)
#define LLVM_HIGH	GENMASK(13, 7)

static bool is_llvm(const char *text)
{
	static const char * const names[] = { "clang", "flang", "LLVM", "oneAPI" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (strstr(text, names[i]))
			return true;
	}
	return false;
}

struct autofdo_producer autofdo_producer__parse(const char *text, bool fs_discriminators)
{
	struct autofdo_producer producer = {};
	unsigned int major;

	if (!text || strstarts(text, "GNU AS "))
		return producer;

	/* "GNU C17 12.2.0 -O2 ...", where the options may hold any word. */
	if (sscanf(text, "GNU %*s %u", &major) == 1) {
		if (major >= GCC_WITH_GCOV3) {
			producer.format = AUTOFDO_FORMAT_GCOV3;
			producer.encoding = AUTOFDO_ENCODING_GCC16;
		} else if (major >= GCC_WITH_GCOV2) {
			producer.format = AUTOFDO_FORMAT_GCOV2;
		} else {
			producer.format = AUTOFDO_FORMAT_GCOV1;
		}
	} else if (is_llvm(text)) {
		producer.format = AUTOFDO_FORMAT_LLVM;
		producer.encoding = fs_discriminators ? AUTOFDO_ENCODING_LLVM_FS :
							AUTOFDO_ENCODING_LLVM;
	}
	return producer;
}

static u32 take_llvm_field(u32 *value)
{
	u32 bits = *value;

	if (bits & LLVM_IS_ZERO) {
		*value >>= 1;
		return 0;
	}
	if (!(bits & LLVM_HAS_HIGH)) {
		*value >>= 7;
		return FIELD_GET(LLVM_LOW, bits);
	}
	*value >>= 14;
	return FIELD_GET(LLVM_HIGH, bits) << 5 | FIELD_GET(LLVM_LOW, bits);
}

struct autofdo_discriminator autofdo_discriminator__decode(enum autofdo_encoding encoding,
							   u32 value)
{
	struct autofdo_discriminator decoded = { .base = value };

	switch (encoding) {
	case AUTOFDO_ENCODING_GCC16:
		decoded.base = FIELD_GET(GCC16_BASE, value);
		decoded.factor = FIELD_GET(GCC16_FACTOR, value);
		decoded.copy = FIELD_GET(GCC16_COPY, value);
		break;
	case AUTOFDO_ENCODING_LLVM:
		decoded.base = take_llvm_field(&value);
		decoded.factor = take_llvm_field(&value);
		break;
	case AUTOFDO_ENCODING_LLVM_FS:
		/* Each pass of the compiler masks off the bits that later ones add. */
	case AUTOFDO_ENCODING_PLAIN:
	default:
		break;
	}
	decoded.factor = decoded.factor ?: 1;
	return decoded;
}
