// SPDX-License-Identifier: GPL-2.0-only
/*
 * The life cycle of one attempt on one node, and the dispatch of frames, timers and link events.
 *
 * During an attempt, a node sends four keepalives per link timeout to its next neighbour, so the
 * node before a failed link detects the failure. It sends ABORT in both directions, and the caller
 * learns of the nearest failure. A node that receives nothing from its previous neighbour for two
 * link timeouts aborts by itself, so that no node stays busy between two failed links.
 */
#include "assignment.h"
#include "attempt.h"
#include "call.h"
#include "call_traversal.h"
#include "failure_detector.h"
#include "graph.h"
#include "traversal.h"

void ringnl_attempt_set_excluded(struct ringnl_attempt *attempt, const struct ringnl_set *excluded)
{
	const struct ringnl_config *config = &attempt->node->config;
	u16 index = config->self;

	attempt->membership->excluded = *excluded;
	do {
		index = index + 1 < config->peer_count ? index + 1 : 0;
	} while (index != config->self && ringnl_set_has(excluded, index));
	attempt->next = &config->peers[index];
}

struct ringnl_attempt *ringnl_attempt_begin(struct ringnl_node *node, const struct ringnl_alg *alg,
					    u64 attempt_id, const struct ringnl_set *excluded,
					    const struct ringnl_wire_route *route,
					    u32 sent_frame_count)
{
	const struct ringnl_config *config = &node->config;
	u16 port_count = ringnl_is_on_ring(alg) ? 2 : config->peer_count;
	size_t state_size = ringnl_get_state_size(alg, port_count);
	size_t state_offset =
		(offsetof(struct ringnl_attempt, type_counts) + alg->type_count * sizeof(u32) + 7) /
		8 * 8;
	size_t graph_offset = state_offset + (state_size + 7) / 8 * 8;
	size_t membership_offset = graph_offset + (route ? sizeof(struct ringnl_graph) : 0);
	size_t size = membership_offset;
	struct ringnl_attempt *attempt;

	if (config->has_members)
		size += sizeof(struct ringnl_membership) + config->peer_count * sizeof(s32);
	attempt = ringnl_host_alloc(node, size);
	if (!attempt)
		return NULL;
	memset(attempt, 0, size);
	attempt->self.state = (u8 *)attempt + state_offset;
	attempt->self.port_count = port_count;
	attempt->node = node;
	attempt->alg = alg;
	attempt->alloc_size = size;
	attempt->id = attempt_id;
	attempt->wake_at = RINGNL_NEVER;
	attempt->start_time_ns = node->now_ns;
	attempt->prev_last_rx_ns = node->now_ns;
	attempt->next_keepalive_ns = node->now_ns + config->link_timeout_ns / 4;
	if (config->has_members) {
		attempt->membership = (void *)((u8 *)attempt + membership_offset);
		ringnl_attempt_set_excluded(attempt, excluded);
	} else {
		attempt->next = &config->peers[config->next];
	}
	if (route) {
		attempt->membership->graph = (void *)((u8 *)attempt + graph_offset);
		attempt->membership->graph->route = *route;
		ringnl_route_apply(attempt);
	}

	if (node->elect->call_id != RINGNL_GET_CALL_ID(attempt_id)) {
		node->elect->call_id = RINGNL_GET_CALL_ID(attempt_id);
		node->elect->frame_count_base = node->frames_sent - sent_frame_count;
		/* A link may just have recovered, and its old timeout must not fail this call. */
		for (u16 index = 0; index < config->peer_count; index++) {
			config->peers[index].has_failed_in_call = false;
			if (config->peers[index].stream.head)
				ringnl_stream_reset_timeout(node, &config->peers[index]);
		}
	}
	node->elect->attempt = attempt;
	ringnl_request_timer(node, attempt->next_keepalive_ns);
	return attempt;
}

