// SPDX-License-Identifier: GPL-2.0-only
/* Elections on a graph with a member list, in cases that tests/search/graph.c rarely reaches. */
#include "sim_helpers.h"

#define WATCH_NS (10 * NSEC_PER_MSEC)

static const struct ringnl_edge triangle[] = { { 0, 1 }, { 1, 2 }, { 2, 0 } };

static struct ringnl_sim *create_graph(u32 node_count, const struct ringnl_edge *edges,
				       u32 edge_count)
{
	return create_sim((struct ringnl_sim_setup){ .node_count = node_count,
						     .shape = RINGNL_SIM_MEMBERS,
						     .edges = edges,
						     .edge_count = edge_count });
}

static void cut_link(struct ringnl_sim *sim, u32 a, u32 b)
{
	ringnl_sim_block_link(sim, a, b);
	ringnl_sim_block_link(sim, b, a);
}

static void assert_leader(struct ringnl_sim *sim, u32 node_count, u32 leader)
{
	for (u32 index = 0; index < node_count; index++)
		assert_int_equal(ringnl_sim_get_node(sim, index)->elect->result.leader, leader);
}

/* Every link but the five edges is cut, so all members but the caller need a detour. */
static void test_elects_if_only_edges_pass_frames(void **state)
{
	static const struct ringnl_edge tree[] = {
		{ 0, 2 }, { 0, 4 }, { 2, 5 }, { 5, 1 }, { 5, 3 }
	};
	struct ringnl_sim *sim = create_graph(6, tree, ARRAY_SIZE(tree));

	for (u32 a = 0; a < 6; a++)
		for (u32 b = 0; b < a; b++)
			if (!ringnl_sim_has_edge(sim, a, b))
				cut_link(sim, a, b);
	assert_int_equal(run_election(sim, &ringnl_echo).election_messages, 2 * 5);
	assert_leader(sim, 6, 6);
	free_sim(sim);
}

static void test_detour_outlasts_the_link_timeout(void **state)
{
	const struct ringnl_elect_params params = { .alg = &ringnl_floodmax,
						    .round_ns = 5 * NSEC_PER_SEC };
	struct ringnl_sim *sim = create_graph(3, triangle, ARRAY_SIZE(triangle));

	cut_link(sim, 0, 1);
	assert_null(ringnl_sim_call(sim, 2, &params));
	assert_int_equal(ringnl_sim_wait_for_outcome(sim, 2)->attempt_count, 1);
	assert_leader(sim, 3, 3);
	free_sim(sim);
}

static void test_edge_needs_both_ends(void **state)
{
	for (u32 end = 0; end < 2; end++) {
		struct ringnl_sim *sim = create_graph(3, triangle, ARRAY_SIZE(triangle));

		ringnl_sim_get_node(sim, end)->config.peers[1 - end].is_edge = false;
		assert_int_equal(run_election(sim, &ringnl_echo).election_messages, 2 * 2);
		free_sim(sim);
	}
}

/* Such a caller must not elect on the ring of the member list. */
static void test_caller_without_links_is_a_part(void **state)
{
	struct ringnl_sim *sim = create_graph(3, triangle, ARRAY_SIZE(triangle));
	struct ringnl_outcome outcome;

	assert_null(ringnl_sim_set_edge(sim, 0, 1, false));
	assert_null(ringnl_sim_set_edge(sim, 0, 2, false));
	ringnl_sim_get_node(sim, 0)->config.has_links = false;
	outcome = run_election(sim, &ringnl_echo);
	assert_int_equal(outcome.fault.cause, RINGNL_CAUSE_GRAPH_SPLIT);
	assert_int_equal(outcome.fault.value, 2);
	assert_int_equal(outcome.parts[1], outcome.parts[2]);
	free_sim(sim);
}

/* With this cause, netlink copies outcome.parts to userspace, although no SURVEY has set it. */
static void test_split_reported_by_peer_has_cleared_parts(void **state)
{
	static const u8 expected_parts[RINGNL_MAX_IDS];
	struct ringnl_sim *sim = create_graph(3, triangle, ARRAY_SIZE(triangle));
	struct ringnl_wire_fault fault = { .cause = RINGNL_CAUSE_GRAPH_SPLIT };
	struct ringnl_node *caller = ringnl_sim_get_node(sim, 0);
	const struct ringnl_outcome *outcome;

	assert_null(ringnl_sim_set_edge(sim, 0, 1, false));
	assert_null(ringnl_sim_set_edge(sim, 0, 2, false));
	assert_int_not_equal(run_election(sim, &ringnl_echo).parts[1], 0);
	start_election(sim, &ringnl_lcr_async);
	outcome = ringnl_elect_get_outcome(caller);
	while (!outcome->id_count)
		assert_true(ringnl_sim_step(sim, RINGNL_NEVER));
	fault.attempt = cpu_to_be64(outcome->call_id + 1);
	ringnl_elect_receive(caller,
			     &(struct ringnl_frame){ &caller->config.peers[1], RINGNL_KIND_ABORT,
						     &fault, sizeof(fault) });
	ringnl_sim_flush_node(sim, 0);
	assert_int_equal(outcome->fault.cause, RINGNL_CAUSE_GRAPH_SPLIT);
	assert_memory_equal(outcome->parts, expected_parts, sizeof(expected_parts));
	free_sim(sim);
}

