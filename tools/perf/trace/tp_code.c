// SPDX-License-Identifier: GPL-2.0
/* Decides which fields of a tracepoint hold the addresses of kernel code. */
#include "trace/tp_code.h"

#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "trace/tp_format.h"

static const char * const code_names[] = {
	"action", "call_site", "callback", "caller", "caller_ip", "callsite", "cb",
	"fn", "func", "function", "handler", "location",
	"__probe_func", "__probe_ip", "__probe_ret_ip",
};

/* What the kernel keeps an address in when it does not use a pointer. */
static const char * const address_types[] = {
	"unsigned long", "uintptr_t", "u64", "__u64",
};

static const char * const number_types[] = {
	"int", "long", "long long", "unsigned", "unsigned int", "unsigned long long", "uint",
	"s32", "s64", "u32", "__s32", "__s64", "__u32", "int32_t", "int64_t", "uint32_t",
	"uint64_t", "size_t", "ssize_t", "loff_t", "sector_t", "pid_t", "dev_t", "gfp_t",
};

static bool is_one_of(const char *str, const char * const *list, size_t nr)
{
	while (nr--) {
		if (!strcmp(str, list[nr]))
			return true;
	}
	return false;
}

static bool ends_with(const char *str, const char *suffix)
{
	size_t len = strlen(str), suffix_len = strlen(suffix);

	return len >= suffix_len && !strcmp(str + len - suffix_len, suffix);
}

enum tp_code tp_conversion__code(const struct tp_conversion *conv)
{
	const char *ext = conv->extension;

	if (ext[0] == 'B')
		return TP_CODE_RETURN_ADDRESS;
	/* Before v5.5, %pf and %pF were symbols too. */
	if (ext[0] == 's' || ext[0] == 'S' || !strcmp(ext, "f") || !strcmp(ext, "F"))
		return TP_CODE_ADDRESS;
	return TP_CODE_NONE;
}

static bool is_stext(const struct tep_print_arg *arg)
{
	arg = tp_arg__uncast(arg);
	return arg && arg->type == TEP_PRINT_ATOM && !strcmp(arg->atom.atom, "_stext");
}

static bool is_text_offset(const struct tep_print_arg *arg, const struct tep_format_field *field)
{
	arg = tp_arg__op(arg, "+");
	return arg && ((is_stext(arg->op.left) && tp_arg__is_field(arg->op.right, field)) ||
		       (is_stext(arg->op.right) && tp_arg__is_field(arg->op.left, field)));
}

static enum tp_code guess_code(const struct tep_format_field *field)
{
	const char *type = field->type;
	bool named = is_one_of(field->name, code_names, ARRAY_SIZE(code_names));

	if (field->size != tp_long_size(field->event->tep) ||
	    !strcmp(field->event->system, "syscalls") || strstr(type, "__user") ||
	    strstr(type, "((user))"))
		return TP_CODE_NONE;

	if (strstarts(type, "const "))
		type += strlen("const ");

	if (strstr(type, "(*)") || ends_with(type, "_func_t") || ends_with(type, "_fn"))
		return TP_CODE_ADDRESS;

	if (is_one_of(type, address_types, ARRAY_SIZE(address_types)) ||
	    !strcmp(type, "void *") || !strcmp(type, "void *const"))
		return named ? TP_CODE_ADDRESS : TP_CODE_NONE;

	if (is_one_of(type, number_types, ARRAY_SIZE(number_types)) ||
	    strstarts(type, "enum ") || strstarts(type, "struct ") || strstarts(type, "union ") ||
	    strstarts(type, "unsigned ") || strstarts(type, "char ") || strstarts(type, "void "))
		return TP_CODE_NONE;

	return named && !strchr(type, '*') ? TP_CODE_ADDRESS : TP_CODE_ASK_BTF;
}

enum tp_code tp_field__code(const struct tep_format_field *field, const struct tp_format *format)
{
	const struct tp_conversion *conv;
	bool silent = true;

	if (field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC))
		return TP_CODE_NONE;

	tp_format__for_each(format, conv) {
		enum tp_code code = tp_conversion__code(conv);
		bool direct = tp_arg__is_field(conv->arg, field);

		if (code && direct)
			return code;
		if (code && is_text_offset(conv->arg, field))
			return TP_CODE_TEXT_OFFSET;
		/* Hex says nothing about what an address points to. Anything else does. */
		if (tp_arg__uses(conv->arg, field) && !(direct && strchr("pxX", conv->type)))
			silent = false;
	}

	return silent ? guess_code(field) : TP_CODE_NONE;
}
