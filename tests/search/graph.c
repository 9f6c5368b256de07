// SPDX-License-Identifier: GPL-2.0-only
/*
 * The fault search for elections on a graph that changes. A trial calls an election, and at random
 * steps adds and removes edges, cuts and heals links, and crashes and restarts nodes. Once the
 * changes stop, --watch and another call must both reach the result that this file computes from
 * the final graph. elect.c combines edge changes with every other fault.
 */
#include <stdlib.h>

#include "../lib/sim_control.h"
#include "search.h"

#define MAX_NODES 12
#define MAX_CHANGES 8
#define WATCH_NS (100 * NSEC_PER_MSEC)
#define STABLE_NS (3 * NSEC_PER_SEC)
#define CONVERGENCE_TIMEOUT_NS (2 * RINGNL_DEFAULT_TIMEOUT_NS)

enum coverage_goal {
	GOAL_RETRIED,
	GOAL_EXCLUDED,
	GOAL_CUT_EDGE,
	GOAL_SPLIT,
	GOAL_NO_MAJORITY,
	GOAL_REELECTED,
	GOAL_COUNT
};

/* Each mask has a bit for each node index. */
struct model {
	struct ringnl_trial *trial;
	struct ringnl_sim *sim;
	const struct ringnl_alg *alg;
	u32 node_count;
	u32 caller; /* never crashes */
	u32 ids[MAX_NODES];
	u32 capacities[MAX_NODES];
	u32 edge_masks[MAX_NODES];
	u32 cut_masks[MAX_NODES];
	struct ringnl_edge edges[MAX_NODES * MAX_NODES];
	u64 last_event_ns;
};

static u32 random_below(struct model *model, u64 bound)
{
	return ringnl_trial_random_below(model->trial, bound);
}

static const struct ringnl_result *get_result(struct model *model, u32 index)
{
	return &ringnl_sim_get_node(model->sim, index)->elect->result;
}

static void toggle_pair(u32 *masks, u32 a, u32 b)
{
	masks[a] ^= 1U << b;
	masks[b] ^= 1U << a;
}

/* The live nodes that @start reaches over working links, or with @needs_edge over working edges. */
static u32 find_reachable(const struct model *model, u32 start, bool needs_edge)
{
	u32 mask = 1U << start, previous_mask = 0;

	while (mask != previous_mask) {
		previous_mask = mask;
		for (u32 index = 0; index < model->node_count; index++) {
			u32 peer_mask = ~model->cut_masks[index] &
					(needs_edge ? model->edge_masks[index] : U32_MAX);

			if (ringnl_sim_is_up(model->sim, index) && peer_mask & mask)
				mask |= 1U << index;
		}
	}
	return mask;
}

static bool is_majority(const struct model *model, u32 mask)
{
	return 2U * __builtin_popcount(mask) > model->node_count;
}

static u32 find_winner(const struct model *model, u32 mask)
{
	bool uses_capacity = model->alg->winner == RINGNL_WINNER_BY_CAPACITY;
	u64 best_rank = 0;

	for (u32 index = 0; index < model->node_count; index++) {
		u64 rank = (u64)(uses_capacity ? model->capacities[index] : 0) << 32 |
			   model->ids[index];

		if (mask >> index & 1)
			best_rank = ringnl_max(best_rank, rank);
	}
	return best_rank;
}

static u32 find_index(const struct model *model, u32 id)
{
	for (u32 index = 0; index < model->node_count; index++)
		if (model->ids[index] == id)
			return index;
	return MAX_NODES;
}

/* Whether the nodes of @mask all report one leader, which is the correct one for @mask. */
static bool has_correct_leader(struct model *model, u32 mask)
{
	u32 leader = get_result(model, __builtin_ctz(mask))->leader;
	bool is_by_rank = model->alg->winner == RINGNL_WINNER_BY_CAPACITY ||
			  model->alg->winner == RINGNL_WINNER_LARGEST;

	for (u32 index = 0; index < model->node_count; index++) {
		if (mask >> index & 1 &&
		    (get_result(model, index)->leader != leader ||
		     get_result(model, index)->node_count != (u32)__builtin_popcount(mask)))
			return false;
	}
	return is_by_rank ? leader == find_winner(model, mask) :
			    mask >> find_index(model, leader) & 1;
}

static void on_event(void *context, u32 index, enum ringnl_event event, const char *reason)
{
	static const char *const names[] = { RINGNL_EVENTS(RINGNL_ROW_NAME) };
	struct model *model = context;
	u64 now_ns = ringnl_sim_get_time_ns(model->sim);

	ringnl_trial_log(model->trial, "%llu ns: node %u: %s, leader %u: %s", now_ns, index,
			 names[event], get_result(model, index)->leader, reason ?: "");
	if (event == RINGNL_EVENT_ELECTED || event == RINGNL_EVENT_CLEARED)
		model->last_event_ns = now_ns;
}

static void on_trace(void *context, u32 index, const struct ringnl_trace *trace)
{
	struct model *model = context;

	if (trace->step == RINGNL_STEP_ABORT)
		ringnl_trial_log(model->trial,
				 "%llu ns: node %u aborts attempt %llx with cause %llu",
				 ringnl_sim_get_time_ns(model->sim), index, trace->attempt,
				 trace->value);
}

