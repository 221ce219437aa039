/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_INLINE_SYMBOLS_H
#define __PERF_INLINE_SYMBOLS_H

struct dso;
struct symbol;

/**
 * dso__findnew_inline_symbol - the symbol for an inline frame
 * @base: The real function that the frame is in, or NULL.
 * @name: The inlined function's name, still mangled.
 *
 * All frames of one name in one real function share a symbol, which @dso owns.
 * Calls for one DSO must be serialized.
 *
 * Return: NULL if out of memory.
 */
struct symbol *dso__findnew_inline_symbol(struct dso *dso, const struct symbol *base,
					  const char *name);
void dso__free_inline_symbols(struct dso *dso);

#endif /* __PERF_INLINE_SYMBOLS_H */
