// SPDX-License-Identifier: GPL-2.0
/* Prints a field as its plan says, in the spelling of the kernel's vsprintf(). */
#include "trace/tp_print.h"

#include <linux/ctype.h>
#include <linux/kernel.h>
#include "trace/put.h"
#include "util/trace-event-text.h"

#define MINOR_BITS	20

/* Linux's values, whatever the host. */
#define FAMILY_INET	2
#define FAMILY_INET6	10

#define IPV4_SIZE	4
#define IPV6_SIZE	16
#define MAC_SIZE	6
#define UUID_SIZE	16

static void print_number(struct tp_number number, u64 value, FILE *fp)
{
	value = tp_type__convert(number.type, value);

	if (number.style == TP_CHAR) {
		char c = value;

		put_char(fp, '\'');
		put_escaped(fp, &c, 1);
		put_char(fp, '\'');
	} else if (!value) {
		put_str(fp, number.style == TP_POINTER ? "NULL" : "0");
	} else if (number.style == TP_OCTAL) {
		put_char(fp, '0');
		put_digits(fp, value, 8, 1);
	} else if (number.style != TP_DECIMAL) {
		put_hex(fp, value);
	} else if (number.type.is_signed) {
		put_signed(fp, value);
	} else {
		put_unsigned(fp, value);
	}
}

static void print_integer(const struct tp_item *item, const struct tp_record *record, FILE *fp)
{
	u64 value = item->expr ? tp_expr__number(item->expr, record) :
				 tp_record__integer(record, item->field);

	if (item->swapped)
		value = bswap_64(value) >> (64 - 8 * item->field->size);
	print_number(item->number, value, fp);
}

static enum tp_text tp_piece__probe(const struct tp_piece *piece, const struct tp_record *record)
{
	return piece->is_text ? tp_expr__print(piece->expr, record, NULL) : TP_TEXT_UNNAMED;
}

static enum tp_text probe_names(const struct tp_item *item, const struct tp_record *record)
{
	enum tp_text best = TP_TEXT_EMPTY;

	for (int i = 0; i < item->nr_pieces && best != TP_TEXT_NAMED; i++)
		best = max(best, tp_piece__probe(&item->pieces[i], record));
	return best;
}

static void print_names(const struct tp_item *item, const struct tp_record *record, FILE *fp)
{
	bool first = true;

	/* The kernel prints the number next to the name, and "-" or the like for no name. */
	if (item->has_conversion && probe_names(item, record) != TP_TEXT_NAMED) {
		print_integer(item, record, fp);
		return;
	}

	if (item->label)
		put_str(fp, item->label);

	for (int i = 0; i < item->nr_pieces; i++) {
		const struct tp_piece *piece = &item->pieces[i];

		if (!first) {
			if (tp_piece__probe(piece, record) == TP_TEXT_EMPTY)
				continue;
			put_str(fp, piece->glue);
		}

		if (!piece->is_text)
			print_number(piece->number, tp_expr__number(piece->expr, record), fp);
		else if (tp_expr__print(piece->expr, record, fp) == TP_TEXT_EMPTY)
			continue;
		first = false;
	}

	if (first)
		print_integer(item, record, fp);
}

static void print_device(u64 dev, FILE *fp)
{
	put_unsigned(fp, (u32)dev >> MINOR_BITS);
	put_char(fp, ':');
	put_unsigned(fp, dev & ((1U << MINOR_BITS) - 1));
}

static void print_constant_string(const struct tp_item *item, const struct tp_record *record,
				  FILE *fp)
{
	u64 addr = tp_record__integer(record, item->field);
	const char *text = addr ? trace_event_text__string(record->tep, addr) : NULL;

	if (text)
		put_quoted(fp, text, strlen(text));
	else
		print_integer(item, record, fp);
}

/* How many of the @available characters, elements or bits are meant. */
static u32 count(const struct tp_item *item, const struct tp_record *record, u32 available)
{
	return item->expr ? min_t(u64, tp_expr__number(item->expr, record), available) : available;
}

static void print_array(const struct tp_item *item, const struct tp_record *record,
			struct tp_bytes bytes, FILE *fp)
{
	int size = item->number.type.size;
	u32 nr = count(item, record, bytes.len / size);

	put_char(fp, '{');
	for (u32 i = 0; i < nr; i++) {
		u64 value = tp_record__read(record, bytes.data + i * size, size);

		if (i)
			put_char(fp, ',');
		if (item->number.style == TP_HEX)
			put_hex(fp, value);
		else
			print_number(item->number, value, fp);
	}
	put_char(fp, '}');
}

