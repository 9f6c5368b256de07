// SPDX-License-Identifier: GPL-2.0-only
/*
 * Failure scenarios reported for other failover tools. Node 0 is the holder, node 1 its successor.
 */
#include <signal.h>
#include <stdio.h>
#include <time.h>

#include "lease.h"

static struct leadership start_cluster(const char *options)
{
	cluster_new(3, 0);
	cluster_start_daemons(options);
	return cluster.leaderships[0];
}

static struct leadership start_probed_cluster(void)
{
	struct leadership first = start_cluster(VIPS);

	cluster.probe_interval_ns = LEASES(0.04);
	return first;
}

static void test_holder_survives_only_short_disconnection(void **state)
{
	start_probed_cluster();
	lan_disconnect(cluster.lan, 0);
	cluster_run_for(LEASES(0.2));
	lan_reconnect(cluster.lan, 0);
	cluster_run_for(LEASES(2));
	assert_stable_holder(0, 1);

	lan_disconnect(cluster.lan, 0);
	cluster_run_for(LEASES(1.2));
	lan_reconnect(cluster.lan, 0);
	cluster_run_for(LEASES(2));
	assert_stable_holder(1, 2);
}

static void test_holder_with_rx_blocked_stops_serving(void **state)
{
	struct leadership first = start_probed_cluster();

	cluster_block_rx(0);
	assert_int_equal(cluster_wait_for_holder(first.token, LEASES(3)).index, 1);
	cluster_run_for(LEASES(4));
	assert_false(has_address(0, VIP4));
	assert_true(cluster.member[1].last_rx_ns[PROBE_IPV4]);
	cluster_unblock(0);
	cluster_run_for(LEASES(1));
	assert_stable_holder(1, 2);
}

static void test_returning_follower_does_not_displace_holder(void **state)
{
	start_cluster(VIPS);
	lan_disconnect(cluster.lan, 1);
	cluster_run_for(LEASES(4));
	lan_reconnect(cluster.lan, 1);
	cluster_run_for(LEASES(2));
	cluster_block_rx(1);
	cluster_run_for(LEASES(4));
	cluster_unblock(1);
	cluster_run_for(LEASES(2));
	assert_stable_holder(0, 1);
}

static void test_stale_member_completes_majority_safely(void **state)
{
	struct leadership leadership = start_cluster(VIPS);

	lan_disconnect(cluster.lan, 2);
	node_exec(NODE(0), "ringnl handover --to 2");
	leadership = cluster_wait_for_holder(leadership.token, LEASES(1));
	cluster_run_for(LEASES(2));
	lan_disconnect(cluster.lan, 1);
	lan_reconnect(cluster.lan, 2);
	assert_int_not_equal(cluster_wait_for_holder(leadership.token, LEASES(3)).index, 1);
	cluster_check_safety();
}

static void test_rebooted_member_abstains_before_voting(void **state)
{
	struct leadership first = start_cluster(VIPS), next;
	u64 abstain_end_ns;

	assert_client_ok(NODE(2), ringnl_client_leave(&NODE(2)->client, RING));
	lan_disconnect(cluster.lan, 0);
	abstain_end_ns = get_time_ns() + RINGNL_MAX_LEASE_NS;
	cluster_join(2);
	next = cluster_wait_for_holder(first.token, RINGNL_MAX_LEASE_NS + LEASES(3));
	assert_true(next.acquired_ns >= abstain_end_ns);
	cluster_check_safety();
}

static void step_wall_clock(time_t seconds)
{
	struct timespec wall_time;

	clock_gettime(CLOCK_REALTIME, &wall_time);
	wall_time.tv_sec += seconds;
	assert_int_equal(clock_settime(CLOCK_REALTIME, &wall_time), 0);
}

static void test_lease_survives_wall_clock_steps(void **state)
{
	start_cluster("");
	for (u32 index = 0; index < 2; index++) {
		step_wall_clock(index ? -3600 : 3600);
		cluster_run_for(SECONDS(4));
		assert_stable_holder(index, index + 1);
		node_exec(NODE(0), "ringnl handover --to %u", index + 2);
	}
	cluster_run_for(LEASES(1));
	assert_stable_holder(2, 3);
}

static void test_holder_returns_as_follower_after_long_outage(void **state)
{
	cluster_new(3, MS(is_clock_real() ? 1500 : 500));
	cluster_start_daemons(VIPS);
	node_exec(NODE(0), "ip link set eth0 down");
	cluster_run_for(SECONDS(is_clock_real() ? 10 : 180));
	node_exec(NODE(0), "ip link set eth0 up");
	cluster_run_for(SECONDS(1) + LEASES(3));
	assert_stable_holder(1, 2);
	assert_false(has_address(0, VIP4));
	assert_true(has_address(1, VIP4));
}

static void test_isolated_members_never_acquire_lease(void **state)
{
	cluster_new(3, 0);
	for (u32 index = 0; index < 3; index++) {
		lan_disconnect(cluster.lan, index);
		cluster_start_daemon(index, VIPS);
	}
	cluster_run_for(SECONDS(8));
	assert_int_equal(cluster.leadership_count, 0);
	lan_reconnect(cluster.lan, 0);
	lan_reconnect(cluster.lan, 1);
	cluster_wait_for_holder(0, LEASES(4));
}

