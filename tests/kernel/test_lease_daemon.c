// SPDX-License-Identifier: GPL-2.0-only
/* Nothing blocks `ringnl run`, its token is persistent, and its command does not stall timers. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "lease_host.h"

#define LOG_PIPE "/tmp/test-pipe"
#define START_LOG "/tmp/test-starts"
#define READY_FILE "/tmp/test-ready"
#define TOKEN_FILE "/var/lib/ringnl/" RING ".token"

#define STOP_TIMEOUT "--stop-timeout 3s "
#define EXIT_TIMEOUT_NS SECONDS(2 * 3 + 5)
#define SECONDS_PER_DAY (24 * 60 * 60)

static time_t clock_step_s;

/* Starts the holder with its stdout and stderr on a full pipe. Returns the end to read. */
static int start_with_full_pipe(const char *options)
{
	static const char newlines[] = { [0 ... 4095] = '\n' };
	int fd;

	cluster_new(1, LONG_LEASE_NS);
	assert_int_equal(mkfifo(LOG_PIPE, 0600), 0);
	fd = close_at_teardown(open(LOG_PIPE, O_RDWR | O_NONBLOCK | O_CLOEXEC));
	cluster_start_daemon(0, "%s >" LOG_PIPE " 2>&1", options);
	cluster_wait_for_holder(0, SECONDS(10));
	cluster_run_for(LEASES(1));
	for (size_t size = sizeof(newlines); size; size /= 2) {
		while (write(fd, newlines, size) > 0)
			;
		assert_int_equal(errno, EAGAIN);
	}
	return fd;
}

/* Each join with a new capacity makes the daemon log one line, with the event "joined". */
static void cause_log_lines(u32 line_count)
{
	struct ringnl_ring_settings settings;

	init_ring_settings(cluster.lan, 0, nullptr, cluster.member_count, MEMBERS, &settings);
	settings.lease_ns = cluster.lease_ns;
	for (settings.capacity = 1; settings.capacity <= line_count; settings.capacity++) {
		node_join(NODE(0), &settings);
		cluster_run_for(LEASES(0.01));
	}
}

static void test_full_log_pipe_blocks_neither_lease_nor_sigterm(void **state)
{
	start_with_full_pipe(VIPS " --check 'echo passing >&2' --check-failures 1 " STOP_TIMEOUT);
	cause_log_lines(1);
	cluster_run_for(SECONDS(8));
	assert_stable_holder(0, 1);
	assert_true(is_address_configured(0, VIP4));
	kill(cluster.member[0].daemon_pid, SIGTERM);
	wait_until(has_exited(cluster.member[0].daemon_pid), EXIT_TIMEOUT_NS);
	assert_int_equal(cluster_stop_daemon(0, 0), 0);
	assert_false(is_address_configured(0, VIP4));
}

/* Appends what is in the pipe @fd to the string @log. Returns @log. */
static const char *read_pipe(int fd, char *log, size_t capacity)
{
	size_t length = strlen(log);
	ssize_t count;

	while ((count = read(fd, log + length, capacity - length - 1)) > 0)
		length += count;
	log[length] = '\0';
	return log;
}

static void test_dropped_log_lines_are_counted(void **state)
{
	static const char warning[] = " log lines were dropped";
	static char log[1 << 20];
	const u32 line_count = 400;
	int fd = start_with_full_pipe("--json");
	const char *number;

	cause_log_lines(line_count);
	wait_until(strstr(read_pipe(fd, log, sizeof(log)), warning), SECONDS(3));
	cluster_run_for(SECONDS(1));
	assert_int_equal(count_occurrences(read_pipe(fd, log, sizeof(log)), warning), 1);
	for (number = strstr(log, warning); number[-1] >= '0' && number[-1] <= '9';)
		number--;
	assert_int_equal(atoi(number) + count_occurrences(log, "\"event\":\"joined\""), line_count);
	assert_int_equal(count_occurrences(log, "\n{"),
			 count_occurrences(log, "}\n") - (*log == '{'));
	assert_stable_holder(0, 1);
}

static void assert_exits_after_sigterm(void)
{
	kill(cluster.member[0].daemon_pid, SIGTERM);
	cluster_run_for(EXIT_TIMEOUT_NS);
	assert_true(has_exited(cluster.member[0].daemon_pid));
}

