// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>

#include "command.h"
#include "output/output.h"
#include "util/clock.h"

static struct settings {
	u64 timeout_ns;
	u32 successor_id;
} settings = { .timeout_ns = 3 * RINGNL_DEFAULT_STOP_TIMEOUT_NS };

static const struct ringnl_option options[] = {
	{ "to", "ID", "the successor (default: the most preferred other member)", ringnl_set_id,
	  offsetof(struct settings, successor_id) },
	{ "timeout", "T", "how long to wait for the new holder (default: 30s)", ringnl_set_timeout,
	  offsetof(struct settings, timeout_ns) },
	{},
};

/* Updates @ring from events until it has a holder with a newer token. Returns 0 or -errno. */
static int wait_for_new_holder(const struct ringnl_args *args, struct ringnl_ring_state *ring)
{
	u64 deadline_ns = ringnl_get_boottime_ns() + settings.timeout_ns;
	u64 old_token = ring->lease.token;
	struct ringnl_event_message message;
	int err = 0;

	while (!err && (!ring->lease.holder || ring->lease.token <= old_token)) {
		u64 remaining_ns = deadline_ns - ringnl_min(ringnl_get_boottime_ns(), deadline_ns);

		err = ringnl_client_read_event(args->client, -1,
					       (remaining_ns + NSEC_PER_MSEC - 1) / NSEC_PER_MSEC,
					       &message);
		if (err == -ENOBUFS || (!err && message.event == RINGNL_EVENT_LEFT))
			err = ringnl_client_get_ring(args->client, args->ring, ring);
		else if (!err && !strcmp(message.ring.name, args->ring))
			*ring = message.ring;
	}
	return err;
}

static enum ringnl_exit run_handover(const struct ringnl_args *args)
{
	struct ringnl_client *client = args->client;
	struct ringnl_ring_state ring;
	u64 start_ns = ringnl_get_boottime_ns();
	u32 old_holder;
	int err;

	if (ringnl_client_subscribe(client) || ringnl_client_get_ring(client, args->ring, &ring) ||
	    ringnl_client_handover(client, args->ring, settings.successor_id))
		return ringnl_report_error("%s", client->error);
	old_holder = ring.lease.holder;
	err = wait_for_new_holder(args, &ring);
	if (err == -ETIMEDOUT)
		return ringnl_report_error(
			"no new holder after %s, but the handover may still complete: see 'ringnl status'",
			ringnl_format_duration(settings.timeout_ns));
	if (err)
		return ringnl_report_error("%s", client->error);
	if (ring.lease.holder == old_holder ||
	    (settings.successor_id && ring.lease.holder != settings.successor_id))
		return ringnl_report_error(
			"the successor did not acquire the lease: member %u holds it",
			ring.lease.holder);

	ringnl_out_open_object(nullptr);
	ringnl_emit_id("from", "from", old_holder);
	ringnl_emit_id("holder", "holder", ring.lease.holder);
	ringnl_emit_id("token", "token", ring.lease.token);
	ringnl_emit_time("elapsed_ns", "took", ringnl_get_boottime_ns() - start_ns);
	ringnl_out_close();
	return RINGNL_EXIT_DONE;
}

const struct ringnl_command ringnl_handover_command = {
	.name = "handover",
	.summary = "move the lease to another member",
	.usage = "ringnl handover [--to ID] [--timeout T]",
	.description =
		"Makes the holder stop its resources and release the lease, waits, and prints the\n"
		"new holder. It works on any member.",
	.example = "ringnl handover --to 2",
	.groups = { { options, &settings } },
	.needs_module = true,
	.run = run_handover,
};
