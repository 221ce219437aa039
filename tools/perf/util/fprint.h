/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_FPRINT_H
#define __PERF_FPRINT_H

#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <linux/compiler.h>
#include <linux/types.h>
#include "util.h"

/*
 * For output so frequent that fprintf() spends most of its time on the format.
 * Each returns the number of characters written.
 */

static inline int fprint_bytes(FILE *fp, const char *bytes, size_t len)
{
#if defined(__GLIBC__) && !defined(__UCLIBC__)
	/* The buffer's pointers are ABI: glibc's inline putc_unlocked() uses them. */
	if (perf_singlethreaded && fp->_IO_write_end - fp->_IO_write_ptr > (ptrdiff_t)len) {
		memcpy(fp->_IO_write_ptr, bytes, len);
		fp->_IO_write_ptr += len;
		return len;
	}
#endif
	return fwrite(bytes, 1, len, fp);
}

/* Like "%s". */
static inline int fprint_str(FILE *fp, const char *str)
{
	return fprint_bytes(fp, str, strlen(str));
}

/* Like "%s%*" PRIx64. @prefix and @width together must be under 32 characters. */
static inline int fprint_hex(FILE *fp, const char *prefix, int width, u64 value)
{
	char buf[48], *end = buf + sizeof(buf), *pos = end;
	size_t prefix_len = strlen(prefix);

	do {
		*--pos = "0123456789abcdef"[value & 0xf];
		value >>= 4;
	} while (value);
	while (end - pos < width)
		*--pos = ' ';
	pos -= prefix_len;
	memcpy(pos, prefix, prefix_len);
	/* Told that the length is small, gcc copies with a slow "rep movs". */
	OPTIMIZER_HIDE_VAR(pos);
	return fprint_bytes(fp, pos, end - pos);
}

/* Like "%c". */
static inline int fprint_char(FILE *fp, char c)
{
	return fprint_bytes(fp, &c, 1);
}

#endif /* __PERF_FPRINT_H */
