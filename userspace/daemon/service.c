// SPDX-License-Identifier: GPL-2.0-only
/* Wraps the daemon: joins whenever this host's interface appears, and reloads on SIGHUP. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "output/state.h"
#include "util/error.h"
#include "util/netdev_monitor.h"
#include "log.h"
#include "daemon.h"
#include "systemd.h"
#include "identity.h"
#include "service.h"

struct service {
	struct ringnl_client *client;
	struct ringnl_daemon *daemon;
	struct ringnl_conf *conf; /* the daemon's settings point into it */
	char ring[RINGNL_NAME_SIZE];
	char wait_reason[RINGNL_STRING_SIZE]; /* as last logged */
	struct ringnl_identity self; /* as last found */
	u32 joined_id; /* the id of the last join with @conf, or 0 */
	int netdev_fd;
};

static bool is_in_ring(struct service *service)
{
	struct ringnl_ring_state state;

	return service->joined_id &&
	       !ringnl_client_get_ring(service->client, service->ring, &state);
}

static void report_waiting(struct service *service, const char *wait_reason)
{
	bool has_changed = strncmp(service->wait_reason, wait_reason,
				   sizeof(service->wait_reason) - 1);

	snprintf(service->wait_reason, sizeof(service->wait_reason), "%s", wait_reason);
	ringnl_systemd_set_detail(wait_reason);
	if (has_changed)
		ringnl_log("waiting", "%s", wait_reason);
}

static const char *join_ring(struct service *service, const struct ringnl_conf *conf, u32 id,
			     struct ringnl_host_settings *settings)
{
	const char *error;

	ringnl_conf_get_settings(conf, id, settings);
	error = ringnl_join_apply(service->client, service->ring, &settings->join, &conf->keys);
	if (!error)
		ringnl_daemon_read_events(service->daemon);
	return error;
}

/* Joining and campaigning are separate requests: if the second fails, undo the first. */
static const char *join_and_campaign(struct service *service, const struct ringnl_conf *conf,
				     u32 id)
{
	const char *path = conf->source.path, *error = ringnl_conf_check_host(conf, id);
	struct ringnl_host_settings settings;
	bool was_in_ring = is_in_ring(service);

	error = error ?: ringnl_prefix_error(path, 0, join_ring(service, conf, id, &settings));
	if (error)
		return error;
	error = ringnl_prefix_error(path, 0,
				    ringnl_daemon_configure(service->daemon, &settings.run));
	if (error) {
		if (was_in_ring)
			join_ring(service, service->conf, service->joined_id, &settings);
		return error;
	}
	service->joined_id = id;
	service->wait_reason[0] = '\0';
	ringnl_systemd_set_detail("");
	return nullptr;
}

static void warn_if_two_members(const struct ringnl_conf *conf)
{
	if (conf->shared.join.member_count == 2)
		ringnl_print_warning("warning: %s", RINGNL_TWO_MEMBER_WARNING);
}

/* Returns an error message, or NULL after @service has taken ownership of @conf. */
static const char *apply_conf(struct service *service, struct ringnl_conf *conf)
{
	struct ringnl_identity self;
	const char *error = ringnl_identity_find(conf, &self);

	if (error && (!self.may_appear || is_in_ring(service)))
		return ringnl_prefix_error(conf->source.path, 0, error);
	if (error) {
		report_waiting(service, error);
		ringnl_daemon_set_idle(service->daemon, &conf->shared.run);
		service->joined_id = 0;
	} else {
		error = join_and_campaign(service, conf, self.id);
		if (error)
			return error;
	}
	warn_if_two_members(conf);
	if (service->conf != conf)
		ringnl_conf_free(service->conf);
	service->conf = conf;
	service->self = self;
	return nullptr;
}

static enum ringnl_reload_status reload_conf(struct service *service)
{
	const char *path = service->conf->source.path;
	struct ringnl_conf *conf;
	const char *error = ringnl_conf_load(&service->conf->source, &conf);

