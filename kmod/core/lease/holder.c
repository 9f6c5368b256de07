// SPDX-License-Identifier: GPL-2.0-only
/*
 * The holder. With L = config.lease_ns, and from the request time of the last granted renewal:
 *
 *   L/4    renew, and retransmit every L/16 until a majority grants
 *   0.6 L  with a command: STOPPING, which a later renewal does not cancel
 *   0.7 L  with a command: the leadership ends
 *   0.8 L  the deadline
 */
#include "internal.h"

#define EXPIRED "lease expired: no majority renewed it in time"
#define HEARTBEAT_TIMEOUT "no heartbeat from ringnl run for 3 s"

struct ringnl_leadership ringnl_lease_get_leadership(const struct ringnl_node *node)
{
	const struct ringnl_lease *lease = node->config.lease;
	const struct ringnl_holder *holder = &lease->holder;
	u64 sigterm_ns = RINGNL_NEVER, sigkill_ns = RINGNL_NEVER, deadline_ns = holder->deadline_ns;

	if (!holder->token)
		return (struct ringnl_leadership){};
	if (lease->candidate.campaign.has_command) {
		sigterm_ns = holder->stop_time_ns ?: deadline_ns - 2 * holder->grace_ns;
		sigkill_ns = ringnl_min(deadline_ns - holder->grace_ns, holder->stop_deadline_ns);
	}
	return (struct ringnl_leadership){ holder->token, sigterm_ns, sigkill_ns, deadline_ns };
}

void ringnl_holder_extend_deadline(struct ringnl_node *node)
{
	struct ringnl_lease *lease = node->config.lease;
	u64 deadline_ns = ringnl_ballot_get_deadline_ns(&lease->ballot);

	/* After lease_ns is reduced, the earlier and longer promises are still valid. */
	if (!lease->ballot.has_majority || deadline_ns <= lease->holder.deadline_ns)
		return;
	lease->holder.deadline_ns = deadline_ns;
	lease->holder.grace_ns = (deadline_ns - lease->ballot.request_time_ns) / 8;
}

void ringnl_holder_renew(struct ringnl_node *node, const struct ringnl_set *skipped)
{
	struct ringnl_holder *holder = &node->config.lease->holder;

	holder->renew_time_ns = node->now_ns + node->config.lease_ns / 4;
	holder->has_view_changed = false;
	ringnl_view_update(node);
	ringnl_ballot_open(node, RINGNL_REQUEST_RENEW, holder->token, skipped);
	ringnl_holder_extend_deadline(node);
}

static bool would_preempt(const struct ringnl_node *node, u16 index, u16 other)
{
	return node->config.lease->members[index].flags & RINGNL_LEASE_PREEMPTS &&
	       ringnl_view_has_higher_priority(node, index, other);
}

/*
 * Sends the renewal to only a majority, assuming that members that granted their last request will
 * grant again. Only a member that granted the previous renewal is skipped, so recipients rotate.
 */
static void renew_with_quorum(struct ringnl_node *node)
{
	const struct ringnl_ballot *last = &node->config.lease->ballot;
	s32 surplus = -(s32)ringnl_get_majority(node);
	struct ringnl_set skipped = {};
	u16 self = node->config.self;

	for (u16 index = 0; index < node->config.peer_count; index++)
		surplus += ringnl_set_has(&last->granted, index) ||
			   ringnl_set_has(&last->skipped, index);
	for (u16 index = 0; index < node->config.peer_count && surplus > 0; index++) {
		if (index == self || !ringnl_set_has(&last->granted, index) ||
		    would_preempt(node, index, self))
			continue;
		ringnl_set_add(&skipped, index);
		surplus--;
	}
	ringnl_holder_renew(node, &skipped);
}

void ringnl_holder_acquire(struct ringnl_node *node, const char *reason)
{
	struct ringnl_lease *lease = node->config.lease;

	lease->holder = (struct ringnl_holder){
		.token = lease->ballot.token,
		.acquired_ns = node->now_ns,
		.stop_deadline_ns = RINGNL_NEVER,
		.lost_time_ns = lease->holder.lost_time_ns,
	};
	lease->follower.has_holder = false;
	lease->in_use = true;
	ringnl_holder_extend_deadline(node);
	/* The other members learn only from a renewal that the claim has succeeded. */
	ringnl_holder_renew(node, NULL);
	ringnl_host_emit_event(node, RINGNL_EVENT_ACQUIRED, reason);
}

void ringnl_holder_end(struct ringnl_node *node, const char *reason, bool has_stopped)
{
	struct ringnl_lease *lease = node->config.lease;
	struct ringnl_holder *holder = &lease->holder;
	u64 release_ns = node->now_ns;
	u64 token = holder->token;

	if (!token)
		return;
	/* SIGKILL is asynchronous: unless @has_stopped, delay the release until the deadline. */
	if (lease->candidate.campaign.has_command && !has_stopped)
		release_ns = ringnl_max(release_ns, holder->deadline_ns);
	ringnl_view_update(node);
	*holder = (struct ringnl_holder){
		.lost_time_ns = ringnl_min(node->now_ns, holder->deadline_ns),
	};
	lease->ballot.type = RINGNL_REQUEST_NONE;
	lease->follower.lease_expiry_ns = release_ns;
	lease->in_use = !has_stopped || lease->view.successor != node->config.self;
	ringnl_candidate_reset(node);
	/* Unless @has_stopped, this node may be partitioned: clear RINGNL_LEASE_CONTENDING. */
	lease->candidate.timeout_count = !has_stopped;
	ringnl_release_start(node, token, lease->view.successor, release_ns);
	ringnl_host_emit_event(node, RINGNL_EVENT_LOST, reason);
}

