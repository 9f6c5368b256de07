// SPDX-License-Identifier: GPL-2.0-only
/*
 * The fault search for the lease. A trial generates a cluster, selects some kinds of fault, injects
 * up to MAX_FAULTS of them, and then clears them all. After every step there must be at most one
 * holder, and tokens must increase. At the end all members must agree on a holder.
 */
#include "../lib/lease_cluster.h"
#include "search.h"

#define MAX_MEMBER_COUNT 7
#define MAX_FAULTS 40
#define REPLAY_CAPACITY 64

enum coverage_goal {
	GOAL_MANY_LEADERSHIPS,
	GOAL_EXPIRY,
	GOAL_HANDOVER,
	GOAL_PREEMPTION,
	GOAL_STOP_TIMEOUT,
	GOAL_HEARTBEAT_TIMEOUT,
	GOAL_ENDED_BY_NEW_LIST,
	GOAL_LIST_CHANGES,
	GOAL_REPLAY,
	GOAL_COUNT
};

static const char *const goal_names[GOAL_COUNT + 1] = {
	[GOAL_MANY_LEADERSHIPS] = "five leaderships",
	[GOAL_EXPIRY] = "a lease that expires",
	[GOAL_HANDOVER] = "a handover",
	[GOAL_PREEMPTION] = "a preemption",
	[GOAL_STOP_TIMEOUT] = "a stop timeout",
	[GOAL_HEARTBEAT_TIMEOUT] = "a heartbeat timeout on the holder",
	[GOAL_ENDED_BY_NEW_LIST] = "a lease ended by a new list",
	[GOAL_LIST_CHANGES] = "two changes of the list",
	[GOAL_REPLAY] = "a replayed frame",
};

/* A LOST event reaches a goal if its reason contains this substring. */
static const char *const goal_reasons[GOAL_COUNT] = {
	[GOAL_EXPIRY] = "no majority renewed",	   [GOAL_HANDOVER] = "handed over",
	[GOAL_PREEMPTION] = "preempted",	   [GOAL_STOP_TIMEOUT] = "did not stop",
	[GOAL_HEARTBEAT_TIMEOUT] = "no heartbeat", [GOAL_ENDED_BY_NEW_LIST] = "new member list",
};

struct model_state {
	struct ringnl_trial *trial;
	struct sim_cluster *cluster;
	u64 lease_ns; /* the longest that any member has had */
	u64 stall_end_ns;
	u32 member_mask; /* the newest list, with a bit for each index */
	u32 outdated_mask; /* the hosts that still have the previous list */
	u32 list_change_count;
};

static u64 random_below(struct model_state *model, u64 bound)
{
	return ringnl_trial_random_below(model->trial, bound);
}

static bool is_up(const struct model_state *model, u32 index)
{
	return ringnl_sim_is_up(model->cluster->sim, index);
}

static bool is_responsive(const struct model_state *model, u32 index)
{
	return is_up(model, index) && !ringnl_sim_is_stalled(model->cluster->sim, index);
}

/* Short durations, which races need, are about as likely as long ones. */
static u64 random_duration_ns(struct model_state *model)
{
	return random_below(model, 2 * model->lease_ns) >> random_below(model, 3) * 3;
}

static void start_campaign(struct model_state *model, u32 index, bool is_ineligible)
{
	u64 resource_level = random_below(model, 3);
	struct ringnl_campaign_params params = {
		.stop_timeout_ns = model->lease_ns,
		.priority = random_below(model, 3),
		.preempt = random_below(model, 2),
		.has_resources = resource_level > 0,
		.has_command = resource_level > 1 &&
			       model->cluster->lease_ns >= RINGNL_MIN_COMMAND_LEASE_NS,
		.is_ineligible = is_ineligible,
	};
	const char *error = cluster_campaign(model->cluster, index, params);

	if (error)
		ringnl_trial_fail(model->trial, "campaign rejected: %s", error);
	model->cluster->daemons[index].stop_duration_ns = random_duration_ns(model);
}

static void join_node(struct model_state *model, u32 index, u64 lease_ns)
{
	bool was_up = is_up(model, index);
	const char *error;

	model->outdated_mask &= ~(1U << index);
	if (!(model->member_mask >> index & 1)) {
		ringnl_sim_leave(model->cluster->sim, index);
		return;
	}
	error = cluster_join(model->cluster, index, model->member_mask, lease_ns);
	if (error)
		ringnl_trial_fail(model->trial, "join rejected: %s", error);
	else if (!was_up)
		start_campaign(model, index, false);
}

