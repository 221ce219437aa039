// SPDX-License-Identifier: GPL-2.0
/* Names a file that the BPF augmenter has looked up, as /proc/PID/fd would. */
#include "trace/beauty/beauty.h"

#include <linux/magic.h>
#include "util/bpf_skel/augmented_raw_syscalls.h"
#include "util/outbuf.h"

#ifndef PID_FS_MAGIC
#define PID_FS_MAGIC 0x50494446
#endif

static void print_path(const char *names, const char *end, bool deleted, struct outbuf *out)
{
	outbuf__addstr(out, end > names ? "<" : "</");
	while (end > names) {
		const char *name = --end;

		while (name > names && name[-1])
			name--;
		outbuf__addch(out, '/');
		outbuf__add_escaped(out, name, end - name);
		end = name;
	}
	outbuf__addstr(out, deleted ? " (deleted)>" : ">");
}

size_t syscall_arg__scnprintf_augmented_fd(char *bf, size_t size, struct syscall_arg *arg)
{
	const struct augment_file *file = (void *)arg->augmented.args->value;
	const char *end = (const char *)file + arg->augmented.args->size;
	u32 magic = file->fs_magic;
	struct outbuf out;

	arg->dev_maj = file->dev_maj;
	outbuf__init(&out, bf, size, /*fp=*/NULL);
	outbuf__add_signed(&out, (int)arg->val);

	if (!file->anonymous || magic == TMPFS_MAGIC || magic == HUGETLBFS_MAGIC) {
		print_path(file->names, end, file->deleted || file->anonymous, &out);
	} else if (magic == PIPEFS_MAGIC || magic == SOCKFS_MAGIC) {
		outbuf__addstr(&out, magic == PIPEFS_MAGIC ? "<pipe:[" : "<socket:[");
		outbuf__add_unsigned(&out, file->ino);
		outbuf__addstr(&out, "]>");
	} else if (magic == ANON_INODE_FS_MAGIC || magic == PID_FS_MAGIC) {
		outbuf__addstr(&out, "<anon_inode:");
		outbuf__addstr(&out, magic == PID_FS_MAGIC ? "[pidfd]" : file->names);
		outbuf__addch(&out, '>');
	}
	return outbuf__flush(&out);
}
