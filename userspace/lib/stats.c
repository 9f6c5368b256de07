// SPDX-License-Identifier: GPL-2.0-only
#include "request.h"

/* Parse each nest of @type in @stats. Ignores indexes from @count on, sent by a newer module. */
static int parse_counters(struct nlattr *stats, int type, u64 *counters, size_t count)
{
	struct nlattr *nest;
	int remaining;

	nla_for_each_nested(nest, stats, remaining) {
		u32 index = 0;
		u64 value = 0;
		const struct ringnl_field fields[] = {
			RINGNL_FIELD(RINGNL_COUNTER_A_INDEX, index),
			RINGNL_FIELD(RINGNL_COUNTER_A_VALUE, value),
		};

		if (nla_type(nest) != type)
			continue;
		if (ringnl_parse_nest(nest, fields, ARRAY_SIZE(fields)))
			return -1;
		if (index < count)
			counters[index] = value;
	}
	return 0;
}

static int parse_stats(struct nlmsghdr *nlh, void *reply)
{
	struct nlattr *nest = nlmsg_find_attr(nlh, GENL_HDRLEN, RINGNL_A_STATS);
	struct ringnl_ring_stats *stats = reply;
	struct ringnl_stats *counts = &stats->counts;
	const struct ringnl_field fields[] = {
		RINGNL_FIELD(RINGNL_STATS_A_RETRANSMISSIONS, counts->retransmissions),
		RINGNL_FIELD(RINGNL_STATS_A_ELECTIONS, counts->elections),
		RINGNL_FIELD(RINGNL_STATS_A_ABORTED_ATTEMPTS, counts->aborted_attempts),
		RINGNL_FIELD(RINGNL_STATS_A_TIMER_FIRINGS, stats->timer_firing_count),
		RINGNL_FIELD(RINGNL_STATS_A_TIMER_LATE_TOTAL_NS, stats->timer_late_total_ns),
		RINGNL_FIELD(RINGNL_STATS_A_TIMER_LATE_MAX_NS, stats->timer_late_max_ns),
	};

	if (ringnl_parse_nest(nest, fields, ARRAY_SIZE(fields)) ||
	    parse_counters(nest, RINGNL_STATS_A_FRAMES_SENT, counts->frames_sent,
			   __RINGNL_KIND_COUNT) ||
	    parse_counters(nest, RINGNL_STATS_A_FRAMES_RECEIVED, counts->frames_received,
			   __RINGNL_KIND_COUNT) ||
	    parse_counters(nest, RINGNL_STATS_A_MESSAGES_SENT, counts->messages_sent,
			   __RINGNL_CLASS_COUNT) ||
	    parse_counters(nest, RINGNL_STATS_A_MESSAGES_RECEIVED, counts->messages_received,
			   __RINGNL_CLASS_COUNT) ||
	    parse_counters(nest, RINGNL_STATS_A_DROPPED, counts->dropped, __RINGNL_DROP_COUNT))
		return -1;
	return 0;
}

int ringnl_client_get_stats(struct ringnl_client *client, const char *ring,
			    struct ringnl_ring_stats *stats)
{
	const struct ringnl_transaction transaction = {
		.cmd = RINGNL_CMD_STATS_GET,
		.ring = ring,
		.parse = parse_stats,
		.reply_size = sizeof(*stats),
	};

	return ringnl_transact(client, &transaction, stats);
}
