// SPDX-License-Identifier: GPL-2.0
/* BPF code as an ELF file, for objdump. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <linux/ctype.h>

#include "annotate.h"
#include "bpf-code.h"
#include "disasm.h"
#include "dso.h"
#include "map.h"
#include "symbol.h"

#ifdef HAVE_JITDUMP
#include "genelf.h"

/* objdump echoes the name, and its output is parsed. */
static const char *plain_name(const char *name)
{
	for (const char *c = name; *c; c++) {
		if (!isalnum(*c) && *c != '_' && *c != '.')
			return "bpf_prog";
	}
	return name;
}

/*
 * The file is in memory and has no name, so that nobody else can open it and
 * no error or signal can leave it behind. Children inherit the descriptor.
 *
 * Returns 0, an errno, or a SYMBOL_ANNOTATE_ERRNO__*.
 */
int bpf_code__open_elf(const struct bpf_code *code, u64 addr, const struct map_symbol *ms, int *fd)
{
	struct perf_env *env = dso__bpf_prog(map__dso(ms->map))->env;
	struct bpf_machine machine = bpf_machine__of(env, code->addr);
	const struct jit_elf_target target = {
		.e_machine = machine.e_machine,
		.e_flags = machine.e_flags,
		.is_64_bit = machine.is_64_bit,
		.big_endian = machine.big_endian,
		.text_addr = addr,
	};
	int err;

	*fd = memfd_create("perf-bpf", 0);
	if (*fd < 0)
		return errno;

	errno = 0;
	if (!fchmod(*fd, 0600) &&
	    !jit_write_elf(*fd, &target, addr, plain_name(ms->sym->name), code->bytes, code->size,
			   /*debug=*/NULL, 0, /*unwinding=*/NULL, 0, 0))
		return 0;

	err = errno ?: EINVAL;
	close(*fd);
	return err;
}
#else
int bpf_code__open_elf(const struct bpf_code *code __maybe_unused, u64 addr __maybe_unused,
		       const struct map_symbol *ms __maybe_unused, int *fd __maybe_unused)
{
	return SYMBOL_ANNOTATE_ERRNO__BPF_NO_GENELF;
}
#endif
