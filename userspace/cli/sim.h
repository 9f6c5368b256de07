/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Declarations that the files of `ringnl sim` share:
 *
 *  cmd_sim.c        runs one election or an experiment
 *  sim_options.c    parses the options
 *  sim_edge_file.c  reads the file of --edges-file
 *  sim_plan.c       validates them and builds the scenarios
 *  sim_table.c      prints an experiment as a table
 *  sim_plots.c      writes an experiment as an HTML page
 *  run_rows.c       writes a row for each run of an experiment
 *
 * `ringnl elect --runs` also uses the last three.
 */
#ifndef RINGNL_CLI_SIM_H
#define RINGNL_CLI_SIM_H

#include "call.h"
#include "sim/experiment.h"
#include "util/error.h"

struct ringnl_number_list {
	u32 min, max; /* the range that the option accepts */
	u32 *items;
	u32 count;
};

struct ringnl_sim_options {
	struct ringnl_call_settings call;
	const struct ringnl_alg **algs;
	u32 alg_count;
	bool all_algs;
	struct ringnl_number_list ids;
	struct ringnl_number_list sizes;
	struct ringnl_number_list capacities;
	const char *graph_option; /* the option that gave @edges or @graph, or NULL */
	struct ringnl_edge_list edges;
	struct ringnl_graph_spec graph;
	struct ringnl_schedule schedule;
	struct ringnl_link_delay *link_delays;
	u32 link_delay_count;
	struct ringnl_sim_network network;
	enum ringnl_order order;
	bool has_order;
	u32 run_count;
	u32 job_count;
	bool cabled;
	bool starts_by_traversal;
	bool has_shared_seed;
	bool csv;
	bool trace;
	const char *html_path;
	const char *per_run_path;
	const char *ring_name;
};

extern const struct ringnl_option ringnl_sim_options[];

static inline bool ringnl_sim_is_comparison(const struct ringnl_sim_options *options)
{
	return options->alg_count > 1 || options->sizes.count > 1 || options->run_count ||
	       options->csv || options->per_run_path;
}

/* Fills the empty @list with distinct edges. Returns an error with the path and line, or NULL. */
const char *ringnl_read_edge_file(const char *path, struct ringnl_edge_list *list);

/* Fills the empty @ids with the ends of the edges, in ascending order. */
void ringnl_list_edge_ids(const struct ringnl_edge_list *list, struct ringnl_number_list *ids);

/* Returns a usage error or NULL. In both cases, the caller frees @experiment. */
const char *ringnl_plan_experiment(const struct ringnl_sim_options *options,
				   struct ringnl_experiment *experiment);

void ringnl_experiment_print(const struct ringnl_experiment *experiment);

/* Writes the HTML page to @path. Returns an error message or NULL. */
const char *ringnl_experiment_plot(const struct ringnl_experiment *experiment, const char *path);

/* Writes CSV to @path, or JSON if it ends in ".json". Returns an error message or NULL. */
const char *ringnl_experiment_write_runs(const struct ringnl_experiment *experiment,
					 const char *path);

/* Prints the table, and writes each file whose path is not NULL. Reports any error. */
enum ringnl_exit ringnl_experiment_report(const struct ringnl_experiment *experiment,
					  const char *per_run_path, const char *html_path);

#endif
