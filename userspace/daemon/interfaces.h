/* SPDX-License-Identifier: GPL-2.0-only */
/* Resolves and tests the interfaces of virtual addresses. Functions return an error or NULL. */
#ifndef RINGNL_DAEMON_INTERFACES_H
#define RINGNL_DAEMON_INTERFACES_H

#include "config/run_options.h"

/*
 * Fill in @addresses, with ifindex 0 for a missing interface; a link-local address is then omitted.
 * @socket_fd is any socket.
 */
const char *ringnl_locate_addresses(int socket_fd, const struct ringnl_run_settings *settings,
				    u32 ring_ifindex, struct ringnl_addresses *addresses);

/* Test whether IPv6 is enabled where needed. No event reports a change, so the caller polls. */
const char *ringnl_check_ipv6(const struct ringnl_addresses *addresses);

#endif
