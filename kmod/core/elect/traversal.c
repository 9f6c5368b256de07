// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a node does when a traversal passes it. DISCOVER numbers the nodes, START synchronizes their
 * rounds, TERMINATION detects the end of the algorithm and collects its result, and only PUBLISH
 * lets a node report the leader.
 */
#include "assignment.h"
#include "attempt.h"
#include "call.h"
#include "failure_detector.h"
#include "graph.h"
#include "measures.h"
#include "traversal.h"

/* Makes the choice of initiators independent of the algorithm's random numbers. */
#define INITIATOR_SALT 0x5354415254455253ULL

static void add_be32(void *field, u32 amount)
{
	__be32 *sum = field;

	*sum = cpu_to_be32(be32_to_cpu(*sum) + amount);
}

static void add_be64(void *field, u64 amount)
{
	__be64 *sum = field;

	*sum = cpu_to_be64(be64_to_cpu(*sum) + amount);
}

/* Copy @body to a new packet with @extra_len more bytes. Without memory, aborts the attempt. */
struct ringnl_packet *ringnl_copy_to_packet(struct ringnl_attempt *attempt, enum ringnl_kind kind,
					    const void *body, size_t len, size_t extra_len)
{
	struct ringnl_packet *packet = ringnl_packet_alloc(attempt->node, kind, len + extra_len);

	if (likely(packet))
		memcpy(packet->body, body, len);
	else
		ringnl_attempt_fail(attempt->node, RINGNL_CAUSE_NO_MEMORY, 0, 0);
	return packet;
}

static bool has_id(const void *body, size_t fixed_len, size_t len, u32 id)
{
	const __be32 *ids = body + fixed_len;

	for (u32 i = 0; i < ringnl_count_trailing_be32(fixed_len, len); i++) {
		if (ids[i] == cpu_to_be32(id))
			return true;
	}
	return false;
}

static void add_link_stats(struct ringnl_wire_discover *discover, const struct ringnl_node *node,
			   const struct ringnl_peer *peer)
{
	u64 rto_us = div64_u64(ringnl_stream_get_rto_ns(node, peer), NSEC_PER_USEC);

	if (ringnl_stream_is_lossy(node, peer))
		discover->flags |= RINGNL_TRAVERSAL_LOSSY;
	if (peer->rtt_ns && rto_us > be32_to_cpu(discover->max_rto_us))
		discover->max_rto_us = cpu_to_be32(rto_us);
}

/* The length of what follows the fixed part of DISCOVER with a member list. */
static size_t get_membership_len(bool has_route)
{
	return sizeof(struct ringnl_set) + (has_route ? sizeof(struct ringnl_wire_route) : 0);
}

/* Returns NULL unless the algorithm runs on the members' links. */
static struct ringnl_wire_route *get_route(const struct ringnl_wire_discover *discover)
{
	if (!(discover->flags & RINGNL_TRAVERSAL_GRAPH))
		return NULL;
	return (void *)(discover + 1) + sizeof(struct ringnl_set);
}

void ringnl_forward_discover(struct ringnl_attempt *attempt,
			     const struct ringnl_wire_discover *wire, u64 queue_delay_ns)
{
	struct ringnl_node *node = attempt->node;
	const struct ringnl_graph *graph = ringnl_get_graph(attempt);
	bool lists_ids = !attempt->membership && attempt->position < RINGNL_MAX_IDS;
	size_t len = sizeof(*wire) + (lists_ids ? attempt->position * sizeof(__be32) : 0);
	size_t extra_len = attempt->membership ? get_membership_len(graph) :
						 lists_ids * sizeof(__be32);
	struct ringnl_packet *packet = ringnl_copy_to_packet(attempt, RINGNL_KIND_DISCOVER, wire,
							     len, extra_len);
	struct ringnl_wire_discover *next;

	if (!packet)
		return;
	next = (void *)packet->body;
	if (attempt->membership)
		memcpy(packet->body + len, &attempt->membership->excluded,
		       sizeof(struct ringnl_set));
	else if (lists_ids)
		next->ids[attempt->position] = cpu_to_be32(node->config.id);
	next->node_count = cpu_to_be32(attempt->position + 1);
	next->min_id = cpu_to_be32(ringnl_min(be32_to_cpu(wire->min_id), node->config.id));
	next->epoch = cpu_to_be64(ringnl_max(be64_to_cpu(wire->epoch), node->elect->result.epoch));
	add_be64(&next->queue_delay_ns, queue_delay_ns);
	next->flags = (wire->flags & RINGNL_TRAVERSAL_REELECTION) |
		      (node->expects_loss ? RINGNL_TRAVERSAL_LOSSY : 0);
	add_link_stats(next, node, attempt->next);
	if (attempt->prev)
		add_link_stats(next, node, attempt->prev);
	if (graph) {
		next->flags |= RINGNL_TRAVERSAL_GRAPH;
		*get_route(next) = graph->route;
		ringnl_set_add(&get_route(next)->visited, node->config.self);
	}
	ringnl_stream_send(node, attempt->next, packet);
	if (graph)
		ringnl_graph_query_peers(attempt);
}

