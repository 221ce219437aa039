/* SPDX-License-Identifier: GPL-2.0 */
int work(int rounds);
