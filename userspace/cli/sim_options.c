// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "util/file.h"
#include "sim.h"
#include "util/parallel.h"

#define MAX_RADIUS_PPM 1500000 /* exceeds the diagonal of the unit square */
#define MAX_DELAY_NS (500 * NSEC_PER_MSEC) /* so that the maximum round exceeds any hop */

static void add_alg(struct ringnl_sim_options *options, const struct ringnl_alg *alg)
{
	options->algs = ringnl_grow_array(options->algs, options->alg_count,
					  sizeof(*options->algs));
	options->algs[options->alg_count++] = alg;
}

static const char *parse_alg(void *context, char *name)
{
	struct ringnl_sim_options *options = context;
	const struct ringnl_alg *alg = ringnl_alg_find(name);
	const char *names = "all";

	if (!alg) {
		for (u32 i = ringnl_alg_count; i--;)
			names = ringnl_sprintf("%s, %s", ringnl_algs[i]->name, names);
		return ringnl_sprintf("unknown algorithm '%s': choose from %s", name, names);
	}
	for (u32 i = 0; i < options->alg_count; i++)
		if (options->algs[i] == alg)
			return ringnl_sprintf("%s is listed twice", name);
	add_alg(options, alg);
	return nullptr;
}

static const char *set_algs(void *field, const char *text)
{
	struct ringnl_sim_options *options = field;

	if (strcmp(text, "all"))
		return ringnl_parse_list(text, parse_alg, options);
	for (u32 i = 0; i < ringnl_alg_count; i++)
		add_alg(options, ringnl_algs[i]);
	options->all_algs = true;
	return nullptr;
}

static const char *add_number(void *context, char *item)
{
	struct ringnl_number_list *list = context;
	u64 number;
	const char *error = ringnl_parse_number(item, list->min, list->max, &number);

	if (error)
		return error;
	list->items = ringnl_grow_array(list->items, list->count, sizeof(*list->items));
	list->items[list->count++] = number;
	return nullptr;
}

static const char *set_order(void *field, const char *text)
{
	struct ringnl_sim_options *options = field;

	options->has_order = true;
	for (options->order = 0; options->order < __RINGNL_ORDER_COUNT; options->order++)
		if (!strcmp(text, ringnl_order_names[options->order]))
			return nullptr;
	return ringnl_sprintf("'%s' is not random, ascending, descending or bit-reversal", text);
}

static const char *set_start(void *field, const char *text)
{
	bool *starts_by_traversal = field;

	*starts_by_traversal = !strcmp(text, "traversal");
	if (!*starts_by_traversal && strcmp(text, "simultaneous"))
		return ringnl_sprintf("'%s' is not simultaneous or traversal", text);
	return nullptr;
}

static const char *parse_edge(char *text, u32 ids[2])
{
	char *dash = strchr(text, '-');
	const char *error;

	if (!dash)
		return ringnl_sprintf("'%s' is not a pair of ids, such as 1-2", text);
	*dash = '\0';
	error = ringnl_parse_id(ringnl_trim_space(text), &ids[0]) ?:
			ringnl_parse_id(ringnl_trim_space(dash + 1), &ids[1]);
	if (!error && ids[0] == ids[1])
		return ringnl_sprintf("edge %u-%u connects a node to itself", ids[0], ids[1]);
	return error;
}

static const char *select_graph_option(struct ringnl_sim_options *options, const char *name)
{
	if (options->graph_option)
		return ringnl_sprintf("%s already gives the graph", options->graph_option);
	options->graph_option = name;
	return nullptr;
}

static const char *add_edge(void *context, char *item)
{
	struct ringnl_edge_list *list = context;
	u32 ids[2];
	const char *error = parse_edge(item, ids);

	if (error)
		return error;
	for (const struct ringnl_edge *old = list->edges; old < list->edges + list->count; old++)
		if (ringnl_is_same_edge((const u32[]){ old->a, old->b }, ids))
			return ringnl_sprintf("the list has %u-%u twice", ids[0], ids[1]);
	ringnl_edge_list_append(list, ids[0], ids[1]);
	return nullptr;
}

static const char *set_edges(void *field, const char *text)
{
	struct ringnl_sim_options *options = field;

	return select_graph_option(options, "--edges") ?:
		       ringnl_parse_list(text, add_edge, &options->edges);
}

static const char *set_edge_file(void *field, const char *path)
{
	struct ringnl_sim_options *options = field;

	return select_graph_option(options, "--edges-file") ?:
		       ringnl_read_edge_file(path, &options->edges);
}

static const char *parse_graph_parameter(const char *text, struct ringnl_graph_spec *graph)
{
	if (graph->kind == RINGNL_GRAPH_GRID)
		return ringnl_parse_u32(text, 1, RINGNL_SIM_MAX_NODES, &graph->parameter);
	if (graph->kind == RINGNL_GRAPH_TREE)
		return ringnl_parse_u32(text, 1, RINGNL_MAX_LINKS - 1, &graph->parameter);
	if (graph->kind == RINGNL_GRAPH_COMPLETE)
		return "complete takes no parameter";
	if (!ringnl_parse_ppm(text, MAX_RADIUS_PPM, &graph->parameter) || !graph->parameter)
		return ringnl_sprintf("'%s' is not a radius from 0.000001 to 1.5", text);
	return nullptr;
}

