// SPDX-License-Identifier: GPL-2.0
#include "backend.h"

#include <errno.h>
#include <linux/kernel.h>

#include "util/debug.h"
#include "util/symbol_conf.h"

int unwind_backend__walk(const struct unwind_request *req, struct unwind_chain *chain)
{
	int ret = -EOPNOTSUPP;

#if defined(HAVE_LIBDW_SUPPORT) || defined(HAVE_LIBUNWIND_SUPPORT)
	if (symbol_conf.unwind_style[0] == UNWIND_STYLE_UNKNOWN) {
		int i = 0;
#ifdef HAVE_LIBDW_SUPPORT
		symbol_conf.unwind_style[i++] = UNWIND_STYLE_LIBDW;
#endif
#ifdef HAVE_LIBUNWIND_SUPPORT
		symbol_conf.unwind_style[i++] = UNWIND_STYLE_LIBUNWIND;
#endif
	}
#endif //defined(HAVE_LIBDW_SUPPORT) || defined(HAVE_LIBUNWIND_SUPPORT)

	for (size_t i = 0; i < ARRAY_SIZE(symbol_conf.unwind_style); i++) {
		enum unwind_style style = symbol_conf.unwind_style[i];

		*chain = (struct unwind_chain){ .ips = chain->ips, .max = chain->max };

#ifdef HAVE_LIBDW_SUPPORT
		/* libunwind 1.6 cannot read the rules of code that signs its return address. */
		if (!i && req->e_machine == EM_AARCH64)
			style = UNWIND_STYLE_LIBDW;
#endif
		switch (style) {
		case UNWIND_STYLE_LIBDW:
#ifdef HAVE_LIBDW_SUPPORT
			ret = libdw__unwind(req, chain);
#else
			pr_warning_once("Error: libdw dwarf unwinding not built into perf\n");
#endif
			break;
		case UNWIND_STYLE_LIBUNWIND:
#ifdef HAVE_LIBUNWIND_SUPPORT
			ret = libunwind__unwind(req, chain);
#else
			pr_warning_once("Error: libunwind dwarf unwinding not built into perf\n");
#endif
			break;
		case UNWIND_STYLE_UNKNOWN:
		default:
#if !defined(HAVE_LIBDW_SUPPORT) && !defined(HAVE_LIBUNWIND_SUPPORT)
			pr_warning_once(
				"Error: dwarf unwinding not supported, build perf with libdw or libunwind.\n");
#endif
			break;
		}
		if (ret != -EOPNOTSUPP)
			return ret;
	}

	unwind_chain__add(chain, req->ip);
	chain->stop = UNWIND_STOP__NO_INFO;
	return 0;
}