static void print_hex_dump(const u8 *data, u32 len, char separator, FILE *fp)
{
	if (!len)
		put_str(fp, "\"\"");
	for (u32 i = 0; i < len; i++) {
		if (i && separator)
			put_char(fp, separator);
		put_digits(fp, data[i], 16, 2);
	}
}

static void print_ipv4(const u8 *addr, bool reversed, FILE *fp)
{
	for (int i = 0; i < IPV4_SIZE; i++) {
		if (i)
			put_char(fp, '.');
		put_unsigned(fp, addr[reversed ? IPV4_SIZE - 1 - i : i]);
	}
}

/* Always in the short form. inet_ntop() differs from the kernel on which end in IPv4. */
static void print_ipv6(const u8 *addr, FILE *fp)
{
	static const u8 mapped[12] = { [10] = 0xff, [11] = 0xff };
	bool isatap = (addr[8] | 2) == 2 && !addr[9] && addr[10] == 0x5e && addr[11] == 0xfe;
	bool ends_in_ipv4 = isatap || !memcmp(addr, mapped, sizeof(mapped));
	int nr_words = ends_in_ipv4 ? 6 : 8, gap = -1, gap_len = 1;
	bool after_word = false;

	for (int i = 0, run = 0; i < nr_words; i++) {
		run = addr[2 * i] || addr[2 * i + 1] ? 0 : run + 1;
		if (run > gap_len) {
			gap_len = run;
			gap = i + 1 - run;
		}
	}

	for (int i = 0; i < nr_words; i++) {
		if (i == gap) {
			put_str(fp, "::");
			i += gap_len - 1;
			after_word = false;
			continue;
		}
		if (after_word)
			put_char(fp, ':');
		put_digits(fp, addr[2 * i] << 8 | addr[2 * i + 1], 16, 1);
		after_word = true;
	}

	if (ends_in_ipv4) {
		put_char(fp, ':');
		print_ipv4(addr + sizeof(mapped), false, fp);
	}
}

static bool print_sockaddr(const struct tp_item *item, const struct tp_record *record,
			   struct tp_bytes bytes, FILE *fp)
{
	/* The family, the port and, for IPv6, the flow label come before the address. */
	const u32 port = 2, ipv4 = 4, ipv6 = 8;
	bool with_port = strchr(item->modifiers, 'p');
	int family;

	if (bytes.len < ipv4 + IPV4_SIZE)
		return false;

	family = tp_record__read(record, bytes.data, 2);
	if (family == FAMILY_INET) {
		print_ipv4(bytes.data + ipv4, false, fp);
	} else if (family == FAMILY_INET6 && bytes.len >= ipv6 + IPV6_SIZE) {
		put_str(fp, with_port ? "[" : "");
		print_ipv6(bytes.data + ipv6, fp);
		put_str(fp, with_port ? "]" : "");
	} else {
		return false;
	}

	if (with_port) {
		put_char(fp, ':');
		put_unsigned(fp, bytes.data[port] << 8 | bytes.data[port + 1]);
	}
	return true;
}

static void print_mac(const struct tp_item *item, const u8 *data, FILE *fp)
{
	const char *modifiers = item->modifiers;
	char separator = modifiers[1] == 'F' ? '-' : ':';
	u8 mac[MAC_SIZE];

	for (int i = 0; i < MAC_SIZE; i++)
		mac[i] = data[modifiers[1] == 'R' ? MAC_SIZE - 1 - i : i];
	print_hex_dump(mac, MAC_SIZE, modifiers[0] == 'm' ? '\0' : separator, fp);
}

static void print_uuid(const struct tp_item *item, const u8 *data, FILE *fp)
{
	static const u8 little_endian_start[] = { 3, 2, 1, 0, 5, 4, 7, 6 };
	bool little_endian = tolower(item->modifiers[1]) == 'l';

	for (int i = 0; i < UUID_SIZE; i++) {
		if (i == 4 || i == 6 || i == 8 || i == 10)
			put_char(fp, '-');
		put_digits(fp, data[little_endian && i < 8 ? little_endian_start[i] : i], 16, 2);
	}
}

/* A bitmap is an array of the kernel's longs, so its bytes depend on their size and order. */
static u8 bitmap_byte(const struct tp_item *item, struct tp_bytes bytes, u32 index)
{
	struct tep_handle *tep = item->field->event->tep;

	if (tep_is_file_bigendian(tep))
		index ^= tp_long_size(tep) - 1;
	return index < bytes.len ? bytes.data[index] : 0;
}

