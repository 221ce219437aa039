/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TRACE_KSYMTAB_H
#define __PERF_TRACE_KSYMTAB_H

#include <linux/types.h>
#include <stdbool.h>
#include "util/strbuf.h"

/**
 * struct ksym - One line of kallsyms
 * @start: its address
 * @size: how much code it covers; zero for data and for markers like _etext
 * @name: offset into the table's strings
 * @owner: offset of "[module]" or "[bpf]"; of "" in the kernel image
 * @is_text: whether its type says code
 */
struct ksym {
	u64	start;
	u32	size;
	u32	name;
	u32	owner;
	bool	is_text;
};

/*
 * Symbols by address. Aliases are all kept, in the order that they were added,
 * because the kernel prints the first. Zeroed memory is an empty table.
 */
struct ksymtab {
	struct ksym	*syms;
	size_t		nr, allocated;
	struct strbuf	strings;
};

#define ksymtab__for_each(tab, sym) \
	for (size_t __i = 0; __i < (tab)->nr && ((sym) = &(tab)->syms[__i]); __i++)

/* Returns 0 or -ENOMEM. Call ksymtab__finish() after the last one. */
int ksymtab__add(struct ksymtab *tab, const char *name, const char *owner, u64 start,
		 bool is_text);
void ksymtab__finish(struct ksymtab *tab);
void ksymtab__exit(struct ksymtab *tab);

/*
 * Fills two empty tables in one pass: the kernel image's symbols, and those of
 * modules and BPF programs. Either may be NULL. Addresses that the kernel hid
 * are left out. Returns 0 or a negative errno.
 */
int ksymtab__read_kallsyms(struct ksymtab *image, struct ksymtab *loadable, const char *path);

/* The function that covers @addr, or NULL. */
const struct ksym *ksymtab__find(const struct ksymtab *tab, u64 addr);
/* The address of any kind of symbol, or 0. Takes linear time. */
u64 ksymtab__address_of(const struct ksymtab *tab, const char *name);

static inline const char *ksymtab__name(const struct ksymtab *tab, const struct ksym *sym)
{
	return tab->strings.buf + sym->name;
}

static inline const char *ksymtab__owner(const struct ksymtab *tab, const struct ksym *sym)
{
	return tab->strings.buf + sym->owner;
}

#endif /* __PERF_TRACE_KSYMTAB_H */
