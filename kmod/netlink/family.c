// SPDX-License-Identifier: GPL-2.0-only
/* The generic netlink family: attribute policies and dispatch. No handler waits for the network. */
#include "failover/campaign.h"
#include "family.h"
#include "ring/registry.h"

#define REPLY_SIZE 3072
#define REPEATABLE_ATTRS \
	(BIT_ULL(RINGNL_A_LINK) | BIT_ULL(RINGNL_A_MEMBER) | BIT_ULL(RINGNL_A_FENCE))

#define RINGNL_NAME_POLICY { .type = NLA_NUL_STRING, .len = RINGNL_NAME_SIZE - 1 }
#define RINGNL_REASON_POLICY { .type = NLA_NUL_STRING, .len = RINGNL_REASON_SIZE - 1 }

static const struct nla_policy name_policy[] = {
	[RINGNL_A_NAME] = RINGNL_NAME_POLICY,
};

static const struct nla_policy neighbour_policy[] = {
	[RINGNL_PEER_A_MAC] = NLA_POLICY_ETH_ADDR,
	[RINGNL_PEER_A_IFINDEX] = { .type = NLA_U32 },
};

static const struct nla_policy member_policy[] = {
	[RINGNL_PEER_A_MAC] = NLA_POLICY_ETH_ADDR,
	[RINGNL_PEER_A_ID] = { .type = NLA_U32 },
};

static const struct nla_policy join_policy[] = {
	[RINGNL_A_NAME] = RINGNL_NAME_POLICY,
	[RINGNL_A_IFINDEX] = { .type = NLA_U32 },
	[RINGNL_A_ID] = { .type = NLA_U32 },
	[RINGNL_A_CAPACITY] = { .type = NLA_U32 },
	[RINGNL_A_KEYS] = { .type = NLA_BINARY, .len = 2 * RINGNL_KEY_LEN },
	[RINGNL_A_INSECURE] = { .type = NLA_FLAG },
	[RINGNL_A_NEXT] = NLA_POLICY_NESTED(neighbour_policy),
	[RINGNL_A_PREV] = NLA_POLICY_NESTED(neighbour_policy),
	[RINGNL_A_LINK] = NLA_POLICY_NESTED(neighbour_policy),
	[RINGNL_A_MEMBER] = NLA_POLICY_NESTED(member_policy),
	[RINGNL_A_LEASE_NS] = { .type = NLA_U64 },
};

static const struct nla_policy call_policy[__RINGNL_CALL_A_COUNT] = {
	[RINGNL_CALL_A_ALG] = { .type = NLA_NUL_STRING, .len = RINGNL_ALG_NAME_SIZE - 1 },
	[RINGNL_CALL_A_SEED] = { .type = NLA_U64 },
	[RINGNL_CALL_A_ROUND_NS] = NLA_POLICY_MIN(NLA_U64, 1),
	[RINGNL_CALL_A_TIMEOUT_NS] = { .type = NLA_U64 },
	[RINGNL_CALL_A_WATCH_NS] = NLA_POLICY_MIN(NLA_U64, 1),
	[RINGNL_CALL_A_MINORITY] = { .type = NLA_FLAG },
	[RINGNL_CALL_A_INITIATOR_MODE] = NLA_POLICY_MAX(NLA_U32, RINGNL_INITIATORS_ALL),
	[RINGNL_CALL_A_DIAMETER] = NLA_POLICY_MIN(NLA_U32, 1),
	[RINGNL_CALL_A_INITIATORS] = { .type = NLA_BINARY },
	[RINGNL_CALL_A_LEADER_COUNT] = NLA_POLICY_MIN(NLA_U32, 1),
	[RINGNL_CALL_A_LEADERS_PPM] = NLA_POLICY_MIN(NLA_U32, 1),
	[RINGNL_CALL_A_MAX_PEERS] = NLA_POLICY_MIN(NLA_U32, 1),
};

static const struct nla_policy elect_policy[] = {
	[RINGNL_A_NAME] = RINGNL_NAME_POLICY,
	[RINGNL_A_CALL] = NLA_POLICY_NESTED(call_policy),
};

