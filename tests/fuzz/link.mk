# SPDX-License-Identifier: GPL-2.0
# Read after perf's own makefile, once perf is built. Links a target with all of perf but
# its main().

FUZZ := $(dir $(lastword $(MAKEFILE_LIST)))

$(OUTPUT)fuzz-%: FORCE
	$(Q)objcopy --localize-symbol=main $(PERF_IN) $(OUTPUT)fuzz-perf.o
	$(QUIET_LINK)$(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer -fuse-ld=lld \
		$(FUZZ)$*.c $(FUZZ)fuzz.c $(OUTPUT)fuzz-perf.o $(LIBS) -o $@
