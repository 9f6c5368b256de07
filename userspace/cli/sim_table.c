// SPDX-License-Identifier: GPL-2.0-only
/* Prints an experiment as the comparison table, in text, JSON or CSV. */
#include <math.h>

#include "output/output.h"
#include "sim.h"

static const char *format_key(const char *series, const char *name)
{
	return ringnl_sprintf("%s_%s", series, name);
}

static const char *format_prediction(struct ringnl_prediction prediction)
{
	u64 tenths = llround(10 * prediction.value);

	if (prediction.kind == RINGNL_PREDICTION_MEAN)
		return ringnl_sprintf("mean %s.%llu", ringnl_format_count(tenths / 10),
				      tenths % 10);
	if (prediction.kind == RINGNL_PREDICTION_LOWER_BOUND)
		return ringnl_sprintf(">= %s", ringnl_format_count(prediction.value));
	return ringnl_sprintf("%s %s", prediction.kind == RINGNL_PREDICTION_EXACT ? "=" : "<=",
			      ringnl_format_count(prediction.value));
}

static void print_real(const char *key, const char *label, double value, bool has_value)
{
	ringnl_emit_real(key, label, has_value ? value : NAN, label ? 1 : 4);
}

static void print_count(const char *key, const char *label, u64 value, bool has_value)
{
	if (has_value)
		ringnl_emit_count(key, label, value);
	else
		ringnl_emit_null(key, label);
}

/* Prints the text columns of @measure. Only with @is_detailed do they include the spread. */
static void print_columns(const struct ringnl_experiment_row *row, enum ringnl_measure measure,
			  u32 run_count, bool is_detailed)
{
	const struct ringnl_measure_info *info = &ringnl_measures[measure];
	const struct ringnl_series *series = &row->series[measure];
	const char *prefix = info->column_prefix;

	if (run_count > 1)
		print_real(nullptr, info->label, series->mean, series->is_measured);
	if (run_count > 1 && is_detailed)
		print_real(nullptr, ringnl_sprintf("%sspread", prefix), series->stddev,
			   series->is_measured);
	print_count(nullptr, run_count > 1 ? ringnl_sprintf("%sworst", prefix) : info->label,
		    series->max, series->is_measured);
	ringnl_emit_string(nullptr, ringnl_sprintf("%stheory", prefix),
			   series->theory.kind ? format_prediction(series->theory) : nullptr);
}

static void print_keys(const char *name, const struct ringnl_series *series)
{
	print_real(format_key(name, "mean"), nullptr, series->mean, series->is_measured);
	print_real(format_key(name, "spread"), nullptr, series->stddev, series->is_measured);
	print_count(format_key(name, "best"), nullptr, series->min, series->is_measured);
	print_count(format_key(name, "worst"), nullptr, series->max, series->is_measured);
	print_real(format_key(name, "theory"), nullptr, series->theory.value, series->theory.kind);
	ringnl_emit_string(format_key(name, "theory_kind"), nullptr,
			   ringnl_get_prediction_name(series->theory.kind));
}

static void print_type_means(const struct ringnl_experiment_row *row, u32 run_count)
{
	ringnl_out_open_object("messages_by_type");
	for (u32 i = 0; i < row->type_count; i++)
		print_real(row->types[i].name, nullptr, (double)row->types[i].count / run_count,
			   true);
	ringnl_out_close();
	ringnl_emit_csv_cell("messages_by_type",
			     ringnl_format_type_counts(row->types, row->type_count, run_count));
}

static const char *get_order_name(const struct ringnl_experiment *experiment)
{
	const struct ringnl_scenario *scenario = &experiment->rows[0].scenario;

	return scenario->ids || experiment->is_from_kernel ? "given" :
							     ringnl_order_names[scenario->order];
}

