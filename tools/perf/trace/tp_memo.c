// SPDX-License-Identifier: GPL-2.0
/* Most fields have few values: call sites, flags, sizes. Their text is worked out once. */
#include "trace/tp_memo.h"

#include <stdlib.h>
#include <string.h>
#include <linux/zalloc.h>
#include "trace/tp_plan.h"

struct tp_memo *tp_memo__new(void)
{
	struct tp_memo *memo = zalloc(sizeof(*memo));

	if (!memo)
		return NULL;
	memo->draft = fmemopen(memo->draft_text, sizeof(memo->draft_text), "w");
	if (!memo->draft)
		zfree(&memo);
	return memo;
}

void tp_memo__delete(struct tp_memo *memo)
{
	if (memo)
		fclose(memo->draft);
	free(memo);
}

bool tp_item__is_memoizable(const struct tp_item *item)
{
	if (item->style >= TP_STRING || item->captured || !tp_field__is_integer(item->field))
		return false;

	for (int i = 0; i < item->nr_pieces; i++) {
		if (!tp_expr__uses_only(item->pieces[i].expr, item->field))
			return false;
	}
	return tp_expr__uses_only(item->expr, item->field);
}

void tp_memo__learn(struct tp_memo *memo, struct tp_memo_entry *entry, bool lasting)
{
	bool failed = fflush(memo->draft) || ferror(memo->draft);
	long len = ftell(memo->draft);

	/* A full buffer ends in fmemopen()'s NUL. */
	if (failed || !lasting || len < 0 || len >= TP_MEMO_TEXT_SIZE) {
		entry->state = TP_MEMO_REFUSED;
	} else {
		entry->state = TP_MEMO_KNOWN;
		entry->len = len;
		memcpy(entry->text, memo->draft_text, len);
	}
	rewind(memo->draft);
}
