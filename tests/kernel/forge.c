// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <netlink/genl/ctrl.h>
#include <sodium.h>

#include "forge.h"

static int family;

/* libsodium writes the hash in little-endian order. */
static u64 compute_siphash(const void *bytes, size_t len, const u8 *key)
{
	u64 hash;

	crypto_shorthash((u8 *)&hash, bytes, len, key);
	return le64toh(hash);
}

void forge_set_mac(struct raw_frame *frame, size_t offset, u64 mac)
{
	__be64 bytes = cpu_to_be64(mac << 16);

	memcpy(frame->bytes + offset, &bytes, ETH_ALEN);
}

void forge_write_auth_tag(struct raw_frame *frame, const u8 *key)
{
	size_t len = ETH_HLEN + be16_to_cpu(get_mutable_header(frame)->length);
	__be64 tag = cpu_to_be64(compute_siphash(frame->bytes, len, key));

	memcpy(frame->bytes + len, &tag, sizeof(tag));
}

void forge_set_ring(struct raw_frame *frame, const char *name)
{
	static const u8 zeros[RINGNL_KEY_LEN];

	get_mutable_header(frame)->ring = cpu_to_be32(compute_siphash(name, strlen(name), zeros));
	forge_write_auth_tag(frame, test_keys.key[0]);
}

struct raw_frame forge_frame(u64 from_mac, u64 to_mac, u8 kind, size_t body_len)
{
	size_t length = sizeof(struct ringnl_header) + body_len;
	struct raw_frame frame = { .len = ETH_HLEN + length + RINGNL_TAG_LEN };

	forge_set_mac(&frame, 0, to_mac);
	forge_set_mac(&frame, ETH_ALEN, from_mac);
	((struct ethhdr *)frame.bytes)->h_proto = cpu_to_be16(RINGNL_ETHERTYPE);
	*get_mutable_header(&frame) = (struct ringnl_header){
		.magic = cpu_to_be16(RINGNL_MAGIC),
		.version = ringnl_kind_get_version(kind),
		.kind = kind,
		.length = cpu_to_be16(length),
		.from_cookie = cpu_to_be64(1),
	};
	forge_set_ring(&frame, RING);
	return frame;
}

int forge_open_socket(const struct node *node, const char *ifname)
{
	struct sockaddr_ll link = { .sll_family = AF_PACKET };
	int sock;

	node_enter(node);
	sock = socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0);
	link.sll_ifindex = if_nametoindex(ifname);
	node_enter(nullptr);
	assert_true(link.sll_ifindex);
	assert_int_equal(bind(sock, (void *)&link, sizeof(link)), 0);
	return sock;
}

void forge_send(int sock, const struct raw_frame *frame)
{
	assert_int_equal(send(sock, frame->bytes, frame->len, 0), frame->len);
}

struct nl_sock *netlink_open_socket(const struct node *node)
{
	struct nl_sock *sock = nl_socket_alloc();
	const int enabled = 1;

	if (node)
		node_enter(node);
	assert_int_equal(genl_connect(sock), 0);
	if (node)
		node_enter(nullptr);
	family = genl_ctrl_resolve(sock, RINGNL_GENL_NAME);
	assert_true(family > 0);
	assert_int_equal(setsockopt(nl_socket_get_fd(sock), SOL_NETLINK, NETLINK_EXT_ACK, &enabled,
				    sizeof(enabled)),
			 0);
	return sock;
}

struct nl_sock *netlink_open_listener(const struct node *node)
{
	struct nl_sock *sock = netlink_open_socket(node);
	int group = genl_ctrl_resolve_grp(sock, RINGNL_GENL_NAME, RINGNL_GENL_EVENTS);
	const int buffer_size = 16 << 20;

	assert_int_equal(nl_socket_add_membership(sock, group), 0);
	assert_int_equal(setsockopt(nl_socket_get_fd(sock), SOL_SOCKET, SO_RCVBUFFORCE,
				    &buffer_size, sizeof(buffer_size)),
			 0);
	return sock;
}

struct nl_msg *netlink_new_request(u8 cmd, int flags, const char *ring)
{
	struct nl_msg *msg = nlmsg_alloc_size(16384);

	genlmsg_put(msg, NL_AUTO_PORT, NL_AUTO_SEQ, family, 0, flags, cmd, RINGNL_GENL_VERSION);
	if (ring)
		nla_put_string(msg, RINGNL_A_NAME, ring);
	return msg;
}

static void parse_final_message(struct netlink_reply *reply, struct nlmsghdr *end)
{
	const struct nlmsgerr *error = nlmsg_data(end);
	int header_len = end->nlmsg_type == NLMSG_DONE ? sizeof(int) : sizeof(*error);
	struct nlattr *extack;

	reply->err = error->error;
	if (!(end->nlmsg_flags & NLM_F_ACK_TLVS))
		return;
	if (end->nlmsg_type == NLMSG_ERROR && !(end->nlmsg_flags & NLM_F_CAPPED))
		header_len += nlmsg_datalen(&error->msg);
	extack = nlmsg_find_attr(end, header_len, NLMSGERR_ATTR_MSG);
	if (extack)
		nla_strlcpy(reply->extack, extack, sizeof(reply->extack));
}

const struct netlink_reply *netlink_transact(struct nl_sock *request_socket, struct nl_msg *request)
{
	static struct netlink_reply reply;

	memset(&reply, 0, offsetof(struct netlink_reply, bytes));
	assert_true(nl_send_auto(request_socket, request) > 0);
	nlmsg_free(request);
	for (;;) {
		struct nlmsghdr *part = (void *)(reply.bytes + reply.len);
		size_t buffer_size = sizeof(reply.bytes) - reply.len;
		int len = recv(nl_socket_get_fd(request_socket), part, buffer_size, MSG_TRUNC);

		assert_in_range(len, 1, buffer_size);
		reply.len += NLMSG_ALIGN(len);
		for (; nlmsg_ok(part, len); part = nlmsg_next(part, &len), reply.message_count++) {
			if (part->nlmsg_type == NLMSG_ERROR || part->nlmsg_type == NLMSG_DONE) {
				parse_final_message(&reply, part);
				return &reply;
			}
		}
	}
}

bool netlink_read_event(struct nl_sock *listener, struct netlink_event *received)
{
	struct nlattr *attrs[__RINGNL_A_COUNT];
	ssize_t len = recv(nl_socket_get_fd(listener), received->bytes, sizeof(received->bytes),
			   MSG_DONTWAIT);

	if (len < 0) {
		assert_int_equal(errno, EAGAIN);
		return false;
	}
	assert_int_equal(genlmsg_parse((void *)received->bytes, 0, attrs, ARRAY_SIZE(attrs) - 1,
				       nullptr),
			 0);
	assert_true(attrs[RINGNL_A_EVENT] && attrs[RINGNL_A_SEQ] && attrs[RINGNL_A_NAME]);
	received->len = len;
	received->event = nla_get_u32(attrs[RINGNL_A_EVENT]);
	received->seq = nla_get_u64(attrs[RINGNL_A_SEQ]);
	nla_strlcpy(received->ring, attrs[RINGNL_A_NAME], sizeof(received->ring));
	received->reason[0] = '\0';
	if (attrs[RINGNL_A_REASON])
		nla_strlcpy(received->reason, attrs[RINGNL_A_REASON], sizeof(received->reason));
	return true;
}
