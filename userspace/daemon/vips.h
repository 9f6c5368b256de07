/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeps the virtual addresses on their interfaces, and changes nothing else on the host. Mutual
 * exclusion comes from the module's fence. In a mask, bit i represents entry i of @configured.
 */
#ifndef RINGNL_DAEMON_VIPS_H
#define RINGNL_DAEMON_VIPS_H

#include "address_table.h"
#include "connections.h"
#include "config/run_options.h"

struct ringnl_vip_state {
	u32 table; /* of the interface's routes */
	__be32 ipv4_source; /* for the prefix route */
	bool needs_route; /* these three are computed before a failover */
	bool has_route;
	bool is_permanent; /* as its expiry would delete routes of the host */
};

struct ringnl_vips {
	struct nl_sock *socket;
	struct nl_sock *event_socket;
	struct ringnl_aborter aborter;
	struct ringnl_address_table host_table; /* as of the last dump */
	struct ringnl_addresses configured;
	struct ringnl_vip_state state[RINGNL_MAX_FENCES];
	u64 added_mask;
	u64 duplicate_mask; /* the host also has these as ordinary addresses */
	u64 renew_time_ns;
	u64 sync_time_ns; /* RINGNL_NEVER unless the host has changed */
	u32 metric; /* of this ring's addresses */
	bool watches_routes;
};

/* A returned string is an error message; NULL means success. */
const char *ringnl_vips_open(struct ringnl_vips *vips, const char *ring);
void ringnl_vips_close(struct ringnl_vips *vips);

/*
 * Replace the list with @addresses, which must be fenced. Removes the addresses that are no longer
 * listed, and the leftovers of an earlier process that belong to @addresses or to this ring.
 */
void ringnl_vips_set(struct ringnl_vips *vips, const struct ringnl_addresses *addresses);

const char *ringnl_vips_add(struct ringnl_vips *vips, u64 mask);
void ringnl_vips_remove_all(struct ringnl_vips *vips);

/* When this descriptor is readable, call ringnl_vips_read_events(). */
int ringnl_vips_get_event_fd(const struct ringnl_vips *vips);
void ringnl_vips_read_events(struct ringnl_vips *vips);

/* Make the next ringnl_vips_sync() compare the addresses with the host. */
void ringnl_vips_schedule_sync(struct ringnl_vips *vips);
u64 ringnl_vips_get_deadline(const struct ringnl_vips *vips);

/* Call at the deadline: renew the virtual addresses, and adapt them to the host's own. */
const char *ringnl_vips_sync(struct ringnl_vips *vips, u64 now_ns, bool *has_restored);

#endif
