// SPDX-License-Identifier: GPL-2.0-only
#include "assignment.h"
#include "engine.h"

void ringnl_sim_read_assignment(struct ringnl_sim *sim, u32 index,
				struct ringnl_assignment_table *table)
{
	const struct ringnl_node *node = ringnl_sim_get_node(sim, index);
	const struct ringnl_config *config = &node->config;

	if (!ringnl_result_has_assignment(&node->elect->result))
		return;
	/* A member's map also has the nodes that crashed after the election. */
	for (u32 hops = 0; config->has_members && hops < config->peer_count; hops++) {
		const struct ringnl_peer *member =
			&config->peers[(config->self + hops) % config->peer_count];

		ringnl_assignment_table_add(table, member->id, member->superpeer);
	}
	for (u32 hops = 0; !config->has_members && hops < sim->setup.node_count; hops++) {
		node = ringnl_sim_get_node(sim, (index + hops) % sim->setup.node_count);
		ringnl_assignment_table_add(table, node->config.id,
					    node->elect->result.assignment.superpeer);
	}
}

bool ringnl_sim_has_stale_assignment(struct ringnl_sim *sim, u32 index)
{
	const struct ringnl_node *node = ringnl_sim_get_node(sim, index);

	if (!ringnl_result_has_assignment(&node->elect->result))
		return false;
	for (u32 i = 0; i < node->config.peer_count; i++) {
		const struct ringnl_peer *member = &node->config.peers[i];
		u32 other = ringnl_sim_get_index(member->addr.mac);
		bool is_reachable = ringnl_sim_is_up(sim, other) &&
				    ringnl_sim_get_part(sim, other) ==
					    ringnl_sim_get_part(sim, index);

		if (is_reachable ? !member->superpeer : member->superpeer == member->id)
			return true;
	}
	return false;
}
