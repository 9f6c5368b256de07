// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "command.h"
#include "output/fault.h"
#include "output/report.h"
#include "trace/html.h"
#include "output/output.h"
#include "sim.h"
#include "util/parallel.h"

static struct ringnl_sim_options options = {
	.ids = { .min = 1, .max = U32_MAX },
	.sizes = { .min = 1, .max = RINGNL_SIM_MAX_NODES },
	.capacities = { .max = U32_MAX },
};

static const char *format_failure(const struct ringnl_scenario *scenario,
				  const struct ringnl_sim_result *result)
{
	const struct ringnl_link_delay *delay = result->failed_link_delay;

	if (delay)
		return ringnl_sprintf("--link-delay %u-%u: %s", delay->ids[0], delay->ids[1],
				      result->error);
	if (result->rejected_id)
		return ringnl_sprintf("node %u: %s", result->rejected_id, result->error);
	if (result->failed_change)
		return ringnl_sprintf("%s: %s", ringnl_format_change(result->failed_change),
				      result->error);
	if (scenario->has_shared_seed && result->outcome.fault.cause == RINGNL_CAUSE_GAVE_UP)
		return ringnl_sprintf(
			"no winner in %u phases: with --shared-seed every node draws the same random numbers, so nothing breaks the symmetry",
			RINGNL_MAX_PHASES);
	return result->error ?: ringnl_format_failure(&scenario->params, &result->outcome);
}

/* A ring that cannot be built is a usage error. */
static enum ringnl_exit report_failure(const struct ringnl_sim_result *result, const char *text)
{
	return result->is_usage_error ? ringnl_report_usage_error("%s", text) :
					ringnl_report_error("%s", text);
}

static void print_leader_history(const struct ringnl_sim_result *result)
{
	ringnl_out_open_list("leader_history");
	for (u32 i = 0; i < result->history_count; i++) {
		const struct ringnl_leaders *leaders = &result->history[i];

		ringnl_out_open_object(nullptr);
		ringnl_emit_time("time_ns", nullptr, leaders->time_ns);
		ringnl_emit_ids("leaders", nullptr, leaders->ids, leaders->count);
		ringnl_out_close();
	}
	ringnl_out_close();
	for (u32 i = 0; i < result->history_count; i++) {
		const struct ringnl_leaders *leaders = &result->history[i];

		ringnl_emit_text(i ? "" : "leaders", "%s from %s",
				 leaders->count ?
					 ringnl_format_ids(leaders->ids, leaders->count, " and ") :
					 "none",
				 ringnl_format_duration(leaders->time_ns));
	}
}

static void print_final_leaders(const struct ringnl_sim_result *result)
{
	const struct ringnl_leaders *leaders = &result->final_leaders;

	if (result->outcome.superpeer_count) {
		ringnl_emit_ids("final_superpeers", "final superpeers", leaders->ids,
				leaders->count);
	} else {
		if (leaders->count == 1)
			ringnl_emit_id("final_leader", "final leader", leaders->ids[0]);
		ringnl_emit_ids("final_leaders", leaders->count == 1 ? nullptr : "final leaders",
				leaders->ids, leaders->count);
	}
	ringnl_emit_time("failover_ns", "failover", result->failover_ns);
}

static void print_result(const struct ringnl_scenario *scenario,
			 const struct ringnl_sim_result *result, bool ends_trace)
{
	ringnl_out_open_object(nullptr);
	if (ends_trace)
		ringnl_trace_mark_last_line(result->succeeded, result->end_time_ns);
	if (result->succeeded) {
		ringnl_print_outcome(&result->outcome, &result->assignment);
	} else {
		const char *cause = ringnl_get_cause_name(result->outcome.fault.cause);

		ringnl_emit_string("cause", nullptr, result->error ? nullptr : cause);
		ringnl_emit_string("text", nullptr, format_failure(scenario, result));
	}
	if (result->history_count)
		print_leader_history(result);
	if (result->is_stable && result->change_count)
		print_final_leaders(result);
	ringnl_emit_assignment("assignment", "superpeer", &result->assignment);
	if (result->change_count)
		ringnl_emit_assignment("final_assignment", "final superpeer",
				       &result->final_assignment);
	ringnl_out_close();
}