static void build_graph(struct model *model, bool allows_loss)
{
	struct ringnl_sim_setup setup = {
		.node_count = model->node_count,
		.ids = model->ids,
		.capacities = model->capacities,
		.shape = RINGNL_SIM_MEMBERS,
		.edges = model->edges,
		.seed = model->trial->seed,
		.hooks = { .context = model, .event = on_event, .trace = on_trace },
	};
	u32 density_percent = random_below(model, 100);
	const char *error;

	for (u32 index = 0; index < model->node_count; index++) {
		u32 other = random_below(model, index + 1),
		    parent = random_below(model, index ?: 1);

		model->ids[index] = model->ids[other];
		model->ids[other] = index + 1;
		model->capacities[index] = random_below(model, 3);
		for (other = 0; other < index; other++) {
			if (other != parent && random_below(model, 100) >= density_percent)
				continue;
			toggle_pair(model->edge_masks, index, other);
			model->edges[setup.edge_count++] = (struct ringnl_edge){ index, other };
			ringnl_trial_log(model->trial, "edge %u-%u", index, other);
		}
	}
	setup.network.jitter_ns = random_below(model, 2) * RINGNL_SIM_DELAY_NS;
	if (allows_loss && !random_below(model, 3))
		setup.network.loss_ppm = random_below(model, 100000);
	model->sim = ringnl_sim_new(&setup, &error);
}

static void toggle_cut(struct model *model, u32 a, u32 b)
{
	auto apply = model->cut_masks[a] >> b & 1 ? ringnl_sim_unblock_link : ringnl_sim_block_link;

	toggle_pair(model->cut_masks, a, b);
	apply(model->sim, a, b);
	apply(model->sim, b, a);
}

static void apply_random_change(struct model *model)
{
	u32 a = random_below(model, model->node_count), kind = random_below(model, 4);
	/* Half of the pairs are hops of a traversal. */
	u32 distance = random_below(model, 2) ? 1 : 1 + random_below(model, model->node_count - 1);
	u32 b = (a + distance) % model->node_count;

	if (kind == 0) {
		ringnl_trial_log(model->trial, "toggle the edge %u-%u", a, b);
		toggle_pair(model->edge_masks, a, b);
		ringnl_sim_set_edge(model->sim, a, b, model->edge_masks[a] >> b & 1);
	} else if (kind > 1) {
		ringnl_trial_log(model->trial, "toggle the cut %u-%u", a, b);
		toggle_cut(model, a, b);
	} else if (!ringnl_sim_is_up(model->sim, a)) {
		ringnl_trial_log(model->trial, "node %u joins", a);
		ringnl_sim_join(model->sim, a, nullptr);
	} else if (a != model->caller) {
		ringnl_trial_log(model->trial, "node %u crashes", a);
		ringnl_sim_crash(model->sim, a);
	}
}

static void run_random_steps(struct model *model)
{
	u64 until_ns = ringnl_sim_get_time_ns(model->sim) + 2 * RINGNL_LINK_TIMEOUT_NS;
	u32 step_count = random_below(model, 1U << random_below(model, 10));

	while (step_count-- && ringnl_sim_step(model->sim, until_ns))
		;
}

static void start_call(struct model *model, u64 watch_ns)
{
	const struct ringnl_elect_params params = { .alg = model->alg,
						    .seed = model->trial->seed & RINGNL_MAX_SEED,
						    .watch_ns = watch_ns };
	const char *error = ringnl_sim_call(model->sim, model->caller, &params);

	ringnl_trial_log(model->trial, "node %u calls %s", model->caller, model->alg->name);
	if (error)
		ringnl_trial_fail(model->trial, "the call was rejected: %s", error);
}

/* No change may fail a call, unless it leaves a graph on which no leader can be elected. */
static void check_first_call(struct model *model)
{
	const struct ringnl_outcome *outcome = ringnl_sim_wait_for_outcome(model->sim,
									   model->caller);
	enum ringnl_cause cause = outcome->fault.cause;

	if (outcome->state == RINGNL_CALL_DONE && outcome->attempt_count > 1)
		ringnl_trial_mark_goal(model->trial, GOAL_RETRIED);
	if (outcome->state != RINGNL_CALL_DONE && cause != RINGNL_CAUSE_GRAPH_SPLIT &&
	    cause != RINGNL_CAUSE_NO_MAJORITY)
		ringnl_trial_fail(model->trial, "the first call failed with cause %u", cause);
}

/*
 * A part keeps a leader only if it has a majority and that leader is correct for it. It must have
 * one if it is all that its nodes reach, and one of them watches.
 */
static bool has_watch_converged(struct model *model)
{
	for (u32 index = 0; index < model->node_count; index++) {
		const struct ringnl_result *result = get_result(model, index);
		u32 part = find_reachable(model, index, true);
		bool can_elect = is_majority(model, part) &&
				 part == find_reachable(model, index, false);

		if ((result->leader || (result->watch_ns && can_elect)) &&
		    !(is_majority(model, part) && has_correct_leader(model, part)))
			return false;
	}
	return true;
}

