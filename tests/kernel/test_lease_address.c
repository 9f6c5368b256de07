// SPDX-License-Identifier: GPL-2.0-only
/* A virtual address changes nothing else on its host, leaves nothing behind, and is announced. */
#include <arpa/inet.h>
#include <errno.h>
#include <linux/rtnetlink.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "lease_host.h"

#define HOST4 "192.0.2.1"
#define HOST6 "2001:db8::1"
#define PREFIX4 "192.0.2.0/24"
#define PREFIX6 "2001:db8::/64"

/* In a subnet in which no host has an address. */
#define FOREIGN_VIP4 "198.51.100.10"
#define FOREIGN_PREFIX4 "198.51.100.0/24"
#define ALL_VIPS VIPS " --vip " FOREIGN_VIP4 "/24"

#define MANY_VIP_COUNT 60
#define MANY_VIPS "$(seq 101 160 | sed 's|.*|--vip 192.0.2.&/24|')"

/* The configuration of node 0 before the test started `ringnl run`. */
static char initial_state[8192];

static void record_initial_state(void)
{
	const char *state = dump_network_state(NODE(0));

	assert_true(strlen(state) < sizeof(initial_state));
	strcpy(initial_state, state);
}

static void assert_initial_state(void)
{
	assert_states_equal(dump_network_state(NODE(0)), initial_state);
}

static bool is_in_initial_state(void)
{
	return !strcmp(dump_network_state(NODE(0)), initial_state);
}

static void wait_for_addresses(const char *address4, const char *address6)
{
	wait_until(is_address_configured(0, address4) && is_address_configured(0, address6),
		   SECONDS(2) + LEASES(2));
	cluster_run_for(LEASES(0.2));
}

static void start_holder(const char *options)
{
	cluster_start_daemon(0, "%s", options);
	wait_for_addresses(VIP4, VIP6);
}

static void test_address_has_host_prefix_and_lifetime(void **state)
{
	static const char *const addresses[] = { VIP4 "/32", FOREIGN_VIP4 "/32", VIP6 "/128" };
	char output[4096];

	cluster_new(1, LONG_LEASE_NS);
	start_holder(ALL_VIPS);
	assert_int_equal(node_run(NODE(0), output, sizeof(output), "exec ip -o address"), 0);
	for (u32 i = 0; i < ARRAY_SIZE(addresses); i++) {
		assert_contains(output, addresses[i]);
		assert_in_range(atoi(strstr(strstr(output, addresses[i]), "valid_lft ") + 10), 15,
				20);
	}
	assert_true(get_route_metric(0, PREFIX6) > MAX_HOST_METRIC);
	assert_true(get_route_metric(0, FOREIGN_PREFIX4) > MAX_HOST_METRIC);
	assert_int_equal(count_occurrences(dump_network_state(NODE(0)), "route " PREFIX4), 1);

	/* The IPv4 prefix route exists only while the host has no address in the subnet. */
	run_ip_commands(NODE(0), "address add 198.51.100.1/24 dev eth0\n"
				 "address del " HOST4 "/24 dev eth0");
	wait_until(get_route_metric(0, PREFIX4) > MAX_HOST_METRIC, SECONDS(1));
	wait_until(count_occurrences(dump_network_state(NODE(0)), "route " FOREIGN_PREFIX4) == 1,
		   SECONDS(1));
	assert_int_equal(get_route_metric(0, FOREIGN_PREFIX4), 0);
}

static void test_idle_holder_makes_one_event_per_address_in_10_s(void **state)
{
	struct sockaddr_nl groups = { AF_NETLINK,
				      .nl_groups = RTMGRP_IPV4_IFADDR | RTMGRP_IPV6_IFADDR |
						   RTMGRP_IPV4_ROUTE | RTMGRP_IPV6_ROUTE };
	const u32 address_count = 3;
	int fd;

	cluster_new(1, LONG_LEASE_NS);
	start_holder(ALL_VIPS);
	cluster_run_for(SECONDS(2));
	fd = open_node_socket(NODE(0), AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK, NETLINK_ROUTE);
	assert_int_equal(bind(fd, (struct sockaddr *)&groups, sizeof(groups)), 0);
	for (int interval = 0; interval < 5; interval++) {
		u32 event_count = 0;

		cluster_run_for(SECONDS(10));
		while (recv(fd, nullptr, 0, MSG_TRUNC) > 0)
			event_count++;
		assert_int_equal(errno, EAGAIN);
		assert_in_range(event_count, 0, address_count);
		assert_true(is_address_configured(0, VIP4) && is_address_configured(0, VIP6));
		assert_true(get_route_metric(0, PREFIX6) > 0);
		assert_true(get_route_metric(0, FOREIGN_PREFIX4) > 0);
	}
}

