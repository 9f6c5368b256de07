/* SPDX-License-Identifier: GPL-2.0-only */
/* The entry point that libFuzzer calls in each target. */
#ifndef RINGNL_TESTS_FUZZ_H
#define RINGNL_TESTS_FUZZ_H

#include "core/base.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

#endif
