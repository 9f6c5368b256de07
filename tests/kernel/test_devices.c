// SPDX-License-Identifier: GPL-2.0-only
/* Changes to a ring's interface, and the device types on which a ring works. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "forge.h"

#define NODE_COUNT 3

/* A fault must occur during the election, and on the debug kernel one command can take seconds. */
#define LONG_ROUND_NS MS(5000)
#define RANDOM_FAULT_COUNT ringnl_max(scale_iterations(30), 10)
#define CARRIER_DELAY_NS MS(1200) /* the kernel delays a carrier change by up to 1 s */

/* The MAC address of extra interface @k of node @index: 02:00:00:00:0k:0$N in the scripts. */
#define EXTRA_MAC(k, index) (0x020000000001ULL + ((k) << 8) + (index))

#define MAKE_ETH0                                                                  \
	"ip link add eth0 index $IFINDEX address 02:00:00:00:00:0$N up type veth " \
	"peer name $PORT index $PORT_IFINDEX netns $HUB"

/* Scripts run in the target node's namespace, or repair_script in the hub's if repairs_in_hub. */
struct device_fault {
	const char *name;
	const char *script;
	const char *repair_script;
	bool repairs_in_hub;
	const char *link_error; /* the ring stays joined, and reports this error */
	const char *leave_reason; /* the module leaves the ring, with this reason */
	bool unloads_module;
	bool deletes_netns;
};

static const struct device_fault faults[] = {
	{ "down", "ip link set eth0 down", "ip link set eth0 up", .link_error = "is down" },
	{ "renamed", "printf 'link set %s\n' 'eth0 down' 'eth0 name lan0' 'lan0 up' | ip -batch -",
	  "printf 'link set %s\n' 'lan0 down' 'lan0 name eth0' 'eth0 up' | ip -batch -" },
	{ "MAC address changed", "ip link set eth0 address 02:aa:bb:cc:dd:ee",
	  "ip link set eth0 address 02:00:00:00:00:0$N", .link_error = "address has changed" },
	{ "minimum MTU", "ip link set eth0 mtu 1280", "ip link set eth0 mtu 1500" },
	{ "MTU below the minimum", "ip link set eth0 mtu 1279", "ip link set eth0 mtu 1500",
	  .link_error = "MTU" },
	{ "enslaved to a bridge",
	  "printf 'link %s\n' 'add br9 type bridge' 'set eth0 master br9' | ip -batch -",
	  "printf 'link %s\n' 'set eth0 nomaster' 'del br9' | ip -batch -",
	  .link_error = "port of" },
	{ "removed", "ip link del eth0", MAKE_ETH0, .leave_reason = "removed" },
	{ "moved to another namespace", "ip link set eth0 netns $HUB",
	  "ip link set eth0 netns $NODE up", .repairs_in_hub = true, .leave_reason = "moved away" },
	{ "namespace deleted", .repair_script = MAKE_ETH0, .deletes_netns = true },
	{ "module unloaded", .leave_reason = "module was removed", .unloads_module = true },
};

struct device_type {
	const char *name;
	const char *script; /* creates the interface "top" */
};

#define ADD_TOP "ip link add top address 02:00:00:00:01:0$N up "

static const struct device_type device_types[] = {
	{ "ring on a VLAN", ADD_TOP "link eth0 type vlan id 100" },
	{ "ring on a VLAN without reorder_hdr",
	  ADD_TOP "link eth0 type vlan id 100 reorder_hdr off" },
	{ "ring on a macvlan", ADD_TOP "link eth0 type macvlan" },
	{ "ring on a bridge", ADD_TOP "type bridge; ip link set eth0 master top" },
	{ "ring on a bond", ADD_TOP
	  "type bond mode active-backup; ip link set eth0 down; ip link set eth0 master top" },
	{ "ring on a VXLAN",
	  ADD_TOP "type vxlan id 1 dstport 4789; ip address add 192.0.2.$N/24 dev eth0\n"
		  "for n in 1 2 3; do\n"
		  "[ $n = $N ] || echo fdb add 02:00:00:00:01:0$n dev top dst 192.0.2.$n\n"
		  "done | bridge -batch -" },
};

