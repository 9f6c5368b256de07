// SPDX-License-Identifier: GPL-2.0-only
/*
 * The fault search for elections. A trial generates a ring, an algorithm and a network, and calls
 * an election. If there are only link faults, that election must succeed. Otherwise faults are
 * injected at random steps. Every node must then become idle, and after the faults are cleared the
 * next election must succeed.
 */
#include <stdlib.h>

#include "elect.h"
#include "sim/assignment.h"

#define MAX_STEPS 5000000
#define MAX_FAULTS 8
#define REPLAY_CAPACITY 128
/*
 * A call may last until its timeout. Nodes between two failed links then need their link timeouts.
 */
#define IDLE_TIMEOUT_NS (RINGNL_DEFAULT_TIMEOUT_NS + 10 * RINGNL_LINK_TIMEOUT_NS)

static u64 random_below(struct model_state *model, u64 bound)
{
	return ringnl_trial_random_below(model->trial, bound);
}

static bool random_one_in(struct model_state *model, u32 count)
{
	return ringnl_trial_random_one_in(model->trial, count);
}

/* Returns a value from @min to @max. Each order of magnitude is about equally likely. */
static u64 random_log_uniform(struct model_state *model, u64 min, u64 max)
{
	u64 floor = min << random_below(model, __builtin_clzll(min) - __builtin_clzll(max) + 1);

	return ringnl_min(floor + random_below(model, floor), max);
}

static u32 random_index(struct model_state *model)
{
	return random_below(model, model->setup.node_count);
}

static struct ringnl_node *get_node(struct model_state *model, u32 index)
{
	return ringnl_sim_get_node(model->sim, index);
}

static void generate_ids(struct model_state *model)
{
	u32 stride = 1;

	/*
	 * If the smallest id wins, it also determines the election's duration, so keep ids small.
	 */
	if (model->alg->winner != RINGNL_WINNER_SMALLEST && random_one_in(model, 2))
		stride = U32_MAX / model->setup.node_count;
	for (u32 index = 0; index < model->setup.node_count; index++) {
		u32 other = random_below(model, index + 1);

		model->ids[index] = model->ids[other];
		model->ids[other] = index * stride + 1 + random_below(model, stride);
		model->capacities[index] = random_below(model, 4);
	}
}

/* Generates a random spanning tree and some additional edges. */
static void generate_edges(struct model_state *model)
{
	for (u32 index = 1; index < model->setup.node_count; index++) {
		for (u32 remaining = 1 + random_one_in(model, 2); remaining; remaining--)
			model->edges[model->setup.edge_count++] =
				(struct ringnl_edge){ index, random_below(model, index) };
	}
}

static void generate_ring(struct model_state *model)
{
	struct ringnl_sim_setup *setup = &model->setup;

	model->alg = ringnl_algs[random_below(model, ringnl_alg_count)];
	setup->node_count = 1 + random_below(model, random_one_in(model, 20) ? MAX_NODES : 8);
	setup->ids = model->ids;
	setup->capacities = model->capacities;
	setup->edges = model->edges;
	setup->seed = model->trial->seed;
	setup->replay_capacity = REPLAY_CAPACITY;
	setup->hooks = checker_get_hooks(model);
	setup->shape = random_one_in(model, 2) ? RINGNL_SIM_MEMBERS :
						 ringnl_sim_get_shape(model->alg);
	if (setup->shape == RINGNL_SIM_ONE_WAY && random_one_in(model, 2))
		setup->shape = RINGNL_SIM_TWO_WAY;
	if (setup->shape != RINGNL_SIM_ONE_WAY && random_one_in(model, 2))
		generate_edges(model);
	generate_ids(model);
}

/* Returns the loss rate up to which docs/guarantees.md says that @alg finishes. */
static u32 get_tolerated_loss_ppm(const struct ringnl_alg *alg)
{
	return alg->timing == RINGNL_TIMING_ASYNC ? 300000 : 100000;
}

static u32 random_rate_ppm(struct model_state *model, u32 max_ppm)
{
	if (random_one_in(model, 2))
		return 0;
	return random_one_in(model, 3) ? max_ppm : random_below(model, max_ppm);
}

static void randomize_network(struct model_state *model, u32 max_loss_ppm)
{
	struct ringnl_sim_network *network = &model->setup.network;

	network->jitter_ns = random_one_in(model, 2) ? random_below(model, 2 * network->delay_ns) :
						       0;
	network->loss_ppm = random_rate_ppm(model, max_loss_ppm);
	network->duplicate_ppm = random_rate_ppm(model, 300000);
	network->reorder_ppm = random_rate_ppm(model, 300000);
	log_message(model, "delay %llu + %llu ns; in ppm: %u lost, %u duplicated, %u reordered",
		    network->delay_ns, network->jitter_ns, network->loss_ppm,
		    network->duplicate_ppm, network->reorder_ppm);
	ringnl_sim_set_network(model->sim, network);
}