static void test_deleted_address_is_restored_within_100_ms(void **state)
{
	cluster_new(1, LONG_LEASE_NS);
	start_holder(ALL_VIPS);
	for (int round = 0; round < 2; round++) {
		node_exec(NODE(0), "exec ip address del " FOREIGN_VIP4 " dev eth0");
		wait_until(is_address_configured(0, FOREIGN_VIP4) &&
				   get_route_metric(0, FOREIGN_PREFIX4) > 0,
			   MS(100));
		node_exec(NODE(0), "exec ip address del " VIP6 " dev eth0");
		wait_until(is_address_configured(0, VIP6) && get_route_metric(0, PREFIX6) > 0,
			   MS(100));
	}
	assert_stable_holder(0, 1);
}

static const char host_configuration[] = "address add " HOST4 "/24 dev eth0\n"
					 "address add 192.0.2.2/24 dev eth0\n"
					 "address add " HOST6 "/64 dev eth0 nodad\n"
					 "route add default via 192.0.2.254\n"
					 "route add 203.0.113.0/24 dev eth0\n"
					 "route add 2001:db8:7::/64 via 2001:db8::fe";

static const char empty_configuration[] = "address flush dev eth0\n"
					  "route del 2001:db8:7::/64";

enum removal {
	REMOVE_BY_SIGTERM,
	REMOVE_BY_RELOAD,
	REMOVE_BY_EXPIRY,
};

/* The host configures eth0 after the virtual addresses are on it. */
static void assert_removal_keeps_host_configuration(enum removal removal)
{
	cluster_new(1, LONG_LEASE_NS);
	run_ip_commands(NODE(0), format_text("address flush dev eth0\n%s", host_configuration));
	record_initial_state();
	for (int promote = 0; promote < 2; promote++) {
		set_sysctl(NODE(0), "ipv4/conf/eth0/promote_secondaries", promote ? "1" : "0");
		run_ip_commands(NODE(0), empty_configuration);
		start_holder(
			format_text("--config %s", write_config(0, RING, VIP4 "/24," VIP6 "/64")));
		run_ip_commands(NODE(0), host_configuration);
		cluster_run_for(LEASES(0.2));
		if (removal == REMOVE_BY_RELOAD) {
			write_config(0, RING, "192.0.2.11/24,2001:db8::11/64");
			kill(cluster.member[0].daemon_pid, SIGHUP);
			wait_for_addresses("192.0.2.11", "2001:db8::11");
			assert_false(is_address_configured(0, VIP4));
			assert_false(is_address_configured(0, VIP6));
		}
		cluster_stop_daemon(0, removal == REMOVE_BY_EXPIRY ? SIGKILL : SIGTERM);
		if (removal == REMOVE_BY_EXPIRY)
			cluster_run_for(EXPIRY_TIMEOUT_NS);
		assert_initial_state();
	}
}

static void test_removal_keeps_host_configuration(void **state)
{
	assert_removal_keeps_host_configuration(REMOVE_BY_SIGTERM);
}

static void test_reload_keeps_host_configuration(void **state)
{
	assert_removal_keeps_host_configuration(REMOVE_BY_RELOAD);
}

static void test_expiry_keeps_host_configuration(void **state)
{
	assert_removal_keeps_host_configuration(REMOVE_BY_EXPIRY);
}

static void bind_socket(int fd, const char *address, u16 port)
{
	union socket_address local = parse_socket_address(address, port);

	assert_int_equal(bind(fd, &local.generic, sizeof(local)), 0);
}