static void block_one_way(struct model_state *model, u32 index)
{
	u32 other = random_below(model, model->cluster->member_count);

	if (random_below(model, 2))
		ringnl_sim_block_link(model->cluster->sim, index, other);
	else
		cluster_block_rx(model->cluster, index);
}

static void partition_network(struct model_state *model, u32 index)
{
	u32 side_mask = random_below(model, 1U << model->cluster->member_count) & ~(1U << index);

	ringnl_sim_unblock_all(model->cluster->sim);
	for (u32 a = 0; a < model->cluster->member_count; a++)
		for (u32 b = 0; b < model->cluster->member_count; b++)
			if ((side_mask >> a ^ side_mask >> b) & 1)
				ringnl_sim_block_link(model->cluster->sim, a, b);
}

static void isolate_node(struct model_state *model, u32 index)
{
	ringnl_sim_unblock_all(model->cluster->sim);
	cluster_isolate(model->cluster, index);
}

static void unblock_links(struct model_state *model, u32 index)
{
	ringnl_sim_unblock_all(model->cluster->sim);
}

static void change_network(struct model_state *model, u32 index)
{
	struct ringnl_sim_network network = {};

	network.delay_ns = 1 + (random_duration_ns(model) >> 4);
	network.reorder_ns = 1 + random_duration_ns(model);
	network.loss_ppm = random_below(model, 2) * random_below(model, 400000);
	network.duplicate_ppm = random_below(model, 2) * 100000;
	network.reorder_ppm = random_below(model, 2) * 300000;
	ringnl_sim_set_network(model->cluster->sim, &network);
}

static void set_clock_drift(struct model_state *model, u32 index)
{
	ringnl_sim_skew_clock(model->cluster->sim, index, 0,
			      ((s32)random_below(model, 3) - 1) * 100000);
}

static void step_wall_clock(struct model_state *model, u32 index)
{
	model->cluster->wall_clocks_differ = true;
	ringnl_sim_set_wall_clock(model->cluster->sim, index, random_below(model, 1ULL << 52));
}

static void stall_node(struct model_state *model, u32 index)
{
	u64 duration_ns = random_duration_ns(model);

	ringnl_sim_stall(model->cluster->sim, index, duration_ns);
	model->stall_end_ns = ringnl_max(model->stall_end_ns,
					 cluster_get_time_ns(model->cluster) + duration_ns);
}

static void fail_allocations(struct model_state *model, u32 index)
{
	ringnl_sim_fail_allocations(model->cluster->sim, index, random_below(model, 2) * 300000);
}

static void replay_frames(struct model_state *model, u32 index)
{
	for (int i = 0; i < 8; i++)
		if (ringnl_sim_replay(model->cluster->sim, random_below(model, U32_MAX)))
			ringnl_trial_mark_goal(model->trial, GOAL_REPLAY);
}

static void hand_over(struct model_state *model, u32 index)
{
	cluster_handover(model->cluster, index,
			 random_below(model, model->cluster->member_count + 1));
}

static void change_campaign(struct model_state *model, u32 index)
{
	if (!random_below(model, 3))
		cluster_withdraw(model->cluster, index);
	if (random_below(model, 4))
		start_campaign(model, index, !random_below(model, 4));
}

static void release_lease(struct model_state *model, u32 index)
{
	cluster_release(model->cluster, index, model->cluster->token);
}

static void change_lease(struct model_state *model, u32 index)
{
	u64 lease_ns = ringnl_min(model->cluster->lease_ns << random_below(model, 3),
				  RINGNL_MAX_LEASE_NS);

	model->lease_ns = ringnl_max(model->lease_ns, lease_ns);
	join_node(model, index, lease_ns);
}

static void resign_lease(struct model_state *model, u32 index)
{
	cluster_resign(model->cluster, index);
}

static void toggle_heartbeats(struct model_state *model, u32 index)
{
	model->cluster->daemons[index].is_unresponsive ^= true;
}

