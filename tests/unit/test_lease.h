/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The fixture of the lease's unit tests: one cluster at a time. Its teardown fails the test if an
 * invariant was violated.
 */
#ifndef RINGNL_TESTS_TEST_LEASE_H
#define RINGNL_TESTS_TEST_LEASE_H

#include "../lib/asserts.h"
#include "../lib/lease_cluster.h"

#define LEASE_NS RINGNL_DEFAULT_LEASE_NS
#define ROUND_TRIP_NS (2 * RINGNL_SIM_DELAY_NS)

#define NO_RESOURCES ((struct ringnl_campaign_params){})
#define WITH_ADDRESS ((struct ringnl_campaign_params){ .has_resources = true })
#define WITH_COMMAND ((struct ringnl_campaign_params){ .has_resources = true, .has_command = true })

#define lease_test(test) cmocka_unit_test_teardown(test, teardown_cluster)

static struct sim_cluster *cluster;

static inline int teardown_cluster(void **state)
{
	const char *violation = cluster ? cluster->violation : nullptr;

	if (cluster)
		cluster_free(cluster);
	cluster = nullptr;
	if (violation)
		fail_msg("%s", violation);
	return 0;
}

static inline u64 get_time_ns(void)
{
	return cluster_get_time_ns(cluster);
}

static inline struct ringnl_node *get_node(u32 index)
{
	return ringnl_sim_get_node(cluster->sim, index);
}

static inline void run_for(u64 duration_ns)
{
	cluster_run(cluster, duration_ns);
	if (cluster->violation)
		fail_msg("%s", cluster->violation);
}

/* Starts a cluster whose members have finished abstaining. None of them campaigns. */
static inline void start_idle_cluster(struct ringnl_sim_setup setup)
{
	teardown_cluster(nullptr);
	cluster = cluster_new(setup);
	run_for(RINGNL_MAX_LEASE_NS);
}

/* Starts a cluster in which all members campaign, and the one with the last index has won. */
static inline void start_cluster_with(struct ringnl_sim_setup setup,
				      struct ringnl_campaign_params campaign)
{
	start_idle_cluster(setup);
	for (u32 index = 0; index < setup.node_count; index++)
		assert_null(cluster_campaign(cluster, index, campaign));
	run_for(2 * cluster->lease_ns);
	assert_int_equal(cluster_find_holder(cluster), setup.node_count - 1);
	assert_true(cluster_has_agreement(cluster));
}

static inline void start_cluster(u32 node_count, struct ringnl_campaign_params campaign)
{
	start_cluster_with((struct ringnl_sim_setup){ .node_count = node_count }, campaign);
}

/* Runs until @holder has sent a new renewal and the replies are back. Returns its request time. */
static inline u64 wait_for_renewal(u32 holder)
{
	const struct ringnl_ballot *ballot = &get_node(holder)->config.lease->ballot;
	u64 nonce = ballot->nonce, until_ns = get_time_ns() + cluster->lease_ns;

	while (ballot->nonce == nonce)
		assert_true(cluster_step(cluster, until_ns));
	run_for(ROUND_TRIP_NS);
	return ballot->request_time_ns;
}

static inline void assert_holder_unchanged(int holder)
{
	assert_int_equal(cluster_find_holder(cluster), holder);
	assert_int_equal(cluster->leadership_count, 1);
	assert_true(cluster_has_agreement(cluster));
}

#endif
