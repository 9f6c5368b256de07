/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Maintains the prefix route of a virtual address, and restores the host's routes that the kernel
 * deletes along with an IPv4 address. Functions that return an int return 0 or a negative errno.
 */
#ifndef RINGNL_DAEMON_ROUTES_H
#define RINGNL_DAEMON_ROUTES_H

#include "config/address.h"
#include "netlink.h"

/* Return the routing table of the VRF of @ifindex, or else RT_TABLE_MAIN. */
u32 ringnl_find_route_table(struct nl_sock *socket, u32 ifindex);

/*
 * Add or renew the route to the subnet of @address, with a higher metric than any route of the
 * host. The kernel deletes an IPv4 route with @ipv4_source, and an IPv6 one after @lifetime_s.
 */
int ringnl_add_prefix_route(struct nl_sock *socket, const struct ringnl_address *address, u32 table,
			    __be32 ipv4_source, u32 lifetime_s);
void ringnl_delete_prefix_route(struct nl_sock *socket, const struct ringnl_address *address,
				u32 table);

/* Delete the route of @address, whatever its prefix length and table. This reads all routes. */
void ringnl_flush_prefix_routes(struct nl_sock *socket, const struct ringnl_address *address);

/*
 * Whether @message is a direct IPv4 route, which needs no address on its interface. The kernel
 * deletes even these with the interface's last address.
 */
bool ringnl_is_direct_route(struct nlmsghdr *message);

/* Set *@has_routes to whether the host has a direct route over @ifindex. */
int ringnl_find_direct_routes(struct nl_sock *socket, u32 ifindex, bool *has_routes);

/* Append to @saved the host's IPv4 routes and static ARP entries on @ifindex. */
int ringnl_save_routes(struct nl_sock *socket, u32 ifindex, struct ringnl_messages *saved);

/*
 * Add the entries of @saved that are missing and still valid, and empty it. @has_dead_hops: the
 * interface may have lost its last address, which marks its multipath next hops as dead.
 */
void ringnl_restore_routes(struct nl_sock *socket, struct ringnl_messages *saved,
			   bool has_dead_hops);

#endif
