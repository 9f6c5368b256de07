// SPDX-License-Identifier: GPL-2.0-only
/* Tests of the algorithms that a subset of the nodes starts: bully, ring, echo and superpeer. */
#include "trial.h"

#define RUN_COUNT 400

/*
 * Marks random members other than the caller as crashed, and selects initiators among the others.
 * Returns the number of live members.
 */
static u32 init_with_crashed_members(struct trial *trial, const struct ringnl_alg *alg, u64 seed)
{
	u32 live_count = 1, crashes_in_4;

	trial_init(trial, alg, 1 + seed % 12, seed);
	trial_shuffle(trial);
	trial_bound_delays(trial);
	crashes_in_4 = trial_random_below(trial, 5);
	for (u32 index = 1; index < trial->node_count; index++) {
		trial->is_crashed[index] = trial_random_below(trial, 4) < crashes_in_4;
		live_count += !trial->is_crashed[index];
	}
	trial_pick_initiators(trial, 1 + trial_random_below(trial, live_count));
	return live_count;
}

static void test_bully_counts_with_crashed_members(void **state)
{
	struct trial trial;

	for (u64 seed = 0; seed < RUN_COUNT; seed++) {
		u64 smallest_id = U32_MAX, sender_count = 0, challenge_count = 0;

		init_with_crashed_members(&trial, &ringnl_bully, seed);
		for (u32 i = 0; i < trial.params.initiator_count; i++)
			smallest_id = ringnl_min(smallest_id, trial.initiators[i]);
		for (u32 index = 0; index < trial.node_count; index++) {
			if (!trial.is_crashed[index] && trial.ids[index] >= smallest_id) {
				sender_count++;
				challenge_count += trial.node_count - trial.ids[index];
			}
		}
		trial_elect(&trial);
		trial_assert(&trial, !trial.slow_abort_count);
		trial_assert(&trial,
			     trial.outcome.election_messages ==
				     challenge_count + sender_count * (sender_count - 1) / 2);
		trial_assert(&trial, trial.outcome.announce_messages == trial.node_count - 1);
		trial_assert(&trial, trial.last_decision_ns <=
					     trial.last_start_ns + 5 * TRIAL_MAX_DELAY_NS);
	}
}

static void test_ring_counts_with_crashed_members(void **state)
{
	struct trial trial;

	for (u64 seed = 0; seed < RUN_COUNT; seed++) {
		u32 live_count = init_with_crashed_members(&trial, &ringnl_ring, seed);
		u32 delay_count = 2 * live_count + 6 * (trial.node_count - live_count);

		trial_elect(&trial);
		trial_assert(&trial, !trial.slow_abort_count);
		trial_assert(&trial, trial.outcome.election_messages ==
					     trial.started_count * trial.node_count);
		trial_assert(&trial, trial.outcome.announce_messages ==
					     trial.started_count * trial.node_count);
		trial_assert(&trial,
			     trial.last_decision_ns <=
				     trial.last_start_ns + delay_count * TRIAL_MAX_DELAY_NS);
	}
}

static void test_max_member_list_elects(void **state)
{
	struct trial trial;

	trial_init(&trial, &ringnl_ring, RINGNL_MAX_MEMBERS, 1);
	trial_shuffle(&trial);
	trial_add_initiator(&trial, RINGNL_MAX_MEMBERS - 1);
	trial_elect(&trial);
	assert_int_equal(trial.outcome.election_messages, RINGNL_MAX_MEMBERS);

	trial_init(&trial, &ringnl_bully, RINGNL_MAX_MEMBERS, 1);
	trial_add_initiator(&trial, RINGNL_MAX_MEMBERS - 16);
	trial_elect(&trial);
	assert_int_equal(trial.outcome.election_messages, 16 * 15);
}

