/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SYMBOL_PLT_X86_H
#define __PERF_SYMBOL_PLT_X86_H

struct dso;
struct symsrc;

/* Gives each PLT entry of an x86 file a symbol. Returns how many there are. */
int dso__synthesize_x86_plt_symbols(struct dso *dso, struct symsrc *ss);

#endif /* __PERF_SYMBOL_PLT_X86_H */
