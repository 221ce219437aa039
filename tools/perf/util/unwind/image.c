// SPDX-License-Identifier: GPL-2.0
#include "image.h"

#include <endian.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/zalloc.h>
#ifdef HAVE_LIBDW_SUPPORT
#include <elfutils/libdw.h>
#endif

#include "util/bisect.h"
#include "util/build-id.h"
#include "util/debug.h"
#include "util/debuginfod.h"
#include "util/dso.h"
#include "util/map.h"
#include "util/mapped-file.h"
#include "util/held-files.h"
#include "util/maps.h"
#include "util/namespaces.h"
#include "util/path.h"
#include "util/symbol.h"
#include "util/thread.h"

/* Code is read in pieces, which overlap by more than an instruction. */
#define CHUNK_SIZE		SZ_64K
#define CHUNK_OVERLAP		16

#define EH_ENCODING_SIZE	0x07
#define EH_ENCODING_4_BYTES	0x03
#define EH_ENCODING_PCREL_S4	0x1b
#define EH_ENCODING_DATAREL_S4	0x3b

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

/* Closes @fd. Returns whether what was read from it is of the image's first version. */
static bool close_unchanged(struct unwind_image *image, int fd)
{
	struct stat now;

	if (fd < 0 || fstat(fd, &now) || now.st_size != image->stat.st_size ||
	    memcmp(&now.st_mtim, &image->stat.st_mtim, sizeof(now.st_mtim)))
		image->lost = true;
	if (fd >= 0)
		close(fd);
	return !image->lost;
}

static int reopen(const struct unwind_image *image)
{
	if (image->lost)
		return -1;
	if (image->is_held)
		return held_files__open(image->held_files, image->dso, /*debug=*/false);
	return open_matching(image->dso, image->path, image->in_build_id_cache);
}

static Elf_Scn *find_section(Elf *elf, const char *name, GElf_Shdr *shdr)
{
	GElf_Ehdr ehdr;
	Elf_Scn *scn = gelf_getehdr(elf, &ehdr) ?
		       elf_section_by_name(elf, &ehdr, shdr, name, NULL) : NULL;

	return scn && shdr->sh_type != SHT_NOBITS ? scn : NULL;
}

/* Leaves out what lies beyond the end of the file. */
static struct unwind_extent extent(const struct unwind_image *image, u64 addr, u64 offset, u64 size)
{
	u64 file_size = image->stat.st_size;

	return (struct unwind_extent) {
		.addr = addr,
		.offset = offset,
		.size = offset < file_size ? min(size, file_size - offset) : 0,
	};
}

static struct unwind_extent section_extent(const struct unwind_image *image, Elf *elf,
					   const char *name)
{
	GElf_Shdr shdr;

	if (!find_section(elf, name, &shdr))
		return (struct unwind_extent){ .size = 0 };
	return extent(image, shdr.sh_addr, shdr.sh_offset, shdr.sh_size);
}

/* From @addr to the end of its segment. */
static struct unwind_extent rest_of_segment(const struct unwind_image *image, u64 addr)
{
	for (size_t i = 0; i < image->nr_segments; i++) {
		const struct unwind_extent *segment = &image->segments[i];
		u64 into = addr - segment->addr;

		if (into < segment->size)
			return extent(image, addr, segment->offset + into, segment->size - into);
	}
	return (struct unwind_extent){ .size = 0 };
}

static u32 to_host(const struct unwind_image *image, u32 value)
{
	return image->ehdr.e_ident[EI_DATA] == ELFDATA2MSB ? be32toh(value) : le32toh(value);
}

/* Sets @index to the search table, if the segments tell where that is. */
static bool read_segments(struct unwind_image *image, Elf *elf, struct unwind_extent *index)
{
	GElf_Phdr phdr;
	size_t nr;

	if (!gelf_getehdr(elf, &image->ehdr) || elf_getphdrnum(elf, &nr))
		return false;

	image->segments = calloc(nr, sizeof(image->segments[0]));
	for (size_t i = 0; image->segments && i < nr && gelf_getphdr(elf, i, &phdr); i++) {
		struct unwind_extent part;

		part = extent(image, phdr.p_vaddr, phdr.p_offset, phdr.p_filesz);
		if (phdr.p_type == PT_GNU_EH_FRAME)
			*index = part;
		if (phdr.p_type != PT_LOAD || !part.size)
			continue;

		if (!image->nr_segments)
			image->eh.start = part.addr;
		image->eh.end = part.addr + part.size;
		image->segments[image->nr_segments++] = part;
	}
	return image->nr_segments;
}

/* Empties @index unless it can be searched. Finds @frames without section headers. */
static void check_index(struct unwind_image *image, int fd, struct unwind_extent *index,
			struct unwind_extent *frames)
{
	u64 field = index->addr + offsetof(struct eh_frame_hdr, eh_frame);
	struct eh_frame_hdr hdr;
	u32 first, last;

