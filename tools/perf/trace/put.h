/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TRACE_PUT_H
#define __PERF_TRACE_PUT_H

/* Output for the path that every event takes, where printf() would be most of the cost. */

#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <linux/compiler.h>
#include <linux/types.h>

static inline void put_char(FILE *fp, char c)
{
	putc_unlocked(c, fp);
}

static inline void put_bytes(FILE *fp, const char *bytes, size_t len)
{
#if defined(__GLIBC__) && !defined(__UCLIBC__)
	/* What glibc's inline putc_unlocked() does, for several bytes. fwrite() costs far more. */
	if (fp->_IO_write_end - fp->_IO_write_ptr > (ptrdiff_t)len) {
		char *pos = fp->_IO_write_ptr;

		fp->_IO_write_ptr = pos + len;
		/* Told that the length is small, gcc copies with a slow "rep movs". */
		if (!__builtin_constant_p(len))
			OPTIMIZER_HIDE_VAR(len);
		memcpy(pos, bytes, len);
		return;
	}
#endif
	fwrite_unlocked(bytes, 1, len, fp);
}

static inline void put_str(FILE *fp, const char *str)
{
	put_bytes(fp, str, strlen(str));
}

/* At least @min_digits digits, and no prefix. */
static __always_inline void put_digits(FILE *fp, u64 value, unsigned int base, int min_digits)
{
	char digits[24], *end = digits + sizeof(digits), *pos = end;

	do {
		*--pos = "0123456789abcdef"[value % base];
		value /= base;
	} while (value || end - pos < min_digits);
	put_bytes(fp, pos, end - pos);
}

static inline void put_unsigned(FILE *fp, u64 value)
{
	put_digits(fp, value, 10, 1);
}

static inline void put_signed(FILE *fp, s64 value)
{
	if (value < 0)
		put_char(fp, '-');
	put_unsigned(fp, value < 0 ? -(u64)value : (u64)value);
}

static inline void put_hex(FILE *fp, u64 value)
{
	put_str(fp, "0x");
	put_digits(fp, value, 16, 1);
}

/*
 * Writes text from an event so that it cannot end the line, close its quotes or
 * drive the terminal: \n, \t, \r, \", \\ and \xNN. Printable UTF-8 is kept.
 */
void put_escaped(FILE *fp, const char *text, size_t len);
/* The same, in quotes. */
void put_quoted(FILE *fp, const char *text, size_t len);
/* The same, into a buffer. If it does not fit, it ends in "... instead. */
size_t scnprintf_quoted(char *bf, size_t size, const char *text, size_t len);

#endif /* __PERF_TRACE_PUT_H */
