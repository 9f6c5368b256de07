// SPDX-License-Identifier: GPL-2.0-only
/*
 * The failure detector of --watch on a graph. A follower need not reach the leader directly, so
 * each node probes its neighbours instead. The graph was connected, so any change, including the
 * leader's failure, is visible at an end of some edge: one of the election's edges stops replying,
 * or another starts. That node clears the result, and its neighbours do the same in turn.
 * failure_detector.c then calls the re-election.
 */
#include "failure_detector.h"
#include "graph.h"

void ringnl_graph_store_edges(const struct ringnl_attempt *attempt)
{
	const struct ringnl_config *config = &attempt->node->config;
	const struct ringnl_graph *graph = ringnl_get_graph(attempt);

	for (u16 index = 0; index < config->peer_count; index++)
		config->peers[index].is_result_edge = ringnl_set_has(&graph->edges, index);
}

static void send_probe(struct ringnl_node *node, struct ringnl_peer *peer, u8 flags)
{
	struct ringnl_wire_edge_probe *probe =
		ringnl_link_send_datagram(node, peer, RINGNL_KIND_EDGE_PROBE, sizeof(*probe));

	if (!probe)
		return;
	*probe = (struct ringnl_wire_edge_probe){
		.epoch = cpu_to_be64(node->elect->result.epoch),
		.flags = flags | (node->elect->result.leader ? RINGNL_PROBE_HAS_LEADER : 0) |
			 (node->elect->attempt ? RINGNL_PROBE_IN_ATTEMPT : 0),
	};
}

static bool is_watching(const struct ringnl_node *node)
{
	return ringnl_is_graph_watched(&node->elect->result) && node->elect->result.leader;
}

/* Does nothing unless this node watches a graph and has a leader. */
void ringnl_graph_clear_result(struct ringnl_node *node, const char *reason)
{
	if (!is_watching(node))
		return;
	ringnl_result_clear(node, reason);
	for (u16 index = 0; index < node->config.peer_count; index++) {
		if (node->config.peers[index].is_result_edge)
			send_probe(node, &node->config.peers[index], RINGNL_PROBE_REPLY);
	}
}

void ringnl_graph_probe_edges(struct ringnl_node *node)
{
	for (u16 index = 0; index < node->config.peer_count; index++) {
		struct ringnl_peer *peer = &node->config.peers[index];

		if (peer->is_result_edge &&
		    peer->missed_probe_count++ == RINGNL_MAX_MISSED_PROBES) {
			ringnl_graph_clear_result(node, "a neighbour does not reply");
			return;
		}
		if (peer->is_edge)
			send_probe(node, peer, 0);
	}
}

static void receive_reply(struct ringnl_node *node, struct ringnl_peer *from,
			  const struct ringnl_wire_edge_probe *reply)
{
	if (!from->is_result_edge) {
		ringnl_graph_clear_result(node, "the graph has a new edge");
	} else if (be64_to_cpu(reply->epoch) != node->elect->result.epoch) {
		/* PUBLISH may be between the two ends. Otherwise this counts as a missed reply. */
		if (node->elect->attempt || reply->flags & RINGNL_PROBE_IN_ATTEMPT)
			from->missed_probe_count = 0;
	} else if (reply->flags & RINGNL_PROBE_HAS_LEADER) {
		from->missed_probe_count = 0;
	} else {
		ringnl_graph_clear_result(node, "the graph has changed");
	}
}

void ringnl_graph_receive_probe(struct ringnl_node *node, const struct ringnl_frame *frame)
{
	const struct ringnl_wire_edge_probe *probe = frame->body;

	if (!frame->from->is_edge)
		return;
	if (!(probe->flags & RINGNL_PROBE_REPLY))
		send_probe(node, frame->from, RINGNL_PROBE_REPLY);
	else if (is_watching(node))
		receive_reply(node, frame->from, probe);
}