static void generate_initiators(struct model_state *model, struct ringnl_elect_params *params,
				u32 *initiator_ids)
{
	u32 node_count = model->setup.node_count, first = random_index(model),
	    count = 1 + random_below(model, node_count);

	params->initiator_mode = random_below(model, RINGNL_INITIATORS_ALL + 1);
	params->initiators = initiator_ids;
	if (params->initiator_mode == RINGNL_INITIATORS_NAMED) {
		for (u32 i = 0; i < node_count; i++)
			if (!i || random_one_in(model, 2))
				initiator_ids[params->initiator_count++] =
					model->ids[(first + i) % node_count];
	} else if (params->alg->winner == RINGNL_WINNER_SEVERAL &&
		   params->initiator_mode != RINGNL_INITIATORS_ALL) {
		if (random_one_in(model, 3))
			params->max_peers = count;
		else if (random_one_in(model, 2))
			params->leaders_ppm = 1 + random_below(model, RINGNL_MILLION);
		else
			params->leader_count = count;
	}
}

/* Returns whether the node accepted the call. */
static bool start_call(struct model_state *model, u32 index, struct ringnl_elect_params params)
{
	u32 initiator_ids[MAX_NODES];
	const char *error;

	params.seed = random_below(model, RINGNL_MAX_SEED);
	if (params.alg->flags & RINGNL_ALG_INITIATED)
		generate_initiators(model, &params, initiator_ids);
	log_message(model,
		    "node %u calls %s: initiator mode %u, round %llu, timeout %llu, watch %llu%s",
		    index, params.alg->name, params.initiator_mode, params.round_ns,
		    params.timeout_ns, params.watch_ns, params.minority ? ", minority" : "");
	error = ringnl_sim_call(model->sim, index, &params);
	if (error) {
		log_message(model, "call rejected: %s", error);
		return false;
	}
	model->is_calling[index] = ringnl_elect_get_outcome(get_node(model, index))->state ==
				   RINGNL_CALL_RUNNING;
	return true;
}

static bool run_step(struct model_state *model, u64 until_ns)
{
	if (model->trial->failed || !ringnl_sim_step(model->sim, until_ns))
		return false;
	checker_check_step(model);
	if (++model->step_count == MAX_STEPS)
		fail_trial(model, "the trial did not end within %u steps", MAX_STEPS);
	return true;
}

static void run_until(struct model_state *model, bool (*is_reached)(struct model_state *model),
		      u64 duration_ns, const char *timeout_message)
{
	u64 until_ns = ringnl_sim_get_time_ns(model->sim) + duration_ns;

	while (!is_reached(model) && run_step(model, until_ns))
		;
	if (!is_reached(model))
		fail_trial(model, "%s", timeout_message);
}

static bool have_calls_ended(struct model_state *model)
{
	return !memchr(model->is_calling, true, sizeof(model->is_calling));
}

static bool are_nodes_idle(struct model_state *model)
{
	for (u32 index = 0; index < model->setup.node_count; index++)
		if (get_node(model, index)->elect->attempt)
			return false;
	return true;
}

static bool is_quiescent(struct model_state *model)
{
	for (u32 index = 0; index < model->setup.node_count; index++)
		if (get_node(model, index)->packet_count)
			return false;
	return are_nodes_idle(model);
}

static bool is_unwatched(struct model_state *model)
{
	for (u32 index = 0; index < model->setup.node_count; index++)
		if (get_node(model, index)->elect->result.watch_ns)
			return false;
	return true;
}

static bool have_watchers_converged(struct model_state *model)
{
	for (u32 index = 0; index < model->setup.node_count; index++)
		if (!model->reported_leaders[index] ||
		    model->reported_leaders[index] != model->reported_leaders[0] ||
		    ringnl_sim_has_stale_assignment(model->sim, index))
			return is_unwatched(model) && is_quiescent(model);
	return is_quiescent(model);
}

