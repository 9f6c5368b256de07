// SPDX-License-Identifier: GPL-2.0-only
/*
 * A part is a set of live nodes that reach each other; without a partition there is one. This file
 * follows their leaders. After a change, it also calls an election in each part that needs one, as
 * an operator would. It runs only with a member list, so a node's index fits a ringnl_set.
 */
#include "core/elect/call.h"
#include "core/elect/graph.h"
#include "util/text.h"
#include "pool.h"
#include "scenario_state.h"

struct part {
	u32 node_count;
	u32 indices[RINGNL_MAX_MEMBERS]; /* ascending */
};

/* Fills @part with the first part that has no node in @visited, and adds its nodes to @visited. */
static bool get_next_part(const struct ringnl_scenario_state *state, struct ringnl_set *visited,
			  struct part *part)
{
	part->node_count = 0;
	for (u32 index = 0; index < state->scenario->node_count; index++) {
		if (ringnl_set_has(visited, index) || !ringnl_sim_is_up(state->sim, index))
			continue;
		if (part->node_count && ringnl_sim_get_part(state->sim, index) !=
						ringnl_sim_get_part(state->sim, part->indices[0]))
			continue;
		ringnl_set_add(visited, index);
		part->indices[part->node_count++] = index;
	}
	return part->node_count;
}

static const struct ringnl_elect *get_elect(const struct ringnl_scenario_state *state, u32 index)
{
	return ringnl_sim_get_node(state->sim, index)->elect;
}

/* Whether all nodes of @part have the same result, and each has a leader in @part. */
static bool has_leader(const struct ringnl_scenario_state *state, const struct part *part)
{
	const struct ringnl_result *first = &get_elect(state, part->indices[0])->result;

	for (u32 i = 0; i < part->node_count; i++) {
		const struct ringnl_result *result = &get_elect(state, part->indices[i])->result;
		u32 leader_index;

		if (!result->leader || result->epoch != first->epoch ||
		    result->leader != first->leader ||
		    ringnl_sim_has_stale_assignment(state->sim, part->indices[i]))
			return false;
		/* On a graph, --watch elects again even if the leader survives. */
		if (ringnl_is_graph_watched(result) && result->node_count != part->node_count)
			return false;
		leader_index = ringnl_scenario_get_index(state, result->leader);
		if (!ringnl_sim_is_up(state->sim, leader_index) ||
		    ringnl_sim_get_part(state->sim, leader_index) !=
			    ringnl_sim_get_part(state->sim, part->indices[0]) ||
		    get_elect(state, leader_index)->result.leader != result->leader)
			return false;
	}
	return true;
}

static bool has_any_result(const struct ringnl_scenario_state *state, const struct part *part)
{
	for (u32 i = 0; i < part->node_count; i++)
		if (get_elect(state, part->indices[i])->result.leader)
			return true;
	return false;
}

/* Stores the ids of the nodes that consider themselves leaders in @leaders. */
static void list_leaders(const struct ringnl_scenario_state *state, struct ringnl_leaders *leaders)
{
	leaders->time_ns = ringnl_scenario_get_elapsed_ns(state);
	leaders->count = 0;
	for (u32 index = 0; index < state->scenario->node_count; index++) {
		if (ringnl_result_get_leader(&get_elect(state, index)->result) != state->ids[index])
			continue;
		leaders->ids = ringnl_grow_array(leaders->ids, leaders->count, sizeof(u32));
		leaders->ids[leaders->count++] = state->ids[index];
	}
}

static void store_final_assignment(struct ringnl_scenario_state *state)
{
	u32 leader_index = 0, result_count = 0;

	for (u32 index = 0; index < state->scenario->node_count; index++) {
		if (get_elect(state, index)->result.leader == state->ids[index]) {
			leader_index = index;
			result_count++;
		}
	}
	if (result_count == 1 && state->scenario->needs_assignment)
		ringnl_sim_read_assignment(state->sim, leader_index,
					   &state->result->final_assignment);
}