	if (index->size < sizeof(hdr) || preadn(fd, &hdr, sizeof(hdr), index->offset) <= 0 ||
	    hdr.version != 1) {
		index->size = 0;
		return;
	}

	if (!frames->size && hdr.eh_frame_encoding == EH_ENCODING_PCREL_S4)
		*frames = rest_of_segment(image, field + (s32)to_host(image, hdr.eh_frame));

	if (hdr.table_encoding == EH_ENCODING_DATAREL_S4 &&
	    (hdr.eh_frame_encoding & EH_ENCODING_SIZE) == EH_ENCODING_4_BYTES &&
	    (hdr.count_encoding & EH_ENCODING_SIZE) == EH_ENCODING_4_BYTES &&
	    to_host(image, hdr.count) <= (index->size - sizeof(hdr)) / FDE_TABLE_ENTRY_SIZE)
		image->nr_fdes = to_host(image, hdr.count);

	/* lld puts the functions that lie below the table last, and a search would miss some. */
	if (image->nr_fdes && preadn(fd, &first, sizeof(first), index->offset + sizeof(hdr)) > 0 &&
	    preadn(fd, &last, sizeof(last), index->offset + sizeof(hdr) +
		   (image->nr_fdes - 1ULL) * FDE_TABLE_ENTRY_SIZE) > 0 &&
	    (s32)to_host(image, first) > (s32)to_host(image, last))
		image->nr_fdes = 0;
	if (!image->nr_fdes)
		index->size = 0;
}

static bool read_eh_frame(struct unwind_image *image, Elf *elf, int fd)
{
	struct unwind_extent parts[] = {
		/* The files of 'perf inject --jit' have the section, but no segment for it. */
		[UNWIND_SECTION__EH_FRAME_HDR] = section_extent(image, elf, ".eh_frame_hdr"),
		[UNWIND_SECTION__EH_FRAME] = section_extent(image, elf, ".eh_frame"),
	};
	struct unwind_section *sections = image->eh.sections;

	if (!read_segments(image, elf, &parts[UNWIND_SECTION__EH_FRAME_HDR]))
		return false;
	image->has_go = section_extent(image, elf, ".go.buildinfo").size;
	check_index(image, fd, &parts[UNWIND_SECTION__EH_FRAME_HDR],
		    &parts[UNWIND_SECTION__EH_FRAME]);

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		sections[i] = (struct unwind_section){ parts[i].addr, parts[i].size, NULL };
	if (!unwind_elf__write(&image->eh, &image->ehdr))
		return false;

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (preadn(fd, sections[i].bytes, parts[i].size, parts[i].offset) !=
		    (ssize_t)parts[i].size)
			return false;
	}
	return true;
}

static void load(struct unwind_image *image)
{
	struct dso *dso = image->dso;
	char path[PATH_MAX];
	Elf *elf = NULL;
	int fd;

	mutex_lock(dso__lock(dso));
	dso__save_mapped_file(dso);
	mutex_unlock(dso__lock(dso));

	__symbol__join_symfs(path, sizeof(path), dso__long_name(dso));
	fd = held_files__open(image->held_files, dso, /*debug=*/false);
	image->is_held = fd >= 0;
	if (fd < 0)
		fd = open_matching(dso, path, /*in_build_id_cache=*/false);
	if (fd < 0 && dso__build_id_filename(dso, path, sizeof(path), /*is_debug=*/false)) {
		image->in_build_id_cache = true;
		fd = open_matching(dso, path, /*in_build_id_cache=*/true);
		if (fd < 0 && dso__fetch(dso, DEBUGINFOD_FILE__EXECUTABLE, path, sizeof(path)))
			fd = open_matching(dso, path, /*in_build_id_cache=*/true);
	}

	image->path = strdup(path);
	if (image->path && fd >= 0 && !fstat(fd, &image->stat))
		elf = elf_begin(fd, ELF_C_READ, NULL);
	image->lost = !elf || !read_eh_frame(image, elf, fd);
	elf_end(elf);

	if (!close_unchanged(image, fd)) {
		pr_debug("unwind: %s is missing or has changed\n", dso__long_name(dso));
		image->nr_segments = 0;
	}
}

static struct unwind_image *findnew_image(struct unwind_caches *caches, struct dso *dso)
{
	/* The image's reference keeps another DSO from getting this address. */
	uintptr_t key = (uintptr_t)RC_CHK_ACCESS(dso);
	struct unwind_image *image;

	hash_for_each_possible(caches->images, image, node, key) {
		if (RC_CHK_EQUAL(image->dso, dso))
			return image;
	}

	image = zalloc(sizeof(*image));
	if (!image)
		return NULL;
	hash_add(caches->images, &image->node, key);
	image->dso = dso__get(dso);
	image->held_files = caches->held_files;
	load(image);
	return image;
}

