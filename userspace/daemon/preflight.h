/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tests once a second whether the command could be started, so that the host does not acquire the
 * lease otherwise. The test runs in a child process, as the program's file system may hang.
 */
#ifndef RINGNL_DAEMON_PREFLIGHT_H
#define RINGNL_DAEMON_PREFLIGHT_H

#include "command.h"
#include "child.h"

struct ringnl_preflight {
	struct ringnl_child child;
	char reason[RINGNL_REASON_SIZE]; /* empty unless the last test failed */
	u64 next_test_ns;
};

/* If @program is NULL, cancel the test and clear the result. Returns the time of the next call. */
u64 ringnl_preflight_step(struct ringnl_preflight *preflight, const char *program,
			  const struct ringnl_account *account, u64 now_ns);

#endif
