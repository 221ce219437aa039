/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the kernel says of its JITed BPF code, as far as perf has recorded it.
 * Each program, subprogram, trampoline and dispatcher is a function with its own
 * DSO, map and symbol, which stay until the machine goes.
 */
#ifndef __PERF_BPF_JIT_H
#define __PERF_BPF_JIT_H

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <sys/types.h>

#include <linux/compiler.h>
#include <linux/perf_event.h>
#include <linux/types.h>

#include "util/synthetic-events.h"

struct dso;
struct machine;
struct map;
struct perf_bpil;
struct perf_env;
struct perf_record_ksymbol;
struct strbuf;
union perf_event;

/* The machine code of one function. */
struct bpf_code {
	/* They live as long as the DSO and its perf_env. */
	const u8 *bytes;
	u32 size;
	/* Where the kernel ran it. */
	u64 addr;
	/* Of the recorded kernel, whatever kind of task was running. */
	u16 e_machine;
	u32 e_flags;
	bool is_64_bit;
	bool big_endian;
};

/* The source of the code in [offset, end) of a function. */
struct bpf_line {
	u32 offset, end;
	/* 0 for code that the compiler ascribes to no line. */
	u32 nr;
	/* The text is empty if the compiler could not read the file. */
	const char *file, *text;
};

enum bpf_constant_kind {
	BPF_CONSTANT_NUMBER	= 0,
	/* An address that the kernel does not tell, such as that of a callback. */
	BPF_CONSTANT_UNKNOWN	= 1,
	BPF_CONSTANT_MAP	= 2,
	BPF_CONSTANT_MAP_VALUE	= 3,
};

/* A load of a value whose upper half is not zero. See perf.data-file-format.txt. */
struct bpf_constant {
	u16 size;
	u16 func;
	u32 map_id;
	/* The number, or the offset in the variable, or else in the map's value. */
	u64 value;
	u32 kind;
	u32 reserved;
	/* Neither name need end in a NUL. */
	char map_name[16];
	char variable[];
};

static inline const struct bpf_constant *bpf_constant__next(const struct bpf_constant *constant)
{
	return (const void *)constant + constant->size;
}

/* Those of one function. They live as long as its perf_env. */
struct bpf_constants {
	const struct bpf_constant *first, *end;
};

/* The kernel announces one page for a trampoline or dispatcher, and none is larger. */
#define BPF_IMAGE_MAX_SIZE	(256 * 1024)

/* The code of such an image, as it was read from /proc/kcore. */
struct bpf_image_copy {
	struct bpf_image_copy *next;
	/* From here on as in perf.data. */
	u64 addr;
	/* Of the ksymbol event, or 0 if the image was there from the start. */
	u64 time;
	u64 size;
	char name[512];
	u8 bytes[];
};

/* Traps fill unused space. One is 1, 2 or 4 bytes, and no code repeats 4 bytes four times. */
static inline bool bpf_image__is_filler(const u8 *bytes, size_t size)
{
	return size >= 16 && !memcmp(bytes, bytes + 4, 12);
}

struct bpf_fragment {
	struct perf_event_header header;
	u64 feat_id;
	u32 nr_programs;
	u32 kind;
	u32 total_size;
	u32 offset;
	u8 data[];
};

bool perf_event__is_bpf_fragment(const union perf_event *event);

#ifdef HAVE_LIBBPF_SUPPORT
/*
 * Returns 0, or the SYMBOL_ANNOTATE_ERRNO__BPF_* that says why there is no code. That
 * of an image may end in unrelated bytes, as the kernel does not tell its size.
 */
int dso__bpf_code(struct dso *dso, struct bpf_code *code);
/* NULL without line info, or if that is damaged, which is warned about once. */
const struct bpf_line *dso__bpf_line(struct dso *dso, u64 offset);
/* After dso__bpf_code(). Empty if none were recorded, or damaged ones, which is warned about. */
struct bpf_constants dso__bpf_constants(struct dso *dso);

/* Appends the constants of the program @fd if it can. Like realloc(), but never fails. */
struct perf_bpil *bpil_add_constants(struct perf_bpil *linear, int fd);

/* Adds or retires a function. Returns 0 or -ENOMEM. */
int machine__process_bpf_ksymbol(struct machine *machine, const struct perf_record_ksymbol *event,
				 u64 time);
/* Ties the latest functions to the program @id, now or when its info comes. 0 or -ENOMEM. */
int machine__process_bpf_load(struct machine *machine, u32 id);
void machine__exit_bpf(struct machine *machine);
/* A reference to the BPF map that was at @addr while @caller was loaded, or NULL. */
struct map *dso__bpf_target(struct dso *caller, u64 addr);

/* Like pwrite(), but -1 unless all before @offset is known. */
ssize_t bpf_image__poke(struct dso *dso, u64 offset, const u8 *data, size_t size);
/* Keeps the code that @event announces in @env, if /proc/kcore can be read. */
void perf_env__copy_bpf_image(struct perf_env *env, const struct perf_record_ksymbol *event,
			      u64 time);

/*
 * Returns the feature whose @section, to be released, this fragment has completed.
 * Else 0, -ENOMEM, or -EINVAL after saying what is damaged.
 */
int perf_env__add_bpf_fragment(struct perf_env *env, const union perf_event *event,
			       struct strbuf *section);
/*
 * Writes the copies of images that @env has gained since last time and, with @programs,
 * the program info and BTF, which a file has in its header. Negative on failure.
 */
int perf_event__synthesize_bpf_fragments(const struct perf_tool *tool, struct perf_env *env,
					 bool programs, perf_event__handler_t process);
#else
static inline int dso__bpf_code(struct dso *dso __maybe_unused,
				struct bpf_code *code __maybe_unused)
{
	return -EOPNOTSUPP;
}

static inline const struct bpf_line *dso__bpf_line(struct dso *dso __maybe_unused,
						   u64 offset __maybe_unused)
{
	return NULL;
}

static inline struct bpf_constants dso__bpf_constants(struct dso *dso __maybe_unused)
{
	return (struct bpf_constants) {};
}

static inline void machine__exit_bpf(struct machine *machine __maybe_unused) {}

static inline struct map *dso__bpf_target(struct dso *dso __maybe_unused, u64 addr __maybe_unused)
{
	return NULL;
}

static inline int perf_event__synthesize_bpf_fragments(const struct perf_tool *tool __maybe_unused,
						       struct perf_env *env __maybe_unused,
						       bool programs __maybe_unused,
						       perf_event__handler_t process __maybe_unused)
{
	return 0;
}
#endif

#endif /* __PERF_BPF_JIT_H */
