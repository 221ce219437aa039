/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TRACE_BTF_ARG_H
#define __PERF_TRACE_BTF_ARG_H

#include "util/btf-enum.h"

enum btf_arg_kind {
	BTF_ARG_UNRESOLVED,
	BTF_ARG_OTHER,
	BTF_ARG_ENUM,
	BTF_ARG_FUNC_POINTER,
};

/* What BTF says about the type of an argument. Starts zeroed. */
struct btf_arg {
	enum btf_arg_kind	kind;
	const struct btf_type	*enum_type;
};

/* Looks up @c_type, as spelled in a format file. Searches only once, even if it fails. */
enum btf_arg_kind btf_arg__resolve(struct btf_arg *arg, const struct btf *btf, const char *c_type);

#endif /* __PERF_TRACE_BTF_ARG_H */
