// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "core/elect/elect.h"
#include "elect.h"
#include "output/report.h"
#include "util/file.h"
#include "output/output.h"
#include "record/tracer.h"
#include "replay.h"
#include "util/signals.h"

static struct ringnl_elect_options options;

static const struct ringnl_option alg_options[] = {
	{ "alg", "NAME", "the algorithm: 'ringnl algs' lists them", ringnl_set_string }, {}
};

#define OFFSET(field) offsetof(struct ringnl_elect_options, field)

static const struct ringnl_option elect_options[] = {
	{ "watch", "TIME", "probe the leader at this interval; re-elect if it fails",
	  ringnl_set_watch, OFFSET(call.params.watch_ns) },
	{ "runs", "R", "call R elections with consecutive seeds, and print a table",
	  ringnl_set_run_count, OFFSET(run_count) },
	{ "csv", nullptr, "print the table as CSV", ringnl_set_flag, OFFSET(csv) },
	{ "per-run", "FILE", "write a row for each run: CSV, or JSON if FILE ends in .json",
	  ringnl_set_output_file, OFFSET(per_run_path) },
	{ "html", "FILE", "write the table's plots, or a replay if every node is in this kernel",
	  ringnl_set_output_file, OFFSET(html_path) },
	{}
};

static bool is_table_requested(void)
{
	return options.run_count || options.csv || options.per_run_path;
}

static const char *format_unknown_alg(void)
{
	return ringnl_sprintf("unknown algorithm '%s': 'ringnl algs' lists them", options.alg_name);
}

/* If the tool does not know the algorithm, a newer module may: it validates the parameters. */
static const char *validate_options(const struct ringnl_args *args)
{
	const char *error = ringnl_check_distinct_outputs(options.per_run_path, options.html_path);

	if (error)
		return error;
	if (!options.alg_name)
		return "specify an algorithm with --alg: 'ringnl algs' lists them";
	if (strlen(options.alg_name) >= RINGNL_ALG_NAME_SIZE)
		return format_unknown_alg();
	if (options.csv && args->is_json)
		return "use --csv or --json, not both";
	if (options.call.params.watch_ns && is_table_requested())
		return "--watch is for one election: omit --runs, --csv and --per-run";
	options.call.params.alg = ringnl_alg_find(options.alg_name);
	if (!options.call.params.alg && is_table_requested())
		return format_unknown_alg();
	return options.call.params.alg ? ringnl_elect_validate_params(&options.call.params) :
					 nullptr;
}

static bool has_module_alg(struct ringnl_client *client)
{
	struct ringnl_alg_info *algs;
	int count = ringnl_client_list_algs(client, &algs);
	bool found = false;

	for (int i = 0; i < count; i++)
		found |= !strcmp(algs[i].name, options.alg_name);
	free(algs);
	return found;
}

/* The caller has no assignment but that of each superpeer to itself. */
static int get_superpeers(const struct ringnl_args *args, const struct ringnl_outcome *outcome,
			  struct ringnl_assignment_table *table)
{
	u32 ids[RINGNL_MAX_NODES];
	int err = ringnl_client_get_superpeers(args->client, args->ring, outcome, ids);

	for (u32 i = 0; !err && i < outcome->superpeer_count; i++)
		ringnl_assignment_table_add(table, ids[i], ids[i]);
	return err;
}

static enum ringnl_exit elect_and_report(const struct ringnl_args *args, int stop_fd,
					 struct ringnl_outcome *outcome)
{
	const char *error = ringnl_call_election(args, options.alg_name, &options.call.params,
						 stop_fd, outcome);
	struct ringnl_assignment_table table = {};

	if (error)
		return ringnl_report_error("%s", error);
	if (get_superpeers(args, outcome, &table))
		return ringnl_report_error("%s", args->client->error);

	ringnl_out_open_object(nullptr);
	ringnl_print_outcome(outcome, &table);
	ringnl_assignment_table_free(&table);
	if (options.call.params.watch_ns)
		ringnl_emit_time("watch_ns", "watched every", options.call.params.watch_ns);
	ringnl_out_close();
	return RINGNL_EXIT_DONE;
}

static const char *write_replay_page(FILE *file, u64 call_id)
{
	struct ringnl_recording recording = {};
	const char *error;

	rewind(file);
	error = ringnl_recording_read(&recording, file);
	if (!error) {
		ringnl_recording_merge(&recording);
		error = ringnl_replay_election(&recording, nullptr, call_id, options.html_path,
					       false);
	}
	ringnl_recording_free(&recording);
	return error;
}

static enum ringnl_exit elect_and_record(const struct ringnl_args *args, int stop_fd, FILE *file)
{
	struct ringnl_outcome outcome = {};
	struct ringnl_tracer tracer;
	const char *error = ringnl_tracer_start(&tracer, file);
	enum ringnl_exit status;

	if (error)
		return ringnl_report_error("%s", error);
	status = elect_and_report(args, stop_fd, &outcome);
	error = ringnl_tracer_stop(&tracer);
	if (!error && outcome.call_id)
		error = write_replay_page(file, outcome.call_id);
	return error ? ringnl_report_error("no page was written: %s", error) : status;
}

static enum ringnl_exit run_elect(const struct ringnl_args *args)
{
	int stop_fd = ringnl_catch_stop_signals(0);
	struct ringnl_outcome outcome;
	enum ringnl_exit status;
	FILE *file;

	if (!options.call.params.alg && !has_module_alg(args->client))
		return ringnl_report_usage_error("%s", format_unknown_alg());
	ringnl_call_ensure_seed(&options.call);
	if (is_table_requested())
		return ringnl_elect_repeatedly(args, &options, stop_fd);
	if (!options.html_path)
		return elect_and_report(args, stop_fd, &outcome);
	file = tmpfile();
	if (!file)
		return ringnl_report_error("cannot create a temporary file: %m");
	status = elect_and_record(args, stop_fd, file);
	fclose(file);
	return status;
}

const struct ringnl_command ringnl_elect_command = {
	.name = "elect",
	.summary = "call an election, and print its result",
	.usage = "ringnl elect --alg NAME [OPTION...]",
	.description =
		"Calls an election from this node, waits, and prints the leader and the totals\n"
		"for the whole ring. Ctrl-C cancels it. Times take a unit: us, ms or s.\n"
		"With --runs, prints the table of sim for the elections that succeeded.",
	.example = "ringnl elect --alg lasvegas --seed 58\n"
		   "ringnl elect --alg lasvegas --runs 200 --per-run runs.csv",
	.groups = { { alg_options, &options.alg_name },
		    { ringnl_call_options, &options.call },
		    { elect_options, &options } },
	.needs_module = true,
	.validate = validate_options,
	.run = run_elect,
};
