/* SPDX-License-Identifier: GPL-2.0-only */
/* The signals that stop a command, and the one that reloads the daemon's configuration. */
#ifndef RINGNL_UTIL_SIGNALS_H
#define RINGNL_UTIL_SIGNALS_H

/* Blocks SIGINT, SIGTERM, SIGHUP and @extra_signal (0 for none). Returns a signalfd for them. */
int ringnl_catch_stop_signals(int extra_signal);

/*
 * Requests a reload, and carries the reply, with an enum ringnl_reload_status as the sigqueue()
 * value. It is ignored by default, so it does not affect a process with the wrong pid.
 */
#define RINGNL_RELOAD_SIGNAL SIGURG

enum ringnl_reload_status {
	RINGNL_RELOAD_REQUESTED,
	RINGNL_RELOAD_DONE,
	RINGNL_RELOAD_REJECTED,
	RINGNL_RELOAD_NO_FILE,
};

#endif