static void print_bitmap(const struct tp_item *item, struct tp_bytes bytes, u32 nr_bits, FILE *fp)
{
	u32 len = DIV_ROUND_UP(nr_bits, 8);

	while (len && !bitmap_byte(item, bytes, len - 1))
		len--;

	put_hex(fp, len ? bitmap_byte(item, bytes, --len) : 0);
	while (len)
		put_digits(fp, bitmap_byte(item, bytes, --len), 16, 2);
}

static bool bitmap_bit(const struct tp_item *item, struct tp_bytes bytes, u32 bit)
{
	return bitmap_byte(item, bytes, bit / 8) >> (bit % 8) & 1;
}

static void print_bitmap_list(const struct tp_item *item, struct tp_bytes bytes, u32 nr_bits,
			      FILE *fp)
{
	bool empty = true;

	for (u32 bit = 0; bit < nr_bits; bit++) {
		u32 first = bit;

		if (!bitmap_bit(item, bytes, bit))
			continue;
		while (bit + 1 < nr_bits && bitmap_bit(item, bytes, bit + 1))
			bit++;

		if (!empty)
			put_char(fp, ',');
		put_unsigned(fp, first);
		if (bit > first) {
			put_char(fp, '-');
			put_unsigned(fp, bit);
		}
		empty = false;
	}

	if (empty)
		put_str(fp, "\"\"");
}

/* Returns false, having printed nothing, if the bytes are not such an address. */
static bool print_address(const struct tp_item *item, const struct tp_record *record,
			  struct tp_bytes bytes, FILE *fp)
{
	char order = item->modifiers[2];

	if (item->style == TP_IPV4 && bytes.len >= IPV4_SIZE)
		print_ipv4(bytes.data, order == 'l' ||
			   (order == 'h' && !tep_is_file_bigendian(record->tep)), fp);
	else if (item->style == TP_IPV6 && bytes.len >= IPV6_SIZE)
		print_ipv6(bytes.data, fp);
	else if (item->style == TP_MAC && bytes.len >= MAC_SIZE)
		print_mac(item, bytes.data, fp);
	else if (item->style == TP_UUID && bytes.len >= UUID_SIZE)
		print_uuid(item, bytes.data, fp);
	else
		return item->style == TP_SOCKADDR && print_sockaddr(item, record, bytes, fp);
	return true;
}

bool tp_item__is_plain_zero(const struct tp_item *item, const struct tp_record *record)
{
	return item->style < TP_STRING && !tp_record__integer(record, item->field) &&
	       probe_names(item, record) != TP_TEXT_NAMED;
}

bool tp_item__captured(const struct tp_item *item, const struct tp_record *record,
		       struct tp_bytes *text)
{
	if (!item->captured || !tp_record__bytes(record, item->captured, text) || !text->len)
		return false;

	if (item->captured_is_string)
		text->len = strnlen((const char *)text->data, text->len);
	return true;
}

void tp_item__print(const struct tp_item *item, const struct tp_record *record,
		    struct tp_bytes bytes, FILE *fp)
{
	const char *text = (const char *)bytes.data;
	struct tp_bytes captured;

	if (tp_item__captured(item, record, &captured)) {
		put_quoted(fp, (const char *)captured.data, captured.len);
		return;
	}

	switch (item->style) {
	case TP_DECIMAL ... TP_POINTER:
		print_integer(item, record, fp);
		break;
	case TP_DEVICE:
		print_device(tp_record__integer(record, item->field), fp);
		break;
	case TP_NAMES:
		print_names(item, record, fp);
		break;
	case TP_CONSTANT_STRING:
		print_constant_string(item, record, fp);
		break;
	case TP_STRING:
		put_quoted(fp, text, strnlen(text, count(item, record, bytes.len)));
		break;
	case TP_ARRAY:
		print_array(item, record, bytes, fp);
		break;
	case TP_HEX_DUMP:
		print_hex_dump(bytes.data, count(item, record, bytes.len), item->modifiers[0], fp);
		break;
	case TP_IPV4 ... TP_UUID:
		if (!print_address(item, record, bytes, fp))
			print_hex_dump(bytes.data, bytes.len, ' ', fp);
		break;
	case TP_BITMAP:
		print_bitmap(item, bytes, count(item, record, bytes.len * 8), fp);
		break;
	case TP_BITMAP_LIST:
		print_bitmap_list(item, bytes, count(item, record, bytes.len * 8), fp);
		break;
	case TP_HIDDEN:
	default:
		break;
	}
}
