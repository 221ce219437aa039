// SPDX-License-Identifier: GPL-2.0
/*
 * The libdw back end's usual path. It keeps nothing for a process: a frame's
 * address leads through the maps to an image, and on to a cached rule.
 */
#include "backend.h"

#include <elf.h>
#include <stdlib.h>
#include <dwarf-regs.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/sizes.h>

#include "../../../arch/x86/include/uapi/asm/perf_regs.h"
#include "rule.h"
#include "trail.h"
#include "util/perf_regs.h"

#define PPC_DWARF_LINK_REG 108

#define PREFETCH_BYTES		768
#define CACHE_LINE_BYTES	64

struct arch_regs {
	u16 e_machine;
	u32 e_flags;
	u8 word_size;
	struct unwind_reg_set set;
	/* Only on x86. */
	int frame_pointer;
	/* Takes what is not address out of a return address. */
	u64 address_mask;
	/* Where each of a sample's registers goes in struct unwind_regs, or -1. */
	s8 from_perf[PERF_SAMPLE_REGS_CACHE_SIZE];
	/* Those that have been looked up. */
	u64 mapped;
};

struct unwind_cached {
	/* For the last sample, and most likely for the next. */
	struct arch_regs arch;
	struct unwind_rules rules;
};

enum step {
	STEP__CALLER,
	/* The chain ends here, and walk->stop says why. */
	STEP__END,
	STEP__UNSUPPORTED,
};

struct walk {
	const struct unwind_request *req;
	const struct arch_regs *arch;
	struct unwind_code code;
	struct unwind_regs regs;
	u64 pc;
	/* pc is of an instruction yet to run, rather than a return address. */
	bool interrupted;
	/* BP has led to a caller, so it is not just any number. */
	bool has_followed_fp;
	enum unwind_stop stop;
};

static void map_registers(struct arch_regs *arch, const struct unwind_request *req)
{
	u64 sp = perf_arch_reg_sp(req->e_machine);
	u64 mask = req->sample->user_regs->mask | BIT_ULL(sp);

	if (arch->e_machine != req->e_machine || arch->e_flags != req->e_flags ||
	    arch->word_size != req->word_size) {
		*arch = (struct arch_regs){
			.e_machine = req->e_machine,
			.e_flags = req->e_flags,
			.word_size = req->word_size,
		};
	}
	if (!(mask & ~arch->mapped))
		return;

	arch->mapped |= mask;
	for (size_t i = 0; i < ARRAY_SIZE(arch->from_perf); i++) {
		int reg = -1;

		if (arch->mapped & BIT_ULL(i)) {
			reg = get_dwarf_regnum_for_perf_regnum(i, req->e_machine, req->e_flags,
							       /*only_libdw_supported=*/true);
		}

		if (reg == PPC_DWARF_LINK_REG &&
		    (req->e_machine == EM_PPC || req->e_machine == EM_PPC64))
			arch->from_perf[i] = UNWIND_REG_LINK;
		else
			arch->from_perf[i] = reg >= 0 && reg < UNWIND_REG_LINK ? reg : -1;
	}

	arch->set.sp = arch->from_perf[sp];
	arch->set.nr = UNWIND_REG_LINK;
	arch->address_mask = UINT64_MAX;
	if (unwind_request__is_x86(req)) {
		arch->frame_pointer = arch->from_perf[PERF_REG_X86_BP];
		arch->set.nr = req->e_machine == EM_386 ? 8 : 16;
	} else if (req->e_machine == EM_ARM) {
		arch->set.nr = 16;
		/* The Thumb bit. */
		arch->address_mask = ~1ULL;
	} else if (req->e_machine == EM_S390 && req->word_size == 4) {
		arch->address_mask = INT32_MAX;
	}
}

