# SPDX-License-Identifier: GPL-2.0-only
# Every test_*.c here is a cmocka program for the guest, linked with the other C files here, the
# harness and the simulator. They omit the sanitizers, which are too slow under emulation.

KERNEL_TEST_SRCS := $(wildcard tests/kernel/test_*.c)
KERNEL_HELPER_SRCS := $(filter-out $(KERNEL_TEST_SRCS),$(wildcard tests/kernel/*.c))
KERNEL_INPUTS := $(call objects,$(KERNEL_HELPER_SRCS) tests/lib/vectors.c) $(HARNESS_INPUTS)
KERNEL_TESTS := $(patsubst %.c,build/%,$(KERNEL_TEST_SRCS))

.PHONY: kernel-tests
kernel-tests: $(KERNEL_TESTS)

$(KERNEL_TESTS): build/%: build/obj/%.o $(KERNEL_INPUTS)
	$(LINK) -lcmocka -lsodium

SUITES += tests/kernel/wire/run tests/kernel/metrics/run

# Extra link inputs of the lease tests, and the soak tests.

SUITES += build/suites/lease-timing

FAULTS ?= 1000
SEED ?= 1

build/tests/kernel/test_lease_fence: LDLIBS += -lnftables
build/tests/kernel/test_lease_tool: $(call archives,$(ARCHIVES))

build/tests/kernel/soak/lease: build/%: build/obj/%.o $(KERNEL_INPUTS)
	$(LINK) -lcmocka -lsodium

build/suites/lease-timing: build/tests/kernel/soak/lease
	@mkdir -p $(@D)
	@printf '#!/bin/sh\nexec tests/kernel/soak/run $<\n' >$@
	@chmod +x $@

.PHONY: soak soak-faults soak-timing soak-large soak-longest
soak: soak-faults soak-timing soak-large soak-longest

soak-faults: build/tests/kernel/test_lease_faults
	tests/kernel/soak/run $< RINGNL_FAULTS=$(FAULTS) RINGNL_SEED=$(SEED)

soak-timing: build/tests/kernel/soak/lease
	tests/kernel/soak/run $< RINGNL_LOSS_SECONDS=600 RINGNL_CRASHES=1000

LARGE_GUEST := vm/guest --kernel 6.12 --icount --no-slub-debug --memory 4096 --timeout 1800

soak-large: build/tests/kernel/test_large
	$(LARGE_GUEST) --add $< -- test_large 1000

soak-longest: build/tests/kernel/test_large
	$(LARGE_GUEST) --add $< -- test_large 4096
