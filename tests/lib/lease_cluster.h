/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A simulated cluster for the tests of the lease. Each member has a mock of the `ringnl run`
 * daemon. After every step it checks that at most one member holds the lease and that tokens
 * increase. A member's id is its index plus 1.
 */
#ifndef RINGNL_TESTS_LEASE_CLUSTER_H
#define RINGNL_TESTS_LEASE_CLUSTER_H

#include "core/lease/lease.h"
#include "sim_control.h"

#define MS 1000000ULL
#define SECOND 1000000000ULL
#define NO_MEMBER (-1)

struct mock_daemon {
	u64 stop_duration_ns; /* from the STOPPING event to the release */
	bool is_unresponsive; /* sends no heartbeat and no release */

	u64 release_time_ns; /* 0 if no release is pending */
	u64 release_token;
	/* Of the last event of each kind, in simulator time. */
	u64 event_times_ns[__RINGNL_EVENT_COUNT];
	u32 event_counts[__RINGNL_EVENT_COUNT];
	const char *reason; /* of the last event */
	u32 reported_holder; /* the holder's id according to the events, or 0 */
};

struct sim_cluster {
	struct ringnl_sim *sim;
	u32 member_count;
	u32 leadership_count;
	u64 lease_ns;
	u64 token; /* of the last leadership */
	u64 acquire_time_ns;
	u64 state_loss_time_ns; /* when a member last lost its state, or the list size changed */
	bool wall_clocks_differ;
	const char *violation; /* describes a violated invariant, or NULL */
	/* Optional. Returns false to drop @frame. */
	bool (*filter)(struct sim_cluster *cluster, const struct ringnl_sim_frame *frame);
	void (*observer)(void *context, u32 index, enum ringnl_event event, const char *reason);
	void *context;

	u64 heartbeat_time_ns;
	u64 daemon_deadline_ns;
	struct mock_daemon daemons[];
};

/* Creates a cluster whose members have just joined. Overrides the shape and hooks of @setup. */
struct sim_cluster *cluster_new(struct ringnl_sim_setup setup);
void cluster_free(struct sim_cluster *cluster);

u64 cluster_get_time_ns(const struct sim_cluster *cluster);
struct ringnl_lease_status cluster_get_status(struct sim_cluster *cluster, u32 index);
/* Returns the holder's index, or NO_MEMBER. Records a violation if there are two holders. */
int cluster_find_holder(struct sim_cluster *cluster);
/* Returns whether all running members report the current holder and token. */
bool cluster_has_agreement(struct sim_cluster *cluster);

/* These three stop early at a violation. */
bool cluster_step(struct sim_cluster *cluster, u64 until_ns);
void cluster_run(struct sim_cluster *cluster, u64 duration_ns);
/* Waits for a new leadership. */
int cluster_wait_for_leadership(struct sim_cluster *cluster, u64 timeout_ns);

const char *cluster_campaign(struct sim_cluster *cluster, u32 index,
			     struct ringnl_campaign_params campaign);
/* @to_id 0 selects any candidate. */
const char *cluster_handover(struct sim_cluster *cluster, u32 index, u32 to_id);
void cluster_withdraw(struct sim_cluster *cluster, u32 index);
void cluster_resign(struct sim_cluster *cluster, u32 index);
void cluster_release(struct sim_cluster *cluster, u32 index, u64 token);

/*
 * Joins or reconfigures member @index. @member_mask has a bit for each index in its list. If
 * @lease_ns is 0, the value of the setup applies.
 */
const char *cluster_join(struct sim_cluster *cluster, u32 index, u32 member_mask, u64 lease_ns);
void cluster_restart(struct sim_cluster *cluster, u32 index);
void cluster_block_link(struct sim_cluster *cluster, u32 index, u32 other);
void cluster_isolate(struct sim_cluster *cluster, u32 index);
void cluster_block_rx(struct sim_cluster *cluster, u32 index);

#endif
