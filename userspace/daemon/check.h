/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs --check. One success makes the host healthy, and --check-failures in a row unhealthy. */
#ifndef RINGNL_DAEMON_CHECK_H
#define RINGNL_DAEMON_CHECK_H

#include "child.h"
#include "config/run_options.h"

enum ringnl_health {
	RINGNL_HEALTH_UNKNOWN, /* no check has ended yet */
	RINGNL_HEALTH_GOOD,
	RINGNL_HEALTH_BAD,
};

struct ringnl_check {
	struct ringnl_child child;
	enum ringnl_health health;
	char reason[RINGNL_REASON_SIZE]; /* with RINGNL_HEALTH_BAD */
	u64 next_start_ns;
	u64 result_time_ns;
	u32 failure_count;
};

/* Start a check, enforce its timeout or record its result. Returns the time of the next call. */
u64 ringnl_check_step(struct ringnl_check *check, const struct ringnl_check_settings *settings,
		      const char *ring, u64 now_ns);

#endif
