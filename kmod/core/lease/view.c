// SPDX-License-Identifier: GPL-2.0-only
/*
 * The membership view: which members are alive and which are candidates. The holder builds it from
 * the replies, and distributes it in its renewals. Mutual exclusion does not depend on it.
 */
#include "internal.h"

struct ringnl_wire_member_info ringnl_view_get_own_info(const struct ringnl_node *node)
{
	const struct ringnl_lease *lease = node->config.lease;
	struct ringnl_wire_member_info info = {
		.list_hash = cpu_to_be64(node->list_hash),
		.priority = cpu_to_be32(lease->candidate.campaign.priority),
	};

	if (node->now_ns >= lease->voter.abstain_end_ns)
		info.flags |= RINGNL_LEASE_CAN_VOTE;
	if (!ringnl_candidate_is_eligible(node))
		return info;
	info.flags |= RINGNL_LEASE_CANDIDATE;
	if (lease->candidate.campaign.preempt &&
	    node->now_ns >= lease->candidate.preempt_backoff.end_ns)
		info.flags |= RINGNL_LEASE_PREEMPTS;
	if (!lease->follower.has_holder && !lease->candidate.timeout_count)
		info.flags |= RINGNL_LEASE_CONTENDING;
	return info;
}

void ringnl_view_update_member(struct ringnl_node *node, u16 index,
			       const struct ringnl_wire_member_info *info)
{
	struct ringnl_lease *lease = node->config.lease;
	struct ringnl_lease_member *member = &lease->members[index];
	u8 changed = member->flags ^ info->flags;
	u32 priority = be32_to_cpu(info->priority);

	if (node->now_ns >= member->alive_until_ns || changed & RINGNL_LEASE_CANDIDATE ||
	    priority != member->priority) {
		member->stable_since_ns = node->now_ns;
		/* The successor may have changed, so renew early to announce it. */
		lease->holder.has_view_changed = true;
		if (lease->holder.token)
			lease->holder.renew_time_ns =
				ringnl_min(lease->holder.renew_time_ns,
					   node->now_ns + ringnl_lease_get_rtt_bound_ns(node));
	}
	member->alive_until_ns = node->now_ns + node->config.lease_ns * 3 / 2;
	member->priority = priority;
	member->flags = info->flags;
	member->list_differs = be64_to_cpu(info->list_hash) != node->list_hash;
}

static u64 get_rank(const struct ringnl_node *node, u16 index)
{
	const struct ringnl_lease *lease = node->config.lease;
	u64 priority = index == node->config.self ? lease->candidate.campaign.priority :
						    lease->members[index].priority;

	return priority << 32 | node->config.peers[index].id;
}

bool ringnl_view_has_higher_priority(const struct ringnl_node *node, u16 index, u16 other)
{
	return get_rank(node, index) > get_rank(node, other);
}

static bool is_better_successor(const struct ringnl_node *node, u16 index, u16 best)
{
	u32 target_id = node->config.lease->holder.target_id;

	if (best == node->config.self || node->config.peers[index].id == target_id)
		return true;
	return node->config.peers[best].id != target_id &&
	       ringnl_view_has_higher_priority(node, index, best);
}

/* Rebuilds the holder's view from lease->members, and selects the successor. */
void ringnl_view_update(struct ringnl_node *node)
{
	struct ringnl_lease *lease = node->config.lease;
	struct ringnl_membership_view *view = &lease->view;
	u16 self = node->config.self;

	*view = (struct ringnl_membership_view){ .successor = self };
	ringnl_set_add(&view->sets[RINGNL_VIEW_ALIVE], self);
	ringnl_set_add(&view->sets[RINGNL_VIEW_CANDIDATES], self);
	for (u16 index = 0; index < node->config.peer_count; index++) {
		const struct ringnl_lease_member *member = &lease->members[index];

		if (member->list_differs)
			ringnl_set_add(&view->sets[RINGNL_VIEW_LIST_DIFFERS], index);
		if (node->now_ns >= member->alive_until_ns)
			continue;
		ringnl_set_add(&view->sets[RINGNL_VIEW_ALIVE], index);
		if (member->flags & RINGNL_LEASE_CAN_VOTE)
			view->other_voter_count++;
		if (!(member->flags & RINGNL_LEASE_CANDIDATE))
			continue;
		ringnl_set_add(&view->sets[RINGNL_VIEW_CANDIDATES], index);
		if (is_better_successor(node, index, view->successor))
			view->successor = index;
	}
}

static size_t get_set_len(const struct ringnl_node *node)
{
	return (node->config.peer_count + 7) / 8;
}

size_t ringnl_view_get_len(const struct ringnl_node *node)
{
	return RINGNL_VIEW_SET_COUNT * get_set_len(node);
}

void ringnl_view_write(const struct ringnl_node *node, struct ringnl_wire_request *renewal)
{
	const struct ringnl_membership_view *view = &node->config.lease->view;
	u8 *next = renewal->view;

	renewal->successor = view->successor;
	renewal->other_voter_count = view->other_voter_count;
	for (size_t byte = 0; byte < get_set_len(node); byte++)
		for (int set = 0; set < RINGNL_VIEW_SET_COUNT; set++)
			*next++ = view->sets[set].bits[byte];
}

static bool has_same_list(const struct ringnl_node *node, const struct ringnl_wire_request *renewal)
{
	return be64_to_cpu(renewal->info.list_hash) == node->list_hash;
}

/* A view for a different member list is never read, so it is not validated. */
bool ringnl_view_is_valid(const struct ringnl_node *node, const struct ringnl_frame *frame)
{
	const struct ringnl_wire_request *renewal = frame->body;

	return !has_same_list(node, renewal) ||
	       (frame->len == sizeof(*renewal) + ringnl_view_get_len(node) &&
		renewal->successor < node->config.peer_count);
}

/* Returns false, without reading the bitmaps, if the sender has a different member list. */
bool ringnl_view_read(struct ringnl_node *node, const struct ringnl_wire_request *renewal)
{
	struct ringnl_membership_view *view = &node->config.lease->view;
	const u8 *next = renewal->view;

	view->other_voter_count = renewal->other_voter_count;
	if (!has_same_list(node, renewal))
		return false;
	view->successor = renewal->successor;
	for (size_t byte = 0; byte < get_set_len(node); byte++)
		for (int set = 0; set < RINGNL_VIEW_SET_COUNT; set++)
			view->sets[set].bits[byte] = *next++;
	return true;
}