static void test_duplicate_member_id_is_rejected(void **state)
{
	char output[512];

	cluster_new(1, 0);
	assert_int_not_equal(node_run(NODE(0), output, sizeof(output),
				      "ringnl join --dev eth0 --insecure --members %s",
				      "7=02:00:00:00:00:01,7=02:00:00:00:00:02"),
			     0);
	assert_contains(output, "02:00:00:00:00:01");
	assert_contains(output, "02:00:00:00:00:02");
}

/* Ring b has the same ids and key. Its member list includes node 2, which has not joined it. */
static void test_two_clusters_are_independent(void **state)
{
	struct ringnl_ring_settings settings;

	start_cluster(VIPS);
	for (u32 index = 0; index < 2; index++) {
		init_ring_settings(cluster.lan, index, nullptr, 3, MEMBERS, &settings);
		settings.lease_ns = cluster.lease_ns;
		assert_client_ok(NODE(index),
				 ringnl_client_join(&NODE(index)->client, "b", &settings));
	}
	assert_int_equal(cluster_stop_daemon(1, SIGTERM), 0);
	cluster_start_daemon(1, "--ring b");
	cluster_run_for(RINGNL_MAX_LEASE_NS + LEASES(3));
	node_exec(NODE(1), "ringnl status --ring b --check");
	assert_stable_holder(0, 1);
	assert_true(node_get_stats(NODE(2)).dropped[RINGNL_DROP_FOREIGN_RING] > 0);
}

static void test_repeated_join_changes_nothing(void **state)
{
	start_cluster(VIPS);
	for (u32 index = 0; index < 3; index++) {
		u64 seq = cluster.member[index].seq;

		cluster_join(index);
		cluster_run_for(LEASES(1));
		assert_int_equal(cluster.member[index].seq, seq);
	}
	assert_stable_holder(0, 1);
}

/* record_event() checks the sequence number and the order of each event. */
static void test_link_flaps_end_with_one_holder(void **state)
{
	struct leadership last = start_cluster(VIPS);

	for (u32 flap = 0; flap < (is_clock_real() ? 5 : 20); flap++) {
		node_exec(&cluster.lan->hub, "exec ip link set p%u down", last.index);
		cluster_run_for(LEASES(0.3 * (flap % 5)));
		node_exec(&cluster.lan->hub, "exec ip link set p%u up", last.index);
		cluster_run_for(LEASES(0.3));
		last = cluster.leaderships[cluster.leadership_count - 1];
	}
	cluster_run_for(SECONDS(2) + LEASES(3));
	last = cluster_wait_for_holder(0, 0);
	assert_true(cluster.leadership_count > 1);
	assert_stable_holder(last.index, cluster.leadership_count);
	for (u32 index = 0; index < 3; index++) {
		assert_int_equal(has_address(index, VIP4), index == last.index);
		assert_int_equal(has_address(index, VIP6), index == last.index);
	}
}

static void assert_client_neighbor_entries(u32 index)
{
	node_exec(CLIENT, "test $(ip neigh | grep -Ec '^(" VIP4 "|" VIP6 ") .*:0%u ') = 2",
		  index + 1);
}

static void test_lost_announcement_is_repeated(void **state)
{
	struct leadership first = start_cluster(VIPS);

	node_exec(CLIENT, "ping -c 1 " VIP4 " && ping -c 1 " VIP6);
	lan_disconnect(cluster.lan, cluster.member_count);
	lan_disconnect(cluster.lan, 0);
	cluster_wait_for_holder(first.token, LEASES(2));
	cluster_run_for(MS(100));
	assert_client_neighbor_entries(0);
	lan_reconnect(cluster.lan, cluster.member_count);
	cluster_run_for(MS(is_clock_real() ? 3000 : 200));
	assert_client_neighbor_entries(1);
	node_exec(CLIENT, "ping -c 1 " VIP4 " && ping -c 1 " VIP6);
}

static void test_unhealthy_holder_hands_over_permanently(void **state)
{
	struct leadership first =
		start_cluster(VIPS " --check '! test -e /tmp/test-unhealthy$NODE_INDEX'");
	u64 failure_time_ns = get_time_ns();

	node_exec(nullptr, ": >/tmp/test-unhealthy0");
	assert_in_range(cluster_wait_for_holder(first.token, SECONDS(10)).acquired_ns -
				failure_time_ns,
			SECONDS(2), SECONDS(3) + LEASES(1));
	assert_string_equal(cluster_get_leadership(first.token).end_reason,
			    "the check exited with status 1");
	cluster_run_for(LEASES(0.1)); /* another process writes the log */
	assert_contains(read_text_file("/tmp/log0"),
			"the check exited with status 1: this host is ineligible");

	/* Until its check passes, node 0 does not lead even if no other member can. */
	assert_int_equal(cluster_stop_daemon(2, SIGTERM), 0);
	assert_int_equal(cluster_stop_daemon(1, SIGTERM), 0);
	cluster_run_for(SECONDS(4));
	assert_int_equal(cluster.leadership_count, 2);
	cluster_start_daemon(1, VIPS);
	cluster_wait_for_holder(0, SECONDS(10));
	node_exec(nullptr, "rm /tmp/test-unhealthy0");
	cluster_run_for(SECONDS(3));
	assert_stable_holder(1, 3);
	node_exec(NODE(1), "ringnl handover --to 1");
}

