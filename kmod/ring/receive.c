// SPDX-License-Identifier: GPL-2.0-only
/* The receive path. A frame goes from the transport to the core within one softirq. */
#include <linux/etherdevice.h>

#include "ring.h"
#include "trace.h"

/*
 * The tag is verified before the lock is taken, so that a flood of forged frames causes little
 * contention. Returns true if @skb was reused for transmission, and so is consumed.
 */
static bool deliver_frame(const struct ringnl_rx_frame *frame, struct sk_buff *skb)
{
	const struct ringnl_binding *binding = frame->binding;
	const struct ethhdr *eth = frame->eth;
	const struct ringnl_header *header = (const void *)(eth + 1);
	const struct ringnl_addr from = { frame->source_mac, binding->dev->ifindex };
	struct ringnl_ring *ring = binding->owner;
	u16 len = be16_to_cpu(header->length);
	bool is_authentic = ringnl_verify_auth_tag(rcu_dereference(ring->keys), eth,
						   ETH_HLEN + len);
	bool is_reused;
	u64 now_ns;

	trace_ringnl_frame_received(binding->dev, eth);
	now_ns = ringnl_ring_lock(ring);
	if (likely(frame->is_reusable)) {
		header = memcpy(ring->rx_buffer, header, len);
		ring->rx_skb = skb;
	}
	if (unlikely(ring->has_left || binding->link_error ||
		     !ether_addr_equal(eth->h_dest, binding->mac)))
		ringnl_count_drop(&ring->node, RINGNL_DROP_INTERFACE);
	else if (likely(is_authentic))
		ringnl_node_receive(&ring->node, &from, header, now_ns);
	else
		ringnl_node_receive_wrong_key(&ring->node, &from, header, now_ns);
	is_reused = frame->is_reusable && !ring->rx_skb;
	ring->rx_skb = NULL;
	ringnl_ring_unlock_and_transmit(ring);
	return is_reused;
}

int ringnl_ring_receive(struct sk_buff *skb, struct net_device *dev, struct packet_type *type,
			struct net_device *orig_dev)
{
	struct ringnl_rx_frame frame;

	if (unlikely(!ringnl_ether_parse_frame(&frame, skb, type))) {
		kfree_skb(skb);
		return NET_RX_DROP;
	}
	if (!deliver_frame(&frame, skb))
		consume_skb(skb);
	if (unlikely(frame.copy))
		kfree(frame.copy);
	return NET_RX_SUCCESS;
}
