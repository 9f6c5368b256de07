// SPDX-License-Identifier: GPL-2.0-only
/*
 * Joining, leaving and changing the member list. The majorities of two lists that differ by one
 * member overlap, so it suffices that a holder always has a majority of its current list.
 */
#include "internal.h"

static bool has_member(const struct ringnl_config *config, const struct ringnl_peer *peer)
{
	const struct ringnl_peer *member = ringnl_find_member(config, peer->id);

	return member && member->addr.mac == peer->addr.mac;
}

static u32 count_changes(const struct ringnl_config *old, const struct ringnl_config *config)
{
	u32 common_count = 0;

	for (u16 index = 0; index < old->peer_count; index++)
		common_count += has_member(config, &old->peers[index]);
	return old->peer_count + config->peer_count - 2 * common_count;
}

const char *ringnl_lease_check_config(const struct ringnl_node *node,
				      const struct ringnl_config *config)
{
	const struct ringnl_lease *lease = node->config.lease;

	if (!lease)
		return NULL;
	if (!config->has_members && lease->candidate.campaigning)
		return "ringnl run is using the member list: stop it first";
	if (!config->has_members)
		return NULL;
	if (count_changes(&node->config, config) > 1)
		return "add or remove one member at a time; a new MAC address or id is two changes";
	if (lease->candidate.campaign.has_command && config->lease_ns < RINGNL_MIN_COMMAND_LEASE_NS)
		return "ringnl run has a command, which needs a lease of at least 50ms";
	return NULL;
}

static bool has_same_indexes(const struct ringnl_config *old, const struct ringnl_config *config)
{
	if (old->peer_count != config->peer_count)
		return false;
	for (u16 index = 0; index < old->peer_count; index++)
		if (old->peers[index].id != config->peers[index].id)
			return false;
	return true;
}

/*
 * Limits the deadline to the latest one that a majority of the new list has granted. Otherwise the
 * lease could outlast a second list change, after which the majorities need not overlap.
 */
static void recompute_deadline(struct ringnl_node *node, const struct ringnl_config *old)
{
	struct ringnl_lease *lease = node->config.lease;
	struct ringnl_lease_member *members = lease->members;
	u64 granted_ns = 0;

	for (u16 index = 0; index < old->peer_count; index++)
		if (!has_member(&node->config, &old->peers[index]))
			members[index].grant_deadline_ns = 0;
	for (u16 index = 0; index < old->peer_count; index++) {
		u64 deadline_ns = members[index].grant_deadline_ns;
		u32 grant_count = 0;

		if (deadline_ns <= granted_ns)
			continue;
		for (u16 other = 0; other < old->peer_count; other++)
			grant_count += members[other].grant_deadline_ns >= deadline_ns;
		if (grant_count >= ringnl_get_majority(node))
			granted_ns = deadline_ns;
	}
	if (granted_ns > node->now_ns + lease->holder.grace_ns)
		lease->holder.deadline_ns = ringnl_min(lease->holder.deadline_ns, granted_ns);
	else
		ringnl_holder_end(node, "not granted by a majority of the new member list", false);
}

/* Abstains, because an earlier boot or another host may have made promises with this identity. */
static void reset_incarnation(struct ringnl_node *node)
{
	struct ringnl_lease *lease = node->config.lease;

	ringnl_holder_end(node, "this member has a new id or MAC address", false);
	lease->release.remaining_sends = 0;
	lease->incarnation = ringnl_host_get_random(node);
	lease->ballot.nonce = ringnl_host_get_random(node);
	lease->voter.abstain_end_ns = node->now_ns + RINGNL_MAX_LEASE_NS;
}

static void reset_members(struct ringnl_node *node)
{
	struct ringnl_lease *lease = node->config.lease;

	memset(lease->members, 0, sizeof(lease->members));
	lease->follower.has_view = false;
	lease->release.successor = node->config.self;
}

void ringnl_lease_configure(struct ringnl_node *node, const struct ringnl_config *old)
{
	const struct ringnl_config *config = &node->config;
	struct ringnl_lease *lease = config->lease;
	bool is_new_member, is_new_list;

	if (!lease)
		return;
	is_new_member = old->lease != lease || old->id != config->id || old->mac != config->mac;
	is_new_list = old->lease == lease && !has_same_indexes(old, config);
	if (!is_new_member && !is_new_list && old->lease_ns == config->lease_ns)
		return;
	/* Until reset_members(), lease->members is still indexed by the old list. */
	ringnl_holder_check_deadlines(node);
	ringnl_candidate_reset(node);
	if (is_new_member)
		reset_incarnation(node);
	if (is_new_list && lease->holder.token)
		recompute_deadline(node, old);
	if (is_new_list)
		reset_members(node);
	if (lease->holder.token)
		ringnl_holder_renew(node, NULL);
	ringnl_lease_schedule(node);
}

void ringnl_lease_leave(struct ringnl_node *node)
{
	struct ringnl_lease *lease = node->config.lease;

	if (!lease)
		return;
	ringnl_holder_check_deadlines(node);
	ringnl_holder_end(node, "left the ring", !lease->candidate.campaign.has_command);
	ringnl_lease_withdraw(node, node->now_ns);
}
