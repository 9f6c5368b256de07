/* SPDX-License-Identifier: GPL-2.0-only */
/* Requests and dumps for rtnetlink and sock_diag. Unlike libnl, these return the exact errno. */
#ifndef RINGNL_DAEMON_NETLINK_H
#define RINGNL_DAEMON_NETLINK_H

#include <netlink/attr.h>
#include <netlink/msg.h>

#include "util/text.h"

struct ringnl_messages {
	struct nl_msg **message;
	u32 count;
};

typedef bool ringnl_message_filter(struct nlmsghdr *message, const void *context);

/* Returns NULL and sets errno on failure. Strict checking makes the kernel filter dumps. */
struct nl_sock *ringnl_netlink_open(int protocol);

/* Allocate a message whose payload starts with the @len bytes at @header. */
struct nl_msg *ringnl_netlink_new(int type, int flags, const void *header, size_t len);

/*
 * These two free @request, and return 0 or a negative errno. A dump appends the messages that
 * @filter accepts to @replies, and restarts if a concurrent change interrupts it.
 */
int ringnl_netlink_send(struct nl_sock *socket, struct nl_msg *request);
int ringnl_netlink_dump(struct nl_sock *socket, struct nl_msg *request,
			ringnl_message_filter *filter, const void *context,
			struct ringnl_messages *replies);

/* Free all but the first @count messages. */
void ringnl_messages_truncate(struct ringnl_messages *messages, u32 count);

/* Return the u32 attribute @type that follows a header of @header_len bytes, or 0 if absent. */
u32 ringnl_netlink_get_u32(struct nlmsghdr *message, size_t header_len, int type);

#endif
