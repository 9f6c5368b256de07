// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdlib.h>

#include "util/error.h"
#include "util/file.h"
#include "trace/html.h"
#include "sim.h"

#define MAX_MESSAGES 2e9 /* per run */
#define NS_PER_MESSAGE 150 /* approximate real time, used only in error messages */
#define MAX_TOTAL_RUNS 50000000

static const char *check_mode(const struct ringnl_sim_options *options)
{
	if (!options->alg_count)
		return "specify an algorithm, such as --alg lcr";
	if (!options->ids.count == !options->sizes.count)
		return "specify the ring with either --ids 3,1,4 or --nodes N";
	if (options->ids.count && options->has_order)
		return "--order needs --nodes: a list of ids or edges already gives the order";
	if (options->trace && ringnl_sim_is_comparison(options))
		return "--trace is for one run of one algorithm: omit --runs, --csv or --per-run";
	if (options->call.params.watch_ns && ringnl_sim_is_comparison(options))
		return "--watch is for one run of one algorithm: omit --runs, --csv or --per-run";
	if (options->call.params.watch_ns && options->cabled)
		return "--watch needs a member list, so it conflicts with --cabled";
	if (options->network.loss_ppm == RINGNL_MILLION)
		return "--loss 100% would drop every frame";
	if (options->html_path && !ringnl_sim_is_comparison(options))
		return ringnl_html_check_node_count(options->ids.count ?: options->sizes.items[0]);
	return ringnl_check_distinct_outputs(options->per_run_path, options->html_path);
}

/* Returns the last change before @change that crashes or restarts its node, or NULL. */
static const struct ringnl_change *find_previous_change(const struct ringnl_schedule *schedule,
							const struct ringnl_change *change)
{
	for (const struct ringnl_change *old = change; old > schedule->changes;) {
		old--;
		if ((old->kind == RINGNL_CHANGE_CRASH || old->kind == RINGNL_CHANGE_RESTART) &&
		    old->ids[0] == change->ids[0])
			return old;
	}
	return nullptr;
}

static const char *check_change_order(const struct ringnl_schedule *schedule)
{
	bool is_partitioned = false;

	for (u32 i = 0; i < schedule->count; i++) {
		const struct ringnl_change *change = &schedule->changes[i], *previous = nullptr;

		if (change->kind == RINGNL_CHANGE_CRASH)
			previous = find_previous_change(schedule, change);
		if (previous && previous->kind == RINGNL_CHANGE_CRASH)
			return ringnl_sprintf("%s: node %u can crash only once, unless it restarts",
					      ringnl_format_change(change), change->ids[0]);
		if (change->kind == RINGNL_CHANGE_HEAL && !is_partitioned)
			return ringnl_sprintf("%s: there is no partition at that time",
					      ringnl_format_change(change));
		if (change->kind == RINGNL_CHANGE_PARTITION || change->kind == RINGNL_CHANGE_HEAL)
			is_partitioned = change->kind == RINGNL_CHANGE_PARTITION;
	}
	return nullptr;
}

static const char *check_schedule(const struct ringnl_sim_options *options)
{
	const struct ringnl_change *trigger = ringnl_schedule_find_call_trigger(&options->schedule);

	if (trigger && ringnl_sim_is_comparison(options))
		return ringnl_sprintf(
			"%s is for one run: one algorithm, one ring, and no --runs or --csv",
			ringnl_format_change(trigger));
	return check_change_order(&options->schedule);
}

struct id_set {
	u32 count;
	struct ringnl_id_index *ids; /* sorted; NULL for the ids 1 to count */
};

static const char *check_id(const struct id_set *ring, const char *option, u32 id)
{
	if (ring->ids ? !!ringnl_find_id(ring->ids, ring->count, id) : id <= ring->count)
		return nullptr;
	return ringnl_sprintf("%s names node %u, which is not in the ring of %s", option, id,
			      ringnl_format_plural(ring->count, "node"));
}

static const char *check_edges(const struct ringnl_sim_options *options, const struct id_set *ring)
{
	const char *error = nullptr;

	for (u32 i = 0; i < options->edges.count && !error; i++)
		error = check_id(ring, options->graph_option, options->edges.edges[i].a) ?:
				check_id(ring, options->graph_option, options->edges.edges[i].b);
	return error;
}

