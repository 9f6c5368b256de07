// SPDX-License-Identifier: GPL-2.0-only
#include <linux/etherdevice.h>
#include <linux/inetdevice.h>
#include <linux/netfilter_arp.h>
#include <linux/netfilter_bridge.h>
#include <linux/netfilter_ipv4.h>
#include <linux/netfilter_ipv6.h>
#include <net/addrconf.h>
#include <net/dst_metadata.h>
#include <net/ip6_fib.h>

#include "filter.h"
#include "neigh.h"
#include "ring/registry.h"

/* Shared by all namespaces, so a packet for an unfenced address costs one hash and one load. */
static DEFINE_READ_MOSTLY_HASHTABLE(fence_table, 8);

static __always_inline u32 get_hash_key(const struct net *net, const struct in6_addr *addr)
{
	return (__force u32)addr->s6_addr32[3] ^ net_hash_mix(net);
}

static __always_inline struct ringnl_fence *find_fence(const struct net *net,
						       const struct in6_addr *addr, int scope)
{
	struct ringnl_fence *fence;

	hash_for_each_possible_rcu(fence_table, fence, hash_node, get_hash_key(net, addr),
				   lockdep_is_held(&ringnl_mutex)) {
		if (ipv6_addr_equal(&fence->addr, addr) && fence->net == net &&
		    fence->scope == scope)
			return fence;
	}
	return NULL;
}

static __always_inline bool is_link_local(const struct in6_addr *addr)
{
	return (addr->s6_addr32[0] & htonl(0xffc00000)) == htonl(0xfe800000);
}

/* Returns the ifindex that scopes the link-local addresses of @skb. */
static int get_scope(const struct sk_buff *skb, const struct nf_hook_state *state)
{
	const struct net_device *dev = state->out ?: state->in;
	const struct inet6_dev *idev = NULL;

	if ((dev->flags & IFF_LOOPBACK || netif_is_l3_master(dev)) && skb_valid_dst(skb))
		idev = ip6_dst_idev(skb_dst(skb));
	return idev ? idev->dev->ifindex : dev->ifindex;
}

static __always_inline struct ringnl_fence *find_packet_fence(const struct in6_addr *addr,
							      const struct sk_buff *skb,
							      const struct nf_hook_state *state)
{
	return find_fence(state->net, addr, is_link_local(addr) ? get_scope(skb, state) : 0);
}

static bool is_open(const struct ringnl_fence *fence)
{
	return ktime_get_boottime_ns() < atomic64_read(&fence->deadline_ns);
}

/* IPv6 searches only the VRF of @dev, or the default VRF if @dev is NULL. IPv4 searches all. */
static bool has_address_in_vrf(const struct ringnl_fence *fence, const struct net_device *dev)
{
	if (ringnl_fence_is_ipv4(fence))
		return __ip_dev_find(fence->net, fence->addr.s6_addr32[3], false);
	if (!fence->scope)
		return ipv6_chk_addr_and_flags(fence->net, &fence->addr, dev, true, 0, 0);
	dev = dev_get_by_index_rcu(fence->net, fence->scope);
	return dev && ipv6_chk_addr_and_flags(fence->net, &fence->addr, dev, false, 1, 0);
}

bool ringnl_fence_has_local_address(const struct ringnl_fence *fence)
{
	struct net_device *dev;
	bool is_found;

	rcu_read_lock();
	is_found = has_address_in_vrf(fence, NULL);
	list_for_each_entry_rcu(dev, &fence->net->dev_base_head, dev_list) {
		if (!is_found && netif_is_l3_master(dev))
			is_found = has_address_in_vrf(fence, dev);
	}
	rcu_read_unlock();
	return is_found;
}

/* Whether @skb is forwarded between bridge ports. Routed packets may have nf_bridge_info too. */
static bool is_bridged(const struct sk_buff *skb, const struct nf_hook_state *state)
{
#if IS_ENABLED(CONFIG_BRIDGE_NETFILTER)
	const struct nf_bridge_info *bridge = nf_bridge_info_get(skb);

	if (bridge)
		return state->out ? !!bridge->physoutdev : bridge->pkt_otherhost;
#endif
	return false;
}

