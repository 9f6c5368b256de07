// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "check.h"
#include "log.h"

static void record_result(struct ringnl_check *check, const struct ringnl_check_settings *settings,
			  const char *failure, u64 now_ns)
{
	check->result_time_ns = now_ns;
	if (!failure) {
		check->health = RINGNL_HEALTH_GOOD;
		check->failure_count = 0;
		return;
	}
	if (check->health == RINGNL_HEALTH_BAD)
		return;
	if (check->health == RINGNL_HEALTH_GOOD &&
	    ++check->failure_count < settings->failure_limit) {
		ringnl_log("warning", "the check %s (%u of %u failures)", failure,
			   check->failure_count, settings->failure_limit);
		return;
	}
	check->health = RINGNL_HEALTH_BAD;
	snprintf(check->reason, sizeof(check->reason), "the check %s", failure);
}

static void start_check(struct ringnl_check *check, const struct ringnl_check_settings *settings,
			const char *ring, u64 now_ns)
{
	const char *const variables[] = { "RINGNL_RING", ring, nullptr };
	pid_t pid;

	/* Advance from the scheduled time, so that wakeup latency does not accumulate. */
	check->next_start_ns = (check->next_start_ns ?: now_ns) + settings->interval_ns;
	if (check->next_start_ns <= now_ns)
		check->next_start_ns = now_ns + settings->interval_ns;
	pid = ringnl_child_fork(&check->child, now_ns + settings->timeout_ns);
	if (!pid)
		ringnl_exec_shell(settings->command, variables, -1, ringnl_log_get_pipe_write_fd());
	if (pid < 0)
		record_result(check, settings, ringnl_sprintf("could not start: %m"), now_ns);
}

u64 ringnl_check_step(struct ringnl_check *check, const struct ringnl_check_settings *settings,
		      const char *ring, u64 now_ns)
{
	const char *failure;

	if (!settings->command) {
		ringnl_child_cancel(&check->child);
		return RINGNL_NEVER;
	}
	/* A reload may have shortened the interval. */
	check->next_start_ns = ringnl_min(check->next_start_ns, now_ns + settings->interval_ns);
	if (ringnl_child_poll(&check->child, now_ns, &failure))
		record_result(check, settings, failure, now_ns);

	/* Checks never overlap. While a killed one exists, each timeout is another failure. */
	if (ringnl_child_count_killed(&check->child)) {
		if (now_ns >= check->result_time_ns + settings->timeout_ns)
			record_result(check, settings, "timed out, and cannot be killed", now_ns);
		return check->result_time_ns + settings->timeout_ns;
	}
	if (!check->child.pid && now_ns >= check->next_start_ns)
		start_check(check, settings, ring, now_ns);
	return check->child.pid ? check->child.deadline_ns : check->next_start_ns;
}
