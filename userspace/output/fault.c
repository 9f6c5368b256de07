// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "fault.h"
#include "util/parse.h"
#include "util/text.h"

/*
 * Placeholders in a cause: {node} and {other} are the fault's two nodes, {value} and {limit} its
 * numbers, and {time} its value as a time. format_placeholder() expands these and the rest.
 */
static const struct message_template {
	const char *cause;
	const char *hint;
} templates[__RINGNL_CAUSE_COUNT] = {
	[RINGNL_CAUSE_NONE] = { "the election failed", "try again" },
	[RINGNL_CAUSE_LATE] = { "a frame reached {node} {lateness} its round",
				"use a longer --round" },
	[RINGNL_CAUSE_SKEW] = { "the nodes' rounds started up to {time} apart",
				"use a longer --round" },
	[RINGNL_CAUSE_SLOW] = { "a message took longer than the delay bound",
				"use a longer --round" },
	[RINGNL_CAUSE_GAVE_UP] = { "{node} reached the phase limit without a winner",
				   "try another --seed" },
	[RINGNL_CAUSE_RESTARTED] = { "{other_or_node} restarted or rejoined", "try again" },
	[RINGNL_CAUSE_PREV_TIMEOUT] = { "{node} timed out on its predecessor {other}",
					"check that host and its link, and try again" },
	[RINGNL_CAUSE_UNKNOWN_ATTEMPT] = { "{node} has no state for the election attempt",
					   "try again" },
	[RINGNL_CAUSE_NO_MEMORY] = { "{node} ran out of memory",
				     "free memory on that host, and try again" },
	[RINGNL_CAUSE_NO_REPLY] = {
		"{other} does not reply to {node}",
		"check the MAC address, the link, its ringnl version, and that it has joined",
	},
	[RINGNL_CAUSE_WRONG_KEY] = { "{other} and {node} have different keys",
				     "join both with the same key file" },
	[RINGNL_CAUSE_UNKNOWN_PEER] = { "{other} does not have {node} as a neighbour or member",
					"correct --next, --prev or --members on one of them" },
	[RINGNL_CAUSE_WRONG_PREV] = { "{node} follows {other} but has a different --prev",
				      "correct its --prev, or the other's --next" },
	[RINGNL_CAUSE_NO_PREV] = { "the algorithm is bidirectional, and {node} has no --prev",
				   "join every node with --prev, or with --members" },
	[RINGNL_CAUSE_LIST_DIFFERS] = { "{node} has a different member list from the caller",
					"join every host with the same --members" },
	[RINGNL_CAUSE_UNKNOWN_ALG] = { "the module on {node} does not have this algorithm",
				       "install the same version of ringnl everywhere" },
	[RINGNL_CAUSE_DUPLICATE_ID] = { "duplicate id: {duplicate_id}",
					"join one of them with another --id" },
	[RINGNL_CAUSE_TOO_MANY_NODES] = { "the ring exceeds the limit of {limit} nodes",
					  "use fewer nodes" },
	[RINGNL_CAUSE_NO_MAJORITY] = { "no majority: at most {value} of {limit} members reply",
				       "restore more members, or use --minority (not with raft)" },
	[RINGNL_CAUSE_BUSY] = { "the ring is busy with an election that {other} called",
				"wait for its result, which 'ringnl status' shows" },
	[RINGNL_CAUSE_HAS_LEADER] = { "{node} still has a leader",
				      "see 'ringnl status' on that node" },
	[RINGNL_CAUSE_TOO_LONG] = { "the election would take {min_time}", nullptr },
	[RINGNL_CAUSE_NO_INITIATOR] = { "the ring has only {value} of the {limit} initiators",
					"list only the ids of live nodes in --initiators" },
	[RINGNL_CAUSE_TOO_MANY_LEADERS] = { "{value} superpeers exceed the limit of {limit}",
					    "use a smaller --superpeers" },
	[RINGNL_CAUSE_DISAGREEMENT] = { "the nodes did not agree on a leader",
					"this is a bug in the algorithm: please report it" },
	[RINGNL_CAUSE_TIMEOUT] = { "timed out after {time}", "allow a longer --timeout" },
	[RINGNL_CAUSE_CANCELLED] = { "the election was cancelled", "call it again if needed" },
	[RINGNL_CAUSE_LEFT] = { "this node left or rejoined the ring, or the module was removed",
				"call it again once the node has joined" },
	[RINGNL_CAUSE_GRAPH_CHANGED] = { "the graph changed at {node}", "try again" },
	[RINGNL_CAUSE_GRAPH_SPLIT] = { "the graph has split into {value} parts",
				       "connect them with an edge, which both ends must list" },
};

