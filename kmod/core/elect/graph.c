// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the graph of one attempt. An edge exists if both ends list it and frames pass between them.
 *
 * When DISCOVER passes a node, it queries each neighbour that DISCOVER has already visited, so each
 * edge is decided once and both ends agree on it. It also queries each excluded member, because one
 * failed link does not show that a member has failed. SURVEY follows DISCOVER, waits at each node
 * until every query has a reply or has timed out, and collects the results.
 */
#include "graph.h"
#include "traversal.h"

/* Without memory this sends nothing, and ringnl_graph_repeat_queries() recovers. */
static void send_edge(struct ringnl_node *node, struct ringnl_peer *peer, u64 attempt_id,
		      enum ringnl_edge_type type)
{
	struct ringnl_packet *packet = ringnl_packet_alloc(node, RINGNL_KIND_EDGE,
							   sizeof(struct ringnl_wire_edge));

	if (!packet)
		return;
	*(struct ringnl_wire_edge *)packet->body = (struct ringnl_wire_edge){
		.attempt = cpu_to_be64(attempt_id),
		.type = type,
	};
	ringnl_stream_send(node, peer, packet);
}

static void send_query(struct ringnl_attempt *attempt, struct ringnl_peer *peer)
{
	send_edge(attempt->node, peer, attempt->id,
		  ringnl_is_excluded(attempt, peer) ? RINGNL_EDGE_PING : RINGNL_EDGE_QUERY);
}

/* A link costs a call one timeout, not one per attempt. A new session shows that it works again. */
static bool is_known_unreachable(const struct ringnl_peer *peer)
{
	return peer->has_failed_in_call && !peer->session.local_cookie;
}

void ringnl_graph_query_peers(struct ringnl_attempt *attempt)
{
	const struct ringnl_config *config = &attempt->node->config;
	struct ringnl_graph *graph = ringnl_get_graph(attempt);

	for (u16 index = 0; index < config->peer_count; index++) {
		struct ringnl_peer *peer = &config->peers[index];
		bool is_visited_edge = peer->is_edge &&
				       ringnl_set_has(&graph->route.visited, index);

		if (is_known_unreachable(peer) ||
		    !(is_visited_edge || ringnl_is_excluded(attempt, peer)))
			continue;
		ringnl_set_add(&graph->pending, index);
		send_query(attempt, peer);
	}
}

/* A link without unacknowledged frames cannot time out, so it would not detect a lost reply. */
void ringnl_graph_repeat_queries(struct ringnl_attempt *attempt)
{
	const struct ringnl_config *config = &attempt->node->config;

	for (u16 index = 0; index < config->peer_count; index++) {
		if (ringnl_set_has(&ringnl_get_graph(attempt)->pending, index) &&
		    !config->peers[index].stream.head)
			send_query(attempt, &config->peers[index]);
	}
}

/* The neighbours may be in an attempt that has excluded this node. */
void ringnl_graph_announce_join(struct ringnl_node *node)
{
	for (u16 index = 0; index < node->config.peer_count; index++) {
		if (node->config.peers[index].is_edge)
			send_edge(node, &node->config.peers[index], 0, RINGNL_EDGE_JOINED);
	}
}

static void merge_parts(struct ringnl_wire_survey *survey, u8 kept_part, u8 merged_part)
{
	for (u16 index = 0; index < RINGNL_MAX_MEMBERS; index++) {
		if (survey->parts[index] == merged_part)
			survey->parts[index] = kept_part;
	}
}

static void forward_survey_if_ready(struct ringnl_attempt *attempt)
{
	const struct ringnl_config *config = &attempt->node->config;
	struct ringnl_graph *graph = ringnl_get_graph(attempt);
	struct ringnl_packet *packet = graph->survey;
	struct ringnl_wire_survey *survey;

	if (!packet || !ringnl_set_is_empty(&graph->pending))
		return;
	survey = (void *)packet->body;
	for (u16 index = 0; index < config->peer_count; index++) {
		if (ringnl_set_has(&graph->edges, index))
			merge_parts(survey, survey->parts[config->self], survey->parts[index]);
		if (ringnl_set_has(&graph->reachable, index))
			survey->via[index] = config->self;
	}
	graph->survey = NULL;
	ringnl_stream_send(attempt->node, attempt->next, packet);
}

void ringnl_graph_queue_survey(struct ringnl_attempt *attempt,
			       const struct ringnl_wire_survey *survey)
{
	struct ringnl_graph *graph = ringnl_get_graph(attempt);
	struct ringnl_packet *packet;

	if (!graph || graph->survey) {
		ringnl_count_drop(attempt->node, RINGNL_DROP_MALFORMED);
		return;
	}
	packet = ringnl_copy_to_packet(attempt, RINGNL_KIND_SURVEY, survey, sizeof(*survey), 0);
	if (!packet)
		return;
	graph->survey = packet;
	forward_survey_if_ready(attempt);
}

