// SPDX-License-Identifier: GPL-2.0
/* Prints the fields of a record as their plan says, in the spelling of the kernel's vsprintf(). */
#include "internal.h"

#include <stdlib.h>
#include <linux/hash.h>
#include <linux/zalloc.h>
#include "util/string2.h"

/* Linux's values, whatever the host. */
#define FAMILY_INET	2
#define FAMILY_INET6	10
#define IPV6_SIZE	16

/* A record that is being printed. */
struct line {
	const struct tp_record		*record;
	const struct tp_printer_opts	*opts;
	void				*sample_ctx;
	struct outbuf			*out;
	/* Cleared by a beautifier whose text may change. */
	bool				lasting;
	int				nr_printed, nr_invalid;
};

struct tp_printer *tp_printer__new(const struct tp_printer_opts *opts)
{
	struct tp_printer *printer = zalloc(sizeof(*printer));

	if (printer)
		printer->opts = *opts;
	return printer;
}

void tp_printer__delete(struct tp_printer *printer)
{
	free(printer);
}

static void print_invalid(struct line *line)
{
	outbuf__addstr(line->out, "<invalid>");
	line->nr_invalid++;
}

static void print_number(struct tp_number number, u64 value, struct outbuf *out)
{
	value = tp_type__convert(number.type, value);

	if (number.style == TP_CHAR) {
		char c = value;

		outbuf__addch(out, '\'');
		outbuf__add_escaped(out, &c, 1);
		outbuf__addch(out, '\'');
	} else if (!value) {
		outbuf__addstr(out, number.style == TP_POINTER ? "NULL" : "0");
	} else if (number.style == TP_OCTAL) {
		outbuf__addch(out, '0');
		outbuf__add_digits(out, value, 8, 0, 0);
	} else if (number.style != TP_DECIMAL) {
		outbuf__add_hex(out, value);
	} else if (number.type.is_signed) {
		outbuf__add_signed(out, value);
	} else {
		outbuf__add_unsigned(out, value);
	}
}

static void print_integer(const struct tp_item *item, const struct tp_record *record,
			  struct outbuf *out)
{
	u64 value = item->expr ? tp_expr__number(item->expr, record) :
				 tp_record__integer(record, item->field);

	if (item->swapped)
		value = bswap_64(value) >> (64 - 8 * item->field->size);
	print_number(item->number, value, out);
}

/* With a NULL @out, only tells what would be printed. */
static enum tp_text print_piece(const struct tp_piece *piece, const struct tp_record *record,
				struct outbuf *out)
{
	if (piece->expr->yields == TP_YIELDS_TEXT)
		return tp_expr__print(piece->expr, record, out);
	if (out)
		print_number(piece->number, tp_expr__number(piece->expr, record), out);
	return TP_TEXT_UNNAMED;
}

static bool is_named(const struct tp_item *item, const struct tp_record *record)
{
	for (int i = 0; i < item->nr_pieces; i++) {
		if (print_piece(&item->pieces[i], record, NULL) == TP_TEXT_NAMED)
			return true;
	}
	return false;
}

static void print_names(const struct tp_item *item, const struct tp_record *record,
			struct outbuf *out)
{
	bool first = true;

	/* The kernel prints the number next to the name, and "-" or the like for no name. */
	if (item->has_conversion && !is_named(item, record)) {
		print_integer(item, record, out);
		return;
	}

	for (int i = 0; i < item->nr_pieces; i++) {
		const struct tp_piece *piece = &item->pieces[i];

		if (!first && print_piece(piece, record, NULL) == TP_TEXT_EMPTY)
			continue;
		if (!first || item->first_has_label) {
			outbuf__addstr(out, piece->glue_is_label && !first ? " " : "");
			outbuf__add(out, piece->glue, piece->glue_len);
			outbuf__addstr(out, piece->glue_is_label && piece->glue_len ? "=" : "");
		}
		first &= print_piece(piece, record, out) == TP_TEXT_EMPTY;
	}

