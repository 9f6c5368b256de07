/* SPDX-License-Identifier: GPL-2.0-only */
/* The daemon's exchange with the module: the campaign request, and the events of the ring. */
#ifndef RINGNL_DAEMON_CAMPAIGN_H
#define RINGNL_DAEMON_CAMPAIGN_H

#include "daemon_state.h"

/* A killed command that takes longer than this to exit is reported as a fault. */
#define RINGNL_COMMAND_EXIT_TIMEOUT_NS NSEC_PER_SEC

/* Campaign with @daemon->settings. Returns 0, or a negative errno with nothing changed. */
int ringnl_daemon_campaign(struct ringnl_daemon *daemon);

/* Repeat the request after a change of the host or the ring. On an error the daemon exits. */
void ringnl_daemon_refresh_campaign(struct ringnl_daemon *daemon);

/* If the eligibility has changed, send it to the module, and log and notify it. */
void ringnl_daemon_update_eligibility(struct ringnl_daemon *daemon, u64 now_ns);

/* Store @state, which was current at @time_ns. */
void ringnl_daemon_set_state(struct ringnl_daemon *daemon, const struct ringnl_ring_state *state,
			     u64 time_ns);
void ringnl_daemon_update_resources(struct ringnl_daemon *daemon);

/* Resign with @cause. ringnl_daemon_run() then returns @status within the exit timeout. */
void ringnl_daemon_begin_exit(struct ringnl_daemon *daemon, int status, enum ringnl_resign cause);
u64 ringnl_daemon_get_exit_timeout_ns(const struct ringnl_daemon *daemon);

/* For example "candidate 2; holder 1, token 5". */
const char *ringnl_daemon_describe_role(const struct ringnl_daemon *daemon);

#endif
