# SPDX-License-Identifier: GPL-2.0-only
# make fuzz [SEED=N] [RUNS=N]; RUNS=-1 does not stop. Failing inputs are left in $(O)/fuzz.

FUZZ_CC ?= clang-22
SEED ?= 1
RUNS ?= 30000

fuzz_flags := -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
fuzzers := $(patsubst fuzz/%.c,%,$(wildcard fuzz/*.c))
fuzzed := $(patsubst %,$(O)/fuzz/wqpoolctl/%.o,checksum command explain frame parse pool \
	    progress text worker)

$(O)/fuzz/%.o: %.c Makefile fuzz/fuzz.mk
	@mkdir -p $(@D)
	$(FUZZ_CC) -std=gnu23 $(flags) -Iwqpoolctl $(fuzz_flags) -MMD -MP -c -o $@ $<

$(fuzzers:%=$(O)/fuzz/%): $(O)/fuzz/%: $(O)/fuzz/fuzz/%.o $(fuzzed)
	$(FUZZ_CC) $(fuzz_flags) -o $@ $^

$(fuzzers:%=fuzz-%): fuzz-%: $(O)/fuzz/%
	$< -seed=$(SEED) -runs=$(RUNS) -dict=fuzz/$*.dict -max_len=512 -len_control=0 -timeout=60 \
		-artifact_prefix=$<- 2>$<.log || { tail -n 60 $<.log; false; }
	@echo "ok   fuzz/$*"

fuzz: $(fuzzers:%=fuzz-%)

-include $(wildcard $(O)/fuzz/*/*.d)

.PHONY: fuzz $(fuzzers:%=fuzz-%)