/*
 * Whether some part may elect, each such part has a leader, and --watch has cleared the results of
 * the others. If so, stores the final leaders in the result.
 */
bool ringnl_parts_are_stable(struct ringnl_scenario_state *state)
{
	const struct ringnl_scenario *scenario = state->scenario;
	struct ringnl_set visited = {};
	struct part part;

	state->result->has_quorum = false;
	while (get_next_part(state, &visited, &part)) {
		bool may_elect = scenario->params.minority ||
				 2 * part.node_count > scenario->node_count;

		state->result->has_quorum |= may_elect;
		if (may_elect ? !has_leader(state, &part) :
				scenario->params.watch_ns && has_any_result(state, &part))
			return false;
	}
	if (state->result->has_quorum) {
		list_leaders(state, &state->result->final_leaders);
		store_final_assignment(state);
	}
	return state->result->has_quorum;
}

/* Whether a call that started at @since_ns or later found the graph split. If so, stores it. */
bool ringnl_parts_find_split(struct ringnl_scenario_state *state, u64 since_ns)
{
	for (u32 index = 0; index < state->scenario->node_count; index++) {
		const struct ringnl_call *call = get_elect(state, index)->call;

		if (!call || call->start_time_ns < since_ns ||
		    call->outcome.fault.cause != RINGNL_CAUSE_GRAPH_SPLIT)
			continue;
		state->result->split_outcome = ringnl_sim_calloc(1, sizeof(call->outcome));
		*state->result->split_outcome = call->outcome;
		return true;
	}
	return false;
}

static void append_leader_history(struct ringnl_scenario_state *state)
{
	struct ringnl_sim_result *result = state->result;

	result->history = ringnl_grow_array(result->history, result->history_count,
					    sizeof(*result->history));
	result->history[result->history_count] = (struct ringnl_leaders){};
	list_leaders(state, &result->history[result->history_count++]);
}

/* The result gets the first outcome that is a success, or else the first failure. */
static void store_outcome(struct ringnl_scenario_state *state, u32 index,
			  const struct ringnl_outcome *outcome)
{
	struct ringnl_sim_result *result = state->result;
	bool is_done = outcome->state == RINGNL_CALL_DONE;

	if (!result->outcome.call_id || (is_done && result->outcome.state != RINGNL_CALL_DONE)) {
		result->outcome = *outcome;
		if (is_done && state->scenario->needs_assignment)
			ringnl_sim_read_assignment(state->sim, index, &result->assignment);
		/* The meter follows one attempt at a time. */
		if (!state->has_concurrent_calls)
			ringnl_meter_read(state->meter, &result->outcome);
	}
	if (is_done)
		return;
	result->failed_calls = ringnl_grow_array(result->failed_calls, result->failed_call_count,
						 sizeof(*result->failed_calls));
	result->failed_calls[result->failed_call_count++] = (struct ringnl_failed_call){
		.caller = state->ids[index],
		.time_ns = ringnl_scenario_get_elapsed_ns(state),
		.outcome = *outcome,
	};
}

/* After a heal, the retransmitted frames of an attempt that has ended can make a ring busy. */
static void repeat_call(struct ringnl_scenario_state *state, u32 caller)
{
	ringnl_set_add(&state->preferred_callers, caller);
	for (u32 index = 0; index < state->scenario->node_count; index++)
		if (ringnl_sim_get_part(state->sim, index) ==
		    ringnl_sim_get_part(state->sim, caller))
			ringnl_set_add(&state->unchecked, index);
}

