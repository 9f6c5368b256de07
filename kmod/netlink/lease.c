// SPDX-License-Identifier: GPL-2.0-only
/* Lease commands, and commands on the campaign of the sending socket. */
#include <net/ipv6.h>

#include "failover/campaign.h"
#include "family.h"
#include "ring/registry.h"

int ringnl_handle_handover(struct ringnl_ring *ring, struct genl_info *info, struct sk_buff *reply,
			   u64 now_ns)
{
	const struct nlattr *attr = info->attrs[RINGNL_A_ID];
	const char *error = ringnl_lease_start_handover(&ring->node, attr ? nla_data(attr) : NULL,
							now_ns);

	return ringnl_set_extack(info->extack, -EINVAL, error);
}

static const char *get_string_or_empty(const struct nlattr *attr)
{
	return attr ? nla_data(attr) : "";
}

static const char *parse_campaign_request(struct ringnl_campaign_request *request,
					  const struct genl_info *info)
{
	struct nlattr *attrs[__RINGNL_CAMPAIGN_A_COUNT], *nest = info->attrs[RINGNL_A_CAMPAIGN];
	struct ringnl_campaign_params *params = &request->params;

	if (!nest || nla_parse_nested(attrs, ARRAY_SIZE(attrs) - 1, nest, NULL, NULL))
		return "the request has no campaign parameters";
	*params = (struct ringnl_campaign_params){
		.stop_timeout_ns = ringnl_get_u64_default(attrs[RINGNL_CAMPAIGN_A_STOP_TIMEOUT_NS],
							  RINGNL_DEFAULT_STOP_TIMEOUT_NS),
		.highest_token = ringnl_get_u64_default(attrs[RINGNL_CAMPAIGN_A_HIGHEST_TOKEN], 0),
		.priority = ringnl_get_u32_default(attrs[RINGNL_CAMPAIGN_A_PRIORITY], 0),
		.preempt = nla_get_flag(attrs[RINGNL_CAMPAIGN_A_PREEMPT]),
		.has_command = nla_get_flag(attrs[RINGNL_CAMPAIGN_A_HAS_COMMAND]),
		.is_ineligible = nla_get_flag(attrs[RINGNL_CAMPAIGN_A_INELIGIBLE]),
		.has_resources = info->attrs[RINGNL_A_FENCE] ||
				 attrs[RINGNL_CAMPAIGN_A_HAS_COMMAND],
	};
	request->ineligible_reason =
		get_string_or_empty(attrs[RINGNL_CAMPAIGN_A_INELIGIBLE_REASON]);
	request->conflict = get_string_or_empty(attrs[RINGNL_CAMPAIGN_A_CONFLICT]);
	if (params->stop_timeout_ns < RINGNL_MIN_TIMEOUT_NS ||
	    params->stop_timeout_ns > RINGNL_MAX_TIMEOUT_NS)
		return "the stop timeout must be from 1ms to 86400s";
	return NULL;
}

static const char *parse_fence(struct ringnl_fence_params *params, const struct nlattr *nest)
{
	struct nlattr *attrs[__RINGNL_FENCE_A_COUNT];
	__be32 ipv4;

	if (nla_parse_nested(attrs, ARRAY_SIZE(attrs) - 1, nest, NULL, NULL) ||
	    !attrs[RINGNL_FENCE_A_IPV4] == !attrs[RINGNL_FENCE_A_IPV6])
		return "a fence needs exactly one virtual address, IPv4 or IPv6";
	params->ifindex = ringnl_get_u32_default(attrs[RINGNL_FENCE_A_IFINDEX], 0);
	if (attrs[RINGNL_FENCE_A_IPV6]) {
		params->addr = nla_get_in6_addr(attrs[RINGNL_FENCE_A_IPV6]);
		if (!ipv6_mod_enabled())
			return "IPv6 is disabled in this kernel";
		if ((ipv6_addr_type(&params->addr) & (IPV6_ADDR_UNICAST | IPV6_ADDR_LOOPBACK)) !=
		    IPV6_ADDR_UNICAST)
			return "a virtual address must be unicast, and not loopback";
		if (ipv6_addr_type(&params->addr) & IPV6_ADDR_LINKLOCAL && !params->ifindex)
			return "a link-local virtual address needs an interface";
		return NULL;
	}
	ipv4 = nla_get_in_addr(attrs[RINGNL_FENCE_A_IPV4]);
	ipv6_addr_set_v4mapped(ipv4, &params->addr);
	if (ipv4_is_zeronet(ipv4) || ipv4_is_loopback(ipv4) || ipv4_is_multicast(ipv4) ||
	    ipv4_is_lbcast(ipv4))
		return "a virtual address must be unicast, and not loopback";
	return NULL;
}

