// SPDX-License-Identifier: GPL-2.0
#include "request.h"

#include <sys/mman.h>
#include <linux/bits.h>
#include <linux/kernel.h>

#include "util/map.h"
#include "util/maps.h"
#include "util/perf_regs.h"
#include "util/thread.h"

bool unwind_request__init(struct unwind_request *req, struct thread *thread,
			  struct perf_sample *sample)
{
	struct regs_dump *regs = sample->user_regs;

	if (!thread || !regs || !regs->regs)
		return false;

	*req = (struct unwind_request) {
		.thread = thread,
		.sample = sample,
		.word_size = regs->abi == PERF_SAMPLE_REGS_ABI_32 ? 4 : 8,
	};
	req->e_machine = thread__e_machine(thread, /*machine=*/NULL, &req->e_flags);

	/* A thread's machine is found once, but exec() can switch between these. */
	if (unwind_request__is_x86(req))
		req->e_machine = req->word_size == 4 ? EM_386 : EM_X86_64;

	/* Without SP the stack dump is of no use, but there is still the IP. */
	perf_reg_value(&req->sp, regs, perf_arch_reg_sp(req->e_machine));
	return !perf_reg_value(&req->ip, regs, perf_arch_reg_ip(req->e_machine));
}

/*
 * The signature fills the bits above the address. How many those are depends on
 * the configuration of the kernel, and is not recorded. But nothing is mapped
 * above the true width, so it is the greatest at which the word points to code.
 */
u64 unwind_request__strip_pac(const struct unwind_request *req, u64 word)
{
	static const u8 va_bits[] = { 52, 48, 47, 42, 39, 36 };

	/* Signing keeps bit 55, which tells the kernel's addresses from the user's. */
	if (req->e_machine != EM_AARCH64 || (word & BIT_ULL(55)))
		return word;

	for (size_t i = 0; i < ARRAY_SIZE(va_bits) && !((req->sp | req->ip) >> va_bits[i]); i++) {
		u64 addr = word & (BIT_ULL(va_bits[i]) - 1);
		struct map *map;
		bool is_code;

		if (addr == word)
			continue;

		map = maps__find(thread__maps(req->thread), addr);
		is_code = map && (map__prot(map) & PROT_EXEC);
		map__put(map);
		if (is_code)
			return addr;
	}
	return word;
}

bool unwind_variant__init(struct unwind_variant *variant, const struct unwind_request *req,
			  u64 ip, u64 sp)
{
	u64 skipped = sp - req->sp;

	if (skipped > req->sample->user_stack.size)
		return false;

	variant->regs = *req->sample->user_regs;
	unwind_variant__set_reg(variant, perf_arch_reg_ip(req->e_machine), ip);
	unwind_variant__set_reg(variant, perf_arch_reg_sp(req->e_machine), sp);

	variant->sample = *req->sample;
	variant->sample.user_regs = &variant->regs;
	/* An empty dump has no data. */
	if (skipped)
		variant->sample.user_stack.data += skipped;
	variant->sample.user_stack.size -= skipped;

	variant->req = *req;
	variant->req.sample = &variant->sample;
	variant->req.ip = ip;
	variant->req.sp = sp;
	return true;
}
