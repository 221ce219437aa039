// SPDX-License-Identifier: GPL-2.0
/*
 * Starts a new file with the tasks and mappings that the worker has followed.
 * /proc is ahead of the samples that are still queued: their process may be gone.
 */
#include "worker.h"

#include <string.h>
#include <sys/mman.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "util/dso.h"
#include "util/event.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/maps.h"
#include "util/thread.h"
#include "util/vdso.h"

struct snapshot {
	int (*write)(void *arg, void *buf, size_t size);
	void *arg;
	u16 id_hdr_size;
	pid_t pid;
	union perf_event event;
};

/* The record ends in a name, which goes to @field, and an empty sample_id. */
static int write_named(struct snapshot *snapshot, char *field, const char *name)
{
	union perf_event *event = &snapshot->event;
	size_t offset = field - (char *)event;

	strlcpy(field, name, PATH_MAX - snapshot->id_hdr_size);
	event->header.size = PERF_ALIGN(offset + strlen(field) + 1, sizeof(u64)) +
			     snapshot->id_hdr_size;
	return snapshot->write(snapshot->arg, event, event->header.size);
}

static int write_map(struct map *map, void *data)
{
	struct snapshot *snapshot = data;
	struct perf_record_mmap2 *mmap2 = &snapshot->event.mmap2;
	struct dso *dso = map__dso(map);
	const struct dso_id *id = dso__id(dso);
	const char *name = dso__is_vdso(dso) ? VDSO__MAP_NAME : dso__name(dso);

	*mmap2 = (struct perf_record_mmap2){
		.header = { .type = PERF_RECORD_MMAP2, .misc = PERF_RECORD_MISC_USER },
		.pid = snapshot->pid,
		.tid = snapshot->pid,
		.start = map__start(map),
		.len = map__size(map),
		.pgoff = map__pgoff(map),
		.prot = map__prot(map),
		.flags = map__flags(map),
	};
	if (!(mmap2->prot & PROT_EXEC))
		mmap2->header.misc |= PERF_RECORD_MISC_MMAP_DATA;
	else if (map__mapping_type(map) != MAPPING_TYPE__DSO)
		name = "//anon";

	if (id->mmap2_valid) {
		mmap2->maj = id->maj;
		mmap2->min = id->min;
		mmap2->ino = id->ino;
		mmap2->ino_generation = id->ino_generation;
	} else if (id->build_id.size) {
		mmap2->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		mmap2->build_id_size = min_t(size_t, id->build_id.size, sizeof(mmap2->build_id));
		memcpy(mmap2->build_id, id->build_id.data, mmap2->build_id_size);
	}
	return write_named(snapshot, mmap2->filename, name);
}

static int write_thread(struct thread *thread, void *data)
{
	struct snapshot *snapshot = data;
	struct perf_record_comm *comm = &snapshot->event.comm;
	int err = 0;

	if (thread__comm_set(thread)) {
		memset(&snapshot->event, 0, sizeof(snapshot->event));
		comm->header.type = PERF_RECORD_COMM;
		comm->pid = thread__pid(thread);
		comm->tid = thread__tid(thread);
		err = write_named(snapshot, (char *)comm + offsetof(struct perf_record_comm, comm),
				  thread__comm_str(thread));
	}

	snapshot->pid = thread__pid(thread);
	if (!err && snapshot->pid == thread__tid(thread))
		err = maps__for_each_map(thread__maps(thread), write_map, snapshot);
	return err;
}

int unwind_worker__snapshot(struct unwind_worker *worker, u16 id_hdr_size,
			    int (*write)(void *arg, void *buf, size_t size), void *arg)
{
	struct snapshot snapshot = { .write = write, .arg = arg, .id_hdr_size = id_hdr_size };

	return machine__for_each_thread(worker->machine, write_thread, &snapshot);
}