void ringnl_attempt_end(struct ringnl_node *node, bool is_aborted)
{
	struct ringnl_attempt *attempt = node->elect->attempt;
	struct ringnl_graph *graph = ringnl_get_graph(attempt);

	if (is_aborted && attempt->stage != RINGNL_STAGE_DISCOVERED)
		node->stats->aborted_attempts++;
	while (attempt->rx_queue) {
		struct ringnl_packet *packet = attempt->rx_queue;

		attempt->rx_queue = packet->next;
		ringnl_packet_free(node, packet);
	}
	if (attempt->termination)
		ringnl_packet_free(node, attempt->termination);
	if (graph && graph->survey)
		ringnl_packet_free(node, graph->survey);
	ringnl_host_free(node, attempt, attempt->alloc_size);
	node->elect->attempt = NULL;
	node->expects_loss = false;
}

void ringnl_attempt_succeed(struct ringnl_node *node, const struct ringnl_result *result)
{
	if (ringnl_get_graph(node->elect->attempt))
		ringnl_graph_store_edges(node->elect->attempt);
	ringnl_attempt_end(node, false);
	node->stats->elections++;
	ringnl_result_store(node, result, NULL);
}

struct ringnl_fault ringnl_make_fault(const struct ringnl_node *node, enum ringnl_cause cause,
				      const struct ringnl_peer *other)
{
	return (struct ringnl_fault){
		.cause = cause,
		.id = node->config.id,
		.mac = node->config.mac,
		.other_id = other ? other->id : 0,
		.other_mac = other ? other->addr.mac : 0,
	};
}

/* If the allocation fails this sends nothing, and the keepalives detect the fault instead. */
static void send_fault(struct ringnl_node *node, struct ringnl_peer *peer, enum ringnl_kind kind,
		       u64 attempt_id, const struct ringnl_fault *fault, u8 flags)
{
	struct ringnl_packet *packet = ringnl_packet_alloc(node, kind,
							   sizeof(struct ringnl_wire_fault));

	if (!packet)
		return;
	*(struct ringnl_wire_fault *)packet->body = (struct ringnl_wire_fault){
		.attempt = cpu_to_be64(attempt_id),
		.value = cpu_to_be64(fault->value),
		.mac = cpu_to_be64(fault->mac),
		.other_mac = cpu_to_be64(fault->other_mac),
		.id = cpu_to_be32(fault->id),
		.other_id = cpu_to_be32(fault->other_id),
		.cause = fault->cause,
		.flags = flags,
	};
	ringnl_stream_send(node, peer, packet);
}

static struct ringnl_fault read_fault(const struct ringnl_wire_fault *wire)
{
	bool is_known = wire->cause && wire->cause < __RINGNL_CAUSE_COUNT;

	return (struct ringnl_fault){
		.cause = is_known ? wire->cause : RINGNL_CAUSE_UNKNOWN_ATTEMPT,
		.value = be64_to_cpu(wire->value),
		.mac = be64_to_cpu(wire->mac),
		.other_mac = be64_to_cpu(wire->other_mac),
		.id = be32_to_cpu(wire->id),
		.other_id = be32_to_cpu(wire->other_id),
	};
}

/* Send ABORT to @next and @prev, either of which may be NULL, and end the attempt. */
static void propagate_abort(struct ringnl_attempt *attempt, const struct ringnl_fault *fault,
			    struct ringnl_peer *next, struct ringnl_peer *prev)
{
	const struct ringnl_graph *graph = ringnl_get_graph(attempt);
	struct ringnl_node *node = attempt->node;
	bool is_caller = !attempt->position;

	/* A node with detours has more than two sides, and ABORT may have come from any of them. */
	if (graph && graph->exit) {
		prev = attempt->prev;
		next = attempt->next;
		for (u16 index = 0; index < node->config.peer_count; index++) {
			if (ringnl_set_has(&graph->successors, index))
				send_fault(node, &node->config.peers[index], RINGNL_KIND_ABORT,
					   attempt->id, fault, RINGNL_FAULT_CLOCKWISE);
		}
	}
	if (prev)
		send_fault(node, prev, RINGNL_KIND_ABORT, attempt->id, fault, 0);
	if (next)
		send_fault(node, next, RINGNL_KIND_ABORT, attempt->id, fault,
			   RINGNL_FAULT_CLOCKWISE);
	ringnl_attempt_end(node, true);
	if (is_caller)
		ringnl_call_on_abort(node, fault);
}

