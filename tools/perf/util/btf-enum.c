// SPDX-License-Identifier: GPL-2.0
/* The names and values of enums in BTF. */
#include "btf-enum.h"

#include <string.h>
#include <bpf/btf.h>

static const char *enumerator(const struct btf *btf, const struct btf_type *type, u32 i, u64 *value)
{
	if (btf_is_enum64(type)) {
		*value = btf_enum64_value(&btf_enum64(type)[i]);
		return btf__name_by_offset(btf, btf_enum64(type)[i].name_off);
	}

	/* The kind flag says that the enum is signed. */
	*value = btf_enum(type)[i].val;
	if (!btf_kflag(type))
		*value = (u32)*value;
	return btf__name_by_offset(btf, btf_enum(type)[i].name_off);
}

const char *btf_enum__name(const struct btf *btf, const struct btf_type *type, u64 value)
{
	/* A register holds anything above a narrow argument. */
	u64 mask = type->size < sizeof(u64) ? (1ULL << (type->size * 8)) - 1 : ~0ULL;

	for (u32 i = 0; i < btf_vlen(type); i++) {
		u64 candidate;
		const char *name = enumerator(btf, type, i, &candidate);

		if (!((candidate ^ value) & mask))
			return name;
	}
	return NULL;
}

bool btf_enum__value(const struct btf *btf, const struct btf_type *type,
		     const char *name, size_t len, u64 *value)
{
	for (u32 i = 0; i < btf_vlen(type); i++) {
		const char *candidate = enumerator(btf, type, i, value);

		if (candidate && !strncmp(name, candidate, len) && !candidate[len])
			return true;
	}
	return false;
}

const char *btf_enum__find(const struct btf *btf, u32 *last, const char *name, size_t len,
			   u64 *value)
{
	u32 nr = btf__type_cnt(btf);

	for (u32 i = 0; i < nr; i++) {
		u32 id = (*last + i) % nr;
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (btf_is_any_enum(type) && btf_enum__value(btf, type, name, len, value)) {
			*last = id;
			return btf__name_by_offset(btf, type->name_off);
		}
	}
	return NULL;
}
