# SPDX-License-Identifier: GPL-2.0-only
# A suite is an executable that prints TAP. Each build.mk below adds its own to SUITES, or to
# SOLO_SUITES if no other may run concurrently. ONLY=PATTERN selects suites by their path.

SUITES += $(addprefix build/suites/kernel-,latest 6.1 6.12-short) tests/lint
# These start first, in this order, so that no long suite runs alone at the end.
LONG_SUITES := $(addprefix build/suites/,kernel-latest kernel-6.1 kernel-6.12-short lease-timing) \
	tests/lint tests/package/install/clone tests/package/example/run tests/cli/page/run \
	build/tests/search/lease build/tests/search/elect
DEBUG_SUITES := $(addprefix build/suites/kernel-,debug-lease debug debug-racing debug-single \
	rt rt-smp 6.1-smp)

filter_suites = $(shell printf '%s\n' $(1) | grep -E -e '$(ONLY)')

include $(patsubst %,tests/%/build.mk,lib unit cli kernel vm search package bench)

.PHONY: test test-debug lint format

# Suites are built by a second make, which sees the libraries that vm/setup has just installed.
test:
	@$(require_gcc)vm/setup test lint
	@$(MAKE) -s -j$$(nproc) userspace $(call filter_suites,$(SUITES) $(SOLO_SUITES))
	@tests/run $(call filter_suites,$(LONG_SUITES) $(filter-out $(LONG_SUITES),$(SUITES))) \
		--solo $(call filter_suites,$(SOLO_SUITES))

test-debug:
	@$(require_gcc)vm/setup test debug
	@$(MAKE) -s -j$$(nproc) userspace $(call filter_suites,$(DEBUG_SUITES))
	@tests/run $(call filter_suites,$(DEBUG_SUITES))

lint:
	@vm/setup lint
	@tests/lint $(FILES)

format:
	@tests/lint --format $(FILES)

build/suites/kernel-%: kernel-tests
	@mkdir -p $(@D)
	@printf '#!/bin/sh\nexec tests/kernel/run $*\n' >$@
	@chmod +x $@
