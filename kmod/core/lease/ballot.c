// SPDX-License-Identifier: GPL-2.0-only
/*
 * A ballot sends one request to the members and counts their grants. A retransmission keeps the
 * nonce and request_time_ns, so a reply to any transmission counts.
 */
#include "internal.h"

/* Returns request time + 0.8 L: 0.98 of the promise if the holder is 10% slow, a voter 10% fast. */
u64 ringnl_ballot_get_deadline_ns(const struct ringnl_ballot *ballot)
{
	return ballot->request_time_ns + div64_u64(ballot->lease_ns * 4, 5);
}

void ringnl_ballot_count_vote(struct ringnl_node *node, u16 index, enum ringnl_verdict verdict,
			      u64 wait_ns)
{
	struct ringnl_lease *lease = node->config.lease;
	struct ringnl_lease_member *member = &lease->members[index];
	struct ringnl_ballot *ballot = &lease->ballot;

	if (ringnl_set_has(&ballot->granted, index))
		return;
	if (verdict != RINGNL_VERDICT_GRANTED) {
		ballot->refusal_count++;
		ballot->refusal_end_ns = ringnl_min(ballot->refusal_end_ns, node->now_ns + wait_ns);
		return;
	}
	ringnl_set_add(&ballot->granted, index);
	ballot->grant_count++;
	ballot->has_majority = ballot->grant_count >= ringnl_get_majority(node);
	if (ballot->type != RINGNL_REQUEST_PRE_VOTE)
		member->grant_deadline_ns = ringnl_max(member->grant_deadline_ns,
						       ringnl_ballot_get_deadline_ns(ballot));
}

static void request_own_vote(struct ringnl_node *node)
{
	const struct ringnl_ballot *ballot = &node->config.lease->ballot;
	struct ringnl_claim_id self = ringnl_get_own_claim_id(node, ballot->token);
	enum ringnl_verdict verdict;

	verdict = ringnl_voter_decide(node, ballot->type, &self, ballot->lease_ns);
	ringnl_ballot_count_vote(node, node->config.self, verdict, ringnl_voter_get_wait_ns(node));
}

static void send_requests(struct ringnl_node *node)
{
	struct ringnl_lease *lease = node->config.lease;
	struct ringnl_ballot *ballot = &lease->ballot;
	bool is_renewal = ballot->type == RINGNL_REQUEST_RENEW;
	const struct ringnl_wire_request base_request = {
		.nonce = cpu_to_be64(ballot->nonce),
		.incarnation = cpu_to_be64(lease->incarnation),
		.token = cpu_to_be64(ballot->token),
		.lease_ns = cpu_to_be64(ballot->lease_ns),
		.info = ringnl_view_get_own_info(node),
		.type = ballot->type,
	};
	size_t len = sizeof(base_request) + (is_renewal ? ringnl_view_get_len(node) : 0);

	ballot->refusal_count = 0;
	ballot->refusal_end_ns = RINGNL_NEVER;
	for (u16 index = 0; index < node->config.peer_count; index++) {
		struct ringnl_wire_request *request;

		if (ringnl_set_has(&ballot->granted, index) ||
		    ringnl_set_has(&ballot->skipped, index))
			continue;
		if (index == node->config.self) {
			request_own_vote(node);
			continue;
		}
		request = ringnl_link_send_datagram(node, &node->config.peers[index],
						    RINGNL_KIND_LEASE_REQUEST, len);
		if (!request)
			continue;
		*request = base_request;
		if (!is_renewal)
			continue;
		ringnl_view_write(node, request);
		if (index == lease->view.successor)
			request->info.flags |= RINGNL_LEASE_SUCCESSOR;
	}
}

/* @skipped may be NULL. With a single member, has_majority may already be set on return. */
void ringnl_ballot_open(struct ringnl_node *node, enum ringnl_request_type type, u64 token,
			const struct ringnl_set *skipped)
{
	struct ringnl_ballot *ballot = &node->config.lease->ballot;
	u64 lease_ns = node->config.lease_ns;
	/* A candidate retries early: its request may only open a session or overtake a release. */
	u64 delay_ns = type == RINGNL_REQUEST_RENEW ? lease_ns / 16 :
						      ringnl_lease_get_rtt_bound_ns(node);

	*ballot = (struct ringnl_ballot){
		.nonce = ballot->nonce + 1,
		.token = token,
		.request_time_ns = node->now_ns,
		.lease_ns = lease_ns,
		.retransmit_time_ns = node->now_ns + delay_ns,
		.type = type,
	};
	if (skipped)
		ballot->skipped = *skipped;
	send_requests(node);
}

void ringnl_ballot_retransmit(struct ringnl_node *node)
{
	struct ringnl_ballot *ballot = &node->config.lease->ballot;
	u64 interval_ns = ballot->lease_ns / 16;

	ballot->retransmit_time_ns = ballot->request_time_ns + interval_ns;
	if (ballot->retransmit_time_ns <= node->now_ns)
		ballot->retransmit_time_ns = node->now_ns + interval_ns;
	ballot->is_retransmitted = true;
	ballot->skipped = (struct ringnl_set){};
	send_requests(node);
}
