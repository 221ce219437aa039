// SPDX-License-Identifier: GPL-2.0
#include "samples.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/zalloc.h>

#include "binary.h"
#include "debug.h"
#include "dso.h"
#include "dsos.h"
#include "machine.h"
#include "map.h"
#include "maps.h"
#include "symbol.h"
#include "util.h"

/* From the weakest evidence to the strongest. "Rebuilt" has another build ID. */
enum match {
	MATCH_NONE,
	MATCH_NAME_REBUILT,
	MATCH_NAME,
	MATCH_PATH_REBUILT,
	MATCH_PATH,
	MATCH_BUILD_ID,
};

struct candidate {
	struct list_head node;
	const struct autofdo_binary *binary;
	struct dso *dso;
	struct autofdo_tally tally;
	/* Set if a mapping could not be placed, to say why. */
	const char *obstacle;
};

static bool is_rebuilt(enum match match)
{
	return match == MATCH_NAME_REBUILT || match == MATCH_PATH_REBUILT;
}

static bool is_vmlinux(const struct dso *dso)
{
	return dso__kernel(dso) == DSO_SPACE__KERNEL && !dso__is_kmod(dso);
}

static bool same_name(const char *recorded, const char *name)
{
	size_t len = strlen(name);

	return !strncmp(recorded, name, len) &&
	       (!recorded[len] || !strcmp(recorded + len, " (deleted)"));
}

static enum match match_dso(const struct autofdo_binary *binary, const struct dso *dso)
{
	const char *path = dso__long_name(dso);
	bool has_id = dso__has_build_id(dso);

	if (has_id && dso__build_id_equal(dso, &binary->build_id))
		return MATCH_BUILD_ID;

	if (same_name(path, binary->path) || same_name(path, binary->name) ||
	    (binary->is_kernel && is_vmlinux(dso)))
		return has_id ? MATCH_PATH_REBUILT : MATCH_PATH;

	if (same_name(perf_basename(path), perf_basename(binary->path)) ||
	    same_name(perf_basename(path), perf_basename(binary->name)))
		return has_id ? MATCH_NAME_REBUILT : MATCH_NAME;

	return MATCH_NONE;
}

/* The binary that matches @dso best, leaving out @except. Sets *@best to how well. */
static const struct autofdo_binary *find_binary(const struct autofdo_matcher *matcher,
						const struct dso *dso,
						const struct autofdo_binary *except,
						enum match *best)
{
	const struct autofdo_binary *found = NULL;

	*best = MATCH_NONE;
	for (size_t i = 0; i < matcher->nr_binaries; i++) {
		const struct autofdo_binary *binary = &matcher->binaries[i];
		enum match match = binary == except ? MATCH_NONE : match_dso(binary, dso);

		if (match > *best) {
			*best = match;
			found = binary;
		}
	}
	return found;
}

static struct candidate *findnew_candidate(struct autofdo_matcher *matcher,
					   const struct autofdo_binary *binary, struct dso *dso)
{
	struct candidate *candidate;

	list_for_each_entry(candidate, &matcher->candidates, node) {
		if (candidate->binary == binary && RC_CHK_EQUAL(candidate->dso, dso))
			return candidate;
	}

	candidate = zalloc(sizeof(*candidate));
	if (candidate) {
		candidate->binary = binary;
		candidate->dso = dso__get(dso);
		list_add_tail(&candidate->node, &matcher->candidates);
	}
	return candidate;
}

/* KASLR moves the kernel. Its MMAP record gives the address at which one of its symbols ran. */
static bool place_kernel(struct autofdo_matcher *matcher, struct candidate *candidate,
			 const GElf_Phdr *segment, u64 *start)
{
	struct map *kernel = machine__kernel_map(matcher->machine);
	struct kmap *kmap = kernel ? map__kmap(kernel) : NULL;
	const struct ref_reloc_sym *ref = kmap ? kmap->ref_reloc_sym : NULL;
	u64 linked = 0;

	if (ref && !strcmp(ref->name, "_text"))
		linked = candidate->binary->text;
	else if (ref && !strcmp(ref->name, "_stext"))
		linked = candidate->binary->stext;

	if (linked)
		*start = segment->p_vaddr + (ref->addr - linked);
	else
		candidate->obstacle = ref ?
				      "it lacks the symbol that was recorded, _text or _stext" :
				      "kernel.kptr_restrict hid its address. Record as root";
	return linked;
}

/* Where @segment starts in memory, if @map is a part of it. */
static bool place_segment(struct autofdo_matcher *matcher, struct candidate *candidate,
			  const GElf_Phdr *segment, struct map *map, u64 *start)
{
	if (is_vmlinux(map__dso(map)))
		return place_kernel(matcher, candidate, segment, start);

	*start = map__start(map) - map__pgoff(map) + segment->p_offset;
	if (segment->p_filesz >= segment->p_memsz || (segment->p_flags & PF_W))
		return true;

	/*
	 * A separate debug file keeps the addresses of segments but not their place
	 * in the file. The mapping of one is just the pages that hold it.
	 */
	for (u64 page = SZ_4K; page <= SZ_64K; page *= 2) {
		*start = map__start(map) + segment->p_vaddr % page;
		if (round_up(segment->p_vaddr % page + segment->p_memsz, page) == map__size(map))
			return true;
	}
	candidate->obstacle = "it is only a debug file. Give --binary the file that ran";
	return false;
}