static void unwind_image__delete(struct unwind_image *image)
{
#ifdef HAVE_LIBDW_SUPPORT
	if (image->eh_cfi)
		dwarf_cfi_end(image->eh_cfi);
	dwarf_end(image->debug_dwarf);
	elf_end(image->eh_elf);
	elf_end(image->debug_elf);
#endif
	for (off_t i = 0; image->chunks && i <= image->stat.st_size / CHUNK_SIZE; i++)
		free(image->chunks[i]);
	free(image->chunks);
	dso__put(image->dso);
	free(image->path);
	free(image->eh.bytes);
	free(image->debug.bytes);
	free(image->debug_path);
	free(image->segments);
	free(image);
}

void unwind_images__delete(struct unwind_caches *caches)
{
	struct unwind_image *image;
	struct hlist_node *next;
	size_t bucket;

	hash_for_each_safe(caches->images, bucket, next, image, node)
		unwind_image__delete(image);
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
		const struct unwind_extent *segment = &image->segments[i];
		u64 into = offset - segment->offset;

		if (into >= segment->size)
			continue;

		code->image = image;
		code->bias = ip - (segment->addr + into);
		code->start = ip - min(into, ip - map__start(map));
		code->end = ip + min(segment->size - into, map__end(map) - ip);
		return;
	}
}

bool unwind_code__find(struct unwind_code *code, const struct unwind_request *req, u64 ip)
{
	struct map *map = maps__find(thread__maps(req->thread), ip);
	struct unwind_image *image = NULL;

	*code = (struct unwind_code){ .stop = UNWIND_STOP__NO_INFO };
	if (!map)
		return false;

	code->executable = map__prot(map) & PROT_EXEC;

	/* Anonymous memory is mapped by identity. */
	if (map__dso(map) && map__mapping_type(map) == MAPPING_TYPE__DSO)
		image = findnew_image(req->caches, map__dso(map));
	if (image) {
		place_in_image(code, image, map, ip);
		code->stop = unwind_image__blame(image);
	}
	map__put(map);
	return code->image;
}

static u8 *read_chunk(struct unwind_image *image, u64 offset)
{
	size_t size = extent(image, 0, offset, CHUNK_SIZE + CHUNK_OVERLAP).size;
	int fd = reopen(image);
	u8 *chunk = fd < 0 ? NULL : malloc(size);

	if (chunk && preadn(fd, chunk, size, offset) <= 0)
		zfree(&chunk);
	if (!close_unchanged(image, fd))
		zfree(&chunk);
	return chunk;
}

const u8 *unwind_image__bytes(struct unwind_image *image, u64 addr, size_t *size)
{
	struct unwind_extent rest = rest_of_segment(image, addr);
	size_t index = rest.offset / CHUNK_SIZE, into = rest.offset % CHUNK_SIZE;

	if (!image->chunks)
		image->chunks = calloc(image->stat.st_size / CHUNK_SIZE + 1, sizeof(u8 *));
	if (!image->chunks || !rest.size)
		return NULL;

	if (!image->chunks[index])
		image->chunks[index] = read_chunk(image, rest.offset - into);

	*size = min_t(u64, rest.size, CHUNK_SIZE + CHUNK_OVERLAP - into);
	return image->chunks[index] ? image->chunks[index] + into : NULL;
}

static bool read_tables(const struct unwind_image *image, u64 addr, void *buf, size_t size)
{
	bool found = false;

	/* libunwind reads whole words, which may stick out at either end. */
	memset(buf, 0, size);
	for (int i = 0; i < UNWIND_SECTION__NR; i++) {
		const struct unwind_section *section = &image->eh.sections[i];
		u64 start = max(addr, section->addr);
		u64 end = min_t(u64, addr + size, section->addr + section->size);

		if (start < end) {
			memcpy(buf + (start - addr), section->bytes + (start - section->addr),
			       end - start);
			found = true;
		}
	}
	return found;
}

bool unwind_code__read(const struct unwind_code *near, const struct unwind_request *req, u64 addr,
		       void *buf, size_t size)
{
	struct unwind_code code;
	const u8 *bytes;
	size_t left;

	if (near->image && read_tables(near->image, addr - near->bias, buf, size))
		return true;

	bytes = unwind_code__find(&code, req, addr) ?
		unwind_image__bytes(code.image, addr - code.bias, &left) : NULL;
	if (bytes) {
		memset(buf, 0, size);
		memcpy(buf, bytes, min(size, left));
	}
	return bytes;
}

static u64 fde_start(const struct unwind_image *image, size_t index)
{
	const struct unwind_section *hdr = &image->eh.sections[UNWIND_SECTION__EH_FRAME_HDR];
	const u8 *entry = hdr->bytes + sizeof(struct eh_frame_hdr) + index * FDE_TABLE_ENTRY_SIZE;

	return hdr->addr + (s32)to_host(image, *(const u32 *)entry);
}