static void disconnect_temporarily(u32 index, u64 disconnected_ns, u64 connected_ns)
{
	lan_disconnect(cluster.lan, index);
	cluster_run_for(disconnected_ns);
	lan_reconnect(cluster.lan, index);
	cluster_run_for(connected_ns);
}

static void test_flapping_preferred_member_does_not_regain_lease(void **state)
{
	cluster_new(3, MS(is_clock_real() ? 1500 : 500));
	cluster_start_daemons(VIPS);
	for (int minute = 0; minute < 2; minute++)
		disconnect_temporarily(0, LEASES(3), SECONDS(is_clock_real() ? 12 : 60));
	assert_stable_holder(1, 2);
}

static void test_preemption_requires_stable_member(void **state)
{
	cluster_new(3, MS(is_clock_real() ? 1500 : 500));
	cluster_start_daemons(VIPS " --preempt");
	for (int flap = 0; flap < 3; flap++)
		disconnect_temporarily(0, LEASES(3), RINGNL_PREEMPT_DELAY_NS * 0.7);
	assert_stable_holder(1, 2);
	cluster_run_for(RINGNL_PREEMPT_DELAY_NS * 0.3 + LEASES(3));
	assert_stable_holder(0, 3);
}

static void test_holder_keeps_witness_vote_in_partition(void **state)
{
	start_cluster(VIPS " $(test $NODE_INDEX = 2 && echo --witness)");
	node_exec(&cluster.lan->hub,
		  "bridge link set dev p0 isolated on && bridge link set dev p1 isolated on");
	cluster_run_for(LEASES(8));
	assert_int_equal(cluster.member[1].reported_holder, 0);
	assert_int_equal(cluster.leadership_count, 1);
	assert_true(node_get_state(NODE(0)).lease.held);

	/* The witness does not lead even when its daemon is the only one. */
	assert_int_equal(cluster_stop_daemon(1, SIGTERM), 0);
	assert_int_equal(cluster_stop_daemon(0, SIGTERM), 0);
	cluster_run_for(LEASES(4));
	assert_int_equal(cluster.leadership_count, 1);
}

/* On PREEMPT_RT, one RCU grace period per removed ring would exceed the module's timeouts. */
static void test_lease_survives_removal_of_many_rings(void **state)
{
	struct ringnl_ring_settings settings = { .id = 1,
						 .next.mac = 2ULL << 40,
						 .insecure = true };
	char name[RINGNL_NAME_SIZE];

	start_cluster(VIPS);
	node_exec(CLIENT, "ip link add d0 up type dummy");
	settings.ifindex = node_get_ifindex(CLIENT, "d0");
	for (u32 ring = 0; ring < RINGNL_MAX_RINGS; ring++) {
		snprintf(name, sizeof(name), "ring%u", ring);
		assert_client_ok(CLIENT, ringnl_client_join(&CLIENT->client, name, &settings));
	}
	node_exec(CLIENT, "ip link del d0");
	cluster_run_for(LEASES(3));
	assert_stable_holder(0, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CLUSTER_TEST(test_holder_survives_only_short_disconnection),
		CLUSTER_TEST(test_holder_with_rx_blocked_stops_serving),
		CLUSTER_TEST(test_returning_follower_does_not_displace_holder),
		CLUSTER_TEST(test_stale_member_completes_majority_safely),
		CLUSTER_TEST(test_rebooted_member_abstains_before_voting),
		CLUSTER_TEST(test_lease_survives_wall_clock_steps),
		CLUSTER_TEST(test_holder_returns_as_follower_after_long_outage),
		CLUSTER_TEST(test_isolated_members_never_acquire_lease),
		CLUSTER_TEST(test_duplicate_member_id_is_rejected),
		CLUSTER_TEST(test_two_clusters_are_independent),
		CLUSTER_TEST(test_repeated_join_changes_nothing),
		CLUSTER_TEST(test_lease_survives_removal_of_many_rings),
		CLUSTER_TEST(test_link_flaps_end_with_one_holder),
		CLUSTER_TEST(test_lost_announcement_is_repeated),
		CLUSTER_TEST(test_unhealthy_holder_hands_over_permanently),
		CLUSTER_TEST(test_flapping_preferred_member_does_not_regain_lease),
		CLUSTER_TEST(test_preemption_requires_stable_member),
		CLUSTER_TEST(test_holder_keeps_witness_vote_in_partition),
	};

	return cmocka_run_group_tests(tests, nullptr, cluster_unload);
}
