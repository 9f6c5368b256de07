// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stores the result of the last election and, with --watch, detects the failure of its leader. In
 * each probe interval:
 *
 *  - a follower probes the leader, and clears the result after three missed replies;
 *  - the leader sends the result to members that are not probing it, and clears the result unless a
 *    majority is;
 *  - a node that has cleared the result calls a re-election, the highest id first. A node with a
 *    newer result or a live leader rejects that call, and replies with its result.
 *
 * On a graph, graph_watch.c replaces the first two.
 *
 * With superpeers, one of them is the leader in these rules. It also calls a re-election when
 * another superpeer stops probing it, or when a member without a superpeer starts to.
 *
 * Results are ordered by epoch, which each election raises to at least the wall clock.
 */
#include "assignment.h"
#include "attempt.h"
#include "call.h"
#include "failure_detector.h"
#include "graph.h"

#define MAX_BACKOFF_SHIFT 5

void ringnl_result_write(const struct ringnl_result *result, struct ringnl_wire_result *wire)
{
	*wire = (struct ringnl_wire_result){
		.epoch = cpu_to_be64(result->epoch),
		.seed = cpu_to_be64(result->seed),
		.watch_ns = cpu_to_be64(result->watch_ns),
		.round_ns = cpu_to_be64(result->round_ns),
		.leader = cpu_to_be32(result->leader),
		.node_count = cpu_to_be32(result->node_count),
		.flags = (result->minority ? RINGNL_RESULT_MINORITY : 0) |
			 (result->is_graph ? RINGNL_RESULT_GRAPH : 0),
	};
	memcpy(wire->alg, result->alg->name, sizeof(wire->alg));
}

static struct ringnl_elect_params make_params(const struct ringnl_result *result)
{
	return (struct ringnl_elect_params){
		.alg = result->alg,
		.seed = result->seed,
		.round_ns = result->round_ns,
		.watch_ns = result->watch_ns,
		.minority = result->minority,
		.leader_count = result->assignment.leader_count,
		.leaders_ppm = result->assignment.leaders_ppm,
		.max_peers = result->assignment.max_peers,
	};
}

/* @wire is part of @frame. An assignment follows the first @fixed_len bytes of that. */
bool ringnl_result_read(struct ringnl_result *result, const struct ringnl_wire_result *wire,
			const struct ringnl_frame *frame, size_t fixed_len)
{
	struct ringnl_elect_params params;

	*result = (struct ringnl_result){
		.alg = ringnl_alg_find_padded(wire->alg),
		.epoch = be64_to_cpu(wire->epoch),
		.seed = be64_to_cpu(wire->seed),
		.watch_ns = be64_to_cpu(wire->watch_ns),
		.round_ns = be64_to_cpu(wire->round_ns),
		.leader = be32_to_cpu(wire->leader),
		.node_count = be32_to_cpu(wire->node_count),
		.minority = wire->flags & RINGNL_RESULT_MINORITY,
		.is_graph = wire->flags & RINGNL_RESULT_GRAPH,
	};
	if (!result->alg || !result->leader)
		return false;
	if (ringnl_result_has_assignment(result)) {
		if (frame->len < fixed_len + sizeof(struct ringnl_wire_assignment))
			return false;
		result->assignment = ringnl_assignment_read(frame->body + fixed_len);
	} else if (frame->len != fixed_len) {
		return false;
	}
	/* With watch_ns, this node may call a re-election with the result's parameters. */
	params = make_params(result);
	return !result->watch_ns || !ringnl_elect_validate_params(&params);
}

static void set_timer(struct ringnl_node *node, u32 interval_count)
{
	node->elect->detector.deadline_ns = node->now_ns +
					    interval_count * node->elect->result.watch_ns;
	ringnl_request_timer(node, node->elect->detector.deadline_ns);
}

void ringnl_result_store(struct ringnl_node *node, const struct ringnl_result *result,
			 const char *reason)
{
	node->elect->result = *result;
	node->elect->detector = (struct ringnl_detector){};
	if (result->watch_ns) {
		for (u16 index = 0; index < node->config.peer_count; index++) {
			struct ringnl_peer *member = &node->config.peers[index];

			/* An unassigned member must not appear to have probed. */
			member->missed_probe_count = ringnl_result_has_assignment(result) &&
						     !member->superpeer;
		}
		set_timer(node, 1);
	}
	ringnl_host_emit_event(node, RINGNL_EVENT_ELECTED, reason);
}

static bool is_leader(const struct ringnl_node *node)
{
	return node->elect->result.leader == node->config.id;
}

