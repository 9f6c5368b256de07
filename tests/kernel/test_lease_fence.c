// SPDX-License-Identifier: GPL-2.0-only
/* The fence when the daemon is stalled or dead, and the campaign requests that are rejected. */
#include <arpa/inet.h>
#include <errno.h>
#include <nftables/libnftables.h>
#include <signal.h>
#include <unistd.h>

#include "lease.h"

#define LOOPBACK_IFINDEX 1
#define VIP_ATTRIBUTES "metric 4026531840 noprefixroute" /* as the daemon sets them */

static struct ringnl_address parse_address(const char *text)
{
	struct ringnl_address address = { .family = strchr(text, ':') ? AF_INET6 : AF_INET };

	assert_int_equal(inet_pton(address.family, text, address.bytes), 1);
	return address;
}

static int open_socket(u32 index, int family, int type, int protocol)
{
	int fd;

	node_enter(NODE(index));
	fd = socket(family, type | SOCK_CLOEXEC | SOCK_NONBLOCK, protocol);
	node_enter(nullptr);
	assert_true(fd >= 0);
	return fd;
}

static socklen_t make_socket_address(const char *text, struct sockaddr_in6 *to)
{
	struct ringnl_address address = parse_address(text);

	*to = (struct sockaddr_in6){ .sin6_family = address.family, .sin6_port = htons(9) };
	memcpy(address.family == AF_INET ? (void *)&((struct sockaddr_in *)to)->sin_addr :
					   &to->sin6_addr,
	       address.bytes, ringnl_get_address_len(&address));
	return sizeof(*to);
}

static int open_bound_socket(u32 index, const char *address)
{
	int fd = open_socket(index, parse_address(address).family, SOCK_DGRAM, 0);
	struct sockaddr_in6 socket_address;

	assert_int_equal(bind(fd, (void *)&socket_address,
			      make_socket_address(address, &socket_address)),
			 0);
	return fd;
}

/* send_to() and send_datagram() return 0 or an errno. */
static int send_to(int fd, const char *to)
{
	struct sockaddr_in6 socket_address;

	return sendto(fd, "", 1, 0, (void *)&socket_address,
		      make_socket_address(to, &socket_address)) < 0 ?
		       errno :
		       0;
}

static int send_datagram(u32 index, const char *from, const char *to)
{
	int fd = open_bound_socket(index, from), err = send_to(fd, to);

	close(fd);
	return err;
}

static bool replies_to_probe(u32 index, enum probe kind)
{
	u64 start_ns = get_time_ns();

	probe_send(cluster.capture_fd, CLIENT->mac, NODE(index)->mac, kind);
	cluster_run_for(LEASES(0.05));
	return cluster.member[index].last_rx_ns[kind] >= start_ns;
}

/* Returns true if a probe reaches the sockets of node @index, whether or not the node replies. */
static bool receives_probe(u32 index, enum probe kind)
{
	int fd = kind == PROBE_IPV4 ? open_socket(index, AF_INET, SOCK_RAW, IPPROTO_ICMP) :
				      open_socket(index, AF_INET6, SOCK_RAW, IPPROTO_ICMPV6);
	bool has_received;

	replies_to_probe(index, kind);
	has_received = recv(fd, nullptr, 0, MSG_TRUNC) > 0;
	close(fd);
	return has_received;
}

static void assert_fence_is_open(u32 index, bool is_open)
{
	for (enum probe kind = 0; kind < PROBE_KIND_COUNT; kind++)
		assert_int_equal(replies_to_probe(index, kind), is_open);
	assert_int_equal(receives_probe(index, PROBE_IPV4), is_open);
	assert_int_equal(receives_probe(index, PROBE_IPV6), is_open);
	assert_int_equal(send_datagram(index, VIP4, CLIENT4), is_open ? 0 : EPERM);
	assert_int_equal(send_datagram(index, VIP6, CLIENT6), is_open ? 0 : EPERM);
}

