// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>

#include "error.h"
#include "signals.h"

int ringnl_catch_stop_signals(int extra_signal)
{
	struct sigaction hangup;
	sigset_t signals;
	int fd;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	if (extra_signal)
		sigaddset(&signals, extra_signal);
	/* A blocked signal is queued even if it is ignored, which would defeat nohup. */
	if (!sigaction(SIGHUP, nullptr, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	fd = signalfd(-1, &signals, SFD_CLOEXEC);
	if (fd < 0)
		exit(ringnl_report_error("cannot catch signals: %m"));
	sigprocmask(SIG_BLOCK, &signals, nullptr);
	return fd;
}
