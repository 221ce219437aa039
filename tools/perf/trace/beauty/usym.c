// SPDX-License-Identifier: GPL-2.0
/* Names the addresses of a program's own code. */
#include "trace/beauty/beauty.h"

#include <elf.h>
#include <event-parse.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include "util/addr_location.h"
#include "util/map.h"
#include "util/outbuf.h"
#include "util/symbol.h"
#include "util/thread.h"
#include "util/tracepoint/tp.h"

bool usym__is_code(const struct tep_format_field *field)
{
	const char *name = field->name;

	return !strcmp(name, "__probe_ip") || !strcmp(name, "__probe_func") ||
	       !strcmp(name, "__probe_ret_ip") || !strcmp(name, "sa_handler") ||
	       (!strcmp(name, "ip") && !strcmp(field->event->name, "page_fault_user"));
}

/* Returns 0 if @addr is in no function. A call may be the last instruction of one. */
static size_t thread__scnprintf_code(struct thread *thread, u64 addr, bool after_call,
				     char *bf, size_t size)
{
	struct addr_location al;
	size_t printed = 0;

	addr_location__init(&al);
	if (thread && thread__find_symbol(thread, PERF_RECORD_MISC_USER, addr - after_call, &al) &&
	    (map__prot(al.map) & PROT_EXEC) && symbol__type(al.sym) != STT_OBJECT) {
		u64 offset = al.addr + after_call - al.sym->start;

		printed = scnprintf(bf, size, offset ? "%s+%#" PRIx64 : "%s", al.sym->name, offset);
	}
	addr_location__exit(&al);
	return printed;
}

/* A kprobe has the same fields as a uprobe. For those, arg->parm is an enum tp_code. */
size_t syscall_arg__scnprintf_usym(char *bf, size_t size, struct syscall_arg *arg)
{
	bool after_call = (uintptr_t)arg->parm == TP_CODE_RETURN_ADDRESS;

	return thread__scnprintf_code(arg->thread, arg->wide_val, after_call, bf, size) ?:
	       (arg->parm ? SCA_KSYM : SCA_PTR)(bf, size, arg);
}

/* @bf has @printed bytes of libbpf's text for a struct sigaction. Returns the new length. */
size_t usym__name_handler(char *bf, size_t size, size_t printed, struct syscall_arg *arg)
{
	char *value = strstr(bf, "(__sighandler_t)0x"), *end, *rest, name[1024];
	struct outbuf out;
	size_t len;

	if (!value)
		return printed;

	value = strchr(value, ')') + 1;
	len = thread__scnprintf_code(arg->thread, strtoull(value, &end, 16), /*after_call=*/false,
				     name, sizeof(name));
	rest = len ? strdup(end) : NULL;
	if (!rest)
		return printed;

	outbuf__init(&out, value, bf + size - value, /*fp=*/NULL);
	outbuf__add_escaped(&out, name, len);
	outbuf__addstr(&out, rest);
	free(rest);
	return value - bf + outbuf__flush(&out);
}
