// SPDX-License-Identifier: GPL-2.0
/* Finds a BPF function by the name that its author gave it. */
#include <string.h>

#include <linux/bpf.h>

#include "annotate-bpf.h"
#include "util/map.h"
#include "util/symbol.h"

const char *annotate_bpf__plain_name(const char *symbol)
{
	const size_t prefix_len = strlen("bpf_prog_"), tag_len = 2 * BPF_TAG_SIZE;

	if (strncmp(symbol, "bpf_prog_", prefix_len) ||
	    strspn(symbol + prefix_len, "0123456789abcdef") != tag_len ||
	    symbol[prefix_len + tag_len] != '_')
		return symbol;
	return symbol + prefix_len + tag_len + 1;
}

bool symbol__answers_to(const struct symbol *sym, struct map *map, const char *name)
{
	const char *plain = annotate_bpf__plain_name(sym->name);
	const size_t cut_len = BPF_OBJ_NAME_LEN - 1;

	if (!strcmp(sym->name, name))
		return true;
	if (plain == sym->name)
		return false;
	if (!strcmp(plain, name))
		return true;

	/* Only BTF, which brings source lines too, has a long name whole. */
	return strlen(plain) == cut_len && !strncmp(plain, name, cut_len) &&
	       !dso__bpf_line(map__dso(map), 0);
}