static void abort_except(struct ringnl_attempt *attempt, const struct ringnl_fault *fault,
			 const struct ringnl_peer *failed_peer)
{
	ringnl_trace_value(attempt, RINGNL_STEP_ABORT, fault->cause);
	propagate_abort(attempt, fault, attempt->next == failed_peer ? NULL : attempt->next,
			attempt->prev == failed_peer ? NULL : attempt->prev);
}

void ringnl_attempt_abort(struct ringnl_node *node, const struct ringnl_fault *fault)
{
	abort_except(node->elect->attempt, fault, NULL);
}

void ringnl_attempt_fail(struct ringnl_node *node, enum ringnl_cause cause, u64 value, u64 limit)
{
	struct ringnl_fault fault = ringnl_make_fault(node, cause, NULL);

	fault.value = value;
	fault.limit = limit;
	ringnl_attempt_abort(node, &fault);
}

static u64 read_attempt_id(const void *body)
{
	return be64_to_cpu(((const struct ringnl_wire_attempt *)body)->attempt);
}

/* Send ABORT back to the sender of @frame, for an attempt that this node is not part of. */
void ringnl_reject_attempt(struct ringnl_node *node, const struct ringnl_frame *frame,
			   const struct ringnl_fault *fault)
{
	send_fault(node, frame->from, RINGNL_KIND_ABORT, read_attempt_id(frame->body), fault, 0);
}

static void receive_abort(struct ringnl_attempt *attempt, const struct ringnl_wire_fault *wire)
{
	const struct ringnl_config *config = &attempt->node->config;
	struct ringnl_fault fault = read_fault(wire);

	if (wire->flags & RINGNL_FAULT_CLOCKWISE) {
		propagate_abort(attempt, &fault, attempt->next, NULL);
		return;
	}
	/* The first node with the duplicate id adds its MAC address as the ABORT passes. */
	if (fault.cause == RINGNL_CAUSE_DUPLICATE_ID && fault.id == config->id)
		fault.other_mac = config->mac;
	propagate_abort(attempt, &fault, NULL, attempt->prev);
}

/* Report a suspected or failed link to the caller, without aborting the attempt. */
static void report_fault(struct ringnl_attempt *attempt, const struct ringnl_fault *fault, u8 flags)
{
	/* Report one suspicion per keepalive interval: more would add to any congestion. */
	if (flags & RINGNL_FAULT_SUSPECTED) {
		if (attempt->has_reported_suspicion ||
		    (attempt->position && ringnl_stream_has_backlog(attempt->prev)))
			return;
		attempt->has_reported_suspicion = true;
	}
	if (attempt->position)
		send_fault(attempt->node, attempt->prev, RINGNL_KIND_REPORT, attempt->id, fault,
			   flags);
	else if (flags & RINGNL_FAULT_SUSPECTED)
		ringnl_call_on_link_suspected(attempt->node, fault);
	else
		ringnl_call_on_link_failed(attempt->node, fault);
}

static void receive_report(struct ringnl_attempt *attempt, const struct ringnl_wire_fault *wire)
{
	struct ringnl_fault fault = read_fault(wire);

	report_fault(attempt, &fault, wire->flags);
}

/* With an @attempt_id of 0, the keepalive only requests an ACK from the link. */
void ringnl_send_keepalive(struct ringnl_node *node, struct ringnl_peer *peer, u64 attempt_id)
{
	struct ringnl_packet *packet = ringnl_packet_alloc(node, RINGNL_KIND_KEEPALIVE,
							   sizeof(struct ringnl_wire_attempt));

	if (!packet)
		return;
	((struct ringnl_wire_attempt *)packet->body)->attempt = cpu_to_be64(attempt_id);
	ringnl_stream_send(node, peer, packet);
}

static void receive_stale_frame(struct ringnl_node *node, const struct ringnl_frame *frame)
{
	struct ringnl_fault fault = ringnl_make_fault(node, RINGNL_CAUSE_UNKNOWN_ATTEMPT, NULL);

	if (!read_attempt_id(frame->body))
		return;
	ringnl_count_drop(node, RINGNL_DROP_STALE_ATTEMPT);
	if (frame->kind == RINGNL_KIND_KEEPALIVE)
		ringnl_reject_attempt(node, frame, &fault);
}

