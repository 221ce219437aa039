// SPDX-License-Identifier: GPL-2.0
/*
 * Every program has some code without frame rules: lld's PLT, _init, _fini,
 * the helpers in crtbegin.o, the dynamic loader's entry point. The frame
 * pointer is the usual last resort, but these set up no frame, so it skips
 * their caller at best. They are short and straight, though: on x86, play them
 * forward to their end, where the return address is on top of the stack. That
 * also serves for assembly code whose rules leave out a push.
 */
#include "x86.h"

#include "../../../../arch/x86/include/uapi/asm/perf_regs.h"
#include "../backend.h"
#include "insn.h"
#include "util/perf_regs.h"

#define MAX_STUB_INSNS		32
/* A stub may call another, such as __x86.get_pc_thunk.bx. */
#define MAX_STUB_FRAMES		2
#define MAX_ENTRY_STUB_SIZE	128

/* The PLT's first entry is "push GOT[1]; jmp *GOT[2]", after one other push. */
#define PLT_HEADER_PUSH_LENGTH	6
#define PLT_HEADER_WORDS	2

struct playback {
	const struct unwind_request *req;
	struct unwind_code code;
	struct unwind_variant state;
	u64 ip;
	u64 sp;
	/* What the instructions played so far have pushed. */
	int nr_pushed;
	struct {
		u64 addr;
		u64 value;
	} pushed[MAX_STUB_INSNS];
};

static void push(struct playback *play, int reg)
{
	u64 value = 0;

	if (reg >= 0)
		perf_reg_value(&value, &play->state.regs, reg);

	play->sp -= play->req->word_size;
	play->pushed[play->nr_pushed].addr = play->sp;
	play->pushed[play->nr_pushed++].value = value;
}

static bool pop(struct playback *play, int reg)
{
	int i = play->nr_pushed - 1;
	u64 value;

	while (i >= 0 && play->pushed[i].addr != play->sp)
		i--;
	if (i >= 0)
		value = play->pushed[i].value;
	else if (!unwind_request__read(play->req, play->sp, &value))
		return false;

	if (reg >= 0)
		unwind_variant__set_reg(&play->state, reg, value);
	play->sp += play->req->word_size;
	return reg != PERF_REG_X86_SP;
}

static bool ends_plt_header(const struct playback *play)
{
	struct x86_insn before;

	return x86_insn__decode(&before, &play->code, play->ip - PLT_HEADER_PUSH_LENGTH) &&
	       before.op == X86_OP__PUSH && before.length == PLT_HEADER_PUSH_LENGTH;
}

/* Returns false if the instruction is not one that a stub would have. */
static bool play_insn(struct playback *play, const struct x86_insn *insn)
{
	play->ip += insn->length;

	switch (insn->op) {
	case X86_OP__JUMP:
		play->ip = insn->target;
		return true;
	case X86_OP__JUMP_IF:
		return insn->target >= play->ip;
	case X86_OP__PUSH:
		push(play, insn->reg);
		return true;
	case X86_OP__POP:
		return pop(play, insn->reg);
	case X86_OP__LEAVE:
		return !perf_reg_value(&play->sp, &play->state.regs, PERF_REG_X86_BP) &&
		       pop(play, PERF_REG_X86_BP);
	case X86_OP__ADD_SP:
		play->sp += insn->amount;
		return true;
	case X86_OP__COPY_SP_TO_BP:
		unwind_variant__set_reg(&play->state, PERF_REG_X86_BP, play->sp);
		return true;
	case X86_OP__CALL:
	case X86_OP__NOP:
	case X86_OP__OTHER:
		return true;
	case X86_OP__RET:
	case X86_OP__NAMES_SP:
	case X86_OP__NAMES_BP:
	case X86_OP__TRAP:
	default:
		return false;
	}
}

/* Leaves play->sp at the return address. */
static bool play_to_end(struct playback *play)
{
	struct x86_insn insn;

	for (int i = 0; i < MAX_STUB_INSNS && x86_insn__decode(&insn, &play->code, play->ip); i++) {
		if (insn.op == X86_OP__RET)
			return true;

		if (insn.op == X86_OP__JUMP && !insn.target) {
			if (ends_plt_header(play))
				play->sp += PLT_HEADER_WORDS * play->req->word_size;
			return true;
		}

		if (!play_insn(play, &insn))
			break;
	}
	return false;
}

static bool find_caller(const struct unwind_request *req, struct unwind_variant *caller)
{
	struct playback play = { .req = req, .ip = req->ip + req->in_call, .sp = req->sp };
	struct x86_insn call;
	u64 return_address;

	if (!unwind_request__is_x86(req) || !unwind_code__find(&play.code, req, req->ip) ||
	    !unwind_variant__init(&play.state, req, req->ip, req->sp) || !play_to_end(&play))
		return false;

	return unwind_request__read(req, play.sp, &return_address) &&
	       unwind_code__find(&play.code, req, return_address - 1) &&
	       x86_insn__call_before(&call, &play.code, return_address) &&
	       unwind_variant__init_caller(caller, &play.state.req, return_address,
					   play.sp + req->word_size);
}

/* Is @ip in the code at an entry point that has no frame rules? */
static bool in_entry_stub(const struct unwind_request *req, u64 ip)
{
	struct unwind_code code;
	u64 entry, start, end;

	if (!unwind_code__find(&code, req, ip))
		return false;

	entry = code.image->ehdr.e_entry;
	ip -= code.bias;
	return ip - entry < MAX_ENTRY_STUB_SIZE &&
	       unwind_image__fde_bounds(code.image, ip, &start, &end) && start < entry;
}

static bool ends_suspiciously_soon(const struct unwind_chain *chain)
{
	return (chain->nr <= 2 && chain->stop == UNWIND_STOP__NO_INFO) ||
	       (chain->nr == 1 && chain->stop == UNWIND_STOP__COMPLETE);
}

/* There a short chain is normal, and ends where the runtime has changed stacks. */
static bool in_go_program(const struct unwind_request *req)
{
	struct unwind_code code;

	return unwind_code__find(&code, req, req->ip) && code.image->has_go;
}

static int walk_through_stubs(const struct unwind_request *req, struct unwind_chain *chain,
			      int max_stubs)
{
	struct unwind_chain rest = { .ips = chain->ips + 1, .max = chain->max - 1 };
	int err = unwind_backend__walk(req, chain);
	struct unwind_variant caller;

	if (err || !max_stubs || !rest.max ||
	    !(chain->top_has_no_rule || (ends_suspiciously_soon(chain) && !in_go_program(req))) ||
	    !find_caller(req, &caller))
		return err;

	err = walk_through_stubs(&caller.req, &rest, max_stubs - 1);
	chain->nr = rest.nr + 1;
	chain->stop = rest.stop;
	return err;
}

int x86_stub__walk(const struct unwind_request *req, struct unwind_chain *chain)
{
	int err = walk_through_stubs(req, chain, MAX_STUB_FRAMES);

	if (!err && chain->stop == UNWIND_STOP__NO_INFO &&
	    in_entry_stub(req, chain->ips[chain->nr - 1]))
		chain->stop = UNWIND_STOP__COMPLETE;
	return err;
}