/* Stops the daemon of node 0, and makes its virtual addresses permanent. */
static void stall_with_addresses(void)
{
	kill(cluster.member[0].daemon_pid, SIGSTOP);
	node_exec(NODE(0), "ip address replace " VIP4 "/32 dev eth0 " VIP_ATTRIBUTES " &&\n"
			   "ip address replace " VIP6 "/128 dev eth0 nodad " VIP_ATTRIBUTES);
}

static void test_fence_closes_at_deadline(void **state)
{
	struct leadership first;

	cluster_new(3, 0);
	cluster_start_daemons(VIPS);
	assert_fence_is_open(0, true);
	stall_with_addresses();
	cluster.probe_interval_ns = LEASES(0.01);
	cluster_isolate(0);
	cluster_wait_for_holder(cluster.leaderships[0].token, LEASES(2));
	first = cluster_get_leadership(cluster.leaderships[0].token);
	for (enum probe kind = 0; kind < PROBE_KIND_COUNT; kind++)
		assert_true(cluster.member[0].last_rx_ns[kind] > first.lost_ns - LEASES(0.2));
	cluster_run_for(LEASES(1));
	cluster.probe_interval_ns = 0;

	assert_fence_is_open(0, false);
	assert_fence_is_open(1, true);
	assert_true(has_address(0, VIP4) && has_address(0, VIP6));
	assert_int_equal(send_datagram(0, "192.0.2.1", CLIENT4), 0);
	cluster_check_safety();
}

static void test_follower_reaches_and_forwards_to_vip(void **state)
{
	cluster_new(3, 0);
	cluster_start_daemons(VIPS);
	node_exec(NODE(0), "ip route add 198.51.100.0/24 via 192.0.2.2");
	node_exec(NODE(1), "ping -c 1 " VIP4 " && echo 1 >/proc/sys/net/ipv4/ip_forward &&\n"
			   "ip link add inner up type veth peer name guest &&\n"
			   "ip address add 198.51.100.1/24 dev inner &&\n"
			   "unshare -n sh -ec 'nsenter -t $PPID -n ip link set guest netns $$\n"
			   "ip link set guest up; ip address add 198.51.100.2/24 dev guest\n"
			   "ip route add default via 198.51.100.1; ping -c 1 " VIP4 "'; exit $?");
}

/* Translates VIP4 to 192.0.2.1 on input, and the source of packets to the client to VIP4. */
static void add_nat(void)
{
	struct nft_ctx *nft;

	node_enter(NODE(0));
	nft = nft_ctx_new(NFT_CTX_DEFAULT);
	assert_int_equal(nft_run_cmd_from_buffer(
				 nft,
				 "add table ip t\n"
				 "add chain ip t in { type nat hook prerouting priority -100; }\n"
				 "add chain ip t out { type nat hook postrouting priority 100; }\n"
				 "add rule ip t in ip daddr " VIP4 " dnat to 192.0.2.1\n"
				 "add rule ip t out ip daddr " CLIENT4 " snat to " VIP4 "\n"),
			 0);
	nft_ctx_free(nft);
	node_enter(nullptr);
}

static void assert_nat_passes(bool passes)
{
	u64 start_ns;

	assert_int_equal(receives_probe(0, PROBE_IPV4), passes);
	start_ns = get_time_ns();
	assert_int_equal(send_datagram(0, "192.0.2.1", CLIENT4), passes ? 0 : EPERM);
	cluster_run_for(LEASES(0.05));
	assert_int_equal(cluster.member[0].last_rx_ns[PROBE_IPV4] >= start_ns, passes);
}

static void test_nat_does_not_bypass_fence(void **state)
{
	cluster_new(3, 0);
	add_nat();
	cluster_start_daemons(VIPS);
	assert_nat_passes(true);
	stall_with_addresses();
	cluster_isolate(0);
	cluster_wait_for_holder(cluster.leaderships[0].token, LEASES(2));
	assert_nat_passes(false);

	/* The NAT rules also apply without the virtual address, so the fence must stay. */
	kill(cluster.member[0].daemon_pid, SIGCONT);
	cluster_run_for(LEASES(1));
	assert_false(has_address(0, VIP4));
	assert_nat_passes(false);
	cluster_check_safety();
}

