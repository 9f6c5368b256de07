// SPDX-License-Identifier: GPL-2.0-only
#include "pool.h"
#include "scenario_state.h"

/* Above this traversal time, the kernel's link timeout would make keepalives dominate a run. */
#define LONG_TRAVERSAL_NS (RINGNL_MAX_NODES * RINGNL_SIM_DELAY_NS)
#define MAX_SMALL_GRAPH_WIDTH 16 /* the columns or children in measure_messages() */

enum ringnl_sim_shape ringnl_scenario_get_shape(const struct ringnl_scenario *scenario)
{
	bool may_have_members = !scenario->cabled && scenario->node_count <= RINGNL_MAX_MEMBERS;

	if (scenario->params.watch_ns || (scenario->schedule.count && may_have_members) ||
	    ringnl_schedule_find_member_change(&scenario->schedule))
		return RINGNL_SIM_MEMBERS;
	return ringnl_sim_get_shape(scenario->params.alg);
}

/* Returns 0 if the count is random. */
static u32 count_initiators(const struct ringnl_scenario *scenario)
{
	const struct ringnl_elect_params *params = &scenario->params;

	if (ringnl_is_started_by_all(params->alg, params->initiator_mode))
		return scenario->node_count;
	if (ringnl_has_leader_count(params))
		return ringnl_elect_count_leaders(params, scenario->node_count);
	return params->initiator_count ?: params->initiator_mode == RINGNL_INITIATORS_DEFAULT;
}

/*
 * On a fault-free ring, the link layer only adds frames and slows discovery. Those two results
 * matter only if a kernel could run the same election.
 */
static bool can_use_ideal_links(const struct ringnl_scenario *scenario)
{
	const struct ringnl_sim_network *network = &scenario->network;

	if (ringnl_sim_network_is_faulty(network) || scenario->schedule.count ||
	    scenario->link_delay_count || scenario->edge_count ||
	    ringnl_scenario_get_shape(scenario) == RINGNL_SIM_MEMBERS)
		return false;
	/* Concurrent waves can fill a link's window, and the delay changes which wave survives. */
	if (scenario->params.alg->topology == RINGNL_TOPOLOGY_GRAPH &&
	    scenario->params.alg->flags & RINGNL_ALG_INITIATED && count_initiators(scenario) != 1)
		return false;
	/* A handshake is timed in microseconds, and the remainder affects the round length. */
	if (network->delay_ns % NSEC_PER_USEC || scenario->node_count < 3)
		return false;
	return scenario->node_count > RINGNL_MAX_NODES ||
	       (scenario->counts_only && !scenario->params.timeout_ns);
}

static u64 get_max_hop_ns(const struct ringnl_scenario *scenario)
{
	const struct ringnl_sim_network *network = &scenario->network;
	u64 delay_ns = network->delay_ns ?: RINGNL_SIM_DELAY_NS, max_delay_ns = delay_ns;

	for (u32 i = 0; i < scenario->link_delay_count; i++)
		max_delay_ns = ringnl_max(max_delay_ns, scenario->link_delays[i].delay_ns);
	return max_delay_ns + network->jitter_ns + (network->reorder_ppm ? 4 * delay_ns : 0);
}

/*
 * A longer link timeout means fewer keepalives and ACKs, but more unacknowledged packets.
 * Asynchronous algorithms send much in few traversals, and the others send little in many.
 */
static u64 get_link_timeout_ns(const struct ringnl_scenario *scenario)
{
	u64 hop_ns = get_max_hop_ns(scenario);
	u64 traversal_ns = scenario->node_count * hop_ns;
	u64 min_ns = ringnl_max(RINGNL_LINK_TIMEOUT_NS, 256 * hop_ns);
	u32 traversal_count = scenario->params.alg->timing == RINGNL_TIMING_ASYNC ? 8 : 48;

	if (traversal_ns <= LONG_TRAVERSAL_NS)
		return min_ns;
	return ringnl_max(min_ns, traversal_count * traversal_ns);
}