/* Excludes ARP, because proxy ARP replies on behalf of the holder. */
static bool is_sent_by_host(const struct sk_buff *skb, const struct nf_hook_state *state)
{
	return state->hook == NF_INET_POST_ROUTING && !skb->skb_iif;
}

/*
 * While another host has the address, this one may route or bridge to it as usual. But a packet
 * that the LAN delivers here is meant for a former holder, whose NAT rules would still reply, and
 * whose IPv6 sockets keep the address as their source.
 */
static noinline bool should_drop_packet(const struct ringnl_fence *fence, const struct sk_buff *skb,
					const struct nf_hook_state *state)
{
	const struct net_device *dev = state->out ?: state->in;
	int ifindex = READ_ONCE(fence->ifindex);

	if (is_open(fence))
		return false;
	if (dev->ifindex == ifindex && !is_bridged(skb, state))
		return true;
	if (is_sent_by_host(skb, state))
		return true;
	/* ringnl_fence_has_local_address() visits every device, which is too slow per packet. */
	return has_address_in_vrf(fence, dev) ||
	       has_address_in_vrf(fence, dev_get_by_index_rcu(fence->net, ifindex));
}

static __always_inline unsigned int get_verdict(const struct in6_addr *addr,
						const struct sk_buff *skb,
						const struct nf_hook_state *state)
{
	const struct ringnl_fence *fence = find_packet_fence(addr, skb, state);

	return fence && should_drop_packet(fence, skb, state) ? NF_DROP : NF_ACCEPT;
}

static __always_inline unsigned int get_ipv4_verdict(__be32 ipv4, const struct sk_buff *skb,
						     const struct nf_hook_state *state)
{
	struct in6_addr addr;

	ipv6_addr_set_v4mapped(ipv4, &addr);
	return get_verdict(&addr, skb, state);
}

static bool is_member(const struct ringnl_fence *fence, u64 mac)
{
	struct ringnl_ring *ring = rcu_dereference(fence->ring);
	bool is_listed = false;

	if (!ring)
		return false;
	spin_lock_bh(&ring->lock);
	for (u32 i = 0; i < ring->node.config.peer_count && !is_listed; i++)
		is_listed = ring->node.config.peers[i].addr.mac == mac;
	spin_unlock_bh(&ring->lock);
	return is_listed;
}

/*
 * Detect address conflicts. The holder may use an interface whose MAC address is not in the member
 * list. So it drops members' probes instead of replying, and other members count only replies.
 */
static unsigned int inspect_neigh_message(const struct ringnl_neigh_message *message,
					  const struct sk_buff *skb,
					  const struct nf_hook_state *state)
{
	struct ringnl_fence *fence = find_packet_fence(&message->addr, skb, state);
	u64 mac = ether_addr_to_u64(message->mac);

	if (!fence)
		return NF_ACCEPT;
	if (message->type == RINGNL_NEIGH_PROBE)
		return is_open(fence) && is_member(fence, mac) ? NF_DROP : NF_ACCEPT;
	if (state->in->ifindex == READ_ONCE(fence->ifindex) &&
	    (message->type == RINGNL_NEIGH_REPLY || is_open(fence)) &&
	    !atomic64_read(&fence->conflict_mac) && !is_member(fence, mac) &&
	    !dev_getbyhwaddr_rcu(state->net, ARPHRD_ETHER, message->mac))
		atomic64_set(&fence->conflict_mac, mac);
	return NF_ACCEPT;
}

static unsigned int inspect_arp_in(void *priv, struct sk_buff *skb,
				   const struct nf_hook_state *state)
{
	struct ringnl_neigh_message message;

	if (!ringnl_neigh_parse_arp(skb, &message))
		return NF_ACCEPT;
	return inspect_neigh_message(&message, skb, state);
}

static noinline unsigned int inspect_icmpv6_in(const struct sk_buff *skb,
					       const struct nf_hook_state *state)
{
	struct ringnl_neigh_message message;

	if (!ringnl_neigh_parse_icmpv6(skb, &message))
		return NF_ACCEPT;
	return inspect_neigh_message(&message, skb, state);
}

static unsigned int filter_ipv4_in(void *priv, struct sk_buff *skb,
				   const struct nf_hook_state *state)
{
	return get_ipv4_verdict(ip_hdr(skb)->daddr, skb, state);
}

