// SPDX-License-Identifier: GPL-2.0-only
/* Tests of the message counts and times that docs/algorithms.md gives for the ring algorithms. */
#include <math.h>

#include "trial.h"

static u64 count_messages(const struct ringnl_alg *alg, u32 node_count,
			  void (*arrange)(struct trial *trial))
{
	struct trial trial;

	trial_init(&trial, alg, node_count, 1);
	arrange(&trial);
	trial_elect(&trial);
	return trial.outcome.election_messages;
}

static struct sample sample_random_rings(const struct ringnl_alg *alg, u32 node_count,
					 u32 run_count)
{
	struct sample sample = {};
	struct trial trial;

	for (u64 seed = 0; seed < run_count; seed++) {
		trial_init(&trial, alg, node_count, seed);
		trial_shuffle(&trial);
		trial_elect(&trial);
		sample_add(&sample, trial.outcome.election_messages);
	}
	return sample;
}

static void test_hp_message_counts(void **state)
{
	struct sample sample = sample_random_rings(&ringnl_hp, 64, 200);

	assert_int_equal(count_messages(&ringnl_hp, 64, trial_set_bit_reversed), 442);
	assert_int_equal(count_messages(&ringnl_peterson, 64, trial_set_bit_reversed), 832);
	assert_int_equal(count_messages(&ringnl_hp, 64, trial_set_descending), 128);
	sample_assert_mean(&sample, 398);
}

/* Approaches the worst case by hill climbing: keeps each swap of two ids that saves no message. */
static void test_hp_meets_bound_on_worst_case_rings(void **state)
{
	struct trial worst, trial;

	for (u32 node_count = 7; node_count <= 13; node_count++) {
		trial_init(&worst, &ringnl_hp, node_count, node_count);
		for (u32 step = 0; step < 200; step++) {
			u32 a = trial_random_below(&worst, node_count),
			    b = trial_random_below(&worst, node_count);

			trial = worst;
			trial.ids[a] = worst.ids[b];
			trial.ids[b] = worst.ids[a];
			trial_elect(&trial);
			trial_assert(&trial, trial.outcome.announce_messages == node_count);
			if (trial.outcome.election_messages >= worst.outcome.election_messages)
				worst = trial;
		}
		trial_assert(&worst, worst.outcome.election_messages <
					     1.271 * node_count * log2(node_count) + node_count);
	}
}

static void test_flood_message_counts(void **state)
{
	struct trial trial;

	assert_int_equal(count_messages(&ringnl_flood, 64, trial_set_bit_reversed), 288);
	assert_int_equal(count_messages(&ringnl_flood, 64, trial_set_descending), 1151);
	for (u32 node_count = 1; node_count <= 64; node_count++) {
		trial_init(&trial, &ringnl_flood, node_count, 1);
		trial_set_descending(&trial);
		trial_elect(&trial);
		trial_assert(&trial, trial.outcome.round_count == node_count / 2);
		trial_assert(&trial, trial.outcome.announce_messages == 0);
		trial_assert(&trial, trial.outcome.election_messages ==
					     ringnl_flood.most_messages(node_count, 1));
	}
}

static void assert_decides_within(const struct ringnl_alg *alg, u32 traversals)
{
	struct trial trial;

	for (u64 seed = 0; seed < 200; seed++) {
		trial_init(&trial, alg, 1 + seed % 64, seed);
		trial_shuffle(&trial);
		trial_bound_delays(&trial);
		trial_elect(&trial);
		trial_assert(&trial, trial.win_time_ns <=
					     trial.last_start_ns + traversals * trial.node_count *
									   TRIAL_MAX_DELAY_NS);
	}
}

static void test_async_algorithms_take_linear_time(void **state)
{
	assert_decides_within(&ringnl_lcr_async, 1);
	assert_decides_within(&ringnl_peterson, 3);
	assert_decides_within(&ringnl_hp, 3);
	assert_decides_within(&ringnl_echo, 3);
}

static void test_peterson_never_elects_largest_id(void **state)
{
	struct trial trial;

	for (u64 seed = 0; seed < 100; seed++) {
		trial_init(&trial, &ringnl_peterson, 2 + seed % 20, seed);
		trial_shuffle(&trial);
		trial_elect(&trial);
		trial_assert(&trial, trial.outcome.leader != trial.node_count);
	}
}

static void test_too_long_election_fails_immediately(void **state)
{
	static const struct {
		const struct ringnl_alg *alg;
		u32 smallest_id;
	} cases[] = {
		{ &ringnl_timeslice, U32_MAX - 1 }, { &ringnl_varspeeds, 40 },
		{ &ringnl_varspeeds, 62 },	    { &ringnl_varspeeds, 64 },
		{ &ringnl_varspeeds, U32_MAX - 1 },
	};
	struct trial trial;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		trial_init(&trial, cases[i].alg, 2, 1);
		trial.ids[0] = cases[i].smallest_id;
		trial.ids[1] = U32_MAX;
		trial_run(&trial);
		trial_assert(&trial, trial.outcome.fault.cause == RINGNL_CAUSE_TOO_LONG);
		trial_assert(&trial, trial.outcome.elapsed_ns < NSEC_PER_MSEC);
	}
	assert_true(ringnl_varspeeds.min_rounds(1, 62) == 1ULL << 62);
	assert_true(ringnl_varspeeds.min_rounds(2, 62) == RINGNL_NEVER);
}

