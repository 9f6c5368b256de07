// SPDX-License-Identifier: GPL-2.0-only
/* Tests of the simulator and its fault injection, on which the other tests rely. */
#include <stdlib.h>

#include "sim_helpers.h"
#include "sim/timer_wheel.h"
#include "sim/scenario.h"

struct capture {
	u64 sent_count;
	u64 lost_count;
	u64 digest;
};

static bool count_sent(void *context, const struct ringnl_sim_frame *frame)
{
	struct capture *capture = context;

	capture->sent_count++;
	for (size_t i = 0; i < frame->len; i++)
		capture->digest = capture->digest * 31 + ((const u8 *)frame->header)[i];
	return true;
}

static void count_lost(void *context, const struct ringnl_sim_frame *frame)
{
	((struct capture *)context)->lost_count++;
}

static struct ringnl_sim *create_sim_with_capture(struct ringnl_sim_setup setup,
						  struct capture *capture)
{
	setup.hooks = (struct ringnl_sim_hooks){ capture, .frame = count_sent, .lost = count_lost };
	return create_sim(setup);
}

static void test_timer_wheel_matches_linear_search(void **state)
{
	static struct ringnl_timer_wheel wheel;
	struct ringnl_wheel_entry entries[200];
	u64 insert_order[ARRAY_SIZE(entries)] = {}, rng_state = 1, now_ns = 0, pop_count = 0;

	for (u64 iteration = 1; iteration < 100000; iteration++) {
		u32 pick = ringnl_splitmix(&rng_state) % ARRAY_SIZE(entries);
		u64 span_ns = ringnl_splitmix(&rng_state) >>
			      (24 + ringnl_splitmix(&rng_state) % 40);
		struct ringnl_wheel_entry *first = nullptr;

		if (insert_order[pick])
			ringnl_wheel_remove(&entries[pick]);
		entries[pick].deadline_ns = (now_ns + span_ns) | 3; /* so that there are ties */
		ringnl_wheel_add(&wheel, &entries[pick]);
		insert_order[pick] = iteration;
		if (iteration % 3)
			continue;

		now_ns += ringnl_splitmix(&rng_state) >> (24 + ringnl_splitmix(&rng_state) % 40);
		for (u32 i = 0; i < ARRAY_SIZE(entries); i++)
			if (insert_order[i] && entries[i].deadline_ns <= now_ns &&
			    (!first || entries[i].deadline_ns < first->deadline_ns ||
			     (entries[i].deadline_ns == first->deadline_ns &&
			      insert_order[i] < insert_order[first - entries])))
				first = &entries[i];
		assert_true(!first || wheel.earliest_ns <= first->deadline_ns);
		assert_ptr_equal(ringnl_wheel_pop(&wheel, now_ns), first);
		if (first) {
			insert_order[first - entries] = 0;
			now_ns = first->deadline_ns;
			pop_count++;
		}
	}
	assert_true(pop_count > 10000);
}

/* A frame hook implies ringnl_sim_enable_faults(), so this compares the two delivery paths. */
static void test_frame_hooks_do_not_change_outcome(void **state)
{
	for (u32 i = 0; i < ringnl_alg_count; i++) {
		const struct ringnl_alg *alg = ringnl_algs[i];
		struct ringnl_sim_setup setup = { .node_count = 7,
						  .shape = ringnl_sim_get_shape(alg) };
		struct ringnl_sim *plain, *hooked;
		struct ringnl_outcome a, b;
		struct capture capture = {};

		if (alg->winner == RINGNL_WINNER_SEVERAL)
			continue;
		plain = create_sim(setup);
		hooked = create_sim_with_capture(setup, &capture);
		a = run_election(plain, alg);
		b = run_election(hooked, alg);
		assert_int_equal(a.state, RINGNL_CALL_DONE);
		assert_int_equal(a.leader, b.leader);
		assert_int_equal(a.election_messages, b.election_messages);
		assert_int_equal(a.elapsed_ns, b.elapsed_ns);
		free_sim(plain);
		free_sim(hooked);
	}
}

