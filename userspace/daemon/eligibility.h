/* SPDX-License-Identifier: GPL-2.0-only */
/* Decides whether this host may hold the lease: only if no known condition prevents serving. */
#ifndef RINGNL_DAEMON_ELIGIBILITY_H
#define RINGNL_DAEMON_ELIGIBILITY_H

#include "daemon_state.h"

struct ringnl_eligibility {
	const char *reason; /* NULL if the host is eligible */
	bool is_fault; /* if false, @reason is routine, and only `ringnl status` shows it */
};

struct ringnl_eligibility ringnl_get_eligibility(const struct ringnl_daemon *daemon, u64 now_ns);

/* Log and notify each change of the eligibility, and of the holder's address conflict. */
void ringnl_report_eligibility(struct ringnl_daemon *daemon,
			       const struct ringnl_eligibility *eligibility);

/* Describe the address conflict if this host is a serving holder, or else return NULL. */
const char *ringnl_get_holder_conflict(const struct ringnl_daemon *daemon);

/* Copy @text, which may be NULL, to @reason: truncated, on one line, and as valid UTF-8. */
void ringnl_set_reason(char reason[RINGNL_REASON_SIZE], const char *text);

#endif
