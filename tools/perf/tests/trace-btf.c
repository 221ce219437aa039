// SPDX-License-Identifier: GPL-2.0
/* The rules by which 'perf trace' uses BTF, on types that are built here. */
#include <malloc.h>
#include <string.h>
#include <bpf/btf.h>
#include "debug.h"
#include "tests.h"
#include "trace/beauty/beauty.h"
#include "trace/btf_arg.h"

#define BIG_VALUE	0x100000001ULL

static struct btf *build_btf(void)
{
	struct btf *btf = btf__new_empty();
	int integer, proto, pointer, color, id;

	if (!btf)
		return NULL;

	integer = btf__add_int(btf, "int", 4, BTF_INT_SIGNED);
	proto = btf__add_func_proto(btf, integer);
	pointer = btf__add_ptr(btf, proto);
	btf__add_typedef(btf, "plain_t", proto);
	id = btf__add_typedef(btf, "hook_t", pointer);
	btf__add_typedef(btf, "hook_slot_t", btf__add_ptr(btf, id));
	id = btf__add_type_tag(btf, "rcu", btf__add_restrict(btf, id));
	btf__add_typedef(btf, "wrapped_t", btf__add_const(btf, btf__add_volatile(btf, id)));
	btf__add_typedef(btf, "data_t", btf__add_ptr(btf, integer));
	btf__add_typedef(btf, "opaque_t", btf__add_ptr(btf, 0));
	btf__add_typedef(btf, "loop_t", btf__type_cnt(btf));

	/* The same name, of another kind, comes first. */
	btf__add_func(btf, "color", BTF_FUNC_STATIC, proto);
	color = btf__add_enum(btf, "color", 4);
	btf__add_enum_value(btf, "RED", 0);
	btf__add_enum_value(btf, "REDDER", 1);
	btf__add_enum_value(btf, "NONE", -1);
	btf__add_typedef(btf, "color_t", color);
	btf__add_typedef(btf, "color_ptr_t", btf__add_ptr(btf, color));

	btf__add_enum64(btf, "wide", 8, false);
	btf__add_enum64_value(btf, "SMALL", 1);
	btf__add_enum64_value(btf, "BIG", BIG_VALUE);

	btf__add_struct(btf, "pair", 8);
	btf__add_field(btf, "a", integer, 0, 0);
	btf__add_field(btf, "b", integer, 32, 0);

	/* libbpf prints the first member, and then fails. */
	btf__add_struct(btf, "broken", 8);
	btf__add_field(btf, "a", integer, 0, 0);
	btf__add_field(btf, "b", proto, 32, 0);
	return btf;
}

static int check_kinds(struct btf *btf)
{
	static const struct {
		const char *c_type;
		enum btf_arg_kind kind;
	} cases[] = {
		{ "hook_t",		BTF_ARG_FUNC_POINTER },
		{ "const hook_t",	BTF_ARG_FUNC_POINTER },
		{ "wrapped_t",		BTF_ARG_FUNC_POINTER },
		{ "plain_t *",		BTF_ARG_FUNC_POINTER },
		{ "plain_t *const",	BTF_ARG_FUNC_POINTER },
		{ "plain_t",		BTF_ARG_OTHER },
		{ "plain_t * *",	BTF_ARG_OTHER },
		{ "hook_t *",		BTF_ARG_OTHER },
		{ "hook_t[4]",		BTF_ARG_OTHER },
		{ "hook_slot_t",	BTF_ARG_OTHER },
		{ "data_t",		BTF_ARG_OTHER },
		{ "opaque_t",		BTF_ARG_OTHER },
		{ "loop_t",		BTF_ARG_OTHER },
		{ "enum color",		BTF_ARG_ENUM },
		{ "const enum color",	BTF_ARG_ENUM },
		{ "color_t",		BTF_ARG_ENUM },
		{ "enum wide",		BTF_ARG_ENUM },
		{ "enum color *",	BTF_ARG_OTHER },
		{ "color_ptr_t",	BTF_ARG_OTHER },
		{ "struct pair *",	BTF_ARG_OTHER },
		{ "",			BTF_ARG_OTHER },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct btf_arg arg = {};

		TEST_ASSERT_VAL(cases[i].c_type,
				btf_arg__resolve(&arg, btf, cases[i].c_type) == cases[i].kind);
	}
	return TEST_OK;
}

static int check_cache(struct btf *btf)
{
	struct btf_arg missed = {}, fresh = {};

	TEST_ASSERT_VAL("not there", btf_arg__resolve(&missed, btf, "enum late") == BTF_ARG_OTHER);
	btf__add_enum(btf, "late", 4);
	TEST_ASSERT_VAL("now there", btf_arg__resolve(&fresh, btf, "enum late") == BTF_ARG_ENUM);
	TEST_ASSERT_VAL("no second search",
			btf_arg__resolve(&missed, btf, "enum late") == BTF_ARG_OTHER);
	return TEST_OK;
}

static bool enum_is(struct btf *btf, const struct btf_arg *arg, u64 value, const char *name)
{
	return !strcmp(btf_enum__name(btf, arg->enum_type, value) ?: "", name);
}

