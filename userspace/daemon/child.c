// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/error.h"
#include "command.h"
#include "sandbox.h"
#include "child.h"

#define EXIT_CANNOT_EXECUTE 126

static LIST_HEAD(, ringnl_child) running_children;
static int daemon_campaign_fd = -1;

void ringnl_children_init(int campaign_fd)
{
	daemon_campaign_fd = campaign_fd;
	prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void ringnl_close_campaign_fd(void)
{
	close(daemon_campaign_fd);
}

void ringnl_children_handle_exit(pid_t pid, int wait_status)
{
	struct ringnl_child *child;

	LIST_FOREACH(child, &running_children, link)
	{
		if (child->pid == pid && !child->has_exited) {
			child->wait_status = wait_status;
			child->has_exited = true;
		}
	}
}

void ringnl_children_cancel(void)
{
	while (!LIST_EMPTY(&running_children))
		ringnl_child_cancel(LIST_FIRST(&running_children));
}

/* posix_spawn() is unsuitable: it waits for the exec, which blocks if the file system hangs. */
pid_t ringnl_child_fork(struct ringnl_child *child, u64 deadline_ns)
{
	pid_t pid = fork();

	if (pid < 0)
		return pid;
	/* In both processes, as either may run first. */
	setpgid(pid, pid);
	if (!pid) {
		ringnl_close_campaign_fd();
		return 0;
	}
	child->pid = pid;
	child->deadline_ns = deadline_ns;
	child->has_exited = false;
	LIST_INSERT_HEAD(&running_children, child, link);
	return pid;
}

void ringnl_exec_shell(const char *command, const char *const *variables, int stdout_fd,
		       int stderr_fd)
{
	int null_fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	sigset_t no_signals;

	for (; *variables; variables += 2)
		setenv(variables[0], variables[1], true);
	sigemptyset(&no_signals);
	signal(SIGPIPE, SIG_DFL);
	sigprocmask(SIG_SETMASK, &no_signals, nullptr);
	if (dup2(null_fd, STDIN_FILENO) >= 0 &&
	    dup2(stdout_fd < 0 ? null_fd : stdout_fd, STDOUT_FILENO) >= 0 &&
	    dup2(stderr_fd, STDERR_FILENO) >= 0 && !ringnl_drop_child_privileges())
		execl("/bin/sh", "sh", "-c", "--", command, nullptr);
	ringnl_report_error("cannot run /bin/sh: %m");
	_exit(EXIT_CANNOT_EXECUTE);
}

void ringnl_child_cancel(struct ringnl_child *child)
{
	if (!child->pid)
		return;
	if (!child->has_exited) {
		kill(-child->pid, SIGKILL);
		child->killed_groups[ringnl_child_count_killed(child)] = child->pid;
	}
	LIST_REMOVE(child, link);
	child->pid = 0;
}

bool ringnl_child_poll(struct ringnl_child *child, u64 now_ns, const char **failure)
{
	if (!child->pid || (!child->has_exited && now_ns < child->deadline_ns))
		return false;
	if (!child->has_exited)
		*failure = "timed out";
	else if (child->wait_status)
		*failure = ringnl_sprintf("exited with status %d",
					  ringnl_get_exit_status(child->wait_status));
	else
		*failure = nullptr;
	ringnl_child_cancel(child);
	return true;
}

u32 ringnl_child_count_killed(struct ringnl_child *child)
{
	u32 group_count = 0;

	for (u32 i = 0; i < RINGNL_MAX_KILLED_GROUPS; i++) {
		pid_t group = child->killed_groups[i];
		siginfo_t info;

		child->killed_groups[i] = 0;
		if (group && !waitid(P_PGID, group, &info, WEXITED | WNOHANG | WNOWAIT))
			child->killed_groups[group_count++] = group;
	}
	return group_count;
}
