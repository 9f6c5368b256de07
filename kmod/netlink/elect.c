// SPDX-License-Identifier: GPL-2.0-only
/* Election commands. None waits for the outcome, which is delivered as an event. */
#include <linux/random.h>

#include "family.h"
#include "ring/registry.h"

static const char *parse_elect_params(struct ringnl_elect_params *params, const struct nlattr *call)
{
	struct nlattr *attrs[__RINGNL_CALL_A_COUNT], *initiators;

	if (!call || nla_parse_nested(attrs, ARRAY_SIZE(attrs) - 1, call, NULL, NULL) ||
	    !attrs[RINGNL_CALL_A_ALG])
		return "the request has no algorithm name";
	initiators = attrs[RINGNL_CALL_A_INITIATORS];
	*params = (struct ringnl_elect_params){
		.alg = ringnl_alg_find(nla_data(attrs[RINGNL_CALL_A_ALG])),
		.seed = ringnl_get_u64_default(attrs[RINGNL_CALL_A_SEED],
					       get_random_u64() & RINGNL_MAX_SEED),
		.round_ns = ringnl_get_u64_default(attrs[RINGNL_CALL_A_ROUND_NS], 0),
		.timeout_ns = ringnl_get_u64_default(attrs[RINGNL_CALL_A_TIMEOUT_NS],
						     RINGNL_DEFAULT_TIMEOUT_NS),
		.watch_ns = ringnl_get_u64_default(attrs[RINGNL_CALL_A_WATCH_NS], 0),
		.diameter = ringnl_get_u32_default(attrs[RINGNL_CALL_A_DIAMETER], 0),
		.minority = nla_get_flag(attrs[RINGNL_CALL_A_MINORITY]),
		.initiator_mode = ringnl_get_u32_default(attrs[RINGNL_CALL_A_INITIATOR_MODE],
							 RINGNL_INITIATORS_DEFAULT),
		.leader_count = ringnl_get_u32_default(attrs[RINGNL_CALL_A_LEADER_COUNT], 0),
		.leaders_ppm = ringnl_get_u32_default(attrs[RINGNL_CALL_A_LEADERS_PPM], 0),
		.max_peers = ringnl_get_u32_default(attrs[RINGNL_CALL_A_MAX_PEERS], 0),
		.initiators = initiators ? nla_data(initiators) : NULL,
		.initiator_count = initiators ? nla_len(initiators) / sizeof(u32) : 0,
	};
	if (!params->alg)
		return "the module has no such algorithm: `ringnl algs` lists them";
	if (initiators && nla_len(initiators) % sizeof(u32))
		return "the length of the initiator list is not a multiple of 4 bytes";
	if (params->leader_count > RINGNL_MAX_NODES)
		return "there can be at most 4096 superpeers";
	if (params->timeout_ns < RINGNL_MIN_TIMEOUT_NS ||
	    params->timeout_ns > RINGNL_MAX_TIMEOUT_NS)
		return "the timeout must be from 1ms to 86400s";
	return NULL;
}

int ringnl_handle_elect(struct ringnl_ring *ring, struct genl_info *info, struct sk_buff *reply,
			u64 now_ns)
{
	struct netlink_ext_ack *extack = info->extack;
	struct ringnl_node *node = &ring->node;
	struct ringnl_elect_params params;
	int err;

	err = ringnl_set_extack(extack, -EINVAL,
				parse_elect_params(&params, info->attrs[RINGNL_A_CALL]));
	err = err ?: ringnl_set_extack(extack, -ENETDOWN, ringnl_ring_get_link_error(ring));
	err = err ?: ringnl_elect_call(node, &params, now_ns, &extack->_msg);
	if (err)
		return err;
	return ringnl_put_u64(reply, RINGNL_A_CALL_ID, ringnl_elect_get_outcome(node)->call_id);
}

int ringnl_handle_elect_cancel(struct ringnl_ring *ring, struct genl_info *info,
			       struct sk_buff *reply, u64 now_ns)
{
	const struct ringnl_outcome *outcome = ringnl_elect_get_outcome(&ring->node);

	if (!info->attrs[RINGNL_A_CALL_ID])
		return ringnl_set_extack(info->extack, -EINVAL, "the request has no call id");
	if (outcome && outcome->call_id == nla_get_u64(info->attrs[RINGNL_A_CALL_ID]))
		ringnl_elect_cancel(&ring->node, now_ns);
	return 0;
}

int ringnl_handle_outcome_get(struct ringnl_ring *ring, struct genl_info *info,
			      struct sk_buff *reply, u64 now_ns)
{
	const struct ringnl_outcome *outcome = ringnl_elect_get_outcome(&ring->node);

	if (!outcome)
		return ringnl_set_extack(info->extack, -ENODATA,
					 "no election has been called on this node");
	return ringnl_put_outcome(reply, outcome);
}

int ringnl_handle_superpeers_get(struct ringnl_ring *ring, struct genl_info *info,
				 struct sk_buff *reply, u64 now_ns)
{
	u32 offset = ringnl_get_u32_default(info->attrs[RINGNL_A_OFFSET], 0), count;
	const u32 *ids = ringnl_elect_get_superpeers(&ring->node, &count);
	const struct nlattr *call_id = info->attrs[RINGNL_A_CALL_ID];

	if (!call_id)
		return ringnl_set_extack(info->extack, -EINVAL, "the request has no call id");
	if (!ids || ringnl_elect_get_outcome(&ring->node)->call_id != nla_get_u64(call_id))
		return ringnl_set_extack(
			info->extack, -ENODATA,
			"the call elected no superpeers, or a later call has replaced it");
	if (offset >= count)
		return ringnl_set_extack(info->extack, -ERANGE,
					 "the offset must be below the number of superpeers");
	count = min_t(u32, count - offset, RINGNL_MAX_IDS);
	return nla_put(reply, RINGNL_A_SUPERPEERS, count * sizeof(u32), ids + offset);
}

int ringnl_dump_algs(struct sk_buff *skb, struct netlink_callback *cb)
{
	for (; cb->args[0] < ringnl_alg_count; cb->args[0]++) {
		void *header = ringnl_begin_dump_message(skb, cb, RINGNL_CMD_ALG_GET);

		if (!header ||
		    !ringnl_end_dump_message(skb, cb, header,
					     ringnl_put_alg(skb, ringnl_algs[cb->args[0]])))
			break;
	}
	return skb->len;
}
