// SPDX-License-Identifier: GPL-2.0-only
/* Elapsed time, CPU time and memory of a command, in a guest or on the host. */
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

static u64 convert_timeval_to_ns(struct timeval time)
{
	return SECONDS(time.tv_sec) + US(time.tv_usec);
}

static u64 run_once(const char *output, char **argv, struct rusage *usage)
{
	posix_spawn_file_actions_t actions;
	u64 start_time_ns = get_time_ns();
	int status;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output,
					 O_WRONLY | O_CREAT | O_TRUNC, 0644);
	assert_int_equal(posix_spawnp(&pid, argv[0], &actions, nullptr, argv, environ), 0);
	assert_int_equal(wait4(pid, &status, 0, usage), pid);
	if (status)
		fail_msg("%s ended with wait status %#x", argv[0], status);
	posix_spawn_file_actions_destroy(&actions);
	return get_time_ns() - start_time_ns;
}

/* Other load on the machine can only add time, so this reports the minimum over the runs. */
void measure_command(char **args)
{
	u64 elapsed_ns = RINGNL_NEVER, cpu_ns = RINGNL_NEVER;
	struct rusage usage = {};

	for (u32 run_count = parse_count(args[1]); run_count; run_count--) {
		u64 run_ns = run_once(args[2], args + 3, &usage);

		elapsed_ns = ringnl_min(elapsed_ns, run_ns);
		cpu_ns = ringnl_min(cpu_ns, convert_timeval_to_ns(usage.ru_utime) +
						    convert_timeval_to_ns(usage.ru_stime));
	}
	print_metric(elapsed_ns, "elapsed.%s", args[0]);
	print_metric(cpu_ns, "cpu.%s", args[0]);
	print_metric(usage.ru_maxrss * 1024.0, "resident.%s", args[0]);
}