	if (first)
		print_integer(item, record, out);
}

static void print_device(u64 dev, struct outbuf *out)
{
	outbuf__add_unsigned(out, (u32)dev >> TP_MINOR_BITS);
	outbuf__addch(out, ':');
	outbuf__add_unsigned(out, dev & ((1U << TP_MINOR_BITS) - 1));
}

static void print_constant_string(const struct tp_item *item, const struct tp_record *record,
				  struct outbuf *out)
{
	u64 addr = tp_record__integer(record, item->field);
	const char *text = addr ? tp_text__string(item->field->event->tep, addr) : NULL;

	if (text)
		outbuf__add_quoted(out, text, strlen(text));
	else
		print_integer(item, record, out);
}

/* How many of the @available characters, elements or bits are meant. */
static u32 count(const struct tp_item *item, const struct tp_record *record, u32 available)
{
	if (!item->expr || item->expr->yields != TP_YIELDS_NUMBER)
		return available;
	return min_t(u64, tp_expr__number(item->expr, record), available);
}

static void print_string(struct tp_bytes bytes, u32 most, struct outbuf *out)
{
	outbuf__add_quoted(out, (const char *)bytes.data, strnlen((const char *)bytes.data, most));
}

/* A string that a probe could read has at least its NUL. */
static void print_probe_string(struct tp_bytes bytes, struct outbuf *out)
{
	if (bytes.len)
		print_string(bytes, bytes.len, out);
	else
		outbuf__addstr(out, "(fault)");
}

static bool beautify(const struct tp_item *item, u64 value, struct line *line)
{
	return item->user.beautify && line->opts->beautify(line->sample_ctx, &item->user, value,
							   line->out, &line->lasting);
}

static void print_element(const struct tp_item *item, const u8 *pos, struct line *line)
{
	u64 value = tp_record__read(line->record, pos, item->number.type.size);
	struct tp_bytes string;

	if (beautify(item, value, line))
		return;

	if (item->number.style == TP_HEX)
		outbuf__add_hex(line->out, value);
	else if (item->number.style != TP_PROBE_STRING)
		print_number(item->number, value, line->out);
	else if (tp_record__follow(line->record, pos, 0, &string))
		print_probe_string(string, line->out);
	else
		print_invalid(line);
}

static void print_array(const struct tp_item *item, struct tp_bytes bytes, struct line *line)
{
	int size = item->number.type.size;
	u32 nr = count(item, line->record, bytes.len / size);

	outbuf__addch(line->out, '{');
	for (u32 i = 0; i < nr; i++) {
		if (i)
			outbuf__addch(line->out, ',');
		print_element(item, bytes.data + i * size, line);
	}
	outbuf__addch(line->out, '}');
}

static void print_hex_dump(const u8 *data, u32 len, const char *separator, struct outbuf *out)
{
	for (u32 i = 0; i < len; i++) {
		outbuf__add(out, separator, i && *separator);
		outbuf__add_digits(out, data[i], 16, 2, '0');
	}
}

/* A hex digit in @layout stands for the byte at that offset. The rest is punctuation. */
static void print_bytes(const u8 *data, const char *layout, bool in_hex, struct outbuf *out)
{
	for (; *layout; layout++) {
		if (!isxdigit(*layout))
			outbuf__addch(out, *layout);
		else if (in_hex)
			outbuf__add_digits(out, data[hex(*layout)], 16, 2, '0');
		else
			outbuf__add_unsigned(out, data[hex(*layout)]);
	}
}

