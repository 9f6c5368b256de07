// SPDX-License-Identifier: GPL-2.0-only
/* Fairness between rings during a flood that saturates the only CPU. */
#include "storm.h"

#define NODE_COUNT 3

static struct lan *lan;

static int set_up(void **state)
{
	lan = lan_new(NODE_COUNT);
	*state = lan;
	return 0;
}

static int end_storm(void **state)
{
	storm_end(&lan->hub);
	return 0;
}

static void test_flood_replies_do_not_starve_other_rings(void **state)
{
	u64 initial_reply_count;

	ring_join(lan, nullptr, NODE_COUNT, TWO_WAY);
	storm_begin(&lan->hub, 0);
	initial_reply_count = storm_count_replies(&lan->hub);
	node_start_election(lan->node, "lcr-async", nullptr);
	/* The election takes about 50 hops. Per hop, every flooded ring sends one batch. */
	for (; !node_get_state(lan->node).election.leader; sleep_ns(MS(10)))
		assert_in_range(storm_count_replies(&lan->hub) - initial_reply_count, 0, 50000);
	assert_ring_leader(lan, NODE_COUNT, NODE_COUNT);
	assert_true(storm_count_replies(&lan->hub) - initial_reply_count > 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(test_flood_replies_do_not_starve_other_rings, end_storm),
	};

	return cmocka_run_group_tests(tests, set_up, lan_tear_down);
}
