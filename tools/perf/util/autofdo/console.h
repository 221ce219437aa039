/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_AUTOFDO_CONSOLE_H
#define __PERF_AUTOFDO_CONSOLE_H

#include <linux/compiler.h>

/*
 * The session warns about each bad record. Between these two calls, and without
 * -v, only the first few lines of all that perf prints are shown.
 */
void autofdo_console__limit(void);
void autofdo_console__unlimit(void);

/* Says how many lines were held back, if any. */
void autofdo_console__report_hidden(void);

/* Shows a status line, if stderr is a terminal and the run has not been quick. */
void autofdo_console__progress(const char *fmt, ...) __printf(1, 2);
void autofdo_console__clear_progress(void);

#endif /* __PERF_AUTOFDO_CONSOLE_H */
