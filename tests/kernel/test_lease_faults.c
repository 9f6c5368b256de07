// SPDX-License-Identifier: GPL-2.0-only
/* Random partitions, kills and stalls. RINGNL_FAULTS is their number, and RINGNL_SEED the seed. */
#include <signal.h>
#include <stdlib.h>

#include "lease.h"

enum fault {
	DISCONNECT,
	BLOCK_TX,
	BLOCK_RX,
	ISOLATE,
	KILL,
	TERMINATE,
	STALL,
	STALL_ISOLATED,
	FAULT_KIND_COUNT
};

/* A command makes an expiring leadership stop earlier, so node 0 runs without one. */
static void start_member(u32 index)
{
	cluster_start_daemon(index, VIPS "%s", index ? " -- sleep 9999" : "");
}

static void inject_fault(enum fault fault, u32 index)
{
	if (fault == STALL || fault == STALL_ISOLATED)
		kill(cluster.member[index].daemon_pid, SIGSTOP);
	if (fault == DISCONNECT)
		lan_disconnect(cluster.lan, index);
	else if (fault == BLOCK_TX)
		cluster_block_tx(index);
	else if (fault == BLOCK_RX)
		cluster_block_rx(index);
	else if (fault == ISOLATE || fault == STALL_ISOLATED)
		cluster_isolate(index);
	else if (fault == KILL || fault == TERMINATE)
		cluster_stop_daemon(index, fault == KILL ? SIGKILL : SIGTERM);
}

static void repair_fault(enum fault fault, u32 index)
{
	if (fault == DISCONNECT)
		lan_reconnect(cluster.lan, index);
	else if (fault == KILL || fault == TERMINATE)
		start_member(index);
	else if (fault != STALL)
		cluster_unblock(index);
	if (fault == STALL || fault == STALL_ISOLATED)
		kill(cluster.member[index].daemon_pid, SIGCONT);
}

static void test_leaderships_never_overlap(void **state)
{
	u32 fault_count = atoi(getenv("RINGNL_FAULTS") ?: is_clock_real() ? "16" : "36");
	u32 seed = atoi(getenv("RINGNL_SEED") ?: "1");
	struct leadership last;

	srand48(seed);
	cluster_new(3, 0);
	for (u32 index = 0; index < 3; index++)
		start_member(index);
	cluster.probe_interval_ns = LEASES(0.04);
	for (u32 fault_index = 0; fault_index < fault_count; fault_index++) {
		u32 holder = cluster_wait_for_holder(0, SECONDS(10) + LEASES(10)).index;
		u32 other = (holder + 1 + lrand48() % 2) % 3;
		enum fault fault = lrand48() % FAULT_KIND_COUNT,
			   second_fault = lrand48() % FAULT_KIND_COUNT;
		bool has_second_fault = !(lrand48() % 3);

		cluster_run_for(LEASES(drand48()));
		inject_fault(fault, holder);
		cluster_run_for(LEASES(drand48()));
		if (has_second_fault)
			inject_fault(second_fault, other);
		cluster_run_for(LEASES(drand48() * 1.5));
		repair_fault(fault, holder);
		if (has_second_fault) {
			cluster_run_for(LEASES(drand48()));
			repair_fault(second_fault, other);
		}
	}
	cluster_run_for(LEASES(5));
	last = cluster_wait_for_holder(0, 0);
	assert_stable_holder(last.index, cluster.leadership_count);
	for (u32 index = 0; index < 3; index++)
		assert_int_equal(has_address(index, VIP4), index == last.index);
	print_message("# seed %u: %u faults, %u leaderships, %u frames\n", seed, fault_count,
		      cluster.leadership_count, cluster.vip_frame_count);
	assert_true(cluster.leadership_count > fault_count / 3);
	assert_true(cluster.vip_frame_count > fault_count * 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = { CLUSTER_TEST(test_leaderships_never_overlap) };

	return cmocka_run_group_tests(tests, nullptr, cluster_unload);
}
