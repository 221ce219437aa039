// SPDX-License-Identifier: GPL-2.0
/* One line for each stack: "comm;outer;...;leaf PERIOD". */
#include "stacks.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "strbuf.h"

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

static int print_folded(struct stacks *stacks, FILE *out)
{
	const struct stack_node *node = stacks->root, *last = node;
	struct strbuf line = STRBUF_INIT;
	int depth = 0, err = 0;

	while (!ferror(out) && (node = stack_node__next(node, &depth))) {
		u64 period = stack_node__self(node).period;

		for (; last != node->parent; last = last->parent)
			line.len -= strlen(last->function->name) + 1;
		last = node;

		err = strbuf_addch(&line, ';') ?: strbuf_addstr(&line, node->function->name);
		if (err)
			break;
		defuse(line.buf + line.len - strlen(node->function->name));
		if (period) {
			fwrite(line.buf + 1, 1, line.len - 1, out);
			fprintf(out, " %" PRIu64 "\n", period);
		}
	}
	strbuf_release(&line);
	return err ? -ENOMEM : 0;
}

const struct stack_format stack_format__folded = {
	.detail = STACK_DETAIL_NAME,
	.print = print_folded,
};
