// SPDX-License-Identifier: GPL-2.0
/* A flame graph as one SVG file. Names only ever appear as character data. */
#include "stacks.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "hashmap.h"
#include "outbuf.h"
#include "util.h"

/* In pixels. flamegraph.js has the same. */
#define WIDTH		1200
#define MARGIN		12
#define TOP		64
#define ROW		18
#define LETTER_WIDTH	6.7
#define MIN_WIDTH	2
/* Beyond this, browsers get slow, so those under SURE_WIDTH are left out. */
#define MAX_BOXES	8000
#define SURE_WIDTH	32
#define MAX_LABEL	1024
#define NARROW_COLOR	0xe4e6ea

asm(".pushsection .rodata\n"
	".globl flamegraph_js\n"
	"flamegraph_js: .incbin \"util/export/flamegraph.js\"\n"
	".byte 0\n"
	".popsection");

/* A function's name picks one of 16 shades, so that neighbors differ. */
static const struct {
	const char *name;
	u32 rgb, step;
} kinds[] = {
	[STACK_USER]	= { "user",	0xf4845a, 0x000300 },
	[STACK_KERNEL]	= { "kernel",	0x74a9e6, 0x020201 },
	[STACK_JIT]	= { "JIT",	0x6cc280, 0x030100 },
	[STACK_INLINED]	= { "inlined",	0xfbe08a, 0x000103 },
	[STACK_CUT]	= { "cut chains", 0xf3a3c6, 0 },
	[STACK_LABEL]	= { "command",	0xc9ced6, 0 },
};

struct box {
	const struct stack_name *name;
	u32 depth;
	/* The periods of all stacks before it, and of the one that ends in it. */
	u64 left, self;
	struct stack_count count;
};

struct picture {
	const struct stacks *stacks;
	/* Pixels for a period of 1. */
	double scale;
	struct box *boxes;
	size_t nr, capacity;
};

static u32 color(const struct stack_name *name)
{
	return kinds[name->kind].rgb + kinds[name->kind].step * hash_bits(str_hash(name->text), 4);
}

static void print_text(FILE *out, const char *text, size_t len)
{
	for (const char *end = text + len; text < end; text++) {
		size_t plain = min(strcspn(text, "<>&"), (size_t)(end - text));

		fwrite(text, 1, plain, out);
		text += plain;
		if (text < end)
			fputs(*text == '<' ? "&lt;" : *text == '>' ? "&gt;" : "&amp;", out);
	}
}

static void print_rect(FILE *out, double x, int y, double width, int height, u32 rgb)
{
	fprintf(out, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"#%06x\"/>",
		x, y, width, height, rgb);
}

static void print_count(FILE *out, const struct stacks *stacks, struct stack_count count)
{
	fprintf(out, "%" PRIu64 " sample%s", count.samples, count.samples == 1 ? "" : "s");
	if ((stacks->is_clock || stacks->is_off_cpu) && count.period >= NSEC_PER_SEC)
		fprintf(out, ", %.3f s", (double)count.period / NSEC_PER_SEC);
	else if (stacks->is_clock || stacks->is_off_cpu)
		fprintf(out, ", %.3f ms", (double)count.period / NSEC_PER_MSEC);
	else if (count.period != count.samples)
		fprintf(out, ", %" PRIu64 " events", count.period);
}

/* The bytes that the first @nr characters take. */
static size_t utf8_prefix(const char *text, int nr)
{
	size_t len = 0;

	while (text[len] && ((text[len] & 0xc0) == 0x80 || nr--))
		len++;
	return len;
}

/* Not as in Rust's <T as Trait>, Go's pkg.(*T) or operator<. */
static bool opens_arguments(const char *name, const char *at)
{
	return at > name && (!strchr(".: ", at[-1]) || (at > name + 1 && at[-2] == '<')) &&
	       at[0] != at[-1] && (at - name < 8 || !strstarts(at - 8, "operator"));
}

/* Returns @name without the arguments of templates and functions, in @buf, or as it is. */
static const char *abridge(const char *name, char buf[MAX_LABEL])
{
	size_t len = 0;
	int level = 0;

	for (const char *at = name; *at; at++) {
		if (len + 2 >= MAX_LABEL)
			return name;
		level -= level && (*at == '>' || *at == ')');
		if (!level)
			buf[len++] = *at;
		level += (*at == '<' || *at == '(') && (level || opens_arguments(name, at));
	}
	buf[len] = '\0';
	return level ? name : buf;
}

