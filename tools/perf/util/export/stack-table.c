// SPDX-License-Identifier: GPL-2.0
/* Looks up the symbol, the inline frames and the lines of each address, once. */
#include "stacks.h"

#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "dso.h"
#include "libdw.h"
#include "map.h"
#include "outbuf.h"
#include "srcline.h"
#include "symbol.h"

/* Longer names are cut. */
#define MAX_TEXT SZ_64K

/* There can be millions of small objects, and none is freed before the others. */
struct stack_block {
	struct stack_block *next;
	size_t left;
	char bytes[] __aligned(8);
};

void *stack_table__zalloc(struct stack_table *table, size_t size)
{
	struct stack_block *block = table->blocks;

	size = round_up(size, 8);
	if (!block || block->left < size) {
		block = zalloc(sizeof(*block) + size + SZ_256K);
		if (!block)
			return NULL;
		block->left = size + SZ_256K;
		block->next = table->blocks;
		table->blocks = block;
	}
	block->left -= size;
	return block->bytes + block->left;
}

static const char *copy(struct stack_table *table, const char *text)
{
	char *to = stack_table__zalloc(table, strlen(text) + 1);

	return to ? memcpy(to, text, strlen(text)) : NULL;
}

static const char *printable(const char *text, char *buf)
{
	struct outbuf out;

	outbuf__init(&out, buf, MAX_TEXT, /*fp=*/NULL);
	/* An escape takes four bytes, and must not be cut. Nor must a character. */
	for (size_t left = MAX_TEXT / 4 - 1; *text && left;) {
		size_t len = min(strcspn(text, "\"\\"), left);

		/* These two are harmless here, and PHP's names are full of backslashes. */
		if (len)
			outbuf__add_escaped(&out, text, len);
		else
			outbuf__add(&out, text, ++len);
		text += len;
		left -= len;
	}
	outbuf__flush(&out);
	return buf;
}

const char *stack_table__text(struct stack_table *table, const char *text)
{
	char buf[MAX_TEXT];

	return copy(table, printable(text, buf));
}

static size_t hash_function(long key, void *ctx __maybe_unused)
{
	const struct stack_function *function = (void *)key;

	return function->hash;
}

static bool same_function(long key1, long key2, void *ctx __maybe_unused)
{
	const struct stack_function *a = (void *)key1, *b = (void *)key2;

	return a->hash == b->hash && a->kind == b->kind && a->start_line == b->start_line &&
	       !strcmp(a->name, b->name) && !strcmp(a->file, b->file);
}

static const struct stack_function *findnew_function(struct stack_table *table,
						     struct stack_function key)
{
	char name[MAX_TEXT], file[MAX_TEXT];
	struct stack_function *function;

	key.name = printable(*key.name ? key.name : "[unknown]", name);
	key.file = printable(key.file ?: "", file);
	key.hash = str_hash(name) + key.start_line;
	if (table->detail != STACK_DETAIL_KIND)
		key.kind = STACK_USER;
	if (hashmap__find(&table->function_index, &key, &function))
		return function;

	key.name = copy(table, name);
	key.file = copy(table, file);
	key.id = hashmap__size(&table->function_index) + 1;
	function = stack_table__zalloc(table, sizeof(*function));
	if (!function || !key.name || !key.file)
		return NULL;
	*function = key;
	list_add_tail(&function->node, &table->functions);
	return hashmap__add(&table->function_index, function, function) ? NULL : function;
}

const struct stack_function *stack_table__label(struct stack_table *table, const char *name,
						enum stack_kind kind)
{
	return findnew_function(table, (struct stack_function){ .name = name, .kind = kind });
}

static size_t hash_mapping(long key, void *ctx __maybe_unused)
{
	const struct stack_mapping *mapping = (void *)key;

	return (uintptr_t)RC_CHK_ACCESS(mapping->dso) + mapping->pgoff;
}

static bool same_mapping(long key1, long key2, void *ctx __maybe_unused)
{
	const struct stack_mapping *a = (void *)key1, *b = (void *)key2;

	return RC_CHK_EQUAL(a->dso, b->dso) && a->pgoff == b->pgoff && a->size == b->size;
}

struct stack_mapping *stack_table__mapping(struct stack_table *table, struct map *map)
{
	struct dso *dso = map__dso(map);
	struct stack_mapping key = { .dso = dso, .size = map__size(map) }, *mapping;

	key.pgoff = map__map_ip(map, map__start(map));
	if (hashmap__find(&table->mapping_index, &key, &mapping))
		return mapping;

	/* This may find the build ID. */
	map__load(map);
	if (dso__has_build_id(dso))
		build_id__snprintf(dso__bid(dso), key.build_id, sizeof(key.build_id));
	/* The long name of the kernel or the vdso is that of the copy that perf reads. */
	key.path = stack_table__text(table, dso__name(dso)[0] == '[' ? dso__name(dso) :
					    dso__long_name(dso));
	key.start = map__start(map);
	key.id = hashmap__size(&table->mapping_index) + 1;
	mapping = stack_table__zalloc(table, sizeof(*mapping));
	if (!mapping || !key.path)
		return NULL;
	*mapping = key;
	mapping->dso = dso__get(dso);
	list_add_tail(&mapping->node, &table->mappings);
	return hashmap__add(&table->mapping_index, mapping, mapping) ? NULL : mapping;
}

static enum stack_kind kind_of(struct map *map)
{
	struct dso *dso = map__dso(map);