static void check_watch(struct model *model)
{
	u64 until_ns = ringnl_sim_get_time_ns(model->sim) + CONVERGENCE_TIMEOUT_NS;
	u64 first_epoch = get_result(model, model->caller)->epoch;

	ringnl_sim_wait_for_outcome(model->sim, model->caller);
	do {
		if (ringnl_sim_get_time_ns(model->sim) > until_ns)
			return ringnl_trial_fail(model->trial,
						 "--watch reaches no stable, correct result");
		ringnl_sim_run_for(model->sim, STABLE_NS);
	} while (!has_watch_converged(model) ||
		 ringnl_sim_get_time_ns(model->sim) - model->last_event_ns < STABLE_NS);
	if (first_epoch && get_result(model, model->caller)->epoch != first_epoch)
		ringnl_trial_mark_goal(model->trial, GOAL_REELECTED);
}

static void check_parts(struct model *model, const struct ringnl_outcome *outcome)
{
	for (u32 i = 0; i < outcome->id_count; i++) {
		u32 part = 0;

		for (u32 other = 0; other < outcome->id_count; other++)
			if (outcome->parts[other] == outcome->parts[i])
				part |= 1U << find_index(model, outcome->ids[other]);
		if (part != find_reachable(model, find_index(model, outcome->ids[i]), true))
			ringnl_trial_fail(model->trial, "id %u is reported in the wrong part, %x",
					  outcome->ids[i], part);
	}
}

static void check_final_call(struct model *model)
{
	u32 reachable = find_reachable(model, model->caller, false);
	enum ringnl_cause cause, expected_cause = RINGNL_CAUSE_NONE;
	const struct ringnl_outcome *outcome;

	if (!is_majority(model, reachable))
		expected_cause = RINGNL_CAUSE_NO_MAJORITY;
	else if (find_reachable(model, model->caller, true) != reachable)
		expected_cause = RINGNL_CAUSE_GRAPH_SPLIT;
	start_call(model, 0);
	outcome = ringnl_sim_wait_for_outcome(model->sim, model->caller);
	cause = outcome->state == RINGNL_CALL_DONE ? RINGNL_CAUSE_NONE : outcome->fault.cause;
	if (cause != expected_cause || outcome->node_count != (u32)__builtin_popcount(reachable))
		return ringnl_trial_fail(model->trial,
					 "cause %u with %u nodes, expected %u with mask %x", cause,
					 outcome->node_count, expected_cause, reachable);
	if (cause == RINGNL_CAUSE_GRAPH_SPLIT)
		check_parts(model, outcome);
	if (cause)
		return ringnl_trial_mark_goal(model->trial, cause == RINGNL_CAUSE_GRAPH_SPLIT ?
								    GOAL_SPLIT :
								    GOAL_NO_MAJORITY);
	if (!has_correct_leader(model, reachable))
		ringnl_trial_fail(model->trial, "id %u is the wrong leader", outcome->leader);
	if (outcome->excluded_count)
		ringnl_trial_mark_goal(model->trial, GOAL_EXCLUDED);
	if (model->edge_masks[model->caller] & model->cut_masks[model->caller] & reachable)
		ringnl_trial_mark_goal(model->trial, GOAL_CUT_EDGE);
}

static void run_trial(struct ringnl_trial *trial)
{
	struct model model = { .trial = trial };
	u64 watch_ns = random_below(&model, 3) ? 0 : WATCH_NS;

	do {
		model.alg = ringnl_algs[random_below(&model, ringnl_alg_count)];
	} while (model.alg->topology != RINGNL_TOPOLOGY_GRAPH);
	model.node_count = 2 + random_below(&model, random_below(&model, 4) ? 5 : MAX_NODES - 1);
	model.caller = random_below(&model, model.node_count);
	build_graph(&model, !watch_ns);
	start_call(&model, watch_ns);
	for (u32 remaining = 1 + random_below(&model, MAX_CHANGES); remaining; remaining--) {
		run_random_steps(&model);
		apply_random_change(&model);
	}
	if (watch_ns)
		check_watch(&model);
	else
		check_first_call(&model);
	if (!trial->failed)
		check_final_call(&model);
	if (ringnl_sim_free(model.sim))
		ringnl_trial_fail(trial, "the core leaked memory");
}

static const char *const goal_names[GOAL_COUNT + 1] = {
	[GOAL_RETRIED] = "ran the algorithm again after a change",
	[GOAL_EXCLUDED] = "elected without a member",
	[GOAL_CUT_EDGE] = "elected across a cut edge of the caller",
	[GOAL_SPLIT] = "named the parts of a split graph",
	[GOAL_NO_MAJORITY] = "lacked a majority",
	[GOAL_REELECTED] = "elected again under --watch",
};

int main(int argc, char **argv)
{
	static const struct ringnl_search search = {
		.description = "elections on a changing graph report its leader or its parts",
		.run_count = 1000,
		.run = run_trial,
		.goal_names = goal_names,
	};

	return ringnl_search_main(&search, argc, argv);
}
