// SPDX-License-Identifier: GPL-2.0-only
/* Child processes in a node's namespace, CPU affinity and the clock. */
#include <errno.h>
#include <sched.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "harness.h"

/* Redirects stdout and stderr to the descriptor @output, unless it is -1. */
static pid_t spawn_shell(const struct node *node, int output, const char *format, va_list args)
{
	posix_spawn_file_actions_t actions;
	char *argv[4] = { [0] = "sh", [1] = "-c" };
	pid_t pid;

	assert_true(vasprintf(&argv[2], format, args) >= 0);
	posix_spawn_file_actions_init(&actions);
	if (output >= 0) {
		posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
		posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
	}
	node_enter(node);
	assert_int_equal(posix_spawnp(&pid, argv[0], &actions, nullptr, argv, environ), 0);
	node_enter(nullptr);
	posix_spawn_file_actions_destroy(&actions);
	free(argv[2]);
	return pid;
}

int wait_for_exit(pid_t pid)
{
	int status;

	assert_int_equal(waitpid(pid, &status, 0), pid);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static int run_shell(const struct node *node, char *output, size_t size, const char *format,
		     va_list args)
{
	int file = memfd_create("output", MFD_CLOEXEC);
	int status = wait_for_exit(spawn_shell(node, file, format, args));
	ssize_t len = pread(file, output, size - 1, 0);

	assert_true(len >= 0);
	output[len] = '\0';
	close(file);
	return status;
}

pid_t node_spawn(const struct node *node, const char *format, ...)
{
	va_list args;
	pid_t pid;

	va_start(args, format);
	pid = spawn_shell(node, -1, format, args);
	va_end(args);
	return pid;
}

int node_run(const struct node *node, char *output, size_t size, const char *format, ...)
{
	va_list args;
	int status;

	va_start(args, format);
	status = run_shell(node, output, size, format, args);
	va_end(args);
	return status;
}

void node_exec(const struct node *node, const char *format, ...)
{
	char output[1024];
	va_list args;
	int status;

	va_start(args, format);
	status = run_shell(node, output, sizeof(output), format, args);
	va_end(args);
	if (status)
		fail_msg("`%s` exited with status %d: %s", format, status, output);
}

bool move_to_cpu(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	return !sched_setaffinity(0, sizeof(cpus), &cpus);
}

u64 get_time_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

void sleep_ns(u64 duration_ns)
{
	struct timespec remaining = { duration_ns / NSEC_PER_SEC, duration_ns % NSEC_PER_SEC };

	while (nanosleep(&remaining, &remaining) && errno == EINTR)
		;
}