bool ringnl_is_from_prev(const struct ringnl_node *node, const struct ringnl_frame *frame)
{
	return !node->config.has_static_prev ||
	       frame->from == &node->config.peers[node->config.prev];
}

bool ringnl_is_valid_discover(const struct ringnl_frame *frame)
{
	const struct ringnl_wire_discover *discover = frame->body;
	u32 position = be32_to_cpu(discover->node_count);
	size_t tail = position <= RINGNL_MAX_IDS ? position * sizeof(__be32) : 0;

	if (discover->list_hash)
		tail = get_membership_len(get_route(discover));
	else if (get_route(discover))
		return false;
	return discover->attempt && position && frame->len == sizeof(*discover) + tail;
}

/* Returns why this node cannot join the attempt of @frame, regardless of any other attempt. */
static enum ringnl_cause check_discover(const struct ringnl_node *node,
					const struct ringnl_alg *alg,
					const struct ringnl_frame *frame)
{
	const struct ringnl_config *config = &node->config;
	const struct ringnl_wire_discover *discover = frame->body;
	const struct ringnl_set *excluded = (const void *)(discover + 1);
	const struct ringnl_wire_route *route = get_route(discover);
	bool has_caller_id = be32_to_cpu(discover->caller) == config->id;

	if (be64_to_cpu(discover->list_hash) != node->list_hash)
		return RINGNL_CAUSE_LIST_DIFFERS;
	if (!alg)
		return RINGNL_CAUSE_UNKNOWN_ALG;
	if (ringnl_is_own_call(node, be64_to_cpu(discover->attempt)))
		return RINGNL_CAUSE_UNKNOWN_ATTEMPT;
	if (be32_to_cpu(discover->node_count) >= config->max_nodes)
		return RINGNL_CAUSE_TOO_MANY_NODES;

	if (config->has_members) {
		if (has_caller_id || ringnl_set_has(excluded, config->self))
			return RINGNL_CAUSE_UNKNOWN_ATTEMPT;
		if (route &&
		    (alg->topology != RINGNL_TOPOLOGY_GRAPH || !ringnl_route_is_valid(node, route)))
			return RINGNL_CAUSE_UNKNOWN_ATTEMPT;
		if (!route && alg->topology == RINGNL_TOPOLOGY_GRAPH && config->has_links)
			return RINGNL_CAUSE_GRAPH_CHANGED;
		return RINGNL_CAUSE_NONE;
	}
	if (ringnl_survives_crashes(alg))
		return RINGNL_CAUSE_UNKNOWN_ATTEMPT;
	if (!ringnl_is_from_prev(node, frame))
		return RINGNL_CAUSE_WRONG_PREV;
	if (alg->topology != RINGNL_TOPOLOGY_ONE_WAY && !config->has_static_prev)
		return RINGNL_CAUSE_NO_PREV;
	if (has_caller_id || has_id(discover, sizeof(*discover), frame->len, config->id))
		return RINGNL_CAUSE_DUPLICATE_ID;
	return RINGNL_CAUSE_NONE;
}

/* Whether @attempt wins against another call: a user's call first, then the higher caller id. */
static bool has_priority(const struct ringnl_attempt *attempt, bool is_reelection, u32 caller)
{
	return attempt->is_reelection != is_reelection ? is_reelection : attempt->caller > caller;
}

/* End @attempt if @discover supersedes it. Otherwise set @fault, to reject @discover. */
static void resolve_call_conflict(struct ringnl_attempt *attempt,
				  const struct ringnl_wire_discover *discover,
				  struct ringnl_fault *fault)
{
	struct ringnl_fault busy = ringnl_make_fault(attempt->node, RINGNL_CAUSE_BUSY, NULL);
	bool is_reelection = discover->flags & RINGNL_TRAVERSAL_REELECTION;
	u64 attempt_id = be64_to_cpu(discover->attempt);
	u32 caller = be32_to_cpu(discover->caller);

