// SPDX-License-Identifier: GPL-2.0
/*
 * GCC's AutoFDO file, made of 32-bit words in this machine's byte order, and of
 * counters of two words, the low one first. Version 3 added what is in [].
 *
 *   file:     magic version 0 [summary] names functions modules working-set
 *   names:    tag length [nr file-name...] nr (name [file-index])...
 *   function: entries [time] body
 *   body:     name-index nr-lines nr-callees line... (position body)...
 *   line:     position nr-targets count (kind name-index count)...
 */
#include "profile.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "util.h"

#define GCOV_MAGIC		0x67636461	/* "gcda" */
#define TAG_SUMMARY		0xa8000000
#define TAG_NAMES		0xaa000000
#define TAG_FUNCTIONS		0xac000000
#define TAG_MODULES		0xae000000
#define TAG_WORKING_SET		0xaf000000

#define TARGET_KIND_CALL	7
#define UNKNOWN_FILE		0xffffffff
#define DISCRIMINATOR_BITS	16
#define NR_WORKING_SETS		128
#define PPM			1000000

/* Estimates are too rough for GCC's 99%. What a cutoff leaves out is divided by this. */
#define CUTOFF_MARGIN		100
/* See tilt(). GCC 12's probabilities overflow from counts of 2^37, and it adds some up. */
#define TILT_HIGHEST		0x1p34
#define TILT_LINES		16384

/* The shares of all counts for which the summary gives a threshold, per million. */
static const u32 cutoffs[] = {
	10000, 100000, 200000, 300000, 400000, 500000, 600000, 700000,
	800000, 900000, 950000, 990000, 999000, 999900, 999990, 999999,
};

struct writer {
	FILE *out;
	unsigned int version;
	bool estimated;
	/* The count of each node is its index in the file's table. */
	struct autofdo_set names, files;
	/* Of every line, the highest first. */
	u64 *counts;
	size_t nr_counts, capacity;
	u64 total;
	int error;
};

static void put_word(struct writer *w, u32 word)
{
	fwrite(&word, sizeof(word), 1, w->out);
}

static void put_counter(struct writer *w, u64 counter)
{
	put_word(w, counter);
	put_word(w, counter >> 32);
}

/* Version 1 pads and measures in words, later ones in bytes. */
static size_t unit(const struct writer *w)
{
	return w->version == 1 ? sizeof(u32) : 1;
}

static void put_string(struct writer *w, const char *string)
{
	size_t len = strlen(string), size = round_up(len + 1, unit(w));

	put_word(w, size / unit(w));
	fputs(string, w->out);
	while (len++ < size)
		fputc('\0', w->out);
}

static long begin_section(struct writer *w, u32 tag)
{
	put_word(w, tag);
	put_word(w, 0);
	return ftell(w->out);
}

static void end_section(struct writer *w, long start)
{
	long end = ftell(w->out);

	fseek(w->out, start - sizeof(u32), SEEK_SET);
	put_word(w, (end - start) / unit(w));
	fseek(w->out, end, SEEK_SET);
}

/* Only for what note_all() has added, so it cannot fail. */
static u32 index_of(struct autofdo_set *table, const char *name)
{
	return autofdo_set__findnew_name(table, name)->count;
}

static int note_name(struct writer *w, const struct autofdo_node *node)
{
	struct autofdo_node *name = autofdo_set__findnew_name(&w->names, node->name);

	if (!name)
		return -ENOMEM;

	autofdo_node__add_file(name, node->file);
	if (!node->file || !*node->file)
		return 0;
	return autofdo_set__findnew_name(&w->files, node->file) ? 0 : -ENOMEM;
}

/* Takes functions, callees or call targets. */
static int note_all(struct writer *w, const struct autofdo_set *set)
{
	const struct autofdo_node *node, *line;

	autofdo_set__for_each(set, node) {
		autofdo_set__for_each(&node->lines, line) {
			if (realloc_array_as_needed(w->counts, w->capacity, w->nr_counts, NULL))
				return -ENOMEM;
			w->counts[w->nr_counts++] = line->count;
			w->total += line->count;
			if (note_all(w, &line->callees))
				return -ENOMEM;
		}
		if (note_all(w, &node->callees) || note_name(w, node))
			return -ENOMEM;
	}
	return 0;
}