static void print_row(const struct ringnl_experiment *experiment,
		      const struct ringnl_experiment_row *row)
{
	RINGNL_TEXT_SCOPE();
	u32 run_count = experiment->run_count;
	const struct ringnl_scenario *scenario = &row->scenario;

	ringnl_out_open_object(nullptr);
	ringnl_emit_string("alg", "algorithm", scenario->params.alg->name);
	ringnl_emit_count("nodes", "nodes", scenario->node_count);
	ringnl_emit_string("order", nullptr, get_order_name(experiment));
	ringnl_emit_count("runs", nullptr, run_count);
	ringnl_emit_id("seed", nullptr, scenario->params.seed);
	print_columns(row, RINGNL_MEASURE_MESSAGES, run_count, true);
	print_columns(row, RINGNL_MEASURE_ROUNDS, run_count, true);
	for (int measure = 0; measure < __RINGNL_MEASURE_COUNT; measure++)
		print_keys(ringnl_measures[measure].series, &row->series[measure]);
	print_type_means(row, run_count);
	ringnl_out_close();
}

static void print_bits_and_depth(const struct ringnl_experiment_row *row, u32 run_count)
{
	print_columns(row, RINGNL_MEASURE_BITS, run_count, false);
	print_columns(row, RINGNL_MEASURE_DEPTH, run_count, false);
}

/* The theory has no values for the queue and the state. Their columns have the worst run. */
static void print_memory_and_types(const struct ringnl_experiment_row *row, u32 run_count)
{
	for (int measure = RINGNL_MEASURE_LINK_QUEUE; measure < __RINGNL_MEASURE_COUNT; measure++) {
		if (row->series[measure].is_measured)
			ringnl_emit_count(nullptr, ringnl_measures[measure].label,
					  row->series[measure].max);
	}
	ringnl_emit_text("messages by type", "%s",
			 ringnl_format_type_counts(row->types, row->type_count, run_count));
}

/* In text, the columns that do not fit in the first table continue in further ones. */
static void print_continuation(const struct ringnl_experiment *experiment,
			       void (*print_cells)(const struct ringnl_experiment_row *row,
						   u32 run_count))
{
	ringnl_emit_blank_line();
	ringnl_out_open_table(nullptr);
	for (u32 i = 0; i < experiment->row_count; i++) {
		RINGNL_TEXT_SCOPE();
		const struct ringnl_experiment_row *row = &experiment->rows[i];

		ringnl_out_open_object(nullptr);
		ringnl_emit_string(nullptr, "algorithm", row->scenario.params.alg->name);
		ringnl_emit_count(nullptr, "nodes", row->scenario.node_count);
		print_cells(row, experiment->run_count);
		ringnl_out_close();
	}
	ringnl_out_close();
}

void ringnl_experiment_print(const struct ringnl_experiment *experiment)
{
	const struct ringnl_scenario *first = &experiment->rows[0].scenario;

	ringnl_out_open_object(nullptr);
	ringnl_emit_count("runs", nullptr, experiment->run_count);
	ringnl_emit_id("seed", nullptr, first->params.seed);
	ringnl_emit_line("%s of each, ids in %s order, from seed %llu; announcements not counted",
			 ringnl_format_plural(experiment->run_count, "run"),
			 get_order_name(experiment), first->params.seed);
	ringnl_emit_blank_line();
	ringnl_out_open_table("rows");
	for (u32 i = 0; i < experiment->row_count; i++)
		print_row(experiment, &experiment->rows[i]);
	ringnl_out_close();
	print_continuation(experiment, print_bits_and_depth);
	print_continuation(experiment, print_memory_and_types);
	ringnl_out_close();
}

enum ringnl_exit ringnl_experiment_report(const struct ringnl_experiment *experiment,
					  const char *per_run_path, const char *html_path)
{
	/* First, because a write error on stdout is fatal, and real runs cannot be repeated. */
	const char *error = per_run_path ? ringnl_experiment_write_runs(experiment, per_run_path) :
					   nullptr;

	ringnl_experiment_print(experiment);
	ringnl_out_flush();
	if (!error && html_path)
		error = ringnl_experiment_plot(experiment, html_path);
	return error ? ringnl_report_error("%s", error) : RINGNL_EXIT_DONE;
}