/* Those that a call preserves, by DWARF number. */
static u64 callee_saved(u16 e_machine)
{
	switch (e_machine) {
	case EM_X86_64:
		return BIT_ULL(3) | BIT_ULL(6) | GENMASK_ULL(15, 12);
	case EM_386:
		return BIT_ULL(3) | GENMASK_ULL(7, 5);
	case EM_AARCH64:
		return GENMASK_ULL(29, 19);
	default:
		return 0;
	}
}

static void note_frame(const struct walk *walk, const struct unwind_chain *chain)
{
	struct unwind_trail *trail = walk->req->trail;
	const struct unwind_regs *regs = &walk->regs;
	u64 hash = 0;

	if (!trail || trail->nr == UNWIND_MAX_FRAMES)
		return;

	for (u64 left = callee_saved(walk->req->e_machine) & regs->known; left; left &= left - 1)
		hash = unwind_hash(hash, regs->value[__builtin_ctzll(left)]);

	trail->frames[trail->nr++] = (struct unwind_frame){
		.ip = chain->ips[chain->nr - 1],
		.sp = regs->value[walk->arch->set.sp],
		.fp = regs->value[walk->arch->frame_pointer],
		.regs = hash,
		.code = unwind_code__hash(&walk->code),
	};
}

static void load_registers(struct walk *walk)
{
	const struct regs_dump *dump = walk->req->sample->user_regs;
	const u64 *next = dump->regs;

	walk->regs.known = 0;
	for (u64 left = dump->mask | dump->cache_mask; left; left &= left - 1) {
		int i = __builtin_ctzll(left), reg = walk->arch->from_perf[i];
		u64 value = dump->mask & BIT_ULL(i) ? *next++ : 0;

		/* That cache is also where callers override registers. */
		if (dump->cache_mask & BIT_ULL(i))
			value = dump->cache_regs[i];
		if (reg >= 0)
			unwind_regs__set(&walk->regs, reg,
					 walk->req->word_size == 8 ? value : (u32)value);
	}
}

static enum step end(struct walk *walk, enum unwind_stop stop)
{
	walk->stop = stop;
	return STEP__END;
}

/*
 * An epilogue pops registers, but its rules may go on naming their slots, now
 * below SP. Those were not dumped, or where there is no red zone, may have been
 * overwritten by a signal.
 */
static bool is_popped(const struct walk *walk, u64 addr, u64 sp)
{
	return addr < sp && (addr < walk->req->sp || walk->req->e_machine == EM_386);
}

static void restore(struct walk *walk, struct unwind_regs *regs, int reg, bool is_return,
		    u64 addr, u64 sp)
{
	u64 value;

	/* On x86 the return address is not in a register to begin with. */
	if (is_popped(walk, addr, sp) && !(is_return && unwind_request__is_x86(walk->req)))
		return;

	if (unwind_request__read(walk->req, addr, &value)) {
		unwind_regs__set(regs, reg, value);
	} else {
		regs->known &= ~BIT_ULL(reg);
		walk->stop = unwind_request__blame(walk->req, addr);
	}
}

static enum step apply_compact(struct walk *walk, const struct unwind_rule *rule, u64 sp)
{
	u64 cfa;

	if (!unwind_regs__get(&walk->regs, rule->cfa_reg, &cfa))
		return STEP__END;
	cfa += rule->cfa_offset;

	for (int i = 0; i < rule->nr_saved; i++) {
		restore(walk, &walk->regs, rule->saved_reg[i],
			rule->saved_reg[i] == rule->return_reg, cfa + rule->saved_offset[i], sp);
	}
	if (rule->sp_is_cfa)
		unwind_regs__set(&walk->regs, walk->arch->set.sp, cfa);
	return STEP__CALLER;
}

