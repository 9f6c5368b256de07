// SPDX-License-Identifier: GPL-2.0-only
/* Properties that every algorithm in ringnl_algs must have, including a newly added one. */
#include <math.h>

#include "trial.h"

static void assert_matches_prediction(const struct trial *trial,
				      struct ringnl_prediction prediction, u64 count)
{
	if (prediction.kind == RINGNL_PREDICTION_EXACT)
		trial_assert(trial, count == prediction.value);
	if (prediction.kind == RINGNL_PREDICTION_BOUND)
		trial_assert(trial, count <= prediction.value);
	if (prediction.kind == RINGNL_PREDICTION_LOWER_BOUND)
		trial_assert(trial, count >= prediction.value);
}

static void elect_as_predicted(struct trial *trial)
{
	struct ringnl_theory_case theory_case;

	trial_elect(trial);
	theory_case = trial_get_theory_case(trial);
	for (int measure = 0; measure < __RINGNL_MEASURE_COUNT; measure++)
		assert_matches_prediction(trial, ringnl_predict_measure(&theory_case, measure),
					  ringnl_get_measure(&trial->outcome, measure));
}

static void assert_is_mean(const struct trial *trial, struct ringnl_prediction prediction,
			   double mean)
{
	if (prediction.kind == RINGNL_PREDICTION_EXACT || prediction.kind == RINGNL_PREDICTION_MEAN)
		trial_assert(trial, fabs(prediction.value - mean) < 0.000000001);
}

/* The mean over all permutations is exact, so it must equal the predicted mean. */
static void check_every_permutation(const struct ringnl_alg *alg, u32 node_count)
{
	double permutation_count = 0, sums[__RINGNL_MEASURE_COUNT] = {};
	u32 ids[] = { 1, 2, 3, 4, 5, 6 };
	struct ringnl_theory_case theory_case;
	struct trial trial;

	do {
		trial_init(&trial, alg, node_count, permutation_count++);
		memcpy(trial.ids, ids, sizeof(ids));
		if (alg->winner == RINGNL_WINNER_SEVERAL)
			trial.params.leader_count = (node_count + 1) / 2;
		elect_as_predicted(&trial);
		trial_assert(&trial, trial.outcome.attempt_count == 1);
		for (int measure = 0; measure < __RINGNL_MEASURE_COUNT; measure++)
			sums[measure] += ringnl_get_measure(&trial.outcome, measure);
	} while (trial_next_permutation(ids, node_count));

	if (alg->winner == RINGNL_WINNER_RANDOM)
		return;
	theory_case = trial_get_theory_case(&trial);
	theory_case.ids = nullptr;
	for (int measure = 0; measure < __RINGNL_MEASURE_COUNT; measure++)
		assert_is_mean(&trial, ringnl_predict_measure(&theory_case, measure),
			       sums[measure] / permutation_count);
}

static void test_every_permutation_of_up_to_six_ids(void **state)
{
	for (u32 i = 0; i < ringnl_alg_count; i++)
		for (u32 node_count = 1; node_count <= 6; node_count++)
			check_every_permutation(ringnl_algs[i], node_count);
}

/* The ids span all 32 bits, but the smallest is at most 4: it sets the time of some algorithms. */
static void init_random_ring(struct trial *trial, const struct ringnl_alg *alg, u64 seed,
			     u32 max_nodes)
{
	u32 node_count = 1 + seed % max_nodes, spacing = U32_MAX / node_count;

	trial_init(trial, alg, node_count, seed);
	trial->ids[0] = 1 + trial_random_below(trial, 4);
	for (u32 index = 1; index < node_count; index++)
		trial->ids[index] = U32_MAX - (index - 1) * spacing -
				    trial_random_below(trial, index);
	trial_shuffle(trial);
	if (alg->flags & RINGNL_ALG_INITIATED)
		trial_pick_initiators(trial,
				      1 + trial_random_below(trial, ringnl_min(node_count, 8)));
	if (!trial_random_below(trial, 3))
		trial->setup.shape = RINGNL_SIM_MEMBERS;
}

