// SPDX-License-Identifier: GPL-2.0-only
/* Tests of changes to the member list and the lease duration while the lease is held. */
#include "test_lease.h"

static void join_all(u32 member_mask, u64 lease_ns)
{
	for (u32 index = 0; index < cluster->member_count; index++)
		if (member_mask >> index & 1)
			assert_null(cluster_join(cluster, index, member_mask, lease_ns));
}

static void test_list_changes_by_one_member_at_a_time(void **state)
{
	start_cluster(5, NO_RESOURCES);
	assert_contains(cluster_join(cluster, 4, 0x1c, 0), "one member at a time");
	assert_null(cluster_join(cluster, 4, 0x1e, 0));
	assert_contains(cluster_join(cluster, 4, 0x1d, 0), "one member at a time");
	assert_int_equal(get_node(4)->config.peers[0].id, 2);
}

static void test_new_mac_for_an_id_counts_as_two_changes(void **state)
{
	struct ringnl_peer peers[3];
	struct ringnl_config config;

	start_cluster(3, NO_RESOURCES);
	config = get_node(0)->config;
	config.peers = memcpy(peers, config.peers, sizeof(peers));
	assert_null(ringnl_lease_check_config(get_node(0), &config));
	peers[1].addr.mac += 100;
	assert_contains(ringnl_lease_check_config(get_node(0), &config), "two changes");
}

static void test_campaign_requires_member_list(void **state)
{
	const struct ringnl_config neighbours = {};
	struct ringnl_node unconfigured = {};

	start_cluster(3, NO_RESOURCES);
	assert_contains(ringnl_lease_check_config(get_node(0), &neighbours), "stop it first");
	cluster_withdraw(cluster, 0);
	assert_null(ringnl_lease_check_config(get_node(0), &neighbours));
	assert_contains(ringnl_lease_campaign(&unconfigured, &NO_RESOURCES, 1), "no member list");
	assert_contains(ringnl_lease_start_handover(&unconfigured, nullptr, 1), "no member list");
}

static void test_command_requires_50_ms_lease(void **state)
{
	start_cluster(3, WITH_COMMAND);
	assert_contains(cluster_join(cluster, 0, 0x7, 50 * MS - 1), "at least 50ms");
	assert_null(cluster_join(cluster, 0, 0x7, 50 * MS));
	cluster_withdraw(cluster, 0);
	assert_null(cluster_join(cluster, 0, 0x7, 50 * MS - 1));
	assert_contains(cluster_campaign(cluster, 0, WITH_COMMAND), "at least 50ms");
	assert_false(get_node(0)->config.lease->candidate.campaigning);
}

static void test_member_replacement_keeps_holder(void **state)
{
	start_cluster(3, WITH_COMMAND);
	ringnl_sim_crash(cluster->sim, 0);
	run_for(2 * LEASE_NS);
	join_all(0x6, 0);
	run_for(LEASE_NS);
	join_all(0x7, 0);
	run_for(RINGNL_MAX_LEASE_NS + LEASE_NS);
	assert_holder_unchanged(2);
	assert_int_equal(cluster_get_status(cluster, 1).spare_votes, 1);
}

static void test_status_shows_whose_list_differs(void **state)
{
	start_cluster(5, NO_RESOURCES);
	assert_null(cluster_join(cluster, 1, 0x1e, 0));
	run_for(LEASE_NS);
	for (u32 index = 2; index < 5; index++)
		for (u32 member = 0; member < 5; member++)
			assert_int_equal(ringnl_lease_get_member_status(get_node(index), member,
									get_time_ns())
						 .list_differs,
					 member == 1);
	assert_true(ringnl_lease_get_member_status(get_node(1), 3, get_time_ns()).list_differs);
	assert_holder_unchanged(4);
}

/*
 * Member 5 holds the lease with the votes of 3 and 4, which are then removed. Each change reaches
 * all hosts before the next one, but 1 and 2 then form a majority that has made no promise.
 */
static void test_two_list_changes_create_no_second_holder(void **state)
{
	start_cluster(5, NO_RESOURCES);
	for (u32 index = 0; index < 2; index++)
		for (u32 other = 2; other < 5; other++)
			cluster_block_link(cluster, index, other);
	run_for(2 * LEASE_NS);
	wait_for_renewal(4);
	ringnl_sim_crash(cluster->sim, 3);
	join_all(0x17, 0);
	ringnl_sim_crash(cluster->sim, 2);
	join_all(0x13, 0);
	assert_int_equal(cluster_wait_for_leadership(cluster, LEASE_NS / 2), 1);
	assert_contains(cluster->daemons[4].reason, "new member list");
}

/* Members 1 and 2 granted an earlier leadership of the same holder, which it has released. */
static void test_new_list_ignores_released_grants(void **state)
{
	start_cluster(5, NO_RESOURCES);
	for (u32 index = 0; index < 4; index++)
		cluster_withdraw(cluster, index);
	wait_for_renewal(4);
	cluster_release(cluster, 4, cluster->token);
	run_for(ROUND_TRIP_NS);
	cluster_isolate(cluster, 0);
	cluster_isolate(cluster, 1);
	assert_int_equal(cluster_wait_for_leadership(cluster, LEASE_NS / 2), 4);
	assert_null(cluster_join(cluster, 4, 0x17, 0));
	assert_false(cluster_get_status(cluster, 4).held);
}

/* The last grants of members 1 and 2 are for the previous renewal. */
static void test_new_list_may_shorten_deadline(void **state)
{
	u64 request_time_ns;

	start_cluster(5, NO_RESOURCES);
	request_time_ns = wait_for_renewal(4);
	cluster_isolate(cluster, 0);
	cluster_isolate(cluster, 1);
	wait_for_renewal(4);
	assert_null(cluster_join(cluster, 4, 0x17, 0));
	assert_int_equal(ringnl_lease_get_leadership(get_node(4)).deadline_ns,
			 request_time_ns + LEASE_NS * 8 / 10);
}

static void test_lease_length_change_keeps_holder(void **state)
{
	start_cluster(3, NO_RESOURCES);
	join_all(0x7, RINGNL_MAX_LEASE_NS);
	run_for(10 * SECOND);
	join_all(0x7, 10 * MS);
	run_for(RINGNL_MAX_LEASE_NS);
	assert_holder_unchanged(2);
	ringnl_sim_crash(cluster->sim, 2);
	assert_int_equal(cluster_wait_for_leadership(cluster, 11 * MS), 1);
}

static void test_members_may_differ_in_lease_length(void **state)
{
	start_cluster(3, NO_RESOURCES);
	assert_null(cluster_join(cluster, 0, 0x7, MS));
	assert_null(cluster_join(cluster, 1, 0x7, MS));
	run_for(2 * LEASE_NS);
	assert_holder_unchanged(2);
	cluster_isolate(cluster, 2);
	assert_int_equal(cluster_wait_for_leadership(cluster, LEASE_NS + MS), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		lease_test(test_list_changes_by_one_member_at_a_time),
		lease_test(test_new_mac_for_an_id_counts_as_two_changes),
		lease_test(test_campaign_requires_member_list),
		lease_test(test_command_requires_50_ms_lease),
		lease_test(test_member_replacement_keeps_holder),
		lease_test(test_status_shows_whose_list_differs),
		lease_test(test_two_list_changes_create_no_second_holder),
		lease_test(test_new_list_ignores_released_grants),
		lease_test(test_new_list_may_shorten_deadline),
		lease_test(test_lease_length_change_keeps_holder),
		lease_test(test_members_may_differ_in_lease_length),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
