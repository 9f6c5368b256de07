/* SPDX-License-Identifier: GPL-2.0-only */
/* Helpers for tests that step through a simulation. The node at index 0 calls the elections. */
#ifndef RINGNL_TESTS_SIM_HELPERS_H
#define RINGNL_TESTS_SIM_HELPERS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "../lib/sim_control.h"

#define PERCENT (RINGNL_MILLION / 100)

static inline struct ringnl_sim *create_sim(struct ringnl_sim_setup setup)
{
	const char *error;
	struct ringnl_sim *sim = ringnl_sim_new(&setup, &error);

	assert_non_null(sim);
	return sim;
}

static inline void start_election(struct ringnl_sim *sim, const struct ringnl_alg *alg)
{
	assert_null(
		ringnl_sim_call(sim, 0, &(struct ringnl_elect_params){ .alg = alg, .seed = 1 }));
}

static inline struct ringnl_outcome run_election(struct ringnl_sim *sim,
						 const struct ringnl_alg *alg)
{
	start_election(sim, alg);
	return *ringnl_sim_wait_for_outcome(sim, 0);
}

static inline void isolate_node(struct ringnl_sim *sim, u32 index, u32 node_count)
{
	for (u32 other = 0; other < node_count; other++) {
		ringnl_sim_block_link(sim, index, other);
		ringnl_sim_block_link(sim, other, index);
	}
}

static inline void free_sim(struct ringnl_sim *sim)
{
	assert_int_equal(ringnl_sim_free(sim), 0);
}

#endif
