/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The driver that all fault searches share: command line, threads and replay.
 *
 *   PROGRAM [--runs N] [--first SEED] [--jobs N]   search, and print TAP
 *   PROGRAM --seed SEED                            replay one trial, and print its log
 */
#ifndef RINGNL_SEARCH_H
#define RINGNL_SEARCH_H

#include "core/base.h"

#define RINGNL_SEARCH_MAX_GOALS 64

/* A trial must be a deterministic function of its seed. */
struct ringnl_trial {
	u64 seed;
	u64 rng_state;
	bool verbose;
	bool failed;
	u64 goal_mask; /* a bit for each coverage goal reached */
};

struct ringnl_search {
	const char *description; /* the test name in the TAP output */
	u64 run_count; /* the default of --runs */
	void (*run)(struct ringnl_trial *trial);
	/* NULL-terminated. The search fails if no trial reaches one of these coverage goals. */
	const char *const *goal_names;
};

int ringnl_search_main(const struct ringnl_search *search, int argc, char **argv);

/* Both print only under --seed. */
__attribute__((format(printf, 2, 3))) void ringnl_trial_log(const struct ringnl_trial *trial,
							    const char *format, ...);
__attribute__((format(printf, 2, 3))) void ringnl_trial_fail(struct ringnl_trial *trial,
							     const char *format, ...);

static inline void ringnl_trial_mark_goal(struct ringnl_trial *trial, u32 goal)
{
	trial->goal_mask |= 1ULL << goal;
}

static inline u64 ringnl_trial_random_below(struct ringnl_trial *trial, u64 bound)
{
	return ringnl_splitmix(&trial->rng_state) % bound;
}

static inline bool ringnl_trial_random_one_in(struct ringnl_trial *trial, u32 count)
{
	return !ringnl_trial_random_below(trial, count);
}

#endif
