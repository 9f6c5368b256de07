/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Aborts the connections of a virtual address after its removal. Local clients would otherwise wait
 * for their timeouts, as their packets cannot leave the host. This runs in a child process, because
 * its duration grows with the number of sockets.
 */
#ifndef RINGNL_DAEMON_CONNECTIONS_H
#define RINGNL_DAEMON_CONNECTIONS_H

#include "config/address.h"
#include "child.h"

struct ringnl_aborter {
	struct ringnl_child child;
	struct ringnl_address *addresses; /* whose connections are still to be aborted */
	u32 address_count;
	u64 start_time_ns;
};

/* Add an @address that was removed from the host; remove one that is about to be restored. */
void ringnl_aborter_add(struct ringnl_aborter *aborter, const struct ringnl_address *address);
void ringnl_aborter_remove(struct ringnl_aborter *aborter, const struct ringnl_address *address);

/* Start the child, or collect its result. Returns the time of the next call. */
u64 ringnl_aborter_step(struct ringnl_aborter *aborter, u64 now_ns);

#endif
