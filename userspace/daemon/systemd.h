/* SPDX-License-Identifier: GPL-2.0-only */
/* Reports readiness and status to systemd. Each is one datagram, so libsystemd is not needed. */
#ifndef RINGNL_DAEMON_SYSTEMD_H
#define RINGNL_DAEMON_SYSTEMD_H

#include "util/text.h"

/* Also removes NOTIFY_SOCKET from the environment, so that children do not report to systemd. */
void ringnl_systemd_open(void);
bool ringnl_systemd_is_enabled(void);

/* Send @status with READY=1, or with STOPPING=1 if @stop_timeout_ns is not 0. */
void ringnl_systemd_report(const char *status, u64 stop_timeout_ns);

/* Append @detail to the status in later reports. An empty string clears it. */
void ringnl_systemd_set_detail(const char *detail);

#endif