/* Returns a socket of @node that is connected to @destination, from @source unless it is NULL. */
static int connect_socket(const struct node *node, int type, const char *source,
			  const char *destination, u16 port)
{
	union socket_address remote = parse_socket_address(destination, port);
	int fd = open_node_socket(node, remote.generic.sa_family, type, 0);

	if (source)
		bind_socket(fd, source, 0);
	if (connect(fd, &remote.generic, sizeof(remote)))
		fail_msg("cannot connect to %s: %s", destination, strerror(errno));
	return fd;
}

static void assert_source_address(const char *destination, const char *expected_source)
{
	int fd = connect_socket(NODE(0), SOCK_DGRAM, nullptr, destination, 9);
	union socket_address local;
	char source[INET6_ADDRSTRLEN];

	assert_int_equal(getsockname(fd, &local.generic, &(socklen_t){ sizeof(local) }), 0);
	inet_ntop(local.generic.sa_family,
		  local.generic.sa_family == AF_INET ? (void *)&local.ipv4.sin_addr :
						       &local.ipv6.sin6_addr,
		  source, sizeof(source));
	if (strcmp(source, expected_source))
		fail_msg("the source for %s is %s, expected %s", destination, source,
			 expected_source);
}

static void assert_host_addresses_are_sources(void)
{
	assert_source_address(CLIENT4, HOST4);
	assert_source_address("203.0.113.5", HOST4);
	assert_source_address("198.18.0.5", HOST4);
	assert_source_address(CLIENT6, HOST6);
	assert_source_address("2001:db8::11", HOST6);
	assert_source_address("2001:db8:7::5", HOST6);
}

static void test_host_address_stays_the_source(void **state)
{
	cluster_new(1, LONG_LEASE_NS);
	run_ip_commands(NODE(0), "address flush dev eth0");
	start_holder(VIPS);
	assert_source_address(CLIENT4, VIP4);
	assert_source_address(CLIENT6, VIP6);

	run_ip_commands(NODE(0), host_configuration);
	cluster_run_for(MS(100) + TOLERANCE_NS);
	assert_host_addresses_are_sources();
	cluster_run_for(SECONDS(12));
	assert_host_addresses_are_sources();

	assert_int_equal(cluster_stop_daemon(0, SIGTERM), 0);
	start_holder(VIPS);
	assert_host_addresses_are_sources();
}

/* Two rings on node 0 with addresses in the same subnets, in which the host has none. */
static const struct {
	const char *name;
	const char *address4;
	const char *address6;
} rings[] = {
	{ RING, FOREIGN_VIP4, VIP6 },
	{ "b", "198.51.100.20", "2001:db8::20" },
};

static pid_t start_ring_holder(u32 ring_index)
{
	pid_t pid = start_daemon(0, rings[ring_index].name,
				 format_text("--vip %s/24,%s/64", rings[ring_index].address4,
					     rings[ring_index].address6));

	wait_for_addresses(rings[ring_index].address4, rings[ring_index].address6);
	return pid;
}

static void assert_ring_addresses_are_sources(u32 ring_index)
{
	assert_source_address("198.51.100.99", rings[ring_index].address4);
	assert_source_address(CLIENT6, rings[ring_index].address6);
}

static void test_two_rings_share_a_subnet(void **state)
{
	cluster_new(1, LONG_LEASE_NS);
	join_ring("b", 1, cluster.lease_ns);
	record_initial_state();
	for (int variant = 0; variant < 4; variant++) {
		const u32 stopped_index = variant % 2, remaining_index = !stopped_index;
		const int signal = variant < 2 ? SIGTERM : SIGKILL;
		pid_t pids[2];

		pids[0] = start_ring_holder(0);
		pids[1] = start_ring_holder(1);
		/* While it is stopped, the other daemon cannot repair any damage. */
		if (signal == SIGTERM)
			kill(pids[remaining_index], SIGSTOP);
		stop_process(pids[stopped_index], signal);
		if (signal == SIGKILL)
			cluster_run_for(EXPIRY_TIMEOUT_NS);
		assert_ring_addresses_are_sources(remaining_index);
		kill(pids[remaining_index], SIGCONT);
		assert_int_equal(stop_process(pids[remaining_index], SIGTERM), 0);
		assert_initial_state();
	}
}

