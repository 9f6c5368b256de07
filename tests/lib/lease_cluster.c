// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <stdlib.h>

#include "lease_cluster.h"

/* Every command in lease.h takes the node as its first argument and its clock as the last. */
#define NODE(cluster, index) ringnl_sim_get_node((cluster)->sim, index)
#define CLOCK(cluster, index) ringnl_sim_get_clock_ns((cluster)->sim, index)

u64 cluster_get_time_ns(const struct sim_cluster *cluster)
{
	return ringnl_sim_get_time_ns(cluster->sim);
}

struct ringnl_lease_status cluster_get_status(struct sim_cluster *cluster, u32 index)
{
	return ringnl_lease_get_status(NODE(cluster, index), CLOCK(cluster, index));
}

static void check_token(struct sim_cluster *cluster, u64 token)
{
	/* A voter that loses its state may forget a token that it granted before the claim won. */
	bool has_token_history = !cluster->state_loss_time_ns ||
				 cluster->state_loss_time_ns + RINGNL_MAX_LEASE_NS <
					 cluster->acquire_time_ns;

	if (token <= cluster->token && (has_token_history || !cluster->wall_clocks_differ))
		cluster->violation = "the token did not increase";
	cluster->token = token;
	cluster->acquire_time_ns = cluster_get_time_ns(cluster);
	cluster->leadership_count++;
}

static void on_event(void *context, u32 index, enum ringnl_event event, const char *reason)
{
	struct sim_cluster *cluster = context;
	struct mock_daemon *daemon = &cluster->daemons[index];
	struct ringnl_lease_status status;
	bool was_holder = daemon->reported_holder == index + 1;

	if (!ringnl_is_lease_event(event))
		return;
	status = cluster_get_status(cluster, index);
	if (!reason || was_holder != (event == RINGNL_EVENT_LOST || event == RINGNL_EVENT_STOPPING))
		cluster->violation = "an event has no reason, or is out of order";
	daemon->event_counts[event]++;
	daemon->event_times_ns[event] = cluster_get_time_ns(cluster);
	daemon->reason = reason;
	daemon->reported_holder = status.has_holder ? status.holder : 0;
	if (cluster->observer)
		cluster->observer(cluster->context, index, event, reason);
	if (event == RINGNL_EVENT_ACQUIRED)
		check_token(cluster, status.token);
	if (event == RINGNL_EVENT_STOPPING) {
		daemon->release_time_ns = ringnl_add_saturating(cluster_get_time_ns(cluster),
								daemon->stop_duration_ns);
		daemon->release_token = status.token;
		cluster->daemon_deadline_ns = ringnl_min(cluster->daemon_deadline_ns,
							 daemon->release_time_ns);
	}
}

static bool on_frame(void *context, const struct ringnl_sim_frame *frame)
{
	struct sim_cluster *cluster = context;

	return !cluster->filter || cluster->filter(cluster, frame);
}

struct sim_cluster *cluster_new(struct ringnl_sim_setup setup)
{
	struct sim_cluster *cluster =
		calloc(1, sizeof(*cluster) + setup.node_count * sizeof(*cluster->daemons));
	const char *error;

	if (!cluster)
		err(1, "calloc");
	setup.shape = RINGNL_SIM_MEMBERS;
	setup.lease_ns = setup.lease_ns ?: RINGNL_DEFAULT_LEASE_NS;
	setup.hooks = (struct ringnl_sim_hooks){ cluster, .event = on_event, .frame = on_frame };
	cluster->member_count = setup.node_count;
	cluster->lease_ns = setup.lease_ns;
	cluster->sim = ringnl_sim_new(&setup, &error);
	if (!cluster->sim)
		errx(1, "%s", error);
	return cluster;
}

void cluster_free(struct sim_cluster *cluster)
{
	ringnl_sim_free(cluster->sim);
	free(cluster);
}

int cluster_find_holder(struct sim_cluster *cluster)
{
	int holder = NO_MEMBER;

	for (u32 index = 0; index < cluster->member_count; index++) {
		const struct ringnl_lease *lease = NODE(cluster, index)->config.lease;

		if (!lease || !lease->holder.deadline_ns ||
		    CLOCK(cluster, index) >= lease->holder.deadline_ns)
			continue;
		if (holder != NO_MEMBER)
			cluster->violation = "two members hold the lease";
		holder = index;
	}
	return holder;
}

bool cluster_has_agreement(struct sim_cluster *cluster)
{
	int holder = cluster_find_holder(cluster);

	if (holder == NO_MEMBER)
		return false;
	for (u32 index = 0; index < cluster->member_count; index++) {
		if (!ringnl_sim_is_up(cluster->sim, index))
			continue;
		if (cluster->daemons[index].reported_holder != holder + 1 ||
		    cluster_get_status(cluster, index).token != cluster->token)
			return false;
	}
	return true;
}

static void flush_and_check(struct sim_cluster *cluster, u32 index)
{
	ringnl_sim_flush_node(cluster->sim, index);
	cluster_find_holder(cluster);
}

