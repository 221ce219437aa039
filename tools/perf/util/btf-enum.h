/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BTF_ENUM_H
#define __PERF_BTF_ENUM_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

struct btf;
struct btf_type;

/* These take both BTF_KIND_ENUM and BTF_KIND_ENUM64. A miss gives NULL or false. */
const char *btf_enum__name(const struct btf *btf, const struct btf_type *type, u64 value);
bool btf_enum__value(const struct btf *btf, const struct btf_type *type,
		     const char *name, size_t len, u64 *value);

/*
 * Searches all enums, from the type id @last on, which starts at 0 and is left at
 * the match. Returns the name of the enum, which may be "", or NULL.
 */
const char *btf_enum__find(const struct btf *btf, u32 *last, const char *name, size_t len,
			   u64 *value);

#endif /* __PERF_BTF_ENUM_H */
