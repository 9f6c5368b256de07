/* SPDX-License-Identifier: GPL-2.0-only */
/* The state of the lease. Hosts allocate it, but access it only through lease.h. */
#ifndef RINGNL_CORE_LEASE_STATE_H
#define RINGNL_CORE_LEASE_STATE_H

#include "core/wire.h"

/* Identifies one claim, and the leadership that results from it. */
struct ringnl_claim_id {
	u64 incarnation;
	u64 token;
	u32 id;
};

struct ringnl_voter {
	struct ringnl_claim_id promised;
	u64 promise_end_ns;
	u64 abstain_end_ns;
	u64 highest_token;
	bool released; /* the promised claim has been released */
};

/* One request to all members, which is retransmitted to those that have not granted it. */
struct ringnl_ballot {
	u64 nonce;
	u64 token;
	u64 request_time_ns;
	u64 lease_ns;
	u64 retransmit_time_ns;
	u64 refusal_end_ns; /* when the first voter that refused the last transmission can grant */
	struct ringnl_set granted;
	struct ringnl_set skipped; /* members that get only retransmissions */
	u16 grant_count;
	u16 refusal_count; /* since the last transmission */
	u8 type; /* enum ringnl_request_type */
	bool is_retransmitted;
	bool has_majority;
};

/* A delay that doubles with each failure. */
struct ringnl_backoff {
	u64 duration_ns;
	u64 end_ns;
};

struct ringnl_candidate {
	struct ringnl_campaign_params campaign;
	u64 heartbeat_deadline_ns;
	struct ringnl_backoff backoff; /* both backoffs outlast the campaign */
	struct ringnl_backoff preempt_backoff;
	u64 pre_vote_time_ns; /* the earliest time of the next pre-vote */
	u64 jitter_ns;
	u64 successor_until_ns; /* when this node's role as the named successor expires */
	u64 deferral_end_ns; /* limits deferral to the pre-votes of preferred candidates */
	u8 timeout_count; /* consecutive ballots that timed out */
	u8 yield_count; /* successful pre-votes yielded to a preferred candidate */
	bool should_yield; /* a preferred candidate replied to the current pre-vote */
	bool campaigning;
};

struct ringnl_holder {
	u64 token; /* 0 without a leadership */
	u64 acquired_ns;
	u64 deadline_ns;
	u64 grace_ns; /* from SIGTERM to SIGKILL, and from SIGKILL to the deadline */
	u64 renew_time_ns;
	u64 stop_time_ns; /* when the holder began to stop its resources, or 0 */
	u64 stop_deadline_ns;
	u64 lost_time_ns;
	const char *stop_reason;
	u32 target_id; /* the successor that a handover requested, or 0 */
	bool has_view_changed; /* the next renewal must go to all members */
};

/* A release that has not yet been sent RELEASE_SEND_COUNT times. */
struct ringnl_pending_release {
	u64 token;
	u64 send_time_ns;
	u16 successor;
	u8 remaining_sends;
};

/* A handover that was requested on this node while another member holds the lease. */
struct ringnl_handover_request {
	struct ringnl_wire_handover body;
	u8 remaining_sends;
};

/* The state of the members, as the holder distributes it in its renewals. */
struct ringnl_membership_view {
	struct ringnl_set sets[RINGNL_VIEW_SET_COUNT];
	u16 successor; /* an index; the holder's own if there is no successor */
	u8 other_voter_count;
};

/* What this node knows about another member that holds the lease. */
struct ringnl_follower {
	struct ringnl_claim_id holder;
	u64 lease_expiry_ns;
	u8 hello_index; /* on the successor: the member whose session was checked last */
	bool has_holder;
	bool holder_can_vote;
	bool has_view; /* false if the holder's member list differs */
	bool released; /* the holder has released its claim */
};

struct ringnl_lease_member {
	u64 alive_until_ns;
	u64 stable_since_ns; /* when it last became a live candidate */
	u64 grant_deadline_ns; /* the deadline that its grants to this leadership allow */
	u32 priority;
	u8 flags; /* RINGNL_LEASE_* */
	bool list_differs;
};

struct ringnl_lease {
	u64 incarnation; /* random: distinguishes this node from an earlier boot or a clone */
	bool in_use; /* there is a holder or a candidate, so live members send frames */
	struct ringnl_voter voter;
	struct ringnl_ballot ballot;
	struct ringnl_candidate candidate;
	struct ringnl_holder holder;
	struct ringnl_pending_release release;
	struct ringnl_handover_request handover;
	struct ringnl_follower follower;
	struct ringnl_membership_view view;
	struct ringnl_lease_member members[RINGNL_MAX_MEMBERS]; /* indexed like config.peers */
};

#endif