static void restart_node(struct model_state *model, u32 index)
{
	(random_below(model, 4) ? ringnl_sim_crash : ringnl_sim_leave)(model->cluster->sim, index);
	if (random_below(model, 4))
		join_node(model, index, 0);
}

/* A change reaches the hosts one by one, and all of them before the next change begins. */
static void change_list(struct model_state *model, u32 index)
{
	u32 changed = 1U << random_below(model, model->cluster->member_count);

	if (!model->outdated_mask && model->member_mask != changed) {
		model->outdated_mask = model->member_mask | changed;
		model->member_mask ^= changed;
		if (++model->list_change_count == 2)
			ringnl_trial_mark_goal(model->trial, GOAL_LIST_CHANGES);
	}
	for (u32 host = 0; host < model->cluster->member_count; host++)
		if (model->outdated_mask >> host & 1 && random_below(model, 4) &&
		    !ringnl_sim_is_stalled(model->cluster->sim, host))
			join_node(model, host, 0);
}

static void advance_time(struct model_state *model, u32 index)
{
	cluster_run(model->cluster, random_below(model, RINGNL_PREEMPT_DELAY_NS));
}

static const struct fault {
	const char *name;
	void (*inject)(struct model_state *model, u32 index);
	bool needs_long_lease; /* it takes seconds, or thousands of short leases */
} faults[] = {
	{ "unblock all links", unblock_links },
	{ "block one direction", block_one_way },
	{ "partition", partition_network },
	{ "isolate", isolate_node },
	{ "change the network", change_network },
	{ "set the clock drift", set_clock_drift },
	{ "step the wall clock", step_wall_clock },
	{ "stall", stall_node },
	{ "fail allocations", fail_allocations },
	{ "replay", replay_frames },
	{ "hand over", hand_over },
	{ "change the campaign", change_campaign },
	{ "release", release_lease },
	{ "change the lease", change_lease },
	{ "resign", resign_lease, true },
	{ "stop or resume heartbeats", toggle_heartbeats, true },
	{ "restart", restart_node, true },
	{ "change the list", change_list, true },
	{ "advance time", advance_time, true },
};

static void on_event(void *context, u32 index, enum ringnl_event event, const char *reason)
{
	struct model_state *model = context;

	ringnl_trial_log(model->trial, "%12llu   member %u, holder %u: %s",
			 cluster_get_time_ns(model->cluster), index + 1,
			 model->cluster->daemons[index].reported_holder, reason);
	for (u32 goal = 0; event == RINGNL_EVENT_LOST && goal < GOAL_COUNT; goal++)
		if (goal_reasons[goal] && strstr(reason, goal_reasons[goal]))
			ringnl_trial_mark_goal(model->trial, goal);
}

/* Targets the holder half of the time, and otherwise a random member. */
static void inject_fault(struct model_state *model, const struct fault *fault)
{
	int index = cluster_find_holder(model->cluster);

	if (index == NO_MEMBER || random_below(model, 2))
		index = random_below(model, model->cluster->member_count);
	if (!is_responsive(model, index))
		return;
	ringnl_trial_log(model->trial, "%12llu %s (member %u)", cluster_get_time_ns(model->cluster),
			 fault->name, index + 1);
	fault->inject(model, index);
	cluster_find_holder(model->cluster);
}

/* Half of the time, stops after a few steps, so that the next fault interrupts an exchange. */
static void run_random_interval(struct model_state *model)
{
	u64 until_ns = cluster_get_time_ns(model->cluster) + random_duration_ns(model);
	u64 step_count = random_below(model, 2) ? random_below(model, 24) : U64_MAX;

	if (step_count != U64_MAX)
		until_ns += model->lease_ns;
	while (step_count-- && cluster_step(model->cluster, until_ns))
		;
}

