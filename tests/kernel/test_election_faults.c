// SPDX-License-Identifier: GPL-2.0-only
/* Elections with misconfigured neighbours, failed nodes and concurrent calls. */
#include <errno.h>

#include "../lib/harness.h"

#define NODE_COUNT 6

static const u32 ids[NODE_COUNT] = { 30, 10, 60, 20, 50, 40 };

/* Slow enough for a test to inject a fault during the election. */
static const struct ringnl_elect_params slow_params = { .round_ns = MS(50) };

static struct lan *lan;

static int set_up(void **state)
{
	lan = lan_new(NODE_COUNT);
	*state = lan;
	return 0;
}

static void leave_ring(u32 index)
{
	assert_client_ok(&lan->node[index], ringnl_client_leave(&lan->node[index].client, RING));
}

static void join_ring(u32 index, enum shape shape)
{
	struct ringnl_ring_settings settings;

	init_ring_settings(lan, index, ids, NODE_COUNT, shape, &settings);
	node_join(&lan->node[index], &settings);
}

static struct ringnl_fault wait_for_failure(u32 index, u64 call_id, enum ringnl_cause cause)
{
	struct ringnl_outcome outcome = node_wait_for_outcome(&lan->node[index], call_id);

	assert_int_equal(outcome.state, RINGNL_CALL_FAILED);
	assert_int_equal(outcome.fault.cause, cause);
	assert_true(outcome.elapsed_ns < MS(5000));
	return outcome.fault;
}

static struct ringnl_fault assert_election_fails(const char *alg,
						 const struct ringnl_elect_params *params,
						 enum ringnl_cause cause)
{
	return wait_for_failure(0, node_start_election(lan->node, alg, params), cause);
}

/* The caller has the lowest id, so any leftover attempt would reject its call. */
static void assert_ring_is_usable(void)
{
	assert_int_equal(node_elect(&lan->node[1], "lcr", nullptr).node_count, NODE_COUNT);
	assert_ring_leader(lan, NODE_COUNT, 60);
}

static void test_wrong_neighbor_is_reported(void **state)
{
	struct ringnl_ring_settings settings;
	struct ringnl_fault fault;

	ring_join(lan, ids, NODE_COUNT, TWO_WAY);
	init_ring_settings(lan, 2, ids, NODE_COUNT, TWO_WAY, &settings);
	settings.next.mac = lan->node[4].mac;
	node_join(&lan->node[2], &settings);
	fault = assert_election_fails("lcr", nullptr, RINGNL_CAUSE_UNKNOWN_PEER);
	assert_int_equal(fault.id, 60);
	assert_int_equal(fault.other_mac, lan->node[4].mac);

	settings.next.mac = lan->node[1].mac;
	node_join(&lan->node[2], &settings);
	fault = assert_election_fails("lcr", nullptr, RINGNL_CAUSE_WRONG_PREV);
	assert_int_equal(fault.id, 10);

	settings.next.mac = 0x02aabbccddeeULL;
	node_join(&lan->node[2], &settings);
	fault = assert_election_fails("lcr", &(struct ringnl_elect_params){ .timeout_ns = MS(400) },
				      RINGNL_CAUSE_TIMEOUT);
	assert_int_equal(fault.detail, RINGNL_CAUSE_NO_REPLY);
	assert_int_equal(fault.other_mac, settings.next.mac);

	join_ring(2, TWO_WAY);
	assert_ring_is_usable();
}

static void test_cycle_without_caller_fails(void **state)
{
	struct ringnl_ring_settings settings;

	ring_join(lan, ids, NODE_COUNT, ONE_WAY);
	init_ring_settings(lan, 5, ids, NODE_COUNT, ONE_WAY, &settings);
	settings.next.mac = lan->node[2].mac;
	node_join(&lan->node[5], &settings);
	assert_int_equal(assert_election_fails("lcr", nullptr, RINGNL_CAUSE_UNKNOWN_PEER).id, 40);
	join_ring(5, ONE_WAY);
	assert_ring_is_usable();
}

