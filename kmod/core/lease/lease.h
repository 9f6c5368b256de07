/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The majority lease: at most one holder at any instant. docs/lease.md specifies the protocol.
 *
 * After every call into the core, the host reads ringnl_lease_get_leadership(), publishes the
 * deadline to its fence and sends the signals that are due. Only then may it transmit the frames of
 * that call: one of them may be the release that lets the next holder start.
 *
 * Events, each with a reason:
 *   ACQUIRED  this node holds the lease
 *   STOPPING  stop the resources, then call ringnl_lease_release(); only with has_resources
 *   LOST      the leadership ended, with or without an earlier STOPPING
 *   HOLDER    another node holds the lease now, or none does
 */
#ifndef RINGNL_CORE_LEASE_LEASE_H
#define RINGNL_CORE_LEASE_LEASE_H

#include "core/link/link.h"
#include "state.h"

#define RINGNL_PREEMPT_DELAY_NS (10ULL * NSEC_PER_SEC) /* before a candidate may preempt */
#define RINGNL_MIN_BACKOFF_NS (1ULL * NSEC_PER_SEC) /* or 2 L if longer; doubles per failure */
#define RINGNL_MAX_BACKOFF_NS (60ULL * NSEC_PER_SEC)
#define RINGNL_MAX_PREEMPT_BACKOFF_NS (64 * RINGNL_PREEMPT_DELAY_NS)

/**
 * struct ringnl_leadership - this node's leadership; all 0 without one
 * @token: a command that was started with a different token must get SIGKILL now
 * @sigterm_time_ns: when to send SIGTERM to the command: at 0.6 L, or the time of STOPPING
 * @sigkill_time_ns: when to send SIGKILL: at 0.7 L, or at the stop timeout if that is earlier
 * @deadline_ns: the lease is held while now < deadline_ns, which is at 0.8 L
 *
 * The core requests the timer for each time. Without a command, the signal times are RINGNL_NEVER.
 */
struct ringnl_leadership {
	u64 token;
	u64 sigterm_time_ns;
	u64 sigkill_time_ns;
	u64 deadline_ns;
};

struct ringnl_lease_status {
	u64 token; /* token and holder are valid only if has_holder */
	u64 abstain_ns; /* the remaining time of the abstention */
	u64 backoff_ns; /* the remaining time of the backoff */
	u32 holder;
	s32 spare_votes; /* live voters minus the majority; 0 without a holder or candidate */
	bool has_holder;
	bool held;
	bool stopping;
};

struct ringnl_member_status {
	bool alive;
	bool candidate;
	bool list_differs;
};

/*
 * Commands. Those that return a string return NULL, or an error message without changing state.
 * @reason is reported in events, and must stay valid until LOST. All may be called without a member
 * list.
 */

/* Starts a campaign, or updates its parameters and keeps the lease. Counts as a heartbeat. */
const char *ringnl_lease_campaign(struct ringnl_node *node,
				  const struct ringnl_campaign_params *campaign, u64 now_ns);

/* Ends the campaign and any leadership at once. To stop gracefully, resign and release first. */
void ringnl_lease_withdraw(struct ringnl_node *node, u64 now_ns);

/* Reports that @token is no longer in use, so the successor need not wait. Valid after LOST. */
void ringnl_lease_release(struct ringnl_node *node, u64 token, u64 now_ns);

/* Gives up the lease if it is held. @cause determines when this node is a candidate again. */
void ringnl_lease_resign(struct ringnl_node *node, enum ringnl_resign cause, const char *reason,
			 u64 now_ns);

/* Without one call per RINGNL_HEARTBEAT_TIMEOUT_NS, the node neither keeps nor claims a lease. */
void ringnl_lease_record_heartbeat(struct ringnl_node *node, u64 now_ns);

/* On any member, starts a handover to *@target_id, or to the successor if @target_id is NULL. */
const char *ringnl_lease_start_handover(struct ringnl_node *node, const u32 *target_id, u64 now_ns);

/* These are read-only, so ringnl_host_emit_event() may call them. They require config.lease. */
struct ringnl_leadership ringnl_lease_get_leadership(const struct ringnl_node *node);
struct ringnl_lease_status ringnl_lease_get_status(const struct ringnl_node *node, u64 now_ns);
struct ringnl_member_status ringnl_lease_get_member_status(const struct ringnl_node *node,
							   u16 index, u64 now_ns);

/* Returns when the last leadership ended, which precedes its LOST event if the timer was late. */
static inline u64 ringnl_lease_get_lost_time_ns(const struct ringnl_node *node)
{
	return node->config.lease->holder.lost_time_ns;
}

/* For node.c. node->config is still the old one in check_config, and the new one in configure. */
const char *ringnl_lease_check_config(const struct ringnl_node *node,
				      const struct ringnl_config *config);
void ringnl_lease_configure(struct ringnl_node *node, const struct ringnl_config *old);
void ringnl_lease_receive(struct ringnl_node *node, const struct ringnl_frame *frame);
void ringnl_lease_run_timer(struct ringnl_node *node);
void ringnl_lease_leave(struct ringnl_node *node);

#endif
