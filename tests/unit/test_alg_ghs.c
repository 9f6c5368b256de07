// SPDX-License-Identifier: GPL-2.0-only
/* Compares ghs with its published bounds, and with Kruskal's and Boruvka's algorithms. */
#include <math.h>
#include <stdlib.h>

#include "trial.h"

#define MAX_NODES 32
#define MAX_EDGES (MAX_NODES * (MAX_NODES - 1) / 2)

struct weighted_edge {
	u64 weight;
	u32 a, b;
};

struct graph_trial {
	struct trial trial;
	struct ringnl_edge edges[MAX_EDGES];
	struct weighted_edge sorted_edges[MAX_EDGES];
	u64 attempt; /* the last; the following fields are from its trace */
	u32 parents[MAX_NODES];
	u32 max_level;
	u64 id_message_count;
};

static void on_trace(void *context, u32 index, const struct ringnl_trace *trace)
{
	struct graph_trial *graph = context;

	if (trace->attempt < graph->attempt)
		return;
	if (trace->attempt > graph->attempt)
		graph->id_message_count = 0;
	graph->attempt = trace->attempt;
	if (trace->step == RINGNL_STEP_PARENT)
		graph->parents[index] = ringnl_sim_get_index(trace->peer->addr.mac);
	else if (trace->step == RINGNL_STEP_PHASE)
		graph->max_level = ringnl_max(graph->max_level, trace->value);
	else if (trace->step == RINGNL_STEP_SEND)
		graph->id_message_count += trace->msg->wire->class == RINGNL_CLASS_RECEIPT;
}

static void init_graph(struct graph_trial *graph, u32 node_count, u64 seed)
{
	memset(graph, 0, sizeof(*graph));
	trial_init(&graph->trial, &ringnl_ghs, node_count, seed);
	graph->trial.setup.edges = graph->edges;
	graph->trial.observer = (struct ringnl_sim_hooks){ .context = graph, .trace = on_trace };
}

static void add_edge(struct graph_trial *graph, u32 a, u32 b)
{
	graph->edges[graph->trial.setup.edge_count++] = (struct ringnl_edge){ a, b };
}

static int compare_edges(const void *a, const void *b)
{
	const struct weighted_edge *first = a, *second = b;

	return (first->weight > second->weight) - (first->weight < second->weight);
}

static void sort_edges(struct graph_trial *graph)
{
	const u32 *ids = graph->trial.ids;

	for (u32 i = 0; i < graph->trial.setup.edge_count; i++) {
		u32 a = graph->edges[i].a, b = graph->edges[i].b;
		u64 weight = ringnl_min(ids[a], ids[b]) << 32 | ringnl_max(ids[a], ids[b]);

		graph->sorted_edges[i] = (struct weighted_edge){ weight, a, b };
	}
	qsort(graph->sorted_edges, graph->trial.setup.edge_count, sizeof(struct weighted_edge),
	      compare_edges);
}

/* @components has a label for each node. Returns false if @edge joins nodes of one label. */
static bool join_components(u32 *components, const struct weighted_edge *edge)
{
	u32 kept = components[edge->a], replaced = components[edge->b];

	for (u32 index = 0; index < MAX_NODES; index++)
		if (components[index] == replaced)
			components[index] = kept;
	return kept != replaced;
}

static void init_components(u32 *components)
{
	for (u32 index = 0; index < MAX_NODES; index++)
		components[index] = index;
}

/* An edge leads to the parent of one of its ends exactly if Kruskal's algorithm selects it. */
static void check_tree(const struct graph_trial *graph)
{
	u32 components[MAX_NODES];

	init_components(components);
	for (u32 i = 0; i < graph->trial.setup.edge_count; i++) {
		const struct weighted_edge *edge = &graph->sorted_edges[i];
		bool is_branch = graph->parents[edge->a] == edge->b ||
				 graph->parents[edge->b] == edge->a;

		trial_assert(&graph->trial, is_branch == join_components(components, edge));
	}
}

/*
 * One round of Boruvka's algorithm: every component joins over its lightest outgoing edge. Returns
 * the lightest of those edges, or NULL if there is one component.
 */
static const struct weighted_edge *run_boruvka_round(const struct graph_trial *graph,
						     u32 *components)
{
	const struct weighted_edge *lightest = nullptr;
	bool has_chosen[MAX_NODES] = {};
	u32 old_components[MAX_NODES];

	memcpy(old_components, components, sizeof(old_components));
	for (u32 i = 0; i < graph->trial.setup.edge_count; i++) {
		const struct weighted_edge *edge = &graph->sorted_edges[i];
		u32 a = old_components[edge->a], b = old_components[edge->b];

		if (a == b || (has_chosen[a] && has_chosen[b]))
			continue;
		has_chosen[a] = true;
		has_chosen[b] = true;
		join_components(components, edge);
		lightest = lightest ?: edge;
	}
	return lightest;
}

