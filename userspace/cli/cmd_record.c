// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "command.h"
#include "util/file.h"
#include "record/tracer.h"
#include "util/signals.h"

#define DRAIN_INTERVAL_MS 100

static const char *record_until_stopped(FILE *file)
{
	struct pollfd stop = { .fd = ringnl_catch_stop_signals(0), .events = POLLIN };
	struct ringnl_tracer tracer;
	const char *error = ringnl_tracer_start(&tracer, file);
	struct signalfd_siginfo stop_signals[3];
	const char *stop_error;

	if (error)
		return error;
	while (!error && poll(&stop, 1, DRAIN_INTERVAL_MS) <= 0)
		error = ringnl_tracer_drain(&tracer);
	stop_error = ringnl_tracer_stop(&tracer);
	/* A pending signal would end the process when closing @file restores the signal mask. */
	if (!error && read(stop.fd, stop_signals, sizeof(stop_signals)) < 0)
		error = ringnl_sprintf("cannot read the stop signal: %m");
	return error ?: stop_error;
}

static enum ringnl_exit run_record(const struct ringnl_args *args)
{
	const char *path = args->operands[0];
	FILE *file;
	const char *error = ringnl_tracer_check_access() ?: ringnl_file_create_live(path, &file);

	if (error)
		return ringnl_report_error("%s", error);
	error = record_until_stopped(file);
	if (error)
		ringnl_file_discard(file);
	else
		error = ringnl_file_finish(path, file);
	return error ? ringnl_report_error("%s", error) : RINGNL_EXIT_DONE;
}

const struct ringnl_command ringnl_record_command = {
	.name = "record",
	.summary = "record this kernel's frames and steps, for replay",
	.usage = "ringnl record FILE",
	.description =
		"Writes the module's tracepoint events, for every ring in this kernel, until\n"
		"Ctrl-C. Run it on each host, and pass all the files to 'ringnl replay'.",
	.example = "ringnl record host1.rec",
	.operand = "FILE",
	.needs_module = true,
	.run = run_record,
};
