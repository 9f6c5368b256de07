// SPDX-License-Identifier: GPL-2.0-only
/* Compares each measure with a value that is computed from the trace, or by a formula. */
#include <math.h>
#include <stdlib.h>

#include "sim/scenario.h"
#include "trial.h"

#define MAX_NODES 12
#define MAX_MESSAGES 4096

/* An election message of the last attempt. */
struct message {
	u32 from, to, port;
	u32 sender_step, receiver_step; /* positions in the trace; U32_MAX if never received */
	u64 send_time_ns, receive_time_ns;
};

struct message_log {
	struct ringnl_recorder recorder; /* must be first */
	const struct ringnl_alg *alg;
	u64 attempt;
	u64 bit_count;
	u64 type_counts[256];
	u32 step_count;
	u32 message_count;
	struct message messages[MAX_MESSAGES];
};

static u32 count_bits(const struct ringnl_alg *alg, const struct ringnl_record *record)
{
	u32 bit_count = ceil(log2(alg->type_count));

	for (u32 i = 0; i < record->arg_count; i++)
		for (u32 value = be32_to_cpu(record->args[i]); value; value /= 2)
			bit_count++;
	return bit_count < 1 ? 1 : bit_count;
}

/* Links are FIFO. In a ring of two nodes, only the port distinguishes two parallel links. */
static void log_receive(struct message_log *log, const struct ringnl_record *record)
{
	u32 port = ringnl_is_on_ring(log->alg) ? ringnl_opposite(record->value) : 0;

	for (u32 i = 0; i < log->message_count; i++) {
		struct message *message = &log->messages[i];

		if (message->from == record->peer_index && message->to == record->node_index &&
		    message->port == port && message->receiver_step == U32_MAX) {
			message->receiver_step = log->step_count;
			message->receive_time_ns = record->time_ns;
			return;
		}
	}
	fail_msg("a message was received but not sent");
}

static void log_step(struct ringnl_recorder *recorder, const struct ringnl_record *record)
{
	struct message_log *log = (struct message_log *)recorder;

	if (record->step == RINGNL_STEP_BEGIN && record->attempt > log->attempt)
		*log = (struct message_log){ *recorder, log->alg, record->attempt };
	if (record->attempt != log->attempt ||
	    (record->step != RINGNL_STEP_SEND && record->step != RINGNL_STEP_RECEIVE))
		return;
	log->step_count++;
	log->type_counts[record->type] += record->step == RINGNL_STEP_SEND;
	if (ringnl_get_msg_type(log->alg, record->type)->class != RINGNL_CLASS_ELECTION)
		return;
	if (record->step == RINGNL_STEP_RECEIVE) {
		log_receive(log, record);
		return;
	}
	assert_true(log->message_count < MAX_MESSAGES);
	log->bit_count += count_bits(log->alg, record);
	log->messages[log->message_count++] = (struct message){
		.from = record->node_index,
		.to = record->peer_index,
		.port = ringnl_is_on_ring(log->alg) ? record->value : 0,
		.sender_step = log->step_count,
		.receiver_step = U32_MAX,
		.send_time_ns = record->time_ns,
		.receive_time_ns = RINGNL_NEVER,
	};
}

static void log_header(struct ringnl_recorder *recorder, const struct ringnl_record_header *header)
{
	*(struct message_log *)recorder = (struct message_log){ *recorder, header->alg };
}

/* The longest path in the graph that links each message to those that its sender had received. */
static u32 find_longest_chain(const struct message_log *log)
{
	u32 lengths[MAX_MESSAGES], max_length = 0;

	for (u32 i = 0; i < log->message_count; i++) {
		lengths[i] = 1;
		for (u32 cause = 0; cause < i; cause++) {
			if (log->messages[cause].to == log->messages[i].from &&
			    log->messages[cause].receiver_step < log->messages[i].sender_step)
				lengths[i] = ringnl_max(lengths[i], lengths[cause] + 1);
		}
		max_length = ringnl_max(max_length, lengths[i]);
	}
	return max_length;
}

