/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __FUZZ_H
#define __FUZZ_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <linux/types.h>

union perf_event;

/* What is left of one input. */
struct input {
	const u8 *data;
	size_t size;
};

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* Each target defines these two. They run in the target's own directory. */
void fuzz__init(void);
void fuzz__run(struct input in);

/* Takes up to @size bytes. */
struct input input__take(struct input *in, size_t size);
/* Takes a little-endian number, or as much of it as is left. */
u64 input__number(struct input *in, size_t size);
/* Takes text up to a NUL. Free it. */
char *input__string(struct input *in);
/* A copy of exactly that size, so that a read past its end is noticed. Free it. */
void *input__copy(struct input in);

void input__write_file(struct input in, const char *path);
/* Writes a recording in pipe format, of those of the records in @in that are @wanted. */
void input__write_recording(struct input in, const char *path,
			    bool (*wanted)(const union perf_event *event));

/* Reads all of @text, which may be NULL, as printing it would. */
void fuzz__use(const char *text);

#define fuzz__assert(condition) do {						\
	if (!(condition)) {							\
		fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
		abort();							\
	}									\
} while (0)

#endif /* __FUZZ_H */
