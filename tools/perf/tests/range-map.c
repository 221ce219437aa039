// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdlib.h>
#include <linux/compiler.h>

#include "debug.h"
#include "range-map.h"
#include "tests.h"

#define NR_ROUNDS	500
#define NR_ADDRS	200
#define MAX_RANGES	40
#define NR_COVERED	300000
#define NO_VALUE	LONG_MIN

/* Add random ranges to @map, and paint them address by address in @expected. */
static int fill(struct range_map *map, long *expected, unsigned int seed)
{
	for (int addr = 0; addr < NR_ADDRS; addr++)
		expected[addr] = NO_VALUE;

	for (int left = rand_r(&seed) % MAX_RANGES; left; left--) {
		int start = rand_r(&seed) % NR_ADDRS;
		int end = start + rand_r(&seed) % (NR_ADDRS - start) / (1 + rand_r(&seed) % 8);
		long value = rand_r(&seed) % MAX_RANGES - MAX_RANGES / 2;

		if (range_map__add(map, start, end, value))
			return -1;
		for (int addr = start; addr < end; addr++) {
			if (expected[addr] < value)
				expected[addr] = value;
		}
	}
	return range_map__finish(map);
}

static int check(const struct range_map *map, const long *expected)
{
	long following = NO_VALUE;

	for (int addr = NR_ADDRS - 1; addr >= 0; addr--) {
		const struct range_map_entry *at = range_map__find(map, addr);
		const struct range_map_entry *from = range_map__find_from(map, addr);

		if (expected[addr] != NO_VALUE)
			following = expected[addr];
		TEST_ASSERT_VAL("value at", (at ? at->value : NO_VALUE) == expected[addr]);
		TEST_ASSERT_VAL("value from", (from ? from->value : NO_VALUE) == following);
	}
	return TEST_OK;
}

/* As when a binary's first unit claims all the code. Quadratic time would be minutes. */
static int check_many_under_one(void)
{
	struct range_map map = {};
	int err = range_map__add(&map, 0, NR_COVERED, 0);

	for (long i = 1; !err && i <= NR_COVERED; i++)
		err = range_map__add(&map, i, i + 1, -i);

	err = err ?: range_map__finish(&map);
	if (!err)
		err = range_map__find(&map, NR_COVERED - 1)->value != 0 ||
		      range_map__find(&map, NR_COVERED)->value != -NR_COVERED;
	range_map__exit(&map);
	TEST_ASSERT_VAL("many ranges under one", !err);
	return TEST_OK;
}

static int test__range_map(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	for (unsigned int seed = 0; seed < NR_ROUNDS; seed++) {
		struct range_map map = {};
		long expected[NR_ADDRS];
		bool failed = fill(&map, expected, seed) || check(&map, expected);

		range_map__exit(&map);
		if (failed) {
			pr_debug("Failed with seed %u\n", seed);
			return TEST_FAIL;
		}
	}
	return check_many_under_one();
}

DEFINE_SUITE("Maps of overlapping address ranges", range_map);
