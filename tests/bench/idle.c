// SPDX-License-Identifier: GPL-2.0-only
/* Steady-state cost of a failover tool: CPU time, memory, and overhead on other traffic. */
#include <arpa/inet.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cluster.h"

#define WINDOW_NS SECONDS(5)
#define START_UP_NS SECONDS(10) /* keepalived repeats its gratuitous ARP after 5 s */
#define ECHO_COUNT 200
#define ECHO_SAMPLE_COUNT 21

/* Sums the fields of a /proc file that match @names. They are in KiB. */
#define SUM_OF(names) "awk '/^(" names "):/ { sum += $2 } END { print sum; exit !sum }'"
#define PID_AND_CHILDREN "%d $(cat /proc/%d/task/*/children)"

static double get_process_bytes(pid_t pid)
{
	return 1024 * read_shell_number(
			      SUM_OF("Pss") " $(printf '/proc/%%s/smaps_rollup ' " PID_AND_CHILDREN
					    ")",
			      pid, pid);
}

static double get_kernel_bytes(void)
{
	return 1024 * read_shell_number("echo >/proc/sys/vm/stat_refresh; " SUM_OF(
			      "Slab|VmallocUsed") " /proc/meminfo");
}

/*
 * One ring is too small to show in the kernel's totals, so this averages over the maximum number.
 */
static double measure_ring_bytes(struct lan *lan)
{
	double before = get_kernel_bytes();

	join_more_rings(lan, MEMBER_COUNT, RINGNL_MAX_RINGS - 1);
	return (get_kernel_bytes() - before) / (RINGNL_MAX_RINGS - 1);
}

void measure_idle(char **args)
{
	struct bench_cluster *cluster = cluster_new();
	double baseline_ns, bytes = 0;

	sleep_ns(START_UP_NS);
	baseline_ns = measure_idle_busy_ns(WINDOW_NS);
	cluster_start(cluster, args[0]);
	cluster_watch(cluster, START_UP_NS);
	print_metric((measure_idle_busy_ns(WINDOW_NS) - baseline_ns) * NSEC_PER_SEC / WINDOW_NS,
		     "rest.%s", args[0]);
	for (u32 index = 0; index < MEMBER_COUNT; index++)
		bytes += get_process_bytes(cluster->member[index].pid);
	print_metric(bytes / MEMBER_COUNT, "memory-process.%s", args[0]);
	if (!strncmp(args[0], "ringnl", strlen("ringnl"))) {
		print_metric(read_shell_number("cat /sys/module/ringnl/coresize"), "memory-module");
		print_metric(measure_ring_bytes(cluster->lan), "memory-ring");
	}
	cluster_free(cluster);
}

static int open_socket(const struct node *node, int type)
{
	int fd;

	node_enter(node);
	fd = socket(AF_INET, type | SOCK_CLOEXEC, 0);
	node_enter(nullptr);
	return fd;
}

/* Connects a socket of the client node to the host address of member @index. */
static void connect_to(struct lan *lan, u32 index, int type, int *client, int *server)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = inet_addr(HOST_PREFIX "1") };
	int listener = open_socket(&lan->node[index], type);
	socklen_t len = sizeof(address);

	address.sin_addr.s_addr = htonl(ntohl(address.sin_addr.s_addr) + index);
	*client = open_socket(&lan->node[MEMBER_COUNT], type);
	assert_int_equal(bind(listener, (void *)&address, len), 0);
	assert_int_equal(getsockname(listener, (void *)&address, &len), 0);
	if (type == SOCK_STREAM)
		assert_int_equal(listen(listener, 1), 0);
	assert_int_equal(connect(*client, (void *)&address, len), 0);
	if (type == SOCK_STREAM) {
		*server = accept(listener, nullptr, nullptr);
		close(listener);
		return;
	}
	assert_int_equal(getsockname(*client, (void *)&address, &len), 0);
	assert_int_equal(connect(listener, (void *)&address, len), 0);
	*server = listener;
}

static void transfer_data(int from, int to, size_t len)
{
	static char data[32768];

	assert_int_equal(send(from, data, len, 0), len);
	assert_int_equal(recv(to, data, len, MSG_WAITALL), len);
}

/* One process has both sockets, so that context switches do not dilute the fence's overhead. */
static double measure_echo_ns(struct lan *lan, u32 index, int type, size_t len)
{
	double samples[ECHO_SAMPLE_COUNT];
	int client, server;

	connect_to(lan, index, type, &client, &server);
	for (u32 i = 0; i < ECHO_SAMPLE_COUNT; i++) {
		u64 start_time_ns = get_time_ns();

		for (u32 echo = 0; echo < ECHO_COUNT; echo++) {
			transfer_data(client, server, len);
			transfer_data(server, client, len);
		}
		samples[i] = (double)(get_time_ns() - start_time_ns) / ECHO_COUNT;
	}
	close(client);
	close(server);
	return compute_median(samples, ECHO_SAMPLE_COUNT);
}

static void measure_echoes(struct lan *lan, u32 index, const char *state)
{
	print_metric(measure_echo_ns(lan, index, SOCK_DGRAM, 64), "fence.udp.%s", state);
	print_metric(measure_echo_ns(lan, index, SOCK_STREAM, 32768), "fence.tcp.%s", state);
}

void measure_fence(char **args)
{
	struct bench_cluster *cluster = cluster_new();

	measure_echoes(cluster->lan, 0, "without");
	cluster_start(cluster, "ringnl-default");
	assert_int_equal(sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){}), 0);
	measure_echoes(cluster->lan, cluster_wait_until_stable(cluster), "with");
	cluster_free(cluster);
}