static void test_socket_bound_to_removed_vip_is_fenced(void **state)
{
	int fd, holder_err, follower_err;

	cluster_new(3, 0);
	node_exec(NODE(0), "ip link add d0 up type dummy && ip route add 2001:db8:1::/64 dev d0");
	cluster_start_daemons(VIPS);
	fd = open_bound_socket(0, VIP6);
	holder_err = send_to(fd, "2001:db8:1::1");
	node_exec(NODE(0), "ringnl handover");
	cluster_run_for(LEASES(1));
	follower_err = send_to(fd, "2001:db8:1::1");
	close(fd);
	assert_false(has_address(0, VIP6));
	assert_int_equal(holder_err, 0);
	assert_int_equal(follower_err, EPERM);
}

static bool is_module_pinned(void)
{
	return strcmp(read_text_file("/sys/module/ringnl/refcnt"), "0\n");
}

static void wait_until_unpinned(u64 timeout_ns)
{
	for (u64 end_ns = get_time_ns() + timeout_ns; is_module_pinned(); sleep_ns(MS(50)))
		assert_true(get_time_ns() < end_ns);
}

static void start_single_holder(void)
{
	module_load();
	wait_until_unpinned(SECONDS(60));
	cluster_new(1, 0);
	cluster_start_daemons(VIPS);
	assert_fence_is_open(0, true);
	assert_int_equal(module_unload(), -EWOULDBLOCK);
}

static void test_vip_is_fenced_and_expires_after_sigkill(void **state)
{
	start_single_holder();
	cluster_stop_daemon(0, SIGKILL);
	assert_fence_is_open(0, false);
	assert_int_equal(module_unload(), -EWOULDBLOCK);
	wait_until_unpinned(SECONDS(25));
	assert_false(has_address(0, VIP4) || has_address(0, VIP6));
	cluster_check_safety();
	assert_int_equal(module_unload(), 0);
}

static void test_fence_outlives_ring_and_daemon(void **state)
{
	start_single_holder();
	stall_with_addresses();
	node_exec(NODE(0), "ip route add " CLIENT6 " dev eth0 && ringnl leave");
	assert_fence_is_open(0, false);
	cluster_stop_daemon(0, SIGKILL);
	sleep_ns(SECONDS(25));
	assert_fence_is_open(0, false);
	node_exec(NODE(0), "ip address del " VIP4 "/32 dev eth0");
	sleep_ns(MS(500));
	assert_int_equal(module_unload(), -EWOULDBLOCK);
	node_exec(NODE(0), "ip address del " VIP6 "/128 dev eth0");
	wait_until_unpinned(SECONDS(2));
	assert_int_equal(module_unload(), 0);
}

static void test_new_daemon_adopts_and_removes_fence(void **state)
{
	start_single_holder();
	stall_with_addresses();
	cluster_stop_daemon(0, SIGKILL);
	cluster_start_daemon(0, VIPS);
	cluster_wait_for_holder(cluster.leaderships[0].token, SECONDS(10));
	cluster_run_for(LEASES(1));
	assert_fence_is_open(0, true);
	assert_int_equal(cluster_stop_daemon(0, SIGTERM), 0);
	node_exec(NODE(0), "! ip -6 route | grep 2001:db8");
	assert_false(has_address(0, VIP4) || has_address(0, VIP6));
	assert_int_equal(module_unload(), 0);
}

static void assert_rejected(struct ringnl_client *client, int result, int err,
			    const char *expected_text)
{
	assert_int_equal(result, -err);
	assert_contains(client->error, expected_text);
}

static int campaign_for(struct ringnl_client *client, const char *ring, const char *first,
			const char *second)
{
	struct ringnl_addresses fenced = { 2, { parse_address(first), parse_address(second) } };

	fenced.address[0].ifindex = NODE(0)->ifindex;
	return ringnl_client_campaign(client, ring, &(struct ringnl_campaign_params){}, &fenced,
				      nullptr);
}

