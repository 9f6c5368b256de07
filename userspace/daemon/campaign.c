// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>

#include "campaign.h"
#include "util/clock.h"
#include "util/error.h"
#include "output/state.h"
#include "eligibility.h"
#include "interfaces.h"
#include "log.h"
#include "daemon.h"

/* A witness campaigns as ineligible, so that no other process can make its host a candidate. */
static void build_request(const struct ringnl_daemon *daemon, const char *ineligible_reason,
			  struct ringnl_campaign_request *request)
{
	const struct ringnl_run_settings *settings = &daemon->settings;

	request->campaign = (struct ringnl_campaign_params){
		.stop_timeout_ns = settings->stop_timeout_ns,
		.highest_token = daemon->token_store.token,
		.priority = settings->priority,
		.preempt = settings->preempt,
		.has_command = settings->command || daemon->resources.init_pid ||
			       (daemon->resources.token && daemon->request.campaign.has_command),
		.is_ineligible = ineligible_reason,
	};
	ringnl_set_reason(request->ineligible_reason, ineligible_reason);
	ringnl_set_reason(request->conflict, ringnl_get_holder_conflict(daemon));
}

static int send_request(struct ringnl_daemon *daemon, const struct ringnl_campaign_request *request,
			const struct ringnl_addresses *addresses)
{
	struct ringnl_campaign_params campaign = request->campaign;
	int err;

	campaign.ineligible_reason = request->ineligible_reason;
	err = ringnl_client_campaign(daemon->client, daemon->ring, &campaign, addresses,
				     request->conflict);
	if (!err)
		daemon->request = *request;
	return err;
}

/*
 * The request installs the fences before any virtual address is added. Probing needs them too, so a
 * standby with new addresses is ineligible until the next eligibility update.
 */
int ringnl_daemon_campaign(struct ringnl_daemon *daemon)
{
	struct ringnl_addresses addresses;
	char interface_error[RINGNL_REASON_SIZE];
	const char *ineligible_reason;
	struct ringnl_campaign_request request;
	int err;

	ringnl_set_reason(interface_error,
			  ringnl_locate_addresses(daemon->netdev_fd, &daemon->settings,
						  daemon->state.ifindex, &addresses));
	ineligible_reason = *interface_error ?
				    interface_error :
				    ringnl_get_eligibility(daemon, ringnl_get_boottime_ns()).reason;
	if (!ineligible_reason && !daemon->state.lease.held &&
	    ringnl_get_missing_mask(&addresses, &daemon->resources.vips.configured))
		ineligible_reason = "the virtual addresses are being checked";
	build_request(daemon, ineligible_reason, &request);
	err = send_request(daemon, &request, &addresses);
	if (err)
		return err;
	strcpy(daemon->interface_error, interface_error);
	ringnl_set_reason(daemon->ipv6_error, ringnl_check_ipv6(&addresses));
	ringnl_vips_set(&daemon->resources.vips, &addresses);
	ringnl_conflicts_set(&daemon->resources.conflicts, &addresses,
			     daemon->settings.ignore_conflicts);
	return 0;
}

/* The command and then a notification may each take the stop timeout. */
u64 ringnl_daemon_get_exit_timeout_ns(const struct ringnl_daemon *daemon)
{
	return 2 * daemon->settings.stop_timeout_ns + RINGNL_MAX_LEASE_NS;
}

void ringnl_daemon_begin_exit(struct ringnl_daemon *daemon, int status, enum ringnl_resign cause)
{
	if (daemon->is_exiting)
		return;
	daemon->is_exiting = true;
	daemon->exit_status = status;
	/* Reserve one log timeout for ringnl_log_close(), and one as a margin. */
	daemon->exit_deadline_ns = ringnl_get_boottime_ns() +
				   ringnl_daemon_get_exit_timeout_ns(daemon) -
				   2 * RINGNL_LOG_CLOSE_TIMEOUT_NS;
	daemon->notifier.exit_deadline_ns = daemon->exit_deadline_ns;
	ringnl_client_resign(daemon->client, daemon->ring, cause, nullptr);
}

void ringnl_daemon_stop(struct ringnl_daemon *daemon)
{
	ringnl_daemon_begin_exit(daemon, RINGNL_EXIT_DONE, RINGNL_RESIGN_STOPPED);
}

static void exit_on_client_error(struct ringnl_daemon *daemon)
{
	daemon->is_joined = false;
	daemon->state.lease = (struct ringnl_lease_state){};
	ringnl_daemon_begin_exit(daemon, ringnl_report_error("%s", daemon->client->error),
				 RINGNL_RESIGN_RESOURCE_ERROR);
}

/* -ENOENT means that the ring was just left, and RINGNL_EVENT_LEFT follows. */
static void handle_campaign_error(struct ringnl_daemon *daemon, int err)
{
	if (err == -ENOENT)
		daemon->is_joined = false;
	else if (err)
		exit_on_client_error(daemon);
}

void ringnl_daemon_refresh_campaign(struct ringnl_daemon *daemon)
{
	if (daemon->is_joined)
		handle_campaign_error(daemon, ringnl_daemon_campaign(daemon));
}

