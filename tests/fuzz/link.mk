# SPDX-License-Identifier: GPL-2.0
# Read after perf's own makefile. Links a target with all of perf but its main().

FUZZ := $(dir $(lastword $(MAKEFILE_LIST)))

$(OUTPUT)fuzz-perf.o: $(OUTPUT)perf
	$(Q)objcopy --localize-symbol=main $(PERF_IN) $@

$(OUTPUT)fuzz-%: $(FUZZ)%.c $(FUZZ)fuzz.c $(FUZZ)fuzz.h $(OUTPUT)fuzz-perf.o
	$(QUIET_LINK)$(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer -fuse-ld=lld \
		$(filter-out %.h,$^) $(LIBS) -o $@