static void send_result(struct ringnl_node *node, struct ringnl_peer *peer)
{
	const struct ringnl_result *result = &node->elect->result;
	struct ringnl_wire_assignment *assignment;
	struct ringnl_wire_result *wire;

	wire = ringnl_link_send_datagram(node, peer, RINGNL_KIND_RESULT,
					 sizeof(*wire) + ringnl_assignment_get_len(node, result));
	if (!wire)
		return;
	ringnl_result_write(result, wire);
	if (!ringnl_result_has_assignment(result))
		return;
	assignment = (void *)(wire + 1);
	ringnl_assignment_write(node, &result->assignment, assignment);
	for (u16 index = 0; index < node->config.peer_count; index++)
		assignment->map[index] = cpu_to_be32(node->config.peers[index].superpeer);
}

/* Whether to reject a re-election that replaces @epoch. If so, sends the result to @caller. */
bool ringnl_detector_rejects_call(struct ringnl_node *node, u64 epoch, u32 caller)
{
	const struct ringnl_result *result = &node->elect->result;
	struct ringnl_peer *member = ringnl_find_member(&node->config, caller);

	if (!member || !result->leader || result->epoch < epoch)
		return false;
	/* A graph may have changed although its leader is alive. */
	if (result->epoch == epoch && ringnl_is_graph_watched(result))
		return false;
	/* A leader that calls has stepped down. An outstanding probe counts as one miss. */
	if (result->epoch == epoch &&
	    (caller == result->leader || node->elect->detector.missed_probe_count > 1))
		return false;
	send_result(node, member);
	return true;
}

static void receive_probe(struct ringnl_node *node, const struct ringnl_frame *frame)
{
	u64 epoch = be64_to_cpu(((const struct ringnl_wire_probe *)frame->body)->epoch);
	const struct ringnl_result *result = &node->elect->result;

	if (!result->leader || result->epoch < epoch)
		return;
	if (result->epoch == epoch)
		frame->from->missed_probe_count = 0;
	send_result(node, frame->from);
}

/* If two network partitions have produced the same epoch, the higher leader id wins. */
static bool is_newer(const struct ringnl_result *a, const struct ringnl_result *b)
{
	return a->epoch != b->epoch ? a->epoch > b->epoch : a->leader > b->leader;
}

static void adopt_result(struct ringnl_node *node, struct ringnl_result *received,
			 const struct ringnl_frame *frame)
{
	/* A RESULT must not reinstate this node after it has stepped down in that epoch. */
	if (received->leader == node->config.id && received->epoch == node->elect->result.epoch)
		return;
	/* That election's graph lacked this node, so it needs another. */
	if (ringnl_is_graph_watched(received))
		received->leader = 0;
	if (ringnl_result_has_assignment(received))
		ringnl_assignment_store(node, &received->assignment, frame,
					sizeof(struct ringnl_wire_result));
	ringnl_result_store(node, received, "adopted");
	/* An indirect RESULT does not show that the leader is alive, so it must not block calls. */
	if (frame->from->id != received->leader && !is_leader(node))
		node->elect->detector.missed_probe_count = RINGNL_MAX_MISSED_PROBES - 1;
}

static void receive_result(struct ringnl_node *node, const struct ringnl_frame *frame)
{
	const struct ringnl_result *own = &node->elect->result;
	struct ringnl_result received;

	if (!ringnl_result_read(&received, frame->body, frame, sizeof(struct ringnl_wire_result))) {
		ringnl_count_drop(node, RINGNL_DROP_MALFORMED);
	} else if (is_newer(&received, own)) {
		adopt_result(node, &received, frame);
	} else if (is_newer(own, &received)) {
		if (own->leader)
			send_result(node, frame->from);
	} else if (frame->from->id == own->leader) {
		node->elect->detector.missed_probe_count = 0;
	}
}

void ringnl_detector_receive(struct ringnl_node *node, const struct ringnl_frame *frame)
{
	if (!node->config.has_members)
		ringnl_count_drop(node, RINGNL_DROP_STALE_ATTEMPT);
	else if (frame->kind == RINGNL_KIND_EDGE_PROBE)
		ringnl_graph_receive_probe(node, frame);
	else if (frame->kind == RINGNL_KIND_PROBE)
		receive_probe(node, frame);
	else
		receive_result(node, frame);
}

/* The number of members that may call a re-election before this node, one per interval. */
static u32 count_higher_ids(const struct ringnl_node *node)
{
	u32 higher_id_count = 0;

	for (u16 index = 0; index < node->config.peer_count; index++) {
		u32 id = node->config.peers[index].id;

		higher_id_count += id > node->config.id && id != node->elect->detector.lost_leader;
	}
	return higher_id_count;
}

