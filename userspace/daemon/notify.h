/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs the --notify script for each state change, one at a time and in order. */
#ifndef RINGNL_DAEMON_NOTIFY_H
#define RINGNL_DAEMON_NOTIFY_H

#include <sys/queue.h>

#include "child.h"
#include "config/run_options.h"

STAILQ_HEAD(ringnl_changes, ringnl_change);

struct ringnl_notifier {
	struct ringnl_child child;
	struct ringnl_changes queue;
	u32 queued_count;
	const char *ring;
	u64 exit_deadline_ns; /* the deadline for the last notification */
};

void ringnl_notifier_init(struct ringnl_notifier *notifier, const char *ring);
void ringnl_notifier_free(struct ringnl_notifier *notifier);

/* @event must be a string constant. @state is the state after the change. */
void ringnl_notifier_add(struct ringnl_notifier *notifier, const char *event, const char *reason,
			 const struct ringnl_ring_state *state);

/* Start a script, enforce its timeout or collect its result. Returns the time of the next call. */
u64 ringnl_notifier_step(struct ringnl_notifier *notifier,
			 const struct ringnl_run_settings *settings, u64 now_ns);

static inline bool ringnl_notifier_is_idle(const struct ringnl_notifier *notifier)
{
	return !notifier->child.pid && !notifier->queued_count;
}

#endif
