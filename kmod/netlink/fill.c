// SPDX-License-Identifier: GPL-2.0-only
/* Serializes state as netlink attributes. Unprivileged users read these: never include a key. */
#include <linux/etherdevice.h>

#include "failover/campaign.h"
#include "family.h"

int ringnl_put_u64(struct sk_buff *skb, int type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, RINGNL_A_PAD);
}

static int put_nonzero_u64(struct sk_buff *skb, int type, u64 value)
{
	return value ? ringnl_put_u64(skb, type, value) : 0;
}

static int put_nonzero_u32(struct sk_buff *skb, int type, u32 value)
{
	return value ? nla_put_u32(skb, type, value) : 0;
}

static int put_flag_if(struct sk_buff *skb, int type, bool is_set)
{
	return is_set ? nla_put_flag(skb, type) : 0;
}

static int put_mac(struct sk_buff *skb, int type, u64 mac)
{
	u8 bytes[ETH_ALEN];

	u64_to_ether_addr(mac, bytes);
	return nla_put(skb, type, sizeof(bytes), bytes);
}

/* Without RTNL the interface may be renamed concurrently, so take the length from a copy. */
static int put_ifname(struct sk_buff *skb, int type, const struct net_device *dev)
{
	char name[IFNAMSIZ];

	strscpy(name, dev->name, sizeof(name));
	return nla_put_string(skb, type, name);
}