static const struct message_template *get_template(enum ringnl_cause cause)
{
	static const struct message_template unknown = {
		"the election failed with a cause that is unknown to this tool",
		"install the tool that came with the module"
	};

	return cause < ARRAY_SIZE(templates) ? &templates[cause] : &unknown;
}

const char *ringnl_get_cause_name(enum ringnl_cause cause)
{
	static const char *const names[] = { RINGNL_CAUSES(RINGNL_ROW_NAME) };

	return cause < ARRAY_SIZE(names) ? names[cause] : "unknown";
}

static const char *format_node(u32 id, u64 mac)
{
	if (id && mac)
		return ringnl_sprintf("node %u (%s)", id, ringnl_format_mac(mac));
	if (id)
		return ringnl_sprintf("node %u", id);
	return mac ? ringnl_format_mac(mac) : "a node";
}

static const char *format_duplicate_id(const struct ringnl_fault *fault)
{
	if (fault->mac && fault->other_mac)
		return ringnl_sprintf("%s and %s both have id %u", ringnl_format_mac(fault->mac),
				      ringnl_format_mac(fault->other_mac), fault->id);
	if (fault->mac || fault->other_mac)
		return ringnl_sprintf("%s and another node both have id %u",
				      ringnl_format_mac(fault->mac ?: fault->other_mac), fault->id);
	return ringnl_sprintf("two nodes have id %u", fault->id);
}

static const char *format_min_time(const struct ringnl_fault *fault)
{
	const char *time = "over 584 years";

	if (fault->value != RINGNL_NEVER)
		time = ringnl_sprintf("at least %s", ringnl_format_time(fault->value));
	if (!fault->other_id)
		return time;
	return ringnl_sprintf("%s, as the smallest id is %u", time, fault->other_id);
}

/* @fault->value excludes the wait for a retransmission, so it may be 0. */
static const char *format_lateness(const struct ringnl_fault *fault)
{
	return fault->value ? ringnl_sprintf("%s after", ringnl_format_time(fault->value)) :
			      "after";
}