/* Always in the short form. inet_ntop() differs from the kernel on which end in IPv4. */
static void print_ipv6(const u8 *addr, struct outbuf *out)
{
	static const u8 mapped[12] = { [10] = 0xff, [11] = 0xff };
	bool isatap = (addr[8] | 2) == 2 && !addr[9] && addr[10] == 0x5e && addr[11] == 0xfe;
	bool ends_in_ipv4 = isatap || !memcmp(addr, mapped, sizeof(mapped));
	int nr_words = ends_in_ipv4 ? 6 : 8, gap = -1, gap_len = 1;

	for (int i = 0, run = 0; i < nr_words; i++) {
		run = addr[2 * i] || addr[2 * i + 1] ? 0 : run + 1;
		if (run > gap_len) {
			gap_len = run;
			gap = i + 1 - run;
		}
	}

	for (int i = 0; i < nr_words; i++) {
		if (i >= gap && i < gap + gap_len) {
			outbuf__addstr(out, i == gap ? "::" : "");
			continue;
		}
		outbuf__addstr(out, i && i != gap + gap_len ? ":" : "");
		outbuf__add_digits(out, get_unaligned_be16(addr + 2 * i), 16, 0, 0);
	}
	if (ends_in_ipv4)
		print_bytes(addr, ":c.d.e.f", /*in_hex=*/false, out);
}

static bool print_sockaddr(const struct tp_item *item, const struct tp_record *record,
			   struct tp_bytes bytes, struct outbuf *out)
{
	bool with_port = strchr(item->layout, 'p');
	int family = bytes.len < 8 ? 0 : tp_record__read(record, bytes.data, 2);

	/* The family, the port and, for IPv6, the flow label come before the address. */
	if (family == FAMILY_INET) {
		print_bytes(bytes.data, "4.5.6.7", /*in_hex=*/false, out);
	} else if (family == FAMILY_INET6 && bytes.len >= 8 + IPV6_SIZE) {
		outbuf__addstr(out, with_port ? "[" : "");
		print_ipv6(bytes.data + 8, out);
		outbuf__addstr(out, with_port ? "]" : "");
	} else {
		return false;
	}

	if (with_port) {
		outbuf__addch(out, ':');
		outbuf__add_unsigned(out, get_unaligned_be16(bytes.data + 2));
	}
	return true;
}

/* A bitmap is an array of the kernel's longs, so its bytes depend on their size and order. */
static u8 bitmap_byte(const struct tp_item *item, struct tp_bytes bytes, u32 index)
{
	struct tep_handle *tep = item->field->event->tep;

	if (tep_is_file_bigendian(tep))
		index ^= tp_long_size(tep) - 1;
	return index < bytes.len ? bytes.data[index] : 0;
}

static void print_bitmap(const struct tp_item *item, struct tp_bytes bytes, u32 nr_bits,
			 struct outbuf *out)
{
	u32 len = DIV_ROUND_UP(nr_bits, 8);

	while (len && !bitmap_byte(item, bytes, len - 1))
		len--;

	outbuf__add_hex(out, len ? bitmap_byte(item, bytes, --len) : 0);
	while (len)
		outbuf__add_digits(out, bitmap_byte(item, bytes, --len), 16, 2, '0');
}

/* With all of its zeros, and a comma after each 32 bits. */
static void print_bitmap_words(const struct tp_item *item, struct tp_bytes bytes, u32 nr_bits,
			       struct outbuf *out)
{
	for (u32 digit = DIV_ROUND_UP(nr_bits, 4); digit--;) {
		u32 mask = (1 << min(nr_bits - 4 * digit, 4U)) - 1;

		outbuf__add_digits(out, bitmap_byte(item, bytes, digit / 2) >> digit % 2 * 4 & mask,
				   16, 0, 0);
		outbuf__add(out, ",", digit && !(digit % 8));
	}
}

static bool bitmap_bit(const struct tp_item *item, struct tp_bytes bytes, u32 bit)
{
	return bitmap_byte(item, bytes, bit / 8) >> (bit % 8) & 1;
}

static void print_bitmap_list(const struct tp_item *item, struct tp_bytes bytes, u32 nr_bits,
			      struct outbuf *out)
{
	bool empty = true;

