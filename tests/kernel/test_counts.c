// SPDX-License-Identifier: GPL-2.0-only
/* Compares the module's counts with the test vectors, captured frames and the simulator. */
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <stdlib.h>
#include <unistd.h>

#include "../lib/vectors.h"
#include "../lib/harness.h"

#define NETEM_ELECTION_COUNT scale_iterations(200)
#define NETEM_NODE_COUNT 17
#define NODE_COUNT ringnl_max(scale_iterations(VECTOR_MAX_NODES), NETEM_NODE_COUNT)

static struct lan *lan;
static struct vector *vectors;
static size_t vector_count;

static int set_up(void **state)
{
	vectors = vectors_load("/data/vectors.json", &vector_count);
	lan = lan_new(NODE_COUNT);
	return 0;
}

static int tear_down(void **state)
{
	lan_free(lan);
	free(vectors);
	return 0;
}

static int leave_ring(void **state)
{
	ring_leave(lan);
	return 0;
}

static struct ringnl_outcome elect_and_check_vector(const struct vector *vector)
{
	struct ringnl_outcome outcome =
		node_elect(lan->node, vector->alg,
			   &(struct ringnl_elect_params){ .seed = vector->seed });

	if (outcome.leader != vector->leader || outcome.node_count != vector->node_count ||
	    outcome.election_messages != vector->election_messages ||
	    outcome.announce_messages != vector->announce_messages ||
	    outcome.has_rounds != vector->has_rounds || outcome.round_count != vector->round_count)
		fail_msg("%s on %s: leader %u, %llu + %llu messages, %llu rounds", vector->alg,
			 vector->name, outcome.leader, outcome.election_messages,
			 outcome.announce_messages, outcome.round_count);
	assert_ring_leader(lan, vector->node_count, vector->leader);
	return outcome;
}

struct captured_message {
	u64 attempt;
	u64 session;
	u32 seq;
	u32 class;
};

static int compare_messages(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct captured_message));
}

/* Counts the distinct messages of the last attempt. With two CPUs, the capture order may vary. */
static void assert_capture_matches_counts(int capture_fd, const struct ringnl_outcome *outcome)
{
	static struct captured_message captured[1 << 16];
	u64 messages[__RINGNL_CLASS_COUNT] = {}, attempt = 0;
	struct raw_frame frame;
	size_t count = 0;

	while (capture_read(capture_fd, &frame)) {
		const struct ringnl_header *header = get_frame_header(&frame);
		const struct ringnl_wire_message *message = (const void *)(header + 1);

		if (header->kind != RINGNL_KIND_MESSAGE ||
		    RINGNL_GET_CALL_ID(be64_to_cpu(message->attempt)) != outcome->call_id)
			continue;
		assert_true(count < ARRAY_SIZE(captured));
		captured[count++] = (struct captured_message){ be64_to_cpu(message->attempt),
							       header->to_cookie, header->seq,
							       message->class };
		attempt = ringnl_max(attempt, be64_to_cpu(message->attempt));
	}
	qsort(captured, count, sizeof(*captured), compare_messages);
	for (size_t i = 0; i < count; i++)
		if (captured[i].attempt == attempt &&
		    (!i || compare_messages(captured + i - 1, captured + i)))
			messages[captured[i].class]++;
	assert_int_equal(messages[RINGNL_CLASS_ELECTION], outcome->election_messages);
	assert_int_equal(messages[RINGNL_CLASS_ANNOUNCE], outcome->announce_messages);
}

static bool is_new_ring(const struct vector *vector)
{
	return vector == vectors || strcmp(vector->name, vector[-1].name);
}

static void test_vectors_match_captured_frames(void **state)
{
	int capture_fd = -1;

	assert_int_equal(vector_count, VECTOR_COUNT);
	for (const struct vector *vector = vectors; vector < vectors + vector_count; vector++) {
		struct ringnl_outcome outcome;

		if (vector->node_count > scale_iterations(VECTOR_MAX_NODES))
			continue;
		if (is_new_ring(vector)) {
			ring_join(lan, vector->ids, vector->node_count, TWO_WAY);
			close(capture_fd);
			/* A single-node ring sends nothing to the bridge. */
			capture_fd = capture_open(vector->node_count > 1 ? &lan->hub : lan->node);
		}
		outcome = elect_and_check_vector(vector);
		assert_capture_matches_counts(capture_fd, &outcome);
	}
	close(capture_fd);
}

