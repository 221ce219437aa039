// SPDX-License-Identifier: GPL-2.0
/* pprof's format: one protocol buffer, as proto/profile.proto describes it, in gzip. */
#include "stacks.h"

#include <errno.h>
#include <string.h>
#include <zlib.h>
#include <linux/sizes.h>

#include "dso.h"
#include "strbuf.h"

/* The numbers of the fields of each message. */
enum {
	PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION,
	PROFILE_FUNCTION, PROFILE_STRING, PROFILE_DURATION = 10, PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD, PROFILE_COMMENT,

	TYPE_NAME = 1, TYPE_UNIT,
	SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL,
	LABEL_KEY = 1, LABEL_STRING,
	MAPPING_ID = 1, MAPPING_START, MAPPING_LIMIT, MAPPING_OFFSET, MAPPING_FILE,
	MAPPING_BUILD_ID, MAPPING_HAS_FUNCTIONS,
	LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE,
	LINE_FUNCTION = 1, LINE_NUMBER,
	FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4, FUNCTION_START_LINE,
};

enum { WIRE_VARINT = 0, WIRE_BYTES = 2 };

#define MAX_VARINT 10

struct pprof {
	/* Fields of the profile that await compression, a message in it, and one in that. */
	struct strbuf top, message, inner;
	struct hashmap strings;
	long nr_strings;
	z_stream zlib;
	FILE *out;
	int err;
};

static void put_varint(struct pprof *p, struct strbuf *to, u64 value)
{
	if (strbuf_avail(to) < MAX_VARINT && strbuf_grow(to, MAX_VARINT)) {
		p->err = -ENOMEM;
		return;
	}
	for (; value >= 0x80; value >>= 7)
		to->buf[to->len++] = value | 0x80;
	to->buf[to->len++] = value;
}

static void put_number(struct pprof *p, struct strbuf *to, int field, u64 value)
{
	/* A missing field reads as 0. */
	if (!value)
		return;
	put_varint(p, to, field << 3 | WIRE_VARINT);
	put_varint(p, to, value);
}

static void put_bytes(struct pprof *p, struct strbuf *to, int field, const char *bytes, size_t len)
{
	put_varint(p, to, field << 3 | WIRE_BYTES);
	put_varint(p, to, len);
	if (strbuf_add(to, bytes, len))
		p->err = -ENOMEM;
}

/* Fields may come in any order, so a string enters the table when it is first used. */
static long new_string(struct pprof *p, const char *text)
{
	put_bytes(p, &p->top, PROFILE_STRING, text, strlen(text));
	return p->nr_strings++;
}

static void put_string(struct pprof *p, struct strbuf *to, int field, const char *text)
{
	long index = 0;

	if (*text && !hashmap__find(&p->strings, text, &index)) {
		index = new_string(p, text);
		p->err = hashmap__add(&p->strings, text, index) ?: p->err;
	}
	put_number(p, to, field, index);
}

static void compress_top(struct pprof *p, int flush)
{
	unsigned char buf[SZ_64K];

	p->zlib.next_in = (void *)p->top.buf;
	p->zlib.avail_in = p->top.len;
	do {
		p->zlib.next_out = buf;
		p->zlib.avail_out = sizeof(buf);
		deflate(&p->zlib, flush);
		fwrite(buf, 1, sizeof(buf) - p->zlib.avail_out, p->out);
	} while (!p->zlib.avail_out);
	p->top.len = 0;
}

static void end_inner(struct pprof *p, int field)
{
	put_bytes(p, &p->message, field, p->inner.buf, p->inner.len);
	p->inner.len = 0;
}

static void end_message(struct pprof *p, int field)
{
	put_bytes(p, &p->top, field, p->message.buf, p->message.len);
	p->message.len = 0;
	if (p->top.len >= SZ_64K)
		compress_top(p, Z_NO_FLUSH);
}

static void put_type(struct pprof *p, int field, const char *name, const char *unit)
{
	put_string(p, &p->message, TYPE_NAME, name);
	put_string(p, &p->message, TYPE_UNIT, unit);
	end_message(p, field);
}

static void put_header(struct pprof *p, const struct stacks *stacks)
{
	/* With the names of Go's own profiles, the two can be merged. */
	const char *name = stacks->is_clock ? "cpu" : stacks->event;
	const char *unit = stacks->is_clock || stacks->is_off_cpu ? "nanoseconds" : "count";

	/* The table has to start with the empty string. */
	new_string(p, "");

	put_type(p, PROFILE_SAMPLE_TYPE, "samples", "count");
	put_type(p, PROFILE_SAMPLE_TYPE, name, unit);
	put_type(p, PROFILE_PERIOD_TYPE, name, unit);
	put_number(p, &p->top, PROFILE_PERIOD,
		   stacks->root->total.period / stacks->root->total.samples);
	put_number(p, &p->top, PROFILE_DURATION, stacks->duration);
	put_string(p, &p->top, PROFILE_COMMENT, stacks->event);
}

static void put_mapping(struct pprof *p, const struct stack_mapping *mapping)
{
	put_number(p, &p->message, MAPPING_ID, mapping->id);
	put_number(p, &p->message, MAPPING_START, mapping->start);
	put_number(p, &p->message, MAPPING_LIMIT, mapping->start + mapping->size);
	put_number(p, &p->message, MAPPING_OFFSET, mapping->pgoff);
	put_string(p, &p->message, MAPPING_FILE, mapping->path);
	put_string(p, &p->message, MAPPING_BUILD_ID, mapping->build_id);
	/* Or pprof would look for the file, and name its addresses anew. */
	put_number(p, &p->message, MAPPING_HAS_FUNCTIONS, true);
	end_message(p, PROFILE_MAPPING);
}

