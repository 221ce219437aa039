// SPDX-License-Identifier: GPL-2.0
/*
 * perf data convert --to-autofdo:
 *
 *   recordings -> tally of offsets -> coverage of functions -> profile -> file
 *
 * Only the first step depends on the size of the recordings.
 */
#include "convert.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "attribute.h"
#include "binary.h"
#include "console.h"
#include "coverage.h"
#include "data-convert.h"
#include "gcov.h"
#include "llvm-text.h"
#include "output.h"
#include "profile.h"
#include "recording.h"

#define SUMMARY "[ perf data convert: "

struct conversion {
	const struct autofdo_opts *opts;
	const struct perf_data_convert_opts *common;
	/* What the options ask for. @gcov is --format gcov, which leaves the version open. */
	enum autofdo_format format;
	bool gcov;

	struct autofdo_binary binary;
	struct autofdo_samples samples;
	struct autofdo_coverage coverage;
	struct autofdo_set functions;
};

static const char * const format_names[AUTOFDO_NR_FORMATS] = {
	[AUTOFDO_FORMAT_GCOV1]	= "gcov version 1, for GCC up to 11",
	[AUTOFDO_FORMAT_GCOV2]	= "gcov version 2, for GCC 12 to 15",
	[AUTOFDO_FORMAT_GCOV3]	= "gcov version 3, for GCC 16",
	[AUTOFDO_FORMAT_LLVM]	= "LLVM text",
};

static const char * const fate_names[AUTOFDO_NR_FATES] = {
	[AUTOFDO_OTHER_BINARY]	= "in other binaries",
	[AUTOFDO_UNMAPPED]	= "at unmapped addresses",
	[AUTOFDO_NO_RANGE]	= "with fewer than two branches",
	[AUTOFDO_OTHER_EVENT]	= "of other events",
	[AUTOFDO_OTHER_TIME]	= "outside --time",
	[AUTOFDO_NO_LINE]	= "without line information",
};

static const char *plural(u64 nr)
{
	return nr == 1 ? "" : "s";
}

static int parse_format(struct conversion *c)
{
	const char *format = c->opts->format, *version = c->opts->gcov_version;
	unsigned long number;
	char *end;

	if (format && !strcasecmp(format, "llvm")) {
		c->format = AUTOFDO_FORMAT_LLVM;
	} else if (format && !strcasecmp(format, "gcov")) {
		c->gcov = true;
	} else if (format) {
		pr_err("Unknown --format '%s': use gcov or llvm.\n", format);
		return -EINVAL;
	}
	if (!version)
		return 0;

	if (c->format) {
		pr_err("--gcov-version does not go with --format llvm.\n");
		return -EINVAL;
	}
	number = strtoul(version, &end, 0);
	if (*skip_spaces(end) || number < AUTOFDO_FORMAT_GCOV1 || number > AUTOFDO_FORMAT_GCOV3) {
		pr_err("Unknown --gcov-version '%s': use 1 (GCC up to 11), 2 (12 to 15) or 3 (16).\n",
		       version);
		return -EINVAL;
	}
	c->format = number;
	return 0;
}

static bool same_file(const char *a, const char *b)
{
	struct stat sa, sb;

	return !stat(a, &sa) && !stat(b, &sb) && sa.st_dev == sb.st_dev && sa.st_ino == sb.st_ino;
}

static int check_options(struct conversion *c)
{
	const struct autofdo_opts *opts = c->opts;
	bool clobbers;

	if (!opts->binary) {
		pr_err("--to-autofdo needs --binary: the program, library or vmlinux to make a profile of.\n");
		return -EINVAL;
	}
	if (c->common->all || c->common->tod) {
		pr_err("--all and --tod do not go with --to-autofdo.\n");
		return -EINVAL;
	}

	clobbers = same_file(opts->output, opts->binary);
	for (size_t i = 0; i < opts->nr_inputs; i++)
		clobbers |= same_file(opts->output, opts->inputs[i]);
	if (clobbers) {
		pr_err("'%s' is an input, and cannot be the output too.\n", opts->output);
		return -EINVAL;
	}
	return parse_format(c) ?: autofdo_output__check(opts->output, c->common->force);
}

