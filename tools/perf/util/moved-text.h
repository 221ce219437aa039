/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_MOVED_TEXT_H
#define __PERF_MOVED_TEXT_H

/*
 * To get huge pages for its code, a program copies its text to anonymous memory
 * at the same address. The file still describes that code.
 */

#include <limits.h>
#include <stdbool.h>
#include <linux/compiler.h>
#include <linux/types.h>

struct map;
struct thread;

/* A line of /proc/PID/maps. */
struct proc_map {
	u64 start, end, pgoff, ino;
	u32 prot, maj, min;
	char *name;
};

struct moved_text_search {
	const char *root_dir;
	int pid;
	struct proc_map prev;
	char prev_name[PATH_MAX];
};

#ifdef HAVE_LIBELF_SUPPORT
/*
 * Takes each line in turn. If @line or the one before it is the moved text of the
 * other's file, turns @line into the mapping that was there, and returns true.
 */
bool moved_text_search__next(struct moved_text_search *search, struct proc_map *line);

/* Returns a reference to the map whose text the new @map holds a copy of, or NULL. */
struct map *thread__find_moved_text(struct thread *thread, struct map *map);
#else
static inline bool moved_text_search__next(struct moved_text_search *search __maybe_unused,
					   struct proc_map *line __maybe_unused)
{
	return false;
}

static inline struct map *thread__find_moved_text(struct thread *thread __maybe_unused,
						  struct map *map __maybe_unused)
{
	return NULL;
}
#endif

#endif /* __PERF_MOVED_TEXT_H */