static void compare_links(struct ringnl_scenario scenario)
{
	struct ringnl_sim_result real, ideal;

	assert_true(ringnl_scenario_run(&scenario, nullptr, &real));
	scenario.counts_only = true;
	assert_true(ringnl_scenario_run(&scenario, nullptr, &ideal));
	assert_int_equal(ideal.outcome.leader, real.outcome.leader);
	for (int measure = 0; measure < __RINGNL_MEASURE_COUNT; measure++)
		assert_int_equal(ringnl_get_measure(&ideal.outcome, measure),
				 ringnl_get_measure(&real.outcome, measure));
	assert_int_equal(ideal.outcome.announce_messages, real.outcome.announce_messages);
	assert_int_equal(ideal.outcome.round_ns, real.outcome.round_ns);
	assert_memory_equal(ideal.outcome.ids, real.outcome.ids,
			    real.outcome.id_count * sizeof(u32));
	/* Ideal links send no handshakes, which saves at least two frames per node. */
	assert_true(ideal.outcome.frame_count + 2 * scenario.node_count <=
		    real.outcome.frame_count);
}

static void test_ideal_links_change_no_count(void **state)
{
	u64 rng_state = 1;

	for (u32 i = 0; i < 40 * ringnl_alg_count; i++) {
		struct ringnl_scenario scenario = {
			.params = { .alg = ringnl_algs[i % ringnl_alg_count], .seed = i },
			.node_count = 3 + ringnl_splitmix(&rng_state) % (i % 5 ? 12 : 250),
			.order = ringnl_splitmix(&rng_state) % 4,
			.network.delay_ns = (1 + ringnl_splitmix(&rng_state) % 50) * NSEC_PER_USEC,
		};

		if (scenario.params.alg->winner == RINGNL_WINNER_SEVERAL)
			scenario.params.initiator_mode = RINGNL_INITIATORS_RANDOM;
		if (scenario.params.alg->topology != RINGNL_TOPOLOGY_MEMBERS)
			compare_links(scenario);
	}
}

static void test_counts_only_preserves_multi_wave_echo_count(void **state)
{
	struct ringnl_scenario scenario = {
		.params = { .alg = &ringnl_echo, .initiator_mode = RINGNL_INITIATORS_ALL },
		.node_count = 200,
		.order = RINGNL_ORDER_DESCENDING,
	};
	struct ringnl_sim_result full, counts_only_result;

	assert_true(ringnl_scenario_run(&scenario, nullptr, &full));
	scenario.counts_only = true;
	assert_true(ringnl_scenario_run(&scenario, nullptr, &counts_only_result));
	assert_int_equal(counts_only_result.outcome.election_messages,
			 full.outcome.election_messages);
}

static void test_packets_in_flight_are_not_leaks(void **state)
{
	struct ringnl_sim *sim =
		create_sim((struct ringnl_sim_setup){ .node_count = 9, .has_ideal_links = true });

	start_election(sim, &ringnl_hs);
	ringnl_sim_run_for(sim, 30 * RINGNL_SIM_DELAY_NS);
	assert_true(ringnl_sim_get_stats(sim)->messages_sent[RINGNL_CLASS_ELECTION]);
	free_sim(sim);
}

static struct capture run_on_network(u64 seed, struct ringnl_sim_network network,
				     struct ringnl_stats *stats)
{
	struct capture capture = {};
	struct ringnl_sim *sim =
		create_sim_with_capture((struct ringnl_sim_setup){ .node_count = 200,
								   .seed = seed,
								   .network = network },
					&capture);

	assert_int_equal(run_election(sim, &ringnl_peterson).state, RINGNL_CALL_DONE);
	*stats = *ringnl_sim_get_stats(sim);
	free_sim(sim);
	return capture;
}

static void test_seed_determines_every_frame(void **state)
{
	const struct ringnl_sim_network network = { .jitter_ns = 9000, .loss_ppm = 5 * PERCENT };
	struct ringnl_stats stats;
	u64 digest = run_on_network(7, network, &stats).digest;

	assert_int_equal(run_on_network(7, network, &stats).digest, digest);
	assert_int_not_equal(run_on_network(8, network, &stats).digest, digest);
}