static unsigned int filter_ipv4_out(void *priv, struct sk_buff *skb,
				    const struct nf_hook_state *state)
{
	return get_ipv4_verdict(ip_hdr(skb)->saddr, skb, state);
}

/* Filters every outgoing ARP packet. Incoming ones pass, as they announce the new holder. */
static unsigned int filter_arp_out(void *priv, struct sk_buff *skb,
				   const struct nf_hook_state *state)
{
	int offset = skb_network_offset(skb) + sizeof(struct arphdr) + state->out->addr_len;
	__be32 sender;

	if (skb_copy_bits(skb, offset, &sender, sizeof(sender)))
		return NF_ACCEPT;
	return get_ipv4_verdict(sender, skb, state);
}

static unsigned int filter_ipv6_in(void *priv, struct sk_buff *skb,
				   const struct nf_hook_state *state)
{
	if (unlikely(ipv6_hdr(skb)->nexthdr == IPPROTO_ICMPV6) &&
	    inspect_icmpv6_in(skb, state) == NF_DROP)
		return NF_DROP;
	return get_verdict(&ipv6_hdr(skb)->daddr, skb, state);
}

/* Also filters neighbour advertisements, whose source is the advertised address. */
static unsigned int filter_ipv6_out(void *priv, struct sk_buff *skb,
				    const struct nf_hook_state *state)
{
	return get_verdict(&ipv6_hdr(skb)->saddr, skb, state);
}

/* Run first on input, and last on output except for conntrack confirmation. */
#define HOOK(function, family, number, hook_priority) \
	{ .hook = function, .pf = family, .hooknum = number, .priority = hook_priority }

static const struct nf_hook_ops ipv4_hooks[] = {
	HOOK(filter_ipv4_in, NFPROTO_IPV4, NF_INET_PRE_ROUTING, NF_IP_PRI_FIRST),
	HOOK(filter_ipv4_out, NFPROTO_IPV4, NF_INET_POST_ROUTING, NF_IP_PRI_LAST - 1),
	HOOK(inspect_arp_in, NFPROTO_ARP, NF_ARP_IN, NF_IP_PRI_FIRST),
	HOOK(filter_arp_out, NFPROTO_ARP, NF_ARP_OUT, NF_IP_PRI_LAST),
};

static const struct nf_hook_ops ipv6_hooks[] = {
	HOOK(filter_ipv6_in, NFPROTO_IPV6, NF_INET_PRE_ROUTING, NF_IP6_PRI_FIRST),
	HOOK(filter_ipv6_out, NFPROTO_IPV6, NF_INET_POST_ROUTING, NF_IP6_PRI_LAST - 1),
};

/* Acts only if no fence in the table has the namespace and family of @fence, which is not in it. */
static int update_hooks(const struct ringnl_fence *fence, bool should_register)
{
	const struct nf_hook_ops *hooks = ringnl_fence_is_ipv4(fence) ? ipv4_hooks : ipv6_hooks;
	u32 count = ringnl_fence_is_ipv4(fence) ? ARRAY_SIZE(ipv4_hooks) : ARRAY_SIZE(ipv6_hooks);
	const struct ringnl_fence *other;
	int bucket;

	hash_for_each(fence_table, bucket, other, hash_node) {
		if (other->net == fence->net &&
		    ringnl_fence_is_ipv4(other) == ringnl_fence_is_ipv4(fence))
			return 0;
	}
	if (should_register)
		return nf_register_net_hooks(fence->net, hooks, count);
	nf_unregister_net_hooks(fence->net, hooks, count);
	return 0;
}

int ringnl_filter_add(struct ringnl_fence *fence)
{
	int err = update_hooks(fence, true);

	if (!err)
		hash_add_rcu(fence_table, &fence->hash_node,
			     get_hash_key(fence->net, &fence->addr));
	return err;
}

void ringnl_filter_remove(struct ringnl_fence *fence)
{
	hash_del_rcu(&fence->hash_node);
	update_hooks(fence, false);
}

struct ringnl_fence *ringnl_filter_find(const struct net *net, const struct in6_addr *addr,
					int scope)
{
	return find_fence(net, addr, scope);
}
