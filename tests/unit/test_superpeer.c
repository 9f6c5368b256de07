// SPDX-License-Identifier: GPL-2.0-only
/* Tests of the assignment of nodes to superpeers, and of its repair under --watch. */
#include <stdlib.h>

#include "../lib/assignment.h"
#include "sim_helpers.h"

#define MEMBER_COUNT 12
#define INTERVAL_NS (10 * NSEC_PER_MSEC)

/* The node at index i has id i + 1. */
static const struct ringnl_result *get_result(struct ringnl_sim *sim, u32 index)
{
	return &ringnl_sim_get_node(sim, index)->elect->result;
}

static const struct ringnl_outcome *elect_superpeers(struct ringnl_sim *sim,
						     struct ringnl_elect_params params)
{
	const struct ringnl_outcome *outcome;

	params.alg = &ringnl_superpeer;
	assert_null(ringnl_sim_call(sim, 0, &params));
	outcome = ringnl_sim_wait_for_outcome(sim, 0);
	assert_int_equal(outcome->state, RINGNL_CALL_DONE);
	return outcome;
}

static void assert_max_peers_assignment(struct ringnl_sim_setup setup, u32 max_peers)
{
	u32 node_count = setup.node_count, superpeer_count = 0, listed_count, next_listed = 0;
	u32 *served_counts = calloc(node_count, sizeof(u32));
	struct ringnl_sim *sim = create_sim(setup);
	const struct ringnl_outcome *outcome =
		elect_superpeers(sim, (struct ringnl_elect_params){ .max_peers = max_peers });
	const u32 *listed_ids = ringnl_elect_get_superpeers(ringnl_sim_get_node(sim, 0),
							    &listed_count);

	while ((u64)superpeer_count * max_peers < node_count)
		superpeer_count++;
	assert_int_equal(outcome->superpeer_count, superpeer_count);
	assert_int_equal(listed_count, superpeer_count);
	assert_memory_equal(outcome->ids, listed_ids, outcome->id_count * sizeof(u32));
	for (u32 index = 0; index < node_count; index++) {
		u32 expected = get_superpeer_position(index, node_count, superpeer_count);

		assert_int_equal(ringnl_result_get_leader(get_result(sim, index)), expected + 1);
		assert_in_range(++served_counts[expected], 1, max_peers);
		if (expected == index)
			assert_int_equal(listed_ids[next_listed++], index + 1);
	}
	for (u32 index = 0; index < node_count; index++) {
		const struct ringnl_assignment *assignment = &get_result(sim, index)->assignment;

		assert_int_equal(assignment->served_count, served_counts[index]);
		assert_int_equal(assignment->superpeer_count, superpeer_count);
	}
	free(served_counts);
	free_sim(sim);
}

static void test_max_peers_assignment_on_small_rings(void **state)
{
	for (u32 node_count = 1; node_count <= 32; node_count++) {
		struct ringnl_sim_setup setup = { .node_count = node_count };

		for (u32 max_peers = 1; max_peers <= node_count + 1; max_peers++) {
			setup.shape = RINGNL_SIM_TWO_WAY;
			assert_max_peers_assignment(setup, max_peers);
			setup.shape = RINGNL_SIM_MEMBERS;
			assert_max_peers_assignment(setup, max_peers);
		}
		assert_max_peers_assignment(setup, U32_MAX);
	}
}

/* Around the page size of 256 superpeers, and at the limits of a member list and of the kernel. */
static void test_max_peers_assignment_on_large_rings(void **state)
{
	static const u32 cases[][2] = { { 256, 1 },  { 257, 1 },   { 512, 1 },	{ 513, 2 },
					{ 1000, 3 }, { 3000, 10 }, { 4096, 1 }, { 4096, 500 } };

	for (u32 i = 0; i < ARRAY_SIZE(cases); i++)
		assert_max_peers_assignment((struct ringnl_sim_setup){ .node_count = cases[i][0] },
					    cases[i][1]);
	assert_max_peers_assignment((struct ringnl_sim_setup){ .node_count = RINGNL_MAX_MEMBERS,
							       .shape = RINGNL_SIM_MEMBERS },
				    3);
}

static void test_pages_survive_frame_loss(void **state)
{
	assert_max_peers_assignment((struct ringnl_sim_setup){ .node_count = 600,
							       .seed = 1,
							       .network.loss_ppm = PERCENT / 10 },
				    1);
}

static struct ringnl_sim *create_watched_ring(struct ringnl_elect_params params)
{
	struct ringnl_sim *sim = create_sim((struct ringnl_sim_setup){
		.node_count = MEMBER_COUNT, .shape = RINGNL_SIM_MEMBERS });