/* A queue is longest just after the instant of some send. */
static u32 find_longest_queue(const struct message_log *log)
{
	const struct message *end = log->messages + log->message_count;
	u32 max_length = 0;

	for (const struct message *sent = log->messages; sent < end; sent++) {
		u32 length = 0;

		for (const struct message *other = log->messages; other < end; other++)
			length += other->from == sent->from && other->to == sent->to &&
				  other->port == sent->port &&
				  other->send_time_ns <= sent->send_time_ns &&
				  other->receive_time_ns > sent->send_time_ns;
		max_length = ringnl_max(max_length, length);
	}
	return max_length;
}

static void assert_types_match(const struct message_log *log, const struct ringnl_outcome *outcome)
{
	u32 index = 0;

	for (u32 type = 0; type < ARRAY_SIZE(log->type_counts); type++) {
		if (type >= log->alg->type_count && !log->type_counts[type])
			continue;
		assert_string_equal(outcome->types[index].name,
				    ringnl_get_msg_type(log->alg, type)->name);
		assert_int_equal(outcome->types[index++].count, log->type_counts[type]);
	}
	assert_int_equal(outcome->type_count, index);
}

static struct ringnl_outcome run_and_compare_with_trace(const struct ringnl_scenario *scenario)
{
	static struct message_log log = { { log_header, log_step } };
	static struct ringnl_sim_result result;

	assert_true(ringnl_scenario_run(scenario, &log.recorder, &result));
	assert_true(result.outcome.has_message_measures && result.outcome.has_sim_measures);
	assert_int_equal(result.outcome.election_messages, log.message_count);
	assert_int_equal(result.outcome.election_bits, log.bit_count);
	assert_int_equal(result.outcome.causal_depth, find_longest_chain(&log));
	assert_int_equal(result.outcome.max_link_queue, find_longest_queue(&log));
	assert_types_match(&log, &result.outcome);
	return result.outcome;
}

static struct ringnl_scenario make_scenario(const struct ringnl_alg *alg, u32 node_count, u64 seed)
{
	struct ringnl_scenario scenario = {
		.params = { .alg = alg, .seed = seed },
		.node_count = node_count,
	};

	if (alg->winner == RINGNL_WINNER_SEVERAL)
		scenario.params.leader_count = (node_count + 2) / 3;
	else if (alg->flags & RINGNL_ALG_INITIATED && seed % 2)
		scenario.params.initiator_mode = RINGNL_INITIATORS_ALL;
	return scenario;
}

static void test_every_algorithm_matches_its_trace(void **state)
{
	u32 max_link_queue = 0;

	for (u32 i = 0; i < ringnl_alg_count; i++) {
		for (u32 seed = 0; seed < 3 * MAX_NODES; seed++) {
			struct ringnl_scenario scenario = make_scenario(ringnl_algs[i],
									1 + seed / 3, seed);

			scenario.network.jitter_ns = seed % 3 ? 50 * NSEC_PER_USEC : 0;
			scenario.network.loss_ppm = seed % 3 == 2 ? 50000 : 0;
			max_link_queue =
				ringnl_max(max_link_queue,
					   run_and_compare_with_trace(&scenario).max_link_queue);
		}
	}
	assert_true(max_link_queue > 2);
}

static void test_only_the_last_attempt_counts(void **state)
{
	struct ringnl_change crash = { RINGNL_CHANGE_CRASH, 1, (u32[]){ 4 }, 100 * NSEC_PER_USEC };
	struct ringnl_scenario scenario = make_scenario(&ringnl_hs, 9, 1);

	scenario.order = RINGNL_ORDER_ASCENDING;
	scenario.schedule = (struct ringnl_schedule){ &crash, 1 };
	assert_int_equal(run_and_compare_with_trace(&scenario).attempt_count, 2);
}