static void test_rejected_campaign_leaves_no_fence(void **state)
{
	static const char *const invalid_addresses[] = { "0.0.0.0",   "127.0.0.1",
							 "224.0.0.1", "255.255.255.255",
							 "::",	      "::1",
							 "ff02::1",   "::ffff:1.2.3.4" };
	struct ringnl_client *client;

	module_load();
	wait_until_unpinned(SECONDS(60));
	cluster_new(1, MS(49));
	client = &NODE(0)->client;
	for (u32 i = 0; i < ARRAY_SIZE(invalid_addresses); i++)
		assert_rejected(client, campaign_for(client, RING, VIP4, invalid_addresses[i]),
				EINVAL, "unicast");
	assert_rejected(client, campaign_for(client, RING, VIP6, VIP6), EINVAL, "twice");
	assert_rejected(client, campaign_for(client, RING, VIP6, "192.0.2.1"), EEXIST,
			"already has");
	assert_rejected(client,
			ringnl_client_campaign(client, RING,
					       &(struct ringnl_campaign_params){
						       .has_command = true },
					       &(struct ringnl_addresses){
						       1, { parse_address(VIP4) } },
					       nullptr),
			EINVAL, "at least 50ms");
	assert_rejected(client, ringnl_client_send_heartbeat(client, RING), ENOTCONN,
			"does not campaign");
	assert_false(is_module_pinned());
}

static void test_only_owner_socket_controls_campaign(void **state)
{
	struct ringnl_client *first, other;
	u64 token;

	cluster_new(1, 0);
	first = &NODE(0)->client;
	node_exec(NODE(0),
		  "ringnl join --ring b --dev eth0 --insecure --members 1=02:00:00:00:00:01");
	node_enter(NODE(0));
	assert_int_equal(ringnl_client_open(&other), 0);
	node_enter(nullptr);
	assert_int_equal(campaign_for(first, RING, VIP4, VIP6), 0);
	token = cluster_wait_for_holder(0, LEASES(1)).token;

	assert_rejected(first, campaign_for(first, "b", "10.0.0.1", "10.0.0.2"), EBUSY,
			"another ring");
	assert_rejected(&other, campaign_for(&other, RING, "10.0.0.1", "10.0.0.2"), EBUSY,
			"stop it");
	assert_rejected(&other, campaign_for(&other, "b", "10.0.0.1", VIP6), EADDRINUSE, "another");
	assert_int_equal(ringnl_client_release(&other, RING, token), -ENOTCONN);
	assert_int_equal(ringnl_client_resign(&other, RING, RINGNL_RESIGN_STOPPED, nullptr),
			 -ENOTCONN);
	assert_int_equal(ringnl_client_announce(&other, RING, U64_MAX, false), -ENOTCONN);
	ringnl_client_close(&other);

	assert_rejected(first, ringnl_client_register_command(first, RING, token, 1), EINVAL,
			"no command");
	assert_int_equal(ringnl_client_campaign(first, RING,
						&(struct ringnl_campaign_params){
							.has_command = true },
						nullptr, nullptr),
			 0);
	assert_rejected(first, ringnl_client_register_command(first, RING, token + 1, 1), ESTALE,
			"has ended");
	assert_rejected(first, ringnl_client_register_command(first, RING, token, getpid()), ESRCH,
			"child");
	assert_stable_holder(0, 1);
}

static void test_late_announcement_is_fenced(void **state)
{
	struct ringnl_client *client;
	u64 token;

	cluster_new(1, 0);
	client = &NODE(0)->client;
	assert_int_equal(campaign_for(client, RING, VIP4, VIP6), 0);
	token = cluster_wait_for_holder(0, LEASES(1)).token;
	for (int round = 0; round < 2; round++) {
		assert_int_equal(ringnl_client_announce(client, RING, U64_MAX, false), 0);
		cluster_run_for(LEASES(0.1));
		assert_int_equal(cluster.vip_frame_count, 1);
		ringnl_client_resign(client, RING, RINGNL_RESIGN_STOPPED, nullptr);
		ringnl_client_release(client, RING, token);
	}
}

