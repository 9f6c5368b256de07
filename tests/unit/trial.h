/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs one simulated election and checks its outcome, for the tests of the algorithms. */
#ifndef RINGNL_TESTS_TRIAL_H
#define RINGNL_TESTS_TRIAL_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "../lib/sim_control.h"
#include "trace/theory.h"

#define TRIAL_MAX_NODES 256
#define TRIAL_MAX_DELAY_NS 100000 /* the delay bound of trial_bound_delays() */

/*
 * Node @index stalls for @stall_ns, or crashes if that is 0, @delay_ns after the algorithm starts.
 */
struct trial_fault {
	u32 index;
	u64 delay_ns;
	u64 stall_ns;
};

struct trial {
	u32 node_count;
	u32 ids[TRIAL_MAX_NODES]; /* the first is the caller */
	u32 initiators[TRIAL_MAX_NODES];
	bool is_crashed[TRIAL_MAX_NODES]; /* before the call, or through @faults */
	struct trial_fault faults[2];
	u32 fault_count;
	struct ringnl_sim_setup setup; /* trial_run() sets node_count, ids and hooks */
	struct ringnl_elect_params params; /* trial_run() sets initiators */
	struct ringnl_sim_hooks observer; /* optional; only its trace hook is called */
	u64 rng_state;

	/* Results. The times are those of the last attempt. */
	struct ringnl_outcome outcome;
	u32 leader_ids[TRIAL_MAX_NODES]; /* according to each node */
	u32 started_count; /* the expected number of initiators */
	u32 slow_abort_count; /* started attempts that RINGNL_CAUSE_SLOW aborted */
	u64 first_start_ns;
	u64 last_start_ns;
	u64 win_time_ns;
	u64 last_decision_ns;

	struct ringnl_sim *sim;
	u64 attempt;
};

/*
 * Uses ids 1 to @node_count in order, on the simplest topology that @alg supports. @seed determines
 * all random choices.
 */
void trial_init(struct trial *trial, const struct ringnl_alg *alg, u32 node_count, u64 seed);

u32 trial_random_below(struct trial *trial, u32 bound);
void trial_shuffle(struct trial *trial);
void trial_set_descending(struct trial *trial);
void trial_set_bit_reversed(struct trial *trial); /* node_count must be a power of two */

/* Advances @ids to the next permutation. Returns false after the last. */
bool trial_next_permutation(u32 *ids, u32 count);

void trial_add_initiator(struct trial *trial, u32 index);
void trial_pick_initiators(struct trial *trial, u32 count); /* among the live nodes */

/* Selects random delays below TRIAL_MAX_DELAY_NS, and uses that bound as the round length. */
void trial_bound_delays(struct trial *trial);

/* Runs the election without checking its outcome. */
void trial_run(struct trial *trial);

/*
 * Runs the election. Fails the test unless it succeeds, the live nodes agree on a live winner of
 * the declared kind, and the counts are within the declared bounds. The bounds are not checked
 * after a crash.
 */
void trial_elect(struct trial *trial);

struct ringnl_theory_case trial_get_theory_case(const struct trial *trial);
u32 trial_get_index(const struct trial *trial, u32 id);

/* An assertion that prints the trial's algorithm, seed, ids and outcome if it fails. */
#define trial_assert(trial, condition) trial_check(trial, condition, #condition, __FILE__, __LINE__)
void trial_check(const struct trial *trial, bool is_true, const char *message, const char *file,
		 int line);

struct sample {
	double count, sum, sum_of_squares;
};

void sample_add(struct sample *sample, double value);

/* Asserts that the sample mean is within four standard errors of @expected. */
void sample_assert_mean(const struct sample *sample, double expected);

#endif
