// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "assignment.h"
#include "output.h"
#include "util/error.h"

void ringnl_assignment_table_add(struct ringnl_assignment_table *table, u32 id, u32 superpeer)
{
	if (!superpeer)
		return;
	table->ids = ringnl_grow_array(table->ids, table->node_count, sizeof(u32));
	table->superpeers = ringnl_grow_array(table->superpeers, table->node_count, sizeof(u32));
	table->ids[table->node_count] = id;
	table->superpeers[table->node_count++] = superpeer;
}

void ringnl_assignment_table_free(struct ringnl_assignment_table *table)
{
	free(table->ids);
	free(table->superpeers);
	*table = (struct ringnl_assignment_table){};
}

void ringnl_emit_superpeers(const char *key, const char *label,
			    const struct ringnl_assignment_table *table)
{
	u32 *ids = ringnl_check_alloc(calloc(table->node_count + 1, sizeof(u32))), count = 0;

	for (u32 i = 0; i < table->node_count; i++) {
		if (table->ids[i] == table->superpeers[i])
			ids[count++] = table->ids[i];
	}
	ringnl_emit_ids(key, label, ids, count);
	free(ids);
}

/* A superpeer serves consecutive nodes. Returns the index at which the first one's nodes begin. */
static u32 find_first_index(const struct ringnl_assignment_table *table)
{
	u32 node_count = table->node_count, index = 0;

	while (index < node_count - 1 && table->ids[index] != table->superpeers[index])
		index++;
	for (u32 hops = 0; hops < node_count; hops++) {
		u32 prev = (index + node_count - 1) % node_count;

		if (table->superpeers[prev] != table->superpeers[index])
			return index;
		index = prev;
	}
	return 0;
}

static void emit_row(const char *label, u32 superpeer, const u32 *ids, u32 count)
{
	RINGNL_TEXT_SCOPE();

	ringnl_out_open_object(nullptr);
	ringnl_emit_id("superpeer", label, superpeer);
	ringnl_emit_count("served_nodes", "serves", count);
	ringnl_emit_ids("ids", "nodes", ids, count);
	ringnl_out_close();
}

void ringnl_emit_assignment(const char *key, const char *label,
			    const struct ringnl_assignment_table *table)
{
	u32 node_count = table->node_count, count = 0, first_index, *ids;

	if (!node_count)
		return;
	first_index = find_first_index(table);
	ids = ringnl_check_alloc(calloc(node_count, sizeof(u32)));
	ringnl_emit_blank_line();
	ringnl_out_open_table(key);
	for (u32 hops = 0; hops < node_count; hops++) {
		u32 index = (first_index + hops) % node_count, superpeer = table->superpeers[index];

		ids[count++] = table->ids[index];
		if (hops + 1 == node_count ||
		    table->superpeers[(index + 1) % node_count] != superpeer) {
			emit_row(label, superpeer, ids, count);
			count = 0;
		}
	}
	ringnl_out_close();
	free(ids);
}
