// SPDX-License-Identifier: GPL-2.0
/* Runs the beautifiers on values that no event has had, to find those that a filter names. */
#include "trace/trace.h"

#include <sys/socket.h>
#include <linux/string.h>
#include "util/outbuf.h"
#include "util/tracepoint/tp.h"

static struct syscall_arg_fmt column__fmt(const struct tp_column *column)
{
	struct tep_format_field field = *column->format;
	const struct syscall_fmt *syscall = NULL;
	struct syscall_arg_fmt fmt = {};

	if (!strcmp(field.event->system, "syscalls") &&
	    strstarts(field.event->name, "sys_enter_")) {
		const char *name = field.event->name + strlen("sys_enter_");

		syscall = syscall_fmt__find(name) ?: syscall_fmt__find_by_alias(name);
	}
	/* The first field is the number of the system call. */
	if (syscall && column->index >= 1 && column->index <= RAW_SYSCALL_ARGS_NUM)
		fmt = syscall->arg[column->index - 1];

	field.next = NULL;
	syscall_arg_fmt__init_array(&fmt, &field, /*use_btf=*/NULL);

	/* signal:signal_generate prints a number, but there is no doubt what URG means. */
	if (!fmt.scnprintf && !strcmp(field.name, "sig"))
		fmt.scnprintf = SCA_SIGNUM;
	return fmt;
}

void trace__spell_value(void *vtrace, const struct tp_column *column, u64 value, bool prefix,
			struct outbuf *out)
{
	/* The protocol of a socket has a name only after this family. */
	unsigned long others[RAW_SYSCALL_ARGS_NUM] = { AF_INET };
	struct syscall_arg_fmt fmt = column__fmt(column);
	struct trace *trace = vtrace;
	struct syscall_arg arg = {
		.args			= (unsigned char *)others,
		.fmt			= &fmt,
		.trace			= trace,
		.show_string_prefix	= prefix,
	};
	bool live = trace->live;
	char bf[1024];

	/* These have no names. */
	if (!fmt.scnprintf || fmt.from_user || fmt.scnprintf == SCA_PID ||
	    fmt.scnprintf == SCA_FD || fmt.scnprintf == SCA_FILENAME || fmt.scnprintf == SCA_PTR)
		return;

	trace->nobody = trace->nobody ?: thread__new(/*pid=*/-1, /*tid=*/-1);
	arg.thread = trace->nobody;
	if (!thread__trace(arg.thread, trace))
		return;

	/* Keep them out of /proc. */
	trace->live = false;
	outbuf__add(out, bf, syscall_arg_fmt__scnprintf_val(&fmt, bf, sizeof(bf), &arg, value));
	trace->live = live;
}
