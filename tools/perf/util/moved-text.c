// SPDX-License-Identifier: GPL-2.0
#include "moved-text.h"

#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "comm.h"
#include "dso.h"
#include "machine.h"
#include "map.h"
#include "maps.h"
#include "namespaces.h"
#include "path.h"
#include "symbol.h"
#include "thread.h"

static struct map *maps__find_file_text(struct maps *maps, u64 addr)
{
	struct map *map = maps__find(maps, addr);

	if (map && (map__mapping_type(map) != MAPPING_TYPE__DSO || !(map__prot(map) & PROT_EXEC)))
		map__zput(map);
	return map;
}

/* The offset of private anonymous memory is the address that it was first given. */
static bool map__was_remapped(struct map *map)
{
	return !(map__flags(map) & MAP_SHARED) && map__pgoff(map) &&
	       map__pgoff(map) != map__start(map);
}

/* Does @map cover code of @text, and is that a program rather than a library? */
static bool map__covers_program(struct map *map, struct map *text, struct machine *machine)
{
	u64 start = map__map_ip(text, max(map__start(map), map__start(text)));
	u64 end = map__map_ip(text, min(map__end(map), map__end(text)));
	bool is_program, is_code = false;
	GElf_Ehdr ehdr;
	GElf_Phdr phdr;
	Elf *elf;
	int fd;

	if (!dso__data_get_fd(map__dso(text), machine, &fd))
		return false;

	elf = elf_begin(fd, PERF_ELF_C_READ_MMAP, NULL);
	is_program = gelf_getehdr(elf, &ehdr) && ehdr.e_type == ET_EXEC;
	for (int i = 0; gelf_getphdr(elf, i, &phdr); i++) {
		is_program |= phdr.p_type == PT_INTERP;
		is_code |= phdr.p_type == PT_LOAD && (phdr.p_flags & PF_X) &&
			   start < phdr.p_offset + phdr.p_filesz && end > phdr.p_offset;
	}
	elf_end(elf);
	dso__data_put_fd(map__dso(text));
	return is_program && is_code;
}

static bool map__has_jit_symbols(struct map *map)
{
	/* A dso is loaded once, and the JIT may have more to write. */
	struct dso *dso = dso__new(dso__long_name(map__dso(map)));
	bool found = false;
	struct symbol *sym;
	struct rb_node *nd;

	if (!dso)
		return false;

	dso__set_nsinfo(dso, nsinfo__get(dso__nsinfo(map__dso(map))));
	dso__load(dso, map);
	dso__for_each_symbol(dso, sym, nd)
		found |= sym->start < map__end(map) && sym->end > map__start(map);
	dso__put(dso);
	return found;
}

struct map *thread__find_moved_text(struct thread *thread, struct map *map)
{
	struct maps *maps = thread__maps(thread);
	struct machine *machine = maps__machine(maps);
	struct map *text;
	bool moved;

	if (map__mapping_type(map) != MAPPING_TYPE__IDENTITY)
		return NULL;

	text = maps__find_file_text(maps, map__start(map)) ?:
	       maps__find_file_text(maps, map__end(map) - 1);
	if (!text)
		return NULL;

	if (map__prot(map) & PROT_EXEC) {
		/* Nothing reports munmap(), so a library may be long gone. */
		moved = (map__was_remapped(map) || map__covers_program(map, text, machine)) &&
			!map__has_jit_symbols(map);
	} else {
		/* The copy is yet to be made, unless @text is left from before an exec(). */
		struct comm *comm = machine__thread_exec_comm(machine, thread);

		moved = comm && strstarts(dso__short_name(map__dso(text)), comm__str(comm)) &&
			map__covers_program(map, text, machine);
	}

	if (!moved)
		map__zput(text);
	return text;
}

/* Sets @pgoff if an executable segment of @elf, which is loaded at @bias, holds @anon. */
static bool elf__find_text(Elf *elf, u64 bias, const struct proc_map *anon, u64 *pgoff)
{
	GElf_Phdr phdr;

	for (int i = 0; gelf_getphdr(elf, i, &phdr); i++) {
		u64 start = bias + phdr.p_vaddr;

		if (phdr.p_type == PT_LOAD && (phdr.p_flags & PF_X) &&
		    anon->start + page_size > start &&
		    anon->end < start + phdr.p_filesz + page_size) {
			*pgoff = anon->start - start + phdr.p_offset;
			return true;
		}
	}
	return false;
}

/* Sets @pgoff if @anon lies where the file that @file maps a part of has its text. */
static bool find_text(const struct moved_text_search *search, const struct proc_map *file,
		      const struct proc_map *anon, u64 *pgoff)
{
	char path[PATH_MAX];
	bool found = false;
	GElf_Phdr phdr;
	u64 bias;
	Elf *elf;
	int fd;

	if (!(anon->prot & PROT_EXEC) || !is_anon_memory(anon->name) ||
	    file->name[0] != '/' || is_anon_memory(file->name))
		return false;

	scnprintf(path, sizeof(path), "%s/proc/%d/root%s", search->root_dir, search->pid,
		  file->name);
	/* It has been deleted. Only root can follow this link. */
	if (!is_regular_file(path))
		scnprintf(path, sizeof(path), "%s/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
			  search->root_dir, search->pid, (u64)file->start, (u64)file->end);
	fd = is_regular_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	if (fd < 0)
		return false;

	elf = elf_begin(fd, PERF_ELF_C_READ_MMAP, NULL);
	for (int i = 0; !found && gelf_getphdr(elf, i, &phdr); i++) {
		/* Only if the text comes first can it lie before a map of the first page. */
		if (phdr.p_type == PT_LOAD && !phdr.p_offset && !(phdr.p_flags & PF_X) &&
		    !file->pgoff && anon->start < file->start)
			break;

		/* Segments can share a page of the file. */
		if (phdr.p_type != PT_LOAD || !(phdr.p_flags & PF_X) != !(file->prot & PROT_EXEC) ||
		    file->pgoff + page_size <= phdr.p_offset ||
		    file->pgoff >= phdr.p_offset + phdr.p_filesz)
			continue;

		bias = file->start - file->pgoff + phdr.p_offset - phdr.p_vaddr;
		found = elf__find_text(elf, bias, anon, pgoff);
	}
	elf_end(elf);
	close(fd);
	return found;
}

bool moved_text_search__next(struct moved_text_search *search, struct proc_map *line)
{
	struct proc_map *prev = &search->prev;
	bool found = false;
	u64 pgoff;

	/* What follows a file's data is not the file's. */
	if (prev->name && !(prev->prot & PROT_WRITE) && find_text(search, prev, line, &pgoff)) {
		strcpy(line->name, prev->name);
		line->pgoff = pgoff;
		line->ino = prev->ino;
		line->maj = prev->maj;
		line->min = prev->min;
		found = true;
	} else if (prev->name && find_text(search, line, prev, &pgoff)) {
		/* Text that stayed becomes part of the same mapping. */
		if (!(line->prot & PROT_EXEC))
			line->end = prev->end;
		line->start = prev->start;
		line->pgoff = pgoff;
		line->prot = prev->prot;
		found = true;
	}

	*prev = *line;
	prev->name = strcpy(search->prev_name, line->name);
	return found;
}
