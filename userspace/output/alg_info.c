// SPDX-License-Identifier: GPL-2.0-only
#include "report.h"
#include "output.h"

struct enum_name {
	const char *key;
	const char *text;
};

static const struct enum_name timings[] = {
	[RINGNL_TIMING_ROUNDS] = { "rounds", "synchronous" },
	[RINGNL_TIMING_ASYNC] = { "async", "asynchronous" },
	[RINGNL_TIMING_TIMERS] = { "timers", "asynchronous, with timeouts" },
};

static const struct enum_name topologies[] = {
	[RINGNL_TOPOLOGY_ONE_WAY] = { "one_way", "a one-way ring" },
	[RINGNL_TOPOLOGY_TWO_WAY] = { "two_way", "a two-way ring (--prev or --members)" },
	[RINGNL_TOPOLOGY_GRAPH] = { "graph", "any graph (--prev and --link, or --members)" },
	[RINGNL_TOPOLOGY_MEMBERS] = { "members", "a member list (--members)" },
};

static const struct enum_name winners[] = {
	[RINGNL_WINNER_LARGEST] = { "largest", "the largest id" },
	[RINGNL_WINNER_SMALLEST] = { "smallest", "the smallest id" },
	[RINGNL_WINNER_RANDOM] = { "random", "a node at random" },
	[RINGNL_WINNER_BY_ORDER] = { "by_order", "a node fixed by the order of the ids" },
	[RINGNL_WINNER_BY_CAPACITY] = { "by_capacity", "the largest capacity" },
	[RINGNL_WINNER_SEVERAL] = { "several", "several nodes" },
};

static const struct enum_name flags[] = {
	{ "anonymous", ", anonymous" },
	{ "knows_n", ", knows n" },
	{ "needs_fifo", ", FIFO links" },
	{ "has_initiators", ", takes --initiators" },
	{ "all_start_by_default", " (default: all)" },
	{ "knows_diameter", ", takes --diameter" },
	{ "needs_majority", ", needs a majority" },
};

static const struct enum_name unknown = { "unknown", "unknown to this tool" };

static const struct enum_name *get_enum_name(const struct enum_name *names, size_t count,
					     size_t index)
{
	return index < count ? &names[index] : &unknown;
}

void ringnl_print_alg_info(const struct ringnl_alg_info *alg)
{
	const struct enum_name *timing = get_enum_name(timings, ARRAY_SIZE(timings), alg->timing);
	const struct enum_name *topology = get_enum_name(topologies, ARRAY_SIZE(topologies),
							 alg->topology);
	const struct enum_name *winner = get_enum_name(winners, ARRAY_SIZE(winners), alg->winner);
	const char *model = timing->text;

	ringnl_emit_blank_line();
	ringnl_emit_line("%s - %s", alg->name, alg->summary);
	ringnl_out_open_object(nullptr);
	ringnl_emit_string("name", nullptr, alg->name);
	ringnl_emit_string("summary", nullptr, alg->summary);
	ringnl_emit_string("timing", nullptr, timing->key);
	ringnl_emit_string("topology", nullptr, topology->key);
	ringnl_emit_string("winner", nullptr, winner->key);
	for (size_t bit = 0; bit < ARRAY_SIZE(flags); bit++) {
		ringnl_emit_bool(flags[bit].key, nullptr, alg->flags & 1 << bit);
		if (alg->flags & 1 << bit)
			model = ringnl_sprintf("%s%s", model, flags[bit].text);
	}
	ringnl_emit_text("  model", "%s", model);
	ringnl_emit_text("  needs", "%s", topology->text);
	ringnl_emit_text("  elects", "%s", winner->text);
	ringnl_emit_string("message_cost", "  messages", alg->message_cost);
	ringnl_emit_string("time_cost", "  time", alg->time_cost);
	ringnl_out_close();
}
