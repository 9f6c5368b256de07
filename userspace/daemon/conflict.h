/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Detects whether a host outside the ring uses a virtual address. The module sends the probes and
 * records the replies. An address is probed only before its first use in the ring, and while it has
 * a conflict, so a failover never waits.
 */
#ifndef RINGNL_DAEMON_CONFLICT_H
#define RINGNL_DAEMON_CONFLICT_H

#include "config/address.h"

enum ringnl_probe_state {
	RINGNL_PROBE_RUNNING,
	RINGNL_PROBE_CLEAR, /* no reply; probed again if stale when this host wins */
	RINGNL_PROBE_IN_SERVICE, /* a holder has had the address */
	RINGNL_PROBE_CONFLICT,
};

struct ringnl_probe {
	enum ringnl_probe_state state;
	u32 reply_count;
	u32 unanswered_count; /* consecutive probes without a reply */
	u64 update_time_ns; /* of the last change of state */
	u64 mac; /* of the last reply */
};

struct ringnl_conflicts {
	struct ringnl_addresses addresses;
	struct ringnl_probe probe[RINGNL_MAX_FENCES];
	u64 read_time_ns; /* of the last ringnl_client_probe() */
	u64 settle_time_ns; /* from then on, the holder's addresses count as in service */
	u64 holder_token;
	bool is_disabled;
	bool has_other_holder;
	bool has_lease_state;
};

/* Set the campaign's @addresses. Those that were in the old list keep their state. */
void ringnl_conflicts_set(struct ringnl_conflicts *conflicts,
			  const struct ringnl_addresses *addresses, bool is_disabled);

/* Call after each change of @lease or @added_mask. Sends no request to the module. */
void ringnl_conflicts_update(struct ringnl_conflicts *conflicts,
			     const struct ringnl_lease_state *lease, u64 added_mask, u64 now_ns);

/* Send the scheduled probes, and read the replies. Returns the time of the next call. */
u64 ringnl_conflicts_step(struct ringnl_conflicts *conflicts, struct ringnl_client *client,
			  const char *ring, u64 added_mask, u64 now_ns);

/* Return the mask of the addresses in @state. */
u64 ringnl_conflicts_get_mask(const struct ringnl_conflicts *conflicts,
			      enum ringnl_probe_state state);

/* Return a message with the first conflict and its MAC address, or NULL. */
const char *ringnl_conflicts_describe(const struct ringnl_conflicts *conflicts);

#endif
