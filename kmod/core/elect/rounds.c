// SPDX-License-Identifier: GPL-2.0-only
/*
 * Schedules the algorithm's callbacks: its start, the delivery of each message, and its timer.
 *
 * Round r ends at alg_start_ns + r * delay_ns on this node's clock. The node closes the round only
 * if it has a message of that round or the algorithm's timer is set for it, so idle rounds cost
 * nothing. A message is late if its round or a later one is already closed: the algorithm has acted
 * on its absence, so the attempt is aborted. If the round's end time has passed but no such round
 * is closed, the message is delivered and the node catches up. An attempt that is not aborted
 * therefore runs exactly as it would with perfect clocks.
 */
#include "attempt.h"
#include "measures.h"
#include "traversal.h"

#define MAX_RX_QUEUE_LEN 1024

static u64 get_round(const struct ringnl_packet *packet)
{
	return be64_to_cpu(((const struct ringnl_wire_message *)packet->body)->round);
}

static u64 get_round_end_ns(const struct ringnl_attempt *attempt, u64 round)
{
	return ringnl_add_saturating(attempt->alg_start_ns,
				     ringnl_mul_saturating(round, attempt->self.delay_ns));
}

static u64 get_next_round(const struct ringnl_attempt *attempt)
{
	return attempt->rx_queue ? ringnl_min(get_round(attempt->rx_queue), attempt->wake_at) :
				   attempt->wake_at;
}

static __always_inline u64 get_next_step_ns(const struct ringnl_attempt *attempt)
{
	if (unlikely(attempt->stage != RINGNL_STAGE_STARTED))
		return attempt->stage == RINGNL_STAGE_SCHEDULED ? attempt->alg_start_ns :
								  RINGNL_NEVER;
	if (attempt->alg->timing == RINGNL_TIMING_ROUNDS)
		return get_round_end_ns(attempt, get_next_round(attempt));
	return attempt->wake_at;
}

static void deliver_queued(struct ringnl_attempt *attempt, u64 round)
{
	while (attempt->rx_queue && get_round(attempt->rx_queue) <= round) {
		struct ringnl_packet *packet = attempt->rx_queue;
		struct ringnl_msg msg = ringnl_parse_message(packet->body, packet->len);

		attempt->rx_queue = packet->next;
		attempt->rx_queue_len--;
		ringnl_alg_deliver(attempt, &attempt->node->config.peers[packet->peer], &msg);
		ringnl_packet_free(attempt->node, packet);
	}
}

static void close_round(struct ringnl_attempt *attempt, u64 round)
{
	attempt->self.round = round;
	if (attempt->wake_at == round)
		attempt->wake_at = RINGNL_NEVER;
	ringnl_trace_value(attempt, RINGNL_STEP_ROUND,
			   attempt->node->now_ns - get_round_end_ns(attempt, round));
	deliver_queued(attempt, round);
	if (attempt->alg->wake)
		attempt->alg->wake(&attempt->self);
}

static void run_step(struct ringnl_attempt *attempt)
{
	if (attempt->stage == RINGNL_STAGE_SCHEDULED) {
		attempt->stage = RINGNL_STAGE_STARTED;
		ringnl_trace_value(attempt, RINGNL_STEP_BEGIN, attempt->position);
		attempt->alg->start(&attempt->self);
		deliver_queued(attempt, 0);
	} else if (attempt->alg->timing == RINGNL_TIMING_ROUNDS) {
		close_round(attempt, get_next_round(attempt));
	} else {
		attempt->wake_at = RINGNL_NEVER;
		ringnl_trace_value(attempt, RINGNL_STEP_TIMER, 0);
		attempt->alg->wake(&attempt->self);
	}
	ringnl_trace_state(attempt);
}

/* After a callback: apply a pending abort, set the timer, and forward TERMINATION if idle. */
void ringnl_rounds_finish_step(struct ringnl_attempt *attempt)
{
	struct ringnl_node *node = attempt->node;

	if (unlikely(attempt->pending_abort_cause)) {
		ringnl_attempt_fail(node, attempt->pending_abort_cause, 0, 0);
		return;
	}
	if (unlikely(node->observer))
		node->observer->step(attempt);
	ringnl_request_timer(node, get_next_step_ns(attempt));

	if (!attempt->termination || attempt->stage != RINGNL_STAGE_STARTED || attempt->rx_queue ||
	    attempt->wake_at != RINGNL_NEVER)
		return;
	if (attempt->leader)
		ringnl_forward_termination(attempt);
	else if (attempt->has_lost_member) /* the result was lost with a failed member */
		ringnl_attempt_fail(node, RINGNL_CAUSE_UNKNOWN_ATTEMPT, 0, 0);
}