static void test_duplicate_id_reports_both_mac_addresses(void **state)
{
	static const u32 duplicate_ids[NODE_COUNT] = { 30, 10, 60, 20, 10, 40 };
	struct ringnl_fault fault;

	ring_join(lan, duplicate_ids, NODE_COUNT, TWO_WAY);
	fault = assert_election_fails("lasvegas", nullptr, RINGNL_CAUSE_DUPLICATE_ID);
	assert_int_equal(fault.id, 10);
	assert_int_equal(fault.mac, lan->node[4].mac);
	assert_int_equal(fault.other_mac, lan->node[1].mac);
	assert_ring_leader(lan, NODE_COUNT, 0);
	join_ring(4, TWO_WAY);
	assert_ring_is_usable();
}

static void test_node_without_prev_is_reported(void **state)
{
	ring_join(lan, ids, NODE_COUNT, TWO_WAY);
	join_ring(3, ONE_WAY);
	assert_int_equal(assert_election_fails("hs", nullptr, RINGNL_CAUSE_NO_PREV).id, 20);
	assert_ring_is_usable();
}

static void test_too_long_election_fails_before_first_attempt(void **state)
{
	static const u32 large_ids[NODE_COUNT] = { 300, 100, 600, 200, 500, 400 };
	struct ringnl_outcome outcome;

	ring_join(lan, large_ids, NODE_COUNT, TWO_WAY);
	outcome = node_wait_for_outcome(lan->node,
					node_start_election(lan->node, "varspeeds", &slow_params));
	assert_int_equal(outcome.fault.cause, RINGNL_CAUSE_TOO_LONG);
	assert_int_equal(outcome.attempt_count, 0);
	assert_int_equal(outcome.fault.other_id, 100);
	assert_int_equal(outcome.fault.limit, 7); /* 6 * 2^7 rounds of 50 ms are 38 s */
}

static void test_explicit_round_is_not_lengthened(void **state)
{
	struct ringnl_fault fault;

	ring_join(lan, ids, NODE_COUNT, TWO_WAY);
	lan_set_netem(lan, NODE_COUNT, "delay 2ms");
	fault = assert_election_fails("hs", &(struct ringnl_elect_params){ .round_ns = MS(1) },
				      RINGNL_CAUSE_LATE);
	assert_true(fault.limit > MS(2));
	assert_int_equal(node_elect(lan->node, "hs", nullptr).leader, 60);
	lan_set_netem(lan, NODE_COUNT, nullptr);
}

static void test_failed_link_is_reported(void **state)
{
	struct ringnl_fault fault;
	u64 call_id;

	ring_join(lan, ids, NODE_COUNT, TWO_WAY);
	call_id = node_start_election(lan->node, "hs", &slow_params);
	sleep_ns(MS(200));
	lan_disconnect(lan, 3);
	fault = wait_for_failure(0, call_id, RINGNL_CAUSE_NO_REPLY);
	assert_true(fault.other_mac == lan->node[3].mac);
	assert_ring_leader(lan, NODE_COUNT, 0);
	lan_reconnect(lan, 3);
	assert_ring_is_usable();
}

static void test_election_excludes_failed_members(void **state)
{
	struct ringnl_outcome outcome;
	u64 call_id;

	ring_join(lan, ids, NODE_COUNT, MEMBERS);
	lan_disconnect(lan, 4);
	call_id = node_start_election(lan->node, "hs", &slow_params);
	sleep_ns(MS(1400));
	lan_disconnect(lan, 2);
	outcome = node_wait_for_outcome(lan->node, call_id);
	assert_int_equal(outcome.state, RINGNL_CALL_DONE);
	assert_int_equal(outcome.node_count, 4);
	assert_int_equal(outcome.leader, 40);
	assert_int_equal(outcome.attempt_count, 2);

	lan_disconnect(lan, 5);
	assert_int_equal(assert_election_fails("lcr", nullptr, RINGNL_CAUSE_NO_MAJORITY).value, 3);
	outcome = node_elect(lan->node, "lcr", &(struct ringnl_elect_params){ .minority = true });
	assert_int_equal(outcome.leader, 30);
}

