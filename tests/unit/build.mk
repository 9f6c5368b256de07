# SPDX-License-Identifier: GPL-2.0-only
# Every test_*.c here is a cmocka program, built with ASan and UBSan. It is linked with the core,
# the simulator and the other C files here, and runs from the root of the checkout.

UNIT_SRCS := $(wildcard tests/unit/test_*.c)
UNIT_SHARED_SRCS := $(filter-out $(UNIT_SRCS),$(wildcard tests/unit/*.c)) tests/lib/vectors.c
UNIT_TESTS := $(patsubst %.c,build/%,$(filter-out %/test_link.c,$(UNIT_SRCS)))

SUITES += $(UNIT_TESTS) tests/unit/sim-command tests/unit/sim-schedule tests/unit/sim-graphs \
	tests/unit/layer-check

SUITES += tests/unit/sim-changing-graph

tests/unit/sim-changing-graph: | build/san/ringnl
tests/unit/sim-command: | build/san/ringnl build/ringnl
tests/unit/sim-schedule tests/unit/sim-graphs: | build/san/ringnl

SUITES += tests/unit/sim-superpeers

tests/unit/sim-superpeers: | build/san/ringnl

$(UNIT_TESTS): build/%: build/san/%.o $(call san_objects,$(UNIT_SHARED_SRCS)) \
		$(call san_archives,$(SIM_ARCHIVES))
	$(LINK_SAN) -lcmocka

# The lease's tests drive the same cluster as its fault search.
$(filter build/tests/unit/test_lease%,$(UNIT_TESTS)): build/san/tests/lib/lease_cluster.o

# test_link replaces the election layer and uses the mock host, so it does not link the simulator.
SUITES += build/tests/unit/test_link

build/tests/unit/test_link: $(call san_objects,tests/unit/test_link.c tests/lib/mock_host.c) \
		$(call san_archives,core)
	$(LINK_SAN) -lcmocka