	params.watch_ns = INTERVAL_NS;
	elect_superpeers(sim, params);
	ringnl_sim_run_for(sim, 5 * INTERVAL_NS);
	return sim;
}

/* Every live member must have the same map, which covers exactly the live members. */
static void assert_live_assignment(struct ringnl_sim *sim, u32 superpeer_count)
{
	u32 ids[MEMBER_COUNT], node_count = 0, first_index = 0, caller;

	while (!ringnl_sim_is_up(sim, first_index))
		first_index++;
	assert_int_equal(get_result(sim, first_index)->assignment.superpeer_count, superpeer_count);
	/* The caller of a re-election is its first superpeer, and the leader of its result. */
	caller = get_result(sim, first_index)->leader - 1;
	for (u32 hops = 0; hops < MEMBER_COUNT; hops++) {
		if (ringnl_sim_is_up(sim, (caller + hops) % MEMBER_COUNT))
			ids[node_count++] = (caller + hops) % MEMBER_COUNT + 1;
	}
	for (u32 position = 0; position < node_count; position++) {
		u32 expected = ids[get_superpeer_position(position, node_count, superpeer_count)];

		assert_int_equal(ringnl_result_get_leader(get_result(sim, ids[position] - 1)),
				 expected);
		for (u32 i = 0; i < node_count; i++)
			assert_int_equal(ringnl_sim_get_node(sim, ids[i] - 1)
						 ->config.peers[ids[position] - 1]
						 .superpeer,
					 expected);
	}
}

static void test_any_failed_superpeer_is_replaced_without_a_link_timeout(void **state)
{
	for (u32 index = 0; index < MEMBER_COUNT; index += 3) {
		struct ringnl_sim *sim =
			create_watched_ring((struct ringnl_elect_params){ .max_peers = 3 });

		assert_int_equal(ringnl_result_get_leader(get_result(sim, index)), index + 1);
		ringnl_sim_crash(sim, index);
		ringnl_sim_run_for(sim, 6 * INTERVAL_NS);
		assert_live_assignment(sim, 4);
		free_sim(sim);
	}
}

static void test_failure_or_restart_of_served_node_causes_no_election(void **state)
{
	struct ringnl_sim *sim =
		create_watched_ring((struct ringnl_elect_params){ .max_peers = 3 });
	u64 epoch = get_result(sim, 0)->epoch;

	ringnl_sim_crash(sim, 4);
	ringnl_sim_run_for(sim, 2 * NSEC_PER_SEC);
	assert_null(ringnl_sim_join(sim, 4, nullptr));
	ringnl_sim_run_for(sim, 2 * NSEC_PER_SEC);
	assert_live_assignment(sim, 4);
	assert_int_equal(get_result(sim, 4)->epoch, epoch);
	free_sim(sim);
}

static void test_excluded_member_is_assigned_only_when_it_returns(void **state)
{
	struct ringnl_sim *sim =
		create_watched_ring((struct ringnl_elect_params){ .max_peers = 1 });
	u64 epoch;

	ringnl_sim_crash(sim, 5);
	ringnl_sim_run_for(sim, 6 * INTERVAL_NS);
	epoch = get_result(sim, 0)->epoch;
	ringnl_sim_run_for(sim, 2 * NSEC_PER_SEC);
	assert_int_equal(get_result(sim, 0)->epoch, epoch);
	assert_live_assignment(sim, MEMBER_COUNT - 1);

	assert_null(ringnl_sim_join(sim, 5, nullptr));
	ringnl_sim_run_for(sim, NSEC_PER_SEC);
	assert_live_assignment(sim, MEMBER_COUNT);
	free_sim(sim);
}

static void test_reelection_applies_the_request_to_the_survivors(void **state)
{
	static const u32 initiators[] = { 1, 2, 3 };
	static const struct {
		struct ringnl_elect_params params;
		u32 superpeer_count; /* among 9 survivors */
	} cases[] = {
		{ { .leader_count = 4 }, 4 },
		{ { .leader_count = MEMBER_COUNT }, 9 },
		{ { .leaders_ppm = 50 * PERCENT }, 5 },
		{ { .max_peers = 3 }, 3 },
		{ { .initiator_mode = RINGNL_INITIATORS_ALL }, 9 },
		{ { .initiator_mode = RINGNL_INITIATORS_NAMED,
		    .initiator_count = 3,
		    .initiators = initiators },
		  3 },
	};

	for (u32 i = 0; i < ARRAY_SIZE(cases); i++) {
		struct ringnl_sim *sim = create_watched_ring(cases[i].params);

		for (u32 index = 4; index <= 6; index++)
			ringnl_sim_crash(sim, index);
		ringnl_sim_run_for(sim, 3 * NSEC_PER_SEC);
		assert_live_assignment(sim, cases[i].superpeer_count);
		free_sim(sim);
	}
}

