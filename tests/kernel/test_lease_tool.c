// SPDX-License-Identifier: GPL-2.0-only
/* The options of `ringnl run` and `ringnl handover`, and changes to the host while they run. */
#include <fcntl.h>
#include <linux/netlink.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lease.h"
#include "daemon/daemon.h"

#define RMEM_MAX "/proc/sys/net/core/rmem_max"

static char output[4096];

static void assert_fails(int status, const char *expected_text, const char *args)
{
	assert_int_equal(node_run(NODE(0), output, sizeof(output), "exec timeout 20 ringnl %s",
				  args),
			 status);
	assert_contains(output, expected_text);
	assert_ptr_equal(strchr(output, '\n'), output + strlen(output) - 1);
}

static void test_usage_errors_are_reported_and_change_nothing(void **state)
{
	cluster_new(1, 0);
	assert_fails(2, "prefix length", "run --vip 192.0.2.10");
	assert_fails(2, "from 1 to 32", "run --vip 192.0.2.10/33");
	assert_fails(2, "IPv4 or IPv6", "run --vip 192.0.2/24");
	assert_fails(2, "twice", "run --vip '2001:db8::1/64, 2001:DB8:0::1/128'");
	assert_fails(2, "at most 64", "run $(seq 65 | sed 's|.*|--vip 10.0.0.&/8|')");
	assert_fails(2, "empty", "run --check ' '");
	assert_fails(2, "needs a command", "run --user nobody");
	assert_fails(2, "a command must follow --", "run --vip 192.0.2.10/24 --");
	assert_fails(1, "no interface eth9", "run --vip 192.0.2.10/24%eth9");
	assert_fails(1, "already has", "run --vip 192.0.2.1/24");
	assert_fails(1, "no such program", "run -- no-such-program");
	assert_fails(1, "no user 'ghost'", "run --user ghost -- true");
	assert_fails(1, "not joined", "run --ring other");
	assert_fails(1, "no member is known", "handover");
	assert_int_equal(node_run(NODE(0), output, sizeof(output),
				  "setpriv --reuid 65534 ringnl run " VIPS),
			 1);
	assert_contains(output, "CAP_NET_ADMIN");
	assert_int_equal(node_run(NODE(0), output, sizeof(output),
				  "setpriv --bounding-set -sys_admin ringnl run -- true"),
			 1);
	assert_contains(output, "CAP_SYS_ADMIN");
	assert_true(has_address(0, "192.0.2.1"));
	cluster_check_safety();
	assert_int_equal(cluster.leadership_count, 0);

	cluster_start_daemons("$(seq 64 | sed 's|.*|--vip 10.0.0.&/8|')");
	assert_true(has_address(0, "10.0.0.1"));
	assert_fails(1, "another ringnl run", "run");
	assert_fails(1, "no member has that id", "handover --to 9");
	assert_stable_holder(0, 1);
}

static void test_handover_prints_new_holder(void **state)
{
	char expected[128];

	cluster_new(3, 0);
	cluster_start_daemons(VIPS " --json");
	assert_int_equal(node_run(NODE(1), output, sizeof(output), "ringnl handover --to 3 --json"),
			 0);
	cluster_run_for(LEASES(1));
	assert_stable_holder(2, 2);
	snprintf(expected, sizeof(expected), "{\"from\":1,\"holder\":3,\"token\":%llu,",
		 cluster.leaderships[1].token);
	assert_contains(output, expected);
	assert_contains(read_text_file("/tmp/log2"), "\"event\":\"acquired\"");
	node_exec(nullptr, "! grep -v '^{.*}$' /tmp/log0");

	node_exec(NODE(2), "ringnl handover | grep -E '^holder +1$'");
	cluster_run_for(LEASES(1));
	assert_stable_holder(0, 3);
	assert_true(has_address(0, VIP4) && !has_address(2, VIP4));
}

/* The script for "acquired" is slow, so a later one that did not wait would overtake it. */
static void test_notifications_run_in_order_before_exit(void **state)
{
	char expected[512];

	cluster_new(3, 0);
	cluster_start_daemons(
		VIPS
		" --stop-timeout 30s --notify 'test $RINGNL_EVENT != acquired || sleep 9\n"
		"exec >>/tmp/test-notify$NODE_INDEX; set $RINGNL_HOLDER $RINGNL_TOKEN $RINGNL_REASON\n"
		"echo $RINGNL_EVENT $RINGNL_RING $RINGNL_ID $*'");
	node_exec(NODE(0), "ringnl handover");
	cluster_run_for(LEASES(1));
	assert_int_equal(cluster_stop_daemon(0, SIGTERM), 0);
	snprintf(expected, sizeof(expected),
		 "holder default 1 ringnl run started\n"
		 "acquired default 1 1 %1$llu the lease was vacant\n"
		 "stopping default 1 1 %1$llu handed over\n"
		 "lost default 1 handed over\n"
		 "holder default 1 2 %2$llu received a renewal from that member\n",
		 cluster.leaderships[0].token, cluster.leaderships[1].token);
	assert_string_equal(read_text_file("/tmp/test-notify0"), expected);
}