static void test_exit_is_bounded_with_hanging_notifications(void **state)
{
	pid_t standby_pid;
	u64 token;

	cluster_new(2, LONG_LEASE_NS);
	cluster_start_daemon(0,
			     STOP_TIMEOUT "--notify 'echo $RINGNL_EVENT $RINGNL_REASON >" START_LOG
					  "; exec sleep 9999'");
	token = cluster_wait_for_holder(0, SECONDS(10)).token;
	standby_pid = start_daemon(1, RING, "");
	for (u32 handover = 0; handover < 6; handover++) {
		struct node *holder = NODE(handover % 2);

		cluster_run_for(LEASES(0.5));
		assert_client_ok(holder, ringnl_client_handover(&holder->client, RING, 0));
		token = cluster_wait_for_holder(token, LEASES(2)).token;
	}
	/* Without a successor, the last notification is "lost", for a reason new to this host. */
	assert_int_equal(stop_process(standby_pid, SIGTERM), 0);
	assert_exits_after_sigterm();
	assert_int_equal(cluster_stop_daemon(0, 0), 0);
	assert_string_equal(read_text_file(START_LOG),
			    format_text("lost %s\n", cluster_get_leadership(token).end_reason));
	assert_string_not_equal(cluster_get_leadership(token).end_reason,
				cluster.leaderships[0].end_reason);
}

static void test_exit_is_bounded_with_a_frozen_command(void **state)
{
	cluster_new(1, LONG_LEASE_NS);
	cluster_start_daemon(0, VIPS " " STOP_TIMEOUT "--notify 'echo $RINGNL_EVENT >" START_LOG
				     "; exec sleep 9999' -- sh -c 'echo 0 >" FROZEN_PROCS "'");
	wait_until(count_frozen_processes(), SECONDS(2));
	assert_exits_after_sigterm();
	assert_false(node_get_state(NODE(0)).lease.held);
	assert_false(is_address_configured(0, VIP4));
	assert_string_equal(read_text_file(START_LOG), "lost\n");
}

static void test_notify_gets_the_initial_state(void **state)
{
	const char *options = "--notify 'exec >>/tmp/test-notify$NODE_INDEX\n"
			      "echo $RINGNL_EVENT,$RINGNL_HOLDER,$RINGNL_TOKEN,$RINGNL_REASON'";
	u64 token;

	cluster_new(2, LONG_LEASE_NS);
	cluster_start_daemon(0, "%s", options);
	token = cluster_wait_for_holder(0, SECONDS(10)).token;
	cluster_run_for(LEASES(1));
	cluster_start_daemon(1, "%s", options);
	cluster_run_for(SECONDS(1) + TOLERANCE_NS);
	assert_string_equal(get_notifications(1),
			    format_text("\nholder,1,%llu,ringnl run started\n", token));
	assert_string_equal(get_notifications(0),
			    format_text("\nholder,,,ringnl run started\n"
					"acquired,1,%llu,the lease was vacant\n",
					token));
}

static bool is_token_stored(const char *path, u64 token)
{
	return !strcmp(read_text_file(path), format_text("ringnl-token 1 %llu\n", token));
}

static void test_every_run_stores_the_token(void **state)
{
	static const char *const options[] = { "--priority 2", "--priority 1", "--witness" };
	u64 token = 0;

	cluster_new(3, LONG_LEASE_NS);
	/* Each host gets its own /var, which the test reads through /proc. */
	for (u32 index = 0; index < cluster.member_count; index++) {
		cluster.member[index].daemon_pid =
			node_spawn(NODE(index),
				   "exec unshare -m sh -c 'mount -t tmpfs var /var &&\n"
				   "exec ringnl run %s' >/tmp/log%u 2>&1",
				   options[index], index);
		token = cluster_wait_for_holder(0, SECONDS(10)).token;
	}
	for (int round = 0; round < 2; round++) {
		for (u32 index = 0; index < cluster.member_count; index++)
			wait_until(is_token_stored(format_text("/proc/%d/root" TOKEN_FILE,
							       cluster.member[index].daemon_pid),
						   token),
				   MS(1500));
		cluster_run_for(LEASES(1));
		assert_client_ok(NODE(round),
				 ringnl_client_handover(&NODE(round)->client, RING, 0));
		token = cluster_wait_for_holder(token, LEASES(2)).token;
	}
}

static void step_clock(time_t step_s)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	time.tv_sec += step_s;
	assert_int_equal(clock_settime(CLOCK_REALTIME, &time), 0);
	clock_step_s += step_s;
}

static u64 run_one_leadership(u64 previous_token)
{
	u64 token;

	unlink("/tmp/log0");
	cluster_start_daemon(0, " ");
	token = cluster_wait_for_holder(previous_token, SECONDS(10)).token;
	wait_until(is_token_stored(TOKEN_FILE, token), MS(1500));
	assert_int_equal(cluster_stop_daemon(0, SIGTERM), 0);
	return token;
}

