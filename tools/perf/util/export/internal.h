/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_EXPORT_INTERNAL_H
#define __PERF_EXPORT_INTERNAL_H

#include "export.h"

/* Without -v, holds back all that perf prints, and shows only the first lines. Start zeroed. */
struct export_warnings {
	char *text;
	FILE *file, *saved;
	unsigned long nr_lines;
	bool overflowed;
};

void export_warnings__hold(struct export_warnings *warnings);
void export_warnings__release(struct export_warnings *warnings);
void export_warnings__count_hidden(const struct export_warnings *warnings);

#endif /* __PERF_EXPORT_INTERNAL_H */
