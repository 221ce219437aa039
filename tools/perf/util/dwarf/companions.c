// SPDX-License-Identifier: GPL-2.0
#include "dwarf/companions.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "build-id.h"
#include "copyfile.h"
#include "dso.h"
#include "dwarf/dwz.h"
#include "path.h"
#include "util.h"

bool filename__has_dwp(const char *path)
{
	char dwp[PATH_MAX];

	scnprintf(dwp, sizeof(dwp), "%s.dwp", path);
	return is_regular_file(dwp);
}

bool dso__find_file_with_dwp(struct dso *dso, char *path)
{
	if (dso__build_id_filename(dso, path, PATH_MAX, /*is_debug=*/true) &&
	    filename__has_dwp(path))
		return true;

	/* The package may have been made after the binary was cached. */
	strlcpy(path, dso__long_name(dso), PATH_MAX);
	return dso__symtab_type(dso) == DSO_BINARY_TYPE__BUILD_ID_CACHE &&
	       filename__has_dwp(path) && filename__has_build_id(path, dso__bid(dso));
}

/* Nothing but its age tells whether a package is the one that was copied before. */
static bool cache_dwp(const char *owner, const char *cached_owner)
{
	char from[PATH_MAX], to[PATH_MAX];
	struct stat original, copy;

	scnprintf(from, sizeof(from), "%s.dwp", owner);
	scnprintf(to, sizeof(to), "%s.dwp", cached_owner);
	if (stat(from, &original) || !S_ISREG(original.st_mode))
		return false;

	if (stat(to, &copy) || copy.st_mtime <= original.st_mtime) {
		unlink(to);
		copyfile_mode(from, to, original.st_mode & 0644);
	}
	return true;
}

/* Stores where the link of @file leads, if that is the build it names. */
static bool find_dwz(const char *file, char *path)
{
	int fd = open(file, O_RDONLY | O_CLOEXEC);
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	struct dwz_link link;
	bool found = dwz_link__read(&link, elf);

	if (found)
		dwz_link__resolve(&link, file, path);
	elf_end(elf);
	if (fd >= 0)
		close(fd);

	fd = found && is_regular_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	if (fd < 0)
		return false;

	elf = elf_begin(fd, ELF_C_READ, NULL);
	found = dwz_link__names(&link, elf);
	elf_end(elf);
	close(fd);
	return found;
}

static void cache_dwz(const char *owner, const char *dir)
{
	char from[PATH_MAX], to[PATH_MAX];
	struct stat st;

	path__join(to, sizeof(to), dir, "dwz");
	if (!access(to, F_OK) || !find_dwz(owner, from) || stat(from, &st))
		return;

	/* A distribution's serves many binaries, and is not written to. */
	if (!strstarts(from, "/usr/lib/debug/") || link(from, to))
		copyfile_mode(from, to, st.st_mode & 0644);
}

int filename__open_cached_dwz(const char *path)
{
	char dwz[PATH_MAX];

	if (!strstarts(path, buildid_dir))
		return -1;

	scnprintf(dwz, sizeof(dwz), "%.*sdwz", (int)(perf_basename(path) - path), path);
	return open(dwz, O_RDONLY | O_CLOEXEC);
}

void dwarf_companions__cache(const char *binary, const char *debug, const char *dir)
{
	char cached[PATH_MAX];

	path__join(cached, sizeof(cached), dir, "debug");
	if (!is_regular_file(cached))
		path__join(cached, sizeof(cached), dir, "elf");

	if (!cache_dwp(binary, cached) && debug)
		cache_dwp(debug, cached);
	cache_dwz(debug ?: binary, dir);
	cache_dwz(cached, dir);
}
