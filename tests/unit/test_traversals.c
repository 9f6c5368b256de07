// SPDX-License-Identifier: GPL-2.0-only
/* Tests of the discovery and start traversals of an election. */
#include "sim_helpers.h"

/* No START may follow, because termination detection would miss a duplicate id that loses. */
static void test_discovery_detects_duplicate_ids(void **state)
{
	const u32 node_count = 5;

	for (u32 second = 1; second < node_count; second++) {
		for (u32 first = 0; first < second; first++) {
			struct ringnl_sim *sim =
				create_sim((struct ringnl_sim_setup){ .node_count = node_count });
			const struct ringnl_sim_settings duplicate = {
				.id = ringnl_sim_get_id(sim, first)
			};
			struct ringnl_fault fault;

			assert_null(ringnl_sim_join(sim, second, &duplicate));
			fault = run_election(sim, &ringnl_lcr).fault;
			assert_int_equal(fault.cause, RINGNL_CAUSE_DUPLICATE_ID);
			assert_int_equal(fault.id, duplicate.id);
			assert_int_equal(fault.mac, ringnl_sim_get_mac(second));
			assert_int_equal(fault.other_mac, ringnl_sim_get_mac(first));
			assert_int_equal(ringnl_sim_get_stats(sim)->frames_sent[RINGNL_KIND_START],
					 0);
			free_sim(sim);
		}
	}
}

static struct ringnl_outcome elect_with_limit(u32 node_count, u32 limit)
{
	struct ringnl_sim *sim = create_sim((struct ringnl_sim_setup){ .node_count = node_count });
	struct ringnl_outcome outcome;

	for (u32 index = 0; index < node_count; index++)
		ringnl_sim_get_node(sim, index)->config.max_nodes = limit;
	outcome = run_election(sim, &ringnl_lcr_async);
	free_sim(sim);
	return outcome;
}

static void test_ring_size_is_limited_to_max_nodes(void **state)
{
	struct ringnl_fault fault = elect_with_limit(RINGNL_MAX_NODES + 1, RINGNL_MAX_NODES).fault;

	assert_int_equal(fault.cause, RINGNL_CAUSE_TOO_MANY_NODES);
	assert_int_equal(fault.limit, RINGNL_MAX_NODES);
	assert_int_equal(elect_with_limit(RINGNL_MAX_NODES, RINGNL_MAX_NODES).leader,
			 RINGNL_MAX_NODES);
}

static void test_delayed_start_traversal_costs_one_attempt(void **state)
{
	struct ringnl_sim *sim = create_sim((struct ringnl_sim_setup){ .node_count = 50 });
	struct ringnl_outcome outcome;

	start_election(sim, &ringnl_hs);
	while (!ringnl_sim_get_stats(sim)->frames_sent[RINGNL_KIND_START])
		ringnl_sim_step(sim, RINGNL_NEVER);
	ringnl_sim_stall(sim, 1, 4 * RINGNL_SIM_DELAY_NS - 1);
	outcome = *ringnl_sim_wait_for_outcome(sim, 0);
	assert_int_equal(outcome.leader, 50);
	assert_int_equal(outcome.attempt_count, 2);
	free_sim(sim);
}

static void test_clock_offset_costs_no_attempt(void **state)
{
	for (u32 index = 0; index < 4; index++) {
		struct ringnl_sim *sim = create_sim((struct ringnl_sim_setup){ .node_count = 4 });
		struct ringnl_outcome outcome;

		ringnl_sim_skew_clock(sim, index, 3600 * NSEC_PER_SEC, 0);
		outcome = run_election(sim, &ringnl_hs);
		assert_int_equal(outcome.leader, 4);
		assert_int_equal(outcome.attempt_count, 1);
		assert_int_equal(outcome.round_ns, 4 * RINGNL_SIM_DELAY_NS);
		free_sim(sim);
	}
}

/* The stall is longer than the timeout for a delayed ACK. */
static void test_stalled_node_causes_retransmissions(void **state)
{
	struct ringnl_sim *sim = create_sim((struct ringnl_sim_setup){ .node_count = 50 });
	const struct ringnl_stats *stats = ringnl_sim_get_stats(sim);

	start_election(sim, &ringnl_hs);
	while (stats->frames_sent[RINGNL_KIND_START] < 50)
		ringnl_sim_step(sim, RINGNL_NEVER);
	ringnl_sim_stall(sim, 1, 100 * NSEC_PER_MSEC);
	assert_int_equal(ringnl_sim_wait_for_outcome(sim, 0)->state, RINGNL_CALL_DONE);
	assert_int_not_equal(stats->retransmissions, 0);
	free_sim(sim);
}

