/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_AUTOFDO_GCOV_H
#define __PERF_AUTOFDO_GCOV_H

#include <stdio.h>

struct autofdo_set;

/*
 * Writes @version 1, 2 or 3 to @out, which must be seekable. Returns 0 or
 * -ENOMEM. Check @out for other errors.
 */
int autofdo__write_gcov(FILE *out, const struct autofdo_set *functions, unsigned int version);

#endif /* __PERF_AUTOFDO_GCOV_H */
