// SPDX-License-Identifier: GPL-2.0
/*
 * Notes which maps a loaded program refers to, while the kernel can be asked.
 *
 * No system call tells the address of a map. But the translated instructions
 * have its ID wherever the JITed code has its address, and in the same order.
 */
#include <stdlib.h>
#include <unistd.h>

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <linux/err.h>
#include <linux/kernel.h>

#include "internal.h"
#include "util/bpf-utils.h"
#include "util/debug.h"
#include "util/strbuf.h"

struct used_map {
	bool has_info, has_btf;
	/* All zero if the kernel refused. */
	struct bpf_map_info info;
	struct btf *btf;
};

struct program {
	const struct bpf_prog_info *info;
	const struct bpf_insn *insns;
	u32 nr_insns;
	/* For each instruction. */
	bool *starts_func;
	/* For each of info->map_ids. */
	struct used_map *maps;
	bool loads_map;
};

static void mark_start(struct program *prog, u32 index)
{
	if (index < prog->nr_insns)
		prog->starts_func[index] = true;
}

static void find_functions(struct program *prog)
{
	const struct bpf_prog_info *info = prog->info;
	const void *records = (const void *)(uintptr_t)info->func_info;

	for (u32 i = 0; i < info->nr_func_info; i++) {
		const struct bpf_func_info *func = records + i * info->func_info_rec_size;

		mark_start(prog, func->insn_off);
	}

	/* Without BTF there are no callbacks, so each function has a call. */
	for (u32 i = 0; !info->nr_func_info && i < prog->nr_insns; i++) {
		const struct bpf_insn *insn = &prog->insns[i];

		if (insn->code == (BPF_JMP | BPF_CALL) && insn->src_reg == BPF_PSEUDO_CALL)
			mark_start(prog, i + 1 + insn->off);
	}
}

static struct used_map *find_map(struct program *prog, u32 id)
{
	const u32 *ids = (const u32 *)(uintptr_t)prog->info->map_ids;
	u32 i = 0, len = sizeof(prog->maps->info);
	struct used_map *map;
	int fd;

	while (i < prog->info->nr_map_ids && ids[i] != id)
		i++;
	if (i == prog->info->nr_map_ids)
		return NULL;

	map = &prog->maps[i];
	if (map->has_info)
		return map;

	map->has_info = true;
	fd = bpf_map_get_fd_by_id(id);
	if (fd < 0 || bpf_obj_get_info_by_fd(fd, &map->info, &len))
		pr_debug("Cannot get the name of BPF map %u: %m\n", id);
	if (fd >= 0)
		close(fd);
	return map;
}

static int compare_to_variable(const void *key, const void *element)
{
	const struct btf_var_secinfo *var = element;
	u64 offset = *(const u64 *)key;

	return offset < var->offset ? -1 : offset - var->offset >= var->size;
}

/* Returns the name of the variable at @offset, which then counts from that, or "". */
static const char *find_variable(struct used_map *map, u64 *offset)
{
	const struct btf_var_secinfo *var;
	const struct btf_type *section;

	/* This need not be the program's BTF, as objects can share a map. */
	if (!map->has_btf && map->info.btf_id)
		map->btf = btf__load_from_kernel_by_id(map->info.btf_id);
	map->has_btf = true;

	section = map->btf ? btf__type_by_id(map->btf, map->info.btf_value_type_id) : NULL;
	if (!section || !btf_is_datasec(section))
		return "";

	/* The kernel has checked that these are variables, and in order. */
	var = bsearch(offset, btf_var_secinfos(section), btf_vlen(section), sizeof(*var),
		      compare_to_variable);
	if (!var)
		return "";

	*offset -= var->offset;
	return btf__name_by_offset(map->btf, btf__type_by_id(map->btf, var->type)->name_off);
}

