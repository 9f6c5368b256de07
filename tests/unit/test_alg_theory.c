// SPDX-License-Identifier: GPL-2.0-only
/*
 * Compares the predictions of trace/theory.h with published values and closed forms. Other tests
 * compare them with simulated elections.
 */
#include <math.h>
#include <stdlib.h>

#include "trial.h"

#define MAX_RING_SIZE RINGNL_SIM_MAX_NODES

/* Compares doubles to @decimals decimal digits. cmocka's assertion has only float precision. */
#define assert_near(value, expected, decimals) \
	assert_true(fabs((value) - (expected)) <= pow(10, -(decimals)) / 2)

static double predict_messages(struct ringnl_theory_case theory_case,
			       enum ringnl_prediction_kind kind)
{
	struct ringnl_prediction prediction = ringnl_predict_messages(&theory_case);

	assert_int_equal(prediction.kind, kind);
	return prediction.value;
}

#define PREDICT_MESSAGES(kind, ...) \
	predict_messages((struct ringnl_theory_case){ __VA_ARGS__ }, RINGNL_PREDICTION_##kind)

static void test_lasvegas_mean_phases(void **state)
{
	assert_near(ringnl_predict_mean_phases(1), 1, 12);
	assert_near(ringnl_predict_mean_phases(2), 2, 12);
	assert_near(ringnl_predict_mean_phases(3), 13.0 / 6, 12);
	assert_near(ringnl_predict_mean_phases(8), 2.345416, 6);
	assert_near(ringnl_predict_mean_phases(64), 2.430044, 6);
	/* The limit of Lavault and Louchard, and the bound of Itai and Rodeh. */
	assert_near(ringnl_predict_mean_phases(U32_MAX), 2.441715879, 8);
	for (u32 n = 1; n <= MAX_RING_SIZE; n *= 2)
		assert_true(PREDICT_MESSAGES(MEAN, &ringnl_lasvegas, n) < 2.442 * n);
}

static void test_phase_distribution_matches_mean(void **state)
{
	static const u32 sizes[] = { 1, 2, 3, 8, 32, 33, 64, MAX_RING_SIZE };
	double probabilities[RINGNL_MAX_PHASES];

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		double total = 0, mean = 0;

		ringnl_predict_phase_distribution(sizes[i], probabilities, RINGNL_MAX_PHASES);
		for (u32 phase = 1; phase <= RINGNL_MAX_PHASES; phase++) {
			total += probabilities[phase - 1];
			mean += phase * probabilities[phase - 1];
		}
		assert_near(total, 1, 12);
		assert_near(mean, ringnl_predict_mean_phases(sizes[i]), 12);
		assert_near(probabilities[0], pow(1 - 1.0 / sizes[i], sizes[i] - 1), 8);
		assert_true(probabilities[RINGNL_MAX_PHASES - 1] < pow(10, -25));
	}
}

static void test_lasvegas_async_mean_messages(void **state)
{
	assert_near(PREDICT_MESSAGES(MEAN, &ringnl_lasvegas_async, 1), 1, 12);
	assert_near(PREDICT_MESSAGES(MEAN, &ringnl_lasvegas_async, 2), 7.0 / 3, 12);
	assert_near(PREDICT_MESSAGES(MEAN, &ringnl_lasvegas_async, 8), 9.918, 3);
	assert_near(PREDICT_MESSAGES(MEAN, &ringnl_lasvegas_async, 64), 80.49, 2);
	assert_near(PREDICT_MESSAGES(MEAN, &ringnl_lasvegas_async, MAX_RING_SIZE) / MAX_RING_SIZE,
		    1.2602, 4);
}