	if (RINGNL_GET_CALL_ID(attempt_id) == RINGNL_GET_CALL_ID(attempt->id)) {
		if (attempt_id > attempt->id)
			ringnl_attempt_end(attempt->node, true);
		else
			fault->cause = RINGNL_CAUSE_UNKNOWN_ATTEMPT;
	} else if (attempt->caller != caller && has_priority(attempt, is_reelection, caller)) {
		*fault = busy;
		fault->other_id = attempt->caller;
	} else {
		/* Of two calls by one caller, one has ended, and either may arrive last. */
		if (attempt->caller == caller && attempt->position)
			busy.cause = RINGNL_CAUSE_UNKNOWN_ATTEMPT;
		busy.other_id = caller;
		ringnl_attempt_abort(attempt->node, &busy);
	}
}

void ringnl_receive_discover(struct ringnl_node *node, const struct ringnl_frame *frame)
{
	const struct ringnl_wire_discover *discover = frame->body;
	const struct ringnl_alg *alg = ringnl_alg_find_padded(discover->alg);
	struct ringnl_attempt *attempt = node->elect->attempt;
	u64 attempt_id = be64_to_cpu(discover->attempt);
	bool is_reelection = discover->flags & RINGNL_TRAVERSAL_REELECTION;
	struct ringnl_fault fault;

	if (unlikely(!ringnl_is_valid_discover(frame))) {
		ringnl_count_drop(node, RINGNL_DROP_MALFORMED);
		return;
	}
	fault = ringnl_make_fault(node, check_discover(node, alg, frame), frame->from);
	fault.value = fault.cause == RINGNL_CAUSE_GRAPH_CHANGED;
	/* DISCOVER has arrived twice: it is in a cycle that does not include its caller. */
	if (attempt && attempt->id == attempt_id) {
		fault.cause = frame->from == attempt->prev ? RINGNL_CAUSE_UNKNOWN_ATTEMPT :
							     RINGNL_CAUSE_WRONG_PREV;
		ringnl_attempt_abort(node, &fault);
		return;
	}
	if (!fault.cause && is_reelection &&
	    ringnl_detector_rejects_call(node, be64_to_cpu(discover->epoch),
					 be32_to_cpu(discover->caller)))
		fault.cause = RINGNL_CAUSE_HAS_LEADER;
	if (!fault.cause && attempt)
		resolve_call_conflict(attempt, discover, &fault);
	if (fault.cause) {
		ringnl_reject_attempt(node, frame, &fault);
		return;
	}

	attempt = ringnl_attempt_begin(node, alg, attempt_id, (const void *)(discover + 1),
				       get_route(discover), frame->reply_count);
	if (!attempt) {
		fault.cause = RINGNL_CAUSE_NO_MEMORY;
		ringnl_reject_attempt(node, frame, &fault);
		return;
	}
	attempt->prev = frame->from;
	attempt->position = be32_to_cpu(discover->node_count);
	attempt->caller = be32_to_cpu(discover->caller);
	attempt->is_reelection = is_reelection;
	node->expects_loss = discover->flags & RINGNL_TRAVERSAL_LOSSY ||
			     ringnl_stream_is_retransmission(node, frame);
	ringnl_forward_discover(attempt, discover, frame->queue_delay_ns);
}

static bool is_initiator(const struct ringnl_attempt *attempt, const struct ringnl_packet *packet)
{
	const struct ringnl_wire_start *start = (const void *)packet->body;
	u32 requested_count = be32_to_cpu(start->initiator_count);
	u32 chosen_count = be32_to_cpu(start->chosen_count);
	u64 rng_state = (be64_to_cpu(start->seed) ^ INITIATOR_SALT) +
			attempt->position * RINGNL_SPLITMIX_STEP;

	if (chosen_count >= requested_count)
		return false;
	if (start->initiator_mode == RINGNL_INITIATORS_NAMED)
		return has_id(start, sizeof(*start), packet->len, attempt->node->config.id);
	/* Selection sampling: every set of exactly requested_count nodes is equally likely. */
	if (start->initiator_mode == RINGNL_INITIATORS_RANDOM)
		return (u32)(ringnl_splitmix(&rng_state) >> 32) %
			       (be32_to_cpu(start->node_count) - attempt->position) <
		       requested_count - chosen_count;
	return true;
}

/*
 * Hosts share no clock. START left the caller position/n of a traversal ago, plus its queue delay
 * on the way, and round 1 begins start_delay_ns after it left.
 */
