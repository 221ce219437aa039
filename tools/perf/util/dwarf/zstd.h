/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_DWARF_ZSTD_H
#define __PERF_DWARF_ZSTD_H

#include <elfutils/version.h>
#include <libelf.h>
#include <stdbool.h>

/* What can be wrong with a .dwo file. libdw opens those itself. */
#define DWARF_DWO_TROUBLE (_ELFUTILS_PREREQ(0, 189) ? "missing or from another build" :	\
	"missing, from another build, or compressed with zstd (which takes libelf 0.189)")

/*
 * If libelf is too old for the zstd sections of the file @fd, closes that, and
 * returns a copy in which they are decompressed. Otherwise returns @fd.
 */
int dwarf_zstd__unpack(int fd);

/* After libdw has opened @elf: has it left out DIEs or lines that are in zstd? */
bool dwarf_zstd__is_unread(Elf *elf);

#endif /* __PERF_DWARF_ZSTD_H */