static struct lan *lan;
static u32 port_ifindex[NODE_COUNT];

#define PORT_NAME(index) ((char[]){ 'p', '0' + (index), '\0' })

static int set_up(void **state)
{
	lan = lan_new(NODE_COUNT);
	for (u32 index = 0; index < NODE_COUNT; index++)
		port_ifindex[index] = node_get_ifindex(&lan->hub, PORT_NAME(index));
	return 0;
}

static int tear_down(void **state)
{
	lan_free(lan);
	return 0;
}

static void run_script(const struct node *node, u32 index, const char *script)
{
	char output[512];

	if (node_run(node, output, sizeof(output),
		     "set -e; N=%u IFINDEX=%u PORT=p%u PORT_IFINDEX=%u fd=/proc/%d/fd;"
		     "HUB=$fd/%d NODE=$fd/%d; %s",
		     index + 1, lan->node[0].ifindex, index, port_ifindex[index], getpid(),
		     lan->hub.netns, lan->node[index].netns, script))
		fail_msg("%s: %s", script, output);
}

static void elect_and_check(const char *alg, u32 node_count)
{
	struct ringnl_outcome outcome = node_elect(lan->node, alg, nullptr);

	assert_int_equal(outcome.node_count, node_count);
	assert_int_equal(outcome.leader, node_count);
	assert_ring_leader(lan, node_count, node_count);
}

static void inject_fault(const struct device_fault *fault, u32 index)
{
	u64 end_ns = get_time_ns() + MS(30000);
	int err;

	if (fault->script)
		run_script(&lan->node[index], index, fault->script);
	if (fault->deletes_netns)
		node_delete(&lan->node[index]);
	for (; fault->deletes_netns && node_get_ifindex(&lan->hub, PORT_NAME(index));
	     sleep_ns(MS(10)))
		assert_true(get_time_ns() < end_ns);
	/* A dump in progress holds a reference to the module. */
	for (; fault->unloads_module && (err = module_unload()); sleep_ns(MS(1)))
		assert_true(err == -EWOULDBLOCK && get_time_ns() < end_ns);
}

static void replace_netns(struct node *node)
{
	assert_int_equal(unshare(CLONE_NEWNET), 0);
	node->netns = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
	node->ifindex = lan->node[0].ifindex;
	assert_client_ok(node, ringnl_client_open(&node->client));
	node_enter(nullptr);
}

/* Joins again only if @fault removed the ring. */
static void repair_fault(const struct device_fault *fault, u32 index, enum shape shape)
{
	if (fault->deletes_netns)
		replace_netns(&lan->node[index]);
	if (fault->repair_script)
		run_script(fault->repairs_in_hub ? &lan->hub : &lan->node[index], index,
			   fault->repair_script);
	if (fault->unloads_module) {
		module_load();
		lan_reopen_clients(lan);
	}
	lan_reconnect(lan, index);
	if (fault->leave_reason || fault->deletes_netns)
		ring_join(lan, nullptr, NODE_COUNT, shape);
}

static void assert_event_received(struct nl_sock *listener, enum ringnl_event event,
				  const char *reason)
{
	struct netlink_event received;

	while (netlink_read_event(listener, &received)) {
		if (received.event == event && strstr(received.reason, reason))
			return;
	}
	fail_msg("no event of type %d has the reason \"%s\"", event, reason);
}

static void assert_reported(const struct device_fault *fault, struct node *node,
			    struct nl_sock *listener)
{
	struct ringnl_ring_state state;
	u64 call_id;

