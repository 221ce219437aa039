/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_OUTPUT_FILE_H
#define __PERF_OUTPUT_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

/*
 * A file that gets its name only when it is complete. A pipe or a device is
 * written in place. Only one can be open at a time. Errors are -errno.
 */
struct output_file {
	FILE *stream;
	bool replace;
	char path[PATH_MAX];
	/* Empty if written in place */
	char temporary[PATH_MAX];
};

/* Gives the error that opening would give: -EEXIST if @path exists and not @replace. */
int output_file__check(const char *path, bool replace);
int output_file__open(struct output_file *file, const char *path, bool replace);
/* Both close the file. If any write has failed, so does committing, and nothing is left. */
int output_file__commit(struct output_file *file);
void output_file__discard(struct output_file *file);

/* Until called with NULL, a signal that is sent to end perf removes @path first. */
void remove_on_signal(const char *path);
bool is_same_file(const char *a, const char *b);

#endif /* __PERF_OUTPUT_FILE_H */