static void test_tokens_rise_across_module_reload(void **state)
{
	u64 old_token;

	cluster_new(1, LONG_LEASE_NS);
	step_clock(365 * SECONDS_PER_DAY);
	cluster_start_daemon(0, " ");
	old_token = cluster_wait_for_holder(0, SECONDS(10)).token;
	step_clock(-clock_step_s);
	cluster_run_for(MS(1500) + TOLERANCE_NS);
	cluster_stop_daemon(0, SIGKILL);
	cluster_check_safety();

	cluster_unload(state);
	module_load();
	lan_reopen_clients(cluster.lan);
	assert_client_ok(NODE(0), ringnl_client_subscribe(&NODE(0)->client));
	cluster.member[0].seq = 0;
	cluster_join(0);
	cluster_start_daemon(0, " ");
	assert_in_range(cluster_wait_for_holder(0, SECONDS(10)).token, old_token + 1, 1ULL << 53);
}

static void test_missing_or_damaged_token_file_is_reported(void **state)
{
	static const char *const damaged_texts[] = {
		"",
		"ringnl-token 1 12x\n",
		"ringnl-token 1 -5\n",
		"ringnl-token 1 9007199254740992\n",
	};
	u64 token;

	cluster_new(1, LONG_LEASE_NS);
	token = run_one_leadership(0);
	assert_int_equal(count_occurrences(get_log(0), TOKEN_FILE), 1);
	token = run_one_leadership(token);
	assert_int_equal(count_occurrences(get_log(0), TOKEN_FILE), 0);
	for (u32 i = 0; i < ARRAY_SIZE(damaged_texts); i++) {
		write_text_file(TOKEN_FILE, damaged_texts[i]);
		token = run_one_leadership(token);
		assert_int_equal(count_occurrences(get_log(0), TOKEN_FILE), 1);
	}
}

static void assert_no_delay_in_time_namespace(int offset_s)
{
	int hours, minutes, seconds, age_s;
	const char *line;

	cluster_new(1, LONG_LEASE_NS);
	/* The kernel refuses an offset that makes the clock negative. */
	sleep_ns(SECONDS(abs(offset_s)));
	node_spawn(NODE(0),
		   "exec unshare --time --boottime %d --fork ringnl run \\\n"
		   "--notify 'echo $RINGNL_EVENT: ok >>/tmp/test-notify0' >/tmp/log0 2>&1",
		   offset_s);
	cluster_wait_for_holder(0, SECONDS(10));
	wait_until(strstr(get_log(0), " acquired ") && *get_notified_reason(0, "acquired"),
		   MS(100));
	for (line = get_log(0); *line; line = strchr(line, '\n') + 1) {
		if (sscanf(line, "%d:%d:%d", &hours, &minutes, &seconds) != 3)
			fail_msg("no time of day at the start of: %s", line);
		age_s = (time(nullptr) + 1 - (hours * 60 + minutes) * 60 - seconds) %
			SECONDS_PER_DAY;
		assert_in_range(age_s, 0, 4);
	}
}

static void test_positive_boottime_offset_delays_no_event(void **state)
{
	assert_no_delay_in_time_namespace(20);
}

static void test_negative_boottime_offset_delays_no_event(void **state)
{
	assert_no_delay_in_time_namespace(-20);
}

static int pause_forever(void *unused)
{
	for (;;)
		pause();
	return 0;
}

/* The command of the next test. Its processes share memory and files, which makes them cheap. */
static int spawn_idle_processes(u32 process_count)
{
	const size_t stack_size = 4096;
	char *stacks = malloc(process_count * stack_size);

	signal(SIGTERM, SIG_IGN);
	for (u32 i = 1; i < process_count; i++) {
		if (clone(pause_forever, stacks + i * stack_size,
			  CLONE_VM | CLONE_FILES | CLONE_FS | CLONE_PARENT | SIGCHLD, nullptr) < 0)
			return EXIT_FAILURE;
	}
	write_text_file(READY_FILE, "\n");
	return pause_forever(nullptr);
}

/* Fills @pids with the children of @pid, up to @capacity. Returns their number. */
static u32 list_children(pid_t pid, pid_t *pids, u32 capacity)
{
	FILE *file = fopen(format_text("/proc/%1$d/task/%1$d/children", pid), "re");
	u32 child_count = 0;

	assert_non_null(file);
	while (child_count < capacity && fscanf(file, "%d", &pids[child_count]) == 1)
		child_count++;
	fclose(file);
	return child_count;
}

static bool is_dead_or_has_sigkill_pending(pid_t pid)
{
	const char *status = read_text_file(format_text("/proc/%d/status", pid));
	const char *mask = strstr(status, "ShdPnd:");

	return !mask || strstr(status, "(zombie)") || strstr(status, "(dead)") ||
	       strtoull(mask + strlen("ShdPnd:"), nullptr, 16) & (1 << (SIGKILL - 1));
}

