// SPDX-License-Identifier: GPL-2.0-only
#include "command.h"

static enum ringnl_exit run_leave(const struct ringnl_args *args)
{
	if (ringnl_client_leave(args->client, args->ring))
		return ringnl_report_error("%s", args->client->error);
	return RINGNL_EXIT_DONE;
}

const struct ringnl_command ringnl_leave_command = {
	.name = "leave",
	.summary = "leave a ring",
	.usage = "ringnl leave",
	.description =
		"Removes this host from the ring. The kernel discards the ring's keys, result and\n"
		"counters.",
	.example = "ringnl leave --ring lab",
	.needs_module = true,
	.run = run_leave,
};
