// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <grp.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/error.h"
#include "command.h"
#include "sandbox.h"
#include "child.h"

#define EXIT_CANNOT_EXECUTE 126
#define EXIT_NOT_FOUND 127
#define INIT_STACK_SIZE (256 * 1024)

struct init_args {
	char **argv;
	const struct ringnl_account *account;
	const char *ring;
	u64 token;
	int start_fds[2];
};

static bool can_create_namespaces(void)
{
	int start_fd, status;
	pid_t pid = ringnl_command_spawn(nullptr, nullptr, nullptr, 0, &start_fd);

	if (pid < 0)
		return false;
	close(start_fd);
	return waitpid(pid, &status, 0) == pid && !status;
}

const char *ringnl_command_prepare(const struct ringnl_run_settings *settings,
				   struct ringnl_account *account)
{
	const struct passwd *user;
	const char *error;

	*account = (struct ringnl_account){};
	if (!settings->command)
		return nullptr;
	error = ringnl_check_program(settings->command[0]);
	if (error)
		return error;
	if (!can_create_namespaces())
		return "a PID namespace for the command needs CAP_SYS_ADMIN: run as root";
	if (!settings->user)
		return nullptr;
	error = ringnl_find_user(settings->user, &user);
	if (error)
		return error;
	account->name = ringnl_check_alloc(strdup(user->pw_name));
	account->home = ringnl_check_alloc(strdup(user->pw_dir));
	account->uid = user->pw_uid;
	account->gid = user->pw_gid;
	while (getgrouplist(account->name, account->gid, account->groups, &account->group_count) <
	       0)
		account->groups = ringnl_check_alloc(
			reallocarray(account->groups, account->group_count, sizeof(gid_t)));
	return nullptr;
}

void ringnl_account_free(struct ringnl_account *account)
{
	free(account->name);
	free(account->home);
	free(account->groups);
}

int ringnl_get_exit_status(int wait_status)
{
	return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

static __attribute__((__noreturn__)) void exit_with_errno(int status, const char *step,
							  const char *object)
{
	ringnl_report_error("cannot %s %s: %s", step, object, strerror(errno));
	_exit(status);
}

/* setuid() keeps the ambient capabilities of a parent that is not root, so clear them. */
int ringnl_account_switch(const struct ringnl_account *account)
{
	return setgroups(account->group_count, account->groups) ?:
		       setgid(account->gid)			?:
		       setuid(account->uid)			?:
		       prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0);
}

/* Also detach from root's terminal, into which the command could inject input. */
static void switch_user(const struct ringnl_account *account)
{
	setsid();
	if (ringnl_account_switch(account))
		exit_with_errno(EXIT_CANNOT_EXECUTE, "switch to user", account->name);
	setenv("HOME", account->home, true);
	setenv("USER", account->name, true);
	setenv("LOGNAME", account->name, true);
}

static void exec_command(const struct init_args *args)
{
	sigset_t no_signals;

	if (args->account->name)
		switch_user(args->account);
	setenv("RINGNL_RING", args->ring, true);
	setenv("RINGNL_TOKEN", ringnl_sprintf("%llu", args->token), true);
	sigemptyset(&no_signals);
	signal(SIGPIPE, SIG_DFL);
	sigprocmask(SIG_SETMASK, &no_signals, nullptr);
	execvp(args->argv[0], args->argv);
	exit_with_errno(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE, "run",
			args->argv[0]);
}

/* Make /proc/PID agree with getpid(). EINVAL means a chroot whose / is not a mount: skip it. */
static void mount_own_proc(void)
{
	int err = mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr);

	if (err && errno == EINVAL)
		return;
	if (err || ringnl_mount_proc())
		exit_with_errno(EXIT_CANNOT_EXECUTE, "mount", "/proc for the command");
}

/*
 * When init exits, the kernel kills every process in the namespace. So after SIGTERM, init waits
 * for all of them: a wrapper script often exits long before the service that it started.
 */
static int supervise_command(pid_t command, const sigset_t *signals)
{
	bool is_stopping = false;
	int status = -1;

	for (;;) {
		int wait_status;
		pid_t pid;

		if (sigwaitinfo(signals, nullptr) == SIGTERM) {
			is_stopping = true;
			kill(-1, SIGTERM);
		}
		while ((pid = waitpid(-1, &wait_status, WNOHANG)) > 0) {
			if (pid == command)
				status = ringnl_get_exit_status(wait_status);
		}
		if (status >= 0 && (pid < 0 || !is_stopping))
			return status;
	}
}

static int run_init(void *context)
{
	const struct init_args *args = context;
	sigset_t signals;
	pid_t command;
	char byte;

	ringnl_close_campaign_fd();
	close(args->start_fds[1]);
	mount_own_proc();
	if (ringnl_drop_child_privileges())
		exit_with_errno(EXIT_CANNOT_EXECUTE, "drop", "CAP_SYS_ADMIN for the command");
	if (read(args->start_fds[0], &byte, 1) != 1)
		return EXIT_SUCCESS;
	command = fork();
	if (command < 0)
		exit_with_errno(EXIT_CANNOT_EXECUTE, "start", args->argv[0]);
	if (!command)
		exec_command(args);
	closefrom(STDERR_FILENO + 1);

	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGCHLD);
	return supervise_command(command, &signals);
}

/* The caller has SIGTERM and SIGCHLD blocked, and init inherits that. */
pid_t ringnl_command_spawn(char **argv, const struct ringnl_account *account, const char *ring,
			   u64 token, int *start_fd)
{
	static max_align_t stack[INIT_STACK_SIZE / sizeof(max_align_t)];
	struct init_args args = { argv, account, ring, token };
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, args.start_fds))
		return -errno;
	pid = clone(run_init, stack + ARRAY_SIZE(stack), CLONE_NEWPID | CLONE_NEWNS | SIGCHLD,
		    &args);
	if (pid < 0) {
		pid = -errno;
		close(args.start_fds[1]);
	}
	close(args.start_fds[0]);
	*start_fd = args.start_fds[1];
	return pid;
}
