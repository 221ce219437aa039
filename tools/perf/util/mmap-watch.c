// SPDX-License-Identifier: GPL-2.0
#include "mmap-watch.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <api/fd/array.h>
#include <internal/lib.h>
#include <internal/mmap.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/zalloc.h>
#include <perf/cpumap.h>
#include <perf/event.h>
#include <perf/mmap.h>
#include <perf/threadmap.h>

#include "../perf-sys.h"
#include "debug.h"
#include "record.h"

#define RING_SIZE SZ_64K

struct mmap_watch {
	int wake_pipe[2];
	/* The pipe, then the events. */
	struct fdarray fds;
	int nr_rings;
	struct perf_mmap rings[];
};

static void watch_thread(struct mmap_watch *watch, const struct record_opts *opts, pid_t tid,
			 struct perf_cpu cpu, struct perf_mmap *ring)
{
	struct perf_event_attr attr = {
		.type		= PERF_TYPE_SOFTWARE,
		.config		= PERF_COUNT_SW_DUMMY,
		.size		= sizeof(attr),
		.inherit	= tid != -1 && !opts->no_inherit,
		.exclude_kernel	= 1,
		.exclude_hv	= 1,
		.mmap		= 1,
		.mmap2		= 1,
		.build_id	= opts->build_id,
		.watermark	= 1,
	};
	struct perf_mmap_param param = {
		.prot = PROT_READ | PROT_WRITE,
		.mask = max_t(int, RING_SIZE, page_size) - 1,
	};
	int fd, err;

	attr.wakeup_watermark = 1;
	fd = sys_perf_event_open(&attr, tid, cpu.cpu, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		goto fail;

	err = ring->base ? ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) :
			   perf_mmap__mmap(ring, &param, fd, cpu);
	if (!err && fdarray__add(&watch->fds, fd, POLLIN, fdarray_flag__default) >= 0) {
		/* With a single reference, libperf unmaps a ring that it has emptied. */
		refcount_set(&ring->refcnt, 2);
		return;
	}
	close(fd);
fail:
	pr_debug("Cannot watch the mappings of thread %d on CPU %d: %m\n", tid, cpu.cpu);
}

struct mmap_watch *mmap_watch__new(struct perf_thread_map *threads,
				   const struct record_opts *opts, int max_fds)
{
	struct perf_cpu_map *cpus = perf_cpu_map__new_online_cpus();
	int nr_cpus = perf_cpu_map__nr(cpus);
	struct mmap_watch *watch = zalloc(sizeof(*watch) + nr_cpus * sizeof(watch->rings[0]));

	if (!watch || pipe2(watch->wake_pipe, O_CLOEXEC | O_NONBLOCK)) {
		zfree(&watch);
		goto out;
	}

	fdarray__init(&watch->fds, 64);
	if (fdarray__add(&watch->fds, watch->wake_pipe[0], POLLIN, fdarray_flag__default) < 0) {
		mmap_watch__delete(watch);
		watch = NULL;
		goto out;
	}

	watch->nr_rings = nr_cpus;
	for (int t = 0; t < perf_thread_map__nr(threads); t++) {
		for (int c = 0; c < nr_cpus && watch->fds.nr < max_fds; c++) {
			watch_thread(watch, opts, perf_thread_map__pid(threads, t),
				     perf_cpu_map__cpu(cpus, c), &watch->rings[c]);
		}
	}
out:
	perf_cpu_map__put(cpus);
	return watch;
}

void mmap_watch__delete(struct mmap_watch *watch)
{
	if (!watch)
		return;

	for (int i = 0; i < watch->nr_rings; i++)
		perf_mmap__munmap(&watch->rings[i]);
	for (int i = 1; i < watch->fds.nr; i++) {
		if (watch->fds.entries[i].fd >= 0)
			close(watch->fds.entries[i].fd);
	}
	fdarray__exit(&watch->fds);
	close(watch->wake_pipe[0]);
	close(watch->wake_pipe[1]);
	free(watch);
}

static void wait_for_events(struct mmap_watch *watch)
{
	char wakeups[256];

	if (fdarray__poll(&watch->fds, -1) <= 0)
		return;

	while (read(watch->wake_pipe[0], wakeups, sizeof(wakeups)) > 0)
		;

	/* The event of a thread that has exited would end every poll() at once. */
	for (int i = 1; i < watch->fds.nr; i++) {
		struct pollfd *entry = &watch->fds.entries[i];

		if (entry->revents & (POLLERR | POLLHUP)) {
			close(entry->fd);
			entry->fd = -1;
		}
	}
}

void mmap_watch__read(struct mmap_watch *watch, bool wait,
		      void (*cb)(const struct perf_record_mmap2 *event, void *data), void *data)
{
	if (wait)
		wait_for_events(watch);

	for (int i = 0; i < watch->nr_rings; i++) {
		struct perf_mmap *ring = &watch->rings[i];
		union perf_event *event;

		if (perf_mmap__read_init(ring))
			continue;
		while ((event = perf_mmap__read_event(ring))) {
			if (event->header.type == PERF_RECORD_MMAP2)
				cb(&event->mmap2, data);
			perf_mmap__consume(ring);
		}
		perf_mmap__read_done(ring);
	}
}

void mmap_watch__wake(struct mmap_watch *watch)
{
	/* A pipe that is full does the job too. */
	writen(watch->wake_pipe[1], "", 1);
}
