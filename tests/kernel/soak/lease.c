// SPDX-License-Identifier: GPL-2.0-only
/*
 * Measures failover time and stability under loss, in a guest whose clock counts instructions.
 * RINGNL_CRASHES is the number of crashes per measurement, and RINGNL_LOSS_SECONDS the duration of
 * the packet loss.
 */
#include <math.h>
#include <stdlib.h>

#include "../lease.h"

static u64 get_loss_percent(void)
{
	u64 sent = 0, received = 0;

	for (u32 index = 0; index < cluster.member_count; index++) {
		struct ringnl_stats stats = node_get_stats(NODE(index));

		sent += stats.frames_sent[RINGNL_KIND_LEASE_REQUEST];
		received += stats.frames_received[RINGNL_KIND_LEASE_REQUEST];
	}
	return 100 - 100 * received / sent;
}

static void assert_lease_survives_loss(u64 lease_ns)
{
	u32 seconds = atoi(getenv("RINGNL_LOSS_SECONDS") ?: "60");

	cluster_new(3, lease_ns);
	cluster_start_daemons("--vip " VIP4 "/24 -- sleep 99999");
	lan_set_netem(cluster.lan, cluster.member_count, "loss 10%");
	cluster_run_for(SECONDS(seconds));
	assert_in_range(get_loss_percent(), 5, 15);
	cluster_check_safety();
	print_message("# %u s of 10%% loss, lease %llu ms: %u changes of holder\n", seconds,
		      lease_ns / MS(1), cluster.leadership_count - 1);
	assert_in_range(cluster.leadership_count, 1, 2);
	cluster_wait_for_holder(0, LEASES(3));
}

static void test_default_lease_survives_loss(void **state)
{
	assert_lease_survives_loss(RINGNL_DEFAULT_LEASE_NS);
}

static void test_100_ms_lease_survives_loss(void **state)
{
	assert_lease_survives_loss(MS(100));
}

static int compare_doubles(const void *a, const void *b)
{
	return *(const double *)a < *(const double *)b ? -1 : 1;
}

/* Returns the time from the holder's crash to the next ACQUIRED event, in lease lengths. */
static double measure_one_failover(bool crashes_successor)
{
	struct leadership old = cluster_wait_for_holder(0, LEASES(5));
	u32 successor = old.index ? 0 : 1;
	u64 crash_ns, next_ns;

	if (crashes_successor)
		lan_disconnect(cluster.lan, successor);
	/* lan_disconnect() takes effect immediately, but returns milliseconds later. */
	crash_ns = get_time_ns();
	lan_disconnect(cluster.lan, old.index);
	next_ns = cluster_wait_for_holder(old.token, LEASES(5)).acquired_ns;
	lan_reconnect(cluster.lan, old.index);
	lan_reconnect(cluster.lan, successor);
	cluster_run_for(LEASES(1 + drand48()));
	return (double)(next_ns - crash_ns) / cluster.lease_ns;
}

/* @median and @p99 are the model's bounds. The assertions allow for the sampling error. */
static void measure_failovers(const char *label, bool crashes_successor, const char *loss,
			      double median, double p99)
{
	u32 count = atoi(getenv("RINGNL_CRASHES") ?: "100"), above_median_count = 0,
	    above_p99_count = 0;
	double *failover_times = calloc(count, sizeof(*failover_times));

	cluster_new(crashes_successor ? 5 : 3, RINGNL_DEFAULT_LEASE_NS);
	cluster_start_daemons("");
	if (loss)
		lan_set_netem(cluster.lan, cluster.member_count, loss);
	for (u32 i = 0; i < count; i++) {
		failover_times[i] = measure_one_failover(crashes_successor);
		above_median_count += failover_times[i] > median;
		above_p99_count += failover_times[i] > p99;
	}
	qsort(failover_times, count, sizeof(*failover_times), compare_doubles);
	print_message("# %s, %u times: median %.2f leases, 99th percentile %.2f\n", label, count,
		      failover_times[count / 2], failover_times[(count - 1) * 99 / 100]);
	free(failover_times);
	cluster_check_safety();
	assert_true(above_median_count <= count * 0.5 + 2 * sqrt(count));
	assert_true(above_p99_count <= count * 0.01 + 0.6 * sqrt(count));
}

static void test_failover_time_after_holder_crash(void **state)
{
	measure_failovers("the holder crashes", false, nullptr, 0.90, 1.02);
}

static void test_failover_time_with_loss(void **state)
{
	measure_failovers("the holder crashes under 10% loss", false, "loss 10%", 0.93, 1.22);
}

static void test_failover_time_after_holder_and_successor_crash(void **state)
{
	measure_failovers("holder and successor crash", true, nullptr, 1.07, 1.85);
}

/* The holder's release, the successor's claim and the grant take 1.5 round trips. */
static void test_handover_does_not_wait_for_timer(void **state)
{
	struct leadership next;

	cluster_new(3, 0);
	cluster_start_daemons(VIPS);
	lan_set_netem(cluster.lan, cluster.member_count, "delay 1ms");
	assert_client_ok(NODE(0), ringnl_client_handover(&NODE(0)->client, RING, 0));
	next = cluster_wait_for_holder(cluster.leaderships[0].token, LEASES(1));
	assert_in_range(next.acquired_ns - cluster.leaderships[0].lost_ns, MS(2), MS(4));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CLUSTER_TEST(test_default_lease_survives_loss),
		CLUSTER_TEST(test_100_ms_lease_survives_loss),
		CLUSTER_TEST(test_failover_time_after_holder_crash),
		CLUSTER_TEST(test_failover_time_with_loss),
		CLUSTER_TEST(test_failover_time_after_holder_and_successor_crash),
		CLUSTER_TEST(test_handover_does_not_wait_for_timer),
	};

	return cmocka_run_group_tests(tests, nullptr, cluster_unload);
}
