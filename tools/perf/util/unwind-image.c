// SPDX-License-Identifier: GPL-2.0
#include "unwind-image.h"

#include <byteswap.h>
#include <endian.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#ifdef HAVE_LIBDW_SUPPORT
#include <elfutils/libdw.h>
#endif

#include "build-id.h"
#include "debug.h"
#include "dso.h"
#include "map.h"
#include "maps.h"
#include "namespaces.h"
#include "path.h"
#include "symbol.h"
#include "thread.h"

/* A JIT can leave more files than a process may have mappings. */
#define MIN_SIZE_TO_MMAP	(32 * 1024)

/* The one layout of .eh_frame_hdr that linkers write and unwinders search. */
struct eh_frame_hdr {
	u8 version;
	u8 eh_frame_encoding;
	u8 count_encoding;
	u8 table_encoding;
	u32 eh_frame;
	u32 count;
};

#define EH_ENCODING_SIZE	0x07
#define EH_ENCODING_4_BYTES	0x03
#define EH_ENCODING_DATAREL_S4	0x3b
#define FDE_TABLE_ENTRY_SIZE	8

static void enter_namespace(struct dso *dso, bool in_build_id_cache, struct nscookie *cookie)
{
	mutex_lock(dso__lock(dso));
	nsinfo__mountns_enter(in_build_id_cache ? NULL : dso__nsinfo(dso), cookie);
	mutex_unlock(dso__lock(dso));
}

/* Opens @path, if it belongs to the build of @dso that was recorded. */
static int open_matching(struct dso *dso, const char *path, bool in_build_id_cache)
{
	struct build_id bid = { .size = 0 };
	struct nscookie cookie;
	int fd = -1;

	enter_namespace(dso, in_build_id_cache, &cookie);
	/* Opening a mapped device could hang. */
	if (is_regular_file(path) &&
	    (!dso__has_build_id(dso) ||
	     (filename__read_build_id(path, &bid) > 0 && dso__build_id_equal(dso, &bid))))
		fd = open(path, O_RDONLY | O_CLOEXEC);
	nsinfo__mountns_exit(&cookie);
	return fd;
}

/* Closes @fd. */
static Elf *load_elf(int fd)
{
	struct stat st;
	Elf *elf = NULL;

	if (fd < 0)
		return NULL;

	if (!fstat(fd, &st)) {
		elf = elf_begin(fd, st.st_size < MIN_SIZE_TO_MMAP ? ELF_C_READ :
				PERF_ELF_C_READ_MMAP, NULL);
	}
	if (elf && (elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDREAD))) {
		elf_end(elf);
		elf = NULL;
	}
	close(fd);
	return elf;
}

static bool find_section(Elf *elf, const char *name, GElf_Shdr *shdr)
{
	GElf_Ehdr ehdr;

	return gelf_getehdr(elf, &ehdr) && elf_section_by_name(elf, &ehdr, shdr, name, NULL) &&
	       shdr->sh_type != SHT_NOBITS;
}

static u32 read_u32(const struct unwind_image *image, u64 offset)
{
	bool big_endian = image->bytes[EI_DATA] == ELFDATA2MSB;
	u32 value;

	memcpy(&value, image->bytes + offset, sizeof(value));
	return big_endian ? be32toh(value) : le32toh(value);
}

static void read_eh_frame_hdr(struct unwind_image *image, u64 addr, u64 offset)
{
	struct eh_frame_hdr hdr;
	u32 count;

	if (offset > image->size || image->size - offset < sizeof(hdr))
		return;

	memcpy(&hdr, image->bytes + offset, sizeof(hdr));
	count = read_u32(image, offset + offsetof(struct eh_frame_hdr, count));
	if (hdr.version != 1 || hdr.table_encoding != EH_ENCODING_DATAREL_S4 ||
	    (hdr.eh_frame_encoding & EH_ENCODING_SIZE) != EH_ENCODING_4_BYTES ||
	    (hdr.count_encoding & EH_ENCODING_SIZE) != EH_ENCODING_4_BYTES ||
	    count > (image->size - offset - sizeof(hdr)) / FDE_TABLE_ENTRY_SIZE)
		return;

	image->eh_frame_hdr = addr;
	image->fde_table = addr + sizeof(hdr);
	image->fde_table_offset = offset + sizeof(hdr);
	image->nr_fdes = count;
}

static void read_headers(struct unwind_image *image, size_t nr_phdrs)
{
	GElf_Ehdr ehdr;
	GElf_Phdr phdr;
	GElf_Shdr shdr;

	image->bytes = (const u8 *)elf_rawfile(image->elf, &image->size);
	if (!image->bytes || !gelf_getehdr(image->elf, &ehdr))
		return;

	image->e_machine = ehdr.e_machine;
	image->entry = ehdr.e_entry;

	for (size_t i = 0; i < nr_phdrs && gelf_getphdr(image->elf, i, &phdr); i++) {
		if (phdr.p_type == PT_GNU_EH_FRAME)
			read_eh_frame_hdr(image, phdr.p_vaddr, phdr.p_offset);
		if (phdr.p_type != PT_LOAD || phdr.p_offset >= image->size)
			continue;

		image->segments[image->nr_segments++] = (struct unwind_segment) {
			.addr = phdr.p_vaddr,
			.offset = phdr.p_offset,
			.size = min_t(u64, phdr.p_filesz, image->size - phdr.p_offset),
		};
	}

	/* The files of 'perf inject --jit' have the section, but no segment for it. */
	if (!image->nr_fdes && find_section(image->elf, ".eh_frame_hdr", &shdr))
		read_eh_frame_hdr(image, shdr.sh_addr, shdr.sh_offset);
}

