/* SPDX-License-Identifier: GPL-2.0-only */
/* The netfilter hooks that drop the packets of closed fences and detect address conflicts. */
#ifndef RINGNL_FAILOVER_FILTER_H
#define RINGNL_FAILOVER_FILTER_H

#include <net/ipv6.h>

struct ringnl_ring;

/**
 * struct ringnl_fence - written under ringnl_mutex, except for the atomics; read under RCU
 * @hash_node: in the filter's hash table
 * @addr: the virtual address, IPv4-mapped for IPv4; constant
 * @scope: the ifindex that scopes an IPv6 link-local @addr, or else 0; constant
 * @net: constant; no reference is held, as the namespace's exit removes its fences
 * @deadline_ns: the fence is open while CLOCK_BOOTTIME is less than this
 * @conflict_mac: of the first non-member seen to use @addr, or 0; set by the receive hooks
 * @ring: in which the owner campaigns, or NULL
 * @ifindex: the interface on which @addr is announced
 * @portid: of the owner's socket, or 0 once released
 * @list: in the list of all fences
 * @rcu: for freeing
 */
struct ringnl_fence {
	struct hlist_node hash_node;
	struct in6_addr addr;
	int scope;
	struct net *net;
	atomic64_t deadline_ns;
	atomic64_t conflict_mac;
	struct ringnl_ring __rcu *ring;
	int ifindex;
	u32 portid;
	struct list_head list;
	struct rcu_head rcu;
};

static inline bool ringnl_fence_is_ipv4(const struct ringnl_fence *fence)
{
	return !IS_ENABLED(CONFIG_IPV6) || ipv6_addr_v4mapped(&fence->addr);
}

/* Whether an interface in the namespace of @fence has its address. */
bool ringnl_fence_has_local_address(const struct ringnl_fence *fence);

/* Under ringnl_mutex. Packets may read a removed fence until a grace period has passed. */
int ringnl_filter_add(struct ringnl_fence *fence);
void ringnl_filter_remove(struct ringnl_fence *fence);
struct ringnl_fence *ringnl_filter_find(const struct net *net, const struct in6_addr *addr,
					int scope);

#endif
