// SPDX-License-Identifier: GPL-2.0
/* What the targets share: libFuzzer's entry points, and taking an input apart. */
#include "fuzz.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include <perf/core.h>

#include "util/build-id.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/header.h"
#include "util/util.h"

int LLVMFuzzerInitialize(int *argc __maybe_unused, char ***argv __maybe_unused)
{
	perf_debug_setup();
	libperf_init(NULL);
	set_buildid_dir("no-cache");
	fuzz__init();
	return 0;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	fuzz__run((struct input){ data, size });
	return 0;
}

struct input input__take(struct input *in, size_t size)
{
	struct input part = { in->data, min(size, in->size) };

	in->data += part.size;
	in->size -= part.size;
	return part;
}

u64 input__number(struct input *in, size_t size)
{
	struct input bytes = input__take(in, size);
	u64 value = 0;

	while (bytes.size--)
		value = value << 8 | bytes.data[bytes.size];
	return value;
}

char *input__string(struct input *in)
{
	char *text = strndup((const char *)in->data, in->size);

	input__take(in, strlen(text) + 1);
	return text;
}

void *input__copy(struct input in)
{
	return memcpy(malloc(in.size), in.data, in.size);
}

/* Not with O_TRUNC, after which ext4 writes the file out. */
void input__write_file(struct input in, const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT, 0600);

	fuzz__assert(fd >= 0 && writen(fd, in.data, in.size) >= 0 && !ftruncate(fd, in.size));
	close(fd);
}

/* Stock perf takes such a map in, and then fails its own assert(). */
static bool is_wrapping_map(const union perf_event *event)
{
	u32 type = event->header.type;

	return (type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2) &&
	       event->mmap.start + event->mmap.len < event->mmap.start;
}

void input__write_recording(struct input in, const char *path,
			    bool (*wanted)(const union perf_event *event))
{
	static union perf_event event;
	struct perf_pipe_file_header header = { .size = sizeof(header) };
	u8 *file = malloc(sizeof(header) + in.size);
	size_t size = sizeof(header);
	bool has_event = false;

	memcpy(&header.magic, "PERFILE2", sizeof(header.magic));
	memcpy(file, &header, sizeof(header));

	while (in.size >= sizeof(event.header)) {
		struct input record;

		memset(&event, 0, sizeof(event));
		memcpy(&event, in.data, min(in.size, sizeof(event)));
		record = input__take(&in, max_t(size_t, event.header.size, sizeof(event.header)));
		/* Stock perf does not survive records without an event, or with IDs of none. */
		if (has_event && event.header.type == PERF_RECORD_HEADER_ATTR)
			continue;
		has_event |= event.header.type == PERF_RECORD_HEADER_ATTR &&
			     event.header.size >= sizeof(event.header) + PERF_ATTR_SIZE_VER0;
		if (has_event && !is_wrapping_map(&event) && wanted(&event)) {
			memcpy(file + size, record.data, record.size);
			size += record.size;
		}
	}
	input__write_file((struct input){ file, size }, path);
	free(file);
}

void fuzz__use(const char *text)
{
	size_t len = text ? strlen(text) : 0;

	/* The result is not to be optimized away. */
	asm("" : : "r" (len));
}