static int read_recordings(struct conversion *c)
{
	struct autofdo_samples *samples = &c->samples;

	for (size_t i = 0; i < c->opts->nr_inputs; i++) {
		int err = autofdo_samples__read(samples, c->opts->inputs[i], &c->binary, c->common);

		if (err)
			return err;
		if (samples->with_branches && samples->with_ips) {
			pr_err("'%s' has branch stacks and '%s' has none, so their counts cannot be added.\n",
			       samples->with_branches, samples->with_ips);
			return -EINVAL;
		}
	}
	return 0;
}

static u64 nr_dropped(const struct conversion *c)
{
	u64 nr = 0;

	for (int fate = AUTOFDO_USED + 1; fate < AUTOFDO_NR_FATES; fate++)
		nr += c->samples.fates[fate];
	return nr;
}

static void print_dropped(const struct conversion *c)
{
	const struct autofdo_coverage *coverage = &c->coverage;
	u64 ranges = coverage->nr_impossible + coverage->nr_without_line;
	u64 samples = nr_dropped(c);
	char separator = ':';

	fprintf(stderr, SUMMARY "Dropped %" PRIu64 " sample%s", samples, plural(samples));
	for (int fate = AUTOFDO_USED + 1; fate < AUTOFDO_NR_FATES; fate++) {
		if (!c->samples.fates[fate])
			continue;
		fprintf(stderr, "%c %" PRIu64 " %s", separator, c->samples.fates[fate],
			fate_names[fate]);
		separator = ',';
	}
	fputs(" ]\n", stderr);

	if (c->samples.with_branches && ranges) {
		fprintf(stderr, SUMMARY "Dropped %" PRIu64 " range%s: %" PRIu64 " impossible, %"
			PRIu64 " without line information ]\n", ranges, plural(ranges),
			coverage->nr_impossible, coverage->nr_without_line);
	}
}

static int explain_empty(const struct conversion *c)
{
	const struct autofdo_coverage *coverage = &c->coverage;
	const char *binary = c->binary.name;

	if (!c->samples.nr_mapped) {
		pr_err("'%s' never ran: nothing that was recorded has its build ID, path or file name.\n",
		       binary);
		return -ENODATA;
	}

	if (coverage->missing_dwo) {
		pr_err("'%s' has split DWARF, and %s is missing or from another build.\n", binary,
		       coverage->missing_dwo);
	} else if (coverage->nr_without_line > coverage->nr_impossible) {
		pr_err("The sampled code of '%s' has no line tables or no function declarations. Build it with -g, or with clang's -gline-tables-only -fdebug-info-for-profiling.\n",
		       binary);
	} else if (coverage->nr_impossible) {
		pr_err("The branches yield no ranges that '%s' can run. Were they filtered, or was it rebuilt?\n",
		       binary);
	} else if (c->samples.tally.nr_samples || c->samples.fates[AUTOFDO_NO_RANGE]) {
		pr_err("The branch stacks yield no ranges in '%s'. That takes two branches in a row.\n",
		       binary);
	} else {
		pr_err("'%s' was mapped, but has no samples: it never ran, or only briefly.\n",
		       binary);
	}
	print_dropped(c);
	return -ENODATA;
}

static int choose_format(struct conversion *c)
{
	if (!c->format)
		c->format = c->coverage.format;
	if (c->gcov && (!c->format || c->format == AUTOFDO_FORMAT_LLVM))
		c->format = AUTOFDO_FORMAT_GCOV2;
	if (c->format)
		return 0;

	pr_err("'%s' does not say that GCC or clang built it. Choose with --format gcov or --format llvm.\n",
	       c->binary.name);
	return -EINVAL;
}

