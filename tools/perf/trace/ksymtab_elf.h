/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TRACE_KSYMTAB_ELF_H
#define __PERF_TRACE_KSYMTAB_ELF_H

#include <errno.h>
#include <linux/compiler.h>

struct ksymtab;

#ifdef HAVE_LIBELF_SUPPORT
/*
 * Fills an empty table with what kallsyms would list for a vmlinux, at link
 * addresses. Returns 0, -ENOEXEC if it is no ELF file, or another negative errno.
 */
int ksymtab__read_vmlinux(struct ksymtab *tab, const char *path);
#else
static inline int ksymtab__read_vmlinux(struct ksymtab *tab __maybe_unused,
					const char *path __maybe_unused)
{
	return -EOPNOTSUPP;
}
#endif

#endif /* __PERF_TRACE_KSYMTAB_ELF_H */
