// SPDX-License-Identifier: GPL-2.0-only
/* Failover time after the leader is disconnected, and spurious failovers under CPU starvation. */
#include <errno.h>
#include <netlink/msg.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include <linux/if_bridge.h>
#include <linux/rtnetlink.h>

#include "cluster.h"

#define HOG_PRIORITY 50

/*
 * Sets the STP @state of a bridge port, which keeps its carrier. lan_disconnect() is unsuitable:
 * deleting a port holds RTNL for about 10 ms, during which no other member can add an address.
 * Returns the time just before the request.
 */
static u64 set_port_state(struct lan *lan, u32 index, u8 state)
{
	struct nl_msg *msg = nlmsg_alloc_simple(RTM_SETLINK, 0);
	struct ifinfomsg link = { .ifi_family = AF_BRIDGE };
	struct nl_sock *route = nl_socket_alloc();
	char port[IF_NAMESIZE];
	u64 start_time_ns;

	snprintf(port, sizeof(port), "p%u", index);
	node_enter(&lan->hub);
	link.ifi_index = if_nametoindex(port);
	assert_int_equal(nl_connect(route, NETLINK_ROUTE), 0);
	node_enter(nullptr);
	nlmsg_append(msg, &link, sizeof(link), NLMSG_ALIGNTO);
	nla_put_u8(msg, IFLA_PROTINFO, state);
	start_time_ns = get_time_ns();
	assert_int_equal(nl_send_sync(route, msg), 0);
	nl_socket_free(route);
	return start_time_ns;
}

static u64 measure_failover_ns(struct bench_cluster *cluster)
{
	u32 leader, takeover_count;
	u64 disconnect_time_ns;

	do {
		leader = cluster_wait_until_stable(cluster);
		takeover_count = cluster->takeover_count;
		cluster_watch(cluster, drand48() * cluster->tool->period_ns);
	} while (cluster->takeover_count != takeover_count);
	disconnect_time_ns = set_port_state(cluster->lan, leader, BR_STATE_DISABLED);
	cluster_wait_for_takeover(cluster);
	set_port_state(cluster->lan, leader, BR_STATE_FORWARDING);
	return cluster->takeover_ns - disconnect_time_ns;
}

void measure_failover(char **args)
{
	struct bench_cluster *cluster = cluster_new();
	u32 failover_count = parse_count(args[1]);
	double *samples = calloc(failover_count, sizeof(*samples));

	srand48(1);
	cluster_start(cluster, args[0]);
	for (u32 i = 0; i < failover_count; i++)
		samples[i] = measure_failover_ns(cluster);
	print_metric(compute_median(samples, failover_count), "failover.%s", args[0]);
	print_metric(samples[failover_count - 1], "failover-worst.%s", args[0]);
	free(samples);
	cluster_free(cluster);
}

/* Counts events, because a starved daemon may keep the virtual address after its lease expires. */
static u32 count_lost_leases(struct bench_cluster *cluster)
{
	struct ringnl_event_message event;
	u32 count = 0;

	for (struct node *node = cluster->lan->node; node < cluster->lan->node + MEMBER_COUNT;
	     node++) {
		int err;

		while ((err = ringnl_client_read_event(&node->client, -1, 0, &event)) !=
		       -ETIMEDOUT) {
			assert_client_ok(node, err);
			count += event.event == RINGNL_EVENT_LOST;
		}
	}
	return count;
}

void measure_starved(char **args)
{
	struct bench_cluster *cluster = cluster_new();
	const struct sched_param priority = { HOG_PRIORITY };
	u32 takeover_count, lost_count = 0;
	pid_t hog;

	cluster_start(cluster, args[0]);
	for (struct node *node = cluster->lan->node; node < cluster->lan->node + MEMBER_COUNT;
	     node++)
		assert_client_ok(node, ringnl_client_subscribe(&node->client));
	takeover_count = cluster->takeover_count;
	hog = node_spawn(nullptr, "exec cat " PROBE_FILE("hog"));
	assert_int_equal(sched_setscheduler(hog, SCHED_FIFO, &priority), 0);
	for (u32 second = parse_count(args[1]); second; second--) {
		cluster_watch(cluster, SECONDS(1));
		lost_count += count_lost_leases(cluster);
	}
	kill(hog, SIGKILL);
	assert_int_equal(wait_for_exit(hog), 128 + SIGKILL);
	cluster_wait_until_stable(cluster);
	lost_count += count_lost_leases(cluster);
	print_metric(ringnl_max(cluster->takeover_count - takeover_count, lost_count), "starved.%s",
		     args[0]);
	cluster_free(cluster);
}