static void warn_skipped_changes(const struct ringnl_scenario *scenario,
				 const struct ringnl_sim_result *result)
{
	bool can_watch = result->succeeded &&
			 ringnl_scenario_get_shape(scenario) == RINGNL_SIM_MEMBERS;

	for (u32 i = result->change_count; i < scenario->schedule.count; i++) {
		const struct ringnl_change *change = &scenario->schedule.changes[i];
		const char *subject =
			change->kind == RINGNL_CHANGE_CRASH ?
				ringnl_sprintf("node %u did not crash at %s", change->ids[0],
					       ringnl_format_duration(change->time_ns)) :
				ringnl_sprintf("%s was skipped", ringnl_format_change(change));

		ringnl_print_warning("%s: the election ended at %s%s", subject,
				     ringnl_format_duration(result->end_time_ns),
				     can_watch ? "; --watch continues past its end" : "");
	}
}

/* If no call succeeded, the first failure is the error. */
static void warn_failed_calls(const struct ringnl_scenario *scenario,
			      const struct ringnl_sim_result *result)
{
	for (u32 i = !result->succeeded; i < result->failed_call_count; i++) {
		const struct ringnl_failed_call *call = &result->failed_calls[i];

		ringnl_print_warning("the call of node %u failed%s%s: %s", call->caller,
				     call->time_ns ? " at " : "",
				     call->time_ns ? ringnl_format_duration(call->time_ns) : "",
				     ringnl_format_failure(&scenario->params, &call->outcome));
	}
}

static const char *format_quorum_hint(const struct ringnl_scenario *scenario,
				      const struct ringnl_sim_result *result)
{
	if (scenario->params.minority || result->has_quorum)
		return "";
	if (scenario->params.alg->flags & RINGNL_ALG_NEEDS_MAJORITY)
		return ringnl_sprintf(": they are not a majority, which %s needs",
				      scenario->params.alg->name);
	return ": they are not a majority, so they need --minority";
}

static enum ringnl_exit report_result(const struct ringnl_scenario *scenario,
				      const struct ringnl_sim_result *result, bool is_json)
{
	bool must_recover = scenario->params.watch_ns ||
			    ringnl_schedule_find_call_trigger(&scenario->schedule);

	if (options.trace && !is_json && result->succeeded)
		putchar('\n');
	if (result->succeeded || (options.trace && !result->is_usage_error))
		print_result(scenario, result, options.trace);
	ringnl_out_flush();
	if (!result->is_usage_error)
		warn_skipped_changes(scenario, result);
	warn_failed_calls(scenario, result);
	if (!result->succeeded)
		return report_failure(result, format_failure(scenario, result));
	if (result->split_outcome)
		return ringnl_report_error("%s", ringnl_format_failure(&scenario->params,
								       result->split_outcome));
	if (must_recover && !result->is_stable)
		return ringnl_report_error("the surviving nodes elected no new leader in %s%s",
					   ringnl_format_time(result->failover_ns),
					   format_quorum_hint(scenario, result));
	return RINGNL_EXIT_DONE;
}

struct single_run {
	const struct ringnl_scenario *scenario;
	struct ringnl_sim_result result;
};

static bool run_without_trace(void *context, u64 index)
{
	struct single_run *run = context;

	return ringnl_scenario_run(run->scenario, nullptr, &run->result);
}

/* A separate run, which the seed makes identical. A failed election gets a page too. */
static const char *write_replay_page(const struct ringnl_scenario *scenario)
{
	struct ringnl_sim_result result;
	struct ringnl_html html;

	ringnl_html_begin(&html);
	ringnl_scenario_run(scenario, &html.writer.recorder, &result);
	print_result(scenario, &result, true);
	ringnl_sim_result_free(&result);
	if (!result.is_usage_error)
		return ringnl_html_save(&html, RINGNL_PAGE_REPLAY, options.html_path);
	ringnl_html_discard(&html);
	return nullptr; /* the caller's own run reports the usage error */
}

