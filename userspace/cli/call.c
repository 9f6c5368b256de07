// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "call.h"
#include "sim/sim.h"

#define MAX_RUNS 10000000

static const char *set_seed(void *field, const char *text)
{
	struct ringnl_call_settings *settings = field;

	settings->has_seed = true;
	return ringnl_parse_number(text, 0, RINGNL_MAX_SEED, &settings->params.seed);
}

static const char *set_round(void *field, const char *text)
{
	return ringnl_parse_duration(text, RINGNL_MIN_ROUND_NS, RINGNL_MAX_ROUND_NS, field);
}

const char *ringnl_set_watch(void *field, const char *text)
{
	return ringnl_parse_duration(text, RINGNL_MIN_WATCH_NS, RINGNL_MAX_WATCH_NS, field);
}

const char *ringnl_set_run_count(void *field, const char *text)
{
	return ringnl_parse_u32(text, 1, MAX_RUNS, field);
}

static const char *add_initiator(void *context, char *item)
{
	struct ringnl_call_settings *settings = context;
	u32 *count = &settings->params.initiator_count;
	const char *error;
	u32 id;

	error = ringnl_parse_id(item, &id);
	if (error)
		return error;
	for (u32 i = 0; i < *count; i++) {
		if (settings->initiators[i] == id)
			return ringnl_sprintf("id %u is listed twice", id);
	}
	if (*count == RINGNL_MAX_IDS)
		return ringnl_sprintf("at most %d ids may be listed", RINGNL_MAX_IDS);
	settings->initiators[(*count)++] = id;
	return nullptr;
}

static const char *set_initiators(void *field, const char *text)
{
	struct ringnl_call_settings *settings = field;
	struct ringnl_elect_params *params = &settings->params;

	if (!strcmp(text, "random")) {
		params->initiator_mode = RINGNL_INITIATORS_RANDOM;
		return nullptr;
	}
	if (!strcmp(text, "all")) {
		params->initiator_mode = RINGNL_INITIATORS_ALL;
		return nullptr;
	}
	params->initiator_mode = RINGNL_INITIATORS_NAMED;
	params->initiators = settings->initiators;
	return ringnl_parse_list(text, add_initiator, settings);
}

static const char *set_superpeers(void *field, const char *text)
{
	struct ringnl_elect_params *params = field;
	const char *error;

	if (strchr(text, '%')) {
		error = ringnl_parse_percent(text, &params->leaders_ppm);
		return error			   ?:
			       params->leaders_ppm ? nullptr :
						     "the percentage must be more than 0%";
	}
	return ringnl_parse_u32(text, 1, RINGNL_SIM_MAX_NODES, &params->leader_count);
}

static const char *set_max_peers(void *field, const char *text)
{
	return ringnl_parse_u32(text, 1, U32_MAX, field);
}

static const char *set_diameter(void *field, const char *text)
{
	return ringnl_parse_u32(text, 1, RINGNL_MAX_DIAMETER, field);
}

#define PARAM_OFFSET(member) offsetof(struct ringnl_call_settings, params.member)

const struct ringnl_option ringnl_call_options[] = {
	{ "seed", "S", "the random seed, to reproduce a run (default: random)", set_seed },
	{ "round", "TIME", "the round or delay bound, 20us to 10s (default: measured)", set_round,
	  PARAM_OFFSET(round_ns) },
	{ "timeout", "TIME", "fail after this long (default: 60s)", ringnl_set_timeout,
	  PARAM_OFFSET(timeout_ns) },
	{ "minority", nullptr, "elect even if no majority of the members replies", ringnl_set_flag,
	  PARAM_OFFSET(minority) },
	{ "initiators", "ID,...", "the nodes that start the algorithm, or 'random' or 'all'",
	  set_initiators },
	{ "diameter", "D", "an upper bound on the graph's diameter, for floodmax (default: n-1)",
	  set_diameter, PARAM_OFFSET(diameter) },
	{ "superpeers", "K", "the number of superpeers, or a percentage such as 10%",
	  set_superpeers, offsetof(struct ringnl_call_settings, params) },
	{ "max-peers", "M", "elect enough superpeers that none serves more than M nodes",
	  set_max_peers, PARAM_OFFSET(max_peers) },
	{}
};

void ringnl_call_ensure_seed(struct ringnl_call_settings *settings)
{
	u64 *seed = &settings->params.seed;

	if (settings->has_seed)
		return;
	arc4random_buf(seed, sizeof(*seed));
	*seed &= RINGNL_MAX_SEED;
}
