// SPDX-License-Identifier: GPL-2.0-only
/*
 * Traversals follow the member list, so a cut edge may also be one of their hops. The member after
 * it is then visited on a detour: route.via names a member that reaches it, which sends it each
 * traversal and gets it back. A member on a detour may have detours of its own, so the traversals
 * reach every member to which any path of working links leads.
 */
#include "graph.h"
#include "traversal.h"

/* Whether this node may join an attempt with @route. A DISCOVER that it has passed is stale. */
bool ringnl_route_is_valid(const struct ringnl_node *node, const struct ringnl_wire_route *route)
{
	return route->via[node->config.self] < node->config.peer_count &&
	       !ringnl_set_has(&route->visited, node->config.self);
}

static bool is_own_detour(const struct ringnl_attempt *attempt, u16 index)
{
	u16 self = attempt->node->config.self;

	return index != self && ringnl_get_graph(attempt)->route.via[index] == self;
}

/* Returns this node's first detour at or after @index, or NULL. */
static struct ringnl_peer *find_detour(const struct ringnl_attempt *attempt, u16 index)
{
	for (; index < attempt->node->config.peer_count; index++) {
		if (is_own_detour(attempt, index))
			return &attempt->node->config.peers[index];
	}
	return NULL;
}

static struct ringnl_peer *find_exit(const struct ringnl_attempt *attempt)
{
	const struct ringnl_config *config = &attempt->node->config;
	const u8 *via = ringnl_get_graph(attempt)->route.via;
	u16 index = config->self;

	if (via[index] != index)
		return &config->peers[via[index]];
	do {
		index = index + 1 < config->peer_count ? index + 1 : 0;
	} while (index != config->self &&
		 (via[index] != index || ringnl_is_excluded(attempt, &config->peers[index])));
	return &config->peers[index];
}

void ringnl_route_apply(struct ringnl_attempt *attempt)
{
	struct ringnl_peer *detour = find_detour(attempt, 0), *exit = find_exit(attempt);

	attempt->next = detour ?: exit;
	ringnl_get_graph(attempt)->exit = detour ? exit : NULL;
}

/* Whether traversals pass between this node and @peer, in either direction. */
bool ringnl_route_has_hop(const struct ringnl_attempt *attempt, const struct ringnl_peer *peer)
{
	const struct ringnl_graph *graph = ringnl_get_graph(attempt);

	return peer == attempt->next || peer == attempt->prev ||
	       (graph && (peer == graph->exit ||
			  is_own_detour(attempt, ringnl_get_peer_index(attempt->node, peer))));
}

static void relay_traversal(struct ringnl_attempt *attempt, const struct ringnl_frame *frame,
			    struct ringnl_peer *to)
{
	struct ringnl_packet *packet = ringnl_copy_to_packet(attempt, frame->kind, frame->body,
							     frame->len, 0);

	if (!packet)
		return;
	if (frame->kind == RINGNL_KIND_DISCOVER)
		ringnl_set_add(&ringnl_get_graph(attempt)->successors,
			       ringnl_get_peer_index(attempt->node, to));
	ringnl_stream_send(attempt->node, to, packet);
}

/*
 * Relays a traversal that this node must not process now, and returns whether it did. A node
 * processes a traversal before its detours. PUBLISH ends the attempt, so it comes after them.
 */
bool ringnl_detour_relay(struct ringnl_attempt *attempt, const struct ringnl_frame *frame)
{
	u16 sender = ringnl_get_peer_index(attempt->node, frame->from);
	bool is_deferred = frame->kind == RINGNL_KIND_PUBLISH && attempt->position;
	struct ringnl_graph *graph = ringnl_get_graph(attempt);
	struct ringnl_peer *detour;

	if (!graph || !graph->exit ||
	    ringnl_get_frame_category(frame->kind) != RINGNL_FRAME_TRAVERSAL)
		return false;
	if (is_own_detour(attempt, sender)) {
		detour = find_detour(attempt, sender + 1);
	} else if (is_deferred) {
		/* A member that PUBLISH has passed would reject a keepalive. */
		attempt->next_keepalive_ns = RINGNL_NEVER;
		detour = attempt->next;
	} else {
		return false;
	}
	if (is_deferred && !detour) {
		attempt->next = graph->exit;
		return false;
	}
	relay_traversal(attempt, frame, detour ?: graph->exit);
	return true;
}

void ringnl_detour_send_keepalives(struct ringnl_attempt *attempt)
{
	struct ringnl_node *node = attempt->node;

	for (u16 index = 0; index < node->config.peer_count; index++) {
		struct ringnl_peer *peer = &node->config.peers[index];

		if (ringnl_set_has(&ringnl_get_graph(attempt)->successors, index) &&
		    !ringnl_stream_has_backlog(peer))
			ringnl_send_keepalive(node, peer, attempt->id);
	}
}