/* Sorted rings are also the case in which a naive sum would take n^2 steps. */
static void test_closed_forms_on_largest_ring(void **state)
{
	u32 *ids = calloc(MAX_RING_SIZE, sizeof(*ids));
	const double n = MAX_RING_SIZE, euler = 0.5772156649;
	struct ringnl_theory_case hs = { &ringnl_hs, MAX_RING_SIZE };

	assert_near(PREDICT_MESSAGES(MEAN, &ringnl_lcr, n), n * (log(n) + euler) + 0.5, 2);
	assert_true(ringnl_predict_rounds(&hs).value == 3 * n - 2);

	for (u32 i = 0; i < n; i++)
		ids[i] = i + 1;
	assert_true(PREDICT_MESSAGES(EXACT, &ringnl_lcr, n, ids) == 2 * n - 1);
	assert_true(PREDICT_MESSAGES(EXACT, &ringnl_peterson, n, ids) == 3 * n);
	assert_true(PREDICT_MESSAGES(EXACT, &ringnl_bully, n, ids, 1) == n * (n - 1));

	for (u32 i = 0; i < n; i++)
		ids[i] = n - i;
	assert_true(PREDICT_MESSAGES(EXACT, &ringnl_lcr, n, ids) == n * (n + 1) / 2);
	assert_true(PREDICT_MESSAGES(EXACT, &ringnl_flood, n, ids) == n * n / 4 + 2 * n - 1);
	assert_true(PREDICT_MESSAGES(EXACT, &ringnl_bully, n, ids, 1) == 0);
	free(ids);
}

static void test_predictions_for_several_initiators(void **state)
{
	const u32 initiator_ids[] = { 7, 4 };

	/*
	 * Of the six pairs of four ids, the minimum is id 1 in three, id 2 in two, and id 3 in one.
	 */
	assert_near(PREDICT_MESSAGES(MEAN, &ringnl_bully, 4, nullptr, 2),
		    (3 * 12 + 2 * 6 + 2) / 6.0, 12);
	assert_true(PREDICT_MESSAGES(EXACT, &ringnl_bully, 8, nullptr, 2, initiator_ids) == 5 * 4);
	assert_true(PREDICT_MESSAGES(EXACT, &ringnl_ring, 8, nullptr, 3) == 24);
	assert_true(PREDICT_MESSAGES(EXACT, &ringnl_echo, 8, nullptr, 1, .edge_count = 11) == 22);
	assert_true(PREDICT_MESSAGES(BOUND, &ringnl_ghs, 8, nullptr, 8, .edge_count = 11) == 142);
	assert_true(PREDICT_MESSAGES(LOWER_BOUND, &ringnl_raft, 8, nullptr, 8) == 14);
	assert_true(PREDICT_MESSAGES(BOUND, &ringnl_echo, 8, nullptr, 3, .edge_count = 11) == 66);
	assert_true(PREDICT_MESSAGES(BOUND, &ringnl_superpeer, 10, nullptr, 3) == 27);
}

static void test_other_cases_predict_bound_or_none(void **state)
{
	struct ringnl_alg unknown_alg = ringnl_lcr;
	struct ringnl_theory_case theory_case = { &unknown_alg, 8 };

	assert_true(predict_messages(theory_case, RINGNL_PREDICTION_BOUND) == 36);
	assert_int_equal(ringnl_predict_rounds(&theory_case).kind, RINGNL_PREDICTION_NONE);
	unknown_alg.most_messages = nullptr;
	predict_messages(theory_case, RINGNL_PREDICTION_NONE);

	assert_true(PREDICT_MESSAGES(BOUND, &ringnl_peterson, 64) == 832);
	assert_true(PREDICT_MESSAGES(BOUND, &ringnl_ring, 8, .initiator_count = 0) == 64);
	assert_true(PREDICT_MESSAGES(BOUND, &ringnl_lcr, 8, .has_crashes = true) == 36);
	PREDICT_MESSAGES(NONE, &ringnl_ring, 8, nullptr, 1, .has_crashes = true);
	PREDICT_MESSAGES(NONE, &ringnl_lasvegas, 8, .has_crashes = true);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_lasvegas_mean_phases),
		cmocka_unit_test(test_phase_distribution_matches_mean),
		cmocka_unit_test(test_lasvegas_async_mean_messages),
		cmocka_unit_test(test_closed_forms_on_largest_ring),
		cmocka_unit_test(test_predictions_for_several_initiators),
		cmocka_unit_test(test_other_cases_predict_bound_or_none),
	};

	return cmocka_run_group_tests_name("theory", tests, nullptr, nullptr);
}