/*
 * A link that is known to be cut may still time out, with the frames of another call. That must not
 * exclude a member on a detour again. The caller's other links exclude failed members in parallel.
 */
bool ringnl_graph_uses_link(const struct ringnl_attempt *attempt, const struct ringnl_peer *peer)
{
	const struct ringnl_graph *graph = ringnl_get_graph(attempt);
	u16 index = ringnl_get_peer_index(attempt->node, peer);

	if (ringnl_is_excluded(attempt, peer))
		return false;
	return ringnl_route_has_hop(attempt, peer) || ringnl_set_has(&graph->edges, index) ||
	       ringnl_set_has(&graph->pending, index) ||
	       (!attempt->position && graph->route.via[index] == index);
}

/* Returns true if the failure only answers a query, so that the attempt can continue. */
bool ringnl_graph_on_link_failed(struct ringnl_attempt *attempt, struct ringnl_peer *peer)
{
	struct ringnl_graph *graph = ringnl_get_graph(attempt);
	u16 index = ringnl_get_peer_index(attempt->node, peer);

	peer->has_failed_in_call = true;
	if (!ringnl_set_has(&graph->pending, index) || ringnl_route_has_hop(attempt, peer))
		return false;
	ringnl_set_remove(&graph->pending, index);
	forward_survey_if_ready(attempt);
	return true;
}

static void receive_query(struct ringnl_attempt *attempt, struct ringnl_peer *from)
{
	/* Once the algorithm is scheduled, its edges must not change. */
	if (attempt->stage != RINGNL_STAGE_DISCOVERED || ringnl_is_excluded(attempt, from)) {
		ringnl_count_drop(attempt->node, RINGNL_DROP_STALE_ATTEMPT);
		return;
	}
	if (from->is_edge)
		ringnl_set_add(&ringnl_get_graph(attempt)->edges,
			       ringnl_get_peer_index(attempt->node, from));
	send_edge(attempt->node, from, attempt->id,
		  from->is_edge ? RINGNL_EDGE_PRESENT : RINGNL_EDGE_ABSENT);
}

static void receive_reply(struct ringnl_attempt *attempt, const struct ringnl_peer *from,
			  bool is_present)
{
	struct ringnl_graph *graph = ringnl_get_graph(attempt);
	u16 index = ringnl_get_peer_index(attempt->node, from);

	if (!ringnl_set_has(&graph->pending, index))
		return;
	ringnl_set_remove(&graph->pending, index);
	if (ringnl_is_excluded(attempt, from))
		ringnl_set_add(&graph->reachable, index);
	else if (is_present)
		ringnl_set_add(&graph->edges, index);
	forward_survey_if_ready(attempt);
}

static void receive_join(struct ringnl_attempt *attempt, const struct ringnl_peer *from)
{
	struct ringnl_fault fault = { .cause = RINGNL_CAUSE_GRAPH_CHANGED,
				      .id = from->id,
				      .mac = from->addr.mac };

	if (ringnl_get_graph(attempt) && ringnl_is_excluded(attempt, from))
		ringnl_attempt_abort(attempt->node, &fault);
}

void ringnl_graph_receive_edge(struct ringnl_node *node, const struct ringnl_frame *frame)
{
	struct ringnl_fault unknown = ringnl_make_fault(node, RINGNL_CAUSE_UNKNOWN_ATTEMPT, NULL);
	const struct ringnl_wire_edge *edge = frame->body;
	struct ringnl_attempt *attempt = node->elect->attempt;
	u64 attempt_id = be64_to_cpu(edge->attempt);
	bool is_current = ringnl_get_graph(attempt) && attempt->id == attempt_id;

	switch (edge->type) {
	case RINGNL_EDGE_QUERY:
		if (is_current)
			receive_query(attempt, frame->from);
		else
			ringnl_reject_attempt(node, frame, &unknown);
		break;
	case RINGNL_EDGE_PING:
		send_edge(node, frame->from, attempt_id, RINGNL_EDGE_ABSENT);
		break;
	case RINGNL_EDGE_PRESENT:
	case RINGNL_EDGE_ABSENT:
		if (is_current)
			receive_reply(attempt, frame->from, edge->type == RINGNL_EDGE_PRESENT);
		else
			ringnl_count_drop(node, RINGNL_DROP_STALE_ATTEMPT);
		break;
	case RINGNL_EDGE_JOINED:
		receive_join(attempt, frame->from);
		break;
	default:
		ringnl_count_drop(node, RINGNL_DROP_MALFORMED);
	}
}