static bool depends_on_timing(const struct trial *trial)
{
	const struct ringnl_alg *alg = trial->params.alg;

	return alg == &ringnl_bully || alg == &ringnl_lasvegas_async || alg == &ringnl_raft ||
	       alg == &ringnl_ghs || (alg == &ringnl_echo && trial->started_count > 1);
}

static void test_network_faults_do_not_change_result(void **state)
{
	struct trial baseline, faulty;

	for (u32 i = 0; i < ringnl_alg_count; i++) {
		for (u64 seed = 0; seed < 120; seed++) {
			init_random_ring(&baseline, ringnl_algs[i], seed, 40);
			faulty = baseline;
			faulty.setup.network.jitter_ns = trial_random_below(&faulty, 200000);
			if (seed % 2) {
				faulty.setup.network.loss_ppm = trial_random_below(&faulty, 30000);
				faulty.setup.network.duplicate_ppm = trial_random_below(&faulty,
											100000);
				faulty.setup.network.reorder_ppm = trial_random_below(&faulty,
										      100000);
			}
			elect_as_predicted(&baseline);
			trial_elect(&faulty);
			/* In raft, the leader of each term announces itself. */
			if (faulty.params.alg != &ringnl_raft)
				trial_assert(&faulty, faulty.outcome.announce_messages ==
							      baseline.outcome.announce_messages);
			if (depends_on_timing(&faulty))
				continue;
			trial_assert(&faulty, faulty.outcome.election_messages ==
						      baseline.outcome.election_messages);
			trial_assert(&faulty,
				     faulty.outcome.round_count == baseline.outcome.round_count);
			assert_memory_equal(faulty.leader_ids, baseline.leader_ids,
					    sizeof(baseline.leader_ids));
		}
	}
}

/* A stall violates the round length and the delay bound. It may only cause more attempts. */
static void test_stall_does_not_change_result(void **state)
{
	struct trial baseline, trial;

	for (u32 i = 0; i < ringnl_alg_count; i++) {
		const struct ringnl_alg *alg = ringnl_algs[i];
		bool has_timeouts = alg->timing == RINGNL_TIMING_TIMERS && alg->most_messages;
		u32 slow_abort_count = 0, first;

		for (u64 seed = 0; seed < (has_timeouts ? 600 : 60); seed++) {
			init_random_ring(&trial, alg, seed, 8);
			trial_bound_delays(&trial);
			baseline = trial;
			trial.fault_count = ringnl_min(trial.node_count, 2);
			first = trial_random_below(&trial, trial.node_count);
			for (u32 k = 0; k < trial.fault_count; k++)
				trial.faults[k] = (struct trial_fault){
					.index = (first + k) % trial.node_count,
					.delay_ns = (3 * k) * TRIAL_MAX_DELAY_NS +
						    trial_random_below(&trial,
								       3 * TRIAL_MAX_DELAY_NS),
					.stall_ns = 1 + trial_random_below(&trial,
									   15 * TRIAL_MAX_DELAY_NS),
				};
			trial_elect(&baseline);
			trial_elect(&trial);
			slow_abort_count += trial.slow_abort_count;
			if (depends_on_timing(&trial))
				continue;
			trial_assert(&trial, trial.outcome.election_messages ==
						     baseline.outcome.election_messages);
			assert_memory_equal(trial.leader_ids, baseline.leader_ids,
					    sizeof(baseline.leader_ids));
		}
		trial_assert(&trial, has_timeouts == (slow_abort_count > 0));
	}
}

/* Captures the frames sent in one step, so that their messages can be corrupted. */
struct corruptor {
	struct trial trial;
	u32 corrupted_count;
	u32 count;
	struct captured {
		struct ringnl_sim_frame frame;
		u8 bytes[RINGNL_MAX_FRAME];
	} captured[256];
};

