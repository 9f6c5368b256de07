// SPDX-License-Identifier: GPL-2.0-only
/* On the caller: checks each traversal when it returns, and starts the next. */
#include "assignment.h"
#include "call.h"
#include "call_traversal.h"
#include "failure_detector.h"
#include "graph.h"
#include "measures.h"
#include "round_length.h"
#include "traversal.h"

static void expect_traversal(struct ringnl_node *node, enum ringnl_kind kind)
{
	node->elect->call->expected_kind = kind;
	node->elect->call->traversal_start_ns = node->now_ns;
}

/* The duration of the current traversal, excluding handshakes and retransmission delays. */
static u64 get_traversal_ns(const struct ringnl_node *node, __be64 queue_delay_ns,
			    const struct ringnl_frame *frame)
{
	u64 queued_ns = ringnl_add_saturating(be64_to_cpu(queue_delay_ns), frame->queue_delay_ns);
	u64 elapsed_ns = node->now_ns - node->elect->call->traversal_start_ns;

	return elapsed_ns - ringnl_min(queued_ns, elapsed_ns);
}

static void store_ids(struct ringnl_outcome *outcome, const struct ringnl_frame *frame,
		      size_t fixed_len)
{
	const __be32 *ids = frame->body + fixed_len;

	outcome->id_count = ringnl_count_trailing_be32(fixed_len, frame->len);
	for (u32 i = 0; i < outcome->id_count; i++)
		outcome->ids[i] = be32_to_cpu(ids[i]);
}

static void store_included_ids(struct ringnl_outcome *outcome, const struct ringnl_attempt *attempt)
{
	const struct ringnl_config *config = &attempt->node->config;

	outcome->id_count = 0;
	for (u32 hops = 0; hops < config->peer_count; hops++) {
		u32 index = (config->self + hops) % config->peer_count;

		if (!ringnl_set_has(&attempt->membership->excluded, index))
			outcome->ids[outcome->id_count++] = config->peers[index].id;
	}
}

/* A named initiator that has been excluded is skipped, but an unknown id is an error. */
static bool is_excluded_id(const struct ringnl_attempt *attempt, u32 id)
{
	const struct ringnl_peer *member = ringnl_find_member(&attempt->node->config, id);

	return member && ringnl_is_excluded(attempt, member);
}

static u32 count_initiators(const struct ringnl_attempt *attempt, const struct ringnl_call *call)
{
	const struct ringnl_elect_params *params = &call->params;
	u32 node_count = call->outcome.node_count, count = 0;
	u64 rng_state = params->seed;

	if (ringnl_is_started_by_all(params->alg, params->initiator_mode))
		return node_count;
	if (params->initiator_mode == RINGNL_INITIATORS_NAMED) {
		for (u32 i = 0; i < params->initiator_count; i++)
			count += !is_excluded_id(attempt, call->initiator_ids[i]);
		return count;
	}
	if (ringnl_has_leader_count(params)) {
		count = ringnl_elect_count_leaders(params, node_count);
		/* Fewer nodes may have survived than there were superpeers. */
		return call->is_reelection ? ringnl_min(count, node_count) : count;
	}
	if (params->initiator_mode == RINGNL_INITIATORS_DEFAULT)
		return 1;
	return 1 + (u32)ringnl_splitmix(&rng_state) % (u32)ringnl_min(node_count, RINGNL_MAX_IDS);
}

static void send_start(struct ringnl_attempt *attempt, struct ringnl_call *call)
{
	const struct ringnl_elect_params *params = &call->params;
	const struct ringnl_wire_start start = {
		.attempt = cpu_to_be64(attempt->id),
		.seed = cpu_to_be64(params->seed),
		.round_ns = cpu_to_be64(call->timing.round_ns),
		.traversal_ns = cpu_to_be64(call->timing.traversal_ns),
		.start_delay_ns = cpu_to_be64(ringnl_timing_get_start_delay_ns(call)),
		.node_count = cpu_to_be32(call->outcome.node_count),
		.initiator_count = cpu_to_be32(call->initiator_count),
		.diameter = cpu_to_be16(params->diameter),
		.initiator_mode = params->initiator_mode,
		.flags = call->timing.is_lossy ? RINGNL_TRAVERSAL_LOSSY : 0,
	};
	struct ringnl_packet *packet =
		ringnl_copy_to_packet(attempt, RINGNL_KIND_START, &start, sizeof(start),
				      params->initiator_count * sizeof(__be32));

	if (!packet)
		return;
	for (u32 i = 0; i < params->initiator_count; i++)
		((struct ringnl_wire_start *)packet->body)->initiator_ids[i] =
			cpu_to_be32(call->initiator_ids[i]);
	call->outcome.attempt_count++;
	ringnl_trace_value(attempt, RINGNL_STEP_ATTEMPT, 0);
	expect_traversal(attempt->node, RINGNL_KIND_START);
	ringnl_forward_start(attempt, packet);
}

