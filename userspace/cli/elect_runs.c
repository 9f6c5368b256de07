// SPDX-License-Identifier: GPL-2.0-only
/* `ringnl elect --runs`: an experiment of one row, whose runs are real elections. */
#include <poll.h>
#include <stdlib.h>

#include "elect.h"
#include "output/output.h"
#include "sim.h"
#include "util/progress.h"

static bool is_stop_pending(int stop_fd)
{
	return poll(&(struct pollfd){ stop_fd, POLLIN }, 1, 0) > 0;
}

/* With several leaders, the outcome lists them instead of the nodes. */
static bool has_node_ids(const struct ringnl_outcome *outcome)
{
	return outcome->leader && outcome->id_count == outcome->node_count;
}

static bool is_same_ring(const struct ringnl_outcome *first, const struct ringnl_outcome *outcome)
{
	return outcome->node_count == first->node_count &&
	       (!has_node_ids(first) ||
		!memcmp(outcome->ids, first->ids, first->id_count * sizeof(*first->ids)));
}

/* The caller does not know a graph's edges, or the ids of a ring of more than RINGNL_MAX_IDS. */
static bool is_predictable(const struct ringnl_alg *alg, const struct ringnl_outcome *outcome)
{
	if (alg->topology == RINGNL_TOPOLOGY_GRAPH ||
	    (outcome->excluded_count &&
	     (alg->flags & RINGNL_ALG_INITIATED || !ringnl_is_on_ring(alg))))
		return false;
	return has_node_ids(outcome) || alg->flags & RINGNL_ALG_ANONYMOUS ||
	       alg->winner == RINGNL_WINNER_SEVERAL;
}

/*
 * Calls the elections of @experiment until one fails or @stop_fd is readable, and sets its
 * run_count to the number that succeeded. Returns an error message, or NULL if all succeeded.
 */
static const char *call_elections(const struct ringnl_args *args,
				  struct ringnl_experiment *experiment, int stop_fd,
				  struct ringnl_outcome *first)
{
	struct ringnl_experiment_row *row = experiment->rows;
	struct ringnl_elect_params params = row->scenario.params;
	struct ringnl_progress progress = ringnl_progress_begin(experiment->run_count, "run");
	const char *error = nullptr;
	u32 run;

	for (run = 0; run < experiment->run_count && !is_stop_pending(stop_fd); run++) {
		struct ringnl_outcome outcome;

		params.seed = ringnl_get_run_seed(row->scenario.params.seed, run);
		error = ringnl_call_election(args, params.alg->name, &params, stop_fd, &outcome);
		if (!error && run && !is_same_ring(first, &outcome))
			error = "the nodes of the ring are not those of the first run";
		if (error)
			break;
		if (!run)
			*first = outcome;
		ringnl_experiment_add_run(experiment, row, run, &outcome);
		ringnl_progress_update(&progress, run + 1);
	}
	ringnl_progress_end(&progress);

	if (run < experiment->run_count) {
		const char *done =
			ringnl_sprintf("%s of %s", ringnl_format_count(run),
				       ringnl_format_plural(experiment->run_count, "run"));

		if (is_stop_pending(stop_fd))
			error = ringnl_sprintf("cancelled after %s", done);
		else
			error = ringnl_sprintf("failed after %s, with --seed %llu: %s", done,
					       params.seed, error);
	}
	experiment->run_count = run;
	return error;
}

enum ringnl_exit ringnl_elect_repeatedly(const struct ringnl_args *args,
					 const struct ringnl_elect_options *options, int stop_fd)
{
	struct ringnl_experiment_row *row = ringnl_check_alloc(calloc(1, sizeof(*row)));
	struct ringnl_experiment experiment = {
		.rows = row,
		.row_count = 1,
		.run_count = options->run_count ?: 1,
		.has_details = options->per_run_path,
		.is_from_kernel = true,
	};
	enum ringnl_exit status = RINGNL_EXIT_DONE;
	struct ringnl_outcome first;
	const char *error;

	if (options->csv)
		ringnl_out_set_format(RINGNL_FORMAT_CSV);
	row->scenario.params = options->call.params;
	ringnl_experiment_alloc_series(&experiment);
	error = call_elections(args, &experiment, stop_fd, &first);
	if (experiment.run_count) {
		row->scenario.node_count = first.node_count;
		row->scenario.ids = has_node_ids(&first) ? first.ids : nullptr;
		row->omits_theory = !is_predictable(row->scenario.params.alg, &first);
		ringnl_experiment_summarize(&experiment);
		status = ringnl_experiment_report(&experiment, options->per_run_path,
						  options->html_path);
	}
	ringnl_experiment_free(&experiment);
	return error ? ringnl_report_error("%s", error) : status;
}
