// SPDX-License-Identifier: GPL-2.0-only
/* Tests of lcr-async when only some nodes start it. */
#include "trial.h"

static void elect_as_predicted(struct trial *trial)
{
	struct ringnl_theory_case theory_case;
	struct ringnl_prediction prediction;

	trial_elect(trial);
	theory_case = trial_get_theory_case(trial);
	prediction = ringnl_predict_messages(&theory_case);
	trial_assert(trial, prediction.kind == RINGNL_PREDICTION_EXACT);
	trial_assert(trial, trial->outcome.election_messages == prediction.value);
}

/* The message travels to the largest id, which then goes around the ring. */
static void test_one_initiator_costs_n_plus_distance_to_largest_id(void **state)
{
	struct trial trial;

	for (u32 n = 1; n <= 16; n++) {
		for (u32 distance = 0; distance < n; distance++) {
			trial_init(&trial, &ringnl_lcr_async, n, 100 * n + distance);
			trial_shuffle(&trial);
			trial_bound_delays(&trial);
			trial_add_initiator(&trial,
					    (trial_get_index(&trial, n) + n - distance) % n);
			elect_as_predicted(&trial);
			trial_assert(&trial, trial.outcome.election_messages == n + distance);
			trial_assert(&trial,
				     trial.win_time_ns <= trial.last_start_ns +
								  (2 * n - 1) * TRIAL_MAX_DELAY_NS);
		}
	}
}

/* Also shows that the declared bound is attained for every number of initiators. */
static void test_every_order_and_initiator_set_of_five_nodes(void **state)
{
	u32 ids[] = { 1, 2, 3, 4, 5 }, n = ARRAY_SIZE(ids);
	u64 max_counts[ARRAY_SIZE(ids) + 1] = {};
	struct trial trial;

	do {
		for (u32 initiator_mask = 1; initiator_mask < 1U << n; initiator_mask++) {
			trial_init(&trial, &ringnl_lcr_async, n, initiator_mask);
			memcpy(trial.ids, ids, sizeof(ids));
			for (u32 index = 0; index < n; index++)
				if (initiator_mask >> index & 1)
					trial_add_initiator(&trial, index);
			elect_as_predicted(&trial);
			max_counts[trial.started_count] =
				ringnl_max(max_counts[trial.started_count],
					   trial.outcome.election_messages);
		}
	} while (trial_next_permutation(ids, n));
	for (u32 count = 1; count <= n; count++)
		assert_int_equal(max_counts[count], ringnl_lcr_async.most_messages(n, count));
}

static void test_mean_for_one_initiator_over_every_order(void **state)
{
	for (u32 initiator = 1; initiator <= 4; initiator++) {
		const struct ringnl_theory_case theory_case = { .alg = &ringnl_lcr_async,
								.node_count = 4,
								.initiator_count = 1,
								.initiator_ids = &initiator };
		u32 ids[] = { 1, 2, 3, 4 };
		struct trial trial;
		u64 sum = 0;

		do {
			trial_init(&trial, &ringnl_lcr_async, 4, 1);
			memcpy(trial.ids, ids, sizeof(ids));
			trial_add_initiator(&trial, trial_get_index(&trial, initiator));
			trial_elect(&trial);
			sum += trial.outcome.election_messages;
		} while (trial_next_permutation(ids, 4));
		assert_true(sum == 24 * ringnl_predict_messages(&theory_case).value);
	}
}

static void test_every_node_starts_by_default(void **state)
{
	struct trial trial;

	trial_init(&trial, &ringnl_lcr_async, 8, 1);
	trial_set_descending(&trial);
	elect_as_predicted(&trial);
	assert_int_equal(trial.outcome.election_messages, 8 * 9 / 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_one_initiator_costs_n_plus_distance_to_largest_id),
		cmocka_unit_test(test_every_order_and_initiator_set_of_five_nodes),
		cmocka_unit_test(test_mean_for_one_initiator_over_every_order),
		cmocka_unit_test(test_every_node_starts_by_default),
	};

	return cmocka_run_group_tests_name("lcr-async", tests, nullptr, nullptr);
}
