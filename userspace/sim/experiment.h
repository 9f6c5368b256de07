/* SPDX-License-Identifier: GPL-2.0-only */
/* An experiment runs several scenarios many times, and computes the comparison table's data. */
#ifndef RINGNL_SIM_EXPERIMENT_H
#define RINGNL_SIM_EXPERIMENT_H

#include <stdatomic.h>

#include "scenario.h"

struct ringnl_series {
	u64 *values; /* one per run */
	bool is_measured; /* if not, the values are 0 */
	double mean;
	double stddev; /* sample standard deviation */
	u64 min;
	u64 max;
	struct ringnl_prediction theory;
};

/* The results of one run that the table does not aggregate. */
struct ringnl_run_details {
	u32 node_count;
	u32 leader; /* 0 with several leaders */
	u32 attempt_count;
	u64 announce_messages;
	u64 frame_count;
	u64 elapsed_ns;
};

struct ringnl_experiment_row {
	struct ringnl_scenario scenario; /* input; run i adds i to its seed */
	struct ringnl_series series[__RINGNL_MEASURE_COUNT];
	struct ringnl_type_count types[RINGNL_MAX_TYPES + 1]; /* summed over the runs */
	u32 type_count;
	struct ringnl_run_details *details; /* one per run, if the experiment has_details */
	u64 *type_values[RINGNL_MAX_TYPES + 1]; /* likewise, for each of @types */
	bool omits_theory; /* input: @scenario does not fully describe the runs */
	atomic_uint skipped_change_run_count; /* runs that ended before their last change */
};

struct ringnl_experiment {
	struct ringnl_experiment_row *rows;
	u32 row_count;
	u32 run_count;
	u32 thread_count; /* 0 for one per core, limited by memory */
	bool has_details;
	bool is_from_kernel; /* the runs are real elections, which the caller adds */
};

static inline u64 ringnl_get_run_seed(u64 first_seed, u32 run)
{
	return (first_seed + run) & RINGNL_MAX_SEED;
}

/*
 * The steps of ringnl_experiment_run(), for runs that are not simulated. The caller may reduce
 * run_count before the last step.
 */
void ringnl_experiment_alloc_series(struct ringnl_experiment *experiment);
void ringnl_experiment_add_run(const struct ringnl_experiment *experiment,
			       struct ringnl_experiment_row *row, u32 run,
			       const struct ringnl_outcome *outcome);
void ringnl_experiment_summarize(struct ringnl_experiment *experiment);

/* Fills in the series and returns true, or stores the first failed run in @failed and @result. */
bool ringnl_experiment_run(struct ringnl_experiment *experiment, struct ringnl_scenario *failed,
			   struct ringnl_sim_result *result);

void ringnl_experiment_free(struct ringnl_experiment *experiment);

#endif
