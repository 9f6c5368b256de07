// SPDX-License-Identifier: GPL-2.0-only
/* The cost of elections, once the links have sessions and the bridge has learned the addresses. */
#include <stdio.h>
#include <stdlib.h>

#include "bench.h"

#define TRAVERSAL_COUNT 5

struct lan *create_warm_ring(u32 node_count, enum shape shape)
{
	struct lan *lan = lan_new(node_count);
	u32 *ids = calloc(node_count, sizeof(*ids));

	srandom(1);
	for (u32 i = 0; i < node_count; i++) {
		u32 other = random() % (i + 1);

		ids[i] = ids[other];
		ids[other] = i + 1;
	}
	ring_join(lan, ids, node_count, shape);
	free(ids);
	node_elect(lan->node, "echo", nullptr);
	sleep_ns(SETTLE_NS);
	return lan;
}

void join_more_rings(struct lan *lan, u32 member_count, u32 ring_count)
{
	struct ringnl_ring_settings settings;
	char name[RINGNL_NAME_SIZE];

	init_ring_settings(lan, 0, nullptr, member_count, MEMBERS, &settings);
	while (ring_count--) {
		snprintf(name, sizeof(name), "ring%u", ring_count);
		assert_client_ok(lan->node,
				 ringnl_client_join(&lan->node->client, name, &settings));
	}
}

double count_hops(const struct ringnl_outcome *outcome)
{
	return outcome->election_messages + outcome->announce_messages +
	       TRAVERSAL_COUNT * outcome->node_count;
}

struct hop_cost {
	double elapsed_ns;
	double busy_ns; /* includes the netlink request, and the work during the pause */
	double frames;
};

static struct hop_cost measure_hop_cost(struct lan *lan, const char *alg, u32 count, u64 pause_ns)
{
	double *elapsed = calloc(count, sizeof(double)), *busy = calloc(count, sizeof(double));
	double idle_ns = measure_idle_busy_ns(pause_ns);
	struct hop_cost cost = {};

	for (u32 i = 0; i < count; i++) {
		u64 start_time_ns = get_busy_ns();
		struct ringnl_outcome outcome = node_elect(lan->node, alg, nullptr);

		sleep_ns(pause_ns);
		busy[i] = (get_busy_ns() - start_time_ns - idle_ns) / count_hops(&outcome);
		elapsed[i] = outcome.elapsed_ns / count_hops(&outcome);
		cost.frames += outcome.frame_count / count_hops(&outcome) / count;
	}
	cost.elapsed_ns = compute_median(elapsed, count);
	cost.busy_ns = compute_median(busy, count);
	free(elapsed);
	free(busy);
	return cost;
}

void measure_hop(char **args)
{
	struct lan *lan = create_warm_ring(parse_count(args[0]), TWO_WAY);

	for (char **alg = args + 3; *alg; alg++) {
		struct hop_cost cost = measure_hop_cost(lan, *alg, parse_count(args[1]),
							MS(parse_count(args[2])));

		print_metric(cost.elapsed_ns, "hop.%u.%s", lan->node_count, *alg);
		print_metric(cost.busy_ns, "hop-busy.%u.%s", lan->node_count, *alg);
		print_metric(cost.frames, "hop-frames.%u.%s", lan->node_count, *alg);
	}
	lan_free(lan);
}

/* The unpaced baseline charges each message the cost of one lcr-async hop on the same ring. */
void measure_rounds(char **args)
{
	struct lan *lan = create_warm_ring(parse_count(args[0]), TWO_WAY);
	u32 count = parse_count(args[1]);
	double hop_ns = measure_hop_cost(lan, "lcr-async", count, SETTLE_NS).elapsed_ns;
	double elapsed_ns = 0, hop_count = 0, messages = 0, attempts = 0;

	for (struct ringnl_elect_params params = { .seed = 1 }; params.seed <= count;
	     params.seed++) {
		struct ringnl_outcome outcome = node_elect(lan->node, "lasvegas", &params);

		elapsed_ns += outcome.elapsed_ns;
		hop_count += count_hops(&outcome);
		messages += outcome.election_messages;
		attempts += outcome.attempt_count;
		sleep_ns(SETTLE_NS);
	}
	print_metric(elapsed_ns / count, "rounds.whole");
	print_metric(hop_count * hop_ns / count, "rounds.whole-unpaced");
	print_metric((elapsed_ns - (hop_count - messages) * hop_ns) / count, "rounds.alone");
	print_metric(messages * hop_ns / count, "rounds.alone-unpaced");
	print_metric(attempts / count, "rounds.attempts");
	lan_free(lan);
}

/* Counts retransmissions, and the frames dropped by the nodes or by the CPU's backlog. */
static u64 count_lost_frames(struct lan *lan)
{
	u64 count = read_shell_number("echo 0x$(cut -c 10-17 /proc/net/softnet_stat)");

	for (u32 index = 0; index < lan->node_count; index++) {
		struct ringnl_stats stats = node_get_stats(&lan->node[index]);

		count += stats.retransmissions + stats.dropped[RINGNL_DROP_SEND_FAILED] +
			 stats.dropped[RINGNL_DROP_NO_MEMORY];
	}
	return count;
}

static void measure_alg_scale(struct lan *lan, const struct ringnl_alg *alg, double idle_share)
{
	const struct ringnl_elect_params params = {
		.seed = 1,
		.timeout_ns = SECONDS(3600), /* one CPU sends every frame of a round */
		.leader_count = alg->winner == RINGNL_WINNER_SEVERAL ? lan->node_count / 10 : 0,
	};
	u64 initial_lost_count = count_lost_frames(lan), start_time_ns = get_time_ns(),
	    busy_before_ns = get_busy_ns();
	struct ringnl_outcome outcome =
		node_wait_for_outcome(lan->node,
				      node_start_election(lan->node, alg->name, &params));
	double spent_ns;

	sleep_ns(SETTLE_NS);
	spent_ns = get_busy_ns() - busy_before_ns - idle_share * (get_time_ns() - start_time_ns);
	print_metric(outcome.state == RINGNL_CALL_DONE ? spent_ns / count_hops(&outcome) : FAILED,
		     "scale.%u.%s", lan->node_count, alg->name);
	print_metric(outcome.attempt_count, "scale-attempts.%u.%s", lan->node_count, alg->name);
	print_metric(outcome.elapsed_ns, "scale-elapsed.%u.%s", lan->node_count, alg->name);
	print_metric(count_lost_frames(lan) - initial_lost_count, "scale-lost.%u.%s",
		     lan->node_count, alg->name);
}

void measure_scale(char **args)
{
	struct lan *lan = create_warm_ring(parse_count(args[0]), TWO_WAY);
	double idle_share = measure_idle_busy_ns(SETTLE_NS) / SETTLE_NS;

	/*
	 * The bridge floods frames while it learns, and a link keeps state about the resulting
	 * loss.
	 */
	sleep_ns(10 * RINGNL_LINK_TIMEOUT_NS);
	for (char **name = args + 1; *name; name++) {
		assert_non_null(ringnl_alg_find(*name));
		measure_alg_scale(lan, ringnl_alg_find(*name), idle_share);
	}
	for (u32 i = 0; !args[1] && i < ringnl_alg_count; i++) {
		if (ringnl_algs[i]->topology != RINGNL_TOPOLOGY_MEMBERS &&
		    ringnl_algs[i] != &ringnl_floodmax) /* 2n(n - 1) messages */
			measure_alg_scale(lan, ringnl_algs[i], idle_share);
	}
	lan_free(lan);
}
