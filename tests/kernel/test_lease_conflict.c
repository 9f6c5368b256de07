// SPDX-License-Identifier: GPL-2.0-only
/* Address conflict detection. CLIENT is the host outside the ring. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "lease_host.h"

/* Not VIP4 and VIP6, which the cluster's own capture expects only from members. */
#define ADDRESS4 "192.0.2.20"
#define ADDRESS6 "2001:db8::20"
#define ADDRESSES "--vip " ADDRESS4 "/24 --vip " ADDRESS6 "/64"

#define ADD_VLAN(mac) "link add link eth0 name vlan7 up address " mac " type vlan id 7"

#define PROBE_DURATION_NS MS(200)

/* The daemon reads its clock before the first probe is sent and captured. */
#define MIN_PROBE_LEAD_NS (PROBE_DURATION_NS - MS(is_clock_real() ? 50 : 5))

struct family {
	const char *address;
	const char *add_command;
	const char *delete_command;
	const char *announce_command;
};

static const struct family families[] = {
	{ ADDRESS4, "address add " ADDRESS4 "/24 dev eth0", "address del " ADDRESS4 "/24 dev eth0",
	  "arping -q -U -c 1 -I eth0 -s " ADDRESS4 " " ADDRESS4 },
	{ ADDRESS6, "address add " ADDRESS6 "/64 dev eth0 nodad",
	  "address del " ADDRESS6 "/64 dev eth0", "ping -c 1 -W 1 -I " ADDRESS6 " 2001:db8::1" },
};

/* What the members have sent about one address. A time is 0 if there was no such frame. */
struct traffic {
	u32 probe_count;
	u64 first_probe_time_ns;
	u64 last_probe_time_ns;
	u64 max_probe_gap_ns;
	u64 first_use_time_ns;
};

/* Consumes the frames of @capture, and fills traffic[i] for families[i]. */
static void read_traffic(const struct neighbor_capture *capture, struct traffic traffic[2])
{
	struct neighbor_frame frame;

	memset(traffic, 0, ARRAY_SIZE(families) * sizeof(*traffic));
	while (read_neighbor_frame(capture, &frame)) {
		struct traffic *entry = &traffic[!!strchr(frame.address, ':')];

		if (strcmp(frame.address, families[entry - traffic].address))
			continue;
		if (frame.type != FRAME_PROBE) {
			entry->first_use_time_ns = entry->first_use_time_ns ?: frame.time_ns;
			continue;
		}
		if (entry->probe_count++)
			entry->max_probe_gap_ns =
				ringnl_max(entry->max_probe_gap_ns,
					   frame.time_ns - entry->last_probe_time_ns);
		entry->first_probe_time_ns = entry->first_probe_time_ns ?: frame.time_ns;
		entry->last_probe_time_ns = frame.time_ns;
	}
}

static const char *get_client_mac_text(void)
{
	static char text[sizeof("02:00:00:00:00:00")];

	snprintf(text, sizeof(text), "02:00:00:00:00:%02x", (u8)CLIENT->mac);
	return text;
}

static void wait_for_addresses(u32 index, u64 timeout_ns)
{
	wait_until(is_address_configured(index, ADDRESS4) && is_address_configured(index, ADDRESS6),
		   timeout_ns);
	cluster_run_for(LEASES(0.1));
}

static void assert_probed_before_use(const struct traffic *traffic)
{
	assert_true(traffic->probe_count > 0);
	assert_in_range(traffic->first_use_time_ns - traffic->first_probe_time_ns,
			MIN_PROBE_LEAD_NS, PROBE_DURATION_NS + MS(100) + TOLERANCE_NS);
}

static void test_first_campaign_follows_a_probe(void **state)
{
	struct traffic traffic[2];
	struct neighbor_capture capture;

	cluster_new(1, LONG_LEASE_NS);
	capture = open_neighbor_capture("eth0");
	cluster_start_daemon(0, ADDRESSES);
	wait_for_addresses(0, SECONDS(1));
	read_traffic(&capture, traffic);
	for (u32 i = 0; i < ARRAY_SIZE(families); i++) {
		assert_probed_before_use(&traffic[i]);
		assert_true(cluster.leaderships[0].acquired_ns >=
			    traffic[i].first_probe_time_ns + MIN_PROBE_LEAD_NS);
	}
}

