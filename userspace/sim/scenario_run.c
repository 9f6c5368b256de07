// SPDX-License-Identifier: GPL-2.0-only
/* Calls the election of a scenario, and applies each change of its schedule when it is due. */
#include "scenario_state.h"

static void record_change(const struct ringnl_scenario_state *state, u32 step, u32 index,
			  u32 peer_index, u64 value)
{
	ringnl_scenario_record(state, &(struct ringnl_record){ .step = step,
							       .node_index = index,
							       .peer_index = peer_index,
							       .value = value });
}

static void crash_node(struct ringnl_scenario_state *state, u32 index)
{
	if (!ringnl_sim_is_up(state->sim, index))
		return;
	ringnl_sim_crash(state->sim, index);
	record_change(state, RINGNL_STEP_CRASH, index, 0, 0);
	if (state->has_call_trigger)
		ringnl_parts_update_node(state, index);
}

static const char *restart_node(struct ringnl_scenario_state *state, u32 index)
{
	crash_node(state, index);
	record_change(state, RINGNL_STEP_RESTART, index, 0, 0);
	ringnl_set_add(&state->preferred_callers, index);
	return ringnl_sim_join(state->sim, index, nullptr);
}

static void create_part(struct ringnl_scenario_state *state, const struct ringnl_change *change)
{
	u32 part = 1;

	for (u32 index = 0; index < state->scenario->node_count; index++)
		part = ringnl_max(part, ringnl_sim_get_part(state->sim, index) + 1);
	for (u32 i = 0; i < change->id_count; i++) {
		u32 index = ringnl_scenario_get_index(state, change->ids[i]);

		ringnl_sim_set_part(state->sim, index, part);
		record_change(state, RINGNL_STEP_PARTITION, index, 0, part);
	}
}

static void merge_parts(struct ringnl_scenario_state *state)
{
	for (u32 index = 0; index < state->scenario->node_count; index++) {
		if (ringnl_sim_get_part(state->sim, index))
			record_change(state, RINGNL_STEP_HEAL, index, 0, 0);
		ringnl_sim_set_part(state->sim, index, 0);
	}
}

/* In a comparison, an algorithm that does not run on a graph ignores the changes of edges. */
static bool changes_graph(const struct ringnl_scenario *scenario,
			  const struct ringnl_change *change)
{
	return ringnl_is_edge_change(change) &&
	       scenario->params.alg->topology == RINGNL_TOPOLOGY_GRAPH;
}

static const char *change_edge(struct ringnl_scenario_state *state,
			       const struct ringnl_change *change)
{
	u32 a = ringnl_scenario_get_index(state, change->ids[0]);
	u32 b = ringnl_scenario_get_index(state, change->ids[1]);
	bool is_present = change->kind == RINGNL_CHANGE_ADD_EDGE;

	record_change(state, is_present ? RINGNL_STEP_ADD_EDGE : RINGNL_STEP_REMOVE_EDGE, a, b, 0);
	return ringnl_sim_set_edge(state->sim, a, b, is_present);
}

/* Whether the edge of @change will exist just before @change. */
static bool will_have_edge(const struct ringnl_scenario_state *state,
			   const struct ringnl_change *change)
{
	for (const struct ringnl_change *old = change; old > state->scenario->schedule.changes;) {
		if (ringnl_is_edge_change(--old) && ringnl_is_same_edge(old->ids, change->ids))
			return old->kind == RINGNL_CHANGE_ADD_EDGE;
	}
	return ringnl_sim_has_edge(state->sim, ringnl_scenario_get_index(state, change->ids[0]),
				   ringnl_scenario_get_index(state, change->ids[1]));
}

const char *ringnl_scenario_check_edge_changes(struct ringnl_scenario_state *state)
{
	const struct ringnl_schedule *schedule = &state->scenario->schedule;

	for (u32 i = 0; i < schedule->count; i++) {
		const struct ringnl_change *change = &schedule->changes[i];
		bool is_added = change->kind == RINGNL_CHANGE_ADD_EDGE;

		if (changes_graph(state->scenario, change) &&
		    will_have_edge(state, change) == is_added) {
			state->result->failed_change = change;
			return is_added ? "the graph already has this edge at that time" :
					  "the graph has no such edge at that time";
		}
	}
	return nullptr;
}

static void apply_next_change(struct ringnl_scenario_state *state)
{
	struct ringnl_sim_result *result = state->result;
	const struct ringnl_change *change =
		&state->scenario->schedule.changes[result->change_count++];
	const char *error = nullptr;

	if (change->kind == RINGNL_CHANGE_CRASH)
		crash_node(state, ringnl_scenario_get_index(state, change->ids[0]));
	else if (change->kind == RINGNL_CHANGE_RESTART)
		error = restart_node(state, ringnl_scenario_get_index(state, change->ids[0]));
	else if (change->kind == RINGNL_CHANGE_PARTITION)
		create_part(state, change);
	else if (change->kind == RINGNL_CHANGE_HEAL)
		merge_parts(state);
	else if (changes_graph(state->scenario, change))
		error = change_edge(state, change);
	if (error && !result->error) {
		result->error = error;
		result->failed_change = change;
	}
	state->has_new_event = true;
	for (u32 index = 0; state->has_call_trigger && index < state->scenario->node_count; index++)
		ringnl_set_add(&state->unchecked, index);
}