/*
 * Pearson's chi-squared test. The cube root makes the statistic nearly normal, and the test fails
 * at four standard deviations.
 */
static void assert_distribution(const u32 *observed, const double *probabilities, u32 class_count,
				u32 run_count)
{
	double chi_squared = 0, variance = 2.0 / 9 / (class_count - 1);

	for (u32 i = 0; i < class_count; i++)
		chi_squared += pow(observed[i] - run_count * probabilities[i], 2) /
			       (run_count * probabilities[i]);
	print_message("# chi-squared %.1f with %u degrees of freedom\n", chi_squared,
		      class_count - 1);
	assert_true(cbrt(chi_squared / (class_count - 1)) < 1 - variance + 4 * sqrt(variance));
}

static void assert_uniform(const u32 *win_counts, u32 node_count, u32 run_count)
{
	double probabilities[TRIAL_MAX_NODES];

	for (u32 index = 0; index < node_count; index++)
		probabilities[index] = 1.0 / node_count;
	assert_distribution(win_counts, probabilities, node_count, run_count);
}

static const struct {
	u32 node_count, run_count;
	double phases, mean_async_messages;
} anonymous_cases[] = {
	{ 2, 20000, 2, 7.0 / 3 },
	{ 8, 10000, 2.345416, 9.918 },
	{ 64, 2000, 2.430044, 80.49 },
};

static void test_lasvegas_phase_and_winner_distributions(void **state)
{
	enum {
		CLASS_COUNT = 7
	}; /* 1 to 6 phases, and more */
	struct trial trial;

	for (size_t i = 0; i < ARRAY_SIZE(anonymous_cases); i++) {
		u32 node_count = anonymous_cases[i].node_count,
		    run_count = anonymous_cases[i].run_count;
		u32 win_counts[TRIAL_MAX_NODES] = {}, phase_histogram[CLASS_COUNT] = {};
		struct sample phases = {}, traversals = {};
		double probabilities[CLASS_COUNT] = { [CLASS_COUNT - 1] = 1 };

		for (u64 seed = 0; seed < run_count; seed++) {
			trial_init(&trial, &ringnl_lasvegas, node_count, seed);
			trial_elect(&trial);
			trial_assert(&trial, trial.outcome.round_count % node_count == 0);
			sample_add(&phases, trial.outcome.round_count / node_count);
			sample_add(&traversals,
				   (double)trial.outcome.election_messages / node_count);
			phase_histogram[ringnl_min(trial.outcome.round_count / node_count,
						   CLASS_COUNT) -
					1]++;
			win_counts[trial.outcome.leader - 1]++;
		}
		sample_assert_mean(&phases, anonymous_cases[i].phases);
		sample_assert_mean(&traversals, anonymous_cases[i].phases);
		assert_uniform(win_counts, node_count, run_count);

		ringnl_predict_phase_distribution(node_count, probabilities, CLASS_COUNT - 1);
		for (u32 length = 0; length < CLASS_COUNT - 1; length++)
			probabilities[CLASS_COUNT - 1] -= probabilities[length];
		assert_distribution(phase_histogram, probabilities, CLASS_COUNT, run_count);
	}
}

static void test_lasvegas_async_is_linear_and_uniform(void **state)
{
	struct trial trial;

	for (size_t i = 0; i < ARRAY_SIZE(anonymous_cases); i++) {
		u32 node_count = anonymous_cases[i].node_count,
		    run_count = anonymous_cases[i].run_count;
		u32 win_counts[TRIAL_MAX_NODES] = {};
		struct sample sample = {};

		for (u64 seed = 0; seed < run_count; seed++) {
			trial_init(&trial, &ringnl_lasvegas_async, node_count, seed);
			trial_elect(&trial);
			trial_assert(&trial, trial.outcome.announce_messages == node_count);
			sample_add(&sample, trial.outcome.election_messages);
			win_counts[trial.outcome.leader - 1]++;
		}
		sample_assert_mean(&sample, anonymous_cases[i].mean_async_messages);
		assert_uniform(win_counts, node_count, run_count);
	}
}

/* With this seed, both nodes of a ring of two are candidates at once and draw the same ticket. */
#define COLLISION_SEED 13807417733ULL

static void test_lasvegas_async_retries_after_collision(void **state)
{
	struct trial trial;

	trial_init(&trial, &ringnl_lasvegas_async, 2, COLLISION_SEED);
	trial_elect(&trial);
	/* Both bids traverse the whole ring. In the retry, only the better bid does. */
	assert_int_equal(trial.outcome.election_messages, 4 + 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_hp_message_counts),
		cmocka_unit_test(test_hp_meets_bound_on_worst_case_rings),
		cmocka_unit_test(test_flood_message_counts),
		cmocka_unit_test(test_async_algorithms_take_linear_time),
		cmocka_unit_test(test_peterson_never_elects_largest_id),
		cmocka_unit_test(test_too_long_election_fails_immediately),
		cmocka_unit_test(test_lasvegas_phase_and_winner_distributions),
		cmocka_unit_test(test_lasvegas_async_is_linear_and_uniform),
		cmocka_unit_test(test_lasvegas_async_retries_after_collision),
	};

	return cmocka_run_group_tests_name("complexity", tests, nullptr, nullptr);
}
