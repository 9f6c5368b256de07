/* SPDX-License-Identifier: GPL-2.0-only */
/* Notifications of changes to network interfaces, from an rtnetlink socket. */
#ifndef RINGNL_UTIL_NETDEV_MONITOR_H
#define RINGNL_UTIL_NETDEV_MONITOR_H

#include "core/base.h"

/* Both return -1 and set errno on failure. After subscribing, a change makes @fd readable. */
int ringnl_netdev_monitor_open(void);
int ringnl_netdev_monitor_subscribe(int fd);

/* Reads all notifications. Returns whether @ifindex may have been removed, even temporarily. */
bool ringnl_netdev_monitor_drain(int fd, u32 ifindex);

#endif
