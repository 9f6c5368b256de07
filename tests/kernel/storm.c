// SPDX-License-Identifier: GPL-2.0-only
/*
 * HELLO frames circulate in a bridge loop, and the interface m1 receives a copy on every pass. A
 * higher dev_weight lets one softirq pass deliver as many frames as a network card would.
 */
#include <stdlib.h>
#include <unistd.h>

#include "forge.h"
#include "storm.h"

#define FLOODED_RING_COUNT 16
#define HELLO_COUNT (3 * FLOODED_RING_COUNT) /* each circulates in both directions */
#define FLOODED_MAC "02:aa:bb:cc:dd:ef"
#define DEV_WEIGHT "/proc/sys/net/core/dev_weight"

#define RING_NAME(index) ((char[]){ 'a' + (index), '\0' })

static void create_bridge_loop(struct node *hub)
{
	node_exec(hub, "ip link add storm up type bridge mcast_snooping 0");
	node_exec(hub, "ip link add l0 up master storm type veth peer l1");
	node_exec(hub, "ip link add m0 up master storm type veth peer m1 address " FLOODED_MAC);
	node_exec(hub, "ip link set l1 up master storm && ip link set m1 up");
	node_exec(hub, "tc qdisc add dev m1 root netem loss 100%%");
	node_exec(hub, "tc qdisc add dev storm root netem delay 1s");
	for (u32 i = 0; i < FLOODED_RING_COUNT; i++)
		node_exec(hub,
			  "ringnl join --ring %s --dev m1 --next 02:aa:bb:cc:dd:ee --key-file %s",
			  RING_NAME(i), KEY_FILE);
	node_exec(nullptr, "echo 128 >" DEV_WEIGHT);
	sleep_ns(MS(1500)); /* for the bridge to detect the carriers */
}

static u64 count_ring_replies(struct node *hub, u32 ring)
{
	struct ringnl_ring_stats stats;

	assert_client_ok(hub, ringnl_client_get_stats(&hub->client, RING_NAME(ring), &stats));
	return stats.counts.frames_sent[RINGNL_KIND_WELCOME];
}

u64 storm_count_replies(struct node *hub)
{
	return FLOODED_RING_COUNT * count_ring_replies(hub, 0);
}

/*
 * netem releases the HELLOs together. Otherwise their sender would compete with them for the CPU.
 */
void storm_begin(struct node *hub, int cpu)
{
	struct raw_frame hello = forge_frame(UNKNOWN_MAC, UNKNOWN_MAC + 1, RINGNL_KIND_HELLO, 0);
	u64 end_ns;
	int bridge;

	create_bridge_loop(hub);
	bridge = forge_open_socket(hub, "storm");
	assert_true(move_to_cpu(cpu));
	for (u32 i = 0; i < HELLO_COUNT; i++) {
		forge_set_ring(&hello, RING_NAME(i % FLOODED_RING_COUNT));
		forge_send(bridge, &hello);
	}
	assert_true(move_to_cpu(0));
	close(bridge);
	for (end_ns = get_time_ns() + MS(60000); storm_count_replies(hub) < 1000; sleep_ns(MS(10)))
		assert_true(get_time_ns() < end_ns);
}

void storm_elect_single_node(const struct node *hub, const char *alg)
{
	node_exec(hub, "ringnl join --ring %s --dev m1 --members 7=" FLOODED_MAC " --key-file %s",
		  RING_NAME(0), KEY_FILE);
	node_exec(hub, "ringnl elect --ring %s --alg %s", RING_NAME(0), alg);
}

static u64 count_replies_at_interface(const struct node *hub)
{
	char output[256];

	assert_int_equal(node_run(hub, output, sizeof(output), "exec tc -s qdisc show dev m1"), 0);
	assert_contains(output, "dropped ");
	return strtoull(strstr(output, "dropped ") + strlen("dropped "), nullptr, 10);
}

/* Reading a ring's counters transmits its queued frames, so read the interface's count first. */
void storm_drain(struct node *hub)
{
	u64 interface_count, reply_count = 0;

	node_exec(hub, "exec ip link set l0 down");
	interface_count = wait_until_stable(count_replies_at_interface(hub), MS(500));
	for (u32 ring = 0; ring < FLOODED_RING_COUNT; ring++)
		reply_count += count_ring_replies(hub, ring);
	assert_int_equal(interface_count, reply_count);
}

void storm_leave_half(struct node *hub)
{
	for (u32 ring = 0; ring < FLOODED_RING_COUNT; ring += 2)
		assert_client_ok(hub, ringnl_client_leave(&hub->client, RING_NAME(ring)));
}

void storm_end(const struct node *hub)
{
	node_exec(hub, "ip link del m1 && ip link del l0 && ip link del storm");
	node_exec(nullptr, "echo 64 >" DEV_WEIGHT);
}