void ringnl_holder_begin_stopping(struct ringnl_node *node, const char *reason)
{
	const struct ringnl_campaign_params *campaign = &node->config.lease->candidate.campaign;
	struct ringnl_holder *holder = &node->config.lease->holder;

	if (!holder->token || holder->stop_time_ns)
		return;
	if (!campaign->has_resources && !campaign->has_command) {
		ringnl_holder_end(node, reason, true);
		return;
	}
	holder->stop_time_ns = node->now_ns;
	holder->stop_deadline_ns = ringnl_add_saturating(node->now_ns, campaign->stop_timeout_ns);
	holder->stop_reason = reason;
	ringnl_host_emit_event(node, RINGNL_EVENT_STOPPING, reason);
}

/* An unresponsive daemon will never release the lease, so do not wait for the stop timeout. */
static void handle_heartbeat_timeout(struct ringnl_node *node)
{
	struct ringnl_lease *lease = node->config.lease;
	struct ringnl_holder *holder = &lease->holder;

	ringnl_candidate_back_off(node);
	if (!lease->candidate.campaign.has_command) {
		ringnl_holder_end(node, HEARTBEAT_TIMEOUT, true);
		return;
	}
	ringnl_holder_begin_stopping(node, HEARTBEAT_TIMEOUT);
	holder->stop_deadline_ns = ringnl_min(holder->stop_deadline_ns,
					      node->now_ns + node->config.lease_ns);
}

/* Runs first in every entry point, so that a late timer cannot let an expired lease be renewed. */
void ringnl_holder_check_deadlines(struct ringnl_node *node)
{
	struct ringnl_lease *lease = node->config.lease;
	struct ringnl_leadership leadership = ringnl_lease_get_leadership(node);

	if (!leadership.token)
		return;
	if (node->now_ns >= lease->holder.stop_deadline_ns)
		ringnl_holder_end(node, "did not stop within the timeout", false);
	else if (node->now_ns >= ringnl_min(leadership.sigkill_time_ns, leadership.deadline_ns))
		ringnl_holder_end(node, EXPIRED, false);
	else if (node->now_ns >= lease->candidate.heartbeat_deadline_ns)
		handle_heartbeat_timeout(node);
	else if (node->now_ns >= leadership.sigterm_time_ns)
		ringnl_holder_begin_stopping(node, EXPIRED);
}

/*
 * Returns the index of the highest-priority member that requests preemption, granted the last
 * renewal, and had been stable for RINGNL_PREEMPT_DELAY_NS by then; or config.self.
 */
static u16 find_preemptor(const struct ringnl_node *node)
{
	const struct ringnl_lease *lease = node->config.lease;
	u16 best = node->config.self;

	if (node->now_ns < lease->holder.acquired_ns + RINGNL_PREEMPT_DELAY_NS)
		return best;
	for (u16 index = 0; index < node->config.peer_count; index++) {
		const struct ringnl_lease_member *member = &lease->members[index];

		if (would_preempt(node, index, best) &&
		    ringnl_set_has(&lease->ballot.granted, index) &&
		    lease->ballot.request_time_ns >=
			    member->stable_since_ns + RINGNL_PREEMPT_DELAY_NS)
			best = index;
	}
	return best;
}

static u64 get_next_send_ns(const struct ringnl_lease *lease)
{
	return lease->ballot.has_majority ? lease->holder.renew_time_ns :
					    lease->ballot.retransmit_time_ns;
}

void ringnl_holder_run_timer(struct ringnl_node *node)
{
	struct ringnl_lease *lease = node->config.lease;
	u16 preemptor;

	if (node->now_ns < get_next_send_ns(lease))
		return;
	if (!lease->ballot.has_majority) {
		ringnl_ballot_retransmit(node);
		ringnl_holder_extend_deadline(node);
		return;
	}
	preemptor = find_preemptor(node);
	if (preemptor != node->config.self && !lease->holder.stop_time_ns) {
		lease->holder.target_id = node->config.peers[preemptor].id;
		ringnl_holder_begin_stopping(node, "preempted by a candidate of higher priority");
	}
	if (!lease->holder.token)
		return;
	if (lease->holder.has_view_changed)
		ringnl_holder_renew(node, NULL);
	else
		renew_with_quorum(node);
}

u64 ringnl_holder_get_timer_ns(const struct ringnl_node *node)
{
	const struct ringnl_lease *lease = node->config.lease;
	struct ringnl_leadership leadership = ringnl_lease_get_leadership(node);
	u64 timer_ns = ringnl_min(get_next_send_ns(lease), leadership.deadline_ns);

	if (node->now_ns < lease->candidate.heartbeat_deadline_ns)
		timer_ns = ringnl_min(timer_ns, lease->candidate.heartbeat_deadline_ns);
	if (!lease->holder.stop_time_ns)
		return ringnl_min(timer_ns, leadership.sigterm_time_ns);
	return ringnl_min(timer_ns,
			  ringnl_min(leadership.sigkill_time_ns, lease->holder.stop_deadline_ns));
}