static void check_full_election(struct model_state *model, bool has_replays)
{
	const struct ringnl_elect_params params = { .alg = model->alg };
	u32 caller = random_index(model);
	const struct ringnl_outcome *outcome;

	if (!start_call(model, caller, params))
		return fail_trial(model, "the call was rejected");
	while (model->is_calling[caller] && run_step(model, RINGNL_NEVER))
		if (has_replays && random_one_in(model, 16))
			ringnl_sim_replay(model->sim, random_below(model, REPLAY_CAPACITY));
	outcome = ringnl_elect_get_outcome(get_node(model, caller));
	if (outcome->state != RINGNL_CALL_DONE)
		return fail_trial(model, "%s failed with cause %u, although no node has a fault",
				  model->alg->name, outcome->fault.cause);
	if (outcome->node_count != model->setup.node_count)
		fail_trial(model, "%s excluded a member that has no fault", model->alg->name);
	for (u32 index = 0; index < model->setup.node_count; index++)
		if (get_node(model, index)->elect->result.seed != outcome->seed)
			fail_trial(model, "node %u lacks the result", index);
}

static void start_random_call(struct model_state *model)
{
	struct ringnl_elect_params params = { .alg = model->alg, .watch_ns = model->watch_ns };

	if (random_one_in(model, 4))
		params.alg = ringnl_algs[random_below(model, ringnl_alg_count)];
	if (random_one_in(model, 8))
		params.round_ns = random_log_uniform(model, RINGNL_MIN_ROUND_NS,
						     20 * NSEC_PER_MSEC);
	if (random_one_in(model, 8))
		params.timeout_ns = random_log_uniform(model, RINGNL_MIN_TIMEOUT_NS,
						       4 * NSEC_PER_SEC);
	/* A reelection would reuse the parameters, even those with which it cannot succeed. */
	if (model->watch_ns)
		params = (struct ringnl_elect_params){ .alg = model->alg,
						       .watch_ns = model->watch_ns };
	params.minority = random_one_in(model, 4) &&
			  !(params.alg->flags & RINGNL_ALG_NEEDS_MAJORITY);
	start_call(model, random_index(model), params);
}

static void crash_node(struct model_state *model, u32 index)
{
	log_message(model, "node %u crashes", index);
	ringnl_sim_crash(model->sim, index);
	checker_reset_node(model, index);
}

static void leave_ring(struct model_state *model, u32 index)
{
	log_message(model, "node %u leaves", index);
	ringnl_sim_leave(model->sim, index);
	checker_reset_node(model, index);
}

static void join_node(struct model_state *model, u32 index)
{
	log_message(model, "node %u joins", index);
	ringnl_sim_join(model->sim, index, nullptr);
}

static void restart_node(struct model_state *model, u32 index)
{
	crash_node(model, index);
	join_node(model, index);
}

static void crash_leader(struct model_state *model, u32 observer)
{
	u32 leader = ringnl_result_get_leader(&get_node(model, observer)->elect->result);

	for (u32 index = 0; index < model->setup.node_count; index++)
		if (model->ids[index] == leader)
			return crash_node(model, index);
}

static void block_link(struct model_state *model, u32 index)
{
	u32 other = random_one_in(model, 2) ? (index + 1) % model->setup.node_count :
					      random_index(model);
	u32 directions = 1 + random_below(model, 3);

	log_message(model, "block link %u %s %u", index,
		    directions == 1 ? ">" :
		    directions == 2 ? "<" :
				      "<>",
		    other);
	if (directions & 1)
		ringnl_sim_block_link(model->sim, index, other);
	if (directions & 2)
		ringnl_sim_block_link(model->sim, other, index);
}

static void partition_network(struct model_state *model, u32 index)
{
	u32 side_mask = random_one_in(model, 2) ?
				1U << index :
				random_below(model, 1U << model->setup.node_count);

	log_message(model, "partition off the nodes in mask %x", side_mask);
	for (u32 from = 0; from < model->setup.node_count; from++)
		for (u32 to = 0; to < model->setup.node_count; to++)
			if ((side_mask >> from ^ side_mask >> to) & 1)
				ringnl_sim_block_link(model->sim, from, to);
}

static void unblock_links(struct model_state *model, u32 index)
{
	log_message(model, "unblock all links");
	ringnl_sim_unblock_all(model->sim);
}

static void stall_node(struct model_state *model, u32 index)
{
	u64 duration_ns = random_log_uniform(model, 10 * NSEC_PER_USEC, 4 * NSEC_PER_SEC);

	log_message(model, "node %u stalls for %llu ns", index, duration_ns);
	ringnl_sim_stall(model->sim, index, duration_ns);
	model->stall_end_ns = ringnl_max(model->stall_end_ns,
					 ringnl_sim_get_time_ns(model->sim) + duration_ns);
}

