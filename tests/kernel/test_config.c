// SPDX-License-Identifier: GPL-2.0-only
/* `ringnl run --config` on three members: interface changes, reloads and systemd notification. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "lease.h"

#define CONFIG_PATH "/tmp/test-conf"
#define NOTIFY_SOCKET_PATH "/tmp/test-manager"
#define MAC(last) "02:00:00:00:00:0" #last
#define NEW_KEY "6b3a9c41e7d25f80b1c4a6937e58d20f"
#define NEW_KEY_BYTES "\x6b\x3a\x9c\x41\xe7\xd2\x5f\x80\xb1\xc4\xa6\x93\x7e\x58\xd2\x0f"
#define HIDDEN_KEY "********************************"
#define MEMBER_LIST "1=" MAC(1) ", 2=" MAC(2) ", 3=" MAC(3)

/* Member 1 is preferred and member 3 is a witness. The shell expands the shared @extra_keys. */
static void write_config(const char *extra_keys)
{
	node_exec(nullptr,
		  "cat >" CONFIG_PATH
		  " <<.\ndev = eth0\nkey-file = test.key\nmembers = " MEMBER_LIST "\n"
		  "lease = %lluns\nvip = " VIP4 "/24\n%s\n"
		  "[member 1]\npriority = 9\n[member 3]\nwitness = yes\n.\n",
		  cluster.lease_ns, extra_keys);
}

static const char *get_log(u32 index)
{
	char path[32];

	snprintf(path, sizeof(path), "/tmp/log%u", index);
	return access(path, F_OK) ? "" : read_text_file(path);
}

static void wait_for_log(u32 index, const char *part)
{
	for (u64 end_ns = get_time_ns() + SECONDS(30);
	     !strstr(get_log(index), part) && get_time_ns() < end_ns;)
		cluster_run_for(MS(20));
	assert_contains(get_log(index), part);
}

static void start_member(u32 index)
{
	cluster_start_daemon(index, "--config " CONFIG_PATH);
}

static void start_all_members(const char *extra_keys)
{
	cluster_new(3, 0);
	write_config(extra_keys);
	start_member(0);
	cluster_wait_for_holder(0, SECONDS(20));
	for (u32 index = 1; index < cluster.member_count; index++) {
		start_member(index);
		wait_for_log(index, "running");
	}
	cluster_run_for(LEASES(3));
	assert_stable_holder(0, 1);
}

static void reload_by_signal(u32 index, const char *expected_log)
{
	node_exec(nullptr, ": >/tmp/log%u", index);
	kill(cluster.member[index].daemon_pid, SIGHUP);
	wait_for_log(index, expected_log);
	cluster_run_for(LEASES(2));
}

/* Runs `ringnl reload`, as the systemd service does. Returns its exit status. */
static int reload_and_wait(u32 index)
{
	char output[256];

	node_exec(nullptr, ": >/tmp/log%u", index);
	return node_run(nullptr, output, sizeof(output), "exec ringnl reload %d",
			cluster.member[index].daemon_pid);
}

static bool is_joined(u32 index)
{
	struct ringnl_ring_state state;

	return !ringnl_client_get_ring(&NODE(index)->client, RING, &state);
}

static void leave_ring(u32 index)
{
	assert_client_ok(NODE(index), ringnl_client_leave(&NODE(index)->client, RING));
}

static void test_one_file_configures_every_member(void **state)
{
	start_all_members("");
	assert_true(has_address(0, VIP4));
	assert_contains(get_log(1), "candidate 2");
	assert_contains(get_log(2), "witness 3");

	assert_int_equal(cluster_stop_daemon(0, SIGTERM), 0);
	cluster_run_for(LEASES(2));
	assert_stable_holder(1, 2);
	assert_true(has_address(1, VIP4));
	assert_true(is_joined(0));
}