static void check_small_vectors(enum shape shape)
{
	for (const struct vector *vector = vectors; vector < vectors + vector_count; vector++) {
		if (vector->node_count > 5)
			continue;
		if (is_new_ring(vector)) {
			ring_leave(lan);
			ring_join(lan, vector->ids, vector->node_count, shape);
		}
		if (shape != ONE_WAY || strcmp(vector->alg, "hs"))
			elect_and_check_vector(vector);
	}
}

static void test_vectors_match_with_member_list(void **state)
{
	check_small_vectors(MEMBERS);
}

static void test_vectors_match_without_prev(void **state)
{
	check_small_vectors(ONE_WAY);
}

/* Also captures outgoing frames. Unlike on the hub, they are in transmit order on any CPU. */
static int open_sender_capture(const struct node *node)
{
	int capture_fd = capture_open(node), disabled = 0;

	assert_int_equal(setsockopt(capture_fd, SOL_PACKET, PACKET_IGNORE_OUTGOING, &disabled,
				    sizeof(disabled)),
			 0);
	return capture_fd;
}

/*
 * A node counts the frames that it sends before it receives the result, and then its own PUBLISH. A
 * frame sent after the result was captured, or a repeated WELCOME, may or may not be counted, so it
 * adds only to @max_count.
 */
static void add_frame_count_bounds(int capture_fd, const struct node *node, u64 *min_count,
				   u64 *max_count)
{
	bool has_welcomed = false, has_result = false, has_ended = false;
	struct raw_frame frame;

	while (!has_ended && capture_read(capture_fd, &frame)) {
		u8 kind = get_frame_header(&frame)->kind;

		if (frame.bytes[2 * ETH_ALEN - 1] != (u8)node->mac) {
			has_result |= kind == RINGNL_KIND_PUBLISH;
			continue;
		}
		has_ended = node != lan->node && kind == RINGNL_KIND_PUBLISH;
		if (kind != RINGNL_KIND_WELCOME || !has_welcomed)
			*min_count += has_ended || !has_result;
		*max_count += 1;
		has_welcomed |= kind == RINGNL_KIND_WELCOME;
	}
	close(capture_fd);
	assert_true(has_result);
}

static void test_counters_match_captured_frames(void **state)
{
	u64 captured_count = 0, sent_count = 0, received_count = 0, messages = 0, min_count = 0,
	    max_count = 0;
	int capture_fd = capture_open(&lan->hub), sender_fds[8];
	struct ringnl_outcome outcome;
	struct raw_frame frame;

	for (u32 index = 0; index < 8; index++)
		sender_fds[index] = open_sender_capture(&lan->node[index]);
	ring_join(lan, nullptr, 8, TWO_WAY);
	outcome = node_elect(lan->node, "peterson", nullptr);
	sleep_ns(MS(500));
	for (u32 index = 0; index < 8; index++)
		add_frame_count_bounds(sender_fds[index], &lan->node[index], &min_count,
				       &max_count);
	assert_in_range(outcome.frame_count, min_count, max_count);
	while (capture_read(capture_fd, &frame))
		captured_count++;
	close(capture_fd);
	for (u32 index = 0; index < 8; index++) {
		struct ringnl_stats stats = node_get_stats(&lan->node[index]);

		for (int kind = 0; kind < __RINGNL_KIND_COUNT; kind++) {
			sent_count += stats.frames_sent[kind];
			received_count += stats.frames_received[kind];
		}
		for (int drop_reason = 0; drop_reason < __RINGNL_DROP_COUNT; drop_reason++)
			received_count += stats.dropped[drop_reason];
		messages += stats.messages_received[RINGNL_CLASS_ELECTION];
		assert_int_equal(stats.elections, 1);
	}
	assert_int_equal(sent_count, captured_count);
	assert_int_equal(received_count, captured_count);
	assert_int_equal(messages, outcome.election_messages);
}

