// SPDX-License-Identifier: GPL-2.0
/* Counts tracepoints for the summary, by event and by function. */
#include "trace/trace.h"

#include <linux/err.h>
#include "util/hashmap.h"
#include "util/outbuf.h"
#include "util/tracepoint/tp.h"

#define UNKNOWN_FUNCTION "[unknown]"

/* A row under an event's. It is its own key in evsel_trace.functions. */
struct function {
	const struct tep_format_field	*field;
	const char			*name;
	u64				count;
};

static size_t function__hash(long key, void *ctx __maybe_unused)
{
	return str_hash(((struct function *)key)->name);
}

static bool function__equal(long key1, long key2, void *ctx __maybe_unused)
{
	const struct function *a = (void *)key1, *b = (void *)key2;

	return a->field == b->field && !strcmp(a->name, b->name);
}

static void count_function(struct evsel_trace *et, const struct tep_format_field *field,
			   const char *name)
{
	struct function key = { field, name, 0 }, *function;

	if (!et->functions) {
		struct hashmap *functions = hashmap__new(function__hash, function__equal, NULL);

		if (IS_ERR(functions))
			return;
		et->functions = functions;
	}

	if (!hashmap__find(et->functions, &key, &function)) {
		function = malloc(sizeof(*function) + strlen(name) + 1);
		if (!function)
			return;
		*function = key;
		function->name = memcpy(function + 1, name, strlen(name) + 1);
		if (hashmap__add(et->functions, function, function)) {
			free(function);
			return;
		}
	}
	function->count++;
}

void trace__count_sample(struct trace *trace, struct perf_sample *sample, struct thread *thread)
{
	struct evsel_trace *et = sample->evsel->priv;
	struct tp_record record = sample__tp_record(sample);
	struct syscall_arg arg = { .trace = trace, .thread = thread };
	const struct tep_format_field *field;

	if (!evsel__plan(sample->evsel))
		return;

	et->count++;
	field = evsel__tp_format(sample->evsel)->format.fields;
	for (arg.fmt = et->fmt; field; field = field->next, arg.fmt++) {
		char name[PATH_MAX], *offset;

		if ((arg.fmt->scnprintf != SCA_KSYM && arg.fmt->scnprintf != SCA_USYM) ||
		    (field->flags & TEP_FIELD_IS_ARRAY) || (field->size != 4 && field->size != 8) ||
		    !tp_record__has(&record, field->offset, field->size))
			continue;

		syscall_arg_fmt__scnprintf_val(arg.fmt, name, sizeof(name), &arg,
					       tp_record__read(&record, record.data + field->offset,
							       field->size));
		offset = strstr(name, "+0x");
		if (offset)
			*offset = '\0';
		count_function(et, field, strncmp(name, "0x", 2) ? name : UNKNOWN_FUNCTION);
	}
}

static int function__cmp(const void *va, const void *vb)
{
	const struct function *a = va, *b = vb;

	if (a->count != b->count)
		return a->count > b->count ? -1 : 1;
	return strcmp(a->name, b->name);
}

/* @field may be NULL. */
static void print_row(FILE *fp, const char *field, const char *name, u64 count)
{
	struct outbuf out;
	char bf[256];

	outbuf__init(&out, bf, sizeof(bf), fp);
	outbuf__addstr(&out, field ? "     " : "   ");
	if (field) {
		outbuf__addstr(&out, field);
		outbuf__addstr(&out, ": ");
	}
	outbuf__add_escaped(&out, name, strlen(name));
	fprintf(fp, "%*s %10" PRIu64 "\n", max(0, 52 - (int)outbuf__flush(&out)), "", count);
}

static void trace__print_functions(struct trace *trace, struct hashmap *functions,
				   const struct tep_format_field *field)
{
	struct function *rows = calloc(hashmap__size(functions), sizeof(*rows));
	struct hashmap_entry *pos;
	size_t bkt;
	int nr = 0;

	if (!rows)
		return;

	hashmap__for_each_entry(functions, pos, bkt) {
		const struct function *function = pos->pvalue;

		if (function->field == field)
			rows[nr++] = *function;
	}
	qsort(rows, nr, sizeof(*rows), function__cmp);

	/* That says nothing, and is all that a field with the address of data gives. */
	if (nr == 1 && !strcmp(rows[0].name, UNKNOWN_FUNCTION))
		nr = 0;
	for (int i = 0; i < nr && (!trace->max_summary || i < trace->max_summary); i++)
		print_row(trace->output, field->name, rows[i].name, rows[i].count);
	free(rows);
}

void trace__print_counts(struct trace *trace, struct evlist *evlist)
{
	struct evsel *evsel;
	bool first = true;

	evlist__for_each_entry(evlist, evsel) {
		struct evsel_trace *et = evsel->priv;
		const struct tep_format_field *field;

		/* The events of system calls have one only for their filter. */
		if (!evsel__plan(evsel) || evsel == trace->syscalls.events.sys_enter ||
		    evsel == trace->syscalls.events.sys_exit)
			continue;

		if (first)
			fprintf(trace->output, "   %-49s %10s\n   %s %s\n", "tracepoint", "count",
				"-------------------------------------------------", "----------");
		first = false;

		print_row(trace->output, /*field=*/NULL, evsel__name(evsel), et->count);
		field = et->functions ? evsel__tp_format(evsel)->format.fields : NULL;
		for (; field; field = field->next)
			trace__print_functions(trace, et->functions, field);
	}
}
