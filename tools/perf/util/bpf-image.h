/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BPF_IMAGE_H
#define __PERF_BPF_IMAGE_H

#include <linux/types.h>
#include <perf/event.h>
#include <stdbool.h>
#include <sys/types.h>

struct bpf_code;
struct dso;
struct perf_env;

/* The kernel announces one page for an image, and no page is larger than this. */
#define BPF_IMAGE_MAX_SIZE	(256 * 1024)

/* The code of a trampoline or dispatcher, as it was read from /proc/kcore. */
struct bpf_image_copy {
	struct bpf_image_copy *next;
	/* From here on as in perf.data. */
	u64 addr;
	/* Of the ksymbol event, or 0 if the image was there from the start. */
	u64 time;
	u64 size;
	char name[KSYM_NAME_LEN];
	u8 bytes[];
};

/** perf_env__add_bpf_image() - Hand a malloc()ed @copy over to @env. */
void perf_env__add_bpf_image(struct perf_env *env, struct bpf_image_copy *copy);

/**
 * perf_env__copy_bpf_image() - Keep the code that @event announces in @env.
 *
 * Does nothing if /proc/kcore cannot be read.
 */
void perf_env__copy_bpf_image(struct perf_env *env, const struct perf_record_ksymbol *event,
			      u64 time);

/**
 * bpf_image__code() - Find the code of a trampoline or dispatcher.
 *
 * It may be followed by unrelated bytes, as the kernel does not tell its size.
 *
 * Return: 0 or SYMBOL_ANNOTATE_ERRNO__BPF_IMAGE_NOT_RECORDED.
 */
int bpf_image__code(struct dso *dso, struct bpf_code *code);

/** bpf_image__read() - Like pread(), but -1 if the code is not known. */
ssize_t bpf_image__read(struct dso *dso, u64 offset, u8 *data, size_t size);

/** bpf_image__poke() - Like pwrite(), but -1 unless all before @offset is known. */
ssize_t bpf_image__poke(struct dso *dso, u64 offset, const u8 *data, size_t size);

/** bpf_image__is_filler() - Does @bytes start with the traps that fill unused space? */
bool bpf_image__is_filler(const u8 *bytes, size_t size);

#endif /* __PERF_BPF_IMAGE_H */
