// SPDX-License-Identifier: GPL-2.0-only
/* Adds and removes the edges of a running simulation, as a new join of both ends does. */
#include "engine.h"

bool ringnl_sim_has_edge(const struct ringnl_sim *sim, u32 a, u32 b)
{
	u32 node_count = sim->setup.node_count;

	if (!sim->adjacent)
		return a != b && ((a + 1) % node_count == b || (b + 1) % node_count == a);
	for (u32 i = sim->first_adjacent[a]; i < sim->first_adjacent[a + 1]; i++)
		if (sim->adjacent[i] == b)
			return true;
	return false;
}

/* Replaces the implicit edges of the ring by adjacency lists. */
static void store_ring_edges(struct ringnl_sim *sim)
{
	u32 node_count = sim->setup.node_count, count = 0;

	sim->first_adjacent = ringnl_sim_calloc(node_count + 1, sizeof(*sim->first_adjacent));
	sim->adjacent = ringnl_sim_calloc(2 * node_count, sizeof(*sim->adjacent));
	for (u32 index = 0; index < node_count; index++) {
		sim->adjacent[count++] = (index + 1) % node_count;
		sim->adjacent[count++] = (index + node_count - 1) % node_count;
		sim->first_adjacent[index + 1] = count;
	}
}

static void rebuild_adjacency(struct ringnl_sim *sim, u32 a, u32 b, bool is_present)
{
	u32 node_count = sim->setup.node_count, *first = sim->first_adjacent, count = 0;
	u32 *adjacent = ringnl_sim_calloc(first[node_count] + 2, sizeof(*adjacent));

	for (u32 index = 0, i = 0; index < node_count; index++) {
		u32 other_end = index == a ? b : index == b ? a : U32_MAX;

		for (; i < first[index + 1]; i++)
			if (sim->adjacent[i] != other_end)
				adjacent[count++] = sim->adjacent[i];
		if (is_present && other_end != U32_MAX)
			adjacent[count++] = other_end;
		first[index + 1] = count;
	}
	free(sim->adjacent);
	sim->adjacent = adjacent;
}

const char *ringnl_sim_set_edge(struct ringnl_sim *sim, u32 a, u32 b, bool is_present)
{
	u32 node_count = sim->setup.node_count;
	bool was_ring = !sim->adjacent;

	if (a >= node_count || b >= node_count || a == b)
		return "an edge must connect two different nodes of the ring";
	if (ringnl_sim_has_edge(sim, a, b) == is_present)
		return nullptr;
	if (was_ring)
		store_ring_edges(sim);
	if (is_present && ringnl_max(ringnl_sim_get_degree(sim, a),
				     ringnl_sim_get_degree(sim, b)) >= RINGNL_MAX_LINKS)
		return "a node may have at most 254 edges";
	ringnl_sim_enable_faults(sim);
	rebuild_adjacency(sim, a, b, is_present);
	for (u32 index = 0; index < node_count; index++)
		if ((was_ring || index == a || index == b) && ringnl_sim_is_up(sim, index))
			ringnl_sim_join(sim, index, nullptr);
	return nullptr;
}