	if (fault->link_error) {
		assert_event_received(listener, RINGNL_EVENT_INTERFACE, fault->link_error);
		assert_contains(node_get_state(node).link_error, fault->link_error);
	} else if (fault->leave_reason) {
		assert_event_received(listener, RINGNL_EVENT_LEFT, fault->leave_reason);
	} else {
		state = node_get_state(node);
		assert_string_equal(state.link_error, "");
		assert_int_equal(node_get_ifindex(node, state.ifname), node->ifindex);
		return;
	}
	if (!fault->unloads_module)
		assert_int_equal(ringnl_client_elect(&node->client, RING, "lcr",
						     &(struct ringnl_elect_params){}, &call_id),
				 fault->link_error ? -ENETDOWN : -ENOENT);
}

static void assert_call_ends(const struct device_fault *fault, u32 target_index, u64 call_id,
			     u64 fault_delay_ns)
{
	struct ringnl_outcome outcome;

	if (fault->unloads_module || (fault->leave_reason && !target_index))
		return;
	outcome = node_wait_for_outcome(lan->node, call_id);
	if (!fault->link_error && !fault->leave_reason && !fault->deletes_netns) {
		assert_int_equal(outcome.state, RINGNL_CALL_DONE);
		assert_int_equal(outcome.leader, NODE_COUNT);
		assert_true(fault_delay_ns < outcome.elapsed_ns);
		assert_true(outcome.elapsed_ns > NODE_COUNT * LONG_ROUND_NS);
		return;
	}
	assert_int_equal(outcome.state, RINGNL_CALL_FAILED);
	assert_int_equal(outcome.fault.cause, RINGNL_CAUSE_NO_REPLY);
	assert_int_equal(outcome.fault.other_mac, lan->node[1].mac);
}

static void inject_and_repair_fault(const struct device_fault *fault, u32 target_index,
				    bool is_electing)
{
	const struct ringnl_elect_params slow_params = { .round_ns = LONG_ROUND_NS };
	struct node *node = &lan->node[target_index];
	/* A socket would keep its namespace alive. */
	struct nl_sock *listener = fault->deletes_netns ? nullptr : netlink_open_listener(node);
	u64 start_time_ns = get_time_ns(),
	    call_id = is_electing ? node_start_election(lan->node, "lcr", &slow_params) : 0;

	sleep_ns(MS(100));
	inject_fault(fault, target_index);
	if (listener)
		assert_reported(fault, node, listener);
	nl_socket_free(listener);
	if (call_id)
		assert_call_ends(fault, target_index, call_id, get_time_ns() - start_time_ns);
	repair_fault(fault, target_index, TWO_WAY);
	assert_string_equal(node_get_state(node).link_error, "");
	elect_and_check("hs", NODE_COUNT);
}

static void test_ring_recovers_from_device_fault(void **state)
{
	const struct device_fault *fault = *state;

	ring_join(lan, nullptr, NODE_COUNT, TWO_WAY);
	elect_and_check("hs", NODE_COUNT);
	inject_and_repair_fault(fault, 1, false);
	inject_and_repair_fault(fault, 1, true);
	if (!fault->deletes_netns)
		inject_and_repair_fault(fault, 0, true);
}

struct load_generator {
	bool should_stop;
	u32 call_count, result_count, wrong_result_count;
};

static void elect_and_query(struct ringnl_client *client, struct load_generator *generator)
{
	static const char *const algs[] = { "hs", "lcr", "bully", "flood" };
	const struct ringnl_elect_params params = {
		.round_ns = generator->call_count % 4 ? MS(15) : 0,
		.timeout_ns = MS(300),
		.watch_ns = generator->call_count % 3 ? 0 : MS(50),
	};
	const char *alg = algs[generator->call_count++ % ARRAY_SIZE(algs)];
	struct ringnl_peer_state *peers;
	struct ringnl_outcome outcome;
	struct ringnl_ring_stats stats;
	u32 max_id = 0;
	u64 call_id;

	if (ringnl_client_elect(client, RING, alg, &params, &call_id))
		return;
	if (ringnl_client_list_peers(client, RING, &peers) >= 0)
		free(peers);
	ringnl_client_get_stats(client, RING, &stats);
	if (ringnl_client_wait_for_outcome(client, RING, call_id, -1, &outcome) ||
	    outcome.state != RINGNL_CALL_DONE)
		return;
	for (u32 i = 0; i < outcome.id_count; i++)
		max_id = ringnl_max(max_id, outcome.ids[i]);
	generator->result_count++;
	/* If bully lost a member after discovery, outcome.ids does not show which. */
	generator->wrong_result_count += outcome.node_count == outcome.id_count &&
					 outcome.leader != max_id;
}

