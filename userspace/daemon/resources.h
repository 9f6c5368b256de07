/* SPDX-License-Identifier: GPL-2.0-only */
/* Starts and stops the holder's resources, the virtual addresses and the command. */
#ifndef RINGNL_DAEMON_RESOURCES_H
#define RINGNL_DAEMON_RESOURCES_H

#include "command.h"
#include "conflict.h"
#include "vips.h"

/*
 * The schedule for announcing the virtual addresses: all at once, and then in cycles of doubling
 * length. A cycle spaces them evenly, as routers limit the rate of ARP. Cycles alternate between
 * ARP replies and requests, as some routers learn from only one of the two.
 */
struct ringnl_announcer {
	u64 next_time_ns;
	u64 cycle_ns;
	u32 next_index;
	bool as_reply;
};

struct ringnl_resources {
	struct ringnl_client *client;
	const char *ring;
	char **command; /* or NULL */
	struct ringnl_account account;
	struct ringnl_vips vips;
	struct ringnl_announcer announcer;
	struct ringnl_conflicts conflicts;
	u64 token; /* of the leadership that has not been released, or 0 */
	u64 released_token;
	pid_t init_pid; /* init of the command's PID namespace, or 0 */
};

/* Start or stop the resources as @lease requires, and release it. Starting needs @is_eligible. */
void ringnl_resources_update(struct ringnl_resources *resources,
			     const struct ringnl_lease_state *lease, bool is_eligible);

/* Start the command during a leadership, unless it is running. */
void ringnl_resources_start_command(struct ringnl_resources *resources);

/* Restore and announce the virtual addresses, after the ring's interface has recovered. */
void ringnl_resources_restore(struct ringnl_resources *resources);

/* Renew, announce and probe the virtual addresses. Returns the time of the next call. */
u64 ringnl_resources_step(struct ringnl_resources *resources, u64 now_ns);

/* Call for every reaped @pid. Returns the exit status if the command exited by itself, or -1. */
int ringnl_resources_handle_exit(struct ringnl_resources *resources, pid_t pid, int wait_status);

#endif
