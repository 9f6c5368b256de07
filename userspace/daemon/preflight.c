// SPDX-License-Identifier: GPL-2.0-only
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include "preflight.h"

#define INTERVAL_NS NSEC_PER_SEC
#define TIMEOUT_NS (3 * NSEC_PER_SEC)

enum result {
	RESULT_OK,
	RESULT_NO_NAMESPACE,
	RESULT_NO_USER,
	RESULT_NO_PROGRAM,
};

static enum result test_command(const char *program, const struct ringnl_account *account)
{
	if (unshare(CLONE_NEWPID))
		return RESULT_NO_NAMESPACE;
	if (account->name && ringnl_account_switch(account))
		return RESULT_NO_USER;
	return ringnl_check_program(program) ? RESULT_NO_PROGRAM : RESULT_OK;
}

static const char *describe_failure(const struct ringnl_child *child, const char *failure)
{
	switch (child->has_exited ? ringnl_get_exit_status(child->wait_status) : -1) {
	case RESULT_NO_NAMESPACE:
		return "no PID namespace can be created";
	case RESULT_NO_USER:
		return "the switch to its user fails";
	case RESULT_NO_PROGRAM:
		return "the program is missing, or not executable";
	default:
		return ringnl_sprintf("the search for the program %s", failure);
	}
}

static void set_reason(struct ringnl_preflight *preflight, const char *program, const char *cause)
{
	snprintf(preflight->reason, sizeof(preflight->reason), "cannot run '%.80s': %s", program,
		 cause);
}

u64 ringnl_preflight_step(struct ringnl_preflight *preflight, const char *program,
			  const struct ringnl_account *account, u64 now_ns)
{
	struct ringnl_child *child = &preflight->child;
	const char *failure;
	pid_t pid;

	if (!program) {
		ringnl_child_cancel(child);
		preflight->reason[0] = '\0';
		return RINGNL_NEVER;
	}
	if (ringnl_child_poll(child, now_ns, &failure)) {
		preflight->reason[0] = '\0';
		if (failure)
			set_reason(preflight, program, describe_failure(child, failure));
	}
	if (child->pid || ringnl_child_count_killed(child))
		return ringnl_child_get_deadline(child);
	if (now_ns < preflight->next_test_ns)
		return preflight->next_test_ns;

	preflight->next_test_ns = now_ns + INTERVAL_NS;
	pid = ringnl_child_fork(child, now_ns + TIMEOUT_NS);
	if (!pid)
		_exit(test_command(program, account));
	if (pid < 0)
		set_reason(preflight, program, ringnl_sprintf("no process can be created: %m"));
	return preflight->next_test_ns;
}