static void test_every_algorithm_matches_simulator(void **state)
{
	static const u32 ids[] = { 17, 3, 29, 8, 40, 2, 11, 35, 5, 23, 14, 6, 31 };
	static const u32 sizes[] = { 1, 2, 3, 6, ARRAY_SIZE(ids) };

	assert_int_equal(ringnl_alg_count, 17);
	for (const u32 *size = sizes; size < sizes + ARRAY_SIZE(sizes); size++) {
		const u32 *ring = *size == 1 ? ids + 1 : ids;

		ring_leave(lan);
		ring_join(lan, ring, *size, MEMBERS);
		for (u32 i = 0; i < ringnl_alg_count; i++) {
			struct ringnl_elect_params params = { .alg = ringnl_algs[i],
							      .seed = 1000 * i + *size };

			if (params.alg->winner == RINGNL_WINNER_SEVERAL)
				params.leader_count = (*size + 2) / 3;
			elect_and_compare_with_sim(lan, &params, ring, *size, MEMBERS);
		}
	}
}

static void test_echo_uses_links_and_capacities(void **state)
{
	static const u32 initiators[] = { 2, 5 };
	struct ringnl_ring_settings settings;
	struct ringnl_outcome outcome;

	/* A hexagon with its three long diagonals. */
	for (u32 index = 0; index < 6; index++) {
		init_ring_settings(lan, index, nullptr, 6, TWO_WAY, &settings);
		settings.links[settings.link_count++].mac = lan->node[(index + 3) % 6].mac;
		settings.capacity = index == 2 ? 100 : 10;
		node_join(&lan->node[index], &settings);
	}
	outcome = node_elect(lan->node, "echo", nullptr);
	assert_int_equal(outcome.election_messages, 2 * 9);
	assert_int_equal(outcome.announce_messages, 5);
	assert_ring_leader(lan, 6, 3);

	outcome =
		node_elect(lan->node, "echo",
			   &(struct ringnl_elect_params){ .initiator_mode = RINGNL_INITIATORS_NAMED,
							  .initiators = initiators,
							  .initiator_count = 2 });
	assert_in_range(outcome.election_messages, 2 * 9, 2 * 2 * 9);
	assert_int_equal(outcome.leader, 3);
}

static void test_floodmax_uses_links_and_diameter(void **state)
{
	struct ringnl_elect_params params = { .diameter = 2 };
	struct ringnl_ring_settings settings;
	struct ringnl_outcome outcome;

	/* A hexagon with its three long diagonals has 9 edges, and diameter 2. */
	for (u32 index = 0; index < 6; index++) {
		init_ring_settings(lan, index, nullptr, 6, TWO_WAY, &settings);
		settings.links[settings.link_count++].mac = lan->node[(index + 3) % 6].mac;
		node_join(&lan->node[index], &settings);
	}
	outcome = node_elect(lan->node, "floodmax", &params);
	assert_int_equal(outcome.round_count, 2);
	assert_int_equal(outcome.election_messages, 2 * 9 * 2);
	assert_ring_leader(lan, 6, 6);
	assert_int_equal(node_elect(lan->node, "floodmax", nullptr).election_messages, 2 * 9 * 5);

	params.diameter = 1;
	outcome = node_wait_for_outcome(lan->node,
					node_start_election(lan->node, "floodmax", &params));
	assert_int_equal(outcome.fault.cause, RINGNL_CAUSE_DISAGREEMENT);
}

static void test_lcr_async_counts_with_one_initiator(void **state)
{
	static const u32 ids[] = { 3, 1, 4, 5, 9, 2, 6, 8 };
	struct ringnl_elect_params params = { .alg = &ringnl_lcr_async,
					      .initiator_mode = RINGNL_INITIATORS_NAMED,
					      .initiator_count = 1 };

	ring_join(lan, ids, 8, TWO_WAY);
	for (u32 hops_to_largest = 0; hops_to_largest < 8; hops_to_largest++) {
		params.initiators = &ids[(4 + 8 - hops_to_largest) % 8];
		assert_int_equal(elect_and_compare_with_sim(lan, &params, ids, 8, TWO_WAY)
					 .election_messages,
				 8 + hops_to_largest);
	}
}