/* Leaves eth0 of node 0 with IPv4 routes and no IPv4 address. */
static void create_unnumbered_host(void)
{
	cluster_new(1, LONG_LEASE_NS);
	run_ip_commands(NODE(0), "address flush dev eth0\n"
				 "route add 203.0.113.0/24 dev eth0 metric 7 mtu 1400\n"
				 "route add default via 203.0.113.1\n"
				 "route add 10.1.0.0/16 via 10.9.9.9 dev eth0 onlink proto static\n"
				 "route add 10.2.0.0/16 dev eth0 table 1000");
	record_initial_state();
}

static void test_routes_survive_removal_of_the_only_ipv4_address(void **state)
{
	create_unnumbered_host();
	start_holder(ALL_VIPS);
	assert_int_equal(cluster_stop_daemon(0, SIGTERM), 0);
	assert_initial_state();
}

static void test_static_arp_entries_survive_removal_of_the_only_ipv4_address(void **state)
{
	create_unnumbered_host();
	run_ip_commands(NODE(0), "neigh add 203.0.113.7 lladdr 02:00:00:00:07:07 dev eth0\n"
				 "neigh add proxy 203.0.113.8 dev eth0");
	start_holder(VIPS);
	assert_int_equal(cluster_stop_daemon(0, SIGTERM), 0);
	node_exec(
		NODE(0),
		"ip neigh | grep '203.0.113.7 .*07:07 PERMANENT' && ip neigh show proxy | grep 203.0.113.8");
}

/* The second route cannot be added again once d1 is down, so it must not be deleted. */
static void test_multipath_routes_survive_removal_of_the_only_ipv4_address(void **state)
{
	create_unnumbered_host();
	run_ip_commands(
		NODE(0),
		"link add d0 up type dummy\nlink add d1 up type dummy\n"
		"route add 10.11.0.0/16 nexthop dev eth0 nexthop dev d0\n"
		"route add 10.12.0.0/16 nexthop dev eth0 nexthop dev d0 nexthop dev d1\n"
		"route add 10.3.0.0/16 nexthop via 203.0.113.1 weight 2 nexthop via 203.0.113.2\n"
		"link set d1 down");
	start_holder(VIPS);
	assert_int_equal(cluster_stop_daemon(0, SIGTERM), 0);
	node_exec(NODE(0), "ip route show 10.3.0.0/16 | grep 'via 203.0.113.1 dev eth0 weight 2'");
	node_exec(
		NODE(0),
		"ip -o route show 10.11.0.0/16 | grep 'dev eth0' | grep -v dead && ip route show 10.12.0.0/16 | grep 'dev d0'");
}

static void test_host_address_of_another_prefix_length_stays_the_source(void **state)
{
	cluster_new(1, LONG_LEASE_NS);
	run_ip_commands(NODE(0),
			"address add 10.0.0.5/16 dev eth0\naddress add 198.51.100.5/28 dev eth0");
	record_initial_state();
	start_holder(ALL_VIPS " --vip 10.0.5.10/24");
	node_exec(
		NODE(0),
		"ip route get 10.0.5.77 | grep 'src 10.0.0.5 ' && ip route get 198.51.100.77 | grep 'src 198.51.100.5 '");
	assert_int_equal(cluster_stop_daemon(0, SIGTERM), 0);
	assert_initial_state();
}

static void test_only_ipv4_address_stays_fenced_after_sigkill(void **state)
{
	struct neighbor_capture capture;

	create_unnumbered_host();
	capture = open_neighbor_capture("eth0");
	start_holder(VIPS);
	assert_int_equal(resolve_mac(&capture, VIP4), NODE(0)->mac);
	cluster_stop_daemon(0, SIGKILL);
	cluster_run_for(EXPIRY_TIMEOUT_NS);
	assert_int_equal(get_route_metric(0, "203.0.113.0/24"), 7);
	assert_true(is_address_configured(0, VIP4));
	assert_int_equal(resolve_mac(&capture, VIP4), 0);

	start_daemon(0, RING, VIPS " --check false");
	cluster_run_for(MS(100) + TOLERANCE_NS);
	assert_initial_state();
}

