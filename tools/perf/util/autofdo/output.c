// SPDX-License-Identifier: GPL-2.0
#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <internal/lib.h>

#include "debug.h"

static int explain(const char *path, int err)
{
	if (err == -EEXIST)
		pr_err("'%s' exists. Use -f to replace it.\n", path);
	else if (err)
		pr_err("Cannot write '%s': %s\n", path, strerror(-err));
	return err;
}

/* Such as /dev/stdout on a pipe. It must not be renamed over. */
static bool is_stream(const char *path)
{
	struct stat st;

	return !stat(path, &st) && (S_ISCHR(st.st_mode) || S_ISFIFO(st.st_mode));
}

/* The name of a new file beside @path, as a template to free(). */
static char *temporary_name(const char *path)
{
	char *copy = strdup(path), *name = NULL;

	if (copy && asprintf(&name, "%s/.perf-autofdo-XXXXXX", dirname(copy)) < 0)
		name = NULL;
	free(copy);
	return name;
}

static int check(const char *path, bool replace)
{
	struct stat st;
	char *name;
	int err;

	if (!*path)
		return -ENOENT;
	if (!stat(path, &st) && S_ISDIR(st.st_mode))
		return -EISDIR;
	if (!lstat(path, &st))
		return replace ? 0 : -EEXIST;

	name = temporary_name(path);
	if (!name)
		return -ENOMEM;
	err = access(dirname(name), W_OK) ? -errno : 0;
	free(name);
	return err;
}

int autofdo_output__check(const char *path, bool replace)
{
	return is_stream(path) ? 0 : explain(path, check(path, replace));
}

static int write_stream(const char *path, const void *data, size_t size)
{
	int fd = open(path, O_WRONLY), err;

	if (fd < 0)
		return -errno;
	err = writen(fd, data, size) < 0 ? -errno : 0;
	close(fd);
	return err;
}

static int publish(const char *temporary, const char *path, bool replace)
{
	if (!replace) {
		/* Unlike rename(), this fails if @path has appeared meanwhile. */
		if (!link(temporary, path)) {
			unlink(temporary);
			return 0;
		}
		/* Otherwise the file system has no hard links. */
		if (errno == EEXIST)
			return -EEXIST;
	}
	return rename(temporary, path) ? -errno : 0;
}

static int write_file(const char *path, bool replace, const void *data, size_t size)
{
	char *temporary = temporary_name(path);
	mode_t mask = umask(0);
	int fd, err = 0;

	umask(mask);
	if (!temporary)
		return -ENOMEM;

	fd = mkstemp(temporary);
	if (fd < 0) {
		err = -errno;
		goto out;
	}

	if (fchmod(fd, 0666 & ~mask) || writen(fd, data, size) < 0 || fsync(fd))
		err = -errno;
	if (close(fd) && !err)
		err = -errno;
	if (!err)
		err = publish(temporary, path, replace);
	if (err)
		unlink(temporary);
out:
	free(temporary);
	return err;
}

int autofdo_output__write(const char *path, bool replace, const void *data, size_t size)
{
	sigset_t all, old;
	char *target;
	int err;

	if (is_stream(path))
		return explain(path, write_stream(path, data, size));

	/* A signal would leave the temporary file behind. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &old);

	/* Replace what a symbolic link points to, not the link. */
	target = realpath(path, NULL);
	err = explain(path, write_file(target ?: path, replace, data, size));
	free(target);

	sigprocmask(SIG_SETMASK, &old, NULL);
	return err;
}