static const char *check_change(const struct ringnl_change *change, const struct id_set *ring)
{
	const char *option = ringnl_format_change(change), *error = nullptr;

	for (u32 i = 0; i < change->id_count && !error; i++) {
		error = check_id(ring, option, change->ids[i]);
		for (u32 earlier = 0; earlier < i; earlier++)
			if (change->ids[earlier] == change->ids[i])
				return ringnl_sprintf("%s has %u twice", option, change->ids[i]);
	}
	if (!error && change->kind == RINGNL_CHANGE_PARTITION && change->id_count == ring->count)
		return ringnl_sprintf("%s names every node: list only one side", option);
	return error;
}

static const char *check_ring(const struct ringnl_sim_options *options, const struct id_set *ring)
{
	const struct ringnl_elect_params *params = &options->call.params;
	const char *error = check_edges(options, ring);

	for (u32 i = 1; ring->ids && i < ring->count; i++)
		if (ring->ids[i].id == ring->ids[i - 1].id)
			return ringnl_sprintf("--ids has %u twice", ring->ids[i].id);
	if (options->capacities.count && options->capacities.count != ring->count)
		return ringnl_sprintf("--capacities has %s for %s",
				      ringnl_format_plural(options->capacities.count, "value"),
				      ringnl_format_plural(ring->count, "node"));
	for (u32 i = 0; i < options->schedule.count && !error; i++)
		error = check_change(&options->schedule.changes[i], ring);
	for (u32 i = 0; i < options->link_delay_count && !error; i++)
		error = check_id(ring, "--link-delay", options->link_delays[i].ids[0]) ?:
				check_id(ring, "--link-delay", options->link_delays[i].ids[1]);
	for (u32 i = 0; i < params->initiator_count && !error; i++)
		error = check_id(ring, "--initiators", params->initiators[i]);
	return error;
}

static const char *check_rings(const struct ringnl_sim_options *options)
{
	struct id_set ring = { options->ids.count };
	const char *error = nullptr;

	if (ring.count) {
		ring.ids = ringnl_sort_ids(options->ids.items, ring.count);
		error = check_ring(options, &ring);
		free(ring.ids);
	}
	for (u32 i = 0; i < options->sizes.count && !error; i++)
		error = check_ring(options, &(struct id_set){ options->sizes.items[i] });
	return error;
}

/* The options that only some algorithms accept. */
enum alg_feature {
	USES_GRAPH = 1,
	USES_CAPACITIES = 2,
	USES_INITIATORS = 4,
	USES_SUPERPEERS = 8,
	USES_RANDOM_NUMBERS = 16,
	USES_DIAMETER = 32,
};

static u32 get_features(const struct ringnl_alg *alg)
{
	return (alg->topology == RINGNL_TOPOLOGY_GRAPH ? USES_GRAPH : 0) |
	       (alg->winner == RINGNL_WINNER_BY_CAPACITY ? USES_CAPACITIES : 0) |
	       (alg->flags & RINGNL_ALG_KNOWS_DIAMETER ? USES_DIAMETER : 0) |
	       (alg->flags & RINGNL_ALG_INITIATED ? USES_INITIATORS : 0) |
	       (alg->winner == RINGNL_WINNER_RANDOM ? USES_RANDOM_NUMBERS : 0) |
	       (alg->winner == RINGNL_WINNER_SEVERAL ? USES_SUPERPEERS : 0);
}

static const char *check_features(const struct ringnl_sim_options *options)
{
	const struct ringnl_elect_params *params = &options->call.params;
	const struct ringnl_change *edge_change = ringnl_schedule_find(&options->schedule,
								       RINGNL_CHANGE_ADD_EDGE,
								       RINGNL_CHANGE_REMOVE_EDGE);
	u32 features = 0;

	for (u32 i = 0; i < options->alg_count; i++)
		features |= get_features(options->algs[i]);
	if ((options->graph_option || edge_change) && !(features & USES_GRAPH))
		return ringnl_sprintf("%s is for an algorithm that runs on a graph, such as echo",
				      options->graph_option ?: ringnl_format_change(edge_change));
	if (options->capacities.count && !(features & USES_CAPACITIES))
		return "--capacities is for an algorithm that elects by capacity, such as echo";
	if (options->has_shared_seed && !(features & USES_RANDOM_NUMBERS))
		return "--shared-seed is for an algorithm with a random winner, such as lasvegas";
	if (params->diameter && !(features & USES_DIAMETER))
		return "--diameter is for an algorithm that knows the diameter, such as floodmax";
	if (params->initiator_mode && !(features & USES_INITIATORS))
		return "--initiators is for an algorithm that only some nodes start, such as bully";
	if (params->max_peers && !(features & USES_SUPERPEERS))
		return "--max-peers is for an algorithm with several winners, such as superpeer";
	if (ringnl_has_leader_count(params) && !(features & USES_SUPERPEERS))
		return "--superpeers is for an algorithm with several winners, such as superpeer";
	return nullptr;
}

