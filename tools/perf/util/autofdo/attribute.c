// SPDX-License-Identifier: GPL-2.0
/*
 * From addresses to source positions. The work is per row of the line table,
 * so it takes no disassembler, and is the same for every architecture.
 */
#include "profile.h"

#include <errno.h>
#include <string.h>
#include <linux/kernel.h>

#include "binary.h"
#include "dwarf/dwarf.h"

/* Both compilers keep this much of the distance from a function's declaration. */
#define LINE_MASK 0xffff

struct attribution {
	struct autofdo_coverage *coverage;
	struct dwarf_index *index;
	struct autofdo_set *functions;
	enum autofdo_format format;
	/* How many bodies the binaries before this one have. */
	u32 earlier;
	/* The body at hand. */
	struct autofdo_body *body;
};

static struct autofdo_discriminator decode(const struct attribution *at,
					   const struct source_pos *pos)
{
	/* Flow-sensitive ones stay whole: each pass of clang masks off what later ones add. */
	if (at->body->format == AUTOFDO_FORMAT_LLVM && at->coverage->binary->fs_discriminators)
		return (struct autofdo_discriminator){ .base = pos->discriminator, .factor = 1 };
	return autofdo_discriminator__decode(at->body->format, pos->discriminator);
}

static bool is_declared(const struct attribution *at, struct dwarf_scope *scope)
{
	unsigned int line;

	/* A body without a declaration is not used at all. */
	return !scope->caller || dwarf_index__decl_line(at->index, scope, &line);
}

static struct autofdo_position position_in(const struct attribution *at, struct dwarf_scope *scope,
					   const struct source_pos *pos)
{
	unsigned int decl_line = 0;

	dwarf_index__decl_line(at->index, scope, &decl_line);
	return (struct autofdo_position){
		.line = (pos->line - decl_line) & LINE_MASK,
		.discriminator = decode(at, pos).base,
	};
}

static struct autofdo_node *function_of(const struct attribution *at, struct autofdo_body *body)
{
	u32 rank = at->earlier + body->rank;
	struct autofdo_node *function;

	/* Up to version 15, GCC looks for the counts of "f._omp_fn.0" in "f". */
	if (at->format < AUTOFDO_FORMAT_GCOV3)
		*strchrnul(body->name + 1, '.') = '\0';

	function = autofdo_set__findnew_name(at->functions, body->name);
	if (function && (!function->rank || rank < function->rank))
		function->rank = rank;
	return function;
}

/* Finds the function or callee for @scope, adding @weight to it and to its callers. */
static struct autofdo_node *enter_scope(const struct attribution *at, struct dwarf_scope *scope,
					u64 weight)
{
	struct autofdo_node *node;

	if (scope->caller) {
		node = enter_scope(at, scope->caller, weight);
		if (node) {
			node = autofdo_set__findnew(&node->callees,
						    position_in(at, scope->caller, &scope->call),
						    autofdo_scope__name(scope) ?: "unnamed");
		}
	} else {
		node = function_of(at, at->body);
	}
	if (!node)
		return NULL;

	node->weight += weight;
	if (at->format == AUTOFDO_FORMAT_GCOV3)
		autofdo_node__add_file(node, dwarf_index__decl_file(at->index, scope));
	return node;
}

/*
 * Within one copy of the code, a line ran as often as its busiest instruction.
 * Clones are copies, and GCC 16 numbers those that it makes inside a function.
 * The highest count of each is kept among the otherwise unused @line->lines.
 */
static int count_line(struct autofdo_node *line, u32 rank, u32 copy_nr, u64 count)
{
	struct autofdo_node *copy;

	if (!count)
		return 0;

	copy = autofdo_set__findnew(&line->lines, (struct autofdo_position){ rank, copy_nr }, "");
	if (!copy)
		return -ENOMEM;
	if (count > copy->count) {
		line->count += count - copy->count;
		copy->count = count;
	}
	return 0;
}

static int add_code(const struct attribution *at, struct dwarf_scope *scope, u64 start, u64 end,
		    const struct source_pos *pos)
{
	struct autofdo_discriminator discriminator = decode(at, pos);
	u64 sum, count = autofdo_coverage__max(at->coverage, start, end, &sum);
	struct autofdo_node *node;

	count *= discriminator.factor;
	/* By the byte, as in the profiles that LLVM's inliner is tuned for. */
	node = enter_scope(at, scope, max(sum, count));
	if (node && !pos->line)
		return 0;
	if (node && !is_declared(at, scope)) {
		at->coverage->has_undeclared |= count > 0;
		return 0;
	}

	if (node)
		node = autofdo_set__findnew(&node->lines, position_in(at, scope, pos), "");
	if (!node)
		return -ENOMEM;
	return count_line(node, at->earlier + at->body->rank, discriminator.copy, count);
}