void ringnl_daemon_update_resources(struct ringnl_daemon *daemon)
{
	ringnl_resources_update(&daemon->resources, &daemon->state.lease,
				!ringnl_get_eligibility(daemon, ringnl_get_boottime_ns()).reason);
}

/* Report the change before reading any event that it causes. */
void ringnl_daemon_update_eligibility(struct ringnl_daemon *daemon, u64 now_ns)
{
	struct ringnl_eligibility eligibility = ringnl_get_eligibility(daemon, now_ns);
	const struct ringnl_campaign_request *old = &daemon->request;
	struct ringnl_campaign_request request;

	build_request(daemon, eligibility.reason, &request);
	if (daemon->is_joined && (request.campaign.has_command != old->campaign.has_command ||
				  strcmp(request.ineligible_reason, old->ineligible_reason) ||
				  strcmp(request.conflict, old->conflict)))
		handle_campaign_error(daemon, send_request(daemon, &request,
							   &daemon->resources.vips.configured));
	ringnl_report_eligibility(daemon, &eligibility);
}

void ringnl_daemon_set_state(struct ringnl_daemon *daemon, const struct ringnl_ring_state *state,
			     u64 time_ns)
{
	if (daemon->state.lease.held && daemon->state.lease.token == daemon->resources.token)
		daemon->command_overdue_ns = time_ns + RINGNL_COMMAND_EXIT_TIMEOUT_NS;
	if (state->lease.backoff_ns && time_ns >= daemon->backoff_end_ns)
		ringnl_set_reason(
			daemon->backoff_reason,
			ringnl_sprintf("this host failed as the holder, and backs off for %s",
				       ringnl_format_time(state->lease.backoff_ns)));
	if (state->lease.backoff_ns)
		daemon->backoff_end_ns = time_ns + state->lease.backoff_ns;
	ringnl_token_store_update(&daemon->token_store, state->lease.token);
	daemon->state = *state;
}

static void handle_event(struct ringnl_daemon *daemon, const struct ringnl_event_message *message)
{
	ringnl_daemon_set_state(daemon, &message->ring, message->time_ns);
	ringnl_daemon_update_resources(daemon);
	switch (message->event) {
	case RINGNL_EVENT_ACQUIRED:
	case RINGNL_EVENT_STOPPING:
	case RINGNL_EVENT_LOST:
	case RINGNL_EVENT_HOLDER:
		ringnl_log_event(message);
		if (daemon->is_started)
			ringnl_notifier_add(&daemon->notifier,
					    ringnl_get_event_name(message->event), message->reason,
					    &message->ring);
		break;
	case RINGNL_EVENT_JOINED:
		ringnl_log_event(message);
		daemon->is_joined = true;
		ringnl_daemon_refresh_campaign(daemon);
		break;
	case RINGNL_EVENT_LEFT:
		ringnl_log_event(message);
		ringnl_log("waiting", "for the ring to be joined again");
		daemon->is_joined = false;
		break;
	case RINGNL_EVENT_INTERFACE:
		ringnl_log_event(message);
		if (!message->ring.link_error[0])
			ringnl_resources_restore(&daemon->resources);
		break;
	default:
		break;
	}
}

/* After lost events, read the state and synthesize one event for the net change of the lease. */
static int resync_state(struct ringnl_daemon *daemon)
{
	struct ringnl_event_message message = { .time_ns = ringnl_get_boottime_ns(),
						.reason = "events were lost" };
	const struct ringnl_lease_state old = daemon->state.lease;
	int err = ringnl_client_get_ring(daemon->client, daemon->ring, &message.ring);

	if (err == -ENOENT) {
		message.ring = daemon->state;
		message.ring.lease = (struct ringnl_lease_state){};
	} else if (err) {
		return err;
	}
	if (message.ring.lease.held)
		message.event = message.ring.lease.stopping ? RINGNL_EVENT_STOPPING :
							      RINGNL_EVENT_ACQUIRED;
	else
		message.event = old.held ? RINGNL_EVENT_LOST : RINGNL_EVENT_HOLDER;
	ringnl_daemon_set_state(daemon, &message.ring, message.time_ns);
	daemon->is_joined = !err;
	ringnl_daemon_refresh_campaign(daemon);
	if (message.ring.lease.token != old.token || message.ring.lease.stopping != old.stopping)
		handle_event(daemon, &message);
	return 0;
}

void ringnl_daemon_read_events(struct ringnl_daemon *daemon)
{
	struct ringnl_event_message message;
	int err;

	do {
		RINGNL_TEXT_SCOPE();

		err = ringnl_client_read_event(daemon->client, -1, 0, &message);
		if (!err && !strcmp(message.ring.name, daemon->ring))
			handle_event(daemon, &message);
		if (err == -ENOBUFS)
			err = resync_state(daemon);
	} while (!err);
	if (err != -ETIMEDOUT)
		exit_on_client_error(daemon);
}

const char *ringnl_daemon_describe_role(const struct ringnl_daemon *daemon)
{
	const struct ringnl_ring_state *state = &daemon->state;

	return ringnl_sprintf("%s %u; holder %s%s%s",
			      daemon->settings.witness ? "witness" : "candidate", state->id,
			      ringnl_format_holder(state), state->link_error[0] ? "; " : "",
			      state->link_error);
}
