// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include "debug.h"
#include "tests.h"
#include "util/tracepoint/filter.h"

static int differs(const char *input, const char *expected, const char *actual)
{
	if (actual && !strcmp(expected, actual))
		return 0;
	pr_debug("%s\n  expected: %s\n  actual:   %s\n", input, expected, actual ?: "(nothing)");
	return 1;
}

static int test__escapes(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const char * const cases[][2] = {
		{ "plain for 8\n\"\\", "\"plain for 8\\n\\\"\\\\\"" },
		{ "\x1b\xc3\xa9\xc2\x9b\xff", "\"\\x1b\xc3\xa9\\xc2\\x9b\\xff\"" },
		{ "too long for the buffer to hold", "\"too long for the buffe\"..." },
	};
	int failures = 0;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct outbuf out;
		char text[32];

		outbuf__init(&out, text, sizeof(text), /*fp=*/NULL);
		outbuf__add_quoted(&out, cases[i][0], strlen(cases[i][0]));
		outbuf__flush(&out);
		failures += differs("quoting", cases[i][1], text);
	}
	return failures ? TEST_FAIL : TEST_OK;
}

/* A little-endian event with one field, at offset 0. Free it with delete_event(). */
static struct tep_event *new_event(const char *field, int size, const char *print_fmt)
{
	struct tep_handle *tep = tep_alloc();
	struct tep_event *event = NULL;
	char text[1024];
	int len = scnprintf(text, sizeof(text),
			    "name: test\nID: 1\nformat:\n\n"
			    "\tfield:%s;\toffset:0;\tsize:%d;\tsigned:%d;\n\nprint fmt: %s\n",
			    field, size, *field == 's', print_fmt);

	if (!tep || parse_event_format(tep, &event, text, len, "test"))
		abort();
	tep_set_long_size(tep, 8);
	tp_text__add_string(tep, 0x10, "\"constant\"");
	return event;
}

static void delete_event(struct tep_event *event)
{
	tp_text__forget(event->tep);
	tep_free(event->tep);
}

/* The compiler tells what is right. */
#pragma GCC diagnostic ignored "-Wparentheses"
#pragma GCC diagnostic ignored "-Wsign-compare"
#define AS_IN_C(...)	{ "\"%d\", " #__VA_ARGS__, (__VA_ARGS__) }

static int test__expressions(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct { s16 f; } values = { -300 }, *REC = &values;
	const struct tp_record record = { (const u8 *)REC, sizeof(*REC), /*needs_swap=*/false };
	const struct {
		const char *print_fmt;
		u64 value;
	} cases[] = {
		AS_IN_C(REC->f - 7 - 2),
		AS_IN_C(REC->f & (0x10 | 0x80)),
		AS_IN_C(REC->f / 7 % 5 * 3 ^ 010 | 'a'),
		AS_IN_C((u8)REC->f << 4 >> 1),
		AS_IN_C((unsigned long long)(unsigned short)REC->f << 40),
		AS_IN_C((REC->f < 1U) + 2 * (REC->f <= -300) + 4 * (REC->f >> 2 != -75)),
		AS_IN_C(!REC->f ? 1 : REC->f > 0 || ~REC->f && 0 ? 2 : -(REC)->f),
		/* libtraceevent 1.7.1 frees a token twice for sizeof(REC->f). */
		AS_IN_C(sizeof(u32) + 0xffffffff),
		{ "\"%d %d\", unknown(REC->f, 1).member, REC->f + 1", -299 },
		{ "\"%d\", REC->f[0] + REC->f[2 - 1] + REC->f[2]", (s8)0xd4 + (s8)0xfe },
	};
	int failures = 0;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		bool is_array = strchr(cases[i].print_fmt, '[');
		struct tep_event *event = new_event(is_array ? "s8 f[2]" : "s16 f", 2,
						    cases[i].print_fmt);
		const struct tp_printer_opts opts = {};
		const struct tp_expr *expr = NULL;
		struct tp_format format = {};

		if (!tp_format__init(&format, event, &opts) && format.nr)
			expr = format.conversions[format.nr - 1].arg;
		if (!expr || expr->yields != TP_YIELDS_NUMBER ||
		    tp_expr__number(expr, &record) != cases[i].value) {
			pr_debug("%s is not %lld\n", cases[i].print_fmt, (long long)cases[i].value);
			failures++;
		}
		tp_format__exit(&format);
		delete_event(event);
	}
	return failures ? TEST_FAIL : TEST_OK;
}

