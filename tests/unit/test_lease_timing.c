// SPDX-License-Identifier: GPL-2.0-only
/* Measures the time without a holder, in simulator time. docs/lease.md has the printed values. */
#include <stdio.h>
#include <stdlib.h>

#include "test_lease.h"

#define TRIAL_COUNT 2000
#define LOSS_PPM 100000

struct outage {
	const char *name;
	u32 node_count;
	u32 crash_count; /* the leader, then the successor */
	u32 loss_ppm;
	u64 lease_ns;
	double median, percentile_99; /* upper limits, in leases */
};

static int compare_u64(const void *a, const void *b)
{
	return (*(u64 *)a > *(u64 *)b) - (*(u64 *)a < *(u64 *)b);
}

static void set_loss(u32 loss_ppm)
{
	ringnl_sim_set_network(cluster->sim,
			       &(struct ringnl_sim_network){ .jitter_ns = RINGNL_SIM_DELAY_NS / 2,
							     .loss_ppm = loss_ppm });
}

static u64 measure_outage_ns(const struct outage *outage, u64 seed)
{
	u64 crash_time_ns;

	start_cluster_with((struct ringnl_sim_setup){ .node_count = outage->node_count,
						      .seed = seed,
						      .lease_ns = outage->lease_ns },
			   NO_RESOURCES);
	set_loss(outage->loss_ppm);
	run_for(2 * outage->lease_ns);
	/* The trials spread their crashes evenly between two renewals. */
	wait_for_renewal(outage->node_count - 1);
	run_for(outage->lease_ns / 4 * seed / TRIAL_COUNT);
	assert_int_equal(cluster_find_holder(cluster), outage->node_count - 1);
	for (u32 i = 1; i <= outage->crash_count; i++)
		ringnl_sim_crash(cluster->sim, outage->node_count - i);
	crash_time_ns = get_time_ns();
	assert_int_not_equal(cluster_wait_for_leadership(cluster, 5 * outage->lease_ns), NO_MEMBER);
	return get_time_ns() - crash_time_ns;
}

static void test_failover_time_percentiles(void **state)
{
	static const struct outage outages[] = {
		{ "the leader crashes", 3, 1, 0, LEASE_NS, 0.90, 1.02 },
		{ "the same, with 10% loss", 3, 1, LOSS_PPM, LEASE_NS, 0.93, 1.22 },
		{ "the same, with five members", 5, 1, LOSS_PPM, LEASE_NS, 0.93, 1.22 },
		{ "leader and successor crash", 5, 2, 0, LEASE_NS, 1.07, 1.85 },
		{ "the leader crashes, 1 ms lease", 3, 1, 0, MS, 0.95, 1.10 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(outages); i++) {
		const struct outage *outage = &outages[i];
		double median, percentile_99;
		u64 times_ns[TRIAL_COUNT];

		for (u64 seed = 0; seed < TRIAL_COUNT; seed++)
			times_ns[seed] = measure_outage_ns(outage, seed);
		qsort(times_ns, TRIAL_COUNT, sizeof(*times_ns), compare_u64);
		median = (double)times_ns[TRIAL_COUNT / 2] / outage->lease_ns;
		percentile_99 = (double)times_ns[TRIAL_COUNT * 99 / 100] / outage->lease_ns;
		printf("# %s: median %.3f L, 99th percentile %.3f L\n", outage->name, median,
		       percentile_99);
		assert_true(median <= outage->median);
		assert_true(percentile_99 <= outage->percentile_99);
	}
}

static void test_handover_takes_one_and_a_half_round_trips(void **state)
{
	start_cluster(5, NO_RESOURCES);
	assert_null(cluster_handover(cluster, 4, 0));
	assert_int_equal(cluster_wait_for_leadership(cluster, ROUND_TRIP_NS * 3 / 2), 3);
}

static void test_successor_opens_sessions_in_advance(void **state)
{
	for (u32 restarted = 0; restarted <= 1; restarted++) {
		start_cluster(3, NO_RESOURCES);
		cluster_restart(cluster, restarted);
		cluster_campaign(cluster, restarted, NO_RESOURCES);
		run_for(RINGNL_MAX_LEASE_NS);
		wait_for_renewal(2);
		ringnl_sim_crash(cluster->sim, 2);
		assert_int_equal(cluster_wait_for_leadership(cluster, LEASE_NS + 2 * ROUND_TRIP_NS),
				 1);
	}
}

static void test_ten_minutes_of_loss_change_holder_at_most_once(void **state)
{
	for (u64 seed = 0; seed < 8; seed++) {
		start_cluster_with((struct ringnl_sim_setup){ .node_count = seed & 1 ? 5 : 3,
							      .seed = seed,
							      .lease_ns = seed & 2 ? 100 * MS :
										     LEASE_NS },
				   seed & 4 ? WITH_COMMAND : WITH_ADDRESS);
		set_loss(LOSS_PPM);
		run_for(600 * SECOND);
		assert_in_range(cluster->leadership_count, 1, 2);
		assert_int_not_equal(cluster_find_holder(cluster), NO_MEMBER);
	}
}

static void test_round_trip_may_take_a_third_of_lease(void **state)
{
	start_idle_cluster((struct ringnl_sim_setup){
		.node_count = 3, .lease_ns = MS, .network.delay_ns = MS / 6 });
	for (u32 index = 0; index < 3; index++)
		cluster_campaign(cluster, index, WITH_ADDRESS);
	run_for(SECOND);
	assert_int_equal(cluster->leadership_count, 1);
	assert_true(cluster_has_agreement(cluster));
}

static u64 count_sent_frames(void)
{
	u64 frame_count = 0;

	for (int kind = 0; kind < __RINGNL_KIND_COUNT; kind++)
		frame_count += ringnl_sim_get_stats(cluster->sim)->frames_sent[kind];
	return frame_count;
}

static void test_max_member_list_sends_linear_frame_count(void **state)
{
	const u32 member_count = RINGNL_MAX_MEMBERS;
	u64 frame_count;

	start_cluster(member_count, NO_RESOURCES);
	printf("# %u members, the first two leases: %llu frames\n", member_count,
	       count_sent_frames());
	assert_true(count_sent_frames() < 100 * member_count);
	assert_int_equal(cluster_get_status(cluster, 0).spare_votes, member_count / 2 - 1);
	ringnl_sim_crash(cluster->sim, member_count - 1);
	assert_int_equal(cluster_wait_for_leadership(cluster, LEASE_NS + MS), member_count - 2);
	run_for(LEASE_NS);
	frame_count = count_sent_frames();
	ringnl_sim_crash(cluster->sim, member_count - 2);
	ringnl_sim_crash(cluster->sim, member_count - 3);
	assert_int_equal(cluster_wait_for_leadership(cluster, LEASE_NS * 5 / 4), member_count - 4);
	printf("# crash of leader and successor: %llu frames\n", count_sent_frames() - frame_count);
	assert_true(count_sent_frames() - frame_count < 100 * member_count);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		lease_test(test_failover_time_percentiles),
		lease_test(test_handover_takes_one_and_a_half_round_trips),
		lease_test(test_successor_opens_sessions_in_advance),
		lease_test(test_ten_minutes_of_loss_change_holder_at_most_once),
		lease_test(test_round_trip_may_take_a_third_of_lease),
		lease_test(test_max_member_list_sends_linear_frame_count),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
