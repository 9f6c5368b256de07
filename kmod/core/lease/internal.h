/* SPDX-License-Identifier: GPL-2.0-only */
/* The functions that the files of core/lease call in each other. Hosts use lease.h. */
#ifndef RINGNL_CORE_LEASE_INTERNAL_H
#define RINGNL_CORE_LEASE_INTERNAL_H

#include "lease.h"

/* lease.c */
u64 ringnl_lease_get_timer_ns(const struct ringnl_node *node);

/* voter.c */
enum ringnl_verdict ringnl_voter_decide(struct ringnl_node *node, enum ringnl_request_type type,
					const struct ringnl_claim_id *claim, u64 lease_ns);
void ringnl_voter_release(struct ringnl_node *node, const struct ringnl_claim_id *claim);
u64 ringnl_voter_get_wait_ns(const struct ringnl_node *node);
bool ringnl_voter_check_token(struct ringnl_node *node, u64 token);
u64 ringnl_voter_get_next_token(struct ringnl_node *node);

/* ballot.c */
void ringnl_ballot_open(struct ringnl_node *node, enum ringnl_request_type type, u64 token,
			const struct ringnl_set *skipped);
void ringnl_ballot_retransmit(struct ringnl_node *node);
void ringnl_ballot_count_vote(struct ringnl_node *node, u16 index, enum ringnl_verdict verdict,
			      u64 wait_ns);
u64 ringnl_ballot_get_deadline_ns(const struct ringnl_ballot *ballot);

/* release.c */
void ringnl_release_start(struct ringnl_node *node, u64 token, u16 successor, u64 time_ns);
void ringnl_release_run_timer(struct ringnl_node *node);

/* candidate.c */
bool ringnl_candidate_is_eligible(const struct ringnl_node *node);
void ringnl_candidate_reset(struct ringnl_node *node);
void ringnl_candidate_abort_ballot(struct ringnl_node *node);
void ringnl_candidate_back_off(struct ringnl_node *node);
void ringnl_candidate_delay_preemption(struct ringnl_node *node);
void ringnl_candidate_take_over(struct ringnl_node *node);
void ringnl_candidate_receive_pre_vote(struct ringnl_node *node, u16 index);
void ringnl_candidate_receive_reply(struct ringnl_node *node, u16 index,
				    enum ringnl_verdict verdict);
void ringnl_candidate_run_timer(struct ringnl_node *node);
u64 ringnl_candidate_get_timer_ns(const struct ringnl_node *node);

/* holder.c */
void ringnl_holder_acquire(struct ringnl_node *node, const char *reason);
void ringnl_holder_extend_deadline(struct ringnl_node *node);
void ringnl_holder_renew(struct ringnl_node *node, const struct ringnl_set *skipped);
void ringnl_holder_begin_stopping(struct ringnl_node *node, const char *reason);
void ringnl_holder_end(struct ringnl_node *node, const char *reason, bool has_stopped);
void ringnl_holder_check_deadlines(struct ringnl_node *node);
void ringnl_holder_run_timer(struct ringnl_node *node);
u64 ringnl_holder_get_timer_ns(const struct ringnl_node *node);

/* follower.c */
void ringnl_follower_receive_renewal(struct ringnl_node *node, const struct ringnl_frame *frame,
				     const struct ringnl_claim_id *claim);
void ringnl_follower_receive_release(struct ringnl_node *node, const struct ringnl_claim_id *claim,
				     bool is_successor);
void ringnl_follower_request_handover(struct ringnl_node *node, const u32 *target_id);
void ringnl_follower_run_timer(struct ringnl_node *node);

/* view.c */
struct ringnl_wire_member_info ringnl_view_get_own_info(const struct ringnl_node *node);
void ringnl_view_update_member(struct ringnl_node *node, u16 index,
			       const struct ringnl_wire_member_info *info);
bool ringnl_view_has_higher_priority(const struct ringnl_node *node, u16 index, u16 other);
void ringnl_view_update(struct ringnl_node *node);
size_t ringnl_view_get_len(const struct ringnl_node *node);
void ringnl_view_write(const struct ringnl_node *node, struct ringnl_wire_request *renewal);
bool ringnl_view_is_valid(const struct ringnl_node *node, const struct ringnl_frame *frame);
bool ringnl_view_read(struct ringnl_node *node, const struct ringnl_wire_request *renewal);

static inline struct ringnl_claim_id ringnl_get_own_claim_id(const struct ringnl_node *node,
							     u64 token)
{
	return (struct ringnl_claim_id){ node->config.lease->incarnation, token, node->config.id };
}

static inline bool ringnl_is_same_member(const struct ringnl_claim_id *a,
					 const struct ringnl_claim_id *b)
{
	return a->id == b->id && a->incarnation == b->incarnation;
}

static inline bool ringnl_is_same_claim(const struct ringnl_claim_id *a,
					const struct ringnl_claim_id *b)
{
	return ringnl_is_same_member(a, b) && a->token == b->token;
}

/* An upper bound for a round trip on a LAN, limited to the retransmission interval of L/16. */
static inline u64 ringnl_lease_get_rtt_bound_ns(const struct ringnl_node *node)
{
	return ringnl_min(node->config.lease_ns / 16, NSEC_PER_MSEC);
}

static inline void ringnl_lease_schedule(struct ringnl_node *node)
{
	ringnl_request_timer(node, ringnl_lease_get_timer_ns(node));
}

#endif