static void set_real_time_priority(int priority)
{
	assert_int_equal(sched_setscheduler(0, priority ? SCHED_FIFO : SCHED_OTHER,
					    &(struct sched_param){ priority }),
			 0);
}

/* The leadership ends by SIGKILL of the daemon if @kills_daemon, or else by expiry. */
static void assert_large_command_delays_no_ring(bool kills_daemon)
{
	static pid_t pids[2000];
	const u32 process_count = scale_iterations(ARRAY_SIZE(pids));
	const u64 short_lease_ns = is_clock_real() ? LONG_LEASE_NS : MS(10);
	struct ringnl_lease_state old_lease, new_lease;
	struct ringnl_ring_stats stats;
	u32 child_count, pid_count = 0;
	pid_t child_pids[4];

	/* The batches must fit a tenth of the lease, and take about 7 ms on Linux 7. */
	cluster_new(3, is_clock_real() ? LONG_LEASE_NS : MS(100));
	cluster_start_daemon(0, "-- $(readlink /proc/%d/exe) %u", getpid(), process_count);
	wait_until(*read_text_file(READY_FILE), SECONDS(10));
	child_count = list_children(cluster.member[0].daemon_pid, child_pids,
				    ARRAY_SIZE(child_pids));
	/* Of the daemon's children, only the init of the command's namespace has any. */
	for (u32 i = 0; i < child_count; i++)
		pid_count += list_children(child_pids[i], pids + pid_count,
					   process_count - pid_count);
	assert_int_equal(pid_count, process_count);
	start_daemon(1, RING, "");
	join_ring("b", 1, short_lease_ns);
	start_daemon(0, "b", "");
	wait_until((old_lease = get_lease_state(0, "b")).held, SECONDS(1));

	/*
	 * Polling at a real-time priority keeps the killed processes from exiting. The kernel's own
	 * RCU callbacks for them would delay timers by up to a tick.
	 */
	assert_int_equal(sched_setscheduler(cluster.member[0].daemon_pid, SCHED_FIFO,
					    &(struct sched_param){ 2 }),
			 0);
	if (!kills_daemon)
		cluster_isolate(0);
	set_real_time_priority(1);
	if (kills_daemon)
		kill(cluster.member[0].daemon_pid, SIGKILL);
	for (u64 end_ns = get_time_ns() + LEASES(4); !get_lease_state(1, RING).held;)
		assert_true(get_time_ns() < end_ns);
	assert_client_ok(NODE(0), ringnl_client_get_stats(&NODE(0)->client, "b", &stats));
	new_lease = get_lease_state(0, "b");
	for (u32 i = process_count; i--;) {
		if (!is_dead_or_has_sigkill_pending(pids[i]))
			fail_msg("process %u of %u has no SIGKILL pending", i, process_count);
	}
	assert_in_range(stats.timer_late_max_ns, 0, short_lease_ns / 10);
	assert_true(new_lease.held);
	assert_int_equal(new_lease.token, old_lease.token);
}

static void test_expiry_with_large_command_does_not_delay_another_ring(void **state)
{
	assert_large_command_delays_no_ring(false);
}

static void test_sigkill_with_large_command_does_not_delay_another_ring(void **state)
{
	assert_large_command_delays_no_ring(true);
}

static int tear_down_daemon_test(void **state)
{
	set_real_time_priority(0);
	if (clock_step_s)
		step_clock(-clock_step_s);
	return tear_down_host_test(state);
}

#define DAEMON_TEST(test) cmocka_unit_test_teardown(test, tear_down_daemon_test)

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		DAEMON_TEST(test_full_log_pipe_blocks_neither_lease_nor_sigterm),
		DAEMON_TEST(test_dropped_log_lines_are_counted),
		DAEMON_TEST(test_exit_is_bounded_with_hanging_notifications),
		DAEMON_TEST(test_exit_is_bounded_with_a_frozen_command),
		DAEMON_TEST(test_notify_gets_the_initial_state),
		DAEMON_TEST(test_every_run_stores_the_token),
		DAEMON_TEST(test_tokens_rise_across_module_reload),
		DAEMON_TEST(test_missing_or_damaged_token_file_is_reported),
		DAEMON_TEST(test_positive_boottime_offset_delays_no_event),
		DAEMON_TEST(test_negative_boottime_offset_delays_no_event),
		DAEMON_TEST(test_expiry_with_large_command_does_not_delay_another_ring),
		DAEMON_TEST(test_sigkill_with_large_command_does_not_delay_another_ring),
	};

	if (argc > 1)
		return spawn_idle_processes(atoi(argv[1]));
	return cmocka_run_group_tests(tests, set_up_host_group, tear_down_host_group);
}