static void test_bully_and_ring_elect_highest_live_id(void **state)
{
	struct ringnl_outcome outcome;

	ring_join(lan, ids, NODE_COUNT, MEMBERS);
	leave_ring(2);
	outcome = node_elect(&lan->node[1], "bully", nullptr);
	assert_int_equal(outcome.leader, 50);
	assert_int_equal(outcome.election_messages, 5 + 4 + 3 + 2 + 1 + 5 * 4 / 2);
	outcome = node_elect(&lan->node[1], "ring", nullptr);
	assert_int_equal(outcome.leader, 50);
	assert_int_equal(outcome.election_messages, NODE_COUNT);
}

static void test_raft_elects_only_with_a_majority(void **state)
{
	struct ringnl_outcome outcome;

	ring_join(lan, ids, NODE_COUNT, MEMBERS);
	leave_ring(4);
	leave_ring(5);
	outcome = node_elect(lan->node, "raft", nullptr);
	assert_int_equal(outcome.node_count, 4);
	assert_ring_leader(lan, 4, outcome.leader);
	assert_true(outcome.leader != ids[4] && outcome.leader != ids[5]);
	/* Each candidate sends five requests, and gets three replies. */
	assert_true(outcome.election_messages && outcome.election_messages % (5 + 3) == 0);

	leave_ring(3);
	assert_int_equal(assert_election_fails("raft", nullptr, RINGNL_CAUSE_NO_MAJORITY).value, 3);
}

static void test_node_restart_aborts_only_one_attempt(void **state)
{
	struct ringnl_outcome outcome;
	u64 call_id;

	ring_join(lan, ids, NODE_COUNT, TWO_WAY);
	call_id = node_start_election(lan->node, "lcr", &slow_params);
	sleep_ns(MS(120));
	lan_disconnect(lan, 3);
	leave_ring(3);
	join_ring(3, TWO_WAY);
	lan_reconnect(lan, 3);
	outcome = node_wait_for_outcome(lan->node, call_id);
	assert_int_equal(outcome.state, RINGNL_CALL_DONE);
	assert_int_equal(outcome.attempt_count, 2);
	assert_ring_leader(lan, NODE_COUNT, 60);
}

static void test_no_node_stays_busy_after_caller_fails(void **state)
{
	ring_join(lan, ids, NODE_COUNT, MEMBERS);
	node_start_election(&lan->node[2], "hs", &slow_params);
	sleep_ns(MS(120));
	lan_disconnect(lan, 2);
	sleep_ns(MS(2500));
	assert_int_equal(node_elect(&lan->node[1], "lcr", nullptr).leader, 50);
}

/* After discovery, every node has received the call. */
static void wait_for_discovery(struct node *caller)
{
	struct ringnl_outcome outcome;

	do {
		sleep_ns(MS(1));
		assert_client_ok(caller,
				 ringnl_client_get_outcome(&caller->client, RING, &outcome));
	} while (outcome.state == RINGNL_CALL_RUNNING && !outcome.attempt_count);
}

static void test_higher_caller_wins_call_conflict(void **state)
{
	u64 low_call_id, high_call_id;

	ring_join(lan, ids, NODE_COUNT, TWO_WAY);
	low_call_id = node_start_election(lan->node, "lcr", &slow_params);
	high_call_id = node_start_election(&lan->node[4], "timeslice",
					   &(struct ringnl_elect_params){ .round_ns = MS(5) });
	assert_int_equal(wait_for_failure(0, low_call_id, RINGNL_CAUSE_BUSY).other_id, 50);
	wait_for_discovery(&lan->node[4]);
	assert_int_equal(ringnl_client_elect(&lan->node[0].client, RING, "lcr", &slow_params,
					     &low_call_id),
			 -EBUSY);
	assert_int_equal(node_wait_for_outcome(&lan->node[4], high_call_id).leader, 10);
	assert_ring_leader(lan, NODE_COUNT, 10);
	assert_ring_is_usable();
}