#define BYTES(text)	{ (const u8 *)(text), sizeof(text) - 1, __BYTE_ORDER == __BIG_ENDIAN }
#define FLAGS		"__print_flags(REC->f, \"|\", { 3, \"AB\" }, { 1, \"A\" }, { 4, \"C\" })"

static const struct print_case {
	const char		*field;
	int			size;
	const char		*print_fmt;
	struct tp_record	record;
	const char		*expected;
} print_cases[] = {
	{ "u32 f", 4, "\"%d\", REC->f", BYTES("\xff\xff\xff\xff"), "f: -1" },
	{ "u16 f", 2, "\"%o\", REC->f", BYTES("\xa4\1"), "f: 0644" },
	{ "u16 f", 2, "\"%x\", REC->f", BYTES("\0\0"), "" },
	{ "u8 f", 1, "\"%x\", REC->f != 1 ? REC->f : 0", BYTES("\x20"), "f: 0x20" },
	{ "u32 f", 4, "\"%x\", REC->f", BYTES("\1"), "f: <invalid>" },
	{ "dev_t f", 4, "\"\"", BYTES("\1\0\x30\x10"), "f: 259:1" },
	{ "char f[4]", 4, "\"%s\", REC->f", BYTES("a\nbc"), "f: \"a\\nbc\"" },
	{ "__data_loc char[] f", 4, "\"%s\", __get_str(f)", BYTES("\4\0\3\0ab\0"), "f: \"ab\"" },
	{ "const char * f", 4, "\"%s\", REC->f", BYTES("\x10\0\0\0"), "f: \"constant\"" },
	{ "s16 f[]", 4, "\"{%d,%d}\", REC->f[0], REC->f[1]", BYTES("\xfe\xff\3\0"), "f: {-2,3}" },
	{ "u8 f[3]", 3, "\"%s\", __print_hex(REC->f, 2)", BYTES("\1\xfe\3"), "f: 01 fe" },
	{ "u8 f[2]", 2, "\"%*pbl\", 16, REC->f", BYTES("\x0e\1"), "f: 1-3,8" },
	{ "__be32 f", 4, "\"%pI4\", &REC->f", BYTES("\x7f\0\0\1"), "f: 127.0.0.1" },
	{ "u8 f[6]", 6, "\"%pMR\", REC->f", BYTES("abcdef"), "f: 66:65:64:63:62:61" },
	{ "u8 f[16]", 16, "\"%pUl\", REC->f", BYTES("0123456789abcdef"),
	  "f: 33323130-3534-3736-3839-616263646566" },
	{ "u8 f", 1, "\"%s\", " FLAGS, BYTES("\x17"), "f: AB|C|0x10" },
	{ "u8 f", 1, "\"%s\", REC->f ? " FLAGS " : \"R\"", BYTES("\0"), "f: R" },
	{ "u8 f", 1, "\"%d/%d\", REC->f >> 4, REC->f & 15", BYTES("\x79"), "f: 7/9" },
	{ "__data_loc char[][3] f", 12, "\"%s\", __get_str(f[0])",
	  BYTES("\14\0\3\0\17\0\0\0\17\0\1\0ab\0"), "f: {\"ab\",(fault),<invalid>}" },
};

static int test__fields(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct tp_printer *printer = tp_printer__new(&(struct tp_printer_opts){});
	int failures = 0;

	TEST_ASSERT_VAL("no memory", printer);
	for (size_t i = 0; i < ARRAY_SIZE(print_cases); i++) {
		const struct print_case *c = &print_cases[i];
		struct tep_event *event = new_event(c->field, c->size, c->print_fmt);
		struct tp_plan *plan = tp_plan__new(printer, event, /*priv=*/NULL);

		failures += !plan;
		/* The text of a frequent value takes another path. */
		for (int turn = 0; plan && turn < 6; turn++) {
			struct outbuf out;
			char text[256];

			outbuf__init(&out, text, sizeof(text), /*fp=*/NULL);
			tp_plan__print(plan, &c->record, /*sample_ctx=*/NULL, &out);
			outbuf__flush(&out);
			failures += differs(c->print_fmt, c->expected, text);
		}
		tp_plan__delete(plan);
		delete_event(event);
	}
	tp_printer__delete(printer);
	return failures ? TEST_FAIL : TEST_OK;
}

