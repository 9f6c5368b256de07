// SPDX-License-Identifier: GPL-2.0-only
/*
 * Measures every command at one input size: its CPU time, less the tool's start-up time, and its
 * amount of work (job_size). table.awk compares two input sizes.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench.h"

#define OUTPUT "/tmp/output"
#define MEMBERS_PER_SCALE 25
#define NODES_PER_SCALE 1000
#define TRACED_NODES_PER_SCALE 10
#define EVENTS_PER_SCALE 100
#define CANDIDATE_COUNT 3

static const char *const formats[] = { "", " --json" };

static struct {
	const char *size;
	u32 scale;
	struct lan *lan;
	double start_up_ns;
} context;

static double measure_cost_ns(const char *command, const char *options)
{
	char error[512];
	u64 start_time_ns;

	sleep_ns(SETTLE_NS);
	start_time_ns = get_busy_ns();
	if (node_run(context.lan->node, error, sizeof(error), "exec ringnl %s %s >" OUTPUT, command,
		     options)) {
		fprintf(stderr, "%s %s: %s", command, options, error);
		return FAILED;
	}
	return get_busy_ns() - start_time_ns - context.start_up_ns;
}

static double measure_median_cost_ns(const char *command, const char *options)
{
	double costs[3];

	for (u32 i = 0; i < ARRAY_SIZE(costs); i++) {
		costs[i] = measure_cost_ns(command, options);
		if (costs[i] == FAILED)
			return FAILED;
	}
	return compute_median(costs, ARRAY_SIZE(costs));
}

static void print_cost(const char *command, double cost, double job_size)
{
	char *name = strdup(command);

	for (char *space = strchr(name, ' '); space; space = strchr(space, ' '))
		*space = '_';
	print_metric(cost, "cost.%s.%s", context.size, name);
	print_metric(job_size, "job.%s.%s", context.size, name);
	free(name);
}

static void time_formats(const char *subcommand, const char *options, double job_size)
{
	char command[128];

	for (u32 i = 0; i < ARRAY_SIZE(formats); i++) {
		snprintf(command, sizeof(command), "%s%s", subcommand, formats[i]);
		print_cost(command, measure_median_cost_ns(command, options), job_size);
	}
}

static const char *get_required_options(const struct ringnl_alg *alg)
{
	return alg->winner == RINGNL_WINNER_SEVERAL ? "--superpeers 2" : "";
}

static void time_elect(const struct ringnl_alg *alg)
{
	struct ringnl_client *client = &context.lan->node->client;
	struct ringnl_outcome outcome;
	char subcommand[64], options[64];

	snprintf(subcommand, sizeof(subcommand), "elect --alg %s", alg->name);
	snprintf(options, sizeof(options), "--seed 1 %s", get_required_options(alg));
	measure_cost_ns(subcommand, options);
	assert_int_equal(ringnl_client_get_outcome(client, RING, &outcome), 0);
	time_formats(subcommand, options, count_hops(&outcome));
}

static void time_sim(const struct ringnl_alg *alg, const char *option, u32 node_count)
{
	char subcommand[64], options[64];

	snprintf(subcommand, sizeof(subcommand), "sim --alg %s", alg->name);
	snprintf(options, sizeof(options), "--seed 1 --nodes %u %s", node_count,
		 get_required_options(alg));
	strcat(subcommand, option);
	time_formats(subcommand, options,
		     read_shell_number("ringnl sim --json --alg %s %s | jq .frames", alg->name,
				       options));
}

static void time_join(void)
{
	FILE *list = fopen("/tmp/members", "w");
	const char *options = "--ring other --dev eth0 --key-file " KEY_FILE
			      " --members $(cat /tmp/members)";

	assert_non_null(list);
	for (u32 id = 1; id <= context.lan->node_count; id++)
		fprintf(list, "%s%u=02:00:00:00:00:%02x", id > 1 ? "," : "", id, id);
	fclose(list);
	print_cost("join", measure_cost_ns("join", options), context.lan->node_count);
	print_cost("leave", measure_cost_ns("leave", "--ring other"), context.lan->node_count);
}

static void stop_process(pid_t pid)
{
	kill(pid, SIGTERM);
	wait_for_exit(pid);
}

/* The events are the results of back-to-back elections on a single-node ring. */
static void time_monitor(struct node *node, const char *format)
{
	u32 event_count = EVENTS_PER_SCALE * context.scale;
	pid_t monitor = node_spawn(node, "exec ringnl monitor%s >" OUTPUT, format);
	char command[64];
	double spent_ns;

	sleep_ns(SETTLE_NS);
	spent_ns = -(double)get_busy_ns();
	for (u32 i = 0; i < event_count; i++)
		node_elect(node, "lcr-async", nullptr);
	sleep_ns(SETTLE_NS);
	spent_ns += get_busy_ns();
	stop_process(monitor);
	assert_int_equal(read_shell_number("grep -c elected " OUTPUT), event_count);
	snprintf(command, sizeof(command), "monitor%s", format);
	print_cost(command, spent_ns, event_count);
}

static void time_lease(void)
{
	pid_t candidates[CANDIDATE_COUNT];

	for (u32 i = 0; i < CANDIDATE_COUNT; i++)
		candidates[i] = node_spawn(&context.lan->node[i],
					   "exec ringnl run --vip 192.0.2.100/24 >/dev/null 2>&1");
	sleep_ns(2 * RINGNL_MAX_LEASE_NS);
	assert_int_not_equal(node_get_state(context.lan->node).lease.holder, 0);
	print_cost("run (a second at rest)", measure_idle_busy_ns(SECONDS(1)),
		   context.lan->node_count);
	for (u32 i = 0; i < CANDIDATE_COUNT; i++)
		stop_process(candidates[i]);
}

void measure_command_scaling(char **args)
{
	u32 member_count;

	context.size = args[0];
	context.scale = parse_count(args[1]);
	member_count = MEMBERS_PER_SCALE * context.scale;
	context.lan = create_warm_ring(member_count, MEMBERS);
	context.start_up_ns = measure_median_cost_ns("--version", "");

	for (u32 i = 0; i < ringnl_alg_count; i++)
		time_elect(ringnl_algs[i]);
	time_formats("status", "", member_count);
	time_formats("stats", "", 1);
	time_formats("algs", "", 1);
	time_join();
	time_lease();
	ring_leave(context.lan);
	join_more_rings(context.lan, 3, member_count);
	time_formats("status --all", "", member_count);
	lan_free(context.lan);

	context.lan = create_warm_ring(1, TWO_WAY);
	sleep_ns(SECONDS(30)); /* the kernel deletes the namespaces asynchronously */
	for (u32 i = 0; i < ARRAY_SIZE(formats); i++)
		time_monitor(context.lan->node, formats[i]);
	for (u32 i = 0; i < ringnl_alg_count; i++) {
		bool is_quadratic = ringnl_algs[i]->topology == RINGNL_TOPOLOGY_MEMBERS ||
				    ringnl_algs[i] == &ringnl_floodmax;

		time_sim(ringnl_algs[i], "",
			 is_quadratic ? member_count : NODES_PER_SCALE * context.scale);
	}
	time_sim(&ringnl_hs, " --trace", TRACED_NODES_PER_SCALE * context.scale);
	lan_free(context.lan);
}