/* Neither ring may count on the other's address to keep the routes. */
static void test_routes_survive_sigkill_of_two_rings(void **state)
{
	pid_t first_pid, second_pid;

	create_unnumbered_host();
	join_ring("b", 1, cluster.lease_ns);
	first_pid = start_ring_holder(0);
	second_pid = start_ring_holder(1);
	stop_process(first_pid, SIGKILL);
	stop_process(second_pid, SIGKILL);
	cluster_run_for(EXPIRY_TIMEOUT_NS);
	assert_int_equal(get_route_metric(0, "203.0.113.0/24"), 7);

	for (u32 i = 0; i < ARRAY_SIZE(rings); i++)
		assert_int_equal(stop_process(start_ring_holder(i), SIGTERM), 0);
	assert_initial_state();
}

static void test_nothing_remains_25_s_after_sigkill(void **state)
{
	static const char *const addresses[] = { VIP4, FOREIGN_VIP4, VIP6 };
	struct neighbor_capture capture;
	u64 kill_time_ns;

	cluster_new(1, LONG_LEASE_NS);
	record_initial_state();
	capture = open_neighbor_capture("eth0");
	start_holder(ALL_VIPS);
	for (u32 i = 0; i < ARRAY_SIZE(addresses); i++)
		assert_int_equal(resolve_mac(&capture, addresses[i]), NODE(0)->mac);
	kill_time_ns = get_time_ns();
	cluster_stop_daemon(0, SIGKILL);
	for (u32 i = 0; i < ARRAY_SIZE(addresses); i++)
		assert_int_equal(resolve_mac(&capture, addresses[i]), 0);
	cluster_run_for(kill_time_ns + EXPIRY_TIMEOUT_NS - get_time_ns());
	assert_initial_state();
}

/* The check fails, so the second daemon does not add the addresses again. */
static void assert_restart_removes_addresses(const char *new_addresses)
{
	cluster_new(1, LONG_LEASE_NS);
	record_initial_state();
	start_holder(ALL_VIPS);
	cluster_stop_daemon(0, SIGKILL);
	assert_false(is_in_initial_state());
	start_daemon(0, RING, format_text("%s --check false", new_addresses));
	cluster_run_for(MS(100) + TOLERANCE_NS);
	assert_initial_state();
}

static void test_restart_removes_stale_addresses(void **state)
{
	assert_restart_removes_addresses(ALL_VIPS);
}

static void test_restart_removes_addresses_no_longer_configured(void **state)
{
	assert_restart_removes_addresses("--vip 192.0.2.11/24");
}

/* Gives every node vlan7 and vlan8, with a link-local address that ends in 0x100 + its index. */
static void create_vlans(void)
{
	for (u32 index = 0; index <= cluster.member_count; index++)
		run_ip_commands(NODE(index),
				format_text("link add link eth0 name vlan7 up type vlan id 7\n"
					    "link add link eth0 name vlan8 up type vlan id 8\n"
					    "address add fe80::%1$x/64 dev vlan7 nodad\n"
					    "address add fe80::%1$x/64 dev vlan8 nodad",
					    0x100 + index));
	cluster_run_for(SECONDS(1));
}

static void assert_link_local_responder(const char *ifname, u32 index)
{
	struct neighbor_capture capture = open_neighbor_capture(ifname);

	wait_until(resolve_mac(&capture, "fe80::1") == NODE(index)->mac, SECONDS(2));
	node_exec(CLIENT, "exec ping -c 1 -W 3 fe80::1%%%s", ifname);
}

static void test_link_local_vip_works_on_two_vlans(void **state)
{
	cluster_new(1, LONG_LEASE_NS);
	create_vlans();
	cluster_start_daemon(0, "--vip fe80::1/64%%vlan7 --vip fe80::1/64%%vlan8");
	assert_link_local_responder("vlan7", 0);
	assert_link_local_responder("vlan8", 0);
}

