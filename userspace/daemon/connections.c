// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <linux/inet_diag.h>
#include <linux/sock_diag.h>

#include "command.h"
#include "connections.h"
#include "log.h"
#include "netlink.h"
#include "util/clock.h"

#define TIMEOUT_NS (60 * NSEC_PER_SEC)

/* A connected UDP socket is in TCP_ESTABLISHED, and any other in TCP_CLOSE. */
#define CONNECTED_STATES (~(1U << TCP_LISTEN | 1U << TCP_TIME_WAIT | 1U << TCP_CLOSE))

static bool is_virtual(const struct ringnl_aborter *aborter, const struct inet_diag_msg *socket,
		       const __be32 ip[4])
{
	struct ringnl_address address = { .family = socket->idiag_family,
					  .ifindex = socket->id.idiag_if };

	if (address.family == AF_INET6 && !ip[0] && !ip[1] && ip[2] == htonl(0xffff)) {
		address.family = AF_INET;
		ip += 3;
	}
	memcpy(address.bytes, ip, ringnl_get_address_len(&address));
	for (u32 i = 0; i < aborter->address_count; i++) {
		if (ringnl_is_same_scoped_ip(&aborter->addresses[i], &address))
			return true;
	}
	return false;
}

static bool uses_virtual_address(struct nlmsghdr *message, const void *aborter)
{
	const struct inet_diag_msg *socket = nlmsg_data(message);

	return is_virtual(aborter, socket, socket->id.idiag_src) ||
	       is_virtual(aborter, socket, socket->id.idiag_dst);
}

static const struct inet_diag_msg *get_socket(const struct ringnl_messages *sockets, u32 index)
{
	return nlmsg_data(nlmsg_hdr(sockets->message[index]));
}

/* Return the last 32 bits of @ip: the two ends of a connection may differ in address family. */
static __be32 get_last_word(const struct inet_diag_msg *socket, const __be32 ip[4])
{
	return ip[socket->idiag_family == AF_INET ? 0 : 3];
}

/* A connection from another address to a virtual one may already be with the new holder. */
static bool has_local_peer(const struct ringnl_messages *sockets,
			   const struct inet_diag_msg *socket)
{
	for (u32 i = 0; i < sockets->count; i++) {
		const struct inet_diag_msg *peer = get_socket(sockets, i);

		if (peer->id.idiag_sport == socket->id.idiag_dport &&
		    peer->id.idiag_dport == socket->id.idiag_sport &&
		    get_last_word(peer, peer->id.idiag_dst) ==
			    get_last_word(socket, socket->id.idiag_src))
			return true;
	}
	return false;
}

/* Returns 0 or a negative errno. Runs in the child, so it frees nothing. */
static int abort_sockets(const struct ringnl_aborter *aborter, struct nl_sock *diag, u8 protocol)
{
	struct inet_diag_req_v2 request = { .sdiag_protocol = protocol,
					    .idiag_states = CONNECTED_STATES };
	static const u8 families[] = { AF_INET, AF_INET6 };
	struct ringnl_messages sockets = {};
	int err = 0;

	for (u32 i = 0; i < ARRAY_SIZE(families) && !err; i++) {
		request.sdiag_family = families[i];
		err = ringnl_netlink_dump(diag,
					  ringnl_netlink_new(SOCK_DIAG_BY_FAMILY, 0, &request,
							     sizeof(request)),
					  uses_virtual_address, aborter, &sockets);
	}
	for (u32 i = 0; i < sockets.count && !err; i++) {
		const struct inet_diag_msg *socket = get_socket(&sockets, i);

		if (!is_virtual(aborter, socket, socket->id.idiag_src) &&
		    !has_local_peer(&sockets, socket))
			continue;
		request.sdiag_family = socket->idiag_family;
		request.id = socket->id;
		err = ringnl_netlink_send(diag, ringnl_netlink_new(SOCK_DESTROY, 0, &request,
								   sizeof(request)));
		/* The socket was closed after the dump. */
		if (err == -ENOENT || err == -ESTALE)
			err = 0;
	}
	return err;
}

static int abort_connections(const struct ringnl_aborter *aborter)
{
	struct nl_sock *diag = ringnl_netlink_open(NETLINK_SOCK_DIAG);
	int err = diag ? abort_sockets(aborter, diag, IPPROTO_TCP) : -errno;

	return err ?: abort_sockets(aborter, diag, IPPROTO_UDP);
}

/* A running child has an outdated copy of the address list. */
static void schedule_restart(struct ringnl_aborter *aborter)
{
	ringnl_child_cancel(&aborter->child);
	aborter->start_time_ns = ringnl_get_boottime_ns() + RINGNL_DEFER_NS;
}

void ringnl_aborter_add(struct ringnl_aborter *aborter, const struct ringnl_address *address)
{
	ringnl_aborter_remove(aborter, address);
	aborter->addresses = ringnl_grow_array(aborter->addresses, aborter->address_count,
					       sizeof(*address));
	aborter->addresses[aborter->address_count++] = *address;
	schedule_restart(aborter);
}

void ringnl_aborter_remove(struct ringnl_aborter *aborter, const struct ringnl_address *address)
{
	for (u32 i = 0; i < aborter->address_count; i++) {
		if (ringnl_is_same_scoped_ip(&aborter->addresses[i], address)) {
			aborter->addresses[i] = aborter->addresses[--aborter->address_count];
			schedule_restart(aborter);
			return;
		}
	}
}

static void finish_abort(struct ringnl_aborter *aborter, const char *error)
{
	if (error)
		ringnl_log("warning",
			   "cannot abort the connections of a removed virtual address: %s", error);
	aborter->address_count = 0;
}

u64 ringnl_aborter_step(struct ringnl_aborter *aborter, u64 now_ns)
{
	struct ringnl_child *child = &aborter->child;
	const char *failure;
	pid_t pid;

	if (ringnl_child_poll(child, now_ns, &failure))
		finish_abort(aborter, failure && child->has_exited ?
					      strerror(ringnl_get_exit_status(child->wait_status)) :
					      failure);
	if (!aborter->address_count || child->pid || ringnl_child_count_killed(child))
		return ringnl_child_get_deadline(child);
	if (now_ns < aborter->start_time_ns)
		return aborter->start_time_ns;

	pid = ringnl_child_fork(child, now_ns + TIMEOUT_NS);
	if (!pid)
		_exit(-abort_connections(aborter));
	if (pid < 0)
		finish_abort(aborter, strerror(errno));
	return ringnl_child_get_deadline(child);
}