static void test_hanging_scripts_are_killed(void **state)
{
	cluster_new(1, 0);
	cluster_start_daemons(
		"--check '! test -e /tmp/test-hang || sleep 4321' --check-timeout 2s \\\n"
		"--check-failures 1 --notify 'sleep 4321' --stop-timeout 1s");
	node_exec(nullptr, ": >/tmp/test-hang");
	cluster_run_for(SECONDS(4));
	assert_false(node_get_state(NODE(0)).lease.held);
	assert_int_equal(cluster_stop_daemon(0, SIGTERM), 0);
	assert_contains(read_text_file("/tmp/log0"), "the check timed out");
	assert_contains(read_text_file("/tmp/log0"), "--notify timed out");
	node_exec(nullptr, "sleep 1; ! grep -s '432[1]' /proc/[0-9]*/cmdline");
}

static void test_check_runs_at_fractional_interval(void **state)
{
	const int check_count = 10;
	u64 first_ns = 0;
	int fifo_fd;

	cluster_new(1, 0);
	assert_int_equal(mkfifo("/tmp/test-ticks", 0600), 0);
	fifo_fd = open("/tmp/test-ticks", O_RDWR | O_CLOEXEC);
	cluster_start_daemon(0, "--check 'echo >/tmp/test-ticks' --check-interval 0.4s");
	for (int tick = 0; tick <= check_count; tick++) {
		assert_int_equal(read(fifo_fd, output, 1), 1);
		first_ns = first_ns ?: get_time_ns();
	}
	close(fifo_fd);
	assert_in_range(get_time_ns() - first_ns,
			check_count * MS(400) - MS(is_clock_real() ? 500 : 1),
			check_count * MS(400) + MS(is_clock_real() ? 500 : 1));
}

/* Without /proc/sys, the daemon cannot detect in advance that IPv6 is disabled. */
static void test_holder_resigns_if_vip_cannot_be_added(void **state)
{
	cluster_new(3, 0);
	node_exec(NODE(0), "echo 1 >/proc/sys/net/ipv6/conf/eth0/disable_ipv6");
	cluster.member[0].daemon_pid = node_spawn(
		NODE(0),
		"exec unshare -m sh -c 'mount -t tmpfs none /proc/sys; exec ringnl run " VIPS
		" --priority 9 -- touch /tmp/test-started >/tmp/log0 2>&1'");
	cluster_run_for(SECONDS(8));
	assert_in_range(cluster.leadership_count, 2, 4);
	cluster_start_daemon(1, VIPS);
	cluster_run_for(LEASES(4));
	assert_stable_holder(1, cluster.leadership_count);
	assert_contains(read_text_file("/tmp/log0"), "cannot add " VIP6 "/64: IPv6 is disabled");
	assert_false(has_address(0, VIP4));
	assert_int_equal(access("/tmp/test-started", F_OK), -1);
}

static void test_vip_is_restored_and_keeps_host_route(void **state)
{
	cluster_new(1, 0);
	node_exec(NODE(0),
		  "ip address add 2001:db8::1/64 dev eth0 nodad; ip -6 route >/tmp/test-routes");
	cluster_start_daemons(VIPS);
	node_exec(NODE(0), "ip address del " VIP4 "/32 dev eth0");
	cluster_run_for(SECONDS(7));
	assert_true(has_address(0, VIP4) && has_address(0, VIP6));
	node_exec(NODE(0), "ip route get " CLIENT6 " | grep 'src 2001:db8::1 '");
	assert_int_equal(cluster_stop_daemon(0, SIGHUP), 0);
	node_exec(NODE(0), "ip -6 route | cmp - /tmp/test-routes");
}