/* Without quickack a retransmission takes 47 ms, and this ring's discovery needs about thirty. */
static void test_one_loss_enables_quickack_on_whole_ring(void **state)
{
	struct ringnl_sim *sim = create_sim((struct ringnl_sim_setup){ .node_count = 300 });
	struct ringnl_outcome outcome;

	run_election(sim, &ringnl_echo);
	ringnl_sim_run_for(sim, NSEC_PER_SEC);
	ringnl_sim_set_network(sim, &(struct ringnl_sim_network){ .loss_ppm = 10 * PERCENT });
	outcome = run_election(sim, &ringnl_echo);
	assert_int_equal(outcome.state, RINGNL_CALL_DONE);
	assert_in_range(outcome.elapsed_ns, 0, 30 * 47 * NSEC_PER_MSEC);
	free_sim(sim);
}

/* Frames that were queued during the partition must not make the next election fail. */
static void test_election_succeeds_right_after_partition(void **state)
{
	const struct ringnl_elect_params slow_params = { .alg = &ringnl_hs,
							 .round_ns = 50 * NSEC_PER_MSEC };
	static const u32 ids[] = { 30, 10, 60, 20, 50, 40 };
	u64 rng_state = 1;

	for (u32 trial = 0; trial < 2000; trial++) {
		struct ringnl_sim *sim =
			create_sim((struct ringnl_sim_setup){ .node_count = 6, .ids = ids });
		const struct ringnl_elect_params next_params = { .alg = &ringnl_lcr,
								 .round_ns = slow_params.round_ns };
		u64 isolate_after_ns = ringnl_splitmix(&rng_state) % (500 * NSEC_PER_MSEC);
		u64 wait_ns = ringnl_splitmix(&rng_state) % (300 * NSEC_PER_MSEC);

		assert_null(ringnl_sim_call(sim, 0, &slow_params));
		ringnl_sim_run_for(sim, isolate_after_ns);
		isolate_node(sim, 3, 6);
		assert_int_equal(ringnl_sim_wait_for_outcome(sim, 0)->fault.cause,
				 RINGNL_CAUSE_NO_REPLY);
		ringnl_sim_run_for(sim, wait_ns);
		ringnl_sim_unblock_all(sim);
		assert_null(ringnl_sim_call(sim, 1, &next_params));
		assert_int_equal(ringnl_sim_wait_for_outcome(sim, 1)->state, RINGNL_CALL_DONE);
		free_sim(sim);
	}
}

static void test_allocation_failure_preserves_running_call(void **state)
{
	struct ringnl_sim *sim = create_sim((struct ringnl_sim_setup){ .node_count = 3 });

	start_election(sim, &ringnl_lcr);
	while (!ringnl_sim_get_node(sim, 2)->elect->attempt)
		ringnl_sim_step(sim, RINGNL_NEVER);
	ringnl_sim_fail_allocations(sim, 2, RINGNL_MILLION);
	assert_string_equal(ringnl_sim_call(sim, 2,
					    &(struct ringnl_elect_params){ .alg = &ringnl_lcr }),
			    "out of memory");
	ringnl_sim_fail_allocations(sim, 2, 0);
	assert_non_null(ringnl_sim_get_node(sim, 2)->elect->attempt);
	assert_int_equal(ringnl_sim_wait_for_outcome(sim, 0)->leader, 3);
	free_sim(sim);
}

struct throttle {
	struct ringnl_sim *sim; /* NULL until the throttling of node 1 begins */
	u64 next_tx_ns[3];
};

/*
 * Passes reliable frames from node 1 often enough that its links do not fail, but less often than
 * it generates keepalives and suspicion reports.
 */
static bool throttle_frame(void *context, const struct ringnl_sim_frame *frame)
{
	struct throttle *throttle = context;
	u64 *next_tx_ns = &throttle->next_tx_ns[frame->to];

	if (!throttle->sim || frame->from != 1 || !ringnl_kind_is_reliable(frame->header->kind))
		return true;
	if (ringnl_sim_get_time_ns(throttle->sim) < *next_tx_ns)
		return false;
	*next_tx_ns = ringnl_sim_get_time_ns(throttle->sim) +
		      (frame->to ? 400 : 700) * NSEC_PER_MSEC;
	return true;
}

