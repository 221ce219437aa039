// SPDX-License-Identifier: GPL-2.0
/* Applies a filter to recorded events, with the result that the kernel would have had. */
#include "filter.h"

#include <stdlib.h>
#include <perf/cpumap.h>

#define COMM_SIZE	16
/* What the kernel ends a system call's string with, if it had no room for all. */
#define CUT_MARK	"..."

struct compiler {
	struct tp_parser	parser;
	bool			misplaces_ends;
};

/* The field in which the kernel put what a system call's argument points to. */
static const struct tep_format_field *captured_field(const struct tep_format_field *pointer)
{
	char name[64];

	scnprintf(name, sizeof(name), "__%s_val", pointer->name);
	return tep_find_field(pointer->event, name);
}

static int compile_comparison(struct tp_parser *p, struct tp_filter *term)
{
	int err = tp_parser__check(p, term);

	if (err)
		return err;
	if (term->function)
		return tp_parser__fail(p, p->value, "The function is not known in this recording");

	term->ends_with_array = container_of(p, struct compiler, parser)->misplaces_ends;
	if (term->subject == SUBJECT_POINTER &&
	    (term->ustring || !strcmp(p->event->system, "syscalls"))) {
		term->ustring = true;
		term->field = captured_field(term->field);
		if (!term->field)
			return tp_parser__fail(p, p->start, "The string was not recorded");
	}

	if (!term->quoted && strstarts(term->text, TP_CPUS)) {
		char *list = term->text + strlen(TP_CPUS);

		*strchr(list, '}') = '\0';
		term->cpus = isdigit(*list) ? perf_cpu_map__new(list) : NULL;
		if (!term->cpus)
			return tp_parser__fail(p, p->value, "Expected CPUs like CPUS{0,2-3}");
	}
	return 0;
}

/* v7.3 looks for "*end" at the end of an array, and not of the string in it. v7.3.8 is right. */
static bool misplaces_ends(const char *release)
{
	return release && strverscmp(release, "7.3.8") < 0;
}

struct tp_filter *tp_filter__new(const struct tp_plan *plan, const char *text, const char *release)
{
	char *expanded = tp_filter__expand(plan, text, /*for_kernel=*/false);
	struct compiler c = {
		{ .event = plan->event, .filter = expanded, .compare = compile_comparison },
		misplaces_ends(release),
	};
	struct tp_filter *filter = expanded ? tp_parser__parse(&c.parser) : NULL;

	if (expanded && !filter)
		tp_parser__report(&c.parser);
	free(expanded);
	return filter;
}

/* Returns what follows the first element of @glob if that matches @c, and else NULL. */
static const char *glob_step(const char *glob, u8 c)
{
	const char *set = glob + 1 + (*glob == '[' && glob[1] == '!');
	const char *end = *glob == '[' && *set ? strchr(set + 1, ']') : NULL;
	bool found = false;

	if (!end) {
		if (*glob == '?')
			return glob + 1;
		glob += *glob == '\\';
		return (u8)*glob == c ? glob + 1 : NULL;
	}

	for (const char *pos = set; pos < end; pos++) {
		u8 low = *pos;

		if (pos[1] == '-' && pos + 2 < end)
			pos += 2;
		found |= low <= c && c <= (u8)*pos;
	}
	return found != (glob[1] == '!') ? end + 1 : NULL;
}

/* Unlike fnmatch(), the kernel has no "[^a]", no classes, and no multibyte characters. */
static bool glob_matches(const char *glob, const char *text, const char *end)
{
	const char *after_star = NULL, *star_end = NULL;

	while (text < end) {
		if (*glob == '*') {
			after_star = ++glob;
			star_end = text;
			continue;
		}
		glob = glob_step(glob, *text++);
		if (!glob && !after_star)
			return false;
		if (!glob) {
			glob = after_star;
			text = ++star_end;
		}
	}
	glob += strspn(glob, "*");
	return !*glob || !strcmp(glob, "\\");
}

static bool text_matches(const struct tp_filter *term, const char *text, size_t size)
{
	const char *glob = term->text + (term->op == MATCH_GLOB && *term->text == '!');
	size_t len = strnlen(text, size), plain;

	/* The kernel takes a pattern that starts with a digit as it stands. */
	if (term->op != MATCH_GLOB || isdigit(*glob))
		return tp_word_is(text, len, glob);

	/* For "*middle*", and maybe "*end", it looks at the whole array, also past the NUL. */
	plain = *glob == '*' ? strcspn(glob + 1, "*?[\\") : 0;
	if (plain && !glob[1 + plain] && term->ends_with_array)
		return size > plain && !memcmp(text + size - 1 - plain, glob + 1, plain);
	if (plain && !strcmp(glob + 1 + plain, "*"))
		return memmem(text, size, glob + 1, plain);

	return glob_matches(glob, text, text + len);
}