static int test__captured(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	char text[256] = "name: sys_enter_x\nID: 1\nformat:\n\n"
			 "\tfield:char * f;\toffset:0;\tsize:4;\n"
			 "\tfield:__data_loc char[] __f_val;\toffset:4;\tsize:4;\n\n"
			 "print fmt: \"%p %s\", REC->f, __get_str(__f_val)\n";
	const struct tp_record record = BYTES("\1\2\3\4\10\0\3\0/x\0");
	struct tp_printer *printer = tp_printer__new(&(struct tp_printer_opts){});
	struct tep_handle *tep = tep_alloc();
	struct tep_event *event;
	struct tp_plan *plan;
	struct outbuf out;

	TEST_ASSERT_VAL("no event", printer && tep &&
			!parse_event_format(tep, &event, text, strlen(text), "syscalls"));
	plan = tp_plan__new(printer, event, /*priv=*/NULL);
	TEST_ASSERT_VAL("no plan", plan);

	outbuf__init(&out, text, sizeof(text), /*fp=*/NULL);
	tp_plan__print(plan, &record, /*sample_ctx=*/NULL, &out);
	tp_plan__print_captured(plan, &record, "f", &out);
	outbuf__flush(&out);
	tp_plan__delete(plan);
	tp_printer__delete(printer);
	delete_event(event);
	return differs("a path", "f: \"/x\"\"/x\"", text) ? TEST_FAIL : TEST_OK;
}

static void init_field(void *ctx __maybe_unused, struct tp_column *field, void *priv __maybe_unused)
{
	field->beautify = field->code == TP_CODE_TEXT_OFFSET;
}

static bool beautify(void *name, const struct tp_column *field __maybe_unused, u64 value,
		     struct outbuf *out, bool *lasting)
{
	outbuf__addstr(out, name);
	outbuf__add_unsigned(out, value);
	*lasting = false;
	return true;
}

static int test__callbacks(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	const struct tp_printer_opts opts = { .init_field = init_field, .beautify = beautify };
	const struct tp_record record = BYTES("\7");
	struct tep_event *event = new_event("u8 f", 1, "\"%pS\", (void *)(_stext + REC->f)");
	struct tp_printer *printer = tp_printer__new(&opts);
	struct tp_plan *plan = printer ? tp_plan__new(printer, event, /*priv=*/NULL) : NULL;
	int failures = !plan;

	for (char name[] = "a"; plan && *name < 'g'; ++*name) {
		char text[256], expected[] = { 'f', ':', ' ', *name, '7', '\0' };
		struct outbuf out;

		outbuf__init(&out, text, sizeof(text), /*fp=*/NULL);
		tp_plan__print(plan, &record, name, &out);
		outbuf__flush(&out);
		failures += differs("a name that changes", expected, text);
	}
	tp_plan__delete(plan);
	tp_printer__delete(printer);
	delete_event(event);
	return failures ? TEST_FAIL : TEST_OK;
}

static int test__bad_filters(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	/* A filter, and what is left of it at the problem. */
	static const char * const cases[][2] = {
		{ "!(f < 1 || CPU & CPUS{0,1}) && COMM ~ '[!a]&&'", "none" },
		{ "f == 1 && g == 2", "g == 2" }, { "f = 1", "= 1" }, { "f ~ \"a\"", "~ \"a\"" },
		{ "f == -1", "-1" }, { "f == 1)", ")" }, { "(f == 1", "" }, { "f == 1 &&", "" },
		{ "COMM == a", "a" }, { "COMM == \"a", "\"a" },
	};
	struct tep_event *event = new_event("u8 f", 1, "\"\"");
	int failures = 0;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct tp_parser p = {
			.event = event, .filter = cases[i][0], .compare = tp_parser__check
		};

		tp_filter__delete(tp_parser__parse(&p));
		failures += differs(p.filter, cases[i][1], p.place ?: "none");
	}
	delete_event(event);

	event = new_event("u8 f[16]", 16, "\"\"");
	failures += !tp_filter__explain(event, "f.function == 1");
	delete_event(event);
	return failures ? TEST_FAIL : TEST_OK;
}