static void test_link_local_vip_works_in_two_rings(void **state)
{
	cluster_new(2, LONG_LEASE_NS);
	create_vlans();
	join_ring("b", 2, cluster.lease_ns);
	start_daemon(0, RING, "--vip fe80::1/64%vlan7");
	start_daemon(1, "b", "--vip fe80::1/64%vlan8");
	wait_until(get_lease_state(0, RING).held && get_lease_state(1, "b").held, SECONDS(3));
	start_daemon(1, RING, "--vip fe80::1/64%vlan7");
	start_daemon(0, "b", "--vip fe80::1/64%vlan8");
	assert_link_local_responder("vlan7", 0);
	assert_link_local_responder("vlan8", 1);
}

static void test_host_link_local_address_on_other_interface_is_kept(void **state)
{
	cluster_new(1, LONG_LEASE_NS);
	create_vlans();
	run_ip_commands(NODE(0), "address add fe80::1/64 dev vlan8 nodad");
	record_initial_state();
	cluster_start_daemon(
		0, "--vip fe80::1/64%%vlan7 --check '! test -e /tmp/test-fail' --check-failures 1");
	assert_link_local_responder("vlan7", 0);
	assert_link_local_responder("vlan8", 0);

	write_text_file("/tmp/test-fail", "");
	wait_until(is_in_initial_state(), SECONDS(2));
	assert_false(node_get_state(NODE(0)).lease.held);
	assert_link_local_responder("vlan8", 0);
}

static int open_listener(const char *address, u16 port)
{
	int fd = open_node_socket(NODE(0), parse_socket_address(address, 0).generic.sa_family,
				  SOCK_STREAM, 0);

	bind_socket(fd, address, port);
	assert_int_equal(listen(fd, 8), 0);
	return fd;
}

static bool has_socket_error(int fd)
{
	struct pollfd poll_fd = { fd };

	return poll(&poll_fd, 1, 0) == 1;
}

static void assert_connections_are_aborted(bool is_handover)
{
	enum {
		IPV4_PORT = 7000,
		DUAL_STACK_PORT,
		VIP_PORT
	};
	static const struct {
		bool is_local;
		int type;
		const char *source;
		const char *destination;
		u16 port;
		bool is_aborted;
	} connections[] = {
		{ true, SOCK_STREAM, nullptr, VIP4, IPV4_PORT, true },
		{ true, SOCK_STREAM, HOST4, VIP4, VIP_PORT, true },
		{ true, SOCK_STREAM, nullptr, VIP6, DUAL_STACK_PORT, true },
		{ true, SOCK_STREAM, HOST6, VIP6, DUAL_STACK_PORT, true },
		{ true, SOCK_STREAM, nullptr, "::ffff:" VIP4, DUAL_STACK_PORT, true },
		{ false, SOCK_STREAM, nullptr, VIP4, IPV4_PORT, true },
		{ false, SOCK_STREAM, nullptr, VIP4, DUAL_STACK_PORT, true },
		{ false, SOCK_STREAM, nullptr, VIP6, DUAL_STACK_PORT, true },
		{ true, SOCK_DGRAM, nullptr, VIP4, IPV4_PORT, true },
		{ true, SOCK_DGRAM, VIP4, CLIENT4, IPV4_PORT, true },
		{ true, SOCK_DGRAM, VIP6, CLIENT6, IPV4_PORT, true },
		{ true, SOCK_DGRAM, "::ffff:" VIP4, "::ffff:" CLIENT4, IPV4_PORT, true },
		{ true, SOCK_STREAM, nullptr, HOST4, IPV4_PORT, false },
		{ false, SOCK_STREAM, nullptr, HOST4, DUAL_STACK_PORT, false },
		{ false, SOCK_STREAM, nullptr, HOST6, DUAL_STACK_PORT, false },
		{ true, SOCK_DGRAM, nullptr, CLIENT4, IPV4_PORT, false },
	};
	int client_fds[ARRAY_SIZE(connections)], server_fds[ARRAY_SIZE(connections)];
	union socket_address service = parse_socket_address(VIP4, IPV4_PORT);
	int listeners[3], unconnected_fd, new_fd;

	cluster_new(3, LONG_LEASE_NS);
	run_ip_commands(NODE(0), "address add " HOST6 "/64 dev eth0 nodad");
	start_holder(VIPS);
	start_daemon(1, RING, VIPS);
	cluster_run_for(LEASES(1));
	listeners[0] = open_listener("0.0.0.0", IPV4_PORT);
	listeners[1] = open_listener("::", DUAL_STACK_PORT);
	listeners[2] = open_listener(VIP4, VIP_PORT);
	unconnected_fd = open_node_socket(NODE(0), AF_INET, SOCK_DGRAM, 0);
	bind_socket(unconnected_fd, VIP4, VIP_PORT);
	for (u32 i = 0; i < ARRAY_SIZE(connections); i++) {
		client_fds[i] = connect_socket(connections[i].is_local ? NODE(0) : CLIENT,
					       connections[i].type, connections[i].source,
					       connections[i].destination, connections[i].port);
		server_fds[i] = client_fds[i];
		if (connections[i].type == SOCK_STREAM)
			server_fds[i] = close_at_teardown(
				accept4(listeners[connections[i].port - IPV4_PORT], nullptr,
					nullptr, SOCK_CLOEXEC));
	}

	if (is_handover)
		assert_client_ok(NODE(0), ringnl_client_handover(&NODE(0)->client, RING, 0));
	else
		cluster_isolate(0);
	assert_int_equal(cluster_wait_for_holder(cluster.leaderships[0].token, LEASES(3)).index, 1);
	cluster_run_for(SECONDS(1) + TOLERANCE_NS);
	for (u32 i = 0; i < ARRAY_SIZE(connections); i++) {
		bool is_aborted = connections[i].is_aborted;

		if (has_socket_error(server_fds[i]) != is_aborted ||
		    (connections[i].is_local && has_socket_error(client_fds[i]) != is_aborted))
			fail_msg("connection %u, to %s, was %saborted", i,
				 connections[i].destination, is_aborted ? "not " : "");
	}
	for (u32 i = 0; i < ARRAY_SIZE(listeners); i++)
		assert_false(has_socket_error(listeners[i]));
	assert_false(has_socket_error(unconnected_fd));

	/* A local client that reconnects reaches the new holder, which has no listener. */
	new_fd = open_node_socket(NODE(0), AF_INET, SOCK_STREAM, 0);
	assert_int_equal(connect(new_fd, &service.generic, sizeof(service)), -1);
	assert_int_equal(errno, ECONNREFUSED);
}

