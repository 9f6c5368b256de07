// SPDX-License-Identifier: GPL-2.0-only
/*
 * The candidate waits until the lease is vacant, runs a pre-vote, and then claims. The named
 * successor starts immediately. Any other candidate waits L/16 to 3L/16, collects pre-vote replies
 * for L/16, and yields to a candidate of higher priority. It yields at most MAX_YIELDS times,
 * because that candidate may be unable to win. L is config.lease_ns.
 */
#include "internal.h"

#define MAX_YIELDS 3
#define MAX_DEFERRAL_NS (2 * RINGNL_MAX_LEASE_NS)
#define MAX_TIMEOUTS 3

bool ringnl_candidate_is_eligible(const struct ringnl_node *node)
{
	const struct ringnl_candidate *candidate = &node->config.lease->candidate;

	return candidate->campaigning && !candidate->campaign.is_ineligible &&
	       node->now_ns >= candidate->backoff.end_ns &&
	       node->now_ns < candidate->heartbeat_deadline_ns;
}

static bool is_successor(const struct ringnl_node *node)
{
	return node->now_ns < node->config.lease->candidate.successor_until_ns;
}

static bool is_acquiring(const struct ringnl_ballot *ballot)
{
	return ballot->type == RINGNL_REQUEST_PRE_VOTE || ballot->type == RINGNL_REQUEST_CLAIM;
}

/* The claim is closed before it is released, so that no late grant can complete it. */
void ringnl_candidate_abort_ballot(struct ringnl_node *node)
{
	struct ringnl_ballot *ballot = &node->config.lease->ballot;
	bool has_claimed = ballot->type == RINGNL_REQUEST_CLAIM;

	if (!is_acquiring(ballot))
		return;
	ballot->type = RINGNL_REQUEST_NONE;
	if (has_claimed)
		ringnl_release_start(node, ballot->token, node->config.self, node->now_ns);
}

static void schedule_retry(struct ringnl_node *node, u64 time_ns)
{
	struct ringnl_candidate *candidate = &node->config.lease->candidate;
	u64 lease_ns = node->config.lease_ns;

	ringnl_candidate_abort_ballot(node);
	candidate->jitter_ns = lease_ns / 16 +
			       ((lease_ns / 8) * (u16)ringnl_host_get_random(node) >> 16);
	candidate->pre_vote_time_ns = time_ns;
}

/* Discards the state of earlier ballots, after a change of holder or configuration. */
void ringnl_candidate_reset(struct ringnl_node *node)
{
	struct ringnl_candidate *candidate = &node->config.lease->candidate;

	schedule_retry(node, node->now_ns);
	candidate->successor_until_ns = 0;
	candidate->deferral_end_ns = 0;
	candidate->timeout_count = 0;
	candidate->yield_count = 0;
}

/* A failure during @backoff is ignored. One long after its end resets it to @min_ns. */
static void extend_backoff(struct ringnl_backoff *backoff, u64 min_ns, u64 max_ns, u64 now_ns)
{
	if (now_ns < backoff->end_ns)
		return;
	if (now_ns - backoff->end_ns > RINGNL_MAX_BACKOFF_NS)
		backoff->duration_ns = 0;
	backoff->duration_ns = ringnl_min(ringnl_max(2 * backoff->duration_ns, min_ns), max_ns);
	backoff->end_ns = now_ns + backoff->duration_ns;
}

/*
 * Call before a local fault ends the leadership. This delay has a much higher limit than the
 * backoff, because preemption interrupts a working holder, and claiming a vacant lease does not.
 */
void ringnl_candidate_delay_preemption(struct ringnl_node *node)
{
	struct ringnl_lease *lease = node->config.lease;

	if (lease->holder.token && !lease->holder.stop_time_ns)
		extend_backoff(&lease->candidate.preempt_backoff, RINGNL_PREEMPT_DELAY_NS,
			       RINGNL_MAX_PREEMPT_BACKOFF_NS, node->now_ns);
}

