/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The state of a running scenario, which these files share:
 *
 *  scenario.c        builds the simulation, and records its trace
 *  scenario_run.c    calls the election, and applies the schedule
 *  scenario_parts.c  follows the leader of each part of the network, and calls further elections
 */
#ifndef RINGNL_SIM_SCENARIO_STATE_H
#define RINGNL_SIM_SCENARIO_STATE_H

#include "meter.h"
#include "scenario.h"

struct ringnl_scenario_state {
	const struct ringnl_scenario *scenario;
	struct ringnl_recorder *recorder;
	struct ringnl_sim_result *result;
	struct ringnl_sim *sim;
	struct ringnl_observer *meter;
	const u32 *ids;
	struct ringnl_id_index *sorted_ids;
	u64 default_timeout_ns;
	u64 origin_ns; /* when the algorithm first started; 0 before that */
	bool has_new_event; /* some node's election result may have changed */

	/* The rest is used only if the schedule has a call trigger. The sets hold node indices. */
	bool has_call_trigger;
	bool has_concurrent_calls; /* the last call began while another was running */
	struct ringnl_set unchecked; /* not checked for a missing leader since the last change */
	struct ringnl_set preferred_callers; /* restarted, or failed as busy, since that check */
	struct ringnl_set calling;
	struct ringnl_set leading;
};

static inline u32 ringnl_scenario_get_index(const struct ringnl_scenario_state *state, u32 id)
{
	return ringnl_find_id(state->sorted_ids, state->scenario->node_count, id)->index;
}

static inline u64 ringnl_scenario_get_elapsed_ns(const struct ringnl_scenario_state *state)
{
	return state->origin_ns ? ringnl_sim_get_time_ns(state->sim) - state->origin_ns : 0;
}

static inline void ringnl_scenario_record(const struct ringnl_scenario_state *state,
					  struct ringnl_record *step)
{
	step->time_ns = ringnl_scenario_get_elapsed_ns(state);
	if (state->recorder)
		state->recorder->step(state->recorder, step);
}

/* scenario_run.c. Both return an error message or NULL. */
const char *ringnl_scenario_check_edge_changes(struct ringnl_scenario_state *state);
const char *ringnl_scenario_execute(struct ringnl_scenario_state *state);

/* scenario_parts.c */
void ringnl_parts_update_node(struct ringnl_scenario_state *state, u32 index);
bool ringnl_parts_run_calls(struct ringnl_scenario_state *state);
bool ringnl_parts_are_stable(struct ringnl_scenario_state *state);
bool ringnl_parts_find_split(struct ringnl_scenario_state *state, u64 since_ns);

#endif
