// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "command_line.h"
#include "output/output.h"

static const struct ringnl_command *const commands[] = {
	&ringnl_keygen_command,	 &ringnl_join_command,	 &ringnl_leave_command,
	&ringnl_elect_command,	 &ringnl_run_command,	 &ringnl_handover_command,
	&ringnl_reload_command,	 &ringnl_status_command, &ringnl_stats_command,
	&ringnl_monitor_command, &ringnl_algs_command,	 &ringnl_sim_command,
	&ringnl_record_command,	 &ringnl_replay_command, nullptr,
};

static enum ringnl_exit run_command(const struct ringnl_command *command, struct ringnl_args *args)
{
	const char *error = command->validate ? command->validate(args) : nullptr;
	struct ringnl_client client = {};
	enum ringnl_exit status;

	if (error)
		return ringnl_report_usage_error("%s", error);
	if (command->needs_module && ringnl_client_open(&client))
		return ringnl_report_error("%s", client.error);
	args->client = &client;
	ringnl_out_set_format(args->is_json ? RINGNL_FORMAT_JSON : RINGNL_FORMAT_TEXT);
	status = command->run(args);
	ringnl_client_close(&client);
	return status;
}

/* Otherwise a socket could get the number of a closed stdin, and every child would inherit it. */
static void reserve_standard_fds(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		/* Read-only, so that a write to a closed stdout still fails. */
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != fd)
			_exit(RINGNL_EXIT_FAILED);
	}
}

int main(int argc, char **argv)
{
	enum ringnl_exit status = RINGNL_EXIT_DONE;
	struct ringnl_command_line line;
	const char *error;

	reserve_standard_fds();
	error = ringnl_parse_command_line(&line, commands, argv + 1);
	if (error)
		return ringnl_report_usage_error("%s", error);
	if (line.shows_version)
		puts("ringnl " RINGNL_RELEASE);
	else if (line.shows_help)
		ringnl_print_help(&line, commands);
	else
		status = run_command(line.command, &line.args);

	if (status == RINGNL_EXIT_DONE)
		ringnl_out_flush();
	return status;
}