void ringnl_candidate_back_off(struct ringnl_node *node)
{
	u64 min_ns = ringnl_max(RINGNL_MIN_BACKOFF_NS, 2 * node->config.lease_ns);

	extend_backoff(&node->config.lease->candidate.backoff, min_ns, RINGNL_MAX_BACKOFF_NS,
		       node->now_ns);
	ringnl_candidate_delay_preemption(node);
	ringnl_candidate_abort_ballot(node);
}

static void send_claim(struct ringnl_node *node)
{
	struct ringnl_lease *lease = node->config.lease;
	u64 token = ringnl_voter_get_next_token(node);

	/* The promises for an earlier leadership have been released. */
	for (u16 index = 0; index < node->config.peer_count; index++)
		lease->members[index].grant_deadline_ns = 0;
	ringnl_ballot_open(node, RINGNL_REQUEST_CLAIM, token, NULL);
	/* Prevents reuse of the token even if this node's voter abstains. */
	lease->voter.highest_token = token;
}

static void finish_pre_vote(struct ringnl_node *node)
{
	struct ringnl_candidate *candidate = &node->config.lease->candidate;

	candidate->timeout_count = 0;
	if (!candidate->should_yield || is_successor(node) ||
	    candidate->yield_count == MAX_YIELDS) {
		send_claim(node);
		return;
	}
	candidate->yield_count++;
	schedule_retry(node, node->now_ns + node->config.lease_ns / 4);
}

static void advance_ballot(struct ringnl_node *node)
{
	const struct ringnl_ballot *ballot = &node->config.lease->ballot;

	if (ballot->type == RINGNL_REQUEST_PRE_VOTE && ballot->has_majority &&
	    (is_successor(node) ||
	     ballot->grant_count + ballot->refusal_count >= node->config.peer_count))
		finish_pre_vote(node);
	if (ballot->type == RINGNL_REQUEST_CLAIM && ballot->has_majority)
		ringnl_holder_acquire(node, is_successor(node) ? "named as the successor" :
								 "the lease was vacant");
}

/* The holder has released the lease to this node, which therefore claims without a pre-vote. */
void ringnl_candidate_take_over(struct ringnl_node *node)
{
	node->config.lease->candidate.successor_until_ns = node->now_ns + node->config.lease_ns;
	if (ringnl_candidate_is_eligible(node))
		send_claim(node);
}

static bool is_preferred_contender(const struct ringnl_node *node, u16 index)
{
	return node->config.lease->members[index].flags & RINGNL_LEASE_CONTENDING &&
	       ringnl_view_has_higher_priority(node, index, node->config.self);
}

/* Defers to a preferred candidate, so that the members do not all pre-vote at once. */
void ringnl_candidate_receive_pre_vote(struct ringnl_node *node, u16 index)
{
	struct ringnl_lease *lease = node->config.lease;
	struct ringnl_candidate *candidate = &lease->candidate;

	if (lease->follower.has_holder || is_successor(node) ||
	    !is_preferred_contender(node, index))
		return;
	if (!candidate->deferral_end_ns)
		candidate->deferral_end_ns = node->now_ns + MAX_DEFERRAL_NS;
	if (node->now_ns < candidate->deferral_end_ns)
		candidate->pre_vote_time_ns = node->now_ns + node->config.lease_ns * 3 / 4;
}

/*
 * Aborts the ballot, and returns true, if this node is ineligible or L/2 has passed: the grants
 * must not have expired when the ballot succeeds.
 */
static bool expire_ballot(struct ringnl_node *node)
{
	struct ringnl_candidate *candidate = &node->config.lease->candidate;
	const struct ringnl_ballot *ballot = &node->config.lease->ballot;

	if (node->now_ns < ballot->request_time_ns + ballot->lease_ns / 2 &&
	    ringnl_candidate_is_eligible(node))
		return false;
	schedule_retry(node, node->now_ns + candidate->timeout_count * (ballot->lease_ns / 4));
	candidate->timeout_count = ringnl_min(candidate->timeout_count + 1, MAX_TIMEOUTS);
	return true;
}