static void test_daemon_joins_after_interface_rename(void **state)
{
	cluster_new(3, 0);
	write_config("");
	leave_ring(0);
	node_exec(NODE(0), "ip link set eth0 down && ip link set eth0 name tmp0");
	start_member(0);
	wait_for_log(0, "member 1's MAC address is on tmp0, but its dev is eth0");
	cluster_run_for(SECONDS(2));
	reload_by_signal(0, "reloaded");
	assert_false(is_joined(0));

	node_exec(NODE(0), "ip link set tmp0 name eth0 && ip link set eth0 up");
	cluster_wait_for_holder(0, SECONDS(20));
	cluster_run_for(LEASES(2));
	assert_stable_holder(0, 1);
	assert_true(has_address(0, VIP4));
}

static void test_daemon_rejoins_when_interface_returns(void **state)
{
	start_all_members("");
	node_exec(NODE(1), "ip link set eth0 netns 1");
	node_exec(nullptr, "ip link set eth0 netns %d", cluster.member[1].daemon_pid);
	node_exec(NODE(1), "ip link set eth0 up");
	wait_for_log(1, "left");
	wait_for_log(1, "joined");
	cluster_run_for(SECONDS(6));
	assert_int_equal(cluster_stop_daemon(0, SIGTERM), 0);
	cluster_run_for(LEASES(2));
	assert_stable_holder(1, 2);
	assert_true(has_address(1, VIP4));
}

static void test_leave_lasts_until_reload(void **state)
{
	start_all_members("");
	leave_ring(1);
	node_exec(NODE(1), "ip link add other type dummy && ip link delete other");
	cluster_run_for(SECONDS(1));
	assert_false(is_joined(1));
	reload_by_signal(1, "reloaded");
	assert_true(is_joined(1));
}

static void test_unchanged_config_reload_has_no_effect(void **state)
{
	u64 seq[3];

	start_all_members("command = sh -c 'echo started >>/tmp/test-starts; exec sleep 999'");
	for (u32 index = 0; index < cluster.member_count; index++)
		seq[index] = cluster.member[index].seq;
	for (u32 index = 0; index < cluster.member_count; index++)
		reload_by_signal(index, "reloaded");
	assert_null(strstr(get_log(0), "warning"));
	assert_int_equal(cluster_stop_daemon(1, SIGTERM), 0);
	start_member(1);
	cluster_run_for(SECONDS(3));

	assert_stable_holder(0, 1);
	for (u32 index = 0; index < cluster.member_count; index++)
		assert_int_equal(cluster.member[index].seq, seq[index]);
	assert_string_equal(read_text_file("/tmp/test-starts"), "started\n");
}

static void test_reload_applies_changes_and_keeps_lease(void **state)
{
	start_all_members("");
	cluster.lease_ns *= 2;
	write_config("vip = 192.0.2.11/24\ncommand = sh -c 'echo first; exec sleep 999'");
	node_exec(nullptr, "ringnl keygen /tmp/test-new && (echo; cat /tmp/test-new) >>" KEY_FILE);
	reload_by_signal(0, "reloaded");
	wait_for_log(0, "first");
	assert_true(has_address(0, VIP4) && has_address(0, "192.0.2.11"));
	assert_int_equal(node_get_state(NODE(0)).lease.length_ns, cluster.lease_ns);
	assert_int_equal(node_get_state(NODE(0)).key_count, 2);

	write_config("command = sleep 999");
	reload_by_signal(0, "the previous command keeps running");
	assert_false(has_address(0, "192.0.2.11"));
	assert_stable_holder(0, 1);
}