static void test_ring_is_usable_after_cancel(void **state)
{
	u64 call_id;

	ring_join(lan, ids, NODE_COUNT, TWO_WAY);
	call_id = node_start_election(&lan->node[2], "hs", &slow_params);
	sleep_ns(MS(120));
	assert_client_ok(&lan->node[2],
			 ringnl_client_cancel_call(&lan->node[2].client, RING, call_id));
	wait_for_failure(2, call_id, RINGNL_CAUSE_CANCELLED);
	sleep_ns(MS(100));
	assert_ring_is_usable();
}

static void test_watch_replaces_failed_leader(void **state)
{
	ring_join(lan, ids, NODE_COUNT, MEMBERS);
	node_elect(lan->node, "lcr", &(struct ringnl_elect_params){ .watch_ns = MS(100) });
	sleep_ns(MS(2000));
	assert_int_equal(node_get_stats(lan->node).elections, 1);

	lan_disconnect(lan, 2);
	sleep_ns(MS(800));
	for (u32 index = 0; index < NODE_COUNT; index++)
		assert_int_equal(node_get_state(&lan->node[index]).election.leader,
				 index == 2 ? 0 : 50);

	/*
	 * Neither a reconnected node nor one that has rejoined without state displaces the new
	 * leader.
	 */
	lan_reconnect(lan, 2);
	leave_ring(5);
	join_ring(5, MEMBERS);
	sleep_ns(MS(2000));
	assert_ring_leader(lan, NODE_COUNT, 50);
	assert_int_equal(node_get_stats(lan->node).elections, 2);

	node_elect(lan->node, "lcr", nullptr);
	lan_disconnect(lan, 2);
	sleep_ns(MS(2000));
	assert_ring_leader(lan, NODE_COUNT, 60);
}

/* A hexagon with the diagonal 0-3, without the edges of @omitted_mask, which has a bit for each. */
static void join_graph(u32 index, u32 omitted_mask)
{
	static const u32 edges[][2] = { { 0, 1 }, { 1, 2 }, { 2, 3 }, { 3, 4 },
					{ 4, 5 }, { 5, 0 }, { 0, 3 } };
	struct ringnl_ring_settings settings;

	init_ring_settings(lan, index, ids, NODE_COUNT, MEMBERS, &settings);
	for (u32 i = 0; i < ARRAY_SIZE(edges); i++) {
		if (!(omitted_mask >> i & 1) && (edges[i][0] == index || edges[i][1] == index))
			settings.links[settings.link_count++].mac =
				lan->node[edges[i][edges[i][0] == index]].mac;
	}
	node_join(&lan->node[index], &settings);
}

static void drop_frames_to(u32 from, u32 to)
{
	u64 mac = lan->node[to].mac;

	node_exec(
		&lan->hub,
		"tc qdisc add dev p%u ingress && tc filter add dev p%u ingress u32 match u16 %llu 0xffff at -10 action drop",
		from, from, mac & 0xffff);
}

static void test_graph_election_survives_cut_edge_and_failed_node(void **state)
{
	struct ringnl_outcome outcome;

	for (u32 index = 0; index < NODE_COUNT; index++)
		join_graph(index, 0);
	assert_int_equal(node_elect(lan->node, "echo", nullptr).election_messages, 2 * 7);

	/* The cut edge is also the traversals' hop to the winner. */
	drop_frames_to(1, 2);
	drop_frames_to(2, 1);
	outcome = node_elect(lan->node, "echo", nullptr);
	assert_int_equal(outcome.election_messages, 2 * 6);
	assert_ring_leader(lan, NODE_COUNT, 60);
	assert_int_equal(node_elect(lan->node, "floodmax", nullptr).leader, 60);
	assert_int_equal(node_elect(lan->node, "ghs", nullptr).node_count, NODE_COUNT);
	node_exec(&lan->hub, "tc qdisc del dev p1 ingress && tc qdisc del dev p2 ingress");

	lan_disconnect(lan, 2);
	outcome = node_elect(lan->node, "echo", nullptr);
	assert_int_equal(outcome.leader, 50);
	assert_int_equal(outcome.election_messages, 2 * 5);
}

