// SPDX-License-Identifier: GPL-2.0-only
/* A host that cannot serve does not hold the lease, and reports one reason everywhere. */
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lease_host.h"

#define PROGRAM "/tmp/test-program"
#define START_LOG "/tmp/test-starts"

/* A check that runs @action on the host whose index is in the name of the file. */
#define CHECK(action) "--check '! test -e /tmp/test-fail$NODE_INDEX || { " action "; }' "

/* Node 0 holds the lease without options, and node 1 is a standby with @options. */
static void start_standby(const char *options)
{
	cluster_start_daemon(0, " ");
	cluster_wait_for_holder(0, SECONDS(10));
	cluster_start_daemon(1, REPORT_OPTIONS "%s", options);
	cluster_run_for(SECONDS(1) + TOLERANCE_NS);
}

/*
 * Node 0 holds the lease with @options, and node 1 is a standby. The event "stopping" occurs only
 * if @options has a virtual address or a command.
 */
static void start_holder(const char *options)
{
	cluster_start_daemon(0, "%s" REPORT_OPTIONS, options);
	cluster_wait_for_holder(0, SECONDS(10));
	start_daemon(1, RING, "");
	cluster_run_for(LEASES(1));
}

static void assert_holder_resigns(const char *part, u64 timeout_ns)
{
	static const char *const events[] = { "stopping", "lost" };

	assert_int_equal(cluster_wait_for_holder(cluster.leaderships[0].token,
						 timeout_ns + TOLERANCE_NS)
				 .index,
			 1);
	wait_until(*get_notified_reason(0, "lost"), SECONDS(1));
	assert_contains(get_notified_reason(0, "lost"), part);
	assert_becomes_ineligible(0, part, SECONDS(1));
	for (u32 i = 0; i < ARRAY_SIZE(events); i++) {
		assert_string_equal(get_notified_reason(0, events[i]),
				    get_notified_reason(0, "unfit"));
		assert_string_equal(get_logged_reason(0, events[i]),
				    get_notified_reason(0, "unfit"));
	}
}

static void test_standby_reports_failure_and_recovery_of_its_check(void **state)
{
	cluster_new(2, LONG_LEASE_NS);
	start_standby(CHECK("false") "--check-failures 1");
	assert_null(strstr(get_notifications(1), "fit: "));
	write_text_file("/tmp/test-fail1", "");
	assert_becomes_ineligible(1, "the check exited with status 1", MS(1500));
	cluster_run_for(SECONDS(2));
	unlink("/tmp/test-fail1");
	assert_becomes_eligible(1, MS(1500));
	assert_int_equal(count_occurrences(get_notifications(1), "fit: "), 2);
	assert_stable_holder(0, 1);
}

static void test_holder_resigns_with_the_reason_of_its_check(void **state)
{
	cluster_new(2, LONG_LEASE_NS);
	start_holder(VIPS " " CHECK("false") "--check-failures 1");
	write_text_file("/tmp/test-fail0", "");
	assert_holder_resigns("the check exited with status 1", MS(1500));
}

static void test_reason_names_the_interface(void **state)
{
	cluster_new(2, LONG_LEASE_NS);
	run_ip_commands(NODE(0), "link add uplink up type dummy");
	start_holder("--vip 198.51.100.10/24%uplink");
	run_ip_commands(NODE(0), "link set uplink carrier off");
	assert_holder_resigns("uplink", MS(1500));
	assert_contains(get_notified_reason(0, "unfit"), "carrier");
	run_ip_commands(NODE(0), "link set uplink carrier on");
	assert_becomes_eligible(0, MS(1500));

	run_ip_commands(NODE(0), "link del uplink");
	assert_becomes_ineligible(0, "no interface uplink", SECONDS(1));
	run_ip_commands(NODE(0), "link add uplink up type dummy");
	assert_becomes_eligible(0, MS(1500));
}

static void test_host_with_ipv6_disabled_never_wins(void **state)
{
	const char *sysctl = "ipv6/conf/eth0/disable_ipv6";

	cluster_new(1, LONG_LEASE_NS);
	set_sysctl(NODE(0), sysctl, "1");
	cluster_start_daemon(0, VIPS REPORT_OPTIONS);
	cluster_run_for(SECONDS(5));
	assert_int_equal(cluster.leadership_count, 0);
	assert_becomes_ineligible(0, "IPv6", 0);
	set_sysctl(NODE(0), sysctl, "0");
	wait_until(is_address_configured(0, VIP6), SECONDS(2));
	assert_becomes_eligible(0, SECONDS(1));

	set_sysctl(NODE(0), sysctl, "1");
	assert_becomes_ineligible(0, "IPv6", MS(1500));
	cluster_run_for(SECONDS(5));
	assert_false(node_get_state(NODE(0)).lease.held);
	assert_int_equal(cluster.leadership_count, 1);
}

