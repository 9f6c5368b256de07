# SPDX-License-Identifier: GPL-2.0-only
# Helpers that several suites share.

# The simulator with its functions for tests, and the layers below it.
SIM_ARCHIVES := sim_control sim trace output util lib core

build/obj/sim_control.a: $(call objects,tests/lib/sim_control.c)
build/san/sim_control.a: $(call san_objects,tests/lib/sim_control.c)

HARNESS_INPUTS := $(call objects,$(addprefix tests/lib/,capture.c election.c lan.c process.c)) \
	$(call archives,$(SIM_ARCHIVES))
