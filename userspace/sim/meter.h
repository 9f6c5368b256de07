/* SPDX-License-Identifier: GPL-2.0-only */
/* Observes all nodes, to measure the longest link queue and the most bits of state on a node. */
#ifndef RINGNL_SIM_METER_H
#define RINGNL_SIM_METER_H

#include "core/elect/measures.h"

/* Returns an observer for ringnl_sim_setup. It measures the attempt that started last. */
struct ringnl_observer *ringnl_meter_new(u32 node_count);

void ringnl_meter_read(const struct ringnl_observer *observer, struct ringnl_outcome *outcome);
void ringnl_meter_free(struct ringnl_observer *observer);

#endif