static void test_rejected_campaign_moves_no_fence(void **state)
{
	struct ringnl_addresses moved = { 2, { parse_address(VIP4), parse_address("192.0.2.1") } };
	struct ringnl_campaign_params params = {};
	struct ringnl_client *client;

	cluster_new(1, 0);
	client = &NODE(0)->client;
	assert_int_equal(campaign_for(client, RING, VIP4, VIP6), 0);
	cluster_wait_for_holder(0, LEASES(1));
	moved.address[0].ifindex = LOOPBACK_IFINDEX;
	assert_int_equal(ringnl_client_campaign(client, RING, &params, &moved, nullptr), -EEXIST);
	assert_int_equal(ringnl_client_announce(client, RING, U64_MAX, false), 0);
	cluster_run_for(LEASES(0.1));
	assert_int_equal(cluster.vip_frame_count, 1);

	moved.count = 1;
	assert_int_equal(ringnl_client_campaign(client, RING, &params, &moved, nullptr), 0);
	assert_int_equal(ringnl_client_announce(client, RING, U64_MAX, false), 0);
	cluster_run_for(LEASES(0.1));
	assert_int_equal(cluster.vip_frame_count, 1);
}

/* Puts eth0, which receives the probes, and d0, for the virtual addresses, in one VRF. */
static void add_vrf(void)
{
	node_exec(NODE(0), "exec ip -batch - <<.\n link add blue up type vrf table 7\n"
			   "link add d0 master blue type dummy\n link set d0 addrgenmode none\n"
			   "link set d0 up\n link set eth0 master blue\n.\n");
}

static void test_fence_covers_vip_in_vrf(void **state)
{
	cluster_new(1, 0);
	add_vrf();
	cluster_start_daemons("--vip " VIP4 "/24%d0 --vip " VIP6 "/64%d0");
	assert_true(receives_probe(0, PROBE_IPV4));
	assert_true(receives_probe(0, PROBE_IPV6));
	node_exec(
		NODE(0),
		"ip -6 route show vrf blue | grep '^2001:db8::/64 dev d0 .*metric 4[0-9]\\{9\\} '");
	cluster_stop_daemon(0, SIGKILL);
	assert_false(receives_probe(0, PROBE_IPV4));
	assert_false(receives_probe(0, PROBE_IPV6));
	assert_true(has_address(0, VIP4) && has_address(0, VIP6));
	wait_until_unpinned(SECONDS(60));
	assert_false(has_address(0, VIP4) || has_address(0, VIP6));
}

static void test_address_in_any_vrf_is_rejected(void **state)
{
	struct ringnl_client *client;

	cluster_new(1, 0);
	client = &NODE(0)->client;
	add_vrf();
	node_exec(NODE(0), "ip address add " VIP4 "/24 dev d0 &&\n"
			   "ip address add " VIP6 "/64 dev d0 nodad");
	assert_int_equal(campaign_for(client, RING, VIP4, "10.0.0.1"), -EEXIST);
	assert_int_equal(campaign_for(client, RING, VIP6, "10.0.0.1"), -EEXIST);
	assert_int_equal(campaign_for(client, RING, "10.0.0.1", VIP6), -EEXIST);
}

/* Moves node 1 off the LAN, to be a container with @address on the bridge br0 of node 0. */
static void add_container(const char *address)
{
	cluster_new(2, 0);
	node_exec(nullptr, "modprobe br_netfilter");
	node_exec(
		NODE(0),
		"exec ip -batch - <<.\n link add br0 up address 02:00:00:00:00:01 type bridge\n"
		"link add inner up master br0 type veth peer name guest netns /proc/%d/fd/%d\n.\n",
		getpid(), NODE(1)->netns);
	node_exec(NODE(1),
		  "exec ip -batch - <<.\n link set eth0 down\n"
		  "link set guest up address 02:00:00:00:00:02\n address add %s/24 dev guest\n.\n",
		  address);
	cluster_run_for(SECONDS(2));
}

