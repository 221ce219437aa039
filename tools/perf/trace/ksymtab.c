// SPDX-License-Identifier: GPL-2.0
/* A flat table of kernel symbols that names an address as the kernel does. */
#include "trace/ksymtab.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <symbol/kallsyms.h>
#include <tools/libc_compat.h>
#include "util/symbol.h"

/* kallsyms has no sizes. As in symbols__fixup_end(), a last function gets a page or so. */
#define LAST_FUNCTION_SIZE	4096

static int ksymtab__add_string(struct ksymtab *tab, const char *str, size_t len, u32 *offset)
{
	*offset = tab->strings.len;
	if (tab->strings.len + len >= UINT_MAX ||
	    strbuf_add(&tab->strings, str, len) || strbuf_addch(&tab->strings, '\0'))
		return -ENOMEM;
	return 0;
}

static int __ksymtab__add(struct ksymtab *tab, const char *name, size_t name_len,
			  const char *owner, u64 start, bool is_text)
{
	struct ksym sym = { .start = start, .is_text = is_text };

	if (tab->nr == tab->allocated) {
		size_t allocated = tab->allocated * 2 ?: 1024;
		struct ksym *syms = reallocarray(tab->syms, allocated, sizeof(*syms));

		if (!syms)
			return -ENOMEM;
		tab->syms = syms;
		tab->allocated = allocated;
	}

	if (tab->nr && !strcmp(owner, ksymtab__owner(tab, &tab->syms[tab->nr - 1])))
		sym.owner = tab->syms[tab->nr - 1].owner;
	else if (ksymtab__add_string(tab, owner, strlen(owner), &sym.owner))
		return -ENOMEM;
	if (ksymtab__add_string(tab, name, name_len, &sym.name))
		return -ENOMEM;

	tab->syms[tab->nr++] = sym;
	return 0;
}

int ksymtab__add(struct ksymtab *tab, const char *name, const char *owner, u64 start,
		 bool is_text)
{
	return __ksymtab__add(tab, name, strlen(name), owner, start, is_text);
}

static int ksym__cmp(const void *va, const void *vb)
{
	const struct ksym *a = va, *b = vb;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return a->name < b->name ? -1 : a->name > b->name;
}

static void ksymtab__sort(struct ksymtab *tab)
{
	for (size_t i = 1; i < tab->nr; i++) {
		if (tab->syms[i].start < tab->syms[i - 1].start) {
			qsort(tab->syms, tab->nr, sizeof(*tab->syms), ksym__cmp);
			return;
		}
	}
}

/* The room that the symbols at syms[next - 1].start have. */
static u32 ksymtab__room_before(const struct ksymtab *tab, size_t next)
{
	const struct ksym *sym = &tab->syms[next - 1];
	u64 guess = 2 * LAST_FUNCTION_SIZE - sym->start % LAST_FUNCTION_SIZE;
	u64 gap;

	if (next == tab->nr)
		return guess;

	gap = tab->syms[next].start - sym->start;
	/* Another module, or this module's data, lies in a mapping of its own. */
	if (*ksymtab__owner(tab, sym) &&
	    (!tab->syms[next].is_text ||
	     strcmp(ksymtab__owner(tab, sym), ksymtab__owner(tab, &tab->syms[next]))))
		return min(gap, guess);
	return gap > UINT_MAX ? guess : gap;
}

void ksymtab__finish(struct ksymtab *tab)
{
	/* Types cannot be trusted here: linker markers in data can be 'T' too. */
	bool past_text = false;
	size_t first, next;

	ksymtab__sort(tab);
	for (first = 0; first < tab->nr; first = next) {
		u32 room;

		for (next = first; next < tab->nr; next++) {
			struct ksym *sym = &tab->syms[next];
			const char *name = ksymtab__name(tab, sym);

			if (sym->start != tab->syms[first].start)
				break;
			if (name[0] != '_' || *ksymtab__owner(tab, sym))
				continue;
			if (!strcmp(name, "_etext") || !strcmp(name, "_einittext")) {
				past_text = true;
				sym->is_text = false;
			} else if (!strcmp(name, "_stext") || !strcmp(name, "_sinittext")) {
				past_text = false;
			}
		}

		room = past_text ? 0 : ksymtab__room_before(tab, next);
		for (size_t i = first; i < next; i++)
			tab->syms[i].size = tab->syms[i].is_text ? room : 0;
	}
}

void ksymtab__exit(struct ksymtab *tab)
{
	free(tab->syms);
	strbuf_release(&tab->strings);
	memset(tab, 0, sizeof(*tab));
}

struct kallsyms_tables {
	struct ksymtab *image, *loadable;
};

static int add_kallsyms_line(void *arg, const char *name, char type, u64 start)
{
	struct kallsyms_tables *tables = arg;
	size_t name_len = strcspn(name, "\t \r");
	const char *owner = strchrnul(name + name_len, '[');
	struct ksymtab *tab = *owner ? tables->loadable : tables->image;

	if (!tab || !start || is_ignored_kernel_symbol(name) || is_livepatch_symbol(name))
		return 0;
	return __ksymtab__add(tab, name, name_len, owner, start, kallsyms__is_function(type));
}

int ksymtab__read_kallsyms(struct ksymtab *image, struct ksymtab *loadable, const char *path)
{
	struct kallsyms_tables tables = { image, loadable };
	int err = kallsyms__parse(path, &tables, add_kallsyms_line);

	if (err)
		return err == -1 ? -errno : err;

	if (image)
		ksymtab__finish(image);
	if (loadable)
		ksymtab__finish(loadable);
	return 0;
}

const struct ksym *ksymtab__find(const struct ksymtab *tab, u64 addr)
{
	const struct ksym *found = NULL;
	size_t low = 0, high = tab->nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (tab->syms[middle].start <= addr)
			low = middle + 1;
		else
			high = middle;
	}

	for (size_t i = low; i-- > 0 && tab->syms[i].start == tab->syms[low - 1].start;) {
		if (addr - tab->syms[i].start < tab->syms[i].size)
			found = &tab->syms[i];
	}
	return found;
}

u64 ksymtab__address_of(const struct ksymtab *tab, const char *name)
{
	const struct ksym *sym;

	ksymtab__for_each(tab, sym) {
		if (!strcmp(ksymtab__name(tab, sym), name))
			return sym->start;
	}
	return 0;
}
