/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Declarations that the files of `ringnl elect` share:
 *
 *  cmd_elect.c   parses the options, and prints or records one election
 *  elect_call.c  calls one election, and waits for its outcome
 *  elect_runs.c  calls many, and prints their table
 */
#ifndef RINGNL_CLI_ELECT_H
#define RINGNL_CLI_ELECT_H

#include "call.h"
#include "command.h"

struct ringnl_elect_options {
	struct ringnl_call_settings call;
	const char *alg_name; /* call.params.alg is NULL if only the module knows it */
	const char *html_path;
	const char *per_run_path;
	u32 run_count;
	bool csv;
};

/*
 * Returns NULL if the election succeeded, or else an error message. The election is cancelled when
 * @stop_fd becomes readable.
 */
const char *ringnl_call_election(const struct ringnl_args *args, const char *alg_name,
				 const struct ringnl_elect_params *params, int stop_fd,
				 struct ringnl_outcome *outcome);

enum ringnl_exit ringnl_elect_repeatedly(const struct ringnl_args *args,
					 const struct ringnl_elect_options *options, int stop_fd);

#endif