static void assert_address_in_use_is_not_taken(u32 family_index)
{
	const struct family *family = &families[family_index];
	struct traffic traffic[2];
	struct neighbor_capture capture;
	u64 start_time_ns;

	cluster_new(1, LONG_LEASE_NS);
	capture = open_neighbor_capture("eth0");
	run_ip_commands(CLIENT, family->add_command);
	cluster_start_daemon(0, ADDRESSES REPORT_OPTIONS);
	cluster_run_for(SECONDS(10));
	read_traffic(&capture, traffic);
	assert_int_equal(cluster.leadership_count, 0);
	assert_false(traffic[0].first_use_time_ns || traffic[1].first_use_time_ns);
	assert_in_range(traffic[family_index].probe_count, 8, 40);
	assert_true(traffic[family_index].max_probe_gap_ns < MS(1100) + TOLERANCE_NS);
	assert_becomes_ineligible(0, get_client_mac_text(), 0);

	run_ip_commands(CLIENT, family->delete_command);
	start_time_ns = get_time_ns();
	wait_for_addresses(0, MS(4500));
	assert_true(cluster.leaderships[0].acquired_ns > start_time_ns + MS(1500));
	assert_becomes_eligible(0, SECONDS(1));
}

static void test_ipv4_address_in_use_is_not_taken(void **state)
{
	assert_address_in_use_is_not_taken(0);
}

static void test_ipv6_address_in_use_is_not_taken(void **state)
{
	assert_address_in_use_is_not_taken(1);
}

/* Node 0 has a probe result that is seconds old when it first reaches a majority. */
static struct neighbor_capture start_without_majority(void)
{
	cluster_new(3, LONG_LEASE_NS);
	cluster_isolate(0);
	cluster_start_daemon(0, ADDRESSES REPORT_OPTIONS);
	cluster_run_for(SECONDS(3) + TOLERANCE_NS);
	return open_neighbor_capture("eth0");
}

static void test_late_winner_probes_again(void **state)
{
	struct neighbor_capture capture = start_without_majority();
	struct traffic traffic[2];

	cluster_unblock(0);
	wait_for_addresses(0, SECONDS(1) + LEASES(4));
	read_traffic(&capture, traffic);
	for (u32 i = 0; i < ARRAY_SIZE(families); i++)
		assert_probed_before_use(&traffic[i]);
}

static void test_late_winner_detects_a_new_conflict(void **state)
{
	struct neighbor_capture capture = start_without_majority();
	struct traffic traffic[2];

	run_ip_commands(CLIENT, families[0].add_command);
	cluster_unblock(0);
	cluster_run_for(SECONDS(2) + LEASES(4));
	read_traffic(&capture, traffic);
	assert_int_equal(traffic[0].first_use_time_ns, 0);
	assert_false(is_address_configured(0, ADDRESS4));
	assert_becomes_ineligible(0, get_client_mac_text(), 0);
	assert_false(node_get_state(NODE(0)).lease.held);
}

/* Node 0 holds VIP4, and a reload then adds ADDRESS4 and ADDRESS6. */
static void reload_with_new_addresses(void)
{
	cluster_start_daemon(0, "--config %s" REPORT_OPTIONS, write_config(0, RING, VIP4 "/24"));
	wait_until(is_address_configured(0, VIP4), SECONDS(2));
	cluster_run_for(SECONDS(2));
	write_config(0, RING, VIP4 "/24," ADDRESS4 "/24," ADDRESS6 "/64");
	kill(cluster.member[0].daemon_pid, SIGHUP);
}

static void test_reload_probes_new_addresses(void **state)
{
	struct traffic traffic[2];
	struct neighbor_capture capture, query_capture;

	cluster_new(1, LONG_LEASE_NS);
	capture = open_neighbor_capture("eth0");
	query_capture = open_neighbor_capture("eth0");
	reload_with_new_addresses();
	cluster_run_for(PROBE_DURATION_NS / 2);
	assert_int_equal(resolve_mac(&query_capture, VIP4), NODE(0)->mac);
	wait_for_addresses(0, SECONDS(1));
	read_traffic(&capture, traffic);
	for (u32 i = 0; i < ARRAY_SIZE(families); i++)
		assert_probed_before_use(&traffic[i]);
	assert_stable_holder(0, 1);
}