/* Returns the kernel's default, or more if the ring is too large or slow to finish within it. */
static u64 get_default_timeout_ns(const struct ringnl_scenario *scenario)
{
	u64 round_ns = 4 * get_max_hop_ns(scenario), needed_ns;

	if (scenario->network.loss_ppm || scenario->network.reorder_ppm)
		round_ns *= 64;
	if (scenario->node_count > RINGNL_MAX_NODES)
		round_ns = ringnl_max(round_ns, scenario->params.round_ns);
	needed_ns = ringnl_mul_saturating(2ULL * RINGNL_MAX_PHASES * scenario->node_count,
					  round_ns);
	needed_ns = ringnl_max(needed_ns,
			       (8 + 2 * scenario->schedule.count) * get_link_timeout_ns(scenario));
	return ringnl_max(RINGNL_DEFAULT_TIMEOUT_NS, needed_ns);
}

static void on_trace(void *context, u32 index, const struct ringnl_trace *trace)
{
	struct ringnl_scenario_state *state = context;
	struct ringnl_record step = {
		.step = trace->step,
		.node_index = index,
		.peer_index = trace->peer ? ringnl_sim_get_index(trace->peer->addr.mac) : 0,
		.attempt = trace->attempt,
		.round = trace->round,
		.value = trace->value,
		.remaining_ns = trace->remaining_ns,
		.arg_count = trace->variable_count,
		.args = trace->variables,
	};

	if (trace->step == RINGNL_STEP_BEGIN && !state->origin_ns)
		state->origin_ns = ringnl_sim_get_time_ns(state->sim);
	if (trace->msg) {
		step.type = trace->msg->type;
		step.arg_count = trace->msg->arg_count;
		step.args = (const void *)(trace->msg->wire + 1);
	}
	ringnl_scenario_record(state, &step);
}

static void on_lost(void *context, const struct ringnl_sim_frame *frame)
{
	struct ringnl_scenario_state *state = context;
	struct ringnl_record step;

	/* Omit frames to a crashed node: their retransmissions add nothing to the trace. */
	if (frame->header->kind != RINGNL_KIND_MESSAGE || !ringnl_sim_is_up(state->sim, frame->to))
		return;
	step = ringnl_make_loss_record(frame->header, frame->from, frame->to);
	ringnl_scenario_record(state, &step);
}

static void on_event(void *context, u32 index, enum ringnl_event event, const char *reason)
{
	struct ringnl_scenario_state *state = context;

	state->has_new_event = true;
	if (state->has_call_trigger)
		ringnl_parts_update_node(state, index);
}

/* Returns an error message or NULL. */
static const char *set_link_delays(struct ringnl_scenario_state *state)
{
	const struct ringnl_scenario *scenario = state->scenario;

	for (u32 i = 0; i < scenario->link_delay_count; i++) {
		const struct ringnl_link_delay *delay = &scenario->link_delays[i];
		u32 a = ringnl_scenario_get_index(state, delay->ids[0]);
		u32 b = ringnl_scenario_get_index(state, delay->ids[1]);

		if (!ringnl_sim_set_link_delay(state->sim, a, b, delay->delay_ns)) {
			state->result->failed_link_delay = delay;
			return "these nodes are not neighbours: see --ids and --order";
		}
	}
	return nullptr;
}

static void begin_recording(const struct ringnl_scenario_state *state, const u32 *ids)
{
	const struct ringnl_scenario *scenario = state->scenario;
	struct ringnl_record_header header = {
		.ring = scenario->ring_name,
		.alg = scenario->params.alg,
		.seed = scenario->params.seed,
		.node_count = scenario->node_count,
		.ids = ids,
		.capacities = scenario->capacities,
		.edges = scenario->edges,
		.edge_count = scenario->edge_count,
	};
	struct ringnl_prediction theories[__RINGNL_MEASURE_COUNT];

	if (!state->recorder)
		return;
	ringnl_scenario_predict(scenario, theories);
	header.theory = theories[RINGNL_MEASURE_MESSAGES];
	state->recorder->begin(state->recorder, &header);
}

static u32 *build_ids(const struct ringnl_scenario *scenario)
{
	u32 *ids = ringnl_sim_calloc(scenario->node_count, sizeof(*ids));

	if (scenario->ids)
		memcpy(ids, scenario->ids, scenario->node_count * sizeof(*ids));
	else
		ringnl_order_ids(scenario->order, scenario->params.seed, ids, scenario->node_count);
	return ids;
}

