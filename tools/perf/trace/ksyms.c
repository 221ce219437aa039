// SPDX-License-Identifier: GPL-2.0
/* Names kernel functions, while modules and BPF programs come and go. */
#include "trace/ksyms.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <perf/event.h>
#ifdef HAVE_LIBBPF_SUPPORT
#include <bpf/bpf.h>
#endif
#include "util/debug.h"
#include "util/dso.h"
#include "util/hashmap.h"
#include "util/symbol.h"

void ksyms__warn(const char *fmt, ...)
{
	char reason[2 * PATH_MAX];
	va_list args;

	va_start(args, fmt);
	vsnprintf(reason, sizeof(reason), fmt, args);
	va_end(args);
	pr_warning("Kernel addresses are shown in hex: %s\n", reason);
}

/* Covers each module's name, size and address, but not its ever-changing use count. */
static size_t hash_modules(void)
{
	FILE *fp = fopen("/proc/modules", "r");
	size_t hash = 0, allocated = 0;
	char *line = NULL;

	if (!fp)
		return 0;

	while (getline(&line, &allocated, fp) > 0) {
		const char *address = strstr(line, " 0x");
		char *size = strchr(line, ' ');

		if (!address)
			continue;
		hash = hash * 31 + strtoull(address, NULL, 16);
		hash = hash * 31 + strtoull(size, NULL, 10);
		*size = '\0';
		hash = hash * 31 + str_hash(line);
	}
	free(line);
	fclose(fp);
	return hash;
}

/* Far cheaper than reading kallsyms to find out. */
static bool ksyms__code_changed(struct ksyms *ksyms)
{
	size_t hash = hash_modules();
	bool changed = hash != ksyms->modules_hash;

	ksyms->modules_hash = hash;
#ifdef HAVE_LIBBPF_SUPPORT
	while (!bpf_prog_get_next_id(ksyms->last_bpf_id, &ksyms->last_bpf_id))
		changed = true;
#endif
	return changed;
}

void ksyms__load_running(struct ksyms *ksyms)
{
	int err;

	if (ksyms->loaded)
		return;
	ksyms->loaded = true;

	ksyms__code_changed(ksyms);
	err = ksymtab__read_kallsyms(&ksyms->image, &ksyms->loadable, "/proc/kallsyms");
	if (err) {
		ksyms__warn("cannot read /proc/kallsyms: %s", strerror(-err));
	} else if (!ksyms->image.nr) {
		ksyms__warn("/proc/kallsyms hides them.\n"
			    "Names need CAP_SYSLOG, and /proc/sys/kernel/kptr_restrict below 2.");
	} else {
		ksyms->stext = ksymtab__address_of(&ksyms->image, "_stext");
		ksyms->follow = true;
	}
}

void ksyms__exit(struct ksyms *ksyms)
{
	ksymtab__exit(&ksyms->image);
	ksymtab__exit(&ksyms->loadable);
	ksymtab__exit(&ksyms->previous);
	dso__zput(ksyms->announced);
}

void ksyms__process_ksymbol(struct ksyms *ksyms, const struct perf_record_ksymbol *event)
{
	struct symbol *sym, *next;

	if (!ksyms->announced)
		ksyms->announced = dso__new("[ksymbols]");
	if (!ksyms->announced)
		return;

	/* A trampoline claims a page, but other code is packed right behind it. */
	sym = dso__find_symbol_nocache(ksyms->announced, event->addr);
	if (sym && sym->start == event->addr)
		dso__delete_symbol(ksyms->announced, sym);
	else if (sym)
		sym->end = event->addr;
	if (!event->addr || (event->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER))
		return;

	sym = symbol__new(event->addr, event->len, 0, 0, event->name);
	if (!sym)
		return;
	dso__insert_symbol(ksyms->announced, sym);
	next = dso__next_symbol(sym);
	if (next)
		sym->end = min(sym->end, next->start);
}

static bool ksyms__may_be_loadable(const struct ksyms *ksyms, u64 addr)
{
	const struct ksymtab *image = &ksyms->image;
	u64 first = image->syms[0].start, last = image->syms[image->nr - 1].start;

	if (addr >= first && addr <= last)
		return false;
	/* Where the kernel has the upper half, the lower one is user space. */
	return (s64)last >= 0 || (s64)addr < 0;
}

static void ksyms__follow(struct ksyms *ksyms)
{
	struct ksymtab fresh = {};

	ksyms->checked = true;
	if (!ksyms__code_changed(ksyms))
		return;

	if (ksymtab__read_kallsyms(NULL, &fresh, "/proc/kallsyms"))
		ksymtab__exit(&fresh);
	ksymtab__exit(&ksyms->previous);
	ksyms->previous = ksyms->loadable;
	ksyms->loadable = fresh;
}

static const char *find_in(const struct ksymtab *tab, u64 addr, u64 *start)
{
	const struct ksym *sym = ksymtab__find(tab, addr);

	if (!sym)
		return NULL;
	*start = sym->start;
	return ksymtab__name(tab, sym);
}

const char *ksyms__find(struct ksyms *ksyms, u64 addr, u64 *start)
{
	const char *name = find_in(&ksyms->image, addr, start);
	struct symbol *sym;

	if (name)
		return name;

	/* Only a program announces its true length. */
	sym = ksyms->announced ? dso__find_symbol_nocache(ksyms->announced, addr) : NULL;
	if (sym) {
		name = find_in(&ksyms->loadable, addr, start);
		if (name && *start > sym->start && !strstarts(sym->name, "bpf_prog_"))
			return name;
		*start = sym->start;
		return sym->name;
	}

	/* Also before a hit: new code is often put where old code was. */
	if (ksyms->follow && !ksyms->checked && ksyms__may_be_loadable(ksyms, addr))
		ksyms__follow(ksyms);

	return find_in(&ksyms->loadable, addr, start) ?: find_in(&ksyms->previous, addr, start);
}