static void test_handover_aborts_connections(void **state)
{
	assert_connections_are_aborted(true);
}

static void test_lease_expiry_aborts_connections(void **state)
{
	assert_connections_are_aborted(false);
}

/* Node 0 holds MANY_VIP_COUNT addresses, CLIENT has cached them all, and node 1 is a standby. */
static void start_with_many_addresses(void)
{
	const char *commands = "";

	cluster_new(2, LONG_LEASE_NS);
	cluster_start_daemon(0, MANY_VIPS);
	cluster_wait_for_holder(0, SECONDS(10));
	start_daemon(1, RING, MANY_VIPS);
	for (u32 i = 0; i < MANY_VIP_COUNT; i++)
		commands = format_text("%sneigh add 192.0.2.%u dev eth0 nud stale lladdr %s\n",
				       commands, 101 + i, "02:00:00:00:00:01");
	run_ip_commands(CLIENT, commands);
	cluster_run_for(SECONDS(2));
}

static struct leadership hand_over(void)
{
	assert_client_ok(NODE(0), ringnl_client_handover(&NODE(0)->client, RING, 0));
	return cluster_wait_for_holder(cluster.leaderships[0].token, LEASES(2));
}

static u32 count_updated_cache_entries(void)
{
	u32 entry_count = 0;
	char line[256];
	FILE *cache;

	node_enter(CLIENT);
	cache = fopen("/proc/thread-self/net/arp", "re");
	node_enter(nullptr);
	assert_non_null(cache);
	while (fgets(line, sizeof(line), cache))
		entry_count += !!strstr(line, "02:00:00:00:00:02");
	fclose(cache);
	return entry_count;
}

