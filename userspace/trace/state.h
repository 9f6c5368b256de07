/* SPDX-License-Identifier: GPL-2.0-only */
/* A node's role, variables and timer in a written trace. */
#ifndef RINGNL_TRACE_STATE_H
#define RINGNL_TRACE_STATE_H

#include "record.h"

/* What the trace has shown of one node. Initialise with zeros. */
struct ringnl_shown_state {
	u64 timer;
	__be32 variables[RINGNL_MAX_VARIABLES];
	u8 variable_count;
	u8 role;
};

/* Updates @state. Returns false if @record is a ROLE or STATE step that changes nothing. */
bool ringnl_state_apply_step(struct ringnl_shown_state *state, const struct ringnl_record *record);

/* Both write the contents of the STATE step @record. */
void ringnl_state_write_json(const struct ringnl_alg *alg, const struct ringnl_record *record);
void ringnl_state_write_text(const struct ringnl_alg *alg, const struct ringnl_record *record);

#endif
