// SPDX-License-Identifier: GPL-2.0
/*
 * Turns the text of a value back into the value. Rather than have an inverse for
 * each way of printing, this prints likely values until one gives the text.
 *
 * A text has parts, as in "be,0,4" or "8:0", and a part has words, as in "A|B".
 */
#include "filter.h"

#include <endian.h>
#include <stdlib.h>
#include <linux/bits.h>

#define SEPARATORS	" ,:/.()"
#define MAX_PARTS	16
/* Every value below this is tried: modes, signals, and most commands and enums. */
#define SMALL_VALUES	0x10000
#define SMALL_NEGATIVES	256

struct text {
	char	buf[1024];
	char	*parts[MAX_PARTS];
	int	nr;
};

enum speller { BY_COMMAND, BY_COMMAND_WITH_PREFIX, BY_FORMAT };

struct search {
	const struct tp_printer_opts	*opts;
	const struct tp_item		*item;
	enum speller			speller;
	int				nr_bits;
	/* A record that ends with the field. */
	u8				*data;
	/* The last value that was spelled. */
	struct text			text;
};

static void text__split(struct text *text)
{
	char *state, *part = strtok_r(text->buf, SEPARATORS, &state);

	for (text->nr = 0; part && text->nr < MAX_PARTS; part = strtok_r(NULL, SEPARATORS, &state))
		text->parts[text->nr++] = part;
}

/* The words of a part, without any "label=". */
static char *text__words(const struct text *text, int part)
{
	return (strchr(text->parts[part], '=') ?: text->parts[part] - 1) + 1;
}

/* Returns the part that has @word, or -1. */
static int text__find(const struct text *text, const char *word)
{
	for (int i = 0; i < text->nr; i++) {
		const char *pos = text__words(text, i);

		do {
			size_t len = strcspn(pos, "|");

			if (tp_word_is(pos, len, word))
				return i;
			pos += len;
		} while (*pos++);
	}
	return -1;
}

/* @parts has a bit for each that is to be compared. */
static bool text__differs(const struct text *a, const struct text *b, u32 parts)
{
	for (int i = 0; i < MAX_PARTS; i++) {
		if (parts & BIT(i) &&
		    strcmp(i < a->nr ? a->parts[i] : "", i < b->nr ? b->parts[i] : ""))
			return true;
	}
	return false;
}

static bool depends_on_others(const struct tp_item *item)
{
	for (int i = 0; i < item->nr_pieces; i++) {
		if (!tp_expr__uses_only(item->pieces[i].expr, item->field))
			return true;
	}
	return false;
}

/* Returns false if the speller has nothing to say about this field. */
static bool spell(struct search *s, u64 value, struct text *text)
{
	const struct tep_format_field *field = s->item->field;
	bool big_endian = tep_is_file_bigendian(field->event->tep);
	struct tp_record record = {
		s->data, field->offset + field->size, big_endian != (__BYTE_ORDER == __BIG_ENDIAN)
	};
	struct outbuf out;

	outbuf__init(&out, text->buf, sizeof(text->buf), /*fp=*/NULL);
	if (s->speller == BY_FORMAT && !depends_on_others(s->item)) {
		for (int i = 0; i < field->size; i++, value >>= 8)
			s->data[field->offset + (big_endian ? field->size - 1 - i : i)] = value;
		tp_item__print(s->item, &record, &out);
	} else if (s->speller != BY_FORMAT && s->opts->spell_value) {
		s->opts->spell_value(s->opts->ctx, &s->item->user, value,
				     s->speller == BY_COMMAND_WITH_PREFIX, &out);
	}
	outbuf__flush(&out);
	text__split(text);
	return text->nr;
}

/* Looks for @word in those tables of @expr that are about the field's bits, in their places. */
static bool find_in_format(const struct tp_expr *expr, const struct tep_format_field *field,
			   const char *word, u64 *value)
{
	const struct tp_expr *operand = expr->left;

	if (expr->op == OP_CHOICE)
		return find_in_format(expr->left, field, word, value) ||
		       find_in_format(expr->right, field, word, value);

	for (int i = 0; i < expr->nr_names; i++) {
		if (strcmp(word, expr->names[i].name))
			continue;
		if (operand->op == OP_AND && operand->right->op == OP_CONSTANT)
			operand = operand->left;
		*value = expr->names[i].value;
		return tp_expr__is_field(operand, field);
	}
	return false;
}

static bool find_in_tables(struct search *s, char *word, u64 *value)
{
	if (s->speller != BY_FORMAT)
		return s->opts->find_value &&
		       s->opts->find_value(s->opts->ctx, &s->item->user, word, value);

	for (int i = 0; i < s->item->nr_pieces; i++) {
		if (find_in_format(s->item->pieces[i].expr, s->item->field, word, value))
			return true;
	}
	return false;
}

static bool shows(struct search *s, u64 value, const char *word)
{
	/* The prefix may be typed for one word and not for the next. */
	if (s->speller != BY_FORMAT) {
		s->speller = BY_COMMAND;
		if (spell(s, value, &s->text) && text__find(&s->text, word) >= 0)
			return true;
		s->speller = BY_COMMAND_WITH_PREFIX;
	}
	return spell(s, value, &s->text) && text__find(&s->text, word) >= 0;
}

