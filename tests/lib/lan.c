// SPDX-License-Identifier: GPL-2.0-only
/* Creates the namespaces, veth pairs and bridge of a test LAN, and injects faults. */
#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <netlink/route/link.h>
#include <netlink/route/link/bridge.h>
#include <netlink/route/link/veth.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "harness.h"

#define FIRST_MAC 0x020000000001ULL
#define BRIDGE_IFINDEX 5000
#define NODE_IFINDEX 4999
#define BACK_IFINDEX 4998
#define PORT_IFINDEX(index) (BRIDGE_IFINDEX + 1 + (index))

const struct ringnl_keys test_keys = { .count = 1, .key = { "ringnl test key" } };

bool is_debug_kernel(void)
{
	return !access(FAILSLAB, F_OK);
}

u32 scale_iterations(u32 default_count)
{
	return is_debug_kernel() ? default_count / 10 : default_count;
}

void fail_allocations(u32 percent, bool includes_sleeping)
{
	node_exec(nullptr,
		  "cd " FAILSLAB "; set -- $(grep ^ringnl /proc/modules);"
		  "echo $6 >require-start;"
		  "printf 0xffffffff%%08x $((0x${6#0xffffffff} + $2)) >require-end;"
		  "echo 0 >verbose; echo %d >ignore-gfp-wait; echo -1 >times; echo %u >probability",
		  !includes_sleeping, percent);
}

void stop_failing_allocations(void)
{
	node_exec(nullptr, "cd " FAILSLAB "; echo 0 >probability; echo Y >ignore-gfp-wait;"
			   "echo 0 >require-start; echo 0xffffffffffffffff >require-end");
}

void module_load(void)
{
	int module = open("/ringnl.ko", O_RDONLY | O_CLOEXEC);

	assert_true(module >= 0);
	if (syscall(SYS_finit_module, module, "", 0) && errno != EEXIST)
		fail_msg("insmod: %s", strerror(errno));
	close(module);
}

int module_unload(void)
{
	return syscall(SYS_delete_module, "ringnl", O_NONBLOCK) ? -errno : 0;
}

static int open_current_netns(void)
{
	int netns = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);

	assert_true(netns >= 0);
	return netns;
}

void node_enter(const struct node *node)
{
	static int initial_netns;

	initial_netns = initial_netns ?: open_current_netns();
	assert_int_equal(setns(node ? node->netns : initial_netns, CLONE_NEWNET), 0);
}

u32 node_get_ifindex(const struct node *node, const char *ifname)
{
	u32 ifindex;

	node_enter(node);
	ifindex = if_nametoindex(ifname);
	node_enter(nullptr);
	return ifindex;
}

static void write_file(const char *path, const char *text)
{
	int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	assert_true(file >= 0);
	assert_int_equal(write(file, text, strlen(text)), strlen(text));
	close(file);
}

static void write_key_file(void)
{
	char text[2 * RINGNL_KEY_LEN + 1];

	for (int i = 0; i < RINGNL_KEY_LEN; i++)
		sprintf(text + 2 * i, "%02x", test_keys.key[0][i]);
	write_file(KEY_FILE, text);
}

static void create_netns(struct node *node)
{
	node_enter(nullptr);
	assert_int_equal(unshare(CLONE_NEWNET), 0);
	node->netns = open_current_netns();
	/* Without a link-local address there is no neighbour discovery to flood the bridge. */
	write_file("/proc/sys/net/ipv6/conf/default/addr_gen_mode", "1");
}

static struct nl_sock *open_route_socket(const struct node *node)
{
	struct nl_sock *route = nl_socket_alloc();

	node_enter(node);
	assert_int_equal(nl_connect(route, NETLINK_ROUTE), 0);
	node_enter(nullptr);
	return route;
}

/* Sets the link up. @master is the ifindex of its new master, 0 for none, or -1 for no change. */
static void set_up_link(const struct node *node, int ifindex, int master)
{
	struct ifinfomsg link = { .ifi_index = ifindex, .ifi_flags = IFF_UP, .ifi_change = IFF_UP };
	struct nl_msg *msg = nlmsg_alloc_simple(RTM_SETLINK, 0);
	struct nl_sock *route = open_route_socket(node);

	nlmsg_append(msg, &link, sizeof(link), NLMSG_ALIGNTO);
	if (master >= 0)
		nla_put_u32(msg, IFLA_MASTER, master);
	assert_int_equal(nl_send_sync(route, msg), 0);
	nl_socket_free(route);
}

static void add_link(const struct node *node, struct rtnl_link *link)
{
	struct nl_sock *route = open_route_socket(node);

	assert_int_equal(rtnl_link_add(route, link, NLM_F_CREATE | NLM_F_EXCL), 0);
	nl_socket_free(route);
}

static void add_bridge(struct lan *lan)
{
	struct rtnl_link *bridge = rtnl_link_bridge_alloc();

	rtnl_link_set_name(bridge, "br0");
	rtnl_link_set_ifindex(bridge, BRIDGE_IFINDEX);
	add_link(&lan->hub, bridge);
	rtnl_link_put(bridge);
	set_up_link(&lan->hub, BRIDGE_IFINDEX, -1);
}

static void add_node(struct lan *lan, u32 index)
{
	struct node *node = &lan->node[index];

	create_netns(node);
	node->mac = FIRST_MAC + index;
	node->ifindex = NODE_IFINDEX;
}

static void set_link_mac(struct rtnl_link *link, u64 mac)
{
	__be64 bytes = cpu_to_be64(mac);
	struct nl_addr *address = nl_addr_build(AF_LLC, (u8 *)&bytes + 2, 6);

	rtnl_link_set_addr(link, address);
	nl_addr_put(address);
}

