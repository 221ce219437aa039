/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_AUTOFDO_TRUNCATED_H
#define __PERF_AUTOFDO_TRUNCATED_H

/*
 * If the file @path lacks something that its header promises, returns what, as
 * a clause. Returns NULL for a whole file, a pipe, or what is no recording.
 */
const char *autofdo__find_truncation(const char *path);

#endif /* __PERF_AUTOFDO_TRUNCATED_H */
