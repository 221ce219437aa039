// SPDX-License-Identifier: GPL-2.0
#include "held-files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <linux/zalloc.h>
#include <perf/event.h>

#include "build-id.h"
#include "copyfile.h"
#include "debug.h"
#include "dso.h"
#include "evlist.h"
#include "hashmap.h"
#include "machine.h"
#include "mapped-file.h"
#include "mmap-watch.h"
#include "mutex.h"
#include "namespaces.h"
#include "session.h"
#include "symbol.h"

#define MAX_FDS		1024
/* How much may be copied while recording, and what age makes a file worth it. */
#define MAX_COPIED	SZ_256M
#define RECENT_SECONDS	(24 * 60 * 60)
/* After this many mappings of known files in a row, they are read in batches. */
#define MANY_KNOWN	100
#define BATCH_USEC	2000

struct held_file {
	/* As the event had it. */
	struct dso_id id;
	struct build_id bid;
	struct stat stat;
	/* -1 if the file is in the cache, or cannot be held. */
	int fd;
	struct held_file *next_to_copy;
	struct held_file *debug;
};

struct held_files {
	struct mmap_watch *watch;
	pthread_t thread;
	bool use_cache;
	/* Protects the rest. */
	struct mutex lock;
	bool stop;
	/* From struct dso_id to struct held_file. */
	struct hashmap files;
	u64 known_in_a_row;
	int nr_fds, max_fds;
	struct held_file *to_copy;
	u64 copied;
};

static size_t id_hash(long key, void *ctx __maybe_unused)
{
	const struct dso_id *id = (const void *)key;
	u32 start;

	memcpy(&start, id->build_id.data, sizeof(start));
	return id->mmap2_valid ? id->ino : start;
}

static bool id_equal(long key_a, long key_b, void *ctx __maybe_unused)
{
	const struct dso_id *a = (const void *)key_a, *b = (const void *)key_b;

	return a->mmap2_valid == b->mmap2_valid && !dso_id__cmp(a, b);
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       !memcmp(&a->st_mtim, &b->st_mtim, sizeof(a->st_mtim));
}

static bool is_at_path(const struct held_file *file, const char *name)
{
	struct stat now;

	return !stat(name, &now) && is_same_file(&now, &file->stat);
}

static bool fd__has_build_id(int fd, const struct build_id *bid)
{
	struct build_id found = { .size = 0, };

	return fd__read_build_id(fd, &found) >= 0 && !memcmp(found.data, bid->data, bid->size);
}

static void cache_path(const struct build_id *bid, const char *file, char path[PATH_MAX])
{
	char sbuild_id[SBUILD_ID_SIZE];

	build_id__snprintf(bid, sbuild_id, sizeof(sbuild_id));
	build_id_cache__linkname(sbuild_id, path, PATH_MAX);
	strncat(path, file, PATH_MAX - strlen(path) - 1);
}

/* A hard link in the cache does not count: it changes with the original. */
static bool is_cached(const struct build_id *bid, const char *file)
{
	char path[PATH_MAX];
	struct stat st;
	bool cached;
	int fd;

	cache_path(bid, file, path);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	cached = !fstat(fd, &st) && st.st_nlink == 1 && fd__has_build_id(fd, bid);
	close(fd);
	return cached;
}

/* Package managers rename. It is what people work on that is written in place. */
static bool may_be_overwritten(const struct held_file *file, const char *name)
{
	return file->stat.st_ctime > time(NULL) - RECENT_SECONDS &&
	       (!strstarts(name, "/usr/") || strstarts(name, "/usr/local/"));
}

