// SPDX-License-Identifier: GPL-2.0-only
/* Starts a failover tool on each member, and records the changes of leader. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <netlink/msg.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include <linux/rtnetlink.h>

#include "cluster.h"

#define TIMEOUT_NS SECONDS(60)

static void record_role(struct bench_cluster *cluster, struct member *member, bool is_leader)
{
	if (is_leader && !member->is_leader) {
		cluster->takeover_count++;
		cluster->takeover_ns = get_time_ns();
	}
	member->is_leader = is_leader;
}

static void read_log(struct bench_cluster *cluster, struct member *member)
{
	char text[4096];
	ssize_t len = read(member->event_fd, text, sizeof(text));

	if (len <= 0)
		fail_msg("%s exited; last log line: %s", cluster->tool->name, member->line);
	for (const char *byte = text; byte < text + len; byte++) {
		if (*byte != '\n') {
			if (member->line_len < sizeof(member->line) - 1)
				member->line[member->line_len++] = *byte;
			continue;
		}
		member->line[member->line_len] = '\0';
		member->line_len = 0;
		if (strstr(member->line, cluster->tool->leader_text))
			record_role(cluster, member, true);
		else if (strstr(member->line, cluster->tool->follower_text))
			record_role(cluster, member, false);
	}
}

static void read_address(struct bench_cluster *cluster, struct member *member)
{
	struct nlmsghdr change[64];
	struct nlattr *address;

	assert_true(read(member->event_fd, change, sizeof(change)) > 0);
	address = nlmsg_find_attr(change, sizeof(struct ifaddrmsg), IFA_LOCAL);
	if (address && nla_get_u32(address) == inet_addr(VIRTUAL_ADDRESS))
		record_role(cluster, member, change->nlmsg_type == RTM_NEWADDR);
}

/* Waits until @end_ns for events, and handles one batch. Returns false once @end_ns has passed. */
static bool poll_members(struct bench_cluster *cluster, u64 end_ns)
{
	u64 remaining_ns = end_ns - ringnl_min(get_time_ns(), end_ns);
	const struct timespec remaining = { remaining_ns / NSEC_PER_SEC,
					    remaining_ns % NSEC_PER_SEC };
	struct pollfd poll_fds[MEMBER_COUNT];

	for (u32 i = 0; i < MEMBER_COUNT; i++)
		poll_fds[i] = (struct pollfd){ .fd = cluster->member[i].event_fd,
					       .events = POLLIN };
	assert_true(ppoll(poll_fds, MEMBER_COUNT, &remaining, nullptr) >= 0);
	for (u32 i = 0; i < MEMBER_COUNT; i++) {
		if (poll_fds[i].revents && cluster->tool->leader_text)
			read_log(cluster, &cluster->member[i]);
		else if (poll_fds[i].revents)
			read_address(cluster, &cluster->member[i]);
	}
	return get_time_ns() < end_ns;
}

void cluster_watch(struct bench_cluster *cluster, u64 duration_ns)
{
	u64 end_ns = get_time_ns() + duration_ns;

	while (poll_members(cluster, end_ns))
		;
}

void cluster_wait_for_takeover(struct bench_cluster *cluster)
{
	u64 end_ns = get_time_ns() + TIMEOUT_NS;

	for (u32 before = cluster->takeover_count; cluster->takeover_count == before;) {
		if (!poll_members(cluster, end_ns))
			fail_msg("timed out waiting for a member of %s to take over",
				 cluster->tool->name);
	}
}

u32 cluster_wait_until_stable(struct bench_cluster *cluster)
{
	for (u64 end_ns = get_time_ns() + TIMEOUT_NS; get_time_ns() < end_ns;) {
		u32 before = cluster->takeover_count, leader_count = 0, leader = 0;

		cluster_watch(cluster, cluster->tool->settle_ns);
		for (u32 index = 0; index < MEMBER_COUNT; index++) {
			leader_count += cluster->member[index].is_leader;
			leader = cluster->member[index].is_leader ? index : leader;
		}
		if (leader_count == 1 && cluster->takeover_count == before)
			return leader;
	}
	fail_msg("timed out waiting for %s to have one stable leader", cluster->tool->name);
	return 0;
}

struct bench_cluster *cluster_new(void)
{
	struct bench_cluster *cluster = calloc(1, sizeof(*cluster));

	cluster->lan = lan_new(MEMBER_COUNT + 1);
	for (u32 index = 0; index < cluster->lan->node_count; index++)
		node_exec(&cluster->lan->node[index],
			  "ip link set lo up && ip address add %s%u/24 dev eth0", HOST_PREFIX,
			  index + 1);
	return cluster;
}

static int open_address_monitor(const struct node *node)
{
	const struct sockaddr_nl group = { AF_NETLINK, .nl_groups = RTMGRP_IPV4_IFADDR };
	int fd;

	node_enter(node);
	fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
	node_enter(nullptr);
	assert_int_equal(bind(fd, (void *)&group, sizeof(group)), 0);
	return fd;
}

static void start_member(struct bench_cluster *cluster, u32 index)
{
	struct member *member = &cluster->member[index];
	int log[2];

	if (!cluster->tool->leader_text) {
		member->event_fd = open_address_monitor(&cluster->lan->node[index]);
		member->pid = cluster->tool->start(cluster, index, -1);
		return;
	}
	assert_int_equal(pipe(log), 0);
	fcntl(log[0], F_SETFD, FD_CLOEXEC);
	member->event_fd = log[0];
	member->pid = cluster->tool->start(cluster, index, log[1]);
	close(log[1]);
}

void cluster_start(struct bench_cluster *cluster, const char *tool_name)
{
	const struct sched_param max_priority = { sched_get_priority_max(SCHED_FIFO) };

	/* Real-time priority makes the timestamps accurate. The tools do not inherit it. */
	assert_int_equal(sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &max_priority), 0);
	cluster->tool = find_tool_config(tool_name);
	for (u32 index = 0; index < MEMBER_COUNT; index++)
		start_member(cluster, index);
	cluster_wait_for_takeover(cluster);
	cluster_wait_until_stable(cluster);
}

void cluster_free(struct bench_cluster *cluster)
{
	/* SIGTERM only for a tool that must remove the virtual address. */
	for (u32 index = 0; index < MEMBER_COUNT; index++) {
		kill(cluster->member[index].pid, cluster->tool->leader_text ? SIGKILL : SIGTERM);
		wait_for_exit(cluster->member[index].pid);
		close(cluster->member[index].event_fd);
	}
	ring_leave(cluster->lan);
	lan_free(cluster->lan);
	free(cluster);
}