/*
 * The epoch must exceed that of any result that only an excluded node has. call->epoch bounds it
 * for an aborted attempt, and the wall clock for a result that the other nodes lost in a restart.
 */
static u64 get_next_epoch(struct ringnl_node *node, const struct ringnl_wire_discover *discover)
{
	u64 max_epoch = ringnl_max(be64_to_cpu(discover->epoch), node->elect->call->epoch);

	return ringnl_max(max_epoch + 1, ringnl_host_get_wall_clock_us(node));
}

static void start_algorithm(struct ringnl_attempt *attempt, struct ringnl_call *call)
{
	u32 node_count = call->outcome.node_count;
	struct ringnl_node *node = attempt->node;

	if (call->initiator_count && call->initiator_count <= node_count)
		send_start(attempt, call);
	else if (call->params.initiator_mode == RINGNL_INITIATORS_NAMED)
		ringnl_attempt_fail(node, RINGNL_CAUSE_NO_INITIATOR,
				    ringnl_min(call->initiator_count, node_count),
				    call->params.initiator_count);
	else
		ringnl_attempt_fail(node, RINGNL_CAUSE_TOO_MANY_LEADERS, call->initiator_count,
				    node_count);
}

static void complete_discover(struct ringnl_attempt *attempt, const struct ringnl_frame *frame)
{
	const struct ringnl_wire_discover *wire = frame->body;
	struct ringnl_node *node = attempt->node;
	struct ringnl_call *call = node->elect->call;
	u32 node_count = be32_to_cpu(wire->node_count);
	struct ringnl_fault fault;

	if (!ringnl_is_valid_discover(frame) || node_count > node->config.max_nodes ||
	    (attempt->membership &&
	     node_count != node->config.peer_count - call->outcome.excluded_count)) {
		ringnl_count_drop(node, RINGNL_DROP_MALFORMED);
		return;
	}
	attempt->prev = frame->from;
	attempt->prev_last_rx_ns = node->now_ns;
	call->outcome.node_count = node_count;
	call->min_id = be32_to_cpu(wire->min_id);
	call->epoch = get_next_epoch(node, wire);
	if (attempt->membership)
		store_included_ids(&call->outcome, attempt);
	else
		store_ids(&call->outcome, frame, sizeof(*wire));
	call->timing.is_lossy |= ringnl_stream_is_retransmission(node, frame);
	call->initiator_count = count_initiators(attempt, call);
	ringnl_timing_update(call, wire, get_traversal_ns(node, wire->queue_delay_ns, frame));

	fault = ringnl_timing_check_discover(node);
	if (!ringnl_is_from_prev(node, frame))
		fault = ringnl_make_fault(node, RINGNL_CAUSE_WRONG_PREV, frame->from);
	if (fault.cause) {
		ringnl_attempt_abort(node, &fault);
	} else if (call->is_graph) {
		expect_traversal(node, RINGNL_KIND_SURVEY);
		ringnl_call_send_survey(attempt);
	} else {
		start_algorithm(attempt, call);
	}
}

static void complete_survey(struct ringnl_attempt *attempt, const struct ringnl_frame *frame)
{
	if (ringnl_call_check_survey(attempt, frame))
		start_algorithm(attempt, attempt->node->elect->call);
}

void ringnl_call_send_termination(struct ringnl_attempt *attempt)
{
	struct ringnl_call *call = attempt->node->elect->call;
	const struct ringnl_wire_termination wire = {
		.attempt = cpu_to_be64(attempt->id),
		.traversal_seq = cpu_to_be32(attempt->termination_seq + 1),
		.page = call->page,
	};
	size_t set_len = ringnl_survives_crashes(attempt->alg) ? sizeof(call->excluded) : 0;
	size_t map_len = attempt->alg->winner == RINGNL_WINNER_SEVERAL ?
				 ringnl_assignment_get_map_len(attempt->node) :
				 0;
	size_t extra_len = set_len ?: map_len;
	struct ringnl_packet *packet = ringnl_copy_to_packet(attempt, RINGNL_KIND_TERMINATION,
							     &wire, sizeof(wire), extra_len);

	if (!packet)
		return;
	memset(packet->body + sizeof(wire), 0, map_len);
	memcpy(packet->body + sizeof(wire), &call->excluded, set_len);
	call->next_termination_ns = 0;
	expect_traversal(attempt->node, RINGNL_KIND_TERMINATION);
	ringnl_queue_termination(attempt, packet);
}