/* Takes over @fd. */
static void hold(struct held_files *held, struct held_file *file, int fd, const char *name)
{
	bool copy = held->use_cache && may_be_overwritten(file, name) &&
		    held->copied + file->stat.st_size <= MAX_COPIED;
	/* Leave half of the descriptors to the files that are more likely to go. */
	bool is_settled = !copy && is_at_path(file, name);

	if (copy)
		held->copied += file->stat.st_size;

	if (held->nr_fds < (is_settled ? held->max_fds / 2 : held->max_fds)) {
		file->fd = fd;
		held->nr_fds++;
		if (copy) {
			file->next_to_copy = held->to_copy;
			held->to_copy = file;
			mmap_watch__wake(held->watch);
		}
		return;
	}
	pr_debug("No descriptor left for %s\n", name);
	if (copy)
		build_id_cache__add_fd(fd, &file->bid, name);
	close(fd);
}

/* Has the descriptor refer to a copy without a name, which leaves nothing behind. */
static void hold_a_copy(struct held_file *file)
{
	const struct timespec times[] = { file->stat.st_atim, file->stat.st_mtim };
	int copy;

	mkdir(buildid_dir, 0755);
	copy = open(buildid_dir, O_TMPFILE | O_RDWR | O_CLOEXEC, file->stat.st_mode & 0755);
	if (copy < 0)
		return;
	/* By its time, the unwinder tells that a file has not changed. */
	if (!copyfile_offset(file->fd, 0, copy, 0, file->stat.st_size) && !futimens(copy, times))
		dup3(copy, file->fd, O_CLOEXEC);
	close(copy);
}

/* A debug file goes with its binary's directory, or container. */
static void hold_debug_file(struct held_files *held, struct held_file *file, int fd,
			    const struct mapped_file *binary)
{
	struct dso_id id = { .build_id = file->bid, };
	char path[PATH_MAX];
	int debug_fd;

	if (is_cached(&file->bid, "/debug") || held->nr_fds >= held->max_fds)
		return;

	debug_fd = mapped_file__open_debug(binary, fd, &id, path);
	if (debug_fd < 0)
		return;

	file->debug = zalloc(sizeof(*file->debug));
	if (!file->debug || fstat(debug_fd, &file->debug->stat)) {
		zfree(&file->debug);
		close(debug_fd);
		return;
	}
	file->debug->fd = -1;
	/* Where it is found again, it is left to build_id_cache__add(). */
	if (strstarts(path, "/usr/") && is_at_path(file->debug, path))
		close(debug_fd);
	else
		hold(held, file->debug, debug_fd, path);
}

static void add_mapping(const struct perf_record_mmap2 *event, void *data)
{
	struct held_files *held = data;
	struct dso_id id = dso_id_empty;
	struct mapped_file mapped = {
		.pid = event->pid,
		.start = event->start,
		.end = event->start + event->len,
		.name = event->filename,
		.id = &id,
	};
	struct held_file *file;
	int fd;

	if (event->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		build_id__init(&id.build_id, event->build_id, event->build_id_size);
	} else {
		id.maj = event->maj;
		id.min = event->min;
		id.ino = event->ino;
		id.ino_generation = event->ino_generation;
		id.mmap2_valid = true;
		id.mmap2_ino_generation_valid = true;
	}

	mutex_lock(&held->lock);
	held->known_in_a_row++;
	if (hashmap__find(&held->files, &id, (long *)NULL))
		goto out;

	/* If this process has gone, the next that maps the file may do. */
	fd = mapped_file__open(&mapped);
	if (fd < 0)
		goto out;

	held->known_in_a_row = 0;
	file = zalloc(sizeof(*file));
	if (file)
		*file = (struct held_file){ .id = id, .bid = id.build_id, .fd = -1, };
	if (!file || fstat(fd, &file->stat) || hashmap__add(&held->files, &file->id, file)) {
		free(file);
		close(fd);
		goto out;
	}

	if (id.mmap2_valid)
		fd__read_build_id(fd, &file->bid);
	if (file->bid.size &&
	    (may_be_overwritten(file, mapped.name) || !is_at_path(file, mapped.name)))
		hold_debug_file(held, file, fd, &mapped);
	if (file->bid.size && !is_cached(&file->bid, "/elf"))
		hold(held, file, fd, mapped.name);
	else
		close(fd);
out:
	mutex_unlock(&held->lock);
}