static void assert_standby_does_not_succeed(void)
{
	assert_int_equal(cluster_stop_daemon(0, SIGTERM), 0);
	cluster_run_for(LEASES(4));
	assert_int_equal(cluster.leadership_count, 1);
}

static void test_standby_detects_that_ipv6_is_disabled(void **state)
{
	cluster_new(2, LONG_LEASE_NS);
	start_standby(VIPS);
	set_sysctl(NODE(1), "ipv6/conf/eth0/disable_ipv6", "1");
	cluster_run_for(MS(1500));
	assert_standby_does_not_succeed();
	assert_becomes_ineligible(1, "IPv6", 0);
}

static void test_standby_detects_that_its_program_cannot_run(void **state)
{
	cluster_new(2, LONG_LEASE_NS);
	write_text_file(PROGRAM, "#!/bin/sh\nexec sleep 9999\n");
	assert_int_equal(chmod(PROGRAM, 0755), 0);
	start_standby("--user nobody -- " PROGRAM);

	assert_int_equal(rename(PROGRAM, PROGRAM "-moved"), 0);
	cluster_run_for(MS(2500));
	assert_standby_does_not_succeed();
	assert_becomes_ineligible(1, PROGRAM, 0);

	cluster_start_daemon(0, " ");
	cluster_wait_for_holder(cluster.leaderships[0].token, SECONDS(5));
	assert_int_equal(rename(PROGRAM "-moved", PROGRAM), 0);
	assert_becomes_eligible(1, MS(2500));

	/* Root may still execute it. */
	assert_int_equal(chmod(PROGRAM, 0744), 0);
	assert_becomes_ineligible(1, PROGRAM, MS(2500));
	assert_int_equal(chmod(PROGRAM, 0755), 0);
	assert_becomes_eligible(1, MS(2500));
}

static void test_host_waits_for_its_previous_command(void **state)
{
	const char *options = "--priority 9 --preempt --stop-timeout 1s" REPORT_OPTIONS
			      "-- sh -c 'echo >>" START_LOG "; echo 0 >" FROZEN_PROCS
			      "; exec sleep 9999'";

	cluster_new(2, LONG_LEASE_NS);
	cluster_start_daemon(0, "%s", options);
	wait_until(count_frozen_processes(), SECONDS(2));
	start_daemon(1, RING, "");
	cluster_run_for(LEASES(1));
	assert_client_ok(NODE(0), ringnl_client_handover(&NODE(0)->client, RING, 0));
	cluster_run_for(SECONDS(25));
	assert_stable_holder(1, 2);
	assert_becomes_ineligible(0, "has not exited", 0);

	cluster_stop_daemon(0, SIGKILL);
	unlink("/tmp/test-notify0");
	cluster_start_daemon(0, "%s", options);
	cluster_run_for(SECONDS(25));
	assert_stable_holder(1, 2);
	assert_becomes_ineligible(0, "has not exited", 0);

	thaw_processes();
	assert_becomes_eligible(0, SECONDS(2));
	wait_until(!strcmp(read_text_file(START_LOG), "\n\n"), SECONDS(12) + LEASES(2));
	assert_stable_holder(0, 3);
}

/* @check leaves a process in the frozen cgroup, and does not exit. */
static void assert_unkillable_check_fails(const char *check)
{
	cluster_new(2, LONG_LEASE_NS);
	start_holder(format_text(VIPS " %s --check-timeout 2s --check-failures 3", check));
	write_text_file("/tmp/test-fail0", "");
	assert_holder_resigns("the check timed out", SECONDS(1 + 3 * 2 + 1));
	cluster_run_for(SECONDS(10));
	assert_int_equal(count_frozen_processes(), 1);

	unlink("/tmp/test-fail0");
	thaw_processes();
	assert_becomes_eligible(0, SECONDS(3));
}

static void test_unkillable_check_fails_at_its_timeout(void **state)
{
	assert_unkillable_check_fails(CHECK("echo 0 >" FROZEN_PROCS));
}

static void test_unkillable_children_of_checks_do_not_accumulate(void **state)
{
	assert_unkillable_check_fails(CHECK("echo 0 >" FROZEN_PROCS " & wait"));
}

static void test_unkillable_notifications_are_limited_to_3(void **state)
{
	u64 token;

	cluster_new(2, LONG_LEASE_NS);
	cluster_start_daemon(0, "--stop-timeout 1s --notify 'echo >>" START_LOG
				"; echo 0 >" FROZEN_PROCS "'");
	token = cluster_wait_for_holder(0, SECONDS(10)).token;
	start_daemon(1, RING, "");
	for (u32 index = 0; index < 2; index++) {
		cluster_run_for(LEASES(1));
		assert_client_ok(NODE(index),
				 ringnl_client_handover(&NODE(index)->client, RING, 0));
		token = cluster_wait_for_holder(token, LEASES(2)).token;
	}
	cluster_run_for(SECONDS(10));
	assert_int_equal(count_frozen_processes(), 3);
	assert_stable_holder(0, 3);

	thaw_processes();
	wait_until(!count_frozen_processes(), SECONDS(2));
	assert_client_ok(NODE(0), ringnl_client_handover(&NODE(0)->client, RING, 0));
	wait_until(strlen(read_text_file(START_LOG)) > 3, SECONDS(2));
}

