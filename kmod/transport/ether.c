// SPDX-License-Identifier: GPL-2.0-only
/* The Ethernet transport. All rings on an interface share one packet_type. */
#include <linux/etherdevice.h>
#include <linux/if_arp.h>
#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>

#include "ether.h"

const char *ringnl_validate_netdev(struct net_device *dev)
{
	struct net_device *master = netdev_master_upper_dev_get(dev);

	if (dev->type != ARPHRD_ETHER || dev->addr_len != ETH_ALEN)
		return "the interface is not Ethernet: put a VXLAN or GRETAP device on it";
	if (!is_valid_ether_addr(dev->dev_addr))
		return "the interface has no unicast MAC address";
	if (master && !netif_is_l3_master(master))
		return "the interface is a port of a bridge or bond: use its master";
	if (dev->mtu < RINGNL_MAX_FRAME)
		return "the interface's MTU is below 1280";
	return NULL;
}

const char *ringnl_binding_get_link_error(const struct ringnl_binding *binding)
{
	const char *error = ringnl_validate_netdev(binding->dev);

	if (error)
		return error;
	if (!ether_addr_equal(binding->mac, binding->dev->dev_addr))
		return "the interface's MAC address has changed: restore it, or join again";
	if (!netif_running(binding->dev))
		return "the interface is down: bring it up";
	return NULL;
}

static struct ringnl_device *find_or_add_device(struct list_head *devices, struct net_device *dev,
						ringnl_receive_fn *receive)
{
	struct ringnl_device *device;

	list_for_each_entry(device, devices, list) {
		if (device->packet_type.dev == dev) {
			device->binding_count++;
			return device;
		}
	}
	device = kzalloc(sizeof(*device), GFP_KERNEL);
	if (!device)
		return NULL;
	device->binding_count = 1;
	device->packet_type.type = htons(RINGNL_ETHERTYPE);
	device->packet_type.func = receive;
	device->packet_type.dev = dev;
	netdev_hold(dev, &device->tracker, GFP_KERNEL);
	list_add(&device->list, devices);
	dev_add_pack(&device->packet_type);
	return device;
}

int ringnl_bindings_add(struct ringnl_bindings *bindings, struct list_head *devices,
			struct net_device *dev, ringnl_receive_fn *receive)
{
	struct ringnl_binding *binding = &bindings->entries[bindings->count];

	ASSERT_RTNL();
	if (ringnl_bindings_find(bindings, dev->ifindex))
		return 0;
	binding->device = find_or_add_device(devices, dev, receive);
	if (!binding->device)
		return -ENOMEM;
	binding->dev = dev;
	ether_addr_copy(binding->mac, dev->dev_addr);
	binding->link_error = ringnl_binding_get_link_error(binding);
	bindings->count++;
	return 0;
}

bool ringnl_bindings_are_equal(const struct ringnl_bindings *a, const struct ringnl_bindings *b)
{
	if (a->count != b->count)
		return false;
	for (u32 i = 0; i < a->count; i++) {
		if (a->entries[i].dev != b->entries[i].dev ||
		    !ether_addr_equal(a->entries[i].mac, b->entries[i].mac))
			return false;
	}
	return true;
}

void ringnl_bindings_attach(struct ringnl_bindings *bindings, void *owner, u32 ring_hash)
{
	ASSERT_RTNL();
	for (u32 i = 0; i < bindings->count; i++) {
		struct ringnl_binding *binding = &bindings->entries[i];

		binding->owner = owner;
		binding->ring_hash = ring_hash;
		hash_add_rcu(binding->device->bindings, &binding->hash_node, binding->ring_hash);
	}
}

void ringnl_bindings_detach(struct ringnl_bindings *bindings)
{
	ASSERT_RTNL();
	INIT_LIST_HEAD(&bindings->unused_devices);
	for (u32 i = 0; i < bindings->count; i++) {
		struct ringnl_binding *binding = &bindings->entries[i];

		hash_del_rcu(&binding->hash_node);
		if (--binding->device->binding_count)
			continue;
		__dev_remove_pack(&binding->device->packet_type);
		list_move(&binding->device->list, &bindings->unused_devices);
	}
}

