/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Elections on a graph that changes. They need a member list, so that traversals can bypass a node
 * that has failed, and links, which select the members that are a node's neighbours.
 *
 *  graph.c        finds the edges of one attempt, and adds them to the SURVEY traversal
 *  detour.c       routes traversals to a member that its predecessor in the list cannot reach
 *  call_graph.c   on the caller: decides from SURVEY whether the graph is complete and connected
 *  graph_watch.c  with --watch: clears the result when the graph differs from the election's
 */
#ifndef RINGNL_CORE_ELECT_GRAPH_H
#define RINGNL_CORE_ELECT_GRAPH_H

#include "attempt.h"

/* One node's view of the graph in one attempt. Each set holds indexes in the member list. */
struct ringnl_graph {
	struct ringnl_wire_route route; /* as received in DISCOVER */
	struct ringnl_set pending; /* queried, and neither replied nor timed out */
	struct ringnl_set edges;
	struct ringnl_set reachable; /* excluded, but replied */
	struct ringnl_set successors; /* were sent DISCOVER after a detour returned */
	struct ringnl_peer *exit; /* follows this node's detours; NULL if it has none */
	struct ringnl_packet *survey; /* held while a query is pending */
};

/* NULL unless the attempt has both a member list and links. */
static inline struct ringnl_graph *ringnl_get_graph(const struct ringnl_attempt *attempt)
{
	return attempt && attempt->membership ? attempt->membership->graph : NULL;
}

static inline bool ringnl_is_graph_watched(const struct ringnl_result *result)
{
	return result->is_graph && result->watch_ns;
}

/* graph.c */
void ringnl_graph_query_peers(struct ringnl_attempt *attempt);
void ringnl_graph_repeat_queries(struct ringnl_attempt *attempt);
void ringnl_graph_announce_join(struct ringnl_node *node);
void ringnl_graph_receive_edge(struct ringnl_node *node, const struct ringnl_frame *frame);
bool ringnl_graph_uses_link(const struct ringnl_attempt *attempt, const struct ringnl_peer *peer);
bool ringnl_graph_on_link_failed(struct ringnl_attempt *attempt, struct ringnl_peer *peer);
void ringnl_graph_queue_survey(struct ringnl_attempt *attempt,
			       const struct ringnl_wire_survey *survey);

/* detour.c */
bool ringnl_route_is_valid(const struct ringnl_node *node, const struct ringnl_wire_route *route);
void ringnl_route_apply(struct ringnl_attempt *attempt);
bool ringnl_route_has_hop(const struct ringnl_attempt *attempt, const struct ringnl_peer *peer);
bool ringnl_detour_relay(struct ringnl_attempt *attempt, const struct ringnl_frame *frame);
void ringnl_detour_send_keepalives(struct ringnl_attempt *attempt);

/* call_graph.c */
void ringnl_call_reset_route(struct ringnl_call *call);
void ringnl_call_exclude_detours(struct ringnl_node *node);
void ringnl_call_send_survey(struct ringnl_attempt *attempt);
bool ringnl_call_check_survey(struct ringnl_attempt *attempt, const struct ringnl_frame *frame);

/* graph_watch.c */
void ringnl_graph_store_edges(const struct ringnl_attempt *attempt);
void ringnl_graph_probe_edges(struct ringnl_node *node);
void ringnl_graph_receive_probe(struct ringnl_node *node, const struct ringnl_frame *frame);
void ringnl_graph_clear_result(struct ringnl_node *node, const char *reason);

#endif