static void test_each_network_fault_has_only_its_effect(void **state)
{
	struct ringnl_stats stats;
	struct capture capture;

	capture = run_on_network(1, (struct ringnl_sim_network){ .loss_ppm = 20 * PERCENT },
				 &stats);
	assert_in_range(100 * capture.lost_count / capture.sent_count, 18, 21);

	capture = run_on_network(1, (struct ringnl_sim_network){ .duplicate_ppm = 50 * PERCENT },
				 &stats);
	assert_in_range(100 * stats.dropped[RINGNL_DROP_DUPLICATE] / capture.sent_count, 30, 55);
	assert_int_equal(stats.dropped[RINGNL_DROP_OUT_OF_ORDER] + capture.lost_count, 0);

	run_on_network(1, (struct ringnl_sim_network){ .reorder_ppm = 10 * PERCENT }, &stats);
	assert_true(stats.dropped[RINGNL_DROP_OUT_OF_ORDER]);

	run_on_network(1, (struct ringnl_sim_network){ .jitter_ns = 50000 }, &stats);
	assert_int_equal(stats.dropped[RINGNL_DROP_OUT_OF_ORDER], 0);
}

static void test_blocked_link_is_one_way_and_reversible(void **state)
{
	struct ringnl_sim *sim = create_sim((struct ringnl_sim_setup){ .node_count = 2 });

	ringnl_sim_block_link(sim, 1, 0);
	assert_int_equal(run_election(sim, &ringnl_lcr).fault.cause, RINGNL_CAUSE_NO_REPLY);
	assert_true(ringnl_sim_get_stats(sim)->frames_received[RINGNL_KIND_HELLO]);
	assert_false(ringnl_sim_get_stats(sim)->frames_received[RINGNL_KIND_WELCOME]);
	ringnl_sim_unblock_link(sim, 1, 0);
	assert_int_equal(run_election(sim, &ringnl_lcr).leader, 2);
	free_sim(sim);
}

static void test_crash_sends_nothing_and_frees_memory(void **state)
{
	struct capture capture = {};
	struct ringnl_sim *sim =
		create_sim_with_capture((struct ringnl_sim_setup){ .node_count = 3 }, &capture);
	u64 sent_count;

	start_election(sim, &ringnl_lcr);
	ringnl_sim_run_for(sim, 15 * RINGNL_SIM_DELAY_NS);
	assert_true(ringnl_sim_get_allocated_bytes(sim));
	sent_count = capture.sent_count;
	ringnl_sim_leave(sim, 2);
	assert_true(capture.sent_count > sent_count);
	sent_count = capture.sent_count;
	ringnl_sim_crash(sim, 1);
	ringnl_sim_crash(sim, 0);
	assert_int_equal(capture.sent_count, sent_count);
	assert_int_equal(ringnl_sim_get_allocated_bytes(sim), 0);
	assert_null(ringnl_sim_wait_for_outcome(sim, 0));

	for (u32 index = 0; index < 3; index++)
		ringnl_sim_restart(sim, index);
	assert_null(ringnl_sim_join(sim, 1, &(struct ringnl_sim_settings){ .id = 9 }));
	assert_int_equal(run_election(sim, &ringnl_lcr).leader, 9);
	free_sim(sim);
}

static void test_leak_is_detected(void **state)
{
	struct ringnl_sim *sim = create_sim((struct ringnl_sim_setup){ .node_count = 1 });
	void *block = ringnl_host_alloc(ringnl_sim_get_node(sim, 0), 4096);

	assert_int_equal(ringnl_sim_free(sim), 4096);
	free(block);
}

static void test_stall_preserves_frame_order(void **state)
{
	struct ringnl_sim *sim = create_sim((struct ringnl_sim_setup){ .node_count = 3 });

	run_election(sim, &ringnl_peterson);
	start_election(sim, &ringnl_peterson);
	ringnl_sim_run_for(sim, 3 * RINGNL_SIM_DELAY_NS);
	ringnl_sim_stall(sim, 1, 15 * NSEC_PER_USEC);
	ringnl_sim_run_for(sim, RINGNL_SIM_DELAY_NS);
	ringnl_sim_stall(sim, 1, NSEC_PER_MSEC);
	assert_true(ringnl_sim_wait_for_outcome(sim, 0)->elapsed_ns > NSEC_PER_MSEC);
	assert_int_equal(ringnl_sim_get_stats(sim)->dropped[RINGNL_DROP_OUT_OF_ORDER], 0);
	free_sim(sim);
}