static const struct nla_policy superpeers_policy[] = {
	[RINGNL_A_NAME] = RINGNL_NAME_POLICY,
	[RINGNL_A_CALL_ID] = { .type = NLA_U64 },
	[RINGNL_A_OFFSET] = { .type = NLA_U32 },
};

static const struct nla_policy cancel_policy[] = {
	[RINGNL_A_NAME] = RINGNL_NAME_POLICY,
	[RINGNL_A_CALL_ID] = { .type = NLA_U64 },
};

static const struct nla_policy handover_policy[] = {
	[RINGNL_A_NAME] = RINGNL_NAME_POLICY,
	[RINGNL_A_ID] = { .type = NLA_U32 },
};

static const struct nla_policy fence_policy[__RINGNL_FENCE_A_COUNT] = {
	[RINGNL_FENCE_A_IPV4] = NLA_POLICY_EXACT_LEN(sizeof(struct in_addr)),
	[RINGNL_FENCE_A_IPV6] = NLA_POLICY_EXACT_LEN(sizeof(struct in6_addr)),
	[RINGNL_FENCE_A_IFINDEX] = { .type = NLA_U32 },
};

static const struct nla_policy campaign_params_policy[__RINGNL_CAMPAIGN_A_COUNT] = {
	[RINGNL_CAMPAIGN_A_PRIORITY] = { .type = NLA_U32 },
	[RINGNL_CAMPAIGN_A_PREEMPT] = { .type = NLA_FLAG },
	[RINGNL_CAMPAIGN_A_HAS_COMMAND] = { .type = NLA_FLAG },
	[RINGNL_CAMPAIGN_A_INELIGIBLE] = { .type = NLA_FLAG },
	[RINGNL_CAMPAIGN_A_STOP_TIMEOUT_NS] = { .type = NLA_U64 },
	[RINGNL_CAMPAIGN_A_INELIGIBLE_REASON] = RINGNL_REASON_POLICY,
	[RINGNL_CAMPAIGN_A_CONFLICT] = RINGNL_REASON_POLICY,
	[RINGNL_CAMPAIGN_A_HIGHEST_TOKEN] = { .type = NLA_U64 },
};

static const struct nla_policy campaign_policy[] = {
	[RINGNL_A_NAME] = RINGNL_NAME_POLICY,
	[RINGNL_A_CAMPAIGN] = NLA_POLICY_NESTED(campaign_params_policy),
	[RINGNL_A_FENCE] = NLA_POLICY_NESTED(fence_policy),
};

static const struct nla_policy register_policy[] = {
	[RINGNL_A_NAME] = RINGNL_NAME_POLICY,
	[RINGNL_A_TOKEN] = { .type = NLA_U64 },
	[RINGNL_A_PID] = { .type = NLA_U32 },
};

static const struct nla_policy resign_policy[] = {
	[RINGNL_A_NAME] = RINGNL_NAME_POLICY,
	[RINGNL_A_RESIGN] = NLA_POLICY_MAX(NLA_U32, __RINGNL_RESIGN_COUNT - 1),
	[RINGNL_A_REASON] = RINGNL_REASON_POLICY,
};

static const struct nla_policy announce_policy[] = {
	[RINGNL_A_NAME] = RINGNL_NAME_POLICY,
	[RINGNL_A_FENCE_MASK] = { .type = NLA_U64 },
	[RINGNL_A_ARP_REPLY] = { .type = NLA_FLAG },
};

static const struct nla_policy probe_policy[] = {
	[RINGNL_A_NAME] = RINGNL_NAME_POLICY,
	[RINGNL_A_FENCE_MASK] = { .type = NLA_U64 },
};

static const struct nla_policy release_policy[] = {
	[RINGNL_A_NAME] = RINGNL_NAME_POLICY,
	[RINGNL_A_TOKEN] = { .type = NLA_U64 },
};

/* Policy validation has limited the attribute types to less than 64. */
static bool has_duplicate_attrs(const struct nlattr *first, int len, u64 repeatable_mask)
{
	const struct nlattr *attr;
	u64 seen_mask = 0;
	int remaining;

	nla_for_each_attr(attr, first, len, remaining) {
		if (seen_mask & ~repeatable_mask & BIT_ULL(nla_type(attr)))
			return true;
		seen_mask |= BIT_ULL(nla_type(attr));
	}
	return false;
}

