// SPDX-License-Identifier: GPL-2.0
#include "export.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <internal/lib.h>

#include "debug.h"
#include "output-file.h"

static bool is_stdout(const struct export_opts *opts)
{
	return !strcmp(opts->output, "-");
}

static int explain(const char *path, int err)
{
	if (err == -EEXIST)
		pr_err("'%s' exists. Use -f to replace it.\n", path);
	else if (err)
		pr_err("Cannot write '%s': %s\n", path, strerror(-err));
	return err;
}

int export__check_output(const struct export_opts *opts, const char *other)
{
	const char *path = is_stdout(opts) ? "/dev/stdout" : opts->output;
	bool clobbers = other && is_same_file(path, other);

	for (size_t i = 0; i < opts->nr_inputs; i++)
		clobbers |= is_same_file(path, opts->inputs[i]);
	if (clobbers) {
		pr_err("'%s' is an input, and cannot be the output too.\n", path);
		return -EINVAL;
	}
	return is_stdout(opts) ? 0 : explain(path, output_file__check(path, opts->force));
}

static int refuse_terminal(void)
{
	pr_err("The output is binary, and would go to a terminal. Redirect it, or name a file.\n");
	return -EINVAL;
}

static int write_stdout(const void *data, size_t size)
{
	if (isatty(STDOUT_FILENO) && memchr(data, 0, size))
		return refuse_terminal();
	return explain("-", writen(STDOUT_FILENO, data, size) < 0 ? -errno : 0);
}

static int write_file(const char *path, bool replace, const void *data, size_t size)
{
	struct output_file file;
	int err = output_file__open(&file, path, replace);

	if (err)
		return err;

	fwrite(data, 1, size, file.stream);
	return output_file__commit(&file);
}

int export__write(const struct export_opts *opts, int (*print)(FILE *out, void *arg), void *arg)
{
	char *data = NULL;
	size_t size = 0;
	FILE *memory = open_memstream(&data, &size);
	int err;

	if (!memory)
		return -ENOMEM;

	err = print(memory, arg) ?: ferror(memory) ? -ENOMEM : 0;
	if (fclose(memory))
		err = -ENOMEM;
	if (!err && is_stdout(opts))
		err = write_stdout(data, size);
	else if (!err)
		err = explain(opts->output, write_file(opts->output, opts->force, data, size));
	free(data);
	return err;
}

static int stream_stdout(bool is_binary, int (*print)(FILE *out, void *arg), void *arg)
{
	if (is_binary && isatty(STDOUT_FILENO))
		return refuse_terminal();
	return print(stdout, arg) ?: explain("-", fflush(stdout) || ferror(stdout) ? -errno : 0);
}

int export__stream(const struct export_opts *opts, bool is_binary,
		   int (*print)(FILE *out, void *arg), void *arg)
{
	struct output_file file;
	int err;

	if (is_stdout(opts))
		return stream_stdout(is_binary, print, arg);

	err = explain(opts->output, output_file__open(&file, opts->output, opts->force));
	if (err)
		return err;

	err = print(file.stream, arg) ?: explain(opts->output, output_file__commit(&file));
	output_file__discard(&file);
	return err;
}