static void test_ghs_uses_links(void **state)
{
	static const u32 ids[] = { 1, 5, 2, 4, 3, 6 };
	struct ringnl_ring_settings settings;
	struct ringnl_outcome outcome;

	/* On the hexagon, the fragments {1, 5, 6} and {2, 3, 4} merge over the edge 2-5. */
	ring_join(lan, ids, 6, TWO_WAY);
	node_elect(lan->node, "ghs", nullptr);
	assert_ring_leader(lan, 6, 5);

	/* With the long diagonals, all nodes join the fragment whose core is 1-4. */
	for (u32 index = 0; index < 6; index++) {
		init_ring_settings(lan, index, ids, 6, TWO_WAY, &settings);
		settings.links[settings.link_count++].mac = lan->node[(index + 3) % 6].mac;
		node_join(&lan->node[index], &settings);
	}
	outcome = node_elect(lan->node, "ghs", nullptr);
	assert_in_range(outcome.election_messages, 2 * 9, 77 + 2 * 9); /* 5 n lg n = 77.5 */
	assert_int_equal(outcome.announce_messages, 5);
	assert_ring_leader(lan, 6, 4);
}

/* Two cables join the two nodes: echo uses both, but their weights in ghs are equal. */
static void test_ghs_uses_one_of_two_parallel_links(void **state)
{
	struct lan *pair = lan_new_cabled(2);

	ring_join(pair, nullptr, 2, TWO_WAY);
	assert_int_equal(node_elect(pair->node, "echo", nullptr).election_messages, 2 * 2);
	assert_int_equal(node_elect(pair->node, "ghs", nullptr).election_messages, 6);
	assert_ring_leader(pair, 2, 2);
	lan_free(pair);
}

static void check_vectors_with_netem(bool has_rounds, const char *netem)
{
	u64 retransmissions = 0;
	u32 elections = 0, joined_count = 0;

	lan_set_netem(lan, NETEM_NODE_COUNT, netem);
	while (elections < NETEM_ELECTION_COUNT) {
		for (const struct vector *vector = vectors; vector < vectors + vector_count;
		     vector++) {
			if (vector->node_count < 2 || vector->node_count > NETEM_NODE_COUNT ||
			    vector->has_rounds != has_rounds || elections == NETEM_ELECTION_COUNT)
				continue;
			ring_join(lan, vector->ids, vector->node_count, TWO_WAY);
			elect_and_check_vector(vector);
			elections++;
			joined_count = ringnl_max(joined_count, vector->node_count);
		}
	}
	lan_set_netem(lan, NETEM_NODE_COUNT, nullptr);
	for (u32 index = 0; index < joined_count; index++)
		retransmissions += node_get_stats(&lan->node[index]).retransmissions;
	assert_true(retransmissions > NETEM_ELECTION_COUNT);
}

static void test_rounds_survive_10_percent_loss(void **state)
{
	check_vectors_with_netem(true, "delay 100us 50us reorder 10% duplicate 5% loss 10%");
}

static void test_async_survives_30_percent_loss(void **state)
{
	check_vectors_with_netem(false, "delay 100us 50us reorder 10% duplicate 5% loss 30%");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(test_vectors_match_captured_frames, leave_ring),
		cmocka_unit_test_teardown(test_vectors_match_with_member_list, leave_ring),
		cmocka_unit_test_teardown(test_vectors_match_without_prev, leave_ring),
		cmocka_unit_test_teardown(test_counters_match_captured_frames, leave_ring),
		cmocka_unit_test_teardown(test_every_algorithm_matches_simulator, leave_ring),
		cmocka_unit_test_teardown(test_echo_uses_links_and_capacities, leave_ring),
		cmocka_unit_test_teardown(test_floodmax_uses_links_and_diameter, leave_ring),
		cmocka_unit_test_teardown(test_lcr_async_counts_with_one_initiator, leave_ring),
		cmocka_unit_test_teardown(test_ghs_uses_links, leave_ring),
		cmocka_unit_test(test_ghs_uses_one_of_two_parallel_links),
		cmocka_unit_test_teardown(test_rounds_survive_10_percent_loss, leave_ring),
		cmocka_unit_test_teardown(test_async_survives_30_percent_loss, leave_ring),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
