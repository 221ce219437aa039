// SPDX-License-Identifier: GPL-2.0
#include "mapped-file.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "build-id.h"
#include "dso.h"
#include "namespaces.h"
#include "symbol.h"

const struct build_id build_id_of_lost_file = {
	.data = { [0 ... BUILD_ID_SIZE - 1] = 0xff },
	.size = BUILD_ID_SIZE,
};

int fd__read_build_id(int fd, struct build_id *bid)
{
	char path[32];

	scnprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return filename__read_build_id(path, bid);
}

static __printf(2, 3) int open_if_same(const struct dso_id *id, const char *format, ...)
{
	struct build_id bid = { .size = 0, };
	char path[PATH_MAX];
	struct stat st;
	va_list args;
	int fd;

	va_start(args, format);
	vscnprintf(path, sizeof(path), format, args);
	va_end(args);

	/* The device numbers are no help: on btrfs and overlayfs, stat() has others. */
	if (stat(path, &st) || !S_ISREG(st.st_mode) || (id->mmap2_valid && st.st_ino != id->ino))
		return -1;

	fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0 || id->mmap2_valid)
		return fd;
	if (fd__read_build_id(fd, &bid) >= 0 && bid.size == id->build_id.size &&
	    !memcmp(bid.data, id->build_id.data, bid.size))
		return fd;
	close(fd);
	return -1;
}

/* For a link in /proc that may be of any mapping. Two file systems can have one inode number. */
static int open_link(const struct mapped_file *file, const char *dir, const char *link)
{
	char path[64], target[PATH_MAX] = "";

	scnprintf(path, sizeof(path), "/proc/%d/%s%s", file->pid, dir, link);
	if (readlink(path, target, sizeof(target) - 1) < 0 ||
	    (file->id->mmap2_valid && !strstr(target, strrchr(file->name, '/'))))
		return -1;
	return open_if_same(file->id, "%s", path);
}

static int search_map_files(const struct mapped_file *file)
{
	struct dirent *entry;
	char path[32];
	int fd = -1;
	DIR *dir;

	scnprintf(path, sizeof(path), "/proc/%d/map_files", file->pid);
	dir = opendir(path);
	if (!dir)
		return -1;
	while (fd < 0 && (entry = readdir(dir)))
		fd = open_link(file, "map_files/", entry->d_name);
	closedir(dir);
	return fd;
}

int mapped_file__open(const struct mapped_file *file)
{
	int fd;

	/* Such as "[vdso]" and "//anon". */
	if (file->name[0] != '/' || file->name[1] == '/')
		return -1;

	/* Only the first reaches a deleted library, but it takes privileges. */
	fd = !file->end ? search_map_files(file) :
	     open_if_same(file->id, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
			  file->pid, file->start, file->end);
	if (fd < 0)
		fd = open_if_same(file->id, "/proc/%d/root%s", file->pid, file->name);
	if (fd < 0)
		fd = open_link(file, "", "exe");
	if (fd < 0)
		fd = open_if_same(file->id, "%s", file->name);
	return fd;
}

int mapped_file__open_debug(const struct mapped_file *binary, int fd, const struct dso_id *id,
			    char *path)
{
	static const char * const places[][2] = {
		{ "", "" }, { "", "/.debug" }, { "/usr/lib/debug", "" },
	};
	int dir_len = strrchr(binary->name, '/') - binary->name;
	char sbuild_id[SBUILD_ID_SIZE], link[NAME_MAX + 1];

	scnprintf(path, PATH_MAX, "/proc/self/fd/%d", fd);
	if (filename__read_debuglink(path, link, sizeof(link)))
		link[0] = '\0';

	build_id__snprintf(&id->build_id, sbuild_id, sizeof(sbuild_id));
	scnprintf(path, PATH_MAX, "/usr/lib/debug/.build-id/%.2s/%s.debug", sbuild_id,
		  sbuild_id + 2);
	fd = open_if_same(id, "/proc/%d/root%s", binary->pid, path);

	for (size_t i = 0; fd < 0 && link[0] && i < ARRAY_SIZE(places); i++) {
		scnprintf(path, PATH_MAX, "%s%.*s%s/%s", places[i][0], dir_len, binary->name,
			  places[i][1], link);
		if (strcmp(path, binary->name))
			fd = open_if_same(id, "/proc/%d/root%s", binary->pid, path);
	}
	return fd;
}

int build_id_cache__add_fd(int fd, const struct build_id *bid, const char *name)
{
	char sbuild_id[SBUILD_ID_SIZE], path[32], proper_name[PATH_MAX], *deleted;

	/* The name becomes a path in the cache, and may come from a file. */
	if (strstr(name, "/../"))
		return -1;

	strlcpy(proper_name, name, sizeof(proper_name));
	deleted = strstr(proper_name, " (deleted)");
	if (deleted)
		*deleted = '\0';

	build_id__snprintf(bid, sbuild_id, sizeof(sbuild_id));
	scnprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return build_id_cache__add(sbuild_id, path, path, /*nsi=*/NULL, /*is_kallsyms=*/false,
				   /*is_vdso=*/false, proper_name, /*root_dir=*/NULL);
}

void dso__save_mapped_file(struct dso *dso)
{
	struct mapped_file file = { .name = dso__long_name(dso), .id = dso__id(dso), };
	struct build_id bid = { .size = 0, };
	struct stat st;
	int fd;

	if (!file.id->mmap2_valid || !file.id->ino || !dso__nsinfo(dso) ||
	    symbol_conf.symfs[0] || symbol_conf.no_buildid_mmap2)
		return;
	if (!stat(file.name, &st) && st.st_ino == file.id->ino)
		return;

	file.pid = nsinfo__pid(dso__nsinfo(dso));
	fd = mapped_file__open(&file);
	if (fd < 0)
		return;

	if (fd__read_build_id(fd, &bid) >= 0) {
		if (!dso__has_build_id(dso))
			dso__set_build_id(dso, &bid);
		build_id_cache__add_fd(fd, &bid, file.name);
	} else if (!nsinfo__stat(file.name, &st, dso__nsinfo(dso)) && st.st_ino != file.id->ino) {
		dso__set_build_id(dso, &build_id_of_lost_file);
	}
	close(fd);
}
