// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>

#include "command.h"
#include "output/event.h"
#include "output/output.h"
#include "util/signals.h"

static bool is_ring_selected(const struct ringnl_args *args, const struct ringnl_ring_state *ring)
{
	return !args->has_ring_option || !strcmp(args->ring, ring->name);
}

static int report_overrun(const struct ringnl_args *args)
{
	struct ringnl_ring_state *rings;
	int count = ringnl_client_list_rings(args->client, nullptr, &rings);

	if (count < 0)
		return count;
	ringnl_print_tool_event(nullptr, "overrun",
				"some events were lost; each ring's state follows");
	for (int i = 0; i < count; i++) {
		if (is_ring_selected(args, &rings[i]))
			ringnl_print_state_event(&rings[i]);
	}
	free(rings);
	return 0;
}

static enum ringnl_exit run_monitor(const struct ringnl_args *args)
{
	int stop_fd = ringnl_catch_stop_signals(0);
	int err = ringnl_client_subscribe(args->client);
	struct ringnl_event_message message;

	while (!err) {
		RINGNL_TEXT_SCOPE();

		err = ringnl_client_read_event(args->client, stop_fd, -1, &message);
		if (!err && is_ring_selected(args, &message.ring))
			ringnl_print_event(&message);
		if (err == -ENOBUFS)
			err = report_overrun(args);
		ringnl_out_flush();
	}
	return err == -EINTR ? RINGNL_EXIT_DONE : ringnl_report_error("%s", args->client->error);
}

const struct ringnl_command ringnl_monitor_command = {
	.name = "monitor",
	.summary = "print events as they happen",
	.usage = "ringnl monitor",
	.description =
		"Prints a line for each change, with its reason, until it is interrupted. It shows\n"
		"every ring unless --ring selects one. With --json, each line is an object that\n"
		"contains the complete new state.",
	.example = "ringnl monitor --json | jq 'select(.event == \"elected\").election.leader'",
	.needs_module = true,
	.run = run_monitor,
};
