/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_DWARF_DWZ_H
#define __PERF_DWARF_DWZ_H

#include <libelf.h>
#include <stdbool.h>

#include "build-id.h"

/* Names the file to which dwz has moved what several debug files share. */
struct dwz_link {
	const char *path;
	struct build_id id;
};

/* Returns false if @elf has none. Otherwise @link lasts as long as @elf. */
bool dwz_link__read(struct dwz_link *link, Elf *elf);
/* Stores in PATH_MAX bytes at @path where the link of the file @owner leads. */
void dwz_link__resolve(const struct dwz_link *link, const char *owner, char *path);
/* Is @elf, which may be NULL, the build that @link names? */
bool dwz_link__names(const struct dwz_link *link, Elf *elf);

#endif /* __PERF_DWARF_DWZ_H */
