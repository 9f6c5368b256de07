// SPDX-License-Identifier: GPL-2.0-only
/*
 * Collects and distributes the assignment of nodes to superpeers.
 *
 * With a member list, TERMINATION collects a map with the superpeer of each member. PUBLISH and
 * RESULT carry that map, so every member has the whole assignment.
 *
 * Without one, a node knows only its own superpeer, and TERMINATION lists the superpeers for the
 * caller. A frame holds one page of RINGNL_MAX_IDS, so each further page takes another traversal.
 */
#include "assignment.h"
#include "traversal.h"

void ringnl_add_served_nodes(struct ringnl_self *self, u32 node_count)
{
	((struct ringnl_attempt *)self)->served_count += node_count;
}

/* Add this node to the held TERMINATION. Without memory, aborts the attempt and returns false. */
bool ringnl_assignment_add_node(struct ringnl_attempt *attempt)
{
	struct ringnl_packet *packet = attempt->termination;
	struct ringnl_wire_termination *wire = (void *)packet->body;
	u32 id_count = ringnl_count_trailing_be32(sizeof(*wire), packet->len);
	const struct ringnl_config *config = &attempt->node->config;

	if (config->has_members) {
		if (id_count == config->peer_count)
			wire->ids[config->self] = cpu_to_be32(attempt->leader);
		return true;
	}
	if (attempt->leader != config->id || id_count == RINGNL_MAX_IDS ||
	    be32_to_cpu(wire->leader_count) / RINGNL_MAX_IDS != wire->page)
		return true;

	packet = ringnl_copy_to_packet(attempt, RINGNL_KIND_TERMINATION, wire, packet->len,
				       sizeof(__be32));
	if (!packet)
		return false;
	ringnl_packet_free(attempt->node, attempt->termination);
	attempt->termination = packet;
	wire = (void *)packet->body;
	wire->ids[id_count] = cpu_to_be32(config->id);
	return true;
}

/* A larger ring exists only in the simulator, which reads the assignment from its nodes. */
static bool has_several_pages(const struct ringnl_call *call)
{
	return call->initiator_count > RINGNL_MAX_IDS &&
	       call->outcome.node_count <= RINGNL_MAX_NODES;
}

bool ringnl_assignment_needs_page(const struct ringnl_call *call)
{
	return has_several_pages(call) && call->page * RINGNL_MAX_IDS < call->initiator_count;
}

void ringnl_assignment_free_list(struct ringnl_node *node)
{
	struct ringnl_call *call = node->elect->call;

	if (!call || !call->superpeers)
		return;
	ringnl_host_free(node, call->superpeers, call->superpeer_capacity * sizeof(u32));
	call->superpeers = NULL;
}

const u32 *ringnl_elect_get_superpeers(const struct ringnl_node *node, u32 *count)
{
	const struct ringnl_call *call = node->elect->call;

	*count = 0;
	if (!call || call->outcome.state != RINGNL_CALL_DONE || !call->outcome.superpeer_count)
		return NULL;
	*count = has_several_pages(call) ? call->superpeer_capacity : call->outcome.id_count;
	return has_several_pages(call) ? call->superpeers : call->outcome.ids;
}

static enum ringnl_cause collect_map(struct ringnl_node *node,
				     const struct ringnl_wire_termination *wire, u32 id_count)
{
	struct ringnl_outcome *outcome = &node->elect->call->outcome;
	const struct ringnl_config *config = &node->config;

	if (id_count != config->peer_count)
		return RINGNL_CAUSE_DISAGREEMENT;
	outcome->id_count = 0;
	for (u32 hops = 0; hops < config->peer_count; hops++) {
		u32 index = (config->self + hops) % config->peer_count;

		if (be32_to_cpu(wire->ids[index]) == config->peers[index].id)
			outcome->ids[outcome->id_count++] = config->peers[index].id;
	}
	return RINGNL_CAUSE_NONE;
}