static const char *set_graph(void *field, const char *text)
{
	static const char *const names[__RINGNL_GRAPH_COUNT] = {
		[RINGNL_GRAPH_GRID] = "grid",
		[RINGNL_GRAPH_TREE] = "tree",
		[RINGNL_GRAPH_COMPLETE] = "complete",
		[RINGNL_GRAPH_GEOMETRIC] = "geometric",
	};
	struct ringnl_sim_options *options = field;
	const char *error = select_graph_option(options, "--graph");
	size_t len = strcspn(text, ":");

	for (int kind = RINGNL_GRAPH_GRID; kind < __RINGNL_GRAPH_COUNT; kind++)
		if (strlen(names[kind]) == len && !strncmp(text, names[kind], len))
			options->graph.kind = kind;
	if (!options->graph.kind)
		return ringnl_sprintf("'%s' is not grid, tree, complete or geometric", text);
	return error		 ?:
		       text[len] ? parse_graph_parameter(text + len + 1, &options->graph) :
				   nullptr;
}

static const char *add_link_delay(void *context, char *item)
{
	struct ringnl_sim_options *options = context;
	char *separator = strchr(item, '=');
	struct ringnl_link_delay delay;
	const char *error;

	if (!separator)
		return ringnl_sprintf("'%s' is not ID-ID=TIME, such as 1-2=5ms", item);
	*separator = '\0';
	error = parse_edge(item, delay.ids) ?:
			ringnl_parse_duration(ringnl_trim_space(separator + 1), NSEC_PER_USEC,
					      MAX_DELAY_NS, &delay.delay_ns);
	if (error)
		return error;
	for (u32 i = 0; i < options->link_delay_count; i++)
		if (ringnl_is_same_edge(options->link_delays[i].ids, delay.ids))
			return ringnl_sprintf("%u-%u is listed twice", delay.ids[0], delay.ids[1]);
	options->link_delays = ringnl_grow_array(options->link_delays, options->link_delay_count,
						 sizeof(delay));
	options->link_delays[options->link_delay_count++] = delay;
	return nullptr;
}

static const char *parse_time(const char *text, u64 max_ns, u64 *ns)
{
	*ns = 0;
	return strcmp(text, "0") ? ringnl_parse_duration(text, 0, max_ns, ns) : nullptr;
}

/* Parses the TIME of "SUBJECT@TIME", and terminates @text after SUBJECT. */
static const char *split_time(char *text, const char *syntax, u64 *time_ns)
{
	char *separator = strchr(text, '@');

	if (!separator)
		return ringnl_sprintf("'%s' is not %s", text, syntax);
	*separator = '\0';
	return parse_time(ringnl_trim_space(separator + 1), RINGNL_MAX_TIMEOUT_NS, time_ns);
}

static const char *add_node_change(struct ringnl_schedule *schedule, enum ringnl_change_kind kind,
				   char *item)
{
	u32 id;
	struct ringnl_change change = { kind, 1, &id };
	const char *error = split_time(item, "ID@TIME, such as 3@100us or 3@0", &change.time_ns) ?:
				    ringnl_parse_id(ringnl_trim_space(item), &id);

	if (!error)
		ringnl_schedule_insert(schedule, change);
	return error;
}

static const char *add_edge_change(struct ringnl_schedule *schedule, enum ringnl_change_kind kind,
				   char *item)
{
	u32 ids[2];
	struct ringnl_change change = { kind, ARRAY_SIZE(ids), ids };
	const char *error = split_time(item, "ID-ID@TIME, such as 1-2@100us", &change.time_ns) ?:
				    parse_edge(item, ids);

	if (!error)
		ringnl_schedule_insert(schedule, change);
	return error;
}

static const char *add_crash(void *schedule, char *item)
{
	return add_node_change(schedule, RINGNL_CHANGE_CRASH, item);
}

static const char *add_restart(void *schedule, char *item)
{
	return add_node_change(schedule, RINGNL_CHANGE_RESTART, item);
}

static const char *add_edge_addition(void *schedule, char *item)
{
	return add_edge_change(schedule, RINGNL_CHANGE_ADD_EDGE, item);
}

static const char *add_edge_removal(void *schedule, char *item)
{
	return add_edge_change(schedule, RINGNL_CHANGE_REMOVE_EDGE, item);
}

static const char *add_partition(void *schedule, const char *text)
{
	struct ringnl_change change = { RINGNL_CHANGE_PARTITION };
	struct ringnl_number_list ids = { .min = 1, .max = U32_MAX };
	char *copy = ringnl_check_alloc(strdup(text));
	const char *error = split_time(copy, "ID,...@TIME, such as 1,2@1s", &change.time_ns) ?:
				    ringnl_parse_list(copy, add_number, &ids);

	change.ids = ids.items;
	change.id_count = ids.count;
	if (!error)
		ringnl_schedule_insert(schedule, change);
	free(ids.items);
	free(copy);
	return error;
}

