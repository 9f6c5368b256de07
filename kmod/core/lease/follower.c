// SPDX-License-Identifier: GPL-2.0-only
/* The follower tracks the holder, the expiry of its lease, and the named successor. */
#include "internal.h"

#define HANDOVER_SEND_COUNT 4

static void send_handover(struct ringnl_node *node, struct ringnl_peer *holder)
{
	struct ringnl_handover_request *request = &node->config.lease->handover;
	struct ringnl_wire_handover *body;

	request->remaining_sends--;
	body = ringnl_link_send_datagram(node, holder, RINGNL_KIND_LEASE_HANDOVER, sizeof(*body));
	if (body)
		*body = request->body;
}

/* Sends a handover request to the holder now, and again after each of its next three renewals. */
void ringnl_follower_request_handover(struct ringnl_node *node, const u32 *target_id)
{
	struct ringnl_lease *lease = node->config.lease;

	lease->handover = (struct ringnl_handover_request){
		.body.token = cpu_to_be64(lease->follower.holder.token),
		.body.target_id = cpu_to_be32(target_id ? *target_id : 0),
		.body.has_target = !!target_id,
		.remaining_sends = HANDOVER_SEND_COUNT,
	};
	send_handover(node, ringnl_find_member(&node->config, lease->follower.holder.id));
}

static void open_session(struct ringnl_node *node, u16 index)
{
	if (index < node->config.peer_count && index != node->config.self)
		ringnl_link_open(node, &node->config.peers[index]);
}

/*
 * Opens the sessions between the successor and the other members, so that a failover needs no
 * handshake. Only an end that has restarted knows that a session is lost, so both ends do this.
 */
static void open_successor_sessions(struct ringnl_node *node,
				    const struct ringnl_wire_request *renewal)
{
	struct ringnl_lease *lease = node->config.lease;

	if (!(renewal->info.flags & RINGNL_LEASE_SUCCESSOR)) {
		open_session(node, renewal->successor);
	} else if (lease->candidate.successor_until_ns) {
		if (++lease->follower.hello_index >= node->config.peer_count)
			lease->follower.hello_index = 0;
		open_session(node, lease->follower.hello_index);
	} else {
		for (u16 index = 0; index < node->config.peer_count; index++)
			open_session(node, index);
	}
}

static bool is_outdated(const struct ringnl_node *node, const struct ringnl_claim_id *claim)
{
	const struct ringnl_lease *lease = node->config.lease;
	const struct ringnl_follower *follower = &lease->follower;

	if (lease->holder.token)
		return true;
	if (ringnl_is_same_claim(claim, &follower->holder))
		return follower->released;
	return follower->has_holder && claim->token < follower->holder.token;
}

/* A renewal identifies the holder even if this node's voter refuses it. */
void ringnl_follower_receive_renewal(struct ringnl_node *node, const struct ringnl_frame *frame,
				     const struct ringnl_claim_id *claim)
{
	const struct ringnl_wire_request *renewal = frame->body;
	struct ringnl_lease *lease = node->config.lease;
	struct ringnl_follower *follower = &lease->follower;
	bool is_new = !follower->has_holder || !ringnl_is_same_claim(claim, &follower->holder);
	u64 lease_ns = be64_to_cpu(renewal->lease_ns);

	if (is_outdated(node, claim))
		return;
	if (is_new) {
		lease->release.remaining_sends = 0;
		ringnl_candidate_reset(node);
		if (be64_to_cpu(lease->handover.body.token) != claim->token)
			lease->handover.remaining_sends = 0;
	}
	follower->holder = *claim;
	follower->has_holder = true;
	follower->released = false;
	follower->lease_expiry_ns = node->now_ns + lease_ns;
	follower->holder_can_vote = renewal->info.flags & RINGNL_LEASE_CAN_VOTE;
	follower->has_view = ringnl_view_read(node, renewal);
	open_successor_sessions(node, renewal);
	lease->candidate.successor_until_ns = renewal->info.flags & RINGNL_LEASE_SUCCESSOR ?
						      follower->lease_expiry_ns + lease_ns :
						      0;
	if (lease->handover.remaining_sends)
		send_handover(node, frame->from);
	if (is_new)
		ringnl_host_emit_event(node, RINGNL_EVENT_HOLDER,
				       "received a renewal from that member");
}

void ringnl_follower_receive_release(struct ringnl_node *node, const struct ringnl_claim_id *claim,
				     bool is_successor)
{
	struct ringnl_lease *lease = node->config.lease;
	struct ringnl_follower *follower = &lease->follower;

	if (!follower->has_holder || !ringnl_is_same_claim(claim, &follower->holder))
		return;
	follower->has_holder = false;
	follower->released = true;
	follower->lease_expiry_ns = node->now_ns;
	lease->in_use = !follower->has_view ||
			node->config.peers[lease->view.successor].id != claim->id;
	ringnl_candidate_reset(node);
	ringnl_host_emit_event(node, RINGNL_EVENT_HOLDER, "the holder released the lease");
	if (is_successor)
		ringnl_candidate_take_over(node);
}

void ringnl_follower_run_timer(struct ringnl_node *node)
{
	struct ringnl_follower *follower = &node->config.lease->follower;

	if (!follower->has_holder || node->now_ns < follower->lease_expiry_ns)
		return;
	follower->has_holder = false;
	ringnl_host_emit_event(node, RINGNL_EVENT_HOLDER,
			       "no renewal received within the lease duration");
}
