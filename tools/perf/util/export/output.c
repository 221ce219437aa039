// SPDX-License-Identifier: GPL-2.0
#include "export.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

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

int export__write(const struct export_opts *opts, bool is_binary,
		  int (*print)(FILE *out, void *arg), void *arg)
{
	struct output_file file;
	int err;

	if (is_stdout(opts) && is_binary && isatty(STDOUT_FILENO)) {
		pr_err("The output is binary, and would go to a terminal. Redirect it, or name a file.\n");
		return -EINVAL;
	}
	if (is_stdout(opts))
		return print(stdout, arg) ?:
		       explain("-", fflush(stdout) || ferror(stdout) ? -errno : 0);

	err = explain(opts->output, output_file__open(&file, opts->output, opts->force));
	if (err)
		return err;

	err = print(file.stream, arg) ?: explain(opts->output, output_file__commit(&file));
	output_file__discard(&file);
	return err;
}