/* On failure the caller discards the whole message, so nla_nest_cancel() is not needed. */
static int end_nest(struct sk_buff *skb, struct nlattr *nest, bool has_failed)
{
	if (has_failed)
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int put_assignment(struct sk_buff *skb, const struct ringnl_assignment *assignment)
{
	return put_nonzero_u32(skb, RINGNL_RESULT_A_SUPERPEER_COUNT, assignment->superpeer_count) ||
	       put_nonzero_u32(skb, RINGNL_RESULT_A_SERVED_COUNT, assignment->served_count) ||
	       put_nonzero_u32(skb, RINGNL_RESULT_A_MAX_PEERS, assignment->max_peers);
}

static int put_result(struct sk_buff *skb, const struct ringnl_result *result)
{
	struct nlattr *nest = nla_nest_start(skb, RINGNL_A_RESULT);
	bool has_failed = !nest || nla_put_string(skb, RINGNL_RESULT_A_ALG, result->alg->name) ||
			  nla_put_u32(skb, RINGNL_RESULT_A_LEADER,
				      ringnl_result_get_leader(result)) ||
			  nla_put_u32(skb, RINGNL_RESULT_A_NODE_COUNT, result->node_count) ||
			  ringnl_put_u64(skb, RINGNL_RESULT_A_SEED, result->seed) ||
			  put_nonzero_u64(skb, RINGNL_RESULT_A_WATCH_NS, result->watch_ns) ||
			  put_assignment(skb, &result->assignment);

	return end_nest(skb, nest, has_failed);
}

static int put_nonempty_string(struct sk_buff *skb, int type, const char *string)
{
	return *string ? nla_put_string(skb, type, string) : 0;
}

static int put_campaign(struct sk_buff *skb, const struct ringnl_ring *ring)
{
	const struct ringnl_campaign_owner *owner = ring->campaign_owner;
	bool is_command_alive = ringnl_pidns_has_processes(ring->last_command);

	return put_flag_if(skb, RINGNL_LEASE_A_COMMAND_ALIVE, is_command_alive) ||
	       (owner && (put_nonempty_string(skb, RINGNL_LEASE_A_INELIGIBLE_REASON,
					      owner->ineligible_reason) ||
			  put_nonempty_string(skb, RINGNL_LEASE_A_CONFLICT, owner->conflict)));
}

static int put_lease(struct sk_buff *skb, const struct ringnl_ring *ring, u64 now_ns)
{
	const struct ringnl_node *node = &ring->node;
	struct ringnl_lease_status lease = ringnl_lease_get_status(node, now_ns);
	struct nlattr *nest = nla_nest_start(skb, RINGNL_A_LEASE);
	bool has_failed = !nest ||
			  (lease.has_holder &&
			   (nla_put_u32(skb, RINGNL_LEASE_A_HOLDER, lease.holder) ||
			    ringnl_put_u64(skb, RINGNL_LEASE_A_TOKEN, lease.token))) ||
			  put_flag_if(skb, RINGNL_LEASE_A_HELD, lease.held) ||
			  put_flag_if(skb, RINGNL_LEASE_A_STOPPING, lease.stopping) ||
			  put_nonzero_u64(skb, RINGNL_LEASE_A_ABSTAIN_NS, lease.abstain_ns) ||
			  put_nonzero_u64(skb, RINGNL_LEASE_A_BACKOFF_NS, lease.backoff_ns) ||
			  nla_put_s32(skb, RINGNL_LEASE_A_SPARE_VOTES, lease.spare_votes) ||
			  put_campaign(skb, ring);

	return end_nest(skb, nest, has_failed) ||
	       ringnl_put_u64(skb, RINGNL_A_LEASE_NS, node->config.lease_ns);
}

int ringnl_put_ring(struct sk_buff *skb, struct ringnl_ring *ring, u64 now_ns)
{
	const struct net_device *dev = ring->bindings->entries[0].dev;
	const char *link_error = ringnl_ring_get_link_error(ring);
	const struct ringnl_node *node = &ring->node;

	if (nla_put_string(skb, RINGNL_A_NAME, ring->name) ||
	    nla_put_u32(skb, RINGNL_A_IFINDEX, dev->ifindex) ||
	    put_ifname(skb, RINGNL_A_IFNAME, dev) || put_mac(skb, RINGNL_A_MAC, node->config.mac) ||
	    nla_put_u32(skb, RINGNL_A_ID, node->config.id) ||
	    nla_put_u32(skb, RINGNL_A_CAPACITY, node->config.capacity) ||
	    nla_put_u32(skb, RINGNL_A_KEY_COUNT, rcu_dereference_bh(ring->keys)->count) ||
	    (link_error && nla_put_string(skb, RINGNL_A_LINK_ERROR, link_error)) ||
	    (ringnl_result_get_leader(&node->elect->result) &&
	     put_result(skb, &node->elect->result)) ||
	    (node->config.has_members && put_lease(skb, ring, now_ns)))
		return -EMSGSIZE;
	return 0;
}

static int put_member(struct sk_buff *skb, const struct ringnl_node *node, u16 index, u64 now_ns)
{
	struct ringnl_member_status member = ringnl_lease_get_member_status(node, index, now_ns);

	return nla_put_u32(skb, RINGNL_PEER_A_ID, node->config.peers[index].id) ||
	       put_flag_if(skb, RINGNL_PEER_A_LINK, node->config.peers[index].is_edge) ||
	       put_flag_if(skb, RINGNL_PEER_A_ALIVE, member.alive) ||
	       put_flag_if(skb, RINGNL_PEER_A_LIST_DIFFERS, member.list_differs) ||
	       (ringnl_result_has_assignment(&node->elect->result) &&
		put_nonzero_u32(skb, RINGNL_PEER_A_SUPERPEER, node->config.peers[index].superpeer));
}

int ringnl_put_peer(struct sk_buff *skb, struct ringnl_ring *ring, int type, u16 index, u64 now_ns)
{
	const struct ringnl_peer *peer = &ring->node.config.peers[index];
	const struct ringnl_binding *binding = ringnl_bindings_find(ring->bindings, peer->addr.dev);
	struct nlattr *nest = nla_nest_start(skb, type);
	bool has_failed = !nest || put_mac(skb, RINGNL_PEER_A_MAC, peer->addr.mac) ||
			  nla_put_u32(skb, RINGNL_PEER_A_IFINDEX, peer->addr.dev) ||
			  put_ifname(skb, RINGNL_PEER_A_IFNAME, binding->dev) ||
			  put_flag_if(skb, RINGNL_PEER_A_SELF, peer->is_self) ||
			  (peer->last_rx_ns && ringnl_put_u64(skb, RINGNL_PEER_A_LAST_RX_AGE_NS,
							      now_ns - peer->last_rx_ns)) ||
			  put_nonzero_u64(skb, RINGNL_PEER_A_RTT_NS, peer->rtt_ns) ||
			  (type == RINGNL_A_MEMBER && put_member(skb, &ring->node, index, now_ns));

	return end_nest(skb, nest, has_failed);
}

static int put_counters(struct sk_buff *skb, int type, const u64 *values, u32 count)
{
	for (u32 i = 0; i < count; i++) {
		struct nlattr *nest = nla_nest_start(skb, type);

		if (end_nest(skb, nest,
			     !nest || nla_put_u32(skb, RINGNL_COUNTER_A_INDEX, i) ||
				     ringnl_put_u64(skb, RINGNL_COUNTER_A_VALUE, values[i])))
			return -EMSGSIZE;
	}
	return 0;
}

static int put_drops(struct sk_buff *skb, const struct ringnl_ring *ring)
{
	u64 dropped[__RINGNL_DROP_COUNT];

	memcpy(dropped, ring->stats.dropped, sizeof(dropped));
	for (u32 i = 0; i < ring->bindings->count; i++) {
		const struct ringnl_device *device = ring->bindings->entries[i].device;

		for (u32 drop_reason = 0; drop_reason < ARRAY_SIZE(device->dropped); drop_reason++)
			dropped[drop_reason] += atomic_long_read(&device->dropped[drop_reason]);
	}
	return put_counters(skb, RINGNL_STATS_A_DROPPED, dropped, ARRAY_SIZE(dropped));
}

int ringnl_put_stats(struct sk_buff *skb, const struct ringnl_ring *ring)
{
	struct nlattr *nest = nla_nest_start(skb, RINGNL_A_STATS);
	const struct ringnl_stats *stats = &ring->stats;
	bool has_failed =
		!nest ||
		put_counters(skb, RINGNL_STATS_A_FRAMES_SENT, stats->frames_sent,
			     __RINGNL_KIND_COUNT) ||
		put_counters(skb, RINGNL_STATS_A_FRAMES_RECEIVED, stats->frames_received,
			     __RINGNL_KIND_COUNT) ||
		put_counters(skb, RINGNL_STATS_A_MESSAGES_SENT, stats->messages_sent,
			     __RINGNL_CLASS_COUNT) ||
		put_counters(skb, RINGNL_STATS_A_MESSAGES_RECEIVED, stats->messages_received,
			     __RINGNL_CLASS_COUNT) ||
		put_drops(skb, ring) ||
		ringnl_put_u64(skb, RINGNL_STATS_A_RETRANSMISSIONS, stats->retransmissions) ||
		ringnl_put_u64(skb, RINGNL_STATS_A_ELECTIONS, stats->elections) ||
		ringnl_put_u64(skb, RINGNL_STATS_A_ABORTED_ATTEMPTS, stats->aborted_attempts) ||
		ringnl_put_u64(skb, RINGNL_STATS_A_TIMER_FIRINGS, ring->timer.firing_count) ||
		ringnl_put_u64(skb, RINGNL_STATS_A_TIMER_LATE_TOTAL_NS,
			       ring->timer.late_total_ns) ||
		ringnl_put_u64(skb, RINGNL_STATS_A_TIMER_LATE_MAX_NS, ring->timer.late_max_ns);

	return end_nest(skb, nest, has_failed);
}

int ringnl_put_alg(struct sk_buff *skb, const struct ringnl_alg *alg)
{
	struct nlattr *nest = nla_nest_start(skb, RINGNL_A_ALG);
	bool has_failed = !nest || nla_put_string(skb, RINGNL_ALG_A_NAME, alg->name) ||
			  nla_put_string(skb, RINGNL_ALG_A_SUMMARY, alg->summary) ||
			  nla_put_string(skb, RINGNL_ALG_A_MESSAGE_COST, alg->message_cost) ||
			  nla_put_string(skb, RINGNL_ALG_A_TIME_COST, alg->time_cost) ||
			  nla_put_u32(skb, RINGNL_ALG_A_TIMING, alg->timing) ||
			  nla_put_u32(skb, RINGNL_ALG_A_TOPOLOGY, alg->topology) ||
			  nla_put_u32(skb, RINGNL_ALG_A_WINNER, alg->winner) ||
			  nla_put_u32(skb, RINGNL_ALG_A_FLAGS, alg->flags);

	return end_nest(skb, nest, has_failed);
}

static int put_fault(struct sk_buff *skb, const struct ringnl_fault *fault)
{
	struct nlattr *nest = nla_nest_start(skb, RINGNL_OUTCOME_A_FAULT);
	bool has_failed = !nest || nla_put_u32(skb, RINGNL_FAULT_A_CAUSE, fault->cause) ||
			  nla_put_u32(skb, RINGNL_FAULT_A_DETAIL, fault->detail) ||
			  nla_put_u32(skb, RINGNL_FAULT_A_ID, fault->id) ||
			  put_mac(skb, RINGNL_FAULT_A_MAC, fault->mac) ||
			  nla_put_u32(skb, RINGNL_FAULT_A_OTHER_ID, fault->other_id) ||
			  put_mac(skb, RINGNL_FAULT_A_OTHER_MAC, fault->other_mac) ||
			  ringnl_put_u64(skb, RINGNL_FAULT_A_VALUE, fault->value) ||
			  ringnl_put_u64(skb, RINGNL_FAULT_A_LIMIT, fault->limit);

	return end_nest(skb, nest, has_failed);
}

static int put_type_count(struct sk_buff *skb, int index, const struct ringnl_type_count *type)
{
	struct nlattr *nest = nla_nest_start(skb, index + 1);
	bool has_failed = !nest || nla_put_string(skb, RINGNL_TYPE_A_NAME, type->name) ||
			  ringnl_put_u64(skb, RINGNL_TYPE_A_MESSAGES, type->count);

	return end_nest(skb, nest, has_failed);
}

static int put_message_measures(struct sk_buff *skb, const struct ringnl_outcome *outcome)
{
	struct nlattr *nest;
	bool has_failed;

	if (ringnl_put_u64(skb, RINGNL_OUTCOME_A_ELECTION_BITS, outcome->election_bits) ||
	    ringnl_put_u64(skb, RINGNL_OUTCOME_A_CAUSAL_DEPTH, outcome->causal_depth))
		return -EMSGSIZE;
	nest = nla_nest_start(skb, RINGNL_OUTCOME_A_TYPES);
	has_failed = !nest;
	for (u32 index = 0; !has_failed && index < outcome->type_count; index++)
		has_failed = put_type_count(skb, index, &outcome->types[index]);
	return end_nest(skb, nest, has_failed);
}

int ringnl_put_outcome(struct sk_buff *skb, const struct ringnl_outcome *outcome)
{
	struct nlattr *nest = nla_nest_start(skb, RINGNL_A_OUTCOME);
	bool has_failed =
		!nest || ringnl_put_u64(skb, RINGNL_OUTCOME_A_CALL_ID, outcome->call_id) ||
		nla_put_u32(skb, RINGNL_OUTCOME_A_STATE, outcome->state) ||
		nla_put_string(skb, RINGNL_OUTCOME_A_ALG, outcome->alg) ||
		ringnl_put_u64(skb, RINGNL_OUTCOME_A_SEED, outcome->seed) ||
		nla_put_u32(skb, RINGNL_OUTCOME_A_NODE_COUNT, outcome->node_count) ||
		nla_put_u32(skb, RINGNL_OUTCOME_A_EXCLUDED_COUNT, outcome->excluded_count) ||
		nla_put_u32(skb, RINGNL_OUTCOME_A_LEADER, outcome->leader) ||
		nla_put_u32(skb, RINGNL_OUTCOME_A_SUPERPEER_COUNT, outcome->superpeer_count) ||
		nla_put(skb, RINGNL_OUTCOME_A_IDS, outcome->id_count * sizeof(u32), outcome->ids) ||
		ringnl_put_u64(skb, RINGNL_OUTCOME_A_ELECTION_MESSAGES,
			       outcome->election_messages) ||
		ringnl_put_u64(skb, RINGNL_OUTCOME_A_ANNOUNCE_MESSAGES,
			       outcome->announce_messages) ||
		(outcome->has_rounds &&
		 ringnl_put_u64(skb, RINGNL_OUTCOME_A_ROUND_COUNT, outcome->round_count)) ||
		ringnl_put_u64(skb, RINGNL_OUTCOME_A_ROUND_NS, outcome->round_ns) ||
		nla_put_u32(skb, RINGNL_OUTCOME_A_ATTEMPT_COUNT, outcome->attempt_count) ||
		ringnl_put_u64(skb, RINGNL_OUTCOME_A_FRAME_COUNT, outcome->frame_count) ||
		ringnl_put_u64(skb, RINGNL_OUTCOME_A_ELAPSED_NS, outcome->elapsed_ns) ||
		(outcome->has_message_measures && put_message_measures(skb, outcome)) ||
		(outcome->fault.cause == RINGNL_CAUSE_GRAPH_SPLIT &&
		 nla_put(skb, RINGNL_OUTCOME_A_PARTS, outcome->id_count, outcome->parts)) ||
		(outcome->fault.cause && put_fault(skb, &outcome->fault));

	return end_nest(skb, nest, has_failed);
}

void *ringnl_begin_dump_message(struct sk_buff *skb, struct netlink_callback *cb, u8 cmd)
{
	return genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq, &ringnl_family,
			   NLM_F_MULTI, cmd);
}

bool ringnl_end_dump_message(struct sk_buff *skb, struct netlink_callback *cb, void *header,
			     int err)
{
	if (err) {
		genlmsg_cancel(skb, header);
		return false;
	}
	genl_dump_check_consistent(cb, header);
	genlmsg_end(skb, header);
	return true;
}
