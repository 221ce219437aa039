/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_AUGMENTED_RAW_SYSCALLS_H
#define __PERF_AUGMENTED_RAW_SYSCALLS_H

/* What perf trace and its BPF program say to each other. */

#define AUGMENT_NR_SYSCALLS	1024
#define AUGMENT_NR_REGS		6
#define AUGMENT_MAX_VALUE	4096

enum augment_kind {
	AUGMENT_NOTHING,
	AUGMENT_STRING,
	/* Has the size of the rule. */
	AUGMENT_STRUCT,
	/* The next register has its size, and the rule limits that. */
	AUGMENT_BUFFER,
	/* Strings, one after another. If there were more, a byte that is not NUL follows. */
	AUGMENT_ARGV,
	/* A descriptor, which gives a struct augment_file. */
	AUGMENT_FILE,
};

/* What to copy for one register of a system call. */
struct augment_rule {
	__u16	kind;
	__u16	size;
};

/* The call is by the 32-bit ABI of a 64-bit kernel. */
#define AUGMENT_COMPAT		1
/* The record comes before a raw_syscalls:sys_exit, and has no items. */
#define AUGMENT_EXIT		2
/* Some memory could not be read. A record with AUGMENT_AGAIN will follow. */
#define AUGMENT_INCOMPLETE	4
#define AUGMENT_AGAIN		8

/* Comes just before the call's raw_syscalls:sys_enter, from the same CPU. */
struct augment_record {
	__s32	nr;
	__u32	flags;
	/* Left for perf to fill in. */
	__s32	tid;
	/* Of the items that follow. */
	__u32	size;
	__u64	regs[AUGMENT_NR_REGS];
};

/* Starts at a multiple of 8 bytes. The beautifiers know it as struct augmented_arg. */
struct augment_item {
	__u32	size;
	__u32	reg;
	char	value[];
};

#define AUGMENT_MAX_ARGS	64
/* A string of an argv that is longer than this has been cut. */
#define AUGMENT_MAX_ARG_LEN	256

struct augment_file {
	__u64	ino;
	__u32	fs_magic;
	__u32	dev_maj;
	/* It is in no directory, like a pipe. */
	__u32	anonymous;
	__u32	deleted;
	/* The components of the path, last first, each with a NUL. */
	char	names[];
};

#endif /* __PERF_AUGMENTED_RAW_SYSCALLS_H */
