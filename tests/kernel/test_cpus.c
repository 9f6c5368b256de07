// SPDX-License-Identifier: GPL-2.0-only
/* Races that need two CPUs: event overload, and the removal of a busy CPU, ring or module. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "forge.h"
#include "storm.h"

#define NODE_COUNT (is_debug_kernel() ? 16 : 48)
#define HOTPLUG_COUNT (is_debug_kernel() ? 6 : 20)
#define CPU1_ONLINE "/sys/devices/system/cpu/cpu1/online"
#define MAX_RESULT_COUNT 50000
#define IDLE_LISTENER_COUNT 500

static struct lan *lan;

static int set_up(void **state)
{
	assert_true(move_to_cpu(1));
	assert_true(move_to_cpu(0));
	lan = lan_new(NODE_COUNT);
	*state = lan;
	return 0;
}

/* bully keeps rings on the transmit wait list, and hs keeps their timers armed. */
static void test_elections_survive_cpu_hotplug(void **state)
{
	ring_join(lan, nullptr, NODE_COUNT, MEMBERS);
	for (u32 i = 0; i < HOTPLUG_COUNT; i++) {
		const struct ringnl_elect_params params = { .alg = i % 2 ? &ringnl_hs :
									   &ringnl_bully };
		pid_t hotplug_pid;
		int status;

		assert_true(move_to_cpu(1));
		hotplug_pid = node_spawn(nullptr,
					 "echo 0 >" CPU1_ONLINE " && echo 1 >" CPU1_ONLINE);
		do {
			assert_int_equal(elect_and_compare_with_sim(lan, &params, nullptr,
								    NODE_COUNT, MEMBERS)
						 .node_count,
					 NODE_COUNT);
		} while (!waitpid(hotplug_pid, &status, WNOHANG));
		assert_int_equal(status, 0);
	}
}

static void assert_ring_is_usable(void)
{
	ring_join(lan, nullptr, 3, TWO_WAY);
	node_elect(lan->node, "lcr-async", nullptr);
	assert_ring_leader(lan, 3, 3);
}

static void test_waiting_rings_transmit_after_cpu_offline(void **state)
{
	storm_begin(&lan->hub, 1);
	node_exec(nullptr, "echo 0 >" CPU1_ONLINE);
	storm_drain(&lan->hub);
	node_exec(nullptr, "echo 1 >" CPU1_ONLINE);
	storm_end(&lan->hub);
}

/* The flood keeps the transmit queue full, and a ring's timer must still fire. */
static void test_rounds_complete_during_continuous_flood(void **state)
{
	storm_begin(&lan->hub, 1);
	assert_true(move_to_cpu(1));
	storm_elect_single_node(&lan->hub, "timeslice");
	assert_true(move_to_cpu(0));
	storm_end(&lan->hub);
}

static void test_flooded_rings_can_leave_or_lose_interface(void **state)
{
	storm_begin(&lan->hub, 1);
	storm_leave_half(&lan->hub);
	storm_end(&lan->hub);
	assert_ring_is_usable();
}

static void test_module_unloads_during_flood(void **state)
{
	storm_begin(&lan->hub, 1);
	assert_int_equal(module_unload(), 0);
	storm_end(&lan->hub);
	module_load();
	lan_reopen_clients(lan);
	assert_ring_is_usable();
}

struct result_sender {
	pthread_t thread;
	struct raw_frame frame;
	int cpu;
	int port_fd;
	struct pollfd listener;
};

/* Returns a RESULT frame in the session between node @index and node 0. */
static struct raw_frame forge_result_from(u32 index)
{
	struct raw_frame captured,
		frame = forge_frame(lan->node[index].mac, lan->node->mac, RINGNL_KIND_RESULT,
				    sizeof(struct ringnl_wire_result));
	struct ringnl_header *header = get_mutable_header(&frame);
	int capture_fd = capture_open(lan->node);

	node_elect(lan->node, "bully", nullptr);
	sleep_ns(MS(200));
	while (capture_read(capture_fd, &captured)) {
		if (memcmp(captured.bytes, frame.bytes, ETH_HLEN))
			continue;
		header->to_cookie = get_frame_header(&captured)->to_cookie;
		header->from_cookie = get_frame_header(&captured)->from_cookie;
	}
	close(capture_fd);
	assert_true(header->to_cookie);
	*(struct ringnl_wire_result *)(header + 1) =
		(struct ringnl_wire_result){ .alg = "lcr", .leader = cpu_to_be32(1) };
	return frame;
}