static struct unwind_image *unwind_image__new(struct dso *dso)
{
	static u64 last_id;
	struct unwind_image *image;
	bool in_build_id_cache = false;
	char path[PATH_MAX];
	size_t nr_phdrs = 0;
	Elf *elf;

	__symbol__join_symfs(path, sizeof(path), dso__long_name(dso));
	elf = load_elf(open_matching(dso, path, in_build_id_cache));
	if (!elf && dso__build_id_filename(dso, path, sizeof(path), /*is_debug=*/false)) {
		in_build_id_cache = true;
		elf = load_elf(open_matching(dso, path, in_build_id_cache));
	}

	if (!elf)
		pr_debug("unwind: %s is missing or has changed\n", dso__long_name(dso));
	else if (elf_getphdrnum(elf, &nr_phdrs))
		nr_phdrs = 0;

	image = zalloc(sizeof(*image) + nr_phdrs * sizeof(image->segments[0]));
	if (!image) {
		elf_end(elf);
		return NULL;
	}

	image->id = ++last_id;
	image->elf = elf;
	image->in_build_id_cache = in_build_id_cache;
	if (elf)
		image->path = strdup(path);
	if (image->path)
		read_headers(image, nr_phdrs);
	return image;
}

void unwind_image__delete(struct unwind_image *image)
{
	if (!image)
		return;

#ifdef HAVE_LIBDW_SUPPORT
	if (image->debug_dwarf) {
		Elf *debug_elf = dwarf_getelf(image->debug_dwarf);

		dwarf_end(image->debug_dwarf);
		elf_end(debug_elf);
	}
	if (image->eh_cfi)
		dwarf_cfi_end(image->eh_cfi);
#endif
	elf_end(image->elf);
	free(image->path);
	free(image->debug_frame_path);
	free(image);
}

/*
 * Only the program headers say how file offsets relate to addresses. GNU ld
 * happens to keep the two a fixed distance apart, but lld and mold do not.
 */
static void place_in_image(struct unwind_code *code, struct unwind_image *image,
			   struct map *map, u64 ip)
{
	u64 offset = map__dso_map_ip(map, ip);

	for (size_t i = 0; i < image->nr_segments; i++) {
		const struct unwind_segment *segment = &image->segments[i];
		u64 into = offset - segment->offset;

		if (into >= segment->size)
			continue;

		code->image = image;
		code->bias = ip - (segment->addr + into);
		code->start = ip - min(into, ip - map__start(map));
		code->end = ip + min(segment->size - into, map__end(map) - ip);
		return;
	}

	if (!image->nr_segments)
		code->stop = UNWIND_STOP__NO_BINARY;
}

bool unwind_code__find(struct unwind_code *code, const struct unwind_request *req, u64 ip)
{
	struct map *map = maps__find(thread__maps(req->thread), ip);

	*code = (struct unwind_code){ .stop = UNWIND_STOP__NO_INFO };
	if (!map)
		return false;

	code->dso = map__dso(map);
	code->executable = map__prot(map) & PROT_EXEC;

	/* Anonymous memory is mapped by identity. */
	if (code->dso && map__mapping_type(map) == MAPPING_TYPE__DSO) {
		struct dso_data *data = dso__data(code->dso);

		if (!data->unwind_image)
			data->unwind_image = unwind_image__new(code->dso);
		if (data->unwind_image)
			place_in_image(code, data->unwind_image, map, ip);
	}
	map__put(map);
	return code->image;
}

const u8 *unwind_image__bytes(const struct unwind_image *image, u64 addr, size_t *size)
{
	for (size_t i = 0; i < image->nr_segments; i++) {
		const struct unwind_segment *segment = &image->segments[i];
		u64 into = addr - segment->addr;

		if (into < segment->size) {
			*size = segment->size - into;
			return image->bytes + segment->offset + into;
		}
	}
	return NULL;
}

static u64 fde_start(const struct unwind_image *image, u32 index)
{
	s32 relative = read_u32(image, image->fde_table_offset + (u64)index * FDE_TABLE_ENTRY_SIZE);

	return image->eh_frame_hdr + relative;
}

