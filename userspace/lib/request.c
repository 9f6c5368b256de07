// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sends a request and receives its replies. It avoids nl_recvmsgs(), which discards the extack,
 * maps several errno values to one code, and ignores an error at the end of a dump.
 */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "request.h"

/* Fits the maximum number of members and links together, so that the module reports that error. */
#define MAX_REQUEST_SIZE 24576
#define MAX_DUMP_ATTEMPTS 16

struct replies {
	const struct ringnl_transaction *transaction;
	u32 seq;
	bool is_complete;
	bool is_interrupted;
	int count;
	char *reply_array;
};

int ringnl_client_fail(struct ringnl_client *client, int err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(client->error, sizeof(client->error), format, args);
	va_end(args);
	return err;
}

int ringnl_fail_bad_reply(struct ringnl_client *client)
{
	return ringnl_client_fail(
		client, -EBADMSG,
		"cannot parse the module's reply: install the same version of tool and module");
}

int ringnl_fail_module_removed(struct ringnl_client *client)
{
	return ringnl_client_fail(client, -ENOPKG,
				  "the ringnl module was removed: load it and join again");
}

static int fail_no_memory(struct ringnl_client *client)
{
	return ringnl_client_fail(client, -ENOMEM, "out of memory");
}

static int send_request(struct ringnl_client *client, const struct ringnl_transaction *transaction,
			u32 seq)
{
	struct nl_msg *msg = nlmsg_alloc_size(MAX_REQUEST_SIZE);
	int err = -NLE_MSGSIZE;

	if (!msg)
		return fail_no_memory(client);
	if (genlmsg_put(msg, NL_AUTO_PORT, seq, transaction->family ?: client->family, 0,
			transaction->dump ? NLM_F_DUMP : 0, transaction->cmd,
			RINGNL_GENL_VERSION) &&
	    !(transaction->ring && nla_put_string(msg, RINGNL_A_NAME, transaction->ring)) &&
	    !(transaction->fill && transaction->fill(msg, transaction->request)))
		err = nl_send_auto(client->request_socket, msg);

	/* The request may contain keys. */
	explicit_bzero(nlmsg_hdr(msg), nlmsg_hdr(msg)->nlmsg_len);
	nlmsg_free(msg);
	if (err < 0)
		return ringnl_client_fail(client, -EIO, "cannot send a netlink request: %s",
					  nl_geterror(err));
	return 0;
}

/* With NETLINK_CAP_ACK, the attributes follow a status of fixed size. */
static const char *get_extack_message(struct nlmsghdr *end)
{
	static const struct nla_policy policy[] = { [NLMSGERR_ATTR_MSG] = { NLA_STRING } };
	int status_size = end->nlmsg_type == NLMSG_ERROR ? sizeof(struct nlmsgerr) : sizeof(int);
	struct nlattr *attrs[ARRAY_SIZE(policy)];
	const char *prefix = RINGNL_GENL_NAME ": ";
	const char *text;

	if (nlmsg_parse(end, status_size, attrs, NLMSGERR_ATTR_MSG, policy) ||
	    !attrs[NLMSGERR_ATTR_MSG])
		return nullptr;
	text = nla_get_string(attrs[NLMSGERR_ATTR_MSG]);
	return strncmp(text, prefix, strlen(prefix)) ? text : text + strlen(prefix);
}

/* The module always sets an extack message, so an error without one is from generic netlink. */
static int fail_with_kernel_error(struct ringnl_client *client, const char *ring, int err,
				  struct nlmsghdr *nlh)
{
	const char *extack = get_extack_message(nlh);

	if (err == -ENOENT && !extack)
		return ringnl_fail_module_removed(client);
	if (err == -EPERM && !extack)
		return ringnl_client_fail(
			client, err,
			"this needs CAP_NET_ADMIN: run it as root, and not in a user namespace");
	if (err == -ENOENT && ring)
		return ringnl_client_fail(
			client, err,
			"ring '%s' is not joined here: run 'ringnl join', or see 'ringnl status --all'",
			ring);
	return ringnl_client_fail(client, err, "%s", extack ?: strerror(-err));
}

