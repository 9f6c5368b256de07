/* SPDX-License-Identifier: GPL-2.0-only */
/* The state of `ringnl run`, private to the files that implement daemon.h. */
#ifndef RINGNL_DAEMON_DAEMON_STATE_H
#define RINGNL_DAEMON_DAEMON_STATE_H

#include <sys/signalfd.h>

#include "resources.h"
#include "check.h"
#include "util/signals.h"
#include "notify.h"
#include "preflight.h"
#include "token_store.h"

/* The strings appear in `ringnl status` and in events. Each is empty unless it applies. */
struct ringnl_campaign_request {
	struct ringnl_campaign_params campaign;
	char ineligible_reason[RINGNL_REASON_SIZE];
	char conflict[RINGNL_REASON_SIZE];
};

/* Each error and reason is empty unless it applies. */
struct ringnl_daemon {
	struct ringnl_client *client;
	const char *ring;
	struct ringnl_run_settings settings;
	struct ringnl_ring_state state; /* as of the last event */
	struct ringnl_campaign_request request; /* the last that the module accepted */
	struct ringnl_resources resources;
	struct ringnl_check check;
	struct ringnl_preflight preflight;
	struct ringnl_notifier notifier;
	struct ringnl_token_store token_store;
	struct signalfd_siginfo last_signal; /* read from @stop_fd */
	pid_t reload_pid; /* of a `ringnl reload` that is waiting for @reply, or 0 */
	enum ringnl_reload_status reply;

	char interface_error[RINGNL_REASON_SIZE]; /* of a virtual address */
	char ipv6_error[RINGNL_REASON_SIZE];
	char backoff_reason[RINGNL_REASON_SIZE];
	char reported_reason[RINGNL_REASON_SIZE]; /* to the log and to --notify */
	char reported_conflict[RINGNL_REASON_SIZE]; /* likewise */

	u64 next_heartbeat_ns;
	u64 backoff_end_ns;
	u64 command_overdue_ns; /* from then on, a previous command that still runs is a fault */
	u64 exit_deadline_ns;
	int stop_fd;
	int child_fd;
	int netdev_fd; /* subscribed only if a virtual address names an interface */
	int exit_status;
	bool has_inherited_command; /* from an earlier process, and not yet exited */
	bool is_started; /* the initial state has been notified */
	bool is_idle; /* see ringnl_daemon_set_idle() */
	bool is_joined;
	bool is_exiting;
};

#endif
