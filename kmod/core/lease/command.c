// SPDX-License-Identifier: GPL-2.0-only
/* The lease commands that the host runs for the daemon. lease.h documents them. */
#include "internal.h"

#define NO_LIST_ERROR "the ring has no member list: join it with --members"

/* Sets the time and applies expired deadlines. Returns the lease, or NULL without a member list. */
static struct ringnl_lease *begin_command(struct ringnl_node *node, u64 now_ns)
{
	if (!node->config.lease)
		return NULL;
	node->now_ns = now_ns;
	ringnl_holder_check_deadlines(node);
	ringnl_lease_schedule(node);
	return node->config.lease;
}

static void set_ineligible(struct ringnl_node *node, const char *reason)
{
	node->config.lease->candidate.campaign.is_ineligible = true;
	ringnl_candidate_abort_ballot(node);
	ringnl_holder_begin_stopping(node, reason);
}

const char *ringnl_lease_campaign(struct ringnl_node *node,
				  const struct ringnl_campaign_params *campaign, u64 now_ns)
{
	struct ringnl_lease *lease = begin_command(node, now_ns);

	if (!lease)
		return NO_LIST_ERROR;
	if (campaign->has_command && node->config.lease_ns < RINGNL_MIN_COMMAND_LEASE_NS)
		return "a command needs a lease of at least 50ms: join with a longer --lease";
	if (campaign->highest_token > RINGNL_MAX_STORED_TOKEN)
		return "the highest stored token is out of range";
	lease->voter.highest_token = ringnl_max(lease->voter.highest_token,
						campaign->highest_token);
	if (!ringnl_candidate_is_eligible(node))
		ringnl_candidate_reset(node);
	lease->candidate.campaign = *campaign;
	lease->candidate.campaigning = true;
	lease->candidate.heartbeat_deadline_ns = now_ns + RINGNL_HEARTBEAT_TIMEOUT_NS;
	if (campaign->is_ineligible) {
		ringnl_candidate_delay_preemption(node);
		set_ineligible(node, campaign->ineligible_reason ?: "this host is not eligible");
	}
	ringnl_lease_schedule(node);
	return NULL;
}

void ringnl_lease_withdraw(struct ringnl_node *node, u64 now_ns)
{
	struct ringnl_lease *lease = begin_command(node, now_ns);

	if (!lease)
		return;
	lease->candidate.campaigning = false;
	ringnl_candidate_abort_ballot(node);
	ringnl_candidate_delay_preemption(node);
	ringnl_holder_end(node, "the campaign ended", !lease->candidate.campaign.has_command);
	/* Keep the backoffs: a supervisor that restarts the daemon must not reset them. */
	lease->candidate = (struct ringnl_candidate){
		.backoff = lease->candidate.backoff,
		.preempt_backoff = lease->candidate.preempt_backoff,
	};
	ringnl_lease_schedule(node);
}

void ringnl_lease_release(struct ringnl_node *node, u64 token, u64 now_ns)
{
	struct ringnl_lease *lease = begin_command(node, now_ns);

	if (!lease)
		return;
	if (token == lease->holder.token) {
		ringnl_holder_end(node, lease->holder.stop_reason ?: "released", true);
	} else if (token == lease->release.token) {
		lease->release.send_time_ns = now_ns;
		ringnl_release_run_timer(node);
	}
	ringnl_lease_schedule(node);
}

void ringnl_lease_resign(struct ringnl_node *node, enum ringnl_resign cause, const char *reason,
			 u64 now_ns)
{
	struct ringnl_lease *lease = begin_command(node, now_ns);

	if (!lease)
		return;
	if (cause == RINGNL_RESIGN_STOPPED) {
		lease->candidate.backoff = (struct ringnl_backoff){};
		lease->candidate.preempt_backoff = (struct ringnl_backoff){};
		set_ineligible(node, reason);
	} else if (cause == RINGNL_RESIGN_COMMAND_COMPLETED) {
		ringnl_candidate_delay_preemption(node);
		set_ineligible(node, reason);
	} else {
		ringnl_candidate_back_off(node);
		ringnl_holder_begin_stopping(node, reason);
	}
	ringnl_lease_schedule(node);
}

void ringnl_lease_record_heartbeat(struct ringnl_node *node, u64 now_ns)
{
	struct ringnl_lease *lease = begin_command(node, now_ns);

	if (!lease)
		return;
	lease->candidate.heartbeat_deadline_ns = now_ns + RINGNL_HEARTBEAT_TIMEOUT_NS;
	ringnl_lease_schedule(node);
}

static const char *check_successor(const struct ringnl_node *node, u32 holder, u32 id)
{
	const struct ringnl_peer *peer = ringnl_find_member(&node->config, id);
	struct ringnl_member_status member;

	if (!peer)
		return "no member has that id";
	if (id == holder)
		return "the target member holds the lease already";
	member = ringnl_lease_get_member_status(node, ringnl_get_peer_index(node, peer),
						node->now_ns);
	if (!member.alive)
		return "the target member does not reply";
	if (!member.candidate)
		return "the target is not a candidate: start ringnl run there, or see its status";
	return NULL;
}

static const char *check_any_successor(const struct ringnl_node *node, u32 holder)
{
	for (u16 index = 0; index < node->config.peer_count; index++)
		if (node->config.peers[index].id != holder &&
		    ringnl_lease_get_member_status(node, index, node->now_ns).candidate)
			return NULL;
	return "no other live member is a candidate: start ringnl run on one";
}

const char *ringnl_lease_start_handover(struct ringnl_node *node, const u32 *target_id, u64 now_ns)
{
	struct ringnl_lease *lease = begin_command(node, now_ns);
	struct ringnl_lease_status status;
	const char *error;

	if (!lease)
		return NO_LIST_ERROR;
	status = ringnl_lease_get_status(node, now_ns);
	if (!status.has_holder)
		return "no member is known to hold the lease";
	if (status.stopping)
		return "the holder is already stopping";
	if (!status.held && !lease->follower.has_view)
		return "the holder has another member list: request the handover on that host";
	error = target_id ? check_successor(node, status.holder, *target_id) :
			    check_any_successor(node, status.holder);
	if (error)
		return error;
	if (status.held) {
		lease->holder.target_id = target_id ? *target_id : 0;
		ringnl_holder_begin_stopping(node, "handed over");
	} else {
		ringnl_follower_request_handover(node, target_id);
	}
	ringnl_lease_schedule(node);
	return NULL;
}