static u32 program_score(const struct stack_mapping *mapping)
{
	return mapping->path[0] == '/' && !strstr(mapping->path, ".so") &&
	       !strstr(mapping->path, ".ko") && !is_perf_pid_map_name(mapping->path) ?
	       mapping->nr_locations : 0;
}

/* pprof takes the first for the program. */
static void put_mappings(struct pprof *p, const struct list_head *mappings)
{
	const struct stack_mapping *mapping, *program = NULL;

	list_for_each_entry(mapping, mappings, node) {
		if (program_score(mapping) > (program ? program_score(program) : 0))
			program = mapping;
	}
	if (program)
		put_mapping(p, program);
	list_for_each_entry(mapping, mappings, node) {
		if (mapping != program)
			put_mapping(p, mapping);
	}
}

static void put_location(struct pprof *p, const struct stack_location *location)
{
	put_number(p, &p->message, LOCATION_ID, location->id);
	put_number(p, &p->message, LOCATION_MAPPING, location->mapping ? location->mapping->id : 0);
	put_number(p, &p->message, LOCATION_ADDRESS, location->address);
	for (u32 i = 0; i < location->nr_frames; i++) {
		put_number(p, &p->inner, LINE_FUNCTION, location->frames[i].function->id);
		put_number(p, &p->inner, LINE_NUMBER, location->frames[i].line);
		end_inner(p, LOCATION_LINE);
	}
	end_message(p, PROFILE_LOCATION);
}

/* Without a system name, pprof shows the name as it is, and as 'perf report' does. */
static void put_function(struct pprof *p, const struct stack_function *function)
{
	put_number(p, &p->message, FUNCTION_ID, function->id);
	put_number(p, &p->message, FUNCTION_NAME, new_string(p, function->name));
	put_string(p, &p->message, FUNCTION_FILE, function->file);
	put_number(p, &p->message, FUNCTION_START_LINE, function->start_line);
	end_message(p, PROFILE_FUNCTION);
}

static void put_label(struct pprof *p, const char *key, const char *value)
{
	put_string(p, &p->inner, LABEL_KEY, key);
	put_string(p, &p->inner, LABEL_STRING, value);
	end_inner(p, SAMPLE_LABEL);
}

/* As strings, because pprof drops a number that is 0, and rounds the others. */
static void put_id_label(struct pprof *p, struct stack_table *table, const char *key, int id)
{
	const char *text;
	char buf[16];

	snprintf(buf, sizeof(buf), "%d", id);
	text = stack_table__text(table, buf);
	if (text)
		put_label(p, key, text);
	else
		p->err = -ENOMEM;
}

static void put_samples(struct pprof *p, struct stack_table *table, const struct stack_node *thread)
{
	const struct stack_node *stack;
	size_t labels_len;

	put_label(p, "comm", thread->function->name);
	put_id_label(p, table, "pid", thread->ids[0]);
	put_id_label(p, table, "tid", thread->ids[1]);
	labels_len = p->message.len;

	stack_node__for_each_child(thread, stack) {
		/* Each starts with the same labels. */
		p->message.len = labels_len;
		for (u32 i = 0; i < stack->nr_ids; i++)
			put_varint(p, &p->inner, stack->ids[i]);
		end_inner(p, SAMPLE_LOCATIONS);
		put_varint(p, &p->inner, stack->total.samples);
		put_varint(p, &p->inner, stack->total.period);
		end_inner(p, SAMPLE_VALUES);
		end_message(p, PROFILE_SAMPLE);
	}
}

static size_t hash_string(long key, void *ctx __maybe_unused)
{
	return str_hash((const char *)key);
}

static bool same_string(long key1, long key2, void *ctx __maybe_unused)
{
	return !strcmp((const char *)key1, (const char *)key2);
}

static int print_pprof(struct stacks *stacks, FILE *out)
{
	struct pprof p = {
		.top = STRBUF_INIT, .message = STRBUF_INIT, .inner = STRBUF_INIT, .out = out,
	};
	const struct stack_function *function;
	const struct stack_location *location;
	const struct stack_node *thread;
	size_t bucket;

	/* The 16 asks for a gzip header. */
	if (deflateInit2(&p.zlib, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + 16, /*memLevel=*/8,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		return -ENOMEM;
	/* The first match is good enough, and quicker. */
	deflateTune(&p.zlib, /*good_length=*/4, /*max_lazy=*/0, /*nice_length=*/8, /*max_chain=*/1);
	hashmap__init(&p.strings, hash_string, same_string, /*ctx=*/NULL);

	put_header(&p, stacks);
	put_mappings(&p, &stacks->table.mappings);
	list_for_each_entry(function, &stacks->table.functions, node)
		put_function(&p, function);
	hash_for_each(stacks->table.locations, bucket, location, node)
		put_location(&p, location);
	stack_node__for_each_child(stacks->root, thread)
		put_samples(&p, &stacks->table, thread);
	compress_top(&p, Z_FINISH);

	deflateEnd(&p.zlib);
	hashmap__clear(&p.strings);
	strbuf_release(&p.top);
	strbuf_release(&p.message);
	strbuf_release(&p.inner);
	return p.err;
}

const struct stack_format stack_format__pprof = {
	.detail = STACK_DETAIL_ADDRESS,
	.is_binary = true,
	.print = print_pprof,
};
