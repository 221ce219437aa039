// SPDX-License-Identifier: GPL-2.0
#include "outbuf.h"

#include <stdbool.h>

size_t outbuf__flush(struct outbuf *out)
{
	if (out->fp) {
		out->flushed += fwrite(out->start, 1, out->pos - out->start, out->fp);
		out->pos = out->start;
	}
	*out->pos = '\0';
	return outbuf__total(out);
}

void __outbuf__overflow(struct outbuf *out, const char *bytes, size_t len)
{
	if (out->fp) {
		outbuf__flush(out);
		out->flushed += fwrite(bytes, 1, len, out->fp);
	} else {
		memcpy(out->pos, bytes, outbuf__room(out));
		out->pos = out->end;
	}
}

static inline bool is_plain_ascii(unsigned char c)
{
	return c >= ' ' && c < 0x7f && c != '"' && c != '\\';
}

#define EACH_BYTE(byte)	(0x0101010101010101ULL * (byte))

/* is_plain_ascii() of eight characters. In each term, a bad byte sets its top bit. */
static inline bool are_plain_ascii(const char *text)
{
	u64 word;

	memcpy(&word, text, sizeof(word));
	return !((word | (word + EACH_BYTE(1)) | (word - EACH_BYTE(' ')) |
		  ((word ^ EACH_BYTE('"')) - EACH_BYTE(1)) |
		  ((word ^ EACH_BYTE('\\')) - EACH_BYTE(1))) & EACH_BYTE(0x80));
}

/* How much of @text needs no escape. */
static size_t plain_length(const char *text, size_t len)
{
	size_t done = 0;

	while (len - done > 8 && are_plain_ascii(text + done))
		done += 8;
	if (len >= 8 && len - done <= 8 && are_plain_ascii(text + len - 8))
		return len;
	while (done < len && is_plain_ascii(text[done]))
		done++;
	return done;
}

/* The length of the printable, well-formed UTF-8 character at @text, or 0. */
static size_t utf8_length(const unsigned char *text, size_t left)
{
	/* The first also leaves out the C1 control characters. */
	static const u32 lowest[] = { [2] = 0xa0, [3] = 0x800, [4] = 0x10000 };
	size_t len = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
	u32 code = text[0] & (0x7f >> len);

	if (text[0] < 0xc0 || text[0] > 0xf4 || len > left)
		return 0;
	for (size_t i = 1; i < len; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	if (code < lowest[len] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	/* These two are no characters. */
	return code == 0xfffe || code == 0xffff ? 0 : len;
}

/* Adds one character, in at most four bytes. Returns how much of @text that took. */
static size_t escape(struct outbuf *out, const char *text, size_t left)
{
	static const char special[] = "\n\t\r\"\\", letters[] = "ntr\"\\";
	size_t len = is_plain_ascii(*text) ? 1 : utf8_length((const unsigned char *)text, left);
	const char *found = memchr(special, *text, strlen(special));

	if (len) {
		outbuf__add(out, text, len);
		return len;
	}

	outbuf__addch(out, '\\');
	outbuf__addch(out, found ? letters[found - special] : 'x');
	if (!found)
		outbuf__add_digits(out, (unsigned char)*text, 16, 2, '0');
	return 1;
}

void outbuf__add_escaped(struct outbuf *out, const char *text, size_t len)
{
	const char *end = text + len;

	while (text < end) {
		size_t plain = plain_length(text, end - text);

		outbuf__add(out, text, plain);
		text += plain;
		if (text < end)
			text += escape(out, text, end - text);
	}
}

void outbuf__add_quoted(struct outbuf *out, const char *text, size_t len)
{
	size_t done = out->fp ? len : 0;

	outbuf__addch(out, '"');
	outbuf__add_escaped(out, text, done);
	while (done < len && outbuf__room(out) > strlen("\\xff\"..."))
		done += escape(out, text + done, len - done);
	outbuf__addch(out, '"');
	if (done < len)
		outbuf__addstr(out, "...");
}