static bool run_with_edges(const struct ringnl_scenario *scenario, struct ringnl_recorder *recorder,
			   struct ringnl_sim_result *result)
{
	struct ringnl_edge *edges = ringnl_sim_calloc(scenario->edge_count, sizeof(*edges));
	u32 *ids = build_ids(scenario);
	struct ringnl_scenario_state state = {
		.scenario = scenario,
		.recorder = recorder,
		.result = result,
		.ids = ids,
		.default_timeout_ns = get_default_timeout_ns(scenario),
		.has_call_trigger = ringnl_schedule_find_call_trigger(&scenario->schedule),
	};
	struct ringnl_sim_setup setup = {
		.node_count = scenario->node_count,
		.ids = ids,
		.capacities = scenario->capacities,
		.shape = ringnl_scenario_get_shape(scenario),
		.edges = edges,
		.edge_count = scenario->edge_count,
		.seed = scenario->params.seed,
		.link_timeout_ns = get_link_timeout_ns(scenario),
		.has_simultaneous_start = !scenario->starts_by_traversal,
		.has_shared_seed = scenario->has_shared_seed,
		.network = scenario->network,
		.hooks.context = &state,
		.hooks.event = on_event,
		.hooks.trace = recorder || scenario->schedule.count ? on_trace : nullptr,
		.hooks.lost = on_lost,
	};

	if (can_use_ideal_links(scenario)) {
		setup.has_ideal_links = true;
		setup.shape = RINGNL_SIM_TWO_WAY;
	}
	*result = (struct ringnl_sim_result){};
	if (scenario->edge_count || scenario->schedule.count || scenario->link_delay_count ||
	    scenario->params.watch_ns)
		state.sorted_ids = ringnl_sort_ids(ids, scenario->node_count);
	for (u32 i = 0; i < scenario->edge_count; i++) {
		edges[i].a = ringnl_scenario_get_index(&state, scenario->edges[i].a);
		edges[i].b = ringnl_scenario_get_index(&state, scenario->edges[i].b);
	}
	state.meter = ringnl_meter_new(scenario->node_count);
	setup.observer = state.meter;
	setup.rejected_id = &result->rejected_id;
	state.sim = ringnl_sim_new(&setup, &result->error);
	result->error = result->error ?: set_link_delays(&state);
	result->error = result->error ?: ringnl_scenario_check_edge_changes(&state);
	result->is_usage_error = result->error;
	if (!result->error) {
		if (setup.has_simultaneous_start && !ringnl_is_on_ring(scenario->params.alg))
			ringnl_sim_open_sessions(state.sim);
		begin_recording(&state, ids);
		result->error = ringnl_scenario_execute(&state);
	}
	if (state.sim)
		ringnl_sim_free(state.sim);
	free(edges);
	ringnl_meter_free(state.meter);
	free(state.sorted_ids);
	free(ids);
	result->succeeded = !result->error && result->outcome.state == RINGNL_CALL_DONE;
	return result->succeeded;
}

bool ringnl_scenario_run(const struct ringnl_scenario *scenario, struct ringnl_recorder *recorder,
			 struct ringnl_sim_result *result)
{
	struct ringnl_scenario generated = *scenario;
	struct ringnl_edge_list list = {};
	const char *error;
	u32 *ids;

	if (!scenario->graph.kind)
		return run_with_edges(scenario, recorder, result);
	error = ringnl_graph_generate(scenario->graph, scenario->node_count, scenario->params.seed,
				      &list);
	ids = build_ids(scenario);
	for (struct ringnl_edge *edge = list.edges; edge < list.edges + list.count; edge++)
		*edge = (struct ringnl_edge){ ids[edge->a], ids[edge->b] };
	free(ids);
	generated.graph.kind = RINGNL_GRAPH_NONE;
	generated.edges = list.edges;
	generated.edge_count = list.count;
	if (error)
		*result = (struct ringnl_sim_result){ .error = error, .is_usage_error = true };
	else
		run_with_edges(&generated, recorder, result);
	free(list.edges);
	return result->succeeded;
}

void ringnl_sim_result_free(struct ringnl_sim_result *result)
{
	for (u32 i = 0; i < result->history_count; i++)
		free(result->history[i].ids);
	free(result->history);
	free(result->final_leaders.ids);
	free(result->failed_calls);
	ringnl_assignment_table_free(&result->assignment);
	ringnl_assignment_table_free(&result->final_assignment);
	free(result->split_outcome);
}