/* nla_parse() would silently keep the last duplicate. Requests nest only one level deep. */
const char *ringnl_check_duplicate_attrs(const struct nlmsghdr *request)
{
	bool has_duplicates = has_duplicate_attrs(nlmsg_attrdata(request, GENL_HDRLEN),
						  nlmsg_attrlen(request, GENL_HDRLEN),
						  REPEATABLE_ATTRS);
	const struct nlattr *attr;
	int remaining;

	for_each_request_attr(attr, request, remaining) {
		if (attr->nla_type & NLA_F_NESTED)
			has_duplicates |= has_duplicate_attrs(nla_data(attr), nla_len(attr), 0);
	}
	return has_duplicates ? "the request has an attribute twice" : NULL;
}

struct ringnl_ring *ringnl_find_request_ring(struct net *net, const struct nlmsghdr *request,
					     struct netlink_ext_ack *extack)
{
	const struct nlattr *name = nlmsg_find_attr(request, GENL_HDRLEN, RINGNL_A_NAME);
	const char *error = name ? ringnl_check_duplicate_attrs(request) :
				   "the request has no ring name";
	struct ringnl_ring *ring;

	if (error)
		return ERR_PTR(ringnl_set_extack(extack, -EINVAL, error));
	ring = ringnl_rings_find(net, nla_data(name));
	return ring ?: ERR_PTR(ringnl_set_extack(extack, -ENOENT, "this ring has not been joined"));
}

/**
 * struct ring_command - a command on the ring that the request names
 * @handler: runs under ringnl_mutex
 * @needs_campaign: only the socket that campaigns in the ring may send the command
 * @is_unlocked: @handler sleeps or calls drivers, so it runs without the ring's lock
 */
struct ring_command {
	ringnl_handler *handler;
	bool needs_campaign;
	bool is_unlocked;
};

static const struct ring_command ring_commands[] = {
	[RINGNL_CMD_RING_GET] = { ringnl_handle_ring_get },
	[RINGNL_CMD_STATS_GET] = { ringnl_handle_stats_get },
	[RINGNL_CMD_ELECT] = { ringnl_handle_elect },
	[RINGNL_CMD_ELECT_CANCEL] = { ringnl_handle_elect_cancel },
	[RINGNL_CMD_OUTCOME_GET] = { ringnl_handle_outcome_get },
	[RINGNL_CMD_SUPERPEERS_GET] = { ringnl_handle_superpeers_get },
	[RINGNL_CMD_HANDOVER] = { ringnl_handle_handover },
	[RINGNL_CMD_CAMPAIGN] = { ringnl_handle_campaign, .is_unlocked = true },
	[RINGNL_CMD_HEARTBEAT] = { ringnl_handle_heartbeat, .needs_campaign = true },
	[RINGNL_CMD_REGISTER] = { ringnl_handle_register, .needs_campaign = true },
	[RINGNL_CMD_RESIGN] = { ringnl_handle_resign, .needs_campaign = true },
	[RINGNL_CMD_RELEASE] = { ringnl_handle_release, .needs_campaign = true },
	[RINGNL_CMD_ANNOUNCE] = { ringnl_handle_announce, .needs_campaign = true,
				  .is_unlocked = true },
	[RINGNL_CMD_PROBE] = { ringnl_handle_probe, .needs_campaign = true, .is_unlocked = true },
};

static int call_handler(struct genl_info *info, struct sk_buff *reply)
{
	const struct ring_command *command = &ring_commands[info->genlhdr->cmd];
	struct ringnl_ring *ring = ringnl_find_request_ring(genl_info_net(info), info->nlhdr,
							    info->extack);
	int err;

	if (IS_ERR(ring))
		return PTR_ERR(ring);
	if (command->needs_campaign && !ringnl_campaign_is_owner(ring, info->snd_portid))
		return ringnl_set_extack(info->extack, -ENOTCONN,
					 "this socket does not campaign in the ring");
	if (command->is_unlocked)
		return command->handler(ring, info, reply, 0);
	err = command->handler(ring, info, reply, ringnl_ring_lock(ring));
	ringnl_ring_unlock_and_transmit(ring);
	return err;
}