static void print_label(FILE *out, const char *name, int room)
{
	char buf[MAX_LABEL];
	bool fits;

	if (name[utf8_prefix(name, room)])
		name = abridge(name, buf);
	/* Then take what follows the last "::" of C++ and Rust, or ")." of Go. */
	for (const char *at = name[utf8_prefix(name, room)] ? name : ""; *at; at++) {
		if ((strstarts(at, "::") || strstarts(at, ").")) && at[2])
			name = at + 2;
	}
	fits = !name[utf8_prefix(name, room)];
	print_text(out, name, utf8_prefix(name, fits ? room : room - 1));
	fputs(fits ? "" : "&#8230;", out);
}

static void print_box(FILE *out, const struct picture *p, const struct box *box)
{
	double x = MARGIN + box->left * p->scale, width = box->count.period * p->scale;
	double callees = width - box->self * p->scale;
	int y = TOP + box->depth * ROW, room = (width - 6) / LETTER_WIDTH;

	/* Those that are drawn cover this. The others must not look like its own time. */
	if (callees >= 1)
		print_rect(out, x, y + ROW, callees - 0.5, ROW - 1, NARROW_COLOR);
	fputs("<g><title>", out);
	print_text(out, box->name->text, box->name->len);
	fprintf(out, box->depth ? " (%s, " : " (", kinds[box->name->kind].name);
	print_count(out, p->stacks, box->count);
	fprintf(out, ", %.2f%%)</title>", 100.0 * box->count.period / p->stacks->total.period);
	print_rect(out, x, y, width - 0.5, ROW - 1, color(box->name));
	if (room >= 3) {
		fprintf(out, "<text x=\"%.1f\" y=\"%d\">", x + 3, y + ROW - 5);
		print_label(out, box->name->text, room);
		fputs("</text>", out);
	}
	fputs("</g>\n", out);
}

/* How many outer frames @stack has in common with the next. */
static u32 nr_shared(const struct stack *stack)
{
	const struct stack *next = stack__of(rb_next(&stack->node));
	u32 nr = 0, limit = next ? min(stack->nr, next->nr) : 0;

	while (nr < limit && stack->frames[nr].name == next->frames[nr].name)
		nr++;
	return nr;
}

/* A box spans the stacks in a row that have the same frames down to its depth. */
static int find_boxes(struct picture *p)
{
	struct stack_count sum = {}, *starts = calloc(STACK_MAX_FRAMES, sizeof(*starts));
	int err = starts ? 0 : -ENOMEM;
	const struct stack *stack;
	u32 shared = 0;

	stacks__for_each(p->stacks, stack) {
		for (u32 i = shared; !err && i < stack->nr; i++)
			starts[i] = sum;
		stack_count__add(&sum, stack->count);
		shared = nr_shared(stack);
		for (u32 i = shared; !err && i < stack->nr &&
		     (sum.period - starts[i].period) * p->scale >= MIN_WIDTH; i++) {
			const struct box box = {
				stack->frames[i].name, i, starts[i].period,
				i + 1 == stack->nr ? stack->count.period : 0,
				{ sum.samples - starts[i].samples, sum.period - starts[i].period },
			};

			err = realloc_array_as_needed(p->boxes, p->capacity, p->nr, NULL);
			if (!err)
				p->boxes[p->nr++] = box;
		}
	}
	free(starts);
	return err;
}

/* So a caller comes before its callees. */
static int widest_first(const void *va, const void *vb)
{
	const struct box *a = va, *b = vb;

	if (a->count.period != b->count.period)
		return a->count.period > b->count.period ? -1 : 1;
	return (int)(a->depth - b->depth) ?: (a->left > b->left) - (a->left < b->left);
}

static void print_key(FILE *out, int *x, u32 rgb, const char *text)
{
	print_rect(out, *x, 40, 12, 12, rgb);
	fprintf(out, "<text x=\"%d\" y=\"50\">%s</text>\n", *x + 17, text);
	*x += 34 + 7 * strlen(text);
}

