/* SPDX-License-Identifier: GPL-2.0-only */
/* Extends sim/sim.h with the inspection and fault injection that `ringnl sim` does not need. */
#ifndef RINGNL_TESTS_SIM_CONTROL_H
#define RINGNL_TESTS_SIM_CONTROL_H

#include "sim/sim.h"

u32 ringnl_sim_get_id(const struct ringnl_sim *sim, u32 index);
const struct ringnl_stats *ringnl_sim_get_stats(const struct ringnl_sim *sim); /* of all nodes */
size_t ringnl_sim_get_allocated_bytes(const struct ringnl_sim *sim); /* by the core */

void ringnl_sim_run_for(struct ringnl_sim *sim, u64 duration_ns);
void ringnl_sim_cancel(struct ringnl_sim *sim, u32 index);
void ringnl_sim_leave(struct ringnl_sim *sim, u32 index); /* ignores a node that is down */
void ringnl_sim_restart(struct ringnl_sim *sim, u32 index); /* crash, then join with the defaults */

/* Each acts on one direction. A blocked link also drops the frames that are in transit. */
void ringnl_sim_block_link(struct ringnl_sim *sim, u32 from, u32 to);
void ringnl_sim_unblock_link(struct ringnl_sim *sim, u32 from, u32 to);
void ringnl_sim_unblock_all(struct ringnl_sim *sim);

/* Defers the node's received frames and timer for @duration_ns. Its clock keeps running. */
void ringnl_sim_stall(struct ringnl_sim *sim, u32 index, u64 duration_ns);

/* Advances the node's clock by @jump_ns, and sets its drift, which is negative for a slow clock. */
void ringnl_sim_skew_clock(struct ringnl_sim *sim, u32 index, u64 jump_ns, s32 drift_ppm);
void ringnl_sim_set_wall_clock(struct ringnl_sim *sim, u32 index, u64 now_us);

/* Makes the node's memory and frame allocations fail with probability @failure_ppm. */
void ringnl_sim_fail_allocations(struct ringnl_sim *sim, u32 index, u32 failure_ppm);

/* Redelivers the recorded frame at @selector modulo their count. Returns false if there is none. */
bool ringnl_sim_replay(struct ringnl_sim *sim, u64 selector);

#endif