void held_files__add_synthesized(struct held_files *held, const union perf_event *event)
{
	if (held && event->header.type == PERF_RECORD_MMAP2 && (event->mmap2.prot & PROT_EXEC) &&
	    (event->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER)
		add_mapping(&event->mmap2, held);
}

static void *watch_mappings(void *data)
{
	struct held_files *held = data;
	struct held_file *file = NULL;
	bool stop = false, routine;

	/* The main thread cannot call setns() while it shares this. */
	unshare(CLONE_FS);

	while (!stop) {
		/* New mappings come first: their processes may be about to exit. */
		mmap_watch__read(held->watch, /*wait=*/!file, add_mapping, held);
		mutex_lock(&held->lock);
		stop = held->stop;
		routine = held->known_in_a_row > MANY_KNOWN;
		file = held->to_copy;
		if (file)
			held->to_copy = file->next_to_copy;
		mutex_unlock(&held->lock);
		if (file && !stop)
			hold_a_copy(file);
		else if (routine && !stop)
			usleep(BATCH_USEC);
	}
	return NULL;
}

/* Half of the descriptors that are free, given that the lowest are in use. */
static int spare_fds(void)
{
	int lowest = open("/", O_PATH | O_CLOEXEC);
	struct rlimit limit;

	if (lowest < 0)
		return 0;
	close(lowest);
	getrlimit(RLIMIT_NOFILE, &limit);
	return min_t(u64, (limit.rlim_cur - lowest) / 2, MAX_FDS);
}

struct held_files *held_files__new(struct perf_thread_map *threads,
				   const struct record_opts *opts, bool use_cache)
{
	struct held_files *held = zalloc(sizeof(*held));
	sigset_t all, old;
	int err = -1;

	if (!held)
		return NULL;

	held->use_cache = use_cache;
	mutex_init(&held->lock);
	hashmap__init(&held->files, id_hash, id_equal, NULL);
	held->watch = mmap_watch__new(threads, opts, spare_fds() / 2);
	held->max_fds = spare_fds();
	if (held->watch) {
		/* Signals have to interrupt the main thread. */
		sigfillset(&all);
		pthread_sigmask(SIG_SETMASK, &all, &old);
		err = pthread_create(&held->thread, NULL, watch_mappings, held);
		pthread_sigmask(SIG_SETMASK, &old, NULL);
	}
	if (!err)
		return held;

	mmap_watch__delete(held->watch);
	mutex_destroy(&held->lock);
	free(held);
	return NULL;
}

static void held_file__delete(struct held_file *file)
{
	if (!file)
		return;

	held_file__delete(file->debug);
	if (file->fd >= 0)
		close(file->fd);
	free(file);
}

void held_files__delete(struct held_files *held)
{
	struct hashmap_entry *entry;
	size_t bucket;

	if (!held)
		return;

	mutex_lock(&held->lock);
	held->stop = true;
	mutex_unlock(&held->lock);
	mmap_watch__wake(held->watch);
	pthread_join(held->thread, NULL);
	mmap_watch__delete(held->watch);

	hashmap__for_each_entry(&held->files, entry, bucket)
		held_file__delete(entry->pvalue);
	hashmap__clear(&held->files);
	mutex_destroy(&held->lock);
	free(held);
}

static struct held_file *find_file(struct held_files *held, struct dso *dso)
{
	struct dso_id id = *dso__id(dso);
	struct held_file *file;

	/* Try the inode first: the build ID may be that of what is now at the path. */
	if (id.mmap2_valid && hashmap__find(&held->files, &id, &file))
		return file;
	id.mmap2_valid = false;
	return dso__has_build_id(dso) && hashmap__find(&held->files, &id, &file) ? file : NULL;
}

int held_files__open(struct held_files *held, struct dso *dso, bool debug)
{
	struct held_file *binary, *file;
	int fd = -1;

	if (!held)
		return -1;

	mutex_lock(&held->lock);
	binary = find_file(held, dso);
	file = binary && debug ? binary->debug : binary;
	if (file && file->fd >= 0 && fd__has_build_id(file->fd, &binary->bid))
		fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
	mutex_unlock(&held->lock);
	return fd;
}

static void cache_debug_file(const struct held_file *file, const char *name)
{
	char from[32], to[PATH_MAX];

	if (!file->debug || file->debug->fd < 0 || !fd__has_build_id(file->debug->fd, &file->bid))
		return;

	/* The entry has to be there first. */
	if (file->fd >= 0 && is_at_path(file, name))
		build_id_cache__add_fd(file->fd, &file->bid, name);

	scnprintf(from, sizeof(from), "/proc/self/fd/%d", file->debug->fd);
	cache_path(&file->bid, "/debug", to);
	copyfile_mode(from, to, file->debug->stat.st_mode & 0755);
}

struct cache_args {
	struct held_files *held;
	bool all, has_user_stacks;
	bool lost_some, needs_header;
	/* DSOs come sorted by name. This is the first of its name that only an inode identifies. */
	struct dso *namesake;
};

static void mark_lost(struct cache_args *args, struct dso *dso)
{
	dso__set_build_id(dso, &build_id_of_lost_file);
	if (!args->lost_some)
		pr_warning("Warning: %s was replaced, and its mmap events have no build ID. It gets no symbols.\n",
			   dso__long_name(dso));
	args->lost_some = true;
}

/* Readers of an event without a build ID go by the path, and the header's ID for that path. */
static void mark_if_ambiguous(struct cache_args *args, struct dso *dso, struct held_file *file)
{
	const char *name = dso__long_name(dso);
	struct stat now;

	if (!file->bid.size && !nsinfo__stat(name, &now, dso__nsinfo(dso)) &&
	    !is_same_file(&now, &file->stat))
		mark_lost(args, dso);

	if (!args->namesake || strcmp(name, dso__long_name(args->namesake))) {
		args->namesake = dso;
	} else if (!dso__build_id_equal(dso, dso__bid(args->namesake))) {
		mark_lost(args, args->namesake);
		mark_lost(args, dso);
	}
}

static int cache_dso(struct dso *dso, struct machine *machine __maybe_unused, void *data)
{
	struct cache_args *args = data;
	struct held_file *file = find_file(args->held, dso);
	const char *name = dso__long_name(dso);

	if (args->all)
		dso__set_hit(dso);
	/* Unwinding could not get past a missing file, so it has not marked the callers. */
	if (!file || !(dso__hit(dso) || args->has_user_stacks))
		return 0;

	if (file->bid.size)
		dso__set_build_id(dso, &file->bid);
	if (file->fd >= 0 && !is_at_path(file, name) && fd__has_build_id(file->fd, &file->bid)) {
		dso__set_hit(dso);
		build_id_cache__add_fd(file->fd, &file->bid, name);
	}
	if (dso__hit(dso))
		cache_debug_file(file, name);
	if (dso__hit(dso) && file->id.mmap2_valid) {
		args->needs_header |= file->bid.size > 0;
		mark_if_ambiguous(args, dso, file);
	}
	return 0;
}

void held_files__cache(struct held_files *held, struct perf_session *session, bool all)
{
	struct cache_args args = { .held = held, .all = all, };

	if (!held || !held->use_cache)
		return;

	args.has_user_stacks = __evlist__combined_sample_type(session->evlist) &
			       PERF_SAMPLE_STACK_USER;
	mutex_lock(&held->lock);
	machine__for_each_dso(&session->machines.host, cache_dso, &args);
	mutex_unlock(&held->lock);
	if (args.lost_some || args.needs_header)
		perf_header__set_feat(&session->header, HEADER_BUILD_ID);
}
