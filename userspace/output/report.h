/* SPDX-License-Identifier: GPL-2.0-only */
/* The reports that commands print, as text or JSON. */
#ifndef RINGNL_OUTPUT_REPORT_H
#define RINGNL_OUTPUT_REPORT_H

#include "assignment.h"
#include "lib/client.h"

/* alg_info.c: an algorithm's model and cost, for `ringnl algs`. */
void ringnl_print_alg_info(const struct ringnl_alg_info *alg);

/*
 * outcome.c: adds a successful call to the open output object, for `elect`, `sim` and `replay`.
 * @table is used only if there are more superpeers than @outcome lists.
 */
void ringnl_print_outcome(const struct ringnl_outcome *outcome,
			  const struct ringnl_assignment_table *table);

/* status.c: a ring's state and its peers, for `ringnl status`. */
void ringnl_print_status(const struct ringnl_ring_state *ring,
			 const struct ringnl_peer_state *peers, int peer_count);

#endif
