// SPDX-License-Identifier: GPL-2.0
/* Keeps a session's tp_messages, and tells them what a format cannot: the kernel's names. */
#include <elf.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <event-parse.h>
#include <linux/zalloc.h>
#ifdef HAVE_LIBBPF_SUPPORT
#include <bpf/btf.h>
#endif
#include "btf-enum.h"
#include "env.h"
#include "evsel.h"
#include "hashmap.h"
#include "machine.h"
#include "map.h"
#include "running-kernel.h"
#include "session.h"
#include "symbol.h"
#include "trace-event.h"
#include "tracepoint/tp.h"

struct trace_event_messages {
	struct machine	*machine;
	/* From a tep_event to its tp_message. */
	struct hashmap	by_event;
	/* Only if the events are of the running kernel. */
	struct btf	*btf;
	bool		btf_tried;
	u32		last_enum;
};

static bool name_is(const char *name, size_t len, const char *str)
{
	return !strncmp(name, str, len) && !str[len];
}

static const char *find_enumerator(void *ctx __maybe_unused, const char *name, size_t len,
				   u64 *value)
{
	char copy[32];

#ifdef HAVE_LIBBPF_SUPPORT
	struct trace_event_messages *messages = ctx;

	if (!messages->btf_tried && machine__has_running_kernel(messages->machine))
		messages->btf = btf__load_vmlinux_btf();
	messages->btf_tried = true;
	if (messages->btf && btf_enum__find(messages->btf, &messages->last_enum, name, len, value))
		return "";
#endif
	/* The few that perf has always known, for old kernels. Two of them are zero. */
	scnprintf(copy, sizeof(copy), "%.*s", (int)len, name);
	*value = eval_flag(copy);
	return *value || !strcmp(copy, "HI_SOFTIRQ") || !strcmp(copy, "HRTIMER_NORESTART") ? "" :
											     NULL;
}

static u64 find_stext(struct machine *machine)
{
	struct map *map = machine__kernel_map(machine);
	struct ref_reloc_sym *ref = map ? map__kmap(map)->ref_reloc_sym : NULL;
	u16 e_machine = perf_env__e_machine(machine->env, /*e_flags=*/NULL);
	struct symbol *sym;

	/* On x86, _text is the same, and another alias has replaced both among the symbols. */
	if (ref && (!strcmp(ref->name, "_stext") || e_machine == EM_X86_64 || e_machine == EM_386))
		return ref->addr;

	sym = map ? map__find_symbol_by_name(map, "_stext") : NULL;
	return sym ? map__unmap_ip(map, sym->start) : 0;
}

static bool find_variable(void *ctx, const struct tep_event *event, const char *name, size_t len,
			  u64 *value)
{
	struct trace_event_messages *messages = ctx;

	*value = name_is(name, len, "_stext") ? find_stext(messages->machine) : 0;
	/* libtraceevent takes vmemmap_base and the like for 0: scripts know a page by its pfn. */
	return *value || !(event->flags & TEP_EVENT_FL_FAILED);
}

static const char *find_symbol(void *ctx, u64 addr, u64 *start)
{
	struct trace_event_messages *messages = ctx;
	struct map *map = NULL;
	struct symbol *sym = machine__find_kernel_symbol(messages->machine, addr, &map);

	if (sym)
		*start = map__unmap_ip(map, sym->start);
	map__put(map);
	return sym ? sym->name : NULL;
}

static size_t event__hash(long event, void *ctx __maybe_unused)
{
	return event;
}

static bool event__equal(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

static struct tp_message *findnew_message(struct perf_session *session, struct tep_event *event)
{
	struct trace_event_messages *messages = session->tevent.messages;
	struct tp_message *message;

	if (!messages) {
		messages = zalloc(sizeof(*messages));
		if (!messages)
			return NULL;
		messages->machine = &session->machines.host;
		hashmap__init(&messages->by_event, event__hash, event__equal, /*ctx=*/NULL);
		session->tevent.messages = messages;
		/* A recording brings its own. */
		if (!session->data)
			trace_event__read_printk_formats();
	}
	if (hashmap__find(&messages->by_event, event, &message))
		return message;

	message = tp_message__new(event, &(struct tp_printer_opts){
		.ctx		 = messages,
		.find_enumerator = find_enumerator,
		.find_variable	 = find_variable,
		.find_symbol	 = find_symbol,
	});
	if (message && !hashmap__add(&messages->by_event, event, message))
		return message;
	tp_message__delete(message);
	return NULL;
}

/* Made at the first sample, when it is known which kernel that is from. */
const struct tp_message *evsel__tp_message(struct evsel *evsel)
{
	/* perf top adds entries on one thread, and shows them on another. */
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	struct perf_session *session = evsel__session(evsel);
	struct tp_message *message = NULL;
	struct tep_event *event;

	pthread_mutex_lock(&lock);
	event = evsel__tp_format(evsel);
	if (session && event)
		message = findnew_message(session, event);
	pthread_mutex_unlock(&lock);
	return message;
}

void trace_event__forget_messages(struct trace_event *t)
{
	struct hashmap_entry *entry;
	size_t bucket;

	if (!t->messages)
		return;

	hashmap__for_each_entry((&t->messages->by_event), entry, bucket)
		tp_message__delete(entry->pvalue);
	hashmap__clear(&t->messages->by_event);
#ifdef HAVE_LIBBPF_SUPPORT
	btf__free(t->messages->btf);
#endif
	zfree(&t->messages);
}
