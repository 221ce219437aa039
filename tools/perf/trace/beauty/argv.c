// SPDX-License-Identifier: GPL-2.0
#include "trace/beauty/beauty.h"

#include "util/bpf_skel/augmented_raw_syscalls.h"
#include "util/outbuf.h"

size_t syscall_arg__scnprintf_argv(char *bf, size_t size, struct syscall_arg *arg)
{
	const char *start, *end;
	struct outbuf out;

	if (!arg->augmented.args)
		return syscall_arg__scnprintf_ptr(bf, size, arg);

	start = (const char *)arg->augmented.args->value;
	end = start + arg->augmented.args->size;

	outbuf__init(&out, bf, size, /*fp=*/NULL);
	for (const char *pos = start; pos < end;) {
		size_t len = strnlen(pos, end - pos);

		outbuf__addstr(&out, pos == start ? "[" : ", ");
		if (pos + len < end)
			outbuf__add_quoted(&out, pos, min_t(size_t, len, AUGMENT_MAX_ARG_LEN));
		if (pos + len == end || len > AUGMENT_MAX_ARG_LEN)
			outbuf__addstr(&out, "...");
		pos += len + 1;
	}
	outbuf__addch(&out, ']');
	return outbuf__flush(&out);
}
