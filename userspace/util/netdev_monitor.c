// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <linux/rtnetlink.h>
#include <sys/socket.h>

#include "netdev_monitor.h"

int ringnl_netdev_monitor_open(void)
{
	return socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_ROUTE);
}

int ringnl_netdev_monitor_subscribe(int fd)
{
	struct sockaddr_nl address;
	socklen_t len = sizeof(address);

	/* A socket that is already bound must keep its port id. */
	if (getsockname(fd, (struct sockaddr *)&address, &len))
		return -1;
	address.nl_groups = RTMGRP_LINK;
	return bind(fd, (struct sockaddr *)&address, len);
}

bool ringnl_netdev_monitor_drain(int fd, u32 ifindex)
{
	struct {
		struct nlmsghdr header;
		struct ifinfomsg link;
	} message;
	bool is_removed = false;

	for (;;) {
		if (recv(fd, &message, sizeof(message), 0) == sizeof(message))
			is_removed |= message.header.nlmsg_type == RTM_DELLINK &&
				      message.link.ifi_index == ifindex;
		else if (errno == ENOBUFS)
			is_removed = true;
		else
			return is_removed;
		errno = 0;
	}
}
