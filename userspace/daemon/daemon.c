// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "campaign.h"
#include "util/clock.h"
#include "eligibility.h"
#include "interfaces.h"
#include "util/netdev_monitor.h"
#include "log.h"
#include "daemon.h"
#include "systemd.h"

#define HEARTBEAT_INTERVAL_NS NSEC_PER_SEC
#define COMMAND_POLL_INTERVAL_NS (20 * NSEC_PER_MSEC)

static int read_signal(int fd, struct signalfd_siginfo *info)
{
	return read(fd, info, sizeof(*info)) > 0 ? info->ssi_signo : 0;
}

static bool is_reload_request(const struct signalfd_siginfo *info)
{
	return info->ssi_signo == RINGNL_RELOAD_SIGNAL && info->ssi_code == SI_QUEUE &&
	       info->ssi_int == RINGNL_RELOAD_REQUESTED;
}

/* The first signal stops the command with SIGTERM, and the second with SIGKILL. */
static void handle_stop_signal(struct ringnl_daemon *daemon)
{
	if (daemon->is_exiting && daemon->resources.init_pid)
		kill(daemon->resources.init_pid, SIGKILL);
	ringnl_daemon_stop(daemon);
}

static void send_reload_reply(struct ringnl_daemon *daemon)
{
	if (daemon->reload_pid)
		sigqueue(daemon->reload_pid, RINGNL_RELOAD_SIGNAL, (union sigval){ daemon->reply });
	daemon->reload_pid = 0;
}

bool ringnl_daemon_queue_reply(struct ringnl_daemon *daemon, enum ringnl_reload_status reply)
{
	if (daemon->last_signal.ssi_signo != RINGNL_RELOAD_SIGNAL)
		return false;
	send_reload_reply(daemon);
	daemon->reload_pid = daemon->last_signal.ssi_pid;
	daemon->reply = reply;
	return true;
}

static void reap_children(struct ringnl_daemon *daemon)
{
	int wait_status;

	for (pid_t pid; (pid = waitpid(-1, &wait_status, WNOHANG)) > 0;) {
		int status = ringnl_resources_handle_exit(&daemon->resources, pid, wait_status);

		ringnl_children_handle_exit(pid, wait_status);
		if (status < 0)
			continue;
		ringnl_daemon_begin_exit(daemon, status,
					 status ? RINGNL_RESIGN_COMMAND_EXITED :
						  RINGNL_RESIGN_COMMAND_COMPLETED);
		ringnl_log("exited", "the command exited with status %d", status);
	}
	ringnl_daemon_update_resources(daemon);
}

static void notify_systemd(const struct ringnl_daemon *daemon)
{
	const char *status = daemon->is_joined ? ringnl_daemon_describe_role(daemon) :
						 "waiting to join";

	if (daemon->is_joined && daemon->request.campaign.is_ineligible &&
	    !daemon->settings.witness)
		status = ringnl_sprintf("%s; ineligible: %s", status,
					daemon->request.ineligible_reason);
	ringnl_systemd_report(status,
			      daemon->is_exiting ? ringnl_daemon_get_exit_timeout_ns(daemon) : 0);
}

static void send_heartbeat(struct ringnl_daemon *daemon, u64 now_ns)
{
	daemon->next_heartbeat_ns = now_ns + HEARTBEAT_INTERVAL_NS;
	/* The close of an earlier socket with the same port id may end this campaign late. */
	if (ringnl_client_send_heartbeat(daemon->client, daemon->ring) == -ENOTCONN)
		ringnl_daemon_refresh_campaign(daemon);
	ringnl_set_reason(daemon->ipv6_error,
			  ringnl_check_ipv6(&daemon->resources.vips.configured));
	ringnl_log_report_drops();
}

/* An inherited command raises no SIGCHLD here. Returns the time of the next call. */
static u64 poll_inherited_command(struct ringnl_daemon *daemon, u64 now_ns)
{
	struct ringnl_ring_state state;

	if (!daemon->has_inherited_command)
		return RINGNL_NEVER;
	daemon->has_inherited_command = !ringnl_client_get_ring(daemon->client, daemon->ring,
								&state) &&
					state.lease.command_alive;
	return now_ns < daemon->command_overdue_ns ? now_ns + COMMAND_POLL_INTERVAL_NS :
						     RINGNL_NEVER;
}

static u64 get_unless_past(u64 time_ns, u64 now_ns)
{
	return time_ns > now_ns ? time_ns : RINGNL_NEVER;
}

