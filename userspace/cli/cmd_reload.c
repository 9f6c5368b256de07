// SPDX-License-Identifier: GPL-2.0-only
/* With systemd 252, only the exit status of a reload command can report a failed reload. */
#include <limits.h>
#include <signal.h>

#include "command.h"
#include "util/signals.h"

#define REPLY_TIMEOUT_S 30
#define RETRY_INTERVAL_S 3

static u32 pid;

static const char *validate_pid(const struct ringnl_args *args)
{
	if (ringnl_parse_u32(args->operands[0], 1, INT_MAX, &pid))
		return ringnl_sprintf("'%s' is not a process id", args->operands[0]);
	return nullptr;
}

static enum ringnl_exit report_reply(enum ringnl_reload_status reply)
{
	if (reply == RINGNL_RELOAD_NO_FILE)
		return ringnl_report_error(
			"process %u runs without --config, so it has nothing to reload", pid);
	if (reply != RINGNL_RELOAD_DONE)
		return ringnl_report_error(
			"process %u keeps its old settings: see its log for the error", pid);
	return RINGNL_EXIT_DONE;
}

/* Retry, as the kernel drops one of two concurrent signals. A repeated reload has no effect. */
static enum ringnl_exit run_reload(const struct ringnl_args *args)
{
	const struct timespec interval = { RETRY_INTERVAL_S };
	siginfo_t reply;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, RINGNL_RELOAD_SIGNAL);
	sigprocmask(SIG_BLOCK, &signals, nullptr);
	for (int waited_s = 0; waited_s < REPLY_TIMEOUT_S; waited_s += RETRY_INTERVAL_S) {
		if (sigqueue(pid, RINGNL_RELOAD_SIGNAL, (union sigval){ RINGNL_RELOAD_REQUESTED }))
			return ringnl_report_error("cannot signal process %u: %m", pid);
		if (sigtimedwait(&signals, &reply, &interval) > 0 && reply.si_pid == pid)
			return report_reply(reply.si_int);
	}
	return ringnl_report_error(
		"process %u sent no reply in %d s: is it a 'ringnl run' in this PID namespace?",
		pid, REPLY_TIMEOUT_S);
}

const struct ringnl_command ringnl_reload_command = {
	.name = "reload",
	.summary = "reload a daemon's configuration, and wait for the result",
	.usage = "ringnl reload PID",
	.description =
		"Makes a 'ringnl run --config' process reload as on SIGHUP, and fails unless it\n"
		"applied its file. 'systemctl reload ringnl@NAME' runs this command.",
	.example = "ringnl reload \"$(pgrep -of '^ringnl run')\"",
	.operand = "PID",
	.validate = validate_pid,
	.run = run_reload,
};
