// SPDX-License-Identifier: GPL-2.0-only
/*
 * Computes the round length. The first estimate is optimistic, and each timing fault lengthens it:
 * a round that is too short costs an attempt, but never causes a wrong result.
 */
#include "call.h"
#include "round_length.h"

#define HOPS_PER_ROUND 4
#define LOSSY_TRANSMISSIONS 6
#define MAX_RETRANSMIT_MARGIN_NS (LOSSY_TRANSMISSIONS * 25 * NSEC_PER_MSEC)
#define MAX_QUEUEING_DELAY_NS (500 * NSEC_PER_MSEC)
#define MAX_GROWTH_FACTOR 4 /* one stall must not slow all the rounds that follow */

static u64 get_hop_ns(const struct ringnl_call *call)
{
	return div64_u64(call->timing.min_traversal_ns, call->outcome.node_count);
}

static u64 clamp_round_ns(u64 round_ns)
{
	return ringnl_min(ringnl_max(round_ns, RINGNL_MIN_ROUND_NS), RINGNL_MAX_ROUND_NS);
}

/*
 * One member may send to all others at once, which takes two traversals' time with the replies. If
 * many do, their messages may share a link or a CPU, and one waits for half of them on average.
 */
static u64 get_queueing_delay_ns(const struct ringnl_call *call)
{
	const struct ringnl_alg *alg = call->params.alg;
	u64 message_count = 0;

	if (alg->most_messages)
		message_count = alg->most_messages(call->outcome.node_count, call->initiator_count);
	return ringnl_max(2 * call->timing.min_traversal_ns,
			  ringnl_min(message_count / 2 * get_hop_ns(call), MAX_QUEUEING_DELAY_NS));
}

void ringnl_timing_update(struct ringnl_call *call, const struct ringnl_wire_discover *discover,
			  u64 traversal_ns)
{
	struct ringnl_call_timing *timing = &call->timing;
	u64 round_ns;

	/* START takes less work per hop than DISCOVER, which adds up on a large ring. */
	timing->traversal_ns = ringnl_min(timing->start_duration_ns ?: traversal_ns, traversal_ns);
	/* A later DISCOVER may have been queued behind the frames of an aborted attempt. */
	timing->min_traversal_ns = ringnl_min(timing->min_traversal_ns ?: traversal_ns,
					      timing->traversal_ns);
	timing->is_lossy |= discover->flags & RINGNL_TRAVERSAL_LOSSY;

	round_ns = HOPS_PER_ROUND * get_hop_ns(call);
	if (ringnl_survives_crashes(call->params.alg))
		round_ns += get_queueing_delay_ns(call);
	if (timing->is_lossy)
		round_ns += LOSSY_TRANSMISSIONS * (u64)be32_to_cpu(discover->max_rto_us) *
			    NSEC_PER_USEC;
	round_ns = clamp_round_ns(ringnl_max(timing->round_ns, round_ns));
	timing->round_ns = call->params.round_ns ?: round_ns;
}

/* Round 1 begins after START has returned, with a margin for occasional retransmissions. */
u64 ringnl_timing_get_start_delay_ns(const struct ringnl_call *call)
{
	const struct ringnl_call_timing *timing = &call->timing;
	u64 margin_ns = ringnl_min(timing->round_ns / 2, 4 * timing->traversal_ns);

	if (timing->is_lossy)
		margin_ns = ringnl_min(timing->round_ns, MAX_RETRANSMIT_MARGIN_NS) *
			    (1 + call->outcome.node_count / 16);
	return timing->traversal_ns + margin_ns;
}

static u64 get_min_duration_ns(const struct ringnl_call *call, u32 min_id)
{
	return ringnl_mul_saturating(call->params.alg->min_rounds(call->outcome.node_count, min_id),
				     call->timing.round_ns);
}

/* The largest value of the smallest id with which the election can end within @time_ns. */
static u32 find_min_id_limit(const struct ringnl_call *call, u64 time_ns)
{
	u32 feasible_id = 0, infeasible_id = call->min_id;

	while (infeasible_id - feasible_id > 1) {
		u32 middle = feasible_id + (infeasible_id - feasible_id) / 2;

		if (get_min_duration_ns(call, middle) <= time_ns)
			feasible_id = middle;
		else
			infeasible_id = middle;
	}
	return feasible_id;
}

/* Returns a fault if the round is shorter than a hop, or the election would exceed its timeout. */
struct ringnl_fault ringnl_timing_check_discover(const struct ringnl_node *node)
{
	struct ringnl_fault fault = ringnl_make_fault(node, RINGNL_CAUSE_NONE, NULL);
	const struct ringnl_call *call = node->elect->call;
	const struct ringnl_alg *alg = call->params.alg;
	u64 remaining_ns = ringnl_call_get_remaining_ns(node);

	if (alg->timing != RINGNL_TIMING_ASYNC && call->timing.round_ns < get_hop_ns(call)) {
		fault.cause = alg->timing == RINGNL_TIMING_ROUNDS ? RINGNL_CAUSE_LATE :
								    RINGNL_CAUSE_SLOW;
		fault.value = get_hop_ns(call) - call->timing.round_ns;
	} else if (alg->min_rounds && get_min_duration_ns(call, call->min_id) > remaining_ns) {
		fault.cause = RINGNL_CAUSE_TOO_LONG;
		fault.value = get_min_duration_ns(call, call->min_id);
		fault.other_id = call->min_id;
		fault.limit = find_min_id_limit(call, remaining_ns);
	}
	return fault;
}

/*
 * The error in the estimate of START's duration is the skew between the last node's rounds and the
 * caller's. Returns the skew if it exceeds half a round, or else 0. A fast traversal only makes
 * clockwise frames early, which is harmless on a unidirectional ring.
 */
u64 ringnl_timing_check_skew(struct ringnl_call *call, u64 traversal_ns)
{
	const struct ringnl_alg *alg = call->params.alg;
	struct ringnl_call_timing *timing = &call->timing;
	u64 skew_ns = traversal_ns > timing->traversal_ns ? traversal_ns - timing->traversal_ns :
							    timing->traversal_ns - traversal_ns;

	if (alg->timing == RINGNL_TIMING_ASYNC || skew_ns <= timing->round_ns / 2 ||
	    (traversal_ns < timing->traversal_ns && alg->topology == RINGNL_TOPOLOGY_ONE_WAY))
		return 0;
	timing->start_duration_ns = traversal_ns;
	return skew_ns;
}

u64 ringnl_timing_get_retry_round_ns(const struct ringnl_call *call,
				     const struct ringnl_fault *fault)
{
	u64 round_ns = call->timing.round_ns;
	u64 needed_ns = ringnl_add_saturating(round_ns, ringnl_mul_saturating(fault->value, 2));

	needed_ns = ringnl_min(ringnl_max(needed_ns, 2 * round_ns), MAX_GROWTH_FACTOR * round_ns);
	return clamp_round_ns(ringnl_max(needed_ns, HOPS_PER_ROUND * get_hop_ns(call)));
}