static void run_daemon(struct sim_cluster *cluster, u32 index, bool sends_heartbeat)
{
	struct mock_daemon *daemon = &cluster->daemons[index];

	if (daemon->is_unresponsive || !ringnl_sim_is_up(cluster->sim, index) ||
	    ringnl_sim_is_stalled(cluster->sim, index))
		return;
	if (sends_heartbeat) {
		ringnl_lease_record_heartbeat(NODE(cluster, index), CLOCK(cluster, index));
		flush_and_check(cluster, index);
	}
	if (daemon->release_time_ns && daemon->release_time_ns <= cluster_get_time_ns(cluster)) {
		daemon->release_time_ns = 0;
		cluster_release(cluster, index, daemon->release_token);
	}
	if (daemon->release_time_ns)
		cluster->daemon_deadline_ns = ringnl_min(cluster->daemon_deadline_ns,
							 daemon->release_time_ns);
}

static void run_daemons(struct sim_cluster *cluster)
{
	bool sends_heartbeat = cluster_get_time_ns(cluster) >= cluster->heartbeat_time_ns;

	if (sends_heartbeat)
		cluster->heartbeat_time_ns = cluster_get_time_ns(cluster) + SECOND;
	cluster->daemon_deadline_ns = cluster->heartbeat_time_ns;
	for (u32 index = 0; index < cluster->member_count; index++)
		run_daemon(cluster, index, sends_heartbeat);
}

bool cluster_step(struct sim_cluster *cluster, u64 until_ns)
{
	if (cluster->violation)
		return false;
	if (cluster->daemon_deadline_ns <= cluster_get_time_ns(cluster)) {
		run_daemons(cluster);
		return true;
	}
	if (!ringnl_sim_step(cluster->sim, ringnl_min(until_ns, cluster->daemon_deadline_ns)))
		return cluster_get_time_ns(cluster) < until_ns;
	cluster_find_holder(cluster);
	return true;
}

void cluster_run(struct sim_cluster *cluster, u64 duration_ns)
{
	u64 until_ns = cluster_get_time_ns(cluster) + duration_ns;

	while (cluster_step(cluster, until_ns))
		;
}

int cluster_wait_for_leadership(struct sim_cluster *cluster, u64 timeout_ns)
{
	u64 until_ns = cluster_get_time_ns(cluster) + timeout_ns;
	u32 old_count = cluster->leadership_count;

	while (cluster->leadership_count == old_count)
		if (!cluster_step(cluster, until_ns))
			return NO_MEMBER;
	return cluster_find_holder(cluster);
}

const char *cluster_campaign(struct sim_cluster *cluster, u32 index,
			     struct ringnl_campaign_params campaign)
{
	const char *error;

	campaign.stop_timeout_ns = campaign.stop_timeout_ns ?: RINGNL_DEFAULT_STOP_TIMEOUT_NS;
	error = ringnl_lease_campaign(NODE(cluster, index), &campaign, CLOCK(cluster, index));
	flush_and_check(cluster, index);
	return error;
}

const char *cluster_handover(struct sim_cluster *cluster, u32 index, u32 to_id)
{
	const char *error = ringnl_lease_start_handover(NODE(cluster, index),
							to_id ? &to_id : nullptr,
							CLOCK(cluster, index));

	flush_and_check(cluster, index);
	return error;
}

void cluster_withdraw(struct sim_cluster *cluster, u32 index)
{
	ringnl_lease_withdraw(NODE(cluster, index), CLOCK(cluster, index));
	flush_and_check(cluster, index);
}

void cluster_resign(struct sim_cluster *cluster, u32 index)
{
	ringnl_lease_resign(NODE(cluster, index), RINGNL_RESIGN_RESOURCE_ERROR, "resigned",
			    CLOCK(cluster, index));
	flush_and_check(cluster, index);
}

void cluster_release(struct sim_cluster *cluster, u32 index, u64 token)
{
	ringnl_lease_release(NODE(cluster, index), token, CLOCK(cluster, index));
	flush_and_check(cluster, index);
}

static void reset_member(struct sim_cluster *cluster, u32 index)
{
	cluster->daemons[index].reported_holder = 0;
	cluster->daemons[index].release_time_ns = 0;
	cluster->state_loss_time_ns = cluster_get_time_ns(cluster);
}

const char *cluster_join(struct sim_cluster *cluster, u32 index, u32 member_mask, u64 lease_ns)
{
	u32 indexes[32];
	struct ringnl_sim_settings settings = { .members = indexes, .lease_ns = lease_ns };

	for (u32 member = 0; member < ARRAY_SIZE(indexes); member++)
		if (member_mask >> member & 1)
			indexes[settings.member_count++] = member;
	if (!ringnl_sim_is_up(cluster->sim, index))
		reset_member(cluster, index);
	else if (settings.member_count != NODE(cluster, index)->config.peer_count)
		cluster->state_loss_time_ns = cluster_get_time_ns(cluster);
	return ringnl_sim_join(cluster->sim, index, &settings);
}

void cluster_restart(struct sim_cluster *cluster, u32 index)
{
	reset_member(cluster, index);
	ringnl_sim_restart(cluster->sim, index);
}

void cluster_block_link(struct sim_cluster *cluster, u32 index, u32 other)
{
	ringnl_sim_block_link(cluster->sim, index, other);
	ringnl_sim_block_link(cluster->sim, other, index);
}

void cluster_isolate(struct sim_cluster *cluster, u32 index)
{
	for (u32 other = 0; other < cluster->member_count; other++)
		if (other != index)
			cluster_block_link(cluster, index, other);
}

void cluster_block_rx(struct sim_cluster *cluster, u32 index)
{
	for (u32 other = 0; other < cluster->member_count; other++)
		if (other != index)
			ringnl_sim_block_link(cluster->sim, other, index);
}