void ringnl_elect_receive(struct ringnl_node *node, const struct ringnl_frame *frame)
{
	struct ringnl_attempt *attempt = node->elect->attempt;

	if (unlikely(!ringnl_kind_is_reliable(frame->kind))) {
		ringnl_detector_receive(node, frame);
		return;
	}
	if (unlikely(frame->kind == RINGNL_KIND_EDGE)) {
		ringnl_graph_receive_edge(node, frame);
		return;
	}
	if (!attempt || attempt->id != read_attempt_id(frame->body)) {
		if (frame->kind == RINGNL_KIND_DISCOVER)
			ringnl_receive_discover(node, frame);
		else
			receive_stale_frame(node, frame);
		return;
	}
	if (unlikely(ringnl_is_excluded(attempt, frame->from))) {
		ringnl_count_drop(node, RINGNL_DROP_STALE_ATTEMPT);
		return;
	}
	if (frame->from == attempt->prev)
		attempt->prev_last_rx_ns = node->now_ns;

	if (likely(frame->kind == RINGNL_KIND_MESSAGE))
		ringnl_rounds_receive(attempt, frame);
	else if (ringnl_detour_relay(attempt, frame))
		return;
	else if (ringnl_get_frame_category(frame->kind) == RINGNL_FRAME_TRAVERSAL &&
		 !attempt->position)
		ringnl_call_complete_traversal(attempt, frame);
	else if (frame->kind == RINGNL_KIND_TERMINATION)
		ringnl_receive_termination(attempt, frame);
	else if (frame->kind == RINGNL_KIND_START)
		ringnl_receive_start(attempt, frame);
	else if (frame->kind == RINGNL_KIND_PUBLISH)
		ringnl_receive_publish(attempt, frame);
	else if (frame->kind == RINGNL_KIND_DISCOVER)
		ringnl_receive_discover(node, frame);
	else if (frame->kind == RINGNL_KIND_SURVEY)
		ringnl_graph_queue_survey(attempt, frame->body);
	else if (frame->kind == RINGNL_KIND_ABORT)
		receive_abort(attempt, frame->body);
	else if (frame->kind == RINGNL_KIND_REPORT)
		receive_report(attempt, frame->body);
}

static void run_attempt_timer(struct ringnl_attempt *attempt)
{
	struct ringnl_node *node = attempt->node;
	u64 timeout_ns = node->config.link_timeout_ns;
	struct ringnl_peer *prev = attempt->prev;
	u64 prev_deadline_ns = prev ? attempt->prev_last_rx_ns + 2 * timeout_ns : RINGNL_NEVER;

	if (prev_deadline_ns <= node->now_ns) {
		struct ringnl_fault fault = ringnl_make_fault(node, RINGNL_CAUSE_PREV_TIMEOUT,
							      prev);

		abort_except(attempt, &fault, prev == attempt->next ? NULL : prev);
		return;
	}
	if (attempt->next_keepalive_ns <= node->now_ns) {
		attempt->next_keepalive_ns = node->now_ns + timeout_ns / 4;
		attempt->has_reported_suspicion = false;
		/* A backlog of keepalives would keep the next node in an ended attempt. */
		if (!ringnl_stream_has_backlog(attempt->next))
			ringnl_send_keepalive(node, attempt->next, attempt->id);
		if (ringnl_get_graph(attempt)) {
			ringnl_detour_send_keepalives(attempt);
			ringnl_graph_repeat_queries(attempt);
		}
	}
	ringnl_request_timer(node, ringnl_min(attempt->next_keepalive_ns, prev_deadline_ns));
	ringnl_rounds_advance(attempt);
}

void ringnl_elect_run_timer(struct ringnl_node *node)
{
	if (node->elect->attempt)
		run_attempt_timer(node->elect->attempt);
	if (node->elect->call)
		ringnl_call_run_timer(node);
	if (node->elect->result.watch_ns)
		ringnl_detector_run_timer(node);
}

