/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_AUTOFDO_ATTRIBUTE_H
#define __PERF_AUTOFDO_ATTRIBUTE_H

#include <stdbool.h>

struct autofdo_coverage;
struct autofdo_pairs;
struct autofdo_set;

/*
 * Fills @functions, which is empty, with the source positions of what ran.
 * @branches is NULL if the samples were plain IPs. Source files are looked up
 * only @with_files, and last as long as the binary. Returns 0 or -ENOMEM.
 */
int autofdo__attribute(struct autofdo_coverage *coverage, const struct autofdo_pairs *branches,
		       bool with_files, struct autofdo_set *functions);

#endif /* __PERF_AUTOFDO_ATTRIBUTE_H */