static int acquire_fences(struct ringnl_fences *fences, struct genl_info *info)
{
	struct ringnl_fence_params params = { .net = genl_info_net(info),
					      .portid = info->snd_portid };
	struct netlink_ext_ack *extack = info->extack;
	const struct nlattr *attr;
	int err, remaining;

	for_each_request_attr(attr, info->nlhdr, remaining) {
		if (nla_type(attr) != RINGNL_A_FENCE)
			continue;
		if (fences->count == RINGNL_MAX_FENCES)
			return ringnl_set_extack(
				extack, -E2BIG, "a campaign can have at most 64 virtual addresses");
		err = ringnl_set_extack(extack, -EINVAL, parse_fence(&params, attr));
		err = err ?: ringnl_fences_acquire(fences, &params, extack);
		if (err) {
			NL_SET_BAD_ATTR(extack, attr);
			return err;
		}
	}
	return 0;
}

int ringnl_handle_campaign(struct ringnl_ring *ring, struct genl_info *info, struct sk_buff *reply,
			   u64 now_ns)
{
	struct ringnl_campaign_request request = { .portid = info->snd_portid };
	struct netlink_ext_ack *extack = info->extack;
	int err;

	err = ringnl_set_extack(extack, -EINVAL, parse_campaign_request(&request, info));
	err = err ?: ringnl_campaign_check_socket(ring, request.portid, extack);
	if (err)
		return err;
	request.fences = kzalloc(struct_size(request.fences, refs, RINGNL_MAX_FENCES), GFP_KERNEL);
	if (!request.fences)
		return ringnl_set_extack_nomem(extack);

	err = acquire_fences(request.fences, info) ?: ringnl_campaign_start(ring, &request, extack);
	/* Release the fences that a successful request omits, or that a failed request added. */
	ringnl_fences_release(ring->net, request.portid,
			      ring->campaign_owner ? ring->campaign_owner->fences : NULL);
	kfree(request.fences);
	return err;
}

int ringnl_handle_heartbeat(struct ringnl_ring *ring, struct genl_info *info, struct sk_buff *reply,
			    u64 now_ns)
{
	ringnl_lease_record_heartbeat(&ring->node, now_ns);
	return 0;
}

static int parse_token(u64 *token, struct genl_info *info)
{
	*token = ringnl_get_u64_default(info->attrs[RINGNL_A_TOKEN], 0);
	return *token ? 0 : ringnl_set_extack(info->extack, -EINVAL, "the request has no token");
}

int ringnl_handle_register(struct ringnl_ring *ring, struct genl_info *info, struct sk_buff *reply,
			   u64 now_ns)
{
	pid_t pid = ringnl_get_u32_default(info->attrs[RINGNL_A_PID], 0);
	u64 token;
	int err = parse_token(&token, info);

	return err ?: ringnl_campaign_register_command(ring, token, pid, now_ns, info->extack);
}

int ringnl_handle_release(struct ringnl_ring *ring, struct genl_info *info, struct sk_buff *reply,
			  u64 now_ns)
{
	u64 token;
	int err = parse_token(&token, info);

	if (!err)
		ringnl_lease_release(&ring->node, token, now_ns);
	return err;
}

int ringnl_handle_resign(struct ringnl_ring *ring, struct genl_info *info, struct sk_buff *reply,
			 u64 now_ns)
{
	if (!info->attrs[RINGNL_A_RESIGN])
		return ringnl_set_extack(info->extack, -EINVAL,
					 "the request has no resignation cause");
	ringnl_campaign_resign(ring, nla_get_u32(info->attrs[RINGNL_A_RESIGN]),
			       get_string_or_empty(info->attrs[RINGNL_A_REASON]), now_ns);
	return 0;
}

int ringnl_handle_announce(struct ringnl_ring *ring, struct genl_info *info, struct sk_buff *reply,
			   u64 now_ns)
{
	u64 mask = ringnl_get_u64_default(info->attrs[RINGNL_A_FENCE_MASK], 0);
	bool is_reply = nla_get_flag(info->attrs[RINGNL_A_ARP_REPLY]);

	ringnl_fences_transmit(ring->campaign_owner->fences, mask,
			       is_reply ? RINGNL_NEIGH_REPLY : RINGNL_NEIGH_REQUEST, 0);
	return 0;
}

/* The reply lists the conflicts seen before this probe is sent. */
int ringnl_handle_probe(struct ringnl_ring *ring, struct genl_info *info, struct sk_buff *reply,
			u64 now_ns)
{
	u64 mask = ringnl_get_u64_default(info->attrs[RINGNL_A_FENCE_MASK], 0);
	const struct ringnl_fences *fences = ring->campaign_owner->fences;
	u8 macs[RINGNL_MAX_FENCES][ETH_ALEN];

	ringnl_fences_consume_conflicts(fences, macs);
	ringnl_fences_transmit(fences, mask, RINGNL_NEIGH_PROBE, ring->node.config.mac);
	return nla_put(reply, RINGNL_A_CONFLICT_MACS, fences->count * ETH_ALEN, macs);
}
