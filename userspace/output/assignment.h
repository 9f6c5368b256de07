/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints which superpeer serves which nodes, for `status`, `sim` and `replay`. */
#ifndef RINGNL_OUTPUT_ASSIGNMENT_H
#define RINGNL_OUTPUT_ASSIGNMENT_H

#include "util/text.h"

/* Both arrays are in clockwise order. A zeroed table is empty. */
struct ringnl_assignment_table {
	u32 *ids;
	u32 *superpeers; /* of ids[i] */
	u32 node_count;
};

/* Appends a node, unless @superpeer is 0. */
void ringnl_assignment_table_add(struct ringnl_assignment_table *table, u32 id, u32 superpeer);
void ringnl_assignment_table_free(struct ringnl_assignment_table *table);

/* Emits the list of the superpeers. */
void ringnl_emit_superpeers(const char *key, const char *label,
			    const struct ringnl_assignment_table *table);

/* Emits a row for each superpeer, or nothing if @table is empty. @label heads the first column. */
void ringnl_emit_assignment(const char *key, const char *label,
			    const struct ringnl_assignment_table *table);

#endif