/* Rounds and timers start no earlier than they would without start_ops. */
static void schedule_start(struct ringnl_attempt *attempt, const struct ringnl_wire_start *start)
{
	struct ringnl_node *node = attempt->node;
	u64 elapsed_ns = node->now_ns - node->elect->call->traversal_start_ns, delay_ns = 0;

	if (attempt->alg->timing != RINGNL_TIMING_ASYNC)
		delay_ns = ringnl_max(be64_to_cpu(start->start_delay_ns), elapsed_ns) - elapsed_ns;
	node->start_ops->schedule(node, attempt->id, delay_ns);
}

static void complete_start(struct ringnl_attempt *attempt, const struct ringnl_frame *frame)
{
	const struct ringnl_wire_start *start = frame->body;
	struct ringnl_node *node = attempt->node;
	struct ringnl_call *call = node->elect->call;
	u64 traversal_ns = get_traversal_ns(node, start->queue_delay_ns, frame);
	u64 skew_ns = ringnl_timing_check_skew(call, traversal_ns);

	call->send_receive_count = RINGNL_NEVER;
	call->page = 0;
	if (be32_to_cpu(start->chosen_count) != call->initiator_count) {
		ringnl_attempt_fail(node, RINGNL_CAUSE_NO_INITIATOR,
				    be32_to_cpu(start->chosen_count), call->params.initiator_count);
	} else if (node->start_ops) { /* leaves no skew */
		schedule_start(attempt, start);
		ringnl_call_send_termination(attempt);
	} else if (skew_ns) {
		ringnl_attempt_fail(node, RINGNL_CAUSE_SKEW, skew_ns, 0);
	} else {
		ringnl_call_send_termination(attempt);
	}
}

static struct ringnl_result make_result(const struct ringnl_call *call, u32 leader)
{
	return (struct ringnl_result){
		.alg = call->params.alg,
		.epoch = call->epoch,
		.seed = call->params.seed,
		.round_ns = call->params.round_ns,
		.watch_ns = call->params.watch_ns,
		.minority = call->params.minority,
		.is_graph = call->is_graph,
		.leader = leader,
		.node_count = call->outcome.node_count,
		.assignment = ringnl_assignment_make(call),
	};
}

static void send_publish(struct ringnl_attempt *attempt, const struct ringnl_frame *frame)
{
	const struct ringnl_wire_termination *wire = frame->body;
	struct ringnl_wire_publish publish = { .attempt = cpu_to_be64(attempt->id) };
	struct ringnl_call *call = attempt->node->elect->call;
	struct ringnl_result result = make_result(call, attempt->leader);
	size_t counts_len = ringnl_get_publish_len(attempt->alg) - sizeof(publish);
	struct ringnl_outcome *outcome = &call->outcome;
	struct ringnl_packet *packet;

	ringnl_result_write(&result, &publish.result);
	packet = ringnl_copy_to_packet(attempt, RINGNL_KIND_PUBLISH, &publish, sizeof(publish),
				       counts_len +
					       ringnl_assignment_get_len(attempt->node, &result));
	if (!packet)
		return;
	memset(packet->body + sizeof(publish), 0, counts_len);
	ringnl_measures_add(attempt, (void *)packet->body);
	if (ringnl_result_has_assignment(&result)) {
		struct ringnl_wire_assignment *assignment = (void *)packet->body + sizeof(publish) +
							    counts_len;

		ringnl_assignment_write(attempt->node, &result.assignment, assignment);
		memcpy(assignment->map, wire->ids, ringnl_assignment_get_map_len(attempt->node));
	}
	outcome->leader = be32_to_cpu(wire->leader);
	outcome->election_messages = be64_to_cpu(wire->election_messages);
	outcome->announce_messages = be64_to_cpu(wire->announce_messages);
	outcome->round_count = be64_to_cpu(wire->round_count);
	/* Each node ends the attempt when PUBLISH passes, and would reject a later keepalive. */
	attempt->next_keepalive_ns = RINGNL_NEVER;
	expect_traversal(attempt->node, RINGNL_KIND_PUBLISH);
	ringnl_stream_send(attempt->node, attempt->next, packet);
}

static void collect_result(struct ringnl_attempt *attempt, const struct ringnl_frame *frame)
{
	bool has_superpeers = attempt->alg->winner == RINGNL_WINNER_SEVERAL;
	struct ringnl_node *node = attempt->node;
	enum ringnl_cause cause = has_superpeers ? ringnl_assignment_collect(node, frame) :
						   RINGNL_CAUSE_NONE;

	if (cause)
		ringnl_attempt_fail(node, cause, 0, 0);
	else if (has_superpeers && ringnl_assignment_needs_page(node->elect->call))
		ringnl_call_send_termination(attempt);
	else
		send_publish(attempt, frame);
}