bool unwind_image__fde_bounds(const struct unwind_image *image, u64 addr, u64 *start, u64 *end)
{
	size_t nr = bisect(i, image->nr_fdes, fde_start(image, i) <= addr);

	if (!nr)
		return false;

	*start = fde_start(image, nr - 1);
	*end = nr < image->nr_fdes ? fde_start(image, nr) : ~0ULL;
	return true;
}

/* Debug files are large and compressed, so no other section is read. */
static Elf_Data *inflate_debug_frame(Elf *elf)
{
	GElf_Shdr shdr;
	Elf_Scn *scn = find_section(elf, ".debug_frame", &shdr);

	if (scn && (shdr.sh_flags & SHF_COMPRESSED) && elf_compress(scn, 0, 0) < 0)
		return NULL;
	if (!scn) {
		scn = find_section(elf, ".zdebug_frame", &shdr);
		if (!scn || elf_compress_gnu(scn, 0, 0) < 0)
			return NULL;
	}
	return elf_getdata(scn, NULL);
}

static void read_debug_frame(struct unwind_image *image, int fd, const char *path)
{
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	Elf_Data *data = inflate_debug_frame(elf);
	struct unwind_elf from = image->eh;

	if (data && data->d_buf) {
		from.sections[UNWIND_SECTION__DEBUG_FRAME].size = data->d_size;
		from.sections[UNWIND_SECTION__DEBUG_FRAME].bytes = data->d_buf;
		image->debug = from;
		if (unwind_elf__write(&image->debug, &image->ehdr)) {
			for (int i = 0; i < UNWIND_SECTION__NR; i++) {
				memcpy(image->debug.sections[i].bytes, from.sections[i].bytes,
				       from.sections[i].size);
			}
			image->debug_path = strdup(path);
		}
	}
	elf_end(elf);
}

bool unwind_image__has_debug_frame(struct unwind_image *image)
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
	char path[PATH_MAX];
	int fd;

	if (image->debug_sought)
		return image->debug_path;
	image->debug_sought = true;

	fd = reopen(image);
	read_debug_frame(image, fd, image->path);
	if (!close_unchanged(image, fd)) {
		zfree(&image->debug.bytes);
		zfree(&image->debug_path);
	}

	fd = image->debug.bytes ? -1 :
	     held_files__open(image->held_files, image->dso, /*debug=*/true);
	if (fd >= 0) {
		read_debug_frame(image, fd, image->path);
		close(fd);
	}

	for (size_t i = 0; i < ARRAY_SIZE(debug_files) && !image->debug.bytes; i++) {
		bool cached = debug_files[i] == DSO_BINARY_TYPE__BUILD_ID_CACHE_DEBUGINFO ||
			      debug_files[i] == DSO_BINARY_TYPE__BUILD_ID_CACHE;
		struct nscookie cookie;
		int err;

		enter_namespace(image->dso, cached, &cookie);
		err = dso__read_binary_type_filename(image->dso, debug_files[i], /*root_dir=*/"",
						     path, sizeof(path));
		nsinfo__mountns_exit(&cookie);

		fd = err ? -1 : open_matching(image->dso, path, cached);
		if (fd >= 0) {
			read_debug_frame(image, fd, path);
			close(fd);
		}
	}

	if (!image->debug.bytes &&
	    dso__fetch(image->dso, DEBUGINFOD_FILE__DEBUGINFO, path, sizeof(path))) {
		fd = open_matching(image->dso, path, /*in_build_id_cache=*/true);
		if (fd >= 0) {
			read_debug_frame(image, fd, path);
			close(fd);
		}
	}
	return image->debug_path;
}

#ifdef HAVE_LIBDW_SUPPORT
Dwarf_Frame *unwind_code__frame(const struct unwind_code *code, u64 ip)
{
	struct unwind_image *image = code->image;
	Dwarf_Frame *frame;

	if (!image)
		return NULL;

	if (!image->eh_elf) {
		image->eh_elf = elf_memory(image->eh.bytes, image->eh.size);
		image->eh_cfi = dwarf_getcfi_elf(image->eh_elf);
	}
	if (!dwarf_cfi_addrframe(image->eh_cfi, ip - code->bias, &frame))
		return frame;

	if (!image->debug_elf && unwind_image__has_debug_frame(image)) {
		image->debug_elf = elf_memory(image->debug.bytes, image->debug.size);
		image->debug_dwarf = dwarf_begin_elf(image->debug_elf, DWARF_C_READ, NULL);
	}
	if (!dwarf_cfi_addrframe(dwarf_getcfi(image->debug_dwarf), ip - code->bias, &frame))
		return frame;
	return NULL;
}
#endif
