// SPDX-License-Identifier: GPL-2.0
/*
 * Tracepoint formats, filters and payloads, as 'perf trace -i' takes them.
 *
 *   flags, the size of a long, format NUL, filter NUL, payload
 */
#include "fuzz.h"

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <bpf/btf.h>
#include <event-parse.h>
#include <linux/bits.h>
#include <linux/ctype.h>
#include <sanitizer/lsan_interface.h>

#include "trace/btf_arg.h"
#include "util/outbuf.h"
#include "util/trace-event.h"
#include "util/tracepoint/tp.h"

#define FLAG_BIG_ENDIAN	BIT(0)
#define FLAG_RAW	BIT(1)
#define FLAG_SYSCALL	BIT(2)

static struct btf *btf;
static sigjmp_buf crashed;

void fuzz__init(void)
{
	int id;

	btf = btf__new_empty();
	btf__add_enum(btf, "mode", 4);
	btf__add_enum_value(btf, "ONE", 1);
	btf__add_enum64(btf, "wide", 8, /*is_signed=*/true);
	btf__add_enum64_value(btf, "ALL", -1);
	id = btf__add_ptr(btf, btf__add_func_proto(btf, 0));
	id = btf__add_typedef(btf, "fn_t", id);
	btf__add_typedef(btf, "loop_t", id + 1);
}

static void init_field(void *ctx __maybe_unused, struct tp_column *field, void *priv __maybe_unused)
{
	struct btf_arg arg = {};

	if (btf_arg__resolve(&arg, btf, field->format->type) == BTF_ARG_ENUM)
		fuzz__use(btf_enum__name(btf, arg.enum_type, field->index));
	field->beautify = field->code != TP_CODE_NONE;
}

static bool beautify(void *ctx __maybe_unused, const struct tp_column *field __maybe_unused,
		     u64 value, struct outbuf *out, bool *lasting)
{
	*lasting = value & 2;
	if (value & 1)
		outbuf__add_hex(out, value);
	return value & 1;
}

static const char *find_enumerator(void *ctx __maybe_unused, const char *name, size_t len,
				   u64 *value)
{
	*value = *name == 'A' ? -1ULL : len;
	return len == 3 ? "mode" : NULL;
}

/* There are two functions called "f". */
static int find_function(void *ctx __maybe_unused, const struct tp_column *field __maybe_unused,
			 const char *name, size_t *cursor, u64 *start, u64 *size)
{
	*start = 0x100 * ++*cursor;
	*size = 0x100;
	return !strcmp(name, "f") && *cursor <= 2 ? 0 : -ENOENT;
}

static void print_fields(const struct tp_plan *plan, const struct tp_record *record)
{
	char buf[256], *line;
	struct outbuf out;
	size_t size;
	FILE *fp = open_memstream(&line, &size);

	/* Often enough for the text to be remembered. */
	outbuf__init(&out, buf, sizeof(buf), fp);
	for (int i = 0; i < 6; i++)
		tp_plan__print(plan, record, /*sample_ctx=*/NULL, &out);
	outbuf__flush(&out);
	fclose(fp);

	/* Nothing may end the line or drive the terminal. */
	for (size_t i = 0; i < size; i++)
		fuzz__assert(!iscntrl(line[i]));
	free(line);
}

static void give_up(int sig __maybe_unused)
{
	siglongjmp(crashed, 1);
}

/*
 * Stock perf has libtraceevent parse a format too, so a crash or a lost token in there
 * is no finding. It gets only the fields, as its reading of "print fmt" is not used.
 */
static struct tep_event *parse(struct tep_handle *tep, char *format, const char *system)
{
	struct sigaction escape = { .sa_handler = give_up }, segv;
	size_t size = (strstr(format, "\nprint fmt: ") ?: strchr(format, '\0')) - format;
	struct tep_event *event;

	sigaction(SIGSEGV, &escape, &segv);
	__lsan_disable();
	if (!sigsetjmp(crashed, /*savesigs=*/1))
		parse_event_format(tep, &event, format, size, system);
	__lsan_enable();
	sigaction(SIGSEGV, &segv, NULL);

	event = tep_get_first_event(tep);
	if (event)
		tp_text__add_format(event, format, strlen(format));
	return event;
}

void fuzz__run(struct input in)
{
	u8 flags = input__number(&in, 1), long_size = input__number(&in, 1);
	char *format = input__string(&in), *text = input__string(&in);
	const struct tp_printer_opts opts = {
		.raw		 = flags & FLAG_RAW,
		.init_field	 = init_field,
		.beautify	 = beautify,
		.find_enumerator = find_enumerator,
		.find_function	 = find_function,
	};
	struct tep_event *event;
	struct tep_handle *tep = tep_alloc();
	void *payload = input__copy(in);
	const struct tp_record record = { payload, in.size, flags & FLAG_BIG_ENDIAN };

	tep_set_long_size(tep, long_size);
	tep_set_file_bigendian(tep, flags & FLAG_BIG_ENDIAN ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tp_text__add_string(tep, 1, "\"a \\\"constant\\\"\\n\"");

	event = parse(tep, format, flags & FLAG_SYSCALL ? "syscalls" : "other");
	if (event) {
		struct tp_printer *printer = tp_printer__new(&opts);
		struct tp_plan *plan = tp_plan__new(printer, event, /*priv=*/NULL);
		struct tp_filter *filter = tp_filter__new(plan, text, "7.3.0");
		struct tp_sample sample = { .record = record, .comm = "comm", .nr_cpus = 2 };

		print_fields(plan, &record);
		if (filter)
			tp_filter__match(filter, &sample);
		tp_filter__delete(filter);
		tp_plan__delete(plan);
		tp_printer__delete(printer);
	}

	tp_text__forget(tep);
	tep_free(tep);
	free(payload);
	free(text);
	free(format);
}