/* Values with fewer bits come before those that have them too. */
static bool find_by_printing(struct search *s, const char *word, u64 *value)
{
	*value = 0;
	if (!spell(s, 0, &s->text) && !spell(s, 1, &s->text))
		return false;
	if (shows(s, 0, word))
		return true;

	for (int bit = 0; bit < s->nr_bits; bit++) {
		*value = BIT_ULL(bit);
		if (shows(s, *value, word))
			return true;
	}
	/* As flags, these have nearly every word. */
	for (*value = -1; *value > (u64)-SMALL_NEGATIVES; --*value) {
		if (shows(s, *value, word) && !strcmp(s->text.parts[0], word) && s->text.nr == 1)
			return true;
	}
	for (*value = 3; *value < SMALL_VALUES; ++*value) {
		if (shows(s, *value, word))
			return true;
	}
	for (int high = 16; high < s->nr_bits; high++) {
		for (int low = 0; low < high; low++) {
			*value = BIT_ULL(high) | BIT_ULL(low);
			if (shows(s, *value, word))
				return true;
		}
	}
	return false;
}

/* The bits that make @part show @number. What each bit shows alone is its weight. */
static u64 place_number(struct search *s, int part, u64 number)
{
	u64 value = 0;

	for (int bit = 0; bit < s->nr_bits; bit++) {
		if (spell(s, BIT_ULL(bit), &s->text) && part < s->text.nr &&
		    strtoull(text__words(&s->text, part), NULL, 0) & number)
			value |= BIT_ULL(bit);
	}
	return value;
}

/* The bits that make a difference to @parts of the text of @value. */
static u64 find_mask(struct search *s, u64 value, u32 parts)
{
	u64 all = GENMASK_ULL(s->nr_bits - 1, 0), mask = 0;
	struct text other;

	if (!spell(s, value, &s->text))
		return all;
	for (int bit = 0; bit < s->nr_bits; bit++) {
		spell(s, value ^ BIT_ULL(bit), &other);
		if (text__differs(&s->text, &other, parts))
			mask |= BIT_ULL(bit);
	}

	/* Bits that make no difference one by one may do so together. */
	spell(s, value ^ (all & ~mask), &other);
	return !mask || text__differs(&s->text, &other, parts) ? all : mask;
}

static bool parse_words(struct search *s, const struct text *typed, int part, u64 *value)
{
	char copy[sizeof(typed->buf)], *rest = strcpy(copy, text__words(typed, part)), *word, *end;
	bool is_whole = typed->nr == 1 && !strchr(typed->parts[0], '=');

	while ((word = strsep(&rest, "|"))) {
		u64 bits = strtoull(word, &end, 0);

		if (!*word)
			return false;
		if (!*end && !is_whole)
			bits = place_number(s, part, bits);
		else if (*end && !find_in_tables(s, word, &bits) &&
			 !find_by_printing(s, word, &bits))
			return false;
		*value |= bits;
	}
	return true;
}

static bool parse(struct search *s, const char *input, u64 *value, u64 *mask)
{
	struct text typed;
	u32 parts = ~0;
	size_t len = 0;

	if (strlen(input) >= sizeof(typed.buf))
		return false;
	for (const char *pos = input; *pos; pos++) {
		if (*pos != ' ' || (*skip_spaces(pos) != '|' && len && typed.buf[len - 1] != '|'))
			typed.buf[len++] = *pos;
	}
	typed.buf[len] = '\0';

	/* A name in a table may have punctuation of its own. */
	if (strpbrk(typed.buf, SEPARATORS) && find_in_tables(s, typed.buf, value)) {
		*mask = find_mask(s, *value, parts);
		return true;
	}

	text__split(&typed);
	*value = 0;
	for (int i = 0; i < typed.nr; i++) {
		if (!parse_words(s, &typed, i, value))
			return false;
	}
	if (!typed.nr)
		return false;

	/* What was not typed, such as the level after a class, may be anything. */
	spell(s, *value, &s->text);
	if (typed.nr > 1 || strchr(typed.parts[0], '=')) {
		if (text__differs(&typed, &s->text, BIT(typed.nr) - 1))
			return false;
		if (typed.nr < s->text.nr)
			parts = BIT(typed.nr) - 1;
	} else if (s->text.nr > 1) {
		int part = text__find(&s->text, strsep(&typed.parts[0], "|"));

		parts = part < 0 ? parts : BIT(part);
	}
	*mask = find_mask(s, *value, parts);
	return true;
}

bool tp_item__parse(const struct tp_plan *plan, const struct tp_item *item, const char *text,
		    u64 *value, u64 *mask)
{
	const struct tep_format_field *field = item->field;
	struct search s = { &plan->printer->opts, item, .nr_bits = 8 * field->size };
	bool found;

	/* No record is larger. */
	if (!tp_size_is_integer(field->size) || field->offset != (u16)field->offset)
		return false;
	s.data = calloc(1, field->offset + field->size);
	if (!s.data)
		return false;

	found = parse(&s, text, value, mask);
	s.speller = BY_FORMAT;
	found = found || parse(&s, text, value, mask);
	free(s.data);
	return found;
}