void ringnl_result_clear(struct ringnl_node *node, const char *reason)
{
	/* On a graph, the leader need not be what has failed. */
	if (!node->elect->result.is_graph)
		node->elect->detector.lost_leader = node->elect->result.leader;
	node->elect->result.leader = 0;
	set_timer(node, count_higher_ids(node));
	ringnl_host_emit_event(node, RINGNL_EVENT_CLEARED, reason);
}

static void probe_leader(struct ringnl_node *node)
{
	struct ringnl_peer *leader = ringnl_find_member(&node->config, node->elect->result.leader);
	struct ringnl_wire_probe *probe;

	if (!leader || node->elect->detector.missed_probe_count == RINGNL_MAX_MISSED_PROBES) {
		ringnl_result_clear(node, "the leader does not reply");
		return;
	}
	node->elect->detector.missed_probe_count++;
	probe = ringnl_link_send_datagram(node, leader, RINGNL_KIND_PROBE, sizeof(*probe));
	if (probe)
		probe->epoch = cpu_to_be64(node->elect->result.epoch);
	set_timer(node, 1);
}

static void call_reelection(struct ringnl_node *node, const struct ringnl_peer *failed_member)
{
	struct ringnl_elect_params params = make_params(&node->elect->result);

	params.seed = ringnl_host_get_random(node) & RINGNL_MAX_SEED;
	ringnl_call_reelection(node, &params, failed_member);
}

/* Count a re-election, and return the number of intervals until the next. */
static u32 increase_backoff(struct ringnl_detector *detector)
{
	detector->reelection_count += detector->reelection_count < MAX_BACKOFF_SHIFT;
	return 1 << detector->reelection_count;
}

/* The result stays in use during the re-election: the other superpeers still serve their nodes. */
static void check_assignment(struct ringnl_node *node)
{
	struct ringnl_detector *detector = &node->elect->detector;
	const struct ringnl_peer *failed_superpeer = NULL;
	bool has_unassigned_member = false;
	u32 alive_count = 0;

	if (node->elect->attempt || (detector->backoff_count && --detector->backoff_count))
		return;
	for (u16 index = 0; index < node->config.peer_count; index++) {
		const struct ringnl_peer *member = &node->config.peers[index];

		if (!member->superpeer)
			has_unassigned_member |= member->missed_probe_count <= 1;
		else if (member->superpeer != member->id)
			continue;
		else if (member->missed_probe_count > RINGNL_MAX_MISSED_PROBES)
			failed_superpeer = member;
		else
			alive_count++;
	}
	/* The count is also short if a superpeer has been removed from the member list. */
	if (alive_count >= node->elect->result.assignment.superpeer_count && !has_unassigned_member)
		return;
	detector->backoff_count = increase_backoff(detector);
	call_reelection(node, failed_superpeer);
}

static void check_followers(struct ringnl_node *node)
{
	u32 alive_count = 1;

	for (u16 index = 0; index < node->config.peer_count; index++) {
		struct ringnl_peer *member = &node->config.peers[index];

		if (member->is_self)
			continue;
		if (member->missed_probe_count)
			send_result(node, member);
		if (member->missed_probe_count <= RINGNL_MAX_MISSED_PROBES) {
			member->missed_probe_count++;
			alive_count++;
		}
	}
	if (alive_count < ringnl_get_majority(node) && !node->elect->result.minority) {
		ringnl_result_clear(node, "no majority is probing");
		return;
	}
	set_timer(node, 1);
	if (ringnl_result_has_assignment(&node->elect->result))
		check_assignment(node);
}

static void start_reelection(struct ringnl_node *node)
{
	struct ringnl_detector *detector = &node->elect->detector;
	const struct ringnl_peer *failed_leader = NULL;

	if (node->elect->attempt) {
		set_timer(node, count_higher_ids(node) + 1);
		return;
	}
	if (!detector->reelection_count)
		failed_leader = ringnl_find_member(&node->config, detector->lost_leader);
	set_timer(node, count_higher_ids(node) + increase_backoff(detector));
	call_reelection(node, failed_leader);
}

static void probe_neighbours(struct ringnl_node *node)
{
	set_timer(node, 1);
	ringnl_graph_probe_edges(node);
}

void ringnl_detector_run_timer(struct ringnl_node *node)
{
	if (!node->config.has_members)
		node->elect->result.watch_ns = 0;
	else if (node->elect->detector.deadline_ns > node->now_ns)
		ringnl_request_timer(node, node->elect->detector.deadline_ns);
	else if (!node->elect->result.leader)
		start_reelection(node);
	else if (node->elect->result.is_graph)
		probe_neighbours(node);
	else if (is_leader(node))
		check_followers(node);
	else
		probe_leader(node);
}
