/* SPDX-License-Identifier: GPL-2.0-only */
/* Formats the ring state that both `status` and `monitor` print. */
#ifndef RINGNL_OUTPUT_STATE_H
#define RINGNL_OUTPUT_STATE_H

#include "lib/client.h"

#define RINGNL_TWO_MEMBER_WARNING \
	"two members cannot survive the loss of either: add a third host as a witness"

/* Adds the JSON keys of @ring to the open output object. Prints nothing in text format. */
void ringnl_emit_state(const struct ringnl_ring_state *ring);

/* The current text scope owns the results. */
const char *ringnl_format_leader(const struct ringnl_ring_state *ring);
const char *ringnl_format_holder(const struct ringnl_ring_state *ring);

#endif