bool ringnl_elect_is_prev(const struct ringnl_node *node, const struct ringnl_peer *peer)
{
	return node->elect->attempt && node->elect->attempt->prev == peer;
}

static bool depends_on_peer(const struct ringnl_attempt *attempt, const struct ringnl_peer *peer)
{
	if (!attempt)
		return false;
	if (ringnl_get_graph(attempt))
		return ringnl_graph_uses_link(attempt, peer);
	if (attempt->membership)
		return !ringnl_is_excluded(attempt, peer);
	return peer == attempt->next || peer == attempt->prev ||
	       (attempt->alg->topology == RINGNL_TOPOLOGY_GRAPH && peer->is_edge);
}

void ringnl_elect_on_link_suspected(struct ringnl_node *node, struct ringnl_peer *peer)
{
	struct ringnl_fault fault = ringnl_make_fault(node, peer->failure_cause, peer);

	if (depends_on_peer(node->elect->attempt, peer))
		report_fault(node->elect->attempt, &fault, RINGNL_FAULT_SUSPECTED);
}

void ringnl_elect_on_link_failed(struct ringnl_node *node, struct ringnl_peer *peer)
{
	struct ringnl_fault fault = ringnl_make_fault(node, peer->failure_cause, peer);
	struct ringnl_attempt *attempt = node->elect->attempt;

	if (ringnl_get_graph(attempt) && ringnl_graph_on_link_failed(attempt, peer))
		return;
	if (!depends_on_peer(attempt, peer))
		return;
	if (ringnl_survives_crashes(attempt->alg) && attempt->stage == RINGNL_STAGE_STARTED)
		report_fault(attempt, &fault, 0);
	else
		abort_except(attempt, &fault, peer);
}

/* True if the attempt has only just begun to use @peer, so that its restart lost no state. */
bool ringnl_elect_can_resume(const struct ringnl_node *node, const struct ringnl_peer *peer)
{
	const struct ringnl_packet *oldest = peer->stream.head;
	const struct ringnl_attempt *attempt = node->elect->attempt;

	return depends_on_peer(attempt, peer) && !ringnl_route_has_hop(attempt, peer) &&
	       peer->last_rx_ns < attempt->start_time_ns &&
	       (!oldest || read_attempt_id(oldest->body) == attempt->id);
}

void ringnl_elect_on_link_restarted(struct ringnl_node *node, struct ringnl_peer *peer)
{
	struct ringnl_fault fault = ringnl_make_fault(node, RINGNL_CAUSE_RESTARTED, peer);

	if (depends_on_peer(node->elect->attempt, peer))
		ringnl_attempt_abort(node, &fault);
}

/*
 * Abort the attempt before the peers are replaced or freed. With @keeps_members, this node's call
 * on a graph continues in ringnl_elect_resume().
 */
void ringnl_elect_interrupt(struct ringnl_node *node, bool keeps_members)
{
	const struct ringnl_attempt *attempt = node->elect->attempt;
	enum ringnl_cause cause;

	if (!attempt)
		return;
	cause = attempt->position ? RINGNL_CAUSE_UNKNOWN_ATTEMPT : RINGNL_CAUSE_LEFT;
	if (keeps_members && attempt->alg->topology == RINGNL_TOPOLOGY_GRAPH) {
		cause = RINGNL_CAUSE_GRAPH_CHANGED;
		if (!attempt->position)
			node->elect->call->is_suspended = true;
	}
	ringnl_attempt_fail(node, cause, 0, 0);
}

/* Called when the node has its new peers. */
void ringnl_elect_resume(struct ringnl_node *node)
{
	ringnl_call_resume(node);
	ringnl_graph_clear_result(node, "this node has joined again");
	if (node->config.has_links)
		ringnl_graph_announce_join(node);
}

void ringnl_elect_free(struct ringnl_node *node)
{
	ringnl_assignment_free_list(node);
	if (node->elect->call)
		ringnl_host_free(node, node->elect->call, sizeof(*node->elect->call));
	*node->elect = (struct ringnl_elect){};
}
