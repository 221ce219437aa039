/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TRUNCATED_H
#define __PERF_TRUNCATED_H

#include <linux/types.h>

struct perf_file_header;
struct perf_session;

int perf_file_header__check_size(const struct perf_file_header *header, const char *path,
				 u64 file_size);
void perf_session__fit_to_file(struct perf_session *session,
			       const struct perf_file_header *header, u64 file_size);

#endif /* __PERF_TRUNCATED_H */
