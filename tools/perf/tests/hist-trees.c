// SPDX-License-Identifier: GPL-2.0
/* The trees of hist entries and of callchains, with inlined, real and unknown functions. */
#include <stdlib.h>
#include <linux/compiler.h>
#include <linux/kernel.h>
#include "callchain.h"
#include "callchain-store.h"
#include "debug.h"
#include "sort.h"
#include "symbol.h"
#include "tests.h"

#define NR_FUNCTIONS	16
#define FUNCTION_SIZE	0x100
#define NR_SYMS		(NR_FUNCTIONS + 1)
#define NR_SAMPLES	300
#define MAX_DEPTH	7
#define NR_SEEDS	40

/* The last one stays NULL, for an address without a symbol. */
static struct symbol *syms[NR_FUNCTIONS + 1];

static int with_symbols(int (*check)(void))
{
	bool use_callchain = symbol_conf.use_callchain;
	int nr, ret;

	for (nr = 0; nr < NR_FUNCTIONS; nr++) {
		/* Names are not in address order. */
		char name[] = { 'a' + nr * 5 % NR_FUNCTIONS, '\0' };

		/* Every second one is inlined into the one before, and has its range. */
		syms[nr] = symbol__new(nr / 2 * FUNCTION_SIZE, FUNCTION_SIZE, STB_GLOBAL, STT_FUNC,
				       name);
		if (!syms[nr])
			break;
		symbol__set_inlined(syms[nr], nr % 2);
	}
	symbol_conf.use_callchain = true;
	ret = nr == NR_FUNCTIONS ? check() : TEST_FAIL;
	symbol_conf.use_callchain = use_callchain;
	while (nr--)
		symbol__delete(syms[nr]);
	return ret;
}

static int check_symbols(void)
{
	const size_t nr = ARRAY_SIZE(syms);

	for (size_t i = 0; i < nr * nr * nr; i++) {
		struct symbol *a = syms[i % nr], *b = syms[i / nr % nr], *c = syms[i / nr / nr];

		TEST_ASSERT_VAL("equality", !_sort__sym_cmp(a, b) == (a == b));
		if (_sort__sym_cmp(a, b) < 0 && _sort__sym_cmp(b, c) < 0)
			TEST_ASSERT_VAL("transitivity", _sort__sym_cmp(a, c) < 0);
	}

	/* Now it is another function with the same range, as from another build. */
	symbol__set_inlined(syms[1], false);
	TEST_ASSERT_VAL("names", _sort__sym_cmp(syms[0], syms[1]));
	return TEST_OK;
}

static int test__symbol_order(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return with_symbols(check_symbols);
}

static int append_frame(struct callchain_cursor *cursor, int i)
{
	struct map_symbol ms = { .sym = syms[i], };
	/* As with several processes and ASLR, IPs are not in the order of symbols. */
	u64 ip = 0x1000 - (ms.sym ? ms.sym->start : 0x380);

	return callchain_cursor_append(cursor, ip, &ms, false, NULL, 0, 0, 0, NULL);
}

/* Adds chains of one frame in a random order. Each symbol must make one branch. */
static int add_chains(unsigned int seed)
{
	struct callchain_cursor *cursor = get_tls_callchain_cursor();
	bool seen[ARRAY_SIZE(syms)] = {};
	struct callchain_root root = {};
	int nr_seen = 0, nr_branches = 0;

	TEST_ASSERT_VAL("no cursor", cursor);
	callchain_init(&root);
	for (int sample = 0; sample < 100; sample++) {
		size_t i = rand_r(&seed) % ARRAY_SIZE(syms);

		nr_seen += !seen[i];
		seen[i] = true;
		callchain_cursor_reset(cursor);
		append_frame(cursor, i);
		callchain_append(&root, cursor, /*period=*/1);
	}
	for (struct rb_node *n = rb_first(&root.node.rb_root_in); n; n = rb_next(n))
		nr_branches++;
	free_callchain(&root);
	TEST_ASSERT_EQUAL("branches", nr_branches, nr_seen);
	return TEST_OK;
}

static int check_branches(void)
{
	for (unsigned int seed = 0; seed < 100; seed++)
		TEST_ASSERT_VAL("wrong tree", !add_chains(seed));
	return TEST_OK;
}

static int test__frame_order(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return with_symbols(check_branches);
}

static int check_stored_once(void)
{
	struct callchain_cursor *cursor = get_tls_callchain_cursor();
	struct callchain_store *store = callchain_store__new();
	struct stored_chain *seen[2 * NR_SYMS];
	int ret = !cursor || !store;

	for (int i = 0; !ret && i < 2 * NR_SYMS; i++) {
		callchain_cursor_reset(cursor);
		ret = append_frame(cursor, 0) || append_frame(cursor, i % NR_SYMS);
		callchain_store__add(store, cursor);
		seen[i] = cursor->stored;
		for (int j = 0; j < i; j++)
			ret |= !seen[i] || (seen[i] == seen[j]) != (i - j == NR_SYMS);
	}
	if (cursor)
		callchain_cursor_reset(cursor);
	callchain_store__delete(store);
	return ret ? TEST_FAIL : TEST_OK;
}