bool unwind_image__fde_bounds(const struct unwind_image *image, u64 addr, u64 *start, u64 *end)
{
	u32 low = 0, high = image->nr_fdes;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (fde_start(image, middle) <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return false;

	*start = fde_start(image, low - 1);
	*end = low < image->nr_fdes ? fde_start(image, low) : ~0ULL;
	return true;
}

int unwind_code__open(const struct unwind_code *code)
{
	return open_matching(code->dso, code->image->path, code->image->in_build_id_cache);
}

/* Looks at the section headers alone: debug files are large, and compressed. */
static bool try_debug_frame(const struct unwind_code *code, const char *path,
			    bool in_build_id_cache)
{
	Elf *elf = load_elf(open_matching(code->dso, path, in_build_id_cache));
	GElf_Shdr shdr;
	bool found = elf && (find_section(elf, ".debug_frame", &shdr) ||
			     find_section(elf, ".zdebug_frame", &shdr));

	elf_end(elf);
	if (found) {
		code->image->debug_frame_path = strdup(path);
		code->image->debug_frame_in_build_id_cache = in_build_id_cache;
	}
	return found;
}

static void seek_debug_frame(const struct unwind_code *code)
{
	static const enum dso_binary_type debug_files[] = {
		DSO_BINARY_TYPE__DEBUGLINK,
		DSO_BINARY_TYPE__BUILD_ID_CACHE_DEBUGINFO,
		DSO_BINARY_TYPE__FEDORA_DEBUGINFO,
		DSO_BINARY_TYPE__UBUNTU_DEBUGINFO,
		DSO_BINARY_TYPE__BUILDID_DEBUGINFO,
		DSO_BINARY_TYPE__OPENEMBEDDED_DEBUGINFO,
		DSO_BINARY_TYPE__MIXEDUP_UBUNTU_DEBUGINFO,
		DSO_BINARY_TYPE__BUILD_ID_CACHE,
	};

	if (try_debug_frame(code, code->image->path, code->image->in_build_id_cache))
		return;

	for (size_t i = 0; i < ARRAY_SIZE(debug_files); i++) {
		bool cached = debug_files[i] == DSO_BINARY_TYPE__BUILD_ID_CACHE_DEBUGINFO ||
			      debug_files[i] == DSO_BINARY_TYPE__BUILD_ID_CACHE;
		struct nscookie cookie;
		char path[PATH_MAX];
		int err;

		enter_namespace(code->dso, cached, &cookie);
		err = dso__read_binary_type_filename(code->dso, debug_files[i], /*root_dir=*/"",
						     path, sizeof(path));
		nsinfo__mountns_exit(&cookie);
		if (!err && try_debug_frame(code, path, cached))
			return;
	}
}

int unwind_code__open_debug_frame(const struct unwind_code *code)
{
	struct unwind_image *image = code->image;

	if (!image->debug_frame_sought) {
		image->debug_frame_sought = true;
		seek_debug_frame(code);
	}
	if (!image->debug_frame_path)
		return -1;
	return open_matching(code->dso, image->debug_frame_path,
			     image->debug_frame_in_build_id_cache);
}

#ifdef HAVE_LIBDW_SUPPORT
/*
 * libdw misses an .eh_frame_hdr that follows .eh_frame, as gold's does, and then
 * reads every FDE. Without a section of that name it goes by PT_GNU_EH_FRAME,
 * so hide the name, in libelf's copy of the section header.
 */
static Dwarf_CFI *eh_cfi_by_late_index(const struct unwind_image *image)
{
	Dwarf_CFI *cfi = NULL;
	GElf_Shdr shdr, unnamed;
	GElf_Ehdr ehdr;
	Elf_Scn *scn;

	if (!image->nr_fdes || !gelf_getehdr(image->elf, &ehdr))
		return NULL;

	scn = elf_section_by_name(image->elf, &ehdr, &shdr, ".eh_frame", NULL);
	if (!scn || shdr.sh_addr > image->eh_frame_hdr)
		return NULL;

	unnamed = shdr;
	unnamed.sh_name = 0;
	if (gelf_update_shdr(scn, &unnamed)) {
		cfi = dwarf_getcfi_elf(image->elf);
		gelf_update_shdr(scn, &shdr);
	}
	return cfi;
}

static Dwarf_CFI *eh_cfi(const struct unwind_code *code)
{
	struct unwind_image *image = code->image;

	if (!image->eh_cfi_sought) {
		image->eh_cfi_sought = true;
		image->eh_cfi = eh_cfi_by_late_index(image) ?: dwarf_getcfi_elf(image->elf);
	}
	return image->eh_cfi;
}

static Dwarf_CFI *debug_cfi(const struct unwind_code *code)
{
	struct unwind_image *image = code->image;

	if (!image->debug_dwarf_sought) {
		Elf *elf = load_elf(unwind_code__open_debug_frame(code));

		image->debug_dwarf_sought = true;
		if (elf)
			image->debug_dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
		if (!image->debug_dwarf)
			elf_end(elf);
	}
	return image->debug_dwarf ? dwarf_getcfi(image->debug_dwarf) : NULL;
}

Dwarf_Frame *unwind_code__frame(const struct unwind_code *code, u64 ip)
{
	Dwarf_Frame *frame;

	if (!dwarf_cfi_addrframe(eh_cfi(code), ip - code->bias, &frame) ||
	    !dwarf_cfi_addrframe(debug_cfi(code), ip - code->bias, &frame))
		return frame;
	return NULL;
}
#endif
