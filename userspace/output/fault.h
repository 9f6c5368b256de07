/* SPDX-License-Identifier: GPL-2.0-only */
/* Formats the error messages of failed elections. */
#ifndef RINGNL_OUTPUT_FAULT_H
#define RINGNL_OUTPUT_FAULT_H

#include "uapi/types.h"

/* One line with the cause; the second adds a hint. The current text scope owns the results. */
const char *ringnl_format_cause(const struct ringnl_fault *fault);
const char *ringnl_format_fault(const struct ringnl_fault *fault);

/* Like ringnl_format_cause(), and names the parts of a graph that has split. */
const char *ringnl_format_outcome_cause(const struct ringnl_outcome *outcome);

/* Like ringnl_format_fault(), and adds those parts, or a command that reproduces a disagreement. */
const char *ringnl_format_failure(const struct ringnl_elect_params *params,
				  const struct ringnl_outcome *outcome);

/* The name in JSON, such as "wrong_key". */
const char *ringnl_get_cause_name(enum ringnl_cause cause);

#endif
