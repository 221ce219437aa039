// SPDX-License-Identifier: GPL-2.0
/*
 * The least of x86-64 JIT compilers. It writes a jitdump file, with frame
 * rules, to the current directory, and calls main -> "jitted" -> spin.
 */
#include <elf.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define LE32(n) (n) & 0xff, ((n) >> 8) & 0xff, ((n) >> 16) & 0xff, ((n) >> 24) & 0xff

#define CODE_SIZE	16
#define CIE_SIZE	24
#define EH_FRAME_SIZE	52
#define HDR_SIZE	20

static const uint8_t code[CODE_SIZE] = {
	0x48, 0x83, 0xec, 0x18,		/* sub $24, %rsp */
	0xff, 0xd7,			/* call *%rdi */
	0x48, 0x83, 0xc4, 0x18,		/* add $24, %rsp */
	0xc3,				/* ret */
};

static const uint8_t unwinding[EH_FRAME_SIZE + HDR_SIZE] = {
	/* CIE: the CFA is %rsp + 8, and the return address is below it. */
	LE32(CIE_SIZE - 4), LE32(0), 1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x1b,
	0x0c, 7, 8, 0x90, 1, 0, 0,
	/* FDE: the CFA is %rsp + 32 from byte 4 to byte 10. */
	LE32(20), LE32(CIE_SIZE + 4), LE32(-(CODE_SIZE + CIE_SIZE + 8)), LE32(CODE_SIZE), 0,
	0x44, 0x0e, 32, 0x46, 0x0e, 8, 0,
	LE32(0),
	/* .eh_frame_hdr, with a table of one. */
	1, 0x1b, 0x03, 0x3b, LE32(-(EH_FRAME_SIZE + 4)), LE32(1),
	LE32(-(CODE_SIZE + EH_FRAME_SIZE)), LE32(CIE_SIZE - EH_FRAME_SIZE),
};

static FILE *dump;

static void put32(uint32_t value)
{
	fwrite(&value, sizeof(value), 1, dump);
}

static void put64(uint64_t value)
{
	fwrite(&value, sizeof(value), 1, dump);
}

static void put_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	put64(now.tv_sec * 1000000000ULL + now.tv_nsec);
}

/* See Documentation/jitdump-specification.txt. */
static void describe(void *text)
{
	put32(0x4a695444);
	put32(1);
	put32(40);
	put32(EM_X86_64);
	put32(0);
	put32(getpid());
	put_time();
	put64(0);

	put32(4);	/* JIT_CODE_UNWINDING_INFO */
	put32(40 + sizeof(unwinding));
	put_time();
	put64(sizeof(unwinding));
	put64(HDR_SIZE);
	put64(sizeof(unwinding));
	fwrite(unwinding, sizeof(unwinding), 1, dump);

	put32(0);	/* JIT_CODE_LOAD */
	put32(56 + sizeof("jitted") + CODE_SIZE);
	put_time();
	put32(getpid());
	put32(getpid());
	put64((uintptr_t)text);
	put64((uintptr_t)text);
	put64(CODE_SIZE);
	put64(0);
	fwrite("jitted", sizeof("jitted"), 1, dump);
	fwrite(code, CODE_SIZE, 1, dump);
}

static void spin(void)
{
	for (int i = 0; i < 100000000; i++)
		__asm__ __volatile__("");
}

int main(void)
{
	void *text = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char name[32];

	snprintf(name, sizeof(name), "jit-%d.dump", getpid());
	dump = fopen(name, "w+");
	if (!dump || text == MAP_FAILED ||
	    mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		return 1;

	memcpy(text, code, CODE_SIZE);
	describe(text);
	if (fclose(dump))
		return 1;

	((void (*)(void (*)(void)))text)(spin);
	return 0;
}
