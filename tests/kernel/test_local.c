// SPDX-License-Identifier: GPL-2.0-only
/*
 * Transmit pacing: a ring in one kernel loses no frame, however busy its CPU is. A second CPU could
 * stall while it holds a frame, as a network may, so these tests need a guest with one CPU.
 */
#include <sys/sysinfo.h>

#include "../lib/harness.h"

#define NODE_COUNT (is_debug_kernel() ? 17 : 64)
#define BUSY_RING "busy"
#define BACKLOG_DROPS "cut -d ' ' -f 2 /proc/net/softnet_stat"

static struct lan *lan;

static int set_up(void **state)
{
	assert_int_equal(get_nprocs(), 1);
	lan = lan_new(NODE_COUNT);
	*state = lan;
	return 0;
}

/* The backlog's drop count must have been saved in /tmp/drops. */
static void assert_no_frame_lost(void)
{
	for (u32 index = 0; index < NODE_COUNT; index++)
		assert_int_equal(node_get_stats(&lan->node[index]).dropped[RINGNL_DROP_SEND_FAILED],
				 0);
	node_exec(nullptr, BACKLOG_DROPS " | cmp - /tmp/drops");
}

/* About 2,000 pairs exchange HELLOs at once, and the CPU's backlog holds 1,000 frames. */
static void test_bursts_in_one_kernel_lose_no_frames(void **state)
{
	struct ringnl_outcome outcome;

	node_exec(nullptr, BACKLOG_DROPS " >/tmp/drops");
	ring_join(lan, nullptr, NODE_COUNT, MEMBERS);
	outcome = node_elect(lan->node, "bully", nullptr);
	assert_int_equal(outcome.node_count, NODE_COUNT);
	assert_int_equal(outcome.election_messages, NODE_COUNT * (NODE_COUNT - 1));
	assert_no_frame_lost();
}

/* Otherwise the bridge floods the HELLOs, and the copies delay other frames in the backlog. */
static void populate_bridge_fdb(void)
{
	ring_join(lan, nullptr, NODE_COUNT, TWO_WAY);
	node_elect(lan->node, "lcr-async", nullptr);
	ring_leave(lan);
}

static void join_busy_ring(void)
{
	struct ringnl_ring_settings settings;

	for (u32 index = 0; index < NODE_COUNT; index++) {
		struct node *node = &lan->node[index];

		init_ring_settings(lan, index, nullptr, NODE_COUNT, MEMBERS, &settings);
		assert_client_ok(node, ringnl_client_join(&node->client, BUSY_RING, &settings));
	}
}

/* The first timeslice message is due while the frames of bully fill the transmit queue. */
static void test_rounds_complete_during_paced_election(void **state)
{
	static const u32 ids[] = { 25, 26, 27 };
	const struct ringnl_elect_params all_initiators = { .initiator_mode =
								    RINGNL_INITIATORS_ALL };
	struct node *bully = &lan->node[NODE_COUNT - 1];
	struct ringnl_outcome outcome;
	u64 call_id, bully_call_id;

	populate_bridge_fdb();
	join_busy_ring();
	ring_join(lan, ids, ARRAY_SIZE(ids), TWO_WAY);
	call_id = node_start_election(lan->node, "timeslice", nullptr);
	assert_client_ok(bully, ringnl_client_elect(&bully->client, BUSY_RING, "bully",
						    &all_initiators, &bully_call_id));
	outcome = node_wait_for_outcome(lan->node, call_id);
	assert_int_equal(outcome.state, RINGNL_CALL_DONE);
	assert_int_equal(outcome.leader, ids[0]);
	assert_client_ok(bully, ringnl_client_wait_for_outcome(&bully->client, BUSY_RING,
							       bully_call_id, -1, &outcome));
	assert_int_equal(outcome.leader, NODE_COUNT);
}

static void start_campaign(struct node *node)
{
	const struct ringnl_campaign_params campaign = { .stop_timeout_ns = MS(1000) };
	const struct ringnl_addresses no_addresses = {};

	assert_client_ok(node, ringnl_client_campaign(&node->client, RING, &campaign, &no_addresses,
						      nullptr));
}

/* Returns once node 0 holds the lease, and the first @candidate_count nodes campaign. */
static struct ringnl_lease_state start_lease(u64 lease_ns, u32 candidate_count)
{
	struct ringnl_ring_settings settings;

	populate_bridge_fdb();
	for (u32 i = 0; i < NODE_COUNT; i++) {
		init_ring_settings(lan, i, nullptr, NODE_COUNT, MEMBERS, &settings);
		settings.lease_ns = lease_ns;
		node_join(&lan->node[i], &settings);
	}
	sleep_ns(node_get_state(&lan->node[NODE_COUNT - 1]).lease.abstain_ns);
	start_campaign(lan->node);
	for (u32 wait_count = 0; !node_get_state(lan->node).lease.held; wait_count++) {
		assert_in_range(wait_count, 0, 16);
		sleep_ns(lease_ns / 4);
	}
	for (u32 i = 1; i < candidate_count; i++)
		start_campaign(&lan->node[i]);
	return node_get_state(lan->node).lease;
}

static struct ringnl_outcome assert_election_keeps_lease(u64 lease_ns, u32 candidate_count)
{
	const struct ringnl_elect_params all_initiators = { .initiator_mode =
								    RINGNL_INITIATORS_ALL };
	struct ringnl_lease_state before = start_lease(lease_ns, candidate_count), after;
	struct ringnl_outcome outcome;

	node_exec(nullptr, BACKLOG_DROPS " >/tmp/drops");
	assert_client_ok(lan->node, ringnl_client_send_heartbeat(&lan->node->client, RING));
	outcome = node_elect(lan->node, "bully", &all_initiators);
	after = node_get_state(lan->node).lease;
	assert_true(after.held);
	assert_int_equal(after.token, before.token);
	assert_no_frame_lost();
	return outcome;
}

static void test_election_of_campaigning_members_is_paced(void **state)
{
	assert_election_keeps_lease(MS(500), NODE_COUNT);
}

/* A ring waits longer than this lease for its next batch, so the lease must bypass that wait. */
static void test_lease_overtakes_paced_election(void **state)
{
	const u64 lease_ns = is_debug_kernel() ? MS(200) : MS(40);

	assert_true(assert_election_keeps_lease(lease_ns, 1).elapsed_ns > lease_ns);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(test_bursts_in_one_kernel_lose_no_frames, lan_reset),
		cmocka_unit_test_teardown(test_rounds_complete_during_paced_election, lan_reset),
		cmocka_unit_test_teardown(test_election_of_campaigning_members_is_paced, lan_reset),
		cmocka_unit_test_teardown(test_lease_overtakes_paced_election, lan_reset),
	};

	return cmocka_run_group_tests(tests, set_up, lan_tear_down);
}
