// SPDX-License-Identifier: GPL-2.0
/*
 * BPF code in the stream of events, in pieces that fit a record.
 *
 * A fragment is a HEADER_BPF_PROG_INFO feature record that counts no programs.
 * Readers that do not know fragments stop at the count, without the warning
 * that a new record type would get for each one, and 'perf inject' passes it on.
 */
#include "bpf-fragment.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "bpf-event.h"
#include "bpf-image.h"
#include "bpf-utils.h"
#include "debug.h"
#include "env.h"
#include "event.h"
#include "header.h"
#include "strbuf.h"

/* A multiple of 8, so that only the last record of a run has padding. */
#define MAX_FRAGMENT_SIZE	(60 * 1024)

#define IMAGE_HEAD_SIZE	\
	(offsetof(struct bpf_image_copy, bytes) - offsetof(struct bpf_image_copy, addr))

struct bpf_fragment {
	struct perf_event_header header;
	u64 feat_id;
	u32 nr_programs;
	u32 kind;
	u32 total_size;
	u32 offset;
	u8 data[];
};

/* The run of fragments that has been read so far. */
struct bpf_partial {
	u32 kind;
	u32 total_size;
	u32 size;
	size_t allocated;
	u8 data[];
};

static int add_fragments(struct strbuf *records, enum bpf_fragment_kind kind,
			 const void *data, size_t total_size)
{
	static const u8 padding[sizeof(u64)];

	for (size_t offset = 0; offset < total_size; offset += MAX_FRAGMENT_SIZE) {
		size_t size = min_t(size_t, total_size - offset, MAX_FRAGMENT_SIZE);
		size_t padded = PERF_ALIGN(size, sizeof(u64));
		const struct bpf_fragment head = {
			.header.type = PERF_RECORD_HEADER_FEATURE,
			.header.size = sizeof(head) + padded,
			.feat_id = HEADER_BPF_PROG_INFO,
			.kind = kind,
			.total_size = total_size,
			.offset = offset,
		};

		if (strbuf_add(records, &head, sizeof(head)) ||
		    strbuf_add(records, data + offset, size) ||
		    strbuf_add(records, padding, padded - size))
			return -ENOMEM;
	}
	return 0;
}

/* Both feature sections are a count and then the entries. */
static int add_section(struct strbuf *records, enum bpf_fragment_kind kind,
		       const void *entry, size_t size)
{
	const u32 count = 1;
	void *section = malloc(sizeof(count) + size);
	int err;

	if (!section)
		return -ENOMEM;

	memcpy(section, &count, sizeof(count));
	memcpy(section + sizeof(count), entry, size);
	err = add_fragments(records, kind, section, sizeof(count) + size);
	free(section);
	return err;
}

static int add_programs(struct strbuf *records, struct perf_env *env)
{
	struct rb_node *pos;
	int err = 0;

	/* IDs rise, so that what is new is found from the end without a full walk. */
	for (pos = rb_last(&env->bpf_progs.btfs);
	     pos && !err && env->bpf_progs.btfs_sent < env->bpf_progs.btfs_cnt;
	     pos = rb_prev(pos)) {
		struct btf_node *node = rb_entry(pos, struct btf_node, rb_node);

		if (node->sent)
			continue;
		err = add_section(records, BPF_FRAGMENT_BTF, &node->id,
				  2 * sizeof(u32) + node->data_size);
		node->sent = true;
		env->bpf_progs.btfs_sent++;
	}

	for (pos = rb_last(&env->bpf_progs.infos);
	     pos && !err && env->bpf_progs.infos_sent < env->bpf_progs.infos_cnt;
	     pos = rb_prev(pos)) {
		struct bpf_prog_info_node *node = rb_entry(pos, struct bpf_prog_info_node, rb_node);
		struct perf_bpil *info = node->info_linear;

		if (node->sent)
			continue;
		bpil_addr_to_offs(info);
		err = add_section(records, BPF_FRAGMENT_PROG_INFO, info,
				  sizeof(*info) + info->data_len);
		bpil_offs_to_addr(info);
		node->sent = true;
		env->bpf_progs.infos_sent++;
	}
	return err;
}

static int add_images(struct strbuf *records, struct perf_env *env)
{
	int err = 0;

	while (env->bpf_progs.images && !err) {
		struct bpf_image_copy *copy = env->bpf_progs.images;

		env->bpf_progs.images = copy->next;
		err = add_fragments(records, BPF_FRAGMENT_IMAGE,
				    (void *)copy + offsetof(struct bpf_image_copy, addr),
				    IMAGE_HEAD_SIZE + copy->size);
		free(copy);
	}
	return err;
}