static int ring_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct sk_buff *reply = genlmsg_new(REPLY_SIZE, GFP_KERNEL);
	void *header;
	int err;

	if (!reply)
		return ringnl_set_extack_nomem(info->extack);
	header = genlmsg_put_reply(reply, info, &ringnl_family, 0, info->genlhdr->cmd);

	mutex_lock(&ringnl_mutex);
	err = call_handler(info, reply);
	mutex_unlock(&ringnl_mutex);

	if (err || skb_tail_pointer(reply) == header) {
		nlmsg_free(reply);
		return err;
	}
	genlmsg_end(reply, header);
	return genlmsg_reply(reply, info);
}

#define POLICY(table) .policy = table, .maxattr = sizeof(table) / sizeof(struct nla_policy) - 1
#define ADMIN(command, handler) .cmd = command, .doit = handler, .flags = GENL_ADMIN_PERM

static const struct genl_ops ops[] = {
	{ ADMIN(RINGNL_CMD_RING_SET, ringnl_join_doit), POLICY(join_policy) },
	{ ADMIN(RINGNL_CMD_RING_DEL, ringnl_leave_doit), POLICY(name_policy) },
	{ .cmd = RINGNL_CMD_RING_GET,
	  .doit = ring_doit,
	  .dumpit = ringnl_dump_rings,
	  POLICY(name_policy) },
	{ .cmd = RINGNL_CMD_PEER_GET, .dumpit = ringnl_dump_peers, POLICY(name_policy) },
	{ .cmd = RINGNL_CMD_STATS_GET, .doit = ring_doit, POLICY(name_policy) },
	{ .cmd = RINGNL_CMD_ALG_GET, .dumpit = ringnl_dump_algs },
	{ ADMIN(RINGNL_CMD_ELECT, ring_doit), POLICY(elect_policy) },
	{ ADMIN(RINGNL_CMD_ELECT_CANCEL, ring_doit), POLICY(cancel_policy) },
	{ .cmd = RINGNL_CMD_OUTCOME_GET, .doit = ring_doit, POLICY(name_policy) },
	{ .cmd = RINGNL_CMD_SUPERPEERS_GET, .doit = ring_doit, POLICY(superpeers_policy) },
	{ ADMIN(RINGNL_CMD_HANDOVER, ring_doit), POLICY(handover_policy) },
	{ ADMIN(RINGNL_CMD_CAMPAIGN, ring_doit), POLICY(campaign_policy) },
	{ ADMIN(RINGNL_CMD_HEARTBEAT, ring_doit), POLICY(name_policy) },
	{ ADMIN(RINGNL_CMD_ANNOUNCE, ring_doit), POLICY(announce_policy) },
	{ ADMIN(RINGNL_CMD_REGISTER, ring_doit), POLICY(register_policy) },
	{ ADMIN(RINGNL_CMD_RESIGN, ring_doit), POLICY(resign_policy) },
	{ ADMIN(RINGNL_CMD_RELEASE, ring_doit), POLICY(release_policy) },
	{ ADMIN(RINGNL_CMD_PROBE, ring_doit), POLICY(probe_policy) },
};

static const struct genl_multicast_group groups[] = { { .name = RINGNL_GENL_EVENTS } };

struct genl_family ringnl_family __ro_after_init = {
	.name = RINGNL_GENL_NAME,
	.version = RINGNL_GENL_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	.parallel_ops = true,
	.ops = ops,
	.n_ops = ARRAY_SIZE(ops),
	.mcgrps = groups,
	.n_mcgrps = ARRAY_SIZE(groups),
};

static int handle_socket_release(struct notifier_block *block, unsigned long event, void *data)
{
	const struct netlink_notify *socket = data;

	if (event == NETLINK_URELEASE && socket->protocol == NETLINK_GENERIC)
		ringnl_campaign_release_socket(socket->net, socket->portid);
	return NOTIFY_DONE;
}

static struct notifier_block socket_notifier = { .notifier_call = handle_socket_release };

int __init ringnl_netlink_init(void)
{
	int err;

	netlink_register_notifier(&socket_notifier);
	err = genl_register_family(&ringnl_family);
	if (err)
		netlink_unregister_notifier(&socket_notifier);
	return err;
}

void ringnl_netlink_exit(void)
{
	genl_unregister_family(&ringnl_family);
	netlink_unregister_notifier(&socket_notifier);
}
