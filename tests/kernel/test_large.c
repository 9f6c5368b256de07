// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: test_large [NODE_COUNT [TEST_NAME_PATTERN]]
 *
 * Every algorithm on a large ring whose nodes share one CPU, compared with the simulator. The
 * default is the longest member list, with the default timeout. A larger ring has no member list,
 * which bully and ring require, and gets a longer timeout.
 */
#include <stdlib.h>

#include "../lib/assignment.h"
#include "../lib/harness.h"

#define MAX_ALG_COUNT 64
#define MAX_BRIDGE_PORTS 1023
#define PAGED_NODE_COUNT 300 /* with --max-peers 1, the superpeers do not fit in one frame */
#define LONG_TIMEOUT_NS (3600 * NSEC_PER_SEC)

static u32 node_count = RINGNL_MAX_MEMBERS;
static u32 ids[RINGNL_MAX_NODES];
static enum shape shape;
static struct lan *lan;

/* The ids are a permutation of 1 to node_count: timeslice and varspeeds need a small minimum. */
static int set_up(void **state)
{
	u64 rng_state = 1;

	for (u32 index = 0; index < node_count; index++) {
		u32 other = ringnl_splitmix(&rng_state) % (index + 1);

		ids[index] = ids[other];
		ids[other] = index + 1;
	}
	lan = node_count <= MAX_BRIDGE_PORTS ? lan_new(ringnl_max(node_count, PAGED_NODE_COUNT)) :
					       lan_new_cabled(node_count);
	ring_join(lan, ids, node_count, shape);
	return 0;
}

static int tear_down(void **state)
{
	lan_free(lan);
	return 0;
}

static void assert_result_matches_simulator(struct ringnl_elect_params params)
{
	struct ringnl_outcome outcome;

	params.seed = 1;
	params.timeout_ns = shape == MEMBERS ? 0 : LONG_TIMEOUT_NS;
	outcome = elect_and_compare_with_sim(lan, &params, ids, node_count, shape);
	assert_int_equal(outcome.node_count, node_count);
	print_message("# %s: %u attempts, round %llu us, %llu messages, %llu frames, %llu ms\n",
		      params.alg->name, outcome.attempt_count, outcome.round_ns / NSEC_PER_USEC,
		      outcome.election_messages, outcome.frame_count,
		      outcome.elapsed_ns / NSEC_PER_MSEC);
}

static void test_algorithm_matches_simulator(void **state)
{
	const struct ringnl_alg *alg = *state;

	assert_result_matches_simulator((struct ringnl_elect_params){
		.alg = alg, .leader_count = alg->winner == RINGNL_WINNER_SEVERAL ? 16 : 0 });
}

/* Every pair of members exchanges messages at once. */
static void test_bully_with_all_initiators_matches_simulator(void **state)
{
	assert_result_matches_simulator((struct ringnl_elect_params){
		.alg = &ringnl_bully, .initiator_mode = RINGNL_INITIATORS_ALL });
}

static void assert_assignment(const u32 *ring_ids, u32 count, enum shape ring_shape, u32 max_peers)
{
	const struct ringnl_elect_params params = {
		.alg = &ringnl_superpeer,
		.max_peers = max_peers,
		.timeout_ns = LONG_TIMEOUT_NS,
	};
	struct ringnl_outcome outcome = elect_and_compare_with_sim(lan, &params, ring_ids, count,
								   ring_shape);
	u32 superpeer_count = (count + max_peers - 1) / max_peers, listed_count = 0;
	u32 listed_ids[RINGNL_MAX_NODES], served_counts[RINGNL_MAX_NODES] = {};

	assert_int_equal(outcome.superpeer_count, superpeer_count);
	assert_client_ok(lan->node, ringnl_client_get_superpeers(&lan->node->client, RING, &outcome,
								 listed_ids));
	for (u32 index = 0; index < count; index++)
		served_counts[get_superpeer_position(index, count, superpeer_count)]++;
	for (u32 index = 0; index < count; index++) {
		struct ringnl_election_state election = node_get_state(&lan->node[index]).election;

		assert_int_equal(election.leader,
				 ring_ids[get_superpeer_position(index, count, superpeer_count)]);
		assert_int_equal(election.served_count, served_counts[index]);
		assert_in_range(election.served_count, 0, max_peers);
		if (served_counts[index])
			assert_int_equal(listed_ids[listed_count++], ring_ids[index]);
	}
	print_message("# %u superpeers on %u nodes: %u attempts, %llu messages, %llu ms\n",
		      superpeer_count, count, outcome.attempt_count, outcome.election_messages,
		      outcome.elapsed_ns / NSEC_PER_MSEC);
}

