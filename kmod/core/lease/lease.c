// SPDX-License-Identifier: GPL-2.0-only
/* Validates lease frames, and dispatches frames and timers to the other files of the lease. */
#include "internal.h"

static void send_reply(struct ringnl_node *node, const struct ringnl_frame *frame,
		       enum ringnl_verdict verdict)
{
	const struct ringnl_wire_request *request = frame->body;
	struct ringnl_wire_reply *reply;
	u32 wait_us = 0;

	reply = ringnl_link_send_datagram(node, frame->from, RINGNL_KIND_LEASE_REPLY,
					  sizeof(*reply));
	if (!reply)
		return;
	if (verdict != RINGNL_VERDICT_GRANTED)
		wait_us = div64_u64(ringnl_voter_get_wait_ns(node) + NSEC_PER_USEC - 1,
				    NSEC_PER_USEC);
	*reply = (struct ringnl_wire_reply){
		.nonce = request->nonce,
		.highest_token = cpu_to_be64(node->config.lease->voter.highest_token),
		.wait_us = cpu_to_be32(wait_us),
		.info = ringnl_view_get_own_info(node),
		.verdict = verdict,
	};
}

/* Each receive function returns false if @frame is malformed. */
static bool receive_request(struct ringnl_node *node, const struct ringnl_frame *frame)
{
	const struct ringnl_wire_request *request = frame->body;
	const struct ringnl_claim_id claim = { be64_to_cpu(request->incarnation),
					       be64_to_cpu(request->token), frame->from->id };
	u16 index = ringnl_get_peer_index(node, frame->from);
	u64 lease_ns = be64_to_cpu(request->lease_ns);

	if (request->type < RINGNL_REQUEST_PRE_VOTE || request->type > RINGNL_REQUEST_RENEW ||
	    lease_ns < RINGNL_MIN_LEASE_NS || lease_ns > RINGNL_MAX_LEASE_NS ||
	    (request->type != RINGNL_REQUEST_PRE_VOTE && !claim.token) ||
	    (request->type == RINGNL_REQUEST_RENEW && !ringnl_view_is_valid(node, frame)) ||
	    !ringnl_voter_check_token(node, claim.token))
		return false;
	node->config.lease->in_use = true;
	ringnl_view_update_member(node, index, &request->info);
	send_reply(node, frame, ringnl_voter_decide(node, request->type, &claim, lease_ns));
	if (request->type == RINGNL_REQUEST_RENEW)
		ringnl_follower_receive_renewal(node, frame, &claim);
	else if (request->type == RINGNL_REQUEST_PRE_VOTE)
		ringnl_candidate_receive_pre_vote(node, index);
	return true;
}

static bool receive_reply(struct ringnl_node *node, const struct ringnl_frame *frame)
{
	const struct ringnl_wire_reply *reply = frame->body;
	struct ringnl_lease *lease = node->config.lease;
	const struct ringnl_ballot *ballot = &lease->ballot;
	u64 highest_token = be64_to_cpu(reply->highest_token);
	u16 index = ringnl_get_peer_index(node, frame->from);

	if (reply->verdict > RINGNL_VERDICT_STALE_TOKEN ||
	    !ringnl_voter_check_token(node, highest_token))
		return false;
	lease->voter.highest_token = ringnl_max(lease->voter.highest_token, highest_token);
	ringnl_view_update_member(node, index, &reply->info);
	if (ballot->type == RINGNL_REQUEST_NONE || be64_to_cpu(reply->nonce) != ballot->nonce)
		return true;
	if (!ballot->is_retransmitted)
		ringnl_link_update_rtt(frame->from, node->now_ns - ballot->request_time_ns);
	ringnl_ballot_count_vote(node, index, reply->verdict,
				 (u64)be32_to_cpu(reply->wait_us) * NSEC_PER_USEC);
	if (ballot->type == RINGNL_REQUEST_RENEW)
		ringnl_holder_extend_deadline(node);
	else
		ringnl_candidate_receive_reply(node, index, reply->verdict);
	return true;
}

static bool receive_release(struct ringnl_node *node, const struct ringnl_frame *frame)
{
	const struct ringnl_wire_release *release = frame->body;
	const struct ringnl_claim_id claim = { be64_to_cpu(release->incarnation),
					       be64_to_cpu(release->token), frame->from->id };

	if (!ringnl_voter_check_token(node, claim.token))
		return false;
	ringnl_voter_release(node, &claim);
	ringnl_follower_receive_release(node, &claim, release->flags & RINGNL_LEASE_SUCCESSOR);
	return true;
}

static bool receive_handover(struct ringnl_node *node, const struct ringnl_frame *frame)
{
	const struct ringnl_wire_handover *body = frame->body;
	u64 token = node->config.lease->holder.token;
	u32 target_id = be32_to_cpu(body->target_id);

	if (token && token == be64_to_cpu(body->token))
		ringnl_lease_start_handover(node, body->has_target ? &target_id : NULL,
					    node->now_ns);
	return true;
}

static bool dispatch_frame(struct ringnl_node *node, const struct ringnl_frame *frame)
{
	switch (frame->kind) {
	case RINGNL_KIND_LEASE_REQUEST:
		return receive_request(node, frame);
	case RINGNL_KIND_LEASE_REPLY:
		return receive_reply(node, frame);
	case RINGNL_KIND_LEASE_RELEASE:
		return receive_release(node, frame);
	default:
		return receive_handover(node, frame);
	}
}

void ringnl_lease_receive(struct ringnl_node *node, const struct ringnl_frame *frame)
{
	if (!node->config.lease || frame->from->is_self) {
		ringnl_count_drop(node, RINGNL_DROP_UNKNOWN_PEER);
		return;
	}
	ringnl_holder_check_deadlines(node);
	if (!dispatch_frame(node, frame))
		ringnl_count_drop(node, RINGNL_DROP_MALFORMED);
	ringnl_lease_schedule(node);
}

void ringnl_lease_run_timer(struct ringnl_node *node)
{
	if (!node->config.lease)
		return;
	ringnl_holder_check_deadlines(node);
	ringnl_release_run_timer(node);
	ringnl_follower_run_timer(node);
	if (node->config.lease->holder.token)
		ringnl_holder_run_timer(node);
	else
		ringnl_candidate_run_timer(node);
	ringnl_lease_schedule(node);
}

u64 ringnl_lease_get_timer_ns(const struct ringnl_node *node)
{
	const struct ringnl_lease *lease = node->config.lease;
	u64 timer_ns = lease->holder.token ? ringnl_holder_get_timer_ns(node) :
					     ringnl_candidate_get_timer_ns(node);

	if (lease->follower.has_holder)
		timer_ns = ringnl_min(timer_ns, lease->follower.lease_expiry_ns);
	if (lease->release.remaining_sends)
		timer_ns = ringnl_min(timer_ns, lease->release.send_time_ns);
	return ringnl_max(timer_ns, node->now_ns);
}