static void test_invalid_reload_changes_nothing(void **state)
{
	static const struct {
		const char *edit, *cause;
	} faults[] = {
		{ "6s/.*/prio = 1/", CONFIG_PATH ":6: unknown key 'prio'" },
		{ "s/test.key/absent/", CONFIG_PATH ":2: key file /tmp/absent" },
		{ "s/test.key/" NEW_KEY "/", CONFIG_PATH ":2: key file /tmp/" HIDDEN_KEY },
		{ "6s/.*/command = absent/", CONFIG_PATH ":6: cannot run 'absent'" },
		{ "6s/.*/ring = other/", "a change of ring needs a restart" },
		{ "s/eth0/eth9/", "its dev is eth9" },
		{ "s/ 2=/ 4=/", "one member at a time" },
		{ "s/" VIP4 "/192.0.2.1/", "already" },
	};

	start_all_members("");
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		write_config("");
		node_exec(nullptr, "sed -i 's/^lease.*/lease = 4s/; %s' " CONFIG_PATH,
			  faults[i].edit);
		assert_int_equal(reload_and_wait(0), 1);
		assert_contains(get_log(0), "not reloaded");
		assert_contains(get_log(0), faults[i].cause);
		cluster_run_for(LEASES(2));
		assert_int_equal(node_get_state(NODE(0)).lease.length_ns, cluster.lease_ns);
		assert_true(has_address(0, VIP4));
		assert_stable_holder(0, 1);
	}
}

/* Returns true if the writable memory of the daemon of member @index contains @bytes. */
static bool is_in_memory(u32 index, const char *bytes)
{
	char path[32], line[512], access[5];
	unsigned long start, end;
	bool is_found = false;
	FILE *maps;
	int memory;

	snprintf(path, sizeof(path), "/proc/%d/maps", cluster.member[index].daemon_pid);
	maps = fopen(path, "re");
	snprintf(path, sizeof(path), "/proc/%d/mem", cluster.member[index].daemon_pid);
	memory = open(path, O_RDONLY | O_CLOEXEC);
	while (fgets(line, sizeof(line), maps)) {
		char *copy;

		if (sscanf(line, "%lx-%lx %4s", &start, &end, access) != 3 || access[1] != 'w')
			continue;
		copy = malloc(end - start);
		assert_int_equal(pread(memory, copy, end - start, start), end - start);
		is_found |= !!memmem(copy, end - start, bytes, strlen(bytes));
		free(copy);
	}
	close(memory);
	fclose(maps);
	return is_found;
}

static void test_rejected_reload_wipes_new_key(void **state)
{
	start_all_members("");
	node_exec(nullptr, "umask 077; echo " NEW_KEY " >/tmp/test-new");
	node_exec(nullptr, "sed -i 's/test.key/test-new/; s/ 2=/ 4=/' " CONFIG_PATH);
	reload_by_signal(0, "one member at a time");
	assert_false(is_in_memory(0, NEW_KEY));
	assert_false(is_in_memory(0, NEW_KEY_BYTES));

	node_exec(nullptr, "sed -i 's/ 4=/ 2=/' " CONFIG_PATH);
	assert_int_equal(reload_and_wait(0), 0);
	assert_false(is_in_memory(0, NEW_KEY));
	assert_true(is_in_memory(0, NEW_KEY_BYTES));
}

static void test_reload_command_waits_until_file_is_applied(void **state)
{
	start_all_members("");
	cluster.lease_ns *= 2;
	write_config("vip = 192.0.2.11/24%eth0, 192.0.2.12/24%eth0");
	assert_int_equal(reload_and_wait(0), 0);
	assert_int_equal(node_get_state(NODE(0)).lease.length_ns, cluster.lease_ns);
	assert_true(has_address(0, "192.0.2.12"));
	assert_contains(get_log(0), "reloaded");
}

static void test_reload_command_does_not_kill_other_process(void **state)
{
	pid_t other_pid = node_spawn(nullptr, "sleep 40; exit 7");
	char output[256];

	assert_int_equal(node_run(nullptr, output, sizeof(output), "exec ringnl reload %d",
				  other_pid),
			 1);
	assert_contains(output, "no reply in 30 s");
	assert_int_equal(wait_for_exit(other_pid), 7);
}

static void test_reload_command_does_not_stop_daemon_without_config(void **state)
{
	char output[256];

	cluster_new(1, 0);
	cluster_start_daemons(VIPS);
	assert_int_equal(node_run(nullptr, output, sizeof(output), "exec ringnl reload %d",
				  cluster.member[0].daemon_pid),
			 1);
	assert_contains(output, "without --config");
	kill(cluster.member[0].daemon_pid, SIGURG);
	cluster_run_for(LEASES(2));
	assert_stable_holder(0, 1);
	assert_int_equal(cluster_stop_daemon(0, SIGHUP), 0);
}