/* Runs a failing command on node 0 until the daemon exits. Returns its leadership. */
static struct leadership run_failing_command(void)
{
	const u32 previous_count = cluster.leadership_count;

	cluster_start_daemon(0, "-- false");
	wait_until(has_exited(cluster.member[0].daemon_pid), SECONDS(65));
	assert_int_equal(cluster_stop_daemon(0, 0), 1);
	cluster_check_safety();
	assert_int_equal(cluster.leadership_count, previous_count + 1);
	return cluster.leaderships[previous_count];
}

/* The backoff starts between the acquisition and the release of @failed. */
static void assert_backoff(const struct leadership *failed, const struct leadership *next,
			   u64 backoff_ns)
{
	assert_in_range(next->acquired_ns, failed->acquired_ns + backoff_ns,
			failed->lost_ns + backoff_ns + MS(900) + TOLERANCE_NS);
}

static void test_backoff_doubles_to_60_s_and_sigterm_resets_it(void **state)
{
	const u64 max_backoff_ns = SECONDS(60);
	struct leadership failed, next;
	u64 min_backoff_ns;

	cluster_new(1, LONG_LEASE_NS);
	min_backoff_ns = ringnl_max(SECONDS(1), LEASES(2));
	failed = run_failing_command();
	for (u32 shift = 0; shift < 7; shift++, failed = next) {
		next = run_failing_command();
		assert_backoff(&failed, &next, ringnl_min(min_backoff_ns << shift, max_backoff_ns));
	}

	cluster_start_daemon(0, REPORT_OPTIONS "-- false");
	assert_becomes_ineligible(0, "back", SECONDS(1));
	assert_int_equal(cluster_stop_daemon(0, SIGTERM), 0);
	next = run_failing_command();
	assert_true(next.acquired_ns < failed.lost_ns + max_backoff_ns / 2);
	failed = next;
	next = run_failing_command();
	assert_backoff(&failed, &next, min_backoff_ns);
}

static void test_failing_preferred_host_rarely_preempts(void **state)
{
	const char *options = "--priority 9 --preempt -- false";
	u32 failure_count = 0;

	cluster_new(2, SECONDS(2));
	cluster_start_daemon(1, "-- sh -c 'echo >>" START_LOG "; exec sleep 9999'");
	cluster_wait_for_holder(0, SECONDS(10));
	for (u64 end_ns = get_time_ns() + SECONDS(300); get_time_ns() < end_ns;
	     cluster_run_for(SECONDS(2))) {
		if (cluster.member[0].daemon_pid && has_exited(cluster.member[0].daemon_pid))
			failure_count += cluster_stop_daemon(0, 0) == 1;
		if (!cluster.member[0].daemon_pid)
			cluster_start_daemon(0, "%s", options);
	}
	assert_true(failure_count >= 3);
	assert_in_range(strlen(read_text_file(START_LOG)), 1, 6);
	assert_stable_holder(1, 2 * failure_count + 1);
	for (u32 i = 1; i < failure_count; i++)
		assert_true(cluster.leaderships[2 * i + 1].acquired_ns >=
			    cluster.leaderships[2 * i - 1].acquired_ns + (SECONDS(10) << (i - 1)));

	/* SIGTERM resets the delay to that of any candidate. */
	assert_int_equal(cluster_stop_daemon(0, SIGTERM), 0);
	cluster_start_daemon(0, "%s", options);
	wait_until(has_exited(cluster.member[0].daemon_pid), SECONDS(10) + LEASES(2));
	assert_int_equal(cluster_stop_daemon(0, 0), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		HOST_TEST(test_standby_reports_failure_and_recovery_of_its_check),
		HOST_TEST(test_holder_resigns_with_the_reason_of_its_check),
		HOST_TEST(test_reason_names_the_interface),
		HOST_TEST(test_host_with_ipv6_disabled_never_wins),
		HOST_TEST(test_standby_detects_that_ipv6_is_disabled),
		HOST_TEST(test_standby_detects_that_its_program_cannot_run),
		HOST_TEST(test_host_waits_for_its_previous_command),
		HOST_TEST(test_unkillable_check_fails_at_its_timeout),
		HOST_TEST(test_unkillable_children_of_checks_do_not_accumulate),
		HOST_TEST(test_unkillable_notifications_are_limited_to_3),
		HOST_TEST(test_backoff_doubles_to_60_s_and_sigterm_resets_it),
		HOST_TEST(test_failing_preferred_host_rarely_preempts),
	};

	return cmocka_run_group_tests(tests, set_up_host_group, tear_down_host_group);
}