static int handle_reply(struct ringnl_client *client, struct replies *replies, struct nlmsghdr *nlh)
{
	const struct ringnl_transaction *transaction = replies->transaction;
	size_t size = transaction->reply_size;
	char *reply_array;

	if (nlh->nlmsg_flags & NLM_F_DUMP_INTR)
		replies->is_interrupted = true;
	if (nlh->nlmsg_type == NLMSG_ERROR || nlh->nlmsg_type == NLMSG_DONE) {
		int err = *(int *)nlmsg_data(nlh);

		replies->is_complete = true;
		return err < 0 ? fail_with_kernel_error(client, transaction->ring, err, nlh) : 0;
	}
	if (!transaction->parse)
		return 0;

	reply_array = reallocarray(replies->reply_array, replies->count + 1, size);
	if (!reply_array)
		return fail_no_memory(client);
	replies->reply_array = reply_array;
	if (transaction->parse(nlh, memset(reply_array + size * replies->count++, 0, size)))
		return ringnl_fail_bad_reply(client);
	return 0;
}

/* Drains the replies even after an error, because a socket can run only one dump at a time. */
static int receive_replies(struct ringnl_client *client, struct replies *replies)
{
	int err = 0;

	while (!replies->is_complete) {
		struct sockaddr_nl sender;
		unsigned char *buffer;
		struct nlmsghdr *nlh;
		int len = nl_recv(client->request_socket, &sender, &buffer, nullptr);

		if (len <= 0)
			return ringnl_client_fail(client, -EIO,
						  "cannot receive a netlink reply: %s",
						  nl_geterror(len));
		for (nlh = (void *)buffer; nlmsg_ok(nlh, len); nlh = nlmsg_next(nlh, &len)) {
			if (!sender.nl_pid && nlh->nlmsg_seq == replies->seq)
				err = handle_reply(client, replies, nlh) ?: err;
		}
		free(buffer);
	}
	return err;
}

static int transact_until_consistent(struct ringnl_client *client, struct replies *replies)
{
	for (int attempt = 0; attempt < MAX_DUMP_ATTEMPTS; attempt++) {
		u32 seq = nl_socket_use_seq(client->request_socket);
		int err;

		/* libnl would replace 0, NL_AUTO_SEQ, by a sequence number of its own. */
		seq = seq ?: nl_socket_use_seq(client->request_socket);
		free(replies->reply_array); /* of an interrupted attempt */
		*replies = (struct replies){ replies->transaction, seq };
		err = send_request(client, replies->transaction, seq);
		err = err ?: receive_replies(client, replies);
		if (err || !replies->is_interrupted)
			return err;
	}
	return ringnl_client_fail(client, -EAGAIN,
				  "a join or leave interrupted the dump %d times: try again",
				  MAX_DUMP_ATTEMPTS);
}

int ringnl_transact_all(struct ringnl_client *client, const struct ringnl_transaction *transaction,
			void *reply_array)
{
	struct replies replies = { transaction };
	int err = transact_until_consistent(client, &replies);

	if (err) {
		free(replies.reply_array);
		replies.reply_array = nullptr;
	}
	memcpy(reply_array, &replies.reply_array, sizeof(replies.reply_array));
	return err ?: replies.count;
}

int ringnl_transact(struct ringnl_client *client, const struct ringnl_transaction *transaction,
		    void *reply)
{
	void *reply_array;
	int count = ringnl_transact_all(client, transaction, &reply_array);

	if (count < 0 || !transaction->parse)
		return count;
	if (!count)
		return ringnl_fail_bad_reply(client);
	memcpy(reply, reply_array, transaction->reply_size);
	free(reply_array);
	return 0;
}
