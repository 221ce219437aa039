/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BPF_LINES_H
#define __PERF_BPF_LINES_H

#include <linux/types.h>

struct dso;

/**
 * struct bpf_line - The source of the code from @offset up to the next line's.
 * @offset: In the JITed function.
 * @nr: 0 for code that the compiler ascribes to no line.
 * @file: The name of the source file.
 * @text: Empty if the compiler could not read the file.
 */
struct bpf_line {
	u32 offset;
	u32 nr;
	const char *file;
	const char *text;
};

struct bpf_lines {
	u32 nr;
	struct bpf_line line[];
};

/**
 * dso__bpf_lines() - The lines of a BPF function, by rising offset.
 *
 * Return: A table that the DSO owns. It is NULL or empty if there is no line
 * info, or if that is damaged, which is warned about once.
 */
const struct bpf_lines *dso__bpf_lines(struct dso *dso);

/**
 * bpf__addr2line() - Look up the code at @offset. @file and @line_nr may be NULL.
 *
 * Return: 1, with a @file to free, or 0 if the code has no line.
 */
int bpf__addr2line(struct dso *dso, u64 offset, char **file, unsigned int *line_nr);

#endif /* __PERF_BPF_LINES_H */
