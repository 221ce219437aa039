/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORD_UNWIND_H
#define __PERF_RECORD_UNWIND_H

/*
 * 'perf record --call-graph unwind'. The thread that empties the ring buffers
 * queues their records. A second thread sorts them and replaces each stack dump
 * with a callchain. The first one then writes the result. It never waits for the
 * second, and all functions here are for it alone.
 */

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

struct evlist;
struct evsel;
struct held_files;
struct mmap;
struct record_opts;
union perf_event;

struct record_unwinder;

/* Is the mode asked for, by the option or by an event's term? */
bool record_unwind__wanted(struct evlist *evlist);

/* Before evlist__config(). Prints why the options cannot work, and returns -EINVAL. */
int record_unwind__check(struct evlist *evlist, struct record_opts *opts);

/* After evlist__config(). Fits ring buffers and dumps to each other. */
void record_unwind__size_rings(struct evlist *evlist, struct record_opts *opts);

/*
 * For events that are open and mapped. From here on their attributes describe
 * the output, not the ring buffers. Returns NULL and sets errno on failure.
 */
struct record_unwinder *record_unwinder__new(struct evlist *evlist, const struct record_opts *opts);
/* Accepts NULL. Drops what has not been written. */
void record_unwinder__delete(struct record_unwinder *ru);

/* Before the first read. @held has to outlive @ru. */
void record_unwinder__use_held_files(struct record_unwinder *ru, struct held_files *held);

/* Tells of the tasks and mappings that were there before. Accepts NULL. */
void record_unwinder__add_synthesized(struct record_unwinder *ru, union perf_event *event);

/* Empties a ring buffer. Returns the number of its records, or -ENOMEM. */
int record_unwinder__read(struct record_unwinder *ru, struct mmap *map);

/*
 * To be called when every ring buffer has been read. Passes the records that are
 * ready to @write. Returns 0, or a negative number if that or the unwinding failed.
 */
int record_unwinder__end_round(struct record_unwinder *ru,
			       int (*write)(void *arg, void *buf, size_t size), void *arg);

/*
 * A mark stands for the records read so far. It takes more rounds until they are
 * written, and so a timeout for poll(). These accept NULL.
 */
u64 record_unwinder__mark(const struct record_unwinder *ru);
bool record_unwinder__has_written(const struct record_unwinder *ru, u64 mark);
int record_unwinder__poll_timeout(const struct record_unwinder *ru);

/*
 * For changing files, in this order. What is read after the hold is queued, but not
 * unwound. Once the mark is written, the caller may leave the ring buffers alone until it
 * resumes. The new file needs the snapshot of tasks and mappings. These accept NULL, and
 * return 0 or a negative number.
 */
void record_unwinder__hold(struct record_unwinder *ru);
int record_unwinder__read_in_background(struct record_unwinder *ru);
int record_unwinder__snapshot(struct record_unwinder *ru,
			      int (*write)(void *arg, void *buf, size_t size), void *arg);
int record_unwinder__resume(struct record_unwinder *ru);

/* The samples of @evsel that the queue had no room for. Accepts NULL. */
u64 record_unwinder__dropped(const struct record_unwinder *ru, const struct evsel *evsel);

/*
 * Says how many chains are whole, once all is written. @lost is the kernel's
 * count of lost samples, or 0 if it has none. Accepts NULL.
 */
void record_unwinder__print_summary(const struct record_unwinder *ru, u64 lost);

#endif /* __PERF_RECORD_UNWIND_H */
