// SPDX-License-Identifier: GPL-2.0
/*
 * BPF program info, line info, BTF and symbols, from a recording to a listing.
 *
 *   flags, the records of a pipe
 */
#include "fuzz.h"

#include <string.h>
#include <linux/bits.h>
#include <linux/err.h>
#include <linux/kernel.h>

#include "util/addr_location.h"
#include "util/annotate.h"
#include "util/disasm.h"
#include "util/dso.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/header.h"
#include "util/hist.h"
#include "util/map.h"
#include "util/map_symbol.h"
#include "util/session.h"
#include "util/srcline.h"
#include "util/symbol.h"
#include "util/thread.h"
#include "util/tool.h"

#define FLAG_LLVM	BIT(0)
#define FLAG_RAW	BIT(1)
#define MAX_SAMPLED	8
/* At most, of the kernel in our kallsyms. */
#define LOADED_SIZE	0x3000

static struct addr_map_symbol sampled[MAX_SAMPLED];
static size_t nr_sampled;
static struct evsel *sampled_evsel;
static bool has_symbols;

void fuzz__init(void)
{
	static const char kallsyms[] =
		"ffff800012345000 T _text\nffff800012345678 T helper\nffff800012346000 T _etext\n";

	input__write_file((struct input){ (const u8 *)kallsyms, strlen(kallsyms) }, "kallsyms");
	symbol_conf.kallsyms_name = "kallsyms";
	symbol_conf.try_vmlinux_path = false;
	annotation_options__init();
	annotate_opts.hide_src_code = false;
	fuzz__assert(!hists__init() && !symbol__annotation_init() && !symbol__init(NULL));
}

static bool is_wanted(const union perf_event *event)
{
	u32 type = event->header.type;
	u64 feature = event->feat.feat_id;

	if (type == PERF_RECORD_HEADER_FEATURE)
		return feature == HEADER_ARCH || feature == HEADER_BPF_PROG_INFO ||
		       feature == HEADER_BPF_BTF;
	/*
	 * Any other map would have perf open a file of this machine. Stock lays a
	 * late one over the symbols' maps, and then fails its own assert(). So it
	 * does with one that moves or grows when kallsyms is loaded.
	 */
	has_symbols |= type == PERF_RECORD_KSYMBOL;
	if (type == PERF_RECORD_MMAP)
		return !has_symbols && !strcmp(event->mmap.filename, "[kernel.kallsyms]_text") &&
		       event->mmap.pgoff == event->mmap.start && event->mmap.len >= LOADED_SIZE;
	/* Other symbols take stock's path, where one that covers the kernel's map crashes. */
	if (type == PERF_RECORD_KSYMBOL)
		return event->ksymbol.ksym_type == PERF_RECORD_KSYMBOL_TYPE_BPF &&
		       !is_ignored_kernel_symbol(event->ksymbol.name);
	return type == PERF_RECORD_HEADER_ATTR || type == PERF_RECORD_SAMPLE ||
	       type == PERF_RECORD_BPF_EVENT || type == PERF_RECORD_TEXT_POKE;
}

static int add_sample(const struct perf_tool *tool __maybe_unused,
		      union perf_event *event __maybe_unused, struct perf_sample *sample,
		      struct machine *machine)
{
	struct addr_location al;

	addr_location__init(&al);
	if (nr_sampled < MAX_SAMPLED && !machine__resolve(machine, &al, sample) && al.sym &&
	    dso__is_bpf(map__dso(al.map))) {
		struct addr_map_symbol *ams = &sampled[nr_sampled++];

		*ams = (struct addr_map_symbol){
			.ms = { thread__get(al.thread), map__get(al.map), al.sym },
			.al_addr = al.addr,
		};
		sampled_evsel = sample->evsel;
		addr_map_symbol__inc_samples(ams, sample);
	}
	addr_location__exit(&al);
	return 0;
}

static void annotate(struct addr_map_symbol *ams, struct machine *machine)
{
	struct annotation *notes = symbol__annotation(ams->ms.sym);
	struct dso *dso = map__dso(ams->ms.map);
	char *srcline = get_srcline(dso, ams->al_addr, ams->ms.sym, true, true, ams->al_addr);
	struct disasm_line *dl;
	char text[256];

	zfree_srcline(&srcline);
	dso__data_read_offset(dso, machine, ams->al_addr, (u8 *)text, sizeof(text));
	if (symbol__annotate2(&ams->ms, sampled_evsel, NULL))
		return;

	list_for_each_entry(dl, &notes->src->source, al.node) {
		if (dl->al.offset != -1)
			disasm_line__scnprintf(dl, text, sizeof(text), /*raw=*/false, 8);
	}
	/* A listing that is still there at the end must go with the machine. */
	if (ams != sampled)
		annotated_source__purge(notes->src);
}

void fuzz__run(struct input in)
{
	struct perf_data data = { .path = "recording", .mode = PERF_DATA_MODE_READ };
	u8 flags = input__number(&in, 1);
	struct perf_session *session;
	struct perf_tool tool;

	annotate_opts.disassemblers[0] = flags & FLAG_LLVM ? PERF_DISASM_LLVM :
							     PERF_DISASM_CAPSTONE;
	annotate_opts.show_asm_raw = flags & FLAG_RAW;

	perf_tool__init(&tool, /*ordered_events=*/false);
	tool.sample = add_sample;
	tool.attr = perf_event__process_attr;
	tool.feature = perf_event__process_feature;
	tool.mmap = perf_event__process_mmap;

	has_symbols = false;
	input__write_recording(in, data.path, is_wanted);
	session = perf_session__new(&data, &tool);
	fuzz__assert(!IS_ERR(session));
	perf_session__process_events(session);

	while (nr_sampled) {
		annotate(&sampled[--nr_sampled], &session->machines.host);
		map_symbol__exit(&sampled[nr_sampled].ms);
	}
	perf_session__delete(session);
}