static int highest_first(const void *va, const void *vb)
{
	u64 a = *(const u64 *)va, b = *(const u64 *)vb;

	return (a < b) - (a > b);
}

/* The hottest lines: how many they are, and what they add up to. */
struct hot_lines {
	size_t nr;
	u64 sum;
};

/* Grows @hot to hold @ppm of all counts, and returns the lowest count in it. */
static u64 take_share(const struct writer *w, struct hot_lines *hot, u32 ppm)
{
	u64 wanted = w->total / PPM * ppm + w->total % PPM * ppm / PPM;

	while (hot->nr < w->nr_counts &&
	       (!hot->nr || hot->sum < wanted || w->counts[hot->nr] == w->counts[hot->nr - 1]))
		hot->sum += w->counts[hot->nr++];
	return hot->nr ? w->counts[hot->nr - 1] : 0;
}

/* Unlike the other sections, it has no length. */
static void put_summary(struct writer *w, const struct autofdo_set *functions)
{
	const struct autofdo_node *function;
	struct hot_lines hot = {};
	u64 max_entries = 0;

	autofdo_set__for_each(functions, function)
		max_entries = max(max_entries, function->count);

	put_word(w, TAG_SUMMARY);
	put_counter(w, w->total);
	put_counter(w, w->nr_counts ? w->counts[0] : 0);
	put_counter(w, max_entries);
	put_counter(w, w->nr_counts);
	put_counter(w, functions->nr);
	put_counter(w, ARRAY_SIZE(cutoffs));
	for (size_t i = 0; i < ARRAY_SIZE(cutoffs); i++) {
		u32 left_out = (PPM - cutoffs[i]) / (w->estimated ? CUTOFF_MARGIN : 1);

		put_word(w, cutoffs[i]);
		put_counter(w, take_share(w, &hot, PPM - left_out));
		put_counter(w, hot.nr);
	}
}

/* A name has one file. Without any, GCC uses its profile in every file. */
static void put_name(struct writer *w, const char *name, const char *file)
{
	put_string(w, name);
	if (w->version >= 3)
		put_word(w, file && *file ? index_of(&w->files, file) : UNKNOWN_FILE);
}

static void put_names(struct writer *w)
{
	long start = begin_section(w, TAG_NAMES);
	struct autofdo_node *node;
	u32 index = 0;

	if (w->version >= 3) {
		put_word(w, w->files.nr);
		autofdo_set__for_each(&w->files, node) {
			node->count = index++;
			put_string(w, node->name);
		}
	}

	/* GCC crashes on a call target whose index is 0. */
	put_word(w, w->names.nr + 1);
	put_name(w, "", NULL);
	index = 1;

	/* Backwards, as up to GCC 15 "f._omp_fn.0" is read as "f", and the last "f" counts. */
	for (struct rb_node *rb = rb_last(&w->names.root); rb; rb = rb_prev(rb)) {
		node = rb_entry(rb, struct autofdo_node, rb_node);
		node->count = index++;
		put_name(w, node->name, node->file);
	}
	end_section(w, start);
}

static void put_position(struct writer *w, struct autofdo_position pos)
{
	put_word(w, pos.line << DISCRIMINATOR_BITS | (u16)pos.discriminator);
}

/* Up to version 12, GCC drops discriminators, and keeps the last record of a line. */
static int hottest_last(const void *va, const void *vb)
{
	const struct autofdo_node *a = *(struct autofdo_node * const *)va;
	const struct autofdo_node *b = *(struct autofdo_node * const *)vb;

	if (a->pos.line != b->pos.line)
		return a->pos.line < b->pos.line ? -1 : 1;
	if (a->count != b->count)
		return a->count < b->count ? -1 : 1;
	return a->pos.discriminator < b->pos.discriminator ? -1 : 1;
}

