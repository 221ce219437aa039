// SPDX-License-Identifier: GPL-2.0
#include "synth-recording.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/zalloc.h>

#include "data.h"
#include "event.h"
#include "evlist.h"
#include "evsel.h"
#include "header.h"
#include "sample.h"
#include "session.h"
#include "symbol.h"
#include "tool.h"
#include "util/synthetic-events.h"

/* A reader that sorts by time holds about two rounds in memory. */
#define RECORDS_PER_ROUND 1024

/* An MMAP2 record that has been written, without its time stamp. */
struct known_map {
	struct list_head node;
	bool still_mapped;
	struct perf_record_mmap2 record;
};

struct synth_recording {
	struct perf_tool tool;
	struct perf_data data;
	struct perf_session *session;
	struct perf_event_attr attr;
	struct list_head maps;
	union perf_event *event;
	u64 time;
	int error;
};

static int write_record(struct synth_recording *rec, struct perf_event_header *header)
{
	if (perf_data__write(&rec->data, header, header->size) != header->size)
		rec->error = -EIO;
	rec->session->header.data_size += header->size;
	return rec->error;
}

static int write_timed_record(struct synth_recording *rec, union perf_event *event)
{
	struct perf_event_header round = {
		.type = PERF_RECORD_FINISHED_ROUND,
		.size = sizeof(round),
	};

	if (rec->time % RECORDS_PER_ROUND == 0)
		write_record(rec, &round);
	return write_record(rec, &event->header);
}

/* The size of @event already includes room for the sample ID. */
static int write_side_band(struct synth_recording *rec, union perf_event *event,
			   pid_t pid, pid_t tid)
{
	struct perf_sample id = { .pid = pid, .tid = tid, .time = ++rec->time };
	void *end = (void *)event + event->header.size;

	perf_event__synthesize_id_sample(end - rec->session->machines.host.id_hdr_size,
					 rec->attr.sample_type, &id);
	return write_timed_record(rec, event);
}

static int process_comm(const struct perf_tool *tool, union perf_event *event,
			struct perf_sample *sample __maybe_unused,
			struct machine *machine __maybe_unused)
{
	struct synth_recording *rec = container_of(tool, struct synth_recording, tool);

	event->header.misc = PERF_RECORD_MISC_COMM_EXEC;
	return write_side_band(rec, event, event->comm.pid, event->comm.tid);
}

static int process_mmap(const struct perf_tool *tool, union perf_event *event,
			struct perf_sample *sample __maybe_unused, struct machine *machine)
{
	struct synth_recording *rec = container_of(tool, struct synth_recording, tool);
	size_t size = event->header.size - machine->id_hdr_size;
	struct known_map *map;

	list_for_each_entry(map, &rec->maps, node) {
		if (!memcmp(&map->record, event, size)) {
			map->still_mapped = true;
			return 0;
		}
	}

	map = zalloc(sizeof(*map));
	if (!map)
		return -ENOMEM;
	memcpy(&map->record, event, size);
	map->still_mapped = true;
	list_add(&map->node, &rec->maps);
	return write_side_band(rec, event, event->mmap2.pid, event->mmap2.tid);
}

static void forget_map(struct known_map *map)
{
	list_del(&map->node);
	free(map);
}

static void forget_unmapped(struct synth_recording *rec, pid_t pid)
{
	struct known_map *map, *next;

	list_for_each_entry_safe(map, next, &rec->maps, node) {
		if ((pid_t)map->record.pid == pid && !map->still_mapped)
			forget_map(map);
		else
			map->still_mapped = false;
	}
}

int synth_recording__update_maps(struct synth_recording *rec, pid_t pid)
{
	unsigned int timeout = proc_map_timeout;
	int err;

	memset(rec->event, 0, sizeof(*rec->event));
	/* The process is stopped, so its maps come to an end however busy the machine is. */
	proc_map_timeout = UINT_MAX;
	err = perf_event__synthesize_mmap_events(&rec->tool, rec->event, pid, pid, process_mmap,
						 &rec->session->machines.host,
						 rec->attr.mmap_data);
	proc_map_timeout = timeout;
	forget_unmapped(rec, pid);
	return err ? -EIO : 0;
}

