# SPDX-License-Identifier: GPL-2.0-only
# `make bench [ROWS=ROW,...]`, and the program that takes its measurements.

.PHONY: bench
bench:
	@vm/setup bench
	@tests/bench/run '$(ROWS)'

build/tests/bench/bench: $(call objects,$(wildcard tests/bench/*.c)) $(HARNESS_INPUTS)
	$(LINK) -lcmocka