static u64 get_alg_start_ns(const struct ringnl_attempt *attempt,
			    const struct ringnl_wire_start *start)
{
	u64 delay_ns = be64_to_cpu(start->start_delay_ns);
	u64 traversal_ns = be64_to_cpu(start->traversal_ns);
	u32 node_count = be32_to_cpu(start->node_count);
	u64 hop_ns = div64_u64(traversal_ns, node_count);
	u64 elapsed_ns = be64_to_cpu(start->queue_delay_ns) + hop_ns * attempt->position +
			 div64_u64((traversal_ns - hop_ns * node_count) * attempt->position,
				   node_count);

	/* The result may be in the past, but must not be negative. */
	return ringnl_max(ringnl_add_saturating(attempt->node->now_ns, delay_ns), elapsed_ns) -
	       elapsed_ns;
}

void ringnl_forward_start(struct ringnl_attempt *attempt, struct ringnl_packet *packet)
{
	struct ringnl_wire_start *start = (void *)packet->body;
	struct ringnl_node *node = attempt->node;
	u32 stream_index = node->has_shared_seed ? 0 : attempt->position;
	u64 seed_state = be64_to_cpu(start->seed) + stream_index * RINGNL_SPLITMIX_STEP;
	struct ringnl_self *self = &attempt->self;

	self->id = attempt->alg->flags & RINGNL_ALG_ANONYMOUS ? 0 : node->config.id;
	self->nodes = attempt->alg->flags & RINGNL_ALG_KNOWS_N ? be32_to_cpu(start->node_count) : 0;
	self->diameter = be16_to_cpu(start->diameter);
	self->capacity = node->config.capacity;
	self->own_port = node->config.self;
	self->delay_ns = be64_to_cpu(start->round_ns);
	self->initiator_count = be32_to_cpu(start->initiator_count);
	self->initiator_index = be32_to_cpu(start->chosen_count);
	self->initiator = is_initiator(attempt, packet);
	attempt->rng_state = ringnl_splitmix(&seed_state);
	if (node->start_ops)
		attempt->alg_start_ns = RINGNL_NEVER;
	else if (attempt->alg->timing != RINGNL_TIMING_ASYNC)
		attempt->alg_start_ns = get_alg_start_ns(attempt, start);
	attempt->stage = RINGNL_STAGE_SCHEDULED;
	node->expects_loss = start->flags & RINGNL_TRAVERSAL_LOSSY;

	add_be32(&start->chosen_count, self->initiator);
	ringnl_stream_send(node, attempt->next, packet);
	ringnl_rounds_advance(attempt);
}

void ringnl_elect_set_start_time(struct ringnl_node *node, u64 attempt_id, u64 start_ns)
{
	struct ringnl_attempt *attempt = node->elect->attempt;

	if (!attempt || attempt->id != attempt_id)
		return;
	attempt->alg_start_ns = start_ns;
	ringnl_request_timer(node, start_ns);
}

void ringnl_receive_start(struct ringnl_attempt *attempt, const struct ringnl_frame *frame)
{
	const struct ringnl_wire_start *start = frame->body;
	u64 round_ns = be64_to_cpu(start->round_ns);
	u32 node_count = be32_to_cpu(start->node_count);
	struct ringnl_packet *packet;

	if (attempt->stage != RINGNL_STAGE_DISCOVERED || node_count <= attempt->position ||
	    node_count > attempt->node->config.max_nodes ||
	    be32_to_cpu(start->initiator_count) > node_count || !start->initiator_count ||
	    round_ns < RINGNL_MIN_ROUND_NS || round_ns > RINGNL_MAX_ROUND_NS) {
		ringnl_count_drop(attempt->node, RINGNL_DROP_MALFORMED);
		return;
	}
	packet = ringnl_copy_to_packet(attempt, RINGNL_KIND_START, start, frame->len, 0);
	if (!packet)
		return;
	add_be64(&((struct ringnl_wire_start *)packet->body)->queue_delay_ns,
		 frame->queue_delay_ns);
	ringnl_forward_start(attempt, packet);
}

/* Skips excluded members: messages to them never arrive, and their counters are in no sum. */
static u32 count_in_flight(const struct ringnl_attempt *attempt, u32 sent_count)
{
	u32 balance = 0;

	if (!ringnl_survives_crashes(attempt->alg))
		return sent_count - attempt->received_count;
	for (u16 index = 0; index < attempt->node->config.peer_count; index++) {
		if (!ringnl_set_has(&attempt->membership->excluded, index))
			balance += attempt->membership->in_flight[index];
	}
	return balance;
}