/*
 * A block in a hot loop also gets the 0 that crashes GCC 12 if its count is
 * rounded down, or if it is an 'else' without a line of its own, and the other
 * arm has the count of the 'if'. So make estimates large, and a little lower
 * with each line.
 */
static u64 tilt(const struct writer *w, u64 count, s16 line)
{
	if (!w->estimated || w->version >= 3 || !w->total)
		return count;
	/* With #line or #include, code can lie above the declaration. */
	line = line < 0 ? 0 : line;
	return TILT_HIGHEST * count / w->counts[0] * TILT_LINES / (TILT_LINES + line);
}

static void put_line(struct writer *w, const struct autofdo_node *line, u32 top)
{
	const struct autofdo_node *target;

	put_position(w, line->pos);
	put_word(w, line->callees.nr);
	put_counter(w, tilt(w, line->count, top + line->pos.line));
	autofdo_set__for_each(&line->callees, target) {
		put_word(w, TARGET_KIND_CALL);
		put_counter(w, index_of(&w->names, target->name));
		put_counter(w, target->count);
	}
}

/* @top is how many lines into the outermost function it is inlined. */
static void put_body(struct writer *w, const struct autofdo_node *function, u32 top)
{
	struct autofdo_node **lines = autofdo_set__sorted(&function->lines, hottest_last);
	const struct autofdo_node *callee;

	if (!lines)
		w->error = -ENOMEM;
	put_word(w, index_of(&w->names, function->name));
	put_word(w, function->lines.nr);
	put_word(w, function->callees.nr);
	for (u32 i = 0; lines && i < function->lines.nr; i++)
		put_line(w, lines[i], top);
	free(lines);

	autofdo_set__for_each(&function->callees, callee) {
		put_position(w, callee->pos);
		put_body(w, callee, top + callee->pos.line);
	}
}

static void put_functions(struct writer *w, const struct autofdo_set *functions)
{
	long start = begin_section(w, TAG_FUNCTIONS);
	const struct autofdo_node *function;

	put_word(w, functions->nr);
	autofdo_set__for_each(functions, function) {
		put_counter(w, tilt(w, function->count, 0));
		/* GCC only orders functions by it, and ranks need no clock. */
		if (w->version >= 3)
			put_counter(w, function->rank);
		put_body(w, function, /*top=*/0);
	}
	end_section(w, start);
}

/* GCC wants the list of modules empty. Old versions, and dump_gcov, want the working set. */
static void put_trailer(struct writer *w)
{
	long start = begin_section(w, TAG_MODULES);
	struct hot_lines hot = {};

	put_word(w, 0);
	end_section(w, start);

	start = begin_section(w, TAG_WORKING_SET);
	for (u32 i = 1; i <= NR_WORKING_SETS; i++) {
		u64 lowest = take_share(w, &hot, i * PPM / NR_WORKING_SETS);

		put_word(w, hot.nr);
		put_counter(w, lowest);
	}
	end_section(w, start);
}

int autofdo__write_gcov(FILE *out, const struct autofdo_set *functions, unsigned int version,
			bool estimated)
{
	struct writer w = { .version = version, .estimated = estimated };
	char *data = NULL;
	size_t size = 0;

	/* The length of a section is filled in later, and @out may be a pipe. */
	w.out = open_memstream(&data, &size);
	if (!w.out)
		return -ENOMEM;

	w.error = note_all(&w, functions);
	if (!w.error) {
		if (w.nr_counts)
			qsort(w.counts, w.nr_counts, sizeof(*w.counts), highest_first);
		put_word(&w, GCOV_MAGIC);
		put_word(&w, version);
		put_word(&w, 0);
		if (version >= 3)
			put_summary(&w, functions);
		put_names(&w);
		put_functions(&w, functions);
		put_trailer(&w);
	}
	if (ferror(w.out))
		w.error = -ENOMEM;
	if (fclose(w.out))
		w.error = -ENOMEM;
	if (!w.error)
		fwrite(data, 1, size, out);
	free(data);
	autofdo_set__exit(&w.names);
	autofdo_set__exit(&w.files);
	free(w.counts);
	return w.error;
}