/* Update the inputs of the eligibility. Returns the time of the next call. */
static u64 check_host(struct ringnl_daemon *daemon, u64 now_ns)
{
	const struct ringnl_run_settings *settings = &daemon->settings;
	const char *program = settings->command && !daemon->resources.init_pid ?
				      settings->command[0] :
				      nullptr;
	u64 deadline_ns = ringnl_check_step(&daemon->check, &settings->check, daemon->ring, now_ns);

	/* A check that a reload adds must pass first, unless that would end a leadership. */
	if (!settings->check.command)
		daemon->check.health = daemon->state.lease.held ? RINGNL_HEALTH_GOOD :
								  RINGNL_HEALTH_UNKNOWN;
	deadline_ns = ringnl_min(deadline_ns,
				 ringnl_preflight_step(&daemon->preflight, program,
						       &daemon->resources.account, now_ns));
	deadline_ns = ringnl_min(deadline_ns, poll_inherited_command(daemon, now_ns));
	deadline_ns = ringnl_min(deadline_ns, get_unless_past(daemon->backoff_end_ns, now_ns));
	return ringnl_min(deadline_ns, get_unless_past(daemon->command_overdue_ns, now_ns));
}

/*
 * Notifications are deferred like the log, as fork() would delay a failover. They also wait while a
 * new holder probes, so that a script for `acquired` finds the virtual addresses.
 */
static u64 report_changes(struct ringnl_daemon *daemon, u64 now_ns)
{
	const struct ringnl_lease_state *lease = &daemon->state.lease;
	u64 deadline_ns = ringnl_log_flush(now_ns);

	if (deadline_ns == RINGNL_NEVER &&
	    (!lease->held || lease->stopping || daemon->resources.token))
		deadline_ns = ringnl_notifier_step(&daemon->notifier, &daemon->settings, now_ns);
	/* A reload is complete only when the holder has probed and added its new addresses. */
	if (!lease->held ||
	    !ringnl_conflicts_get_mask(&daemon->resources.conflicts, RINGNL_PROBE_RUNNING))
		send_reload_reply(daemon);
	if (ringnl_systemd_is_enabled())
		notify_systemd(daemon);
	return deadline_ns;
}

/* Run all work that is due at @now_ns. Returns the time of the next call. */
static u64 step_daemon(struct ringnl_daemon *daemon, u64 now_ns)
{
	u64 deadline_ns;

	if (!daemon->is_started)
		ringnl_notifier_add(&daemon->notifier, "holder", "ringnl run started",
				    &daemon->state);
	daemon->is_started = true;
	if (now_ns >= daemon->next_heartbeat_ns)
		send_heartbeat(daemon, now_ns);
	deadline_ns = check_host(daemon, now_ns);
	ringnl_daemon_update_resources(daemon);
	ringnl_daemon_update_eligibility(daemon, now_ns);
	deadline_ns = ringnl_min(deadline_ns, report_changes(daemon, now_ns));
	deadline_ns = ringnl_min(deadline_ns,
				 ringnl_token_store_step(&daemon->token_store, now_ns));
	deadline_ns = ringnl_min(deadline_ns, ringnl_resources_step(&daemon->resources, now_ns));
	return ringnl_min(deadline_ns,
			  ringnl_min(daemon->next_heartbeat_ns, daemon->exit_deadline_ns));
}

static bool is_done(const struct ringnl_daemon *daemon, u64 now_ns)
{
	if (!daemon->is_exiting)
		return false;
	return now_ns >= daemon->exit_deadline_ns ||
	       (!daemon->state.lease.held && !daemon->resources.init_pid &&
		!daemon->resources.vips.aborter.address_count &&
		ringnl_token_store_is_idle(&daemon->token_store) &&
		ringnl_notifier_is_idle(&daemon->notifier));
}

