// SPDX-License-Identifier: GPL-2.0-only
/* The status of the lease, computed from @now_ns on each query because timers can be late. */
#include "internal.h"

static bool has_live_holder(const struct ringnl_lease *lease, u64 now_ns)
{
	return lease->follower.has_holder && now_ns < lease->follower.lease_expiry_ns;
}

struct ringnl_member_status ringnl_lease_get_member_status(const struct ringnl_node *node,
							   u16 index, u64 now_ns)
{
	const struct ringnl_lease *lease = node->config.lease;
	const struct ringnl_lease_member *member = &lease->members[index];
	const struct ringnl_set *sets = lease->view.sets;
	bool alive = now_ns < member->alive_until_ns;

	if (index == node->config.self)
		return (struct ringnl_member_status){
			.alive = true,
			.candidate = ringnl_candidate_is_eligible(node),
		};
	if (has_live_holder(lease, now_ns) && lease->follower.has_view)
		return (struct ringnl_member_status){
			.alive = ringnl_set_has(&sets[RINGNL_VIEW_ALIVE], index),
			.candidate = ringnl_set_has(&sets[RINGNL_VIEW_CANDIDATES], index),
			.list_differs = ringnl_set_has(&sets[RINGNL_VIEW_LIST_DIFFERS], index),
		};
	return (struct ringnl_member_status){
		.alive = alive,
		.candidate = alive && member->flags & RINGNL_LEASE_CANDIDATE,
		.list_differs = member->list_differs,
	};
}

static u32 count_voters(const struct ringnl_node *node, u64 now_ns)
{
	const struct ringnl_lease *lease = node->config.lease;
	u32 voter_count = now_ns >= lease->voter.abstain_end_ns;

	if (has_live_holder(lease, now_ns))
		return ringnl_min(lease->view.other_voter_count + lease->follower.holder_can_vote,
				  node->config.peer_count);
	for (u16 index = 0; index < node->config.peer_count; index++)
		voter_count += now_ns < lease->members[index].alive_until_ns &&
			       lease->members[index].flags & RINGNL_LEASE_CAN_VOTE;
	return voter_count;
}

struct ringnl_lease_status ringnl_lease_get_status(const struct ringnl_node *node, u64 now_ns)
{
	const struct ringnl_lease *lease = node->config.lease;
	struct ringnl_lease_status status = {
		.abstain_ns = ringnl_max(lease->voter.abstain_end_ns, now_ns) - now_ns,
		.backoff_ns = ringnl_max(lease->candidate.backoff.end_ns, now_ns) - now_ns,
		.held = now_ns < lease->holder.deadline_ns,
	};

	/* Without a holder or candidate no frames are sent, so the voter count is unknown. */
	if (lease->in_use)
		status.spare_votes = count_voters(node, now_ns) - (s64)ringnl_get_majority(node);
	if (status.held) {
		status.has_holder = true;
		status.holder = node->config.id;
		status.token = lease->holder.token;
		status.stopping = lease->holder.stop_time_ns;
	} else if (has_live_holder(lease, now_ns)) {
		status.has_holder = true;
		status.holder = lease->follower.holder.id;
		status.token = lease->follower.holder.token;
	}
	return status;
}
