// SPDX-License-Identifier: GPL-2.0-only
/* Election requests: list the algorithms, start or cancel a call, and get its outcome. */
#include "request.h"

struct call {
	const char *alg;
	const struct ringnl_elect_params *params;
};

static int parse_alg(struct nlmsghdr *nlh, void *reply)
{
	struct nlattr *nest = nlmsg_find_attr(nlh, GENL_HDRLEN, RINGNL_A_ALG);
	struct ringnl_alg_info *alg = reply;
	const struct ringnl_field fields[] = {
		RINGNL_FIELD(RINGNL_ALG_A_NAME, alg->name),
		RINGNL_FIELD(RINGNL_ALG_A_SUMMARY, alg->summary),
		RINGNL_FIELD(RINGNL_ALG_A_MESSAGE_COST, alg->message_cost),
		RINGNL_FIELD(RINGNL_ALG_A_TIME_COST, alg->time_cost),
		RINGNL_FIELD(RINGNL_ALG_A_TIMING, alg->timing),
		RINGNL_FIELD(RINGNL_ALG_A_TOPOLOGY, alg->topology),
		RINGNL_FIELD(RINGNL_ALG_A_WINNER, alg->winner),
		RINGNL_FIELD(RINGNL_ALG_A_FLAGS, alg->flags),
	};

	return ringnl_parse_nest(nest, fields, ARRAY_SIZE(fields));
}

int ringnl_client_list_algs(struct ringnl_client *client, struct ringnl_alg_info **algs)
{
	static const struct ringnl_transaction transaction = {
		.cmd = RINGNL_CMD_ALG_GET,
		.dump = true,
		.parse = parse_alg,
		.reply_size = sizeof(**algs),
	};

	return ringnl_transact_all(client, &transaction, algs);
}

static int fill_call(struct nl_msg *msg, const void *request)
{
	const struct call *call = request;
	const struct ringnl_elect_params *params = call->params;
	struct nlattr *nest = nla_nest_start(msg, RINGNL_A_CALL);

	if (!nest || nla_put_string(msg, RINGNL_CALL_A_ALG, call->alg) ||
	    nla_put_u64(msg, RINGNL_CALL_A_SEED, params->seed) ||
	    ringnl_put_u64(msg, RINGNL_CALL_A_ROUND_NS, params->round_ns) ||
	    ringnl_put_u64(msg, RINGNL_CALL_A_TIMEOUT_NS, params->timeout_ns) ||
	    ringnl_put_u64(msg, RINGNL_CALL_A_WATCH_NS, params->watch_ns) ||
	    ringnl_put_u32(msg, RINGNL_CALL_A_DIAMETER, params->diameter) ||
	    ringnl_put_flag(msg, RINGNL_CALL_A_MINORITY, params->minority) ||
	    ringnl_put_u32(msg, RINGNL_CALL_A_INITIATOR_MODE, params->initiator_mode) ||
	    ringnl_put_u32(msg, RINGNL_CALL_A_LEADER_COUNT, params->leader_count) ||
	    ringnl_put_u32(msg, RINGNL_CALL_A_LEADERS_PPM, params->leaders_ppm) ||
	    ringnl_put_u32(msg, RINGNL_CALL_A_MAX_PEERS, params->max_peers))
		return -1;
	if (params->initiator_count &&
	    nla_put(msg, RINGNL_CALL_A_INITIATORS, params->initiator_count * sizeof(u32),
		    params->initiators))
		return -1;
	return nla_nest_end(msg, nest);
}

static int parse_call_id(struct nlmsghdr *nlh, void *call_id)
{
	struct nlattr *attr = nlmsg_find_attr(nlh, GENL_HDRLEN, RINGNL_A_CALL_ID);

	return nla_memcpy(call_id, attr, sizeof(u64)) == sizeof(u64) ? 0 : -1;
}

int ringnl_client_elect(struct ringnl_client *client, const char *ring, const char *alg,
			const struct ringnl_elect_params *params, u64 *call_id)
{
	const struct call call = { alg, params };
	const struct ringnl_transaction transaction = {
		.cmd = RINGNL_CMD_ELECT,
		.ring = ring,
		.fill = fill_call,
		.request = &call,
		.parse = parse_call_id,
		.reply_size = sizeof(*call_id),
	};

	return ringnl_client_subscribe(client) ?: ringnl_transact(client, &transaction, call_id);
}

static int fill_call_id(struct nl_msg *msg, const void *call_id)
{
	return nla_put_u64(msg, RINGNL_A_CALL_ID, *(const u64 *)call_id);
}

