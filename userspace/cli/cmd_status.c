// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>

#include "command.h"
#include "output/output.h"
#include "output/report.h"

static bool all_rings, must_lead;

static int print_ring(struct ringnl_client *client, const struct ringnl_ring_state *ring)
{
	struct ringnl_peer_state *peers;
	int peer_count = ringnl_client_list_peers(client, ring->name, &peers);

	if (peer_count < 0)
		return all_rings && peer_count == -ENOENT ? 0 : peer_count;
	ringnl_print_status(ring, peers, peer_count);
	free(peers);
	return 0;
}

static enum ringnl_exit print_all_rings(struct ringnl_client *client)
{
	struct ringnl_ring_state *rings;
	int count = ringnl_client_list_rings(client, nullptr, &rings);
	int err = count < 0 ? count : 0;

	ringnl_out_open_list(nullptr);
	if (!count)
		ringnl_emit_line("no ring is joined");
	for (int i = 0; i < count && !err; i++)
		err = print_ring(client, &rings[i]);
	free(rings);
	if (err)
		return ringnl_report_error("%s", client->error);
	ringnl_out_close();
	return RINGNL_EXIT_DONE;
}

static enum ringnl_exit run_status(const struct ringnl_args *args)
{
	struct ringnl_ring_state ring;

	if (all_rings)
		return print_all_rings(args->client);
	if (ringnl_client_get_ring(args->client, args->ring, &ring) ||
	    print_ring(args->client, &ring))
		return ringnl_report_error("%s", args->client->error);
	if (must_lead && ring.has_lease && !ring.lease.held)
		return ringnl_report_error("this node does not hold the lease");
	if (must_lead && !ring.has_lease && ring.election.leader != ring.id)
		return ringnl_report_error("this node is not the leader");
	return RINGNL_EXIT_DONE;
}

static const char *validate_options(const struct ringnl_args *args)
{
	if (all_rings && must_lead)
		return "--check applies to one ring: leave out --all";
	return ringnl_validate_all_option(args, all_rings);
}

static const struct ringnl_option options[] = {
	{ "check", nullptr,
	  "exit 0 only on the lease's holder; without a member\nlist, only on the leader",
	  ringnl_set_flag },
	{}
};

const struct ringnl_command ringnl_status_command = {
	.name = "status",
	.summary = "show this node's state",
	.usage = "ringnl status [--all | --check]",
	.description =
		"Shows this node's settings, the last election's leader, the lease, and when each\n"
		"neighbour or member last sent a frame.",
	.example = "ringnl status --json | jq .election.leader",
	.groups = { { ringnl_all_options, &all_rings }, { options, &must_lead } },
	.needs_module = true,
	.validate = validate_options,
	.run = run_status,
};