static void *generate_load(void *argument)
{
	struct load_generator *generator = argument;

	node_enter(lan->node);
	for (; !__atomic_load_n(&generator->should_stop, __ATOMIC_RELAXED); sleep_ns(MS(3))) {
		struct ringnl_client client = {};

		if (!ringnl_client_open(&client))
			elect_and_query(&client, generator);
		ringnl_client_close(&client);
	}
	return nullptr;
}

static void test_random_faults_cause_no_wrong_result(void **state)
{
	static struct load_generator generator;
	pthread_t thread;
	u64 rng_state = 1;

	ring_join(lan, nullptr, NODE_COUNT, MEMBERS);
	assert_int_equal(pthread_create(&thread, nullptr, generate_load, &generator), 0);
	for (u32 i = 0; i < RANDOM_FAULT_COUNT; i++) {
		const struct device_fault *fault = &faults[i % ARRAY_SIZE(faults)];
		u32 target_index = fault->deletes_netns ? 1 :
							  ringnl_splitmix(&rng_state) % NODE_COUNT;

		sleep_ns(ringnl_splitmix(&rng_state) % MS(200));
		inject_fault(fault, target_index);
		sleep_ns(ringnl_splitmix(&rng_state) % MS(50));
		repair_fault(fault, target_index, MEMBERS);
	}
	__atomic_store_n(&generator.should_stop, true, __ATOMIC_RELAXED);
	pthread_join(thread, nullptr);
	assert_true(generator.result_count > 0);
	assert_int_equal(generator.wrong_result_count, 0);
	sleep_ns(CARRIER_DELAY_NS);
	elect_and_check("hs", NODE_COUNT);
}

static void join_on_upper_device(u32 index)
{
	struct ringnl_ring_settings settings;

	init_ring_settings(lan, index, nullptr, NODE_COUNT, MEMBERS, &settings);
	settings.ifindex = node_get_ifindex(&lan->node[index], "top");
	for (u32 member = 0; member < NODE_COUNT; member++)
		settings.members[member].mac = EXTRA_MAC(1, member);
	node_join(&lan->node[index], &settings);
}

static void test_ring_works_on_device_type(void **state)
{
	const struct device_type *device_type = *state;

	for (u32 index = 0; index < NODE_COUNT; index++) {
		run_script(&lan->node[index], index, device_type->script);
		join_on_upper_device(index);
	}
	sleep_ns(CARRIER_DELAY_NS);
	elect_and_check("hs", NODE_COUNT);
	elect_and_check("bully", NODE_COUNT);
}

static void test_unsuitable_device_is_rejected(void **state)
{
	struct ringnl_ring_settings settings;

	run_script(lan->node, 0, ADD_TOP "type bridge; ip link set eth0 master top");
	init_ring_settings(lan, 0, nullptr, NODE_COUNT, TWO_WAY, &settings);
	assert_int_equal(ringnl_client_join(&lan->node->client, RING, &settings), -EINVAL);
	assert_contains(lan->node->client.error, "port of");
	settings.ifindex = node_get_ifindex(lan->node, "lo");
	assert_int_equal(ringnl_client_join(&lan->node->client, RING, &settings), -EINVAL);
	assert_contains(lan->node->client.error, "not Ethernet");
}

