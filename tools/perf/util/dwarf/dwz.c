// SPDX-License-Identifier: GPL-2.0
#include "dwarf/dwz.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "symbol.h"
#include "util.h"

/* The path in .debug_sup follows a version and a flag. */
#define SUP_HEADER_SIZE 3

/* Reads the string that is @skip bytes into the section @name, and says what follows it. */
static bool read_path(struct dwz_link *link, Elf *elf, const char *name, size_t skip,
		      const u8 **rest, size_t *size)
{
	Elf_Data *data = NULL;
	GElf_Ehdr ehdr;
	GElf_Shdr shdr;

	if (gelf_getehdr(elf, &ehdr))
		data = elf_getdata(elf_section_by_name(elf, &ehdr, &shdr, name, NULL), NULL);
	if (!data || !data->d_buf || data->d_size <= skip)
		return false;

	link->path = data->d_buf + skip;
	skip += strnlen(link->path, data->d_size - skip) + 1;
	*rest = data->d_buf + skip;
	*size = data->d_size - skip;
	return skip <= data->d_size;
}

static void set_id(struct build_id *id, const u8 *bytes, size_t size)
{
	build_id__init(id, bytes, min_t(size_t, size, BUILD_ID_SIZE));
}

/* Both ends of the link have this section. The shared file has no path in it. */
static bool read_sup(struct dwz_link *link, Elf *elf)
{
	const u8 *checksum;
	size_t size;

	if (!read_path(link, elf, ".debug_sup", SUP_HEADER_SIZE, &checksum, &size) || !size)
		return false;

	/* Its length comes first. */
	set_id(&link->id, checksum + 1, size - 1);
	return true;
}

bool dwz_link__read(struct dwz_link *link, Elf *elf)
{
	const u8 *id;
	size_t size;

	if (!read_path(link, elf, ".gnu_debugaltlink", 0, &id, &size))
		return read_sup(link, elf) && *link->path;

	set_id(&link->id, id, size);
	return true;
}

void dwz_link__resolve(const struct dwz_link *link, const char *owner, char *path)
{
	char *real = link->path[0] == '/' ? NULL : realpath(owner, NULL);

	scnprintf(path, PATH_MAX, "%.*s%s", real ? (int)(perf_basename(real) - real) : 0,
		  real ?: "", link->path);
	free(real);
}

bool dwz_link__names(const struct dwz_link *link, Elf *elf)
{
	const void *bytes;
	ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
	struct dwz_link self;

	if (size > 0)
		set_id(&self.id, bytes, size);
	else if (!read_sup(&self, elf) || *self.path)
		return false;
	return !build_id__cmp(&self.id, &link->id);
}
