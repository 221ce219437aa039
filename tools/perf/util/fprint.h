/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_FPRINT_H
#define __PERF_FPRINT_H

#include <stdio.h>
#include <string.h>
#include <linux/types.h>

/*
 * For output so frequent that fprintf() spends most of its time on the format.
 * Each returns the number of characters written.
 */

/* Like "%s". */
static inline int fprint_str(FILE *fp, const char *str)
{
	return fwrite(str, 1, strlen(str), fp);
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
	return fwrite(pos, 1, end - pos, fp);
}

/* Like "%c". */
static inline int fprint_char(FILE *fp, char c)
{
	return putc(c, fp) != EOF;
}

#endif /* __PERF_FPRINT_H */
