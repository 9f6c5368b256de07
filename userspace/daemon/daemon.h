/* SPDX-License-Identifier: GPL-2.0-only */
/* The event loop of `ringnl run`: it campaigns, and runs the resources while it holds the lease. */
#ifndef RINGNL_DAEMON_DAEMON_H
#define RINGNL_DAEMON_DAEMON_H

#include "util/signals.h"
#include "config/run_options.h"

#define RINGNL_DAEMON_HANGUP (-1)
#define RINGNL_DAEMON_WOKEN (-2)

struct ringnl_daemon;

/* Takes over signal handling. Returns an error message or NULL; free *@daemon in both cases. */
const char *ringnl_daemon_new(struct ringnl_daemon **daemon, struct ringnl_client *client,
			      const char *ring);
void ringnl_daemon_free(struct ringnl_daemon *daemon);

/* The same for a caller that joins @ring later. It need not exist, but must have no campaign. */
const char *ringnl_daemon_new_idle(struct ringnl_daemon **daemon, struct ringnl_client *client,
				   const char *ring);

/* Drop the settings and stay ineligible. Uses --notify and its timeout from @shared, if any. */
void ringnl_daemon_set_idle(struct ringnl_daemon *daemon, const struct ringnl_run_settings *shared);

/* Handle the module's pending events. Call this after joining, before ringnl_daemon_configure(). */
void ringnl_daemon_read_events(struct ringnl_daemon *daemon);

/*
 * Start the campaign, or change its settings and keep the lease. A running command is not
 * restarted. The strings in @settings must stay valid until the next successful call. Returns NULL,
 * or an error message with nothing changed.
 */
const char *ringnl_daemon_configure(struct ringnl_daemon *daemon,
				    const struct ringnl_run_settings *settings);

/*
 * Run the loop, and return the exit status. Returns early, to be called again, with
 * RINGNL_DAEMON_HANGUP on SIGHUP or `ringnl reload`, or with RINGNL_DAEMON_WOKEN when @wake_fd (or
 * -1) is readable.
 */
int ringnl_daemon_run(struct ringnl_daemon *daemon, int wake_fd);

/*
 * Call after RINGNL_DAEMON_HANGUP. If `ringnl reload` sent the signal, queue @reply for
 * ringnl_daemon_run() to send, and return true.
 */
bool ringnl_daemon_queue_reply(struct ringnl_daemon *daemon, enum ringnl_reload_status reply);

/* Begin to exit, as on SIGTERM. The loop continues until the lease has been handed over. */
void ringnl_daemon_stop(struct ringnl_daemon *daemon);

#endif
