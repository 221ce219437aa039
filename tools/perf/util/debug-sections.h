/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_DEBUG_SECTIONS_H
#define __PERF_DEBUG_SECTIONS_H

#include <libelf.h>
#include <stdbool.h>

/* The memory of the sections that debug_sections__prepare() has inflated. */
struct debug_sections;

/**
 * debug_sections__prepare - make @elf cheap for libdw to open for source lines
 *
 * libdw inflates every compressed section when it opens a file. Hide those
 * that neither lines, inline frames nor unwinding need, and inflate the rest
 * with libdeflate if that is installed. Whatever fails is left to libdw.
 *
 * Without @with_lines, a compressed line table is hidden too.
 *
 * @elf must be a private copy of the file, as libdwfl's are.
 *
 * Return: what to delete once @elf is closed. May be NULL.
 */
struct debug_sections *debug_sections__prepare(Elf *elf, bool with_lines);
void debug_sections__delete(struct debug_sections *sections);

#endif /* __PERF_DEBUG_SECTIONS_H */