static void test_later_attempts_do_not_wait_for_failed_member(void **state)
{
	struct ringnl_sim *sim = create_graph(3, triangle, ARRAY_SIZE(triangle));
	const struct ringnl_outcome *outcome;

	ringnl_sim_crash(sim, 2);
	start_election(sim, &ringnl_echo);
	outcome = ringnl_elect_get_outcome(ringnl_sim_get_node(sim, 0));
	for (u32 attempt = 1; attempt < 5; attempt++) {
		while (outcome->attempt_count < attempt)
			assert_true(ringnl_sim_step(sim, RINGNL_NEVER));
		assert_null(ringnl_sim_join(sim, 0, nullptr));
	}
	assert_int_equal(ringnl_sim_wait_for_outcome(sim, 0)->leader, 2);
	assert_in_range(outcome->elapsed_ns, RINGNL_LINK_TIMEOUT_NS, 2 * RINGNL_LINK_TIMEOUT_NS);
	free_sim(sim);
}

/* The probes would need an interval for each hop, and three more to miss the removed edge. */
static void test_split_clears_every_node_at_once(void **state)
{
	static const struct ringnl_edge path[] = { { 0, 1 }, { 1, 2 }, { 2, 3 }, { 3, 4 } };
	const struct ringnl_elect_params params = { .alg = &ringnl_echo, .watch_ns = WATCH_NS };
	struct ringnl_sim *sim = create_graph(5, path, ARRAY_SIZE(path));

	assert_null(ringnl_sim_call(sim, 0, &params));
	ringnl_sim_run_for(sim, 100 * WATCH_NS + WATCH_NS / 2);
	assert_leader(sim, 5, 5);
	assert_int_equal(ringnl_sim_get_stats(sim)->elections, 5);
	assert_null(ringnl_sim_set_edge(sim, 0, 1, false));
	ringnl_sim_run_for(sim, 4 * RINGNL_SIM_DELAY_NS);
	assert_leader(sim, 5, 0);
	free_sim(sim);
}

/* That leader was elected for a graph without this member. */
static void test_member_without_edges_adopts_no_leader(void **state)
{
	const struct ringnl_elect_params params = { .alg = &ringnl_echo, .watch_ns = WATCH_NS };
	struct ringnl_sim *sim = create_graph(3, triangle, ARRAY_SIZE(triangle));
	const struct ringnl_result *result = &ringnl_sim_get_node(sim, 2)->elect->result;

	assert_null(ringnl_sim_call(sim, 0, &params));
	ringnl_sim_run_for(sim, WATCH_NS);
	isolate_node(sim, 2, 3);
	assert_null(ringnl_sim_set_edge(sim, 2, 0, false));
	assert_null(ringnl_sim_set_edge(sim, 2, 1, false));
	ringnl_sim_run_for(sim, 5 * RINGNL_LINK_TIMEOUT_NS);
	assert_leader(sim, 2, 2);
	ringnl_sim_unblock_all(sim);
	while (result->epoch != ringnl_sim_get_node(sim, 0)->elect->result.epoch)
		assert_true(
			ringnl_sim_step(sim, RINGNL_SIM_START_NS + 10 * RINGNL_LINK_TIMEOUT_NS));
	assert_int_equal(result->leader, 0);
	free_sim(sim);
}

static bool drop_publish(void *context, const struct ringnl_sim_frame *frame)
{
	const bool *is_dropping = context;

	return !*is_dropping || frame->from != 1 || frame->header->kind != RINGNL_KIND_PUBLISH;
}

static void test_slow_publish_is_not_a_change(void **state)
{
	const struct ringnl_elect_params params = { .alg = &ringnl_echo, .watch_ns = WATCH_NS };
	bool is_dropping = true;
	struct ringnl_sim *sim = create_sim((struct ringnl_sim_setup){
		.node_count = 3,
		.shape = RINGNL_SIM_MEMBERS,
		.edges = triangle,
		.edge_count = ARRAY_SIZE(triangle),
		.hooks = { .context = &is_dropping, .frame = drop_publish },
	});

	assert_null(ringnl_sim_call(sim, 0, &params));
	ringnl_sim_run_for(sim, 20 * WATCH_NS);
	assert_int_equal(ringnl_sim_get_stats(sim)->elections, 1);
	is_dropping = false;
	ringnl_sim_run_for(sim, 100 * WATCH_NS);
	assert_leader(sim, 3, 3);
	assert_int_equal(ringnl_sim_get_stats(sim)->elections, 3);
	free_sim(sim);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_elects_if_only_edges_pass_frames),
		cmocka_unit_test(test_detour_outlasts_the_link_timeout),
		cmocka_unit_test(test_edge_needs_both_ends),
		cmocka_unit_test(test_caller_without_links_is_a_part),
		cmocka_unit_test(test_split_reported_by_peer_has_cleared_parts),
		cmocka_unit_test(test_later_attempts_do_not_wait_for_failed_member),
		cmocka_unit_test(test_split_clears_every_node_at_once),
		cmocka_unit_test(test_member_without_edges_adopts_no_leader),
		cmocka_unit_test(test_slow_publish_is_not_a_change),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
