// SPDX-License-Identifier: GPL-2.0
#include "console.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>
#include <linux/time64.h>

#include "debug.h"
#include "time-utils.h"
#include "ui/util.h"

/* With the summary, a run then prints no more than ten lines. */
#define MAX_WARNING_LINES	3
#define PROGRESS_INTERVAL_NS	(250 * NSEC_PER_MSEC)

static FILE *unlimited_file, *limited_file;
static unsigned long nr_lines;
static bool in_line;

static u64 next_progress;
static bool progress_shown;

static ssize_t write_limited(void *cookie __maybe_unused, const char *text, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (!in_line && text[i] == '\n')
			continue;
		if (!in_line)
			nr_lines++;
		in_line = text[i] != '\n';

		if (nr_lines <= MAX_WARNING_LINES) {
			autofdo_console__clear_progress();
			fputc(text[i], unlimited_file);
		}
	}
	return size;
}

static int __printf(1, 0) print_limited(const char *fmt, va_list args)
{
	return vfprintf(limited_file, fmt, args);
}

static struct perf_error_ops limited_ops = {
	.error = print_limited,
	.warning = print_limited,
};

void autofdo_console__limit(void)
{
	if (verbose > 0)
		return;

	limited_file = fopencookie(NULL, "w", (cookie_io_functions_t){ .write = write_limited });
	if (!limited_file)
		return;

	setvbuf(limited_file, NULL, _IOLBF, 0);
	unlimited_file = debug_file();
	debug_set_file(limited_file);
	perf_error__register(&limited_ops);
}

void autofdo_console__unlimit(void)
{
	if (!limited_file)
		return;

	perf_error__unregister(&limited_ops);
	debug_set_file(unlimited_file);
	if (in_line)
		fputc('\n', limited_file);
	fclose(limited_file);
	limited_file = NULL;
}

void autofdo_console__report_hidden(void)
{
	if (nr_lines > MAX_WARNING_LINES) {
		pr_warning("... and %lu more lines of warnings, which -v shows.\n",
			   nr_lines - MAX_WARNING_LINES);
		nr_lines = MAX_WARNING_LINES;
	}
}

void autofdo_console__progress(const char *fmt, ...)
{
	u64 now = rdclock();
	bool first = !next_progress;
	va_list args;

	if (now < next_progress)
		return;
	next_progress = now + PROGRESS_INTERVAL_NS;
	if (first || !isatty(STDERR_FILENO))
		return;

	autofdo_console__clear_progress();
	va_start(args, fmt);
	vfprintf(stderr, fmt, args);
	va_end(args);
	progress_shown = true;
}

void autofdo_console__clear_progress(void)
{
	if (progress_shown)
		fputs("\r\033[K", stderr);
	progress_shown = false;
}