/* Creates eth0 in @node, with the peer @peer_name in @peer_node. The peer stays down. */
static void add_veth_pair(struct node *node, struct node *peer_node, const char *peer_name,
			  int peer_ifindex)
{
	struct rtnl_link *end = rtnl_link_veth_alloc(), *eth0 = rtnl_link_veth_get_peer(end);

	rtnl_link_set_name(end, peer_name);
	rtnl_link_set_ifindex(end, peer_ifindex);
	if (peer_node->mac)
		set_link_mac(end, peer_node->mac);
	rtnl_link_set_name(eth0, "eth0");
	rtnl_link_set_ifindex(eth0, node->ifindex);
	set_link_mac(eth0, node->mac);
	rtnl_link_set_ns_fd(eth0, node->netns);
	add_link(peer_node, end);
	rtnl_link_put(eth0);
	rtnl_link_veth_release(end);
	set_up_link(node, node->ifindex, -1);
}

static void attach_to_bridge(struct lan *lan, u32 index)
{
	char name[IF_NAMESIZE];

	snprintf(name, sizeof(name), "p%u", index);
	add_veth_pair(&lan->node[index], &lan->hub, name, PORT_IFINDEX(index));
	lan_reconnect(lan, index);
}

static void reopen_client(struct node *node)
{
	if (node->netns < 0)
		return;
	ringnl_client_close(&node->client);
	node_enter(node);
	assert_client_ok(node, ringnl_client_open(&node->client));
}

void lan_reopen_clients(struct lan *lan)
{
	reopen_client(&lan->hub);
	for (u32 index = 0; index < lan->node_count; index++)
		reopen_client(&lan->node[index]);
	node_enter(nullptr);
}

/* The kernel delays a carrier change by up to a second, unless the link is queried. */
static void wait_for_carrier(const struct node *node, int ifindex)
{
	struct nl_sock *route = open_route_socket(node);
	u64 end_ns = get_time_ns() + MS(30000);

	for (bool is_running = false; !is_running; sleep_ns(is_running ? 0 : MS(10))) {
		struct rtnl_link *link;

		assert_true(get_time_ns() < end_ns);
		assert_int_equal(rtnl_link_get_kernel(route, ifindex, nullptr, &link), 0);
		is_running = rtnl_link_get_operstate(link) == 6; /* IF_OPER_UP */
		rtnl_link_put(link);
	}
	nl_socket_free(route);
}

static struct lan *create_nodes(u32 count)
{
	struct lan *lan = calloc(1, sizeof(*lan) + count * sizeof(struct node));
	const struct rlimit file_limit = { 16384, 16384 };

	assert_int_equal(setrlimit(RLIMIT_NOFILE, &file_limit), 0);
	module_load();
	write_key_file();
	lan->hub.netns = -1;
	for (; lan->node_count < count; lan->node_count++)
		add_node(lan, lan->node_count);
	return lan;
}

struct lan *lan_new_cabled(u32 count)
{
	struct lan *lan = create_nodes(count);

	lan->back_ifindex = BACK_IFINDEX;
	for (u32 index = 0; index < count; index++) {
		struct node *next = &lan->node[(index + 1) % count];

		add_veth_pair(&lan->node[index], next, "eth1", BACK_IFINDEX);
		set_up_link(next, BACK_IFINDEX, -1);
		wait_for_carrier(&lan->node[index], NODE_IFINDEX);
		wait_for_carrier(next, BACK_IFINDEX);
	}
	lan_reopen_clients(lan);
	return lan;
}

struct lan *lan_new(u32 count)
{
	struct lan *lan = create_nodes(count);

	create_netns(&lan->hub);
	write_file("/proc/sys/net/ipv6/conf/default/disable_ipv6", "1");
	add_bridge(lan);
	for (u32 index = 0; index < count; index++)
		attach_to_bridge(lan, index);
	for (u32 index = 0; index < count; index++) {
		wait_for_carrier(&lan->node[index], NODE_IFINDEX);
		wait_for_carrier(&lan->hub, PORT_IFINDEX(index));
	}
	lan_reopen_clients(lan);
	return lan;
}

void node_delete(struct node *node)
{
	if (node->netns < 0)
		return;
	ringnl_client_close(&node->client);
	close(node->netns);
	*node = (struct node){ .netns = -1, .mac = node->mac };
}

void lan_free(struct lan *lan)
{
	node_enter(nullptr);
	for (u32 index = 0; index < lan->node_count; index++)
		node_delete(&lan->node[index]);
	node_delete(&lan->hub);
	free(lan);
}

void lan_disconnect(struct lan *lan, u32 index)
{
	set_up_link(&lan->hub, PORT_IFINDEX(index), 0);
}

void lan_reconnect(struct lan *lan, u32 index)
{
	set_up_link(&lan->hub, PORT_IFINDEX(index), BRIDGE_IFINDEX);
}

int lan_reset(void **state)
{
	struct lan *lan = *state;

	for (u32 index = 0; index < lan->node_count; index++)
		lan_reconnect(lan, index);
	ring_leave(lan);
	return 0;
}

int lan_tear_down(void **state)
{
	lan_free(*state);
	return 0;
}

void lan_set_netem(struct lan *lan, u32 count, const char *options)
{
	FILE *batch = fopen("/tmp/netem", "w");

	assert_non_null(batch);
	for (u32 index = 0; index < count; index++) {
		if (options)
			fprintf(batch, "qdisc replace dev p%u root netem %s\n", index, options);
		else
			fprintf(batch, "qdisc del dev p%u root\n", index);
	}
	fclose(batch);
	node_exec(&lan->hub, "tc -batch /tmp/netem");
}