static void test_reload_does_not_take_an_address_in_use(void **state)
{
	struct traffic traffic[2];
	struct neighbor_capture capture;

	cluster_new(1, LONG_LEASE_NS);
	capture = open_neighbor_capture("eth0");
	run_ip_commands(CLIENT, families[0].add_command);
	reload_with_new_addresses();
	cluster_run_for(SECONDS(5));
	read_traffic(&capture, traffic);
	assert_int_equal(traffic[0].first_use_time_ns, 0);
	assert_false(is_address_configured(0, ADDRESS4));
	assert_contains(get_log(0), get_client_mac_text());
	assert_contains(get_notifications(0), get_client_mac_text());

	run_ip_commands(CLIENT, families[0].delete_command);
	wait_for_addresses(0, MS(4500) + LEASES(2));
}

/* Node 1 starts before there is a holder, and node 2 after. Each then succeeds a killed holder. */
static void test_failover_does_not_probe(void **state)
{
	struct traffic traffic[2];
	struct neighbor_capture capture;
	u32 start_probe_count;

	cluster_new(3, LONG_LEASE_NS);
	write_text_file("/tmp/test-fail", "");
	cluster_start_daemon(1, ADDRESSES " --priority 2 --check '! test -e /tmp/test-fail'");
	cluster_run_for(SECONDS(1));
	cluster_start_daemon(0, ADDRESSES " --priority 3");
	wait_for_addresses(0, SECONDS(2));
	unlink("/tmp/test-fail");
	cluster_run_for(SECONDS(2) + TOLERANCE_NS);

	capture = open_neighbor_capture("eth0");
	cluster_start_daemon(2, ADDRESSES " --priority 1");
	cluster_run_for(SECONDS(1) + TOLERANCE_NS);
	read_traffic(&capture, traffic);
	start_probe_count = traffic[0].probe_count + traffic[1].probe_count;
	for (u32 index = 1; index < 3; index++) {
		struct leadership next;

		cluster_stop_daemon(index - 1, SIGKILL);
		read_traffic(&capture, traffic);
		assert_int_equal(traffic[0].probe_count + traffic[1].probe_count, 0);
		next = cluster_wait_for_holder(cluster.leaderships[index - 1].token, LEASES(2));
		assert_int_equal(next.index, index);
		cluster_run_for(SECONDS(1));
		read_traffic(&capture, traffic);
		for (u32 i = 0; i < ARRAY_SIZE(families); i++) {
			assert_int_equal(traffic[i].probe_count, 0);
			assert_in_range(traffic[i].first_use_time_ns - next.acquired_ns, 0,
					is_clock_real() ? MIN_PROBE_LEAD_NS :
							  PROBE_DURATION_NS / 4);
		}
	}
	assert_int_equal(start_probe_count, 0);
}

static void test_holder_on_another_interface_is_no_conflict(void **state)
{
	const char *options = "--vip " ADDRESS4 "/24%vlan7 --vip " ADDRESS6 "/64%vlan7";
	struct traffic traffic[2];
	struct neighbor_capture capture;

	cluster_new(3, LONG_LEASE_NS);
	run_ip_commands(NODE(0), ADD_VLAN("02:00:00:00:07:00"));
	run_ip_commands(NODE(1), ADD_VLAN("02:00:00:00:07:01"));
	run_ip_commands(CLIENT, ADD_VLAN("02:00:00:00:07:03"));
	capture = open_neighbor_capture("vlan7");
	cluster_isolate(1);
	cluster_start_daemon(0, "%s" REPORT_OPTIONS, options);
	wait_for_addresses(0, SECONDS(2) + LEASES(4));
	read_traffic(&capture, traffic);

	cluster_start_daemon(1, "%s" REPORT_OPTIONS, options);
	cluster_run_for(SECONDS(5));
	read_traffic(&capture, traffic);
	assert_true(traffic[0].probe_count && traffic[1].probe_count);
	assert_string_equal(get_logged_reason(1, "unfit"), "");
	assert_null(get_status_string(1, "ineligible"));
	assert_string_equal(get_logged_reason(0, "conflict"), "");

	cluster_unblock(1);
	cluster_run_for(SECONDS(1) + LEASES(1));
	assert_int_equal(cluster_stop_daemon(0, SIGTERM), 0);
	wait_for_addresses(1, LEASES(0.2));
}