static bool has_remaining_change(const struct ringnl_scenario_state *state)
{
	return state->result->change_count < state->scenario->schedule.count;
}

static u64 get_next_change_ns(const struct ringnl_scenario_state *state)
{
	u64 after_ns;

	if (!has_remaining_change(state))
		return RINGNL_NEVER;
	after_ns = state->scenario->schedule.changes[state->result->change_count].time_ns;
	return after_ns && !state->origin_ns ? RINGNL_NEVER : state->origin_ns + after_ns;
}

/* Runs the next step of the simulation, or the changes of the next instant if that is earlier. */
static void run_step(struct ringnl_scenario_state *state)
{
	u64 change_ns = get_next_change_ns(state);

	if (ringnl_sim_step(state->sim, change_ns) || change_ns == RINGNL_NEVER)
		return;
	while (get_next_change_ns(state) == change_ns)
		apply_next_change(state);
}

/* Returns whether a further call is running, or waits for another to end. */
static bool run_calls(struct ringnl_scenario_state *state)
{
	return state->has_call_trigger && ringnl_parts_run_calls(state);
}

static void run_remaining_changes(struct ringnl_scenario_state *state)
{
	while (has_remaining_change(state)) {
		/* If every call failed before its algorithm started, times count from then. */
		if (!run_calls(state) && !state->origin_ns)
			state->origin_ns = ringnl_sim_get_time_ns(state->sim);
		run_step(state);
	}
}

static void wait_until_stable(struct ringnl_scenario_state *state)
{
	const struct ringnl_scenario *scenario = state->scenario;
	u64 watch_ns = scenario->params.watch_ns;
	/* The survivors' elections do not inherit a shorter params.timeout_ns. */
	u64 timeout_ns = ringnl_max(scenario->params.timeout_ns, state->default_timeout_ns);
	u64 span_ns = watch_ns ? timeout_ns + (8 + scenario->node_count) * watch_ns : 0;
	struct ringnl_sim_result *result = state->result;
	u64 until_ns, change_time_ns;

	run_remaining_changes(state);
	change_time_ns = ringnl_sim_get_time_ns(state->sim);
	while (run_calls(state))
		ringnl_sim_step(state->sim, RINGNL_NEVER);
	until_ns = ringnl_add_saturating(ringnl_sim_get_time_ns(state->sim), span_ns);
	do {
		if (state->has_new_event) {
			result->is_stable = ringnl_parts_are_stable(state);
			if (!result->is_stable && ringnl_parts_find_split(state, change_time_ns))
				break;
		}
		state->has_new_event = false;
	} while (!result->is_stable && ringnl_sim_step(state->sim, until_ns));
	result->failover_ns = ringnl_sim_get_time_ns(state->sim) - change_time_ns;
	result->end_time_ns = ringnl_scenario_get_elapsed_ns(state);
}

static const char *run_single_call(struct ringnl_scenario_state *state)
{
	struct ringnl_elect_params params = state->scenario->params;
	const struct ringnl_outcome *outcome;
	const char *error;
	u32 caller = 0;

	while (!ringnl_sim_is_up(state->sim, caller)) {
		if (++caller == state->scenario->node_count)
			return "--crash stops every node at time 0, so none can call the election";
	}
	params.timeout_ns = params.timeout_ns ?: state->default_timeout_ns;
	error = ringnl_sim_call(state->sim, caller, &params);
	if (error)
		return error;

	outcome = ringnl_elect_get_outcome(ringnl_sim_get_node(state->sim, caller));
	while (has_remaining_change(state) && ringnl_sim_is_up(state->sim, caller) &&
	       outcome->state == RINGNL_CALL_RUNNING)
		run_step(state);
	outcome = ringnl_sim_wait_for_outcome(state->sim, caller);
	state->result->end_time_ns = ringnl_scenario_get_elapsed_ns(state);
	if (!outcome)
		return "the calling node crashed: start --ids with a node that --crash omits";
	state->result->outcome = *outcome;
	ringnl_meter_read(state->meter, &state->result->outcome);
	if (outcome->state == RINGNL_CALL_DONE && state->scenario->needs_assignment)
		ringnl_sim_read_assignment(state->sim, caller, &state->result->assignment);
	if (params.watch_ns && outcome->state == RINGNL_CALL_DONE)
		wait_until_stable(state);
	while (get_next_change_ns(state) <= ringnl_sim_get_time_ns(state->sim))
		run_step(state);
	return nullptr;
}

static const char *run_several_calls(struct ringnl_scenario_state *state)
{
	for (u32 index = 0; index < state->scenario->node_count; index++)
		ringnl_set_add(&state->unchecked, index);
	wait_until_stable(state);
	if (!state->result->outcome.call_id)
		return "no call ended: every calling node crashed";
	return nullptr;
}

const char *ringnl_scenario_execute(struct ringnl_scenario_state *state)
{
	const char *error;

	while (!get_next_change_ns(state))
		apply_next_change(state);
	error = state->has_call_trigger ? run_several_calls(state) : run_single_call(state);
	return state->result->error ?: error;
}
