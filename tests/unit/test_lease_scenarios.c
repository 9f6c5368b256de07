// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tests of the lease under operational faults. With three members, index 2 is the holder and index
 * 1 the successor.
 */
#include "test_lease.h"

#define HOUR_US 3600000000ULL

static void test_brief_isolation_changes_holder_at_most_once(void **state)
{
	for (u64 isolation_ns = LEASE_NS / 16; isolation_ns < 3 * LEASE_NS;
	     isolation_ns += LEASE_NS / 16) {
		start_cluster(3, WITH_ADDRESS);
		cluster_isolate(cluster, 2);
		run_for(isolation_ns);
		ringnl_sim_unblock_all(cluster->sim);
		run_for(2 * LEASE_NS);
		assert_true(cluster_has_agreement(cluster));
		assert_in_range(cluster->leadership_count, 1, isolation_ns < LEASE_NS / 2 ? 1 : 2);
	}
}

static void test_holder_with_blocked_rx_is_replaced(void **state)
{
	start_cluster(3, WITH_ADDRESS);
	cluster_block_rx(cluster, 2);
	assert_int_equal(cluster_wait_for_leadership(cluster, LEASE_NS), 1);
	run_for(20 * LEASE_NS);
	assert_int_equal(cluster->leadership_count, 2);
	assert_false(cluster_get_status(cluster, 2).has_holder);
}

static void test_returning_follower_does_not_displace_holder(void **state)
{
	for (u32 variant = 0; variant < 4; variant++) {
		start_cluster(3, WITH_COMMAND);
		(variant / 2 ? cluster_block_rx : cluster_isolate)(cluster, variant % 2);
		run_for(20 * LEASE_NS);
		ringnl_sim_unblock_all(cluster->sim);
		run_for(LEASE_NS);
		assert_holder_unchanged(2);
	}
}

static void test_failover_as_stale_member_returns(void **state)
{
	for (u64 seed = 0; seed < 40; seed++) {
		start_cluster_with((struct ringnl_sim_setup){ .node_count = 3, .seed = seed },
				   NO_RESOURCES);
		cluster_isolate(cluster, 2);
		run_for(20 * LEASE_NS + seed * LEASE_NS / 40);
		/* Half of the time, the stale member is the only remaining candidate. */
		if (seed % 2)
			cluster_withdraw(cluster, 0);
		ringnl_sim_crash(cluster->sim, 1);
		ringnl_sim_unblock_all(cluster->sim);
		assert_int_not_equal(cluster_wait_for_leadership(cluster, 3 * LEASE_NS), NO_MEMBER);
	}
}

static void test_failover_waits_for_rebooted_member(void **state)
{
	start_cluster(3, NO_RESOURCES);
	cluster_restart(cluster, 0);
	ringnl_sim_crash(cluster->sim, 2);
	assert_int_equal(cluster_wait_for_leadership(cluster, RINGNL_MAX_LEASE_NS), NO_MEMBER);
	assert_int_equal(cluster_wait_for_leadership(cluster, LEASE_NS), 1);
}

static void test_stalled_holder_is_replaced(void **state)
{
	start_cluster(3, WITH_COMMAND);
	ringnl_sim_stall(cluster->sim, 2, 5 * SECOND);
	run_for(LEASE_NS * 8 / 10);
	assert_false(cluster_get_status(cluster, 2).held);
	run_for(5 * SECOND);
	assert_int_equal(cluster_find_holder(cluster), 1);
	assert_int_equal(cluster->leadership_count, 2);
	assert_true(cluster_has_agreement(cluster));
}

static void test_tokens_increase_after_wall_clock_step(void **state)
{
	for (int sign = -1; sign <= 1; sign += 2) {
		start_cluster(3, NO_RESOURCES);
		for (u32 index = 0; index < 3; index++)
			ringnl_sim_set_wall_clock(cluster->sim, index,
						  cluster->token +
							  sign * HOUR_US * (index + 1) / 3);
		run_for(4 * LEASE_NS);
		assert_holder_unchanged(2);
		for (u32 iteration = 0; iteration < 6; iteration++) {
			assert_null(cluster_handover(cluster, 0, iteration % 3 + 1));
			run_for(LEASE_NS);
		}
		assert_int_equal(cluster->leadership_count, 7);
	}
}