/* Handles a reply to the open pre-vote or claim, after ringnl_ballot_count_vote(). */
void ringnl_candidate_receive_reply(struct ringnl_node *node, u16 index,
				    enum ringnl_verdict verdict)
{
	struct ringnl_ballot *ballot = &node->config.lease->ballot;
	u64 retry_ns = ringnl_max(ballot->refusal_end_ns, node->now_ns + ballot->lease_ns / 128);

	if (expire_ballot(node))
		return;
	if (verdict == RINGNL_VERDICT_STALE_TOKEN) {
		schedule_retry(node, node->now_ns);
		return;
	}
	if (is_preferred_contender(node, index))
		node->config.lease->candidate.should_yield = true;
	/* The promises to a failed holder expire at slightly different times, so retry soon. */
	if (verdict != RINGNL_VERDICT_GRANTED)
		ballot->retransmit_time_ns = ringnl_min(ballot->retransmit_time_ns, retry_ns);
	advance_ballot(node);
}

/* Returns whether a majority has replied, and no refusing voter can grant yet. */
static bool is_refused(const struct ringnl_node *node)
{
	const struct ringnl_ballot *ballot = &node->config.lease->ballot;

	return ballot->grant_count + ballot->refusal_count >= ringnl_get_majority(node) &&
	       node->now_ns < ballot->refusal_end_ns;
}

static void handle_refusal(struct ringnl_node *node)
{
	struct ringnl_candidate *candidate = &node->config.lease->candidate;
	const struct ringnl_ballot *ballot = &node->config.lease->ballot;

	candidate->timeout_count = 0;
	if (ballot->type == RINGNL_REQUEST_PRE_VOTE) {
		schedule_retry(node, ringnl_min(ballot->refusal_end_ns,
						node->now_ns + ballot->lease_ns / 2));
		return;
	}
	/* The vote is split. The competing candidate also releases its grants. */
	candidate->successor_until_ns = 0;
	schedule_retry(node, node->now_ns);
}

static void handle_ballot_timer(struct ringnl_node *node)
{
	const struct ringnl_ballot *ballot = &node->config.lease->ballot;
	/* The first transmission may have caused only the link handshakes. */
	bool is_reply_window_over = ballot->is_retransmitted &&
				    node->now_ns >= ballot->request_time_ns + ballot->lease_ns / 16;

	if (expire_ballot(node))
		return;
	if (is_reply_window_over && ballot->has_majority)
		finish_pre_vote(node);
	else if (is_reply_window_over && is_refused(node))
		handle_refusal(node);
	else
		ringnl_ballot_retransmit(node);
	advance_ballot(node);
}

u64 ringnl_candidate_get_timer_ns(const struct ringnl_node *node)
{
	const struct ringnl_lease *lease = node->config.lease;
	const struct ringnl_candidate *candidate = &lease->candidate;
	u64 timer_ns;

	if (is_acquiring(&lease->ballot))
		return lease->ballot.retransmit_time_ns;
	if (!candidate->campaigning || candidate->campaign.is_ineligible ||
	    node->now_ns >= candidate->heartbeat_deadline_ns)
		return RINGNL_NEVER;
	timer_ns = ringnl_max(lease->follower.lease_expiry_ns, lease->voter.promise_end_ns);
	timer_ns = ringnl_max(timer_ns, candidate->pre_vote_time_ns);
	timer_ns = ringnl_max(timer_ns, candidate->backoff.end_ns);
	return timer_ns + (timer_ns < candidate->successor_until_ns ? 0 : candidate->jitter_ns);
}

void ringnl_candidate_run_timer(struct ringnl_node *node)
{
	struct ringnl_lease *lease = node->config.lease;

	if (node->now_ns < ringnl_candidate_get_timer_ns(node))
		return;
	if (is_acquiring(&lease->ballot)) {
		handle_ballot_timer(node);
		return;
	}
	lease->in_use = true;
	lease->candidate.should_yield = false;
	lease->candidate.deferral_end_ns = 0;
	ringnl_ballot_open(node, RINGNL_REQUEST_PRE_VOTE, 0, NULL);
	advance_ballot(node);
}
