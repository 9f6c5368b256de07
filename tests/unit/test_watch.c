// SPDX-License-Identifier: GPL-2.0-only
/* Tests of --watch during and after a partition. */
#include "sim_helpers.h"

#define NODE_COUNT 7
#define INTERVAL_NS (10 * NSEC_PER_MSEC)

static const u32 ids[NODE_COUNT] = { 7, 1, 2, 3, 4, 5, 6 };

static void count_results(void *counts, u32 index, enum ringnl_event event, const char *reason)
{
	((u32 *)counts)[index] += event == RINGNL_EVENT_ELECTED;
}

static struct ringnl_sim *create_watched_ring(u32 *result_counts, bool minority)
{
	const struct ringnl_sim_setup setup = {
		.node_count = NODE_COUNT,
		.ids = ids,
		.shape = RINGNL_SIM_MEMBERS,
		.hooks = { .context = result_counts, .event = count_results },
	};
	const struct ringnl_elect_params params = {
		.alg = &ringnl_lcr,
		.watch_ns = INTERVAL_NS,
		.minority = minority,
	};
	struct ringnl_sim *sim = create_sim(setup);

	assert_null(ringnl_sim_call(sim, 0, &params));
	assert_int_equal(ringnl_sim_wait_for_outcome(sim, 0)->leader, 7);
	ringnl_sim_run_for(sim, 5 * INTERVAL_NS);
	return sim;
}

/* Partitions the ring into a minority, the leader and the next two nodes, and a majority. */
static void partition_ring(struct ringnl_sim *sim)
{
	for (u32 minority_index = 0; minority_index < 3; minority_index++) {
		for (u32 majority_index = 3; majority_index < NODE_COUNT; majority_index++) {
			ringnl_sim_block_link(sim, minority_index, majority_index);
			ringnl_sim_block_link(sim, majority_index, minority_index);
		}
	}
	ringnl_sim_run_for(sim, 10 * NSEC_PER_SEC);
}

static void assert_leaders(struct ringnl_sim *sim, u32 minority_leader, u32 majority_leader)
{
	for (u32 index = 0; index < NODE_COUNT; index++)
		assert_int_equal(ringnl_sim_get_node(sim, index)->elect->result.leader,
				 index < 3 ? minority_leader : majority_leader);
}

static void test_leader_in_minority_steps_down_permanently(void **state)
{
	u32 result_counts[NODE_COUNT] = {};
	struct ringnl_sim *sim = create_watched_ring(result_counts, false);

	partition_ring(sim);
	assert_leaders(sim, 0, 6);
	assert_int_equal(result_counts[0], 1);

	ringnl_sim_unblock_all(sim);
	ringnl_sim_run_for(sim, NSEC_PER_SEC);
	assert_leaders(sim, 6, 6);
	free_sim(sim);
}

static void test_newer_result_wins_with_minority_option(void **state)
{
	u32 result_counts[NODE_COUNT] = {};
	struct ringnl_sim *sim = create_watched_ring(result_counts, true);

	partition_ring(sim);
	assert_leaders(sim, 7, 6);

	ringnl_sim_unblock_all(sim);
	ringnl_sim_run_for(sim, NSEC_PER_SEC);
	assert_leaders(sim, 6, 6);
	free_sim(sim);
}

static u32 elect_and_watch(struct ringnl_sim *sim, u32 index)
{
	const struct ringnl_elect_params params = { .alg = &ringnl_lcr, .watch_ns = NSEC_PER_SEC };

	assert_null(ringnl_sim_call(sim, index, &params));
	return ringnl_sim_wait_for_outcome(sim, index)->leader;
}

static void assert_leader_after_reconnect(struct ringnl_sim *sim, u32 node_count, u32 leader)
{
	ringnl_sim_unblock_all(sim);
	ringnl_sim_run_for(sim, 60 * NSEC_PER_SEC);
	for (u32 index = 0; index < node_count; index++)
		assert_int_equal(ringnl_sim_get_node(sim, index)->elect->result.leader, leader);
	free_sim(sim);
}

static bool drop_publish_from_node_1(void *context, const struct ringnl_sim_frame *frame)
{
	return frame->from != 1 || frame->header->kind != RINGNL_KIND_PUBLISH;
}

/* Only the winner receives the result, and the caller's wall clock is reset to 0. */
static void test_aborted_attempt_winner_does_not_displace_leader(void **state)
{
	const struct ringnl_elect_params params = { .alg = &ringnl_lcr, .watch_ns = NSEC_PER_SEC };
	struct ringnl_sim *sim = create_sim((struct ringnl_sim_setup){
		.node_count = 5,
		.ids = (const u32[]){ 4, 5, 1, 2, 3 },
		.shape = RINGNL_SIM_MEMBERS,
		.hooks.frame = drop_publish_from_node_1,
	});

	assert_null(ringnl_sim_call(sim, 0, &params));
	while (!ringnl_sim_get_node(sim, 1)->elect->result.leader)
		ringnl_sim_step(sim, RINGNL_NEVER);
	isolate_node(sim, 1, 5);
	ringnl_sim_set_wall_clock(sim, 0, 0);
	assert_int_equal(ringnl_sim_wait_for_outcome(sim, 0)->leader, 4);
	assert_leader_after_reconnect(sim, 5, 4);
}

/* The only node that is in both majorities restarts in between. */
static void test_old_leader_does_not_displace_leader_after_restart(void **state)
{
	struct ringnl_sim *sim = create_sim(
		(struct ringnl_sim_setup){ .node_count = 3, .shape = RINGNL_SIM_MEMBERS });

	isolate_node(sim, 0, 3);
	assert_int_equal(elect_and_watch(sim, 1), 3);
	assert_int_equal(elect_and_watch(sim, 1), 3);
	ringnl_sim_restart(sim, 1);
	ringnl_sim_unblock_all(sim);
	isolate_node(sim, 2, 3);
	assert_int_equal(elect_and_watch(sim, 0), 2);
	ringnl_sim_run_for(sim, 10 * NSEC_PER_SEC);
	assert_leader_after_reconnect(sim, 3, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_leader_in_minority_steps_down_permanently),
		cmocka_unit_test(test_newer_result_wins_with_minority_option),
		cmocka_unit_test(test_aborted_attempt_winner_does_not_displace_leader),
		cmocka_unit_test(test_old_leader_does_not_displace_leader_after_restart),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
