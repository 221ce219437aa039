// SPDX-License-Identifier: GPL-2.0
/* Keeps what the BPF augmenter has copied for a system call, until the call's event comes. */
#include "trace/trace.h"

#include "util/cpumap.h"

/* A record is followed at once by its event, so each CPU needs room for one. */
const struct augment_record *trace__keep_copies(struct trace *trace,
						const struct perf_sample *sample)
{
	struct augment_record *record;

	if (!trace->copies)
		trace->copies = calloc(cpu__max_cpu().cpu, sizeof(*trace->copies));
	if (!trace->copies || sample->cpu >= (u32)cpu__max_cpu().cpu ||
	    sample->raw_size < sizeof(*record))
		return NULL;

	/* This also aligns it. */
	record = realloc(trace->copies[sample->cpu], sample->raw_size);
	if (!record)
		return NULL;
	memcpy(record, sample->raw_data, sample->raw_size);
	record->tid = sample->tid;
	trace->copies[sample->cpu] = record;
	return record;
}

/* Returns the record for @sample, or NULL. @regs are those of a sys_enter, else NULL. */
const struct augment_record *trace__take_copies(struct trace *trace,
						const struct perf_sample *sample,
						int id, const void *regs)
{
	struct augment_record *record;

	if (!trace->copies || sample->cpu >= (u32)cpu__max_cpu().cpu ||
	    sample__long_size(sample) != sizeof(*record->regs))
		return NULL;

	/* It may be that of an event that was filtered out or lost. */
	record = trace->copies[sample->cpu];
	if (!record || record->tid != (s32)sample->tid || record->nr != id ||
	    (record->flags & AUGMENT_EXIT ? !!regs :
	     !regs || memcmp(record->regs, regs, sizeof(record->regs))))
		return NULL;

	record->tid = -1;
	return record;
}

/* Gives @arg what was copied for the register @reg, or nothing. @record may be NULL. */
void syscall_arg__set_copy(struct syscall_arg *arg, const struct augment_record *record, int reg)
{
	const struct augment_item *item;

	arg->augmented.args = NULL;
	arg->augmented.size = 0;

	for (u32 pos = 0; record && pos < record->size;) {
		item = (const void *)(record + 1) + pos;
		if ((int)item->reg == reg) {
			arg->augmented.args = (struct augmented_arg *)item;
			arg->augmented.size = sizeof(*item) + item->size;
			return;
		}
		pos += ALIGN(sizeof(*item) + item->size, 8);
	}
}

void trace__free_copies(struct trace *trace)
{
	for (int cpu = 0; trace->copies && cpu < cpu__max_cpu().cpu; cpu++)
		free(trace->copies[cpu]);
	zfree(&trace->copies);
}
