/* SPDX-License-Identifier: GPL-2.0-only */
/* Declarations shared by the files of the generic netlink family, which uapi/ringnl.h specifies. */
#ifndef RINGNL_NETLINK_FAMILY_H
#define RINGNL_NETLINK_FAMILY_H

#include <net/genetlink.h>

#include "ring/ring.h"

extern struct genl_family ringnl_family;

#define for_each_request_attr(attr, request, remaining) \
	nlmsg_for_each_attr(attr, request, GENL_HDRLEN, remaining)

static inline u32 ringnl_get_u32_default(const struct nlattr *attr, u32 fallback)
{
	return attr ? nla_get_u32(attr) : fallback;
}

static inline u64 ringnl_get_u64_default(const struct nlattr *attr, u64 fallback)
{
	return attr ? nla_get_u64(attr) : fallback;
}

/*
 * Handles a command on @ring under ringnl_mutex. Unless ring_commands[] sets is_unlocked, the
 * ring's lock is held too and @now_ns is valid. @reply is sent if the handler adds an attribute.
 */
typedef int ringnl_handler(struct ringnl_ring *ring, struct genl_info *info, struct sk_buff *reply,
			   u64 now_ns);

/* family.c. Finding a ring requires ringnl_mutex, and returns an ERR_PTR() on failure. */
const char *ringnl_check_duplicate_attrs(const struct nlmsghdr *request);
struct ringnl_ring *ringnl_find_request_ring(struct net *net, const struct nlmsghdr *request,
					     struct netlink_ext_ack *extack);
int ringnl_netlink_init(void);
void ringnl_netlink_exit(void);

/* ring.c */
int ringnl_join_doit(struct sk_buff *skb, struct genl_info *info);
int ringnl_leave_doit(struct sk_buff *skb, struct genl_info *info);
int ringnl_dump_rings(struct sk_buff *skb, struct netlink_callback *cb);
int ringnl_dump_peers(struct sk_buff *skb, struct netlink_callback *cb);
ringnl_handler ringnl_handle_ring_get, ringnl_handle_stats_get;

/* elect.c */
int ringnl_dump_algs(struct sk_buff *skb, struct netlink_callback *cb);
ringnl_handler ringnl_handle_elect, ringnl_handle_elect_cancel, ringnl_handle_outcome_get;
ringnl_handler ringnl_handle_superpeers_get;

/* lease.c */
ringnl_handler ringnl_handle_handover, ringnl_handle_campaign, ringnl_handle_heartbeat;
ringnl_handler ringnl_handle_register, ringnl_handle_resign, ringnl_handle_release;
ringnl_handler ringnl_handle_announce, ringnl_handle_probe;

/* fill.c. Those that take a ring require its lock. All return 0 or -EMSGSIZE. */
int ringnl_put_u64(struct sk_buff *skb, int type, u64 value);
int ringnl_put_ring(struct sk_buff *skb, struct ringnl_ring *ring, u64 now_ns);
int ringnl_put_peer(struct sk_buff *skb, struct ringnl_ring *ring, int type, u16 index, u64 now_ns);
int ringnl_put_stats(struct sk_buff *skb, const struct ringnl_ring *ring);
int ringnl_put_alg(struct sk_buff *skb, const struct ringnl_alg *alg);
int ringnl_put_outcome(struct sk_buff *skb, const struct ringnl_outcome *outcome);

/* These return NULL or false if the message does not fit; the dump resumes in the next skb. */
void *ringnl_begin_dump_message(struct sk_buff *skb, struct netlink_callback *cb, u8 cmd);
bool ringnl_end_dump_message(struct sk_buff *skb, struct netlink_callback *cb, void *header,
			     int err);

/* event.c */
extern const struct ringnl_event_ops ringnl_netlink_event_ops;

#endif