int perf_event__synthesize_bpf_fragments(const struct perf_tool *tool, struct perf_env *env,
					 bool programs, perf_event__handler_t process)
{
	struct strbuf records = STRBUF_INIT;
	int err;

	/* Write afterwards: a slow reader must not keep the side band thread waiting. */
	down_write(&env->bpf_progs.lock);
	err = add_images(&records, env);
	if (!err && programs)
		err = add_programs(&records, env);
	up_write(&env->bpf_progs.lock);

	for (size_t pos = 0; pos < records.len && !err;) {
		union perf_event *event = (void *)records.buf + pos;

		pos += event->header.size;
		err = process(tool, event, NULL, NULL);
	}

	strbuf_release(&records);
	return err;
}

bool perf_event__is_bpf_fragment(const union perf_event *event)
{
	struct bpf_fragment head;

	/* Feature records before this one need not have kept the alignment. */
	memcpy(&head.header, event, sizeof(head.header));
	if (head.header.size < sizeof(head))
		return false;

	memcpy(&head, event, sizeof(head));
	return head.feat_id == HEADER_BPF_PROG_INFO && !head.nr_programs;
}

static int damaged(const char *what)
{
	pr_err("Damaged BPF code in the recording: %s\n", what);
	return -EINVAL;
}

static int add_image(struct perf_env *env, const struct bpf_partial *whole)
{
	const size_t skipped = offsetof(struct bpf_image_copy, addr);
	struct bpf_image_copy *copy;

	if (whole->size < IMAGE_HEAD_SIZE)
		return damaged("a trampoline is cut short");

	copy = malloc(skipped + whole->size);
	if (!copy)
		return -ENOMEM;

	memcpy((void *)copy + skipped, whole->data, whole->size);
	if (copy->size != whole->size - IMAGE_HEAD_SIZE ||
	    !memchr(copy->name, '\0', sizeof(copy->name))) {
		free(copy);
		return damaged("a trampoline has a bad size or name");
	}

	perf_env__add_bpf_image(env, copy);
	return 0;
}

/* Grows with what has arrived, not with what the first fragment claims. */
static int append(struct bpf_partial **partial, const struct bpf_fragment *head,
		  const void *data, size_t size)
{
	struct bpf_partial *old = *partial, *new = old;
	size_t needed = (size_t)head->offset + size;

	if (!old || needed > old->allocated) {
		size_t allocated = min_t(u64, 2ULL * needed, head->total_size);

		new = realloc(old, sizeof(*new) + allocated);
		if (!new)
			return -ENOMEM;
		new->allocated = allocated;
		*partial = new;
	}

	new->kind = head->kind;
	new->total_size = head->total_size;
	new->size = needed;
	memcpy(new->data + head->offset, data, size);
	return 0;
}

int perf_env__add_bpf_fragment(struct perf_env *env, const union perf_event *event,
			       struct bpf_section *section)
{
	struct bpf_partial *partial = env->bpf_progs.partial;
	struct bpf_fragment head;
	int err;

	section->data = NULL;
	memcpy(&head, event, sizeof(head));

	if (head.offset != (partial ? partial->size : 0) ||
	    (partial && (head.kind != partial->kind || head.total_size != partial->total_size)))
		return damaged("a fragment is missing");

	err = append(&env->bpf_progs.partial, &head, (const void *)event + sizeof(head),
		     min_t(size_t, head.header.size - sizeof(head), head.total_size - head.offset));
	partial = env->bpf_progs.partial;
	if (err || partial->size < partial->total_size)
		return err;

	/* Any other kind is from a later version. */
	if (head.kind == BPF_FRAGMENT_IMAGE) {
		err = add_image(env, partial);
	} else if (head.kind == BPF_FRAGMENT_PROG_INFO || head.kind == BPF_FRAGMENT_BTF) {
		section->feat = head.kind == BPF_FRAGMENT_BTF ? HEADER_BPF_BTF :
								HEADER_BPF_PROG_INFO;
		section->size = partial->size;
		section->data = memmove(partial, partial->data, section->size);
		env->bpf_progs.partial = NULL;
	}
	zfree(&env->bpf_progs.partial);
	return err;
}
