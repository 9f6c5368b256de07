// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "request.h"

#define EVENT_BUFFER_BYTES (1 << 20)

/* The controller's multicast group has a fixed id, and reports the removal of a family. */
#define CONTROLLER_GROUP GENL_ID_CTRL

/* Event times are in the initial time namespace. The file is absent without CONFIG_TIME_NS. */
static s64 read_clock_offset_ns(void)
{
	FILE *file = fopen("/proc/self/timens_offsets", "re");
	long long seconds, nanoseconds;
	int field_count;

	if (!file)
		return 0;
	field_count = fscanf(file, "monotonic %*s %*s boottime %lld %lld", &seconds, &nanoseconds);
	fclose(file);
	return field_count == 2 ? seconds * NSEC_PER_SEC + nanoseconds : 0;
}

int ringnl_client_subscribe(struct ringnl_client *client)
{
	int err = nl_socket_set_buffer_size(client->event_socket, EVENT_BUFFER_BYTES, 0);

	client->clock_offset_ns = read_clock_offset_ns();
	if (!err)
		err = nl_socket_add_memberships(client->event_socket, CONTROLLER_GROUP,
						client->event_group, 0);
	if (err)
		return ringnl_client_fail(client, -EIO, "cannot listen for events: %s",
					  nl_geterror(err));
	return 0;
}

int ringnl_client_get_event_fd(const struct ringnl_client *client)
{
	return nl_socket_get_fd(client->event_socket);
}

static int parse_event(struct nlmsghdr *nlh, struct ringnl_event_message *message)
{
	bool has_event = false;
	const struct ringnl_field fields[] = {
		RINGNL_FIELD(RINGNL_A_EVENT, has_event),
		RINGNL_FIELD(RINGNL_A_EVENT, message->event),
		RINGNL_FIELD(RINGNL_A_SEQ, message->seq),
		RINGNL_FIELD(RINGNL_A_TIME_NS, message->time_ns),
		RINGNL_FIELD(RINGNL_A_REASON, message->reason),
		RINGNL_FIELD(RINGNL_A_OUTCOME, message->has_outcome),
	};

	memset(message, 0, sizeof(*message));
	if (ringnl_parse_message(nlh, fields, ARRAY_SIZE(fields)) || !has_event ||
	    ringnl_parse_ring(nlh, &message->ring))
		return -1;
	return message->has_outcome ? ringnl_parse_outcome(nlh, &message->outcome) : 0;
}

static bool is_family_removal(struct nlmsghdr *nlh)
{
	struct nlattr *name = nlmsg_find_attr(nlh, GENL_HDRLEN, CTRL_ATTR_FAMILY_NAME);

	return nlh->nlmsg_type == GENL_ID_CTRL && genlmsg_hdr(nlh)->cmd == CTRL_CMD_DELFAMILY &&
	       name && !nla_strcmp(name, RINGNL_GENL_NAME);
}

/* This and receive_event() return -EAGAIN for a message that is not an event. */
static int handle_message(struct ringnl_client *client, struct nlmsghdr *nlh,
			  struct ringnl_event_message *message)
{
	if (is_family_removal(nlh))
		return ringnl_fail_module_removed(client);
	if (nlh->nlmsg_type != client->family || genlmsg_hdr(nlh)->cmd != RINGNL_CMD_EVENT)
		return -EAGAIN;
	if (parse_event(nlh, message))
		return ringnl_fail_bad_reply(client);
	message->time_ns += client->clock_offset_ns;
	return 0;
}

static int receive_event(struct ringnl_client *client, struct ringnl_event_message *message)
{
	struct sockaddr_nl sender;
	unsigned char *buffer;
	int len = nl_recv(client->event_socket, &sender, &buffer, nullptr);
	int err;

	/* libnl maps ENOBUFS to NLE_NOMEM. */
	if (len == -NLE_NOMEM)
		client->has_lost_events = true;
	if (len == -NLE_NOMEM || len == -NLE_AGAIN)
		return -EAGAIN;
	if (len <= 0)
		return ringnl_client_fail(client, -EIO, "cannot read events: %s", nl_geterror(len));
	err = sender.nl_pid ? -EAGAIN : handle_message(client, (void *)buffer, message);
	free(buffer);
	return err;
}

int ringnl_client_read_event(struct ringnl_client *client, int stop_fd, int timeout_ms,
			     struct ringnl_event_message *message)
{
	struct pollfd fds[] = { { ringnl_client_get_event_fd(client), POLLIN },
				{ stop_fd, POLLIN } };
	int err = -EAGAIN;

	while (err == -EAGAIN) {
		/* Delivery resumes only once the socket is empty, so report the loss then. */
		int wait_ms = client->has_lost_events ? 0 : timeout_ms;
		int ready_count = TEMP_FAILURE_RETRY(poll(fds, ARRAY_SIZE(fds), wait_ms));

		if (ready_count < 0)
			return ringnl_client_fail(client, -EIO, "cannot wait for events: %m");
		if (fds[1].revents)
			return ringnl_client_fail(client, -EINTR, "interrupted");
		if (!ready_count && !client->has_lost_events)
			return ringnl_client_fail(client, -ETIMEDOUT,
						  "timed out waiting for an event");
		if (!ready_count) {
			client->has_lost_events = false;
			return ringnl_client_fail(client, -ENOBUFS, "some events were lost");
		}
		err = receive_event(client, message);
	}
	return err;
}