static struct ringnl_scenario build_scenario(const struct ringnl_sim_options *options,
					     const struct ringnl_alg *alg, u32 node_count)
{
	struct ringnl_elect_params params = options->call.params;
	u32 features = get_features(alg);

	params.alg = alg;
	if (!(features & USES_DIAMETER))
		params.diameter = 0;
	if (!(features & USES_INITIATORS)) {
		params.initiator_mode = RINGNL_INITIATORS_DEFAULT;
		params.initiator_count = 0;
	}
	if (!(features & USES_SUPERPEERS)) {
		params.leader_count = 0;
		params.leaders_ppm = 0;
		params.max_peers = 0;
	} else if (options->all_algs && !params.initiator_mode &&
		   !ringnl_has_leader_count(&params)) {
		params.leaders_ppm = RINGNL_MILLION / 10;
	}
	return (struct ringnl_scenario){
		.params = params,
		.ring_name = options->ring_name,
		.node_count = node_count,
		.ids = options->ids.items,
		.order = options->order,
		.capacities = features & USES_CAPACITIES ? options->capacities.items : nullptr,
		.edges = options->edges.edges,
		.edge_count = features & USES_GRAPH ? options->edges.count : 0,
		.graph = features & USES_GRAPH ? options->graph : (struct ringnl_graph_spec){},
		.schedule = options->schedule,
		.link_delays = options->link_delays,
		.link_delay_count = options->link_delay_count,
		.cabled = options->cabled,
		.needs_assignment = !ringnl_sim_is_comparison(options),
		.starts_by_traversal = options->starts_by_traversal,
		.has_shared_seed = options->has_shared_seed,
		.network = options->network,
	};
}

static const char *check_message_count(const struct ringnl_scenario *scenario)
{
	double message_count = ringnl_scenario_estimate_messages(scenario, MAX_MESSAGES);
	u64 max_nodes;

	if (!message_count)
		return nullptr;
	if (scenario->params.alg->flags & RINGNL_ALG_KNOWS_DIAMETER)
		return ringnl_sprintf(
			"%s on this graph of %s would send %.2g messages, above the limit of %.2g: use fewer nodes, or a smaller --diameter",
			scenario->params.alg->name,
			ringnl_format_plural(scenario->node_count, "node"), message_count,
			MAX_MESSAGES);
	if (scenario->params.alg->winner == RINGNL_WINNER_SEVERAL)
		return ringnl_sprintf(
			"%s on %s would send about %.2g messages and take about %s: elect fewer superpeers, or use --initiators random, whose tokens move less",
			scenario->params.alg->name,
			ringnl_format_plural(scenario->node_count, "node"), message_count,
			ringnl_format_time(message_count * NS_PER_MESSAGE));
	max_nodes = scenario->node_count * sqrt(MAX_MESSAGES / message_count);
	return ringnl_sprintf(
		"%s on %s in %s order would send about %.2g messages and take about %s: use at most %s nodes%s",
		scenario->params.alg->name, ringnl_format_plural(scenario->node_count, "node"),
		ringnl_order_names[scenario->order], message_count,
		ringnl_format_time(message_count * NS_PER_MESSAGE),
		ringnl_format_count(max_nodes / 1000 * 1000),
		scenario->order ? ", or --order random" : "");
}

/* Each loss delays a traversal, and every node sends keepalives during the delay. */
static const char *check_frame_count(const struct ringnl_scenario *scenario)
{
	const struct ringnl_sim_network *network = &scenario->network;
	double probability = (double)(network->loss_ppm + network->reorder_ppm) / RINGNL_MILLION;
	double frame_count = probability * scenario->node_count * scenario->node_count;

	if (frame_count <= MAX_MESSAGES)
		return nullptr;
	return ringnl_sprintf(
		"--loss and --reorder on %s would need about %.2g frames and take about %s: use at most %s nodes",
		ringnl_format_plural(scenario->node_count, "node"), frame_count,
		ringnl_format_time(frame_count * NS_PER_MESSAGE),
		ringnl_format_count((u64)sqrt(MAX_MESSAGES / probability) / 1000 * 1000));
}