static void test_timers_use_node_clock(void **state)
{
	struct ringnl_sim *sim = create_sim((struct ringnl_sim_setup){ .node_count = 2 });
	const struct ringnl_elect_params params = { .alg = &ringnl_lcr,
						    .timeout_ns = 5 * NSEC_PER_MSEC };

	ringnl_sim_skew_clock(sim, 0, 777, 25 * PERCENT);
	assert_int_equal(ringnl_sim_get_clock_ns(sim, 0), RINGNL_SIM_START_NS + 777);
	ringnl_sim_crash(sim, 1);
	assert_null(ringnl_sim_call(sim, 0, &params));
	assert_int_equal(ringnl_sim_wait_for_outcome(sim, 0)->elapsed_ns, 5 * NSEC_PER_MSEC);
	assert_int_equal(ringnl_sim_get_time_ns(sim), RINGNL_SIM_START_NS + 4 * NSEC_PER_MSEC);

	ringnl_sim_set_wall_clock(sim, 0, 5);
	ringnl_sim_run_for(sim, NSEC_PER_MSEC);
	assert_int_equal(ringnl_host_get_wall_clock_us(ringnl_sim_get_node(sim, 0)), 1005);
	free_sim(sim);
}

static void test_allocation_failure_rejects_call(void **state)
{
	struct ringnl_sim *sim = create_sim((struct ringnl_sim_setup){ .node_count = 2 });

	ringnl_sim_fail_allocations(sim, 0, RINGNL_MILLION);
	assert_non_null(
		ringnl_sim_call(sim, 0, &(struct ringnl_elect_params){ .alg = &ringnl_lcr }));
	ringnl_sim_fail_allocations(sim, 0, 0);
	assert_int_equal(run_election(sim, &ringnl_lcr).leader, 2);
	free_sim(sim);
}

static void test_replayed_and_injected_frames_arrive(void **state)
{
	struct ringnl_sim *sim =
		create_sim((struct ringnl_sim_setup){ .node_count = 3, .replay_capacity = 2 });
	const u64 *dropped = ringnl_sim_get_stats(sim)->dropped;
	const struct ringnl_header zeros = {};

	assert_false(ringnl_sim_replay(sim, 0));
	run_election(sim, &ringnl_lcr);
	assert_true(ringnl_sim_replay(sim, 12345));
	ringnl_sim_inject(sim, &(struct ringnl_sim_frame){ 0, 1, sizeof(zeros), &zeros }, 0);
	ringnl_sim_inject(sim, &(struct ringnl_sim_frame){ 0, 1, 3, &zeros }, 0);
	ringnl_sim_run_for(sim, 1);
	assert_int_equal(dropped[RINGNL_DROP_DUPLICATE], 1);
	assert_int_equal(dropped[RINGNL_DROP_NOT_RINGNL], 1);
	assert_int_equal(dropped[RINGNL_DROP_TRUNCATED], 1);
	free_sim(sim);
}

static void test_edges_replace_ring_topology(void **state)
{
	const struct ringnl_edge edges[] = { { 0, 2 }, { 2, 4 }, { 1, 3 }, { 4, 1 } };
	struct ringnl_sim_setup setup = { .node_count = 5, .edges = edges, .edge_count = 4 };
	struct ringnl_sim *sim = create_sim(setup);
	const char *error;

	assert_int_equal(run_election(sim, &ringnl_echo).election_messages, 2 * 4);
	free_sim(sim);
	setup.edge_count = 3;
	assert_null(ringnl_sim_new(&setup, &error));
	assert_string_equal(error, "the edges do not connect it to the first node");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_timer_wheel_matches_linear_search),
		cmocka_unit_test(test_frame_hooks_do_not_change_outcome),
		cmocka_unit_test(test_ideal_links_change_no_count),
		cmocka_unit_test(test_counts_only_preserves_multi_wave_echo_count),
		cmocka_unit_test(test_packets_in_flight_are_not_leaks),
		cmocka_unit_test(test_seed_determines_every_frame),
		cmocka_unit_test(test_each_network_fault_has_only_its_effect),
		cmocka_unit_test(test_blocked_link_is_one_way_and_reversible),
		cmocka_unit_test(test_crash_sends_nothing_and_frees_memory),
		cmocka_unit_test(test_leak_is_detected),
		cmocka_unit_test(test_stall_preserves_frame_order),
		cmocka_unit_test(test_timers_use_node_clock),
		cmocka_unit_test(test_allocation_failure_rejects_call),
		cmocka_unit_test(test_replayed_and_injected_frames_arrive),
		cmocka_unit_test(test_edges_replace_ring_topology),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
