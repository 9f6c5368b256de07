/* SPDX-License-Identifier: GPL-2.0-only */
/* Builds raw frames and netlink messages, including those that the module and client never send. */
#ifndef RINGNL_TESTS_FORGE_H
#define RINGNL_TESTS_FORGE_H

#include <linux/if_ether.h>
#include <netlink/genl/genl.h>

#include "../lib/harness.h"

/* Frames, in the format of docs/wire.md. */

#define UNKNOWN_MAC 0x02aabbccddeeULL /* belongs to no node */

static inline struct ringnl_header *get_mutable_header(struct raw_frame *frame)
{
	return (void *)(frame->bytes + ETH_HLEN);
}

/* Returns a frame for RING with no session, a zeroed body, and a tag made with test_keys. */
struct raw_frame forge_frame(u64 from_mac, u64 to_mac, u8 kind, size_t body_len);
void forge_set_mac(struct raw_frame *frame, size_t offset, u64 mac);
void forge_set_ring(struct raw_frame *frame, const char *name); /* also rewrites the tag */
void forge_write_auth_tag(struct raw_frame *frame, const u8 *key);

/* Returns a send-only packet socket on the interface @ifname of @node. */
int forge_open_socket(const struct node *node, const char *ifname);
void forge_send(int sock, const struct raw_frame *frame);

/* Netlink. */

struct netlink_reply {
	int err; /* 0, or a negative errno */
	char extack[256];
	u32 message_count;
	size_t len;
	u8 bytes[256 << 10] __aligned(8); /* all messages of the reply */
};

struct netlink_event {
	enum ringnl_event event;
	u64 seq;
	char ring[RINGNL_NAME_SIZE];
	char reason[128];
	size_t len;
	u8 bytes[4096] __aligned(8);
};

/* If @node is NULL, these use the thread's current namespace. Free them with nl_socket_free(). */
struct nl_sock *netlink_open_socket(const struct node *node);
struct nl_sock *netlink_open_listener(const struct node *node);

/* Adds @ring as RINGNL_A_NAME, unless it is NULL. */
struct nl_msg *netlink_new_request(u8 cmd, int flags, const char *ring);

/* Sends and frees @request. The reply is valid until the next call. */
const struct netlink_reply *netlink_transact(struct nl_sock *request_socket,
					     struct nl_msg *request);

/* Returns false if no event is queued. Fails the test if an event was lost. */
bool netlink_read_event(struct nl_sock *listener, struct netlink_event *received);

#endif