static void test_messages_to_a_failed_member_count(void **state)
{
	struct ringnl_change crash = { RINGNL_CHANGE_CRASH, 1, (u32[]){ 5 } };
	struct ringnl_scenario scenario = make_scenario(&ringnl_bully, 5, 0);

	scenario.order = RINGNL_ORDER_ASCENDING;
	scenario.schedule = (struct ringnl_schedule){ &crash, 1 };
	assert_int_equal(run_and_compare_with_trace(&scenario).election_bits, 2 * 16);
}

static struct ringnl_outcome run_on_ids(const struct ringnl_alg *alg, const u32 *ids, u32 count)
{
	return run_and_compare_with_trace(&(struct ringnl_scenario){
		.params = { .alg = alg, .seed = 58 },
		.ids = ids,
		.node_count = count,
	});
}

static void test_known_bits_and_depths(void **state)
{
	static const u32 ids[] = { 3, 1, 4, 5, 9, 2, 6, 8 }, extremes[] = { U32_MAX, 1 };

	/* 24 pebbles, in two phases. */
	assert_int_equal(run_on_ids(&ringnl_lasvegas, ids, 8).election_bits, 24);
	assert_int_equal(run_on_ids(&ringnl_lasvegas, ids, 8).causal_depth, 16);
	/* The ids make 2, 1, 1, 1, 8, 1, 1 and 5 hops. */
	assert_int_equal(run_on_ids(&ringnl_lcr_async, ids, 8).election_bits,
			 2 * 2 + 1 + 3 + 3 + 8 * 4 + 2 + 3 + 5 * 4);
	assert_int_equal(run_on_ids(&ringnl_lcr_async, ids, 8).causal_depth, 8);
	assert_int_equal(run_on_ids(&ringnl_lcr, extremes, 2).election_bits, 2 * 32 + 1);
}

static void test_known_state_bits(void **state)
{
	static const u32 ids[] = { 5, 70000 };

	assert_int_equal(run_on_ids(&ringnl_lcr, ids, 2).max_state_bits, 0);
	/* One flag. */
	assert_int_equal(run_on_ids(&ringnl_timeslice, ids, 2).max_state_bits, 1);
	/* Node 70000 holds its own id, and a flag. */
	assert_int_equal(run_on_ids(&ringnl_varspeeds, ids, 2).max_state_bits, 17 + 1);
	/* Node 70000 ends with phase 1, its own id, the id 5 and the flag of a relay. */
	assert_int_equal(run_on_ids(&ringnl_peterson, ids, 2).max_state_bits, 1 + 17 + 3 + 1);
}

static void test_lasvegas_matches_predicted_means(void **state)
{
	struct ringnl_prediction theories[__RINGNL_MEASURE_COUNT];
	struct ringnl_scenario scenario;
	struct sample bits = {}, depth = {};
	struct ringnl_sim_result result;

	for (u32 seed = 0; seed < 2000; seed++) {
		scenario = make_scenario(&ringnl_lasvegas, 6, seed);
		scenario.counts_only = true;
		assert_true(ringnl_scenario_run(&scenario, nullptr, &result));
		sample_add(&bits, result.outcome.election_bits);
		sample_add(&depth, result.outcome.causal_depth);
	}
	ringnl_scenario_predict(&scenario, theories);
	sample_assert_mean(&bits, theories[RINGNL_MEASURE_BITS].value);
	sample_assert_mean(&depth, theories[RINGNL_MEASURE_DEPTH].value);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_every_algorithm_matches_its_trace),
		cmocka_unit_test(test_only_the_last_attempt_counts),
		cmocka_unit_test(test_messages_to_a_failed_member_count),
		cmocka_unit_test(test_known_bits_and_depths),
		cmocka_unit_test(test_known_state_bits),
		cmocka_unit_test(test_lasvegas_matches_predicted_means),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