static enum step apply_column(struct walk *walk, struct unwind_regs *caller, Dwarf_Frame *frame,
			      int column, const struct unwind_rule *rule, u64 cfa)
{
	int reg = min(column, UNWIND_REG_LINK), sp_reg = walk->arch->set.sp;
	Dwarf_Op buffer[3], *ops;
	size_t nr_ops;
	u64 result;

	if (dwarf_frame_register(frame, column, buffer, &ops, &nr_ops))
		return STEP__UNSUPPORTED;

	if (!nr_ops) {
		if (ops && reg == sp_reg)
			unwind_regs__set(caller, reg, cfa);
		return STEP__CALLER;
	}

	switch (unwind_expr__eval(ops, nr_ops, walk->req, &walk->regs, cfa, &result)) {
	case UNWIND_EXPR__ADDRESS:
		/*
		 * GCC finds a realigned frame's saved BP by way of BP, and goes
		 * on saying so after "leave", when BP is the caller's again.
		 */
		if (unwind_request__is_x86(walk->req) && reg == walk->arch->frame_pointer &&
		    result == walk->regs.value[reg] && result >= cfa && !rule->is_signal_frame)
			return STEP__CALLER;

		restore(walk, caller, reg, reg == rule->return_reg, result,
			walk->regs.value[sp_reg]);
		return STEP__CALLER;
	case UNWIND_EXPR__VALUE:
		unwind_regs__set(caller, reg, result);
		return STEP__CALLER;
	case UNWIND_EXPR__NOT_DUMPED:
		walk->stop = unwind_request__blame(walk->req, result);
		fallthrough;
	case UNWIND_EXPR__UNKNOWN_REG:
		caller->known &= ~BIT_ULL(reg);
		return STEP__CALLER;
	case UNWIND_EXPR__UNSUPPORTED:
	default:
		return STEP__UNSUPPORTED;
	}
}

static enum step apply_frame(struct walk *walk, const struct unwind_rule *rule, Dwarf_Frame *frame)
{
	int return_column = dwarf_frame_info(frame, NULL, NULL, NULL);
	struct unwind_regs caller = walk->regs;
	enum step step;
	size_t nr_ops;
	Dwarf_Op *ops;
	u64 cfa;

	if (dwarf_frame_cfa(frame, &ops, &nr_ops))
		return STEP__UNSUPPORTED;

	switch (unwind_expr__eval(ops, nr_ops, walk->req, &walk->regs, /*cfa=*/0, &cfa)) {
	case UNWIND_EXPR__ADDRESS:
	case UNWIND_EXPR__VALUE:
		break;
	case UNWIND_EXPR__NOT_DUMPED:
		return end(walk, unwind_request__blame(walk->req, cfa));
	case UNWIND_EXPR__UNKNOWN_REG:
		return STEP__END;
	case UNWIND_EXPR__UNSUPPORTED:
	default:
		return STEP__UNSUPPORTED;
	}

	step = apply_column(walk, &caller, frame, return_column, rule, cfa);
	for (int column = 0; column < walk->arch->set.nr && step == STEP__CALLER; column++) {
		if (column != return_column)
			step = apply_column(walk, &caller, frame, column, rule, cfa);
	}
	walk->regs = caller;
	return step;
}

static enum step follow_rule(struct walk *walk, const struct unwind_rule *rule, u64 ip)
{
	u64 sp = walk->regs.value[walk->arch->set.sp], pc;
	enum step step;

	if (rule->kind == UNWIND_RULE__OUTERMOST)
		return end(walk, UNWIND_STOP__COMPLETE);

	/* These restore the link register and the return address, which share our slot. */
	if (rule->is_signal_frame &&
	    (walk->req->e_machine == EM_PPC || walk->req->e_machine == EM_PPC64))
		return STEP__UNSUPPORTED;

	if (rule->kind == UNWIND_RULE__COMPACT) {
		step = apply_compact(walk, rule, sp);
	} else {
		Dwarf_Frame *frame = unwind_code__frame(&walk->code, ip);

		step = frame ? apply_frame(walk, rule, frame) : STEP__UNSUPPORTED;
		free(frame);
	}
	if (step != STEP__CALLER)
		return step;

	if (!unwind_regs__get(&walk->regs, rule->return_reg, &pc))
		return STEP__END;

