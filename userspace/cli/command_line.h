/* SPDX-License-Identifier: GPL-2.0-only */
/* Parses argv into a command, its operands and its options, and prints the --help text. */
#ifndef RINGNL_CLI_COMMAND_LINE_H
#define RINGNL_CLI_COMMAND_LINE_H

#include "command.h"

struct ringnl_command_line {
	const struct ringnl_command *command; /* NULL only with --help or --version */
	struct ringnl_args args;
	bool shows_help;
	bool shows_version;
	/* groups[0] has the common options, and the command's own groups follow. */
	struct ringnl_option_group groups[RINGNL_MAX_OPTION_GROUPS + 1];
	struct ringnl_option_reader reader;
};

/* Returns a usage error or NULL. @commands and @argv are NULL-terminated. */
const char *ringnl_parse_command_line(struct ringnl_command_line *line,
				      const struct ringnl_command *const *commands, char **argv);

/* Prints the help of @line->command or, if that is NULL, lists @commands. */
void ringnl_print_help(const struct ringnl_command_line *line,
		       const struct ringnl_command *const *commands);

#endif
