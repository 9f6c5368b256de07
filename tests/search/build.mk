# SPDX-License-Identifier: GPL-2.0-only
# The search NAME is made of NAME*.c. `make test` runs its default number of trials under the
# sanitizers, and `make search-NAME` runs RUNS of them, optimised.

SEARCHES := elect graph lease
RUNS ?= 1000000

search_srcs = $(wildcard tests/search/$(1)*.c) tests/search/search.c

define search_rules
SUITES += build/tests/search/$(1)

build/tests/search/$(1): $(call san_objects,$(call search_srcs,$(1))) \
		$(call san_archives,$(SIM_ARCHIVES))
	$$(LINK_SAN)

build/search-$(1): $(call objects,$(call search_srcs,$(1))) $(call archives,$(SIM_ARCHIVES))
	$$(LINK)

.PHONY: search-$(1)
search-$(1): build/search-$(1)
	$$< --runs $$(RUNS)
endef

build/tests/search/lease: build/san/tests/lib/lease_cluster.o
build/search-lease: build/obj/tests/lib/lease_cluster.o

$(foreach search,$(SEARCHES),$(eval $(call search_rules,$(search))))

# The exhaustive search mocks the host and the links, so it links only the lease code of the core.

EXPLORE_DEPTH ?= 6

SUITES += build/tests/search/explore/explore

build/tests/search/explore/explore: $(call objects,$(wildcard tests/search/explore/*.c)) \
		$(call archives,core)
	$(LINK)

.PHONY: explore
explore: build/tests/search/explore/explore
	$< $(EXPLORE_DEPTH)

# Every fuzz/fuzz_*.c is a libFuzzer target. `make fuzz` runs each for FUZZ_SECONDS, adding to its
# corpus in build/fuzz; a failing input is saved there, and `build/fuzz/TARGET FILE` replays it.
# `make fuzz-coverage` shows which lines of the core the corpora reach.

FUZZ_SECONDS ?= 1200
FUZZ_CC ?= clang-22
FUZZ_TARGETS := $(patsubst tests/search/fuzz/%.c,%,$(wildcard tests/search/fuzz/fuzz_*.c))
FUZZ_SHARED_SRCS := tests/lib/mock_host.c tests/search/fuzz/cluster.c $(call sources,core)
FUZZ_CFLAGS := -std=gnu23 -fno-strict-aliasing -O1 -g -iquote kmod -Wall -Wshadow $(WERROR)

build/fuzz/obj/%.o: %.c tests/search/build.mk
	@mkdir -p $(@D)
	$(FUZZ_CC) $(FUZZ_CFLAGS) $(SANITIZERS) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

-include $(shell find build/fuzz/obj -name '*.d' 2>/dev/null)

$(FUZZ_TARGETS:%=build/fuzz/%): build/fuzz/%: build/fuzz/obj/tests/search/fuzz/%.o \
		$(FUZZ_SHARED_SRCS:%.c=build/fuzz/obj/%.o)
	$(FUZZ_CC) $(SANITIZERS) -fsanitize=fuzzer -o $@ $^

.PHONY: fuzz fuzz-coverage $(FUZZ_TARGETS)
fuzz:
	@vm/setup fuzz
	@$(MAKE) -s -j$$(nproc) $(FUZZ_TARGETS)

fuzz_frame: FUZZ_OPTIONS := -max_len=1400 -len_control=0
fuzz_node: FUZZ_OPTIONS := -max_len=256

$(FUZZ_TARGETS): %: build/fuzz/%
	@mkdir -p $<.corpus
	@$< $(FUZZ_OPTIONS) -max_total_time=$(FUZZ_SECONDS) -timeout=20 -artifact_prefix=$<. \
		$<.corpus 2>$<.log || { tail -n 60 $<.log; exit 1; }
	@echo "$@: no failure. $$(tail -n 1 $<.log)"

fuzz-coverage:
	@for target in $(FUZZ_TARGETS:%=build/fuzz/%); do \
		$(FUZZ_CC) $(FUZZ_CFLAGS) -O0 -fsanitize=fuzzer -fprofile-instr-generate \
			-fcoverage-mapping -o $$target.cov tests/search/fuzz/$${target##*/}.c \
			$(FUZZ_SHARED_SRCS) && \
		LLVM_PROFILE_FILE=$$target.profraw $$target.cov -runs=0 $$target.corpus 2>/dev/null && \
		llvm-profdata-22 merge -o $$target.profdata $$target.profraw && echo "$$target" && \
		llvm-cov-22 report $$target.cov -instr-profile=$$target.profdata kmod/core | \
			awk '$$8 > 0 && $$10 ~ /%/ { printf "%8s of %4d lines  %s\n", $$10, $$8, $$1 }' || \
		exit 1; \
	done

MUTATIONS ?= $(wildcard tests/search/mutate/*.txt)

.PHONY: mutate
mutate:
	@tests/search/mutate/run $(MUTATIONS)