static bool capture_frame(void *context, const struct ringnl_sim_frame *frame)
{
	struct corruptor *corruptor = context;
	struct captured *captured = &corruptor->captured[corruptor->count++];

	assert_in_range(corruptor->count, 1, ARRAY_SIZE(corruptor->captured));
	captured->frame = *frame;
	captured->frame.header = memcpy(captured->bytes, frame->header, frame->len);
	return false;
}

static void corrupt_frame(struct corruptor *corruptor, struct ringnl_header *header)
{
	static const u32 edge_values[] = { 0, 1, 2, 3, 32, 63, 64, 128, 256, 1U << 31, U32_MAX };
	struct ringnl_wire_message *message = (void *)(header + 1);
	u32 count = (be16_to_cpu(header->length) - sizeof(*header) - sizeof(*message)) / 4;
	struct trial *trial = &corruptor->trial;
	u32 value = edge_values[trial_random_below(trial, ARRAY_SIZE(edge_values))];

	if (trial_random_below(trial, 2))
		value = trial->ids[trial_random_below(trial, trial->node_count)];
	if (count && trial_random_below(trial, 4))
		message->args[trial_random_below(trial, count)] = cpu_to_be32(value);
	else
		message->type = trial_random_below(trial, trial->params.alg->type_count);
	corruptor->corrupted_count++;
}

static void run_with_corruption(struct corruptor *corruptor)
{
	struct trial *trial = &corruptor->trial;
	const char *error = nullptr;
	struct ringnl_sim *sim;

	trial->setup.node_count = trial->node_count;
	trial->setup.ids = trial->ids;
	trial->setup.hooks = (struct ringnl_sim_hooks){ .context = corruptor,
							.frame = capture_frame };
	trial->params.initiators = trial->initiators;
	trial->params.timeout_ns = 5 * NSEC_PER_MSEC;
	corruptor->count = 0;
	sim = ringnl_sim_new(&trial->setup, &error);
	assert_non_null(sim);
	assert_null(ringnl_sim_call(sim, 0, &trial->params));

	while (ringnl_elect_get_outcome(ringnl_sim_get_node(sim, 0))->state ==
	       RINGNL_CALL_RUNNING) {
		for (u32 i = 0; i < corruptor->count; i++) {
			struct ringnl_header *header = (void *)corruptor->captured[i].bytes;

			if (header->kind == RINGNL_KIND_MESSAGE && !trial_random_below(trial, 5))
				corrupt_frame(corruptor, header);
			ringnl_sim_inject(sim, &corruptor->captured[i].frame, RINGNL_SIM_DELAY_NS);
		}
		corruptor->count = 0;
		assert_true(
			ringnl_sim_step(sim, RINGNL_SIM_START_NS + 2 * trial->params.timeout_ns));
	}
	assert_int_equal(ringnl_sim_free(sim), 0);
}

/* Any result is acceptable, but the call must end without a sanitizer report. */
static void test_call_ends_despite_corrupt_messages(void **state)
{
	static struct corruptor corruptor;

	for (u32 i = 0; i < ringnl_alg_count; i++) {
		corruptor.corrupted_count = 0;
		for (u64 seed = 0; seed < 100; seed++) {
			init_random_ring(&corruptor.trial, ringnl_algs[i], seed, 6);
			run_with_corruption(&corruptor);
		}
		assert_in_range(corruptor.corrupted_count, 30, U32_MAX);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_every_permutation_of_up_to_six_ids),
		cmocka_unit_test(test_network_faults_do_not_change_result),
		cmocka_unit_test(test_stall_does_not_change_result),
		cmocka_unit_test(test_call_ends_despite_corrupt_messages),
	};

	return cmocka_run_group_tests_name("every algorithm", tests, nullptr, nullptr);
}