static void replay_frames(struct model_state *model, u32 index)
{
	u32 count = random_log_uniform(model, 1, REPLAY_CAPACITY),
	    first = random_below(model, REPLAY_CAPACITY);

	log_message(model, "replay %u frames", count);
	for (u32 i = 0; i < count; i++)
		ringnl_sim_replay(model->sim, first + i);
}

static void fail_allocations(struct model_state *model, u32 index)
{
	u32 failure_ppm = random_log_uniform(model, 10000, RINGNL_MILLION);

	log_message(model, "node %u: allocations fail at %u ppm", index, failure_ppm);
	ringnl_sim_fail_allocations(model->sim, index, failure_ppm);
}

static void start_another_call(struct model_state *model, u32 index)
{
	start_random_call(model);
}

static void cancel_call(struct model_state *model, u32 index)
{
	const bool *caller = memchr(model->is_calling, true, sizeof(model->is_calling));

	index = caller ? caller - model->is_calling : index;
	log_message(model, "node %u cancels", index);
	ringnl_sim_cancel(model->sim, index);
}

static void degrade_network(struct model_state *model, u32 index)
{
	randomize_network(model, 600000);
}

static void toggle_edge(struct model_state *model, u32 index)
{
	u32 other = random_index(model);

	if (model->setup.shape != RINGNL_SIM_MEMBERS || !model->setup.edge_count ||
	    ringnl_sim_is_stalled(model->sim, other))
		return;
	log_message(model, "toggle the edge %u-%u", index, other);
	ringnl_sim_set_edge(model->sim, index, other,
			    !ringnl_sim_has_edge(model->sim, index, other));
}

static void (*const faults[])(struct model_state *model, u32 index) = {
	crash_node,	 leave_ring,	   join_node,	       restart_node,	   restart_node,
	crash_leader,	 block_link,	   partition_network,  unblock_links,	   stall_node,
	replay_frames,	 fail_allocations, start_another_call, start_another_call, cancel_call,
	degrade_network, toggle_edge,	   toggle_edge,
};

/* A random step count reaches every state of an attempt, and a random duration every timer. */
static void run_random_interval(struct model_state *model)
{
	u64 until_ns = ringnl_sim_get_time_ns(model->sim) +
		       random_log_uniform(model, 1000, 4 * NSEC_PER_SEC);
	u64 step_count = U64_MAX;

	if (!random_one_in(model, 4)) {
		step_count = random_log_uniform(model, 1, 48 * model->setup.node_count) - 1;
		until_ns = ringnl_sim_get_time_ns(model->sim) + RINGNL_LINK_TIMEOUT_NS;
	}
	while (step_count-- && run_step(model, until_ns))
		;
}

static void clear_faults(struct model_state *model)
{
	log_message(model, "clear all faults");
	model->setup.network = (struct ringnl_sim_network){ model->setup.network.delay_ns };
	ringnl_sim_set_network(model->sim, &model->setup.network);
	ringnl_sim_unblock_all(model->sim);
	for (u32 index = 0; index < model->setup.node_count; index++) {
		ringnl_sim_fail_allocations(model->sim, index, 0);
		if (!ringnl_sim_is_up(model->sim, index))
			join_node(model, index);
	}
	for (u32 i = 0; i < model->setup.edge_count; i++)
		ringnl_sim_set_edge(model->sim, model->edges[i].a, model->edges[i].b, true);
}

/* A crashed caller's discovery frame may still be in flight, and would make the ring busy. */
static void wait_for_stalls_and_frames(struct model_state *model)
{
	u64 until_ns = ringnl_max(model->stall_end_ns, ringnl_sim_get_time_ns(model->sim));

	until_ns += 8 * model->setup.network.delay_ns;
	while (run_step(model, until_ns))
		;
}

static bool are_live_nodes_assigned(struct model_state *model)
{
	for (u32 index = 0; index < model->setup.node_count; index++)
		if (ringnl_sim_is_up(model->sim, index) &&
		    (!model->reported_leaders[index] ||
		     ringnl_sim_has_stale_assignment(model->sim, index)))
			return false;
	return true;
}

/* After any faults, a failed superpeer must be replaced, and be assigned when it returns. */
static void check_superpeer_replacement(struct model_state *model)
{
	if (model->alg->winner != RINGNL_WINNER_SEVERAL || model->setup.node_count < 3 ||
	    is_unwatched(model))
		return;
	crash_leader(model, random_index(model));
	run_until(model, are_live_nodes_assigned, IDLE_TIMEOUT_NS,
		  "a failed superpeer is never replaced");
	clear_faults(model);
	run_until(model, have_watchers_converged, IDLE_TIMEOUT_NS,
		  "a restarted superpeer is never assigned");
	ringnl_trial_mark_goal(model->trial, GOAL_SUPERPEER_REPLACED);
}

