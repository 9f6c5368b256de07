// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>

#include "netlink.h"

#define MAX_DUMP_ATTEMPTS 10

struct transaction {
	ringnl_message_filter *filter;
	const void *context;
	struct ringnl_messages *replies;
	int err;
};

struct nl_sock *ringnl_netlink_open(int protocol)
{
	struct nl_sock *socket = ringnl_check_alloc(nl_socket_alloc());

	if (nl_connect(socket, protocol) ||
	    setsockopt(nl_socket_get_fd(socket), SOL_NETLINK, NETLINK_GET_STRICT_CHK, &(int){ 1 },
		       sizeof(int))) {
		nl_socket_free(socket);
		return nullptr;
	}
	return socket;
}

struct nl_msg *ringnl_netlink_new(int type, int flags, const void *header, size_t len)
{
	struct nl_msg *message = ringnl_check_alloc(nlmsg_alloc_simple(type, flags));

	nlmsg_append(message, (void *)header, len, NLMSG_ALIGNTO);
	return message;
}

static int handle_error(struct sockaddr_nl *sender, struct nlmsgerr *error, void *context)
{
	struct transaction *transaction = context;

	transaction->err = error->error;
	return NL_STOP;
}

static int handle_done(struct nl_msg *message, void *context)
{
	struct transaction *transaction = context;

	transaction->err = *(int *)nlmsg_data(nlmsg_hdr(message));
	return NL_STOP;
}

static int handle_reply(struct nl_msg *message, void *context)
{
	const struct transaction *transaction = context;
	struct ringnl_messages *replies = transaction->replies;

	if (!replies || !transaction->filter(nlmsg_hdr(message), transaction->context))
		return NL_OK;
	replies->message = ringnl_grow_array(replies->message, replies->count,
					     sizeof(*replies->message));
	replies->message[replies->count++] = message;
	nlmsg_get(message);
	return NL_OK;
}

/* The callbacks are per call, so that libnl's own requests can share @socket. */
static int transact(struct nl_sock *socket, struct nl_msg *request, struct transaction *transaction)
{
	struct nl_cb *callbacks = ringnl_check_alloc(nl_cb_alloc(NL_CB_DEFAULT));
	int result;

	nl_cb_err(callbacks, NL_CB_CUSTOM, handle_error, transaction);
	nl_cb_set(callbacks, NL_CB_FINISH, NL_CB_CUSTOM, handle_done, transaction);
	nl_cb_set(callbacks, NL_CB_VALID, NL_CB_CUSTOM, handle_reply, transaction);
	nlmsg_hdr(request)->nlmsg_seq = NL_AUTO_SEQ;
	result = nl_send_auto(socket, request);
	if (result >= 0)
		result = nl_recvmsgs(socket, callbacks);
	nl_cb_put(callbacks);
	if (result == -NLE_DUMP_INTR)
		return -EINTR;
	return transaction->err ?: result < 0 ? -EIO : 0;
}

int ringnl_netlink_send(struct nl_sock *socket, struct nl_msg *request)
{
	int err = transact(socket, request, &(struct transaction){});

	nlmsg_free(request);
	return err;
}

int ringnl_netlink_dump(struct nl_sock *socket, struct nl_msg *request,
			ringnl_message_filter *filter, const void *context,
			struct ringnl_messages *replies)
{
	u32 old_count = replies->count;
	int err = -EINTR;

	nlmsg_hdr(request)->nlmsg_flags |= NLM_F_DUMP;
	for (u32 attempt = 0; attempt < MAX_DUMP_ATTEMPTS && err == -EINTR; attempt++) {
		ringnl_messages_truncate(replies, old_count);
		err = transact(socket, request, &(struct transaction){ filter, context, replies });
	}
	nlmsg_free(request);
	return err;
}

void ringnl_messages_truncate(struct ringnl_messages *messages, u32 count)
{
	while (messages->count > count)
		nlmsg_free(messages->message[--messages->count]);
	if (!count) {
		free(messages->message);
		messages->message = nullptr;
	}
}

u32 ringnl_netlink_get_u32(struct nlmsghdr *message, size_t header_len, int type)
{
	struct nlattr *attr = nlmsg_find_attr(message, header_len, type);

	return attr ? nla_get_u32(attr) : 0;
}
