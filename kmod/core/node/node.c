// SPDX-License-Identifier: GPL-2.0-only
/* Applies a node's configuration, and dispatches frames and timers to link, election and lease. */
#include "node.h"
#include "core/lease/lease.h"

const struct ringnl_link_ops ringnl_node_link_ops = {
	.suspected = ringnl_elect_on_link_suspected,
	.failed = ringnl_elect_on_link_failed,
	.restarted = ringnl_elect_on_link_restarted,
	.can_resume = ringnl_elect_can_resume,
	.is_prev = ringnl_elect_is_prev,
};

static u64 hash_members(const struct ringnl_config *config)
{
	u64 hash = 0;

	if (!config->has_members)
		return 0;
	for (u16 index = 0; index < config->peer_count; index++) {
		hash ^= config->peers[index].id;
		hash = ringnl_splitmix(&hash) ^ config->peers[index].addr.mac;
		hash = ringnl_splitmix(&hash);
	}
	return hash | 1;
}

static const char *check_config(const struct ringnl_config *config)
{
	if (!config->id)
		return "the node id may not be 0";
	for (u16 index = 0; config->has_members && index < config->peer_count; index++) {
		const struct ringnl_peer *member = &config->peers[index];

		if (!member->id)
			return "a member's id may not be 0";
		for (const struct ringnl_peer *other = config->peers; other < member; other++) {
			if (other->id == member->id)
				return "two members have the same id";
			if (other->addr.mac == member->addr.mac)
				return "two members have the same MAC address";
		}
	}
	return NULL;
}

static bool has_same_peers(const struct ringnl_config *old, const struct ringnl_config *config)
{
	if (old->peer_count != config->peer_count || old->has_members != config->has_members ||
	    old->has_static_prev != config->has_static_prev || old->next != config->next ||
	    old->prev != config->prev)
		return false;
	for (u16 index = 0; index < config->peer_count; index++) {
		const struct ringnl_peer *old_peer = &old->peers[index],
					 *new_peer = &config->peers[index];

		if (ringnl_has_dynamic_prev(config) && index == config->prev)
			continue;
		if (!ringnl_addr_equal(&old_peer->addr, &new_peer->addr) ||
		    old_peer->id != new_peer->id || old_peer->is_edge != new_peer->is_edge ||
		    old_peer->is_self != new_peer->is_self)
			return false;
	}
	return true;
}

bool ringnl_node_has_config(const struct ringnl_node *node, const struct ringnl_config *config)
{
	const struct ringnl_config *old = &node->config;

	return old->peers && old->id == config->id && old->mac == config->mac &&
	       old->capacity == config->capacity && old->lease_ns == config->lease_ns &&
	       has_same_peers(old, config);
}

/* Keeps the session and stream of @old_peer if the identity of both ends is unchanged. */
static void migrate_link(struct ringnl_node *node, const struct ringnl_config *old,
			 struct ringnl_peer *old_peer)
{
	const struct ringnl_config *config = &node->config;

	for (u16 index = 0; old->mac == config->mac && index < config->peer_count; index++) {
		struct ringnl_peer *new_peer = &config->peers[index];

		if (ringnl_addr_equal(&new_peer->addr, &old_peer->addr) &&
		    new_peer->id == old_peer->id) {
			old_peer->is_self = new_peer->is_self;
			old_peer->is_edge = new_peer->is_edge;
			*new_peer = *old_peer;
			return;
		}
	}
	ringnl_stream_discard(node, old_peer);
}

const char *ringnl_node_check_config(struct ringnl_node *node, const struct ringnl_config *config,
				     u64 now_ns)
{
	node->now_ns = now_ns;
	return check_config(config) ?: ringnl_lease_check_config(node, config);
}

void ringnl_node_configure(struct ringnl_node *node, const struct ringnl_config *config, u64 now_ns)
{
	const struct ringnl_config old = node->config;
	u64 list_hash = hash_members(config);

	node->now_ns = now_ns;
	if (old.peers) {
		ringnl_elect_interrupt(node, list_hash && list_hash == node->list_hash &&
						     config->id == old.id);
	} else {
		node->link_ops = node->link_ops ?: &ringnl_node_link_ops;
		node->deadline_ns = RINGNL_NEVER;
		node->stream_timer_ns = RINGNL_NEVER;
	}
	node->config = *config;
	node->list_hash = list_hash;
	node->last_peer = 0;
	for (u16 index = 0; index < old.peer_count; index++)
		migrate_link(node, &old, &old.peers[index]);
	ringnl_lease_configure(node, &old);
	ringnl_host_emit_event(node, RINGNL_EVENT_JOINED, NULL);
	ringnl_elect_resume(node);
}

void ringnl_node_leave(struct ringnl_node *node, u64 now_ns)
{
	node->now_ns = now_ns;
	ringnl_lease_leave(node);
	ringnl_elect_interrupt(node, false);
	ringnl_elect_free(node);
	for (u16 index = 0; index < node->config.peer_count; index++)
		ringnl_stream_discard(node, &node->config.peers[index]);
	node->deadline_ns = RINGNL_NEVER;
}

void ringnl_node_receive(struct ringnl_node *node, const struct ringnl_addr *from,
			 const struct ringnl_header *header, u64 now_ns)
{
	struct ringnl_frame frame;

	node->now_ns = now_ns;
	if (unlikely(!ringnl_wire_is_current(header))) {
		ringnl_count_drop(node, RINGNL_DROP_WRONG_VERSION);
		return;
	}
	if (unlikely(!ringnl_mac_is_unicast(from->mac) || !ringnl_wire_is_well_formed(header))) {
		ringnl_count_drop(node, RINGNL_DROP_MALFORMED);
		return;
	}
	if (!ringnl_link_receive(node, from, header, &frame))
		return;
	if (ringnl_kind_is_lease(frame.kind))
		ringnl_lease_receive(node, &frame);
	else
		ringnl_elect_receive(node, &frame);
}

void ringnl_node_receive_wrong_key(struct ringnl_node *node, const struct ringnl_addr *from,
				   const struct ringnl_header *header, u64 now_ns)
{
	node->now_ns = now_ns;
	if (ringnl_mac_is_unicast(from->mac))
		ringnl_link_receive_wrong_key(node, from, header);
	else
		ringnl_count_drop(node, RINGNL_DROP_WRONG_KEY);
}

void ringnl_node_run_lease_timer(struct ringnl_node *node, u64 now_ns)
{
	node->now_ns = now_ns;
	node->deadline_ns = RINGNL_NEVER;
	ringnl_lease_run_timer(node);
}

void ringnl_node_run_timer(struct ringnl_node *node, u64 now_ns)
{
	ringnl_node_run_lease_timer(node, now_ns);
	ringnl_elect_run_timer(node);
	ringnl_stream_run_timer(node);
}