	for (u32 bit = 0; bit < nr_bits; bit++) {
		u32 first = bit;

		if (!bitmap_bit(item, bytes, bit))
			continue;
		while (bit + 1 < nr_bits && bitmap_bit(item, bytes, bit + 1))
			bit++;

		if (!empty)
			outbuf__addch(out, ',');
		outbuf__add_unsigned(out, first);
		if (bit > first) {
			outbuf__addch(out, '-');
			outbuf__add_unsigned(out, bit);
		}
		empty = false;
	}
}

/* Returns false, having printed nothing, if the bytes are not such an address. */
static bool print_address(const struct tp_item *item, const struct tp_record *record,
			  struct tp_bytes bytes, struct outbuf *out)
{
	if (item->style == TP_SOCKADDR)
		return print_sockaddr(item, record, bytes, out);
	if (item->style == TP_IPV6) {
		if (bytes.len >= IPV6_SIZE)
			print_ipv6(bytes.data, out);
		return bytes.len >= IPV6_SIZE;
	}

	for (const char *pos = item->layout; *pos; pos++) {
		if (isxdigit(*pos) && hex(*pos) >= bytes.len)
			return false;
	}
	print_bytes(bytes.data, item->layout, item->style == TP_HEX_BYTES, out);
	return true;
}

/* What the kernel copied from a system call's pointer. Returns false if nothing. */
static bool print_captured(const struct tp_item *item, const struct tp_record *record,
			   struct outbuf *out)
{
	struct tp_bytes bytes;

	if (!item->captured || !tp_record__bytes(record, item->captured, &bytes) || !bytes.len)
		return false;

	/* The buffer of a write() does not end at a NUL. */
	if (item->captured_is_string)
		print_string(bytes, bytes.len, out);
	else
		outbuf__add_quoted(out, (const char *)bytes.data, bytes.len);
	return true;
}

static void print_value(const struct tp_item *item, struct tp_bytes bytes, struct line *line)
{
	const struct tp_record *record = line->record;
	struct outbuf *out = line->out;
	size_t start = outbuf__total(out);

	if (print_captured(item, record, out) ||
	    (item->style < TP_STRING &&
	     beautify(item, tp_record__read(record, bytes.data, bytes.len), line)))
		return;

	switch (item->style) {
	case TP_DECIMAL ... TP_POINTER:
		print_integer(item, record, out);
		break;
	case TP_DEVICE:
		print_device(tp_record__integer(record, item->field), out);
		break;
	case TP_NAMES:
		print_names(item, record, out);
		break;
	case TP_CONSTANT_STRING:
		print_constant_string(item, record, out);
		break;
	case TP_STRING:
		print_string(bytes, count(item, record, bytes.len), out);
		break;
	case TP_PROBE_STRING:
		print_probe_string(bytes, out);
		break;
	case TP_ARRAY:
		print_array(item, bytes, line);
		break;
	case TP_HEX_DUMP:
		print_hex_dump(bytes.data, count(item, record, bytes.len), item->layout, out);
		break;
	case TP_BITMAP:
		if (item->in_message)
			print_bitmap_words(item, bytes, count(item, record, bytes.len * 8), out);
		else
			print_bitmap(item, bytes, count(item, record, bytes.len * 8), out);
		break;
	case TP_BITMAP_LIST:
		print_bitmap_list(item, bytes, count(item, record, bytes.len * 8), out);
		break;
	case TP_DECIMAL_BYTES ... TP_SOCKADDR:
	default:
		if (print_address(item, record, bytes, out))
			break;
		if (item->in_message)
			outbuf__addstr(out, "(einval)");
		else
			print_hex_dump(bytes.data, bytes.len, " ", out);
	}

	if (item->style >= TP_HEX_DUMP && !item->in_message && outbuf__total(out) == start)
		outbuf__addstr(out, "\"\"");
}

void tp_item__print(const struct tp_item *item, const struct tp_record *record, struct outbuf *out)
{
	struct line line = { record, .out = out };
	struct tp_item plain = *item;
	struct tp_bytes bytes;

	plain.user.beautify = false;
	if (tp_record__bytes(record, item->field, &bytes))
		print_value(&plain, bytes, &line);
}