static enum ringnl_cause collect_page(struct ringnl_node *node,
				      const struct ringnl_wire_termination *wire, u32 id_count)
{
	struct ringnl_call *call = node->elect->call;
	u32 offset = call->page * RINGNL_MAX_IDS;

	if (id_count != ringnl_min(call->initiator_count - offset, RINGNL_MAX_IDS))
		return RINGNL_CAUSE_DISAGREEMENT;
	if (!offset && has_several_pages(call)) {
		ringnl_assignment_free_list(node);
		call->superpeer_capacity = call->initiator_count;
		call->superpeers = ringnl_host_alloc(node, call->superpeer_capacity * sizeof(u32));
		if (!call->superpeers)
			return RINGNL_CAUSE_NO_MEMORY;
	}
	for (u32 i = 0; i < id_count; i++) {
		if (!offset)
			call->outcome.ids[i] = be32_to_cpu(wire->ids[i]);
		if (has_several_pages(call))
			call->superpeers[offset + i] = be32_to_cpu(wire->ids[i]);
	}
	call->outcome.id_count = ringnl_min(call->initiator_count, RINGNL_MAX_IDS);
	call->page++;
	return RINGNL_CAUSE_NONE;
}

/* On the caller: store the superpeers of a TERMINATION that has a valid result. */
enum ringnl_cause ringnl_assignment_collect(struct ringnl_node *node,
					    const struct ringnl_frame *frame)
{
	const struct ringnl_wire_termination *wire = frame->body;
	u32 id_count = ringnl_count_trailing_be32(sizeof(*wire), frame->len);

	node->elect->call->outcome.superpeer_count = node->elect->call->initiator_count;
	return node->config.has_members ? collect_map(node, wire, id_count) :
					  collect_page(node, wire, id_count);
}

/* A re-election has no initiators, so a count that they implied becomes explicit. */
struct ringnl_assignment ringnl_assignment_make(const struct ringnl_call *call)
{
	const struct ringnl_elect_params *params = &call->params;
	struct ringnl_assignment assignment = {
		.superpeer_count = call->initiator_count,
		.leader_count = params->leader_count,
		.leaders_ppm = params->leaders_ppm,
		.max_peers = params->max_peers,
	};

	if (params->alg->winner != RINGNL_WINNER_SEVERAL)
		return (struct ringnl_assignment){};
	if (params->initiator_mode == RINGNL_INITIATORS_ALL)
		assignment.leaders_ppm = RINGNL_MILLION;
	else if (!ringnl_has_leader_count(params))
		assignment.leader_count = params->initiator_count ?: call->initiator_count;
	return assignment;
}

/* Leaves the map to the calling function. */
void ringnl_assignment_write(const struct ringnl_node *node,
			     const struct ringnl_assignment *assignment,
			     struct ringnl_wire_assignment *wire)
{
	wire->list_hash = cpu_to_be64(node->list_hash);
	wire->superpeer_count = cpu_to_be32(assignment->superpeer_count);
	wire->leader_count = cpu_to_be32(assignment->leader_count);
	wire->leaders_ppm = cpu_to_be32(assignment->leaders_ppm);
	wire->max_peers = cpu_to_be32(assignment->max_peers);
}

struct ringnl_assignment ringnl_assignment_read(const struct ringnl_wire_assignment *wire)
{
	return (struct ringnl_assignment){
		.superpeer_count = be32_to_cpu(wire->superpeer_count),
		.leader_count = be32_to_cpu(wire->leader_count),
		.leaders_ppm = be32_to_cpu(wire->leaders_ppm),
		.max_peers = be32_to_cpu(wire->max_peers),
	};
}

/*
 * Set this node's part of @assignment. With a member list it comes from the wire form, which
 * follows the first @fixed_len bytes of @frame. Otherwise it comes from the current attempt.
 */
void ringnl_assignment_store(struct ringnl_node *node, struct ringnl_assignment *assignment,
			     const struct ringnl_frame *frame, size_t fixed_len)
{
	const struct ringnl_wire_assignment *wire = frame->body + fixed_len;
	const struct ringnl_config *config = &node->config;
	bool has_map;

	if (!config->has_members) {
		assignment->superpeer = node->elect->attempt->leader;
		assignment->served_count = node->elect->attempt->served_count;
		return;
	}
	/* The indexes of a map apply only to the sender's member list. */
	has_map = frame->len == fixed_len + sizeof(*wire) + ringnl_assignment_get_map_len(node) &&
		  be64_to_cpu(wire->list_hash) == node->list_hash;
	assignment->served_count = 0;
	for (u16 index = 0; index < config->peer_count; index++) {
		config->peers[index].superpeer = has_map ? be32_to_cpu(wire->map[index]) : 0;
		assignment->served_count += config->peers[index].superpeer == config->id;
	}
	assignment->superpeer = config->peers[config->self].superpeer;
}