void ringnl_scenario_predict(const struct ringnl_scenario *scenario,
			     struct ringnl_prediction theories[__RINGNL_MEASURE_COUNT])
{
	const struct ringnl_elect_params *params = &scenario->params;
	u32 *ids = scenario->ids || scenario->order ? build_ids(scenario) : nullptr;
	bool has_random_edges = scenario->graph.kind == RINGNL_GRAPH_GEOMETRIC;
	bool is_random = params->initiator_mode == RINGNL_INITIATORS_RANDOM;
	const struct ringnl_theory_case theory = {
		.alg = params->alg,
		.node_count = scenario->node_count,
		.ids = ids,
		.initiator_count = is_random ? 0 : count_initiators(scenario),
		.initiator_ids = params->initiator_count ? params->initiators : nullptr,
		.edge_count = scenario->edge_count ?:
						     ringnl_graph_count_edges(scenario->graph,
									      scenario->node_count),
		.diameter = params->diameter,
		.has_crashes = scenario->schedule.count,
	};

	for (int measure = 0; measure < __RINGNL_MEASURE_COUNT; measure++)
		theories[measure] = has_random_edges ? (struct ringnl_prediction){} :
						       ringnl_predict_measure(&theory, measure);
	free(ids);
}

/* Predicts one attempt without timed changes. A geometric graph is that of the first seed. */
static double predict_messages(const struct ringnl_scenario *scenario)
{
	struct ringnl_prediction theories[__RINGNL_MEASURE_COUNT];
	struct ringnl_scenario unchanged = *scenario;
	struct ringnl_edge_list list = {};

	if (scenario->graph.kind == RINGNL_GRAPH_GEOMETRIC) {
		const char *error = ringnl_graph_generate(scenario->graph, scenario->node_count,
							  scenario->params.seed, &list);

		free(list.edges);
		if (error)
			return 0; /* the run reports it */
		unchanged.graph.kind = RINGNL_GRAPH_NONE;
		unchanged.edge_count = list.count;
	}
	unchanged.schedule.count = 0;
	ringnl_scenario_predict(&unchanged, theories);
	return theories[RINGNL_MEASURE_MESSAGES].value;
}

static double measure_messages(const struct ringnl_scenario *scenario, u32 node_count)
{
	struct ringnl_graph_spec graph = scenario->graph;
	struct ringnl_scenario small = {
		.params = { .alg = scenario->params.alg,
			    .initiator_mode = scenario->params.initiator_mode },
		/* A radius, or a long row of a grid, suits only the full size. */
		.graph = { graph.kind,
			   graph.parameter <= MAX_SMALL_GRAPH_WIDTH ? graph.parameter : 0 },
		.node_count = node_count,
		.order = scenario->order,
		.starts_by_traversal = scenario->starts_by_traversal,
		.counts_only = true,
	};
	struct ringnl_sim_result result;

	return ringnl_scenario_run(&small, nullptr, &result) ? result.outcome.election_messages : 0;
}

/*
 * Detect a quadratic id order on two small graphs of the same kind: four times the nodes then cost
 * sixteen times the messages, instead of about five times.
 */
double ringnl_scenario_estimate_messages(const struct ringnl_scenario *scenario, double limit)
{
	const struct ringnl_alg *alg = scenario->params.alg;
	u32 initiator_count = count_initiators(scenario) ?: RINGNL_MAX_IDS;
	double small, large, messages;

	if (alg->winner == RINGNL_WINNER_SEVERAL) {
		/* From adjacent nodes, token j moves j * (n / k - 1) hops. */
		messages = (initiator_count - 1.0) *
			   ((double)scenario->node_count - initiator_count) / 2;
		return !scenario->params.initiator_mode && messages > limit ? messages : 0;
	}
	if (alg->flags & RINGNL_ALG_KNOWS_DIAMETER) {
		messages = predict_messages(scenario);
		return messages > limit ? messages : 0;
	}
	if (scenario->ids || scenario->edge_count || !alg->most_messages ||
	    alg->most_messages(scenario->node_count, initiator_count) <= limit)
		return 0;
	small = measure_messages(scenario, 256);
	large = measure_messages(scenario, 1024);
	messages = large * scenario->node_count / 1024 * scenario->node_count / 1024;
	return large > 12 * small && messages > limit ? messages : 0;
}
