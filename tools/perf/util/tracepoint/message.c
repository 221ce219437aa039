// SPDX-License-Identifier: GPL-2.0
/* Decides who prints a record's sentence: we, libtraceevent, or one of its plugins. */
#include "internal.h"

#include <endian.h>
#include <stdlib.h>
#include <linux/zalloc.h>

struct tp_message *tp_message__new(struct tep_event *event, const struct tp_printer_opts *opts)
{
	struct tp_message *message = zalloc(sizeof(*message) +
					    event->format.nr_fields * sizeof(*message->values));
	const struct tep_format_field *field = event->format.fields;
	struct tp_format *format;

	if (!message)
		return NULL;

	format = &message->format;
	if (!tp_format__init(format, event, opts))
		message->understood = calloc(format->nr + 1, sizeof(*message->understood));
	if (!message->understood) {
		tp_message__delete(message);
		return NULL;
	}

	message->event = event;
	message->opts = *opts;
	message->needs_swap = tep_is_file_bigendian(event->tep) != (__BYTE_ORDER == __BIG_ENDIAN);
	/* The format of a bprint is in its record. */
	message->needs_library = !format->is_whole || (event->flags & TEP_EVENT_FL_ISBPRINT);
	for (int i = 0; i < format->nr; i++) {
		bool understood = tp_conversion__is_understood(&format->conversions[i], event);

		message->understood[i] = understood;
		message->needs_library |= !understood && tp_library_parsed(event);
	}

	for (int i = 0; i < event->format.nr_fields; i++, field = field->next)
		tp_value__init(&message->values[i], field, message);
	return message;
}

void tp_message__delete(struct tp_message *message)
{
	if (!message)
		return;

	tp_format__exit(&message->format);
	free(message->understood);
	free(message);
}

struct tp_record tp_message__record(const struct tp_message *message, const void *data, u32 size)
{
	return (struct tp_record){ data, size, message->needs_swap };
}

/* The values that libtraceevent's own plugins get wrong, by the text around them. */
static const struct correction {
	const char	*system, *event, *field, *before, *after;
	/* The plugin's text starts with this field, which may hold anything. */
	const char	*comm;
	bool		only_if_empty;
} corrections[] = {
	/* Lacks the "+" of a preempted task. Older versions also have other letters. */
	{ "sched", "sched_switch", "prev_state", "] ", " ==> ", "prev_comm", false },
	/* The -1 of a deadline task is unsigned. */
	{ "sched", "sched_wakeup", "prio", " [", "]", "comm", false },
	{ "sched", "sched_wakeup_new", "prio", " [", "]", "comm", false },
	/* Knows only the first four. */
	{ "tlb", "tlb_flush", "reason", " reason=", " (", NULL, true },
};

static void print_corrected(const struct tp_message *message, const struct tp_record *record,
			    const char *text, struct outbuf *out)
{
	struct tep_event *event = message->event;

	for (const struct correction *c = corrections; c < corrections + ARRAY_SIZE(corrections);
	     c++) {
		const struct tep_format_field *field, *comm;
		const char *start = text, *end;
		struct tp_bytes bytes;

		if (strcmp(event->name, c->event) || strcmp(event->system, c->system))
			continue;

		field = tep_find_field(event, c->field);
		comm = c->comm ? tep_find_field(event, c->comm) : NULL;
		if (comm && tp_record__bytes(record, comm, &bytes))
			start += strnlen(text, strnlen((const char *)bytes.data, bytes.len));
		start = strstr(start, c->before);
		if (!field || !start)
			break;
		start += strlen(c->before);
		end = strstr(start, c->after);
		if (!end || (c->only_if_empty && end > start))
			break;

		outbuf__add(out, text, start - text);
		tp_message__print_field(message, field, /*raw=*/false, record, out);
		text = end;
	}
	outbuf__addstr(out, text);
}

/* Returns true if the sentence is still to be printed, as a plugin may only add to it. */
static bool print_by_library(const struct tp_message *message, const struct tp_record *record,
			     int cpu, struct outbuf *out)
{
	struct tep_record raw = { .data = (void *)record->data, .size = record->size, .cpu = cpu };
	struct tep_event *event = message->event;
	struct tp_bytes bytes;
	struct trace_seq seq;
	bool more = false;

	/* libtraceevent trusts the record. */
	for (struct tep_format_field *field = event->format.fields; field; field = field->next) {
		if (!tp_record__bytes(record, field, &bytes))
			return true;
	}
	if (record->size < sizeof(u32) || tep_data_type(event->tep, &raw) != event->id)
		return true;

	trace_seq_init(&seq);
	if (message->needs_library)
		tep_print_event(event->tep, &seq, &raw, "%s", TEP_PRINT_INFO);
	else
		more = event->handler(&seq, &raw, event, event->context);
	trace_seq_terminate(&seq);

	if (seq.buffer && event->handler && message->format.is_whole)
		print_corrected(message, record, seq.buffer, out);
	else if (seq.buffer)
		outbuf__addstr(out, seq.buffer);
	trace_seq_destroy(&seq);
	return more;
}

void tp_message__print(const struct tp_message *message, const struct tp_record *record, int cpu,
		       struct outbuf *out)
{
	const struct tp_conversion *first = message->format.conversions;
	const struct tp_conversion *end = first + message->format.nr;
	const struct tp_span all = { first, end, first->literal_len, end->literal_len };

	if ((message->needs_library || message->event->handler) &&
	    !print_by_library(message, record, cpu, out))
		return;

	if (message->format.is_whole)
		tp_span__print(&all, message, record, out);
	else
		outbuf__addstr(out, "<invalid>");
}