int synth_recording__exec(struct synth_recording *rec, pid_t pid)
{
	if (perf_event__synthesize_comm(&rec->tool, rec->event, pid, process_comm,
					&rec->session->machines.host) < 0)
		return -EIO;

	forget_unmapped(rec, pid);
	return synth_recording__update_maps(rec, pid);
}

int synth_recording__fork(struct synth_recording *rec, pid_t ppid, pid_t ptid,
			  pid_t pid, pid_t tid)
{
	struct perf_record_fork *record = &rec->event->fork;

	*record = (struct perf_record_fork) {
		.header.type = PERF_RECORD_FORK,
		.header.size = sizeof(*record) + rec->session->machines.host.id_hdr_size,
		.ppid = ppid,
		.ptid = ptid,
		.pid = pid,
		.tid = tid,
		.time = rec->time + 1,
	};
	return write_side_band(rec, rec->event, ppid, ptid);
}

int synth_recording__sample(struct synth_recording *rec, struct perf_sample *sample)
{
	const struct perf_event_attr *attr = &rec->attr;
	size_t size = perf_event__sample_event_size(sample, attr->sample_type, attr->read_format,
						    attr->branch_sample_type);
	int err;

	if (size >= PERF_SAMPLE_MAX_SIZE)
		return -E2BIG;

	sample->time = ++rec->time;
	rec->event->header = (struct perf_event_header) {
		.type = PERF_RECORD_SAMPLE,
		.misc = sample->misc | PERF_RECORD_MISC_USER,
		.size = size,
	};
	err = perf_event__synthesize_sample(rec->event, attr->sample_type, attr->read_format,
					    attr->branch_sample_type, sample);
	return err ?: write_timed_record(rec, rec->event);
}

static int write_header(struct synth_recording *rec, bool at_exit)
{
	return perf_session__write_header(rec->session, rec->session->evlist,
					  perf_data__fd(&rec->data), at_exit);
}

static void synth_recording__delete(struct synth_recording *rec)
{
	struct known_map *map, *next;

	list_for_each_entry_safe(map, next, &rec->maps, node)
		forget_map(map);
	if (rec->session) {
		evlist__put(rec->session->evlist);
		rec->session->evlist = NULL;
		perf_session__delete(rec->session);
	}
	free(rec->event);
	free(rec);
}

static int open_session(struct synth_recording *rec)
{
	struct perf_session *session = perf_session__new(&rec->data, /*tool=*/NULL);
	struct evsel *evsel;

	if (IS_ERR(session))
		return PTR_ERR(session);
	rec->session = session;

	session->evlist = evlist__new();
	if (!session->evlist)
		return -ENOMEM;
	evlist__set_session(session->evlist, session);

	evsel = evsel__new(&rec->attr);
	if (!evsel)
		return -ENOMEM;
	evlist__add(session->evlist, evsel);
	perf_session__set_id_hdr_size(session);

	perf_header__set_feat(&session->header, HEADER_ARCH);
	perf_header__set_feat(&session->header, HEADER_NRCPUS);
	if (rec->attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
		perf_header__set_feat(&session->header, HEADER_BRANCH_STACK);
	return write_header(rec, /*at_exit=*/false);
}

struct synth_recording *synth_recording__new(const char *path, const struct perf_event_attr *attr)
{
	struct synth_recording *rec = zalloc(sizeof(*rec));

	if (!rec)
		return NULL;

	/* For the build IDs in MMAP2 records. */
	symbol__elf_init();

	INIT_LIST_HEAD(&rec->maps);
	rec->data.path = path;
	rec->data.mode = PERF_DATA_MODE_WRITE;
	rec->attr = *attr;
	rec->attr.size = sizeof(*attr);
	rec->attr.sample_id_all = 1;
	rec->attr.mmap = 1;
	rec->attr.mmap2 = 1;
	rec->attr.comm = 1;
	rec->attr.comm_exec = 1;
	rec->attr.task = 1;

	rec->event = zalloc(PERF_SAMPLE_MAX_SIZE);
	if (!rec->event || open_session(rec)) {
		synth_recording__delete(rec);
		return NULL;
	}
	return rec;
}

int synth_recording__finish(struct synth_recording *rec)
{
	int err = rec->error ?: write_header(rec, /*at_exit=*/true);

	synth_recording__delete(rec);
	return err;
}
