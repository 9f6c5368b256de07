// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>

#include "elect.h"
#include "output/fault.h"

/* A failure of the caller's own interface looks like a peer timeout, so report it first. */
static const char *format_failure(const struct ringnl_args *args,
				  const struct ringnl_elect_params *params,
				  const struct ringnl_outcome *outcome)
{
	struct ringnl_ring_state ring;

	if (outcome->fault.cause != RINGNL_CAUSE_CANCELLED &&
	    !ringnl_client_get_ring(args->client, args->ring, &ring) && ring.link_error[0])
		return ringnl_sprintf("%s", ring.link_error);
	return ringnl_format_failure(params, outcome);
}

/* After a stop signal, wait for the outcome: the cancellation, or a result that preceded it. */
static int wait_or_cancel(const struct ringnl_args *args, u64 call_id, int stop_fd,
			  struct ringnl_outcome *outcome)
{
	struct ringnl_client *client = args->client;
	int err = ringnl_client_wait_for_outcome(client, args->ring, call_id, stop_fd, outcome);

	if (err != -EINTR)
		return err;
	err = ringnl_client_cancel_call(client, args->ring, call_id);
	return err ?: ringnl_client_wait_for_outcome(client, args->ring, call_id, -1, outcome);
}

const char *ringnl_call_election(const struct ringnl_args *args, const char *alg_name,
				 const struct ringnl_elect_params *params, int stop_fd,
				 struct ringnl_outcome *outcome)
{
	u64 call_id;

	if (ringnl_client_elect(args->client, args->ring, alg_name, params, &call_id) ||
	    wait_or_cancel(args, call_id, stop_fd, outcome))
		return args->client->error;
	return outcome->state == RINGNL_CALL_DONE ? nullptr : format_failure(args, params, outcome);
}