static void test_run_waits_for_ring_and_interface_to_return(void **state)
{
	const char *join = "ringnl join --ring b --dev d0 --insecure --members 1=02:00:00:00:01:01";
	const char *add_link = "ip link add d0 up address 02:00:00:00:01:01 type dummy";

	cluster_new(1, 0);
	node_exec(NODE(0), "%s && %s", add_link, join);
	cluster_start_daemon(0, "--ring b " VIPS);
	for (int round = 0; round < 3; round++) {
		cluster_run_for(SECONDS(7));
		node_exec(NODE(0), "ip -o address show dev d0 | grep " VIP4);
		node_exec(NODE(0), "%s", round ? "ip link del d0" : "ringnl leave --ring b");
		cluster_run_for(SECONDS(1));
		assert_false(has_address(0, VIP4));
		node_exec(NODE(0), "%s && %s", round ? add_link : ":", join);
	}
	assert_int_equal(cluster_stop_daemon(0, SIGINT), 0);
}

static void test_holder_hands_over_when_vip_interface_fails(void **state)
{
	const char *add_link = "ip link add d0 up type dummy";
	u64 token;

	cluster_new(3, 0);
	for (u32 index = 0; index < 3; index++)
		node_exec(NODE(index), "%s", add_link);
	cluster_start_daemons("--vip 198.51.100.10/24%d0");
	node_exec(NODE(0), "ip -o address show dev d0 | grep 198.51.100.10 && ip link del d0");
	token = cluster_wait_for_holder(cluster.leaderships[0].token, LEASES(1)).token;
	cluster_run_for(LEASES(0.1)); /* another process writes the log */
	assert_contains(read_text_file("/tmp/log0"), "this host is ineligible");
	node_exec(NODE(0), "%s", add_link);
	/* If restoring the address failed first, the daemon backs off for at least two leases. */
	cluster_run_for(SECONDS(2));
	assert_contains(read_text_file("/tmp/log0"), "this host is eligible again");
	cluster_run_for(LEASES(1.5));
	node_exec(NODE(1), "ip link set d0 carrier off");
	assert_int_equal(cluster_wait_for_holder(token, SECONDS(2)).index, 0);
	cluster_run_for(LEASES(1));
	assert_true(has_address(0, "198.51.100.10"));
}

/* Repeated joins of another ring overflow the event socket of the stopped daemon. */
static void test_daemon_resynchronizes_after_lost_events(void **state)
{
	struct ringnl_ring_settings other;

	cluster_new(3, 0);
	node_exec(nullptr, "cat " RMEM_MAX " >/tmp/test-rmem && echo 4096 >" RMEM_MAX);
	cluster_start_daemons(
		VIPS " --notify 'echo $RINGNL_EVENT $RINGNL_REASON >>/tmp/test-last$NODE_INDEX'");
	node_exec(nullptr, "cat /tmp/test-rmem >" RMEM_MAX);
	kill(cluster.member[0].daemon_pid, SIGSTOP);
	init_ring_settings(cluster.lan, 0, nullptr, 3, MEMBERS, &other);
	for (int i = 0; i < 30; i++) {
		other.capacity = 1 + i;
		assert_client_ok(NODE(0), ringnl_client_join(&NODE(0)->client, "b", &other));
		cluster_run_for(0);
	}
	cluster_wait_for_holder(cluster.leaderships[0].token, SECONDS(10));
	kill(cluster.member[0].daemon_pid, SIGCONT);
	cluster_run_for(LEASES(1));
	assert_false(has_address(0, VIP4));
	assert_contains(read_text_file("/tmp/test-last0"),
			"\nacquired the lease was vacant\nlost events were lost\n");
}

static void discard_daemon_events(pid_t daemon_pid)
{
	int pid_fd = pidfd_open(daemon_pid, 0);
	u32 discarded_count = 0;

	for (int fd = 0; fd < 32; fd++) {
		int sock = pidfd_getfd(pid_fd, fd, 0);
		struct nlmsghdr header;

		/* Events have nlmsg_seq 0, unlike replies. */
		while (recv(sock, &header, sizeof(header), MSG_DONTWAIT | MSG_PEEK) > 0 &&
		       !header.nlmsg_seq)
			discarded_count += recv(sock, &header, sizeof(header), 0) > 0;
		close(sock);
	}
	close(pid_fd);
	assert_true(discarded_count >= 2);
}

/*
 * Simulates a campaign that is ended by the late release of an older socket with the same port id.
 */
