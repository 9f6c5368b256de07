/* SPDX-License-Identifier: GPL-2.0-only */
/* Campaigns: a node is a candidate for the lease while a process keeps a netlink socket open. */
#ifndef RINGNL_FAILOVER_CAMPAIGN_H
#define RINGNL_FAILOVER_CAMPAIGN_H

#include "core/lease/lease.h"
#include "fence.h"
#include "pidns.h"
#include "ring/ring.h"

/**
 * struct ringnl_campaign_owner - the campaigning process; protected by the ring's lock
 * @portid: of its socket; constant
 * @fences: never NULL; replacing it also requires ringnl_mutex
 * @deadline_ns: the deadline last written to @fences
 * @command: its init is ring->last_command, or NULL once all its processes have been sent SIGKILL
 * @token: of the leadership under which @command runs
 * @command_deadline_ns: the lease deadline of that leadership
 * @has_sent_sigterm: @command has been sent SIGTERM
 * @must_kill: the campaign is ending, so @command is killed regardless of the lease
 * @ineligible_reason: from the last campaign request, or empty
 * @conflict: describes an address conflict; from the same request, or empty
 * @stop_reason: the core points to it from the STOPPING event until the LOST event
 */
struct ringnl_campaign_owner {
	u32 portid;
	struct ringnl_fences *fences;
	u64 deadline_ns;
	struct ringnl_pidns command;
	u64 token;
	u64 command_deadline_ns;
	bool has_sent_sigterm;
	bool must_kill;
	char ineligible_reason[RINGNL_REASON_SIZE];
	char conflict[RINGNL_REASON_SIZE];
	char stop_reason[RINGNL_REASON_SIZE];
};

/* A parsed RINGNL_CMD_CAMPAIGN. Absent strings are empty. @portid has acquired @fences. */
struct ringnl_campaign_request {
	struct ringnl_campaign_params params;
	struct ringnl_fences *fences;
	const char *ineligible_reason;
	const char *conflict;
	u32 portid;
};

/* This and the next two functions require ringnl_mutex. */
static inline bool ringnl_campaign_is_owner(const struct ringnl_ring *ring, u32 portid)
{
	return ring->campaign_owner && ring->campaign_owner->portid == portid;
}

/* Returns -EBUSY if socket @portid campaigns elsewhere, or another socket does in @ring. */
int ringnl_campaign_check_socket(const struct ringnl_ring *ring, u32 portid,
				 struct netlink_ext_ack *extack);

/* Start or update the campaign. On success, @request->fences is the previous list or NULL. */
int ringnl_campaign_start(struct ringnl_ring *ring, struct ringnl_campaign_request *request,
			  struct netlink_ext_ack *extack);

/* Under the lock of a ring with a campaign owner. An empty @reason selects @cause's default. */
int ringnl_campaign_register_command(struct ringnl_ring *ring, u64 token, pid_t pid, u64 now_ns,
				     struct netlink_ext_ack *extack);
void ringnl_campaign_resign(struct ringnl_ring *ring, enum ringnl_resign cause, const char *reason,
			    u64 now_ns);

/* End the campaign of a closed socket, and release its fences. Takes ringnl_mutex. */
void ringnl_campaign_release_socket(struct net *net, u32 portid);

#endif
