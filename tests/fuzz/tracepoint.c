// SPDX-License-Identifier: GPL-2.0
/*
 * Tracepoint formats, filters and payloads, as 'perf trace -i' takes them.
 *
 *   flags, the size of a long, format NUL, filter NUL, payload
 */
#include "fuzz.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <bpf/btf.h>
#include <linux/bits.h>
#include <linux/ctype.h>
#include <sanitizer/lsan_interface.h>

#include "trace/btf_arg.h"
#include "trace/ksyms.h"
#include "trace/tp_filter.h"
#include "trace/tp_match.h"
#include "trace/tp_plan.h"
#include "trace/tp_print.h"
#include "trace/tp_repair.h"
#include "util/trace-event-text.h"

#define FLAG_BIG_ENDIAN	BIT(0)
#define FLAG_RAW	BIT(1)
#define FLAG_SYSCALL	BIT(2)

static struct ksyms ksyms = { .loaded = true, .stext = 0x100 };
static struct btf *btf;
static sigjmp_buf crashed;
static int open_handles;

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

	ksymtab__add(&ksyms.image, "f", "", 0x100, /*is_text=*/true);
	ksymtab__add(&ksyms.image, "f", "", 0x200, /*is_text=*/true);
	ksymtab__finish(&ksyms.image);
}

static const struct btf *get_btf(void *ctx __maybe_unused)
{
	return btf;
}

static void print_fields(const struct tp_plan *plan, const struct tp_record *record)
{
	size_t size;
	char *line;
	FILE *fp = open_memstream(&line, &size);

	for (int i = 0; i < plan->nr_items; i++) {
		const struct tp_item *item = &plan->items[i];
		struct btf_arg arg = {};
		struct tp_bytes bytes;

		if (btf_arg__resolve(&arg, btf, item->field->type) == BTF_ARG_ENUM)
			fuzz__use(btf_enum__name(btf, arg.enum_type, i));
		if (tp_record__bytes(record, item->field, &bytes)) {
			tp_item__is_plain_zero(item, record);
			tp_item__print(item, record, bytes, fp);
		}
	}
	fclose(fp);

	/* Nothing may end the line or drive the terminal. */
	for (size_t i = 0; i < size; i++)
		fuzz__assert(!iscntrl(line[i]));
	free(line);
}

static void apply_filter(const char *filter, const struct tp_plan *plan, struct tep_event *event,
			 const struct tp_record *record)
{
	char *expanded = tp_filter__expand(filter, plan, &ksyms);
	struct tp_match *match = expanded ? tp_match__new(expanded, event) : NULL;

	if (match)
		tp_match__test(match, record);
	tp_match__delete(match);
	free(expanded);
}

/*
 * libtraceevent loses tokens of a format that it cannot parse. No suppression finds
 * those from asprintf(), where the chain of frame pointers ends.
 */
enum tep_errno tep_parse_format(struct tep_handle *tep, struct tep_event **event, const char *text,
				unsigned long size, const char *system)
{
	typeof(tep_parse_format) *real = dlsym(RTLD_NEXT, __func__);
	enum tep_errno err;

	__lsan_disable();
	err = real(tep, event, text, size, system);
	__lsan_enable();
	return err;
}

/* An event, being exempt from the search for leaks, would hide that of its handle. */
struct tep_handle *tep_alloc(void)
{
	typeof(tep_alloc) *real = dlsym(RTLD_NEXT, __func__);

	open_handles++;
	return real();
}

void tep_free(struct tep_handle *tep)
{
	typeof(tep_free) *real = dlsym(RTLD_NEXT, __func__);

	open_handles--;
	real(tep);
}

static void give_up(int sig __maybe_unused)
{
	siglongjmp(crashed, 1);
}

/* Stock perf has libtraceevent parse a format too, so a crash in there is no finding. */
static struct tep_event *parse(struct tep_handle *tep, char *format, char *system)
{
	struct sigaction escape = { .sa_handler = give_up }, segv, fpe;

	trace_event_text__add_format(tep, format, strlen(format));
	/* Before 1.7.2 it frees a token of sizeof twice. The repair still sees the word. */
	for (char *word = format; (word = strstr(word, "sizeof"));)
		*word = 'z';

	sigaction(SIGSEGV, &escape, &segv);
	sigaction(SIGFPE, &escape, &fpe);
	__lsan_disable();
	if (!sigsetjmp(crashed, /*savesigs=*/1))
		tep_parse_event(tep, format, strlen(format), system);
	__lsan_enable();
	sigaction(SIGSEGV, &segv, NULL);
	sigaction(SIGFPE, &fpe, NULL);
	return tep_get_first_event(tep);
}

void fuzz__run(struct input in)
{
	u8 flags = input__number(&in, 1), long_size = input__number(&in, 1);
	char *format = input__string(&in), *filter = input__string(&in);
	char syscalls[] = "syscalls", other[] = "other";
	struct tep_event *event;
	struct tep_handle *tep = tep_alloc();
	void *payload = input__copy(in);
	const struct tp_record record = { payload, in.size, flags & FLAG_BIG_ENDIAN, tep };

	tep_set_long_size(tep, long_size);
	tep_set_file_bigendian(tep, flags & FLAG_BIG_ENDIAN ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	trace_event_text__add_string(tep, 1, "\"a \\\"constant\\\"\\n\"");

	event = parse(tep, format, flags & FLAG_SYSCALL ? syscalls : other);
	if (event) {
		struct tep_event *repaired = tp_repair(event, get_btf, NULL);
		struct tp_plan *plan = tp_plan__new(repaired ?: event, flags & FLAG_RAW);

		print_fields(plan, &record);
		apply_filter(filter, plan, event, &record);
		tp_plan__delete(plan);
		if (repaired)
			tep_free(repaired->tep);
	}

	trace_event_text__forget(tep);
	tep_free(tep);
	fuzz__assert(!open_handles);
	free(payload);
	free(filter);
	free(format);
}
