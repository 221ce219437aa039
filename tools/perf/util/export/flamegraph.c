// SPDX-License-Identifier: GPL-2.0
/*
 * A flame graph as one SVG file. It has a picture of the boxes that are wide
 * enough to see, and the whole tree as text, from which flamegraph.js draws
 * other views. Names only ever appear as character data.
 */
#include "stacks.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "outbuf.h"

/* In pixels. flamegraph.js has the same. */
#define WIDTH		1200
#define MARGIN		12
#define TOP		64
#define ROW		18
#define LETTER_WIDTH	6.7
#define MIN_WIDTH	2
/* Beyond this, browsers get slow, so the narrowest are left out. */
#define MAX_BOXES	8000
#define MAX_LABEL	1024
#define NARROW_COLOR	0xe4e6ea

asm(".pushsection .rodata\n"
	".globl flamegraph_js\n"
	"flamegraph_js: .incbin \"util/export/flamegraph.js\"\n"
	".byte 0\n"
	".popsection");

/* A function's color lies between two, by its name, so that neighbors differ. */
static const struct {
	const char *name;
	u32 from, to;
} kinds[] = {
	[STACK_USER]	= { "user",	0xf4845f, 0xfbb454 },
	[STACK_KERNEL]	= { "kernel",	0x74a9e6, 0x9ccbf2 },
	[STACK_JIT]	= { "JIT",	0x6cc287, 0xa3d977 },
	[STACK_INLINED]	= { "inlined",	0xfbe08a, 0xfdeeb5 },
	[STACK_COMM]	= { "command",	0xc9ced6, 0xc9ced6 },
	[STACK_CUT]	= { "cut chains", 0xf3a3c6, 0xf3a3c6 },
};

static const struct stack_function everything = { .name = "all", .kind = STACK_COMM };

static u32 blend(enum stack_kind kind, u32 share)
{
	u32 rgb = 0;

	for (int shift = 0; shift < 24; shift += 8) {
		u32 from = kinds[kind].from >> shift & 0xff;
		u32 to = kinds[kind].to >> shift & 0xff;

		rgb |= (from * (255 - share) + to * share) / 255 << shift;
	}
	return rgb;
}

static u32 color(const struct stack_function *function)
{
	return blend(function->kind, hash_bits(str_hash(function->name), 8));
}

static void print_text(struct outbuf *out, const char *text, size_t len)
{
	for (const char *end = text + len; text < end; text++) {
		size_t plain = min(strcspn(text, "<>&\xef"), (size_t)(end - text));

		outbuf__add(out, text, plain);
		text += plain;
		if (text == end)
			break;
		/* XML has no way to write U+FFFE and U+FFFF. */
		if (!strncmp(text, "\xef\xbf\xbe", 3) || !strncmp(text, "\xef\xbf\xbf", 3)) {
			outbuf__addstr(out, "&#xfffd;");
			text += 2;
		} else if (*text == '\xef') {
			outbuf__addch(out, *text);
		} else {
			outbuf__addstr(out, *text == '<' ? "&lt;" :
					    *text == '>' ? "&gt;" : "&amp;");
		}
	}
}

/* For markup and figures, which are short. */
static void __printf(2, 3) print(struct outbuf *out, const char *fmt, ...)
{
	char buf[512];
	va_list args;

	va_start(args, fmt);
	outbuf__add(out, buf, vscnprintf(buf, sizeof(buf), fmt, args));
	va_end(args);
}

static void print_rect(struct outbuf *out, double x, int y, double width, int height, u32 rgb)
{
	print(out, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"#%06x\"/>",
	      x, y, width, height, rgb);
}

static void print_key(struct outbuf *out, int x, u32 rgb, const char *text)
{
	print_rect(out, x, 40, 12, 12, rgb);
	print(out, "<text x=\"%d\" y=\"50\">%s</text>\n", x + 17, text);
}

static bool is_time(const struct stacks *stacks)
{
	return stacks->is_clock || stacks->is_off_cpu;
}

