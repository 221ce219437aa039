/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RANGE_MAP_H
#define __PERF_RANGE_MAP_H

#include <linux/types.h>

struct range_map_entry {
	u64 start;
	u64 end;
	long value;
};

/*
 * Maps address ranges to numbers. Start from all zeroes, add the ranges in any
 * order, finish, then look up. Where ranges overlap, the greatest value wins.
 */
struct range_map {
	struct range_map_entry *entries;
	size_t nr;
	size_t capacity;
};

/* These return 0 or -ENOMEM. A failure to finish leaves the map empty. */
int range_map__add(struct range_map *map, u64 start, u64 end, long value);
int range_map__finish(struct range_map *map);
void range_map__exit(struct range_map *map);

/* The range that holds @addr, or NULL. */
const struct range_map_entry *range_map__find(const struct range_map *map, u64 addr);
/* The range that holds @addr, else the next one, or NULL. */
const struct range_map_entry *range_map__find_from(const struct range_map *map, u64 addr);

#endif /* __PERF_RANGE_MAP_H */
