// SPDX-License-Identifier: GPL-2.0-only
/* Invariants of the assignment that a member stores, whether it took part or adopted the result. */
#include "elect.h"

/* Returns the number of hops to the nearest superpeer, with @step 1 clockwise, or else n - 1. */
static u32 count_hops(const u32 *ids, const u32 *superpeers, u32 node_count, u32 position, u32 step)
{
	u32 hop_count = 0;

	while (hop_count < node_count && superpeers[position] != ids[position]) {
		position = (position + step) % node_count;
		hop_count++;
	}
	return hop_count;
}

void checker_check_assignment(struct model_state *model, u32 index, u32 participant_mask)
{
	const struct ringnl_node *node = ringnl_sim_get_node(model->sim, index);
	const struct ringnl_assignment *assignment = &node->elect->result.assignment;
	u32 ids[MAX_NODES], superpeers[MAX_NODES], node_count = 0, superpeer_count = 0,
						   served_count = 0;

	if (!node->config.has_members || !ringnl_result_has_assignment(&node->elect->result))
		return;
	for (u32 member = 0; member < model->setup.node_count; member++) {
		u32 superpeer = node->config.peers[member].superpeer;

		if (!!superpeer != (participant_mask >> member & 1))
			return fail_trial(model,
					  "node %u assigns node %u to id %u; participants %x",
					  index, member, superpeer, participant_mask);
		if (!superpeer)
			continue;
		superpeer_count += superpeer == model->ids[member];
		served_count += superpeer == model->ids[index];
		ids[node_count] = model->ids[member];
		superpeers[node_count++] = superpeer;
	}
	for (u32 position = 0; position < node_count; position++) {
		u32 after = count_hops(ids, superpeers, node_count, position, 1);
		u32 before = count_hops(ids, superpeers, node_count, position, node_count - 1);
		u32 nearest = before <= after ? position + node_count - before : position + after;

		if (superpeers[position] != ids[nearest % node_count])
			fail_trial(model, "node %u does not assign id %u to the nearest superpeer",
				   index, ids[position]);
	}
	if (assignment->superpeer != node->config.peers[index].superpeer ||
	    assignment->superpeer_count != superpeer_count ||
	    assignment->served_count != served_count)
		fail_trial(model, "node %u's result differs from its map", index);
	if (assignment->max_peers && served_count > assignment->max_peers)
		fail_trial(model, "node %u serves %u nodes, above the limit of %u", index,
			   served_count, assignment->max_peers);
}
