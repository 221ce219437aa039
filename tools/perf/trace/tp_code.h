/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TRACE_TP_CODE_H
#define __PERF_TRACE_TP_CODE_H

struct tep_format_field;
struct tp_conversion;
struct tp_format;

enum tp_code {
	TP_CODE_NONE,
	TP_CODE_ADDRESS,
	/* %pB: after a call, which may be the last instruction of its function. */
	TP_CODE_RETURN_ADDRESS,
	/* Counts from _stext. */
	TP_CODE_TEXT_OFFSET,
	/* A typedef that only BTF can tell from a number. */
	TP_CODE_ASK_BTF,
};

/* Does @conv print a symbol? */
enum tp_code tp_conversion__code(const struct tp_conversion *conv);

/* Does @field hold the address of kernel code? @format is that of its event. */
enum tp_code tp_field__code(const struct tep_format_field *field, const struct tp_format *format);

#endif /* __PERF_TRACE_TP_CODE_H */
