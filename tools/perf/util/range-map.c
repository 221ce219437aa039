// SPDX-License-Identifier: GPL-2.0
#include "range-map.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <linux/kernel.h>

#include "util.h"

int range_map__add(struct range_map *map, u64 start, u64 end, long value)
{
	if (start >= end)
		return 0;
	if (realloc_array_as_needed(map->entries, map->capacity, map->nr, NULL))
		return -ENOMEM;

	map->entries[map->nr++] = (struct range_map_entry){ start, end, value };
	return 0;
}

void range_map__exit(struct range_map *map)
{
	free(map->entries);
	*map = (struct range_map){};
}

static int entry_cmp(const void *va, const void *vb)
{
	const struct range_map_entry *a = va, *b = vb;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->value > b->value) - (a->value < b->value);
}

/*
 * Sweep upwards to make the ranges disjoint. Those that have begun are stacked
 * by value, so the top one owns the addresses until it ends or another begins.
 */
int range_map__finish(struct range_map *map)
{
	/* The stack never outgrows the entries consumed, so it takes their place. */
	struct range_map_entry *stack = map->entries;
	struct range_map flat = {};
	size_t next = 0, depth = 0;
	u64 addr = 0;
	int err = 0;

	if (!map->nr)
		return 0;

	qsort(map->entries, map->nr, sizeof(*map->entries), entry_cmp);
	while (!err && (depth || next < map->nr)) {
		u64 limit = next < map->nr ? map->entries[next].start : ~0ULL;

		if (depth && stack[depth - 1].end <= addr) {
			depth--;
		} else if (depth && addr < limit) {
			limit = min(limit, stack[depth - 1].end);
			err = range_map__add(&flat, addr, limit, stack[depth - 1].value);
			addr = limit;
		} else {
			struct range_map_entry entry = map->entries[next++];
			size_t i;

			for (i = depth++; i && stack[i - 1].value > entry.value; i--)
				stack[i] = stack[i - 1];
			stack[i] = entry;
			addr = entry.start;
		}
	}

	range_map__exit(map);
	if (err)
		range_map__exit(&flat);
	*map = flat;
	return err;
}

const struct range_map_entry *range_map__find_from(const struct range_map *map, u64 addr)
{
	size_t low = 0, high = map->nr;

	while (low < high) {
		size_t mid = low + (high - low) / 2;

		if (map->entries[mid].end <= addr)
			low = mid + 1;
		else
			high = mid;
	}
	return low < map->nr ? &map->entries[low] : NULL;
}

const struct range_map_entry *range_map__find(const struct range_map *map, u64 addr)
{
	const struct range_map_entry *entry = range_map__find_from(map, addr);

	return entry && entry->start <= addr ? entry : NULL;
}
