// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <pthread.h>
#include <unistd.h>

#include "util/parallel.h"
#include "pool.h"
#include "experiment.h"

#define BYTES_PER_NODE 1024

struct job_context {
	struct ringnl_experiment *experiment;
	pthread_mutex_t lock; /* protects the rows, and the members below */
	u64 failed_index;
	struct ringnl_sim_result *result;
};

/* Jobs cycle through the rows, so that a row that always fails is detected early. */
static struct ringnl_scenario get_scenario(const struct ringnl_experiment *experiment, u64 index)
{
	struct ringnl_scenario scenario = experiment->rows[index % experiment->row_count].scenario;

	scenario.counts_only = !experiment->has_details;
	scenario.params.seed = ringnl_get_run_seed(scenario.params.seed,
						   index / experiment->row_count);
	return scenario;
}

void ringnl_experiment_alloc_series(struct ringnl_experiment *experiment)
{
	u32 run_count = experiment->run_count;

	for (u32 i = 0; i < experiment->row_count; i++) {
		struct ringnl_experiment_row *row = &experiment->rows[i];

		for (int measure = 0; measure < __RINGNL_MEASURE_COUNT; measure++)
			row->series[measure].values = ringnl_sim_calloc(run_count, sizeof(u64));
		if (experiment->has_details)
			row->details = ringnl_sim_calloc(run_count, sizeof(*row->details));
	}
}

void ringnl_experiment_add_run(const struct ringnl_experiment *experiment,
			       struct ringnl_experiment_row *row, u32 run,
			       const struct ringnl_outcome *outcome)
{
	for (int measure = 0; measure < __RINGNL_MEASURE_COUNT; measure++) {
		row->series[measure].values[run] = ringnl_get_measure(outcome, measure);
		row->series[measure].is_measured = ringnl_has_measure(outcome, measure);
	}
	for (u32 i = 0; i < outcome->type_count; i++) {
		memcpy(row->types[i].name, outcome->types[i].name, sizeof(row->types[i].name));
		row->types[i].count += outcome->types[i].count;
		if (!row->details)
			continue;
		if (!row->type_values[i])
			row->type_values[i] = ringnl_sim_calloc(experiment->run_count, sizeof(u64));
		row->type_values[i][run] = outcome->types[i].count;
	}
	row->type_count = ringnl_max(row->type_count, outcome->type_count);
	if (row->details)
		row->details[run] = (struct ringnl_run_details){
			.node_count = outcome->node_count,
			.leader = outcome->leader,
			.attempt_count = outcome->attempt_count,
			.announce_messages = outcome->announce_messages,
			.frame_count = outcome->frame_count,
			.elapsed_ns = outcome->elapsed_ns,
		};
}

static bool run_job(void *context, u64 index)
{
	struct job_context *shared = context;
	const struct ringnl_experiment *experiment = shared->experiment;
	struct ringnl_experiment_row *row = &experiment->rows[index % experiment->row_count];
	struct ringnl_scenario scenario = get_scenario(experiment, index);
	u32 run = index / experiment->row_count;
	struct ringnl_sim_result result;

	if (ringnl_scenario_run(&scenario, nullptr, &result)) {
		pthread_mutex_lock(&shared->lock);
		ringnl_experiment_add_run(experiment, row, run, &result.outcome);
		pthread_mutex_unlock(&shared->lock);
		if (result.change_count < scenario.schedule.count)
			row->skipped_change_run_count++;
		return true;
	}
	pthread_mutex_lock(&shared->lock);
	if (index < shared->failed_index) {
		shared->failed_index = index;
		*shared->result = result;
	}
	pthread_mutex_unlock(&shared->lock);
	return false;
}

static void compute_statistics(struct ringnl_series *series, u32 run_count)
{
	double sum = 0, square_sum = 0;

	series->min = U64_MAX;
	for (u32 run = 0; run < run_count; run++) {
		sum += series->values[run];
		series->min = ringnl_min(series->min, series->values[run]);
		series->max = ringnl_max(series->max, series->values[run]);
	}
	series->mean = sum / run_count;
	for (u32 run = 0; run < run_count; run++)
		square_sum += pow(series->values[run] - series->mean, 2);
	series->stddev = run_count > 1 ? sqrt(square_sum / (run_count - 1)) : 0;
}

void ringnl_experiment_summarize(struct ringnl_experiment *experiment)
{
	for (u32 i = 0; i < experiment->row_count; i++) {
		struct ringnl_experiment_row *row = &experiment->rows[i];
		struct ringnl_prediction theories[__RINGNL_MEASURE_COUNT] = {};

		if (!row->omits_theory)
			ringnl_scenario_predict(&row->scenario, theories);
		for (int measure = 0; measure < __RINGNL_MEASURE_COUNT; measure++) {
			compute_statistics(&row->series[measure], experiment->run_count);
			row->series[measure].theory = theories[measure];
		}
	}
}

static u32 get_max_threads(const struct ringnl_experiment *experiment)
{
	u64 memory_bytes = (u64)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), node_count = 1;

	for (u32 i = 0; i < experiment->row_count; i++)
		node_count = ringnl_max(node_count, experiment->rows[i].scenario.node_count);
	return ringnl_min(ringnl_get_cpu_count(),
			  memory_bytes / 2 / (node_count * BYTES_PER_NODE) ?: 1);
}

bool ringnl_experiment_run(struct ringnl_experiment *experiment, struct ringnl_scenario *failed,
			   struct ringnl_sim_result *result)
{
	struct job_context shared = { experiment, PTHREAD_MUTEX_INITIALIZER, U64_MAX, result };
	const struct ringnl_jobs jobs = {
		.count = (u64)experiment->row_count * experiment->run_count,
		.thread_count = experiment->thread_count ?: get_max_threads(experiment),
		.context = &shared,
		.run = run_job,
	};

	ringnl_experiment_alloc_series(experiment);
	if (ringnl_jobs_run(&jobs) < jobs.count) {
		*failed = get_scenario(experiment, shared.failed_index);
		return false;
	}
	ringnl_experiment_summarize(experiment);
	return true;
}

void ringnl_experiment_free(struct ringnl_experiment *experiment)
{
	for (u32 i = 0; i < experiment->row_count; i++) {
		for (int measure = 0; measure < __RINGNL_MEASURE_COUNT; measure++)
			free(experiment->rows[i].series[measure].values);
		for (u32 type = 0; type < experiment->rows[i].type_count; type++)
			free(experiment->rows[i].type_values[type]);
		free(experiment->rows[i].details);
	}
	free(experiment->rows);
}
