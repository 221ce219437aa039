// SPDX-License-Identifier: GPL-2.0
/* Finds enums and function pointers in BTF, from their spelling in a format file. */
#include "trace/btf_arg.h"

#include <string.h>
#include <bpf/btf.h>

/* Bounds a walk through BTF that loops. libbpf stops at the same depth. */
#define MAX_TYPE_DEPTH	32
#define MAX_TYPE_NAME	128

static bool word_is(const char *word, size_t len, const char *str)
{
	return !strncmp(word, str, len) && !str[len];
}

/* Splits "const enum foo *". Returns the id of the named type, or a negative value. */
static int find_base_type(const struct btf *btf, const char *pos, int *indirections)
{
	char name[MAX_TYPE_NAME] = "";
	bool is_enum = false;
	int id;

	for (size_t len; *pos; pos += len) {
		len = strcspn(pos, "* ") ?: 1;
		if (*pos == '*' || *pos == ' ') {
			*indirections += *pos == '*';
		} else if (word_is(pos, len, "enum")) {
			is_enum = true;
		} else if (!word_is(pos, len, "const") && !word_is(pos, len, "volatile") &&
			   !word_is(pos, len, "restrict")) {
			/* An array, "struct foo" or "unsigned long". */
			if (len >= sizeof(name) || name[0] || memchr(pos, '[', len))
				return -1;
			memcpy(name, pos, len);
		}
	}

	if (!name[0])
		return -1;
	if (!is_enum)
		return btf__find_by_name_kind(btf, name, BTF_KIND_TYPEDEF);
	id = btf__find_by_name_kind(btf, name, BTF_KIND_ENUM);
	return id < 0 ? btf__find_by_name_kind(btf, name, BTF_KIND_ENUM64) : id;
}

enum btf_arg_kind btf_arg__resolve(struct btf_arg *arg, const struct btf *btf, const char *c_type)
{
	int indirections = 0, id;

	if (arg->kind != BTF_ARG_UNRESOLVED)
		return arg->kind;
	arg->kind = BTF_ARG_OTHER;

	id = find_base_type(btf, c_type, &indirections);
	for (int depth = 0; id > 0 && depth < MAX_TYPE_DEPTH; depth++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (!type)
			break;
		if (btf_is_ptr(type) || btf_is_typedef(type) || btf_is_mod(type)) {
			indirections += btf_is_ptr(type);
			id = type->type;
			continue;
		}

		if (btf_is_func_proto(type) && indirections == 1) {
			arg->kind = BTF_ARG_FUNC_POINTER;
		} else if (btf_is_any_enum(type) && !indirections) {
			arg->kind = BTF_ARG_ENUM;
			arg->enum_type = type;
		}
		break;
	}
	return arg->kind;
}
