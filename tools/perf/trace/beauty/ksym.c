// SPDX-License-Identifier: GPL-2.0
#include "trace/beauty/beauty.h"

#include <inttypes.h>
#include <string.h>
#include "trace/ksyms.h"
#include "trace/tp_code.h"

/* By hand, as scnprintf() would cost more than the rest of the line. */
static size_t format_symbol(char *bf, size_t size, const char *name, u64 offset)
{
	size_t len = strlen(name);
	int shift = 0;

	if (len + sizeof("+0xffffffffffffffff") > size)
		return scnprintf(bf, size, offset ? "%s+%#" PRIx64 : "%s", name, offset);

	memcpy(bf, name, len);
	if (offset) {
		memcpy(bf + len, "+0x", 3);
		len += 3;
		while (offset >> shift > 0xf)
			shift += 4;
		for (; shift >= 0; shift -= 4)
			bf[len++] = "0123456789abcdef"[(offset >> shift) & 0xf];
	}
	bf[len] = '\0';
	return len;
}

/* arg->parm is an enum tp_code. */
size_t syscall_arg__scnprintf_ksym(char *bf, size_t size, struct syscall_arg *arg)
{
	struct ksyms *ksyms = trace__ksyms(arg->trace);
	enum tp_code code = (uintptr_t)arg->parm;
	u64 addr = arg->wide_val, start;
	const char *name;

	if (code == TP_CODE_TEXT_OFFSET) {
		s64 offset = (s32)addr;

		if (!ksyms->stext)
			return scnprintf(bf, size, "_stext%c%#" PRIx64, offset < 0 ? '-' : '+',
					 (u64)(offset < 0 ? -offset : offset));
		addr = ksyms->stext + offset;
	}

	if (!addr)
		return scnprintf(bf, size, "NULL");

	name = ksyms__find(ksyms, addr - (code == TP_CODE_RETURN_ADDRESS), &start);
	if (!name)
		return scnprintf(bf, size, "%#" PRIx64, addr);
	return format_symbol(bf, size, name, addr - start);
}
