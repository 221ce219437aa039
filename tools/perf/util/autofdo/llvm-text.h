/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_AUTOFDO_LLVM_TEXT_H
#define __PERF_AUTOFDO_LLVM_TEXT_H

#include <stdio.h>

struct autofdo_set;

/* Returns 0 or -ENOMEM. Check @out for other errors. */
int autofdo__write_llvm_text(FILE *out, const struct autofdo_set *functions);

#endif /* __PERF_AUTOFDO_LLVM_TEXT_H */
