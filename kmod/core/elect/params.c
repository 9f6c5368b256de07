// SPDX-License-Identifier: GPL-2.0-only
/* Validates the parameters of an election, as far as they do not depend on the ring. */
#include "elect.h"

/* A @value of 0 selects the default, and is always valid. */
static bool is_out_of_range(u64 value, u64 min, u64 max)
{
	return value && (value < min || value > max);
}

static const char *validate_initiators(const struct ringnl_elect_params *params)
{
	bool has_named_initiators = params->initiator_mode == RINGNL_INITIATORS_NAMED;

	if (params->initiator_mode > RINGNL_INITIATORS_ALL)
		return "unknown initiator mode";
	if (params->initiator_mode && !(params->alg->flags & RINGNL_ALG_INITIATED))
		return "every node is an initiator in this algorithm: omit --initiators";
	if (has_named_initiators != !!params->initiator_count)
		return "named initiators need a non-empty list of ids, and other modes take none";
	if (params->initiator_count > RINGNL_MAX_IDS)
		return "at most 256 initiators can be named";
	for (u32 i = 0; i < params->initiator_count; i++) {
		if (!params->initiators[i])
			return "an initiator's id must not be 0";
		for (u32 earlier = 0; earlier < i; earlier++) {
			if (params->initiators[earlier] == params->initiators[i])
				return "an initiator is named twice";
		}
	}
	return NULL;
}

static const char *validate_leaders(const struct ringnl_elect_params *params)
{
	bool has_count = ringnl_has_leader_count(params);

	if (params->alg->winner != RINGNL_WINNER_SEVERAL && params->max_peers)
		return "this algorithm elects one leader: omit --max-peers";
	if (params->alg->winner != RINGNL_WINNER_SEVERAL)
		return has_count ? "this algorithm elects one leader: omit --superpeers" : NULL;
	if (!has_count && params->initiator_mode == RINGNL_INITIATORS_DEFAULT)
		return "this algorithm needs --superpeers, --max-peers or --initiators";
	if (params->leader_count && params->leaders_ppm)
		return "--superpeers must be either a count or a percentage, not both";
	if (params->max_peers && (params->leader_count || params->leaders_ppm))
		return "--max-peers determines the number of superpeers: omit --superpeers";
	if (params->leaders_ppm > RINGNL_MILLION)
		return "the percentage of superpeers must be at most 100%";
	if (!has_count || params->initiator_mode == RINGNL_INITIATORS_DEFAULT ||
	    params->initiator_mode == RINGNL_INITIATORS_RANDOM)
		return NULL;
	if (params->max_peers)
		return "with --max-peers, --initiators must be 'random': each starts a superpeer";
	if (params->leaders_ppm || params->leader_count != params->initiator_count)
		return "each initiator starts one superpeer: --superpeers must equal their number";
	return NULL;
}

const char *ringnl_elect_validate_params(const struct ringnl_elect_params *params)
{
	if (params->alg->type_count > RINGNL_MAX_TYPES)
		return "the algorithm declares more than 32 message types";
	if (params->seed > RINGNL_MAX_SEED)
		return "the seed must be below 2^53";
	if (is_out_of_range(params->round_ns, RINGNL_MIN_ROUND_NS, RINGNL_MAX_ROUND_NS))
		return "the round length must be from 20us to 10s";
	if (is_out_of_range(params->watch_ns, RINGNL_MIN_WATCH_NS, RINGNL_MAX_WATCH_NS))
		return "the probe interval of --watch must be from 1ms to 60s";
	if (params->diameter && !(params->alg->flags & RINGNL_ALG_KNOWS_DIAMETER))
		return "this algorithm does not use the graph's diameter: omit --diameter";
	if (params->diameter > RINGNL_MAX_DIAMETER)
		return "the diameter must be at most 65535";
	if (params->minority && params->alg->flags & RINGNL_ALG_NEEDS_MAJORITY)
		return "this algorithm needs the votes of a majority: omit --minority";
	return validate_initiators(params) ?: validate_leaders(params);
}

u32 ringnl_elect_count_leaders(const struct ringnl_elect_params *params, u32 node_count)
{
	if (params->leader_count)
		return params->leader_count;
	if (params->max_peers)
		return div64_u64((u64)node_count + params->max_peers - 1, params->max_peers);
	return div64_u64((u64)node_count * params->leaders_ppm + RINGNL_MILLION - 1,
			 RINGNL_MILLION);
}
