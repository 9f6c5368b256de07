/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the assignment of nodes to superpeers from a simulation. */
#ifndef RINGNL_SIM_ASSIGNMENT_H
#define RINGNL_SIM_ASSIGNMENT_H

#include "output/assignment.h"
#include "sim.h"

/* Appends the result of the node at @index to @table, clockwise from that node. */
void ringnl_sim_read_assignment(struct ringnl_sim *sim, u32 index,
				struct ringnl_assignment_table *table);

/*
 * Whether the result of the member at @index has a superpeer that is down or in another part, or
 * lacks a live member of its own part. The failure detector replaces such a result.
 */
bool ringnl_sim_has_stale_assignment(struct ringnl_sim *sim, u32 index);

#endif