/* br_netfilter would otherwise filter the bridge of every later test. */
static int remove_br_netfilter(void **state)
{
	cluster_free(state);
	node_exec(nullptr, "rmmod br_netfilter");
	return 0;
}

/* Gives node 0 a closed fence and no address, as after a leadership. NULL removes the fence. */
static void close_fence_on(const char *ifname)
{
	struct ringnl_addresses fenced = { !!ifname, { parse_address(VIP4) } };

	fenced.address[0].ifindex = ifname ? node_get_ifindex(NODE(0), ifname) : 0;
	assert_client_ok(NODE(0), ringnl_client_campaign(&NODE(0)->client, RING,
							 &(struct ringnl_campaign_params){
								 .is_ineligible = true },
							 &fenced, nullptr));
}

static bool can_container_reach_client(void)
{
	u64 start_ns = get_time_ns();

	assert_int_equal(send_datagram(1, "198.51.100.2", CLIENT4), 0);
	cluster_run_for(LEASES(0.5));
	return cluster.member[0].last_rx_ns[PROBE_IPV4] >= start_ns;
}

static void test_traffic_routed_from_bridge_is_fenced(void **state)
{
	add_container("198.51.100.2");
	node_exec(NODE(0), "ip address add 198.51.100.1/24 dev br0 &&\n"
			   "echo 1 >/proc/sys/net/ipv4/ip_forward");
	node_exec(NODE(1), "ip route add default via 198.51.100.1");
	add_nat();
	assert_true(can_container_reach_client());
	close_fence_on("eth0");
	assert_false(can_container_reach_client());
}

static void test_fence_passes_only_bridged_traffic(void **state)
{
	add_container(VIP4);
	node_exec(NODE(0),
		  "exec ip -batch - <<.\n link set eth0 master br0\n address flush dev eth0\n"
		  "address add 192.0.2.1/24 dev br0\n.\n");
	close_fence_on("br0");
	node_exec(CLIENT, "ping -c 1 " VIP4);
	add_nat();
	assert_false(receives_probe(0, PROBE_IPV4));
	close_fence_on(nullptr);
	assert_true(receives_probe(0, PROBE_IPV4));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CLUSTER_TEST(test_fence_closes_at_deadline),
		CLUSTER_TEST(test_follower_reaches_and_forwards_to_vip),
		CLUSTER_TEST(test_nat_does_not_bypass_fence),
		CLUSTER_TEST(test_socket_bound_to_removed_vip_is_fenced),
		CLUSTER_TEST(test_vip_is_fenced_and_expires_after_sigkill),
		CLUSTER_TEST(test_fence_outlives_ring_and_daemon),
		CLUSTER_TEST(test_new_daemon_adopts_and_removes_fence),
		CLUSTER_TEST(test_rejected_campaign_leaves_no_fence),
		CLUSTER_TEST(test_only_owner_socket_controls_campaign),
		CLUSTER_TEST(test_late_announcement_is_fenced),
		CLUSTER_TEST(test_rejected_campaign_moves_no_fence),
	};
	const struct CMUnitTest non_debug_tests[] = {
		CLUSTER_TEST(test_fence_covers_vip_in_vrf),
		CLUSTER_TEST(test_address_in_any_vrf_is_rejected),
		cmocka_unit_test_teardown(test_traffic_routed_from_bridge_is_fenced,
					  remove_br_netfilter),
		cmocka_unit_test_teardown(test_fence_passes_only_bridged_traffic,
					  remove_br_netfilter),
	};
	int failure_count = cmocka_run_group_tests(tests, nullptr, cluster_unload);

	/* The debug kernel has neither VRFs nor br_netfilter. */
	if (!is_debug_kernel())
		failure_count += cmocka_run_group_tests(non_debug_tests, nullptr, cluster_unload);
	return failure_count;
}