int autofdo_matcher__window(struct autofdo_matcher *matcher, struct map *map, u64 addr,
			    struct autofdo_window *window)
{
	enum match match;
	const struct autofdo_binary *binary = find_binary(matcher, map__dso(map), NULL, &match);
	struct candidate *candidate;

	*window = (struct autofdo_window){ .start = map__start(map), .size = map__size(map) };
	if (match == MATCH_NONE || is_rebuilt(match))
		return 0;

	candidate = findnew_candidate(matcher, binary, map__dso(map));
	if (!candidate)
		return -ENOMEM;

	for (size_t i = 0; i < binary->nr_segments; i++) {
		const GElf_Phdr *segment = &binary->segments[i];
		u64 start, before, after;

		if (!place_segment(matcher, candidate, segment, map, &start) ||
		    addr - start >= segment->p_memsz)
			continue;

		before = min(addr - start, addr - map__start(map));
		after = min_t(u64, segment->p_memsz - (addr - start), map__end(map) - addr);
		*window = (struct autofdo_window){
			.start = addr - before,
			.size = before + after,
			.tally = &candidate->tally,
			.offset = segment->p_vaddr - binary->code_start + (addr - before - start),
		};
		return 0;
	}

	/* In the binary's mapping, but not in its code. */
	*window = (struct autofdo_window){ .start = addr, .size = 1 };
	return 0;
}

struct search {
	const struct autofdo_matcher *matcher;
	const struct autofdo_binary *binary;
	enum match best;
	struct dso *dso;
	/* Another binary that matches @dso just as well, or NULL. */
	const struct autofdo_binary *rival;
};

static int consider_dso(struct dso *dso, void *arg)
{
	struct search *search = arg;
	enum match match = match_dso(search->binary, dso), other;
	const struct autofdo_binary *rival;

	if (match <= search->best)
		return 0;

	rival = find_binary(search->matcher, dso, search->binary, &other);
	if (other <= match) {
		search->best = match;
		search->dso = dso;
		search->rival = other == match ? rival : NULL;
	}
	return 0;
}

int autofdo_matcher__choose(struct autofdo_matcher *matcher, const struct autofdo_binary *binary,
			    const char *input, struct autofdo_tally *total)
{
	struct search search = { .matcher = matcher, .binary = binary };
	const char *chosen = NULL, *obstacle = NULL;
	struct candidate *candidate;
	enum match best;

	dsos__for_each_dso(&matcher->machine->dsos, consider_dso, &search);
	best = search.best;
	if (best == MATCH_NONE)
		return 0;
	if (is_rebuilt(best)) {
		char recorded[SBUILD_ID_SIZE], given[SBUILD_ID_SIZE] = "none";

		build_id__snprintf(dso__bid(search.dso), recorded, sizeof(recorded));
		if (build_id__is_defined(&binary->build_id))
			build_id__snprintf(&binary->build_id, given, sizeof(given));
		pr_err("'%s' is not the binary that ran: its build ID is %s, but '%s' has %s for %s. Was it rebuilt?\n",
		       binary->name, given, input, recorded, dso__long_name(search.dso));
		return -EINVAL;
	}
	if (search.rival) {
		pr_err("%s is ambiguous: '%s' has no build ID for it, and it may be '%s' or '%s'.\n",
		       dso__long_name(search.dso), input, binary->name, search.rival->name);
		return -EINVAL;
	}

	total->nr_mapped++;
	list_for_each_entry(candidate, &matcher->candidates, node) {
		const char *path = dso__long_name(candidate->dso);

		if (candidate->binary != binary)
			continue;

		obstacle = obstacle ?: candidate->obstacle;
		if (match_dso(binary, candidate->dso) != best ||
		    !candidate->tally.nr_samples)
			continue;

		if (best == MATCH_NAME && chosen && strcmp(chosen, path)) {
			pr_err("'%s' is ambiguous: '%s' has both %s and %s, and no build ID for either.\n",
			       binary->name, input, chosen, path);
			return -EINVAL;
		}
		chosen = path;
		pr_debug("%s: using the samples of %s\n", input, path);
		total->nr_samples += candidate->tally.nr_samples;
		total->nr_impossible += candidate->tally.nr_impossible;
		if (autofdo_pairs__merge(&total->ranges, &candidate->tally.ranges) ||
		    autofdo_pairs__merge(&total->branches, &candidate->tally.branches))
			return -ENOMEM;
	}

	if (!chosen && obstacle) {
		pr_err("Cannot tell where '%s' was loaded in '%s': %s.\n",
		       binary->name, input, obstacle);
		return -EINVAL;
	}
	return 0;
}

void autofdo_matcher__exit(struct autofdo_matcher *matcher)
{
	struct candidate *candidate, *next;

	list_for_each_entry_safe(candidate, next, &matcher->candidates, node) {
		autofdo_tally__exit(&candidate->tally);
		dso__put(candidate->dso);
		free(candidate);
	}
}