int ringnl_daemon_run(struct ringnl_daemon *daemon, int wake_fd)
{
	enum {
		EVENTS,
		STOP,
		CHILD,
		NETDEVS,
		ADDRESSES,
		LOG_PIPE,
		WAKE
	};
	struct pollfd fds[] = {
		[EVENTS] = { ringnl_client_get_event_fd(daemon->client), POLLIN },
		[STOP] = { daemon->stop_fd, POLLIN },
		[CHILD] = { daemon->child_fd, POLLIN },
		[NETDEVS] = { daemon->netdev_fd, POLLIN },
		[ADDRESSES] = { ringnl_vips_get_event_fd(&daemon->resources.vips), POLLIN },
		[LOG_PIPE] = { ringnl_log_get_pipe_read_fd(), POLLIN },
		[WAKE] = { wake_fd, POLLIN },
	};

	for (;;) {
		RINGNL_TEXT_SCOPE();
		u64 now_ns = ringnl_get_boottime_ns(),
		    timeout_ns = ringnl_max(step_daemon(daemon, now_ns), now_ns) - now_ns;
		struct timespec timeout = { timeout_ns / NSEC_PER_SEC, timeout_ns % NSEC_PER_SEC };
		struct signalfd_siginfo child;

		if (is_done(daemon, now_ns))
			return daemon->exit_status;
		if (ppoll(fds, ARRAY_SIZE(fds), &timeout, nullptr) <= 0)
			continue;
		if (fds[EVENTS].revents)
			ringnl_daemon_read_events(daemon);
		if (fds[STOP].revents) {
			int signal = read_signal(daemon->stop_fd, &daemon->last_signal);

			if (signal == SIGHUP || is_reload_request(&daemon->last_signal))
				return RINGNL_DAEMON_HANGUP;
			if (signal != RINGNL_RELOAD_SIGNAL)
				handle_stop_signal(daemon);
		}
		if (fds[CHILD].revents && read_signal(daemon->child_fd, &child))
			reap_children(daemon);
		if (fds[NETDEVS].revents) {
			ringnl_netdev_monitor_drain(daemon->netdev_fd, 0);
			ringnl_daemon_refresh_campaign(daemon);
		}
		if (fds[ADDRESSES].revents)
			ringnl_vips_read_events(&daemon->resources.vips);
		if (fds[LOG_PIPE].revents)
			ringnl_log_forward_pipe();
		if (fds[WAKE].revents)
			return RINGNL_DAEMON_WOKEN;
	}
}

static void read_initial_state(struct ringnl_daemon *daemon)
{
	u64 now_ns = ringnl_get_boottime_ns();
	struct ringnl_ring_state state;

	daemon->is_joined = !ringnl_client_get_ring(daemon->client, daemon->ring, &state);
	if (!daemon->is_joined)
		return;
	ringnl_daemon_set_state(daemon, &state, now_ns);
	daemon->has_inherited_command = state.lease.command_alive;
	if (daemon->has_inherited_command)
		daemon->command_overdue_ns = now_ns + RINGNL_COMMAND_EXIT_TIMEOUT_NS;
}

static const char *create_daemon(struct ringnl_daemon **result, struct ringnl_client *client,
				 const char *ring)
{
	struct ringnl_daemon *daemon = ringnl_check_alloc(calloc(1, sizeof(*daemon)));
	const char *error;
	sigset_t child;

	*result = daemon;
	daemon->client = client;
	daemon->ring = ring;
	daemon->resources.client = client;
	daemon->resources.ring = ring;
	daemon->exit_deadline_ns = RINGNL_NEVER;
	daemon->netdev_fd = ringnl_netdev_monitor_open();
	ringnl_notifier_init(&daemon->notifier, ring);
	ringnl_token_store_open(&daemon->token_store, ring);
	ringnl_systemd_open();
	ringnl_children_init(ringnl_client_get_request_fd(client));

	/* A closed log pipe must not kill the daemon and cause a failover. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child, nullptr);
	daemon->stop_fd = ringnl_catch_stop_signals(RINGNL_RELOAD_SIGNAL);
	daemon->child_fd = signalfd(-1, &child, SFD_CLOEXEC);
	if (daemon->child_fd < 0)
		return ringnl_sprintf("cannot catch signals: %m");
	error = ringnl_vips_open(&daemon->resources.vips, ring) ?: ringnl_log_open(ring);
	if (error || ringnl_client_subscribe(client))
		return error ?: client->error;
	read_initial_state(daemon);
	return nullptr;
}

const char *ringnl_daemon_new(struct ringnl_daemon **result, struct ringnl_client *client,
			      const char *ring)
{
	const char *error = create_daemon(result, client, ring);

	return error || (*result)->is_joined ? error : client->error;
}

const char *ringnl_daemon_new_idle(struct ringnl_daemon **result, struct ringnl_client *client,
				   const char *ring)
{
	const char *error = create_daemon(result, client, ring);
	struct ringnl_daemon *daemon = *result;

	if (error)
		return error;
	ringnl_daemon_set_idle(daemon, nullptr);
	daemon->is_joined &= daemon->state.has_lease;
	return daemon->is_joined && ringnl_daemon_campaign(daemon) ? client->error : nullptr;
}

void ringnl_daemon_free(struct ringnl_daemon *daemon)
{
	if (daemon->resources.init_pid)
		ringnl_log("warning", "the command was sent SIGKILL, but has not exited");
	send_reload_reply(daemon);
	ringnl_children_cancel();
	ringnl_notifier_free(&daemon->notifier);
	ringnl_vips_close(&daemon->resources.vips);
	ringnl_account_free(&daemon->resources.account);
	ringnl_log_close();
	close(daemon->netdev_fd);
	close(daemon->child_fd);
	close(daemon->stop_fd);
	free(daemon);
}