static void print_count(struct outbuf *out, const struct stacks *stacks, struct stack_count count)
{
	print(out, "%" PRIu64 " sample%s", count.samples, count.samples == 1 ? "" : "s");
	if (is_time(stacks) && count.period >= NSEC_PER_SEC)
		print(out, ", %.3f s", (double)count.period / NSEC_PER_SEC);
	else if (is_time(stacks))
		print(out, ", %.3f ms", (double)count.period / NSEC_PER_MSEC);
	else if (count.period != count.samples)
		print(out, ", %" PRIu64 " events", count.period);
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
	return at > name && (isalnum(at[-1]) || strchr("_>)", at[-1])) &&
	       (at - name < 8 || !strstarts(at - 8, "operator"));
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

/* What follows the last "::" of C++ and Rust, or ")." of Go. */
static const char *unqualified(const char *name)
{
	const char *last = name;

	for (const char *at = name; *at; at++) {
		if ((strstarts(at, "::") || strstarts(at, ").")) && at[2])
			last = at + 2;
	}
	return last;
}

static double width_of(const struct stacks *stacks, u64 period)
{
	return (WIDTH - 2.0 * MARGIN) * period / stacks->root->total.period;
}

static void print_box(struct outbuf *out, const struct stacks *stacks,
		      const struct stack_node *node, u64 left, int depth)
{
	const struct stack_function *function = node->function ?: &everything;
	double x = MARGIN + width_of(stacks, left), width = width_of(stacks, node->total.period);
	int y = TOP + depth * ROW, room = (width - 6) / LETTER_WIDTH;
	const char *name = function->name;

	print(out, "<g><title>");
	print_text(out, name, strlen(name));
	print(out, " (");
	if (node->function)
		print(out, "%s, ", kinds[function->kind].name);
	print_count(out, stacks, node->total);
	print(out, ", %.2f%%)</title>", 100.0 * node->total.period / stacks->root->total.period);
	print_rect(out, x, y, width - 0.5, ROW - 1, color(function));
	if (room >= 3) {
		char buf[MAX_LABEL];
		bool fits;

		if (name[utf8_prefix(name, room)])
			name = abridge(name, buf);
		if (name[utf8_prefix(name, room)])
			name = unqualified(name);
		fits = !name[utf8_prefix(name, room)];
		print(out, "<text x=\"%.1f\" y=\"%d\">", x + 3, y + ROW - 5);
		print_text(out, name, utf8_prefix(name, fits ? room : room - 1));
		print(out, "%s</text>", fits ? "" : "&#8230;");
	}
	print(out, "</g>\n");
}

/* Returns the number of boxes that are at least @min_width wide, and the rows that they take. */
static size_t count_boxes(const struct stacks *stacks, int min_width, int *rows)
{
	const struct stack_node *node = stacks->root;
	size_t nr = 0;

	*rows = 0;
	for (int depth = 0; node; node = stack_node__next(node, &depth)) {
		if (width_of(stacks, node->total.period) >= min_width) {
			*rows = max(*rows, depth + 2);
			nr++;
		}
	}
	return nr;
}

/* Shade the narrow children of @node, or they would look like its own time. */
static void print_narrow(struct outbuf *out, const struct stacks *stacks,
			 const struct stack_node *node, u64 left, int depth, int min_width)
{
	const struct stack_node *child;
	u64 run = 0;

	stack_node__for_each_child(node, child) {
		bool is_narrow = width_of(stacks, child->total.period) < min_width;

		run += is_narrow ? child->total.period : 0;
		if (is_narrow && stack_node__sibling(child))
			continue;
		if (width_of(stacks, run) >= 1)
			print_rect(out, MARGIN + width_of(stacks, left), TOP + (depth + 1) * ROW,
				   width_of(stacks, run) - 0.5, ROW - 1, NARROW_COLOR);
		left += run + child->total.period;
		run = 0;
	}
}

static int print_boxes(struct outbuf *out, const struct stacks *stacks, int min_width, int rows)
{
	const struct stack_node *node = stacks->root;
	/* Where the next box of each row starts. */
	u64 *left = calloc(rows + 1, sizeof(*left));

	if (!left)
		return -ENOMEM;

	print(out, "<g id=\"boxes\">\n");
	for (int depth = 0; node; node = stack_node__next(node, &depth)) {
		if (depth >= rows)
			continue;
		if (width_of(stacks, node->total.period) >= min_width) {
			print_box(out, stacks, node, left[depth], depth);
			print_narrow(out, stacks, node, left[depth], depth, min_width);
		}
		left[depth + 1] = left[depth];
		left[depth] += node->total.period;
	}
	print(out, "</g>\n");
	free(left);
	return 0;
}

static void print_heading(struct outbuf *out, const struct stacks *stacks, int height)
{
	const struct stack_function *function;
	unsigned int used = 0;
	int x = MARGIN;

	print(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
	      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\">\n",
	      WIDTH, height, WIDTH, height);
	print(out, "<style>\n"
	      "text { font: 11px 'DejaVu Sans Mono', Menlo, Consolas, monospace; fill: #1c1e21 }\n"
	      "#heading text { font: 12px sans-serif; fill: #555b64 }\n"
	      "#heading #event { font-size: 17px; font-weight: bold; fill: #1c1e21 }\n"
	      "</style>\n"
	      "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
	      "<g id=\"heading\">\n<text x=\"%d\" y=\"26\"><tspan id=\"event\">", MARGIN);
	print_text(out, stacks->event, strlen(stacks->event));
	print(out, "</tspan><tspan dx=\"10\">");
	print_count(out, stacks, stacks->root->total);
	print(out, "</tspan></text>\n");

	list_for_each_entry(function, &stacks->table.functions, node)
		used |= 1 << function->kind;
	for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++) {
		if (!(used & 1 << kind) || kind == STACK_COMM)
			continue;
		print_key(out, x, blend(kind, 128), kinds[kind].name);
		x += 34 + 7 * strlen(kinds[kind].name);
	}
	print_key(out, x, NARROW_COLOR, "too narrow to draw");
	print(out, "</g>\n");
}