static int test__values(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const char parts[] =
		"\"%s,%u\", __print_symbolic(REC->f >> 13 & 7, { 2, \"be\" }), REC->f & 7";
	static const struct {
		const char *field, *print_fmt, *text;
		u64 value, mask;
	} cases[] = {
		{ "u32 f", "\"%s\", " FLAGS, "AB | C|0x100", 0x107, 0xffffffff },
		{ "u32 f", "\"%s\", " FLAGS, "B", 0, 0 },
		{ "u32 f", parts, "be,5", 0x4005, 0xe007 },
		{ "u32 f", parts, "be", 0x4000, 0xe000 },
		{ "u32 f", parts, "be,8", 0, 0 },
		{ "dev_t f", "\"\"", "254:3", 254 << 20 | 3, 0xffffffff },
		{ "u8 f[4]", "\"%pI4\", REC->f", "127.0.0.1", 0x0100007f, 0xffffffff },
	};
	struct tp_printer *printer = tp_printer__new(&(struct tp_printer_opts){});
	int failures = !printer;

	for (size_t i = 0; printer && i < ARRAY_SIZE(cases); i++) {
		struct tep_event *event = new_event(cases[i].field, 4, cases[i].print_fmt);
		struct tp_plan *plan = tp_plan__new(printer, event, /*priv=*/NULL);
		u64 value, mask;

		if (!plan || !tp_item__parse(plan, plan->items, cases[i].text, &value, &mask))
			mask = 0;
		if (mask != cases[i].mask || (mask && value != cases[i].value)) {
			pr_debug("%s gives the wrong value or mask\n", cases[i].text);
			failures++;
		}
		tp_plan__delete(plan);
		delete_event(event);
	}
	tp_printer__delete(printer);
	return failures ? TEST_FAIL : TEST_OK;
}

/* There are two functions called "twin". */
static int find_function(void *ctx __maybe_unused, const struct tp_column *field __maybe_unused,
			 const char *name, size_t *cursor, u64 *start, u64 *size)
{
	*start = 0x20 * ++*cursor;
	*size = 8;
	return !strcmp(name, "twin") && *cursor <= 2 ? 0 : -ENOENT;
}

static int test__filters(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct {
		const char *filter, *expanded;
		bool matches;
	} cases[] = {
		{ "f == AB|0x40", "f == 0x43", true },
		{ "!(f & C) && (f<3||f >= 67)", "!(f & 0x4) && (f<3||f >= 67)", true },
		{ "f != 67 || f > 1 && f <= 66", "f != 67 || f > 1 && f <= 66", false },
		{ "f.function == twin",
		  "((f >= 0x20 && f < 0x28) || (f >= 0x40 && f < 0x48))", true },
		{ "f.function != twin+3",
		  "((f < 0x23 || f >= 0x24) && (f < 0x43 || f >= 0x44))", false },
		{ "f == D", "", false },
		{ "f.function == other", "", false },
	};
	const struct tp_printer_opts opts = { .find_function = find_function };
	struct tp_sample sample = { .record = BYTES("\x43") };
	struct tep_event *event = new_event("u8 f", 1, "\"%s\", " FLAGS);
	struct tp_printer *printer = tp_printer__new(&opts);
	struct tp_plan *plan = printer ? tp_plan__new(printer, event, /*priv=*/NULL) : NULL;
	int failures = !plan;

	for (size_t i = 0; plan && i < ARRAY_SIZE(cases); i++) {
		char *expanded = tp_filter__expand(plan, cases[i].filter, /*for_kernel=*/true);
		struct tp_filter *filter = tp_filter__new(plan, cases[i].filter, /*release=*/NULL);

		failures += differs(cases[i].filter, cases[i].expanded, expanded ?: "");
		if ((filter && tp_filter__match(filter, &sample)) != cases[i].matches) {
			pr_debug("%s gives the wrong verdict\n", cases[i].filter);
			failures++;
		}
		tp_filter__delete(filter);
		free(expanded);
	}
	tp_plan__delete(plan);
	tp_printer__delete(printer);
	delete_event(event);
	return failures ? TEST_FAIL : TEST_OK;
}