	pc &= walk->arch->address_mask;
	if (walk->req->e_machine == EM_AARCH64)
		pc = unwind_request__strip_pac(walk->req, pc);
	if (!pc)
		return end(walk, UNWIND_STOP__COMPLETE);
	if (pc == walk->pc && sp == walk->regs.value[walk->arch->set.sp])
		return end(walk, UNWIND_STOP__NO_INFO);

	walk->pc = pc;
	walk->interrupted = rule->is_signal_frame;
	return STEP__CALLER;
}

/* For code without rules: BP may point to the caller's BP and a return address. */
static enum step follow_frame_pointer(struct walk *walk)
{
	const struct unwind_request *req = walk->req;
	int sp_reg = walk->arch->set.sp, fp_reg = walk->arch->frame_pointer;
	u64 fp, caller_fp, pc;

	if (!unwind_regs__get(&walk->regs, fp_reg, &fp) || fp < walk->regs.value[sp_reg])
		return end(walk, UNWIND_STOP__NO_INFO);

	if (!unwind_request__read(req, fp, &caller_fp) ||
	    !unwind_request__read(req, fp + req->word_size, &pc)) {
		return end(walk, walk->has_followed_fp ? unwind_request__blame(req, fp) :
							 UNWIND_STOP__NO_INFO);
	}

	walk->has_followed_fp = true;
	unwind_regs__set(&walk->regs, fp_reg, caller_fp);
	unwind_regs__set(&walk->regs, sp_reg, fp + 2 * req->word_size);
	unwind_regs__set(&walk->regs, walk->arch->set.nr, pc);
	walk->pc = pc;
	walk->interrupted = false;
	return STEP__CALLER;
}

/* Go's rules go by SP, and are wrong where its runtime has changed stacks. BP is right. */
static enum step follow_go(struct walk *walk, const struct unwind_rule *rule, u64 ip)
{
	int fp_reg = walk->arch->frame_pointer;
	u64 sp = walk->regs.value[walk->arch->set.sp], fp;
	u64 slot = sp + rule->cfa_offset - 2 * sizeof(u64), saved = 0;
	bool in_prologue;

	if (!unwind_regs__get(&walk->regs, fp_reg, &fp))
		return follow_rule(walk, rule, ip);

	/* Of the callers, only those that change stacks have no frame. */
	if (slot < sp)
		return walk->interrupted ? follow_rule(walk, rule, ip) : follow_frame_pointer(walk);

	/* BP has been saved, and is still that of a caller on this stack. */
	in_prologue = unwind_request__read(walk->req, slot, &saved) && walk->interrupted &&
		      fp == saved && fp - sp < SZ_64K;
	/* For a call of duffcopy(), BP points below SP. */
	if (fp != slot && fp != sp - 2 * sizeof(u64) && !in_prologue)
		return follow_frame_pointer(walk);

	unwind_regs__set(&walk->regs, fp_reg, saved);
	return follow_rule(walk, rule, ip);
}

static const struct unwind_rule *find_rule(struct walk *walk, u64 ip)
{
	struct unwind_code *code = &walk->code;
	const struct unwind_rule *rule;

	if ((ip < code->start || ip >= code->end) && !unwind_code__find(code, walk->req, ip))
		return NULL;

	/* Such as this machine's vdso, standing in for a 32-bit one. */
	if (code->image->ehdr.e_machine != walk->req->e_machine) {
		code->stop = UNWIND_STOP__NO_BINARY;
		return NULL;
	}

	rule = unwind_rules__find(&walk->req->caches->cached->rules, code, &walk->arch->set, ip);
	if (rule->kind != UNWIND_RULE__NONE)
		return rule;

	code->stop = unwind_image__blame(code->image);
	return NULL;
}

/*
 * A trampoline's rules should start a byte early, where those for a return
 * address are looked up. In the 32-bit x86 vdso they do not.
 */
static const struct unwind_rule *find_trampoline_rule(struct walk *walk)
{
	const struct unwind_rule *rule;

	if (walk->interrupted || walk->pc >= walk->code.end)
		return NULL;

	rule = find_rule(walk, walk->pc);
	return rule && rule->is_signal_frame ? rule : NULL;
}

