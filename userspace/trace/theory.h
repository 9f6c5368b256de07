/* SPDX-License-Identifier: GPL-2.0-only */
/* Analytic predictions of an election's measures. */
#ifndef RINGNL_TRACE_THEORY_H
#define RINGNL_TRACE_THEORY_H

#include "core/elect/alg.h"
#include "output/measure.h"

enum ringnl_prediction_kind {
	RINGNL_PREDICTION_NONE,
	RINGNL_PREDICTION_EXACT, /* the value of every run */
	RINGNL_PREDICTION_MEAN, /* the expectation over id orders and random numbers */
	RINGNL_PREDICTION_BOUND, /* an upper bound */
	RINGNL_PREDICTION_LOWER_BOUND,
};

struct ringnl_prediction {
	enum ringnl_prediction_kind kind;
	double value;
};

/**
 * struct ringnl_theory_case - an election to predict
 * @alg: if theory.c has no formula for it, the prediction is its declared bound
 * @node_count: at least 1; includes failed members
 * @ids: clockwise from the caller; NULL for the ids 1 to @node_count in random order
 * @initiator_count: for an algorithm with RINGNL_ALG_INITIATED; 0 if random
 * @initiator_ids: NULL if they are the caller and the nodes after it
 * @edge_count: of the graph; 0 for the plain ring
 * @has_crashes: a node fails before or during the election, so there is at most a bound
 * @diameter: the bound that the call gives, for floodmax; 0 for the default
 */
struct ringnl_theory_case {
	const struct ringnl_alg *alg;
	u32 node_count;
	const u32 *ids;
	u32 initiator_count;
	const u32 *initiator_ids;
	u64 edge_count;
	bool has_crashes;
	u32 diameter;
};

/* The number of election messages, and of rounds. Both take time linear in node_count. */
struct ringnl_prediction ringnl_predict_messages(const struct ringnl_theory_case *election);
struct ringnl_prediction ringnl_predict_rounds(const struct ringnl_theory_case *election);

/* The same for any measure. Its kind is NONE if the theory gives no value. */
struct ringnl_prediction ringnl_predict_measure(const struct ringnl_theory_case *election,
						enum ringnl_measure measure);

/* "exact", "mean", "bound" or "lower_bound"; NULL for NONE. */
const char *ringnl_get_prediction_name(enum ringnl_prediction_kind kind);

/* The mean number of phases of lasvegas, M(n). */
double ringnl_predict_mean_phases(u32 node_count);

/* For i below @count, sets @probability[i] to that of lasvegas taking exactly i + 1 phases. */
void ringnl_predict_phase_distribution(u32 node_count, double *probability, u32 count);

#endif