static int check_enums(struct btf *btf)
{
	struct btf_arg color = {}, wide = {};
	u32 last = 0;
	u64 value;

	btf_arg__resolve(&color, btf, "enum color");
	btf_arg__resolve(&wide, btf, "enum wide");
	TEST_ASSERT_VAL("resolved", color.enum_type && wide.enum_type);

	TEST_ASSERT_VAL("zero", enum_is(btf, &color, 0, "RED"));
	TEST_ASSERT_VAL("negative", enum_is(btf, &color, -1ULL, "NONE"));
	TEST_ASSERT_VAL("negative, not extended", enum_is(btf, &color, 0xffffffff, "NONE"));
	TEST_ASSERT_VAL("unknown", enum_is(btf, &color, 7, ""));
	TEST_ASSERT_VAL("64 bits", enum_is(btf, &wide, BIG_VALUE, "BIG"));
	TEST_ASSERT_VAL("equal in 32 bits", enum_is(btf, &wide, 0x200000001ULL, ""));

	TEST_ASSERT_VAL("64 bits by name",
			btf_enum__value(btf, wide.enum_type, "BIG", 3, &value) &&
			value == BIG_VALUE);
	TEST_ASSERT_VAL("name inside a filter",
			btf_enum__value(btf, color.enum_type, "REDDER)", 6, &value) && value == 1);
	TEST_ASSERT_VAL("prefix", !btf_enum__value(btf, color.enum_type, "REDD", 4, &value));

	TEST_ASSERT_VAL("in any enum",
			btf_enum__find(btf, &last, "BIG", 3, &value) && value == BIG_VALUE);
	TEST_ASSERT_VAL("before the last match",
			!strcmp(btf_enum__find(btf, &last, "RED", 3, &value) ?: "", "color"));
	TEST_ASSERT_VAL("in none", !btf_enum__find(btf, &last, "BLUE", 4, &value));
	return TEST_OK;
}

/* Prints a struct of two ints from a payload of @left bytes that claims @captured. */
static size_t print_struct(struct btf *btf, const char *name, int captured, int left,
			   char *bf, size_t size, int *consumed)
{
	int payload[4] __aligned(8) = { captured, 0, 1, 2 };
	struct syscall_arg arg = {
		.augmented = { .args = (void *)payload, .size = left },
	};
	struct btf_printer printer = { .btf = btf };
	size_t printed = btf_struct_scnprintf(&printer, btf__find_by_name(btf, name), true,
					      bf, size, &arg);

	btf_dump__free(printer.dump);
	*consumed = (char *)arg.augmented.args - (char *)payload;
	if (arg.augmented.size != left - *consumed)
		*consumed = -1;
	return printed;
}

static size_t heap_in_use(void)
{
#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 33)
	return mallinfo2().uordblks;
#else
	return 0;
#endif
}

static int check_structs(struct btf *btf)
{
	char bf[128];
	size_t heap;
	int consumed;

	TEST_ASSERT_VAL("captured", print_struct(btf, "pair", 8, 16, bf, sizeof(bf), &consumed));
	TEST_ASSERT_VAL(bf, strstr(bf, ".a = (int)1") && strstr(bf, ".b = (int)2"));
	TEST_ASSERT_EQUAL("payload consumed", consumed, 16);

	TEST_ASSERT_VAL("empty", !print_struct(btf, "pair", 0, 16, bf, sizeof(bf), &consumed));
	TEST_ASSERT_VAL("padding", !print_struct(btf, "pair", 8, 4, bf, sizeof(bf), &consumed));
	TEST_ASSERT_VAL("cut", !print_struct(btf, "pair", 8, 12, bf, sizeof(bf), &consumed));

	heap = heap_in_use();
	for (int i = 0; i < 1000; i++) {
		TEST_ASSERT_VAL("libbpf fails",
				!print_struct(btf, "broken", 8, 16, bf, sizeof(bf), &consumed));
		TEST_ASSERT_EQUAL("payload kept", consumed, 0);
	}
	TEST_ASSERT_VAL("dumper freed", heap_in_use() < heap + 64 * 1024);
	return TEST_OK;
}

static int with_btf(struct test_suite *test, int subtest)
{
	int (*check)(struct btf *btf) = test->test_cases[subtest].priv;
	struct btf *btf = build_btf();
	int ret = btf ? check(btf) : TEST_FAIL;

	btf__free(btf);
	return ret;
}

#define BTF_CASE(text, check) { .name = #check, .desc = text, .run_case = with_btf, .priv = check }

static struct test_case tests__trace_btf[] = {
	BTF_CASE("Kinds of types", check_kinds),
	BTF_CASE("A failed look-up is cached", check_cache),
	BTF_CASE("Enum values", check_enums),
	BTF_CASE("Captured structs", check_structs),
	{ .name = NULL, }
};

struct test_suite suite__trace_btf = {
	.desc = "perf trace BTF rules",
	.test_cases = tests__trace_btf,
};