/*
 * Runs at most one step even when behind, and the arrival of a MESSAGE never runs one. Frames that
 * have already reached the host are then received before their round is closed.
 */
void ringnl_rounds_advance(struct ringnl_attempt *attempt)
{
	if (get_next_step_ns(attempt) <= attempt->node->now_ns)
		run_step(attempt);
	ringnl_rounds_finish_step(attempt);
}

/* Sort by round and then by port, so that delivery does not depend on the order of arrival. */
static bool sorts_after(const struct ringnl_wire_message *wire, const struct ringnl_packet *packet)
{
	const struct ringnl_wire_message *queued = (const void *)packet->body;

	if (wire->round != queued->round)
		return be64_to_cpu(wire->round) > be64_to_cpu(queued->round);
	return !wire->round || wire->port >= queued->port;
}

static void enqueue_message(struct ringnl_attempt *attempt, const struct ringnl_frame *frame)
{
	struct ringnl_packet *packet = NULL, **slot = &attempt->rx_queue;

	if (attempt->rx_queue_len < MAX_RX_QUEUE_LEN)
		packet = ringnl_packet_alloc(attempt->node, RINGNL_KIND_MESSAGE, frame->len);
	if (!packet) {
		attempt->pending_abort_cause = RINGNL_CAUSE_NO_MEMORY;
		return;
	}
	memcpy(packet->body, frame->body, frame->len);
	packet->peer = ringnl_get_peer_index(attempt->node, frame->from);
	while (*slot && sorts_after(frame->body, *slot))
		slot = &(*slot)->next;
	packet->next = *slot;
	*slot = packet;
	attempt->rx_queue_len++;
}

static bool is_valid_message(const struct ringnl_attempt *attempt, const struct ringnl_peer *from,
			     const struct ringnl_msg *msg)
{
	const struct ringnl_msg_type *type = ringnl_get_msg_type(attempt->alg, msg->type);

	if (!type || !ringnl_is_valid_arg_count(type, msg->arg_count) ||
	    msg->wire->class != type->class ||
	    ringnl_waits_for_round(attempt->alg, type->class) != !!msg->wire->round)
		return false;
	if (ringnl_is_on_ring(attempt->alg)) {
		if (msg->wire->port == RINGNL_NEXT)
			return from == attempt->prev;
		return msg->wire->port == RINGNL_PREV && from == attempt->next &&
		       attempt->alg->topology == RINGNL_TOPOLOGY_TWO_WAY;
	}
	return msg->type != RINGNL_ANNOUNCE &&
	       (ringnl_survives_crashes(attempt->alg) ||
		ringnl_has_edge(&attempt->self, ringnl_get_peer_index(attempt->node, from)));
}

void ringnl_rounds_receive(struct ringnl_attempt *attempt, const struct ringnl_frame *frame)
{
	struct ringnl_msg msg = ringnl_parse_message(frame->body, frame->len);
	u64 round = be64_to_cpu(msg.wire->round);
	struct ringnl_node *node = attempt->node;

	if (unlikely(!is_valid_message(attempt, frame->from, &msg))) {
		ringnl_count_drop(node, RINGNL_DROP_MALFORMED);
		return;
	}
	if (unlikely(round && round <= attempt->self.round)) {
		/* Exclude retransmission delay: the lateness determines the next round length. */
		u64 deadline_ns = ringnl_add_saturating(get_round_end_ns(attempt, round),
							frame->queue_delay_ns);

		ringnl_count_drop(node, RINGNL_DROP_LATE);
		ringnl_attempt_fail(node, RINGNL_CAUSE_LATE,
				    ringnl_max(node->now_ns, deadline_ns) - deadline_ns, 0);
		return;
	}
	if (!round && attempt->stage == RINGNL_STAGE_STARTED) {
		ringnl_alg_deliver(attempt, frame->from, &msg);
		ringnl_trace_state(attempt);
	} else {
		enqueue_message(attempt, frame);
	}
	ringnl_rounds_finish_step(attempt);
}
