// SPDX-License-Identifier: GPL-2.0-only
#include "request.h"

/* The attributes of all lease requests. Members that are 0 or NULL are omitted. */
struct lease_request {
	const struct ringnl_campaign_params *params;
	const struct ringnl_addresses *addresses;
	const enum ringnl_resign *cause;
	const char *reason;
	const char *conflict;
	u64 token;
	u64 fence_mask;
	u32 pid;
	u32 id;
	bool use_arp_reply;
};

static int put_nonempty_string(struct nl_msg *msg, int type, const char *string)
{
	return string && *string ? nla_put_string(msg, type, string) : 0;
}

static int put_campaign_params(struct nl_msg *msg, const struct ringnl_campaign_params *params,
			       const char *conflict)
{
	struct nlattr *nest = nla_nest_start(msg, RINGNL_A_CAMPAIGN | NLA_F_NESTED);

	/* Always include the timeout, because libnl omits an empty nest. */
	return !nest || ringnl_put_u32(msg, RINGNL_CAMPAIGN_A_PRIORITY, params->priority) ||
	       ringnl_put_flag(msg, RINGNL_CAMPAIGN_A_PREEMPT, params->preempt) ||
	       ringnl_put_flag(msg, RINGNL_CAMPAIGN_A_HAS_COMMAND, params->has_command) ||
	       ringnl_put_flag(msg, RINGNL_CAMPAIGN_A_INELIGIBLE, params->is_ineligible) ||
	       ringnl_put_u64(msg, RINGNL_CAMPAIGN_A_HIGHEST_TOKEN, params->highest_token) ||
	       put_nonempty_string(msg, RINGNL_CAMPAIGN_A_INELIGIBLE_REASON,
				   params->ineligible_reason) ||
	       put_nonempty_string(msg, RINGNL_CAMPAIGN_A_CONFLICT, conflict) ||
	       nla_put_u64(msg, RINGNL_CAMPAIGN_A_STOP_TIMEOUT_NS,
			   params->stop_timeout_ns ?: RINGNL_DEFAULT_STOP_TIMEOUT_NS) ||
	       nla_nest_end(msg, nest);
}

static int put_fence(struct nl_msg *msg, const struct ringnl_address *address)
{
	int type = address->family == AF_INET ? RINGNL_FENCE_A_IPV4 : RINGNL_FENCE_A_IPV6;
	struct nlattr *nest = nla_nest_start(msg, RINGNL_A_FENCE | NLA_F_NESTED);

	return !nest || nla_put(msg, type, ringnl_get_address_len(address), address->bytes) ||
	       ringnl_put_u32(msg, RINGNL_FENCE_A_IFINDEX, address->ifindex) ||
	       nla_nest_end(msg, nest);
}

static int fill_lease_request(struct nl_msg *msg, const void *context)
{
	const struct lease_request *request = context;

	for (u32 i = 0; request->addresses && i < request->addresses->count; i++) {
		if (put_fence(msg, &request->addresses->address[i]))
			return -1;
	}
	if ((request->params && put_campaign_params(msg, request->params, request->conflict)) ||
	    (request->cause && nla_put_u32(msg, RINGNL_A_RESIGN, *request->cause)) ||
	    ringnl_put_u64(msg, RINGNL_A_TOKEN, request->token) ||
	    put_nonempty_string(msg, RINGNL_A_REASON, request->reason) ||
	    ringnl_put_u64(msg, RINGNL_A_FENCE_MASK, request->fence_mask) ||
	    ringnl_put_flag(msg, RINGNL_A_ARP_REPLY, request->use_arp_reply) ||
	    ringnl_put_u32(msg, RINGNL_A_PID, request->pid) ||
	    ringnl_put_u32(msg, RINGNL_A_ID, request->id))
		return -1;
	return 0;
}

static int send_lease_request(struct ringnl_client *client, const char *ring, u8 cmd,
			      struct lease_request request)
{
	const struct ringnl_transaction transaction = {
		.cmd = cmd,
		.ring = ring,
		.fill = fill_lease_request,
		.request = &request,
	};

	return ringnl_transact(client, &transaction, nullptr);
}

int ringnl_client_handover(struct ringnl_client *client, const char *ring, u32 target_id)
{
	return send_lease_request(client, ring, RINGNL_CMD_HANDOVER,
				  (struct lease_request){ .id = target_id });
}

int ringnl_client_campaign(struct ringnl_client *client, const char *ring,
			   const struct ringnl_campaign_params *params,
			   const struct ringnl_addresses *addresses, const char *conflict)
{
	return send_lease_request(client, ring, RINGNL_CMD_CAMPAIGN,
				  (struct lease_request){ .params = params,
							  .addresses = addresses,
							  .conflict = conflict });
}

int ringnl_client_get_request_fd(const struct ringnl_client *client)
{
	return nl_socket_get_fd(client->request_socket);
}

int ringnl_client_send_heartbeat(struct ringnl_client *client, const char *ring)
{
	return send_lease_request(client, ring, RINGNL_CMD_HEARTBEAT, (struct lease_request){});
}

int ringnl_client_announce(struct ringnl_client *client, const char *ring, u64 mask,
			   bool use_arp_reply)
{
	return send_lease_request(client, ring, RINGNL_CMD_ANNOUNCE,
				  (struct lease_request){ .fence_mask = mask,
							  .use_arp_reply = use_arp_reply });
}

static int parse_conflict_macs(struct nlmsghdr *nlh, void *reply)
{
	struct nlattr *attr = nlmsg_find_attr(nlh, GENL_HDRLEN, RINGNL_A_CONFLICT_MACS);
	struct ringnl_conflict_macs *macs = reply;

	if (!attr || nla_len(attr) > RINGNL_MAX_FENCES * ETH_ALEN)
		return -1;
	for (int i = 0; i < nla_len(attr) / ETH_ALEN; i++)
		macs->mac[i] = ringnl_mac_to_u64((u8 *)nla_data(attr) + i * ETH_ALEN);
	return 0;
}

int ringnl_client_probe(struct ringnl_client *client, const char *ring, u64 mask,
			struct ringnl_conflict_macs *macs)
{
	const struct ringnl_transaction transaction = {
		.cmd = RINGNL_CMD_PROBE,
		.ring = ring,
		.fill = fill_lease_request,
		.request = &(struct lease_request){ .fence_mask = mask },
		.parse = parse_conflict_macs,
		.reply_size = sizeof(*macs),
	};

	return ringnl_transact(client, &transaction, macs);
}

int ringnl_client_resign(struct ringnl_client *client, const char *ring, enum ringnl_resign cause,
			 const char *reason)
{
	return send_lease_request(client, ring, RINGNL_CMD_RESIGN,
				  (struct lease_request){ .cause = &cause, .reason = reason });
}

int ringnl_client_release(struct ringnl_client *client, const char *ring, u64 token)
{
	return send_lease_request(client, ring, RINGNL_CMD_RELEASE,
				  (struct lease_request){ .token = token });
}

int ringnl_client_register_command(struct ringnl_client *client, const char *ring, u64 token,
				   pid_t init)
{
	return send_lease_request(client, ring, RINGNL_CMD_REGISTER,
				  (struct lease_request){ .token = token, .pid = init });
}
