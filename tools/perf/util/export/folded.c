// SPDX-License-Identifier: GPL-2.0
/* One line for each stack: "comm;outer;...;leaf PERIOD". */
#include "stacks.h"

#include <linux/sizes.h>

#include "outbuf.h"

/* The format has no escapes. */
static void defuse(char *name)
{
	char *space = strrchr(name, ' ');

	for (char *at = name; (at = strchr(at, ';'));)
		*at = ':';
	/* Readers would take this for a second count, and the next for a comment. */
	if (space && !space[1 + strspn(space + 1, "0123456789.")])
		*space = '_';
	if (name[0] == '#' && name[1] == ' ')
		name[1] = '_';
}

static int print_folded(FILE *fp, void *arg)
{
	const struct stacks *stacks = arg;
	const struct stack *stack;
	struct stack_name *name;
	char buf[SZ_64K];
	struct outbuf out;

	list_for_each_entry(name, &stacks->table.names, node)
		defuse(name->text);

	outbuf__init(&out, buf, sizeof(buf), fp);
	stacks__for_each(stacks, stack) {
		for (u32 i = 0; i < stack->nr; i++) {
			outbuf__add(&out, stack->frames[i].name->text, stack->frames[i].name->len);
			outbuf__addch(&out, i + 1 < stack->nr ? ';' : ' ');
		}
		outbuf__add_unsigned(&out, stack->count.period);
		outbuf__addch(&out, '\n');
	}
	outbuf__flush(&out);
	return 0;
}

const struct stack_format stack_format__folded = { .print = print_folded };
