// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>

#include "sim/engine.h"
#include "sim_control.h"

u32 ringnl_sim_get_id(const struct ringnl_sim *sim, u32 index)
{
	if (ringnl_sim_is_up(sim, index))
		return sim->hosts[index].node.config.id;
	return ringnl_sim_get_setup_id(sim, index);
}

const struct ringnl_stats *ringnl_sim_get_stats(const struct ringnl_sim *sim)
{
	return &sim->stats;
}

size_t ringnl_sim_get_allocated_bytes(const struct ringnl_sim *sim)
{
	return sim->allocated_bytes;
}

void ringnl_sim_run_for(struct ringnl_sim *sim, u64 duration_ns)
{
	u64 until_ns = ringnl_add_saturating(sim->now_ns, duration_ns);

	while (ringnl_sim_step(sim, until_ns))
		;
}

void ringnl_sim_cancel(struct ringnl_sim *sim, u32 index)
{
	if (!ringnl_sim_is_up(sim, index))
		return;
	ringnl_elect_cancel(&sim->hosts[index].node, ringnl_sim_get_clock_ns(sim, index));
	ringnl_sim_flush_node(sim, index);
}

void ringnl_sim_restart(struct ringnl_sim *sim, u32 index)
{
	ringnl_sim_crash(sim, index);
	ringnl_sim_join(sim, index, nullptr);
}

void ringnl_sim_block_link(struct ringnl_sim *sim, u32 from, u32 to)
{
	ringnl_sim_enable_faults(sim);
	if (from == to || ringnl_sim_find_blocked_link(sim, from, to))
		return;
	sim->blocked_links = reallocarray(sim->blocked_links, sim->blocked_link_count + 1,
					  sizeof(*sim->blocked_links));
	if (!sim->blocked_links)
		err(EXIT_FAILURE, "cannot block a link");
	sim->blocked_links[sim->blocked_link_count++] = (struct ringnl_edge){ from, to };
}

void ringnl_sim_unblock_link(struct ringnl_sim *sim, u32 from, u32 to)
{
	struct ringnl_edge *link = ringnl_sim_find_blocked_link(sim, from, to);

	if (link)
		*link = sim->blocked_links[--sim->blocked_link_count];
}

void ringnl_sim_unblock_all(struct ringnl_sim *sim)
{
	sim->blocked_link_count = 0;
}

void ringnl_sim_stall(struct ringnl_sim *sim, u32 index, u64 duration_ns)
{
	struct ringnl_sim_fault_state *faults;

	ringnl_sim_enable_faults(sim);
	faults = &sim->faults[index];
	faults->stalled_until_ns = ringnl_max(faults->stalled_until_ns, sim->now_ns + duration_ns);
	ringnl_sim_flush_node(sim, index);
}

void ringnl_sim_skew_clock(struct ringnl_sim *sim, u32 index, u64 jump_ns, s32 drift_ppm)
{
	struct ringnl_sim_fault_state *faults;

	assert(drift_ppm > -RINGNL_MILLION);
	ringnl_sim_enable_faults(sim);
	faults = &sim->faults[index];
	faults->clock_set_to_ns = ringnl_sim_get_clock_ns(sim, index) + jump_ns;
	faults->clock_set_at_ns = sim->now_ns;
	faults->drift_ppm = drift_ppm;
	ringnl_sim_flush_node(sim, index);
}

void ringnl_sim_set_wall_clock(struct ringnl_sim *sim, u32 index, u64 now_us)
{
	ringnl_sim_enable_faults(sim);
	sim->faults[index].wall_clock_offset_us = now_us - RINGNL_SIM_WALL_CLOCK_START_US -
						  sim->now_ns / NSEC_PER_USEC;
}

void ringnl_sim_fail_allocations(struct ringnl_sim *sim, u32 index, u32 failure_ppm)
{
	ringnl_sim_enable_faults(sim);
	sim->faults[index].alloc_failure_ppm = failure_ppm;
}

void ringnl_sim_leave(struct ringnl_sim *sim, u32 index)
{
	if (!ringnl_sim_is_up(sim, index))
		return;
	ringnl_sim_enable_faults(sim);
	ringnl_node_leave(&sim->hosts[index].node, ringnl_sim_get_clock_ns(sim, index));
	ringnl_sim_reset_host(sim, index);
}

bool ringnl_sim_replay(struct ringnl_sim *sim, u64 selector)
{
	struct ringnl_sim_frame frame;

	if (!sim->recorded_count)
		return false;
	frame = ringnl_sim_get_frame(
		sim->recording[selector %
			       ringnl_min(sim->recorded_count, sim->setup.replay_capacity)]);
	ringnl_sim_inject(sim, &frame, 0);
	return true;
}