static void test_isolated_superpeer_discards_its_assignment(void **state)
{
	struct ringnl_sim *sim =
		create_watched_ring((struct ringnl_elect_params){ .max_peers = 3 });

	isolate_node(sim, 6, MEMBER_COUNT);
	ringnl_sim_run_for(sim, 6 * INTERVAL_NS);
	assert_int_equal(ringnl_result_get_leader(get_result(sim, 6)), 0);
	ringnl_sim_unblock_all(sim);
	ringnl_sim_run_for(sim, 3 * NSEC_PER_SEC);
	assert_live_assignment(sim, 4);
	free_sim(sim);
}

static void test_superpeer_removed_from_member_list_is_replaced(void **state)
{
	static const u32 members[] = { 0, 1, 2, 4, 5, 6, 7, 8, 9, 10, 11 };
	const struct ringnl_sim_settings settings = { .members = members,
						      .member_count = ARRAY_SIZE(members) };
	struct ringnl_sim *sim =
		create_watched_ring((struct ringnl_elect_params){ .max_peers = 3 });

	ringnl_sim_crash(sim, 3);
	for (u32 i = 0; i < ARRAY_SIZE(members); i++)
		assert_null(ringnl_sim_join(sim, members[i], &settings));
	ringnl_sim_run_for(sim, 6 * INTERVAL_NS);
	for (u32 i = 0; i < ARRAY_SIZE(members); i++)
		assert_int_equal(ringnl_result_get_leader(get_result(sim, members[i])),
				 members[get_superpeer_position(i, ARRAY_SIZE(members), 4)] + 1);
	free_sim(sim);
}

static void test_map_of_a_different_member_list_is_ignored(void **state)
{
	static const u32 members[] = { 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0 };
	const struct ringnl_sim_settings settings = { .members = members,
						      .member_count = MEMBER_COUNT };
	struct ringnl_sim *sim =
		create_watched_ring((struct ringnl_elect_params){ .max_peers = 3 });

	ringnl_sim_crash(sim, 4);
	assert_null(ringnl_sim_join(sim, 4, &settings));
	ringnl_sim_run_for(sim, NSEC_PER_SEC);
	assert_int_equal(get_result(sim, 4)->epoch, get_result(sim, 0)->epoch);
	assert_int_equal(ringnl_result_get_leader(get_result(sim, 4)), 0);
	free_sim(sim);
}

static void count_failures(void *count, u32 index, enum ringnl_event event, const char *reason)
{
	*(u32 *)count += event == RINGNL_EVENT_FAILED;
}

static void test_failed_reelection_backs_off_and_keeps_the_assignment(void **state)
{
	static const u32 members[] = { 4, 3, 2, 1, 0 };
	const struct ringnl_sim_settings settings = { .members = members, .member_count = 5 };
	u32 failure_count = 0;
	struct ringnl_sim *sim = create_sim((struct ringnl_sim_setup){
		.node_count = 5,
		.shape = RINGNL_SIM_MEMBERS,
		.hooks = { .context = &failure_count, .event = count_failures },
	});

	elect_superpeers(sim,
			 (struct ringnl_elect_params){ .max_peers = 1, .watch_ns = INTERVAL_NS });
	assert_null(ringnl_sim_join(sim, 1, &settings));
	ringnl_sim_crash(sim, 3);
	/* Calls in the intervals 4, 6, 10, 18, 34, 66 and 98 fail, because the lists differ. */
	ringnl_sim_run_for(sim, 100 * INTERVAL_NS);
	assert_int_equal(failure_count, 7);
	assert_int_equal(ringnl_result_get_leader(get_result(sim, 2)), 3);
	free_sim(sim);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_max_peers_assignment_on_small_rings),
		cmocka_unit_test(test_max_peers_assignment_on_large_rings),
		cmocka_unit_test(test_pages_survive_frame_loss),
		cmocka_unit_test(test_any_failed_superpeer_is_replaced_without_a_link_timeout),
		cmocka_unit_test(test_failure_or_restart_of_served_node_causes_no_election),
		cmocka_unit_test(test_excluded_member_is_assigned_only_when_it_returns),
		cmocka_unit_test(test_reelection_applies_the_request_to_the_survivors),
		cmocka_unit_test(test_isolated_superpeer_discards_its_assignment),
		cmocka_unit_test(test_superpeer_removed_from_member_list_is_replaced),
		cmocka_unit_test(test_map_of_a_different_member_list_is_ignored),
		cmocka_unit_test(test_failed_reelection_backs_off_and_keeps_the_assignment),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