static enum ringnl_exit run_scenario(const struct ringnl_scenario *scenario, bool is_json)
{
	struct ringnl_trace_writer writer = ringnl_trace_writer_create(is_json);
	const char *error = options.html_path ? write_replay_page(scenario) : nullptr;
	struct single_run run = { scenario };
	const struct ringnl_jobs job = { .count = 1, .context = &run, .run = run_without_trace };
	enum ringnl_exit status;

	if (error)
		return ringnl_report_error("%s", error);
	if (options.trace)
		ringnl_scenario_run(scenario, &writer.recorder, &run.result);
	else
		ringnl_jobs_run(&job);
	ringnl_trace_writer_free(&writer);
	status = report_result(scenario, &run.result, is_json);
	ringnl_sim_result_free(&run.result);
	return status;
}

static void warn_runs_with_skipped_changes(const struct ringnl_experiment *experiment)
{
	for (u32 i = 0; i < experiment->row_count; i++) {
		const struct ringnl_experiment_row *row = &experiment->rows[i];

		if (row->skipped_change_run_count)
			ringnl_print_warning(
				"%s on %s: %s of %s ended before the last timed change, and skipped it",
				row->scenario.params.alg->name,
				ringnl_format_plural(row->scenario.node_count, "node"),
				ringnl_format_count(row->skipped_change_run_count),
				ringnl_format_plural(experiment->run_count, "run"));
	}
}

static enum ringnl_exit run_experiment(struct ringnl_experiment *experiment)
{
	struct ringnl_scenario failed;
	struct ringnl_sim_result result;
	enum ringnl_exit status;
	const char *error;

	if (options.csv)
		ringnl_out_set_format(RINGNL_FORMAT_CSV);
	if (!ringnl_experiment_run(experiment, &failed, &result)) {
		error = ringnl_sprintf("%s on %s with --seed %llu: %s", failed.params.alg->name,
				       ringnl_format_plural(failed.node_count, "node"),
				       failed.params.seed, format_failure(&failed, &result));
		return report_failure(&result, error);
	}
	status = ringnl_experiment_report(experiment, options.per_run_path, options.html_path);
	warn_runs_with_skipped_changes(experiment);
	return status;
}

static enum ringnl_exit run_sim(const struct ringnl_args *args)
{
	struct ringnl_experiment experiment;
	enum ringnl_exit status;
	const char *error;

	if (options.csv && args->is_json)
		return ringnl_report_usage_error("use --csv or --json, not both");
	if (options.edges.count && !options.ids.count && !options.sizes.count)
		ringnl_list_edge_ids(&options.edges, &options.ids);
	ringnl_call_ensure_seed(&options.call);
	options.ring_name = args->has_ring_option ? args->ring : nullptr;
	error = ringnl_plan_experiment(&options, &experiment);
	if (error)
		status = ringnl_report_usage_error("%s", error);
	else if (ringnl_sim_is_comparison(&options))
		status = run_experiment(&experiment);
	else
		status = run_scenario(&experiment.rows[0].scenario, args->is_json);
	ringnl_experiment_free(&experiment);
	return status;
}

const struct ringnl_command ringnl_sim_command = {
	.name = "sim",
	.summary = "simulate elections with the kernel's own code",
	.usage = "ringnl sim --alg NAME,... (--ids ID,... | --nodes N,...) [OPTION]...",
	.description =
		"Needs neither root nor the module. One run prints what elect prints. Several\n"
		"algorithms or sizes, or --runs, print a table of measured and predicted counts.",
	.example = "ringnl sim --alg lcr --ids 3,1,4 --trace\n"
		   "ringnl sim --alg bully --ids 1,2,3,4,5 --crash 5@0 --html bully.html\n"
		   "ringnl sim --alg all --nodes 8,64 --runs 100",
	.groups = { { ringnl_sim_options, &options }, { ringnl_call_options, &options.call } },
	.run = run_sim,
};
