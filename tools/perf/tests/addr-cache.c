// SPDX-License-Identifier: GPL-2.0
#include <linux/compiler.h>

#include "addr-cache.h"
#include "debug.h"
#include "tests.h"
#include "util.h"

#define CAPACITY (1UL << (ADDR_CACHE_MAX_BITS - 1))

static u64 nth_addr(unsigned long n)
{
	return 0xffff000000000000ULL + 16 * n;
}

static int check(struct addr_cache *cache)
{
	void *value;
	bool found;

	/* The first value is NULL. */
	for (unsigned long n = 0; n < CAPACITY; n++)
		addr_cache__store(cache, nth_addr(n), (void *)n);
	for (unsigned long n = 0; n < CAPACITY; n++) {
		TEST_ASSERT_VAL("lost", addr_cache__find(cache, nth_addr(n), &value));
		TEST_ASSERT_VAL("wrong value", value == (void *)n);
		TEST_ASSERT_VAL("invented", !addr_cache__find(cache, nth_addr(n) + 1, &value));
	}
	TEST_ASSERT_VAL("invented 0", !addr_cache__find(cache, 0, &value));

	perf_set_multithreaded();
	found = addr_cache__find(cache, nth_addr(1), &value);
	perf_set_singlethreaded();
	TEST_ASSERT_VAL("used among threads", !found);

	addr_cache__store(cache, 1, NULL);
	TEST_ASSERT_VAL("unbounded", !addr_cache__find(cache, nth_addr(1), &value));
	addr_cache__store(cache, 1, cache);
	TEST_ASSERT_VAL("not replaced", addr_cache__find(cache, 1, &value) && value == cache);
	return TEST_OK;
}

static int test__addr_cache(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct addr_cache cache = {};
	int ret = check(&cache);

	addr_cache__clear(&cache);
	return ret;
}

DEFINE_SUITE("Cache of lookups by address", addr_cache);
