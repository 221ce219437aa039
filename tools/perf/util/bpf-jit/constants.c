// SPDX-License-Identifier: GPL-2.0
/* Finds a function's part of the table that bpil_add_constants() has recorded. */
#include "internal.h"
#include "util/bpf-event.h"
#include "util/bpf-utils.h"
#include "util/debug.h"
#include "util/dso.h"
#include "util/env.h"

/* Returns false if the table is damaged. */
static bool find_constants(const struct perf_bpil *linear, u32 func, struct bpf_constants *found)
{
	const struct bpf_constants_tail *tail;
	const struct bpf_constant *pos;
	u32 last_func = 0;

	if (linear->data_len < sizeof(*tail) || linear->data_len % sizeof(u64))
		return false;

	tail = (const void *)linear->data + linear->data_len - sizeof(*tail);
	if (tail->version != BPF_CONSTANTS_VERSION)
		return true;
	if (tail->size > linear->data_len - sizeof(*tail) || tail->size % sizeof(u64))
		return false;

	for (u32 left = tail->size; left; left -= pos->size) {
		pos = (const void *)tail - left;
		if (left < sizeof(*pos) || pos->size < sizeof(*pos) || pos->size > left ||
		    pos->size % sizeof(u64) || pos->func < last_func)
			return false;

		last_func = pos->func;
		if (pos->func == func) {
			found->first = found->first ?: pos;
			found->end = bpf_constant__next(pos);
		}
	}
	return true;
}

struct bpf_constants dso__bpf_constants(struct dso *dso)
{
	const struct dso_bpf_prog *prog = dso__bpf_prog(dso);
	struct bpf_prog_info_node *node = perf_env__find_bpf_prog_info(prog->env, prog->id);
	struct bpf_constants found = {};

	if (!node || !(node->info_linear->arrays & PERF_BPIL_HAS_CONSTANTS) ||
	    find_constants(node->info_linear, prog->sub_id, &found))
		return found;

	pr_warning_once("Damaged table of maps: no names in %s, and maybe in other BPF programs\n",
			dso__short_name(dso));
	return (struct bpf_constants) {};
}