static bool is_frame_counted(const struct raw_frame *frame)
{
	struct ringnl_stats before = node_get_stats(lan->node), after;
	int port_fd = forge_open_socket(&lan->hub, "p0");

	forge_send(port_fd, frame);
	close(port_fd);
	sleep_ns(MS(200));
	after = node_get_stats(lan->node);
	return memcmp(&before, &after, sizeof(after));
}

static void test_ring_receives_only_from_its_device(void **state)
{
	static const u8 vlan_tag[] = { 0x81, 0x00, 0, 100 };
	static const char *const devices[] = { "eth0", "eth0.100", "top" };
	struct raw_frame hellos[] = {
		forge_frame(lan->node[1].mac, lan->node[0].mac, RINGNL_KIND_HELLO, 0),
		forge_frame(lan->node[1].mac, lan->node[0].mac, RINGNL_KIND_HELLO, 0),
		forge_frame(lan->node[1].mac, EXTRA_MAC(1, 0), RINGNL_KIND_HELLO, 0),
	};
	u8 *type = hellos[1].bytes + 2 * ETH_ALEN;
	struct ringnl_ring_settings settings;

	memmove(type + sizeof(vlan_tag), type, hellos[1].len);
	memcpy(type, vlan_tag, sizeof(vlan_tag));
	hellos[1].len += sizeof(vlan_tag);
	run_script(lan->node, 0,
		   ADD_TOP
		   "link eth0 type macvlan; ip link add eth0.100 up link eth0 type vlan id 100");
	init_ring_settings(lan, 0, nullptr, NODE_COUNT, TWO_WAY, &settings);
	for (u32 joined = 0; joined < ARRAY_SIZE(devices); joined++) {
		settings.ifindex = node_get_ifindex(lan->node, devices[joined]);
		node_join(lan->node, &settings);
		for (u32 sent = 0; sent < ARRAY_SIZE(hellos); sent++)
			assert_int_equal(is_frame_counted(&hellos[sent]), sent == joined);
	}
}

#define ADD_VETH_PAIR                                              \
	"ip link add out address 02:00:00:00:01:0%u up type veth " \
	"peer name in address 02:00:00:00:02:0%u netns /proc/%d/fd/%d"

static void join_over_veth_pairs(u32 index, u32 count)
{
	struct node *node = &lan->node[index];
	struct ringnl_ring_settings settings = {
		.ifindex = node_get_ifindex(node, "out"),
		.id = index + 1,
		.keys = test_keys,
		.next = { EXTRA_MAC(2, (index + 1) % count), node_get_ifindex(node, "out") },
		.prev = { EXTRA_MAC(1, (index + count - 1) % count), node_get_ifindex(node, "in") },
	};

	node_join(node, &settings);
}

static void test_ring_works_on_point_to_point_links(void **state)
{
	u32 count = (uintptr_t)*state;

	for (u32 index = 0; index < count; index++) {
		u32 next = (index + 1) % count;

		node_exec(&lan->node[index], ADD_VETH_PAIR, index + 1, next + 1, getpid(),
			  lan->node[next].netns);
	}
	for (u32 index = 0; index < count; index++) {
		node_exec(&lan->node[index], "ip link set in up");
		join_over_veth_pairs(index, count);
	}
	elect_and_check("lcr", count);
	elect_and_check("hs", count);
	assert_int_equal(node_elect(lan->node, "echo", nullptr).node_count, count);
	assert_int_equal(node_elect(lan->node, "lasvegas", nullptr).node_count, count);

	/* Deleting either of its interfaces removes the ring. */
	node_exec(lan->node, "ip link del in");
	assert_int_equal(ringnl_client_leave(&lan->node->client, RING), -ENOENT);
}