static void assert_holder_reports_conflict(const struct family *family)
{
	const char *reason;

	cluster_new(1, LONG_LEASE_NS);
	run_ip_commands(NODE(0), "address add 2001:db8::1/64 dev eth0 nodad");
	cluster_start_daemon(0, ADDRESSES REPORT_OPTIONS);
	wait_for_addresses(0, SECONDS(1));
	cluster_run_for(MS(1100));

	run_ip_commands(CLIENT, family->add_command);
	/* The exit status of ping is 1, because the holder replies to itself. */
	wait_for_exit(node_spawn(CLIENT, "exec %s >/dev/null", family->announce_command));
	wait_until(strstr(get_notified_reason(0, "conflict"), get_client_mac_text()), SECONDS(2));
	reason = get_notified_reason(0, "conflict");
	assert_contains(reason, family->address);
	assert_contains(get_logged_reason(0, "conflict"), reason);
	assert_string_equal(get_status_string(0, "conflict") ?: "null", reason);
	assert_true(is_address_configured(0, family->address));

	run_ip_commands(CLIENT, family->delete_command);
	wait_until(strstr(get_notified_reason(0, "conflict"), "no longer"), SECONDS(60));
	assert_contains(get_logged_reason(0, "conflict"), "no longer");
	assert_null(get_status_string(0, "conflict"));
	assert_int_equal(count_occurrences(get_notifications(0), "\nconflict: "), 2);
	assert_stable_holder(0, 1);
}

static void test_holder_reports_ipv4_conflict(void **state)
{
	assert_holder_reports_conflict(&families[0]);
}

static void test_holder_reports_ipv6_conflict(void **state)
{
	assert_holder_reports_conflict(&families[1]);
}

static void test_ignore_conflicts_disables_detection(void **state)
{
	struct traffic traffic[2];
	struct neighbor_capture capture;

	cluster_new(1, LONG_LEASE_NS);
	capture = open_neighbor_capture("eth0");
	run_ip_commands(CLIENT,
			format_text("%s\n%s", families[0].add_command, families[1].add_command));
	cluster_start_daemon(0, ADDRESSES " --ignore-conflicts" REPORT_OPTIONS);
	/* A candidate delays its claim by up to 3/16 of a lease. A probe would add 200 ms. */
	wait_until(cluster.leadership_count == 1, LEASES(3.0 / 16) + MS(20));
	wait_for_addresses(0, MS(10));
	cluster_run_for(SECONDS(2));
	wait_for_exit(node_spawn(CLIENT, "exec %s", families[0].announce_command));
	cluster_run_for(SECONDS(3));
	read_traffic(&capture, traffic);
	assert_int_equal(traffic[0].probe_count + traffic[1].probe_count, 0);
	assert_null(strstr(get_log(0), get_client_mac_text()));
	assert_null(get_status_string(0, "conflict"));
	assert_stable_holder(0, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		HOST_TEST(test_first_campaign_follows_a_probe),
		HOST_TEST(test_ipv4_address_in_use_is_not_taken),
		HOST_TEST(test_ipv6_address_in_use_is_not_taken),
		HOST_TEST(test_late_winner_probes_again),
		HOST_TEST(test_late_winner_detects_a_new_conflict),
		HOST_TEST(test_reload_probes_new_addresses),
		HOST_TEST(test_reload_does_not_take_an_address_in_use),
		HOST_TEST(test_failover_does_not_probe),
		HOST_TEST(test_holder_on_another_interface_is_no_conflict),
		HOST_TEST(test_holder_reports_ipv4_conflict),
		HOST_TEST(test_holder_reports_ipv6_conflict),
		HOST_TEST(test_ignore_conflicts_disables_detection),
	};

	return cmocka_run_group_tests(tests, set_up_host_group, tear_down_host_group);
}