static void test_former_holder_returns_as_follower(void **state)
{
	start_cluster(3, WITH_ADDRESS);
	cluster_isolate(cluster, 2);
	run_for(300 * SECOND);
	ringnl_sim_unblock_all(cluster->sim);
	run_for(60 * SECOND);
	assert_int_equal(cluster_find_holder(cluster), 1);
	assert_int_equal(cluster->leadership_count, 2);
	assert_true(cluster_has_agreement(cluster));
}

static void test_isolated_members_elect_no_holder(void **state)
{
	cluster = cluster_new((struct ringnl_sim_setup){ .node_count = 3 });
	for (u32 index = 0; index < 3; index++) {
		cluster_isolate(cluster, index);
		cluster_campaign(cluster, index, WITH_ADDRESS);
	}
	run_for(60 * SECOND);
	assert_int_equal(cluster->leadership_count, 0);
	ringnl_sim_unblock_all(cluster->sim);
	assert_int_not_equal(cluster_wait_for_leadership(cluster, 2 * LEASE_NS), NO_MEMBER);
}

static void test_reapplied_configuration_causes_no_event(void **state)
{
	start_cluster(3, WITH_COMMAND);
	for (u32 index = 0; index < 3; index++) {
		memset(cluster->daemons[index].event_counts, 0,
		       sizeof(cluster->daemons[index].event_counts));
		assert_null(cluster_join(cluster, index, 0x7, 0));
		assert_null(cluster_campaign(cluster, index, WITH_COMMAND));
	}
	run_for(4 * LEASE_NS);
	assert_holder_unchanged(2);
	for (u32 index = 0; index < 3; index++)
		for (int event = 0; event < __RINGNL_EVENT_COUNT; event++)
			assert_int_equal(cluster->daemons[index].event_counts[event], 0);
}

static void test_members_agree_after_repeated_link_failures(void **state)
{
	u64 rng_state = 1;

	start_cluster(3, WITH_COMMAND);
	for (int iteration = 0; iteration < 500; iteration++) {
		cluster_isolate(cluster, ringnl_splitmix(&rng_state) % 3);
		run_for(ringnl_splitmix(&rng_state) % (2 * LEASE_NS));
		ringnl_sim_unblock_all(cluster->sim);
		run_for(ringnl_splitmix(&rng_state) % (LEASE_NS / 2));
	}
	run_for(2 * LEASE_NS);
	assert_true(cluster->leadership_count > 50);
	assert_true(cluster_has_agreement(cluster));
}

static void test_withdrawal_fails_over_immediately(void **state)
{
	start_cluster(3, WITH_ADDRESS);
	cluster_withdraw(cluster, 2);
	assert_int_equal(ringnl_lease_get_leadership(get_node(2)).deadline_ns, 0);
	assert_int_equal(cluster_wait_for_leadership(cluster, 2 * ROUND_TRIP_NS), 1);
}

static void test_ineligible_holder_hands_over(void **state)
{
	struct ringnl_campaign_params ineligible = { .has_resources = true,
						     .preempt = true,
						     .is_ineligible = true };

	ineligible.ineligible_reason = "the check failed";
	start_cluster(3, WITH_ADDRESS);
	cluster_campaign(cluster, 2, ineligible);
	assert_int_equal(cluster_wait_for_leadership(cluster, MS), 1);
	assert_string_equal(cluster->daemons[2].reason, "the check failed");
	run_for(60 * SECOND);
	ringnl_sim_crash(cluster->sim, 1);
	run_for(60 * SECOND);
	cluster_campaign(cluster, 2, WITH_ADDRESS);
	run_for(60 * SECOND);
	assert_int_equal(cluster_find_holder(cluster), 0);
	assert_int_equal(cluster->leadership_count, 3);
}