	if (dso__kernel(dso))
		return STACK_KERNEL;
	/* The second is from 'perf inject --jit'. */
	if (is_perf_pid_map_name(dso__long_name(dso)) || strstarts(dso__short_name(dso), "jitted-"))
		return STACK_JIT;
	return map__mapping_type(map) == MAPPING_TYPE__DSO ? STACK_USER : STACK_JIT;
}

static struct stack_location *new_location(struct stack_table *table, u32 nr_frames)
{
	size_t size = sizeof(struct stack_location) + nr_frames * sizeof(struct stack_frame);
	struct stack_location *location = stack_table__zalloc(table, size);

	if (location)
		location->nr_frames = nr_frames;
	return location;
}

static struct stack_location *single_frame(struct stack_table *table,
					   const struct stack_function *function, u32 line)
{
	struct stack_location *location = function ? new_location(table, 1) : NULL;

	if (location)
		location->frames[0] = (struct stack_frame){ function, line };
	return location;
}

static struct stack_location *inline_frames(struct stack_table *table, struct map *map, u64 addr,
					    struct inline_node *inlines)
{
	struct stack_location *location;
	struct inline_list *entry;
	u32 nr = 0, depth = 0;

	list_for_each_entry(entry, &inlines->val, list)
		nr++;
	location = new_location(table, nr);
	if (!location)
		return NULL;

	list_for_each_entry(entry, &inlines->val, list) {
		struct stack_frame *frame = &location->frames[depth];
		struct stack_function function = {
			.name = entry->symbol->name,
			.kind = depth + 1 < nr ? STACK_INLINED : kind_of(map),
		};
		char *colon = entry->srcline ? strrchr(entry->srcline, ':') : NULL;

		if (table->detail == STACK_DETAIL_ADDRESS && colon &&
		    entry->srcline != SRCLINE_UNKNOWN) {
			*colon = '\0';
			frame->line = strtoul(colon + 1, NULL, 10);
			function.file = entry->srcline;
			function.start_line = libdw__decl_line(map__dso(map), addr, depth);
		}
		frame->function = findnew_function(table, function);
		if (!frame->function)
			return NULL;
		depth++;
	}
	return location;
}

/* Code without a symbol goes by the name of its file. */
static const struct stack_function *without_lines(struct stack_table *table,
						  struct stack_mapping *mapping, struct map *map,
						  const struct symbol *sym)
{
	const char *file = dso__short_name(mapping->dso);
	u64 key = sym ? sym->start : ULLONG_MAX;
	char name[NAME_MAX + 3];
	void *function;

	if (!addr_cache__find(&mapping->functions, key, &function)) {
		snprintf(name, sizeof(name), file[0] == '[' ? "%s" : "[%s]", file);
		function = (void *)stack_table__label(table, sym ? sym->name : name, kind_of(map));
		addr_cache__store(&mapping->functions, key, function);
	}
	return function;
}

static struct stack_location *resolve(struct stack_table *table, struct stack_mapping *mapping,
				      struct map *map, u64 ip)
{
	struct symbol *sym = map__find_symbol(map, map__map_ip(map, ip));
	u64 addr = map__rip_2objdump(map, map__map_ip(map, ip));
	struct inline_node *inlines = sym ? dso__parse_addr_inlines(mapping->dso, addr, sym) : NULL;
	bool has_frames = inlines && !list_empty(&inlines->val);
	struct stack_location *location;
	unsigned int line = 0;
	char *file = NULL;

	/* Assembly code and BPF have lines that are in no function. */
	if (sym && !has_frames && table->detail == STACK_DETAIL_ADDRESS)
		file = get_srcline_split(mapping->dso, addr, &line);

	if (has_frames) {
		location = inline_frames(table, map, addr, inlines);
	} else if (file) {
		struct stack_function key = { .name = sym->name, .file = file };

		location = single_frame(table, findnew_function(table, key), line);
	} else {
		location = single_frame(table, without_lines(table, mapping, map, sym), /*line=*/0);
	}
	if (inlines)
		inline_node__delete(inlines);
	free(file);
	return location;
}

const struct stack_location *stack_table__location(struct stack_table *table,
						   struct stack_mapping *mapping, struct map *map,
						   u64 ip)
{
	u64 address = map ? ip - map__start(map) + mapping->start : ip;
	u64 key = address + (map ? (u64)mapping->id << 32 : 0);
	struct stack_location *location;

	hash_for_each_possible(table->locations, location, node, key) {
		if (location->address == address && location->mapping == mapping)
			return location;
	}

	location = map ? resolve(table, mapping, map, ip) :
		   single_frame(table, stack_table__label(table, "[unknown]", STACK_USER), 0);
	if (!location)
		return NULL;
	location->mapping = mapping;
	location->address = address;
	location->id = ++table->nr_locations;
	hash_add(table->locations, &location->node, key);
	if (mapping)
		mapping->nr_locations++;
	return location;
}

void stack_table__init(struct stack_table *table, enum stack_detail detail)
{
	table->detail = detail;
	INIT_LIST_HEAD(&table->functions);
	INIT_LIST_HEAD(&table->mappings);
	hashmap__init(&table->function_index, hash_function, same_function, /*ctx=*/NULL);
	hashmap__init(&table->mapping_index, hash_mapping, same_mapping, /*ctx=*/NULL);
}

void stack_table__exit(struct stack_table *table)
{
	struct stack_mapping *mapping;

	list_for_each_entry(mapping, &table->mappings, node) {
		addr_cache__clear(&mapping->functions);
		dso__put(mapping->dso);
	}
	hashmap__clear(&table->function_index);
	hashmap__clear(&table->mapping_index);
	while (table->blocks) {
		struct stack_block *block = table->blocks;

		table->blocks = block->next;
		free(block);
	}
}