void ringnl_bindings_free(struct ringnl_bindings *bindings)
{
	struct ringnl_device *device, *next;

	list_for_each_entry_safe(device, next, &bindings->unused_devices, list) {
		netdev_put(device->packet_type.dev, &device->tracker);
		kfree(device);
	}
	kvfree(bindings);
}

/* Equivalent to u64_to_ether_addr(), with two stores instead of six. */
static void write_mac(u8 *bytes, u64 mac)
{
	put_unaligned_be16(mac >> 32, bytes);
	put_unaligned_be32(mac, bytes + 2);
}

/*
 * Clear the metadata of a received skb for transmission. skb_scrub_packet() alone keeps the queue
 * mapping, hash, sender CPU, tc index and checksum state, among others. The first three select the
 * transmit queue, so stale values could reorder a link's frames.
 */
static void reset_skb(struct sk_buff *skb)
{
	__skb_push(skb, ETH_HLEN);
	__skb_trim(skb, 0);
	memset(&skb->headers, 0, sizeof(skb->headers));
	skb_set_queue_mapping(skb, 0);
	skb_reset_transport_header(skb);
	skb_scrub_packet(skb, true);
}

/* Returns an empty skb with @len bytes of capacity: *@reusable if it fits, or else a new one. */
static struct sk_buff *get_skb(struct sk_buff **reusable, const struct net_device *dev, u32 len)
{
	u32 headroom = LL_RESERVED_SPACE(dev) + NET_IP_ALIGN;
	struct sk_buff *skb = *reusable;

	len += dev->needed_tailroom;
	if (skb && skb_headroom(skb) >= ETH_HLEN &&
	    ETH_HLEN + skb->len + skb_tailroom(skb) >= len) {
		*reusable = NULL;
		reset_skb(skb);
		return skb;
	}
	skb = alloc_skb(headroom + len, GFP_ATOMIC | __GFP_NOWARN);
	if (skb)
		skb_reserve(skb, headroom);
	return skb;
}

void *ringnl_ether_queue_frame(const struct ringnl_binding *binding, u64 mac, size_t len,
			       struct sk_buff_head *queue, struct sk_buff **reusable)
{
	struct sk_buff *skb = get_skb(reusable, binding->dev, ETH_HLEN + len + RINGNL_TAG_LEN);
	struct ethhdr *eth;

	if (unlikely(!skb))
		return NULL;
	skb->dev = binding->dev;
	skb->protocol = htons(RINGNL_ETHERTYPE);
	skb->priority = TC_PRIO_CONTROL;
	skb_reset_mac_header(skb);
	skb_set_network_header(skb, ETH_HLEN);

	eth = __skb_put(skb, ETH_HLEN + len + RINGNL_TAG_LEN);
	write_mac(eth->h_dest, mac);
	ether_addr_copy(eth->h_source, binding->mac);
	eth->h_proto = skb->protocol;
	__skb_queue_tail(queue, skb);
	return eth + 1;
}

bool ringnl_ether_send_frame(struct sk_buff *skb)
{
	const struct ethhdr *eth = (struct ethhdr *)skb->data;

	if (likely(!ether_addr_equal(eth->h_dest, eth->h_source)))
		return dev_queue_xmit(skb) == NET_XMIT_SUCCESS;

	/* Loop a frame to our own MAC address back locally: a switch would discard it. */
	skb->protocol = eth_type_trans(skb, skb->dev);
	return netif_rx(skb) == NET_RX_SUCCESS;
}

struct ethhdr *ringnl_ether_copy_frame(const struct sk_buff *skb)
{
	u32 len = min_t(u32, skb->len, RINGNL_MAX_FRAME);
	struct ethhdr *eth = kmalloc(ETH_HLEN + len, GFP_ATOMIC | __GFP_NOWARN);

	if (!eth)
		return NULL;
	*eth = *eth_hdr(skb);
	eth->h_proto = htons(RINGNL_ETHERTYPE);
	if (!skb_copy_bits(skb, 0, eth + 1, len))
		return eth;
	kfree(eth);
	return NULL;
}
