/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CACHED_KALLSYMS_H
#define __PERF_CACHED_KALLSYMS_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

/*
 * If @filename is the running kernel's kallsyms, finds a copy that is good for the
 * symbols of the kernel image, once @shift is added to their addresses.
 */
bool find_cached_image_symbols(const char *filename, char *path, size_t size, u64 *shift);

#endif /* __PERF_CACHED_KALLSYMS_H */