static void test_rings_in_one_namespace_are_independent(void **state)
{
	static const char *const names[] = { "red", "green", "blue" };
	static const u32 ids[][NODE_COUNT] = { { 9, 1, 2 }, { 1, 8, 2 }, { 1, 2, 7 } };
	const struct ringnl_elect_params slow_params = { .round_ns = LONG_ROUND_NS };
	struct ringnl_client *caller = &lan->node->client;
	struct ringnl_ring_settings settings;
	struct ringnl_outcome outcome;
	u64 call_ids[ARRAY_SIZE(names)];

	for (u32 ring = 0; ring < ARRAY_SIZE(names); ring++) {
		for (u32 index = 0; index < NODE_COUNT; index++) {
			struct node *node = &lan->node[index];

			init_ring_settings(lan, index, ids[ring], NODE_COUNT, TWO_WAY, &settings);
			settings.keys.key[0][0] += ring;
			assert_client_ok(node,
					 ringnl_client_join(&node->client, names[ring], &settings));
		}
		assert_client_ok(lan->node, ringnl_client_elect(caller, names[ring], "lcr",
								&slow_params, &call_ids[ring]));
	}
	assert_client_ok(&lan->node[1], ringnl_client_leave(&lan->node[1].client, "green"));
	sleep_ns((NODE_COUNT + 1) * LONG_ROUND_NS);
	for (u32 ring = 0; ring < ARRAY_SIZE(names); ring++) {
		assert_client_ok(lan->node,
				 ringnl_client_get_outcome(caller, names[ring], &outcome));
		assert_int_equal(outcome.call_id, call_ids[ring]);
		assert_int_equal(outcome.state, ring == 1 ? RINGNL_CALL_FAILED : RINGNL_CALL_DONE);
		assert_int_equal(outcome.leader, ring == 1 ? 0 : ids[ring][ring]);
	}
}

static void test_repeated_join_changes_nothing(void **state)
{
	const struct ringnl_elect_params slow_params = { .round_ns = MS(300) };

	for (enum shape shape = TWO_WAY; shape <= MEMBERS; shape++) {
		struct nl_sock *listener;
		struct netlink_event received;
		u64 call_id;

		ring_join(lan, nullptr, NODE_COUNT, shape);
		elect_and_check("lcr", NODE_COUNT);
		listener = netlink_open_listener(&lan->node[1]);
		call_id = node_start_election(lan->node, "lcr", &slow_params);
		sleep_ns(MS(100));
		ring_join(lan, nullptr, NODE_COUNT, shape);
		assert_false(netlink_read_event(listener, &received));
		assert_ring_leader(lan, NODE_COUNT, NODE_COUNT);
		assert_int_equal(node_wait_for_outcome(lan->node, call_id).attempt_count, 1);
		nl_socket_free(listener);
	}
}

#define NAMED_TEST(name, test, state) \
	((struct CMUnitTest){ name, test, set_up, tear_down, (void *)(state) })
#define TEST(test) NAMED_TEST(#test, test, nullptr)

int main(void)
{
	struct CMUnitTest tests[8 + ARRAY_SIZE(faults) + ARRAY_SIZE(device_types)] = {
		TEST(test_unsuitable_device_is_rejected),
		TEST(test_ring_receives_only_from_its_device),
		TEST(test_rings_in_one_namespace_are_independent),
		TEST(test_repeated_join_changes_nothing),
		NAMED_TEST("1 point-to-point link", test_ring_works_on_point_to_point_links, 1),
		NAMED_TEST("2 point-to-point links", test_ring_works_on_point_to_point_links, 2),
		NAMED_TEST("3 point-to-point links", test_ring_works_on_point_to_point_links, 3),
	};
	struct CMUnitTest *next = tests;

	while (next->name)
		next++;
	for (u32 i = 0; i < ARRAY_SIZE(device_types); i++)
		*next++ = NAMED_TEST(device_types[i].name, test_ring_works_on_device_type,
				     &device_types[i]);
	for (u32 i = 0; i < ARRAY_SIZE(faults); i++)
		*next++ = NAMED_TEST(faults[i].name, test_ring_recovers_from_device_fault,
				     &faults[i]);
	*next = TEST(test_random_faults_cause_no_wrong_result);
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