/* Returns false if the kernel had no string either. Then not even "!=" holds. */
static bool find_text(const struct tp_filter *term, struct tp_sample *sample, char *comm,
		      struct tp_bytes *bytes)
{
	const struct tep_format_field *field = term->field;
	const char *text;

	if (term->subject == SUBJECT_COMM) {
		sample->guessed |= !sample->comm;
		strncpy(comm, sample->comm ?: "", COMM_SIZE - 1);
		*bytes = (struct tp_bytes){ (u8 *)comm, COMM_SIZE };
		return true;
	}

	if (term->subject == SUBJECT_POINTER && !term->ustring) {
		u64 addr = tp_record__integer(&sample->record, field);

		text = tp_text__string(field->event->tep, addr);
		sample->guessed |= addr && !text;
		*bytes = (struct tp_bytes){ (const u8 *)text, text ? strlen(text) + 1 : 0 };
		return text;
	}

	if (!tp_record__bytes(&sample->record, field, bytes))
		return false;
	if (term->subject == SUBJECT_STRING)
		return true;

	text = (const char *)bytes->data + bytes->len;
	sample->guessed |= bytes->len && (text[-1] || (bytes->len >= sizeof(CUT_MARK) &&
						       !strcmp(text - sizeof(CUT_MARK), CUT_MARK)));
	return bytes->len;
}

static bool match_text(const struct tp_filter *term, struct tp_sample *sample)
{
	bool inverted = term->op == MATCH_NE || (term->op == MATCH_GLOB && *term->text == '!');
	char comm[COMM_SIZE] = "";
	struct tp_bytes bytes;

	return find_text(term, sample, comm, &bytes) &&
	       text_matches(term, (const char *)bytes.data, bytes.len) != inverted;
}

/* Compares the set in the record, which has @size CPUs, and @shared with the filter's. */
static bool match_sets(const struct tp_filter *term, unsigned int size, unsigned int shared)
{
	bool equal = shared == size && shared == perf_cpu_map__nr(term->cpus);

	return term->op == MATCH_BITS ? shared > 0 : equal == (term->op == MATCH_EQ);
}

static bool has_cpu(const struct tp_filter *term, u64 cpu)
{
	return cpu <= INT16_MAX && perf_cpu_map__has(term->cpus, (struct perf_cpu){ cpu });
}

static bool match_cpumask(const struct tp_filter *term, const struct tp_sample *sample)
{
	int long_size = tp_long_size(term->field->event->tep);
	unsigned int size = 0, shared = 0;
	struct tp_bytes bytes = {};

	tp_record__bytes(&sample->record, term->field, &bytes);
	for (u32 pos = 0; pos + long_size <= bytes.len; pos += long_size) {
		u64 word = tp_record__read(&sample->record, bytes.data + pos, long_size);

		for (; word; word &= word - 1, size++)
			shared += has_cpu(term, 8 * pos + __builtin_ctzll(word));
	}
	return match_sets(term, size, shared);
}

static bool match_number(const struct tp_filter *term, struct tp_sample *sample)
{
	struct tp_type type = term->field ? tp_type__of(term->field) : (struct tp_type){ 4, true };
	u64 value = term->field ? tp_record__integer(&sample->record, term->field) :
				  (u64)sample->cpu;

	sample->guessed |= !term->field && sample->cpu < 0;
	if (term->cpus) {
		/* With several CPUs, the kernel keeps no number that is not one of its CPUs. */
		if (term->field && perf_cpu_map__nr(term->cpus) > 1) {
			value = (u32)tp_type__convert((struct tp_type){ type.size, false }, value);
			if (value >= sample->nr_cpus)
				return false;
		}
		return match_sets(term, 1, has_cpu(term, value));
	}

	/* "CPU & 1" is accepted, but never true. */
	if (term->op == MATCH_BITS)
		return term->field && value & tp_type__convert(type, term->value);
	return tp_compare(term->op, value, tp_type__convert(type, term->value), type.is_signed);
}

bool tp_filter__match(const struct tp_filter *filter, struct tp_sample *sample)
{
	bool decisive = filter->op == MATCH_ANY;

	if (filter->subject >= SUBJECT_STRING)
		return filter->negated != match_text(filter, sample);
	if (filter->subject == SUBJECT_CPUMASK && filter->cpus)
		return filter->negated != match_cpumask(filter, sample);
	if (!filter->terms)
		return filter->negated != match_number(filter, sample);

	for (const struct tp_filter *term = filter->terms; term; term = term->next) {
		if (tp_filter__match(term, sample) == decisive)
			return decisive != filter->negated;
	}
	return decisive == filter->negated;
}
