// SPDX-License-Identifier: GPL-2.0
/* Looks up the symbol and the inline frames of each address, once. */
#include "stacks.h"

#include <stdlib.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "dso.h"
#include "hashmap.h"
#include "libdw.h"
#include "map.h"
#include "outbuf.h"
#include "srcline.h"
#include "symbol.h"

/* Longer names are cut. */
#define MAX_TEXT SZ_16K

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
		*block = (struct stack_block){ table->blocks, size + SZ_256K };
		table->blocks = block;
	}
	block->left -= size;
	return block->bytes + block->left;
}

/* Returns the length. An escape takes up to four bytes. */
static size_t make_printable(const char *text, char buf[4 * MAX_TEXT])
{
	const char *end = text + strnlen(text, MAX_TEXT - 1);
	struct outbuf out;

	outbuf__init(&out, buf, 4 * MAX_TEXT, /*fp=*/NULL);
	while (text < end) {
		size_t len = min(strcspn(text, "\"\\"), (size_t)(end - text));

		/* These two are harmless here, and PHP's names are full of backslashes. */
		outbuf__add_escaped(&out, text, len);
		for (text += len; text < end && strchr("\"\\", *text); text++)
			outbuf__addch(&out, *text);
	}
	return outbuf__flush(&out);
}

static const struct stack_name *findnew_name(struct stack_table *table, const char *text,
					     struct stack_name *key)
{
	char buf[4 * MAX_TEXT];
	struct stack_name *name;
	u32 hash;

	key->len = make_printable(*text ? text : "[unknown]", buf);
	hash = str_hash(buf);
	if (key->kind != STACK_LABEL && table->detail != STACK_KINDS)
		key->kind = STACK_USER;
	hash += key->start_line + (key->file ? key->file->id << 8 : 0);
	hash_for_each_possible(table->name_index, name, hash_node, hash) {
		if (name->len == key->len &&
		    name->kind == key->kind &&
		    name->file == key->file && name->start_line == key->start_line &&
		    !strcmp(name->text, buf))
			return name;
	}

	name = stack_table__zalloc(table, sizeof(*name) + key->len + 1);
	if (!name)
		return NULL;
	*name = *key;
	name->id = ++table->nr_names;
	name->function_id = name->kind == STACK_LABEL ? 0 : ++table->nr_functions;
	memcpy(name->text, buf, key->len);
	hash_add(table->name_index, &name->hash_node, hash);
	list_add_tail(&name->node, &table->names);
	return name;
}

const struct stack_name *stack_table__name(struct stack_table *table, const char *text,
					   enum stack_kind kind)
{
	return findnew_name(table, text, &(struct stack_name){ .kind = kind });
}

static struct stack_mapping *findnew_mapping(struct stack_table *table, struct map *map)
{
	struct dso *dso = map__dso(map);
	u64 pgoff = map__map_ip(map, map__start(map)), hash = (uintptr_t)RC_CHK_ACCESS(dso) + pgoff;
	struct stack_mapping *mapping;
	char build_id[SBUILD_ID_SIZE];

	hash_for_each_possible(table->mapping_index, mapping, hash_node, hash) {
		if (RC_CHK_EQUAL(mapping->dso, dso) && mapping->pgoff == pgoff &&
		    mapping->size == map__size(map))
			return mapping;
	}

	mapping = stack_table__zalloc(table, sizeof(*mapping));
	if (!mapping)
		return NULL;
	*mapping = (struct stack_mapping){
		.dso = dso__get(dso), .start = map__start(map), .size = map__size(map),
		.pgoff = pgoff, .id = ++table->nr_mappings,
	};
	hash_add(table->mapping_index, &mapping->hash_node, hash);
	list_add_tail(&mapping->node, &table->mappings);
	if (table->detail != STACK_LOCATIONS)
		return mapping;

