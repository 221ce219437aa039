// SPDX-License-Identifier: GPL-2.0
/* The arguments of i386 system calls, by the formats of their 64-bit relatives. */
#include "trace/trace.h"

#include <linux/string.h>
#include "trace/beauty/syscalltbl.h"

/* The calls that differ from their relatives by more than a suffix such as "64". */
static const struct {
	const char	*name, *relative;
	u8		regs[RAW_SYSCALL_ARGS_NUM];
} differing[] = {
	{ "_llseek",		"lseek",		{ 1, 0x23, 5 } },
	{ "_newselect",		"select",		{ 1, 2, 3, 4, 5 } },
	{ "clone",		"clone",		{ 1, 2, 3, 5, 4 } },
	{ "fadvise64",		"fadvise64",		{ 1, 0x32, 4, 5 } },
	{ "fadvise64_64",	"fadvise64",		{ 1, 0x32, 0x54, 6 } },
	{ "fallocate",		"fallocate",		{ 1, 2, 0x43, 0x65 } },
	{ "fanotify_mark",	"fanotify_mark",	{ 1, 2, 0x43, 5, 6 } },
	{ "fstatat64",		"newfstatat",		{ 1, 2, 3, 4 } },
	{ "fstatfs64",		"fstatfs",		{ 1, 3 } },
	{ "ftruncate64",	"ftruncate",		{ 1, 0x32 } },
	{ "mmap",		"old_mmap",		{ 1 } },
	{ "mmap2",		"mmap",			{ 1, 2, 3, 4, 5, 6 } },
	{ "pread64",		"pread64",		{ 1, 2, 3, 0x54 } },
	{ "pwrite64",		"pwrite64",		{ 1, 2, 3, 0x54 } },
	{ "readahead",		"readahead",		{ 1, 0x32, 4 } },
	{ "select",		"old_select",		{ 1 } },
	{ "sigreturn",		"rt_sigreturn",		{} },
	{ "statfs64",		"statfs",		{ 1, 3 } },
	{ "sync_file_range",	"sync_file_range",	{ 1, 0x32, 0x54, 6 } },
	{ "truncate64",		"truncate",		{ 1, 0x32 } },
	{ "ugetrlimit",		"getrlimit",		{ 1, 2 } },
	{ "umount",		"umount2",		{ 1 } },
	{ "waitpid",		"wait4",		{ 1, 2, 3 } },
};

/* Sets @sc's registers, and returns the name of its relative, which may be in @bf. */
const char *syscall__i386_relative(struct syscall *sc, char *bf, size_t size)
{
	static const char * const suffixes[] = { "_time64", "64", "32" };

	for (size_t i = 0; i < ARRAY_SIZE(differing); i++) {
		if (!strcmp(sc->name, differing[i].name)) {
			memcpy(sc->regs, differing[i].regs, sizeof(sc->regs));
			return differing[i].relative;
		}
	}

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		const char *suffix = strstr(sc->name, suffixes[i]);

		if (suffix && syscalltbl__id(EM_X86_64, sc->name) < 0) {
			scnprintf(bf, size, "%.*s", (int)(suffix - sc->name), sc->name);
			return bf;
		}
	}
	return sc->name;
}

/* Fills and returns @args, which may be @regs. Those need not be aligned. */
void *syscall__i386_args(const struct syscall *sc, const void *regs,
			 unsigned long args[RAW_SYSCALL_ARGS_NUM])
{
	unsigned long from_one[1 + RAW_SYSCALL_ARGS_NUM] = {};

	memcpy(from_one + 1, regs, sizeof(from_one) - sizeof(*from_one));
	for (int i = 0; i < RAW_SYSCALL_ARGS_NUM; i++)
		args[i] = (u64)from_one[sc->regs[i] >> 4] << 32 | (u32)from_one[sc->regs[i] & 0xf];

	/* It counts its offset in pages. */
	if (!strcmp(sc->name, "mmap2"))
		args[5] *= 4096;
	return args;
}
