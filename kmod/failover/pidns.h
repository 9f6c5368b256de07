/* SPDX-License-Identifier: GPL-2.0-only */
/* Kills the PID namespace of a command, identified by its init process. No function sleeps. */
#ifndef RINGNL_FAILOVER_PIDNS_H
#define RINGNL_FAILOVER_PIDNS_H

#include <linux/pid.h>

/**
 * struct ringnl_pidns - a PID namespace, and the progress of killing its processes
 * @init: its PID 1; the caller holds the reference
 * @next_nr: the PID at which the next batch starts, or 0 before the first
 * @next_batch_ns: the earliest time for the next batch
 */
struct ringnl_pidns {
	struct pid *init;
	pid_t next_nr;
	u64 next_batch_ns;
};

/* Returns a reference to @nr if it is the caller's child and init of a namespace, or else NULL. */
struct pid *ringnl_pidns_get_child(pid_t nr);

/* Whether any process remains in the namespace of @init, which may be NULL. */
bool ringnl_pidns_has_processes(struct pid *init);

/*
 * Send SIGKILL to one batch of processes or, from @deadline_ns on, to all that remain. Returns the
 * time of the next call, or RINGNL_NEVER once all have been signalled.
 */
u64 ringnl_pidns_kill_batch(struct ringnl_pidns *pidns, u64 deadline_ns);

#endif
