# SPDX-License-Identifier: GPL-2.0
# Read through $MAKEFILES, so that "perf version" names our build without a patch.
override EXTRAVERSION = -truth