int ringnl_client_cancel_call(struct ringnl_client *client, const char *ring, u64 call_id)
{
	const struct ringnl_transaction transaction = {
		.cmd = RINGNL_CMD_ELECT_CANCEL,
		.ring = ring,
		.fill = fill_call_id,
		.request = &call_id,
	};

	return ringnl_transact(client, &transaction, nullptr);
}

static int parse_fault(struct nlattr *nest, struct ringnl_fault *fault)
{
	const struct ringnl_field fields[] = {
		RINGNL_FIELD(RINGNL_FAULT_A_CAUSE, fault->cause),
		RINGNL_FIELD(RINGNL_FAULT_A_DETAIL, fault->detail),
		RINGNL_FIELD(RINGNL_FAULT_A_ID, fault->id),
		RINGNL_MAC_FIELD(RINGNL_FAULT_A_MAC, fault->mac),
		RINGNL_FIELD(RINGNL_FAULT_A_OTHER_ID, fault->other_id),
		RINGNL_MAC_FIELD(RINGNL_FAULT_A_OTHER_MAC, fault->other_mac),
		RINGNL_FIELD(RINGNL_FAULT_A_VALUE, fault->value),
		RINGNL_FIELD(RINGNL_FAULT_A_LIMIT, fault->limit),
	};

	return ringnl_parse_nest(nest, fields, ARRAY_SIZE(fields));
}

static int parse_types(struct nlattr *list, struct ringnl_outcome *outcome)
{
	struct nlattr *nest;
	int remaining;

	nla_for_each_nested(nest, list, remaining) {
		struct ringnl_type_count *type = &outcome->types[outcome->type_count];
		const struct ringnl_field fields[] = {
			RINGNL_FIELD(RINGNL_TYPE_A_NAME, type->name),
			RINGNL_FIELD(RINGNL_TYPE_A_MESSAGES, type->count),
		};

		if (outcome->type_count == ARRAY_SIZE(outcome->types) ||
		    ringnl_parse_nest(nest, fields, ARRAY_SIZE(fields)))
			return -1;
		outcome->type_count++;
	}
	return 0;
}

int ringnl_parse_outcome(struct nlmsghdr *nlh, void *reply)
{
	struct nlattr *nest = nlmsg_find_attr(nlh, GENL_HDRLEN, RINGNL_A_OUTCOME);
	struct nlattr *ids = nullptr, *fault = nullptr, *types = nullptr, *parts = nullptr;
	struct ringnl_outcome *outcome = reply;
	const struct ringnl_field fields[] = {
		RINGNL_FIELD(RINGNL_OUTCOME_A_CALL_ID, outcome->call_id),
		RINGNL_FIELD(RINGNL_OUTCOME_A_STATE, outcome->state),
		RINGNL_FIELD(RINGNL_OUTCOME_A_ALG, outcome->alg),
		RINGNL_FIELD(RINGNL_OUTCOME_A_PARTS, parts),
		RINGNL_FIELD(RINGNL_OUTCOME_A_SEED, outcome->seed),
		RINGNL_FIELD(RINGNL_OUTCOME_A_NODE_COUNT, outcome->node_count),
		RINGNL_FIELD(RINGNL_OUTCOME_A_EXCLUDED_COUNT, outcome->excluded_count),
		RINGNL_FIELD(RINGNL_OUTCOME_A_LEADER, outcome->leader),
		RINGNL_FIELD(RINGNL_OUTCOME_A_SUPERPEER_COUNT, outcome->superpeer_count),
		RINGNL_FIELD(RINGNL_OUTCOME_A_IDS, ids),
		RINGNL_FIELD(RINGNL_OUTCOME_A_ELECTION_MESSAGES, outcome->election_messages),
		RINGNL_FIELD(RINGNL_OUTCOME_A_ANNOUNCE_MESSAGES, outcome->announce_messages),
		RINGNL_FIELD(RINGNL_OUTCOME_A_ROUND_COUNT, outcome->has_rounds),
		RINGNL_FIELD(RINGNL_OUTCOME_A_ROUND_COUNT, outcome->round_count),
		RINGNL_FIELD(RINGNL_OUTCOME_A_ROUND_NS, outcome->round_ns),
		RINGNL_FIELD(RINGNL_OUTCOME_A_ATTEMPT_COUNT, outcome->attempt_count),
		RINGNL_FIELD(RINGNL_OUTCOME_A_FRAME_COUNT, outcome->frame_count),
		RINGNL_FIELD(RINGNL_OUTCOME_A_ELAPSED_NS, outcome->elapsed_ns),
		RINGNL_FIELD(RINGNL_OUTCOME_A_FAULT, fault),
		RINGNL_FIELD(RINGNL_OUTCOME_A_ELECTION_BITS, outcome->has_message_measures),
		RINGNL_FIELD(RINGNL_OUTCOME_A_ELECTION_BITS, outcome->election_bits),
		RINGNL_FIELD(RINGNL_OUTCOME_A_CAUSAL_DEPTH, outcome->causal_depth),
		RINGNL_FIELD(RINGNL_OUTCOME_A_TYPES, types),
	};

	if (ringnl_parse_nest(nest, fields, ARRAY_SIZE(fields)) ||
	    outcome->superpeer_count > RINGNL_MAX_NODES ||
	    (ids && nla_len(ids) > (int)sizeof(outcome->ids)))
		return -1;
	outcome->id_count = nla_memcpy(outcome->ids, ids, sizeof(outcome->ids)) / sizeof(u32);
	nla_memcpy(outcome->parts, parts, sizeof(outcome->parts));
	outcome->type_count = 0;
	if (types && parse_types(types, outcome))
		return -1;
	return fault ? parse_fault(fault, &outcome->fault) : 0;
}