static void test_campaign_that_ended_without_event_is_restarted(void **state)
{
	cluster_new(1, 0);
	cluster_start_daemons(VIPS);
	kill(cluster.member[0].daemon_pid, SIGSTOP);
	assert_client_ok(NODE(0), ringnl_client_leave(&NODE(0)->client, RING));
	cluster_run_for(0);
	cluster_join(0);
	discard_daemon_events(cluster.member[0].daemon_pid);
	kill(cluster.member[0].daemon_pid, SIGCONT);
	cluster_wait_for_holder(cluster.leaderships[0].token, SECONDS(15));
	cluster_run_for(LEASES(1));
	assert_stable_holder(0, 2);
	assert_true(has_address(0, VIP4));
}

static void set_vips(struct ringnl_run_settings *settings, const char *text)
{
	const struct ringnl_option_group groups[] = { { ringnl_run_options, settings }, {} };

	settings->vip_count = 0;
	ringnl_option_set(&(struct ringnl_option_reader){ groups }, "vip", text);
}

/* A daemon that switches to the next address list on each SIGHUP. The third list is rejected. */
static int serve_and_reload(void)
{
	static const char *const lists[] = { VIP4 "/24,10.0.0.1/8", VIP4 "/24,10.0.0.2/8",
					     "10.0.0.3/8,192.0.2.1/24" };
	struct ringnl_run_settings settings = RINGNL_RUN_DEFAULTS;
	int status = RINGNL_DAEMON_HANGUP;
	struct ringnl_daemon *daemon;
	struct ringnl_client client;

	settings.command = (char *[]){ "sh", "-c", "echo >>/tmp/test-starts; sleep 9999", nullptr };
	if (ringnl_client_open(&client) || ringnl_daemon_new(&daemon, &client, RING))
		return 1;
	for (u32 i = 0; i < ARRAY_SIZE(lists) && status == RINGNL_DAEMON_HANGUP; i++) {
		set_vips(&settings, lists[i]);
		settings.priority = i;
		ringnl_daemon_configure(daemon, &settings);
		status = ringnl_daemon_run(daemon, -1);
	}
	ringnl_daemon_free(daemon);
	return status;
}

static void test_new_settings_keep_lease_and_command(void **state)
{
	cluster_new(1, 0);
	cluster.member[0].daemon_pid = node_spawn(NODE(0), "exec /proc/%d/exe serve >/tmp/log0",
						  getpid());
	cluster_wait_for_holder(0, SECONDS(20));
	for (int reload_count = 0; reload_count < 3; reload_count++) {
		if (reload_count)
			kill(cluster.member[0].daemon_pid, SIGHUP);
		cluster_run_for(LEASES(1) + PROBE_NS);
		assert_int_equal(has_address(0, "10.0.0.1"), !reload_count);
		assert_int_equal(has_address(0, "10.0.0.2"), !!reload_count);
		assert_false(has_address(0, "10.0.0.3"));
		node_exec(CLIENT, "ping -c 1 " VIP4);
		node_exec(NODE(0), "ping -c 1 10.0.0.%d", reload_count ? 2 : 1);
	}
	assert_stable_holder(0, 1);
	assert_string_equal(read_text_file("/tmp/test-starts"), "\n");
	assert_int_equal(cluster_stop_daemon(0, SIGTERM), 0);
}

static void test_run_fails_when_module_is_unloaded(void **state)
{
	cluster_new(1, 0);
	cluster_start_daemons("-- sleep 9999");
	cluster_unload(state);
	assert_int_equal(cluster_stop_daemon(0, 0), 1);
	assert_contains(read_text_file("/tmp/log0"), "module was removed");
	module_load();
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		CLUSTER_TEST(test_usage_errors_are_reported_and_change_nothing),
		CLUSTER_TEST(test_handover_prints_new_holder),
		CLUSTER_TEST(test_notifications_run_in_order_before_exit),
		CLUSTER_TEST(test_hanging_scripts_are_killed),
		CLUSTER_TEST(test_check_runs_at_fractional_interval),
		CLUSTER_TEST(test_holder_resigns_if_vip_cannot_be_added),
		CLUSTER_TEST(test_vip_is_restored_and_keeps_host_route),
		CLUSTER_TEST(test_run_waits_for_ring_and_interface_to_return),
		CLUSTER_TEST(test_holder_hands_over_when_vip_interface_fails),
		CLUSTER_TEST(test_daemon_resynchronizes_after_lost_events),
		CLUSTER_TEST(test_campaign_that_ended_without_event_is_restarted),
		CLUSTER_TEST(test_new_settings_keep_lease_and_command),
		CLUSTER_TEST(test_run_fails_when_module_is_unloaded),
	};

	return argc > 1 ? serve_and_reload() :
			  cmocka_run_group_tests(tests, nullptr, cluster_unload);
}