static bool has_prefix(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static const char *format_placeholder(const char *placeholder, const struct ringnl_fault *fault)
{
	bool has_other = fault->other_id || fault->other_mac;

	if (has_prefix(placeholder, "{other}") ||
	    (has_prefix(placeholder, "{other_or_node}") && has_other))
		return format_node(fault->other_id, fault->other_mac);
	if (has_prefix(placeholder, "{value}"))
		return ringnl_format_count(fault->value);
	if (has_prefix(placeholder, "{limit}"))
		return ringnl_format_count(fault->limit);
	if (has_prefix(placeholder, "{time}"))
		return ringnl_format_time(fault->value);
	if (has_prefix(placeholder, "{lateness}"))
		return format_lateness(fault);
	if (has_prefix(placeholder, "{min_time}"))
		return format_min_time(fault);
	if (has_prefix(placeholder, "{duplicate_id}"))
		return format_duplicate_id(fault);
	return format_node(fault->id, fault->mac);
}

static const char *expand_template(const char *template, const struct ringnl_fault *fault)
{
	const char *placeholder = strchr(template, '{');

	if (!placeholder)
		return template;
	return ringnl_sprintf("%.*s%s%s", (int)(placeholder - template), template,
			      format_placeholder(placeholder, fault),
			      expand_template(strchr(placeholder, '}') + 1, fault));
}

static bool is_timing_fault(enum ringnl_cause cause)
{
	return ringnl_get_cause_category(cause) == RINGNL_ERR_TIMING;
}

/* The value and limit of @fault describe its cause, so the text of the detail cannot use them. */
static const char *format_detail(const struct ringnl_fault *fault)
{
	if (is_timing_fault(fault->detail))
		return "frames kept arriving too late";
	return expand_template(get_template(fault->detail)->cause, fault);
}

const char *ringnl_format_cause(const struct ringnl_fault *fault)
{
	const char *cause = expand_template(get_template(fault->cause)->cause, fault);

	return fault->detail ? ringnl_sprintf("%s; %s", cause, format_detail(fault)) : cause;
}

struct part_member {
	u32 id;
	u8 part;
};

static int compare_ids(const void *first, const void *second)
{
	const struct part_member *a = first, *b = second;

	return (a->id > b->id) - (a->id < b->id);
}

/* The order is by id, so that it does not depend on the caller. */
static const char *format_parts(const struct ringnl_outcome *outcome)
{
	struct part_member members[RINGNL_MAX_IDS];
	struct ringnl_set formatted_parts = {};
	const char *text = "";

	for (u32 i = 0; i < outcome->id_count; i++)
		members[i] = (struct part_member){ outcome->ids[i], outcome->parts[i] };
	qsort(members, outcome->id_count, sizeof(*members), compare_ids);
	for (u32 first = 0; first < outcome->id_count; first++) {
		u32 ids[RINGNL_MAX_IDS], count = 0;

		if (ringnl_set_has(&formatted_parts, members[first].part))
			continue;
		ringnl_set_add(&formatted_parts, members[first].part);
		for (u32 i = first; i < outcome->id_count; i++) {
			if (members[i].part == members[first].part)
				ids[count++] = members[i].id;
		}
		text = ringnl_sprintf("%s%s {%s}", text, first ? " and" : ",",
				      ringnl_format_ids(ids, count, ","));
	}
	return text;
}

const char *ringnl_format_outcome_cause(const struct ringnl_outcome *outcome)
{
	const char *cause = ringnl_format_cause(&outcome->fault);

	if (outcome->fault.cause != RINGNL_CAUSE_GRAPH_SPLIT)
		return cause;
	return ringnl_sprintf("%s%s", cause, format_parts(outcome));
}

/* Rounds @ns up to two significant digits, so that it is easy to type. */
static const char *format_rounded_up(u64 ns, u64 max_ns)
{
	u64 step = 1;

	while (ns / step >= 100)
		step *= 10;
	return ringnl_format_duration(
		ringnl_min(ringnl_add_saturating(ns, step - 1) / step * step, max_ns));
}

static const char *format_too_long_hint(const struct ringnl_fault *fault)
{
	u64 timeout_ns = ringnl_mul_saturating(fault->value, 2);
	const char *hint = "use a shorter --round or another algorithm";

	if (fault->limit)
		hint = ringnl_sprintf("give one node an id of at most %llu", fault->limit);
	if (fault->value >= RINGNL_MAX_TIMEOUT_NS)
		return hint;
	return ringnl_sprintf("%s, or allow --timeout %s", hint,
			      format_rounded_up(timeout_ns, RINGNL_MAX_TIMEOUT_NS));
}

static const char *format_hint(const struct ringnl_fault *fault)
{
	bool is_hint_for_detail = fault->detail && (fault->cause == RINGNL_CAUSE_TIMEOUT ||
						    fault->detail != RINGNL_CAUSE_NO_REPLY);
	enum ringnl_cause cause = is_hint_for_detail ? fault->detail : fault->cause;

	if (cause == RINGNL_CAUSE_TOO_LONG)
		return format_too_long_hint(fault);
	if (is_timing_fault(fault->cause) && fault->limit)
		return ringnl_sprintf("try --round %s, or leave --round out",
				      format_rounded_up(fault->limit, RINGNL_MAX_ROUND_NS));
	return get_template(cause)->hint;
}

const char *ringnl_format_fault(const struct ringnl_fault *fault)
{
	return ringnl_sprintf("%s: %s", ringnl_format_cause(fault), format_hint(fault));
}

static const char *format_initiators_option(const struct ringnl_elect_params *params)
{
	switch (params->initiator_mode) {
	case RINGNL_INITIATORS_NAMED:
		return ringnl_sprintf(" --initiators %s",
				      ringnl_format_ids(params->initiators, params->initiator_count,
							","));
	case RINGNL_INITIATORS_RANDOM:
		return " --initiators random";
	case RINGNL_INITIATORS_ALL:
		return " --initiators all";
	default:
		return "";
	}
}

static const char *format_superpeers_option(const struct ringnl_elect_params *params)
{
	if (params->max_peers)
		return ringnl_sprintf(" --max-peers %u", params->max_peers);
	if (params->leaders_ppm)
		return ringnl_sprintf(" --superpeers %s%%",
				      ringnl_format_decimal(params->leaders_ppm,
							    RINGNL_PPM_PER_PERCENT));
	return params->leader_count ? ringnl_sprintf(" --superpeers %u", params->leader_count) : "";
}

const char *ringnl_format_failure(const struct ringnl_elect_params *params,
				  const struct ringnl_outcome *outcome)
{
	const char *text = ringnl_sprintf("%s: %s", ringnl_format_outcome_cause(outcome),
					  format_hint(&outcome->fault));

	if (outcome->fault.cause == RINGNL_CAUSE_DISAGREEMENT && params->diameter)
		return ringnl_sprintf("%s: the graph's diameter is more than --diameter %u",
				      ringnl_format_cause(&outcome->fault), params->diameter);
	/* A duplicate id gets no command: it is a configuration error, which `sim` rejects. */
	if (outcome->fault.cause != RINGNL_CAUSE_DISAGREEMENT || !outcome->id_count)
		return text;
	return ringnl_sprintf("%s; to reproduce it: ringnl sim --alg %s --ids %s --seed %llu%s%s",
			      text, outcome->alg,
			      ringnl_format_ids(outcome->ids, outcome->id_count, ","),
			      outcome->seed, format_initiators_option(params),
			      format_superpeers_option(params));
}
