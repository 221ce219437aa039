/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_DWARF_ZSTD_H
#define __PERF_DWARF_ZSTD_H

#include <libelf.h>
#include <stdbool.h>

/*
 * If libelf is too old for the zstd sections of the file @fd, closes that, and
 * returns a copy in which they are decompressed. Otherwise returns @fd.
 */
int dwarf_zstd__unpack(int fd);

/* After libdw has opened @elf: has it left out DIEs or lines that are in zstd? */
bool dwarf_zstd__is_unread(Elf *elf);

#endif /* __PERF_DWARF_ZSTD_H */
