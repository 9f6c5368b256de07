/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Runs a child process in a new process group, with a timeout: a user's shell command, or daemon
 * work that may block. No function here waits for a process.
 */
#ifndef RINGNL_DAEMON_CHILD_H
#define RINGNL_DAEMON_CHILD_H

#include <sys/queue.h>
#include <sys/types.h>

#include "util/text.h"

#define RINGNL_MAX_KILLED_GROUPS 3

struct ringnl_child {
	LIST_ENTRY(ringnl_child) link;
	pid_t pid; /* 0 unless its result is still to be polled */
	u64 deadline_ns;
	int wait_status;
	bool has_exited;
	pid_t killed_groups[RINGNL_MAX_KILLED_GROUPS]; /* that may still have processes, or 0 */
};

/*
 * Become a subreaper, so that a killed process group can be observed until it is empty. Children
 * close @campaign_fd at once: the campaign lasts as long as any process has it open.
 */
void ringnl_children_init(int campaign_fd);
void ringnl_close_campaign_fd(void);

/* Call for every reaped @pid. */
void ringnl_children_handle_exit(pid_t pid, int wait_status);
void ringnl_children_cancel(void);

/* Returns like fork(). ringnl_child_count_killed() must be below RINGNL_MAX_KILLED_GROUPS. */
pid_t ringnl_child_fork(struct ringnl_child *child, u64 deadline_ns);

/*
 * In the child: run @command with /bin/sh. @variables has alternating names and values for the
 * environment, and ends with NULL. If @stdout_fd is -1, stdout is discarded.
 */
__attribute__((__noreturn__)) void ringnl_exec_shell(const char *command,
						     const char *const *variables, int stdout_fd,
						     int stderr_fd);

/*
 * Returns true once for each start, when the child has exited or its deadline has passed. *@failure
 * then describes how it failed, or is NULL. At the deadline its process group is killed.
 */
bool ringnl_child_poll(struct ringnl_child *child, u64 now_ns, const char **failure);

/* Kill the process group, and discard the result. */
void ringnl_child_cancel(struct ringnl_child *child);

/* Count the process groups that were sent SIGKILL and still exist, for example in state D. */
u32 ringnl_child_count_killed(struct ringnl_child *child);

static inline u64 ringnl_child_get_deadline(const struct ringnl_child *child)
{
	return child->pid ? child->deadline_ns : RINGNL_NEVER;
}

#endif
