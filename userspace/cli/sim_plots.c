// SPDX-License-Identifier: GPL-2.0-only
/* Extra data for the plots: predictions between the table's sizes, and lasvegas's phase counts. */
#include <math.h>

#include "trace/html.h"
#include "output/output.h"
#include "sim.h"

#define POINTS_BETWEEN_SIZES 24
#define MIN_PHASES_SHOWN 10

static void emit_theory(const char *name, struct ringnl_prediction prediction)
{
	ringnl_emit_real(ringnl_sprintf("%s_theory", name), nullptr, prediction.value, 4);
	ringnl_emit_string(ringnl_sprintf("%s_theory_kind", name), nullptr,
			   ringnl_get_prediction_name(prediction.kind));
}

/* The next larger node count with the algorithm and leader count of @scenario, or 0. */
static u32 find_next_size(const struct ringnl_experiment *experiment,
			  const struct ringnl_scenario *scenario)
{
	u32 next = 0;

	for (u32 i = 0; i < experiment->row_count; i++) {
		const struct ringnl_scenario *other = &experiment->rows[i].scenario;

		if (other->params.alg == scenario->params.alg &&
		    other->params.leader_count == scenario->params.leader_count &&
		    other->node_count > scenario->node_count && (!next || other->node_count < next))
			next = other->node_count;
	}
	return next;
}

static void emit_curve(const struct ringnl_experiment *experiment, struct ringnl_scenario scenario)
{
	double from = scenario.node_count, to = find_next_size(experiment, &scenario);
	struct ringnl_prediction theories[__RINGNL_MEASURE_COUNT];

	for (int i = 1; to && i < POINTS_BETWEEN_SIZES; i++) {
		scenario.node_count =
			lround(from * pow(to / from, (double)i / POINTS_BETWEEN_SIZES));
		ringnl_scenario_predict(&scenario, theories);
		ringnl_out_open_object(nullptr);
		ringnl_emit_string("alg", nullptr, scenario.params.alg->name);
		ringnl_emit_count("nodes", nullptr, scenario.node_count);
		for (int measure = 0; measure < __RINGNL_MEASURE_COUNT; measure++)
			emit_theory(ringnl_measures[measure].series, theories[measure]);
		ringnl_out_close();
	}
}

/* Emits a histogram of the phases per run, with predicted probabilities. A phase is n rounds. */
static void emit_phases(const struct ringnl_experiment_row *row, u32 run_count)
{
	u32 node_count = row->scenario.node_count, histogram[RINGNL_MAX_PHASES] = {},
	    bin_count = MIN_PHASES_SHOWN;
	double probabilities[RINGNL_MAX_PHASES];

	for (u32 i = 0; i < run_count; i++) {
		u32 phase_count = row->series[RINGNL_MEASURE_ROUNDS].values[i] / node_count;

		assert(phase_count && phase_count <= RINGNL_MAX_PHASES);
		histogram[phase_count - 1]++;
		bin_count = ringnl_max(bin_count, phase_count);
	}
	ringnl_predict_phase_distribution(node_count, probabilities, bin_count);
	ringnl_out_open_object(nullptr);
	ringnl_emit_string("alg", nullptr, row->scenario.params.alg->name);
	ringnl_emit_count("nodes", nullptr, node_count);
	ringnl_emit_ids("runs", nullptr, histogram, bin_count);
	ringnl_out_open_list("chances");
	for (u32 i = 0; i < bin_count; i++)
		ringnl_emit_real(nullptr, nullptr, probabilities[i], 8);
	ringnl_out_close();
	ringnl_out_close();
}

/* The page has one plot for each of these. */
static void emit_measures(void)
{
	ringnl_out_open_list("measures");
	for (int measure = 0; measure < __RINGNL_MEASURE_COUNT; measure++) {
		ringnl_out_open_object(nullptr);
		ringnl_emit_string("key", nullptr, ringnl_measures[measure].series);
		ringnl_emit_string("title", nullptr, ringnl_measures[measure].title);
		ringnl_emit_string("label", nullptr,
				   ringnl_sprintf("%ss", ringnl_measures[measure].unit));
		ringnl_out_close();
	}
	ringnl_out_close();
}

const char *ringnl_experiment_plot(const struct ringnl_experiment *experiment, const char *path)
{
	const struct ringnl_experiment_row *row, *end = experiment->rows + experiment->row_count;
	struct ringnl_html html;

	ringnl_html_begin(&html);
	ringnl_experiment_print(experiment);
	ringnl_out_open_object(nullptr);
	emit_measures();
	ringnl_out_open_list("curves");
	for (row = experiment->rows; row < end; row++)
		emit_curve(experiment, row->scenario);
	ringnl_out_close();
	ringnl_out_open_list("phases");
	for (row = experiment->rows; row < end; row++) {
		if (row->scenario.params.alg == &ringnl_lasvegas && !row->scenario.schedule.count)
			emit_phases(row, experiment->run_count);
	}
	ringnl_out_close();
	ringnl_out_close();
	return ringnl_html_save(&html, RINGNL_PAGE_PLOTS, path);
}