/* Returns the time until all abstentions and backoffs have ended. */
static u64 clear_faults(struct model_state *model)
{
	struct sim_cluster *cluster = model->cluster;
	u64 wait_ns = 0;

	cluster_run(cluster, ringnl_max(model->stall_end_ns + 1, cluster_get_time_ns(cluster)) -
				     cluster_get_time_ns(cluster));
	ringnl_trial_log(model->trial, "%12llu clear all faults", cluster_get_time_ns(cluster));
	ringnl_sim_unblock_all(cluster->sim);
	ringnl_sim_set_network(cluster->sim, &(struct ringnl_sim_network){});
	for (u32 index = 0; index < cluster->member_count; index++) {
		const struct ringnl_lease *lease;
		u64 clock_ns, ready_ns;

		ringnl_sim_fail_allocations(cluster->sim, index, 0);
		cluster->daemons[index].is_unresponsive = false;
		if (model->outdated_mask >> index & 1 || !is_up(model, index))
			join_node(model, index, 0);
		if (!is_up(model, index))
			continue;
		start_campaign(model, index, false);
		lease = ringnl_sim_get_node(cluster->sim, index)->config.lease;
		clock_ns = ringnl_sim_get_clock_ns(cluster->sim, index);
		ready_ns = ringnl_max(lease->voter.abstain_end_ns, lease->candidate.backoff.end_ns);
		wait_ns = ringnl_max(wait_ns, ringnl_max(ready_ns, clock_ns) - clock_ns);
	}
	return wait_ns * 10 / 9;
}

/* Delayed frames may take two leases to arrive, and their promises last for a third. */
static void wait_for_agreement(struct model_state *model)
{
	struct sim_cluster *cluster = model->cluster;
	u64 until_ns = clear_faults(model) + 5 * model->lease_ns;

	until_ns += cluster_get_time_ns(cluster);
	while (!cluster->violation && !cluster_has_agreement(cluster)) {
		if (cluster_get_time_ns(cluster) >= until_ns) {
			ringnl_trial_fail(model->trial,
					  "no agreed holder after the faults are cleared");
			return;
		}
		cluster_run(cluster, cluster->lease_ns / 2);
	}
}

static void start_cluster(struct model_state *model)
{
	static const u64 leases_ns[] = { MS, 50 * MS, SECOND, 2 * SECOND, 5 * SECOND, 5 * SECOND };
	static const u32 sizes[] = { 2, 3, 3, 3, 3, 3, 4, 5, 5, MAX_MEMBER_COUNT };
	struct ringnl_sim_setup setup = {
		.seed = model->trial->seed,
		.replay_capacity = REPLAY_CAPACITY,
	};

	setup.node_count = sizes[random_below(model, ARRAY_SIZE(sizes))];
	setup.lease_ns = leases_ns[random_below(model, ARRAY_SIZE(leases_ns))];
	ringnl_trial_log(model->trial, "%u members, a lease of %llu ns", setup.node_count,
			 setup.lease_ns);
	model->cluster = cluster_new(setup);
	model->cluster->observer = on_event;
	model->cluster->context = model;
	model->lease_ns = setup.lease_ns;
	model->member_mask = (1U << setup.node_count) - 1;
	cluster_run(model->cluster, RINGNL_MAX_LEASE_NS);
	for (u32 index = 0; index < setup.node_count; index++) {
		set_clock_drift(model, index);
		if (random_below(model, 8))
			start_campaign(model, index, false);
	}
}

static void run_trial(struct ringnl_trial *trial)
{
	struct model_state model = { .trial = trial };
	const struct fault *enabled_faults[ARRAY_SIZE(faults)] = { &faults[0] };
	u32 kind_count = 1;

	start_cluster(&model);
	/* Enable only a few kinds of fault: with all of them, no candidate could win. */
	for (size_t i = 1; i < ARRAY_SIZE(faults); i++)
		if (!random_below(&model, 3) &&
		    (!faults[i].needs_long_lease || model.lease_ns >= SECOND))
			enabled_faults[kind_count++] = &faults[i];
	for (u64 remaining = 1 + random_below(&model, MAX_FAULTS);
	     remaining && !model.cluster->violation; remaining--) {
		run_random_interval(&model);
		inject_fault(&model, enabled_faults[random_below(&model, kind_count)]);
	}
	wait_for_agreement(&model);
	if (model.cluster->violation)
		ringnl_trial_fail(trial, "%s", model.cluster->violation);
	if (model.cluster->leadership_count >= 5)
		ringnl_trial_mark_goal(trial, GOAL_MANY_LEADERSHIPS);
	cluster_free(model.cluster);
}

int main(int argc, char **argv)
{
	static const struct ringnl_search search = {
		.description =
			"at most one holder, increasing tokens, and a holder after the faults",
		.run_count = 10000,
		.run = run_trial,
		.goal_names = goal_names,
	};

	return ringnl_search_main(&search, argc, argv);
}