static enum step step_without_rule(struct walk *walk)
{
	/* BP is then still that of whoever called getcontext(). */
	if (!walk->interrupted && unwind_code__starts_function(&walk->code, walk->pc))
		return end(walk, UNWIND_STOP__COMPLETE);

	/* libdw knows the frame layouts of the other architectures. */
	if (!unwind_request__is_x86(walk->req) && walk->code.image)
		return STEP__UNSUPPORTED;

	if (!unwind_request__is_x86(walk->req) || !walk->code.executable ||
	    walk->code.stop == UNWIND_STOP__NO_BINARY)
		return end(walk, walk->code.stop);
	return follow_frame_pointer(walk);
}

bool unwind_cached__omits_fp(const struct unwind_request *req, const struct unwind_code *code,
			     u64 ip)
{
	struct unwind_cached *cached = req->caches->cached;
	const struct unwind_rule *rule;

	if (!code->image || code->image->ehdr.e_machine != req->e_machine)
		return false;

	rule = unwind_rules__find(&cached->rules, code, &cached->arch.set, ip);
	if (rule->kind != UNWIND_RULE__COMPACT)
		return rule->is_signal_frame;
	return !rule->is_go && (rule->cfa_reg != cached->arch.frame_pointer ||
				rule->cfa_offset != 2 * req->word_size);
}

/* The dump is not in the CPU's cache, and each frame's reads depend on the last one's. */
static void prefetch_stack(const struct walk *walk, u64 *done)
{
	const struct stack_dump *stack = &walk->req->sample->user_stack;
	u64 offset = walk->regs.value[walk->arch->set.sp] - walk->req->sp;

	if (offset >= stack->size)
		return;

	for (*done = max(*done, offset); *done < offset + PREFETCH_BYTES && *done < stack->size;
	     *done += CACHE_LINE_BYTES)
		__builtin_prefetch(stack->data + *done);
}

bool unwind_cached__walk(const struct unwind_request *req, struct unwind_chain *chain)
{
	struct walk walk = {
		.req = req,
		.pc = req->ip,
		.interrupted = true,
		.stop = UNWIND_STOP__NO_INFO,
	};
	enum step step = STEP__CALLER;
	u64 prefetched = 0;

	if (!req->caches->cached)
		req->caches->cached = calloc(1, sizeof(struct unwind_cached));
	if (!req->caches->cached)
		return false;

	map_registers(&req->caches->cached->arch, req);
	walk.arch = &req->caches->cached->arch;
	if (walk.arch->set.sp < 0)
		return false;
	load_registers(&walk);
	if (req->trail)
		req->trail->nr = 0;

	while (step == STEP__CALLER) {
		u64 ip = walk.interrupted ? walk.pc : walk.pc - 1;
		const struct unwind_rule *rule;

		prefetch_stack(&walk, &prefetched);
		rule = find_rule(&walk, ip);
		if (!rule) {
			rule = find_trampoline_rule(&walk);
			ip = rule ? walk.pc : ip;
		}

		/* A wrong rule, or a guess by frame pointer, can yield any word of the stack. */
		if (chain->nr && !walk.code.executable) {
			chain->stop = UNWIND_STOP__NO_INFO;
			return true;
		}

		/* No call precedes a signal's trampoline, so show its own address. */
		if (!unwind_chain__add(chain, rule && rule->is_signal_frame ? walk.pc : ip))
			return true;
		note_frame(&walk, chain);

		if (!rule && chain->nr == 1)
			chain->top_has_no_rule = true;
		if (!rule)
			step = step_without_rule(&walk);
		else if (rule->is_go)
			step = follow_go(&walk, rule, ip);
		else
			step = follow_rule(&walk, rule, ip);
	}

	if (req->trail && step != STEP__END)
		req->trail->nr = 0;
	chain->stop = walk.stop;
	return step == STEP__END;
}
