/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BPF_FRAGMENT_H
#define __PERF_BPF_FRAGMENT_H

#include <linux/compiler.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

#include "synthetic-events.h"

struct perf_env;

/* What a run of fragments adds up to. See perf.data-file-format.txt. */
enum bpf_fragment_kind {
	BPF_FRAGMENT_PROG_INFO	= 1,
	BPF_FRAGMENT_BTF	= 2,
	BPF_FRAGMENT_IMAGE	= 3,
};

/* The contents of a feature section, for the caller to process and free. */
struct bpf_section {
	int feat;
	void *data;
	size_t size;
};

#ifdef HAVE_LIBBPF_SUPPORT
/**
 * perf_event__synthesize_bpf_fragments() - Write what @env has gained since last time.
 * @programs: Whether to write program info and BTF, which a file has in its header.
 *
 * Copies of images are always written, and then dropped from @env.
 *
 * Return: 0, or a negative number if memory ran out or @process failed.
 */
int perf_event__synthesize_bpf_fragments(const struct perf_tool *tool, struct perf_env *env,
					 bool programs, perf_event__handler_t process);

bool perf_event__is_bpf_fragment(const union perf_event *event);

/**
 * perf_env__add_bpf_fragment() - Take the next fragment.
 * @section: Has non-NULL data if this fragment completed one.
 *
 * Return: 0, -ENOMEM, or -EINVAL after saying what is damaged.
 */
int perf_env__add_bpf_fragment(struct perf_env *env, const union perf_event *event,
			       struct bpf_section *section);
#else
static inline int perf_event__synthesize_bpf_fragments(const struct perf_tool *tool __maybe_unused,
						       struct perf_env *env __maybe_unused,
						       bool programs __maybe_unused,
						       perf_event__handler_t process __maybe_unused)
{
	return 0;
}

static inline bool perf_event__is_bpf_fragment(const union perf_event *event __maybe_unused)
{
	return false;
}
#endif

#endif /* __PERF_BPF_FRAGMENT_H */
