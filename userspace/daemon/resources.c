// SPDX-License-Identifier: GPL-2.0-only
/*
 * Safety does not depend on the timing here: the module closes the fence and signals the command.
 * Request errors are ignored: they mean that the ring was left, which an event reports.
 */
#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "resources.h"
#include "util/clock.h"
#include "util/error.h"
#include "log.h"

#define MIN_ANNOUNCE_INTERVAL_NS (10 * NSEC_PER_MSEC)
#define MAX_ANNOUNCE_CYCLE_NS (5 * NSEC_PER_SEC)

/* Returns true if @error is NULL. Otherwise it resigns, and RINGNL_EVENT_STOPPING follows. */
static bool resign_on_error(struct ringnl_resources *resources, const char *error)
{
	if (!error)
		return true;
	error = ringnl_sanitize_message(ringnl_sprintf("%.*s", RINGNL_REASON_SIZE - 1, error));
	ringnl_client_resign(resources->client, resources->ring, RINGNL_RESIGN_RESOURCE_ERROR,
			     error);
	ringnl_log("error", "%s", error);
	return false;
}

static void announce_addresses(struct ringnl_resources *resources)
{
	const struct ringnl_vips *vips = &resources->vips;

	if (!vips->added_mask)
		return;
	ringnl_client_announce(resources->client, resources->ring, vips->added_mask, false);
	resources->announcer = (struct ringnl_announcer){
		.next_time_ns = ringnl_get_boottime_ns() + MIN_ANNOUNCE_INTERVAL_NS,
		.cycle_ns = MIN_ANNOUNCE_INTERVAL_NS * vips->configured.count,
		.as_reply = true,
	};
}

/* Returns the time of the next call. Cycles never stop, as a partition may last for any time. */
static u64 repeat_announcement(struct ringnl_resources *resources, u64 now_ns)
{
	struct ringnl_announcer *announcer = &resources->announcer;
	const struct ringnl_vips *vips = &resources->vips;

	if (!vips->added_mask)
		return RINGNL_NEVER;
	if (now_ns < announcer->next_time_ns)
		return announcer->next_time_ns;
	ringnl_client_announce(resources->client, resources->ring,
			       vips->added_mask & 1ULL << announcer->next_index,
			       announcer->as_reply);
	if (++announcer->next_index >= vips->configured.count) {
		announcer->next_index = 0;
		announcer->cycle_ns = ringnl_min(2 * announcer->cycle_ns, MAX_ANNOUNCE_CYCLE_NS);
		announcer->as_reply = !announcer->as_reply;
	}
	announcer->next_time_ns = now_ns + announcer->cycle_ns / vips->configured.count;
	return announcer->next_time_ns;
}

/* Add the virtual addresses that are missing and free of conflict. Returns false on an error. */
static bool add_addresses(struct ringnl_resources *resources)
{
	u64 mask = ringnl_conflicts_get_mask(&resources->conflicts, RINGNL_PROBE_CLEAR) |
		   ringnl_conflicts_get_mask(&resources->conflicts, RINGNL_PROBE_IN_SERVICE);

	mask &= ~resources->vips.added_mask;
	if (!mask)
		return true;
	if (!resign_on_error(resources, ringnl_vips_add(&resources->vips, mask)))
		return false;
	announce_addresses(resources);
	return true;
}

void ringnl_resources_restore(struct ringnl_resources *resources)
{
	ringnl_vips_schedule_sync(&resources->vips);
	announce_addresses(resources);
}

u64 ringnl_resources_step(struct ringnl_resources *resources, u64 now_ns)
{
	struct ringnl_vips *vips = &resources->vips;
	bool has_restored = false;
	u64 deadline_ns;

	if (now_ns >= ringnl_vips_get_deadline(vips)) {
		if (resign_on_error(resources, ringnl_vips_sync(vips, now_ns, &has_restored)) &&
		    has_restored)
			announce_addresses(resources);
		/* Let the caller update the eligibility first. */
		return now_ns;
	}
	deadline_ns = ringnl_conflicts_step(&resources->conflicts, resources->client,
					    resources->ring, vips->added_mask, now_ns);
	deadline_ns = ringnl_min(deadline_ns, repeat_announcement(resources, now_ns));
	deadline_ns = ringnl_min(deadline_ns, ringnl_aborter_step(&vips->aborter, now_ns));
	return ringnl_min(deadline_ns, ringnl_vips_get_deadline(vips));
}

/* The command starts only after its init is registered, so that the module can always kill it. */
static const char *spawn_command(struct ringnl_resources *resources)
{
	int start_fd, err;
	pid_t init_pid = ringnl_command_spawn(resources->command, &resources->account,
					      resources->ring, resources->token, &start_fd);

	if (init_pid < 0)
		return ringnl_sprintf("cannot create a PID namespace for the command: %s",
				      strerror(-init_pid));
	err = ringnl_client_register_command(resources->client, resources->ring, resources->token,
					     init_pid);
	if (!err) {
		send(start_fd, "", 1, MSG_NOSIGNAL);
		resources->init_pid = init_pid;
	}
	close(start_fd);
	return err && err != -ESTALE ? resources->client->error : nullptr;
}

void ringnl_resources_start_command(struct ringnl_resources *resources)
{
	if (resources->token && resources->command && !resources->init_pid)
		resign_on_error(resources, spawn_command(resources));
}

/* The release closes the fence, so the successor need not wait for the addresses to be removed. */
static void release_lease(struct ringnl_resources *resources, u64 token)
{
	ringnl_client_release(resources->client, resources->ring, token);
	resources->released_token = ringnl_max(resources->released_token, token);
	if (token == resources->token) {
		ringnl_vips_remove_all(&resources->vips);
		resources->token = 0;
	}
}

void ringnl_resources_update(struct ringnl_resources *resources,
			     const struct ringnl_lease_state *lease, bool is_eligible)
{
	u64 held_token = lease->held && lease->token != resources->released_token ? lease->token :
										    0;

	if (resources->token && resources->token != held_token) {
		if (!resources->init_pid)
			release_lease(resources, resources->token);
		ringnl_vips_remove_all(&resources->vips);
	}
	ringnl_conflicts_update(&resources->conflicts, lease, resources->vips.added_mask,
				ringnl_get_boottime_ns());
	if (!held_token)
		return;
	if (lease->stopping) {
		if (!resources->init_pid || resources->token != held_token)
			release_lease(resources, held_token);
	} else if (is_eligible && resources->token == held_token) {
		add_addresses(resources);
	} else if (is_eligible && !resources->token &&
		   !ringnl_conflicts_get_mask(&resources->conflicts, RINGNL_PROBE_RUNNING)) {
		resources->token = held_token;
		if (add_addresses(resources))
			ringnl_resources_start_command(resources);
	}
}

int ringnl_resources_handle_exit(struct ringnl_resources *resources, pid_t pid, int wait_status)
{
	struct ringnl_ring_state state;

	if (pid != resources->init_pid)
		return -1;
	resources->init_pid = 0;
	/* Query the state: if the module sent the signal, its event may still be unread. */
	if (!ringnl_client_get_ring(resources->client, resources->ring, &state) &&
	    state.lease.held && state.lease.token == resources->token && !state.lease.stopping)
		return ringnl_get_exit_status(wait_status);
	return -1;
}
