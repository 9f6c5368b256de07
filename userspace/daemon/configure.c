// SPDX-License-Identifier: GPL-2.0-only
/* Applies settings to the daemon, at startup and on a reload. */
#include "campaign.h"
#include "util/netdev_monitor.h"
#include "log.h"
#include "daemon.h"

static void log_start(const struct ringnl_daemon *daemon)
{
	const struct ringnl_ring_state *state = &daemon->state;
	const char *text = ringnl_daemon_describe_role(daemon);

	if (state->lease.abstain_ns)
		text = ringnl_sprintf("%s; this node votes in %s", text,
				      ringnl_format_time(state->lease.abstain_ns));
	ringnl_log_text("running", text);
}

static bool has_same_command(const struct ringnl_run_settings *a,
			     const struct ringnl_run_settings *b)
{
	char **argv_a = a->command, **argv_b = b->command;

	if (!argv_a || !argv_b)
		return argv_a == argv_b;
	for (; *argv_a && *argv_b && !strcmp(*argv_a, *argv_b); argv_a++)
		argv_b++;
	return !*argv_a && !*argv_b && !strcmp(a->user ?: "", b->user ?: "");
}

static void update_command(struct ringnl_daemon *daemon, const struct ringnl_run_settings *old)
{
	daemon->resources.command = daemon->settings.command;
	if (has_same_command(old, &daemon->settings) || daemon->is_exiting)
		return;
	if (daemon->resources.init_pid)
		ringnl_log("warning", "the previous command keeps running until a handover");
	else
		ringnl_resources_start_command(&daemon->resources);
}

static const char *watch_netdevs(const struct ringnl_daemon *daemon,
				 const struct ringnl_run_settings *settings)
{
	for (u32 i = 0; i < settings->vip_count; i++) {
		if (*settings->vips[i].ifname && ringnl_netdev_monitor_subscribe(daemon->netdev_fd))
			return ringnl_sprintf("cannot watch the interfaces: %m");
	}
	return nullptr;
}

const char *ringnl_daemon_configure(struct ringnl_daemon *daemon,
				    const struct ringnl_run_settings *settings)
{
	const struct ringnl_run_settings old = daemon->settings;
	struct ringnl_run_settings effective = *settings;
	bool was_idle = daemon->is_idle;
	struct ringnl_account account;
	const char *error;

	if (effective.witness) {
		effective.command = nullptr;
		effective.check.command = nullptr;
		effective.vip_count = 0;
	}
	error = ringnl_command_prepare(&effective, &account) ?: watch_netdevs(daemon, &effective);
	daemon->settings = effective;
	daemon->is_idle = false;
	if (!error && daemon->is_joined && ringnl_daemon_campaign(daemon))
		error = daemon->client->error;
	if (error) {
		daemon->settings = old;
		daemon->is_idle = was_idle;
		ringnl_account_free(&account);
		return error;
	}
	ringnl_account_free(&daemon->resources.account);
	daemon->resources.account = account;
	update_command(daemon, &old);
	if (daemon->is_joined)
		log_start(daemon);
	return nullptr;
}

void ringnl_daemon_set_idle(struct ringnl_daemon *daemon, const struct ringnl_run_settings *shared)
{
	daemon->settings = (struct ringnl_run_settings)RINGNL_RUN_DEFAULTS;
	daemon->settings.witness = true;
	if (shared) {
		daemon->settings.notify = shared->notify;
		daemon->settings.stop_timeout_ns = shared->stop_timeout_ns;
	}
	daemon->resources.command = nullptr;
	daemon->is_idle = true;
}
