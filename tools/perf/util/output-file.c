// SPDX-License-Identifier: GPL-2.0
#include "output-file.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "util.h"

static const char *unfinished;

static void remove_and_die(int sig)
{
	const char *path = READ_ONCE(unfinished);

	if (path)
		unlink(path);
	signal(sig, SIG_DFL);
	raise(sig);
}

void remove_on_signal(const char *path)
{
	static const int signals[] = {
		SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGPIPE, SIGTERM, SIGXFSZ,
	};
	struct sigaction old;

	WRITE_ONCE(unfinished, path);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		if (!sigaction(signals[i], NULL, &old) && old.sa_handler == SIG_DFL)
			signal(signals[i], remove_and_die);
	}
}

bool is_same_file(const char *a, const char *b)
{
	struct stat sa, sb;

	return !stat(a, &sa) && !stat(b, &sb) && sa.st_dev == sb.st_dev && sa.st_ino == sb.st_ino;
}

/* Such as /dev/stdout, whatever that is. It must not be renamed over. */
static bool is_stream(const char *path)
{
	struct stat st;

	return !stat(path, &st) && !S_ISDIR(st.st_mode) &&
	       (!S_ISREG(st.st_mode) || !st.st_nlink || is_same_file(path, "/dev/stdout"));
}

/* Makes the path of @name in the directory of @path. */
static int beside(char buf[PATH_MAX], const char *path, const char *name)
{
	int len = snprintf(buf, PATH_MAX, "%.*s%s", (int)(perf_basename(path) - path), path, name);

	return len < PATH_MAX ? 0 : -ENAMETOOLONG;
}

int output_file__check(const char *path, bool replace)
{
	char dir[PATH_MAX];
	struct stat st;

	if (!*path)
		return -ENOENT;
	if (is_stream(path))
		return 0;
	if (!stat(path, &st) && S_ISDIR(st.st_mode))
		return -EISDIR;
	if (!lstat(path, &st))
		return replace ? 0 : -EEXIST;
	if (errno != ENOENT)
		return -errno;
	return beside(dir, path, ".") ?: access(dir, W_OK) ? -errno : 0;
}

static int open_temporary(struct output_file *file)
{
	int fd, err = beside(file->temporary, file->path, ".perf-XXXXXX");
	mode_t mask = umask(0);
	struct stat st;

	umask(mask);
	fd = err ? -1 : mkstemp(file->temporary);
	if (fd < 0)
		return err ?: -errno;

	if (!fchmod(fd, stat(file->path, &st) ? 0666 & ~mask : st.st_mode & 0777))
		file->stream = fdopen(fd, "w");
	if (!file->stream) {
		err = -errno;
		close(fd);
		unlink(file->temporary);
		return err;
	}
	remove_on_signal(file->temporary);
	return 0;
}

int output_file__open(struct output_file *file, const char *path, bool replace)
{
	int err = output_file__check(path, replace);

	*file = (struct output_file){ .replace = replace };
	if (err)
		return err;

	if (is_stream(path)) {
		file->stream = fopen(path, "w");
		return file->stream ? 0 : -errno;
	}

	/* Replace what a symbolic link points to, not the link. */
	if (!realpath(path, file->path))
		strlcpy(file->path, path, sizeof(file->path));
	return open_temporary(file);
}

static int publish(const struct output_file *file)
{
	/* Unlike rename(), link() fails if the path has appeared meanwhile. */
	if (!file->replace && !link(file->temporary, file->path))
		return 0;
	/* After any other error, assume a file system without hard links. */
	if (!file->replace && errno == EEXIST)
		return -EEXIST;
	return rename(file->temporary, file->path) ? -errno : 0;
}

int output_file__commit(struct output_file *file)
{
	/* If a write has failed, errno is still from that. */
	int err = fflush(file->stream) || ferror(file->stream) ? -(errno ?: EIO) : 0;

	if (!err && file->temporary[0])
		err = fsync(fileno(file->stream)) ? -errno : publish(file);
	output_file__discard(file);
	return err;
}

void output_file__discard(struct output_file *file)
{
	if (!file->stream)
		return;

	fclose(file->stream);
	file->stream = NULL;
	if (file->temporary[0])
		unlink(file->temporary);
	remove_on_signal(NULL);
}