static void run_with_faults(struct model_state *model)
{
	if (model->setup.shape == RINGNL_SIM_MEMBERS &&
	    random_below(model, 3) < (model->alg->winner == RINGNL_WINNER_SEVERAL ? 2 : 1))
		model->watch_ns = random_log_uniform(model, 10 * NSEC_PER_MSEC,
						     200 * NSEC_PER_MSEC);
	start_random_call(model);
	for (u32 remaining = 1 + random_below(model, MAX_FAULTS); remaining; remaining--) {
		u32 index = random_index(model);

		run_random_interval(model);
		/* A stalled host runs no command. */
		if (!ringnl_sim_is_stalled(model->sim, index))
			faults[random_below(model, ARRAY_SIZE(faults))](model, index);
	}
	if (random_one_in(model, 2)) {
		run_until(model, have_calls_ended, IDLE_TIMEOUT_NS, "a call never ends");
		if (!model->watch_ns)
			run_until(model, are_nodes_idle, IDLE_TIMEOUT_NS, "a node stays busy");
	}
	clear_faults(model);
	wait_for_stalls_and_frames(model);
	run_until(model, is_quiescent, IDLE_TIMEOUT_NS,
		  "a node stays busy after the faults are cleared");
	if (model->watch_ns)
		run_until(model, have_watchers_converged, IDLE_TIMEOUT_NS,
			  "the nodes under --watch never agree");
	check_superpeer_replacement(model);
	check_full_election(model, false);
}

static void run_trial(struct ringnl_trial *trial)
{
	struct model_state *model = calloc(1, sizeof(*model));
	const char *error;

	model->trial = trial;
	generate_ring(model);
	model->sim = ringnl_sim_new(&model->setup, &error);
	for (u32 index = 0; index < model->setup.node_count; index++) {
		log_message(model, "node %u has id %u; shape %u", index, model->ids[index],
			    model->setup.shape);
		ringnl_sim_skew_clock(model->sim, index, random_log_uniform(model, 1, 1ULL << 50),
				      (s32)random_below(model, 401) - 200);
	}
	model->setup.network.delay_ns = random_log_uniform(model, NSEC_PER_USEC, NSEC_PER_MSEC);
	randomize_network(model, get_tolerated_loss_ppm(model->alg));
	if (random_one_in(model, 4)) {
		check_full_election(model, random_one_in(model, 2));
		if (ringnl_sim_get_stats(model->sim)->retransmissions)
			ringnl_trial_mark_goal(trial, GOAL_RETRANSMITTED);
	} else {
		run_with_faults(model);
	}
	run_until(model, is_quiescent, IDLE_TIMEOUT_NS,
		  "a node stays busy after the last election");
	if (ringnl_sim_get_stats(model->sim)->dropped[RINGNL_DROP_STALE_SESSION])
		ringnl_trial_mark_goal(trial, GOAL_REPLAY_DROPPED);
	if (ringnl_sim_free(model->sim))
		ringnl_trial_fail(trial, "the core leaked memory");
	free(model);
}

static const char *const goal_names[GOAL_COUNT + 1] = {
	[GOAL_RETRANSMITTED] = "succeeded with retransmissions",
	[GOAL_RETRIED] = "succeeded at a later attempt",
	[GOAL_EXCLUDED] = "succeeded with an excluded member",
	[GOAL_LOST_MEMBER] = "continued after a crash during an attempt",
	[GOAL_LATE] = "had a frame miss its round",
	[GOAL_RESTARTED] = "detected a restart",
	[GOAL_NO_REPLY] = "reported a failed link",
	[GOAL_NO_MAJORITY] = "lacked a majority",
	[GOAL_NO_MEMORY] = "had an allocation failure",
	[GOAL_BUSY] = "had two calls at once",
	[GOAL_CANCELLED] = "had a call cancelled",
	[GOAL_REPLAY_DROPPED] = "dropped a frame of an earlier session",
	[GOAL_FAILOVER] = "replaced a watched leader",
	[GOAL_ADOPTED] = "had a member adopt a result",
	[GOAL_SUPERPEER_REPLACED] = "replaced a watched superpeer",
};

int main(int argc, char **argv)
{
	static const struct ringnl_search search = {
		.description =
			"elections report the correct leader or a failure cause, and leave no node busy",
		.run_count = 5000,
		.run = run_trial,
		.goal_names = goal_names,
	};

	return ringnl_search_main(&search, argc, argv);
}