static const char *add_heal(void *schedule, char *item)
{
	struct ringnl_change change = { RINGNL_CHANGE_HEAL };
	const char *error = parse_time(item + (*item == '@'), RINGNL_MAX_TIMEOUT_NS,
				       &change.time_ns);

	if (!error)
		ringnl_schedule_insert(schedule, change);
	return error;
}

static const char *set_jobs(void *field, const char *text)
{
	return ringnl_parse_u32(text, 1, RINGNL_MAX_THREADS, field);
}

static const char *set_delay(void *field, const char *text)
{
	return ringnl_parse_duration(text, NSEC_PER_USEC, MAX_DELAY_NS, field);
}

static const char *set_jitter(void *field, const char *text)
{
	return parse_time(text, MAX_DELAY_NS, field);
}

static const char *set_probability(void *field, const char *text)
{
	return ringnl_parse_percent(text, field);
}

#define OFFSET(field) offsetof(struct ringnl_sim_options, field)

const struct ringnl_option ringnl_sim_options[] = {
	{ "alg", "NAME,...", "the algorithms, or all", set_algs },
	{ "ids", "ID,...", "the ring's ids, clockwise; the first calls the election",
	  .add_item = add_number, .offset = OFFSET(ids) },
	{ "nodes", "N,...", "the ring sizes, each with the ids 1 to N", .add_item = add_number,
	  .offset = OFFSET(sizes) },
	{ "order", "ORDER", "random (the default), ascending, descending or bit-reversal",
	  set_order },
	{ "runs", "R", "runs per algorithm and size, with consecutive seeds", ringnl_set_run_count,
	  OFFSET(run_count) },
	{ "jobs", "N", "parallel runs (default: one per core)", set_jobs, OFFSET(job_count) },
	{ "csv", nullptr, "print the comparison as CSV", ringnl_set_flag, OFFSET(csv) },
	{ "per-run", "FILE", "write a row for each run: CSV, or JSON if FILE ends in .json",
	  ringnl_set_output_file, OFFSET(per_run_path) },
	{ "trace", nullptr, "print what each node sends, receives and decides", ringnl_set_flag,
	  OFFSET(trace) },
	{ "html", "FILE", "write a page that replays the run, or plots the comparison",
	  ringnl_set_output_file, OFFSET(html_path) },
	{ "start", "MODE", "simultaneous (the default), or traversal, as in the kernel", set_start,
	  OFFSET(starts_by_traversal) },
	{ "shared-seed", nullptr, "every node draws the same random numbers", ringnl_set_flag,
	  OFFSET(has_shared_seed) },
	{ "crash", "ID@TIME", "crash a node TIME after the algorithm starts; @0 is before",
	  .add_item = add_crash, .offset = OFFSET(schedule), .is_repeatable = true },
	{ "restart", "ID@TIME", "restart a node, without its state", .add_item = add_restart,
	  .offset = OFFSET(schedule), .is_repeatable = true },
	{ "partition", "ID,...@TIME", "separate these nodes from all others", add_partition,
	  .offset = OFFSET(schedule), .is_repeatable = true },
	{ "heal", "TIME", "end all partitions", .add_item = add_heal, .offset = OFFSET(schedule),
	  .is_repeatable = true },
	{ "cabled", nullptr, "nodes know only their neighbours, so a crash breaks the ring",
	  ringnl_set_flag, OFFSET(cabled) },
	{ "watch", "TIME", "probe the leader at this interval; re-elect if it crashes",
	  ringnl_set_watch, OFFSET(call.params.watch_ns) },
	{ "edges", "ID-ID,...", "the graph for echo, instead of the ring", set_edges },
	{ "edges-file", "FILE", "the same, with two ids on each line", set_edge_file },
	{ "graph", "KIND", "grid[:COLUMNS], tree[:CHILDREN], complete or geometric[:RADIUS]",
	  set_graph },
	{ "add-edge", "ID-ID@TIME", "add an edge to the graph", .add_item = add_edge_addition,
	  .offset = OFFSET(schedule), .is_repeatable = true },
	{ "remove-edge", "ID-ID@TIME", "remove an edge from the graph",
	  .add_item = add_edge_removal, .offset = OFFSET(schedule), .is_repeatable = true },
	{ "capacities", "N,...", "the nodes' ranks for echo, clockwise", .add_item = add_number,
	  .offset = OFFSET(capacities) },
	{ "delay", "TIME", "the delay of one hop (default: 10us)", set_delay,
	  OFFSET(network.delay_ns) },
	{ "link-delay", "ID-ID=TIME", "the delay of one link, in both directions",
	  .add_item = add_link_delay, .is_repeatable = true },
	{ "jitter", "TIME", "the maximum additional delay of a hop", set_jitter,
	  OFFSET(network.jitter_ns) },
	{ "loss", "P%", "frames that are lost", set_probability, OFFSET(network.loss_ppm) },
	{ "duplicate", "P%", "frames that arrive twice", set_probability,
	  OFFSET(network.duplicate_ppm) },
	{ "reorder", "P%", "frames that are delayed by up to four hop delays", set_probability,
	  OFFSET(network.reorder_ppm) },
	{}
};