/* One or two nodes crash during the algorithm. Half of the time, the expected winner does. */
static void assert_survives_crashes(const struct ringnl_alg *alg)
{
	u32 no_retry_count = 0;
	struct trial trial;

	for (u64 seed = 0; seed < RUN_COUNT; seed++) {
		trial_init(&trial, alg, 3 + seed % 6, seed);
		trial_shuffle(&trial);
		trial_bound_delays(&trial);
		trial_add_initiator(&trial, 0);
		if (seed % 3)
			trial_add_initiator(&trial,
					    1 + trial_random_below(&trial, trial.node_count - 1));
		trial.fault_count = 1 + trial_random_below(&trial, 2);
		for (u32 i = 0; i < trial.fault_count; i++) {
			u32 index = trial_random_below(&trial, 2) ?
					    trial_get_index(&trial, trial.node_count - i) :
					    0;

			trial.faults[i].index =
				index ?: 1 + trial_random_below(&trial, trial.node_count - 1);
			trial.faults[i].delay_ns = trial.faults[0].delay_ns +
						   trial_random_below(&trial,
								      3 * TRIAL_MAX_DELAY_NS);
		}
		trial_elect(&trial);
		trial_assert(&trial, !trial.slow_abort_count);
		no_retry_count += trial.outcome.attempt_count == 1 &&
				  trial.outcome.node_count < trial.node_count;
	}
	print_message("# %u of %u finished without a retry\n", no_retry_count, RUN_COUNT);
	assert_in_range(no_retry_count, RUN_COUNT / 10, RUN_COUNT);
}

static void test_bully_survives_crashes(void **state)
{
	assert_survives_crashes(&ringnl_bully);
}

static void test_ring_survives_crashes(void **state)
{
	assert_survives_crashes(&ringnl_ring);
}

/* Generates a random spanning tree, and adds each other edge with one common probability. */
static u32 generate_graph(struct trial *trial, struct ringnl_edge *edges)
{
	u32 count = 0, edges_in_4 = trial_random_below(trial, 5);

	for (u32 a = 1; a < trial->node_count; a++) {
		u32 parent = trial_random_below(trial, a);

		for (u32 b = 0; b < a; b++)
			if (b == parent || trial_random_below(trial, 4) < edges_in_4)
				edges[count++] = (struct ringnl_edge){ a, b };
	}
	return count;
}

static void test_echo_elects_highest_capacity_on_any_graph(void **state)
{
	enum {
		MAX_NODES = 14
	};
	struct ringnl_edge edges[MAX_NODES * MAX_NODES];
	u32 capacities[MAX_NODES];
	struct trial trial;

	for (u64 seed = 0; seed < RUN_COUNT; seed++) {
		u64 edge_count;

		trial_init(&trial, &ringnl_echo, 1 + seed % MAX_NODES, seed);
		trial_shuffle(&trial);
		trial_pick_initiators(&trial,
				      trial_random_below(&trial, 2) ?
					      1 :
					      1 + trial_random_below(&trial, trial.node_count));
		for (u32 index = 0; index < trial.node_count; index++)
			capacities[index] = trial_random_below(&trial, 4) * (U32_MAX / 3);
		edge_count = generate_graph(&trial, edges);
		trial.setup.capacities = capacities;
		trial.setup.edges = edges;
		trial.setup.edge_count = edge_count;
		trial.setup.network.jitter_ns = trial_random_below(&trial, 500000);
		trial_elect(&trial);
		trial_assert(&trial, trial.outcome.election_messages >= 2 * edge_count);
		trial_assert(&trial, trial.outcome.election_messages <=
					     2 * edge_count * trial.started_count);
		trial_assert(&trial, trial.outcome.announce_messages == trial.node_count - 1);
	}
}

static bool is_superpeer(const struct trial *trial, u32 index)
{
	return trial->leader_ids[index % trial->node_count] ==
	       trial->ids[index % trial->node_count];
}

