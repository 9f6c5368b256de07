/* SPDX-License-Identifier: GPL-2.0-only */
/* The interface of a subcommand: each cmd_*.c defines one, and main.c lists them. */
#ifndef RINGNL_CLI_COMMAND_H
#define RINGNL_CLI_COMMAND_H

#include "lib/client.h"
#include "util/error.h"
#include "util/options.h"

#define RINGNL_MAX_OPERANDS 256

/* The parsed command line, except for the command's own options. */
struct ringnl_args {
	const char *ring;
	bool has_ring_option; /* false if @ring is the default */
	bool is_json;
	const char *operands[RINGNL_MAX_OPERANDS];
	u32 operand_count;
	char **program; /* the arguments after "--", or NULL */
	const struct ringnl_option_reader *options; /* records which options were given */
	struct ringnl_client *client; /* already open if the command sets needs_module */
};

struct ringnl_command {
	const char *name;
	const char *summary; /* one line for `ringnl --help` */
	/* For `ringnl COMMAND --help`. Each may have several lines, and has no final newline. */
	const char *usage; /* starts with "ringnl" */
	const char *description;
	const char *example;
	struct ringnl_option_group groups[RINGNL_MAX_OPTION_GROUPS - 1]; /* its own options */
	const char *operand; /* optional: the name of its required operand, such as "FILE" */
	bool repeats_operand;
	bool takes_program;
	bool needs_module;
	/* Optional. Returns a usage error or NULL. Called before the client is opened. */
	const char *(*validate)(const struct ringnl_args *args);
	enum ringnl_exit (*run)(const struct ringnl_args *args);
};

/* The --all option, which sets a bool. The function returns an error if --ring was given too. */
extern const struct ringnl_option ringnl_all_options[];
const char *ringnl_validate_all_option(const struct ringnl_args *args, bool all);

extern const struct ringnl_command ringnl_keygen_command;
extern const struct ringnl_command ringnl_join_command;
extern const struct ringnl_command ringnl_leave_command;
extern const struct ringnl_command ringnl_elect_command;
extern const struct ringnl_command ringnl_status_command;
extern const struct ringnl_command ringnl_stats_command;
extern const struct ringnl_command ringnl_monitor_command;
extern const struct ringnl_command ringnl_algs_command;
extern const struct ringnl_command ringnl_sim_command;
extern const struct ringnl_command ringnl_record_command;
extern const struct ringnl_command ringnl_replay_command;
extern const struct ringnl_command ringnl_run_command;
extern const struct ringnl_command ringnl_handover_command;
extern const struct ringnl_command ringnl_reload_command;

#endif
