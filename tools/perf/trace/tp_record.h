/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TRACE_TP_RECORD_H
#define __PERF_TRACE_TP_RECORD_H

/* Reads the fields of a raw tracepoint record, trusting none of its lengths. */

#include <byteswap.h>
#include <stdbool.h>
#include <string.h>
#include <event-parse.h>
#include <linux/types.h>
#include "util/trace-event.h"

struct tp_record {
	const u8		*data;
	u32			size;
	bool			needs_swap;
	/* Describes the kernel that wrote it. */
	struct tep_handle	*tep;
};

struct tp_bytes {
	const u8	*data;
	u32		len;
};

/* A C integer type. */
struct tp_type {
	u8	size;
	bool	is_signed;
};

static inline bool tp_size_is_integer(int size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

/* Converts as C does, and extends the result to 64 bits. */
static inline u64 tp_type__convert(struct tp_type type, u64 value)
{
	int unused = 64 - 8 * type.size;

	value <<= unused;
	return type.is_signed ? (u64)((s64)value >> unused) : value >> unused;
}

static inline struct tp_type tp_field__type(const struct tep_format_field *field)
{
	return (struct tp_type){ field->size, field->flags & TEP_FIELD_IS_SIGNED };
}

static inline bool tp_field__is_integer(const struct tep_format_field *field)
{
	return !(field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC)) &&
	       tp_size_is_integer(field->size);
}

static inline u64 tp_record__read(const struct tp_record *record, const u8 *pos, int size)
{
	u16 v16;
	u32 v32;
	u64 v64;

	switch (size) {
	case 2:
		memcpy(&v16, pos, sizeof(v16));
		return record->needs_swap ? bswap_16(v16) : v16;
	case 4:
		memcpy(&v32, pos, sizeof(v32));
		return record->needs_swap ? bswap_32(v32) : v32;
	case 8:
		memcpy(&v64, pos, sizeof(v64));
		return record->needs_swap ? bswap_64(v64) : v64;
	default:
		return *pos;
	}
}

static inline bool tp_record__has(const struct tp_record *record, s64 offset, s64 len)
{
	return offset >= 0 && len >= 0 && offset + len <= record->size;
}

/* @field must be an integer. Gives 0 if the record ends before it. */
static inline u64 tp_record__integer(const struct tp_record *record,
				     const struct tep_format_field *field)
{
	if (!tp_record__has(record, field->offset, field->size))
		return 0;
	return tp_type__convert(tp_field__type(field),
				tp_record__read(record, record->data + field->offset, field->size));
}

/* Finds the data of any field. Returns false if it is not all inside the record. */
static inline bool tp_record__bytes(const struct tp_record *record,
				    const struct tep_format_field *field, struct tp_bytes *bytes)
{
	s64 offset = field->offset, len = field->size;

	if (!tp_record__has(record, offset, len))
		return false;

	if (field->flags & TEP_FIELD_IS_DYNAMIC) {
		u32 location;

		if (field->size != sizeof(location))
			return false;
		location = tp_record__read(record, record->data + offset, sizeof(location));
		len = location >> 16;
		offset = location & 0xffff;
		if (tep_field_is_relative(field->flags))
			offset += field->offset + field->size;
		if (!tp_record__has(record, offset, len))
			return false;
	} else if (!len) {
		/* A flexible array member. */
		len = record->size - offset;
	}

	*bytes = (struct tp_bytes){ record->data + offset, len };
	return true;
}

#endif /* __PERF_TRACE_TP_RECORD_H */
