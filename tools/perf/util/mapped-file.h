/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_MAPPED_FILE_H
#define __PERF_MAPPED_FILE_H

#include <sys/types.h>
#include <linux/types.h>

struct build_id;
struct dso;
struct dso_id;

/* A file that a running process has mapped. Its name may lead elsewhere by now. */
struct mapped_file {
	pid_t pid;
	/* Both 0 if unknown, which takes a search. */
	u64 start, end;
	const char *name;
	/* The inode number identifies the file, or else the build ID. */
	const struct dso_id *id;
};

/* No file has this build ID, so a DSO with it gets no names rather than wrong ones. */
extern const struct build_id build_id_of_lost_file;

/* Returns a descriptor of that very file, or -1. */
int mapped_file__open(const struct mapped_file *file);

/*
 * Opens the debug file of @binary, which is open as @fd, as its process would
 * find it. Stores the path, which takes PATH_MAX bytes. Returns -1 if none has @id.
 */
int mapped_file__open_debug(const struct mapped_file *binary, int fd, const struct dso_id *id,
			    char *path);

/* Like filename__read_build_id(). */
int fd__read_build_id(int fd, struct build_id *bid);

/* Adds the file that @fd has open to the build ID cache, under @name. */
int build_id_cache__add_fd(int fd, const struct build_id *bid, const char *name);

/* Saves the file of @dso in the build ID cache, if only a running process still has it. */
void dso__save_mapped_file(struct dso *dso);

#endif /* __PERF_MAPPED_FILE_H */
