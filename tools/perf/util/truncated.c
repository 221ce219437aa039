// SPDX-License-Identifier: GPL-2.0
/* Makes the most of a perf.data file that was not finished, or was cut short later. */
#include "truncated.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <linux/bitmap.h>
#include <linux/kernel.h>

#include "build-id.h"
#include "data.h"
#include "debug.h"
#include "event.h"
#include "evlist.h"
#include "header.h"
#include "memswap.h"
#include "session.h"
#include "strlist.h"
#include "symbol.h"
#include "trace-event.h"

static bool is_whole(const struct perf_file_section *section, u64 file_size)
{
	return section->offset <= file_size && section->size <= file_size - section->offset;
}

/* Returns -ENODATA, after saying so, if too little of the file is left to read any event. */
int perf_file_header__check_size(const struct perf_file_header *header, const char *path,
				 u64 file_size)
{
	if (file_size >= sizeof(*header) && file_size >= header->data.offset &&
	    is_whole(&header->attrs, file_size))
		return 0;

	pr_err("%s is truncated: it ends before its events are described.\n", path);
	return -ENODATA;
}

/* perf diff, for one, opens its files twice. */
static bool already_warned(const char *path)
{
	static struct strlist *warned;

	warned = warned ?: strlist__new(NULL, NULL);
	return warned && strlist__add(warned, path) == -EEXIST;
}

/* Returns the first feature that is not all in the file, or HEADER_FEAT_BITS. */
static int first_lost_feature(const struct perf_header *ph, int fd, u64 file_size)
{
	u64 table_size = bitmap_weight(ph->adds_features, HEADER_FEAT_BITS) *
			 sizeof(struct perf_file_section);
	struct perf_file_section section = { ph->feat_offset, table_size };
	u64 entry = ph->feat_offset;
	int feat;

	if (!is_whole(&section, file_size))
		return HEADER_FIRST_FEATURE;

	for_each_set_bit(feat, ph->adds_features, HEADER_LAST_FEATURE) {
		if (pread(fd, &section, sizeof(section), entry) != sizeof(section))
			return feat;
		if (ph->needs_swap)
			mem_bswap_64(&section, sizeof(section));
		if (!is_whole(&section, file_size))
			return feat;
		entry += sizeof(section);
	}
	return HEADER_FEAT_BITS;
}

#ifdef HAVE_LIBTRACEEVENT
static bool read_formats(struct perf_session *session, int fd, u64 offset)
{
	return lseek(fd, offset, SEEK_SET) >= 0 &&
	       trace_report(fd, &session->tevent, /*repipe=*/false) >= 0;
}

/* The kernel's map is the first record that is not one of perf's own. */
static int match_running_kernel(struct perf_session *session __maybe_unused,
				union perf_event *event, u64 offset __maybe_unused, void *same)
{
	const struct perf_record_mmap2 *map = &event->mmap2;
	struct build_id bid = { .size = 0, };
	u64 text;

	if (event->header.type >= PERF_RECORD_USER_TYPE_START)
		return 0;

	/* The address tells boots apart, between which the ids of modules' tracepoints change. */
	*(bool *)same = event->header.type == PERF_RECORD_MMAP2 &&
			(event->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) &&
			!sysfs__read_build_id("/sys/kernel/notes", &bid) &&
			bid.size == map->build_id_size &&
			!memcmp(bid.data, map->build_id, bid.size) &&
			!kallsyms__get_function_start("/proc/kallsyms", "_text", &text) &&
			text == map->pgoff;
	return 1;
}

static bool read_running_formats(struct perf_session *session)
{
	bool ok = false;
	int fd;

	perf_session__peek_events(session, session->header.data_offset, session->header.data_size,
				  match_running_kernel, &ok);
	fd = ok ? memfd_create("formats", MFD_CLOEXEC) : -1;
	if (fd < 0)
		return false;

	ok = !read_tracing_data(fd, &evlist__core(session->evlist)->entries) &&
	     read_formats(session, fd, 0);
	close(fd);
	return ok;
}

/* Replaces a lost HEADER_TRACING_DATA. Returns what the warning has to add. */
static const char *find_formats(struct perf_session *session, const struct perf_file_header *header)
{
	u64 gap = header->attrs.offset + header->attrs.size;

	if (perf_header__has_feat(&session->header, HEADER_TRACING_DATA) ||
	    !have_tracepoints(&evlist__core(session->evlist)->entries))
		return "";

	if (gap < header->data.offset && read_formats(session, perf_data__fd(session->data), gap)) {
		session->header.early_formats.offset = gap;
		session->header.early_formats.size = header->data.offset - gap;
		return "";
	}
	if (read_running_formats(session))
		return " Tracepoint formats are taken from the running kernel.";
	return " So are the tracepoint formats.";
}
#else
static const char *find_formats(struct perf_session *session __maybe_unused,
				const struct perf_file_header *header __maybe_unused)
{
	return "";
}
#endif

/*
 * If the file lacks some of what @header promises, reduces the session's header
 * to what is there, sets session->truncated and warns.
 */
void perf_session__fit_to_file(struct perf_session *session,
			       const struct perf_file_header *header, u64 file_size)
{
	struct perf_header *ph = &session->header;
	struct perf_data *data = session->data;
	int feat = HEADER_FIRST_FEATURE;
	const char *formats;
	char what[256];

	/* perf record writes the size last of all. */
	if (!header->data.size) {
		ph->data_size = file_size - ph->data_offset;
		scnprintf(what, sizeof(what),
			  "it was not finished, as when 'perf record' is killed, fills the disk or still runs. The last events and all header features");
	} else if (!is_whole(&header->data, file_size)) {
		ph->data_size = file_size - ph->data_offset;
		scnprintf(what, sizeof(what),
			  "%" PRIu64 " of %" PRIu64 " bytes of events and all header features",
			  header->data.size - ph->data_size, header->data.size);
	} else {
		feat = first_lost_feature(ph, perf_data__fd(data), file_size);
		if (feat == HEADER_FEAT_BITS)
			return;
		scnprintf(what, sizeof(what), "the header features from %s on",
			  header_feat__name(feat));
	}

	/* There is only one version, and without it the other files would not be read. */
	if (perf_data__is_dir(data) && perf_header__has_feat(ph, HEADER_DIR_FORMAT))
		data->dir.version = PERF_DIR_VERSION;

	/* No section is read from here on. Two features are mere flags, and need none. */
	for (ph->last_feat = feat; feat < HEADER_FEAT_BITS; feat++) {
		if (feat != HEADER_BRANCH_STACK && feat != HEADER_STAT)
			perf_header__clear_feat(ph, feat);
	}

	session->truncated = true;
	formats = find_formats(session, header);
	if (!already_warned(data->file.path)) {
		pr_warning("WARNING: %s is truncated: %s are missing.%s\n",
			   data->file.path, what, formats);
	}
}
