/* SPDX-License-Identifier: GPL-2.0-only */
/* Binds rings to Ethernet interfaces, and builds and parses frames. Bindings change under RTNL. */
#ifndef RINGNL_TRANSPORT_ETHER_H
#define RINGNL_TRANSPORT_ETHER_H

#include <linux/etherdevice.h>
#include <linux/hashtable.h>

#include "core/wire.h"

/* Installed directly as packet_type.func, which saves an indirect call per frame. */
typedef int ringnl_receive_fn(struct sk_buff *skb, struct net_device *dev, struct packet_type *type,
			      struct net_device *orig_dev);

/* State shared by all rings that are bound to one interface. */
struct ringnl_device {
	struct packet_type packet_type;
	DECLARE_HASHTABLE(bindings, 6); /* keyed by ring_hash, read under RCU */
	atomic_long_t dropped[__RINGNL_DROP_COUNT]; /* frames that matched no binding */
	struct list_head list; /* in ringnl_net.devices */
	netdevice_tracker tracker;
	u32 binding_count;
};

/* The attachment of one ring, @owner, to one interface. */
struct ringnl_binding {
	struct hlist_node hash_node;
	struct ringnl_device *device;
	struct net_device *dev;
	void *owner;
	const char *link_error; /* why frames cannot pass, or NULL; under the ring's lock */
	u32 ring_hash;
	u8 mac[ETH_ALEN] __aligned(2); /* at join time; peers identify the node by it */
};

struct ringnl_bindings {
	struct list_head unused_devices; /* after detach: devices with no binding left */
	u32 count;
	struct ringnl_binding entries[];
};

/**
 * struct ringnl_rx_frame - a received frame whose tag has not been verified yet
 * @binding: matched by the frame's interface and ring hash
 * @eth: the whole frame, contiguous
 * @copy: same as @eth if the frame was copied out of the skb, or NULL; the caller frees it
 * @source_mac: the source MAC address in @eth
 * @is_reusable: the skb may be passed to ringnl_ether_queue_frame()
 */
struct ringnl_rx_frame {
	struct ringnl_binding *binding;
	const struct ethhdr *eth;
	void *copy;
	u64 source_mac;
	bool is_reusable;
};

/* Return an error message, or NULL. Only the second treats a down interface as an error. */
const char *ringnl_validate_netdev(struct net_device *dev);
const char *ringnl_binding_get_link_error(const struct ringnl_binding *binding);

/* Append a binding to @dev, unless one exists. @bindings must have capacity for it. */
int ringnl_bindings_add(struct ringnl_bindings *bindings, struct list_head *devices,
			struct net_device *dev, ringnl_receive_fn *receive);
bool ringnl_bindings_are_equal(const struct ringnl_bindings *a, const struct ringnl_bindings *b);

/* Publish @bindings, so that received frames with @ring_hash are delivered to @owner. */
void ringnl_bindings_attach(struct ringnl_bindings *bindings, void *owner, u32 ring_hash);

/* Detach, even if never attached, then wait for an RCU grace period, then free. */
void ringnl_bindings_detach(struct ringnl_bindings *bindings);
void ringnl_bindings_free(struct ringnl_bindings *bindings);

/* Returns a linear copy of a frame that is paged, or has a VLAN tag left between its headers. */
struct ethhdr *ringnl_ether_copy_frame(const struct sk_buff *skb);

/*
 * Append a frame for @mac to @queue. Returns its @len bytes of payload, which the tag follows, or
 * NULL if allocation fails. Sets *@reusable to NULL if the frame takes over that skb.
 */
void *ringnl_ether_queue_frame(const struct ringnl_binding *binding, u64 mac, size_t len,
			       struct sk_buff_head *queue, struct sk_buff **reusable);

/* Consumes @skb. Returns false if the interface dropped it or is congested. */
bool ringnl_ether_send_frame(struct sk_buff *skb);

static inline struct ringnl_binding *ringnl_bindings_find(struct ringnl_bindings *bindings,
							  int ifindex)
{
	for (u32 i = 0; i < bindings->count; i++) {
		if (bindings->entries[i].dev->ifindex == ifindex)
			return &bindings->entries[i];
	}
	return NULL;
}

static inline struct ringnl_binding *ringnl_device_find_binding(struct ringnl_device *device,
								u32 ring_hash)
{
	struct ringnl_binding *binding;

	hash_for_each_possible_rcu(device->bindings, binding, hash_node, ring_hash) {
		if (binding->ring_hash == ring_hash)
			return binding;
	}
	return NULL;
}

/* Fill in @frame. Returns false if @skb matches no binding. Inline, as it is on the fast path. */
static __always_inline bool ringnl_ether_parse_frame(struct ringnl_rx_frame *frame,
						     const struct sk_buff *skb,
						     struct packet_type *type)
{
	struct ringnl_device *device = container_of(type, struct ringnl_device, packet_type);
	enum ringnl_drop drop_reason = RINGNL_DROP_FOREIGN_RING;
	struct ethhdr *eth = eth_hdr(skb), *copy = NULL;
	const struct ringnl_header *header;
	struct ringnl_binding *binding = NULL;

	/* A packet_type also receives the frames of its interface's VLANs and macvlans. */
	if (skb->dev != type->dev || skb->pkt_type != PACKET_HOST)
		return false;
	if (unlikely(skb_is_nonlinear(skb) || (u8 *)(eth + 1) != skb->data)) {
		copy = ringnl_ether_copy_frame(skb);
		if (!copy) {
			atomic_long_inc(&device->dropped[RINGNL_DROP_NO_MEMORY]);
			return false;
		}
		eth = copy;
	}
	header = (const void *)(eth + 1);
	if (likely(ringnl_wire_is_frame(header, skb->len, &drop_reason)))
		binding = ringnl_device_find_binding(device, be32_to_cpu(header->ring));
	if (unlikely(!binding)) {
		atomic_long_inc(&device->dropped[drop_reason]);
		kfree(copy);
		return false;
	}
	frame->binding = binding;
	frame->eth = eth;
	frame->copy = copy;
	/* Equivalent to ether_addr_to_u64(), with two loads instead of six. */
	frame->source_mac = (u64)get_unaligned_be16(eth->h_source) << 32 |
			    get_unaligned_be32(eth->h_source + 2);
	/* The skb may be overwritten and transmitted only if nothing else refers to it. */
	frame->is_reusable = !copy && !skb_shared(skb) && !skb_cloned(skb) && !skb->sk &&
			     !skb_is_gso(skb);
	return true;
}

#endif