/* Add the counters of this node, which must be idle, to the held TERMINATION and send it on. */
void ringnl_forward_termination(struct ringnl_attempt *attempt)
{
	u32 election_count = attempt->sent_count[RINGNL_CLASS_ELECTION];
	u32 announce_count = attempt->sent_count[RINGNL_CLASS_ANNOUNCE];
	u32 sent_count = election_count + announce_count +
			 attempt->sent_count[RINGNL_CLASS_RECEIPT];
	bool has_superpeers = attempt->alg->winner == RINGNL_WINNER_SEVERAL;
	struct ringnl_node *node = attempt->node;
	bool is_leader = attempt->leader == node->config.id;
	struct ringnl_wire_termination *wire;
	struct ringnl_packet *packet;

	if (has_superpeers && !ringnl_assignment_add_node(attempt))
		return;
	packet = attempt->termination;
	wire = (void *)packet->body;
	attempt->termination = NULL;

	add_be64(&wire->election_messages, election_count);
	add_be64(&wire->announce_messages, announce_count);
	add_be64(&wire->send_receive_count, (u64)sent_count + attempt->received_count);
	add_be32(&wire->in_flight, count_in_flight(attempt, sent_count));
	add_be32(&wire->leader_count, is_leader);
	if (attempt->decided_round > be64_to_cpu(wire->round_count))
		wire->round_count = cpu_to_be64(attempt->decided_round);
	wire->max_id = cpu_to_be32(ringnl_max(be32_to_cpu(wire->max_id), node->config.id));
	if (!attempt->position && !has_superpeers)
		wire->leader = cpu_to_be32(attempt->leader);
	if (attempt->has_disagreement ||
	    (!has_superpeers && wire->leader != cpu_to_be32(attempt->leader)))
		wire->flags |= RINGNL_TERMINATION_DISAGREE;
	ringnl_stream_send(node, attempt->next, packet);
}

void ringnl_queue_termination(struct ringnl_attempt *attempt, struct ringnl_packet *packet)
{
	if (attempt->termination)
		ringnl_packet_free(attempt->node, attempt->termination);
	attempt->termination = packet;
	attempt->termination_seq =
		be32_to_cpu(((struct ringnl_wire_termination *)packet->body)->traversal_seq);
	ringnl_rounds_finish_step(attempt);
}

void ringnl_receive_termination(struct ringnl_attempt *attempt, const struct ringnl_frame *frame)
{
	const struct ringnl_wire_termination *wire = frame->body;
	const struct ringnl_set *excluded = (const void *)(wire + 1);
	struct ringnl_packet *packet;

	if (be32_to_cpu(wire->traversal_seq) <= attempt->termination_seq) {
		ringnl_count_drop(attempt->node, RINGNL_DROP_STALE_ATTEMPT);
		return;
	}
	if (ringnl_survives_crashes(attempt->alg)) {
		if (frame->len != sizeof(*wire) + sizeof(*excluded)) {
			ringnl_count_drop(attempt->node, RINGNL_DROP_MALFORMED);
			return;
		}
		/* Bypass the members that have failed since the last traversal. */
		attempt->has_lost_member |= !!memcmp(excluded, &attempt->membership->excluded,
						     sizeof(*excluded));
		ringnl_attempt_set_excluded(attempt, excluded);
		attempt->prev = frame->from;
		attempt->prev_last_rx_ns = attempt->node->now_ns;
	}
	packet = ringnl_copy_to_packet(attempt, RINGNL_KIND_TERMINATION, wire, frame->len, 0);
	if (packet)
		ringnl_queue_termination(attempt, packet);
}

void ringnl_receive_publish(struct ringnl_attempt *attempt, const struct ringnl_frame *frame)
{
	size_t fixed_len = ringnl_get_publish_len(attempt->alg);
	const struct ringnl_wire_publish *publish = frame->body;
	struct ringnl_node *node = attempt->node;
	struct ringnl_packet *packet;
	struct ringnl_result result;

	if (!attempt->leader || !ringnl_result_read(&result, &publish->result, frame, fixed_len) ||
	    result.alg != attempt->alg ||
	    (result.leader != attempt->leader && attempt->alg->winner != RINGNL_WINNER_SEVERAL)) {
		ringnl_count_drop(node, RINGNL_DROP_MALFORMED);
		return;
	}
	packet = ringnl_copy_to_packet(attempt, RINGNL_KIND_PUBLISH, publish, frame->len, 0);
	if (!packet)
		return;
	add_be64(&((struct ringnl_wire_publish *)packet->body)->frame_count,
		 node->frames_sent - node->elect->frame_count_base + 1);
	ringnl_measures_add(attempt, (void *)packet->body);
	ringnl_stream_send(node, attempt->next, packet);

	if (ringnl_result_has_assignment(&result))
		ringnl_assignment_store(node, &result.assignment, frame, fixed_len);
	ringnl_attempt_succeed(node, &result);
}