static int write_profile(const struct conversion *c)
{
	char *data = NULL;
	size_t size = 0;
	FILE *memory = open_memstream(&data, &size);
	int err;

	if (!memory)
		return -ENOMEM;

	if (c->format == AUTOFDO_FORMAT_LLVM)
		err = autofdo__write_llvm_text(memory, &c->functions);
	else
		err = autofdo__write_gcov(memory, &c->functions, c->format);
	if (ferror(memory))
		err = -ENOMEM;
	if (fclose(memory))
		err = -ENOMEM;

	if (!err)
		err = autofdo_output__write(c->opts->output, c->common->force, data, size);
	free(data);
	return err;
}

static void print_summary(const struct conversion *c)
{
	const struct autofdo_coverage *coverage = &c->coverage;
	size_t nr_inputs = c->opts->nr_inputs;
	u64 used = c->samples.fates[AUTOFDO_USED];

	if (c->samples.nr_mapped < nr_inputs) {
		pr_warning("Warning: '%s' never ran in %zu of the %zu recordings.\n",
			   c->binary.name, nr_inputs - c->samples.nr_mapped, nr_inputs);
	}
	if (coverage->missing_dwo) {
		pr_warning("Warning: some functions are left out, as %s is missing or from another build.\n",
			   coverage->missing_dwo);
	} else if (coverage->nr_impossible > coverage->nr_used) {
		pr_warning("Warning: most ranges are impossible. Is '%s' the binary that ran?\n",
			   c->binary.name);
	}

	fprintf(stderr, SUMMARY "Used %" PRIu64 " sample%s", used, plural(used));
	if (c->samples.with_branches) {
		fprintf(stderr, " with %" PRIu64 " range%s ]\n", coverage->nr_used,
			plural(coverage->nr_used));
	} else {
		fputs(" without branch stacks ]\n", stderr);
	}
	print_dropped(c);
	fprintf(stderr, SUMMARY "Wrote %u function%s to '%s' (%s%s) ]\n", c->functions.nr,
		plural(c->functions.nr), c->opts->output, format_names[c->format],
		c->format == AUTOFDO_FORMAT_LLVM && c->binary.fs_discriminators ?
		", for llvm-profdata merge --sample --extbinary --profile-isfs" : "");
}

static bool has_counts(const struct autofdo_set *functions)
{
	const struct autofdo_node *function;

	autofdo_set__for_each(functions, function) {
		if (function->weight)
			return true;
	}
	return false;
}

static int make_profile(struct conversion *c)
{
	struct autofdo_samples *samples = &c->samples;
	int err;

	if (samples->with_ips) {
		u64 nr = min(c->coverage.nr_without_line, samples->fates[AUTOFDO_USED]);

		samples->fates[AUTOFDO_NO_LINE] = nr;
		samples->fates[AUTOFDO_USED] -= nr;
	}
	if (!c->coverage.nr_used)
		return explain_empty(c);

	err = choose_format(c) ?:
	      autofdo__attribute(&c->coverage, samples->with_ips ? NULL : &samples->tally.branches,
				 /*with_files=*/c->format == AUTOFDO_FORMAT_GCOV3, &c->functions);
	if (!err && !has_counts(&c->functions)) {
		pr_err("The line tables of '%s' cover none of the sampled code.\n", c->binary.name);
		return -ENODATA;
	}
	return err ?: write_profile(c);
}

int autofdo__convert(const struct autofdo_opts *opts, const struct perf_data_convert_opts *common)
{
	struct conversion c = { .opts = opts, .common = common };
	int err = check_options(&c);

	if (err)
		return err;

	err = autofdo_binary__open(&c.binary, opts->binary) ?: read_recordings(&c);
	autofdo_console__report_hidden();
	if (!err) {
		err = autofdo_coverage__init(&c.coverage, &c.binary, &c.samples.tally) ?:
		      make_profile(&c);
		if (!err)
			print_summary(&c);
		autofdo_coverage__exit(&c.coverage);
	}
	if (err == -ENOMEM)
		pr_err("Out of memory.\n");

	autofdo_set__exit(&c.functions);
	autofdo_tally__exit(&c.samples.tally);
	autofdo_binary__close(&c.binary);
	return err;
}