/* An event with the ID 1, and the fields of SAMPLE. Free it with delete_event(). */
static struct tep_event *new_switch(const char *print_fmt, tep_event_handler_func plugin)
{
	struct tep_handle *tep = tep_alloc();
	struct tep_event *event = NULL;
	char text[1024];
	int len = scnprintf(text, sizeof(text),
			    "name: sched_switch\nID: 1\nformat:\n"
			    "\tfield:u16 common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
			    "\tfield:s16 f;\toffset:2;\tsize:2;\tsigned:1;\n"
			    "\tfield:long prev_state;\toffset:4;\tsize:4;\tsigned:1;\n"
			    "\tfield:char prev_comm[8];\toffset:8;\tsize:8;\tsigned:0;\n"
			    "\tfield:u16 a[2];\toffset:16;\tsize:4;\tsigned:0;\n"
			    "\nprint fmt: %s\n", print_fmt);

	if (!tep)
		abort();
	tep_set_long_size(tep, 4);
	tep_set_file_bigendian(tep, TEP_BIG_ENDIAN);
	tep_set_local_bigendian(tep, tep_is_bigendian());
	tp_text__add_string(tep, 0x100, "\"constant\\n\"");
	if (plugin)
		tep_register_event_handler(tep, -1, "sched", "sched_switch", plugin, NULL);
	if (parse_event_format(tep, &event, text, len, "sched"))
		abort();
	return event;
}

/* From a big-endian kernel of 32 bits: -300, 0x100, a name that fills its field, { 1, 258 }. */
#define SAMPLE	"\0\1\xfe\xd4\0\0\1\0] S ==> \0\1\1\2"

static const char *find_symbol(void *ctx __maybe_unused, u64 addr, u64 *start)
{
	*start = addr & ~0xff;
	return addr < 0x100 ? "low" : addr < 0x200 ? "high" : NULL;
}

static const struct tp_printer_opts message_opts = { .find_symbol = find_symbol };

/* Of the first @size bytes of SAMPLE. */
static int message_differs(const char *print_fmt, tep_event_handler_func plugin, u32 size,
			   const char *expected)
{
	struct tep_event *event = new_switch(print_fmt, plugin);
	struct tp_message *message = tp_message__new(event, &message_opts);
	struct outbuf out;
	char text[256];

	outbuf__init(&out, text, sizeof(text), /*fp=*/NULL);
	if (message) {
		struct tp_record record = tp_message__record(message, SAMPLE, size);

		tp_message__print(message, &record, /*cpu=*/0, &out);
	}
	outbuf__flush(&out);
	tp_message__delete(message);
	delete_event(event);
	return differs(print_fmt, expected, text);
}

static int test__messages(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const char * const cases[][2] = {
		{ "\"%d %u %hhx %lu\", REC->f, REC->f, REC->f, REC->f",
		  "-300 4294966996 d4 4294966996" },
		{ "\"%06d|%-6d|%+.4d|%#6X|%#o|%*d|100%%\\n\", REC->f, REC->f, 7, 255, 8, -3, 1",
		  "-00300|-300  |+0007|  0XFF|010|1  |100%\n" },
		{ "\"%c%c %d\", REC->f < 0 ? 'F' : ' ', REC->prev_comm[2], REC->a[1]", "FS 258" },
		{ "\"%s|%.3s|%5.1s\", REC->prev_comm, REC->prev_comm, \"ab\"",
		  "] S ==> |] S|    a" },
		{ "\"%s\", REC->prev_state", "constant" },
		{ "\"%p %p %ps %pS %pB %ps\", REC->f, 0, 0x101, REC->prev_state, 0x100, 0x200",
		  "0xfffffed4 (nil) high high+0x0 low+0x100 0x200" },
		{ "\"%pI4 %4phC %*pb %*pbl\", REC->a, REC->a, 10, REC->a, 32, REC->a",
		  "0.1.1.2 00:01:01:02 102 1,8,16" },
		{ "\"%s %s\", __print_array(REC->a, 9, 2), __print_hex(REC->a, 2)", "1 258 00 01" },
		{ "\"[%s]\", __print_flags(REC->f & (1 | 2), \"|\", { 0, \"Z\" }, { 2, \"B\" })",
		  "[]" },
		{ "\"%s\", __print_symbolic(REC->a[0], { UNKNOWN, \"U\" })", "0x1" },
		/* Only libtraceevent knows this, and nobody the next. */
		{ "\"%pi4\", REC->a", "000.001.001.002" },
		{ "\"%d ms %d\", to_msecs(REC->f), REC->a[0]", "[f=-300] ms 1" },
	};
	int failures = 0;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		failures += message_differs(cases[i][0], NULL, sizeof(SAMPLE) - 1, cases[i][1]);
	failures += message_differs("\"%d %s %pi4\", REC->f, REC->prev_comm, REC->a", NULL, 12,
				    "-300 <invalid> [a=<invalid>]");
	return failures ? TEST_FAIL : TEST_OK;
}