/* Returns false unless @insn loads a value whose upper half is not zero. */
static bool decode(const struct bpf_insn *insn, struct bpf_constant *constant)
{
	/* The JIT uses the hidden registers for its own ends too. */
	if (insn->dst_reg >= BPF_REG_10)
		return false;

	if (insn->code == (BPF_ALU64 | BPF_MOV | BPF_K)) {
		constant->value = (s64)insn->imm;
		return insn->imm < 0;
	}
	if (insn->code != (BPF_LD | BPF_IMM | BPF_DW))
		return false;

	switch (insn->src_reg) {
	case 0:
		constant->value = (u64)insn[1].imm << 32 | (u32)insn->imm;
		return insn[1].imm;
	case BPF_PSEUDO_MAP_FD:
		constant->kind = BPF_CONSTANT_MAP;
		constant->map_id = insn->imm;
		return true;
	case BPF_PSEUDO_MAP_VALUE:
		constant->kind = BPF_CONSTANT_MAP_VALUE;
		constant->map_id = insn->imm;
		constant->value = (u32)insn[1].imm;
		return true;
	default:
		constant->kind = BPF_CONSTANT_UNKNOWN;
		return true;
	}
}

static int add_constant(struct strbuf *table, struct program *prog, struct bpf_constant *constant)
{
	static const char zeros[sizeof(u64)];
	struct used_map *map = constant->map_id ? find_map(prog, constant->map_id) : NULL;
	const char *variable = "";
	size_t len;

	if (map) {
		prog->loads_map = true;
		memcpy(constant->map_name, map->info.name, sizeof(constant->map_name));
		if (constant->kind == BPF_CONSTANT_MAP_VALUE)
			variable = find_variable(map, &constant->value);
	}

	len = strlen(variable);
	constant->size = sizeof(*constant) + PERF_ALIGN(len, sizeof(u64));
	return strbuf_add(table, constant, sizeof(*constant)) ?: strbuf_add(table, variable, len) ?:
	       strbuf_add(table, zeros, PERF_ALIGN(len, sizeof(u64)) - len);
}

static int make_table(struct strbuf *table, struct program *prog)
{
	struct bpf_constants_tail tail = { .version = BPF_CONSTANTS_VERSION, };
	u32 func = 0;

	find_functions(prog);
	for (u32 i = 0; i < prog->nr_insns; i++) {
		struct bpf_constant constant = { .kind = BPF_CONSTANT_NUMBER, };

		func += i && prog->starts_func[i];
		constant.func = func;
		if (decode(&prog->insns[i], &constant) && add_constant(table, prog, &constant))
			return -ENOMEM;
	}

	if (!prog->loads_map || func + 1 != prog->info->nr_jited_ksyms)
		return -ENOENT;

	tail.size = table->len;
	return strbuf_add(table, &tail, sizeof(tail));
}

static struct perf_bpil *append(struct perf_bpil *linear, const struct strbuf *table)
{
	struct perf_bpil *grown;

	bpil_addr_to_offs(linear);
	grown = realloc(linear, sizeof(*linear) + linear->data_len + table->len);
	if (grown) {
		linear = grown;
		memcpy(linear->data + linear->data_len, table->buf, table->len);
		linear->data_len += table->len;
		linear->arrays |= PERF_BPIL_HAS_CONSTANTS;
	}
	bpil_offs_to_addr(linear);
	return linear;
}

struct perf_bpil *bpil_add_constants(struct perf_bpil *linear, int fd)
{
	struct program prog = { .info = &linear->info, };
	struct strbuf table = STRBUF_INIT;
	u32 nr_maps = linear->info.nr_map_ids;
	struct perf_bpil *xlated;

	if (!nr_maps || !linear->info.jited_prog_len)
		return linear;

	xlated = get_bpf_prog_info_linear(fd, 1UL << PERF_BPIL_XLATED_INSNS);
	if (IS_ERR_OR_NULL(xlated))
		return linear;

	prog.insns = (const struct bpf_insn *)(uintptr_t)xlated->info.xlated_prog_insns;
	prog.nr_insns = xlated->info.xlated_prog_len / sizeof(*prog.insns);
	prog.starts_func = calloc(prog.nr_insns, sizeof(*prog.starts_func));
	prog.maps = calloc(nr_maps, sizeof(*prog.maps));
	if (prog.starts_func && prog.maps && !make_table(&table, &prog))
		linear = append(linear, &table);

	for (u32 i = 0; prog.maps && i < nr_maps; i++)
		btf__free(prog.maps[i].btf);
	free(prog.maps);
	free(prog.starts_func);
	free(xlated);
	strbuf_release(&table);
	return linear;
}
