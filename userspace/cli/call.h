/* SPDX-License-Identifier: GPL-2.0-only */
/* The election options that `elect` and `sim` share. */
#ifndef RINGNL_CLI_CALL_H
#define RINGNL_CLI_CALL_H

#include "util/options.h"

struct ringnl_call_settings {
	struct ringnl_elect_params params; /* the options set every member but alg and watch_ns */
	bool has_seed;
	u32 initiators[RINGNL_MAX_IDS];
};

/* The options that set the parameters of a call, such as --seed and --round. */
extern const struct ringnl_option ringnl_call_options[];

/* The setters of --watch and --runs. Each command declares those with its own help text. */
const char *ringnl_set_watch(void *field, const char *text);
const char *ringnl_set_run_count(void *field, const char *text);

/* Generates a random seed unless --seed was given. */
void ringnl_call_ensure_seed(struct ringnl_call_settings *settings);

#endif