/*
 * Most fields have few values: call sites, flags, sizes. Their text is worked out
 * once. Lower states than these count sightings, as most pointers never come back.
 */
enum { MEMO_WANTED = 3, MEMO_KNOWN, MEMO_REFUSED };

/* Counts a sighting of the field's value. Returns NULL if its text cannot be kept. */
static struct tp_memo *memo__see(struct tp_printer *printer, const struct tp_item *item,
				 const struct tp_record *record)
{
	const struct tep_format_field *field = item->field;
	struct tp_memo *memo;
	u64 value;

	if (!item->memo_id || !tp_record__has(record, field->offset, field->size))
		return NULL;

	value = tp_record__read(record, record->data + field->offset, field->size);
	memo = &printer->memos[hash_64(value ^ (u64)item->memo_id << 32, TP_MEMO_BITS)];
	if (memo->id != item->memo_id || memo->value != value) {
		memo->id = item->memo_id;
		memo->value = value;
		memo->state = 0;
	} else if (memo->state < MEMO_WANTED) {
		memo->state++;
	}
	return memo;
}

/* Keeps the last @len bytes of the line, unless they were flushed or may have been cut. */
static void memo__learn(struct tp_memo *memo, const struct line *line, size_t len)
{
	const struct outbuf *out = line->out;

	if (!line->lasting || len > sizeof(memo->text)) {
		memo->state = MEMO_REFUSED;
	} else if (len <= (size_t)(out->pos - out->start) &&
		   outbuf__room(out) >= sizeof(memo->text)) {
		memo->state = MEMO_KNOWN;
		memo->len = len;
		memcpy(memo->text, out->pos - len, len);
	}
}

static void start_field(struct line *line)
{
	if (line->nr_printed++)
		outbuf__addstr(line->out, ", ");
}

/* Returns the length of "name: value", or 0 if the field is left out. */
static noinline size_t print_field(const struct tp_item *item, struct line *line)
{
	struct tp_bytes bytes = {};
	bool valid = tp_record__bytes(line->record, item->field, &bytes);
	size_t start;

	line->lasting = true;
	if (item->user.hidden)
		return 0;
	/* A zero is left out unless it has a name. */
	if (valid && item->style < TP_STRING && !line->opts->show_zeros && !item->user.show_zero &&
	    !tp_record__integer(line->record, item->field) && !is_named(item, line->record))
		return 0;

	start_field(line);
	start = outbuf__total(line->out);
	if (!line->opts->hide_names) {
		outbuf__addstr(line->out, item->field->name);
		outbuf__addstr(line->out, ": ");
	}

	if (valid)
		print_value(item, bytes, line);
	else
		print_invalid(line);
	return outbuf__total(line->out) - start;
}

int tp_plan__print(const struct tp_plan *plan, const struct tp_record *record, void *sample_ctx,
		   struct outbuf *out)
{
	struct line line = { record, &plan->printer->opts, sample_ctx, .out = out };

	for (int i = 0; i < plan->nr_items; i++) {
		const struct tp_item *item = &plan->items[i];
		struct tp_memo *memo = memo__see(plan->printer, item, record);

		if (!memo || memo->state != MEMO_KNOWN) {
			size_t len = print_field(item, &line);

			if (memo && memo->state == MEMO_WANTED)
				memo__learn(memo, &line, len);
		} else if (memo->len) {
			start_field(&line);
			outbuf__add(out, memo->text, memo->len);
		}
	}
	return line.nr_invalid;
}

bool tp_plan__print_captured(const struct tp_plan *plan, const struct tp_record *record,
			     const char *name, struct outbuf *out)
{
	for (int i = 0; i < plan->nr_items; i++) {
		if (plan->items[i].captured && !strcmp(plan->items[i].field->name, name))
			return print_captured(&plan->items[i], record, out);
	}
	return false;
}