static void assert_run_fails(const struct node *node, const char *options, const char *cause)
{
	char output[1024];

	assert_int_equal(node_run(node, output, sizeof(output),
				  "exec ringnl run --config " CONFIG_PATH " %s", options),
			 1);
	assert_contains(output, cause);
}

static void test_non_member_and_second_daemon_are_rejected(void **state)
{
	start_all_members("");
	assert_run_fails(CLIENT, "",
			 "eth0 has the MAC address " MAC(4) ", which is not in members");
	assert_run_fails(NODE(0), "--lease 4s", "another ringnl run");
	assert_int_equal(node_get_state(NODE(0)).lease.length_ns, cluster.lease_ns);
	assert_stable_holder(0, 1);
}

static void wait_for_notification(int notify_fd, const char *part)
{
	char notification[1024] = "";

	while (!strstr(notification, part)) {
		ssize_t len = recv(notify_fd, notification, sizeof(notification) - 1, 0);

		if (len < 0)
			fail_msg("timed out waiting for '%s'; last notification: %s", part,
				 notification);
		notification[len] = '\0';
	}
}

static void test_systemd_is_notified_of_readiness_and_status(void **state)
{
	struct sockaddr_un address = { AF_UNIX, NOTIFY_SOCKET_PATH };
	int notify_fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct timeval timeout = { 30 };

	assert_int_equal(bind(notify_fd, (struct sockaddr *)&address, sizeof(address)), 0);
	setsockopt(notify_fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
	cluster_new(3, 0);
	leave_ring(0);
	write_config("command = sh -c 'echo \"socket [\\$NOTIFY_SOCKET]\"; exec sleep 999'");
	node_exec(nullptr, "sed -i s/eth0/eth9/ " CONFIG_PATH);
	setenv("NOTIFY_SOCKET", NOTIFY_SOCKET_PATH, true);
	start_member(0);
	unsetenv("NOTIFY_SOCKET");
	wait_for_notification(notify_fd,
			      "READY=1\nSTATUS=waiting to join; member 1's MAC address is on eth0");

	node_exec(nullptr, "sed -i s/eth9/eth0/ " CONFIG_PATH);
	kill(cluster.member[0].daemon_pid, SIGHUP);
	wait_for_notification(notify_fd,
			      "READY=1\nSTATUS=candidate 1; holder 1 (this node), token ");
	wait_for_log(0, "socket []");
	node_exec(nullptr, "echo " NEW_KEY " >" CONFIG_PATH);
	kill(cluster.member[0].daemon_pid, SIGHUP);
	wait_for_notification(notify_fd,
			      "; not reloaded: " CONFIG_PATH ":1: unknown key '" HIDDEN_KEY "'");
	assert_int_equal(cluster_stop_daemon(0, SIGTERM), 0);
	wait_for_notification(notify_fd, "STOPPING=1\n");
	close(notify_fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CLUSTER_TEST(test_one_file_configures_every_member),
		CLUSTER_TEST(test_daemon_joins_after_interface_rename),
		CLUSTER_TEST(test_daemon_rejoins_when_interface_returns),
		CLUSTER_TEST(test_leave_lasts_until_reload),
		CLUSTER_TEST(test_unchanged_config_reload_has_no_effect),
		CLUSTER_TEST(test_reload_applies_changes_and_keeps_lease),
		CLUSTER_TEST(test_invalid_reload_changes_nothing),
		CLUSTER_TEST(test_rejected_reload_wipes_new_key),
		CLUSTER_TEST(test_reload_command_waits_until_file_is_applied),
		CLUSTER_TEST(test_reload_command_does_not_kill_other_process),
		CLUSTER_TEST(test_reload_command_does_not_stop_daemon_without_config),
		CLUSTER_TEST(test_non_member_and_second_daemon_are_rejected),
		CLUSTER_TEST(test_systemd_is_notified_of_readiness_and_status),
	};

	return cmocka_run_group_tests(tests, nullptr, cluster_unload);
}
