/* SPDX-License-Identifier: GPL-2.0 */
/* Annotation of JITed BPF code. Where there are args, args->bpf is the code of args->ms. */
#ifndef __PERF_ANNOTATE_BPF_H
#define __PERF_ANNOTATE_BPF_H

#include "util/annotate.h"
#include "util/bpf-jit/bpf-jit.h"

#ifdef HAVE_JITDUMP
/* Opens an ELF file with the code. Returns 0, an errno, or a SYMBOL_ANNOTATE_ERRNO__*. */
int annotate_bpf__open_elf(const struct annotate_args *args, int *fd);
#else
static inline int annotate_bpf__open_elf(const struct annotate_args *args __maybe_unused,
					 int *fd __maybe_unused)
{
	return SYMBOL_ANNOTATE_ERRNO__BPF_NO_GENELF;
}
#endif

/* The <name> of bpf_prog_<tag>_<name>, or any other @symbol as it is. */
const char *annotate_bpf__plain_name(const char *symbol);
/* Whether @name is that of @sym or, for a BPF function, the plain one. */
bool symbol__answers_to(const struct symbol *sym, struct map *map, const char *name);

/* These add to the listing that a disassembler has made. Errors are -ENOMEM. */
int annotate_bpf__name_targets(struct annotate_args *args);
int annotate_bpf__add_source(struct annotate_args *args);
void annotate_bpf__name_maps(struct annotate_args *args);
void annotate_bpf__mark_tail_calls(struct annotate_args *args);
/* For a trampoline or dispatcher. Returns 0 or SYMBOL_ANNOTATE_ERRNO__BPF_IMAGE_REWRITTEN. */
int annotate_bpf__trim_image(struct annotate_args *args);

#endif /* __PERF_ANNOTATE_BPF_H */
