/* SPDX-License-Identifier: GPL-2.0-only */
/* The measures of an election. A result, the table, CSV, JSON and the plots all use this table. */
#ifndef RINGNL_OUTPUT_MEASURE_H
#define RINGNL_OUTPUT_MEASURE_H

#include "core/base.h"

/* In the order of the CSV columns, so a new measure goes last. */
enum ringnl_measure {
	RINGNL_MEASURE_MESSAGES,
	RINGNL_MEASURE_ROUNDS,
	RINGNL_MEASURE_BITS,
	RINGNL_MEASURE_DEPTH,
	RINGNL_MEASURE_LINK_QUEUE,
	RINGNL_MEASURE_STATE_BITS,
	__RINGNL_MEASURE_COUNT
};

struct ringnl_measure_info {
	const char *key; /* in the result of one election */
	const char *series; /* the prefix of its keys in a table */
	const char *label; /* in text; a result aligns its values after 9 characters */
	const char *unit; /* singular */
	const char *column_prefix; /* of its further columns in a text table */
	const char *title; /* of its plot */
	size_t value_offset; /* of a u64 in struct ringnl_outcome */
	size_t presence_offset; /* of a bool there; 0 if every outcome has the measure */
};

extern const struct ringnl_measure_info ringnl_measures[__RINGNL_MEASURE_COUNT];

bool ringnl_has_measure(const struct ringnl_outcome *outcome, enum ringnl_measure measure);

/* Returns 0 if @outcome lacks @measure. */
u64 ringnl_get_measure(const struct ringnl_outcome *outcome, enum ringnl_measure measure);

/* Returns "NAME COUNT, ..." for @types, with each count divided by @run_count. */
const char *ringnl_format_type_counts(const struct ringnl_type_count *types, u32 type_count,
				      u32 run_count);

#endif
