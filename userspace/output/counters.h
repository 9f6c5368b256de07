/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints a ring's counters for `ringnl stats`, as text, JSON or Prometheus metrics. */
#ifndef RINGNL_OUTPUT_COUNTERS_H
#define RINGNL_OUTPUT_COUNTERS_H

#include "lib/client.h"
#include "uapi/enums.h"

struct ringnl_sample {
	struct ringnl_ring_state ring;
	struct ringnl_ring_stats stats;
};

extern const char *const ringnl_kind_names[__RINGNL_KIND_COUNT];
extern const char *const ringnl_class_names[__RINGNL_CLASS_COUNT];
extern const char *const ringnl_drop_names[__RINGNL_DROP_COUNT];

void ringnl_print_sample(const struct ringnl_sample *sample); /* as text or JSON */
void ringnl_print_prometheus(const struct ringnl_sample *samples, int count);

#endif