/* The levels are Boruvka's rounds, and the last core is the lightest edge of the last round. */
static void check_leader(const struct graph_trial *graph)
{
	u32 components[MAX_NODES], round_count = 0, expected_leader = graph->trial.ids[0];
	const struct weighted_edge *core;

	init_components(components);
	for (; (core = run_boruvka_round(graph, components)); round_count++)
		expected_leader = (u32)core->weight;
	trial_assert(&graph->trial, graph->trial.outcome.leader == expected_leader);
	trial_assert(&graph->trial, graph->max_level == round_count);
}

static void elect_and_check(struct graph_trial *graph)
{
	struct trial *trial = &graph->trial;
	u32 n = trial->node_count, m = trial->setup.edge_count;

	trial_elect(trial);
	sort_edges(graph);
	check_tree(graph);
	check_leader(graph);
	/* A lost or reordered handshake can look like a restart, which costs an attempt. */
	trial_assert(trial, trial->outcome.attempt_count == 1 || trial->setup.network.loss_ppm ||
				    trial->setup.network.reorder_ppm);
	trial_assert(trial, trial->outcome.election_messages <= 5 * n * log2(n) + 2 * m);
	/* Two messages reject each edge outside the tree. */
	trial_assert(trial, trial->outcome.election_messages >= 2 * m);
	trial_assert(trial, trial->outcome.announce_messages == n - 1);
	trial_assert(trial, graph->id_message_count == 2 * m);
}

/* A random spanning tree, which is a path for one @seed in four, and other edges at one density. */
static void init_random_graph(struct graph_trial *graph, u64 seed)
{
	static const u32 percentages[] = { 0, 3, 10, 30, 100 };
	struct trial *trial = &graph->trial;
	u32 percentage = percentages[seed % ARRAY_SIZE(percentages)];

	init_graph(graph, 2 + seed % (MAX_NODES - 1), seed);
	for (u32 index = 0; seed % 3 && index < trial->node_count; index++)
		trial->ids[index] = U32_MAX - index * (U32_MAX / MAX_NODES);
	trial_shuffle(trial);
	for (u32 a = 1; a < trial->node_count; a++) {
		u32 parent = seed % 4 ? trial_random_below(trial, a) : a - 1;

		for (u32 b = 0; b < a; b++)
			if (b == parent || trial_random_below(trial, 100) < percentage)
				add_edge(graph, a, b);
	}
}

static void test_random_graphs_and_delays(void **state)
{
	static struct graph_trial graph;
	struct ringnl_sim_network *network = &graph.trial.setup.network;
	u32 max_level = 0;

	for (u64 seed = 0; seed < 600; seed++) {
		init_random_graph(&graph, seed);
		network->jitter_ns = trial_random_below(&graph.trial, 500000);
		network->loss_ppm = trial_random_below(&graph.trial, 2) * 50000;
		network->reorder_ppm = trial_random_below(&graph.trial, 2) * 100000;
		elect_and_check(&graph);
		max_level = ringnl_max(max_level, graph.max_level);
	}
	assert_in_range(max_level, 3, 5);
}

/* Every set of edges on five nodes that is connected: 728 graphs, and so every order of ids. */
static void test_every_graph_of_five_nodes(void **state)
{
	static struct graph_trial graph;
	u32 connected_count = 0;

	for (u32 edge_mask = 0; edge_mask < 1 << 10; edge_mask++) {
		u32 components[MAX_NODES], branch_count = 0, bit = 0;

		init_graph(&graph, 5, edge_mask);
		init_components(components);
		for (u32 a = 0; a < 5; a++) {
			for (u32 b = 0; b < a; b++) {
				if (!(edge_mask >> bit++ & 1))
					continue;
				add_edge(&graph, a, b);
				branch_count +=
					join_components(components,
							&(struct weighted_edge){ .a = a, .b = b });
			}
		}
		if (branch_count < 4)
			continue;
		connected_count++;
		graph.trial.setup.network.jitter_ns = edge_mask % 2 * 100000;
		elect_and_check(&graph);
	}
	assert_int_equal(connected_count, 728);
}

/* The paper's time bound is 5 n lg n hops once all nodes are awake, which takes one more for ID. */
static void test_time_is_within_published_bound(void **state)
{
	static struct graph_trial graph;
	struct trial *trial = &graph.trial;

	for (u64 seed = 0; seed < 100; seed++) {
		u32 n;

		init_random_graph(&graph, seed);
		n = trial->node_count;
		elect_and_check(&graph);
		trial_assert(trial, trial->win_time_ns - trial->last_start_ns <=
					    (5 * n * log2(n) + 1) * RINGNL_SIM_DELAY_NS);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_random_graphs_and_delays),
		cmocka_unit_test(test_every_graph_of_five_nodes),
		cmocka_unit_test(test_time_is_within_published_bound),
	};

	return cmocka_run_group_tests_name("ghs", tests, nullptr, nullptr);
}
