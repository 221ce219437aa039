/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TRACE_TP_MEMO_H
#define __PERF_TRACE_TP_MEMO_H

#include <stdbool.h>
#include <stdio.h>
#include <linux/hash.h>
#include <linux/types.h>

#define TP_MEMO_BITS		11
#define TP_MEMO_TEXT_SIZE	110

struct tp_item;

enum tp_memo_state {
	/* Lower states count sightings: most pointers never come back. */
	TP_MEMO_WANTED = 3,
	TP_MEMO_KNOWN,
	TP_MEMO_REFUSED,
};

struct tp_memo_entry {
	const struct tp_item	*item;
	u64			value;
	u8			state;
	u8			len;
	char			text[TP_MEMO_TEXT_SIZE];
};

/* The text of values that fields have had. A new value replaces the one in its slot. */
struct tp_memo {
	FILE			*draft;
	char			draft_text[TP_MEMO_TEXT_SIZE];
	struct tp_memo_entry	entries[1 << TP_MEMO_BITS];
};

/* Returns NULL if out of memory. */
struct tp_memo *tp_memo__new(void);
void tp_memo__delete(struct tp_memo *memo);

/* Is the plan's text for @item a function of its field's value alone? */
bool tp_item__is_memoizable(const struct tp_item *item);

/* Counts a sighting. An entry that is TP_MEMO_WANTED is waiting for its text. */
static inline struct tp_memo_entry *tp_memo__see(struct tp_memo *memo, const struct tp_item *item,
						 u64 value)
{
	struct tp_memo_entry *entry = &memo->entries[hash_64(value ^ (uintptr_t)item << 16,
							     TP_MEMO_BITS)];

	if (entry->item != item || entry->value != value) {
		entry->item = item;
		entry->value = value;
		entry->state = 0;
	} else if (entry->state < TP_MEMO_WANTED) {
		entry->state++;
	}
	return entry;
}

/* Ends a text that was printed to memo->draft. @entry gets it if it fits and will stay true. */
void tp_memo__learn(struct tp_memo *memo, struct tp_memo_entry *entry, bool lasting);

#endif /* __PERF_TRACE_TP_MEMO_H */
