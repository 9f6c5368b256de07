// SPDX-License-Identifier: GPL-2.0-only
/* getopt_long() is not used: it accepts abbreviations, so a new option could break scripts. */
#include "command_line.h"

static const char *set_ring(void *field, const char *text)
{
	struct ringnl_args *args = field;

	args->ring = text;
	args->has_ring_option = true;
	return ringnl_parse_ring_name(text);
}

#define FIELD_OFFSET(member) offsetof(struct ringnl_command_line, member)

static const struct ringnl_option common_options[] = {
	{ "ring", "NAME", "one of several independent rings (default: default)", set_ring,
	  FIELD_OFFSET(args) },
	{ "json", nullptr, "print JSON", ringnl_set_flag, FIELD_OFFSET(args.is_json) },
	{ "help", nullptr, "show this help", ringnl_set_flag, FIELD_OFFSET(shows_help) },
	{ "version", nullptr, "show the version", ringnl_set_flag, FIELD_OFFSET(shows_version) },
	{}
};

static const char *add_help_hint(const struct ringnl_command_line *line, const char *message)
{
	return ringnl_sprintf("%s: see 'ringnl %s%s--help'", message,
			      line->command ? line->command->name : "", line->command ? " " : "");
}

static const char *parse_command(struct ringnl_command_line *line,
				 const struct ringnl_command *const *commands, const char *arg)
{
	if (!strcmp(arg, "help")) {
		line->shows_help = true;
		return nullptr;
	}
	while (*commands && strcmp((*commands)->name, arg))
		commands++;
	if (!*commands)
		return add_help_hint(line, ringnl_sprintf("unknown command '%s'", arg));

	line->command = *commands;
	memcpy(&line->groups[1], line->command->groups, sizeof(line->command->groups));
	return nullptr;
}

static const char *parse_operand(struct ringnl_command_line *line, const char *arg)
{
	struct ringnl_args *args = &line->args;

	if (!line->command->operand || (args->operand_count && !line->command->repeats_operand))
		return add_help_hint(line, ringnl_sprintf("unexpected argument '%s'", arg));
	if (args->operand_count == RINGNL_MAX_OPERANDS)
		return ringnl_sprintf("%s takes at most %u %s arguments", line->command->name,
				      RINGNL_MAX_OPERANDS, line->command->operand);
	args->operands[args->operand_count++] = arg;
	return nullptr;
}

static bool is_long_option(const char *arg)
{
	return !strncmp(arg, "--", 2);
}

/* Advances *@argv to the option's value, if that is a separate argument. */
static const char *parse_option(struct ringnl_command_line *line, char ***argv)
{
	const char *arg = strcmp(**argv, "-h") ? **argv : "--help";
	const char *name = ringnl_sprintf("%.*s", (int)strcspn(arg, "="), arg);
	const char *value = strchr(arg, '=') ? strchr(arg, '=') + 1 : nullptr;
	const struct ringnl_option *option = nullptr;
	const char *next = (*argv)[1];
	const char *error;

	if (is_long_option(name))
		option = ringnl_option_find(line->groups, name + 2);
	if (!option)
		return add_help_hint(line, ringnl_sprintf("unknown option '%s'", name));
	if (option->value_name && !value && next && !is_long_option(next))
		value = *++*argv;
	error = ringnl_option_set(&line->reader, option->name, value);
	return error ? ringnl_sprintf("--%s: %s", option->name, error) : nullptr;
}

static const char *check_complete(const struct ringnl_command_line *line)
{
	const struct ringnl_command *command = line->command;

	if (line->shows_help || line->shows_version)
		return nullptr;
	if (!command)
		return add_help_hint(line, "no command given");
	if (command->operand && !line->args.operand_count)
		return add_help_hint(line, ringnl_sprintf("%s needs a %s", command->name,
							  command->operand));
	return nullptr;
}

const char *ringnl_parse_command_line(struct ringnl_command_line *line,
				      const struct ringnl_command *const *commands, char **argv)
{
	bool past_options = false;
	const char *error = nullptr;

	*line = (struct ringnl_command_line){
		.args = { .ring = "default", .options = &line->reader },
		.groups = { { common_options, line } },
		.reader.groups = line->groups,
	};
	for (; *argv && !error; argv++) {
		if (past_options && line->command && line->command->takes_program)
			break;
		if (!past_options && !strcmp(*argv, "--"))
			past_options = true;
		else if (!past_options && **argv == '-')
			error = parse_option(line, &argv);
		else if (!line->command)
			error = parse_command(line, commands, *argv);
		else
			error = parse_operand(line, *argv);
	}
	/* Set even if empty, as after an unset shell variable, so that `run` can reject it. */
	if (past_options && line->command && line->command->takes_program)
		line->args.program = argv;
	return error ?: check_complete(line);
}

const struct ringnl_option ringnl_all_options[] = {
	{ "all", nullptr, "every ring of this network namespace", ringnl_set_flag }, {}
};

const char *ringnl_validate_all_option(const struct ringnl_args *args, bool all)
{
	return all && args->has_ring_option ? "use --all or --ring, not both" : nullptr;
}