static void isolate_temporarily(u32 index, u64 down_ns, u64 up_ns)
{
	cluster_isolate(cluster, index);
	run_for(down_ns);
	ringnl_sim_unblock_all(cluster->sim);
	run_for(up_ns);
}

static void test_flapping_preferred_member_stays_follower(void **state)
{
	start_cluster(3, NO_RESOURCES);
	cluster_campaign(cluster, 2, (struct ringnl_campaign_params){ .priority = 200 });
	for (int minute = 0; minute < 5; minute++)
		isolate_temporarily(2, 2 * SECOND, 58 * SECOND);
	assert_int_equal(cluster_find_holder(cluster), 1);
	assert_int_equal(cluster->leadership_count, 2);
}

static void test_preemption_waits_for_stability(void **state)
{
	start_cluster(3, (struct ringnl_campaign_params){ .has_resources = true, .preempt = true });
	for (int flap = 0; flap < 5; flap++)
		isolate_temporarily(2, 2 * SECOND, RINGNL_PREEMPT_DELAY_NS - 1);
	assert_int_equal(cluster->leadership_count, 2);
	assert_int_equal(cluster_wait_for_leadership(cluster, LEASE_NS), 2);
	assert_contains(cluster->daemons[1].reason, "preempted");
	assert_int_equal(cluster_wait_for_leadership(cluster, 60 * SECOND), NO_MEMBER);
}

static void test_witness_keeps_holder_when_servers_are_partitioned(void **state)
{
	start_cluster(3, WITH_COMMAND);
	cluster_withdraw(cluster, 0);
	cluster_campaign(cluster, 1,
			 (struct ringnl_campaign_params){ .priority = 9, .preempt = true });
	cluster_block_link(cluster, 1, 2);
	run_for(60 * SECOND);
	assert_int_equal(cluster_find_holder(cluster), 2);
	assert_int_equal(cluster->leadership_count, 1);
}

static void test_two_members_tolerate_no_failure(void **state)
{
	start_cluster(2, NO_RESOURCES);
	assert_int_equal(cluster_get_status(cluster, 0).spare_votes, 0);
	ringnl_sim_crash(cluster->sim, 0);
	run_for(LEASE_NS * 8 / 10);
	assert_int_equal(cluster_find_holder(cluster), NO_MEMBER);
	assert_int_equal(cluster_wait_for_leadership(cluster, 20 * LEASE_NS), NO_MEMBER);
}

static void test_400_ms_lease_sets_deadline_and_renewal(void **state)
{
	u64 request_time_ns;

	start_cluster_with((struct ringnl_sim_setup){ .node_count = 3, .lease_ns = 400 * MS },
			   NO_RESOURCES);
	request_time_ns = wait_for_renewal(2);
	assert_int_equal(ringnl_lease_get_leadership(get_node(2)).deadline_ns,
			 request_time_ns + 320 * MS);
	assert_int_equal(wait_for_renewal(2), request_time_ns + 100 * MS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		lease_test(test_brief_isolation_changes_holder_at_most_once),
		lease_test(test_holder_with_blocked_rx_is_replaced),
		lease_test(test_returning_follower_does_not_displace_holder),
		lease_test(test_failover_as_stale_member_returns),
		lease_test(test_failover_waits_for_rebooted_member),
		lease_test(test_stalled_holder_is_replaced),
		lease_test(test_tokens_increase_after_wall_clock_step),
		lease_test(test_former_holder_returns_as_follower),
		lease_test(test_isolated_members_elect_no_holder),
		lease_test(test_reapplied_configuration_causes_no_event),
		lease_test(test_members_agree_after_repeated_link_failures),
		lease_test(test_withdrawal_fails_over_immediately),
		lease_test(test_ineligible_holder_hands_over),
		lease_test(test_flapping_preferred_member_stays_follower),
		lease_test(test_preemption_waits_for_stability),
		lease_test(test_witness_keeps_holder_when_servers_are_partitioned),
		lease_test(test_two_members_tolerate_no_failure),
		lease_test(test_400_ms_lease_sets_deadline_and_renewal),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
