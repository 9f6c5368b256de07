// SPDX-License-Identifier: GPL-2.0-only
/* The holder's command: its environment and confinement, and its termination before a failover. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lease.h"

#define COMMAND_FIFO "/tmp/test-fifo"

/*
 * Two processes in separate sessions that keep COMMAND_FIFO open. Each writes S to it at the start,
 * and T on SIGTERM, which does not stop it.
 */
#define SIGTERM_IGNORING_COMMAND                                                              \
	"-- sh -c 'exec >" COMMAND_FIFO "; export L=\"trap \\\"printf T\\\" TERM; printf S; " \
	"while :; do sleep 9999 & wait; done\"; setsid sh -c \"$L\" & eval \"$L\"'"

static int fifo_fd;

/* Waits for @text on the FIFO, or with "" for its last writer to exit. Returns the current time. */
static u64 wait_for_fifo(const char *text, u64 timeout_ns)
{
	do {
		char byte = '\0';

		assert_int_equal(poll(&(struct pollfd){ fifo_fd, POLLIN }, 1, timeout_ns / MS(1)),
				 1);
		assert_true(read(fifo_fd, &byte, 1) >= 0);
		assert_int_equal(byte, *text);
	} while (*text && *++text);
	return get_time_ns();
}

/* Returns the child of @parent that is PID 1 of a PID namespace. */
static pid_t find_namespace_init(pid_t parent)
{
	char path[64], children[256];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/children", parent, parent);
	snprintf(children, sizeof(children), "%s", read_text_file(path));
	for (char *child = strtok(children, " "); child; child = strtok(nullptr, " ")) {
		char expected[64];

		snprintf(path, sizeof(path), "/proc/%s/status", child);
		snprintf(expected, sizeof(expected), "\nNSpid:\t%s\t1\n", child);
		if (strstr(read_text_file(path), expected))
			return atoi(child);
	}
	fail_msg("no child of process %d is PID 1 of a PID namespace", parent);
	return -1;
}

/*
 * The last process to leave a mount namespace waits for an RCU grace period before its files are
 * closed, which takes 10 ms on PREEMPT_RT. This reference keeps that delay out of the measured exit
 * time.
 */
static void pin_mount_namespace(pid_t daemon_pid)
{
	static int mounts = -1;
	char path[64];

	close(mounts);
	snprintf(path, sizeof(path), "/proc/%d/ns/mnt", find_namespace_init(daemon_pid));
	mounts = open(path, O_RDONLY | O_CLOEXEC);
	assert_true(mounts >= 0);
}