/* libxml2 refuses over 10 MB of text in one piece. A comment starts another. */
static void end_line(struct outbuf *out, size_t *piece)
{
	outbuf__addch(out, '\n');
	if (outbuf__total(out) - *piece > SZ_1M) {
		outbuf__addstr(out, "<!---->");
		*piece = outbuf__total(out);
	}
}

/*
 * Each function has a line, in the order of the IDs: its kind, color, name and
 * abridged name, with tabs between them. Each stack has one too: how many
 * frames it shares with the last, the IDs of the others, its samples and period.
 */
static void print_data(struct outbuf *out, const struct stacks *stacks)
{
	const struct stack_node *node = stacks->root;
	const struct stack_function *function;
	bool in_line = false;
	size_t piece = 0;
	int depth = 0;

	print(out, "<metadata id=\"functions\" data-unit=\"%s\">%s\t%06x\tall\n",
	      is_time(stacks) ? "ns" : "events", kinds[STACK_COMM].name, color(&everything));
	list_for_each_entry(function, &stacks->table.functions, node) {
		char buf[MAX_LABEL];
		const char *label = abridge(function->name, buf);

		print(out, "%s\t%06x\t", kinds[function->kind].name, color(function));
		print_text(out, function->name, strlen(function->name));
		if (strcmp(label, function->name)) {
			outbuf__addch(out, '\t');
			print_text(out, label, strlen(label));
		}
		end_line(out, &piece);
	}

	print(out, "</metadata>\n<metadata id=\"stacks\">");
	while ((node = stack_node__next(node, &depth))) {
		struct stack_count self = stack_node__self(node);

		if (!in_line)
			outbuf__add_unsigned(out, depth - 1);
		in_line = !self.samples;
		outbuf__addch(out, ' ');
		outbuf__add_unsigned(out, node->function->id);
		if (self.samples) {
			outbuf__addch(out, ' ');
			outbuf__add_unsigned(out, self.samples);
			outbuf__addch(out, ' ');
			outbuf__add_unsigned(out, self.period);
			end_line(out, &piece);
		}
	}
	print(out, "</metadata>\n");
}

static int print_flamegraph(struct stacks *stacks, FILE *fp)
{
	int min_width = MIN_WIDTH, rows, err;
	char buf[SZ_64K];
	struct outbuf out;

	while (count_boxes(stacks, min_width, &rows) > MAX_BOXES && min_width < 32)
		min_width *= 2;

	outbuf__init(&out, buf, sizeof(buf), fp);
	print_heading(&out, stacks, TOP + rows * ROW + MARGIN);
	err = print_boxes(&out, stacks, min_width, rows);
	print_data(&out, stacks);
	outbuf__flush(&out);
	fprintf(fp, "<script><![CDATA[\n%s]]></script>\n</svg>\n", flamegraph_js);
	return err;
}

const struct stack_format stack_format__flamegraph = {
	.detail = STACK_DETAIL_KIND,
	.print = print_flamegraph,
};
