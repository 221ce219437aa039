// SPDX-License-Identifier: GPL-2.0
/* Keeps the text that libtraceevent takes in but has no way to give back. */
#include "trace-event-text.h"

#include <stdlib.h>
#include <string.h>
#include <api/fs/fs.h>
#include <api/fs/tracing_path.h>
#include <event-parse.h>
#include <linux/list.h>
#include <linux/zalloc.h>
#include <tools/libc_compat.h>
#include "trace-event.h"

struct text {
	u64	key;
	char	*text;
};

struct texts {
	struct text	*entries;
	size_t		nr, allocated;
	bool		sorted;
};

struct tep_texts {
	struct list_head	node;
	struct tep_handle	*tep;
	struct texts		formats, strings;
	bool			strings_read;
};

static LIST_HEAD(all_texts);

static struct tep_texts *tep_texts__findnew(struct tep_handle *tep)
{
	struct tep_texts *texts;

	list_for_each_entry(texts, &all_texts, node) {
		if (texts->tep == tep)
			return texts;
	}

	texts = zalloc(sizeof(*texts));
	if (texts) {
		texts->tep = tep;
		list_add(&texts->node, &all_texts);
	}
	return texts;
}

/* Takes over @text. */
static void texts__add(struct texts *texts, u64 key, char *text)
{
	if (texts->nr == texts->allocated) {
		size_t allocated = texts->allocated * 2 ?: 64;
		struct text *entries = reallocarray(texts->entries, allocated, sizeof(*entries));

		if (!entries) {
			free(text);
			return;
		}
		texts->entries = entries;
		texts->allocated = allocated;
	}
	texts->entries[texts->nr++] = (struct text){ key, text };
	texts->sorted = false;
}

static int text__cmp(const void *va, const void *vb)
{
	const struct text *a = va, *b = vb;

	return a->key < b->key ? -1 : a->key > b->key;
}

static const char *texts__find(struct texts *texts, u64 key)
{
	struct text wanted = { .key = key }, *found;

	if (!texts->nr)
		return NULL;
	if (!texts->sorted)
		qsort(texts->entries, texts->nr, sizeof(wanted), text__cmp);
	texts->sorted = true;

	found = bsearch(&wanted, texts->entries, texts->nr, sizeof(wanted), text__cmp);
	return found ? found->text : NULL;
}

static void texts__exit(struct texts *texts)
{
	for (size_t i = 0; i < texts->nr; i++)
		free(texts->entries[i].text);
	free(texts->entries);
}

void trace_event_text__add_format(struct tep_handle *tep, const char *text, size_t size)
{
	struct tep_texts *texts = tep_texts__findnew(tep);
	char *copy = texts ? strndup(text, size) : NULL;
	const char *id = copy ? strstr(copy, "\nID:") : NULL;

	if (id)
		texts__add(&texts->formats, strtoul(id + strlen("\nID:"), NULL, 10), copy);
	else
		free(copy);
}

void trace_event_text__add_string(struct tep_handle *tep, u64 addr, const char *quoted)
{
	struct tep_texts *texts = tep_texts__findnew(tep);
	const char *pos = quoted + (*quoted == '"'), *end = pos + strlen(pos);
	char *text = texts ? strdup(pos) : NULL, *out = text;

	if (!text)
		return;

	if (end > pos && end[-1] == '"')
		end--;
	for (; pos < end; pos++) {
		if (*pos == '\\' && pos + 1 < end && strchr("nt\"", pos[1])) {
			pos++;
			*out++ = *pos == 'n' ? '\n' : *pos == 't' ? '\t' : '"';
		} else {
			*out++ = *pos;
		}
	}
	*out = '\0';
	texts__add(&texts->strings, addr, text);
}

void trace_event_text__forget(struct tep_handle *tep)
{
	struct tep_texts *texts = tep_texts__findnew(tep);

	if (!texts)
		return;
	list_del(&texts->node);
	texts__exit(&texts->formats);
	texts__exit(&texts->strings);
	free(texts);
}

void trace_event_text__read_strings(struct tep_handle *tep)
{
	struct tep_texts *texts = tep_texts__findnew(tep);
	char *path, *data;
	size_t size;

	if (!texts || texts->strings_read)
		return;
	texts->strings_read = true;

	path = get_tracing_file("printk_formats");
	if (path && !filename__read_str(path, &data, &size)) {
		if (size)
			parse_ftrace_printk(tep, data, size);
		free(data);
	}
	put_tracing_file(path);
}

const char *trace_event_text__format(const struct tep_event *event)
{
	struct tep_texts *texts = tep_texts__findnew(event->tep);

	return texts ? texts__find(&texts->formats, event->id) : NULL;
}

const char *trace_event_text__string(struct tep_handle *tep, u64 addr)
{
	struct tep_texts *texts = tep_texts__findnew(tep);

	return texts ? texts__find(&texts->strings, addr) : NULL;
}