static void test_max_peers_assignment_matches_simulator(void **state)
{
	assert_assignment(ids, node_count, shape, 10);
	assert_assignment(ids, node_count, shape, 1);
}

/* Replaces the ring, so it must be the last test. */
static void test_superpeers_of_several_pages_are_listed(void **state)
{
	u32 ring_ids[PAGED_NODE_COUNT];
	char output[256];

	for (u32 index = 0; index < PAGED_NODE_COUNT; index++)
		ring_ids[index] = index + 1;
	ring_leave(lan);
	ring_join(lan, ring_ids, PAGED_NODE_COUNT, TWO_WAY);
	assert_assignment(ring_ids, PAGED_NODE_COUNT, TWO_WAY, 7);
	assert_assignment(ring_ids, PAGED_NODE_COUNT, TWO_WAY, 1);
	assert_int_equal(node_run(lan->node, output, sizeof(output),
				  "ringnl elect --alg superpeer --max-peers 1 | grep -c '%s'",
				  " 1, 2, .* 256, 257, .* 300$"),
			 0);
}

/* On one CPU, hs and flood take n rounds of n hops each: too long to emulate at 4,096 nodes. */
static bool is_feasible(const struct ringnl_alg *alg)
{
	if (alg == &ringnl_floodmax) /* 2n(n - 1) messages */
		return node_count <= RINGNL_MAX_MEMBERS;
	if (alg == &ringnl_hs || alg == &ringnl_flood)
		return node_count <= MAX_BRIDGE_PORTS;
	return shape == MEMBERS || alg->topology != RINGNL_TOPOLOGY_MEMBERS;
}

int main(int argc, char **argv)
{
	static struct CMUnitTest tests[MAX_ALG_COUNT + 3];
	size_t test_count = 0;

	if (argc > 1)
		node_count = atoi(argv[1]);
	if (argc > 2)
		cmocka_set_test_filter(argv[2]);
	assert_in_range(node_count, 16, RINGNL_MAX_NODES);
	assert_in_range(ringnl_alg_count, 1, MAX_ALG_COUNT);
	shape = node_count <= RINGNL_MAX_MEMBERS ? MEMBERS : TWO_WAY;
	for (u32 i = 0; i < ringnl_alg_count; i++) {
		if (is_feasible(ringnl_algs[i]))
			tests[test_count++] = (struct CMUnitTest){
				.name = ringnl_algs[i]->name,
				.test_func = test_algorithm_matches_simulator,
				.initial_state = (void *)ringnl_algs[i],
			};
	}
	if (shape == MEMBERS)
		tests[test_count++] = (struct CMUnitTest)cmocka_unit_test(
			test_bully_with_all_initiators_matches_simulator);
	tests[test_count++] =
		(struct CMUnitTest)cmocka_unit_test(test_max_peers_assignment_matches_simulator);
	if (shape == MEMBERS)
		tests[test_count++] = (struct CMUnitTest)cmocka_unit_test(
			test_superpeers_of_several_pages_are_listed);
	return _cmocka_run_group_tests("tests", tests, test_count, set_up, tear_down);
}