static u64 start_with_command(const char *options)
{
	u64 token;

	cluster_new(3, 0);
	assert_int_equal(mkfifo(COMMAND_FIFO, 0600), 0);
	fifo_fd = open(COMMAND_FIFO, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	cluster_start_daemon(0, VIPS " %s " SIGTERM_IGNORING_COMMAND, options);
	token = cluster_wait_for_holder(0, SECONDS(20)).token;
	wait_for_fifo("SS", SECONDS(20));
	pin_mount_namespace(cluster.member[0].daemon_pid);
	cluster_start_daemon(1, VIPS);
	cluster_run_for(LEASES(3));
	assert_stable_holder(0, 1);
	return token;
}

static void assert_shortly_after(u64 time_ns, u64 expected_ns)
{
	assert_in_range(time_ns, expected_ns, expected_ns + LEASES(is_clock_real() ? 0.5 : 0.05));
}

static void test_kernel_kills_command_of_stalled_isolated_holder(void **state)
{
	u64 token = start_with_command(""), sigterm_time_ns, exit_time_ns;
	struct leadership first, next;

	kill(cluster.member[0].daemon_pid, SIGSTOP);
	cluster_isolate(0);
	sigterm_time_ns = wait_for_fifo("TT", LEASES(1));
	exit_time_ns = wait_for_fifo("", LEASES(1));
	cluster.probe_interval_ns = LEASES(0.01);
	next = cluster_wait_for_holder(token, LEASES(2));
	cluster_run_for(LEASES(0.5));

	first = cluster_get_leadership(token);
	assert_shortly_after(sigterm_time_ns, first.stopping_ns);
	assert_shortly_after(exit_time_ns, first.lost_ns);
	assert_shortly_after(first.lost_ns,
			     first.stopping_ns + LEASES(is_clock_real() ? 0 : 0.099));
	assert_true(exit_time_ns < next.acquired_ns);
	assert_true(has_address(0, VIP4));
	assert_true(cluster.member[1].last_rx_ns[PROBE_IPV4]);
	cluster_check_safety();

	/* The host then campaigns again. */
	cluster_unblock(0);
	kill(cluster.member[0].daemon_pid, SIGCONT);
	cluster_run_for(LEASES(2));
	node_exec(NODE(1), "ringnl handover --to 1");
	close(fifo_fd);
	fifo_fd = open(COMMAND_FIFO, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	wait_for_fifo("SS", SECONDS(20));
}

static void assert_killed_immediately(u64 token)
{
	u64 exit_time_ns = wait_for_fifo("", LEASES(1));

	assert_true(exit_time_ns < cluster_get_leadership(token).lost_ns + LEASES(0.5));
	assert_true(exit_time_ns < cluster_wait_for_holder(token, LEASES(2)).acquired_ns);
	cluster_check_safety();
}

static void test_sigkill_of_daemon_kills_command(void **state)
{
	u64 token = start_with_command("");

	cluster_stop_daemon(0, SIGKILL);
	assert_killed_immediately(token);
}

static void test_leave_kills_command(void **state)
{
	u64 token = start_with_command("");

	kill(cluster.member[0].daemon_pid, SIGSTOP);
	assert_client_ok(NODE(0), ringnl_client_leave(&NODE(0)->client, RING));
	assert_killed_immediately(token);
}

static void test_heartbeat_timeout_ends_lease_and_command(void **state)
{
	u64 token = start_with_command(""), stop_ns = get_time_ns(), exit_time_ns;

	kill(cluster.member[0].daemon_pid, SIGSTOP);
	assert_in_range(wait_for_fifo("TT", SECONDS(4)) - stop_ns, MS(1500), SECONDS(4));
	exit_time_ns = wait_for_fifo("", LEASES(2));
	assert_true(exit_time_ns < cluster_wait_for_holder(token, LEASES(2)).acquired_ns);
}

static void test_lease_is_kept_until_stop_timeout(void **state)
{
	u64 token = start_with_command("--stop-timeout 7s"), exit_time_ns;

	kill(cluster.member[0].daemon_pid, SIGTERM);
	wait_for_fifo("TT", LEASES(1));
	sleep_ns(SECONDS(5) + MS(200));
	assert_true(has_address(0, VIP4));
	exit_time_ns = wait_for_fifo("", SECONDS(2));
	assert_shortly_after(exit_time_ns, cluster_get_leadership(token).stopping_ns + SECONDS(7));
	assert_true(exit_time_ns < cluster_wait_for_holder(token, LEASES(2)).acquired_ns);
	assert_int_equal(cluster_stop_daemon(0, 0), 0);
}

static void test_second_sigterm_skips_stop_timeout(void **state)
{
	u64 token = start_with_command("");

	kill(cluster.member[0].daemon_pid, SIGTERM);
	wait_for_fifo("TT", LEASES(1));
	kill(cluster.member[0].daemon_pid, SIGTERM);
	wait_for_fifo("", LEASES(1));
	cluster_wait_for_holder(token, LEASES(0.5));
	assert_int_equal(cluster_stop_daemon(0, 0), 0);
}

/* The outer shell exits immediately on SIGTERM, and the inner one after 2 s. */
static void test_handover_waits_for_every_process(void **state)
{
	cluster_new(3, 0);
	cluster_start_daemons(
		"-- sh -c 'sh -c \"$0\"; :' 'exec >>/tmp/test-order; "
		"trap \"sleep 2; echo stop $NODE_INDEX; exit\" TERM; echo start $NODE_INDEX; sleep 9999 & wait'");
	assert_int_equal(cluster_stop_daemon(0, SIGTERM), 0);
	cluster_run_for(LEASES(2));
	assert_string_equal(read_text_file("/tmp/test-order"), "start 0\nstop 0\nstart 1\n");
	assert_true(cluster.leaderships[1].acquired_ns <
		    cluster.leaderships[0].lost_ns + LEASES(0.1));
	assert_stable_holder(1, 2);
}

static void test_command_has_token_user_and_namespace(void **state)
{
	char expected[128];

	cluster_new(1, 0);
	cluster_start_daemon(
		0, "--user nobody -- sh -c 'who=\"$(id -u) $(id -G) $USER\"\n"
		   "echo \"<$RINGNL_TOKEN $RINGNL_RING $$ $(cat /proc/$$/comm) $who $1>\"\n"
		   "grep -E \"^(SigBlk|CapEff)\" /proc/self/status' sh '$HOME *'");
	assert_int_equal(cluster_stop_daemon(0, 0), 0);
	cluster_check_safety();
	snprintf(expected, sizeof(expected), "<%llu default 2 sh 65534 65534 nobody $HOME *>",
		 cluster.leaderships[0].token);
	assert_contains(read_text_file("/tmp/log0"), expected);
	assert_contains(read_text_file("/tmp/log0"), "SigBlk:\t0000000000000000");
	assert_contains(read_text_file("/tmp/log0"), "CapEff:\t0000000000000000");
}

/* Returns the output of `ringnl run @args`, started by the shell command @wrapper. */
static const char *get_run_output(const char *wrapper, const char *args)
{
	static char output[4096];

	if (node_run(NODE(0), output, sizeof(output), "exec %s ringnl run %s", wrapper, args))
		fail_msg("%s", output);
	return output;
}

#define TRY_TERMINAL "-- sh -c 'true </dev/tty && echo has one || echo has none'"

static void test_user_option_drops_controlling_terminal(void **state)
{
	int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
	char in_terminal[64];

	assert_int_equal(unlockpt(terminal), 0);
	snprintf(in_terminal, sizeof(in_terminal), "<%s setsid --ctty --wait", ptsname(terminal));
	cluster_new(1, 0);
	assert_contains(get_run_output(in_terminal, TRY_TERMINAL), "has one");
	assert_contains(get_run_output(in_terminal, "--user nobody " TRY_TERMINAL), "has none");
	close(terminal);
}

#define CAPS "+net_admin,+sys_admin,+setuid,+setgid,+kill"
#define NOT_ROOT "setpriv --reuid 1000 --inh-caps " CAPS " --ambient-caps " CAPS
#define SHOW_CAPS "-- grep ^Cap /proc/self/status"

/* setuid() clears the capabilities only if the old user is root, so this starts as another user. */
static void test_user_option_drops_ambient_capabilities(void **state)
{
	cluster_new(1, 0);
	assert_contains(get_run_output(NOT_ROOT, SHOW_CAPS), "CapEff:\t00000000002010e0");
	assert_contains(get_run_output(NOT_ROOT, "--user nobody " SHOW_CAPS),
			"CapEff:\t0000000000000000");
}

#define SHOW_STDINS "-- sh -c 'echo init $(readlink /proc/1/fd/0), own $(readlink /proc/$$/fd/0)'"

static void test_closed_stdin_becomes_dev_null(void **state)
{
	cluster_new(1, 0);
	assert_contains(get_run_output("", SHOW_STDINS " <&-"), "init /dev/null, own /dev/null");
}

/* A wrapper for get_run_output(): a new mount namespace, in which the shell first runs @setup. */
#define WITH_MOUNTS(setup) "unshare --mount sh -ec '" setup "; exec \"$@\"' sh "

/* The kinds of mount that ProtectKernelTunables, ProtectKernelLogs and ProtectHostname make. */
#define PROTECT_PROC                                                         \
	WITH_MOUNTS("for path in sys/kernel/hostname sys sysrq-trigger; do " \
		    "mount --bind /proc/$path /proc/$path; "                 \
		    "mount -o remount,bind,ro /proc/$path; done; "           \
		    "mount --bind /dev/null /proc/kallsyms; "                \
		    "mount --bind /dev/null /proc/sys/kernel/ostype; "       \
		    "mount --bind /dev/null /proc/tty/drivers; mount -t tmpfs none /proc/tty")

/* Writes the value that is already there, so a success changes nothing. */
#define WRITE_SYSCTL "cat /proc/sys/vm/swappiness >/proc/sys/vm/swappiness"

static void test_command_inherits_proc_submounts(void **state)
{
	const char *output;

	cluster_new(1, 0);
	output =
		get_run_output(PROTECT_PROC,
			       "-- sh -c '" WRITE_SYSCTL "; true >/proc/sysrq-trigger; "
			       "true >>/proc/sys/kernel/hostname; cd /proc; "
			       "echo \"<$(head -c 1 kallsyms)$(cat sys/kernel/ostype)$(ls tty)>\"; "
			       "echo \"<$$ $(cat $$/comm)>\"'");
	assert_contains(output, "/proc/sys/vm/swappiness: Read-only file system");
	assert_contains(output, "/proc/sysrq-trigger: Read-only file system");
	assert_contains(output, "/proc/sys/kernel/hostname: Read-only file system");
	assert_contains(output, "<>");
	assert_contains(output, "<2 sh>");
}

#define SHOW_PROC_OPTIONS "-- sh -c 'grep \" /proc \" /proc/$$/mounts | tail -n 1'"
#define RESTRICTED_PROC "mount -t proc -o ro,hidepid=invisible,gid=7,subset=pid proc /proc"

static void test_command_inherits_options_of_topmost_proc(void **state)
{
	cluster_new(1, 0);
	assert_contains(get_run_output(PROTECT_PROC WITH_MOUNTS(RESTRICTED_PROC),
				       SHOW_PROC_OPTIONS),
			" ro,nosuid,nodev,noexec,relatime,gid=7,hidepid=invisible,subset=pid 0 0");
	assert_contains(get_run_output(WITH_MOUNTS(RESTRICTED_PROC "; mount -t proc top /proc"),
				       SHOW_PROC_OPTIONS),
			" rw,nosuid,nodev,noexec,relatime 0 0");
}

#define SHOW_INIT "-- sh -c 'echo \"<$(cat /proc/1/comm 2>/dev/null)>\"'"

static void test_inaccessible_proc_stays_inaccessible(void **state)
{
	cluster_new(1, 0);
	assert_contains(get_run_output(WITH_MOUNTS("mount -t tmpfs none /proc"), SHOW_INIT), "<>");
}

static void test_command_has_proc_when_caller_has_none(void **state)
{
	cluster_new(1, 0);
	assert_contains(get_run_output(WITH_MOUNTS("umount -l /proc"), SHOW_INIT), "<ringnl>");
}

static void test_submounts_of_pid_directories_are_not_inherited(void **state)
{
	cluster_new(1, 0);
	assert_contains(get_run_output(WITH_MOUNTS("mount -t tmpfs none /proc/1"), SHOW_INIT),
			"<ringnl>");
}

#define DROP_SYS_ADMIN "env RINGNL_DROP_SYS_ADMIN=yes "
#define UNIT_BOUNDING_SET "setpriv --bounding-set -all," CAPS ",+setpcap,+dac_override "

static void assert_command_is_confined(const char *wrapper)
{
	const char *output =
		get_run_output(wrapper,
			       "-- sh -c 'umount -l /proc/sys || echo umount failed; "
			       "mount -t proc new /proc || echo mount failed; " WRITE_SYSCTL "; "
			       "for path in root/bin/sh fd/0 mem; do true </proc/1/$path; done; "
			       "grep -h ^CapPrm /proc/1/status /proc/$$/status | xargs'");

	assert_contains(output, "umount failed\n");
	assert_contains(output, "\nmount failed\n");
	assert_contains(output, "/proc/sys/vm/swappiness: Read-only file system");
	assert_contains(output, "/proc/1/root/bin/sh: Permission denied");
	assert_contains(output, "/proc/1/fd/0: Permission denied");
	assert_contains(output, "/proc/1/mem: Permission denied");
	assert_contains(output, "CapPrm: 00000000000011e2 CapPrm: 00000000000011e2");
}

static void test_root_command_cannot_undo_sandbox(void **state)
{
	cluster_new(1, 0);
	assert_command_is_confined(PROTECT_PROC DROP_SYS_ADMIN UNIT_BOUNDING_SET "--no-new-privs");
	assert_command_is_confined(PROTECT_PROC DROP_SYS_ADMIN UNIT_BOUNDING_SET
				   "--inh-caps +sys_admin");
}

static void test_ambient_sys_admin_is_dropped(void **state)
{
	cluster_new(1, 0);
	assert_contains(get_run_output(DROP_SYS_ADMIN NOT_ROOT " --no-new-privs", SHOW_CAPS),
			"CapPrm:\t00000000000010e0");
}

/* With neither CAP_SETPCAP nor no_new_privs, execve() would restore CAP_SYS_ADMIN. */
static void test_run_fails_if_sys_admin_cannot_be_dropped(void **state)
{
	char output[1024];

	cluster_new(1, 0);
	assert_int_equal(node_run(NODE(0), output, sizeof(output),
				  DROP_SYS_ADMIN
				  "setpriv --bounding-set -setpcap ringnl run -- true"),
			 1);
	assert_contains(output, "cannot drop CAP_SYS_ADMIN for the command");
}

#define MOUNT_TMPFS "-- sh -c 'mount -t tmpfs test /mnt && grep ^test /proc/mounts'"

static void test_root_command_can_mount_by_default_and_on_request(void **state)
{
	cluster_new(1, 0);
	assert_contains(get_run_output("", MOUNT_TMPFS), "test /mnt tmpfs");
	assert_contains(get_run_output("env RINGNL_DROP_SYS_ADMIN=no", MOUNT_TMPFS),
			"test /mnt tmpfs");
	assert_null(strstr(read_text_file("/proc/mounts"), "test /mnt tmpfs"));
}

static void test_run_exits_with_command_status(void **state)
{
	cluster_new(1, 0);
	cluster_start_daemon(0, VIPS " -- sh -c 'sleep 9999 & exit 42'");
	assert_int_equal(cluster_stop_daemon(0, 0), 42);
	assert_false(has_address(0, VIP4));
	cluster_start_daemon(0, "-- sh -c 'kill -TERM $$'");
	assert_int_equal(cluster_stop_daemon(0, 0), 128 + SIGTERM);
	cluster_check_safety();
	assert_int_equal(cluster.leadership_count, 2);
	assert_string_equal(cluster.leaderships[1].end_reason, "the command exited");
}

static int tear_down_command_test(void **state)
{
	if (fifo_fd)
		close(fifo_fd);
	fifo_fd = 0;
	return cluster_free(state);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(test_kernel_kills_command_of_stalled_isolated_holder,
					  tear_down_command_test),
		cmocka_unit_test_teardown(test_sigkill_of_daemon_kills_command,
					  tear_down_command_test),
		cmocka_unit_test_teardown(test_leave_kills_command, tear_down_command_test),
		cmocka_unit_test_teardown(test_heartbeat_timeout_ends_lease_and_command,
					  tear_down_command_test),
		cmocka_unit_test_teardown(test_lease_is_kept_until_stop_timeout,
					  tear_down_command_test),
		cmocka_unit_test_teardown(test_second_sigterm_skips_stop_timeout,
					  tear_down_command_test),
		CLUSTER_TEST(test_handover_waits_for_every_process),
		CLUSTER_TEST(test_command_has_token_user_and_namespace),
		CLUSTER_TEST(test_user_option_drops_controlling_terminal),
		CLUSTER_TEST(test_user_option_drops_ambient_capabilities),
		CLUSTER_TEST(test_closed_stdin_becomes_dev_null),
		CLUSTER_TEST(test_command_inherits_proc_submounts),
		CLUSTER_TEST(test_command_inherits_options_of_topmost_proc),
		CLUSTER_TEST(test_inaccessible_proc_stays_inaccessible),
		CLUSTER_TEST(test_command_has_proc_when_caller_has_none),
		CLUSTER_TEST(test_submounts_of_pid_directories_are_not_inherited),
		CLUSTER_TEST(test_root_command_cannot_undo_sandbox),
		CLUSTER_TEST(test_ambient_sys_admin_is_dropped),
		CLUSTER_TEST(test_run_fails_if_sys_admin_cannot_be_dropped),
		CLUSTER_TEST(test_root_command_can_mount_by_default_and_on_request),
		CLUSTER_TEST(test_run_exits_with_command_status),
	};

	return cmocka_run_group_tests(tests, nullptr, cluster_unload);
}
