// SPDX-License-Identifier: GPL-2.0-only
/* Releases the promises of an ended leadership or claim. With no reply, a release is repeated. */
#include "internal.h"

#define RELEASE_SEND_COUNT 3

static void send_release(struct ringnl_node *node, u16 index, u8 flags)
{
	const struct ringnl_lease *lease = node->config.lease;
	struct ringnl_wire_release *release;

	if (index == node->config.self)
		return;
	release = ringnl_link_send_datagram(node, &node->config.peers[index],
					    RINGNL_KIND_LEASE_RELEASE, sizeof(*release));
	if (!release)
		return;
	release->incarnation = cpu_to_be64(lease->incarnation);
	release->token = cpu_to_be64(lease->release.token);
	release->flags = flags;
}

void ringnl_release_run_timer(struct ringnl_node *node)
{
	struct ringnl_pending_release *pending = &node->config.lease->release;
	struct ringnl_claim_id self = ringnl_get_own_claim_id(node, pending->token);

	if (!pending->remaining_sends || node->now_ns < pending->send_time_ns)
		return;
	pending->remaining_sends--;
	pending->send_time_ns = node->now_ns + ringnl_lease_get_rtt_bound_ns(node) / 2;
	ringnl_voter_release(node, &self);
	for (u16 index = 0; index < node->config.peer_count; index++)
		if (index != pending->successor)
			send_release(node, index, 0);
	/* Send to the successor last, so that the other voters can already grant its claim. */
	send_release(node, pending->successor, RINGNL_LEASE_SUCCESSOR);
}

void ringnl_release_start(struct ringnl_node *node, u64 token, u16 successor, u64 time_ns)
{
	node->config.lease->release = (struct ringnl_pending_release){
		.token = token,
		.send_time_ns = time_ns,
		.successor = successor,
		.remaining_sends = RELEASE_SEND_COUNT,
	};
	ringnl_release_run_timer(node);
}
