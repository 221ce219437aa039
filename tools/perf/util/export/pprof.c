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
	struct stack_table *table;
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

/* The ID of a name is also its index in the table of strings. */
static u32 string_of(struct pprof *p, const char *text)
{
	const struct stack_name *name = stack_table__name(p->table, text, STACK_LABEL);

	if (!name)
		p->err = -ENOMEM;
	return name ? name->id : 0;
}

static void put_type(struct pprof *p, int field, const char *name, const char *unit)
{
	put_number(p, &p->message, TYPE_NAME, string_of(p, name));
	put_number(p, &p->message, TYPE_UNIT, string_of(p, unit));
	end_message(p, field);
}

static void put_header(struct pprof *p, const struct stacks *stacks)
{
	/* With the names of Go's own profiles, the two can be merged. */
	const char *name = stacks->is_clock ? "cpu" : stacks->event->text;
	const char *unit = stacks->is_clock || stacks->is_off_cpu ? "nanoseconds" : "count";

	put_type(p, PROFILE_SAMPLE_TYPE, "samples", "count");
	put_type(p, PROFILE_SAMPLE_TYPE, name, unit);
	put_type(p, PROFILE_PERIOD_TYPE, name, unit);
	put_number(p, &p->top, PROFILE_PERIOD, stacks->total.period / stacks->total.samples);
	put_number(p, &p->top, PROFILE_COMMENT, stacks->event->id);
	/* The times of off-CPU samples are made up. */
	if (!stacks->is_off_cpu)
		put_number(p, &p->top, PROFILE_DURATION, stacks->last_time - stacks->first_time);
}

static u32 program_score(const struct stack_mapping *mapping)
{
	const char *path = mapping->path->text;

	return path[0] == '/' && !strstr(path, ".so") && !strstr(path, ".ko") &&
	       !is_perf_pid_map_name(path) ? mapping->nr_locations : 0;
}

static void put_mappings(struct pprof *p, struct list_head *mappings)
{
	struct stack_mapping *mapping, *next;

	/* pprof takes the first for the program. */
	list_for_each_entry_safe(mapping, next, mappings, node) {
		if (program_score(mapping) >
		    program_score(list_first_entry(mappings, struct stack_mapping, node)))
			list_move(&mapping->node, mappings);
	}
	list_for_each_entry(mapping, mappings, node) {
		put_number(p, &p->message, MAPPING_ID, mapping->id);
		put_number(p, &p->message, MAPPING_START, mapping->start);
		put_number(p, &p->message, MAPPING_LIMIT, mapping->start + mapping->size);
		put_number(p, &p->message, MAPPING_OFFSET, mapping->pgoff);
		put_number(p, &p->message, MAPPING_FILE, mapping->path->id);
		if (mapping->build_id)
			put_number(p, &p->message, MAPPING_BUILD_ID, mapping->build_id->id);
		/* Or pprof would look for the file, and name its addresses anew. */
		put_number(p, &p->message, MAPPING_HAS_FUNCTIONS, true);
		end_message(p, PROFILE_MAPPING);
	}
}

static void put_location(struct pprof *p, const struct stack_location *location)
{
	put_number(p, &p->message, LOCATION_ID, location->id);
	put_number(p, &p->message, LOCATION_MAPPING, location->mapping_id);
	put_number(p, &p->message, LOCATION_ADDRESS, location->address);
	for (u32 i = 0; i < location->nr_frames; i++) {
		put_number(p, &p->inner, LINE_FUNCTION, location->frames[i].name->function_id);
		if (location->frames[i].line)
			put_number(p, &p->inner, LINE_NUMBER, location->frames[i].line);
		end_inner(p, LOCATION_LINE);
	}
	end_message(p, PROFILE_LOCATION);
}

static void put_name(struct pprof *p, const struct stack_name *name)
{
	put_bytes(p, &p->top, PROFILE_STRING, name->text, name->len);
	if (!name->function_id)
		return;

	/* Without a system name, pprof shows the name as it is, and as 'perf report' does. */
	put_number(p, &p->message, FUNCTION_ID, name->function_id);
	put_number(p, &p->message, FUNCTION_NAME, name->id);
	if (name->file) {
		put_number(p, &p->message, FUNCTION_FILE, name->file->id);
		put_number(p, &p->message, FUNCTION_START_LINE, name->start_line);
	}
	end_message(p, PROFILE_FUNCTION);
}

static void put_samples(struct pprof *p, const struct stacks *stacks)
{
	/* The last two are strings because pprof drops a number that is 0, and rounds others. */
	const u32 keys[] = { string_of(p, "comm"), string_of(p, "pid"), string_of(p, "tid") };
	const struct stack *stack, *last = NULL;
	u32 values[STACK_NR_LABELS] = {};
	char text[32];

	stacks__for_each(stacks, stack) {
		values[0] = stack->frames[0].name->id;
		for (u32 i = 1; i < STACK_NR_LABELS; i++) {
			if (last && last->frames[i].id == stack->frames[i].id)
				continue;
			snprintf(text, sizeof(text), "%ld", stack->frames[i].id);
			values[i] = string_of(p, text);
		}
		last = stack;

		for (u32 i = stack->nr - 1; i >= STACK_NR_LABELS; i--)
			put_varint(p, &p->inner, stack->frames[i].id);
		end_inner(p, SAMPLE_LOCATIONS);
		for (u32 i = 0; i < STACK_NR_LABELS; i++) {
			put_number(p, &p->inner, LABEL_KEY, keys[i]);
			put_number(p, &p->inner, LABEL_STRING, values[i]);
			end_inner(p, SAMPLE_LABEL);
		}
		put_varint(p, &p->inner, stack->count.samples);
		put_varint(p, &p->inner, stack->count.period);
		end_inner(p, SAMPLE_VALUES);
		end_message(p, PROFILE_SAMPLE);
	}
}

static int print_pprof(FILE *out, void *arg)
{
	struct stacks *stacks = arg;
	struct pprof p = { STRBUF_INIT, STRBUF_INIT, STRBUF_INIT, &stacks->table, .out = out };
	const struct stack_location *location;
	const struct stack_name *name;

	/* The 16 asks for a gzip header. */
	if (deflateInit2(&p.zlib, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + 16, /*memLevel=*/8,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		return -ENOMEM;
	/* The first match is good enough, and quicker. */
	deflateTune(&p.zlib, /*good_length=*/4, /*max_lazy=*/0, /*nice_length=*/8, /*max_chain=*/1);

	put_header(&p, stacks);
	put_mappings(&p, &p.table->mappings);
	list_for_each_entry(location, &p.table->locations, node)
		put_location(&p, location);
	put_samples(&p, stacks);
	put_bytes(&p, &p.top, PROFILE_STRING, "", 0);
	list_for_each_entry(name, &p.table->names, node)
		put_name(&p, name);
	compress_top(&p, Z_FINISH);

	deflateEnd(&p.zlib);
	strbuf_release(&p.top);
	strbuf_release(&p.message);
	strbuf_release(&p.inner);
	return p.err;
}

const struct stack_format stack_format__pprof = {
	.detail = STACK_LOCATIONS, .is_binary = true, .print = print_pprof,
};