	/* This may find the build ID. */
	map__load(map);
	if (build_id__snprintf(dso__bid(dso), build_id, sizeof(build_id)))
		mapping->build_id = stack_table__name(table, build_id, STACK_LABEL);
	/* The long name of the kernel or the vdso is that of the copy that perf reads. */
	mapping->path = stack_table__name(table, dso__name(dso)[0] == '[' ? dso__name(dso) :
					  dso__long_name(dso), STACK_LABEL);
	return mapping->path ? mapping : NULL;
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

/* Code without a symbol goes by the name of its file. */
static const struct stack_name *name_of(struct stack_table *table, struct map *map,
					const struct symbol *sym, bool is_inlined)
{
	enum stack_kind kind = is_inlined ? STACK_INLINED : map ? kind_of(map) : STACK_USER;
	const char *file = map ? dso__short_name(map__dso(map)) : "unknown";
	u64 key = (uintptr_t)sym + is_inlined;
	char text[NAME_MAX + 3];
	void *name;

	if (!sym) {
		snprintf(text, sizeof(text), file[0] == '[' ? "%s" : "[%s]", file);
		return stack_table__name(table, text, kind);
	}
	/* Names in C++ are long. The kernel's are not, and its symbols may be deleted. */
	if (dso__kernel(map__dso(map)) || !addr_cache__find(&table->name_of_symbol, key, &name)) {
		name = (void *)stack_table__name(table, sym->name, kind);
		addr_cache__store(&table->name_of_symbol, key, name);
	}
	return name;
}

/* Leaves @frame without a name if the source of @entry is not known. */
static void find_source(struct stack_table *table, struct stack_line *frame,
			struct inline_list *entry, struct dso *dso, u64 addr, int depth)
{
	char *colon = entry->srcline ? strrchr(entry->srcline, ':') : NULL;
	struct stack_name key = {};

	if (!colon || entry->srcline == SRCLINE_UNKNOWN)
		return;
	*colon = '\0';
	key.file = stack_table__name(table, entry->srcline, STACK_LABEL);
	key.start_line = libdw__decl_line(dso, addr, depth);
	frame->name = findnew_name(table, entry->symbol->name, &key);
	frame->line = strtoul(colon + 1, NULL, 10);
}

static struct stack_location *resolve(struct stack_table *table, struct map *map, u64 ip)
{
	struct symbol *sym = map ? map__find_symbol(map, map__map_ip(map, ip)) : NULL;
	u64 addr = sym ? map__rip_2objdump(map, map__map_ip(map, ip)) : 0;
	struct inline_node *node = sym ? dso__parse_addr_inlines(map__dso(map), addr, sym) : NULL;
	struct list_head one, *entries = node && !list_empty(&node->val) ? &node->val : &one;
	struct inline_list only = { .symbol = sym }, *entry;
	struct stack_location *location;
	u32 nr = 0;

	INIT_LIST_HEAD(&one);
	list_add(&only.list, &one);
	/* Assembly code and BPF have lines in no function. Misses must not disable the DSO. */
	if (node && entries == &one && table->detail == STACK_LOCATIONS) {
		dso__set_a2l_fails(map__dso(map), 0);
		only.srcline = get_srcline(map__dso(map), addr, NULL, false, false, addr);
	}
	list_for_each_entry(entry, entries, list)
		nr++;

	location = stack_table__zalloc(table, sizeof(*location) + nr * sizeof(*location->frames));
	entry = list_first_entry(entries, struct inline_list, list);
	for (u32 i = 0; location && i < nr; i++, entry = list_next_entry(entry, list)) {
		struct stack_line *frame = &location->frames[location->nr_frames++];

		if (sym && table->detail == STACK_LOCATIONS)
			find_source(table, frame, entry, map__dso(map), addr, i);
		frame->name = frame->name ?: name_of(table, map, entry->symbol, i + 1 < nr);
		if (!frame->name)
			location = NULL;
	}
	zfree_srcline(&only.srcline);
	inline_node__delete(node);
	return location;
}

const struct stack_location *stack_table__location(struct stack_table *table, struct map *map,
						   u64 ip)
{
	struct stack_mapping *mapping = map ? findnew_mapping(table, map) : NULL;
	u64 address = mapping ? ip - map__start(map) + mapping->start : ip;
	u32 mapping_id = mapping ? mapping->id : 0;
	u64 hash = address + ((u64)mapping_id << 32);
	struct stack_location *location;

	hash_for_each_possible(table->location_index, location, hash_node, hash) {
		if (location->address == address && location->mapping_id == mapping_id)
			return location;
	}

	location = map && !mapping ? NULL : resolve(table, map, ip);
	if (!location)
		return NULL;
	location->address = address;
	location->mapping_id = mapping_id;
	location->id = ++table->nr_locations;
	hash_add(table->location_index, &location->hash_node, hash);
	list_add_tail(&location->node, &table->locations);
	if (mapping)
		mapping->nr_locations++;
	return location;
}

void stack_table__init(struct stack_table *table)
{
	INIT_LIST_HEAD(&table->names);
	INIT_LIST_HEAD(&table->mappings);
	INIT_LIST_HEAD(&table->locations);
}

void stack_table__exit(struct stack_table *table)
{
	struct stack_mapping *mapping;

	list_for_each_entry(mapping, &table->mappings, node)
		dso__put(mapping->dso);
	addr_cache__clear(&table->name_of_symbol);
	for (struct stack_block *block; (block = table->blocks); free(block))
		table->blocks = block->next;
}