int ringnl_client_get_outcome(struct ringnl_client *client, const char *ring,
			      struct ringnl_outcome *outcome)
{
	const struct ringnl_transaction transaction = {
		.cmd = RINGNL_CMD_OUTCOME_GET,
		.ring = ring,
		.parse = ringnl_parse_outcome,
		.reply_size = sizeof(*outcome),
	};

	return ringnl_transact(client, &transaction, outcome);
}

struct page_request {
	u64 call_id;
	u32 offset;
};

struct page {
	u32 id_count;
	u32 ids[RINGNL_MAX_IDS];
};

static int fill_page_request(struct nl_msg *msg, const void *request)
{
	const struct page_request *page = request;

	return fill_call_id(msg, &page->call_id) ?: nla_put_u32(msg, RINGNL_A_OFFSET, page->offset);
}

static int parse_page(struct nlmsghdr *nlh, void *reply)
{
	struct nlattr *ids = nlmsg_find_attr(nlh, GENL_HDRLEN, RINGNL_A_SUPERPEERS);
	struct page *page = reply;

	page->id_count = nla_memcpy(page->ids, ids, sizeof(page->ids)) / sizeof(u32);
	return page->id_count ? 0 : -1;
}

int ringnl_client_get_superpeers(struct ringnl_client *client, const char *ring,
				 const struct ringnl_outcome *outcome, u32 ids[RINGNL_MAX_NODES])
{
	struct page_request request = { outcome->call_id, outcome->id_count };
	const struct ringnl_transaction transaction = {
		.cmd = RINGNL_CMD_SUPERPEERS_GET,
		.ring = ring,
		.fill = fill_page_request,
		.request = &request,
		.parse = parse_page,
		.reply_size = sizeof(struct page),
	};

	memcpy(ids, outcome->ids, outcome->id_count * sizeof(u32));
	while (request.offset < outcome->superpeer_count) {
		struct page page;
		int err = ringnl_transact(client, &transaction, &page);

		if (err)
			return err;
		for (u32 i = 0; i < page.id_count && request.offset < outcome->superpeer_count; i++)
			ids[request.offset++] = page.ids[i];
	}
	return 0;
}

int ringnl_client_wait_for_outcome(struct ringnl_client *client, const char *ring, u64 call_id,
				   int stop_fd, struct ringnl_outcome *outcome)
{
	struct ringnl_event_message message;
	int err;

	/* An event carries the outcome however the call ends, including a timeout or a leave. */
	for (;;) {
		err = ringnl_client_read_event(client, stop_fd, -1, &message);
		if (!err && message.has_outcome && message.outcome.call_id == call_id &&
		    !strcmp(message.ring.name, ring)) {
			*outcome = message.outcome;
			return 0;
		}
		if (!err)
			continue;
		if (err != -ENOBUFS)
			return err;

		err = ringnl_client_get_outcome(client, ring, outcome);
		if (!err && outcome->call_id != call_id)
			return ringnl_client_fail(
				client, -ESTALE,
				"a later election replaced the outcome of this call: see 'ringnl status'");
		if (err || outcome->state != RINGNL_CALL_RUNNING)
			return err;
	}
}
