// SPDX-License-Identifier: GPL-2.0-only
/* Wrappers of the netlink client that fail the test on an error. */
#include <errno.h>

#include "harness.h"
#include "sim/sim.h"

void init_ring_settings(const struct lan *lan, u32 index, const u32 *ids, u32 count,
			enum shape shape, struct ringnl_ring_settings *settings)
{
	*settings = (struct ringnl_ring_settings){
		.ifindex = lan->node[index].ifindex,
		.keys = test_keys,
	};
	if (shape == MEMBERS) {
		for (u32 i = 0; i < count; i++) {
			settings->members[i].mac = lan->node[i].mac;
			settings->members[i].id = ids ? ids[i] : i + 1;
		}
		settings->member_count = count;
		return;
	}
	settings->id = ids ? ids[index] : index + 1;
	settings->next.mac = lan->node[(index + 1) % count].mac;
	if (shape == TWO_WAY)
		settings->prev = (struct ringnl_peer_settings){
			.mac = lan->node[(index + count - 1) % count].mac,
			.ifindex = lan->back_ifindex,
		};
}

void node_join(struct node *node, const struct ringnl_ring_settings *settings)
{
	assert_client_ok(node, ringnl_client_join(&node->client, RING, settings));
}

void ring_join(struct lan *lan, const u32 *ids, u32 count, enum shape shape)
{
	struct ringnl_ring_settings settings;

	for (u32 index = 0; index < count; index++) {
		init_ring_settings(lan, index, ids, count, shape, &settings);
		node_join(&lan->node[index], &settings);
	}
}

void ring_leave(struct lan *lan)
{
	for (struct node *node = lan->node; node < lan->node + lan->node_count; node++) {
		int err = node->netns < 0 ? 0 : ringnl_client_leave(&node->client, RING);

		assert_client_ok(node, err == -ENOENT ? 0 : err);
	}
}

struct ringnl_ring_state node_get_state(struct node *node)
{
	struct ringnl_ring_state state;

	assert_client_ok(node, ringnl_client_get_ring(&node->client, RING, &state));
	return state;
}

struct ringnl_stats node_get_stats(struct node *node)
{
	struct ringnl_ring_stats stats;

	assert_client_ok(node, ringnl_client_get_stats(&node->client, RING, &stats));
	return stats.counts;
}

void assert_ring_leader(struct lan *lan, u32 count, u32 leader)
{
	for (u32 index = 0; index < count; index++)
		assert_int_equal(node_get_state(&lan->node[index]).election.leader, leader);
}

u64 node_start_election(struct node *node, const char *alg,
			const struct ringnl_elect_params *params)
{
	const struct ringnl_elect_params defaults = {};
	u64 call_id;

	assert_client_ok(node, ringnl_client_elect(&node->client, RING, alg, params ?: &defaults,
						   &call_id));
	return call_id;
}

struct ringnl_outcome node_wait_for_outcome(struct node *node, u64 call_id)
{
	struct ringnl_outcome outcome;

	assert_client_ok(node, ringnl_client_wait_for_outcome(&node->client, RING, call_id, -1,
							      &outcome));
	return outcome;
}

struct ringnl_outcome node_elect(struct node *node, const char *alg,
				 const struct ringnl_elect_params *params)
{
	struct ringnl_outcome outcome =
		node_wait_for_outcome(node, node_start_election(node, alg, params));

	if (outcome.state != RINGNL_CALL_DONE)
		fail_msg(
			"%s on %u nodes failed in attempt %u, round %llu ns: cause %d (%d) at node %u",
			alg, outcome.node_count, outcome.attempt_count, outcome.round_ns,
			outcome.fault.cause, outcome.fault.detail, outcome.fault.id);
	return outcome;
}

static bool has_variable_counts(const struct ringnl_alg *alg)
{
	return alg == &ringnl_ghs ||
	       (alg->timing == RINGNL_TIMING_TIMERS && alg->winner != RINGNL_WINNER_SEVERAL);
}

/* In rounds, or with one FIFO link into each node, a node's messages arrive in a fixed order. */
static bool has_fixed_message_order(const struct ringnl_alg *alg)
{
	return alg->timing == RINGNL_TIMING_ROUNDS ||
	       (alg->timing == RINGNL_TIMING_ASYNC && alg->topology == RINGNL_TOPOLOGY_ONE_WAY);
}

static void assert_message_measures_equal(const struct ringnl_outcome *actual,
					  const struct ringnl_outcome *expected)
{
	assert_int_equal(actual->election_bits, expected->election_bits);
	assert_int_equal(actual->causal_depth, expected->causal_depth);
	assert_int_equal(actual->type_count, expected->type_count);
	for (u32 i = 0; i < expected->type_count; i++) {
		assert_string_equal(actual->types[i].name, expected->types[i].name);
		assert_int_equal(actual->types[i].count, expected->types[i].count);
	}
}

struct ringnl_outcome elect_and_compare_with_sim(struct lan *lan,
						 const struct ringnl_elect_params *params,
						 const u32 *ids, u32 node_count, enum shape shape)
{
	const struct ringnl_sim_setup setup = {
		.node_count = node_count,
		.ids = ids,
		.shape = shape == MEMBERS ? RINGNL_SIM_MEMBERS : RINGNL_SIM_TWO_WAY,
	};
	struct ringnl_outcome actual = node_elect(lan->node, params->alg->name, params);
	const struct ringnl_outcome *simulated;
	struct ringnl_sim *sim;
	const char *error;

	sim = ringnl_sim_new(&setup, &error);
	assert_non_null(sim);
	assert_null(ringnl_sim_call(sim, 0, params));
	simulated = ringnl_sim_wait_for_outcome(sim, 0);
	assert_int_equal(simulated->state, RINGNL_CALL_DONE);

	/* In raft, the leader of each term announces itself. */
	if (params->alg == &ringnl_raft && node_count > 1)
		assert_true(actual.announce_messages &&
			    actual.announce_messages % (node_count - 1) == 0);
	else
		assert_int_equal(actual.announce_messages, simulated->announce_messages);
	if (!has_variable_counts(params->alg)) {
		assert_int_equal(actual.election_messages, simulated->election_messages);
		assert_int_equal(actual.round_count, simulated->round_count);
	} else if (params->alg->most_messages) {
		assert_true(actual.election_messages <=
			    params->alg->most_messages(node_count, node_count));
	}
	assert_true(actual.has_message_measures && !actual.has_sim_measures);
	if (has_fixed_message_order(params->alg))
		assert_message_measures_equal(&actual, simulated);
	assert_int_equal(actual.id_count, simulated->id_count);
	assert_memory_equal(actual.ids, simulated->ids, actual.id_count * sizeof(u32));
	for (u32 index = 0; index < node_count; index++) {
		bool may_differ = has_variable_counts(params->alg) &&
				  params->alg->winner == RINGNL_WINNER_RANDOM;

		assert_int_equal(node_get_state(&lan->node[index]).election.leader,
				 may_differ ?
					 actual.leader :
					 ringnl_result_get_leader(
						 &ringnl_sim_get_node(sim, index)->elect->result));
	}
	ringnl_sim_free(sim);
	return actual;
}
