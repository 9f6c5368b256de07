// SPDX-License-Identifier: GPL-2.0-only
/* Compares the simulator and the predictions with test vectors from an independent model. */
#include <stdlib.h>

#include "trial.h"
#include "../lib/vectors.h"

static struct vector *vectors;
static size_t vector_count;

static void init_from_vector(struct trial *trial, const struct vector *vector)
{
	const struct ringnl_alg *alg = ringnl_alg_find(vector->alg);

	assert_non_null(alg);
	trial_init(trial, alg, vector->node_count, vector->seed);
	memcpy(trial->ids, vector->ids, sizeof(vector->ids));
}

static void assert_matches_vector(struct trial *trial, const struct vector *vector)
{
	trial_elect(trial);
	trial_assert(trial, trial->outcome.leader == vector->leader);
	trial_assert(trial, trial->outcome.election_messages == vector->election_messages);
	trial_assert(trial, trial->outcome.announce_messages == vector->announce_messages);
	trial_assert(trial, trial->outcome.has_rounds == vector->has_rounds);
	trial_assert(trial,
		     !vector->has_rounds || trial->outcome.round_count == vector->round_count);
}

static void test_vectors_with_neighbours(void **state)
{
	struct trial trial;

	assert_int_equal(vector_count, VECTOR_COUNT);
	for (size_t i = 0; i < vector_count; i++) {
		init_from_vector(&trial, &vectors[i]);
		assert_matches_vector(&trial, &vectors[i]);
		trial_assert(&trial, trial.outcome.attempt_count == 1);
	}
}

static void test_vectors_with_member_list(void **state)
{
	struct trial trial;

	for (size_t i = 0; i < vector_count; i++) {
		init_from_vector(&trial, &vectors[i]);
		trial.setup.shape = RINGNL_SIM_MEMBERS;
		assert_matches_vector(&trial, &vectors[i]);
	}
}

static void test_vectors_with_network_faults(void **state)
{
	struct trial trial;

	for (size_t i = 0; i < vector_count; i++) {
		init_from_vector(&trial, &vectors[i]);
		trial.setup.network = (struct ringnl_sim_network){
			.jitter_ns = 20000,
			.loss_ppm = 20000,
			.duplicate_ppm = 50000,
			.reorder_ppm = 50000,
		};
		assert_matches_vector(&trial, &vectors[i]);
	}
}

static void test_predictions_match_vectors(void **state)
{
	struct trial trial;

	for (size_t i = 0; i < vector_count; i++) {
		const struct vector *vector = &vectors[i];
		struct ringnl_prediction messages, rounds;
		struct ringnl_theory_case theory_case;

		init_from_vector(&trial, vector);
		theory_case = trial_get_theory_case(&trial);
		if (theory_case.alg == &ringnl_lasvegas)
			continue;
		/* No election has run, so the trial has counted no initiators. */
		if (ringnl_is_started_by_all(theory_case.alg, RINGNL_INITIATORS_DEFAULT))
			theory_case.initiator_count = theory_case.node_count;
		messages = ringnl_predict_messages(&theory_case);
		rounds = ringnl_predict_rounds(&theory_case);
		if (theory_case.alg == &ringnl_varspeeds)
			trial_assert(&trial, messages.value >= vector->election_messages);
		else
			trial_assert(&trial, messages.value == vector->election_messages);
		trial_assert(&trial, rounds.value == vector->round_count);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_vectors_with_neighbours),
		cmocka_unit_test(test_vectors_with_member_list),
		cmocka_unit_test(test_vectors_with_network_faults),
		cmocka_unit_test(test_predictions_match_vectors),
	};
	int failed;

	vectors = vectors_load("tests/lib/vectors.json", &vector_count);
	failed = cmocka_run_group_tests_name("vectors", tests, nullptr, nullptr);
	free(vectors);
	return failed;
}