	if (!error && strcmp(conf->shared.ring, service->ring))
		error = ringnl_prefix_error(path, 0, "a change of ring needs a restart");
	error = error ?: apply_conf(service, conf);
	if (!error) {
		ringnl_log("reloaded", "%s", path);
		return RINGNL_RELOAD_DONE;
	}
	error = ringnl_sprintf("not reloaded: %s", ringnl_sanitize_message(error));
	ringnl_systemd_set_detail(error);
	ringnl_log("error", "%s", error);
	ringnl_conf_free(conf);
	return RINGNL_RELOAD_REJECTED;
}

/* Join only on a new interface, so that `ringnl leave` persists. Returns an error or NULL. */
static const char *handle_netdev_events(struct service *service)
{
	const struct ringnl_identity old = service->self;
	bool was_removed = ringnl_netdev_monitor_drain(service->netdev_fd, old.ifindex);
	const char *error = ringnl_identity_find(service->conf, &service->self);

	if (error) {
		if (!is_in_ring(service))
			report_waiting(service, error);
		return nullptr;
	}
	if (!was_removed && service->self.id == old.id && service->self.ifindex == old.ifindex)
		return nullptr;
	error = join_and_campaign(service, service->conf, service->self.id);
	/* Ignore the error if the interface was removed again: an event for that is pending. */
	return error && !ringnl_identity_find(service->conf, &service->self) ? error : nullptr;
}

static int run_service(struct service *service)
{
	bool has_failed = false;

	for (;;) {
		RINGNL_TEXT_SCOPE();
		int status = ringnl_daemon_run(service->daemon,
					       has_failed ? -1 : service->netdev_fd);
		const char *error = nullptr;

		if (status == RINGNL_DAEMON_HANGUP)
			ringnl_daemon_queue_reply(service->daemon, reload_conf(service));
		else if (status == RINGNL_DAEMON_WOKEN)
			error = handle_netdev_events(service);
		else
			return has_failed ? RINGNL_EXIT_FAILED : status;
		if (error) {
			ringnl_report_error("%s", error);
			has_failed = true;
			ringnl_daemon_stop(service->daemon);
		}
	}
}

static const char *start_service(struct service *service, const struct ringnl_conf_source *source)
{
	const char *error = ringnl_conf_load(source, &service->conf);

	if (error)
		return error;
	strcpy(service->ring, service->conf->shared.ring);
	if (ringnl_client_open(service->client))
		return service->client->error;
	service->netdev_fd = ringnl_netdev_monitor_open();
	if (service->netdev_fd < 0 || ringnl_netdev_monitor_subscribe(service->netdev_fd))
		return ringnl_sprintf("cannot watch the interfaces: %m");
	/* With --config, SIGHUP requests a reload, even under nohup. */
	signal(SIGHUP, SIG_DFL);
	return ringnl_daemon_new_idle(&service->daemon, service->client, service->ring) ?:
		       apply_conf(service, service->conf);
}

int ringnl_service_run(struct ringnl_client *client, const struct ringnl_conf_source *source)
{
	struct service service = { .client = client, .netdev_fd = -1 };
	const char *error = start_service(&service, source);
	int status = error ? (int)ringnl_report_error("%s", error) : run_service(&service);

	if (service.daemon)
		ringnl_daemon_free(service.daemon);
	if (service.netdev_fd >= 0)
		close(service.netdev_fd);
	ringnl_conf_free(service.conf);
	return status;
}

int ringnl_service_dry_run(const struct ringnl_conf_source *source)
{
	struct ringnl_conf *conf;
	const char *error = ringnl_conf_load(source, &conf), *wait_reason;
	struct ringnl_identity self;
	u32 id;

	if (error)
		return ringnl_report_error("%s", error);
	wait_reason = ringnl_identity_find(conf, &self);
	id = self.id ?: conf->shared.join.id;
	error = id ? ringnl_conf_check_host(conf, id) : nullptr;
	if (!error) {
		if (wait_reason)
			ringnl_print_warning("warning: this host could not join now: %s",
					     wait_reason);
		warn_if_two_members(conf);
		ringnl_conf_show(conf, id);
	}
	ringnl_conf_free(conf);
	return error ? ringnl_report_error("%s", error) : RINGNL_EXIT_DONE;
}