static void print_heading(FILE *out, const struct stacks *stacks, int height)
{
	int x = MARGIN;

	fprintf(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\">\n"
		"<style>\n"
		"text { font: 11px 'DejaVu Sans Mono', Menlo, Consolas, monospace; fill: #1c1e21 }\n"
		"#heading text { font: 12px sans-serif; fill: #555b64 }\n"
		"#heading #event { font-size: 17px; font-weight: bold; fill: #1c1e21 }\n"
		"</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		"<g id=\"heading\">\n<text x=\"%d\" y=\"26\"><tspan id=\"event\">",
		WIDTH, height, WIDTH, height, MARGIN);
	print_text(out, stacks->event->text, stacks->event->len);
	fputs("</tspan><tspan dx=\"10\">", out);
	print_count(out, stacks, stacks->total);
	fputs("</tspan></text>\n", out);
	for (int kind = 0; kind < STACK_LABEL; kind++)
		print_key(out, &x, kinds[kind].rgb + 8 * kinds[kind].step, kinds[kind].name);
	print_key(out, &x, NARROW_COLOR, "too narrow to draw");
	fputs("</g>\n", out);
}

/*
 * What flamegraph.js draws from. Each name has a line, by its ID: the kind, color,
 * text and abridged text, with tabs between them. Each stack has one too: how many
 * frames it shares with the last, the IDs of the others, its samples and period.
 * libxml2 refuses over 10 MB of text in one piece, and a comment starts another.
 */
static void print_data(FILE *fp, const struct stacks *stacks)
{
	const struct stack_name *name;
	const struct stack *stack;
	u32 shared = 0, nr = 0;
	char buf[SZ_64K];
	struct outbuf out;

	fprintf(fp, "<metadata id=\"names\" data-unit=\"%s\">\n",
		stacks->is_clock || stacks->is_off_cpu ? "ns" : "events");
	list_for_each_entry(name, &stacks->table.names, node) {
		const char *label = abridge(name->text, buf);

		fprintf(fp, "%s\t%06x\t", kinds[name->kind].name, color(name));
		print_text(fp, name->text, name->len);
		fputc('\t', fp);
		print_text(fp, label, strcmp(label, name->text) ? strlen(label) : 0);
		fputs(++nr % 64 ? "\n" : "\n<!---->", fp);
	}

	fputs("</metadata>\n<metadata id=\"stacks\">", fp);
	outbuf__init(&out, buf, sizeof(buf), fp);
	stacks__for_each(stacks, stack) {
		outbuf__add_unsigned(&out, shared);
		for (u32 i = shared; i < stack->nr + 2; i++) {
			outbuf__addch(&out, ' ');
			outbuf__add_unsigned(&out, i < stack->nr ? stack->frames[i].name->id :
					     i == stack->nr ? stack->count.samples :
					     stack->count.period);
		}
		outbuf__addstr(&out, ++nr % 64 ? "\n" : "\n<!---->");
		shared = nr_shared(stack);
	}
	outbuf__flush(&out);
	fprintf(fp, "</metadata>\n<script><![CDATA[\n%s]]></script>\n", flamegraph_js);
}

static int print_flamegraph(FILE *out, void *arg)
{
	const struct stacks *stacks = arg;
	struct picture p = { .stacks = stacks };
	u32 deepest = 0;

	p.scale = (WIDTH - 2.0 * MARGIN) / stacks->total.period;
	if (find_boxes(&p)) {
		free(p.boxes);
		return -ENOMEM;
	}
	qsort(p.boxes, p.nr, sizeof(*p.boxes), widest_first);
	while (p.nr > MAX_BOXES && p.boxes[p.nr - 1].count.period * p.scale < SURE_WIDTH)
		p.nr--;
	for (size_t i = 0; i < p.nr; i++)
		deepest = max(deepest, p.boxes[i].depth);

	print_heading(out, stacks, TOP + (deepest + 2) * ROW + MARGIN);
	fputs("<g id=\"boxes\">\n", out);
	for (size_t i = 0; i < p.nr; i++)
		print_box(out, &p, &p.boxes[i]);
	fputs("</g>\n", out);
	print_data(out, stacks);
	fputs("</svg>\n", out);
	free(p.boxes);
	return 0;
}

const struct stack_format stack_format__flamegraph = {
	.detail = STACK_KINDS, .print = print_flamegraph,
};
