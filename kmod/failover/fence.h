/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Fences: a fence lets a virtual address send and receive packets only until a deadline.
 *
 * A fence is owned by a netlink socket and outlives the ring, because the tool may be about to add
 * the address. A released fence stays closed, and holds a module reference, until the address is
 * removed or another socket acquires the fence.
 */
#ifndef RINGNL_FAILOVER_FENCE_H
#define RINGNL_FAILOVER_FENCE_H

#include <linux/netlink.h>

#include "neigh.h"
#include "uapi/ringnl.h"

struct ringnl_ring;

/* A fence, and the interface that ringnl_fences_commit() assigns to it. */
struct ringnl_fence_ref {
	struct ringnl_fence *fence;
	int ifindex;
};

/* A set of fences of one socket. Freeing it with kfree() does not affect the fences. */
struct ringnl_fences {
	u32 count;
	struct ringnl_fence_ref refs[];
};

/* Socket @portid of @net requests a fence for @addr (IPv4 is mapped) on interface @ifindex. */
struct ringnl_fence_params {
	struct net *net;
	struct in6_addr addr;
	int ifindex;
	u32 portid;
};

/* Lockless, but callers must serialize. A @deadline_ns of 0 closes the fences. */
void ringnl_fences_open_until(const struct ringnl_fences *fences, u64 deadline_ns);
void ringnl_fences_close(const struct ringnl_fences *fences, const struct ringnl_fences *except);

/*
 * The functions below require ringnl_mutex. Acquiring appends to @fences, which must not be full,
 * and does not change an existing fence's interface. Committing does, and sets the @ring whose
 * members are exempt from conflict detection; commit NULL an RCU grace period before that ring is
 * freed. Fences must be closed before they are released.
 */
int ringnl_fences_acquire(struct ringnl_fences *fences, const struct ringnl_fence_params *params,
			  struct netlink_ext_ack *extack);
void ringnl_fences_commit(const struct ringnl_fences *fences, struct ringnl_ring *ring);
void ringnl_fences_release(struct net *net, u32 portid, const struct ringnl_fences *except);

/* Send a message of @type for each fence whose index is in @mask. A probe carries @member_mac. */
void ringnl_fences_transmit(const struct ringnl_fences *fences, u64 mask,
			    enum ringnl_neigh_type type, u64 member_mac);

/* Read and clear, for each fence, the MAC address of a non-member that uses its address. */
void ringnl_fences_consume_conflicts(const struct ringnl_fences *fences, u8 macs[][ETH_ALEN]);

int ringnl_fences_init(void);
void ringnl_fences_exit(void);

#endif
