/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One attempt of an election on one node. A call is a request for an election, and consists of one
 * or more attempts. A traversal is one pass of a control frame around the ring. The files of this
 * directory form one state machine:
 *
 *  call.c              on the caller (position 0): starts attempts, and decides whether to retry
 *  call_traversal.c    on the caller: checks each traversal when it returns, and starts the next
 *  round_length.c      on the caller: computes the round length
 *  traversal.c         processes and forwards the traversals
 *  attempt.c           begins and aborts an attempt, dispatches frames, sends keepalives
 *  rounds.c            schedules the algorithm's callbacks
 *  alg.c               the functions that an algorithm may call
 *  trace.c             reports the algorithm's variables and timer
 *  measures.c          collects the bits, causal depth and types of the messages
 *  assignment.c        collects and distributes the assignment of nodes to superpeers
 *  failure_detector.c  stores the result, and probes the leader
 *
 * graph.h lists the files that extend it to a graph that changes.
 */
#ifndef RINGNL_CORE_ELECT_ATTEMPT_H
#define RINGNL_CORE_ELECT_ATTEMPT_H

#include "elect.h"
#include "trace.h"

enum ringnl_stage {
	RINGNL_STAGE_DISCOVERED, /* DISCOVER has set the position */
	RINGNL_STAGE_SCHEDULED, /* START has set alg_start_ns */
	RINGNL_STAGE_STARTED,
};

/* The state of an attempt that exists only with a member list. */
struct ringnl_membership {
	struct ringnl_graph *graph; /* NULL unless the algorithm runs on the members' links */
	struct ringnl_set excluded;
	s32 in_flight[]; /* by member: messages sent to it minus messages received from it */
};

struct ringnl_attempt {
	struct ringnl_self self; /* must be first: alg.c casts it to the attempt */
	struct ringnl_node *node;
	const struct ringnl_alg *alg;
	struct ringnl_peer *next;
	struct ringnl_peer *prev; /* on the caller, NULL until DISCOVER returns */
	struct ringnl_membership *membership;
	struct ringnl_packet *rx_queue; /* undelivered messages, sorted by round */
	struct ringnl_packet *termination; /* held until the algorithm is idle on this node */
	u64 id;
	u64 start_time_ns;
	u64 prev_last_rx_ns;
	u64 next_keepalive_ns;
	u64 alg_start_ns;
	u64 wake_at; /* the algorithm's timer: a round with ROUNDS timing, otherwise a time in ns */
	u64 rng_state;
	u64 decided_round;
	u64 election_bits;
	u32 received_depth; /* the maximum depth of an election message */
	u32 sent_depth;
	u32 sent_count[__RINGNL_CLASS_COUNT];
	u32 received_count;
	u32 position; /* clockwise hops from the caller */
	u32 caller;
	u32 leader; /* 0 until this node decides */
	u32 served_count; /* on a superpeer */
	u32 termination_seq;
	u32 alloc_size;
	u16 rx_queue_len;
	u8 stage;
	u8 pending_abort_cause; /* enum ringnl_cause: applied when the algorithm returns */
	bool is_reelection;
	bool has_lost_member; /* the algorithm continued after a member failed */
	bool has_reported_suspicion; /* in this keepalive interval */
	bool has_won;
	bool has_disagreement; /* this node has seen more than one winner */
	u32 type_counts[]; /* messages sent, for each type that the algorithm declares */
} __aligned(8); /* followed by the algorithm's state, and then by struct ringnl_membership */

static inline size_t ringnl_get_state_size(const struct ringnl_alg *alg, u16 port_count)
{
	return alg->state_size + (size_t)port_count * alg->port_state_size;
}

static inline bool ringnl_survives_crashes(const struct ringnl_alg *alg)
{
	return alg->topology == RINGNL_TOPOLOGY_MEMBERS;
}

/* Only election messages wait: by the announcement, none is left that it could overtake. */
static inline bool ringnl_waits_for_round(const struct ringnl_alg *alg, enum ringnl_class class)
{
	return alg->timing == RINGNL_TIMING_ROUNDS && class == RINGNL_CLASS_ELECTION;
}

static inline bool ringnl_is_excluded(const struct ringnl_attempt *attempt,
				      const struct ringnl_peer *peer)
{
	return attempt->membership && ringnl_set_has(&attempt->membership->excluded,
						     ringnl_get_peer_index(attempt->node, peer));
}

/* The number of 32-bit values after the first @fixed_len bytes of a body of @len bytes. */
static inline u32 ringnl_count_trailing_be32(size_t fixed_len, size_t len)
{
	return (len - fixed_len) / sizeof(__be32);
}

static inline struct ringnl_msg ringnl_parse_message(const void *body, size_t len)
{
	const struct ringnl_wire_message *wire = body;
	u32 arg_count = ringnl_count_trailing_be32(sizeof(*wire), len);

	return (struct ringnl_msg){ .wire = wire, .type = wire->type, .arg_count = arg_count };
}

/* attempt.c. Any function that can abort the attempt frees it, and may begin another. */
struct ringnl_attempt *ringnl_attempt_begin(struct ringnl_node *node, const struct ringnl_alg *alg,
					    u64 attempt_id, const struct ringnl_set *excluded,
					    const struct ringnl_wire_route *route,
					    u32 sent_frame_count);
void ringnl_attempt_set_excluded(struct ringnl_attempt *attempt, const struct ringnl_set *excluded);
void ringnl_attempt_end(struct ringnl_node *node, bool is_aborted);
void ringnl_attempt_succeed(struct ringnl_node *node, const struct ringnl_result *result);
void ringnl_attempt_abort(struct ringnl_node *node, const struct ringnl_fault *fault);
void ringnl_attempt_fail(struct ringnl_node *node, enum ringnl_cause cause, u64 value, u64 limit);
void ringnl_reject_attempt(struct ringnl_node *node, const struct ringnl_frame *frame,
			   const struct ringnl_fault *fault);
void ringnl_send_keepalive(struct ringnl_node *node, struct ringnl_peer *peer, u64 attempt_id);
struct ringnl_fault ringnl_make_fault(const struct ringnl_node *node, enum ringnl_cause cause,
				      const struct ringnl_peer *other);

/* rounds.c */
void ringnl_rounds_receive(struct ringnl_attempt *attempt, const struct ringnl_frame *frame);
void ringnl_rounds_advance(struct ringnl_attempt *attempt);
void ringnl_rounds_finish_step(struct ringnl_attempt *attempt);

/* alg.c */
void ringnl_alg_deliver(struct ringnl_attempt *attempt, struct ringnl_peer *from,
			const struct ringnl_msg *msg);
void ringnl_trace_emit(const struct ringnl_attempt *attempt, enum ringnl_step step, u64 value,
		       const struct ringnl_peer *peer, const struct ringnl_msg *msg);

static inline void ringnl_trace_value(const struct ringnl_attempt *attempt, enum ringnl_step step,
				      u64 value)
{
	if (unlikely(attempt->node->tracing))
		ringnl_trace_emit(attempt, step, value, NULL, NULL);
}

/* trace.c */
void ringnl_trace_emit_state(const struct ringnl_attempt *attempt);

static inline void ringnl_trace_state(const struct ringnl_attempt *attempt)
{
	if (unlikely(attempt->node->tracing))
		ringnl_trace_emit_state(attempt);
}

#endif
