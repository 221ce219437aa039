// SPDX-License-Identifier: GPL-2.0
/* 'stacks CASE' spins on a stack that is hard to unwind. For x86-64. */
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#define KEEP __attribute__((noipa))

static volatile long sink;
/* Only the lower half is a stack, so that the kernel can fill a dump. */
static char area[1 << 17] __attribute__((aligned(16)));

KEEP void spin(void)
{
	for (long n = 0; n < 50000000; n++)
		sink++;
}

KEEP void work(void)
{
	spin();
	sink++;
}

/* Both call @function. The rules of the second name a word of data as its caller. */
void switched(void (*function)(void), char *top);
void misled(void (*function)(void));
asm(".text\n"
    "switched: .cfi_startproc; push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"
    "mov %rsp, %rbp; .cfi_def_cfa_register %rbp; mov %rsi, %rsp; call *%rdi; leave; ret\n"
    ".cfi_endproc\n"
    "misled: .cfi_startproc; push %rbp; mov %rsp, %rbp; call *%rdi; leave; ret; .cfi_endproc\n");

KEEP void generated(int depth, uint16_t frame_size)
{
	/* 0: enter $SIZE, $0; dec %esi; jz 1f; call 0b; leave; ret; 1: call *%rdi; leave; ret */
	char code[] = "\xc8..\0\xff\xce\x74\x07\xe8\xf3\xff\xff\xff\xc9\xc3\xff\xd7\xc9\xc3";
	void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(code + 1, &frame_size, sizeof(frame_size));
	memcpy(page, code, sizeof(code));
	((void (*)(void (*)(void), int))page)(work, depth);
	sink++;
}

KEEP void hole(void)
{
	char unused[16384];

	madvise((void *)(((long)unused + 4095) & -4096L), 8192, MADV_DONTNEED);
	work();
	sink++;
}

KEEP void deep(int depth)
{
	volatile char pad[1000];

	pad[0] = 0;
	if (depth)
		deep(depth - 1);
	else
		work();
	sink += pad[0];
}

int main(int argc, char **argv)
{
	stack_t stack = { .ss_sp = area, .ss_size = sizeof(area) / 2 };
	struct sigaction action = { .sa_handler = (void (*)(int))work, .sa_flags = SA_ONSTACK };
	static ucontext_t back, context;

	memset(area, 0, sizeof(area));
	if (!strcmp(argv[1], "makecontext")) {
		getcontext(&context);
		context.uc_stack = stack;
		context.uc_link = &back;
		makecontext(&context, work, 0);
		swapcontext(&back, &context);
	} else if (!strcmp(argv[1], "sigaltstack")) {
		sigaltstack(&stack, NULL);
		sigaction(SIGUSR1, &action, NULL);
		raise(SIGUSR1);
	} else if (!strcmp(argv[1], "switched")) {
		switched(work, area + stack.ss_size);
	} else if (!strcmp(argv[1], "misled")) {
		misled(work);
	} else if (!strcmp(argv[1], "generated")) {
		generated(1, 16384);
	} else if (!strcmp(argv[1], "generated-deep")) {
		generated(32, 512);
	} else if (!strcmp(argv[1], "hole")) {
		hole();
	} else {
		deep(20);
	}
	return 0;
}