static bool is_valid_result(const struct ringnl_call *call,
			    const struct ringnl_wire_termination *wire)
{
	enum ringnl_winner winner = call->params.alg->winner;
	u32 leader_count = winner == RINGNL_WINNER_SEVERAL ? call->initiator_count : 1;

	if (wire->flags & RINGNL_TERMINATION_DISAGREE ||
	    be32_to_cpu(wire->leader_count) != leader_count)
		return false;
	if (winner == RINGNL_WINNER_SMALLEST)
		return be32_to_cpu(wire->leader) == call->min_id;
	return winner != RINGNL_WINNER_LARGEST || wire->leader == wire->max_id;
}

/*
 * Mattern's four-counter termination detection. TERMINATION passes a node only while it is idle,
 * and only a message can make it active again. So if two consecutive traversals find the same
 * send_receive_count and no message in flight, the algorithm had terminated between them.
 */
static void complete_termination(struct ringnl_attempt *attempt, const struct ringnl_frame *frame)
{
	const struct ringnl_wire_termination *wire = frame->body;
	struct ringnl_node *node = attempt->node;
	struct ringnl_call *call = node->elect->call;
	bool is_unchanged = be64_to_cpu(wire->send_receive_count) == call->send_receive_count;

	if (be32_to_cpu(wire->traversal_seq) != attempt->termination_seq || attempt->termination) {
		ringnl_count_drop(node, RINGNL_DROP_STALE_ATTEMPT);
		return;
	}
	attempt->prev = frame->from;
	attempt->prev_last_rx_ns = node->now_ns;
	call->send_receive_count = be64_to_cpu(wire->send_receive_count);

	if (!is_unchanged) {
		ringnl_call_send_termination(attempt);
	} else if (wire->in_flight) {
		/* A message awaits retransmission, so an immediate traversal would not help. */
		call->next_termination_ns = node->now_ns + call->timing.round_ns +
					    node->config.link_timeout_ns / 256;
		ringnl_request_timer(node, call->next_termination_ns);
	} else if (is_valid_result(call, wire)) {
		collect_result(attempt, frame);
	} else if (!wire->flags && wire->leader && be32_to_cpu(wire->leader_count) > 1) {
		const struct ringnl_fault duplicate_id = {
			.cause = RINGNL_CAUSE_DUPLICATE_ID,
			.id = be32_to_cpu(wire->leader),
		};

		ringnl_attempt_abort(node, &duplicate_id);
	} else if (attempt->has_lost_member) { /* the winner has failed */
		ringnl_attempt_fail(node, RINGNL_CAUSE_UNKNOWN_ATTEMPT, 0, 0);
	} else if (attempt->alg->timing == RINGNL_TIMING_TIMERS) {
		ringnl_attempt_fail(node, RINGNL_CAUSE_SLOW, 0, 0);
	} else {
		ringnl_attempt_fail(node, RINGNL_CAUSE_DISAGREEMENT, 0, 0);
	}
}

static void complete_publish(struct ringnl_attempt *attempt, const struct ringnl_frame *frame)
{
	const struct ringnl_wire_publish *publish = frame->body;
	struct ringnl_node *node = attempt->node;
	struct ringnl_call *call = node->elect->call;
	struct ringnl_result result = make_result(call, attempt->leader);
	size_t fixed_len = ringnl_get_publish_len(attempt->alg);

	if (frame->len != fixed_len + ringnl_assignment_get_len(node, &result)) {
		ringnl_count_drop(node, RINGNL_DROP_MALFORMED);
		return;
	}
	ringnl_measures_store(&call->outcome, attempt->alg, publish);
	call->outcome.frame_count = be64_to_cpu(publish->frame_count) +
				    (node->frames_sent - node->elect->frame_count_base);
	if (ringnl_result_has_assignment(&result))
		ringnl_assignment_store(node, &result.assignment, frame, fixed_len);
	ringnl_call_finish(node, RINGNL_CALL_DONE);
	ringnl_attempt_succeed(node, &result);
}

void ringnl_call_complete_traversal(struct ringnl_attempt *attempt,
				    const struct ringnl_frame *frame)
{
	struct ringnl_call *call = attempt->node->elect->call;

	if (frame->kind != call->expected_kind) {
		ringnl_count_drop(attempt->node, RINGNL_DROP_STALE_ATTEMPT);
		return;
	}
	call->suspected_link.cause = RINGNL_CAUSE_NONE;
	if (frame->kind == RINGNL_KIND_DISCOVER)
		complete_discover(attempt, frame);
	else if (frame->kind == RINGNL_KIND_SURVEY)
		complete_survey(attempt, frame);
	else if (frame->kind == RINGNL_KIND_START)
		complete_start(attempt, frame);
	else if (frame->kind == RINGNL_KIND_TERMINATION)
		complete_termination(attempt, frame);
	else
		complete_publish(attempt, frame);
}
