/* SPDX-License-Identifier: GPL-2.0-only */
/* The steps of an election, which the core reports to the host while tracing is enabled. */
#ifndef RINGNL_CORE_ELECT_TRACE_H
#define RINGNL_CORE_ELECT_TRACE_H

#include "alg.h"

/* Each comment ends with the meaning of ringnl_trace.value, if the step has one. */
enum ringnl_step {
	RINGNL_STEP_ATTEMPT, /* the caller sends START, so the attempt counts in the outcome */
	RINGNL_STEP_BEGIN, /* the algorithm starts here: the node's position */
	RINGNL_STEP_SEND, /* a link delivers its messages in this order: the port */
	RINGNL_STEP_RECEIVE, /* the algorithm receives a message: the port */
	RINGNL_STEP_ROUND, /* the node closes a round: how late, in ns */
	RINGNL_STEP_TIMER, /* the algorithm's timer fires */
	RINGNL_STEP_ROLE, /* enum ringnl_role */
	RINGNL_STEP_PHASE, /* the phase number */
	RINGNL_STEP_PARENT, /* the port towards the root of a tree */
	RINGNL_STEP_DECIDE, /* the leader's id */
	RINGNL_STEP_STATE, /* a callback has returned: the round or time of the timer, or 0 */
	RINGNL_STEP_ABORT, /* this node aborts the attempt: enum ringnl_cause */
};

/* The names of enum ringnl_role, in the format of uapi/enums.h. */
/* clang-format off */
#define RINGNL_ROLES(row) \
	row(RINGNL_ROLE_IDLE, "idle", "IDLE") \
	row(RINGNL_ROLE_CANDIDATE, "candidate", "CANDIDATE") \
	row(RINGNL_ROLE_DEFEATED, "defeated", "DEFEATED") \
	row(RINGNL_ROLE_RELAY, "relay", "RELAY") \
	row(RINGNL_ROLE_HOLDER, "holder", "HOLDER") \
	row(RINGNL_ROLE_LEADER, "leader", "LEADER") \
	row(RINGNL_ROLE_FOLLOWER, "follower", "FOLLOWER")
/* clang-format on */

struct ringnl_trace {
	enum ringnl_step step;
	const struct ringnl_alg *alg;
	u64 attempt;
	u64 round; /* the message's, or else the last that the node closed */
	u64 value;
	const struct ringnl_peer *peer; /* where the value is a port */
	const struct ringnl_msg *msg; /* SEND and RECEIVE */
	const __be32 *variables; /* the rest is for STATE */
	u32 variable_count;
	u64 remaining_ns; /* until the timer fires; 0 in rounds */
};

#endif