static void test_announcements_are_spread_and_alternate(void **state)
{
	u32 announcement_counts[MANY_VIP_COUNT] = {}, frame_count = 0;
	struct neighbor_frame frame;
	struct neighbor_capture capture;
	u64 previous_time_ns;

	start_with_many_addresses();
	capture = open_neighbor_capture("eth0");
	previous_time_ns = hand_over().acquired_ns;
	cluster_run_for(SECONDS(20));
	while (read_neighbor_frame(&capture, &frame)) {
		u32 index, *count;

		if (frame.source_mac != NODE(1)->mac)
			continue;
		index = atoi(strrchr(frame.address, '.') + 1) - 101;
		assert_in_range(index, 0, MANY_VIP_COUNT - 1);
		count = &announcement_counts[index];
		assert_int_equal(frame.type, *count % 2 ? FRAME_REPLY : FRAME_REQUEST);
		if (frame_count++ < MANY_VIP_COUNT) {
			assert_int_equal(*count, 0);
			assert_true(frame.time_ns < previous_time_ns + MS(20) + TOLERANCE_NS);
		} else {
			/* The frames of one burst are tens of microseconds apart. */
			assert_true(frame.time_ns > previous_time_ns + US(100));
			previous_time_ns = frame.time_ns;
		}
		++*count;
	}
	for (u32 i = 0; i < MANY_VIP_COUNT; i++)
		assert_true(announcement_counts[i] >= 3);
}

static void test_rate_limited_router_learns_all_addresses(void **state)
{
	const u32 bits_per_frame = 42 * 8;

	start_with_many_addresses();
	node_exec(&cluster.lan->hub, "exec tc qdisc add dev p2 root netem limit 16 rate %ubit",
		  100 * bits_per_frame);
	hand_over();
	wait_until(count_updated_cache_entries() == MANY_VIP_COUNT, SECONDS(30));
}

static void test_router_learns_all_addresses_from_replies(void **state)
{
	start_with_many_addresses();
	node_exec(
		&cluster.lan->hub,
		"exec tc -batch - <<.\n qdisc add dev p2 clsact\n"
		"filter add dev p2 egress protocol arp u32 match u8 1 0xff at 7 action drop\n.\n");
	hand_over();
	wait_until(count_updated_cache_entries() == MANY_VIP_COUNT, SECONDS(30));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		HOST_TEST(test_address_has_host_prefix_and_lifetime),
		HOST_TEST(test_idle_holder_makes_one_event_per_address_in_10_s),
		HOST_TEST(test_deleted_address_is_restored_within_100_ms),
		HOST_TEST(test_removal_keeps_host_configuration),
		HOST_TEST(test_reload_keeps_host_configuration),
		HOST_TEST(test_expiry_keeps_host_configuration),
		HOST_TEST(test_host_address_stays_the_source),
		HOST_TEST(test_two_rings_share_a_subnet),
		HOST_TEST(test_routes_survive_removal_of_the_only_ipv4_address),
		HOST_TEST(test_static_arp_entries_survive_removal_of_the_only_ipv4_address),
		HOST_TEST(test_host_address_of_another_prefix_length_stays_the_source),
		HOST_TEST(test_only_ipv4_address_stays_fenced_after_sigkill),
		HOST_TEST(test_routes_survive_sigkill_of_two_rings),
		HOST_TEST(test_nothing_remains_25_s_after_sigkill),
		HOST_TEST(test_restart_removes_stale_addresses),
		HOST_TEST(test_restart_removes_addresses_no_longer_configured),
		HOST_TEST(test_link_local_vip_works_on_two_vlans),
		HOST_TEST(test_link_local_vip_works_in_two_rings),
		HOST_TEST(test_host_link_local_address_on_other_interface_is_kept),
		HOST_TEST(test_handover_aborts_connections),
		HOST_TEST(test_lease_expiry_aborts_connections),
		HOST_TEST(test_announcements_are_spread_and_alternate),
		HOST_TEST(test_rate_limited_router_learns_all_addresses),
		HOST_TEST(test_router_learns_all_addresses_from_replies),
	};
	const struct CMUnitTest multipath_tests[] = {
		HOST_TEST(test_multipath_routes_survive_removal_of_the_only_ipv4_address),
	};
	int failure_count = cmocka_run_group_tests(tests, set_up_host_group, tear_down_host_group);

	/* The debug kernel has no multipath routes. */
	if (!is_debug_kernel())
		failure_count += cmocka_run_group_tests(multipath_tests, set_up_host_group,
							tear_down_host_group);
	return failure_count;
}