/* A backlog of keepalives and suspicion reports would delay the frame that ends the attempt. */
static void test_slow_link_queue_stays_bounded(void **state)
{
	const struct ringnl_elect_params slow_params = { .alg = &ringnl_lcr,
							 .round_ns = 10 * NSEC_PER_SEC };
	struct throttle throttle = {};
	struct ringnl_sim *sim = create_sim((struct ringnl_sim_setup){
		.node_count = 3, .hooks = { .context = &throttle, .frame = throttle_frame } });

	assert_null(ringnl_sim_call(sim, 0, &slow_params));
	ringnl_sim_run_for(sim, NSEC_PER_SEC);
	throttle.sim = sim;
	ringnl_sim_run_for(sim, 20 * NSEC_PER_SEC);
	assert_non_null(ringnl_sim_get_node(sim, 1)->elect->attempt);
	assert_in_range(ringnl_sim_get_node(sim, 1)->packet_count, 1, 8);
	free_sim(sim);
}

struct discovery_body {
	struct ringnl_wire_discover discover;
	u8 tail[sizeof(struct ringnl_set) + sizeof(__be32)];
	size_t len;
};

static bool copy_first_discovery(void *context, const struct ringnl_sim_frame *frame)
{
	struct discovery_body *first = context;

	if (frame->header->kind == RINGNL_KIND_DISCOVER && !first->len) {
		first->len = be16_to_cpu(frame->header->length) - sizeof(*frame->header);
		memcpy(first, frame->header + 1, first->len);
	}
	return true;
}

static void assert_is_dropped(struct ringnl_sim *sim, struct ringnl_wire_discover discover,
			      size_t len)
{
	const struct ringnl_stats *stats = ringnl_sim_get_stats(sim);
	struct ringnl_node *node = ringnl_sim_get_node(sim, 1);
	const struct discovery_body body = { discover };
	struct ringnl_stats expected = *stats;

	ringnl_elect_receive(node, &(struct ringnl_frame){ &node->config.peers[node->config.prev],
							   RINGNL_KIND_DISCOVER, &body, len });
	ringnl_sim_flush_node(sim, 1);
	expected.dropped[RINGNL_DROP_MALFORMED]++;
	assert_memory_equal(stats, &expected, sizeof(expected));
}

static void test_malformed_discovery_is_dropped_without_abort(void **state)
{
	for (int shape = RINGNL_SIM_TWO_WAY; shape <= RINGNL_SIM_MEMBERS; shape++) {
		struct discovery_body first = {};
		struct ringnl_sim *sim = create_sim((struct ringnl_sim_setup){
			.node_count = 3,
			.shape = shape,
			.hooks = { .context = &first, .frame = copy_first_discovery },
		});
		struct ringnl_wire_discover without_nodes, without_attempt;

		start_election(sim, &ringnl_lcr_async);
		while (!ringnl_sim_get_node(sim, 1)->elect->attempt)
			ringnl_sim_step(sim, RINGNL_NEVER);
		without_nodes = first.discover;
		without_nodes.node_count = 0;
		without_attempt = first.discover;
		without_attempt.attempt = 0;
		assert_is_dropped(sim, first.discover, first.len - sizeof(__be32));
		assert_is_dropped(sim, first.discover, first.len + sizeof(__be32));
		assert_is_dropped(sim, without_nodes, first.len);
		assert_is_dropped(sim, without_nodes, sizeof(without_nodes));
		assert_is_dropped(sim, without_attempt, first.len);
		assert_int_equal(ringnl_sim_wait_for_outcome(sim, 0)->leader, 3);
		assert_int_equal(ringnl_sim_get_stats(sim)->frames_sent[RINGNL_KIND_ABORT], 0);
		free_sim(sim);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_discovery_detects_duplicate_ids),
		cmocka_unit_test(test_ring_size_is_limited_to_max_nodes),
		cmocka_unit_test(test_delayed_start_traversal_costs_one_attempt),
		cmocka_unit_test(test_clock_offset_costs_no_attempt),
		cmocka_unit_test(test_stalled_node_causes_retransmissions),
		cmocka_unit_test(test_election_succeeds_right_after_partition),
		cmocka_unit_test(test_one_loss_enables_quickack_on_whole_ring),
		cmocka_unit_test(test_allocation_failure_preserves_running_call),
		cmocka_unit_test(test_slow_link_queue_stays_bounded),
		cmocka_unit_test(test_malformed_discovery_is_dropped_without_abort),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