/* Superpeers must be evenly spaced. A node follows the nearest, and on a tie the preceding one. */
static void check_spacing(const struct trial *trial)
{
	u32 n = trial->node_count, k = trial->started_count, max_gap = (n + k - 1) / k;
	u32 follower_counts[TRIAL_MAX_NODES] = {}, listed_count = 0;

	for (u32 index = 0; index < n; index++) {
		u32 gap = 1;

		trial_assert(trial,
			     ++follower_counts[trial_get_index(trial, trial->leader_ids[index])] <=
				     max_gap);
		if (!is_superpeer(trial, index))
			continue;
		trial_assert(trial, trial->outcome.ids[listed_count++] == trial->ids[index]);
		while (!is_superpeer(trial, index + gap))
			gap++;
		trial_assert(trial, gap == n / k || gap == max_gap);
		for (u32 hops = 1; hops < gap; hops++) {
			u32 nearest = 2 * hops <= gap ? index : index + gap;

			trial_assert(trial, trial->leader_ids[(index + hops) % n] ==
						    trial->ids[nearest % n]);
		}
	}
	trial_assert(trial, trial->outcome.id_count == k);
	trial_assert(trial, trial->outcome.election_messages >= n - k);
	trial_assert(trial, trial->outcome.announce_messages == 2 * n);
}

static void elect_superpeers(struct trial *trial)
{
	u64 delay_count;

	trial_bound_delays(trial);
	trial_elect(trial);
	check_spacing(trial);
	delay_count = 2 * trial->node_count + trial->node_count / trial->started_count + 2;
	trial_assert(trial, !trial->slow_abort_count);
	trial_assert(trial, trial->last_decision_ns <=
				    trial->last_start_ns + delay_count * TRIAL_MAX_DELAY_NS);
}

static void test_superpeer_spacing_for_every_initiator_set(void **state)
{
	struct trial trial;

	for (u32 node_count = 1; node_count <= 10; node_count++) {
		for (u32 initiator_mask = 1; initiator_mask < 1U << node_count; initiator_mask++) {
			trial_init(&trial, &ringnl_superpeer, node_count, initiator_mask);
			for (u32 index = 0; index < node_count; index++)
				if (initiator_mask >> index & 1)
					trial_add_initiator(&trial, index);
			elect_superpeers(&trial);
		}
	}
}

static void test_superpeer_spacing_on_larger_rings(void **state)
{
	struct trial trial;

	for (u64 seed = 0; seed < 100; seed++) {
		trial_init(&trial, &ringnl_superpeer, 11 + seed, seed);
		trial_shuffle(&trial);
		if (seed % 2)
			trial.params.leader_count = 1 +
						    trial_random_below(&trial, trial.node_count);
		else
			trial_pick_initiators(&trial,
					      1 + trial_random_below(&trial, trial.node_count));
		elect_superpeers(&trial);
	}
}

static void test_superpeer_message_counts(void **state)
{
	const u32 superpeers[] = { 1, 4, 7 };
	struct trial trial;

	trial_init(&trial, &ringnl_superpeer, 10, 1);
	trial.params.leader_count = 3;
	elect_superpeers(&trial);
	assert_memory_equal(trial.outcome.ids, superpeers, sizeof(superpeers));
	assert_int_equal(trial.outcome.election_messages, 18);

	/* If the initiators are already evenly spaced, no token moves. */
	trial_init(&trial, &ringnl_superpeer, 10, 1);
	for (u32 i = 0; i < ARRAY_SIZE(superpeers); i++)
		trial_add_initiator(&trial, superpeers[i] - 1);
	elect_superpeers(&trial);
	assert_memory_equal(trial.outcome.ids, superpeers, sizeof(superpeers));
	assert_int_equal(trial.outcome.election_messages, 10 - 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_bully_counts_with_crashed_members),
		cmocka_unit_test(test_ring_counts_with_crashed_members),
		cmocka_unit_test(test_max_member_list_elects),
		cmocka_unit_test(test_bully_survives_crashes),
		cmocka_unit_test(test_ring_survives_crashes),
		cmocka_unit_test(test_echo_elects_highest_capacity_on_any_graph),
		cmocka_unit_test(test_superpeer_spacing_for_every_initiator_set),
		cmocka_unit_test(test_superpeer_spacing_on_larger_rings),
		cmocka_unit_test(test_superpeer_message_counts),
	};

	return cmocka_run_group_tests_name("initiated", tests, nullptr, nullptr);
}
