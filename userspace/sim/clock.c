// SPDX-License-Identifier: GPL-2.0-only
/* Each node's local clock, with its offset, drift and stalls. */
#include "engine.h"

/* Returns @value * @factor / @divisor, rounded down, or up if @bias is @divisor - 1. */
static u64 scale_value(u64 value, u32 factor, u32 divisor, u32 bias)
{
	return ringnl_add_saturating(ringnl_mul_saturating(value / divisor, factor),
				     (value % divisor * factor + bias) / divisor);
}

u64 ringnl_sim_get_clock_ns(const struct ringnl_sim *sim, u32 index)
{
	const struct ringnl_sim_fault_state *faults;

	if (!sim->faults)
		return sim->now_ns;
	faults = &sim->faults[index];
	return faults->clock_set_to_ns + scale_value(sim->now_ns - faults->clock_set_at_ns,
						     RINGNL_MILLION + faults->drift_ppm,
						     RINGNL_MILLION, 0);
}

/* Returns the simulation time at which the node's timer fires. */
u64 ringnl_sim_get_wakeup_ns(const struct ringnl_sim *sim, u32 index)
{
	u64 deadline_ns = sim->hosts[index].node.deadline_ns, elapsed_ns;
	const struct ringnl_sim_fault_state *faults;
	u32 rate;

	if (!ringnl_sim_is_up(sim, index))
		return RINGNL_NEVER;
	if (!sim->faults || deadline_ns == RINGNL_NEVER)
		return deadline_ns;
	faults = &sim->faults[index];
	rate = RINGNL_MILLION + faults->drift_ppm;
	elapsed_ns = deadline_ns - ringnl_min(deadline_ns, faults->clock_set_to_ns);
	elapsed_ns = scale_value(elapsed_ns, RINGNL_MILLION, rate, rate - 1);
	return ringnl_max(ringnl_add_saturating(faults->clock_set_at_ns, elapsed_ns),
			  faults->stalled_until_ns);
}

bool ringnl_sim_is_stalled(const struct ringnl_sim *sim, u32 index)
{
	return sim->faults && sim->faults[index].stalled_until_ns > sim->now_ns;
}
