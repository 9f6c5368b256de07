// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "command_line.h"

#define OPTION_WIDTH 24
#define COMMAND_WIDTH 12

/* Prints each line of @text at @column, with @prefix before the first. */
static void print_indented(const char *prefix, int column, const char *text)
{
	if (strlen(prefix) >= column) {
		puts(prefix);
		prefix = "";
	}
	do {
		int len = strcspn(text, "\n");

		printf("%-*s%.*s\n", column, prefix, len, text);
		prefix = "";
		text += len;
	} while (*text++);
}

static void print_group(const struct ringnl_option_group *group)
{
	for (const struct ringnl_option *option = group->options; option->name; option++) {
		print_indented(ringnl_sprintf("  --%s%s%s", option->name,
					      option->value_name ? " " : "",
					      option->value_name ?: ""),
			       OPTION_WIDTH, option->help);
	}
}

/* groups[0] has the common options, which are printed last. */
static void print_options_and_example(const struct ringnl_option_group *groups, const char *example)
{
	puts("\nOptions:");
	for (const struct ringnl_option_group *group = groups + 1; group->options; group++)
		print_group(group);
	print_group(groups);
	puts("\nExample:");
	print_indented("", 2, example);
}

void ringnl_print_help(const struct ringnl_command_line *line,
		       const struct ringnl_command *const *commands)
{
	if (line->command) {
		print_indented("Usage:", strlen("Usage: "), line->command->usage);
		printf("\n%s\n", line->command->description);
		print_options_and_example(line->groups, line->command->example);
		return;
	}
	puts("Usage: ringnl COMMAND [OPTION...]\n\n"
	     "Elects a leader among Linux hosts, from inside the kernel.\n\n"
	     "Commands:");
	for (; *commands; commands++)
		print_indented(ringnl_sprintf("  %s", (*commands)->name), COMMAND_WIDTH,
			       (*commands)->summary);
	print_options_and_example(line->groups, "ringnl sim --alg lcr --ids 3,1,4,5,9,2,6,8");
	puts("\nSee also 'ringnl COMMAND --help'. Exit status: 0 ok, 1 failure, 2 usage error.");
}
