/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TESTS_SYNTH_RECORDING_H
#define __PERF_TESTS_SYNTH_RECORDING_H

#include <sys/types.h>

struct perf_event_attr;
struct perf_sample;

/*
 * A perf.data file with one event, whose samples a test makes up for a live
 * process. Every record gets the next time stamp, starting from 1. Functions
 * that return int give 0, or a negative error.
 */
struct synth_recording;

/* Replaces @path. Sets what side-band records need in its copy of @attr. */
struct synth_recording *synth_recording__new(const char *path, const struct perf_event_attr *attr);

/* Writes the header and frees @rec. Fails if anything could not be written. */
int synth_recording__finish(struct synth_recording *rec);

/* @pid has just run exec(): writes COMM, and MMAP2 for all of its mappings. */
int synth_recording__exec(struct synth_recording *rec, pid_t pid);

int synth_recording__fork(struct synth_recording *rec, pid_t ppid, pid_t ptid,
			  pid_t pid, pid_t tid);

/* Writes MMAP2 for the mappings that @pid has gained since the last look. */
int synth_recording__update_maps(struct synth_recording *rec, pid_t pid);

/* Writes a user mode sample, with the flags in @sample->misc. Sets its time. */
int synth_recording__sample(struct synth_recording *rec, struct perf_sample *sample);

#endif /* __PERF_TESTS_SYNTH_RECORDING_H */
