// SPDX-License-Identifier: GPL-2.0-only
/* Tests floodmax against Lynch's figures: diam rounds, and diam messages on each directed edge. */
#include "trial.h"

#define MAX_NODES 11 /* so that the pairs of nodes fit a 64-bit mask */

struct graph {
	u32 node_count;
	u32 edge_count;
	struct ringnl_edge edges[MAX_NODES * MAX_NODES / 2];
};

/* The most hops from node @source to any other, or node_count if the graph is not connected. */
static u32 get_eccentricity(const struct graph *graph, u32 source)
{
	u32 reached_mask = 1 << source, hops = 0;

	for (; hops < graph->node_count && reached_mask != (1U << graph->node_count) - 1; hops++) {
		u32 previous_mask = reached_mask;

		for (u32 i = 0; i < graph->edge_count; i++) {
			u32 edge_mask = 1 << graph->edges[i].a | 1 << graph->edges[i].b;

			if (previous_mask & edge_mask)
				reached_mask |= edge_mask;
		}
	}
	return hops;
}

static u32 get_diameter(const struct graph *graph)
{
	u32 diameter = 0;

	for (u32 index = 0; index < graph->node_count; index++)
		diameter = ringnl_max(diameter, get_eccentricity(graph, index));
	return diameter;
}

static void init_trial(struct trial *trial, const struct graph *graph, u64 seed, u32 diameter)
{
	trial_init(trial, &ringnl_floodmax, graph->node_count, seed);
	trial_shuffle(trial);
	trial->setup.edges = graph->edges;
	trial->setup.edge_count = graph->edge_count;
	trial->setup.network.jitter_ns = trial_random_below(trial, 2) * 50000;
	trial->params.diameter = diameter;
}

static void assert_takes_rounds(const struct graph *graph, u64 seed, u32 diameter, u32 round_count)
{
	struct ringnl_theory_case theory_case;
	struct trial trial;

	init_trial(&trial, graph, seed, diameter);
	trial_elect(&trial);
	theory_case = trial_get_theory_case(&trial);
	trial_assert(&trial, trial.outcome.round_count == round_count);
	trial_assert(&trial,
		     trial.outcome.election_messages == 2 * graph->edge_count * round_count);
	trial_assert(&trial, !trial.outcome.announce_messages);
	trial_assert(&trial, ringnl_predict_rounds(&theory_case).value == round_count);
	trial_assert(&trial, ringnl_predict_messages(&theory_case).value ==
				     trial.outcome.election_messages);
}

/* One round less than the distance from the largest id to the farthest node is too few. */
static void assert_too_few_rounds_fail(const struct graph *graph, u64 seed)
{
	struct trial trial;

	init_trial(&trial, graph, seed, 0);
	trial.params.diameter =
		get_eccentricity(graph, trial_get_index(&trial, graph->node_count)) - 1;
	if (!trial.params.diameter)
		return;
	trial_run(&trial);
	trial_assert(&trial, trial.outcome.state == RINGNL_CALL_FAILED &&
				     trial.outcome.fault.cause == RINGNL_CAUSE_DISAGREEMENT);
	for (u32 index = 0; index < graph->node_count; index++)
		trial_assert(&trial, !trial.leader_ids[index]);
}

/* Bit i of @edge_mask selects the ith pair of nodes. Returns whether the graph is connected. */
static bool build_graph(struct graph *graph, u32 node_count, u64 edge_mask)
{
	*graph = (struct graph){ .node_count = node_count };
	for (u32 a = 1; a < node_count; a++)
		for (u32 b = 0; b < a; b++, edge_mask >>= 1)
			if (edge_mask & 1)
				graph->edges[graph->edge_count++] = (struct ringnl_edge){ a, b };
	return get_diameter(graph) < node_count;
}

static void test_every_connected_graph_of_five_nodes(void **state)
{
	u32 graph_count = 0;
	struct graph graph;

	for (u64 edge_mask = 0; edge_mask < 1 << 10; edge_mask++) {
		if (!build_graph(&graph, 5, edge_mask))
			continue;
		assert_takes_rounds(&graph, edge_mask, get_diameter(&graph), get_diameter(&graph));
		assert_too_few_rounds_fail(&graph, edge_mask);
		graph_count++;
	}
	assert_int_equal(graph_count, 728);
}

static void test_diameter_bound_is_n_minus_1_by_default_and_at_most(void **state)
{
	u64 rng_state = 1;
	struct graph graph;

	for (u64 seed = 0; seed < 100; seed++) {
		u32 n = 2 + seed % (MAX_NODES - 1);

		while (!build_graph(&graph, n,
				    ringnl_splitmix(&rng_state) & ringnl_splitmix(&rng_state)))
			continue;
		assert_takes_rounds(&graph, seed, seed % 2 ? RINGNL_MAX_DIAMETER : 0, n - 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_every_connected_graph_of_five_nodes),
		cmocka_unit_test(test_diameter_bound_is_n_minus_1_by_default_and_at_most),
	};

	return cmocka_run_group_tests_name("floodmax", tests, nullptr, nullptr);
}
