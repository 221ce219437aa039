/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_AUTOFDO_OUTPUT_H
#define __PERF_AUTOFDO_OUTPUT_H

#include <stdbool.h>
#include <stddef.h>

/* Both say why they fail. A file that exists is only written over if @replace. */

/* To fail before the work is done, rather than after. */
int autofdo_output__check(const char *path, bool replace);

/* All of @data appears under @path at once, or nothing changes. */
int autofdo_output__write(const char *path, bool replace, const void *data, size_t size);

#endif /* __PERF_AUTOFDO_OUTPUT_H */