/* Call this after each event and each crash of the node at @index. */
void ringnl_parts_update_node(struct ringnl_scenario_state *state, u32 index)
{
	const struct ringnl_node *node = ringnl_sim_get_node(state->sim, index);
	const struct ringnl_outcome *outcome = ringnl_elect_get_outcome(node);
	bool is_leader = ringnl_result_get_leader(&node->elect->result) == state->ids[index];

	if (ringnl_set_has(&state->calling, index) &&
	    (!outcome || outcome->state != RINGNL_CALL_RUNNING)) {
		ringnl_set_remove(&state->calling, index);
		if (outcome && outcome->state == RINGNL_CALL_FAILED &&
		    outcome->fault.cause == RINGNL_CAUSE_BUSY)
			repeat_call(state, index);
		else if (outcome)
			store_outcome(state, index, outcome);
	}
	if (is_leader == ringnl_set_has(&state->leading, index))
		return;
	if (is_leader)
		ringnl_set_add(&state->leading, index);
	else
		ringnl_set_remove(&state->leading, index);
	append_leader_history(state);
}

/* In bully and ring, a node that recovers holds an election even if there is a leader. */
static bool elects_on_recovery(const struct ringnl_alg *alg)
{
	return ringnl_survives_crashes(alg) && alg->winner == RINGNL_WINNER_LARGEST;
}

static void call_election(struct ringnl_scenario_state *state, u32 index)
{
	struct ringnl_elect_params params = state->scenario->params;
	const char *error;

	state->has_concurrent_calls = !ringnl_set_is_empty(&state->calling);
	/* The named initiators may be in another part, and a restarted node must initiate. */
	if (params.initiator_mode == RINGNL_INITIATORS_NAMED &&
	    (state->origin_ns || state->has_concurrent_calls)) {
		if (params.alg->winner == RINGNL_WINNER_SEVERAL)
			params.leader_count = params.initiator_count;
		params.initiator_mode = RINGNL_INITIATORS_DEFAULT;
		params.initiator_count = 0;
	}
	params.timeout_ns = params.timeout_ns ?: state->default_timeout_ns;
	error = ringnl_sim_call(state->sim, index, &params);
	if (error) {
		state->result->error = state->result->error ?: error;
		return;
	}
	ringnl_set_add(&state->calling, index);
	ringnl_parts_update_node(state, index);
}

/* Calls an election if @part needs one. Returns false if an earlier call must end first. */
static bool check_part(struct ringnl_scenario_state *state, const struct part *part)
{
	u32 caller = part->indices[0];
	bool is_watched = false, has_preferred_caller = false;

	for (u32 i = 0; i < part->node_count; i++) {
		u32 index = part->indices[i];
		const struct ringnl_elect *elect = get_elect(state, index);

		if (elect->attempt && !elect->attempt->is_reelection)
			return false;
		is_watched |= !!elect->result.watch_ns;
		if (!has_preferred_caller && ringnl_set_has(&state->preferred_callers, index)) {
			has_preferred_caller = true;
			caller = index;
		}
	}
	/* The nodes may have a result although its caller crashed before it had the outcome. */
	if (state->result->outcome.state != RINGNL_CALL_DONE ||
	    (has_preferred_caller && elects_on_recovery(state->scenario->params.alg)) ||
	    (!is_watched && !has_leader(state, part)))
		call_election(state, caller);
	return true;
}

/* Checks each part that has changed. Returns whether a call is running, or a check must wait. */
bool ringnl_parts_run_calls(struct ringnl_scenario_state *state)
{
	struct ringnl_set visited = {};
	bool is_waiting = false;
	struct part part;

	while (!ringnl_set_is_empty(&state->unchecked) && get_next_part(state, &visited, &part)) {
		if (!ringnl_set_has(&state->unchecked, part.indices[0]))
			continue;
		if (!check_part(state, &part)) {
			is_waiting = true;
			continue;
		}
		for (u32 i = 0; i < part.node_count; i++) {
			ringnl_set_remove(&state->unchecked, part.indices[i]);
			ringnl_set_remove(&state->preferred_callers, part.indices[i]);
		}
	}
	if (!is_waiting)
		state->unchecked = (struct ringnl_set){};
	return is_waiting || !ringnl_set_is_empty(&state->calling);
}