/* Sets *@scope to the innermost one at @addr, or to NULL if that is not in the body at hand. */
static int find_scope(const struct attribution *at, u64 addr, struct dwarf_scope **scope)
{
	int err = dwarf_index__find_scope(at->index, addr, scope);
	struct dwarf_scope *outermost = err ? NULL : *scope;

	while (outermost && outermost->caller)
		outermost = outermost->caller;
	if (outermost != at->body->scope)
		*scope = NULL;
	return err == -ENOENT ? 0 : err;
}

/* An inlined call may begin or end inside a row, which is then halved. */
static int add_row(u64 start, u64 end, const struct source_pos *pos, void *arg)
{
	u64 middle = start + (end - start) / 2;
	const struct attribution *at = arg;
	struct dwarf_scope *first, *last;
	int err = find_scope(at, start, &first) ?: find_scope(at, end - 1, &last);

	if (err)
		return err;
	if (first != last)
		return add_row(start, middle, pos, arg) ?: add_row(middle, end, pos, arg);
	return first ? add_code(at, first, start, end, pos) : 0;
}

/* Takes in all of it, since a compiler reads a 0 as cold, and a gap as unknown. */
static int add_body(struct attribution *at, struct autofdo_body *body)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t offset = 0;
	int err = 0;

	at->body = body;
	while (!err && (offset = dwarf_ranges(&body->scope->die, offset, &base, &start, &end)) > 0)
		err = dwarf_index__walk_lines(at->index, start, end, add_row, at);
	return err;
}

static int add_entries(const struct attribution *at, struct autofdo_body *body, u64 count)
{
	struct autofdo_node *function;

	autofdo_coverage__mark(at->coverage, body);
	function = function_of(at, body);
	if (!function)
		return -ENOMEM;
	function->count += count;
	return 0;
}

static int add_target(struct attribution *at, struct autofdo_body *caller, u64 addr,
		      const char *name, u64 count)
{
	struct dwarf_scope *scope;
	struct autofdo_node *node;
	struct source_pos pos;
	int err;

	at->body = caller;
	err = dwarf_index__find_line(at->index, addr, &pos) ?: find_scope(at, addr, &scope);
	if (err || !scope || !pos.line || !is_declared(at, scope))
		return err == -ENOENT ? 0 : err;

	autofdo_coverage__mark(at->coverage, caller);
	node = enter_scope(at, scope, 0);
	if (node)
		node = autofdo_set__findnew(&node->lines, position_in(at, scope, &pos), "");
	if (node)
		node = autofdo_set__findnew_name(&node->callees, name);
	if (!node)
		return -ENOMEM;
	node->count += count;
	return 0;
}

static int add_branch(struct attribution *at, const struct autofdo_pair *branch)
{
	const struct autofdo_binary *binary = at->coverage->binary;
	u64 from = binary->code_start + branch->from, to = binary->code_start + branch->to;
	struct autofdo_body *caller = NULL, *callee;
	int err = autofdo_coverage__find(at->coverage, to, &callee);

	if (err || !callee || to != callee->entry)
		return err;
	if (branch->from != AUTOFDO_OUTSIDE && autofdo_coverage__find(at->coverage, from, &caller))
		return -ENOMEM;

	/* A loop can start at the first instruction. */
	if (caller == callee && autofdo_binary__is_jump(binary, from))
		return 0;

	/* No source line calls a tail. It stands for the entry where the rest was inlined. */
	if (callee->is_tail) {
		if (caller && !strcmp(caller->name, callee->name))
			return 0;
		caller = NULL;
	}

	err = add_entries(at, callee, branch->count);
	if (!err && caller)
		err = add_target(at, caller, from, callee->name, branch->count);
	return err;
}

int autofdo__attribute(struct autofdo_coverage *coverage, const struct autofdo_pairs *branches,
		       enum autofdo_format format, u32 earlier, struct autofdo_set *functions)
{
	struct attribution at = {
		.coverage = coverage,
		.index = coverage->binary->index,
		.functions = functions,
		.format = format,
		.earlier = earlier,
	};
	struct autofdo_body *body;
	int err = 0;

	for (u32 i = 0; !err && branches && i < branches->nr; i++)
		err = add_branch(&at, &branches->entries[i]);

	list_for_each_entry(body, &coverage->bodies, node) {
		export__progress("Finding source lines: %u of %u functions", body->rank,
				 coverage->nr_bodies);
		if (!err && !branches)
			err = add_entries(&at, body, body->is_tail ? 0 : body->nr_entries);
		err = err ?: add_body(&at, body);
	}
	export__clear_progress();
	return err;
}