static int test__columns(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	/* Differs from SAMPLE in the lowest bit of f. */
	static const char other[] = "\0\1\xfe\xd5";
	static const struct {
		const char	*print_fmt, *text, *raw;
		bool		is_equal;
	} cases[] = {
		{ "\"ff=%d f=0x%hx, next\", 1, REC->f", "0xfed4", "0xfed4", false },
		{ "\"(f: %d,%dms) a=%d\", REC->f / 7, REC->f % 7, 1", "-42,-6ms", "-300", false },
		{ "\"f %s,g=%d\", REC->f < 0 ? \"a b\" : \"\", 1", "a b", "-300", true },
		{ "\"f=%ps\", REC->f & 0x1ff", "low", "-300", true },
		{ "\"at %hu\", REC->f", "65236", "65236", false },
	};
	int failures = 0;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct tep_event *event = new_switch(cases[i].print_fmt, /*plugin=*/NULL);
		struct tp_message *message = tp_message__new(event, &message_opts);
		const struct tep_format_field *field = event->format.fields;
		struct tp_record a, b;
		char text[TP_MAX_TEXT];
		int cmp;

		TEST_ASSERT_VAL("no memory", message);
		a = tp_message__record(message, SAMPLE, sizeof(SAMPLE) - 1);
		b = tp_message__record(message, other, sizeof(other) - 1);
		tp_message__format_field(message, field, /*raw=*/false, &a, text);
		failures += differs(cases[i].print_fmt, cases[i].text, text);
		tp_message__format_field(message, field, /*raw=*/true, &a, text);
		failures += differs(cases[i].print_fmt, cases[i].raw, text);
		cmp = tp_message__compare_field(message, field, /*raw=*/false, &a, &b);
		if (cases[i].is_equal != !cmp) {
			pr_debug("%s compares as %d\n", cases[i].print_fmt, cmp);
			failures++;
		}
		tp_message__delete(message);
		delete_event(event);
	}
	return failures ? TEST_FAIL : TEST_OK;
}

static int replace_text(struct trace_seq *seq, struct tep_record *record __maybe_unused,
			struct tep_event *event __maybe_unused, void *context __maybe_unused)
{
	trace_seq_puts(seq, "] S ==> :1 [120] R ==> b:2 [120]");
	return 0;
}

static int add_text(struct trace_seq *seq, struct tep_record *record __maybe_unused,
		    struct tep_event *event __maybe_unused, void *context __maybe_unused)
{
	trace_seq_puts(seq, "(more) ");
	return 1;
}

static int test__plugins(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	const char *print_fmt = "\"prev_state=R%s\", REC->prev_state & 0x100 ? \"+\" : \"\"";
	u32 size = sizeof(SAMPLE) - 1;

	return message_differs(print_fmt, replace_text, size, "] S ==> :1 [120] R+ ==> b:2 [120]") +
	       message_differs(print_fmt, add_text, size, "(more) prev_state=R+") +
	       message_differs(print_fmt, replace_text, size - 1, "prev_state=R+") ?
	       TEST_FAIL : TEST_OK;
}

static struct test_case tests__tracepoint_print[] = {
	TEST_CASE("Escapes", escapes),
	TEST_CASE("Expressions", expressions),
	TEST_CASE("Fields", fields),
	TEST_CASE("Strings of system calls", captured),
	TEST_CASE("Callbacks", callbacks),
	TEST_CASE("Bad filters", bad_filters),
	TEST_CASE("Values from their text", values),
	TEST_CASE("Filters", filters),
	TEST_CASE("Messages", messages),
	TEST_CASE("Values in messages", columns),
	TEST_CASE("Plugins", plugins),
	{ .name = NULL, }
};

struct test_suite suite__tracepoint_print = {
	.desc = "Print and filter tracepoint fields",
	.test_cases = tests__tracepoint_print,
};