/* Sends until the listener has an error. Each RESULT has a higher epoch, so it causes an event. */
static void *send_results(void *argument)
{
	static _Atomic u64 epoch = 1ULL << 60;
	struct result_sender *sender = argument;
	struct ringnl_header *header = get_mutable_header(&sender->frame);

	if (!move_to_cpu(sender->cpu))
		return nullptr;
	for (u32 seq = 1; seq <= MAX_RESULT_COUNT && !poll(&sender->listener, 1, 0); seq++) {
		header->seq = cpu_to_be32(seq);
		((struct ringnl_wire_result *)(header + 1))->epoch = cpu_to_be64(++epoch);
		forge_write_auth_tag(&sender->frame, test_keys.key[0]);
		/* Fails if the backlog is full, which is harmless. */
		send(sender->port_fd, sender->frame.bytes, sender->frame.len, 0);
	}
	return nullptr;
}

static void set_receive_buffer(struct nl_sock *sock, int bytes)
{
	assert_int_equal(setsockopt(nl_socket_get_fd(sock), SOL_SOCKET, SO_RCVBUFFORCE, &bytes,
				    sizeof(bytes)),
			 0);
}

static void assert_events_resume_after_gap(struct nl_sock *listener)
{
	struct pollfd poll_fd = { nl_socket_get_fd(listener), POLLIN };
	struct netlink_event received;
	u64 count = 0;

	assert_int_equal(recv(poll_fd.fd, &received, 1, MSG_DONTWAIT), -1);
	assert_int_equal(errno, ENOBUFS);
	do {
		assert_int_equal(poll(&poll_fd, 1, 30000), 1);
		assert_true(netlink_read_event(listener, &received));
	} while (received.seq == ++count);
}

/* With this many listeners, one CPU creates events faster than the other multicasts them. */
static void test_event_queue_overflow_keeps_newest_event(void **state)
{
	struct nl_sock *idle[IDLE_LISTENER_COUNT],
		*large_listener = netlink_open_listener(lan->node);
	struct result_sender senders[2];

	ring_join(lan, nullptr, 3, MEMBERS);
	for (int cpu = 0; cpu < 2; cpu++)
		senders[cpu] =
			(struct result_sender){ .frame = forge_result_from(1 + cpu),
						.cpu = cpu,
						.port_fd = forge_open_socket(&lan->hub, "p0"),
						.listener.fd = nl_socket_get_fd(large_listener) };
	set_receive_buffer(large_listener, 1 << 30);
	for (u32 i = 0; i < IDLE_LISTENER_COUNT; i++) {
		idle[i] = netlink_open_listener(lan->node);
		set_receive_buffer(idle[i], 0);
	}
	lan_disconnect(lan, 0);
	for (int cpu = 0; cpu < 2; cpu++)
		assert_int_equal(pthread_create(&senders[cpu].thread, nullptr, send_results,
						&senders[cpu]),
				 0);
	for (int cpu = 0; cpu < 2; cpu++) {
		pthread_join(senders[cpu].thread, nullptr);
		close(senders[cpu].port_fd);
	}
	for (u32 i = 0; i < IDLE_LISTENER_COUNT; i++)
		nl_socket_free(idle[i]);

	wait_until_stable(node_get_stats(lan->node).frames_received[RINGNL_KIND_RESULT], MS(500));
	assert_events_resume_after_gap(large_listener);
	nl_socket_free(large_listener);
	lan_reconnect(lan, 0);
	assert_ring_is_usable();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(test_elections_survive_cpu_hotplug, lan_reset),
		cmocka_unit_test_teardown(test_event_queue_overflow_keeps_newest_event, lan_reset),
		cmocka_unit_test_teardown(test_flooded_rings_can_leave_or_lose_interface,
					  lan_reset),
	};
	/* On the debug kernel these floods last so long that kmemleak's records accumulate. */
	const struct CMUnitTest non_debug_tests[] = {
		cmocka_unit_test(test_waiting_rings_transmit_after_cpu_offline),
		cmocka_unit_test(test_rounds_complete_during_continuous_flood),
		cmocka_unit_test(test_module_unloads_during_flood),
	};
	int failure_count = cmocka_run_group_tests(tests, set_up, lan_tear_down);

	if (!is_debug_kernel())
		failure_count += cmocka_run_group_tests(non_debug_tests, set_up, lan_tear_down);
	return failure_count;
}