/* Until the last change, each follower sends a probe and gets a reply in every watch interval. */
static const char *check_probe_count(const struct ringnl_scenario *scenario)
{
	u64 watch_ns = scenario->params.watch_ns;
	const struct ringnl_change *last_change;
	double message_count;

	if (!watch_ns || !scenario->schedule.count)
		return nullptr;
	last_change = &scenario->schedule.changes[scenario->schedule.count - 1];
	message_count = 2.0 * (scenario->node_count - 1) * last_change->time_ns / watch_ns;
	if (message_count <= MAX_MESSAGES)
		return nullptr;
	return ringnl_sprintf(
		"%s with --watch %s would send about %.2g probes and replies, above the limit of %.2g: use an earlier time or a longer interval",
		ringnl_format_change(last_change), ringnl_format_duration(watch_ns), message_count,
		MAX_MESSAGES);
}

/* Returns an error message if the algorithm cannot run on this ring, or NULL. */
static const char *check_scenario(const struct ringnl_scenario *scenario)
{
	const struct ringnl_change *change =
		ringnl_schedule_find_member_change(&scenario->schedule);
	const char *name = scenario->params.watch_ns ? "--watch" : scenario->params.alg->name;

	if (change)
		name = ringnl_format_change(change);
	if (ringnl_scenario_get_shape(scenario) != RINGNL_SIM_MEMBERS)
		return check_frame_count(scenario) ?: check_message_count(scenario);
	if (scenario->cabled)
		return ringnl_sprintf("%s needs a member list, so it conflicts with --cabled",
				      name);
	if (scenario->node_count > RINGNL_MAX_MEMBERS)
		return ringnl_sprintf(
			"%s needs a member list, which holds at most %u nodes, not %s", name,
			RINGNL_MAX_MEMBERS, ringnl_format_count(scenario->node_count));
	return check_probe_count(scenario);
}

static const char *add_row(const struct ringnl_sim_options *options,
			   struct ringnl_experiment *experiment, const struct ringnl_alg *alg,
			   u32 node_count)
{
	struct ringnl_scenario scenario = build_scenario(options, alg, node_count);
	const char *error = ringnl_elect_validate_params(&scenario.params);

	if (options->all_algs && scenario.params.minority &&
	    alg->flags & RINGNL_ALG_NEEDS_MAJORITY) {
		ringnl_print_warning("skipped: %s does not accept --minority", alg->name);
		return nullptr;
	}
	if (error)
		return options->alg_count > 1 ? ringnl_sprintf("%s: %s", alg->name, error) : error;
	error = check_scenario(&scenario);
	if (error && !options->all_algs)
		return error;
	if (error)
		ringnl_print_warning("skipped: %s", error);
	else
		experiment->rows[experiment->row_count++].scenario = scenario;
	return nullptr;
}

const char *ringnl_plan_experiment(const struct ringnl_sim_options *options,
				   struct ringnl_experiment *experiment)
{
	const char *error = check_mode(options)		    ?:
				    check_schedule(options) ?:
				    check_features(options) ?:
							      check_rings(options);
	const u32 *sizes = options->sizes.items ?: &options->ids.count;
	u32 size_count = options->sizes.count ?: 1, row_count = size_count * options->alg_count;

	*experiment = (struct ringnl_experiment){ .run_count = options->run_count ?: 1,
						  .thread_count = options->job_count,
						  .has_details = options->per_run_path };
	if (error)
		return error;
	if ((u64)row_count * experiment->run_count > MAX_TOTAL_RUNS)
		return ringnl_sprintf("a comparison may have at most %s runs in total",
				      ringnl_format_count(MAX_TOTAL_RUNS));
	experiment->rows = ringnl_check_alloc(calloc(row_count, sizeof(*experiment->rows)));
	for (u32 i = 0; i < row_count && !error; i++)
		error = add_row(options, experiment, options->algs[i % options->alg_count],
				sizes[i / options->alg_count]);
	return error ?: experiment->row_count ? nullptr : "no algorithm can run on this ring";
}
