// SPDX-License-Identifier: GPL-2.0
/*
 * perf data convert --to-autofdo:
 *
 *   recordings -> tally of offsets -> coverage of functions -> profile -> file
 *
 * Only the first step depends on the size of the recordings.
 */
#include "autofdo.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "binary.h"
#include "dwarf/zstd.h"
#include "output-file.h"
#include "profile.h"
#include "samples.h"

#define SUMMARY "[ perf data convert: "
#define MAX_WARNINGS 3
/* Enough plain samples are this many, and miss at most this percentage of the time. */
#define MIN_SAMPLES 100
#define MAX_UNSEEN 4
/* Dropping this much of a binary's ranges is worth a warning, unless they are very few. */
#define LARGE_PERCENT 10
#define FEW_RANGES 10

struct conversion {
	const struct export_opts *files;
	/* What the options ask for. @gcov is --format gcov, which leaves the version open. */
	enum autofdo_format format;
	bool gcov;
	/* Each binary has a coverage, and a tally in @samples. */
	struct autofdo_binary *binaries;
	struct autofdo_coverage *coverages;
	size_t nr_binaries;
	struct autofdo_samples samples;
	/* What became of the ranges of all binaries. */
	u64 nr_used, nr_impossible, nr_without_line;
	struct autofdo_set functions;
	unsigned int nr_warnings;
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

/* What is an error if no binary has anything to show is otherwise a warning. */
static void __printf(2, 3) log_warn(struct conversion *c, const char *fmt, ...)
{
	va_list args;

	if (++c->nr_warnings > MAX_WARNINGS && verbose <= 0)
		return;

	if (c->nr_used)
		pr_warning("Warning: ");
	va_start(args, fmt);
	veprintf(0, verbose, fmt, args);
	va_end(args);
}

static void count_hidden_warnings(const struct conversion *c)
{
	if (c->nr_warnings > MAX_WARNINGS && verbose <= 0)
		pr_warning("... and %u more, which -v shows.\n", c->nr_warnings - MAX_WARNINGS);
}

static int parse_format(struct conversion *c, const char *format, const char *version)
{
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
	if (*skip_spaces(end) || number < AUTOFDO_FORMAT_GCOV1 || number >= AUTOFDO_FORMAT_LLVM) {
		pr_err("Unknown --gcov-version '%s': use 1 (GCC up to 11), 2 (12 to 15) or 3 (16).\n",
		       version);
		return -EINVAL;
	}
	c->format = number;
	return 0;
}

static int choose_format(struct conversion *c)
{
	const struct autofdo_coverage *hottest = c->coverages;

	for (size_t i = 1; i < c->nr_binaries; i++) {
		if (c->coverages[i].format &&
		    (!hottest->format || c->coverages[i].nr_used > hottest->nr_used))
			hottest = &c->coverages[i];
	}
	for (size_t i = 0; !c->format && i < c->nr_binaries; i++) {
		enum autofdo_format format = c->coverages[i].format;

		if (format && format != hottest->format)
			log_warn(c, "the compiler of '%s' reads another format (%s). Convert it separately.\n",
				 c->binaries[i].name, format_names[format]);
	}

	c->format = c->format ?: hottest->format;
	if (c->gcov && (!c->format || c->format == AUTOFDO_FORMAT_LLVM))
		c->format = AUTOFDO_FORMAT_GCOV2;
	if (c->format)
		return 0;

	pr_err("'%s' does not say that GCC or clang built it. Choose with --format gcov or --format llvm.\n",
	       c->binaries->name);
	return -EINVAL;
}

static void print_dropped(const struct conversion *c)
{
	u64 ranges = c->nr_impossible + c->nr_without_line;
	const u64 *fates = c->samples.fates;
	char separator = ':';
	u64 samples = 0;

	for (int fate = AUTOFDO_USED + 1; fate < AUTOFDO_NR_FATES; fate++)
		samples += fates[fate];
	fprintf(stderr, SUMMARY "Dropped %" PRIu64 " sample%s", samples, plural(samples));
	for (int fate = AUTOFDO_USED + 1; fate < AUTOFDO_NR_FATES; fate++) {
		if (!fates[fate])
			continue;
		fprintf(stderr, "%c %" PRIu64 " %s", separator, fates[fate], fate_names[fate]);
		separator = ',';
	}
	fputs(" ]\n", stderr);

	if (c->samples.with_branches && ranges) {
		fprintf(stderr, SUMMARY "Dropped %" PRIu64 " range%s: %" PRIu64 " impossible, %"
			PRIu64 " without line information ]\n", ranges, plural(ranges),
			c->nr_impossible, c->nr_without_line);
	}
}

/* Returns @nr as a percentage of the binary's ranges, if that is large. Otherwise 0. */
static unsigned int large_share(const struct conversion *c, const struct autofdo_coverage *coverage,
				u64 nr)
{
	u64 all = coverage->nr_used + coverage->nr_impossible + coverage->nr_without_line;
	unsigned int percent = nr ? nr * 100 / all : 0;

	/* Such as the start-up code of a program whose work is done in a library. */
	if (coverage->nr_used && (nr < FEW_RANGES || nr < c->nr_used / 100))
		return 0;
	return percent >= LARGE_PERCENT ? percent : 0;
}

/* Returns false if there is little to explain. */
static bool explain_loss(struct conversion *c, const struct autofdo_coverage *coverage,
			 const struct autofdo_tally *tally)
{
	struct autofdo_loss loss;

	if (!large_share(c, coverage, coverage->nr_without_line) && !coverage->has_undeclared)
		return false;

	autofdo_loss__find(&loss, coverage->binary, tally, c->samples.with_branches);
	if (!large_share(c, coverage, loss.count))
		return false;

	log_warn(c, "%u%% of the %s in '%s' are dropped. %s, for one, %s.\n",
		 large_share(c, coverage, loss.count),
		 c->samples.with_branches ? "ranges" : "samples", coverage->binary->name,
		 loss.example, loss.explanation);
	return true;
}

/* An empty profile would silently make the whole program cold. */
static void explain_empty(struct conversion *c, const struct autofdo_coverage *coverage,
			  const struct autofdo_tally *tally)
{
	const char *binary = coverage->binary->name;

	if (!tally->nr_mapped) {
		log_warn(c, "'%s' never ran: nothing that was recorded has its build ID, path or file name.\n",
			 binary);
	} else if (coverage->missing_dwo) {
		log_warn(c, "'%s' has split DWARF, and %s is %s.\n", binary,
			 coverage->missing_dwo, DWARF_DWO_TROUBLE);
	} else if (coverage->nr_without_line > coverage->nr_impossible &&
		   explain_loss(c, coverage, tally)) {
		return;
	} else if (coverage->nr_impossible) {
		log_warn(c, "The branches yield no ranges that '%s' can run. Were they filtered, or was it rebuilt?\n",
			 binary);
	} else if (tally->nr_samples || (!c->nr_used && c->samples.fates[AUTOFDO_NO_RANGE])) {
		log_warn(c, "The branch stacks yield no ranges in '%s'. That takes two branches in a row.\n",
			 binary);
	} else {
		log_warn(c, "'%s' was mapped, but has no samples: it never ran, or only briefly.\n",
			 binary);
	}
}

static void explain_gaps(struct conversion *c, const struct autofdo_coverage *coverage,
			 const struct autofdo_tally *tally)
{
	const char *binary = coverage->binary->name;
	size_t nr_inputs = c->files->nr_inputs;

	if (tally->nr_mapped < nr_inputs)
		log_warn(c, "'%s' never ran in %zu of the %zu recordings.\n",
			 binary, nr_inputs - tally->nr_mapped, nr_inputs);
	if (coverage->missing_dwo) {
		log_warn(c, "some functions are left out, as %s is %s.\n", coverage->missing_dwo,
			 DWARF_DWO_TROUBLE);
	} else {
		explain_loss(c, coverage, tally);
	}
	if (large_share(c, coverage, coverage->nr_impossible))
		log_warn(c, "%u%% of the ranges in '%s' are impossible. Were the branches filtered, or was it rebuilt?\n",
			 large_share(c, coverage, coverage->nr_impossible), binary);
}

static int explain_namesakes(struct conversion *c)
{
	struct autofdo_declaration pair[2];
	int nr = autofdo__find_namesakes(c->coverages, c->nr_binaries, pair);

	if (nr > 0)
		log_warn(c, "different functions share %d name%s, and so their counts, such as %s at %s:%u and %s:%u. %s.\n",
			 nr, plural(nr), pair[0].body->name, pair[0].file, pair[0].line,
			 pair[1].file, pair[1].line,
			 pair[0].binary != pair[1].binary ? "Convert their binaries separately" :
			 c->format != AUTOFDO_FORMAT_LLVM ? "Rename one, if they are hot" :
			 "Build with -funique-internal-linkage-names");
	return min(nr, 0);
}

static void print_summary(const struct conversion *c)
{
	u64 used = c->samples.fates[AUTOFDO_USED];
	bool fs_discriminators = false;

	for (size_t i = 0; i < c->nr_binaries; i++)
		fs_discriminators |= c->binaries[i].fs_discriminators;

	fprintf(stderr, SUMMARY "Used %" PRIu64 " sample%s", used, plural(used));
	if (c->samples.with_branches)
		fprintf(stderr, " with %" PRIu64 " range%s ]\n", c->nr_used, plural(c->nr_used));
	else
		fputs(" without branch stacks ]\n", stderr);
	print_dropped(c);
	fprintf(stderr, SUMMARY "Wrote %u function%s to '%s' (%s%s) ]\n", c->functions.nr,
		plural(c->functions.nr), c->files->output, format_names[c->format],
		c->format == AUTOFDO_FORMAT_LLVM && fs_discriminators ?
		", for llvm-profdata merge --sample --extbinary --profile-isfs" : "");
}

static int print_profile(FILE *out, void *arg)
{
	const struct conversion *c = arg;

	if (c->format != AUTOFDO_FORMAT_LLVM)
		return autofdo__write_gcov(out, &c->functions, c->format, c->samples.with_ips);
	return autofdo__write_llvm_text(out, &c->functions);
}

static int find_functions(struct conversion *c)
{
	struct autofdo_samples *samples = &c->samples;

	for (size_t i = 0; i < c->nr_binaries; i++) {
		struct autofdo_coverage *coverage = &c->coverages[i];
		int err = autofdo_coverage__init(coverage, &c->binaries[i], &samples->tallies[i]);

		if (err)
			return err;
		c->nr_used += coverage->nr_used;
		c->nr_impossible += coverage->nr_impossible;
		c->nr_without_line += coverage->nr_without_line;
	}

	if (samples->with_ips) {
		u64 nr = min(c->nr_without_line, samples->fates[AUTOFDO_USED]);

		samples->fates[AUTOFDO_NO_LINE] = nr;
		samples->fates[AUTOFDO_USED] -= nr;
	}
	return 0;
}

/*
 * The share of samples that are alone in their block estimates the share of time
 * in blocks that have none (Good and Turing). It falls about as fast as a
 * recording grows. Aim at half of the limit, so that one more try is enough.
 */
static void explain_sparse(struct conversion *c)
{
	u64 nr_lone = 0, wanted;

	for (size_t i = 0; i < c->nr_binaries; i++)
		nr_lone += c->coverages[i].nr_lone;
	wanted = max_t(u64, nr_lone * 100 / MAX_UNSEEN, MIN_SAMPLES);
	if (c->nr_used < wanted)
		log_warn(c, "too few samples for a good profile. Record about %.0f times as long.\n",
			 2.0 * wanted / c->nr_used);
}

static int make_profile(struct conversion *c)
{
	struct autofdo_samples *samples = &c->samples;
	const struct autofdo_node *function;
	int err = c->nr_used ? choose_format(c) : -ENODATA;
	u32 nr_bodies = 0;

	err = err ?: explain_namesakes(c);
	for (size_t i = 0; !err && samples->with_ips && i < c->nr_binaries; i++)
		err = autofdo_coverage__estimate(&c->coverages[i], samples->of_time, c->format);
	for (size_t i = 0; !err && i < c->nr_binaries; i++) {
		err = autofdo__attribute(&c->coverages[i],
					 samples->with_ips ? NULL : &samples->tallies[i].branches,
					 c->format, nr_bodies, &c->functions);
		nr_bodies += c->coverages[i].nr_bodies;
	}
	for (size_t i = 0; err != -ENOMEM && i < c->nr_binaries; i++) {
		if (c->coverages[i].nr_used)
			explain_gaps(c, &c->coverages[i], &samples->tallies[i]);
		else
			explain_empty(c, &c->coverages[i], &samples->tallies[i]);
	}
	if (!err && samples->with_ips)
		explain_sparse(c);
	count_hidden_warnings(c);
	if (!c->nr_used)
		print_dropped(c);
	if (err)
		return err;

	autofdo_set__for_each(&c->functions, function) {
		if (function->weight)
			return export__write(c->files, c->format != AUTOFDO_FORMAT_LLVM,
					     print_profile, c);
	}
	pr_err("The line tables of '%s' cover none of the sampled code.\n", c->binaries->name);
	return -ENODATA;
}

/* As with the links to a library that lib*.so* matches, or an installed copy. */
static bool is_open(const struct conversion *c, const char *name)
{
	for (size_t i = 0; i < c->nr_binaries; i++) {
		const struct autofdo_binary *binary = &c->binaries[i];

		if (is_same_file(binary->name, name) ||
		    (build_id__is_defined(&binary->build_id) &&
		     filename__has_build_id(name, &binary->build_id)))
			return true;
	}
	return false;
}

static int open_binaries(struct conversion *c, const char **names, size_t nr)
{
	int err = 0;

	c->binaries = calloc(nr, sizeof(*c->binaries));
	c->coverages = calloc(nr, sizeof(*c->coverages));
	c->samples.tallies = calloc(nr, sizeof(*c->samples.tallies));
	if (!c->binaries || !c->coverages || !c->samples.tallies)
		return -ENOMEM;

	for (size_t i = 0; !err && i < nr; i++) {
		err = export__check_output(c->files, names[i]);
		if (!err && !is_open(c, names[i]))
			err = autofdo_binary__open(&c->binaries[c->nr_binaries++], names[i]);
	}
	return err;
}

int autofdo__convert(const struct export_opts *files, const struct autofdo_opts *opts)
{
	struct conversion c = { .files = files };
	int err;

	if (!opts->nr_binaries) {
		pr_err("--to-autofdo needs --binary: the program, library or vmlinux to make a profile of.\n");
		return -EINVAL;
	}

	err = parse_format(&c, opts->format, opts->gcov_version) ?:
	      open_binaries(&c, opts->binaries, opts->nr_binaries) ?:
	      autofdo_samples__read(&c.samples, files, c.binaries, c.nr_binaries) ?:
	      find_functions(&c) ?:
	      make_profile(&c);
	if (!err)
		print_summary(&c);
	if (err == -ENOMEM)
		pr_err("Out of memory.\n");

	autofdo_set__exit(&c.functions);
	for (size_t i = 0; i < c.nr_binaries; i++) {
		autofdo_coverage__exit(&c.coverages[i]);
		autofdo_tally__exit(&c.samples.tallies[i]);
		autofdo_binary__close(&c.binaries[i]);
	}
	free(c.samples.tallies);
	free(c.coverages);
	free(c.binaries);
	return err;
}
