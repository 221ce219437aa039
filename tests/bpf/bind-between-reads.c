// SPDX-License-Identifier: GPL-2.0
/*
 * For LD_PRELOAD. Loads a program, and binds a new map to it after each of the
 * first $BINDS reads of its info, which libbpf does only by chance.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <err.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/bpf.h>

static long (*real_syscall)(long number, ...);
static int program, binds_left;
static __u32 program_id;

static int bpf(int command, union bpf_attr *attr)
{
	int result = real_syscall(SYS_bpf, command, attr, sizeof(*attr));

	if (result < 0)
		err(1, "BPF command %d", command);
	return result;
}

static __u32 id_of(int fd)
{
	struct bpf_prog_info info = {};
	union bpf_attr attr = { .info = { fd, sizeof(info), (uintptr_t)&info } };

	bpf(BPF_OBJ_GET_INFO_BY_FD, &attr);
	return info.id;
}

static void load_program(void)
{
	const struct bpf_insn return_zero[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, },
		{ .code = BPF_JMP | BPF_EXIT, },
	};
	union bpf_attr attr = {
		.prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
		.insn_cnt = 2,
		.insns = (uintptr_t)return_zero,
		.license = (uintptr_t)"GPL",
		.prog_name = "gains_maps",
	};

	program = bpf(BPF_PROG_LOAD, &attr);
	program_id = id_of(program);
}

static void bind_new_map(void)
{
	union bpf_attr bind = { .prog_bind_map.prog_fd = program };
	union bpf_attr create = {
		.map_type = BPF_MAP_TYPE_ARRAY,
		.key_size = 4,
		.value_size = 4,
		.max_entries = 1,
	};

	bind.prog_bind_map.map_fd = bpf(BPF_MAP_CREATE, &create);
	bpf(BPF_PROG_BIND_MAP, &bind);
	close(bind.prog_bind_map.map_fd);
	puts("bound");
}

/* perf calls syscall() long before it lists the programs. */
static void set_up(void)
{
	real_syscall = dlsym(RTLD_NEXT, "syscall");
	binds_left = atoi(getenv("BINDS"));
	load_program();
}

long syscall(long number, ...)
{
	long arg[6], result;
	va_list args;

	if (!real_syscall)
		set_up();

	va_start(args, number);
	for (int i = 0; i < 6; i++)
		arg[i] = va_arg(args, long);
	va_end(args);

	result = real_syscall(number, arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]);
	if (number == SYS_bpf && (int)arg[0] == BPF_OBJ_GET_INFO_BY_FD && !result && binds_left) {
		const union bpf_attr *attr = (void *)arg[1];
		const struct bpf_prog_info *info = (void *)(uintptr_t)attr->info.info;

		/* The info of BTF is shorter, and has no program's ID. */
		if (attr->info.info_len >= sizeof(*info) && info->id == program_id) {
			binds_left--;
			bind_new_map();
		}
	}
	return result;
}