static void test_split_graph_names_its_parts(void **state)
{
	char output[512];

	for (u32 index = 0; index < NODE_COUNT; index++)
		join_graph(index, 0);
	/* One end suffices to remove an edge: here 0-1 and 2-3. */
	join_graph(1, 1 << 0);
	join_graph(2, 1 << 2);
	assert_int_equal(node_run(lan->node, output, sizeof(output), "ringnl elect --alg echo"), 1);
	assert_non_null(strstr(output, "2 parts, {10,60} and {20,30,40,50}"));
	assert_ring_leader(lan, NODE_COUNT, 0);
	assert_int_equal(node_run(lan->node, output, sizeof(output), "ringnl status"), 0);
	assert_non_null(strstr(output, " 10, 20, 40\n"));
}

static void test_callers_join_causes_another_attempt(void **state)
{
	struct ringnl_outcome outcome;
	u64 call_id;

	for (u32 index = 0; index < NODE_COUNT; index++)
		join_graph(index, 0);
	call_id = node_start_election(lan->node, "floodmax", &slow_params);
	sleep_ns(MS(120));
	join_graph(0, 1 << 6);
	outcome = node_wait_for_outcome(lan->node, call_id);
	assert_int_equal(outcome.state, RINGNL_CALL_DONE);
	assert_int_equal(outcome.attempt_count, 2);
	assert_int_equal(outcome.election_messages, 2 * 6 * (NODE_COUNT - 1));
}

static void test_watch_follows_graph(void **state)
{
	for (u32 index = 0; index < NODE_COUNT; index++)
		join_graph(index, 0);
	node_elect(lan->node, "echo", &(struct ringnl_elect_params){ .watch_ns = MS(100) });
	sleep_ns(MS(1000));
	assert_int_equal(node_get_stats(lan->node).elections, 1);

	lan_disconnect(lan, 2);
	sleep_ns(MS(4000));
	for (u32 index = 0; index < NODE_COUNT; index++)
		assert_int_equal(node_get_state(&lan->node[index]).election.leader,
				 index == 2 ? 0 : 50);
	lan_reconnect(lan, 2);
	sleep_ns(MS(4000));
	assert_ring_leader(lan, NODE_COUNT, 60);

	join_graph(2, 1 << 1 | 1 << 2);
	sleep_ns(MS(1000));
	assert_ring_leader(lan, NODE_COUNT, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(test_wrong_neighbor_is_reported, lan_reset),
		cmocka_unit_test_teardown(test_cycle_without_caller_fails, lan_reset),
		cmocka_unit_test_teardown(test_duplicate_id_reports_both_mac_addresses, lan_reset),
		cmocka_unit_test_teardown(test_node_without_prev_is_reported, lan_reset),
		cmocka_unit_test_teardown(test_too_long_election_fails_before_first_attempt,
					  lan_reset),
		cmocka_unit_test_teardown(test_explicit_round_is_not_lengthened, lan_reset),
		cmocka_unit_test_teardown(test_failed_link_is_reported, lan_reset),
		cmocka_unit_test_teardown(test_election_excludes_failed_members, lan_reset),
		cmocka_unit_test_teardown(test_bully_and_ring_elect_highest_live_id, lan_reset),
		cmocka_unit_test_teardown(test_raft_elects_only_with_a_majority, lan_reset),
		cmocka_unit_test_teardown(test_node_restart_aborts_only_one_attempt, lan_reset),
		cmocka_unit_test_teardown(test_no_node_stays_busy_after_caller_fails, lan_reset),
		cmocka_unit_test_teardown(test_higher_caller_wins_call_conflict, lan_reset),
		cmocka_unit_test_teardown(test_ring_is_usable_after_cancel, lan_reset),
		cmocka_unit_test_teardown(test_watch_replaces_failed_leader, lan_reset),
		cmocka_unit_test_teardown(test_graph_election_survives_cut_edge_and_failed_node,
					  lan_reset),
		cmocka_unit_test_teardown(test_split_graph_names_its_parts, lan_reset),
		cmocka_unit_test_teardown(test_callers_join_causes_another_attempt, lan_reset),
		cmocka_unit_test_teardown(test_watch_follows_graph, lan_reset),
	};

	return cmocka_run_group_tests(tests, set_up, lan_tear_down);
}