static int test__stored_once(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return with_symbols(check_stored_once);
}

/* Add random chains and their suffixes, as "perf report --children" does. */
static int add_samples(struct callchain_root *root, struct callchain_store *store,
		       unsigned int seed)
{
	struct callchain_cursor *cursor = get_tls_callchain_cursor();
	int variety = 2 + seed % NR_FUNCTIONS;

	TEST_ASSERT_VAL("no cursor", cursor);
	for (int sample = 0; sample < NR_SAMPLES; sample++) {
		u64 period = rand_r(&seed) % 4;

		callchain_cursor_reset(cursor);
		for (int depth = 1 + rand_r(&seed) % MAX_DEPTH; depth; depth--) {
			int i = rand_r(&seed) % 3 ? depth % variety : rand_r(&seed) % variety;

			TEST_ASSERT_VAL("no memory", !append_frame(cursor, i));
		}
		if (store) {
			callchain_store__add(store, cursor);
			TEST_ASSERT_VAL("not stored", cursor->stored);
		}

		callchain_cursor_commit(cursor);
		for (int skip = 0; skip < 2 && callchain_cursor_current(cursor); skip++) {
			struct callchain_cursor suffix;

			callchain_cursor_snapshot(&suffix, cursor);
			TEST_ASSERT_VAL("append", !callchain_append(root, &suffix, period));
			callchain_cursor_advance(cursor);
		}
	}
	return TEST_OK;
}

static int same_node(struct callchain_node *a, struct callchain_node *b)
{
	struct callchain_list *call, *other = list_first_entry(&b->val, typeof(*other), list);

	TEST_ASSERT_VAL("hits", a->hit == b->hit && a->children_hit == b->children_hit);
	TEST_ASSERT_VAL("counts", a->count == b->count && a->children_count == b->children_count);
	TEST_ASSERT_VAL("length", a->val_nr == b->val_nr);
	list_for_each_entry(call, &a->val, list) {
		TEST_ASSERT_VAL("frame", call->ms.sym == other->ms.sym && call->ip == other->ip);
		other = list_next_entry(other, list);
	}
	return TEST_OK;
}

static int same_sorted(struct rb_root *a, struct rb_root *b, bool is_graph)
{
	struct rb_node *m = rb_first(a), *n = rb_first(b);

	for (; m && n; m = rb_next(m), n = rb_next(n)) {
		struct callchain_node *x = rb_entry(m, struct callchain_node, rb_node);
		struct callchain_node *y = rb_entry(n, struct callchain_node, rb_node);

		if (same_node(x, y) || (is_graph && same_sorted(&x->rb_root, &y->rb_root, true)))
			return TEST_FAIL;
	}
	TEST_ASSERT_VAL("number of branches", !m && !n);
	return TEST_OK;
}

static struct rb_root sorted(struct callchain_root *root, enum chain_mode mode, int percent)
{
	struct callchain_param param = { .mode = mode, .min_percent = percent };
	struct rb_root result = RB_ROOT;

	callchain_register_param(&param);
	param.sort(&result, root, root->node.children_hit * percent / 100, &param);
	return result;
}

static int compare_trees(unsigned int seed, enum chain_mode mode)
{
	/* Falling, as when the TUI is asked to show more. */
	static const int percents[] = { 30, 5, 1, 0 };
	struct callchain_store *store = callchain_store__new();
	struct callchain_root eager = {}, deferred = {};
	int ret;

	callchain_init(&eager);
	callchain_init(&deferred);
	ret = !store || add_samples(&eager, NULL, seed) || add_samples(&deferred, store, seed);

	for (size_t i = 0; !ret && i < ARRAY_SIZE(percents); i++) {
		struct rb_root a = sorted(&eager, mode, percents[i]);
		struct rb_root b = sorted(&deferred, mode, percents[i]);

		ret = same_sorted(&a, &b, mode != CHAIN_FLAT);
		/* A partly built tree takes more samples. */
		if (!ret && i == 1 && seed % 2)
			ret = add_samples(&eager, NULL, ~seed) ||
			      add_samples(&deferred, store, ~seed);
	}

	free_callchain(&eager);
	free_callchain(&deferred);
	callchain_store__delete(store);
	if (ret)
		pr_debug("Failed with seed %u, mode %d\n", seed, mode);
	return ret;
}

static int check_deferred(void)
{
	for (unsigned int seed = 0; seed < NR_SEEDS; seed++) {
		if (compare_trees(seed, CHAIN_GRAPH_ABS) || compare_trees(seed, CHAIN_GRAPH_REL) ||
		    compare_trees(seed, CHAIN_FLAT))
			return TEST_FAIL;
	}
	return TEST_OK;
}

static int test__deferred(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return with_symbols(check_deferred);
}

static struct test_case tests__hist_trees[] = {
	TEST_CASE("Symbols are totally ordered", symbol_order),
	TEST_CASE("A function has one callchain branch", frame_order),
	TEST_CASE("Equal callchains are stored once", stored_once),
	TEST_CASE("Deferred trees equal those built sample by sample", deferred),
	{ .name = NULL, }
};

struct test_suite suite__hist_trees = {
	.desc = "Trees of hist entries and callchains",
	.test_cases = tests__hist_trees,
};
